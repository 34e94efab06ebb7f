// Who is told when something changes.
//
// Topics: "choice" (every frame of a drag), "settle" (a release), "front" (new rows), "axes"
// (other values to show), "allowed" (rules, locks and brushes), "display", "steering",
// "scalarizer", "decisions", "costs", "busy", "message", and "view" (something else that the address
// keeps).

export class Events {
  #listeners = [];

  /** Calls the listener now, and once for each `emit` with any of the space-separated topics. */
  on(topics, listener) {
    this.#listeners.push([topics.split(" "), listener]);
    listener();
  }

  emit(...topics) {
    for (const [heard, listener] of this.#listeners) {
      if (topics.some((topic) => heard.includes(topic))) listener();
    }
  }
}
