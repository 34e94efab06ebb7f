// Limits typed in the units shown, and the list of everything that rules models out.

import { button, checkbox, el, field, fill, offer, select, set, write } from "./dom.js";
import { capitalized, count, plural, shown } from "./format.js";

const measureOf = (store, key) => store.front.measures.find((it) => it.key === key);

function sentence(store, constraint) {
  const { kind, measure, axis, series, from, to } = constraint;
  const sheet = store.sheets[measure];
  if (!sheet) return `Working out ${measureOf(store, measure).label}…`;
  const own = sheet.filter((it) => it.own);
  const quantity = axis === null ? own[0] : sheet[axis];
  const several = axis === null && own.length > 1;
  const what = several && own.some((it) => it.unit !== quantity.unit);
  const unit = what ? measureOf(store, measure).label.toLowerCase() : quantity.unit;
  const basis = kind !== "limit" && quantity.estimated ? "estimated" : "measured";
  const [least, most] = [from, to].map((value) => shown(quantity, value));
  const open = from === -Infinity ? `at most ${most}` : `at least ${least}`;
  const bounds = Number.isFinite(from + to) ? `from ${least} to ${most}` : open;
  const caution = series === "low" || series === "high" ? ", at the cautious end" : "";
  const where = several ? "everywhere" : `on ${quantity.title}`;
  return capitalized(`${basis} ${unit} ${bounds} ${where}${caution}`);
}

/** What the last constraint could still ask for, given the earlier ones. */
function reachable(store) {
  const last = store.constraints.at(-1);
  const sheet = store.sheets[last.measure];
  const rows = store.models.filter((row) => store.meets(row, store.constraints.slice(0, -1)));
  const sign = last.to === Infinity ? -1 : 1;
  const worst = (row) => Math.max(...store.tested(last).map((values) => sign * values[row]));
  const best = sign * Math.min(...rows.map(worst).filter(Number.isFinite));
  if (last.kind !== "limit" || !sheet || !Number.isFinite(best)) return "";
  const quantity = last.axis === null ? sheet.find((it) => it.own) : sheet[last.axis];
  return ` The best within reach is ${shown(quantity, best)}.`;
}

export function constraintList(store) {
  const node = el("div", { class: "ps-constraints", role: "status" });
  store.on("allowed", () => {
    node.hidden = store.constraints.length === 0;
    if (node.hidden) return fill(node);
    const items = store.constraints.map((it) => {
      const text = sentence(store, it);
      const remove = button("×", () => store.constrain(it), { "aria-label": `Remove: ${text}` });
      return el("li", {}, el("span", {}, text), remove);
    });
    const left = store.allowed.length;
    const summary = left
      ? `${count(left)} of ${plural(store.models.length, "model")} left.`
      : `No model meets all of these.${reachable(store)}`;
    fill(node, el("ul", {}, items), el("p", { class: left ? "ps-hint" : "ps-alarm" }, summary));
  });
  return node;
}

/** Its controls are built once: the server's reply may arrive while a number is being typed. */
export function limitForm(store) {
  // The list follows the measure on the screen until the user has picked one.
  let picked = null;
  const options = store.front.measures.map((it) => [it.key, it.label]);
  const measures = select(options, store.measure, (measure) => {
    picked = measure;
    render();
    store.need(measure);
  });
  const amount = el("input", { type: "number", step: "any", min: 0, required: true });
  const place = el("select");
  const [amountField, where] = [field("", amount), el("div", {}, field("Where", place))];
  const caution = checkbox("Even at the cautious end of its 95% interval", false, () => {});
  const add = el("button", { type: "submit" }, "Add limit");
  const controls = [field("Limit on", measures), amountField, where, caution, add];
  const form = el("form", { class: "ps-limit" }, controls);

  function render() {
    const key = (measures.value = picked ?? store.measure);
    const { higher, percent } = measureOf(store, key);
    write(amountField.firstChild, `${higher ? "At least" : "At most"}${percent ? " (%)" : ""}`);
    set(amount, { max: percent && 100 });
    const sheet = store.sheets[key];
    const places = (sheet ?? []).flatMap((it, axis) => (it.own ? [[axis, it.title]] : []));
    // While the sheet is on its way the field keeps its room, so that the button does not jump.
    if (sheet) where.hidden = places.length < 2;
    offer(place, [["", "everywhere"], ...places]);
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { higher, percent } = measureOf(store, measures.value);
    const bound = amount.valueAsNumber / (percent ? 100 : 1);
    store.constrain(null, {
      kind: "limit",
      measure: measures.value,
      axis: place.value === "" ? null : Number(place.value),
      series: caution.control.checked ? (higher ? "low" : "high") : "measured",
      from: higher ? bound : -Infinity,
      to: higher ? Infinity : bound,
    });
    amount.value = "";
  });
  store.on("axes busy", render);
  return el("details", { class: "ps-fold" }, el("summary", {}, "Set a limit"), form);
}
