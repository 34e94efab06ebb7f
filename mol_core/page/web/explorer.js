// The Explore page, put together. The dashboard and the HTML report both start here.

import { button, div, el, fill, fold, segments, set, write } from "./dom.js";
import { actions } from "./model/actions.js";
import { confusionView } from "./model/confusion.js";
import { curveView } from "./model/curves.js";
import { effectView } from "./model/effects.js";
import { readout } from "./model/readout.js";
import { wordView } from "./model/words.js";
import { frontCard } from "./plots/card.js";
import { Store } from "./state/store.js";
import { serviceLevel } from "./steering/costs.js";
import { cutoffSlider } from "./steering/cutoff.js";
import { lockList } from "./steering/locks.js";
import { outcomeSliders } from "./steering/outcomes.js";
import { presets } from "./steering/presets.js";
import { rulePanel } from "./steering/rules.js";
import { weightOptions, weightSliders } from "./steering/weights.js";

const steeringSection = (...parts) =>
  el("section", { class: "ps-card ps-steer", "aria-label": "Steering" }, ...parts);

function steeringCard(store) {
  const [rules, adding] = rulePanel(store);
  if (store.front.alone) {
    const cutoff = store.front.calibrated > 0 && cutoffSlider(store);
    return steeringSection(rules, cutoff, lockList(store), adding, presets(store));
  }
  const ways = [
    store.front.levels && ["costs", "Costs", serviceLevel(store)],
    ["weights", "Weights", weightSliders(store)],
    ["outcomes", "Outcomes", outcomeSliders(store)],
    store.front.calibrated > 0 && ["cutoff", "Cutoff", cutoffSlider(store)],
  ].filter(Boolean);
  const tabs = segments("Steer by", ways, store.steering, (way) => store.steerBy(way));
  store.on("steering", () => tabs.press(store.steering));
  return steeringSection(
    rules,
    tabs.node,
    tabs.panels,
    lockList(store),
    presets(store),
    adding,
    weightOptions(store),
  );
}

function behaviorCard(store) {
  const views = [
    store.front.effects && ["effects", "Columns", effectView(store)],
    store.front.mistaken && ["counts", "Confusions", confusionView(store)],
    store.front.words.length > 0 && ["words", "Words", wordView(store)],
    store.front.curves && ["curve", "Curve", curveView(store)],
    store.front.confusion.length > 0 && ["counts", "Counts", confusionView(store)],
  ].filter(Boolean);
  if (views.length === 0) return null;
  const tabs = segments("Behavior", views, views[0][0]);
  const body = div("ps-view", views.length > 1 && tabs.node, tabs.panels);
  // The curves are what an additive model is chosen for.
  const open = Boolean(store.front.effects);
  return set(fold("ps-card ps-behavior", "What this model does", body), { open });
}

/** A message is about one model, and goes when another is chosen or anything else is touched. */
function messages(store, root) {
  const node = el("div", { class: "ps-message", role: "status" });
  const close = button("×", () => store.say(null), { "aria-label": "Dismiss" });
  const dismiss = ({ target }) => store.message && !node.contains(target) && store.say(null);
  for (const name of ["click", "input"]) {
    root.addEventListener(name, dismiss, { capture: true, signal: store.closing.signal });
  }
  store.on("message settle", () => {
    if (store.message?.id !== store.id) store.message = null;
    const { text, tone } = store.message ?? {};
    fill(set(node, { "data-tone": tone }), text && [el("span", {}, text), close]);
  });
  return node;
}

/** The gravest two get a line each, so that the front and its numbers stay on the first screen. */
function warnings({ warnings }) {
  if (warnings.length === 0) return null;
  const items = warnings.map(({ text, severity, heading }) =>
    el("li", { "data-severity": severity }, el("strong", {}, `${heading}: `), text),
  );
  const list = el("ul", { class: "ps-warnings", "aria-label": "Warnings" }, items);
  const closed = items.length > 2 ? `Read all ${items.length}` : "Read all";
  const toggle = button(closed, () => {
    const open = list.toggleAttribute("data-open");
    write(set(toggle, { "aria-expanded": String(open) }), open ? "Show less" : closed);
  });
  const isCut = (item) => item.scrollWidth > item.clientWidth || item.clientWidth === 0;
  new ResizeObserver(() => {
    const needed = list.hasAttribute("data-open") || items.some(isCut);
    requestAnimationFrame(() => (toggle.hidden = !needed));
  }).observe(list);
  set(toggle, { "aria-expanded": "false", hidden: true });
  return div("ps-notices", list, toggle);
}

function footer(store) {
  const facts = el("div");
  store.on("front", () => fill(facts, store.front.facts.map((text) => el("p", {}, text))));
  return el("footer", {}, fold("ps-hint", "About this study", facts));
}

/** Draws the page into `root`, and returns its store. `channel` is null in the HTML report. */
export function mount(root, front, channel) {
  const store = new Store(front, channel);
  root.classList.add("ps");
  for (const [name, color] of Object.entries(front.colors)) {
    root.style.setProperty(`--${name}`, color);
  }
  const about = el("div", {}, el("h1", {}, front.title), el("p", {}, front.description));
  const [steering, plot] = [steeringCard(store), frontCard(store, root)];
  const side = div("ps-side", readout(store), behaviorCard(store));
  fill(
    root,
    el("header", {}, about, actions(store)),
    warnings(front),
    el("div", { class: "ps-grid", "data-many": front.objectives.length > 6 }, steering, plot, side),
    footer(store),
    messages(store, root),
  );
  return store;
}
