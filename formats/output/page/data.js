// What page_data.c writes, and the questions that the charts ask of it.
// Times are in ns from the page's epoch.

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {"named" | "other" | "unknown"} kind
 * @property {string} colour
 * @property {number} level its place among the levels of a chart of shares
 * @property {(number | null)[]} values one for each step
 * @property {number[]} [weights] in a chart of means, how much each step counts
 *
 * @typedef {object} Chart
 * @property {string} title
 * @property {string | null} part
 * @property {string} plural what its series are, such as "tasks"
 * @property {string | null} whyEmpty
 * @property {boolean} isOpen whether it is unfolded at first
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
 * @property {{name: string | null, spans: Span[]}} marks stretches to shade in its charts
 * @property {Chart[]} charts
 *
 * @typedef {object} Thread
 * @property {string} name
 * @property {[from: number, to: number, state: number][]} stays
 * @property {Span[]} onPath when the stall was waiting for this thread
 *
 * @typedef {object} Stall
 * @property {string} sentence
 * @property {string} cause its largest part, in a few words
 * @property {[section: number, chart: number, series: number, value: number][]} figures of the stall alone
 * @property {Thread[]} threads the stalled one first
 *
 * @typedef {object} PageData
 * @property {number} epochSeconds
 * @property {Section[]} sections
 * @property {{name: string, colour: string}[]} states
 * @property {Stall[]} stalls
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
 * @param {Span} span
 * @returns {number[]} the steps that overlap it
 */
function stepsIn(section, [from, to]) {
  if (to <= section.start || from > section.end) return [];
  const first = stepAt(section, from);
  return Array.from({ length: stepAt(section, Math.max(to - 1, from)) - first + 1 }, (_, i) => first + i);
}

/**
 * @param {number[]} numbers
 * @returns {number}
 */
function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}

/**
 * @param {Series[]} series
 * @param {number} index
 * @returns {number}
 */
function sumAt(series, index) {
  return series.reduce((total, { values }) => total + (values[index] ?? 0), 0);
}

/**
 * The figure of a series over some steps: their sum, their peak or their mean, as its chart has it.
 * @param {Chart} chart
 * @param {Series} series
 * @param {number[]} steps
 * @returns {number | null}
 */
function figureOver({ style }, { values, weights }, steps) {
  const known = steps.filter((index) => values[index] !== null);
  const amounts = known.map((index) => values[index] ?? 0);
  if (!known.length) return null;
  if (style === "peaks") return Math.max(...amounts);
  if (!weights) return sum(amounts);
  return sum(known.map((index, i) => amounts[i] * weights[index])) / sum(known.map((index) => weights[index]));
}

/**
 * Whether the true figure may be higher, because events were lost in one of the steps.
 * @param {Section} section
 * @param {Chart} chart
 * @param {Series} series
 * @param {number[]} steps
 * @returns {boolean}
 */
function isLowerBound(section, { style }, { kind }, steps) {
  return style !== "means" && kind !== "unknown" && steps.some((index) => section.lost[index]);
}

/**
 * What tells a series from the others of its chart, and matches it in the chart's other parts.
 * @param {{kind?: string, name: string}} series
 * @returns {string}
 */
function seriesKey({ kind, name }) {
  return `${kind} ${name}`;
}

/**
 * The lowest and the highest that a chart reaches, with 0 between them.
 * Unknown time may run off the top, or it would dwarf the rest.
 * @param {Chart} chart
 * @param {Series[]} series those that are shown
 * @param {number[]} steps
 * @returns {Span}
 */
function chartExtent(chart, series, steps) {
  /** @type {(some: Series[]) => Span} */
  const extent = (some) =>
    steps
      .flatMap((index) => (chart.style === "stack" ? [sumAt(some, index)] : some.map(({ values }) => values[index] ?? 0)))
      .reduce(([low, high], amount) => [Math.min(low, amount), Math.max(high, amount)], [0, 0]);
  const known = extent(series.filter(({ kind }) => kind !== "unknown"));
  return known[0] || known[1] ? known : extent(series);
}
