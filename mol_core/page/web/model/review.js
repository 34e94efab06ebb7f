// Which cases the chosen policy hands to a person, and the word that marks them.

import { div, el, field, hint, write } from "../dom.js";
import { percent } from "../format.js";

/** As `Review` in mol_core/measures/policies.py has it. */
export function band({ vocabulary: { classes } }, [low, high]) {
  const [from, to] = [low, high].map((score) => percent(score, 4));
  if (low === 0) return `A person takes the cases in which no class scores ${to}.`;
  return `A person takes the cases in which “${classes[1]}” scores from ${from} to ${to}.`;
}

export function reviewNote(store) {
  const [said, meaning] = [el("p", { role: "status" }), hint(store.front.explained.review)];
  const word = el("input", { type: "text", size: 10, required: true, value: store.reviewLabel });
  word.addEventListener("change", () => {
    store.reviewLabel = word.value.trim() || store.reviewLabel;
    store.emit("choice", "view");
  });
  const node = div("ps-review", said, meaning, store.server && field("Word for review", word));
  store.on("front", () => (node.hidden = !store.front.reviews.some(Boolean)));
  store.on("front choice", () => {
    write(said, store.review ? band(store.front, store.review) : "The model decides every case.");
    if (document.activeElement !== word) word.value = store.reviewLabel;
  });
  return node;
}
