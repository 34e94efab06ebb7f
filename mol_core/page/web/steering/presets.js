// Places on the front that have a name: the presets, each objective's best, and kept decisions.

import { button, div, el, fill, fold, hint, offer, select, set, span } from "../dom.js";
import { UNTOUCHED } from "../state/store.js";

/** Two decisions may share a model, and then their rules tell them apart. */
export function isShown(store, { model, view }) {
  const rules = (query) => String(new URLSearchParams(query).getAll("rule"));
  return model === store.id && rules(view) === rules(store.view);
}

export function presets(store) {
  const kept = el("div", { class: "ps-chips", role: "group", "aria-label": "Kept decisions" });
  const unsaved = hint("This study cannot be changed, so what you keep lasts as long as this tab.");
  const decisions = el("div", { hidden: true }, el("h3", {}, "Kept decisions"), kept, unsaved);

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
  const opening = ({ name }) => ({ Balanced: 0, [UNTOUCHED]: 1 })[name] ?? 2;
  const known = () => store.front.presets.toSorted((a, b) => opening(a) - opening(b));
  const named = known().map(({ name, hint }) => {
    const node = chip(name, () => store.choose(store.front.rowOf(node.value)), hint);
    return node;
  });
  const first = known().filter((preset) => opening(preset) < 2).length;
  const others = div("ps-chips", named.slice(first));
  const more = fold("ps-more", "More presets", others);
  store.on("allowed", () => {
    known().forEach((preset, i) => {
      const row = store.rowOfPreset(preset);
      set(named[i], { value: store.front.ids[row], disabled: row === null });
    });
  });
  function decision({ name, model, view, earlier, fixed, inTab }) {
    const { server } = store;
    const go = () => (earlier ? server.channel.leave(view) : server.open(view));
    const sure = () => inTab || confirm(`Drop “${name}” for everyone? Its model keeps its id.`);
    const drop = () => sure() && server.ask("drop", { name });
    const open = chip(earlier ? `${name} (earlier model)` : name, go, name, model);
    const cross = button("×", drop, { "aria-label": `Drop ${name}`, hidden: fixed });
    return span("ps-kept", open, cross);
  }
  store.on("decisions", () => {
    fill(kept, store.decisions.map(decision));
    decisions.hidden = store.decisions.length === 0;
    unsaved.hidden = !store.decisions.some(({ inTab }) => inTab);
  });
  const chips = div("ps-chips", named.slice(0, first), !store.front.alone && best);
  const places = (!store.front.alone || first > 1) && [el("h3", {}, "Jump to"), chips, !store.front.alone && more];
  const node = div("ps-presets", places, decisions);
  store.on("choice decisions view", () => {
    for (const place of named) set(place, { "aria-pressed": String(place.value === store.id) });
    const shown = store.decisions.find((own) => isShown(store, own));
    kept.querySelectorAll(".ps-chip").forEach((place, i) => {
      const own = store.decisions[i];
      set(place, { "aria-pressed": String(shown ? isShown(store, own) : own.model === store.id) });
    });
  });
  return node;
}
