// The page's link to Python, over a Streamlit component's state.
//
// Streamlit may merge or drop quick updates. So the state always holds every unanswered request,
// and Python answers each by its id: a download is of the model that its own request names.

import { presses } from "./dom.js";
import { mount } from "./explorer.js";
import { fieldsOf } from "./view.js";

const FIRST_WAIT_MS = 2000;
const RETRIES = 4;

class Channel {
  #waiting = new Map();
  #sent = "";
  #timer;

  constructor(root) {
    this.root = root;
    this.released = presses(root);
    // Python remembers replies per session, which outlives this object on a switch of pages.
    this.prefix = Math.random().toString(36).slice(2);
    this.asked = 0;
  }

  /** New values rebuild controls, so they wait while one is pressed. It would lose its click. */
  async ask(request) {
    const reply = await new Promise((resolve) => {
      const id = `${this.prefix}-${this.asked++}`;
      this.#waiting.set(id, { request: { ...request, id }, resolve });
      this.#report();
    });
    if (reply.sheet || reply.front) await this.released();
    return reply;
  }

  /** Goes to a view that this page cannot draw, so that Python shows it in the page's place. */
  leave(view) {
    this.settled = view;
    this.#report();
  }

  #report() {
    const requests = [...this.#waiting.values()].map(({ request }) => request);
    const state = { version: this.store?.front.version ?? null, view: this.settled, requests };
    if (JSON.stringify(state) === this.#sent) return;
    this.#sent = JSON.stringify(state);
    this.#send(state, 0);
  }

  /** The last of many quick updates can be lost too, so one that gets no answer is sent again. */
  #send(state, attempt) {
    clearTimeout(this.#timer);
    this.component.setStateValue("browser", { ...state, attempt });
    this.#timer = setTimeout(() => {
      const unheard = this.#waiting.size || (this.settled && this.heard !== this.settled);
      if (unheard && attempt < RETRIES && this.root.isConnected) this.#send(state, attempt + 1);
    }, FIRST_WAIT_MS * 2 ** attempt);
  }

  /** Replaced and not pushed, or the Back button would have to undo every drag. */
  #address() {
    const address = new URL(location);
    for (const key of Object.keys(fieldsOf(this.store))) address.searchParams.delete(key);
    address.search = [address.searchParams, this.settled].map(String).filter(Boolean).join("&");
    if (address.href !== location.href) history.replaceState(history.state, "", address);
  }

  #open(front) {
    this.store?.closing.abort();
    const store = (this.store = mount(this.root, front, this));
    store.on("settle view", () => {
      this.settled = store.view;
      this.#address();
      this.#report();
    });
  }

  receive(component) {
    this.component = component;
    const { front: text, version, model, heard, decisions, replies, notice } = component.data;
    if (text && version !== this.store?.front.version) {
      const front = JSON.parse(text);
      if (front.lineage === this.store?.front.lineage) this.store.load(front);
      else this.#open(front);
      if (notice) this.store.say(notice, "error");
    }
    // The model that Python knows of, and that the other pages will open on.
    this.root.dataset.reported = model;
    this.heard = heard;
    if (this.store) this.#refresh(decisions);
    for (const [id, reply] of Object.entries(replies)) {
      this.#waiting.get(id)?.resolve(reply);
      this.#waiting.delete(id);
    }
    this.#report();
  }

  #refresh(decisions) {
    // A link in the top bar clears the address, also when it leads to this very page.
    if (this.root.isConnected) this.#address();
    if (JSON.stringify(decisions) !== JSON.stringify(this.store.decisions)) {
      this.store.decisions = decisions;
      this.store.emit("decisions");
    }
    const { color } = getComputedStyle(this.root);
    if (color !== (this.color ?? color)) this.store.emit("display");
    this.color = color;
  }
}

const channels = new WeakMap();

export function receive(root, component) {
  if (!channels.has(root)) channels.set(root, new Channel(root));
  channels.get(root).receive(component);
}

export function close(root) {
  // Streamlit also cleans up after a call that a quicker one overtook, while the page is in use.
  if (root.isConnected) return;
  channels.get(root)?.store?.closing.abort();
  channels.delete(root);
}
