// Any two measures as the axes: the fields that name them, and the slider along their curve.

import { el, set, write } from "../dom.js";
import { steering } from "../format.js";
import { lowest } from "../state/picking.js";
import { quantityFields, quoted } from "./quantity.js";

// With more values than this, a column is no likely grouping of people.
const FEW_GROUPS = 12;

/** Pairs that are one choice away, as [label, across, up]. The last is where "any two" starts. */
export function usualPairs({ measures, columns, grouped, classes }) {
  const few = columns.slice(0, -1).find((it) => it.values.length && it.values.length <= FEW_GROUPS);
  const column = grouped ? columns[0] : few;
  const by = column && ` by ${quoted(column.name)}`;
  const any = ["Any two measures", measures[1].key, measures[0].key];
  if (measures.some((it) => it.key === "coverage")) {
    const each = by && ["Excess against coverage by group", `coverage${by}`, "excess"];
    return [each, [any[0], "coverage", "excess"]].filter(Boolean);
  }
  if (classes.length !== 2) return [any];
  return [
    by && ["Accuracy against selection ratio", `selection_rate_ratio${by}`, "accuracy"],
    ["Accuracy against recall", `recall${grouped ? by : ""}`, "accuracy"],
    [any[0], "recall", "precision"],
  ].filter(Boolean);
}

export const showPair = (store, across, up) =>
  store.decide(() => ({ across: [across], up: [up], show: ["pair"] }));

export function axisFields(store) {
  const change = () => showPair(store, ...sides.map((it) => it.text()));
  const sides = ["Across", "Up"].map((name) => quantityFields(store, name, change));
  const line = (name, fields) =>
    el("div", { class: "ps-controls" }, el("span", { class: "ps-hint" }, name), fields.controls);
  const node = el("div", { class: "ps-axis-fields" }, line("Across", sides[0]), line("Up", sides[1]));
  store.on("axes", () => {
    node.hidden = !store.isPair;
    if (!store.busy) store.front.axes.forEach((axis, side) => sides[side].show(axis));
  });
  return node;
}

export function curveSlider(store) {
  let rows = [];

  function drag() {
    store.focus = 1;
    store.choose(rows[input.valueAsNumber] ?? null, false);
  }

  const input = el("input", {
    type: "range",
    min: 0,
    "aria-label": "Along the curve",
    oninput: drag,
    onchange: () => store.emit("settle"),
  });
  const value = el("span", { class: "ps-value" });
  const head = el("div", { class: "ps-slider-head" }, el("strong", {}, "Along the curve"), value);
  const style = `--color:${store.front.colors.estimated}`;
  const node = el("div", { class: "ps-slider", style }, head, input);

  function move() {
    if (!store.isPair) return;
    const [{ row }, across] = [store, store.axes[0].values];
    const away = (at) => (rows[at] === row ? -1 : Math.abs(across[rows[at]] - across[row]));
    const text = store.axes.map((it) => `${it.unit} ${steering(it, it.values[row])}`).join(", ");
    input.value = lowest(rows.keys(), away) ?? 0;
    set(input, { "aria-valuetext": text });
    write(value, text);
  }

  store.on("axes allowed", () => {
    node.hidden = !store.isPair;
    rows = store.reach.toSorted((a, b) => store.axes[0].values[a] - store.axes[0].values[b]);
    set(input, { max: Math.max(rows.length - 1, 0) });
    move();
  });
  store.on("choice", move);
  return node;
}
