// The price of the next step, as a sentence.

import { el, write } from "../dom.js";
import { brief, capitalized, change, plural } from "../format.js";
import { nextStep, worsening } from "../state/picking.js";

// A sentence stays readable with this many objectives named; the rest are counted.
const NAMED = 2;
// Where lower is better, and where higher is.
const BETTER = { number: ["less", "more"], percent: ["lower", "higher"], count: ["fewer", "more"] };

const both = (quantity) => `${quantity.unit} on ${brief(quantity, 28)}`;
const asMeasured = (quantity) => ({ ...quantity, values: quantity.measured });

function sentence(store) {
  const { axes, row, estimated } = store;
  const axis = Math.min(store.focus, axes.length - 1);
  const quantity = axes[axis];
  const cutting = store.steering === "cutoff";
  if (cutting && !store.hasCutoffs) return "A cutoff does not change this measure.";
  const rows = cutting ? store.front.cutoffRows.filter((other) => store.meets(other)) : store.reach;
  const next = nextStep(axes, axis, row, rows);
  const bounds = [store.front.rules.length && "rules", store.locks.list.length && "locks"];
  const within = bounds.some(Boolean) ? ` within the ${bounds.filter(Boolean).join(" and ")}` : "";
  if (next === null) return `No model${within} does better in ${both(quantity)}.`;

  const by = (other) => change(other, other.values[next] - other.values[row]);
  const gain = `${by(quantity)} ${BETTER[quantity.style][+quantity.higher]} ${both(quantity)}`;
  const worse = (other) => worsening(other, next, row);
  const harmed = (among) =>
    among.filter((other) => worse(other) > 0).sort((a, b) => worse(b) - worse(a));
  // More recall can cost nobody any recall. Its price is then in the other kind of mistake.
  const mistakes = estimated ? [] : (store.front.sheets.error_rate ?? []).map(asMeasured);
  const losers = [axes, mistakes].map(harmed).find((among) => among.length > 0) ?? [];
  const costs = losers
    .slice(0, NAMED)
    .map((other) => `${by(other)}${other.style === "percent" ? " of" : ""} ${both(other)}`);
  const rest = losers.length > NAMED ? `, and less on ${plural(losers.length - NAMED, "other")}` : "";
  const cost = costs.length ? costs.join(" and ") + rest : "nothing on these axes";
  const basis = estimated ? "by estimate" : "as measured";
  const helped = axes.filter((other) => other !== quantity && worse(other) < 0);
  const who = helped.length === 1 ? both(helped[0]) : `${helped.length} other axes`;
  const bonus = helped.length ? ` It also improves ${who}.` : "";
  return capitalized(`${basis}, ${gain} costs ${cost}.${bonus}`);
}

export function price(store) {
  const node = el("p", { class: "ps-price" });
  store.on("choice axes allowed", () => write(node, sentence(store)));
  // It never shrinks, or what is below it would jump during a drag.
  const grown = ([{ borderBoxSize }]) => (node.style.minHeight = `${borderBoxSize[0].blockSize}px`);
  new ResizeObserver(grown).observe(node);
  window.addEventListener("resize", () => (node.style.minHeight = ""), store.closing);
  return node;
}
