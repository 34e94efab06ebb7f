// The front's card: which measure, which view, and which overlays.

import { checkbox, el, field, fill, segments, select, set } from "./dom.js";
import { pairView } from "./pair.js";
import { parallelView } from "./parallel.js";
import { price } from "./price.js";
import { zoomed } from "./ranges.js";
import { triangleView } from "./triangle.js";

const BUILDERS = { pair: pairView, triangle: triangleView, parallel: parallelView };

function offered(store) {
  const many = store.axes.length > 2;
  return [
    store.front.objectives.length === 3 && ["triangle", "Triangle"],
    many && ["parallel", "All axes"],
    ["pair", many ? "Two axes" : "Curve"],
  ].filter(Boolean);
}

function costFields(store) {
  const cost = (name, label) => {
    const input = el("input", { type: "number", min: 0, step: "any", required: true });
    input.value = store.costs[name];
    input.addEventListener("change", () => {
      if (!input.reportValidity()) return;
      store.costs = { ...store.costs, [name]: input.valueAsNumber };
      store.need("money", true);
    });
    return field(label, input);
  };
  const fields = [cost("missed", "A missed case costs"), cost("alarm", "A false alarm costs")];
  const node = el("div", { class: "ps-controls" }, fields);
  store.on("axes allowed", () => {
    const measures = [store.wanted, ...store.constraints.map((it) => it.measure)];
    node.hidden = !measures.includes("money");
  });
  return node;
}

/** The legend, whose entries also switch the overlays. */
function legend(store, view) {
  const { display, front, axes } = store;
  const key = (kind, text) => [el("i", { class: `ps-key ps-key-${kind}` }), text];
  const toggle = (name, label, title, checked = display[name]) =>
    checkbox(label, Boolean(checked), (on) => store.setDisplay({ [name]: on }), {
      title,
      "data-option": name,
    });
  const estimated = axes.every((it) => it.estimated);
  const band = view === "pair" && front.objectives.length === 2 ? "band" : "interval";
  const measured = key("measured", `Measured, with 95% ${band}`);
  return [
    estimated && el("span", { class: "ps-check" }, key("estimated", "Estimated")),
    estimated
      ? toggle("measured", measured, front.explained.measurement)
      : el("span", { class: "ps-check" }, measured),
    axes.every((it) => it.supervised) &&
      toggle(
        "supervised",
        key("supervised", "Labels only"),
        "Measured: the front of supervised training on the same labels, with no unlabeled rows",
      ),
    axes.every((it) => it.baselines.length) &&
      toggle("baselines", key("baselines", "Baselines"), front.explained.baselines),
    view === "pair" &&
      store.hasCutoffs &&
      toggle(
        "cutoff",
        key("cutoff", "Moving cutoff"),
        "What one calibrated classifier reaches by moving its cutoff",
        display.cutoff || store.steering === "cutoff",
      ),
    toggle("zoom", "Zoom in", "Leave out the far corners, which flatten the middle", zoomed(store)),
    toggle("log", "Log axes"),
  ];
}

export function frontCard(store, root) {
  const built = {};
  let name = null;
  const picker = el("div");
  const stage = el("div", { class: "ps-stage" });
  const keys = el("div", { class: "ps-legend" });
  const direction = el("span", { class: "ps-hint", role: "status" });
  const options = store.front.measures.map((it) => [it.key, it.label]);
  const measures = select(options, store.wanted, (key) => store.show(key));

  function draw() {
    const view = (built[name] ??= BUILDERS[name](store));
    set(root, { "data-view": name, "data-wide": name === "parallel" && store.axes.length > 4 });
    if (stage.firstChild !== view.node) fill(stage, view.node);
    const focused = keys.querySelector(":focus")?.parentElement.dataset.option;
    fill(keys, name !== "triangle" && legend(store, name));
    keys.querySelector(`[data-option="${focused}"] input`)?.focus();
    view.draw();
  }

  store.on("axes busy", () => {
    const ways = new Set(store.axes.map((it) => (it.higher ? "Higher" : "Lower")));
    const roomy = offered(store).length < 3;
    const better = roomy && ways.size === 1 ? `${[...ways][0]} is better` : "";
    measures.value = store.wanted;
    fill(set(direction, { "data-busy": store.busy }), store.busy ? "Working it out…" : better);
  });
  store.on("axes", () => {
    const views = offered(store);
    if (!views.some(([key]) => key === name)) name = views[0][0];
    const pick = (key) => {
      name = key;
      draw();
    };
    fill(picker, views.length > 1 && segments("View", views, name, pick));
  });
  store.on("axes allowed display steering scalarizer", draw);
  store.on("choice", () => built[name].move());
  store.on("settle", () => built[name].settle?.());

  return el(
    "section",
    { class: "ps-card ps-front", "aria-label": "The front" },
    el("div", { class: "ps-toolbar" }, field("Show", measures), direction, picker),
    costFields(store),
    stage,
    keys,
    price(store),
  );
}
