// What the user has chosen, and who is told when it changes.
//
// A row is a cached model or, past the last model, a model with a cutoff: first those of the
// calibrated classifier, then those that the rules and the curve of two measures need.
// Topics: "choice" (every frame of a drag), "settle" (a release), "front" (new rows), "axes"
// (other values to show), "allowed" (rules, locks and brushes), "display", "steering", "pins",
// "costs", and "view" (something else that the address keeps).

import { amongPeers } from "../format.js";
import { byWeights, lowest, normalized, weightsOf } from "./picking.js";
import { parsed, queryOf } from "../view.js";

const numbers = (list) => list && Float64Array.from(list, (value) => value ?? NaN);
const upTo = (length, from = 0) => Array.from({ length }, (_, i) => from + i);

/** Adds `values`, which steer (estimates where there are any), and their range over `rows`. */
function prepared(quantity, rows) {
  const [estimated, measured, low, high] = ["estimated", "measured", "low", "high"].map((name) =>
    numbers(quantity[name]),
  );
  const values = estimated ?? measured;
  const finite = rows.map((row) => values[row]).filter(Number.isFinite);
  const [min, max] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 1];
  const sign = quantity.higher ? -1 : 1;
  return { ...quantity, estimated, measured, low, high, values, min, max, sign };
}

export class Store {
  #listeners = [];
  #fetching = new Set();
  // Stays on the screen while the wanted measure is being fetched.
  #shown = null;
  // The rows on the curve of two measures that the locks allow.
  #path = [];
  // Requests for other rows take turns, so that each starts from the last one's answer.
  #turn = Promise.resolve();

  /** `server` is null in the HTML report. */
  constructor(front, server) {
    this.server = server;
    this.closing = new AbortController();
    this.scalarizer = { weights: [], rule: "sum", scale: front.scale };
    // Each is {kind, measure, axis, from, to}: a lock or a brush on the values that steer.
    this.constraints = [];
    this.display = { log: false, zoom: null, measured: true };
    this.pins = [];
    this.#adopt(front);
    this.#restore();
    // Whether the user picked the model by hand, and whether by the weights.
    this.steered = this.id !== front.opening;
    this.weighed = false;
  }

  /** Takes over the view that the front was sent for. */
  #restore() {
    const { model, show, costs, locks, steer } = parsed(this.front.view, this.sheets);
    Object.assign(this, { costs, constraints: locks, wanted: show ?? this.front.measure });
    this.#filter();
    this.focus = Number(this.isPair);
    this.row = this.rowOf(model);
    const equal = { ...this.scalarizer, weights: this.front.objectives.map(() => 1) };
    const { opening } = this.front;
    if (this.row < 0) this.row = this.#named(opening, equal) ?? this.rowOf(opening);
    const cutting = this.#onlyByCutoff(this.row) || (steer === "cutoff" && this.#onSlider);
    const usual = ["weights", "outcomes"].includes(steer) ? steer : this.usualSteering;
    this.steering = cutting ? "cutoff" : usual;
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

  get usualSteering() {
    return this.front.levels ? "costs" : "weights";
  }

  get id() {
    return this.front.ids[this.row];
  }

  get cutoff() {
    return this.front.cutoffs[this.row];
  }

  get view() {
    return queryOf(this);
  }

  /** Whether the axes are two free measures, and not one measure's objectives. */
  get isPair() {
    return this.measure === "pair";
  }

  /** The rows that steering by outcome may reach. */
  get reach() {
    return this.isPair ? this.#path : this.allowed;
  }

  /** The rows that the axes have to hold. */
  get plotted() {
    return this.#spanning(this.measure);
  }

  #spanning(measure) {
    const { paths, choices } = this.front;
    return measure === "pair" ? paths.flat() : [...new Set([...this.models, ...choices])];
  }

  /** Whether the shown measure depends on a cutoff. Log loss and AUC do not. */
  get hasCutoffs() {
    const measure = this.front.measures.find((it) => it.key === this.measure);
    return this.cutoffRows.length > 0 && (measure?.cut ?? true);
  }

  get showsCutoffs() {
    return this.hasCutoffs && (this.display.cutoff || this.steering === "cutoff");
  }

  get #onSlider() {
    return this.cutoffRows.includes(this.row);
  }

  #onlyByCutoff(row) {
    const { choices, paths, best } = this.front;
    const has = (rows) => rows.includes(row);
    return has(this.cutoffRows) && ![choices, best, ...paths].some(has);
  }

  /** Why the chosen model's scores are not probabilities, if they are not. */
  get note() {
    return this.front.notes[this.front.noteOf[this.front.modelOf[this.row]]] ?? "";
  }

  get busy() {
    return this.#fetching.size > 0;
  }

  rowOf(id) {
    return this.front.ids.indexOf(id);
  }

  /** The same study with other rows. */
  load(front) {
    const id = this.id;
    this.#adopt(front);
    this.row = this.rowOf(id);
    if (this.row < 0) this.#restore();
    this.emit("front", "axes", "allowed", "choice");
    for (const key of [this.wanted, ...this.constraints.map((it) => it.measure)]) this.need(key);
  }

  #adopt(front) {
    this.models = upTo(front.offered);
    this.cutoffRows = upTo(front.calibrated, front.models);
    this.front = { ...front, objectives: amongPeers(front.objectives) };
    const ready = (rule) => ({ ...rule, quantity: prepared(rule.quantity, this.models) });
    this.front.rules = front.rules.map(ready);
    this.sheets = {};
    for (const [key, sheet] of Object.entries(front.sheets)) this.#addSheet(key, sheet);
    this.#filter();
  }

  #addSheet(key, sheet) {
    this.sheets[key] = amongPeers(sheet).map((it) => prepared(it, this.#spanning(key)));
  }

  /** The reply to a request that brings a front, after the earlier ones. `details` is lazy. */
  #inTurn(kind, details) {
    const request = Symbol(kind);
    this.#fetching.add(request);
    this.emit("busy");
    return (this.#turn = this.#turn.then(async () => {
      const reply = await this.ask(kind, details());
      this.#fetching.delete(request);
      this.emit("busy");
      return reply;
    }));
  }

  /** Has the server add models. */
  async extend(kind, details) {
    const reply = await this.#inTurn(kind, () => ({ ...details, view: this.view }));
    if (reply) this.load(JSON.parse(reply.front));
    return reply;
  }

  /** Other rules, confidence or axes, as `changes()` gives them. Returns whether that worked. */
  async decide(changes) {
    let asked;
    const reply = await this.#inTurn("decide", () => ({ view: queryOf(this, (asked = changes())) }));
    if (!reply) {
      // The fields go back to what is on the screen.
      this.emit("axes");
      return false;
    }
    if (asked.across) this.constraints = this.constraints.filter((it) => it.measure !== "pair");
    if (asked.show) [this.wanted, this.focus] = [asked.show[0], 1];
    this.load(JSON.parse(reply.front));
    if (this.weighed && !asked.across) this.weigh({});
    this.#obey();
    this.emit("settle");
    return true;
  }

  /** Goes to a pin: to the whole view in which it was made, or else to its model. */
  async open(model, view) {
    this.choose(this.rowOf(model));
    const same = !view || String(new URLSearchParams(view)) === this.view;
    if (same && this.id === model) return;
    const request = () => ({ view: view ?? queryOf(this, { model: [model] }) });
    const reply = await this.#inTurn("decide", request);
    if (!reply) return;
    this.#adopt(JSON.parse(reply.front));
    this.#restore();
    Object.assign(this, { steered: true, weighed: false });
    this.emit("front", "axes", "allowed", "steering", "choice", "settle");
  }

  /** Fetches a measure that takes time to work out, or that depends on the costs. */
  async need(key, again = false) {
    if (!again && (key in this.sheets || this.#fetching.has(key))) return;
    this.#fetching.add(key);
    this.emit("busy");
    const [{ front }, view] = [this, new URLSearchParams(this.front.view)];
    view.set("costs", `${this.costs.missed},${this.costs.alarm}`);
    const reply = await this.ask("measure", { measure: key, view: String(view) });
    const shown = this.axes;
    this.#fetching.delete(key);
    if (reply && front !== this.front) return this.need(key, true);
    if (!reply && this.wanted === key) this.wanted = this.measure;
    if (reply?.key === this.front.key) this.#addSheet(key, reply.sheet);
    this.#filter();
    this.emit("busy", "allowed", "choice", "view", this.axes !== shown && "axes");
  }

  /** Money is worked out again where it is in use, and else when it is next wanted. */
  setCosts(changes) {
    this.costs = { ...this.costs, ...changes };
    const used = [this.wanted, ...this.constraints.map((it) => it.measure)].includes("money");
    if (used && this.server) this.need("money", true);
    else if (this.server) delete this.sheets.money;
    this.emit("costs", "view");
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
    this.focus = Number(measure === "pair");
    if (measure in this.sheets) this.emit("axes", "choice");
    this.emit("view");
    this.need(measure);
  }

  steerBy(steering) {
    const leaving = steering !== "cutoff" && this.#onlyByCutoff(this.row);
    this.steering = steering;
    if (leaving) this.weigh({});
    if (steering === "cutoff" && !this.hasCutoffs) this.show("error_rate");
    if (steering === "cutoff" && !this.#onSlider) this.row = this.#nearestCutoff(0.5);
    this.emit("steering", "choice", "settle");
  }

  /** The calibrated model's row nearest to a cutoff, within the rules and locks if any is. */
  #nearestCutoff(cutoff) {
    const within = this.cutoffRows.filter((row) => this.meets(row));
    const away = (row) => Math.abs(this.front.cutoffs[row] - cutoff);
    return lowest(within.length ? within : this.cutoffRows, away);
  }

  cut(cutoff) {
    this.choose(this.#nearestCutoff(cutoff), false);
  }

  weigh(changes) {
    Object.assign(this.scalarizer, changes);
    const weights = normalized(this.scalarizer.weights);
    this.row = byWeights(this.front, { ...this.scalarizer, weights }, this.allowed) ?? this.row;
    if (changes.weights) this.steered = this.weighed = true;
    this.emit("choice");
  }

  /** Picks a row outright, and moves the weights to match. */
  choose(row, settle = true) {
    if (row === null || row < 0) return;
    Object.assign(this, { row, steered: true, weighed: false });
    this.#followRow();
    if (this.steering === "cutoff" ? !this.#onSlider : this.#onlyByCutoff(row)) {
      this.steerBy(this.#onSlider ? "cutoff" : "weights");
    }
    this.emit("choice");
    if (settle) this.emit("settle");
  }

  /** A preset's own model if that is allowed, or else what its scalarizer picks. */
  #named(model, scalarizer) {
    const row = this.rowOf(model);
    return this.allowed.includes(row) ? row : byWeights(this.front, scalarizer, this.allowed);
  }

  rowOfPreset(preset) {
    return this.#named(preset.model, preset);
  }

  chooseBest(axis) {
    const { sign, values } = this.axes[axis];
    const known = this.isPair && this.meets(this.front.best[axis]);
    this.focus = axis;
    this.choose(known ? this.front.best[axis] : lowest(this.reach, (row) => sign * values[row]));
    this.steered = !known;
  }

  #followRow() {
    const { front, scalarizer } = this;
    const weights = normalized(front.objectives.map(() => 1));
    const equal = byWeights(front, { ...scalarizer, weights }, front.choices) === this.row;
    scalarizer.weights = equal ? weights : weightsOf(front, scalarizer, front.modelOf[this.row]);
  }

  /** Replaces the constraint `old`, if any, by `next`, if any. */
  constrain(old, next) {
    this.constraints = this.constraints.filter((it) => it !== old).concat(next ?? []);
    this.#filter();
    this.emit("allowed");
    this.#obey();
    this.emit("settle");
  }

  constraintOn(kind, axis) {
    const here = (it) => it.kind === kind && it.measure === this.measure && it.axis === axis;
    return this.constraints.find(here);
  }

  withinLocks(row) {
    return this.constraints.every(({ measure, axis, from, to }) => {
      const value = this.sheets[measure]?.[axis].values[row];
      return value === undefined || (value >= from && value <= to);
    });
  }

  meets(row) {
    return Boolean(this.front.keeps[row]) && this.withinLocks(row);
  }

  #filter() {
    this.allowed = this.front.choices.filter((row) => this.withinLocks(row));
    this.#path = (this.front.paths[0] ?? []).filter((row) => this.withinLocks(row));
  }

  /** Moves to a model within the rules and locks, if the chosen one is outside. */
  #obey() {
    if (this.meets(this.row)) return this.emit("choice");
    if (this.steering === "cutoff") this.row = this.#nearestCutoff(this.cutoff);
    if (this.meets(this.row)) return this.emit("choice");
    this.weigh({});
    if (this.steering === "cutoff" && !this.#onSlider) this.steerBy("weights");
  }

  setDisplay(changes) {
    Object.assign(this.display, changes);
    this.emit("display");
  }
}
