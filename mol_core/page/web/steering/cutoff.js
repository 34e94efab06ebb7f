// Steering one calibrated classifier by the probability from which it flags a case.

import { el, named, set, write } from "../dom.js";

export const cutoffText = (cutoff) => `${Number((100 * cutoff).toPrecision(4))}%`;

export function cutoffSlider(store) {
  const { cutoffs, models, calibrated, positive, colors } = store.front;
  const steps = cutoffs.slice(models, models + calibrated);
  const input = el("input", {
    type: "range",
    min: 0,
    max: steps.length - 1,
    "aria-label": "Cutoff",
    oninput: () => store.cut(steps[input.valueAsNumber]),
    onchange: () => store.emit("settle"),
  });
  const value = el("span", { class: "ps-value" });
  store.on("choice steering", () => {
    if (store.steering !== "cutoff" || store.cutoff === null) return;
    input.value = store.row - store.front.models;
    set(input, { "aria-valuetext": cutoffText(store.cutoff) });
    write(value, cutoffText(store.cutoff));
  });
  const label = named({ title: `Say “${positive}” from`, color: colors.cutoff });
  const hint =
    "One model whose scores are probabilities. Only the cutoff moves, and the download keeps it.";
  return el(
    "div",
    {},
    el("p", { class: "ps-hint" }, hint),
    el(
      "div",
      { class: "ps-slider", style: `--color:${colors.cutoff}` },
      el("div", { class: "ps-slider-head" }, label, value),
      input,
    ),
  );
}
