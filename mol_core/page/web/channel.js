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
  #gesture = false;
  #returning = 0;
  #link = null;

  constructor(root) {
    this.root = root;
    this.path = location.pathname;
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

  /** Whether the address is still this page's. The Back button changes it before the page. */
  get #isHere() {
    const study = new URLSearchParams(location.search).get("study") ?? this.study;
    return this.root.isConnected && location.pathname === this.path && study === this.study;
  }

  /** Each gesture is one step for the Back button, however often it settles. */
  #address() {
    if (!this.#isHere || this.#returning) return;
    const address = new URL(location);
    const stepping = this.#gesture && address.searchParams.has("model");
    for (const key of Object.keys(fieldsOf(this.store))) address.searchParams.delete(key);
    address.search = [address.searchParams, this.settled].map(String).filter(Boolean).join("&");
    if (address.href === location.href) return;
    history[stepping ? "pushState" : "replaceState"](history.state, "", address);
    this.#gesture = false;
  }

  /** Back and Forward among this page's steps. Streamlit would draw the whole page again. */
  async #return(event) {
    const view = new URLSearchParams(location.search);
    if (!this.#isHere || !view.has("model")) return;
    event.stopImmediatePropagation();
    view.delete("study");
    this.#gesture = false;
    this.#returning++;
    await this.store.server.open(String(view));
    this.#returning--;
    this.#address();
  }

  get #isHeard() {
    return this.heard === this.settled && !this.store.server.busy;
  }

  /** The next page opens on what Python has heard, so a link waits for that. */
  #holdBack(event) {
    const link = event.target.closest?.(".st-key-top-bar a");
    if (!link || event.ctrlKey || event.metaKey || !this.#isHere || this.#isHeard) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    this.#link = link;
  }

  #open(front) {
    this.store?.closing.abort();
    const store = (this.store = mount(this.root, front, this));
    store.on("settle view", () => {
      this.settled = store.view;
      this.#address();
      this.#report();
    });
    const first = { capture: true, signal: store.closing.signal };
    for (const name of ["pointerdown", "keydown", "change"]) {
      // A held key is one gesture, and so is all that a slider reports.
      const begin = ({ repeat, target }) =>
        (this.#gesture ||= !repeat && (name !== "change" || target.matches("select")));
      this.root.addEventListener(name, begin, first);
    }
    addEventListener("popstate", (event) => this.#return(event), first);
    addEventListener("click", (event) => this.#holdBack(event), first);
  }

  receive(component) {
    this.component = component;
    this.study = component.data.study;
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
    // The replies have yet to take effect.
    if (this.#link) setTimeout(() => this.#follow());
  }

  #follow() {
    if (!this.#isHeard) return;
    this.#link?.click();
    this.#link = null;
  }

  #refresh(decisions) {
    // A link in the top bar clears the address, also when it leads to this very page.
    this.#address();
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
