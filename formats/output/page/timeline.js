// The charts on their one time axis: zoom, hover, and going to a stretch.

const AXIS_WIDTH = 64;
const LABEL_WIDTH = 130;
const LABEL_HEIGHT = 18;

/** One chart, with its legend. */
class Lane {
  /**
   * @param {Timeline} timeline
   * @param {Section} section
   * @param {Chart} chart
   * @param {boolean} hasAxis
   */
  constructor(timeline, section, chart, hasAxis) {
    this.timeline = timeline;
    this.section = section;
    this.chart = chart;
    this.hasAxis = hasAxis;
    /** @type {any} a Dygraph, once the lane is in the page */
    this.graph = null;
    this.legend = new Legend(chart, () => this.redraw());
    this.cursor = element("div", "cursor");
    this.mark = Object.assign(element("div", "mark"), { hidden: true });
    this.holder = element("div", "graph");
    this.holder.style.height = `${(chart.part ? 46 : 112) + (hasAxis ? LABEL_HEIGHT : 0)}px`;
    const overlay = element("div", "overlay", this.cursor, this.mark);
    overlay.style.inset = `0 0 ${hasAxis ? LABEL_HEIGHT : 0}px ${AXIS_WIDTH}px`;
    this.plot = element("div", "plot", this.holder, overlay, element("span", "part", chart.part ?? ""));
    this.plot.setAttribute("role", "img");
    this.plot.setAttribute("aria-label", `${chart.title} ${chart.part ?? ""}`);
    this.element = element("div", "lane", this.plot, this.legend.element);
    this.holder.addEventListener("mousemove", (event) => {
      const x = event.clientX - this.holder.getBoundingClientRect().left;
      timeline.hover(x < AXIS_WIDTH ? null : this.graph.toDataXCoord(x));
    });
    this.holder.addEventListener("mouseleave", () => timeline.hover(null));
  }

  /** Dygraphs gets no name and no figure, only the two ends of the time axis. */
  createGraph() {
    const { mousedown, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
    const axis = { axisLineColor: "#9aa0a8", gridLineColor: "#c4c9d0", axisLabelFontSize: 11 };
    this.graph = new Dygraph(this.holder, this.timeline.whole.map((time) => [time, 0]), {
      labels: ["time", "amount"],
      legend: "never",
      highlightCircleSize: 0,
      rightGap: 0,
      axisTickSize: 3,
      xAxisHeight: LABEL_HEIGHT,
      interactionModel: { mousedown, willDestroyContextMyself, dblclick: () => this.timeline.reset() },
      axes: {
        x: { ...axis, drawAxis: this.hasAxis, axisLabelWidth: LABEL_WIDTH, ticker: this.timeline.ticks.bind(this.timeline) },
        y: { ...axis, axisLabelWidth: AXIS_WIDTH - 6, ticker: this.ticks.bind(this) },
      },
      plotter: this.paint.bind(this),
      drawCallback: (/** @type {any} */ graph) => this.timeline.follow(graph.xAxisRange()),
      zoomCallback: () => this.redraw(),
      ...this.ranges(),
    });
  }

  /** @returns {{dateWindow: Span, valueRange: Span}} */
  ranges() {
    const { view } = this.timeline;
    if (this.chart.style === "shares") return { dateWindow: [...view], valueRange: [0, 1.08] };
    const top = chartTop(this.chart, this.legend.shown, stepsIn(this.section, view));
    return { dateWindow: [...view], valueRange: [0, (top || 1) * 1.1] };
  }

  /**
   * @param {number} _bottom
   * @param {number} top
   * @returns {{v: number, label: string}[]}
   */
  ticks(_bottom, top) {
    if (this.chart.style === "shares") return [];
    const [name, size] = unitFor(top / 2, this.chart.quantity);
    const spacing = Math.max(roundUp(top / size / 4.5), 1 / size);
    return Array.from({ length: Math.floor(top / size / spacing) + 1 }, (_, i) => ({
      v: i * spacing * size,
      label: i ? formatNumber(i * spacing, this.chart.quantity) + name : "0",
    }));
  }

  /** @param {{dygraph: any, drawingContext: CanvasRenderingContext2D, plotArea: Scene["area"]}} event */
  paint({ dygraph, drawingContext, plotArea }) {
    const [from, to] = dygraph.xAxisRange();
    const [, top] = dygraph.yAxisRange();
    drawChart({
      canvas: drawingContext,
      area: plotArea,
      x: (time) => plotArea.x + (plotArea.w * (time - from)) / (to - from),
      y: (amount) => plotArea.y + plotArea.h * (1 - amount / top),
      section: this.section,
      series: this.legend.shown,
      steps: stepsIn(this.section, [from, to]),
    }, this.chart.style);
  }

  redraw() {
    this.graph.updateOptions(this.ranges());
    this.place(this.mark, this.timeline.marked);
  }

  /**
   * @param {HTMLElement} band
   * @param {Span | null} span
   */
  place(band, span) {
    const [from, to] = this.timeline.view;
    band.hidden = !span;
    if (!span) return;
    band.style.left = `${(100 * (span[0] - from)) / (to - from)}%`;
    band.style.width = `${(100 * (span[1] - span[0])) / (to - from)}%`;
  }

  /** @param {number | null} time */
  hover(time) {
    const index = stepAt(this.section, time ?? 0);
    const inside = time !== null && time >= this.section.start && time <= this.section.end;
    this.place(this.cursor, inside ? stepSpan(this.section, index) : null);
    this.legend.update((series) => (time === null ? series.whole : inside ? series.values[index] : null));
  }
}

class Timeline {
  /**
   * @param {PageData} report
   * @param {HTMLElement} root
   */
  constructor(report, root) {
    this.report = report;
    const start = Math.min(...report.sections.map((section) => section.start));
    /** @type {Span} */
    this.whole = [start, Math.max(start + 1, ...report.sections.map((section) => section.end))];
    /** @type {Span} */
    this.view = this.whole;
    /** @type {Span | null} the stretch that was clicked last */
    this.marked = null;
    /** @type {Lane[]} */
    this.lanes = [];
    this.range = element("code", "range");
    this.readout = element("span", "readout");
    root.replaceChildren(this.toolbar(), this.hints());
    for (const section of report.sections)
      section.charts.forEach((chart, index) => root.append(...this.addChart(section, chart, index)));
    for (const lane of this.lanes) lane.createGraph();
    this.label();
  }

  /** @returns {HTMLElement} */
  toolbar() {
    /** @type {[string, string, () => void][]} */
    const actions = [
      ["←", "Earlier", () => this.move(-0.5, 1)],
      ["→", "Later", () => this.move(0.5, 1)],
      ["+", "Zoom in", () => this.move(0, 0.5)],
      ["−", "Zoom out", () => this.move(0, 2)],
      ["All", "Show the whole window", () => this.reset()],
    ];
    const buttons = actions.map(([text, title, onclick]) => Object.assign(element("button", "", text), { title, onclick }));
    return element("div", "toolbar", element("h2", "", "Timeline"), ...buttons, this.range, this.readout);
  }

  /** @returns {HTMLElement} */
  hints() {
    const hints = ["Drag to zoom, shift-drag to pan, double-click for all. Click a name to see it alone."];
    const keys = [element("span", "", element("i", "swatch unknown"), "unknown")];
    if (this.report.sections.some(({ lost }) => lost.some(Boolean)))
      keys.push(element("span", "", element("i", "swatch lost"), "events lost: figures are lower bounds"));
    return element("div", "key hints", element("span", "", ...hints), ...keys);
  }

  /**
   * @param {Section} section
   * @param {Chart} chart
   * @param {number} index
   * @returns {HTMLElement[]}
   */
  addChart(section, chart, index) {
    const parts = section.charts.filter(({ title }) => title === chart.title);
    const step = element("span", "step", ` per ${formatAmount(section.step, "ns")}`);
    const heading = element("h3", "", chart.title, chart.whyEmpty ? "" : step);
    heading.id = `${section.name}-${index}`;
    if (chart.whyEmpty) return [heading, element("p", "note empty", chart.whyEmpty)];
    const lane = new Lane(this, section, chart, chart === parts[parts.length - 1]);
    this.lanes.push(lane);
    if (chart !== parts[0]) return [lane.element];
    return chart.style === "shares" ? [heading, levelKey(parts), lane.element] : [heading, lane.element];
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} pixels
   * @returns {{v: number, label: string}[]}
   */
  ticks(from, to, pixels) {
    const labelPixels = 40 + 7 * this.clock(to, roundUp(Math.max((to - from) / 10, 1))).length;
    const spacing = roundUp(Math.max(((to - from) * labelPixels) / Math.max(pixels, 1), 1));
    const first = Math.ceil(from / spacing);
    // A label at the very end would be pushed aside, away from its line.
    const last = Math.floor((to - ((to - from) * LABEL_WIDTH) / 2 / Math.max(pixels, LABEL_WIDTH)) / spacing);
    return Array.from({ length: Math.max(last - first + 1, 0) }, (_, i) => ({
      v: (first + i) * spacing,
      label: `${this.clock((first + i) * spacing, spacing)} s`,
    }));
  }

  /**
   * @param {number} time
   * @param {number} resolution
   * @returns {string}
   */
  clock(time, resolution) {
    return formatClock(time, this.report.epochSeconds, resolution);
  }

  /** @param {Span} span is moved and cut to lie in the window */
  show([from, to]) {
    const [start, end] = this.whole;
    const length = Math.min(Math.max(to - from, 1000), end - start);
    const left = Math.max(start, Math.min(from, end - length));
    this.view = [left, left + length];
    for (const lane of this.lanes) lane.redraw();
    this.label();
  }

  /** Gives the view as options for the command line, and the legends their resting figures. */
  label() {
    // A time outside the recording is refused, though a lock wait may reach back to one.
    const firstRecord = Math.max(...this.report.sections.map(({ start }) => start));
    const [left, right] = this.view.map((time) => Math.max(time, firstRecord));
    const digit = 10 ** Math.max(Math.floor(Math.log10(right - left || 1)) - 3, 0);
    const ends = [Math.ceil(left / digit), Math.floor(right / digit)].map((n) => this.clock(n * digit, digit));
    this.range.textContent = `--from ${ends[0]} --to ${ends[1]}`;
    this.hover(null);
  }

  /** @param {Span} span what a chart has just drawn; the others follow once it has finished */
  follow([from, to]) {
    if (from !== this.view[0] || to !== this.view[1]) queueMicrotask(() => this.show([from, to]));
  }

  /**
   * @param {number} shift in widths of the view
   * @param {number} scale
   */
  move(shift, scale) {
    const [from, to] = this.view;
    const middle = from + (to - from) * (0.5 + shift);
    this.show([middle - ((to - from) * scale) / 2, middle + ((to - from) * scale) / 2]);
  }

  reset() {
    this.marked = null;
    this.show(this.whole);
  }

  /** @param {number | null} time */
  hover(time) {
    for (const lane of this.lanes) lane.hover(time);
    this.readout.textContent = time === null ? "Figures: whole window" : this.describe(time);
  }

  /**
   * @param {number} time
   * @returns {string} the step that the legends show, and how much of it was lost
   */
  describe(time) {
    const { sections } = this.report;
    const { step } = sections[sections.length - 1];
    const section = sections.find((one) => one.step === step && one.start <= time) ?? sections[0];
    const start = section.first + stepAt(section, time) * section.step;
    const lost = Math.max(...sections.map((one) => (one.start <= time ? one.lost[stepAt(one, time)] : 0)));
    const ends = [start, start + section.step].map((end) => this.clock(end, section.step));
    return `Figures: ${ends.join(" to ")} s` + (lost ? `, ${formatAmount(lost, "ns")} lost` : "");
  }

  /** @param {HTMLElement} target a card or a row that names a stretch */
  goTo({ dataset }) {
    const start = Number(dataset.start);
    const duration = Number(dataset.duration);
    const step = Math.max(...this.report.sections.map((section) => section.step));
    const margin = Math.max(duration / 2, Math.min(3 * step, (this.whole[1] - this.whole[0]) / 8));
    this.marked = [start, start + duration];
    this.show([start - margin, start + duration + margin]);
    document.getElementById(dataset.chart ?? "")?.scrollIntoView();
  }
}

const timeline = new Timeline(
  JSON.parse(document.getElementById("data")?.textContent ?? ""),
  /** @type {HTMLElement} */ (document.getElementById("timeline")),
);
for (const target of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-start]"))) {
  Object.assign(target, { tabIndex: 0, title: "Zoom to this stretch" });
  target.classList.add("link");
  target.addEventListener("click", () => timeline.goTo(target));
  target.addEventListener("keydown", ({ key }) => key === "Enter" && timeline.goTo(target));
}
