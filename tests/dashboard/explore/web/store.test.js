import assert from "node:assert/strict";
import test from "node:test";

import { Store } from "../../../../mol_core/page/web/state/store.js";
import { front, quantity } from "./front.js";

const RECALL = [quantity("all", [0.5, 0.6, 0.7, 0.8, 0.9], { higher: true })];
const atMost = (to, measure = "risk") => ({ kind: "lock", measure, axis: 0, from: -Infinity, to });
const replied = () => new Promise(setImmediate);

/** A store whose server always gives `reply`, and the topics that it emits from now on. */
function opened(reply = { key: 1, sheet: RECALL }) {
  const [asked, heard] = [[], []];
  const store = new Store(front(), { ask: async (request) => (asked.push(request), reply) });
  for (const topic of ["front", "axes", "choice", "settle"]) store.on(topic, () => heard.push(topic));
  heard.length = 0;
  return { store, asked, heard };
}

test("it opens on the opening model at equal weights", () => {
  const { store } = opened();
  assert.deepEqual([store.id, store.cutoff, store.scalarizer.weights], ["m2", null, [0.5, 0.5]]);
});

test("weighing picks a model without settling, and choosing one moves the weights", () => {
  const { store, heard } = opened();
  store.weigh({ weights: [1, 0] });
  assert.deepEqual([store.id, heard], ["m0", ["choice"]]);
  store.choose(3);
  assert.equal(heard.at(-1), "settle");
  store.weigh({});
  assert.equal(store.id, "m3");
});

test("a lock moves the choice inside, and holds until it is removed", () => {
  const [{ store }, limit] = [opened(), atMost(2)];
  store.constrain(null, limit);
  assert.deepEqual([store.id, store.locks.allowed], ["m1", [0, 1]]);
  store.weigh({ weights: [0, 1] });
  assert.equal(store.id, "m1");
  store.constrain(limit);
  store.weigh({});
  assert.equal(store.id, "m4");
});

test("a lock that nothing meets leaves the choice where it is", () => {
  const { store } = opened();
  store.constrain(null, atMost(0.5));
  assert.deepEqual([store.id, store.locks.allowed, store.meets(store.row)], ["m2", [], false]);
});

test("a cutoff is shown in a measure that depends on it, and obeys locks", () => {
  const { store } = opened();
  store.steerBy("cutoff");
  assert.deepEqual([store.id, store.measure], ["m2", "error_rate"]);
  store.cut(0.5);
  store.constrain(null, atMost(0.2, "error_rate"));
  assert.equal(store.id, "m2-at-0.25");
  store.weigh();
  assert.deepEqual([store.id, store.cutoff], ["m1", null]);
});

test("no tab changes the model, its cutoff or its weights, and each is found again", () => {
  for (const view of ["model=m2-at-0.25", "model=m1&weights=0.7,0.3", "model=m4"]) {
    const store = new Store(front({ view }), null);
    const [{ id }, weights] = [store, [...store.scalarizer.weights]];
    for (const tab of ["outcomes", "cutoff", "weights", "cutoff", "outcomes"]) {
      store.steerBy(tab);
      for (const own of [store, new Store(front({ view: store.view }), null)]) {
        assert.deepEqual([own.id, own.scalarizer.weights, own.steering], [id, weights, tab]);
      }
    }
  }
});

test("the measure on the screen stays until the wanted one arrives, which is asked for once", async () => {
  const { store, asked, heard } = opened();
  store.show("recall");
  store.server.need("recall");
  assert.deepEqual([store.measure, store.server.busy, asked.length], ["risk", true, 1]);
  await replied();
  assert.deepEqual([store.measure, store.server.busy, store.axes[0].sign], ["recall", false, -1]);
  assert.ok(heard.includes("axes"));
});

/** The front under a rule that the first two models keep, and the third with a cutoff. */
const ruled = (changes) =>
  front({
    rules: [{ text: "recall>=0.9 by a&b", quantity: RECALL[0] }],
    choices: [0, 1, 5],
    keeps: [1, 1, 0, 0, 0, 1, 0],
    ...changes,
  });

test("a new rule moves the choice inside, and weights and presets stay there", async () => {
  const { store, asked } = opened({ front: JSON.stringify(ruled()) });
  await store.server.decide(() => ({ rule: ["recall>=0.9 by a&b"] }));
  assert.equal(new URLSearchParams(asked[0].view).get("rule"), "recall>=0.9 by a&b");
  assert.deepEqual([store.id, store.steering], ["m2-at-0.25", "weights"]);
  store.weigh({ weights: [1, 0] });
  assert.equal(store.id, "m0");
  const preset = { model: "m4", weights: [0, 1], rule: "sum", scale: "raw" };
  assert.equal(store.rowOfPreset(preset), 5);
});

test("a rule that is refused changes nothing", async () => {
  const { store } = opened({ error: "No." });
  assert.equal(await store.server.decide(() => ({ rule: ["x"] })), false);
  assert.deepEqual([store.view, store.message.text, store.server.busy], ["model=m2", "No.", false]);
});

test("a view opens as it was left, also on a model that breaks its rule", () => {
  const store = new Store(ruled({ confidence: null }), null);
  store.show("error_rate");
  store.steerBy("outcomes");
  store.constrain(null, atMost(0.45, "error_rate"));
  store.choose(3);
  const again = new Store(ruled({ confidence: null, view: store.view }), null);
  assert.match(store.view, /confidence=none/);
  assert.deepEqual([again.view, again.id, again.locks.list], [store.view, "m3", store.locks.list]);
});

test("what makes no sense in a link is left out", () => {
  const view = "model=zz&show=constructor&lock=risk,7,0,1,lock&lock=risk,0,a,b,lock&steer=x";
  assert.equal(new Store(front({ view }), null).view, "model=m2");
});

test("an error is shown, and a reply about another version is dropped", async () => {
  const failing = opened({ error: "No." }).store;
  const stale = opened({ key: 0, sheet: RECALL }).store;
  for (const store of [failing, stale]) store.show("recall");
  await replied();
  assert.deepEqual([failing.wanted, failing.message.text, stale.measure], ["risk", "No.", "risk"]);
});

test("new models keep the choice by its id", () => {
  const { store, heard } = opened();
  store.choose(1);
  store.load({ ...front(), version: "v2", ids: ["new", "m0", "m2", "m1", "m4"] });
  assert.deepEqual([store.row, heard.includes("front")], [3, true]);
});
