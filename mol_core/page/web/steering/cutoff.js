// Steering one calibrated classifier by the probability from which it flags a case.

import { el, fill, hint, named } from "../dom.js";
import { percent } from "../format.js";
import { lowest } from "../state/picking.js";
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
    // With one objective it is always in view, also for the plain model and for a rule's cutoff.
    if (store.steering !== "cutoff" && !store.front.alone) return;
    const cutoff = store.cutoff ?? 0.5;
    const nearest = lowest(cutoffRows.keys(), (at) => Math.abs(cutoffs[cutoffRows[at]] - cutoff));
    slider.show(turned(nearest), store.review ? "two cutoffs" : told(store.front, cutoff).share);
  });
  return el("div", {}, hint(HINT), slider.node);
}
