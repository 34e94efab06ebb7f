// What can be done with the chosen model: solve it exactly, pin it, download it.

import { cutoffText } from "../steering/cutoff.js";
import { button, el, field, fill, menu, set, whileBusy, write } from "../dom.js";
import { stateOf } from "../steering/rules.js";
import { solve } from "../state/solving.js";

async function download(store, format) {
  const { id, note, view, scalarizer, front } = store;
  const best = store.isPair ? (front.axes[front.best.lastIndexOf(store.row)]?.text ?? null) : null;
  const file = await store.ask("download", { ...scalarizer, format: format.key, view, best });
  if (!file) return;
  const words = [...file.warnings, store.id === id && note].filter(Boolean).join(" ");
  if (words && format.model) store.say(words, file.warnings.length ? "error" : "info");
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
  // Each file is asked for at once. Only a second click for the very same file is dropped.
  const waiting = new Set();
  async function start(format) {
    const file = `${format.key} ${store.view}`;
    if (waiting.has(file)) return;
    waiting.add(file);
    set(main, { "aria-busy": "true" });
    await download(store, format);
    waiting.delete(file);
    set(main, { "aria-busy": waiting.size > 0 && "true" });
  }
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
    store.ask("pin", { name: name.value, view: store.view });
  });
  return node;
}

function knownAs(store) {
  const pin = store.pins.find(([, model]) => model === store.id);
  return pin?.[0] ?? store.front.presets.find((it) => it.model === store.id)?.name;
}

function trouble(store) {
  if (store.front.rules.some((it) => stateOf(it, store.row) === "broken")) return "breaks a rule";
  return store.withinLocks(store.row) ? null : "outside the locks";
}

export function actions(store) {
  const [title, alias] = [el("strong", { class: "ps-model" }), el("span", { class: "ps-hint" })];
  const exact = button("Solve exactly", () => whileBusy(exact, () => solve(store)), {
    title: "The sliders pick the best cached model. This solves for what you are pushing on.",
  });
  store.on("choice pins steering", () => {
    const { cutoff, id } = store;
    const cut = cutoff === null ? "" : `cutoff ${cutoffText(cutoff)}`;
    write(title, `Model ${store.front.ids[store.front.modelOf[store.row]]}`);
    write(alias, trouble(store) ?? knownAs(store) ?? cut);
    set(title, { "data-model": id });
    exact.disabled = store.steering === "cutoff";
  });
  return el(
    "div",
    { class: "ps-actions" },
    el("div", { class: "ps-identity" }, title, alias),
    store.server && [store.front.solvable && exact, pinning(store), downloads(store)],
  );
}
