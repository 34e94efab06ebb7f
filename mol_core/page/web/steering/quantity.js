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

/** A name as `deciding/rules.py` reads it, whatever it holds. */
export const quoted = (name) => JSON.stringify(name);

/** Its controls are built once: the server's reply may arrive while they are in use. */
export function quantityFields(store, name, onchange) {
  const { measures, columns, classes } = store.front.vocabulary;
  const pick = (label, options) => {
    const attributes = { "aria-label": `${name}: ${label}` };
    return select(options, options[0]?.[0], () => (render(), onchange()), attributes);
  };
  const same = (names) => names.map((it) => [it, it]);
  const measure = pick("measure", measures.map((it) => [it.key, it.label]));
  const sought = pick("class", classes.toReversed().map((it) => [it, `of “${it}”`]));
  const where = pick("rows", WHERE);
  const column = pick("column", same(columns.map((it) => it.name)));
  const value = pick("value", []);
  const costs = costLabels(store.front.vocabulary).map((label) => {
    const attributes = { type: "number", min: 0, step: "any", value: 1, onchange: () => onchange() };
    return field(label.toLowerCase(), el("input", attributes));
  });
  const chosen = () => measures.find((it) => it.key === measure.value);
  const between = () => ["gap", "ratio"].includes(where.value) && where.value;

  function render() {
    sought.hidden = !chosen().sought;
    column.hidden = where.value === "all";
    value.hidden = where.value !== "some";
    for (const it of column.options) it.disabled = !value.hidden && !columns[it.index].values.length;
    if (column.selectedOptions[0].disabled) {
      column.selectedIndex = columns.findIndex((it) => it.values.length);
    }
    offer(value, columns[column.selectedIndex].values.map((it) => [it, `is ${it}`]));
    for (const it of costs) it.hidden = measure.value !== "money";
  }

  /** Its text, with a rule's `bound` such as ">=0.9". */
  function text(bound = "") {
    const usual = classes.length === 2 && sought.selectedIndex === 0;
    return [
      measure.value,
      between() && `_${between()}`,
      measure.value === "money" && `(${costs.map((it) => it.control.valueAsNumber || 0)})`,
      bound,
      !sought.hidden && !usual && ` of ${quoted(sought.value)}`,
      !column.hidden && value.hidden && ` by ${quoted(column.value)}`,
      !value.hidden && ` where ${quoted(column.value)}=${quoted(value.value)}`,
    ]
      .filter(Boolean)
      .join("");
  }

  function show({ key, between, by, rows = [], of_class, costs: amounts }) {
    const [[selecting, values] = []] = rows;
    measure.value = key;
    if (classes.length) sought.value = of_class ?? classes.at(-1);
    where.value = between ?? (by ? "each" : selecting ? "some" : "all");
    column.value = by ?? selecting ?? column.value;
    if (column.selectedIndex < 0) column.selectedIndex = 0;
    amounts?.forEach((amount, i) => (costs[i].control.value = amount));
    render();
    if (values) value.value = values[0];
  }

  render();
  return {
    controls: [measure, sought, where, column, value, ...costs],
    text,
    show,
    get key() {
      return measure.value;
    },
    get between() {
      return between();
    },
    get percent() {
      return chosen().percent || between() === "ratio";
    },
    get higher() {
      return between() ? between() === "ratio" : chosen().higher;
    },
  };
}
