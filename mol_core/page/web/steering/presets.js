// Places on the front that have a name: the presets, the best for each objective, and the pins.

import { button, el, fill, offer, select, set } from "../dom.js";

export function presets(store) {
  const chips = el("div", { class: "ps-chips" });
  const pinned = el("div", { class: "ps-chips", role: "group", "aria-label": "Pinned models" });
  const pins = el("div", {}, el("h3", {}, "Pinned"), pinned);

  const chip = (name, onclick, title, value) =>
    button(name, onclick, { class: "ps-chip", title, value });

  function pickBest(axis) {
    store.chooseBest(Number(axis));
    best.value = "";
  }

  const attributes = { class: "ps-chip", "aria-label": "Best for one objective" };
  const best = select([], "", pickBest, attributes);
  store.on("axes", () => {
    const options = store.axes.map((it, axis) => [axis, `${it.title}: ${it.unit}`]);
    offer(best, [["", "Best for…"], ...options]).firstChild.hidden = true;
  });

  // Within rules and locks, a preset is the best allowed model by its own weights.
  const opening = (it) => Number(it.name !== "Balanced");
  const known = () => store.front.presets.toSorted((a, b) => opening(a) - opening(b));
  const named = known().map(({ name, hint }) => {
    const node = chip(name, () => store.choose(store.rowOf(node.value)), hint);
    return node;
  });
  const others = el("div", { class: "ps-chips" }, named.slice(1));
  const more = el("details", { class: "ps-more" }, el("summary", {}, "More presets"), others);
  fill(chips, named[0], best);
  store.on("allowed", () => {
    known().forEach((preset, i) => {
      const row = store.rowOfPreset(preset);
      set(named[i], { value: store.front.ids[row], disabled: row === null });
    });
  });
  store.on("pins", () => {
    const unpin = (name) =>
      button("×", () => store.ask("unpin", { name }), { "aria-label": `Unpin ${name}` });
    const pin = ([name, model, view]) => {
      const open = chip(name, () => store.open(model, view), name, model);
      return el("span", { class: "ps-pin" }, open, unpin(name));
    };
    fill(pinned, store.pins.map(pin));
    pins.hidden = store.pins.length === 0;
  });
  const node = el("div", { class: "ps-presets" }, el("h3", {}, "Jump to"), chips, more, pins);
  store.on("choice pins", () => {
    for (const it of node.querySelectorAll("button.ps-chip")) {
      set(it, { "aria-pressed": String(it.value === store.id) });
    }
  });
  return node;
}
