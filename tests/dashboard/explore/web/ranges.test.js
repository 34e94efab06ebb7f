import assert from "node:assert/strict";
import test from "node:test";

import * as ranges from "../../../../mol_core/page/web/plots/ranges.js";
import { Store } from "../../../../mol_core/page/web/state/store.js";
import { front, quantity } from "./front.js";

const rounded = (values) => values.map((value) => Number(value.toPrecision(9)));

function storeOf(values, more) {
  const sheets = { risk: [quantity("north", values, more), front().sheets.risk[1]] };
  return new Store({ ...front(), sheets }, null);
}

test("a scale maps there and back, and its ends exactly", () => {
  const [linear, log] = [false, true].map((isLog) => ranges.scaleOf([0.1, 1000], isLog));
  assert.deepEqual(rounded([linear.share(500.05), log.share(10), log.value(0.75)]), [0.5, 0.5, 100]);
  assert.deepEqual([-1, 0, 1, 2].map(log.value), [0.1, 0.1, 1000, 1000]);
  assert.equal(ranges.scaleOf([0, 10], true).share(5), 0.5);
  assert.equal(ranges.scaleOf([3, 3], false).share(3), 0);
});

test("ticks are round, inside the range and never negative", () => {
  assert.deepEqual(ranges.ticksOf([3, 31], false), [5, 10, 15, 20, 25, 30]);
  assert.deepEqual(rounded(ranges.ticksOf([-0.3, 0.7], false)), [0, 0.2, 0.4, 0.6]);
  assert.deepEqual(ranges.ticksOf([2, 50], true), [3, 10, 30]);
  assert.deepEqual(ranges.ticksOf([2, 5000], true), [10, 100, 1000]);
});

test("a far corner opens hidden, unless it is chosen or the user says otherwise", () => {
  assert.equal(ranges.zoomed(storeOf([1, 2, 3, 5, 9])), false);
  const store = storeOf([1, 2, 3, 5, 900]);
  const inView = () => ranges.rowsInView(store, [store.axes[0]]);
  assert.deepEqual(inView(), [0, 1, 2, 3]);
  store.choose(4);
  assert.deepEqual(inView(), [0, 1, 2, 3, 4]);
  store.choose(2);
  store.setDisplay({ zoom: false });
  assert.deepEqual(inView(), [0, 1, 2, 3, 4]);
});

test("an axis holds what is drawn, with a margin", () => {
  const store = storeOf([1, 2, 3, 5, 9], { high: [2, 3, 4, 6, 11], baselines: [{ value: 101 }] });
  const extent = () => ranges.extent(store, store.axes[0], store.front.modelRows);
  assert.deepEqual(rounded(extent().range), [0.4, 11.6]);
  store.setDisplay({ measured: false });
  assert.deepEqual(rounded(extent().range), [0.52, 9.48]);
  store.setDisplay({ baselines: true });
  assert.deepEqual(rounded(extent().range), [-5, 107]);
});

test("a log axis skips zeros", () => {
  const store = storeOf([0, 1, 3, 5, 100]);
  store.setDisplay({ log: true, zoom: false });
  const { log, range } = ranges.extent(store, store.axes[0], store.front.modelRows);
  assert.deepEqual([log, ...rounded(range.map(Math.log10))], [true, -0.12, 2.12]);
});
