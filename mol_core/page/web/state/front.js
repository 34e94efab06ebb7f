// The rows and sheets that the server sent. mol_core/page/payload.py names the fields.
//
// A row is a cached model or, past the last model, a model with a cutoff: first those of the
// calibrated classifier, then those that the rules and the curve of two measures need.
// A sheet is one measure's axes, each a quantity with a value for every row.

import { amongPeers } from "../format.js";

const numbers = (list) => list && Float64Array.from(list, (value) => value ?? NaN);
const upTo = (length, from = 0) => Array.from({ length }, (_, i) => from + i);

/** The least and the most of the finite values, which may be too many to spread into a call. */
export function spanOf(values) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values.filter(Number.isFinite)) {
    [least, most] = [Math.min(least, value), Math.max(most, value)];
  }
  return least <= most ? [least, most] : [0, 1];
}

/** Adds `values`, which steer (estimates where there are any), and their range over `rows`. */
function prepared(sent, rows) {
  const quantity = { ...sent, sign: sent.higher ? -1 : 1 };
  for (const series of ["estimated", "measured", "low", "high"]) {
    quantity[series] = numbers(sent[series]);
  }
  const values = quantity.estimated ?? quantity.measured;
  const [min, max] = spanOf(rows.map((row) => values[row]));
  return { ...quantity, values, min, max };
}

export class Front {
  constructor(sent) {
    Object.assign(this, sent, { objectives: amongPeers(sent.objectives), sheets: {} });
    this.modelRows = upTo(sent.offered);
    this.cutoffRows = upTo(sent.calibrated, sent.models);
    const ready = (rule) => ({ ...rule, quantity: prepared(rule.quantity, this.modelRows) });
    this.rules = sent.rules.map(ready);
    this.alone = sent.objectives.length === 1;
    for (const [measure, sheet] of Object.entries(sent.sheets)) this.addSheet(measure, sheet);
  }

  addSheet(measure, sheet) {
    const rows = this.plotted(measure);
    this.sheets[measure] = amongPeers(sheet).map((quantity) => prepared(quantity, rows));
  }

  rowOf(id) {
    return this.ids.indexOf(id);
  }

  /** The rows that a measure's axes have to hold. */
  plotted(measure) {
    if (measure === "pair") return this.paths.flat();
    // The farthest shifts would flatten the front.
    return [...new Set([...this.modelRows, ...this.choices.filter((row) => !this.shifts[row])])];
  }

  /** Whether this row is the calibrated model with a cutoff, be it one that was typed. */
  isCut(row) {
    return this.cutoffs[row] !== null && this.modelOf[row] === this.modelOf[this.cutoffRows[0]];
  }

  /** Whether nothing but the cutoff's slider reaches this row. */
  onlyByCutoff(row) {
    const has = (rows) => rows.includes(row);
    return this.isCut(row) && ![this.choices, this.best, ...this.paths].some(has);
  }
}
