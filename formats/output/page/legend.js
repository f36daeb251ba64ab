// The key beside each chart, which gives the figures of the range in view or of one step.

/** How many levels fit beside a chart of shares. The table below the chart has them all. */
const SHARES_LISTED = 3;

/**
 * @param {{kind?: string, colour: string}} series
 * @returns {HTMLElement}
 */
function swatch({ kind = "named", colour }) {
  const made = element("i", `swatch ${kind}`);
  if (kind !== "unknown") made.style.background = colour;
  return made;
}

/**
 * @param {Chart[]} charts of shares
 * @returns {Series[]} one for each name in any of them, lowest level first and unknown last
 */
function levelsOf(charts) {
  const byName = new Map(charts.flatMap(({ series }) => series).map((one) => [one.name, one]));
  /** @type {(series: Series) => number} */
  const place = ({ kind, level }) => (kind === "named" ? level : Number.MAX_SAFE_INTEGER);
  return [...byName.values()].sort((a, b) => place(a) - place(b));
}

/**
 * @param {number} part
 * @param {number} whole
 * @returns {string}
 */
function formatShare(part, whole) {
  return part && part < whole / 2000 ? "<0.1%" : `${((100 * part) / whole).toFixed(1)}%`;
}

/** Which series of one chart are hidden, in all of its parts, and the buttons that say so. */
class HiddenSeries {
  /**
   * @param {HTMLDetailsElement} group holds the parts and the buttons
   * @param {Chart[]} parts
   * @param {() => void} onChange
   */
  constructor(group, parts, onChange) {
    this.group = group;
    this.onChange = onChange;
    this.keys = [...new Set(parts.flatMap(({ series }) => series.map(seriesKey)))];
    /** @type {number[]} places in `keys` */
    this.places = [];
  }

  /**
   * @param {Series} series
   * @returns {boolean}
   */
  has(series) {
    return this.places.includes(this.keys.indexOf(seriesKey(series)));
  }

  /** @param {number[]} places */
  set(places) {
    this.places = [...this.keys.keys()].filter((place) => places.includes(place));
    for (const button of this.group.querySelectorAll("button"))
      button.setAttribute("aria-pressed", String(!this.places.includes(Number(button.dataset.place))));
  }

  /**
   * A click hides the series or brings it back. With shift, it hides all the others instead.
   * @param {Series} series
   * @param {...(Node | string)} more what follows its name
   * @returns {HTMLElement}
   */
  button(series, ...more) {
    const place = this.keys.indexOf(seriesKey(series));
    const button = element("button", "entry", swatch(series), element("span", "name", series.name), ...more);
    button.dataset.place = String(place);
    button.setAttribute("aria-pressed", String(!this.has(series)));
    button.addEventListener("click", ({ shiftKey }) => {
      const all = [...this.keys.keys()];
      const isAlone = this.places.length === all.length - 1 && !this.has(series);
      if (shiftKey) this.set(isAlone ? [] : all.filter((other) => other !== place));
      else this.set(all.filter((other) => this.places.includes(other) !== (other === place)));
      this.onChange();
    });
    return button;
  }
}

class Legend {
  /**
   * @param {Section} section
   * @param {Chart} chart
   * @param {HiddenSeries} hidden
   */
  constructor(section, chart, hidden) {
    this.section = section;
    this.chart = chart;
    this.rows = chart.series.map((series) => {
      const figure = element("span", "figure");
      return { series, row: hidden.button(series, figure), figure };
    });
    this.scope = Object.assign(element("div", "only", "in this stall alone"), { hidden: true });
    this.element = element("div", "legend", ...this.rows.map(({ row }) => row), this.scope);
  }

  /** @param {number[]} steps */
  update(steps) {
    const { section, chart } = this;
    const amounts = chart.series.map((series) => figureOver(chart, series, steps));
    this.scope.hidden = true;
    if (chart.style === "shares") return this.showShares(amounts.map((amount) => amount ?? 0));
    this.rows.forEach(({ series, figure }, i) => {
      figure.textContent = formatAmount(amounts[i], chart.quantity, isLowerBound(section, chart, series, steps));
    });
  }

  /** @param {Map<Series, number>} figures of the chosen stall */
  showStall(figures) {
    this.scope.hidden = false;
    for (const { series, figure } of this.rows) figure.textContent = formatAmount(figures.get(series) ?? null, this.chart.quantity);
  }

  /** @param {number[]} amounts */
  showShares(amounts) {
    const largest = [...amounts.keys()].sort((a, b) => amounts[b] - amounts[a]).slice(0, SHARES_LISTED);
    this.rows.forEach(({ row, figure }, i) => {
      row.hidden = !amounts[i] || !largest.includes(i);
      row.style.order = String(largest.indexOf(i));
      figure.textContent = row.hidden ? "" : formatShare(amounts[i], sum(amounts));
    });
  }
}
