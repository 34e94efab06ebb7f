// Steering one calibrated classifier by the probability from which it flags a case.

import { el, hint, named } from "../dom.js";
import { percent } from "../format.js";
import { Slider } from "./slider.js";

const HINT =
  "One model whose scores are probabilities. Only the cutoff moves, and the download keeps it.";

export function cutoffSlider(store) {
  const { cutoffs, cutoffRows, positive, colors } = store.front;
  const heading = named({ title: `Say “${positive}” from`, color: colors.cutoff });
  const slider = new Slider(store, heading, colors.cutoff, {
    max: cutoffRows.length - 1,
    "aria-label": "Cutoff",
    oninput: () => store.cut(cutoffs[cutoffRows[slider.position]]),
  });
  store.on("choice steering", () => {
    if (store.steering !== "cutoff" || store.cutoff === null) return;
    slider.show(store.row - store.front.models, percent(store.cutoff, 4));
  });
  return el("div", {}, hint(HINT), slider.node);
}
