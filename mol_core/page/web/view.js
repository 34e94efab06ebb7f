// What the page shows, as the query of an address. mol_core/page/view.py reads it.

import { normalized } from "./state/picking.js";

const CONFIDENCE = 0.9;
// Weights whose sum is this near to 1 are taken digit for digit.
const ROUNDING = 1e-9;
const REVIEW_LABEL = "review";

export const costsText = ({ missed, alarm, review }) =>
  [missed, alarm, review].filter((cost) => cost !== undefined).join();

/** Each key's values. Only what differs from the opening page is written. */
export function fieldsOf(store) {
  const { front, costs, scalarizer, weighed } = store;
  const unless = (value, usual) => (value === usual ? [] : [value]);
  const best = store.givenBest ?? (weighed ? null : store.bestAxis);
  // Rules and axes name their class. Costs, sheets and locks keep theirs through `positive`.
  const priced = costsText(costs) !== "1,1";
  const inUse = ({ key, sought }) => sought && store.measuresInUse.includes(key);
  const ofAClass = priced || front.measures.some(inUse);
  return {
    model: [store.id],
    weights: weighed && !best ? [String(scalarizer.weights)] : [],
    scalarizer: unless(scalarizer.rule, "sum"),
    scale: unless(scalarizer.scale, front.scale),
    best: unless(best, null),
    positive: unless(store.positive ?? (ofAClass ? front.positive : null), null),
    rule: front.rules.map((rule) => rule.text),
    confidence: unless(front.confidence ?? "none", CONFIDENCE),
    show: unless(store.wanted, front.measure),
    across: front.axes.slice(0, 1).map((axis) => axis.text),
    up: front.axes.slice(1).map((axis) => axis.text),
    costs: unless(costsText(costs), "1,1"),
    review_label: unless(store.reviewLabel, REVIEW_LABEL),
    lock: store.locks.list.map((lock) => [lock.measure, lock.axis, lock.from, lock.to, lock.kind]),
    steer: unless(store.steering, store.usualSteering),
    push: unless(store.focus, Number(store.wanted === "pair")),
  };
}

/** `changes` replace keys by lists. */
export function queryOf(store, changes) {
  const fields = Object.entries({ ...fieldsOf(store), ...changes });
  const pairs = fields.flatMap(([key, values]) => values.map((value) => [key, String(value)]));
  return String(new URLSearchParams(pairs));
}

function weightsIn(text, front) {
  const weights = text?.split(",").map(Number) ?? [];
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const fit = weights.length === front.objectives.length && weights.every((weight) => weight >= 0);
  if (!fit || total === 0 || total === Infinity) return null;
  return Math.abs(total - 1) < ROUNDING ? weights : normalized(weights);
}

function lockIn(text) {
  const [measure, axis, from, to, kind] = text.split(",");
  return { kind, measure, axis: Number(axis), from: Number(from), to: Number(to) };
}

/** What the browser keeps of the view that a front was sent for, as far as it makes sense. */
export function parsed(front) {
  const fields = new URLSearchParams(front.view);
  const oneOf = (key, known) => (known.includes(fields.get(key)) ? fields.get(key) : null);
  const [missed, alarm, review] = (fields.get("costs") ?? "1,1").split(",").map(Number);
  const measures = Object.keys(front.sheets);
  const usable = ({ measure, axis, from, to }) =>
    measures.includes(measure) && front.sheets[measure][axis] && from <= to;
  // `best` and `weights` say why the model was picked, so they fall with an unknown one.
  const model = oneOf("model", front.ids);
  const givenBest = (model && fields.get("best")) || null;
  const weighed = !givenBest && (model || !fields.has("model"));
  const wanted = oneOf("show", measures) ?? front.measure;
  const axes = front.sheets[wanted].map((_, axis) => String(axis));
  return {
    model,
    givenBest,
    weights: weighed ? weightsIn(fields.get("weights"), front) : null,
    rule: oneOf("scalarizer", ["max"]) ?? "sum",
    scale: oneOf("scale", ["range", "excess", "raw"]) ?? front.scale,
    positive: fields.get("positive"),
    wanted,
    focus: Number(oneOf("push", axes) ?? wanted === "pair"),
    costs: { missed, alarm, ...(review === undefined ? {} : { review }) },
    reviewLabel: fields.get("review_label") ?? REVIEW_LABEL,
    locks: fields.getAll("lock").map(lockIn).filter(usable),
    steer: oneOf("steer", ["weights", "outcomes", front.calibrated > 0 && "cutoff"]),
  };
}
