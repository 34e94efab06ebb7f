// Numbers as people read them.

// A change below this share of a value is lost in its three digits.
const SLIGHT = 0.001;

const formatters = new Map();

function fixed(value, decimals) {
  if (!formatters.has(decimals)) {
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    formatters.set(decimals, new Intl.NumberFormat("en-US", digits));
  }
  return formatters.get(decimals).format(value);
}

const magnitude = (value) => Math.floor(Math.log10(Math.abs(value) || 1));

export const count = (value) => fixed(value, 0);

/** A share in percent, to so many digits and without trailing zeros. */
export const percent = (share, digits) => `${Number((100 * share).toPrecision(digits))}%`;

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function significant(value, digits = 2) {
  const size = magnitude(value);
  if (size < -4 || size > 11) return value.toExponential(digits - 1);
  return fixed(Number(value.toPrecision(digits)), Math.max(0, digits - 1 - size));
}

/** Three significant digits, and up to five where the whole front differs only in those. */
function digitsOf({ min, max }) {
  const size = magnitude(Math.min((min + max) / 2, 10 * min) || max);
  const needed = Math.max(2 - size, 1 - magnitude(max - min || min));
  return { size, decimals: Math.max(0, Math.min(needed, 4 - size)) };
}

/** A value of `quantity`, always with the same number of decimals. */
export function shown(quantity, value) {
  if (!Number.isFinite(value)) return "n/a";
  if (quantity.style === "percent") return `${fixed(100 * value, value && value < 0.001 ? 2 : 1)}%`;
  if (quantity.style === "count") return count(value);
  const { size, decimals } = digitsOf(quantity);
  return size < -6 || size > 11 ? value.toExponential(3) : fixed(value, decimals);
}

/** A round number on an axis, without trailing zeros. */
export function tickText(quantity, value) {
  const [factor, sign] = quantity.style === "percent" ? [100, "%"] : [1, ""];
  const notation = Math.abs(value) >= 1e4 ? "compact" : "standard";
  return (factor * value).toLocaleString("en-US", { maximumSignificantDigits: 6, notation }) + sign;
}

/** The value that steers, marked when it is an estimate. */
export const steering = (quantity, value) =>
  (quantity.estimated && Number.isFinite(value) ? "≈ " : "") + shown(quantity, value);

export const interval = (quantity, row) =>
  `${shown(quantity, quantity.low[row])} to ${shown(quantity, quantity.high[row])}`;

/** The size of a change, without its sign. */
export function change(quantity, value) {
  const size = Math.abs(value);
  if (quantity.style === "percent") return `${significant(100 * size)} points`;
  return quantity.style === "count" && size >= 1 ? count(size) : significant(size);
}

/** With its sign. One that hardly shows in the value `from` is given as a share of that. */
export function signedChange(quantity, value, from) {
  const [sign, share] = [value < 0 ? "−" : "+", Math.abs(value / from)];
  if (!value) return "unchanged";
  if (!(share < SLIGHT)) return sign + change(quantity, value);
  return share < SLIGHT / 10 ? `${sign}0.01% or less` : sign + percent(share, 1);
}

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const wordsOf = (text) => text.match(/[^\s_/]+[\s_/]*|[\s_/]+/g) ?? [];

/** Adds `shared` to each: the words that all of these titles have. */
export function amongPeers(peers) {
  const titles = peers.map((peer) => wordsOf(peer.title));
  const shared = titles[0]?.filter((word) => titles.every((words) => words.includes(word)));
  return peers.map((peer) => ({ ...peer, shared: peers.length > 1 ? shared : [] }));
}

/** A title in at most `length` letters. Shared words go first, since they tell nothing apart. */
export function brief({ title, shared = [] }, length) {
  const words = wordsOf(title);
  const text = () => words.join("").replace(/(… )+/g, "… ").trim();
  const spare = [...words.keys()].filter((at) => shared.includes(words[at]));
  // The first and the last word carry the most meaning, so they stay longest.
  const ends = spare.filter((at) => at === 0 || at === words.length - 1);
  for (const at of [...spare.filter((at) => !ends.includes(at)).reverse(), ...ends]) {
    if (text().length > length) words[at] = "… ";
  }
  return shortened(text(), length);
}

/** Cuts the middle, since long names tend to differ at one end. */
export const shortened = (text, length) =>
  text.length <= length
    ? text
    : `${text.slice(0, Math.ceil(length / 2) - 1)}…${text.slice(-Math.floor(length / 2))}`;
