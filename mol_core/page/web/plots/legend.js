// The front's legend, and the switches for its overlays and axes.

import { el, fill, menu, write } from "../dom.js";
import { zoomed } from "./ranges.js";

const key = (kind) => el("i", { class: `ps-key ps-key-${kind}` });

/** What can be switched in this view. `on` is given where the display's own flag does not decide. */
function options(store, view) {
  const { axes, display, front } = store;
  const banded = view === "pair" && front.objectives.length === 2 && axes[0].power;
  const estimated = axes.every((it) => it.estimated);
  return [
    {
      name: "measured",
      label: `Measured, with 95% ${banded ? "band" : "interval"}`,
      on: display.measured || !estimated,
      fixed: !estimated,
    },
    axes.every((it) => it.supervised) && {
      name: "supervised",
      label: "Labels only",
      hint: "the measured front of training without teachers. The gap is what they bought.",
    },
    axes.every((it) => it.baselines.length) && {
      name: "baselines",
      label: "Baselines",
      hint: front.explained.baselines,
    },
    view === "pair" &&
      store.hasCutoffs && {
        name: "cutoff",
        label: "Moving cutoff",
        hint: "what one calibrated classifier reaches when only its cutoff moves.",
        on: store.showsCutoffs,
        fixed: store.steering === "cutoff",
      },
    !store.isPair && {
      name: "zoom",
      label: "Hide far corners",
      state: "Far corners are hidden",
      on: zoomed(store),
    },
    { name: "log", label: "Log axes", state: "The axes are logarithmic" },
  ]
    .filter(Boolean)
    .map((option) => ({ on: Boolean(display[option.name]), ...option }));
}

const SWITCHES = ["measured", "supervised", "baselines", "cutoff", "zoom", "log"];

/** The switches are built once, and wait in a menu. The legend names what is drawn. */
export function legend(store) {
  const switches = SWITCHES.map((name) => {
    const onchange = (event) => store.setDisplay({ [name]: event.target.checked });
    const [box, text] = [el("input", { type: "checkbox", name, onchange }), el("span")];
    return { name, box, text, node: el("label", { class: "ps-check" }, box, text) };
  });
  const panel = el("div", {}, switches.map((it) => it.node));
  const display = menu(el("summary", {}, "Display"), panel, store.closing.signal);
  const keys = el("div", { class: "ps-keys" });
  const node = el("div", { class: "ps-key-row" }, keys, display);

  function draw(view) {
    node.hidden = view === "triangle";
    const all = options(store, view);
    for (const it of switches) {
      const option = all.find(({ name }) => name === it.name);
      it.node.hidden = !option;
      if (!option) continue;
      Object.assign(it.box, { checked: option.on, disabled: Boolean(option.fixed) });
      write(it.text, option.label);
    }
    const entry = (name, label) => el("span", { class: "ps-check" }, name && key(name), label);
    const on = all.filter((it) => it.on);
    const entries = [
      store.axes.every((it) => it.estimated) && entry("estimated", "Estimated"),
      store.isPair && store.front.rules.length > 0 && entry("free", "Without the rules"),
      ...on.map((it) => entry(!it.state && it.name, it.state ?? it.label)),
    ];
    const hints = on.filter((it) => it.hint).map((it) => `${it.label}: ${it.hint}`);
    fill(
      keys,
      el("div", { class: "ps-legend" }, entries),
      hints.map((text) => el("p", { class: "ps-hint" }, text)),
    );
  }

  return { node, draw };
}
