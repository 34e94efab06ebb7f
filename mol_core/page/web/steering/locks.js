// The list of locks and brushes, which rule models out by the values that steer.

import { button, el, fill } from "../dom.js";
import { capitalized, count, plural, shown } from "../format.js";

function sentence(store, { measure, axis, from, to }) {
  const quantity = store.front.sheets[measure]?.[axis];
  if (!quantity) return "Working it out…";
  const [least, most] = [from, to].map((value) => shown(quantity, value));
  const open = from === -Infinity ? `at most ${most}` : `at least ${least}`;
  const bounds = Number.isFinite(from + to) ? `from ${least} to ${most}` : open;
  const basis = quantity.estimated ? "estimated" : "measured";
  return capitalized(`${basis} ${quantity.unit} ${bounds} on ${quantity.title}`);
}

export function lockList(store) {
  const node = el("div", { class: "ps-constraints", role: "status" });
  store.on("allowed", () => {
    node.hidden = store.locks.list.length === 0;
    if (node.hidden) return fill(node);
    const items = store.locks.list.map((lock) => {
      const text = sentence(store, lock);
      const remove = button("×", () => store.constrain(lock), { "aria-label": `Remove: ${text}` });
      return el("li", {}, el("span", {}, text), remove);
    });
    const left = store.locks.allowed.length;
    const summary = left
      ? `${count(left)} of ${plural(store.front.offered, "model")} left.`
      : "No model meets all of these.";
    fill(node, el("ul", {}, items), el("p", { class: left ? "ps-hint" : "ps-alarm" }, summary));
  });
  return node;
}
