// What the user has chosen, and who is told when it changes.
//
// A row is a cached model or, past the last model, a cutoff of the calibrated classifier.
// Topics: "choice" (every frame of a drag), "settle" (a release), "front" (new models), "axes"
// (other values to show), "allowed" (locks, brushes and limits), "display", "steering" and "pins".

import { amongPeers } from "./format.js";
import { byWeights, lowest, normalized, weightsOf } from "./picking.js";

const numbers = (list) => list && Float64Array.from(list, (value) => value ?? NaN);

/** Adds `values`, which steer (estimates where there are any), and their range over the models. */
function prepared(quantity, models) {
  const [estimated, measured, low, high] = ["estimated", "measured", "low", "high"].map((name) =>
    numbers(quantity[name]),
  );
  const values = estimated ?? measured;
  const finite = values.subarray(0, models).filter(Number.isFinite);
  const [min, max] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 1];
  const sign = quantity.higher ? -1 : 1;
  return { ...quantity, estimated, measured, low, high, values, min, max, sign };
}

export class Store {
  #listeners = [];
  #fetching = new Set();
  // Stays on the screen while the wanted measure is being fetched.
  #shown = null;

  /** `server` is null in the HTML report. */
  constructor(front, server) {
    this.server = server;
    this.closing = new AbortController();
    this.scalarizer = { weights: [], rule: "sum", scale: front.scale };
    this.steering = "weights";
    this.wanted = front.measure;
    this.costs = { missed: 1, alarm: 1 };
    // Each is {kind, measure, axis, series, from, to}; without an axis it holds for all of them.
    this.constraints = [];
    this.display = { log: false, zoom: null, measured: true };
    this.focus = 0;
    this.pins = [];
    this.#adopt(front);
    this.row = this.rowOf(front.opening);
    this.#followRow();
  }

  on(topics, listener) {
    this.#listeners.push([topics.split(" "), listener]);
    listener();
  }

  emit(...topics) {
    for (const [heard, listener] of this.#listeners) {
      if (topics.some((topic) => heard.includes(topic))) listener();
    }
  }

  get measure() {
    return [this.wanted, this.#shown, this.front.measure].find((key) => key in this.sheets);
  }

  get axes() {
    return this.sheets[this.measure];
  }

  get id() {
    return this.front.ids[this.row];
  }

  get cutoff() {
    return this.front.cutoffs[this.row - this.front.models] ?? null;
  }

  /** Whether the shown measure depends on a cutoff. Log loss and AUC do not. */
  get hasCutoffs() {
    return this.axes.every((it) => it.values.length > this.front.models);
  }

  get showsCutoffs() {
    return this.hasCutoffs && (this.display.cutoff || this.steering === "cutoff");
  }

  get cutoffRows() {
    return this.front.cutoffs.map((_, i) => this.front.models + i);
  }

  /** Why the chosen model's scores are not probabilities, if they are not. */
  get note() {
    return this.front.notes[this.front.noteOf[this.row]] ?? "";
  }

  get busy() {
    return this.#fetching.size > 0;
  }

  rowOf(id) {
    return this.front.ids.indexOf(id);
  }

  /** The same study with more models. */
  load(front) {
    const id = this.id;
    this.#adopt(front);
    this.row = this.rowOf(id);
    if (this.row < 0) this.choose(this.rowOf(front.opening), false);
    this.emit("front", "axes", "allowed", "choice");
    for (const key of [this.wanted, ...this.constraints.map((it) => it.measure)]) this.need(key);
  }

  #adopt(front) {
    this.front = { ...front, objectives: amongPeers(front.objectives) };
    this.sheets = {};
    for (const [key, sheet] of Object.entries(front.sheets)) this.#addSheet(key, sheet);
    this.models = Array.from({ length: front.offered }, (_, row) => row);
    this.#filter();
  }

  #addSheet(key, sheet) {
    this.sheets[key] = amongPeers(sheet).map((it) => prepared(it, this.front.models));
  }

  /** Fetches a measure that takes time to work out, or that depends on the costs. */
  async need(key, again = false) {
    if (!again && (key in this.sheets || this.#fetching.has(key))) return;
    this.#fetching.add(key);
    this.emit("busy");
    const reply = await this.ask("measure", { measure: key, costs: this.costs });
    const shown = this.axes;
    this.#fetching.delete(key);
    if (!reply && this.wanted === key) this.wanted = this.measure;
    if (reply?.version === this.front.version) this.#addSheet(key, reply.sheet);
    this.#filter();
    this.emit("busy", "allowed", this.axes !== shown && "axes");
    this.#obey();
  }

  /** The server's reply, or null once its error is on the screen. */
  async ask(kind, details) {
    const reply = await this.server.ask({ kind, ...details });
    if (reply.error) this.say(reply.error, "error");
    return reply.error ? null : reply;
  }

  say(text, tone = "info") {
    this.message = text && { text, tone, id: this.id };
    this.emit("message");
  }

  show(measure) {
    this.#shown = this.measure;
    this.wanted = measure;
    this.focus = 0;
    if (measure in this.sheets) this.emit("axes", "choice");
    this.need(measure);
  }

  steerBy(steering) {
    const leaving = steering !== "cutoff" && this.cutoff !== null;
    this.steering = steering;
    if (leaving) this.weigh({});
    if (steering === "cutoff" && !this.hasCutoffs) this.show("error_rate");
    if (steering === "cutoff" && this.cutoff === null) {
      this.row = this.front.models + this.front.cutoffs.indexOf(0.5);
    }
    this.emit("steering", "choice", "settle");
  }

  weigh(changes) {
    Object.assign(this.scalarizer, changes);
    const weights = normalized(this.scalarizer.weights);
    const row = byWeights(this.front, { ...this.scalarizer, weights }, this.allowed);
    this.row = row ?? (this.cutoff === null ? this.row : this.rowOf(this.front.opening));
    this.emit("choice");
  }

  /** Picks a row outright, and moves the weights to match. */
  choose(row, settle = true) {
    if (row === null || row < 0) return;
    this.row = row;
    this.#followRow();
    if ((this.cutoff !== null) !== (this.steering === "cutoff")) {
      this.steerBy(this.cutoff === null ? "weights" : "cutoff");
    }
    this.emit("choice");
    if (settle) this.emit("settle");
  }

  #followRow() {
    if (this.cutoff !== null) return;
    const { front, scalarizer } = this;
    const weights = normalized(front.objectives.map(() => 1));
    const equal = byWeights(front, { ...scalarizer, weights }, this.models) === this.row;
    scalarizer.weights = equal ? weights : weightsOf(front, scalarizer, this.row);
  }

  /** Replaces the constraint `old`, if any, by `next`, if any. */
  constrain(old, next) {
    this.constraints = this.constraints.filter((it) => it !== old).concat(next ?? []);
    this.#filter();
    this.emit("allowed");
    if (next) this.need(next.measure);
    this.#obey();
  }

  constraintOn(kind, axis) {
    const here = (it) => it.kind === kind && it.measure === this.measure && it.axis === axis;
    return this.constraints.find(here);
  }

  /** The arrays that a constraint tests. */
  tested({ measure, axis, series }) {
    const sheet = this.sheets[measure] ?? [];
    const quantities = axis === null ? sheet.filter((it) => it.own) : sheet.slice(axis, axis + 1);
    return quantities.map((quantity) => quantity[series]);
  }

  meets(row, constraints = this.constraints) {
    return constraints.every((it) =>
      this.tested(it).every((values) => values[row] >= it.from && values[row] <= it.to),
    );
  }

  #filter() {
    this.allowed = this.models.filter((row) => this.meets(row));
  }

  /** Moves to a model within the constraints, if the chosen one is outside. */
  #obey() {
    if (this.meets(this.row)) return this.emit("choice");
    if (this.cutoff === null) this.weigh({});
    else {
      const within = this.cutoffRows.filter((row) => this.meets(row));
      this.row = lowest(within, (row) => Math.abs(row - this.row)) ?? this.row;
    }
    this.emit("choice", "settle");
  }

  setDisplay(changes) {
    Object.assign(this.display, changes);
    this.emit("display");
  }
}
