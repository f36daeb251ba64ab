// Tables of the charts' figures for the range in view.

/**
 * @param {string} caption
 * @param {string[]} headings
 * @param {(Node | string)[][][]} rows in each, the first cell is a name and the rest are figures
 * @returns {HTMLElement}
 */
function figureTable(caption, headings, rows) {
  const head = element("tr", "", ...headings.map((text, i) => element("th", i ? "number" : "", text)));
  const body = rows.map((cells) => element("tr", "", ...cells.map((cell, i) => element("td", i ? "number" : "", ...cell))));
  return element("div", "listing", element("table", "", element("caption", "", caption), head, ...body));
}

/**
 * Big and little CPUs have frequencies of their own, and one table of all would be mostly blank.
 * @param {Chart[]} parts
 * @returns {Chart[][]} those that have most of their levels in common
 */
function clusters(parts) {
  /** @type {Chart[][]} */
  const found = [];
  for (const part of parts) {
    const names = part.series.map(({ name }) => name);
    const cluster = found.find((others) => {
      const theirs = levelsOf(others).map(({ name }) => name);
      return 2 * theirs.filter((name) => names.includes(name)).length > Math.min(names.length, theirs.length);
    });
    if (cluster) cluster.push(part);
    else found.push([part]);
  }
  return found;
}

/**
 * The time at each level, with a column for each CPU.
 * @param {Section} section
 * @param {Chart[]} parts the charts of shares that have one title
 * @param {number[]} steps
 * @param {string} range
 * @param {HiddenSeries} hidden
 * @returns {HTMLElement}
 */
function residencyTable(section, parts, steps, range, hidden) {
  const columns = parts.map((chart) => new Map(chart.series.map((one) => [one.name, figureOver(chart, one, steps) ?? 0])));
  const rows = levelsOf(parts).map((level) => [
    [hidden.button(level)],
    ...columns.map((column, i) => {
      const amount = column.get(level.name);
      if (!amount) return [amount === 0 ? "0" : ""];
      const time = formatAmount(amount, parts[i].quantity, isLowerBound(section, parts[i], level, steps));
      return [time, " ", element("span", "share", formatShare(amount, sum([...column.values()])))];
    }),
  ]);
  return figureTable(`${parts[0].title}, ${range}`, ["", ...parts.map(({ part }) => part ?? "")], rows);
}

/**
 * A table for each kind of series in a section, with a column for each chart that has that kind.
 * @param {Section} section
 * @param {number[]} steps
 * @param {string} range
 * @returns {HTMLElement[]}
 */
function totalsTables(section, steps, range) {
  const charts = section.charts.filter(({ style, series }) => style !== "shares" && series.length);
  return [...new Set(charts.map(({ plural }) => plural))].map((kind) => {
    const alike = charts.filter(({ plural }) => plural === kind);
    const titles = [...new Set(alike.map(({ title }) => title))];
    /** @type {Map<string, string[][]>} */
    const rows = new Map();
    for (const chart of alike) {
      for (const series of chart.series) {
        const row = rows.get(series.name) ?? [[series.name], ...titles.map(() => [""])];
        const atLeast = isLowerBound(section, chart, series, steps);
        row[1 + titles.indexOf(chart.title)] = [formatAmount(figureOver(chart, series, steps), chart.quantity, atLeast)];
        rows.set(series.name, row);
      }
    }
    return figureTable(`In view: ${range}`, [kind, ...titles], [...rows.values()]);
  });
}
