// Steering one calibrated classifier by the probability from which it flags a case.

import { el, fill, hint, named } from "../dom.js";
import { percent } from "../format.js";
import { Slider } from "./slider.js";

const HINT =
  "One model whose scores are probabilities. Only the cutoff moves, and the download keeps it.";

/** A cutoff is a score of the second class. If the first is sought, it is told from that side. */
export function told({ positive, vocabulary: { classes } }, cutoff) {
  const first = positive === classes[0];
  const title = first ? `Say “${classes[0]}” above` : `Say “${classes[1]}” from`;
  return { first, title, share: percent(first ? 1 - cutoff : cutoff, 4) };
}

export function cutoffSlider(store) {
  const { cutoffs, cutoffRows, colors } = store.front;
  const heading = el("span");
  const last = cutoffRows.length - 1;
  const turned = (position) => (told(store.front).first ? last - position : position);
  const slider = new Slider(store, heading, colors.cutoff, {
    max: last,
    "aria-label": "Cutoff",
    oninput: () => store.cut(cutoffs[cutoffRows[turned(slider.position)]]),
  });
  store.on("front", () => fill(heading, named({ ...told(store.front), color: colors.cutoff })));
  store.on("choice steering", () => {
    if (store.steering !== "cutoff" || store.cutoff === null) return;
    slider.show(turned(store.row - store.front.models), told(store.front, store.cutoff).share);
  });
  return el("div", {}, hint(HINT), slider.node);
}
