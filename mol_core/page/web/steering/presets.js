// Places on the front that have a name: the presets, the best for each objective, and the pins.

import { button, div, el, fill, offer, select, set, span } from "../dom.js";

export function presets(store) {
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
    const options = store.axes.map(({ title, unit }, axis) => [axis, `${title}: ${unit}`]);
    offer(best, [["", "Best for…"], ...options]).firstChild.hidden = true;
  });

  // Within rules and locks, a preset is the best allowed model by its own weights.
  const opening = (preset) => Number(preset.name !== "Balanced");
  const known = () => store.front.presets.toSorted((a, b) => opening(a) - opening(b));
  const named = known().map(({ name, hint }) => {
    const node = chip(name, () => store.choose(store.front.rowOf(node.value)), hint);
    return node;
  });
  const others = div("ps-chips", named.slice(1));
  const more = el("details", { class: "ps-more" }, el("summary", {}, "More presets"), others);
  store.on("allowed", () => {
    known().forEach((preset, i) => {
      const row = store.rowOfPreset(preset);
      set(named[i], { value: store.front.ids[row], disabled: row === null });
    });
  });
  store.on("pins", () => {
    const unpin = (name) =>
      button("×", () => store.server.ask("unpin", { name }), { "aria-label": `Unpin ${name}` });
    const pin = ([name, model, view]) => {
      const open = chip(name, () => store.server.open(model, view), name, model);
      return span("ps-pin", open, unpin(name));
    };
    fill(pinned, store.pins.map(pin));
    pins.hidden = store.pins.length === 0;
  });
  const chips = div("ps-chips", named[0], best);
  const node = div("ps-presets", el("h3", {}, "Jump to"), chips, more, pins);
  store.on("choice pins", () => {
    for (const place of node.querySelectorAll("button.ps-chip")) {
      set(place, { "aria-pressed": String(place.value === store.id) });
    }
  });
  return node;
}
