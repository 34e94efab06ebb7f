// Solving exactly. The server adds models, and the page moves only to one that is allowed.

import { signedChange } from "../format.js";
import { lowest, normalized, weighted } from "./picking.js";

// A gain below this share of the range is the solver's tolerance.
const NO_GAIN = 1e-9;

/** Locks on a risk or on its root become limits of the solve. */
function riskLimits(store) {
  const limits = store.front.objectives.map(() => null);
  for (const { measure, axis, to } of store.locks.list) {
    const power = store.front.sheets[measure]?.[axis].power;
    if (power && to < Infinity) limits[axis] = Math.min(limits[axis] ?? Infinity, to ** power);
  }
  return limits;
}

const isBounded = ({ locks, front }) => locks.list.length + front.rules.length > 0;

/** The axis that the user is pushing against a lock or a rule, or null where the weights steer. */
function pushed(store) {
  const axis = Math.min(store.focus, store.axes.length - 1);
  if (store.isPair) return store.front.choices.includes(store.row) && store.weighed ? null : axis;
  const free = !store.locks.find("lock", store.measure, axis);
  return store.steering === "outcomes" && isBounded(store) && free ? axis : null;
}

/** What to improve: `badness` of a row, the `rows` that count, and the weights to solve for. */
function goalOf(store) {
  const [axis, { measure }] = [pushed(store), store];
  if (axis === null) {
    const scalarizer = { ...store.scalarizer, weights: normalized(store.scalarizer.weights) };
    const range = scalarizer.scale === "range" ? 1 : Math.max(...store.front.span);
    const badness = (row) => weighted(store.front, scalarizer, row) / range;
    return { badness, rows: () => store.locks.allowed, scalarizer, what: "these weights" };
  }
  // The sheet is looked up anew, since solving brings another.
  const sheet = () => store.front.sheets[measure];
  const signed = (at, row) => sheet()[at].sign * sheet()[at].values[row];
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
  const changes = store.axes.map((axis) => {
    const by = axis.values[to] - axis.values[from];
    return `${axis.unit} on ${axis.title} ${signedChange(axis, by, axis.values[from])}`;
  });
  const basis = store.estimated ? "By estimate" : "As measured";
  return `${basis}, against model ${store.front.ids[from]}: ${changes.join(", ")}.`;
}

export async function solve(store) {
  const [before, goal] = [store.id, goalOf(store)];
  let reply = null;
  if (goal.scalarizer) {
    reply = await store.server.extend("solve", { ...goal.scalarizer, limits: riskLimits(store) });
    if (!reply) return;
  }
  if (store.id === before && !goal.rows().includes(store.front.rowOf(reply?.model))) {
    const better = store.front.ids.filter((_, row) => goal.badness(row) < goal.badness(store.row));
    reply = await store.server.extend("refine", { better });
    if (!reply) return;
  }
  if (store.id !== before) return store.say("The choice that you left is solved.");
  const from = store.row;
  const to = lowest(goal.rows().filter((row) => store.front.keeps[row]), goal.badness);
  const within = isBounded(store) ? " within the rules and locks" : "";
  if (to === null || !(goal.badness(from) - goal.badness(to) > NO_GAIN)) {
    return store.say(`Nothing to gain: no model${within} beats ${before} on ${goal.what}.`);
  }
  store.choose(to, false);
  if (!goal.pushing) Object.assign(store, { scalarizer: goal.scalarizer, weighed: true });
  store.emit("choice", "settle");
  const lasts = reply.saved
    ? ""
    : " The study is read-only or cannot be saved here, so it lasts until this server stops.";
  const solved = `Model ${store.id} is solved for ${goal.what}${within}.`;
  store.say(`${solved} ${gains(store, from, to)}${lasts}`);
}
