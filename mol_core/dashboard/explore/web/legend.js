// The front's legend. Its entries switch the overlays and the axis options.

import { el, fill } from "./dom.js";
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
    !store.isPair && { name: "zoom", label: "Hide far corners", on: zoomed(store), keyless: true },
    { name: "log", label: "Log axes", keyless: true },
  ]
    .filter(Boolean)
    .map((option) => ({ on: Boolean(display[option.name]), ...option }));
}

export function legend(store) {
  const node = el("div", { class: "ps-keys" });

  function checkbox({ name, label, hint, on, fixed, keyless }) {
    const onchange = (event) => store.setDisplay({ [name]: event.target.checked });
    const box = el("input", { type: "checkbox", name, checked: on, disabled: fixed, onchange });
    const title = hint && `${label}: ${hint}`;
    return el("label", { class: "ps-check", title }, box, !keyless && key(name), label);
  }

  function draw(view) {
    node.hidden = view === "triangle";
    const all = options(store, view);
    const estimated = store.axes.every((it) => it.estimated);
    const entries = [
      estimated && el("span", { class: "ps-check" }, key("estimated"), "Estimated"),
      store.isPair &&
        store.front.rules.length > 0 &&
        el("span", { class: "ps-check" }, key("free"), "Without the rules"),
      ...all.map(checkbox),
    ];
    const explained = all.filter((it) => it.on && it.hint);
    const focused = node.querySelector(":focus")?.name;
    fill(
      node,
      el("div", { class: "ps-legend", role: "group", "aria-label": "Display" }, entries),
      explained.map(({ label, hint }) => el("p", { class: "ps-hint" }, `${label}: ${hint}`)),
    );
    node.querySelector(`[name="${focused}"]`)?.focus();
  }

  return { node, draw };
}
