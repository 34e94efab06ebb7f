// What can be done with the chosen model: solve it exactly, pin it, download it.

import { button, div, el, field, fill, menu, set, span, whileBusy, write } from "../dom.js";
import { solve } from "../state/solving.js";
import { told } from "../steering/cutoff.js";
import { stateOf } from "../steering/rules.js";

async function download(store, format) {
  const { id, note, view } = store;
  const file = await store.server.ask("download", { format: format.key, view });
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
  const panel = div("ps-formats");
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
  return div("ps-split", main, others);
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
    store.server.ask("pin", { name: name.value, view: store.view });
  });
  return node;
}

function knownAs(store) {
  const pin = store.pins.find(([, model]) => model === store.id);
  return pin?.[0] ?? store.front.presets.find((preset) => preset.model === store.id)?.name;
}

function trouble(store) {
  if (store.front.rules.some((rule) => stateOf(rule, store.row) === "broken")) return "breaks a rule";
  return store.locks.contain(store.row) ? null : "outside the locks";
}

export function actions(store) {
  const [title, alias] = [el("strong", { class: "ps-model" }), span("ps-hint")];
  const exact = button("Solve exactly", () => whileBusy(exact, () => solve(store)), {
    title: "The sliders pick the best cached model. This solves for what you are pushing on.",
  });
  store.on("choice pins steering", () => {
    const { cutoff, id } = store;
    const cut = cutoff === null ? "" : `cutoff ${told(store.front, cutoff).share}`;
    write(title, `Model ${store.front.ids[store.model]}`);
    write(alias, trouble(store) ?? knownAs(store) ?? cut);
    set(title, { "data-model": id });
    exact.disabled = store.steering === "cutoff";
  });
  const buttons = store.server && [store.front.solvable && exact, pinning(store), downloads(store)];
  return div("ps-actions", div("ps-identity", title, alias), buttons);
}
