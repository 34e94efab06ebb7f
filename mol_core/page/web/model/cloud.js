// Labeled rows as dots behind a model's curve, colored by whether the model covers them.

import { keyed, set, svg } from "../dom.js";

// Rows on one level are spread over this share of the distance to the next.
const JITTER = 0.6;
const FEW_LEVELS = 32;
// The axes leave out this share of the rows at each end, which would squeeze all others.
const OUTLYING = 0.01;
const GOLDEN = (Math.sqrt(5) - 1) / 2;

const ascending = (values) => values.filter((value) => value !== null).sort((a, b) => a - b);

function jittered(x) {
  const levels = ascending([...new Set(x)]);
  if (levels.length > FEW_LEVELS) return x;
  const gap = levels.length > 1 ? Math.min(...levels.slice(1).map((next, i) => next - levels[i])) : 1;
  return x.map((at, i) => (at === null ? at : at + JITTER * gap * (((i * GOLDEN) % 1) - 0.5)));
}

function bulk(values) {
  const sorted = ascending(values);
  const outer = Math.floor(OUTLYING * sorted.length);
  return sorted.length ? [sorted[outer], sorted.at(-1 - outer)] : [];
}

export class Cloud {
  paths = ["ps-dots ps-dots-short", "ps-dots"].map((name) => svg("path", { class: name }));
  keys = [keyed("covered", "Covered"), keyed("short", "Too low")];

  load({ x, y, covered }) {
    Object.assign(this, { x: jittered(x), y, covered, marks: [] });
    [this.across, this.up] = [bulk(this.x), bulk(y)];
  }

  place(plot) {
    this.marks = this.x.map((x, i) => {
      const at = x !== null && plot.at(x, this.y[i]);
      return at && !at.outside ? `M${at.x.toFixed(1)} ${at.y.toFixed(1)}h0` : "";
    });
  }

  color(model) {
    const [bits, drawn] = [atob(this.covered[model]), ["", ""]];
    this.marks.forEach((mark, i) => (drawn[(bits.charCodeAt(i >> 3) >> (7 - (i & 7))) & 1] += mark));
    this.paths.forEach((path, side) => set(path, { d: drawn[side] }));
  }
}
