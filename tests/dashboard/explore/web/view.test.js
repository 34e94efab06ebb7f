import assert from "node:assert/strict";
import test from "node:test";

import { Store } from "../../../../mol_core/page/web/state/store.js";
import { front, quantity } from "./front.js";

const opened = (view, changes) => new Store(front({ view, ...changes }), null);
const viewOf = (store) => decodeURIComponent(store.view);

// Two free measures, whose best models are the first and the last.
const PAIRED = {
  axes: [{ text: "recall" }, { text: "accuracy" }],
  paths: [[0, 2, 4], [0, 2, 4]],
  best: [0, 4],
  sheets: { ...front().sheets, pair: front().sheets.error_rate },
};

test("a query comes back whole", () => {
  for (const view of [
    "model=m2",
    "model=m1&weights=0.7000000000000001,0.29999999999999993",
    "model=m4&weights=1e-9,0.999999999&scalarizer=max&scale=raw&positive=yes",
    "model=m3&scale=excess&best=f1&show=error_rate&costs=5,1&steer=outcomes&push=1",
    "model=m1&weights=0.5,0.5&lock=risk,0,-Infinity,2.123456789012,lock",
  ]) {
    assert.equal(viewOf(opened(view)), view);
  }
});

test("weights are written while they pick the model", () => {
  const store = opened("");
  store.weigh({ weights: [0.7, 0.3], rule: "max", scale: "range" });
  assert.equal(viewOf(store), "model=m1&weights=0.7,0.3&scalarizer=max");
  store.cut(0.5);
  assert.doesNotMatch(store.view, /weights/);
  store.choose(3);
  assert.doesNotMatch(store.view, /weights=/);
  store.weigh({ scale: "raw" });
  assert.deepEqual(opened(store.view).scalarizer, store.scalarizer);
});

test("the model wins over the weights, which pick one only where none is named", () => {
  const store = opened("model=m4&weights=1,0");
  assert.deepEqual([store.id, store.scalarizer.weights, store.weighed], ["m4", [1, 0], true]);
  assert.equal(viewOf(opened("weights=3,0")), "model=m0&weights=1,0");
});

test("weights, scalarizers and scales that make no sense are left out", () => {
  for (const weights of ["", "1", "1,1,1", "0,0", "-1,2", "a,b", "Infinity,1"]) {
    assert.equal(opened(`model=m1&weights=${weights}&scalarizer=x&scale=y`).view, "model=m1");
  }
  assert.equal(opened("model=zz&weights=1,0").view, "model=m2");
  assert.equal(opened("model=zz&best=f1").view, "model=m2");
});

test("an axis is named as best at its best model, unless the weights picked that", () => {
  const store = opened("show=pair", PAIRED);
  const fields = () => ["best", "weights"].map((key) => new URLSearchParams(store.view).get(key));
  assert.deepEqual(fields(), [null, null]);
  store.chooseBest(1);
  assert.deepEqual(fields(), ["accuracy", null]);
  store.weigh({ weights: [0, 1] });
  assert.deepEqual([store.id, ...fields()], ["m4", null, "0,1"]);
});

test("a given best lasts as long as its model does, and the positive class for good", () => {
  const store = opened("model=m4&weights=0,1&best=f1&positive=no");
  store.choose(4);
  store.load(front({ ids: ["m4", "m1", "m2", "m3", "m0"] }));
  assert.equal(store.view, "model=m4&best=f1&positive=no");
  store.choose(1);
  store.choose(0);
  assert.equal(store.view, "model=m4&positive=no");
  const weighed = opened("model=m4&best=f1");
  weighed.weigh({ weights: [0, 1] });
  assert.equal(viewOf(weighed), "model=m4&weights=0,1");
});

test("a kept decision brings its whole view back", async () => {
  const ask = async ({ view }) => ({ front: JSON.stringify(front({ view })) });
  const store = new Store(front(), { ask });
  for (const view of ["model=m1&weights=0.8,0.2&scalarizer=max&scale=raw", "model=m1&best=f1"]) {
    await store.server.open(view);
    assert.equal(viewOf(store), view);
  }
});

test("no other model takes the place of a decision's that is gone", async () => {
  const ask = async ({ view }) => ({ front: JSON.stringify(front({ view })) });
  const store = new Store(front(), { ask });
  const before = store.view;
  await store.server.open("model=gone&scalarizer=max");
  assert.equal(store.view, before);
  assert.match(store.message.text, /no longer has model gone/);
});

test("a limit holds the model that meets it exactly, though its risk arrives rounded up", () => {
  const risk = [quantity("north", [1, 2.123457, 3, 5, 9]), front().sheets.risk[1]];
  const store = opened("lock=risk,0,-Infinity,2.12345678,lock", { sheets: { risk } });
  assert.deepEqual([store.id, store.locks.allowed], ["m1", [0, 1]]);
});
