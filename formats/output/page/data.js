// What page_data.c writes, and the questions that the charts ask of it.
// Times are in ns from the page's epoch.

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {"named" | "other" | "unknown"} kind
 * @property {string} colour
 * @property {number} level its place among the levels of a chart of shares
 * @property {number | null} whole over the whole window
 * @property {(number | null)[]} values one for each step
 *
 * @typedef {object} Chart
 * @property {string} title
 * @property {string | null} part
 * @property {string | null} whyEmpty
 * @property {"stack" | "shares" | "peaks" | "means"} style
 * @property {Quantity} quantity
 * @property {Series[]} series
 *
 * @typedef {object} Section
 * @property {string} name
 * @property {number} start
 * @property {number} end
 * @property {number} first where step 0 starts
 * @property {number} step
 * @property {number[]} lost one for each step
 * @property {Chart[]} charts
 *
 * @typedef {object} PageData
 * @property {number} epochSeconds
 * @property {Section[]} sections
 *
 * @typedef {[from: number, to: number]} Span
 */

/**
 * @param {Section} section
 * @param {number} index
 * @returns {Span} the part of that step that lies in the window
 */
function stepSpan(section, index) {
  const start = section.first + index * section.step;
  return [Math.max(start, section.start), Math.min(start + section.step, section.end)];
}

/**
 * @param {Section} section
 * @param {number} time
 * @returns {number} the nearest step
 */
function stepAt(section, time) {
  const index = Math.floor((time - section.first) / section.step);
  return Math.max(0, Math.min(index, section.lost.length - 1));
}

/**
 * @param {Section} section
 * @param {Span} view
 * @returns {number[]} the steps that show in it
 */
function stepsIn(section, [from, to]) {
  const first = stepAt(section, from);
  return Array.from({ length: stepAt(section, to) - first + 1 }, (_, i) => first + i);
}

/**
 * @param {Series[]} series
 * @param {number} index
 * @returns {number}
 */
function sumAt(series, index) {
  return series.reduce((sum, { values }) => sum + (values[index] ?? 0), 0);
}

/**
 * The highest that a chart reaches. Unknown time may run off the top, or it would dwarf the rest.
 * @param {Chart} chart
 * @param {Series[]} series those that are shown
 * @param {number[]} steps
 * @returns {number}
 */
function chartTop(chart, series, steps) {
  /** @type {(some: Series[]) => number} */
  const highest = (some) =>
    steps.reduce((top, index) => {
      if (chart.style === "stack") return Math.max(top, sumAt(some, index));
      return some.reduce((most, { values }) => Math.max(most, values[index] ?? 0), top);
    }, 0);
  if (chart.style !== "stack") return highest(series);
  return highest(series.filter(({ kind }) => kind !== "unknown")) || highest(series);
}
