// The rules: each with its state for the chosen model, and the form that adds one.

import { button, el, field, fill, fold, hint, save, select, set, span, whileBusy, write } from "../dom.js";
import { capitalized, interval, percent, shown } from "../format.js";
import { quantityFields } from "./quantity.js";
import { REVIEW_AXES, likelyGroups, reviews } from "./tradeoff.js";

const SIDES = [
  [">=", "at least"],
  ["<=", "at most"],
];
const CONFIDENCES = [0.8, 0.9, 0.95, 0.99];
// Each fills in the form, as [name, measure, how its groups are compared, bound in percent].
const USUAL = [
  ["Four-fifths rule", "selection_rate", "ratio", 80],
  ["Demographic parity", "selection_rate", "gap", 5],
  ["Equal opportunity", "recall", "gap", 5],
  ["Equal false alarms", "false_alarm_rate", "gap", 5],
  ["Service level in each group", "coverage", undefined, 90],
];

const texts = (store) => store.front.rules.map((rule) => rule.text);
export const stateOf = (rule, row) => rule.states[rule.stateOf[row]];

function item(store, rule) {
  const sentence = capitalized(rule.sentence);
  const [state, numbers] = [el("strong", { class: "ps-state" }), span("ps-hint")];
  const others = () => ({ rule: texts(store).filter((text) => text !== rule.text) });
  const label = { "aria-label": `Remove: ${sentence}` };
  const remove = store.server && button("×", () => store.server.decide(others), label);

  function update() {
    const [{ row }, { quantity }] = [store, rule];
    const group = rule.groups ? ` in ${rule.groups[rule.worst[row]]}` : "";
    write(set(state, { "data-state": stateOf(rule, row) }), capitalized(stateOf(rule, row)));
    const ends = Number.isFinite(quantity.low[row]) ? ` (${interval(quantity, row)})` : "";
    write(numbers, shown(quantity, quantity.measured[row]) + group + ends);
  }

  const title = "The measured value of the worst group, and its 95% interval";
  const lines = [sentence, state, set(numbers, { title }), rule.leftOut ? hint(rule.leftOut) : null];
  return { node: el("li", {}, el("div", {}, lines), remove), update };
}

function sheet(store, rows) {
  async function download() {
    const file = await store.server.ask("label", { rows, view: store.view });
    if (!file) return;
    save(file);
    store.say(`${store.front.labeling} The update makes each kept decision again.`);
  }
  const label = `Download ${rows.toLocaleString("en")} rows to label`;
  const node = button(label, () => whileBusy(node, download), { title: store.front.labeling });
  return node;
}

function refusal(store) {
  const { text, reach, measured, labels } = store.front.refusal;
  const offer = (label, changes) => {
    const node = button(label, () => whileBusy(node, () => settle(store, () => changes)));
    return node;
  };
  return [
    el("p", { class: "ps-alarm" }, text),
    Boolean(store.front.labeling) && labels > 0 && sheet(store, labels),
    store.server && reach.length > 0 && offer("Use what is within reach", { rule: reach }),
    store.server && measured && offer("Go by measured values", { confidence: ["none"] }),
  ];
}

/** After a change of rules, the best model is taken, unless the user has been steering. */
async function settle(store, changes) {
  const steered = store.steered;
  const done = await store.server.decide(changes);
  if (!done || !store.isPair || steered) return done;
  // Under review, a rule on the second axis asks how much can be decided.
  const bounded = store.front.axes.some(reviews) && store.axes[1].bounds.length > 0;
  store.chooseBest(Number(!bounded));
  return done;
}

/** A classifier's rule is shown against what it costs. */
function axesFor(store, fields) {
  const { classes } = store.front.vocabulary;
  if (classes.length === 0) return {};
  const { key, between, reviewing } = fields.about();
  if (reviewing || store.front.axes.some(reviews)) {
    const up = key === REVIEW_AXES[0] ? REVIEW_AXES[1] : fields.text();
    return { across: [REVIEW_AXES[0]], up: [up], show: ["pair"] };
  }
  // Without review, one model of many classes has no curve.
  if (store.front.alone && classes.length > 2) return {};
  const ofErrors = ["accuracy", "error_rate"].includes(key) && !between;
  const up = store.isPair ? store.front.axes[1].text : "accuracy";
  const same = up === fields.text().replaceAll('"', "") || (ofErrors && up === "accuracy");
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
  const question = el("div", { class: "ps-question", role: "alert" });
  const parts = [usualRules(), fields.controls, bound, add, question];
  const form = el("form", { class: "ps-rule-form", oninput: () => fill(question) }, ...parts);
  const node = fold("ps-add-rule", "Add a rule", form);

  function usualRules() {
    const known = USUAL.filter(([, key]) => measures.some((measure) => measure.key === key));
    const by = likelyGroups(store.front.vocabulary)?.name;
    const take = (at) => {
      const [, key, between, percent] = known[at];
      fields.show({ key, between, by });
      [amount.value, picker.value] = [percent, ""];
      render();
    };
    const options = [["", "Start from a usual rule…"], ...known.map(([name], at) => [at, name])];
    const picker = select(options, "", take, { "aria-label": "Usual rules" });
    return by && known.length > 0 ? picker : null;
  }

  function render() {
    const { key, between, percent, higher } = fields.about();
    Object.assign(side, { value: higher ? ">=" : "<=", disabled: Boolean(between) });
    set(amount, { min: percent && 0, max: percent && 100 });
    write(unit, percent ? "%" : key === "money" ? "per 1,000 cases" : "");
  }

  /** Whoever thinks in shares means 80% by 0.8, and yet 0.8% is a fair bound on a rare mistake. */
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = amount.valueAsNumber;
    const isShare = typed > 0 && (typed < 1 || (typed === 1 && side.value === ">="));
    if (!(fields.about().percent && isShare)) return submit(typed);
    const meant = [Number((100 * typed).toPrecision(12)), typed];
    fill(question, "Do you mean", meant.map((own) => button(`${own}%`, () => submit(own))));
    question.querySelector("button").focus();
  });

  function submit(percentOrAmount) {
    fill(question);
    const text = fields.text(side.value + percentOrAmount + (fields.about().percent ? "%" : ""));
    const axes = axesFor(store, fields);
    whileBusy(add, async () => {
      if (!(await settle(store, () => ({ rule: [...texts(store), text], ...axes })))) return;
      amount.value = "";
      node.open = false;
    });
  }

  fields.show({ key: classes.length === 2 ? "recall" : measures[0].key, by: grouped && columns[0].name });
  let { positive } = store.front;
  store.on("front", () => {
    if (positive !== store.front.positive) fields.sought.value = store.front.positive ?? "";
    ({ positive } = store.front);
  });
  render();
  return node;
}

function confidence(store) {
  const levels = new Set([...CONFIDENCES, store.front.confidence ?? CONFIDENCES[0]]);
  const options = [...levels].sort().map((level) => [level, percent(level, 6)]);
  const change = (level) => settle(store, () => ({ confidence: [level] }));
  const level = store.front.confidence ?? "none";
  const picker = select([...options, ["none", "none"]], level, change, { disabled: !store.server });
  return [field("Confidence", picker), fold("ps-hint", "What it promises", store.front.promise)];
}

export function rulePanel(store) {
  const list = el("div", { class: "ps-rules", role: "group", "aria-label": "Rules" });
  let items = [];
  store.on("front", () => {
    items = store.front.rules.map((rule) => item(store, rule));
    list.hidden = items.length === 0;
    const more = items.length ? [store.front.refusal && refusal(store), confidence(store)] : [];
    fill(list, el("ul", {}, items.map(({ node }) => node)), ...more);
  });
  store.on("front choice", () => items.forEach(({ update }) => update()));
  return [list, store.server && ruleForm(store)];
}
