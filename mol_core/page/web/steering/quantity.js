// The fields that name a measure on some rows, for a rule or for an axis.

import { costLabels } from "./costs.js";
import { el, field, offer, select } from "../dom.js";

const WHERE = [
  ["all", "on all rows"],
  ["each", "in each group of"],
  ["gap", "gap between groups of"],
  ["ratio", "ratio between groups of"],
  ["some", "only where"],
];

const BINS = [
  ["", "grouped as usual"],
  ["in quarters", "in quarters"],
  ["cut", "cut at"],
];

/** A name as `measures/quantity.py` reads it, whatever it holds. */
export const quoted = (name) => JSON.stringify(name);

/** Its controls are built once: the server's reply may arrive while they are in use. */
export function quantityFields(store, name, onchange) {
  const { measures, columns, classes } = store.front.vocabulary;
  // A cut says nothing until it has its edges.
  const changed = () => (render(), (edges.hidden || edges.value) && onchange());
  const pick = (label, options) =>
    select(options, options[0]?.[0], changed, { "aria-label": `${name}: ${label}` });
  const measure = pick("measure", measures.map(({ key, label }) => [key, label]));
  const labels = classes.toReversed().map((label) => [label, `of “${label}”`]);
  const sought = pick("class", [["", "of which class?"], ...labels]);
  sought.options[0].disabled = true;
  const where = pick("rows", WHERE);
  const column = pick("column", columns.map(({ name }) => [name, name]));
  const value = pick("value", []);
  const bins = pick("groups", BINS);
  const edges = el("input", { type: "text", placeholder: "25,60", "aria-label": `${name}: edges` });
  edges.addEventListener("change", changed);
  const costs = costLabels(store.front.vocabulary).map((label) => {
    const attributes = { type: "number", min: 0, step: "any", value: 1, onchange };
    return field(label.toLowerCase(), el("input", attributes));
  });
  const optional = { type: "number", min: 0, step: "any", placeholder: "none", onchange };
  if (classes.length > 0) costs.push(field("a review costs", el("input", optional)));
  const priced = () => costs.filter((cost, at) => at < 2 || cost.control.value !== "");
  const chosen = () => measures.find(({ key }) => key === measure.value);
  const between = () => ["gap", "ratio"].includes(where.value) && where.value;

  function render() {
    sought.hidden = !chosen().sought;
    column.hidden = where.value === "all";
    value.hidden = where.value !== "some";
    const listed = columns.map(({ values }) => values.length > 0);
    for (const option of column.options) option.disabled = !value.hidden && !listed[option.index];
    if (column.selectedOptions[0].disabled) column.selectedIndex = listed.indexOf(true);
    offer(value, columns[column.selectedIndex].values.map((cell) => [cell, `is ${cell}`]));
    bins.hidden = column.hidden || !value.hidden || !columns[column.selectedIndex].ordered;
    edges.hidden = bins.hidden || bins.value !== "cut";
    edges.required = !edges.hidden;
    for (const cost of costs) cost.hidden = measure.value !== "money";
  }

  /** Its text, with a rule's `bound` such as ">=0.9". */
  function text(bound = "") {
    return [
      measure.value,
      between() && `_${between()}`,
      measure.value === "money" && `(${priced().map((cost) => cost.control.valueAsNumber || 0)})`,
      bound,
      !sought.hidden && sought.value && ` of ${quoted(sought.value)}`,
      !column.hidden && value.hidden && ` by ${quoted(column.value)}`,
      !bins.hidden && bins.value && ` ${bins.value}`,
      !edges.hidden && ` ${edges.value.trim()}`,
      !value.hidden && ` where ${quoted(column.value)}=${quoted(value.value)}`,
    ]
      .filter(Boolean)
      .join("");
  }

  function show({ key, between, by, rows = [], of_class, costs: amounts, bins: asked = "" }) {
    const [[selecting, values] = []] = rows;
    measure.value = key;
    sought.value = of_class ?? store.front.positive ?? "";
    const [, cut] = asked.split("cut ");
    [bins.value, edges.value] = cut ? ["cut", cut] : [asked, ""];
    where.value = between ?? (by ? "each" : selecting ? "some" : "all");
    column.value = by ?? selecting ?? column.value;
    if (column.selectedIndex < 0) column.selectedIndex = 0;
    if (amounts) costs.forEach((cost, i) => (cost.control.value = amounts[i] ?? ""));
    render();
    if (values) value.value = values[0];
  }

  function about() {
    const { key, percent, higher } = chosen();
    const ratio = between() === "ratio";
    const reviewing = key === "review_rate" || (key === "money" && priced().length > 2);
    const direction = { percent: percent || ratio, higher: between() ? ratio : higher };
    return { key, between: between(), reviewing, ...direction };
  }

  render();
  const controls = [measure, sought, where, column, bins, edges, value, ...costs];
  return { controls, sought, text, show, about };
}
