// The rules: each with its state for the chosen model, and the form that adds one.

import { button, el, field, fill, select, set, whileBusy, write } from "../dom.js";
import { capitalized, shown } from "../format.js";
import { quantityFields } from "./quantity.js";

const SIDES = [
  [">=", "at least"],
  ["<=", "at most"],
];
const CONFIDENCES = [0.8, 0.9, 0.95, 0.99];

const texts = (store) => store.front.rules.map((it) => it.text);
export const stateOf = (rule, row) => rule.states[rule.stateOf[row]];

function item(store, rule) {
  const sentence = capitalized(rule.sentence);
  const [state, numbers] = [el("strong", { class: "ps-state" }), el("span", { class: "ps-hint" })];
  const others = () => ({ rule: texts(store).filter((it) => it !== rule.text) });
  const label = { "aria-label": `Remove: ${sentence}` };
  const remove = store.server && button("×", () => store.decide(others), label);

  function update() {
    const [{ row }, { quantity }] = [store, rule];
    const [value, low, high] = ["measured", "low", "high"].map((series) =>
      shown(quantity, quantity[series][row]),
    );
    const group = rule.groups ? ` in ${rule.groups[rule.worst[row]]}` : "";
    write(set(state, { "data-state": stateOf(rule, row) }), capitalized(stateOf(rule, row)));
    const interval = Number.isFinite(quantity.low[row]) ? ` (${low} to ${high})` : "";
    write(numbers, value + group + interval);
  }

  const title = "The measured value of the worst group, and its 95% interval";
  const node = el("li", {}, el("div", {}, sentence, state, set(numbers, { title })), remove);
  return { node, update };
}

function refusal(store) {
  const { text, reach, measured } = store.front.refusal;
  const offer = (label, changes) => {
    const node = button(label, () => whileBusy(node, () => settle(store, () => changes)));
    return node;
  };
  return [
    el("p", { class: "ps-alarm" }, text),
    store.server && reach.length > 0 && offer("Use what is within reach", { rule: reach }),
    store.server && measured && offer("Go by measured values", { confidence: ["none"] }),
  ];
}

/** After a change of rules, the best model is taken, unless the user has been steering. */
async function settle(store, changes) {
  const steered = store.steered;
  const done = await store.decide(changes);
  if (done && store.isPair && !steered) store.chooseBest(1);
  return done;
}

/** A classifier's rule is shown against what it costs. */
function axesFor(store, fields) {
  const { classes } = store.front.vocabulary;
  if (classes.length === 0) return {};
  const ofErrors = ["accuracy", "error_rate"].includes(fields.key) && !fields.between;
  const up = store.isPair ? store.front.axes[1].text : "accuracy";
  const same = up === fields.text() || (ofErrors && up === "accuracy");
  return { across: [fields.text()], up: [same ? "balanced_accuracy" : up], show: ["pair"] };
}

function ruleForm(store) {
  const { measures, columns, grouped, classes } = store.front.vocabulary;
  const side = select(SIDES, ">=", () => {}, { "aria-label": "Rule: side" });
  const amount = el("input", { type: "number", step: "any", required: true });
  const unit = el("span");
  const fields = quantityFields(store, "Rule", render);
  const add = el("button", { type: "submit" }, "Add rule");
  const bound = el("div", {}, side, set(amount, { "aria-label": "Rule: bound" }), unit);
  const form = el("form", { class: "ps-rule-form" }, fields.controls, bound, add);
  const node = el("details", { class: "ps-add-rule" }, el("summary", {}, "Add a rule"), form);

  function render() {
    side.value = fields.higher ? ">=" : "<=";
    side.disabled = Boolean(fields.between);
    set(amount, { min: fields.percent && 0, max: fields.percent && 100 });
    write(unit, fields.percent ? "%" : fields.key === "money" ? "per 1,000 cases" : "");
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = fields.text(side.value + amount.valueAsNumber + (fields.percent ? "%" : ""));
    const axes = axesFor(store, fields);
    whileBusy(add, async () => {
      if (!(await settle(store, () => ({ rule: [...texts(store), text], ...axes })))) return;
      amount.value = "";
      node.open = false;
    });
  });
  fields.show({ key: classes.length ? "recall" : measures[0].key, by: grouped && columns[0].name });
  render();
  return node;
}

function confidence(store) {
  const levels = new Set([...CONFIDENCES, store.front.confidence ?? CONFIDENCES[0]]);
  const options = [...levels].sort().map((it) => [it, `${Number((100 * it).toPrecision(6))}%`]);
  const change = (level) => settle(store, () => ({ confidence: [level] }));
  const level = store.front.confidence ?? "none";
  const picker = select([...options, ["none", "none"]], level, change, { disabled: !store.server });
  const meaning = el("details", {}, el("summary", {}, "What it promises"), store.front.promise);
  return [field("Confidence", picker), set(meaning, { class: "ps-hint" })];
}

export function rulePanel(store) {
  const list = el("div", { class: "ps-rules", role: "group", "aria-label": "Rules" });
  let items = [];
  store.on("front", () => {
    items = store.front.rules.map((rule) => item(store, rule));
    list.hidden = items.length === 0;
    const more = items.length ? [store.front.refusal && refusal(store), confidence(store)] : [];
    fill(list, el("ul", {}, items.map((it) => it.node)), ...more);
  });
  store.on("front choice", () => items.forEach((it) => it.update()));
  return [list, store.server && ruleForm(store)];
}
