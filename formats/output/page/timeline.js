// The charts on their one time axis: the range in view, the cursor, and going to a stretch.

/** A key to more levels than this gives only the lowest, the middle and the highest. */
const KEY_LEVELS_MAX = 12;

class Timeline {
  /**
   * @param {PageData} report
   * @param {HTMLElement} root
   */
  constructor(report, root) {
    this.report = report;
    this.root = root;
    const start = Math.min(...report.sections.map((section) => section.start));
    /** @type {Span} */
    this.whole = [start, Math.max(start + 1, ...report.sections.map((section) => section.end))];
    /** @type {Span} */
    this.view = this.whole;
    this.step = Math.max(...report.sections.map((section) => section.step));
    this.origin = report.sections.find(({ step }) => step === this.step)?.first ?? 0;
    /** @type {number | null} */
    this.cursor = null;
    /** @type {ChosenStretch | null} */
    this.chosen = null;
    /** @type {ChartLane[]} */
    this.charts = [];
    /** @type {HiddenSeries[]} one for each chart */
    this.hidden = [];
    /** @type {{section: Section, parts: Chart[], hidden: HiddenSeries, holder: HTMLElement}[]} */
    this.residencies = [];
    this.links = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-start]")]);
    for (const link of this.links) this.activate(link);
    this.toolbar = new Toolbar(this);
    root.replaceChildren(this.toolbar.element, this.hints());
    for (const section of report.sections) {
      for (const title of new Set(section.charts.map((chart) => chart.title))) root.append(this.group(section, title));
    }
    // The charts that are folded at first stand together, below the others.
    const folded = [...root.querySelectorAll(".chart:not([open])")];
    if (folded.length) root.append(element("div", "more", element("h2", "", "More charts"), ...folded));
    // The width also changes without the window's, when a scroll bar appears.
    new ResizeObserver(() => requestAnimationFrame(() => this.lanes.forEach(({ graph }) => graph?.resize()))).observe(root);
  }

  /** @returns {(ChartLane | ChainLane)[]} those that can be seen */
  get lanes() {
    return [...(this.chosen?.chain ? [this.chosen.chain] : []), ...this.charts].filter((lane) => !lane.isFolded());
  }

  /**
   * The time that the legends are of. A step is mostly far wider than a stretch, and has it only if
   * it ends there. So on the chosen stretch, they are of every step that it touches.
   * @returns {{span: Span, isStall: boolean}}
   */
  get reading() {
    const { chosen, cursor, view } = this;
    if (chosen && (cursor === null ? String(view) === String(chosen.view) : chosen.isIn([cursor, cursor])))
      return { span: [chosen.span[0], chosen.span[1] + 1], isStall: true };
    return { span: cursor === null ? view : [cursor, cursor + 1], isStall: false };
  }

  /** @param {HTMLElement} link a finding, a card or a row that names a stretch */
  activate(link) {
    Object.assign(link, { tabIndex: 0, title: "Zoom to this stretch" });
    link.classList.add("link");
    // A row has to stay one, or its table could not be read cell by cell.
    if (link.localName !== "tr") link.setAttribute("role", "link");
    link.addEventListener("click", ({ target }) => /** @type {Element} */ (target).closest("code") || this.goTo(link));
    link.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.goTo(link);
    });
  }

  /** @returns {HTMLElement} */
  hints() {
    const usage = "Drag to zoom, shift-drag to pan, or use the keys ← → + −. Click a name to hide it.";
    const keys = [element("span", "", element("i", "swatch unknown"), "unknown")];
    if (this.report.sections.some(({ lost }) => lost.some(Boolean)))
      keys.push(element("span", "", element("i", "swatch lost"), "events lost; ≥ means at least"));
    return element("div", "key hints", element("span", "usage", usage), ...keys, this.toolbar.options);
  }

  /**
   * @param {Section} section
   * @param {string} title
   * @returns {HTMLElement} the charts of that title, under a heading that folds them
   */
  group(section, title) {
    const parts = section.charts.filter((chart) => chart.title === title);
    const [{ whyEmpty, isOpen, style }] = parts;
    const aside = element("span", "step", whyEmpty ? ` ${whyEmpty}` : ` per ${formatAmount(section.step, "ns")}`);
    const id = `${section.name}-${section.charts.indexOf(parts[0])}`;
    if (whyEmpty) return Object.assign(element("div", "chart", element("h3", "", title, aside)), { id });

    const group = Object.assign(element("details", "chart", element("summary", "", element("h3", "", title, aside))), { id, open: isOpen });
    const hidden = new HiddenSeries(/** @type {HTMLDetailsElement} */ (group), parts, () => this.redraw());
    this.hidden.push(hidden);
    const levels = style === "shares" ? levelsOf(parts).filter(({ kind }) => kind !== "unknown") : [];
    const keys = levels.length > KEY_LEVELS_MAX ? [levels[0], levels[levels.length >> 1], levels[levels.length - 1]] : levels;
    const marks = section.marks.spans.length ? [element("span", "", swatch({ colour: MARK_COLOUR, kind: "marked" }), section.marks.name ?? "")] : [];
    group.append(element("div", "key", ...keys.map((level) => hidden.button(level)), ...marks));
    for (const chart of parts) {
      const lane = new ChartLane(this, section, chart, hidden, chart === parts[parts.length - 1]);
      this.charts.push(lane);
      group.append(lane.element);
    }
    if (style === "shares") {
      this.residencies.push({ section, parts, hidden, holder: group.appendChild(element("div", "residency")) });
    }
    let wasOpen = isOpen;
    group.addEventListener("toggle", () => {
      if (group.open && !wasOpen) this.show(this.view);
      wasOpen = group.open;
    });
    return group;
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

  /**
   * @param {number} time
   * @param {(steps: number) => number} round
   * @returns {number} a time at which one step ends and the next begins
   */
  snap(time, round) {
    return this.origin + round((time - this.origin) / this.step) * this.step;
  }

  /** @returns {number} A chart has nothing to show inside one step, but the threads of a stall do. */
  shortestView() {
    if (!this.chosen?.chain) return this.step;
    return Math.min(this.step, Math.max((this.chosen.span[1] - this.chosen.span[0]) / 100, 1000));
  }

  redraw() {
    for (const lane of this.lanes) lane.redraw();
    this.toolbar.update();
  }

  /**
   * @param {Span} span is moved and cut to lie in the window
   * @param {boolean} isDragged Then the chart that is held must not be taken away.
   */
  show([from, to], isDragged = false) {
    if (!isDragged && this.chosen && !this.chosen.isIn([from, to])) this.choose(null);
    const [start, end] = this.whole;
    // The first and the last step may be short, and are still whole steps.
    const isAStep = to > from && [from, to].every((time) => time === start || time === end || time === this.snap(time, Math.round));
    const length = Math.min(isAStep ? to - from : Math.max(to - from, this.shortestView()), end - start);
    const left = Math.max(start, Math.min(from, end - length));
    this.view = [left, left + length];
    this.redraw();
    this.chosen?.place(this.view);
    this.fillTables();
    this.point(this.cursor !== null && this.cursor >= left && this.cursor < left + length ? this.cursor : null);
  }

  /** @param {Span} span is rounded to whole steps, so that the figures are those of the range itself */
  zoomTo([from, to]) {
    const [start, end] = this.whole;
    if (from <= start && to >= end) return this.show(this.whole);
    if (to - from < 4 * this.step && this.chosen?.chain) return this.show([from, to]);
    const length = Math.max(Math.round((to - from) / this.step), 1) * this.step;
    const latest = this.snap(end, Math.ceil) - length;
    const left = Math.max(this.snap(start, Math.floor), Math.min(this.snap((from + to - length) / 2, Math.round), latest));
    this.show([Math.max(left, start), Math.min(left + length, end)]);
  }

  /** @param {Span} span what a chart has just drawn; the others follow once it has finished */
  follow([from, to]) {
    const { view } = this;
    if (from !== view[0] || to !== view[1]) queueMicrotask(() => this.view === view && this.show([from, to], true));
  }

  /**
   * @param {number} shift in widths of the view
   * @param {number} scale
   * @param {number | null} about the time to keep in the middle
   */
  move(shift, scale, about = null) {
    const [from, to] = this.view;
    const isByHalfAStep = shift && to - from <= this.step && !this.chosen?.chain;
    const middle = about ?? (from + to) / 2 + (isByHalfAStep ? Math.sign(shift) * this.step : shift * (to - from));
    const length = Math.max(to - from, this.shortestView()) * scale;
    const half = Math.max(length, this.shortestView()) / 2;
    this.zoomTo([middle - half, middle + half]);
  }

  /** @param {HTMLElement | null} link */
  choose(link) {
    this.chosen?.remove();
    this.chosen = link && new ChosenStretch(this, link);
  }

  reset() {
    this.choose(null);
    this.show(this.whole);
  }

  showAll() {
    for (const hidden of this.hidden) hidden.set([]);
    this.reset();
  }

  /** @param {KeyboardEvent} event on a plot */
  press(event) {
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => (event.shiftKey ? this.move(-0.5, 1) : this.advance(-1)),
      ArrowRight: () => (event.shiftKey ? this.move(0.5, 1) : this.advance(1)),
      "+": () => this.move(0, 0.5, this.cursor),
      "=": () => this.move(0, 0.5, this.cursor),
      "-": () => this.move(0, 2, this.cursor),
      Home: () => this.reset(),
      Escape: () => (this.cursor === null ? this.chosen?.link.focus() : this.point(null)),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {number} direction moves the cursor by a step, and the view with it at an edge */
  advance(direction) {
    const [from, to] = this.view;
    const stride = to - from < 4 * this.step && this.chosen?.chain ? (to - from) / 50 : this.step;
    const last = this.cursor ?? (direction > 0 ? from - stride : to - 1 + stride);
    const next = this.origin + (Math.floor((last - this.origin) / stride) + direction + 0.5) * stride;
    this.cursor = Math.max(this.whole[0], Math.min(next, this.whole[1] - 1));
    if (this.cursor < from || this.cursor >= to) this.zoomTo([from + direction * stride, to + direction * stride]);
    else this.point(this.cursor);
  }

  /** @param {number | null} time puts the cursor there, or takes it away */
  point(time) {
    this.cursor = time;
    for (const lane of this.lanes) lane.point(time);
    const { span } = this.reading;
    const lost = Math.max(...this.report.sections.map((one) => sum(stepsIn(one, span).map((index) => one.lost[index]))));
    this.toolbar.readout.textContent = `Figures: ${this.describe(span)}${lost ? `, ${formatAmount(lost, "ns")} lost` : ""}`;
  }

  /**
   * @param {Span} span
   * @returns {string} the whole steps that it touches, which are what the figures cover
   */
  describe([from, to]) {
    const ends = [this.snap(from, Math.floor), this.snap(to, Math.ceil)];
    if (ends[0] <= this.whole[0] && ends[1] >= this.whole[1]) return "whole window";
    return `${ends.map((end) => this.clock(end, this.step)).join(" to ")} s`;
  }

  fillTables() {
    const range = this.describe(this.view);
    const isWhole = range === this.describe(this.whole);
    for (const { section, parts, hidden, holder } of this.residencies) {
      if (!holder.closest("details:not([open])"))
        holder.replaceChildren(...clusters(parts).map((some) => residencyTable(section, some, stepsIn(section, this.view), range, hidden)));
    }
    for (const section of this.report.sections) {
      const tables = isWhole ? [] : totalsTables(section, stepsIn(section, this.view), range);
      document.getElementById(`${section.name}-in-view`)?.replaceChildren(...tables);
    }
    document.body.classList.toggle("zoomed", !isWhole);
  }

  /** @param {HTMLElement} link */
  goTo(link) {
    this.choose(link);
    const chosen = /** @type {ChosenStretch} */ (this.chosen);
    const { span: [start, end], chain, group, element: panel } = chosen;
    const margin = chain ? (end - start) / 8 : Math.max((end - start) / 2, Math.min(3 * this.step, (this.whole[1] - this.whole[0]) / 8));
    this.cursor = null;
    this.show([start - margin, end + margin]);
    chosen.view = this.view;
    this.point(null);
    panel.scrollIntoView();
    focusPlot(chain ? panel : group);
  }

  /**
   * A canvas does not reflow. So before the browser lays out its pages, the charts are drawn again
   * at the width of the paper, and the tables are unfolded.
   * @param {boolean} isPrinting
   */
  fitPaper(isPrinting) {
    document.documentElement.classList.toggle("printing", isPrinting);
    for (const folded of document.querySelectorAll(isPrinting ? ".tables:not([open])" : ".tables.unfolded")) {
      folded.classList.toggle("unfolded", isPrinting);
      folded.toggleAttribute("open", isPrinting);
    }
    this.cursor = null;
    this.show(this.view);
  }
}

const timeline = new Timeline(
  JSON.parse(document.getElementById("data")?.textContent ?? ""),
  /** @type {HTMLElement} */ (document.getElementById("timeline")),
);
timeline.toolbar.takeAddress();
addEventListener("beforeprint", () => timeline.fitPaper(true));
// Firefox still has the styles for paper in force during this event.
addEventListener("afterprint", () => setTimeout(() => timeline.fitPaper(false)));
