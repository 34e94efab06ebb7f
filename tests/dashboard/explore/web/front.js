// A front small enough to work out by hand: five models, and two cutoffs after them.

const RISKS = [
  [1, 2, 3, 5, 9],
  [90, 50, 30, 20, 10],
];

export function quantity(title, values, more = {}) {
  const series = { estimated: values, measured: values, low: values, high: values };
  return { title, style: "number", higher: false, baselines: [], ...series, ...more };
}

// A cutoff changes no risk, so the last two rows repeat the third's.
const byRow = (values) => [...values, values[2], values[2]];

export const front = (changes = {}) => ({
  version: "v1",
  key: 1,
  view: "",
  ids: ["m0", "m1", "m2", "m3", "m4", "m2-at-0.25", "m2-at-0.5"],
  models: 5,
  offered: 5,
  calibrated: 2,
  modelOf: byRow([0, 1, 2, 3, 4]),
  cutoffs: [null, null, null, null, null, 0.25, 0.5],
  reviews: [null, null, null, null, null, null, null],
  objectives: [{ title: "north" }, { title: "south" }],
  risks: RISKS.map(byRow),
  // At each model's raw weights, its weighted sum is the lowest.
  weights: [byRow([0.99, 0.97, 0.9, 0.8, 0.5]), byRow([0.01, 0.03, 0.1, 0.2, 0.5])],
  ideal: [1, 10],
  span: [8, 80],
  scale: "range",
  opening: "m2",
  choices: [0, 1, 2, 3, 4],
  shifts: [0, 0, 0, 0, 0],
  keeps: [1, 1, 1, 1, 1, 1, 1],
  positive: null,
  rules: [],
  confidence: 0.9,
  axes: [],
  paths: [],
  best: [],
  measure: "risk",
  measures: [{ key: "risk", cut: false }],
  sheets: {
    risk: [quantity("north", byRow(RISKS[0])), quantity("south", byRow(RISKS[1]))],
    error_rate: [
      quantity("north", [0.1, 0.2, 0.3, 0.4, 0.5, 0.15, 0.35]),
      quantity("south", [0.5, 0.4, 0.3, 0.2, 0.1, 0.45, 0.25]),
    ],
  },
  ...changes,
});
