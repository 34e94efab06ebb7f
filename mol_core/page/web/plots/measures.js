// With one objective there is no front: the model's measures, beside those of its rivals.

import { div, el, fill, hint, span } from "../dom.js";
import { capitalized, interval, shown } from "../format.js";

const RIVALS = "The cutoff moves only this model. The others predict their likelier class.";

function line(store, axis, rivals) {
  const { row } = store;
  const ends = Number.isFinite(axis.low[row] + axis.high[row]) ? interval(axis, row) : "";
  const own = [span("ps-measured", shown(axis, axis.measured[row])), span("ps-interval", ends)];
  const others = [axis.supervised?.[0], ...axis.baselines.map(({ value }) => value)];
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, capitalized(axis.unit)),
    el("td", {}, own),
    rivals.map((_, at) => el("td", {}, shown(axis, others[at]))),
  );
}

export function measuresView(store) {
  const table = el("table", { class: "ps-readout ps-measures", "aria-label": "Measures" });

  function draw() {
    const axes = store.front.measures.flatMap(({ key }) => store.front.sheets[key] ?? []);
    const baselines = axes[0].baselines.map(({ name }) => name.replace(" for each", ""));
    const rivals = ["Labels only", ...baselines];
    const titles = ["Measured", "This model", ...rivals];
    const head = titles.map((text) => el("th", { scope: "col" }, text));
    const lines = axes.map((axis) => line(store, axis, rivals));
    fill(table, el("thead", {}, el("tr", {}, head)), el("tbody", {}, lines));
  }

  const note = store.front.calibrated > 0 && hint(RIVALS);
  return { node: div("ps-view", table, note), draw, move: draw };
}
