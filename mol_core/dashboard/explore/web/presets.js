// Places on the front that have a name: the presets, the best for each objective, and the pins.

import { button, el, fill, select, set } from "./dom.js";
import { lowest } from "./picking.js";

export function presets(store) {
  const chips = el("div", { class: "ps-chips" });
  const pinned = el("div", { class: "ps-chips", role: "group", "aria-label": "Pinned models" });
  const pins = el("div", {}, el("h3", {}, "Pinned"), pinned);
  let buttons = [];

  function chip(name, model, title) {
    const node = button(name, () => store.choose(store.rowOf(model)), { class: "ps-chip", title });
    buttons.push([node, model]);
    return node;
  }

  function bestFor() {
    const options = store.axes.map((it, axis) => [axis, `${it.title}: ${it.unit}`]);
    const pick = (axis) => {
      const { sign, values } = store.axes[axis];
      store.choose(lowest(store.allowed, (row) => sign * values[row]));
      node.value = "";
    };
    const attributes = { class: "ps-chip", "aria-label": "Best for one objective" };
    const node = select([["", "Best for…"], ...options], "", pick, attributes);
    node.firstChild.hidden = true;
    return node;
  }

  function press() {
    for (const [node, model] of buttons) set(node, { "aria-pressed": String(model === store.id) });
  }

  store.on("axes pins", () => {
    buttons = [];
    fill(chips, ...store.front.presets.map((it) => chip(it.name, it.model, it.hint)), bestFor());
    const unpin = (name) =>
      button("×", () => store.ask("unpin", { name }), { "aria-label": `Unpin ${name}` });
    const pin = ([name, model]) =>
      el("span", { class: "ps-pin" }, chip(name, model, name), unpin(name));
    fill(pinned, store.pins.map(pin));
    pins.hidden = store.pins.length === 0;
    press();
  });
  store.on("choice", press);
  return el("div", { class: "ps-presets" }, el("h3", {}, "Jump to"), chips, pins);
}
