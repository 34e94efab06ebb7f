// The front's card: which measure, which view, and which overlays.

import { div, el, field, fill, offer, segments, select, set } from "../dom.js";
import { costFields } from "../steering/costs.js";
import { REVIEW_AXES, axisFields, curveSlider, showPair, showsReview, usualPairs } from "../steering/tradeoff.js";
import { legend } from "./legend.js";
import { measuresView } from "./measures.js";
import { pairView } from "./pair.js";
import { parallelView } from "./parallel.js";
import { price } from "./price.js";
import { triangleView } from "./triangle.js";

const BUILDERS = {
  pair: pairView,
  triangle: triangleView,
  parallel: parallelView,
  measures: measuresView,
};

function offered(store) {
  if (store.front.alone && !store.isPair) return [["measures", "Measures"]];
  const many = store.axes.length > 2;
  return [
    store.front.objectives.length === 3 && !store.isPair && ["triangle", "Triangle"],
    many && ["parallel", "All axes"],
    ["pair", many ? "Two axes" : "Curve"],
  ].filter(Boolean);
}

function moneyFields(store) {
  const node = div("ps-controls", costFields(store));
  // A file has money only at the costs that it was made with.
  for (const input of node.querySelectorAll("input")) input.disabled = !store.server;
  store.on("axes allowed steering", () => {
    node.hidden = !store.measuresInUse.includes("money") || store.steering === "costs";
  });
  return node;
}

/** One measure for every objective, or two measures against each other. */
function measurePicker(store) {
  const { vocabulary, sheets, alone } = store.front;
  // One model of a number has no curve.
  const free = store.server && !(alone && vocabulary.classes.length === 0);
  const pairs = free ? usualPairs(vocabulary, alone) : sheets.pair ? [["Two measures"]] : [];
  const keys = pairs.map((_, i) => (i === pairs.length - 1 ? "pair" : `pair ${i}`));
  const has = ({ key }) => store.server || key in store.front.sheets;
  const options = () => [
    ...store.front.measures.filter(has).map(({ key, label }) => [key, label]),
    ...pairs.map(([label], i) => [keys[i], label]),
  ];
  const node = select(options(), store.wanted, (key) => {
    if (!keys.includes(key) || key in store.front.sheets) store.show(key);
    else showPair(store, ...pairs[keys.indexOf(key)].slice(1));
  });
  store.on("axes view", () => {
    const reviewing = showsReview(store.front);
    const named = reviewing && keys[pairs.findIndex(([, across]) => across === REVIEW_AXES[0])];
    offer(node, options()).value = (store.wanted === "pair" && named) || store.wanted;
  });
  return node;
}

/** The class that sheets, costs and the cutoff are about. Rules and axes keep their own. */
function classPicker(store) {
  const { classes } = store.front.vocabulary;
  if (!store.server || classes.length === 0) return null;
  const seek = (label) => store.server.decide(() => ({ positive: [label] }));
  const node = select([["", "Choose"], ...classes.map((label) => [label, label])], "", seek);
  node.options[0].disabled = true;
  const labeled = field("Class sought", node);
  store.on("axes steering", () => {
    const { measures, positive, alone } = store.front;
    const bears = ({ key, sought }) => sought && store.measuresInUse.includes(key);
    const cutting = store.steering === "cutoff";
    node.value = positive ?? "";
    labeled.hidden = !(positive === null || (alone && !store.isPair) || cutting || measures.some(bears));
  });
  return labeled;
}

export function frontCard(store, root) {
  const built = {};
  let name = null;
  const picker = el("div");
  const stage = div("ps-stage");
  const keys = legend(store);
  const direction = el("span", { class: "ps-hint", role: "status" });
  const measures = measurePicker(store);

  function draw() {
    const view = (built[name] ??= BUILDERS[name](store));
    set(root, { "data-view": name });
    if (stage.firstChild !== view.node) fill(stage, view.node);
    keys.draw(name);
    view.draw();
  }

  store.on("axes busy", () => {
    const ways = new Set(store.axes.map((axis) => (axis.higher ? "Higher" : "Lower")));
    const roomy = offered(store).length < 3 && (store.isPair || !store.front.alone);
    const better = roomy && ways.size === 1 ? `${[...ways][0]} is better` : "";
    const busy = store.server?.busy;
    fill(set(direction, { "data-busy": busy }), busy ? "Working it out…" : better);
  });
  store.on("axes", () => {
    const views = offered(store);
    if (picker.views === String(views)) return;
    picker.views = String(views);
    if (!views.some(([key]) => key === name)) name = views[0][0];
    const pick = (key) => {
      name = key;
      draw();
    };
    fill(picker, views.length > 1 && segments("View", views, name, pick).node);
  });
  store.on("axes allowed display steering scalarizer", draw);
  store.on("choice", () => built[name].move());
  store.on("settle", () => built[name].settle?.());

  return el(
    "section",
    { class: "ps-card ps-front", "aria-label": "The front" },
    div("ps-toolbar", field("Show", measures), classPicker(store), direction, picker),
    moneyFields(store),
    store.server && axisFields(store),
    stage,
    curveSlider(store),
    keys.node,
    price(store),
  );
}
