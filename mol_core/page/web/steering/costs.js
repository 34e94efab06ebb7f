// The two costs that money is made of. With sides, they and the service level also steer.

import { el, field, fill, set, write } from "../dom.js";
import { shown } from "../format.js";

export const costLabels = ({ classes }) =>
  classes.length
    ? ["A missed case costs", "A false alarm costs"]
    : ["A unit too low costs", "A unit too high costs"];

export function costFields(store, onchange = () => {}) {
  const labels = costLabels(store.front.vocabulary);
  return ["missed", "alarm"].map((name, at) => {
    const input = el("input", { type: "number", min: 0, step: "any", required: true });
    store.on("front costs", () => (input.value = store.costs[name]));
    input.addEventListener("change", () => {
      if (!input.reportValidity()) return;
      store.setCosts({ [name]: input.valueAsNumber });
      onchange();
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

  function aim(level) {
    const weights = share.map((own, k) => own * (low[k] ? level : 1 - level));
    asked = { level, weights };
    store.weigh({ weights, rule: "sum", scale: "raw" });
  }

  function slide(holding) {
    held = holding;
    aim(input.valueAsNumber / 100);
  }

  function byCosts() {
    const { missed, alarm } = store.costs;
    if (missed + alarm > 0) aim(missed / (missed + alarm));
    store.emit("settle");
  }

  const input = el("input", {
    type: "range",
    min: 0,
    max: 100,
    step: 0.5,
    "aria-label": "Service level",
    oninput: () => slide(true),
    onchange: () => (slide(false), store.emit("settle")),
  });
  const value = el("span", { class: "ps-value" });
  const odds = el("p", { class: "ps-hint" });
  const covered = el("div", { class: "ps-covered" });
  let lines = [];

  function move() {
    if (store.steering !== "costs") return;
    const { row } = store;
    const level = aimOf(row);
    const met = asked?.weights === store.scalarizer.weights && Math.abs(asked.level - level) < NEAR;
    input.value = 100 * (met || held ? asked.level : level);
    set(input, { "aria-valuetext": percent(level), style: `--at:${input.value}%` });
    write(value, percent(level));
    const [dear, times] = level < 0.5 ? ["high", 1 / level - 1] : ["low", level / (1 - level)];
    const ratio = `too ${dear} costs ${Number(times.toPrecision(3))} times as much`;
    write(odds, `Best if ${percent(level) === "50%" ? "both sides cost the same" : ratio}.`);
    for (const [it, measured, ends] of lines) {
      write(measured, shown(it, it.measured[row]));
      write(ends, `${shown(it, it.low[row])} to ${shown(it, it.high[row])}`);
    }
  }

  store.on("front", () => {
    const axes = store.sheets.coverage.filter((it) => it.style === "percent");
    lines = axes.map((it) => [it, el("strong"), el("span", { class: "ps-hint" })]);
    const line = ([{ title }, ...cells]) => el("p", {}, el("span", { title }, title), cells);
    fill(covered, el("h3", {}, "Measured coverage"), lines.map(line));
  });
  store.on("choice steering", move);
  const head = el("div", { class: "ps-slider-head" }, el("strong", {}, "Service level"), value);
  return el(
    "div",
    {},
    el("p", { class: "ps-hint" }, "Type the costs, or drag the share to cover."),
    el("div", { class: "ps-controls ps-costs" }, costFields(store, byCosts)),
    el("div", { class: "ps-slider", style: `--color:${store.front.colors.estimated}` }, head, input),
    odds,
    covered,
  );
}
