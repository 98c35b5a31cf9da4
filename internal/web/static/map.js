import { colour, compact, counted, linkTo } from "./dom.js";

/** @import { ClusterMap, MapCluster, Merge, Split } from "./api.js" */
/** @typedef {MapCluster & {r: number, x: number, y: number, heir?: Bubble}} Bubble */
/** @typedef {{source: Bubble, target: Bubble, strength: number}} Link */

// The share of the view that bubbles cover, whatever their number.
const coverage = 0.27;
const leastFontPixels = 9;
const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
const transitionMillis = calm ? 0 : 800;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
if (ruler) ruler.font = "600 100px system-ui, sans-serif";

/** @param {string} text */
const emsOf = (text) => (ruler?.measureText(text).width ?? 0) / 100;

/** Shrinks a name to a width, then shortens it, then gives it up. @param {string} label @param {number} width */
function fitName(label, width) {
  const letters = Array.from(label).slice(0, 40);
  const pixels = Math.max(leastFontPixels, Math.min(15, width / 3.5, width / emsOf(label)));
  let name = label;
  while (pixels * emsOf(name) > width + 0.5 && letters.pop()) name = `${letters.join("")}…`;
  return { name: width < 40 ? "" : name, pixels };
}

/** Clusters as bubbles, with area for members and lines for the edges between them. */
export class BubbleMap {
  /** @type {Map<number, Bubble>} */
  #bubbles = new Map();
  /** @type {Link[]} */
  #links = [];
  /** Where the clusters that split off since the last update came from. @type {Map<number, Bubble>} */
  #parents = new Map();
  #chosen = 0;
  #gap = 0;
  #zoomedByReader = false;
  #svg;
  #scene;
  #lineLayer;
  #bubbleLayer;
  /** @type {d3.ZoomBehavior<SVGSVGElement, unknown>} */
  #zoom = d3.zoom();
  /** @type {d3.Simulation<Bubble, Link>} */
  #layout = d3.forceSimulation();

  /** @param {SVGSVGElement} svg @param {HTMLButtonElement} fitButton */
  constructor(svg, fitButton) {
    this.#svg = d3.select(svg);
    this.#scene = this.#svg.append("g");
    this.#lineLayer = this.#scene.append("g");
    this.#bubbleLayer = this.#scene.append("g");
    this.#layout.velocityDecay(0.55).on("tick", () => this.#place()).stop();
    this.#zoom.scaleExtent([0.2, 12]).on("zoom", (event) => {
      this.#zoomedByReader ||= Boolean(event.sourceEvent);
      fitButton.hidden = !this.#zoomedByReader;
      this.#scene.attr("transform", event.transform);
      if (event.sourceEvent) this.#label();
    });
    this.#svg.call(this.#zoom);
    fitButton.onclick = () => {
      this.#zoomedByReader = false;
      this.#fit(transitionMillis);
    };
    new ResizeObserver(() => this.#fit(0)).observe(svg);
  }

  /** @param {ClusterMap} map */
  update(map) {
    const first = this.#bubbles.size === 0;
    const upheaval = this.#absorb(map);
    this.#arrange();
    if (first || calm) this.#layout.alpha(first ? 1 : upheaval).stop().tick(first ? 300 : 60);
    else if (upheaval > 0) this.#layout.alpha(Math.max(this.#layout.alpha(), upheaval)).restart();
    this.#join();
    this.#place();
    this.#fit(first ? 0 : transitionMillis);
    this.choose(this.#chosen);
  }

  /** Notes a change, so that the next update can show it as a movement. @param {Merge | Split} change */
  expect(change) {
    const from = this.#bubbles.get(change.from);
    if (from && change.type === "merge") from.heir = this.#bubbles.get(change.into);
    if (from && change.type === "split") this.#parents.set(change.into, from);
  }

  /** Picks out a cluster and those linked to it. @param {number} id 0 for none */
  choose(id) {
    this.#chosen = id;
    const touches = (/** @type {Link} */ l) => l.source.id === id || l.target.id === id;
    const near = new Set([id, ...this.#links.filter(touches).flatMap((l) => [l.source.id, l.target.id])]);
    const shown = this.#bubbles.has(id);
    this.#circles().classed("chosen", (b) => b.id === id).classed("dim", (b) => shown && !near.has(b.id));
    this.#lines().classed("chosen", touches).classed("dim", (l) => shown && !touches(l));
  }

  /** @returns {d3.Selection<SVGAElement, Bubble, SVGGElement, unknown>} */
  #circles() {
    return this.#bubbleLayer.selectAll("a:not(.leaving)");
  }

  /** @returns {d3.Selection<SVGLineElement, Link, SVGGElement, unknown>} */
  #lines() {
    return this.#lineLayer.selectAll("line");
  }

  #view() {
    const { width = 0, height = 0 } = this.#svg.node()?.getBoundingClientRect() ?? {};
    return { width: Math.max(width, 200), height: Math.max(height, 200) };
  }

  /**
   * Bubbles that stay keep their place.
   * @param {ClusterMap} map
   * @returns {number} how much the layout has to move, from 0 to 1
   */
  #absorb(map) {
    const { width, height } = this.#view();
    const members = d3.sum(map.clusters, (c) => c.size);
    const unit = Math.min(
      Math.sqrt((coverage * width * height) / (Math.PI * members)),
      Math.min(width, height) / 5 / Math.sqrt(map.clusters[0]?.size ?? 1),
    );
    const before = this.#bubbles;
    let moved = 0;
    this.#bubbles = new Map(map.clusters.map((cluster) => {
      const bubble = before.get(cluster.id) ?? { r: 0, ...this.#birthplace(cluster.id, before.size === 0) };
      const r = Math.max(3, unit * Math.sqrt(cluster.size));
      moved += Math.abs(r - bubble.r) / r;
      return [cluster.id, Object.assign(bubble, cluster, { r })];
    }));
    this.#parents.clear();
    this.#gap = 2 + 0.22 * (d3.median(this.#bubbles.values(), (b) => b.r) ?? 0);

    const heaviest = d3.max(map.links, (l) => l.weight) ?? 1;
    this.#links = map.links.flatMap(({ a, b, weight }) => {
      const [source, target] = [this.#bubbles.get(a), this.#bubbles.get(b)];
      return source && target ? [{ source, target, strength: (weight / heaviest) ** 0.75 }] : [];
    });
    return moved > 0 ? Math.min(0.5, 0.03 + moved / this.#bubbles.size) : 0;
  }

  /** A cluster starts where it split off, or else swims in from the rim. @param {number} id @param {boolean} first */
  #birthplace(id, first) {
    const parent = this.#parents.get(id);
    if (parent) return { x: parent.x + Math.cos(id), y: parent.y + Math.sin(id) };
    const { width, height } = this.#view();
    const reach = first ? Math.random() / 3 : 0.42;
    return { x: reach * width * Math.cos(id), y: reach * height * Math.sin(id) };
  }

  #arrange() {
    const { width, height } = this.#view();
    const gap = this.#gap;
    // Links pull the whole towards a circle, so more of them need a stronger squeeze to fill the view.
    const density = this.#links.length / Math.max(1, this.#bubbles.size);
    const wide = (width / height) ** (0.7 + 0.5 * density);
    this.#layout
      .force("link", null)
      .nodes([...this.#bubbles.values()])
      .force("link", d3.forceLink(this.#links).distance((l) => l.source.r + l.target.r + 2 * gap)
        .strength((l) => (0.05 + 0.5 * l.strength) / (1 + 4 * density)))
      .force("repel", d3.forceManyBody().strength((b) => -0.05 * (/** @type {Bubble} */ (b).r + gap) ** 2))
      .force("collide", d3.forceCollide((/** @type {Bubble} */ b) => b.r + gap).iterations(2))
      .force("x", d3.forceX().strength(0.05 / wide))
      .force("y", d3.forceY().strength(0.05 * wide));
  }

  #join() {
    // The more lines there are, the fainter each is.
    const ink = Math.min(0.4, 3.5 / Math.sqrt(this.#links.length));
    this.#lines().data(this.#links).join("line")
      .attr("stroke-width", (l) => 0.5 + l.strength * Math.min(3, this.#gap / 3))
      .attr("stroke-opacity", (l) => ink * (0.3 + 0.7 * l.strength));
    const circles = this.#circles().data(this.#bubbles.values(), (b) => b.id);
    circles.exit().each((bubble, i, nodes) => this.#dismiss(nodes[i], /** @type {Bubble} */ (bubble)));

    const entering = circles.enter().append("a");
    entering.append("circle").attr("r", 0).style("color", (b) => colour(b.id));
    entering.append("title");
    entering.append("text").attr("class", "name");
    entering.append("text").attr("class", "size").attr("dy", "1.15em");

    const all = this.#circles().attr("href", (b) => linkTo({ cluster: `${b.id}` }));
    all.select("circle").transition().duration(transitionMillis).attr("r", (b) => b.r);
    all.select("title").text((b) => `#${b.id}: ${counted(b.size, "member")}${b.label && `, among them ${b.label}`}`);
  }

  /** A merged bubble flies into its heir, which ripples. @param {Element} node @param {Bubble} bubble */
  #dismiss(node, bubble) {
    const { x, y, r } = bubble.heir ?? bubble;
    const leaving = d3.select(node).classed("leaving", true);
    leaving.selectAll("text").remove();
    leaving.transition().duration(transitionMillis).attr("transform", `translate(${x},${y})`).remove()
      .select("circle").ease(d3.easeExpIn).attr("r", 0);
    if (!bubble.heir) return;
    this.#scene.append("circle").attr("class", "ripple").attr("cx", x).attr("cy", y).attr("r", r)
      .transition().duration(2 * transitionMillis).ease(d3.easeCubicOut).attr("r", r + 30).style("opacity", 0).remove();
  }

  #place() {
    this.#circles().attr("transform", (b) => `translate(${b.x},${b.y})`);
    this.#lines()
      .attr("x1", (l) => l.source.x).attr("y1", (l) => l.source.y)
      .attr("x2", (l) => l.target.x).attr("y2", (l) => l.target.y);
  }

  /** Bubbles say as much as is legible at the present zoom. */
  #label(scale = d3.zoomTransform(this.#svg.node() ?? document.body).k) {
    this.#circles().each((bubble, i, nodes) => {
      const { name, pixels } = fitName(bubble.label, 1.75 * bubble.r * scale);
      const node = d3.select(nodes[i]).attr("font-size", pixels / scale);
      const size = compact(bubble.size);
      const roomy = pixels * emsOf(size) < 1.75 * bubble.r * scale && bubble.r * scale >= leastFontPixels;
      node.select(".name").text(name);
      node.select(".size").attr("dy", name ? "1.15em" : "0.35em").text(roomy ? size : "");
    });
  }

  /** @param {number} millis */
  #fit(millis) {
    const bubbles = [...this.#bubbles.values()];
    if (this.#zoomedByReader || bubbles.length === 0) return this.#label();
    const { width, height } = this.#view();
    const [left = 0, right = 0] = d3.extent(bubbles.flatMap((b) => [b.x - b.r, b.x + b.r]));
    const [top = 0, bottom = 0] = d3.extent(bubbles.flatMap((b) => [b.y - b.r, b.y + b.r]));
    const scale = Math.min(1.25, (width - 48) / (right - left), (height - 64) / (bottom - top));
    const fitted = d3.zoomIdentity.translate(width / 2, height / 2 - 10).scale(scale)
      .translate(-(left + right) / 2, -(top + bottom) / 2);
    if (millis > 0) this.#svg.transition().duration(millis).call(this.#zoom.transform, fitted);
    else this.#svg.interrupt().call(this.#zoom.transform, fitted);
    this.#label(scale);
  }
}
