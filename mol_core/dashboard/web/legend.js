// The front's legend, and the menu of overlays and axis options behind it.

import { el, fill, menu } from "./dom.js";
import { zoomed } from "./ranges.js";

const key = (kind, text) =>
  el("span", { class: "ps-check" }, el("i", { class: `ps-key ps-key-${kind}` }), text);

/** What can be switched in this view. `on` is given where the display's own flag does not decide. */
function options(store, view) {
  const { axes, display, front } = store;
  const banded = view === "pair" && front.objectives.length === 2 && axes[0].power;
  const estimated = axes.every((it) => it.estimated);
  return [
    {
      name: "measured",
      label: `Measured, with 95% ${banded ? "band" : "interval"}`,
      hint: "On true labels that the model had not seen",
      on: display.measured || !estimated,
      fixed: !estimated,
    },
    axes.every((it) => it.supervised) && {
      name: "supervised",
      label: "Labels only",
      hint: "The measured front of supervised training. The gap is what the teachers bought.",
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
        hint: "What one calibrated classifier reaches when only its cutoff moves",
        on: display.cutoff || store.steering === "cutoff",
        fixed: store.steering === "cutoff",
      },
    {
      name: "zoom",
      label: "Zoom to the middle",
      hint: "Leaves out far corners, which flatten the rest",
      on: zoomed(store),
      status: "Zoomed in",
    },
    { name: "log", label: "Log axes", status: "Log axes" },
  ]
    .filter(Boolean)
    .map((option) => ({ on: Boolean(display[option.name]), ...option }));
}

export function legend(store) {
  const keys = el("div", { class: "ps-legend" });
  const panel = el("div");
  const more = menu(el("summary", {}, "Display"), panel, store.closing.signal);
  const node = el("div", { class: "ps-keys" }, keys, more);

  function checkbox({ name, label, hint, on, fixed }) {
    const onchange = (event) => store.setDisplay({ [name]: event.target.checked });
    const box = el("input", { type: "checkbox", name, checked: on, disabled: fixed, onchange });
    const explanation = hint && el("span", { class: "ps-hint" }, hint);
    return el("label", { class: "ps-option" }, box, el("span", {}, label), explanation);
  }

  function draw(view) {
    node.hidden = view === "triangle";
    const all = options(store, view);
    const entry = ({ name, label, status }) =>
      status ? el("span", { class: "ps-hint" }, status) : key(name, label);
    const estimated = store.axes.every((it) => it.estimated) && key("estimated", "Estimated");
    fill(keys, estimated, all.filter((it) => it.on).map(entry));
    const focused = panel.querySelector(":focus")?.name;
    fill(panel, all.map(checkbox));
    panel.querySelector(`[name="${focused}"]`)?.focus();
  }

  return { node, draw };
}
