// Steering by weights: one slider per objective. The sliders always sum to 100%.

import { div, el, field, fold, hint, named, select, span, write } from "../dom.js";
import { normalized } from "../state/picking.js";
import { Slider } from "./slider.js";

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
    const mistake = span("ps-unit");
    // Of two classes, the name alone does not say which mistake is meant.
    store.on("front", () => {
      const { sheets, measure, positive, vocabulary } = store.front;
      const { unit } = sheets[measure][k];
      const two = positive !== null && vocabulary.classes.length === 2;
      write(mistake, unit);
      mistake.hidden = !two || ["error rate", "mistakes"].includes(unit);
    });
    const heading = div("ps-titled", named(objective), mistake);
    const slider = new Slider(store, heading, objective.color, {
      max: 1,
      step: "any",
      "aria-label": `Weight of ${objective.title}`,
      oninput: () => drag(k, slider.position),
    });
    slider.node.classList.add("ps-weight");
    return slider;
  });

  store.on("choice steering", () => {
    if (store.steering !== "weights") return;
    store.scalarizer.weights.forEach((weight, k) => {
      const percent = 100 * weight;
      sliders[k].show(weight, `${percent.toFixed(percent > 0 && percent < 1 ? 1 : 0)}%`, percent);
    });
  });
  const advice = hint("Drag to say how much each objective matters.");
  return el("div", {}, advice, sliders.map(({ node }) => node));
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
  const node = fold(
    "ps-fold",
    "What the weights mean",
    field("Minimize", option("rule", RULES)),
    field("Applied to", option("scale", SCALES)),
  );
  store.on("steering", () => (node.hidden = store.steering !== "weights"));
  return node;
}
