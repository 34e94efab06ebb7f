// What the page asks of the server, and what it does with the replies.

import { costsText, queryOf } from "../view.js";

export class Requests {
  #pending = new Set();
  // Requests for other rows take turns, so that each starts from the last one's answer.
  #turn = Promise.resolve();

  constructor(store, channel) {
    Object.assign(this, { store, channel });
  }

  get busy() {
    return this.#pending.size > 0;
  }

  /** The server's reply, or null once its error is on the screen. */
  async ask(kind, details) {
    const reply = await this.channel.ask({ kind, ...details });
    if (reply.error) this.store.say(reply.error, "error");
    return reply.error ? null : reply;
  }

  /** The reply to a request that brings a front, after the earlier ones. `details` is lazy. */
  #inTurn(kind, details) {
    const request = Symbol(kind);
    this.#pending.add(request);
    this.store.emit("busy");
    return (this.#turn = this.#turn.then(async () => {
      const reply = await this.ask(kind, details());
      this.#pending.delete(request);
      this.store.emit("busy");
      return reply;
    }));
  }

  /** Has the server add models. */
  async extend(kind, details) {
    const reply = await this.#inTurn(kind, () => ({ ...details, view: this.store.view }));
    if (reply) this.store.load(JSON.parse(reply.front));
    return reply;
  }

  /** Other rules, confidence or axes, as `changes()` gives them. Returns whether that worked. */
  async decide(changes) {
    const { store } = this;
    let asked;
    const reply = await this.#inTurn("decide", () => {
      asked = changes();
      return { view: queryOf(store, asked) };
    });
    if (!reply) {
      // The fields go back to what is on the screen.
      store.emit("axes");
      return false;
    }
    if (asked.across) store.setLocks(store.locks.list.filter((lock) => lock.measure !== "pair"));
    if (asked.positive) store.seek(asked.positive[0]);
    if (asked.show) Object.assign(store, { wanted: asked.show[0], focus: 1 });
    store.load(JSON.parse(reply.front));
    if (store.weighed && !asked.across && !asked.positive) store.weigh();
    store.obey();
    return true;
  }

  /** Goes to the whole of a view: a kept decision's, an earlier step's, or a typed cutoff's. */
  async open(view) {
    const { store } = this;
    const fields = new URLSearchParams(view);
    if (String(fields) === store.view && !this.busy) return;
    // The model is shown at once, if its row is here.
    const model = fields.get("model");
    store.choose(store.front.rowOf(model), false);
    const reply = await this.#inTurn("decide", () => ({ view }));
    if (!reply) return store.emit("settle");
    const front = JSON.parse(reply.front);
    if (front.ids.includes(model)) store.reopen(front);
    else store.say(`This study no longer has model ${model}; it was learned again.`, "error");
  }

  /** Fetches a measure that takes time to work out, or that depends on the costs. */
  async need(measure, again = false) {
    const { store } = this;
    const { front, costs } = store;
    if (!again && (measure in front.sheets || this.#pending.has(measure))) return;
    this.#pending.add(measure);
    store.emit("busy");
    const view = new URLSearchParams(front.view);
    if (measure === "money") view.set("costs", costsText(costs));
    const reply = await this.ask("measure", { measure, view: String(view) });
    const shown = store.axes;
    this.#pending.delete(measure);
    if (reply && front !== store.front) return this.need(measure, true);
    if (!reply && store.wanted === measure) store.wanted = store.measure;
    if (reply?.key === front.key) front.addSheet(measure, reply.sheet);
    store.setLocks(store.locks.list);
    store.emit("busy", "allowed", "choice", "view", store.axes !== shown && "axes");
  }
}
