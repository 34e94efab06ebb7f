import assert from "node:assert/strict";
import test from "node:test";

import * as format from "../../../../mol_core/page/web/format.js";

const range = (min, max, style = "number") => ({ min, max, style });

test("a value has three digits, and more where the whole front differs only in those", () => {
  assert.equal(format.shown(range(1, 9), 3.14159), "3.14");
  assert.equal(format.shown(range(1000, 9000), 3141.59), "3,142");
  assert.equal(format.shown(range(3.141, 3.149), 3.14159), "3.1416");
  assert.equal(format.shown(range(1e-9, 9e-9), 3.14159e-9), "3.142e-9");
});

test("shares, counts and undefined values", () => {
  assert.equal(format.shown(range(0, 1, "percent"), 0.1234), "12.3%");
  assert.equal(format.shown(range(0, 1, "percent"), 0.0004), "0.04%");
  assert.equal(format.shown(range(0, 2000, "count"), 1234.4), "1,234");
  assert.equal(format.shown(range(0, 1), NaN), "n/a");
  assert.deepEqual([1, 1200].map((n) => format.plural(n, "model")), ["1 model", "1,200 models"]);
});

test("an estimate is marked, and a measurement is not", () => {
  assert.equal(format.steering({ ...range(1, 9), estimated: [] }, 2), "≈ 2.00");
  assert.equal(format.steering(range(1, 9), 2), "2.00");
  assert.equal(format.steering({ ...range(1, 9), estimated: [] }, NaN), "n/a");
});

test("a change has two digits and no sign", () => {
  assert.equal(format.change(range(0, 1, "percent"), -0.0123), "1.2 points");
  assert.equal(format.change(range(0, 99, "count"), -12.4), "12");
  assert.equal(format.change(range(0, 99, "count"), 0.456), "0.46");
  assert.equal(format.change(range(0, 1e6), 12345), "12,000");
});

test("a slight change is a share, and no row of zeros", () => {
  const said = (by) => format.signedChange(range(1, 9), by, 2);
  assert.deepEqual([-0.25, 0.001, -0.00001, 0].map(said), ["−0.25", "+0.05%", "−0.01% or less", "unchanged"]);
  assert.equal(format.change(range(0, 1e-4), 0.00001), "1.0e-5");
});

test("ticks have no trailing zeros", () => {
  assert.equal(format.tickText(range(0, 1), 0.1 + 0.2), "0.3");
  assert.equal(format.tickText(range(0, 1, "percent"), 0.25), "25%");
  assert.equal(format.tickText(range(0, 1e6), 250_000), "250K");
});

test("long names keep the words that tell them apart", () => {
  const title = (wing) => `University Teaching Hospital, ${wing} wing, Intensive Care`;
  const peers = format.amongPeers(["east", "west"].map((wing) => ({ title: title(wing) })));
  const expected = ["University … east … Care", "University … west … Care"];
  assert.deepEqual(peers.map((peer) => format.brief(peer, 24)), expected);
  assert.equal(format.brief({ title: "abcdefghijklmnop" }, 8), "abc…mnop");
});
