// A Plotly chart under an SVG layer. Plotly draws what stands still. What follows a drag goes on
// the layer, because moving it there takes a fraction of a frame and restyling a trace takes many.

import { div, el, onResize, svg } from "../dom.js";
import { penOn } from "./marks.js";

/** Plotly reads tags in every label, and `%{...}` in hover templates. */
export const literal = (text) =>
  text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);

const GRID = "rgba(136,140,150,0.18)";
// Plotly would write 0.0001 as 100µ. mol_core/plots/charts.py has the same.
const TICKS = { exponentformat: "power", minexponent: 6, separatethousands: true, tickfont: { size: 12 } };

// Thousands of SVG dots cost time in every frame even at rest, so a canvas shows a larger trace.
const MOST_SVG_DOTS = 300;

export class Plot {
  #drawn = false;

  /** `onplaced` runs whenever pixel positions may have changed. */
  constructor(label, signal, onplaced) {
    this.chart = div("ps-chart");
    this.layer = svg("svg", { class: "ps-layer", "aria-hidden": "true" });
    this.dots = el("canvas");
    const described = { class: "ps-plot", role: "img", "aria-label": label };
    this.node = el("div", described, this.dots, this.chart, this.layer);
    this.onplaced = onplaced;
    onResize(this.node, signal, () => this.#fit());
    signal.addEventListener("abort", () => Plotly.purge(this.chart));
  }

  get ready() {
    return this.#drawn && Boolean(this.chart._fullLayout?.xaxis?._length);
  }

  /** `figure(width, height)` gives `{traces, layout}`. It runs again for every new size. */
  draw(figure) {
    this.figure = figure;
    this.size = null;
    this.#fit();
  }

  #fit() {
    const { clientWidth: width, clientHeight: height } = this.node;
    if (!this.figure || !width || this.size === `${width}x${height}`) return;
    this.size = `${width}x${height}`;
    const { traces, layout } = this.figure(width, height);
    const { color, fontFamily: family } = getComputedStyle(this.node);
    const axis = { gridcolor: GRID, zeroline: false, automargin: true, ...TICKS };
    const themed = {
      width,
      height,
      font: { color, family, size: 13 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 56, r: 10, t: 10, b: 44 },
      showlegend: false,
      hovermode: "closest",
      hoverlabel: { bgcolor: "#1b2330", bordercolor: "#8c8c8c", font: { color: "#fff", family } },
      // On a touch screen, a swipe over the chart should scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      ...layout,
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis },
    };
    const config = { displayModeBar: false, showTips: false, doubleClick: "reset" };
    Plotly.react(this.chart, traces, themed, config);
    if (!this.#drawn) this.chart.on("plotly_afterplot", () => this.#placed());
    this.#drawn = true;
    this.#placed();
  }

  #placed() {
    if (this.ready) this.#paintDots();
    this.onplaced();
  }

  /** Plotly keeps the hidden dots' data, and so their hover labels. */
  #paintDots() {
    const { width, height } = this.chart._fullLayout;
    const pen = penOn(this.dots, width, height);
    for (const group of this.chart.querySelectorAll(".scatterlayer .points")) {
      const { x, y, marker } = group.closest(".trace").__data__[0].trace;
      const dense = group.childElementCount > MOST_SVG_DOTS && typeof marker?.color === "string";
      group.style.display = dense ? "none" : "";
      if (!dense) continue;
      Object.assign(pen, { fillStyle: marker.color, globalAlpha: marker.opacity });
      x.forEach((across, i) => {
        const at = this.at(across, y[i]);
        if (at.outside) return;
        pen.beginPath();
        pen.arc(at.x, at.y, marker.size / 2, 0, 2 * Math.PI);
        pen.fill();
      });
    }
  }

  /** Pixels of a point, held inside the axes. `outside` says whether that moved it. */
  at(x, y) {
    const { xaxis, yaxis } = this.chart._fullLayout;
    const [across, down] = [xaxis.c2p(x, true), yaxis.c2p(y, true)];
    const held = (pixel, axis) => Math.max(0, Math.min(axis._length, pixel));
    return {
      x: xaxis._offset + held(across, xaxis),
      y: yaxis._offset + held(down, yaxis),
      outside: held(across, xaxis) !== across || held(down, yaxis) !== down,
    };
  }

  /** The data under a pointer event. */
  under(event) {
    const { xaxis, yaxis } = this.chart._fullLayout;
    const { left, top } = this.node.getBoundingClientRect();
    return {
      x: xaxis.p2c(event.clientX - left - xaxis._offset),
      y: yaxis.p2c(event.clientY - top - yaxis._offset),
    };
  }
}
