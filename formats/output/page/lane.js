// A lane is a plot on the shared time axis, with a legend beside it.

const AXIS_WIDTH = 64;
const LABEL_WIDTH = 130;
const LABEL_HEIGHT = 18;

/** What all lanes share: the graph, the cursor and the marks. A subclass paints it. */
class Lane {
  /**
   * @param {Timeline} timeline
   * @param {string} label for those who cannot see it
   * @param {number} height in pixels
   * @param {boolean} hasAxis
   */
  constructor(timeline, label, height, hasAxis) {
    this.timeline = timeline;
    this.hasAxis = hasAxis;
    /** @type {any} a Dygraph, once the lane has been seen */
    this.graph = null;
    this.cursor = Object.assign(element("div", "cursor"), { hidden: true });
    this.mark = Object.assign(element("div", "mark"), { hidden: true });
    this.holder = element("div", "graph");
    this.holder.style.height = `${height + (hasAxis ? LABEL_HEIGHT : 0)}px`;
    this.overlay = element("div", "overlay", this.cursor, this.mark);
    this.overlay.style.inset = `0 0 ${hasAxis ? LABEL_HEIGHT : 0}px ${AXIS_WIDTH}px`;
    this.plot = Object.assign(element("div", "plot", this.holder, this.overlay), { tabIndex: 0 });
    this.plot.setAttribute("role", "application");
    this.plot.setAttribute("aria-label", `${label}. Arrow keys step through time; plus and minus zoom.`);
    this.element = element("div", "lane", this.plot);
    this.holder.addEventListener("mousemove", (event) => {
      const x = event.clientX - this.holder.getBoundingClientRect().left;
      timeline.point(x < AXIS_WIDTH || !this.graph ? null : this.graph.toDataXCoord(x));
    });
    this.holder.addEventListener("mouseleave", () => timeline.point(null));
    this.plot.addEventListener("keydown", (event) => timeline.press(event));
  }

  /** @returns {boolean} */
  isFolded() {
    return Boolean(this.element.closest("details:not([open])"));
  }

  /** Dygraphs gets no name and no figure, only the two ends of the time axis. */
  createGraph() {
    const { mousedown, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
    const axis = { axisLineColor: NEUTRAL_COLOUR, gridLineColor: "#9aa0a8", axisLabelFontSize: 11 };
    this.graph = new Dygraph(this.holder, this.timeline.whole.map((time) => [time, 0]), {
      labels: ["time", "amount"],
      legend: "never",
      highlightCircleSize: 0,
      rightGap: 0,
      axisTickSize: 3,
      xAxisHeight: LABEL_HEIGHT,
      gridLineWidth: 0.2,
      interactionModel: { mousedown, willDestroyContextMyself, dblclick: () => this.timeline.reset() },
      axes: {
        x: { ...axis, drawAxis: this.hasAxis, axisLabelWidth: LABEL_WIDTH, ticker: this.timeline.ticks.bind(this.timeline) },
        y: { ...axis, axisLabelWidth: AXIS_WIDTH - 6, ticker: this.ticks.bind(this) },
      },
      plotter: (/** @type {any} */ { dygraph, drawingContext: canvas, plotArea: area }) => {
        const [from, to] = dygraph.xAxisRange();
        const [bottom, top] = dygraph.yAxisRange();
        const x = (/** @type {number} */ time) => area.x + (area.w * (time - from)) / (to - from);
        const y = (/** @type {number} */ amount) => area.y + (area.h * (top - amount)) / (top - bottom);
        this.paint({ canvas, area, x, y }, [from, to]);
      },
      drawCallback: (/** @type {any} */ graph) => this.timeline.follow(graph.xAxisRange()),
      zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) => this.timeline.zoomTo([from, to]),
      dateWindow: [...this.timeline.view],
      valueRange: this.valueRange(),
    });
  }

  /** A folded lane has no width, so its graph waits until it is unfolded. */
  redraw() {
    if (this.isFolded()) return;
    if (!this.graph) this.createGraph();
    else this.graph.updateOptions({ dateWindow: [...this.timeline.view], valueRange: this.valueRange() });
    this.graph.resize();
    this.place(this.mark, this.timeline.chosen?.span ?? null);
  }

  /**
   * @param {HTMLElement} band
   * @param {Span | null} span
   */
  place(band, span) {
    const [from, to] = this.timeline.view;
    band.hidden = !span;
    if (!span) return;
    const [left, right] = span.map((time) => Math.max(-1, Math.min((100 * (time - from)) / (to - from), 101)));
    band.style.left = `${left}%`;
    band.style.width = `${right - left}%`;
  }
}

/** One of the report's charts. */
class ChartLane extends Lane {
  /**
   * @param {Timeline} timeline
   * @param {Section} section
   * @param {Chart} chart
   * @param {HiddenSeries} hidden
   * @param {boolean} hasAxis
   */
  constructor(timeline, section, chart, hidden, hasAxis) {
    super(timeline, `${chart.title} ${chart.part ?? ""}`.trim(), chart.part ? 46 : 112, hasAxis);
    this.section = section;
    this.chart = chart;
    this.hidden = hidden;
    this.legend = new Legend(section, chart, hidden);
    this.nothing = Object.assign(element("div", "nothing", "Nothing in this range"), { hidden: true });
    this.overlay.append(this.nothing);
    if (chart.style === "shares") this.plot.append(element("span", "part", chart.part ?? ""));
    this.element.append(this.legend.element);
  }

  /** @returns {Series[]} */
  get shown() {
    return this.chart.series.filter((series) => !this.hidden.has(series));
  }

  /** @returns {Map<Series, number>} what the chosen stall alone comes to, if the chart has that */
  get stallFigures() {
    const { chosen, report } = this.timeline;
    const own = (chosen?.stall?.figures ?? []).filter(([section, chart]) => report.sections[section].charts[chart] === this.chart);
    return new Map(own.map(([, , series, value]) => [this.chart.series[series], value]));
  }

  /** @returns {Span} */
  valueRange() {
    if (this.chart.style === "shares") return [0, 1.08];
    const steps = stepsIn(this.section, this.timeline.view);
    const [low, top] = chartExtent(this.chart, this.shown, steps);
    const { stallFigures } = this;
    const high = Math.max(top, ...this.shown.map((series) => stallFigures.get(series) ?? 0));
    const hasMeans = this.chart.style === "means" && this.shown.some((one) => figureOver(this.chart, one, steps) !== null);
    this.nothing.hidden = low < high || hasMeans;
    this.nothing.textContent = this.shown.length ? "Nothing on record in this range" : "Every series is hidden";
    return low < high ? [low * 1.1, high + (high - low) * 0.12] : [0, 1];
  }

  /**
   * @param {number} bottom
   * @param {number} top
   * @returns {{v: number, label: string}[]}
   */
  ticks(bottom, top) {
    if (this.chart.style === "shares" || !this.nothing.hidden) return [];
    const [name, size] = unitFor((top - bottom) / 2, this.chart.quantity);
    const spacing = Math.max(roundUp((top - bottom) / size / (this.chart.part ? 2.6 : 4.5)), 1 / size);
    const first = Math.ceil(bottom / size / spacing);
    return Array.from({ length: Math.floor(top / size / spacing) - first + 1 }, (_, i) => (first + i) * spacing).map(
      (amount) => ({ v: amount * size, label: amount ? formatNumber(amount, this.chart.quantity) + name : "0" }),
    );
  }

  /**
   * @param {Pick<Scene, "canvas" | "area" | "x" | "y">} frame
   * @param {Span} view
   */
  paint(frame, view) {
    const { section } = this;
    const scene = { ...frame, section, series: this.shown, steps: stepsIn(section, view) };
    drawChart(scene, this.chart);
    if (this.timeline.chosen) drawStallFigures(scene, this.timeline.chosen.span, this.stallFigures);
  }

  /** @param {number | null} time where the cursor is */
  point(time) {
    const { span, isStall } = this.timeline.reading;
    const steps = stepsIn(this.section, span);
    const figures = this.stallFigures;
    this.place(this.cursor, time === null || !steps.length ? null : isStall ? [time, time] : stepSpan(this.section, steps[0]));
    if (isStall && figures.size) this.legend.showStall(figures);
    else this.legend.update(steps);
  }
}
