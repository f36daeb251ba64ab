// The stretch that was clicked: its caption beside the marks, and the threads that it waited for.

const THREAD_HEIGHT = 36;
const STAY_TOP = 17;
const STAY_HEIGHT = 12;
const PATH_COLOUR = "#e0245e";

/** A row for each thread in the chain of a stall, which shows what that thread was doing. */
class ChainLane extends Lane {
  /**
   * @param {Timeline} timeline
   * @param {Stall} stall
   */
  constructor(timeline, { threads }) {
    super(timeline, "The threads that the stall waited for", THREAD_HEIGHT * threads.length, true);
    this.threads = threads;
    this.doings = threads.map(({ name }, row) => {
      const doing = element("span", "doing");
      const label = element("div", "thread", element("span", "", name), doing);
      label.style.top = `${row * THREAD_HEIGHT}px`;
      this.overlay.append(label);
      return doing;
    });
    const seen = new Set(threads.flatMap(({ stays }) => stays.map(([, , state]) => state)));
    const states = timeline.report.states.filter((_, state) => seen.has(state));
    const path = { name: "the stall waits for this thread", kind: "path", colour: PATH_COLOUR };
    const entries = [...states, path].map((one) => element("div", "entry", swatch(one), element("span", "name", one.name)));
    this.element.append(element("div", "legend", ...entries));
  }

  /** @returns {Span} */
  valueRange() {
    return [0, 1];
  }

  /** @returns {{v: number, label: string}[]} */
  ticks() {
    return [];
  }

  /**
   * @param {Pick<Scene, "canvas" | "area" | "x">} frame
   * @param {Span} view
   */
  paint({ canvas, area, x }, [from, to]) {
    /** @type {(span: number[], top: number, height: number, colour: string) => void} */
    const bar = ([start, end], top, height, colour) => {
      if (end < from || start > to) return;
      const [left, right] = [Math.max(start, from), Math.min(end, to)].map(x);
      canvas.fillStyle = colour;
      canvas.fillRect(left, area.y + top, Math.max(right - left, 0.5), height);
    };
    this.threads.forEach(({ stays, onPath }, row) => {
      const top = row * THREAD_HEIGHT + STAY_TOP;
      for (const stay of stays) bar(stay, top, STAY_HEIGHT, this.timeline.report.states[stay[2]].colour);
      for (const span of onPath) bar(span, top + STAY_HEIGHT + 1, 3, PATH_COLOUR);
    });
  }

  /** @param {number | null} time */
  point(time) {
    this.place(this.cursor, time === null ? null : [time, time]);
    this.threads.forEach(({ stays }, row) => {
      const stay = stays.find(([from, to]) => time !== null && from <= time && time < to);
      const state = stay && this.timeline.report.states[stay[2]].name;
      this.doings[row].textContent = stay ? ` ${state} for ${formatAmount(stay[1] - stay[0], "ns")}` : "";
    });
  }
}

/** @param {Element | null} holder */
function focusPlot(holder) {
  /** @type {HTMLElement | null | undefined} */ (holder?.querySelector(".plot"))?.focus({ preventScroll: true });
}

/** A stretch that a finding, a card or a row leads to. */
class ChosenStretch {
  /**
   * @param {Timeline} timeline
   * @param {HTMLElement} link
   */
  constructor(timeline, link) {
    const { chart = "", caption = "" } = link.dataset;
    const [start, duration] = [Number(link.dataset.start), Number(link.dataset.duration)];
    /** @type {Stall | undefined} */
    const stall = timeline.report.stalls[Number(link.dataset.stall) - 1];
    this.stall = stall;
    this.link = link;
    /** @type {Span} */
    this.span = [start, start + duration];
    /** @type {Span | null} the view that a click on it gave */
    this.view = null;
    this.group = /** @type {HTMLDetailsElement | null} */ (document.getElementById(chart));
    this.chain = stall?.threads.length ? new ChainLane(timeline, stall) : null;
    this.callout = element("div", "callout", element("b", "", formatAmount(duration, "ns")), ` ${caption}`);
    if (stall) this.callout.append(element("div", "", stall.cause));
    this.element = element("div", "chosen", element("div", "callouts", this.callout));
    if (this.chain) this.element.append(this.chain.element);
    if (stall) this.element.append(element("p", "sentence", stall.sentence));
    if (this.group) this.group.open = true;
    this.group?.before(this.element);
  }

  /**
   * @param {Span} view
   * @returns {boolean}
   */
  isIn([from, to]) {
    return this.span[0] <= to && this.span[1] >= from;
  }

  /**
   * The caption hangs from whichever mark leaves it more room.
   * @param {Span} view
   */
  place([from, to]) {
    const [left, right] = this.span.map((time) => Math.max(0, Math.min((100 * (time - from)) / (to - from), 100)));
    const fromLeft = left <= 100 - right || left < 50;
    this.callout.style.visibility = this.isIn([from, to]) ? "" : "hidden";
    this.callout.classList.toggle("from-right", !fromLeft);
    this.callout.style.margin = fromLeft ? `0 0 0 ${left}%` : `0 ${100 - right}% 0 auto`;
  }

  remove() {
    const hadFocus = this.element.contains(document.activeElement);
    this.chain?.graph?.destroy();
    this.element.remove();
    if (!hadFocus) return;
    this.group?.scrollIntoView();
    focusPlot(this.group);
  }
}
