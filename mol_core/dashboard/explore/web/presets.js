// Places on the front that have a name: the presets, the best for each objective, and the pins.

import { button, el, fill, offer, select, set } from "./dom.js";
import { lowest } from "./picking.js";

export function presets(store) {
  const chips = el("div", { class: "ps-chips" });
  const pinned = el("div", { class: "ps-chips", role: "group", "aria-label": "Pinned models" });
  const pins = el("div", {}, el("h3", {}, "Pinned"), pinned);

  const chip = (name, value, title) =>
    button(name, () => store.choose(store.rowOf(value)), { class: "ps-chip", title, value });

  function pickBest(axis) {
    const { sign, values } = store.axes[axis];
    store.choose(lowest(store.allowed, (row) => sign * values[row]));
    best.value = "";
  }

  const attributes = { class: "ps-chip", "aria-label": "Best for one objective" };
  const best = select([], "", pickBest, attributes);
  store.on("axes", () => {
    const options = store.axes.map((it, axis) => [axis, `${it.title}: ${it.unit}`]);
    offer(best, [["", "Best for…"], ...options]).firstChild.hidden = true;
  });

  store.on("front", () => {
    fill(chips, ...store.front.presets.map((it) => chip(it.name, it.model, it.hint)), best);
  });
  store.on("pins", () => {
    const unpin = (name) =>
      button("×", () => store.ask("unpin", { name }), { "aria-label": `Unpin ${name}` });
    const pin = ([name, model]) =>
      el("span", { class: "ps-pin" }, chip(name, model, name), unpin(name));
    fill(pinned, store.pins.map(pin));
    pins.hidden = store.pins.length === 0;
  });
  const node = el("div", { class: "ps-presets" }, el("h3", {}, "Jump to"), chips, pins);
  store.on("choice pins", () => {
    for (const it of node.querySelectorAll("button.ps-chip")) {
      set(it, { "aria-pressed": String(it.value === store.id) });
    }
  });
  return node;
}
