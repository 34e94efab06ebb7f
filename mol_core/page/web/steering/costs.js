// The two costs that money is made of. With sides, they and the service level also steer.

import { div, el, field, fill, hint, span, write } from "../dom.js";
import { interval, shown, significant } from "../format.js";
import { costsText } from "../view.js";
import { Slider } from "./slider.js";

export const costLabels = ({ classes }) =>
  classes.length
    ? ["A missed case costs", "A false alarm costs"]
    : ["A unit too low costs", "A unit too high costs"];

/** They are empty while `unsaid()`. */
export function costFields(store, onchange, unsaid = () => false) {
  const labels = costLabels(store.front.vocabulary);
  return ["missed", "alarm"].map((name, at) => {
    const input = el("input", { type: "number", min: 0, step: "any", required: true });
    let written;
    store.on("front costs choice view", () => {
      const value = unsaid() ? "" : store.costs[name];
      // What is being typed stays.
      if (value !== written) input.value = written = value;
    });
    input.addEventListener("change", () => {
      if (!input.reportValidity()) return;
      written = input.valueAsNumber;
      store.setCosts({ [name]: input.valueAsNumber });
      onchange?.();
    });
    return field(labels[at], input);
  });
}

// Cached service levels are no further apart than this.
const NEAR = 0.0101;

const percent = (level) => `${Number((100 * level).toFixed(1))}%`;

export function serviceLevel(store) {
  const { low, share } = store.front.levels;
  const levelOf = (weights) => weights.reduce((sum, weight, k) => sum + weight * low[k], 0);
  const aimOf = (row) => levelOf(store.front.weights.map((own) => own[row]));
  // Between two cached levels, the slider stays where it was put. Outside a rule, it goes back.
  let asked = null;
  let held = false;

  const costly = () => store.costs.missed / (store.costs.missed + store.costs.alarm);
  const differs = () => Math.abs(aimOf(store.row) - costly()) >= NEAR;
  // Costs of 1 and 1 that nobody typed and nothing uses would only contradict the level.
  const unsaid = () =>
    differs() && costsText(store.costs) === "1,1" && !store.measuresInUse.includes("money");

  function aim(level) {
    const weights = share.map((own, k) => own * (low[k] ? level : 1 - level));
    asked = { level, weights };
    store.weigh({ weights, rule: "sum", scale: "raw" });
  }

  function slide(holding) {
    held = holding;
    aim(slider.position / 100);
  }

  function byCosts() {
    if (Number.isFinite(costly())) aim(costly());
    store.emit("settle");
  }

  const slider = new Slider(store, el("strong", {}, "Service level"), store.front.colors.estimated, {
    max: 100,
    step: 0.5,
    "aria-label": "Service level",
    oninput: () => slide(true),
    onchange: () => (slide(false), store.emit("settle")),
  });
  const [odds, covered] = [hint(), div("ps-covered")];
  let lines = [];

  function move() {
    if (store.steering !== "costs") return;
    const { row } = store;
    const level = aimOf(row);
    const met = asked?.weights === store.scalarizer.weights && Math.abs(asked.level - level) < NEAR;
    const position = 100 * (met || held ? asked.level : level);
    slider.show(position, percent(level), position);
    const [dear, times] = level < 0.5 ? ["high", 1 / level - 1] : ["low", level / (1 - level)];
    const ratio = `too ${dear} costs ${Number(times.toPrecision(3))} times as much`;
    const best = `Best if ${percent(level) === "50%" ? "both sides cost the same" : ratio}.`;
    const shift = store.front.shifts[row];
    const moved = `${shift > 0 ? "raised" : "lowered"} by ${significant(Math.abs(shift), 3)}`;
    const said = shift ? `Beyond the last level: every prediction is ${moved}.` : best;
    write(odds, differs() && !unsaid() ? `${said} The costs above call for ${percent(costly())}.` : said);
    for (const [axis, measured, ends] of lines) {
      write(measured, shown(axis, axis.measured[row]));
      write(ends, interval(axis, row));
    }
  }

  store.on("front", () => {
    const axes = store.front.sheets.coverage.filter((axis) => axis.style === "percent");
    lines = axes.map((axis) => [axis, el("strong"), span("ps-hint")]);
    const line = ([{ title }, ...cells]) => el("p", {}, el("span", { title }, title), cells);
    fill(covered, el("h3", {}, "Measured coverage"), lines.map(line));
  });
  store.on("choice steering view", move);
  const advice = hint("Type the costs, or drag the share to cover.");
  const costs = div("ps-controls ps-costs", costFields(store, byCosts, unsaid));
  return el("div", {}, advice, costs, slider.node, odds, covered);
}
