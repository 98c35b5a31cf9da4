import { compact, element, whole } from "./dom.js";

/** @import { Summary } from "./api.js" */
/** @typedef {Summary & {at: number, rate: number}} Sample */

const spanMillis = 5 * 60_000;
// Commits land unevenly, so throughput is taken over a few of them.
const rateMillis = 4_000;

/** @type {{title: string, value: (s: Sample) => number, format: (n: number) => string}[]} */
const measures = [
  { title: "Edges a second", value: (s) => s.rate, format: whole },
  { title: "Retained edges", value: (s) => s.retained, format: whole },
  { title: "Sampling threshold", value: (s) => s.threshold, format: d3.format(".3~p") },
  { title: "Clusters", value: (s) => s.clusters, format: whole },
];

/** A graph's totals since the page was opened, or for the last five minutes. */
export class Charts {
  /** @type {Sample[]} */
  #samples = [];
  #figures;

  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.#figures = d3.select(parent).selectAll("figure").data(measures).enter().append("figure");
    this.#figures.append("figcaption").text((m) => m.title);
    this.#figures.append("strong");
    const svg = this.#figures.append("svg").attr("viewBox", "0 0 1 1").attr("preserveAspectRatio", "none");
    svg.append("path").attr("class", "area");
    svg.append("path").attr("class", "line");
    this.#figures.append("small");
    this.clear();
  }

  clear() {
    this.#samples = [];
    this.#figures.select("strong").text("–");
    this.#figures.select("small").text("");
    this.#figures.selectAll("path").attr("d", null);
  }

  /** @param {Summary} summary */
  add(summary) {
    const at = performance.now();
    const before = this.#samples.find((s) => at - s.at <= rateMillis) ?? this.#samples.at(-1);
    // The count starts again when another worker takes the graph over.
    const sampled = before ? (1000 * Math.max(0, summary.sampled - before.sampled)) / (at - before.at) : NaN;
    // The rest of the stream is dropped before it reaches the graph's owner.
    const rate = sampled / summary.threshold;
    this.#samples = [...this.#samples.filter((s) => at - s.at < spanMillis), { ...summary, at, rate }];
    this.#figures.each((measure, i, figures) => this.#draw(figures[i], measure));
  }

  /** @param {HTMLElement} node @param {typeof measures[number]} measure */
  #draw(node, { value, format }) {
    const samples = this.#samples.filter((s) => !Number.isNaN(value(s)));
    const [first, last] = [samples[0], samples.at(-1)];
    if (!last) return;
    const peak = d3.max(samples, value) ?? 0;
    const x = d3.scaleLinear([first.at, last.at], [0, 1]);
    const y = d3.scaleLinear([0, peak || 1], [1, 0.08]);
    /** @type {[number, number][]} */
    const points = samples.map((s) => [x(s.at), y(value(s))]);

    const figure = d3.select(node);
    figure.select("strong").text(format(value(last)));
    figure.select(".line").attr("d", d3.line()(points));
    figure.select(".area").attr("d", d3.area().y0(1).y1((p) => p[1])(points));
    node.querySelector("small")?.replaceChildren(
      element("span", "", `last ${Math.round((last.at - first.at) / 1000)} s`),
      element("span", "", `peak ${peak >= 1000 ? compact(peak) : format(peak)}`),
    );
  }
}
