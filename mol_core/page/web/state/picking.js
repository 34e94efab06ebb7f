// Which cached model a gesture means. `rows` lists the models that may be picked.

// How much more it matters to land on the dragged outcome than to leave the others where they were.
const PULL = 15;
// Of two models that are equally far away, the better one wins.
const TIE_BREAK = 1e-3;
// The step that has a price: this share of the outcome's range.
const PRICED_STEP = 0.04;
// At its own corner an excess risk is 0. This share of its range stands in, to divide by.
const AT_CORNER = 1e-12;

const offset = (front, scale, k) => (scale === "raw" ? 0 : front.ideal[k]);
const divisor = (front, scale, k) => (scale === "range" ? front.span[k] : 1);
const scaled = (front, scale, k, row) =>
  (front.risks[k][row] - offset(front, scale, k)) / divisor(front, scale, k);

export function normalized(weights) {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => (total > 0 ? weight / total : 1 / weights.length));
}

/** The first of the rows with the lowest score, or null. */
export function lowest(rows, score) {
  let best = null;
  let least = Infinity;
  for (const row of rows) {
    const value = score(row);
    if (!(value < least)) continue;
    best = row;
    least = value;
  }
  return best;
}

/** The same as `Scalarizer.score` in mol_core/front/scalarizers.py. */
export function weighted(front, { weights, rule, scale }, row) {
  let score = rule === "sum" ? 0 : -Infinity;
  for (let k = 0; k < weights.length; k++) {
    const term = scaled(front, scale, k, row) * weights[k];
    if (rule === "sum") score += term;
    else if (weights[k] > 0) score = Math.max(score, term);
  }
  return score;
}

export const byWeights = (front, scalarizer, rows) =>
  lowest(rows, (row) => weighted(front, scalarizer, row));

/** Weights under which `row` is the best model. */
export function weightsOf(front, { rule, scale }, row) {
  const ofSum = (raw, k) => raw[row] * divisor(front, scale, k);
  const least = (k) => AT_CORNER * (scale === "range" ? 1 : front.span[k]);
  const ofMax = (_, k) => 1 / Math.max(scaled(front, scale, k, row), least(k));
  return normalized(front.weights.map(rule === "sum" ? ofSum : ofMax));
}

/** How much worse `row` is than `from`, as a share of the quantity's range. */
export const worsening = (quantity, row, from) =>
  (quantity.sign * (quantity.values[row] - quantity.values[from])) /
  (quantity.max - quantity.min || 1);

/** The model near `target` on one axis that disturbs the others least, as seen from `from`. */
export function byOutcome(axes, axis, target, from, rows) {
  const { values, min, max } = axes[axis];
  const nearest = lowest(rows, (row) => Math.abs(values[row] - target));
  if (nearest === null) return null;
  // At either end of what can be reached, the user wants the very end.
  const beyond =
    rows.every((row) => !(values[row] < target)) || rows.every((row) => !(values[row] > target));
  const candidates = beyond ? rows.filter((row) => values[row] === values[nearest]) : rows;
  // Axis by axis, since this runs on every model in every frame of a drag.
  const harm = new Float64Array(values.length);
  for (const other of axes.filter((_, at) => at !== axis)) {
    const [own, unit] = [other.values, other.sign / (other.max - other.min || 1)];
    for (let row = 0; row < harm.length; row++) {
      const worse = (own[row] - own[from]) * unit || 0;
      harm[row] += worse * (worse + TIE_BREAK);
    }
  }
  const pull = PULL / (max - min || 1);
  return lowest(candidates, (row) => (pull * (values[row] - target)) ** 2 + harm[row]);
}

/** The next model along one axis in `direction` (1 or -1), about `share` of its range away. */
export function stepped(axes, axis, direction, share, from, rows) {
  const { values, min, max } = axes[axis];
  const ahead = rows.filter((row) => direction * (values[row] - values[from]) > 0);
  return byOutcome(axes, axis, values[from] + direction * share * (max - min), from, ahead);
}

/** The model that a small improvement on one axis leads to, or null at its best. */
export const nextStep = (axes, axis, from, rows) =>
  stepped(axes, axis, -axes[axis].sign, PRICED_STEP, from, rows);
