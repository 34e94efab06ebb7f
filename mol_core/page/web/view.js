// What the page shows, as the query of an address. mol_core/dashboard/explore/view.py reads it.

export const KEYS = ["model", "rule", "confidence", "show", "across", "up", "costs", "lock", "steer"];

const CONFIDENCE = 0.9;

/** Only what differs from the opening page is written. `changes` replace keys by lists. */
export function queryOf(store, changes = {}) {
  const { front, costs } = store;
  const unless = (value, usual) => (value === usual ? [] : [value]);
  const fields = {
    model: [store.id],
    rule: front.rules.map((it) => it.text),
    confidence: unless(front.confidence ?? "none", CONFIDENCE),
    show: unless(store.wanted, front.measure),
    across: front.axes.slice(0, 1).map((it) => it.text),
    up: front.axes.slice(1).map((it) => it.text),
    costs: unless(`${costs.missed},${costs.alarm}`, "1,1"),
    lock: store.constraints.map((it) => String([it.measure, it.axis, it.from, it.to, it.kind])),
    steer: unless(store.steering, store.usualSteering),
    ...changes,
  };
  const pairs = KEYS.flatMap((key) => fields[key].map((value) => [key, value]));
  return String(new URLSearchParams(pairs));
}

/** The parts of a query that the browser keeps. What makes no sense on this front is left out. */
export function parsed(query, sheets) {
  const fields = new URLSearchParams(query);
  const [missed, alarm] = (fields.get("costs") ?? "1,1").split(",").map(Number);
  const locks = fields.getAll("lock").map((text) => {
    const [measure, axis, from, to, kind] = text.split(",");
    return { kind, measure, axis: Number(axis), from: Number(from), to: Number(to) };
  });
  const known = (measure) => Object.hasOwn(sheets, measure);
  return {
    model: fields.get("model"),
    show: known(fields.get("show")) ? fields.get("show") : null,
    costs: { missed, alarm },
    locks: locks.filter((it) => known(it.measure) && sheets[it.measure][it.axis] && it.from <= it.to),
    steer: fields.get("steer"),
  };
}
