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

class Legend {
  /**
   * @param {Section} section
   * @param {Chart} chart
   * @param {() => void} onChange called when `shown` has changed
   */
  constructor(section, chart, onChange) {
    this.section = section;
    this.chart = chart;
    this.onChange = onChange;
    this.shown = chart.series;
    this.canHide = chart.style !== "shares";
    this.rows = chart.series.map((series) => {
      const figure = element("span", "figure");
      const name = element("span", "name", series.name);
      const row = element(this.canHide ? "button" : "div", "entry", swatch(series), name, figure);
      if (this.canHide) {
        row.setAttribute("aria-pressed", "true");
        row.addEventListener("click", ({ shiftKey }) => this.choose(series, shiftKey));
      }
      return { series, row, figure };
    });
    this.element = element("div", "legend", ...this.rows.map(({ row }) => row));
  }

  /**
   * Hides a series or brings it back. With `alone`, it hides all the others instead.
   * @param {Series} chosen
   * @param {boolean} alone
   */
  choose(chosen, alone) {
    const all = this.chart.series;
    if (alone) this.show(this.shown.length === 1 && this.shown[0] === chosen ? all : [chosen]);
    else this.show(all.filter((series) => this.shown.includes(series) !== (series === chosen)));
    this.onChange();
  }

  /** @param {Series[]} shown */
  show(shown) {
    this.shown = shown;
    if (!this.canHide) return;
    for (const { series, row } of this.rows) row.setAttribute("aria-pressed", String(shown.includes(series)));
  }

  /** @param {number[]} steps */
  update(steps) {
    const { section, chart } = this;
    const amounts = chart.series.map((series) => figureOver(chart, series, steps));
    if (chart.style === "shares") return this.showShares(amounts.map((amount) => amount ?? 0));
    this.rows.forEach(({ series, figure }, i) => {
      figure.textContent = formatAmount(amounts[i], chart.quantity, isLowerBound(section, chart, series, steps));
    });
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
