// Numbers as people read them. Nothing here depends on the browser's locale.

/** @typedef {"ns" | "count" | "bytes" | "khz" | "uj" | "number"} Quantity */
/** @typedef {[name: string, size: number]} Unit */

/** @type {Record<Quantity, Unit[]>} */
const UNITS = {
  ns: [[" ns", 1], [" us", 1e3], [" ms", 1e6], [" s", 1e9]],
  count: [["", 1]],
  bytes: [[" B", 1], [" KiB", 2 ** 10], [" MiB", 2 ** 20], [" GiB", 2 ** 30]],
  khz: [[" MHz", 1e3]],
  uj: [[" uJ", 1], [" mJ", 1e3], [" J", 1e6]],
  number: [["", 1], [" M", 1e6], [" G", 1e9], [" T", 1e12]],
};

/**
 * The largest unit that is no larger than the amount.
 * @param {number} amount
 * @param {Quantity} quantity
 * @returns {Unit}
 */
function unitFor(amount, quantity) {
  return UNITS[quantity].filter(([, size], index) => !index || size <= Math.abs(amount)).slice(-1)[0];
}

/**
 * @param {number} number
 * @param {Quantity} quantity
 * @returns {string} with about four digits, or all of its whole ones
 */
function formatNumber(number, quantity) {
  const rounded = Math.abs(number) < 1000 ? Number(number.toPrecision(4)) : Math.round(number);
  return rounded.toLocaleString("en-US", { maximumFractionDigits: 6, useGrouping: quantity !== "khz" });
}

/**
 * @param {number | null} amount
 * @param {Quantity} quantity
 * @param {boolean} atLeast
 * @returns {string}
 */
function formatAmount(amount, quantity, atLeast = false) {
  if (atLeast && amount !== null) return `≥ ${formatAmount(amount, quantity)}`;
  if (!amount) return amount === null ? "–" : "0";
  const [name, size] = unitFor(amount, quantity);
  return formatNumber(amount / size, quantity) + name;
}

/**
 * Trace-clock seconds, as --from and --to take them.
 * @param {number} time in ns from the page's epoch
 * @param {number} epochSeconds
 * @param {number} resolution in ns: the decimals are enough for all of its multiples
 * @returns {string}
 */
function formatClock(time, epochSeconds, resolution) {
  let decimals = 9;
  for (let rest = resolution; decimals && rest % 10 === 0; rest /= 10) decimals--;
  const [whole, fraction] = (Math.abs(time) / 1e9).toFixed(decimals).split(".");
  return (time < 0 ? "-" : "") + (epochSeconds + Number(whole)) + (fraction ? "." + fraction : "");
}

/**
 * The reverse of formatClock(). A date has more digits than a number holds, so the whole seconds
 * lose the epoch before the fraction is added.
 * @param {string} text with a decimal point or comma, and perhaps the unit "s"
 * @param {number} epochSeconds
 * @returns {number | null}
 */
function parseClock(text, epochSeconds) {
  const [, sign, whole, fraction] = /^\s*(-?)(\d+)(?:[.,](\d*))?\s*s?\s*$/.exec(text) ?? [];
  if (whole === undefined) return null;
  const direction = sign ? -1 : 1;
  return Math.round((direction * Number(whole) - epochSeconds + direction * Number(`0.${fraction ?? ""}`)) * 1e9);
}

/**
 * @param {number} least
 * @returns {number} the first of 1, 2, 5, 10, 20... (or of their tenths) that is as large
 */
function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * An element that holds text or other elements. Text from a trace enters the page only this way.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}
