// What the user has chosen: the model, how it is steered, and what it is shown in.

import { parsed, queryOf } from "../view.js";
import { Events } from "./events.js";
import { Front } from "./front.js";
import { Locks } from "./locks.js";
import { byWeights, lowest, normalized, weightsOf } from "./picking.js";
import { Requests } from "./requests.js";

export const UNTOUCHED = "Untouched";

export class Store extends Events {
  closing = new AbortController();
  display = { log: false, zoom: null, measured: true };
  decisions = [];
  // Stays on the screen while the wanted measure is being fetched.
  #shown = null;

  /** `channel` is null in the HTML report, and so is `server`. */
  constructor(sent, channel) {
    super();
    this.server = channel && new Requests(this, channel);
    this.front = new Front(sent);
    this.#restore();
    // `steered` is whether the user picked the model by hand, and `weighed` whether by the weights.
    this.steered = this.weighed || this.id !== sent.opening;
  }

  /** Takes over the view that the front was sent for. */
  #restore() {
    const { front } = this;
    const { model, weights, rule, scale, locks, steer, ...kept } = parsed(front);
    Object.assign(this, kept, { weighed: Boolean(weights) });
    this.scalarizer = { weights: weights ?? front.objectives.map(() => 1), rule, scale };
    this.setLocks(locks);
    const unnamed = this.rowOfPreset({ ...this.scalarizer, model: !weights && front.opening });
    this.row = model ? front.rowOf(model) : (unnamed ?? front.rowOf(front.opening));
    this.steering = steer ?? this.usualSteering;
    if (!weights) this.#followRow();
  }

  /** The same study with other rows. */
  load(sent) {
    const { id } = this;
    this.front = new Front(sent);
    this.setLocks(this.locks.list);
    this.row = this.front.rowOf(id);
    if (this.row < 0) this.#restore();
    else if (!this.weighed) this.#followRow();
    this.emit("front", "axes", "allowed", "choice");
    for (const measure of this.measuresInUse) this.server?.need(measure);
  }

  /** The same study in the view that these rows were sent for. */
  reopen(sent) {
    this.front = new Front(sent);
    this.#restore();
    this.steered = true;
    this.emit("front", "axes", "allowed", "steering", "choice", "settle");
  }

  get view() {
    return queryOf(this);
  }

  get id() {
    return this.front.ids[this.row];
  }

  /** The chosen model's row without its cutoff. */
  get model() {
    return this.front.modelOf[this.row];
  }

  get cutoff() {
    return this.front.cutoffs[this.row];
  }

  /** The scores from which and up to which a person takes a case, or null. */
  get review() {
    return this.front.reviews[this.row];
  }

  /** Why the scores cannot be made probabilities, if they cannot. */
  get note() {
    return this.front.note ?? "";
  }

  /** The one of two free measures whose best model is chosen, or null. */
  get bestAxis() {
    const { axes, best } = this.front;
    return (this.isPair && axes[best.lastIndexOf(this.row)]?.text) || null;
  }

  get measure() {
    return [this.wanted, this.#shown, this.front.measure].find((key) => key in this.front.sheets);
  }

  get measuresInUse() {
    return [this.wanted, ...this.locks.measures];
  }

  get axes() {
    return this.front.sheets[this.measure];
  }

  /** Whether estimates steer on every axis. */
  get estimated() {
    return this.axes.every((axis) => axis.estimated);
  }

  /** Whether the axes are two free measures, and not one measure's objectives. */
  get isPair() {
    return this.measure === "pair";
  }

  /** The rows that steering by outcome may reach. */
  get reach() {
    return this.isPair ? this.locks.path : this.locks.allowed;
  }

  /** Whether the shown measure depends on a cutoff. Log loss and AUC do not. */
  get hasCutoffs() {
    const measure = this.front.measures.find(({ key }) => key === this.measure);
    return this.front.calibrated > 0 && (measure?.cut ?? true);
  }

  get showsCutoffs() {
    return this.hasCutoffs && (this.display.cutoff || this.steering === "cutoff");
  }

  get onSlider() {
    return this.front.isCut(this.row);
  }

  /** The tab that an address opens on if it names none. */
  get usualSteering() {
    if (this.front.onlyByCutoff(this.row)) return "cutoff";
    return this.front.levels ? "costs" : "weights";
  }

  say(text, tone = "info") {
    this.message = text && { text, tone, id: this.id };
    this.emit("message");
  }

  show(measure) {
    this.#shown = this.measure;
    this.wanted = measure;
    this.focus = Number(measure === "pair");
    if (measure in this.front.sheets) this.emit("axes", "choice");
    this.emit("view");
    this.server?.need(measure);
  }

  /** A lock on another class's recall would come to mean something else, so it goes. */
  seek(positive) {
    const ofAClass = this.front.measures.filter(({ sought }) => sought).map(({ key }) => key);
    this.positive = positive;
    // Any question for the class has its answer.
    this.say(null);
    this.setLocks(this.locks.list.filter((lock) => !ofAClass.includes(lock.measure)));
  }

  setDisplay(changes) {
    Object.assign(this.display, changes);
    this.emit("display");
  }

  /** Money is worked out again where it is in use, and else when it is next wanted. */
  setCosts(changes) {
    Object.assign(this.costs, changes);
    if (!this.measuresInUse.includes("money")) delete this.front.sheets.money;
    else if (this.server) this.server.need("money", true);
    else this.#dropMoney();
    this.emit("costs", "view");
  }

  /** A file has money only at the costs that it was made with. */
  #dropMoney() {
    this.setLocks(this.locks.list.filter((lock) => lock.measure !== "money"));
    if (this.wanted === "money") this.show(this.front.measure);
    delete this.front.sheets.money;
    this.emit("allowed");
  }

  /** A tab is another set of controls, and never another model. */
  steerBy(steering) {
    this.steering = steering;
    if (steering === "cutoff" && !this.hasCutoffs) this.show("error_rate");
    this.emit("steering", "choice", "settle");
  }

  /** What an address said that its model is best in holds for no other model. */
  #moveTo(row) {
    if (row !== this.row) this.givenBest = null;
    this.row = row;
  }

  /** The calibrated model's row nearest to a cutoff, within the rules and locks if any is. */
  #near(cutoff) {
    const { cutoffRows, cutoffs } = this.front;
    const within = cutoffRows.filter((row) => this.meets(row));
    return lowest(within.length ? within : cutoffRows, (row) => Math.abs(cutoffs[row] - cutoff));
  }

  cut(cutoff) {
    this.choose(this.#near(cutoff), false);
  }

  weigh(changes = {}) {
    Object.assign(this.scalarizer, changes);
    const scalarizer = { ...this.scalarizer, weights: normalized(this.scalarizer.weights) };
    const row = byWeights(this.front, scalarizer, this.locks.allowed);
    // Whatever made them pick, the weights are now part of the decision.
    if (row !== null) Object.assign(this, { row, givenBest: null });
    this.weighed = true;
    if (changes.weights) this.steered = true;
    this.emit("choice");
  }

  /** Picks a row outright, and moves the weights to match. */
  choose(row, settle = true) {
    if (row === null || row < 0) return;
    this.#moveTo(row);
    Object.assign(this, { steered: true, weighed: false });
    this.#followRow();
    if (this.steering === "cutoff" ? !this.onSlider : this.front.onlyByCutoff(row)) {
      this.steerBy(this.onSlider ? "cutoff" : "weights");
    }
    this.emit("choice");
    if (settle) this.emit("settle");
  }

  /** A preset's own model if that is allowed, or else what its scalarizer picks. */
  rowOfPreset({ model, ...scalarizer }) {
    const { allowed } = this.locks;
    const row = this.front.rowOf(model);
    // No weights pick the model that the study builds on.
    if (scalarizer.name === UNTOUCHED) return this.meets(row) ? row : null;
    return allowed.includes(row) ? row : byWeights(this.front, scalarizer, allowed);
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
    scalarizer.weights = equal ? weights : weightsOf(front, scalarizer, this.model);
  }

  setLocks(list) {
    this.locks = new Locks(this.front, list);
  }

  /** Replaces the lock `old`, if any, by `next`, if any. */
  constrain(old, next) {
    this.setLocks(this.locks.list.filter((lock) => lock !== old).concat(next ?? []));
    this.emit("allowed");
    this.obey();
  }

  meets(row) {
    return Boolean(this.front.keeps[row]) && this.locks.contain(row);
  }

  /** Moves to a model within the rules and locks, if the chosen one is outside, and settles. */
  obey() {
    const cutting = this.steering === "cutoff" && this.onSlider;
    if (!this.meets(this.row) && cutting) this.cut(this.cutoff);
    if (!this.meets(this.row)) this.weigh();
    if (cutting && !this.onSlider) this.steerBy("weights");
    this.emit("choice", "settle");
  }
}
