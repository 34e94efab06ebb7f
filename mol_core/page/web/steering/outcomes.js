// Steering by outcome: one slider per axis in its own units, each with a lock.

import { button, div, el, fill, hint, named, set, svg } from "../dom.js";
import { shown, steering } from "../format.js";
import { scaleOf } from "../plots/ranges.js";
import { byOutcome, stepped } from "../state/picking.js";
import { Slider } from "./slider.js";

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

function outcome(store, quantity, axis) {
  const scale = scaleOf([quantity.min, quantity.max], store.display.log);
  const name = `${quantity.title}: ${quantity.unit}`;
  const ownLock = () => store.locks.find("lock", store.measure, axis);
  let from = null;

  function toggleLock() {
    const at = quantity.values[store.row];
    const [least, most] = quantity.higher ? [at, Infinity] : [-Infinity, at];
    const next = { kind: "lock", measure: store.measure, axis, from: least, to: most };
    store.constrain(ownLock(), ownLock() ? null : next);
  }

  function drag() {
    from ??= store.row;
    store.focus = axis;
    const target = scale.value(slider.position);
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

  const slider = new Slider(store, named(quantity, 34), quantity.color, {
    max: 1,
    step: "any",
    "aria-label": name,
    oninput: drag,
    onchange: release,
    onpointerup: release,
    onkeydown: step,
  });
  const lock = button(padlock(), toggleLock, {
    class: "ps-lock",
    "aria-label": `Lock ${name}`,
    title: "Never worse than this",
  });
  const shades = [el("i", { class: "ps-shade" }), el("i", { class: "ps-shade" })];
  const ends = [shown(quantity, quantity.min), quantity.unit, shown(quantity, quantity.max)];
  const labels = ends.map((text) => el("span", {}, text));
  slider.head.append(lock);
  slider.node.append(div("ps-track", shades, slider.input), div("ps-ends", labels));
  slider.node.classList.add("ps-outcome");

  function move() {
    const at = quantity.values[store.row];
    slider.show(scale.share(at), steering(quantity, at));
  }

  function shade() {
    const reach = store.reach.map((row) => scale.share(quantity.values[row]));
    const finite = reach.filter(Number.isFinite);
    const [least, most] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [1, 1];
    set(shades[0], { style: `left:0;width:${100 * least}%` });
    set(shades[1], { style: `right:0;width:${100 * (1 - most)}%` });
    set(lock, { "aria-pressed": String(Boolean(ownLock())) });
  }

  return { node: slider.node, move, shade };
}

export function outcomeSliders(store) {
  const node = el("div");
  let sliders = [];
  const move = () => store.steering === "outcomes" && sliders.forEach((slider) => slider.move());
  const shade = () => sliders.forEach((slider) => slider.shade());
  store.on("axes display", () => {
    sliders = store.axes.map((quantity, axis) => outcome(store, quantity, axis));
    const basis = store.estimated ? "an estimated" : "an";
    const text = `Drag ${basis} outcome and the others follow. Lock one to keep it from worsening.`;
    fill(node, hint(text), sliders.map((slider) => slider.node));
    shade();
    move();
  });
  store.on("allowed", shade);
  store.on("choice steering", move);
  return node;
}
