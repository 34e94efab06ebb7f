// What part of an axis is in view, and where a value lies on it.

import { spanOf } from "../state/front.js";

// Zoomed in, an axis ends this many times as far from its best as the opening model is.
const REACH = 8;
// A front opens zoomed in when zooming would magnify some axis at least this much.
const FLATTENED = 3;
const MARGIN = 0.06;
// A band stretches an axis to at most this many times the highest measured risk.
const WIDEST = 2;

/** Maps values to shares of `[from, to]` and back. A range that touches 0 stays linear. */
export function scaleOf([from, to], log) {
  const [forth, back] = log && from > 0 ? [Math.log, Math.exp] : [Number, Number];
  const [start, length] = [forth(from), forth(to) - forth(from) || 1];
  return {
    share: (value) => (forth(value) - start) / length,
    value: (share) => (share >= 1 ? to : share <= 0 ? from : back(start + share * length)),
  };
}

/** A few round values within a range. */
export function ticksOf([from, to], log) {
  if (log && to > 5 * from) {
    const powers = Array.from({ length: 40 }, (_, i) => 10 ** (Math.floor(Math.log10(from)) + i));
    const ticks = powers.flatMap((power) => (to > 200 * from ? [power] : [power, 3 * power]));
    return ticks.filter((value) => value >= from && value <= to);
  }
  const rough = (to - from) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  const first = Math.ceil(Math.max(from, 0) / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

const excess = ({ higher, min, max, values }, row) => (higher ? max - values[row] : values[row] - min);

function reach(store, quantity) {
  const opening = excess(quantity, store.front.rowOf(store.front.opening));
  const range = quantity.max - quantity.min;
  // A front without far corners still loses its outer half, if the opening model is not there.
  const most = Math.max(range / 2, 1.5 * opening);
  return Math.max(Math.min(REACH * opening, most) || 0, range / 200);
}

export function zoomed(store) {
  const flattened = (axis) =>
    axis.style === "number" && FLATTENED * reach(store, axis) < axis.max - axis.min;
  return !store.isPair && (store.display.zoom ?? store.axes.some(flattened));
}

/** The models in view on all of `quantities`. The chosen one always is. */
export function rowsInView(store, quantities) {
  const rows = store.front.plotted(store.measure);
  if (!zoomed(store)) return rows;
  const capOf = (axis) => Math.max(reach(store, axis), excess(axis, store.row) || 0);
  const caps = quantities.map(capOf);
  return rows.filter((row) => quantities.every((axis, i) => excess(axis, row) <= caps[i]));
}

/** `{range, log}` of an axis that holds these rows and the overlays that are on. */
export function extent(store, quantity, rows) {
  const { display } = store;
  const series = [quantity.values];
  if (display.measured || !quantity.estimated) {
    series.push(quantity.measured, quantity.low);
    const most = WIDEST * Math.max(...rows.map((row) => quantity.measured[row] || 0));
    series.push(quantity.power ? quantity.high.map((end) => Math.min(end, most)) : quantity.high);
  }
  const cutoffs = store.showsCutoffs && !zoomed(store) ? store.front.cutoffRows : [];
  const values = series.flatMap((own) => [...rows, ...cutoffs, store.row].map((row) => own[row]));
  if (display.baselines) values.push(...quantity.baselines.map(({ value }) => value));
  if (display.supervised && quantity.supervised) {
    const all = quantity.supervised.filter(Number.isFinite);
    values.push(...(zoomed(store) ? [Math.min(...all)] : all));
  }
  const positive = values.filter((value) => value > 0 && value < Infinity);
  const log = display.log && positive.length > 0;
  const [from, to] = spanOf(log ? positive.map(Math.log10) : values);
  const margin = MARGIN * (to - from || Math.abs(to) || 1);
  const range = [from - margin, to + margin];
  return { log, range: log ? range.map((end) => 10 ** end) : range };
}
