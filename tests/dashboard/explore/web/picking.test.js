import assert from "node:assert/strict";
import test from "node:test";

import * as picking from "../../../../mol_core/page/web/state/picking.js";
import { front } from "./front.js";

const ALL = [0, 1, 2, 3, 4];
const axis = (values, sign = 1) => ({ values, sign, min: Math.min(...values), max: Math.max(...values) });
const AXES = front().risks.map((values) => axis(values));
const pick = (weights, rule, scale, rows = ALL) =>
  picking.byWeights(front(), { weights, rule, scale }, rows);

test("weights sum to one, and all zeros mean equal ones", () => {
  assert.deepEqual(picking.normalized([1, 3]), [0.25, 0.75]);
  assert.deepEqual(picking.normalized([0, 0]), [0.5, 0.5]);
});

test("the first of the lowest wins, and an undefined score never does", () => {
  assert.equal(picking.lowest([0, 1, 2, 3], (row) => [NaN, 2, 1, 1][row]), 2);
  assert.equal(picking.lowest([0], () => NaN), null);
});

test("each rule and scale picks its own model", () => {
  assert.equal(pick([0.5, 0.5], "sum", "raw"), 4);
  assert.equal(pick([0.5, 0.5], "sum", "range"), 2);
  assert.equal(pick([0.8, 0.2], "max", "raw"), 3);
  assert.equal(pick([0.95, 0.05], "max", "raw"), 1);
  assert.equal(pick([0.95, 0.05], "max", "excess"), 2);
  assert.equal(pick([1, 0], "max", "raw"), 0);
});

test("only the allowed rows are picked", () => {
  assert.equal(pick([0.5, 0.5], "sum", "range", [0, 3]), 3);
  assert.equal(pick([0.5, 0.5], "sum", "range", []), null);
});

test("a model's own weights pick it again", () => {
  for (const rule of ["sum", "max"]) {
    for (const scale of ["range", "excess", "raw"]) {
      const again = ALL.map((row) => pick(picking.weightsOf(front(), { rule, scale }, row), rule, scale));
      assert.deepEqual(again, ALL, `${rule} on ${scale}`);
    }
  }
});

test("a dragged outcome lands near its target, and at the very end beyond it", () => {
  assert.equal(picking.byOutcome(AXES, 0, 4.8, 2, ALL), 3);
  assert.equal(picking.byOutcome(AXES, 0, -5, 2, ALL), 0);
  assert.equal(picking.byOutcome(AXES, 0, -5, 2, [2, 3]), 2);
  assert.equal(picking.byOutcome(AXES, 0, 1, 2, []), null);
});

test("of two models at the target, the one that disturbs the others less wins", () => {
  const axes = [axis([5, 1, 1, 0]), axis([5, 9, 6, 9]), axis([5, 4, 6, 9])];
  assert.equal(picking.byOutcome(axes, 0, 1, 0, [0, 1, 2, 3]), 2);
});

test("a step always moves, in the direction that is better", () => {
  assert.equal(picking.stepped(AXES, 0, 1, 1e-6, 3, ALL), 4);
  assert.equal(picking.nextStep(AXES, 0, 2, ALL), 1);
  assert.equal(picking.nextStep(AXES, 0, 0, ALL), null);
  assert.equal(picking.nextStep([axis(AXES[0].values, -1), AXES[1]], 0, 2, ALL), 3);
  assert.equal(picking.worsening(AXES[1], 1, 2), 0.25);
});
