// Any two measures as the axes: the fields that name them, and the slider along their curve.

import { div, el, fold, set, span } from "../dom.js";
import { steering } from "../format.js";
import { lowest } from "../state/picking.js";
import { quantityFields, quoted } from "./quantity.js";
import { Slider } from "./slider.js";

// With more values than this, a column is no likely grouping of people.
const FEW_GROUPS = 12;
export const REVIEW_AXES = ["review_rate", "accuracy"];

/** Whether an axis lets the policy hand cases over. */
export const reviews = ({ key, costs }) => key === "review_rate" || costs?.length > 2;

export const showsReview = ({ axes }) => String(axes.map(({ text }) => text)) === String(REVIEW_AXES);

/** The column that most likely has groups of people, if any. The last is that of the objectives. */
export function likelyGroups({ columns, grouped }) {
  const hasFew = ({ values }) => values.length > 0 && values.length <= FEW_GROUPS;
  return grouped ? columns[0] : columns.slice(0, -1).find(hasFew);
}

/** Pairs that are one choice away, as [label, across, up]. The last is where "any two" starts. */
export function usualPairs({ measures, columns, grouped, classes }, alone) {
  const column = likelyGroups({ columns, grouped });
  const by = column && ` by ${quoted(column.name)}`;
  const any = ["Any two measures", measures[1].key, measures[0].key];
  if (measures.some(({ key }) => key === "coverage")) {
    const each = by && ["Excess against coverage by group", `coverage${by}`, "excess"];
    return [each, [any[0], "coverage", "excess"]].filter(Boolean);
  }
  const review = classes.length > 0 && ["Accuracy against the share decided", ...REVIEW_AXES];
  if (classes.length !== 2) return [review, !alone && any].filter(Boolean);
  return [
    by && ["Accuracy against selection ratio", `selection_rate_ratio${by}`, "accuracy"],
    ["Accuracy against recall", `recall${grouped ? by : ""}`, "accuracy"],
    review,
    [any[0], "recall", "precision"],
  ].filter(Boolean);
}

export const showPair = (store, across, up) =>
  store.server.decide(() => ({ across: [across], up: [up], show: ["pair"] }));

export function axisFields(store) {
  const change = () => showPair(store, ...sides.map((side) => side.text()));
  const sides = ["Across", "Up"].map((name) => quantityFields(store, name, change));
  const line = (name, fields) => div("ps-controls", span("ps-hint", name), fields.controls);
  const lines = div("ps-axis-fields", line("Across", sides[0]), line("Up", sides[1]));
  const node = fold("ps-axes-fold", "Other axes", lines);
  let review;
  store.on("axes", () => {
    node.hidden = !store.isPair;
    // “Show” names these axes already.
    if (review !== showsReview(store.front)) node.open = !(review = showsReview(store.front));
    node.firstChild.hidden = !review;
    if (!store.server.busy) store.front.axes.forEach((axis, side) => sides[side].show(axis));
  });
  return node;
}

export function curveSlider(store) {
  let rows = [];

  function drag() {
    store.focus = 1;
    store.choose(rows[slider.position] ?? null, false);
  }

  const [heading, color] = [el("strong", {}, "Along the curve"), store.front.colors.estimated];
  const slider = new Slider(store, heading, color, { "aria-label": "Along the curve", oninput: drag });

  function move() {
    if (!store.isPair) return;
    const [{ row }, across] = [store, store.axes[0].values];
    const away = (at) => (rows[at] === row ? -1 : Math.abs(across[rows[at]] - across[row]));
    const texts = store.axes.map((axis) => `${axis.unit} ${steering(axis, axis.values[row])}`);
    slider.show(lowest(rows.keys(), away) ?? 0, texts.join(", "));
  }

  store.on("axes allowed", () => {
    slider.node.hidden = !store.isPair;
    rows = store.reach.toSorted((a, b) => store.axes[0].values[a] - store.axes[0].values[b]);
    set(slider.input, { max: Math.max(rows.length - 1, 0) });
  });
  store.on("axes allowed choice", move);
  return slider.node;
}
