// What can be done with the chosen model: solve it exactly, keep it, download it.

import { button, div, el, field, fill, hint, menu, save, set, span, whileBusy, write } from "../dom.js";
import { solve } from "../state/solving.js";
import { policyText } from "../steering/cutoff.js";
import { isShown } from "../steering/presets.js";
import { stateOf } from "../steering/rules.js";

/** Why the server will refuse this model, with the ways out that the page has. */
function unkept({ front: { rules, confidence }, row }) {
  const states = rules.map((rule) => stateOf(rule, row));
  const ways = "Steer to a model that does, or ease or remove a rule";
  if (!states.every((state) => state.startsWith("holds"))) {
    return `This model does not keep its rules. ${ways}.`;
  }
  const unsure = confidence && states.includes("holds as measured");
  return unsure && `This model does not keep its rules with confidence. ${ways}, or set “Confidence” to none.`;
}

async function download(store, format) {
  const { id, note, view } = store;
  const why = format.model && unkept(store);
  const file = await store.server.ask("download", { format: format.key, view });
  if (!file) return why && store.say(why, "error");
  const words = [...file.warnings, store.id === id && note].filter(Boolean).join(" ");
  if (words && format.model) store.say(words, file.warnings.length ? "error" : "info");
  save(file);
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

function keeping(store) {
  const name = el("input", { type: "text", maxlength: 60, oninput: () => fill(taken) });
  const taken = el("div", { class: "ps-taken", role: "alert" });
  const submit = el("button", { type: "submit" }, "Keep it");
  const form = el("form", {}, field("Name", name), submit, taken);
  const node = menu(el("summary", {}, "Keep"), form, store.closing.signal);

  /** A name in use comes back with its decision, which only a second click replaces. */
  async function keep(request) {
    node.open = false;
    const reply = await store.server.ask("keep", request);
    if (!reply?.taken) return;
    const replace = button("Replace it", () => keep({ ...request, replacing: reply.taken }));
    fill(taken, hint(reply.text), replace);
    node.open = true;
    name.focus();
  }

  node.firstChild.addEventListener("click", (event) => {
    event.preventDefault();
    node.open = !node.open;
    fill(taken);
    name.value = knownAs(store) ?? `Model ${store.id}`;
    name.focus();
    name.select();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    keep({ name: name.value, view: store.view });
  });
  return node;
}

function knownAs(store) {
  const has = ({ model }) => model === store.id;
  const kept = store.decisions.filter(has);
  const shown = kept.find((own) => isShown(store, own));
  const preset = store.front.alone ? null : store.front.presets.find(has);
  return (shown ?? kept[0] ?? preset)?.name;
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
  store.on("choice decisions steering view", () => {
    const said = [policyText(store), trouble(store) ?? knownAs(store)].filter(Boolean).join(" · ");
    write(title, `Model ${store.front.ids[store.model]}`);
    write(set(alias, { title: said }), said);
    set(title, { "data-model": store.id });
    exact.disabled = store.steering === "cutoff" || store.front.onlyByCutoff(store.row);
  });
  const solvable = store.front.solvable && !store.front.alone;
  const buttons = store.server && [solvable && exact, keeping(store), downloads(store)];
  return div("ps-actions", div("ps-identity", title, alias), buttons);
}
