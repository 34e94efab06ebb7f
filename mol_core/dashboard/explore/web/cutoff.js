// Steering one calibrated classifier by the probability from which it flags a case.

import { el, named, set, write } from "./dom.js";
import { lowest } from "./picking.js";

export const cutoffText = (cutoff) => `${Number((100 * cutoff).toPrecision(3))}%`;

export function cutoffSlider(store) {
  const { cutoffs, positive, colors } = store.front;

  function drag() {
    const rows = store.cutoffRows;
    const within = rows.filter((row) => store.meets(row));
    const target = store.front.models + input.valueAsNumber;
    store.choose(lowest(within.length ? within : rows, (row) => Math.abs(row - target)), false);
  }

  const input = el("input", {
    type: "range",
    min: 0,
    max: cutoffs.length - 1,
    "aria-label": "Cutoff",
    oninput: drag,
    onchange: () => store.emit("settle"),
  });
  const value = el("span", { class: "ps-value" });
  store.on("choice", () => {
    if (store.cutoff === null) return;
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
