// A slider under a heading, with its value in words.

import { div, el, set, write } from "../dom.js";

export class Slider {
  /** `attributes` are the input's. It runs from 0, and a release settles. */
  constructor(store, heading, color, attributes) {
    const onchange = () => store.emit("settle");
    this.input = el("input", { type: "range", min: 0, onchange, ...attributes });
    this.value = el("span", { class: "ps-value" });
    this.head = div("ps-slider-head", heading, this.value);
    this.node = el("div", { class: "ps-slider", style: `--color:${color}` }, this.head, this.input);
  }

  get position() {
    return this.input.valueAsNumber;
  }

  /** The first `filled` percent of the rail are in color. */
  show(position, text, filled = 0) {
    this.input.value = position;
    set(this.input, { "aria-valuetext": text, style: `--at:${filled}%` });
    write(this.value, text);
  }
}
