// Solving exactly. The server adds models, and the page moves only to one that is allowed.

import { change } from "../format.js";
import { lowest, normalized, weighted } from "./picking.js";

// A gain below this share of the range is the solver's tolerance.
const NO_GAIN = 1e-9;

/** Locks on a risk or on its root become limits of the solve. */
function riskLimits(store) {
  const limits = store.front.objectives.map(() => null);
  for (const { measure, axis, to } of store.constraints) {
    const power = store.sheets[measure]?.[axis].power;
    if (power && to < Infinity) limits[axis] = Math.min(limits[axis] ?? Infinity, to ** power);
  }
  return limits;
}

/** The axis that the user is pushing against a lock or a rule, or null where the weights steer. */
function pushed(store) {
  const axis = Math.min(store.focus, store.axes.length - 1);
  if (store.isPair) return store.front.choices.includes(store.row) && store.weighed ? null : axis;
  const held = store.constraints.length + store.front.rules.length > 0;
  const free = !store.constraintOn("lock", axis);
  return store.steering === "outcomes" && held && free ? axis : null;
}

/** What to improve: `badness` of a row, the `rows` that count, and the weights to solve for. */
function goalOf(store) {
  const [axis, { measure }] = [pushed(store), store];
  if (axis === null) {
    const scalarizer = { ...store.scalarizer, weights: normalized(store.scalarizer.weights) };
    const range = scalarizer.scale === "range" ? 1 : Math.max(...store.front.span);
    const badness = (row) => weighted(store.front, scalarizer, row) / range;
    return { badness, rows: () => store.allowed, scalarizer, what: "these weights" };
  }
  const signed = (at, row) => store.sheets[measure][at].sign * store.sheets[measure][at].values[row];
  const { power, min, max, unit, title } = store.axes[axis];
  // Along a curve, the other measure may not get worse, except at the curve's end.
  const middle = store.isPair && store.row !== store.front.best[axis];
  const other = middle && signed(1 - axis, store.row);
  const weights = store.front.objectives.map((_, k) => Number(k === axis));
  return {
    badness: (row) => signed(axis, row) / (max - min || 1),
    rows: () => store.reach.filter((row) => !middle || signed(1 - axis, row) <= other),
    scalarizer: power && { weights, rule: "sum", scale: "raw" },
    what: `${unit} on ${title}`,
    pushing: true,
  };
}

function gains(store, from, to) {
  const changes = store.axes.map((it) => {
    const by = it.values[to] - it.values[from];
    return `${it.unit} on ${it.title} ${by < 0 ? "−" : "+"}${change(it, by)}`;
  });
  const basis = store.axes.every((it) => it.estimated) ? "By estimate" : "As measured";
  return `${basis}, against model ${store.front.ids[from]}: ${changes.join(", ")}.`;
}

export async function solve(store) {
  const [before, goal] = [store.id, goalOf(store)];
  const bounded = store.constraints.length + store.front.rules.length > 0;
  let reply = null;
  if (goal.scalarizer) {
    reply = await store.extend("solve", { ...goal.scalarizer, limits: riskLimits(store) });
    if (!reply) return;
  }
  if (store.id === before && !goal.rows().includes(store.rowOf(reply?.model))) {
    const better = store.front.ids.filter((_, row) => goal.badness(row) < goal.badness(store.row));
    reply = await store.extend("refine", { better });
    if (!reply) return;
  }
  if (store.id !== before) return store.say("The choice that you left is solved.");
  const from = store.row;
  const to = lowest(goal.rows().filter((row) => store.front.keeps[row]), goal.badness);
  const within = bounded ? " within the rules and locks" : "";
  if (to === null || !(goal.badness(from) - goal.badness(to) > NO_GAIN)) {
    return store.say(`Nothing to gain: no model${within} beats ${before} on ${goal.what}.`);
  }
  store.choose(to, false);
  if (!goal.pushing) store.scalarizer = goal.scalarizer;
  store.emit("choice", "settle");
  const lasts = reply.saved
    ? ""
    : " The study is read-only or cannot be saved here, so it lasts until this server stops.";
  const solved = `Model ${store.id} is solved for ${goal.what}${within}.`;
  store.say(`${solved} ${gains(store, from, to)}${lasts}`);
}
