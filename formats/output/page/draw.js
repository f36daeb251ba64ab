// Paints a chart. Dygraphs gives the axes and the mouse, but has no stacked bars and no hatching.

/**
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} canvas
 * @property {{x: number, y: number, w: number, h: number}} area
 * @property {(time: number) => number} x
 * @property {(amount: number) => number} y
 * @property {Section} section
 * @property {Series[]} series those that are shown
 * @property {number[]} steps those that are in view
 */

// A canvas keeps its pixels when the theme changes, so these suit a light page and a dark one.
const LOST_COLOUR = "#d55e00";
const MARK_COLOUR = "#9467bd";
const NEUTRAL_COLOUR = "#858c96";

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {string} colour
 * @param {string} ground
 * @returns {CanvasPattern | string} diagonal stripes
 */
function hatching(canvas, colour = NEUTRAL_COLOUR, ground = NEUTRAL_COLOUR + "28") {
  const tile = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = ground;
  pen.fillRect(0, 0, 8, 8);
  pen.strokeStyle = colour;
  pen.stroke(new Path2D("M-1 9L9 -1M-1 1L1 -1M7 9L9 7"));
  return canvas.createPattern(tile, "repeat") ?? colour;
}

/**
 * A bar for each step. Of the steps that share a pixel the heaviest is kept, so no spike is missed.
 * @param {Scene} scene
 * @param {(index: number) => number} weigh
 * @returns {{index: number, left: number, width: number, weight: number}[]}
 */
function bars({ section, steps, x }, weigh) {
  /** @type {ReturnType<typeof bars>} */
  const kept = [];
  for (const index of steps) {
    const [left, right] = stepSpan(section, index).map((time) => Math.round(x(time)));
    const bar = { index, left, width: Math.max(right - left, 1), weight: weigh(index) };
    const last = kept[kept.length - 1];
    if (last?.left !== left) kept.push(bar);
    else if (bar.weight > last.weight) kept[kept.length - 1] = { ...bar };
    kept[kept.length - 1].width = bar.width;
  }
  return kept.filter(({ weight }) => weight > 0);
}

/**
 * @param {Scene} scene
 * @param {Series[] | null} whole if it is drawn as shares: all series, also the hidden ones
 */
function drawStack(scene, whole) {
  const { canvas, series, y } = scene;
  const stripes = hatching(canvas);
  const fills = series.map(({ kind, colour }) => (kind === "unknown" ? stripes : colour));
  for (const { index, left, width, weight } of bars(scene, (i) => sumAt(whole ?? series, i))) {
    let below = 0;
    series.forEach(({ values }, place) => {
      const amount = (values[index] ?? 0) / (whole ? weight : 1);
      if (!amount) return;
      const top = y(below + amount);
      canvas.fillStyle = fills[place];
      canvas.fillRect(left, top, width > 5 && !whole ? width - 1 : width, y(below) - top);
      below += amount;
    });
  }
}

/** @param {Scene} scene */
function drawPeaks(scene) {
  const { canvas, series, section, x, y } = scene;
  const least = Math.max(1.5, Math.min(3.5, (x(section.step) - x(0)) / 3));
  canvas.strokeStyle = NEUTRAL_COLOUR;
  canvas.lineWidth = 0.7;
  for (const { values, colour } of [...series].reverse()) {
    canvas.fillStyle = colour;
    for (const { left, width, weight } of bars(scene, (i) => values[i] ?? 0)) {
      // Where steps are narrow, the dots near the floor stay small and the outliers do not.
      const radius = Math.max(least, Math.min(3.5, 1 + (y(0) - y(weight)) / 25));
      // In a wide step, a dot alone would seem to tell the moment of the peak.
      if (width > 60) canvas.fillRect(left + 2, y(weight) - 0.5, width - 4, 1);
      canvas.beginPath();
      canvas.arc(left + width / 2, y(weight), radius, 0, 2 * Math.PI);
      canvas.fill();
      if (radius > 2) canvas.stroke();
    }
  }
}

/** @param {Scene} scene */
function drawMeans({ canvas, area, series, section, steps, x, y }) {
  canvas.lineWidth = steps.length > area.w ? 1 : 2;
  for (const { values, colour } of series) {
    canvas.strokeStyle = colour;
    canvas.beginPath();
    for (const index of steps) {
      const value = values[index];
      if (value === null) continue;
      const [left, right] = stepSpan(section, index).map(x);
      if (index && values[index - 1] !== null) canvas.lineTo(left, y(value));
      else canvas.moveTo(left, y(value));
      canvas.lineTo(right, y(value));
    }
    canvas.stroke();
  }
}

/**
 * Stripes behind each step in which events were lost, and a solid line above it.
 * @param {Scene} scene
 * @param {boolean} striped
 */
function drawLost(scene, striped) {
  const { canvas, area, section } = scene;
  canvas.fillStyle = striped ? hatching(canvas, LOST_COLOUR + "70", "transparent") : LOST_COLOUR;
  for (const { left, width } of bars(scene, (i) => section.lost[i]))
    canvas.fillRect(left, area.y, width, striped ? area.h : 3);
}

/**
 * Stripes where the shared axis is longer than this section's window, and where no mean is known.
 * @param {Scene} scene
 * @param {boolean} ofMeans
 */
function drawUnknown(scene, ofMeans) {
  const { canvas, area, section, series, x } = scene;
  canvas.fillStyle = hatching(canvas);
  for (const { left, width } of bars(scene, (i) => Number(ofMeans && series.every(({ values }) => values[i] === null))))
    canvas.fillRect(left, area.y, width, area.h);
  canvas.fillRect(area.x, area.y, Math.max(x(section.start) - area.x, 0), area.h);
  canvas.fillRect(x(section.end), area.y, Math.max(area.x + area.w - x(section.end), 0), area.h);
}

/**
 * A shade behind each of the section's marked stretches, with a solid cap.
 * @param {Scene} scene
 */
function drawMarks({ canvas, area, section, x }) {
  for (const span of section.marks.spans) {
    const [left, right] = span.map((time) => Math.max(-1, Math.min(x(time), area.x + area.w + 1)));
    canvas.fillStyle = MARK_COLOUR + "28";
    canvas.fillRect(left, area.y, Math.max(right - left, 1), area.h);
    canvas.fillStyle = MARK_COLOUR;
    canvas.fillRect(left, area.y + 3, Math.max(right - left - 1, 1), 3);
  }
}

/**
 * @param {Scene} scene
 * @param {Chart} chart
 */
function drawChart(scene, { style, series }) {
  scene.canvas.save();
  drawUnknown(scene, style === "means");
  drawMarks(scene);
  if (style === "stack" || style === "peaks") drawLost(scene, true);
  if (style === "peaks") drawPeaks(scene);
  else if (style === "means") drawMeans(scene);
  else drawStack(scene, style === "shares" ? series : null);
  drawLost(scene, false);
  scene.canvas.restore();
}

/**
 * A thick line across the stall, at each figure that is its own.
 * @param {Scene} scene
 * @param {Span} span
 * @param {Map<Series, number>} figures
 */
function drawStallFigures({ canvas, area, series, x, y }, span, figures) {
  const [left, right] = span.map((time) => Math.max(area.x - 1, Math.min(x(time), area.x + area.w + 1)));
  for (const one of series) {
    const value = figures.get(one);
    if (!value) continue;
    canvas.fillStyle = one.colour;
    canvas.fillRect(left, y(value) - 2, right - left, 4);
  }
}
