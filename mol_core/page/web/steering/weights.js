// Steering by weights: one slider per objective. The sliders always sum to 100%.

import { el, field, named, select, set, write } from "../dom.js";
import { normalized } from "../state/picking.js";

const RULES = [
  ["sum", "the weighted sum"],
  ["max", "the weighted worst"],
];
const SCALES = [
  ["range", "each error's share of its range"],
  ["excess", "each error above its best"],
  ["raw", "the errors as they are"],
];

export function weightSliders(store) {
  // The others' ratios are remembered, so that a visit to 100% does not erase them.
  let held = null;

  function drag(k, weight) {
    if (held?.k !== k || held.result !== store.scalarizer.weights) {
      held = { k, others: normalized(store.scalarizer.weights.filter((_, j) => j !== k)) };
    }
    held.result = held.others.map((share) => share * (1 - weight));
    held.result.splice(k, 0, weight);
    if (!store.isPair) store.focus = Math.min(k, store.axes.length - 1);
    store.weigh({ weights: held.result });
  }

  const sliders = store.front.objectives.map((objective, k) => {
    const value = el("span", { class: "ps-value" });
    const input = el("input", {
      type: "range",
      min: 0,
      max: 1,
      step: "any",
      "aria-label": `Weight of ${objective.title}`,
      oninput: () => drag(k, input.valueAsNumber),
      onchange: () => store.emit("settle"),
    });
    // Of two classes, the name alone does not say which mistake is meant.
    const { unit: kind } = store.sheets[store.front.measure][k];
    const mistake = store.front.positive !== null && !["error rate", "mistakes"].includes(kind);
    const unit = mistake && el("span", { class: "ps-unit" }, kind);
    const title = el("div", { class: "ps-titled" }, named(objective), unit);
    const head = el("div", { class: "ps-slider-head" }, title, value);
    const style = `--color:${objective.color}`;
    return { input, value, node: el("div", { class: "ps-slider ps-weight", style }, head, input) };
  });

  store.on("choice steering", () => {
    if (store.steering !== "weights") return;
    store.scalarizer.weights.forEach((weight, k) => {
      const { input, value } = sliders[k];
      const percent = 100 * weight;
      const text = `${percent.toFixed(percent > 0 && percent < 1 ? 1 : 0)}%`;
      input.value = weight;
      set(input, { "aria-valuetext": text, style: `--at:${percent}%` });
      write(value, text);
    });
  });

  return el(
    "div",
    {},
    el("p", { class: "ps-hint" }, "Drag to say how much each objective matters."),
    sliders.map((slider) => slider.node),
  );
}

export function weightOptions(store) {
  const option = (name, options) => {
    const picker = select(options, store.scalarizer[name], (value) => {
      store.weigh({ [name]: value });
      store.emit("settle", "scalarizer");
    });
    store.on("steering", () => (picker.value = store.scalarizer[name]));
    return picker;
  };
  const node = el(
    "details",
    { class: "ps-fold" },
    el("summary", {}, "What the weights mean"),
    field("Minimize", option("rule", RULES)),
    field("Applied to", option("scale", SCALES)),
  );
  store.on("steering", () => (node.hidden = store.steering !== "weights"));
  return node;
}
