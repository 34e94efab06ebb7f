// What can be done with the chosen model: solve it exactly, pin it, download it.

import { cutoffText } from "./cutoff.js";
import { button, el, field, fill, menu, set, write } from "./dom.js";
import { change, significant } from "./format.js";
import { normalized } from "./picking.js";

// A gain below this share of the range is the solver's tolerance.
const NO_GAIN = 1e-9;

async function whileBusy(node, work) {
  if (node.hasAttribute("aria-busy")) return;
  set(node, { "aria-busy": "true" });
  await work();
  set(node, { "aria-busy": null });
}

async function download(store, format) {
  const { id, note } = store;
  const file = await store.ask("download", { format: format.key, model: id });
  if (!file) return;
  if (note && format.model && store.id === id) store.say(note);
  const text = atob(file.content);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  el("a", { href, download: file.name }).click();
  // The browser has taken the file over long before this.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function downloads(store) {
  const [usual] = store.front.formats;
  const start = (format) => whileBusy(main, () => download(store, format));
  const main = button("Download model", () => start(usual), {
    class: "ps-primary",
    disabled: Boolean(usual.refusal),
    title: usual.refusal ?? usual.hint,
  });
  const panel = el("div", { class: "ps-formats" });
  const summary = el("summary", { class: "ps-primary", "aria-label": "Other downloads" });
  const others = menu(summary, panel, store.closing.signal);
  const item = (format) => {
    const { label, hint, refusal } = format;
    const click = () => {
      others.open = false;
      start(format);
    };
    const text = [el("strong", {}, label), el("span", {}, refusal ?? hint)];
    return button(text, click, { disabled: Boolean(refusal) });
  };
  fill(panel, store.front.formats.map(item));
  return el("div", { class: "ps-split" }, main, others);
}

function pinning(store) {
  const name = el("input", { type: "text", maxlength: 60 });
  const form = el("form", {}, field("Name", name), el("button", { type: "submit" }, "Pin it"));
  const node = menu(el("summary", {}, "Pin"), form, store.closing.signal);
  node.firstChild.addEventListener("click", (event) => {
    event.preventDefault();
    node.open = !node.open;
    name.value = knownAs(store) ?? `Model ${store.id}`;
    name.focus();
    name.select();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    node.open = false;
    store.ask("pin", { name: name.value, model: store.id });
  });
  return node;
}

/** Locks on a risk or on its root become limits of the solve. */
function riskLimits(store) {
  const limits = store.front.objectives.map(() => null);
  for (const { measure, axis, series, to } of store.constraints) {
    const quantity = series === "values" && store.sheets[measure]?.[axis];
    if (!quantity?.power || to === Infinity) continue;
    limits[axis] = Math.min(limits[axis] ?? Infinity, to ** quantity.power);
  }
  return limits;
}

async function solve(store) {
  const before = store.id;
  const scalarizer = { ...store.scalarizer, weights: normalized(store.scalarizer.weights) };
  const limits = riskLimits(store);
  const reply = await store.ask("solve", { ...scalarizer, limits, model: store.id });
  if (!reply) return;
  const [from, to] = [before, reply.model].map((id) => store.rowOf(id));
  if (store.id !== before) {
    return store.say(`The weights that you left are solved: model ${reply.model}.`);
  }
  if (to < 0 || to === from || reply.gain < NO_GAIN) {
    return store.say(`Nothing to gain: model ${before} already solves these weights exactly.`);
  }
  store.choose(to, false);
  store.scalarizer = scalarizer;
  store.emit("choice", "settle");
  const changes = (store.axes[0].power ? store.axes : store.sheets.risk).map((it) => {
    const by = it.values[to] - it.values[from];
    return `${it.title} ${by < 0 ? "−" : "+"}${change(it, by)} ${it.unit}`;
  });
  store.say(
    `Model ${reply.model} solves these weights exactly. By estimate it gains ` +
      `${significant(100 * reply.gain)}% of the range over model ${before}: ${changes.join(", ")}.` +
      (reply.saved ? "" : " It lasts until this read-only server stops."),
  );
}

function knownAs(store) {
  const pin = store.pins.find(([, model]) => model === store.id);
  return pin?.[0] ?? store.front.presets.find((it) => it.model === store.id)?.name;
}

export function actions(store) {
  const [title, alias] = [el("strong", { class: "ps-model" }), el("span", { class: "ps-hint" })];
  const exact = button("Solve exactly", () => whileBusy(exact, () => solve(store)), {
    title: "The sliders pick the best cached model. This solves for these very weights.",
  });
  store.on("choice pins", () => {
    const { cutoff, id } = store;
    write(title, cutoff === null ? `Model ${id}` : `Cutoff ${cutoffText(cutoff)}`);
    write(alias, store.meets(store.row) ? (knownAs(store) ?? "") : "outside the limits");
    set(title, { "data-model": id });
    exact.disabled = cutoff !== null;
  });
  return el(
    "div",
    { class: "ps-actions" },
    el("div", { class: "ps-identity" }, title, alias),
    store.server && [store.front.solvable && exact, pinning(store), downloads(store)],
  );
}
