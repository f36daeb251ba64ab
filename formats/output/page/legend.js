// The key beside each chart, which gives the figures of the whole window or of one step.

/** How many levels fit beside a chart of shares. */
const SHARES_LISTED = 3;

/**
 * @param {Series} series
 * @returns {HTMLElement}
 */
function swatch(series) {
  const made = element("i", `swatch ${series.kind}`);
  if (series.kind !== "unknown") made.style.background = series.colour;
  return made;
}

/**
 * One key to the colours of all the charts of shares in a section.
 * @param {Chart[]} charts
 * @returns {HTMLElement}
 */
function levelKey(charts) {
  const byName = new Map(charts.flatMap(({ series }) => series).map((one) => [one.name, one]));
  const levels = [...byName.values()].filter(({ kind }) => kind === "named").sort((a, b) => a.level - b.level);
  return element("div", "key", ...levels.map((one) => element("span", "", swatch(one), one.name)));
}

class Legend {
  /**
   * @param {Chart} chart
   * @param {() => void} onChange called when `shown` has changed
   */
  constructor(chart, onChange) {
    this.chart = chart;
    this.shown = chart.series;
    this.rows = chart.series.map((series) => {
      const figure = element("span", "figure");
      const row = element("button", "entry", swatch(series), element("span", "name", series.name), figure);
      row.title = series.name;
      row.addEventListener("click", () => {
        this.isolate(series);
        onChange();
      });
      row.toggleAttribute("disabled", chart.style === "shares");
      return { series, row, figure };
    });
    this.element = element("div", "legend", ...this.rows.map(({ row }) => row));
  }

  /**
   * Shows this series alone, or all of them again if it was alone.
   * @param {Series} chosen
   */
  isolate(chosen) {
    const alone = this.shown.length === 1 && this.shown[0] === chosen;
    this.shown = alone ? this.chart.series : [chosen];
    for (const { series, row } of this.rows) row.classList.toggle("off", !this.shown.includes(series));
  }

  /** @param {(series: Series) => number | null} amountOf */
  update(amountOf) {
    const amounts = this.chart.series.map(amountOf);
    if (this.chart.style === "shares") this.showShares(amounts.map((amount) => amount ?? 0));
    else this.rows.forEach(({ figure }, i) => (figure.textContent = formatAmount(amounts[i], this.chart.quantity)));
  }

  /** @param {number[]} amounts */
  showShares(amounts) {
    const sum = amounts.reduce((a, b) => a + b, 0);
    const largest = [...amounts.keys()].sort((a, b) => amounts[b] - amounts[a]).slice(0, SHARES_LISTED);
    this.rows.forEach(({ row, figure }, i) => {
      row.hidden = !amounts[i] || !largest.includes(i);
      row.style.order = String(largest.indexOf(i));
      figure.textContent = row.hidden ? "" : `${((100 * amounts[i]) / sum).toFixed(1)}%`;
    });
  }
}
