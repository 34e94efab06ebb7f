// The front's legend, and the switches for its overlays and axes.

import { div, el, fill, hint, keyed, menu, span, write } from "../dom.js";
import { zoomed } from "./ranges.js";

/** The switches, by their flag in `store.display`. A `state` stands in the legend without a key. */
function options(store, view) {
  const { axes, display, front, estimated } = store;
  const banded = front.banded && view === "pair" && front.objectives.length === 2 && axes[0].power;
  return {
    measured: {
      label: `Measured, with 95% ${banded ? "band" : "interval"}`,
      on: display.measured || !estimated,
      fixed: !estimated,
    },
    supervised: {
      label: "Labels only",
      meaning: "the measured front of training without teachers. The gap is what they bought.",
      hidden: !axes.every((axis) => axis.supervised),
    },
    baselines: {
      label: "Baselines",
      meaning: front.explained.baselines,
      hidden: !axes.every((axis) => axis.baselines.length),
    },
    cutoff: {
      label: "Moving cutoff",
      meaning: "what one calibrated classifier reaches when only its cutoff moves.",
      hidden: view !== "pair" || !store.hasCutoffs,
      on: store.showsCutoffs,
      fixed: store.steering === "cutoff",
    },
    zoom: {
      label: "Hide far corners",
      state: "Far corners are hidden",
      hidden: store.isPair,
      on: zoomed(store),
    },
    log: { label: "Log axes", state: "The axes are logarithmic" },
  };
}

/** The switches are built once, and wait in a menu. The legend names what is drawn. */
export function legend(store) {
  const switches = Object.keys(options(store)).map((name) => {
    const onchange = (event) => store.setDisplay({ [name]: event.target.checked });
    const box = el("input", { type: "checkbox", name, onchange });
    return el("label", { class: "ps-check" }, box, el("span"));
  });
  const keys = div("ps-keys");
  const display = menu(el("summary", {}, "Display"), el("div", {}, switches), store.closing.signal);
  const node = div("ps-key-row", keys, display);

  function draw(view) {
    node.hidden = ["triangle", "measures"].includes(view);
    const ruled = store.isPair && store.front.rules.length > 0;
    const entries = [
      store.estimated && keyed("estimated", "Estimated"),
      ruled && keyed("free", "Without the rules"),
    ];
    const hints = [];
    Object.entries(options(store, view)).forEach(([name, option], at) => {
      const { label, meaning, state, hidden, fixed, on = store.display[name] } = option;
      const [box, text] = Object.assign(switches[at], { hidden }).children;
      Object.assign(box, { checked: on, disabled: fixed });
      write(text, label);
      if (hidden || !on) return;
      entries.push(state ? span("ps-check", state) : keyed(name, label));
      if (meaning) hints.push(hint(`${label}: ${meaning}`));
    });
    fill(keys, div("ps-legend", entries), hints);
  }

  return { node, draw };
}
