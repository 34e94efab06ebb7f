// Steering one calibrated classifier by the probability from which it flags a case.

import { el, fill, hint, named, span, write } from "../dom.js";
import { percent } from "../format.js";
import { lowest } from "../state/picking.js";
import { queryOf } from "../view.js";
import { Slider } from "./slider.js";

const HINT =
  "One model that counts every row the same. Only the cutoff moves, and the download keeps it.";
const ELSEWHERE = "Drag or type to leave this choice for one cutoff on the Pooled model.";
const TIE_BREAK = 1e-9;

const logit = (chance) => Math.log(chance / (1 - chance));
const expit = (odds) => 1 / (1 + Math.exp(-odds));

/** The raw score that an id holds for this probability. */
function scoreAt({ pooledLine: [slope, intercept] }, chance) {
  return Number(expit((logit(chance) - intercept) / slope).toFixed(12));
}

/** A cutoff is a probability of the second class. If the first is sought, it is told from that side. */
export function told({ positive, vocabulary: { classes } }, cutoff) {
  const first = positive === classes[0];
  const title = first ? `Say “${classes[0]}” above` : `Say “${classes[1]}” from`;
  return { first, title, share: percent(first ? 1 - cutoff : cutoff, 4) };
}

/** The policy in a few words, or nothing for the plain one. */
export function policyText({ front, cutoff, review }) {
  if (cutoff !== null) return `cutoff ${told(front, cutoff).share}`;
  const [low, high] = review?.map((score) => percent(score, 4)) ?? [];
  return review && (review[0] ? `review ${low} to ${high}` : `review below ${high}`);
}

/** The slider's stop nearest to the chosen model: by its cutoff, or else by its mistakes. */
function nearest({ front, row }, cutoff) {
  const { cutoffRows, cutoffs, sheets } = front;
  const apart = (other) => (sum, { measured }) => sum + Math.abs(measured[other] - measured[row] || 0);
  const away = (other) =>
    cutoff ? Math.abs(cutoffs[other] - cutoff) : sheets.error_rate.reduce(apart(other), 0);
  // Of equally near ones, the most ordinary.
  const score = (other) => away(other) + TIE_BREAK * Math.abs(cutoffs[other] - 0.5);
  return lowest(cutoffRows.keys(), (at) => score(cutoffRows[at]));
}

export function cutoffSlider(store) {
  const { cutoffs, cutoffRows, colors } = store.front;
  const [heading, advice] = [el("span"), hint()];
  const last = cutoffRows.length - 1;
  const turned = (position) => (told(store.front).first ? last - position : position);
  const slider = new Slider(store, heading, colors.cutoff, {
    max: last,
    "aria-label": "Cutoff",
    oninput: () => store.cut(cutoffs[cutoffRows[turned(slider.position)]]),
  });

  /** A file has only the slider's stops. */
  function type() {
    if (!typed.reportValidity()) return;
    const share = typed.valueAsNumber / 100;
    const cutoff = Number((told(store.front).first ? 1 - share : share).toFixed(4));
    if (!store.server) return store.cut(cutoff), store.emit("settle");
    const model = `${store.front.ids[store.front.modelOf[cutoffRows[0]]]}-at-${scoreAt(store.front, cutoff)}`;
    store.server.open(queryOf(store, { model: [model], weights: [], best: [], steer: ["cutoff"] }));
  }

  const limits = { min: 0.01, max: 99.99, step: 0.01, required: true };
  const typed = el("input", { type: "number", ...limits, "aria-label": "Percent", onchange: type });
  slider.value.replaceWith(span("ps-value", typed, " %"));
  store.on("front", () => fill(heading, named({ ...told(store.front), color: colors.cutoff })));
  store.on("choice steering", () => {
    // With one objective it is always in view, also for the plain model and for a rule's cutoff.
    if (store.steering !== "cutoff" && !store.front.alone) return;
    const own = !store.review && store.model === store.front.modelOf[cutoffRows[0]];
    const cutoff = store.cutoff ?? expit(store.front.pooledLine[1]);
    const { share } = told(store.front, cutoff);
    slider.show(turned(nearest(store, own && cutoff)), own ? share : "not in use");
    typed.value = own ? parseFloat(share) : "";
    write(advice, own ? HINT : ELSEWHERE);
  });
  return el("div", {}, slider.node, advice);
}
