// Steering by outcome: one slider per axis in its own units, each with a lock.

import { button, el, fill, named, set, svg, write } from "../dom.js";
import { shown, steering } from "../format.js";
import { byOutcome, stepped } from "../state/picking.js";
import { scaleOf } from "../plots/ranges.js";

// Direction, and share of the range. A key always reaches another model, however far that is.
const KEYS = {
  ArrowLeft: [-1, 0.01],
  ArrowDown: [-1, 0.01],
  ArrowRight: [1, 0.01],
  ArrowUp: [1, 0.01],
  PageDown: [-1, 0.1],
  PageUp: [1, 0.1],
};

const padlock = () =>
  svg(
    "svg",
    { viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("rect", { x: 3, y: 7, width: 10, height: 7, rx: 1.5 }),
    svg("path", { d: "M5.2 7V5a2.8 2.8 0 0 1 5.6 0v2" }),
  );

function slider(store, quantity, axis) {
  const scale = scaleOf([quantity.min, quantity.max], store.display.log);
  const name = `${quantity.title}: ${quantity.unit}`;
  let from = null;

  function toggleLock() {
    const lock = store.constraintOn("lock", axis);
    const at = quantity.values[store.row];
    const [least, most] = quantity.higher ? [at, Infinity] : [-Infinity, at];
    const next = { kind: "lock", measure: store.measure, axis };
    store.constrain(lock, lock ? null : { ...next, from: least, to: most });
  }

  function drag() {
    from ??= store.row;
    store.focus = axis;
    const target = scale.value(input.valueAsNumber);
    store.choose(byOutcome(store.axes, axis, target, from, store.reach), false);
  }

  function release() {
    if (from === null) return;
    from = null;
    store.emit("choice", "settle");
  }

  function step(event) {
    if (!(event.key in KEYS)) return;
    event.preventDefault();
    store.focus = axis;
    store.choose(stepped(store.axes, axis, ...KEYS[event.key], store.row, store.reach));
  }

  const input = el("input", {
    type: "range",
    min: 0,
    max: 1,
    step: "any",
    "aria-label": name,
    oninput: drag,
    onchange: release,
    onpointerup: release,
    onkeydown: step,
  });
  const value = el("span", { class: "ps-value" });
  const lock = button(padlock(), toggleLock, {
    class: "ps-lock",
    "aria-label": `Lock ${name}`,
    title: "Never worse than this",
  });
  const shades = [el("i", { class: "ps-shade" }), el("i", { class: "ps-shade" })];
  const node = el(
    "div",
    { class: "ps-slider ps-outcome", style: `--color:${quantity.color}` },
    el("div", { class: "ps-slider-head" }, named(quantity, 34), value, lock),
    el("div", { class: "ps-track" }, shades, input),
    el(
      "div",
      { class: "ps-ends" },
      el("span", {}, shown(quantity, quantity.min)),
      el("span", {}, quantity.unit),
      el("span", {}, shown(quantity, quantity.max)),
    ),
  );

  function move() {
    const at = quantity.values[store.row];
    input.value = scale.share(at);
    set(input, { "aria-valuetext": steering(quantity, at) });
    write(value, steering(quantity, at));
  }

  function shade() {
    const reach = store.reach.map((row) => scale.share(quantity.values[row]));
    const finite = reach.filter(Number.isFinite);
    const [least, most] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [1, 1];
    set(shades[0], { style: `left:0;width:${100 * least}%` });
    set(shades[1], { style: `right:0;width:${100 * (1 - most)}%` });
    set(lock, { "aria-pressed": String(Boolean(store.constraintOn("lock", axis))) });
  }

  return { node, move, shade };
}

export function outcomeSliders(store) {
  const node = el("div");
  let sliders = [];
  const move = () => store.steering === "outcomes" && sliders.forEach((it) => it.move());
  const shade = () => sliders.forEach((it) => it.shade());
  store.on("axes display", () => {
    sliders = store.axes.map((quantity, axis) => slider(store, quantity, axis));
    const basis = store.axes.every((it) => it.estimated) ? "an estimated" : "an";
    const hint = `Drag ${basis} outcome and the others follow. Lock one to keep it from worsening.`;
    fill(node, el("p", { class: "ps-hint" }, hint), ...sliders.map((it) => it.node));
    shade();
    move();
  });
  store.on("allowed", shade);
  store.on("choice steering", move);
  return node;
}
