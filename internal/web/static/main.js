import { Graph, Refusal, listGraphs } from "./api.js";
import { Charts } from "./charts.js";
import { byID, choice, linkTo, percent, whole } from "./dom.js";
import { Feed } from "./feed.js";
import { BubbleMap } from "./map.js";
import { overview, panelFor } from "./panel.js";

/** @import { ClusterMap } from "./api.js" */
/** @import { Panel } from "./panel.js" */

const refreshMillis = 1000;
const listMillis = 10_000;
/** @type {ClusterMap} */
const blank = { total: 0, vertices: 0, clusters: [], links: [] };

const graphMenu = byID("graph", HTMLSelectElement);
const sizeMenu = byID("min-size", HTMLSelectElement);
const panel = byID("panel", HTMLElement);
const bubbles = new BubbleMap(byID("map", SVGSVGElement), byID("fit", HTMLButtonElement));
const charts = new Charts(byID("charts", HTMLElement));
const feed = new Feed(byID("feed", HTMLElement), (change) => bubbles.expect(change));

/** @type {Graph | undefined} */
let graph;
let map = blank;
/** @type {Panel["chosen"]} */
let chosen;
/** The totals that the map was drawn for. */
let drawn = "";
let listedAt = -Infinity;

/** Follows the address, or else the first graph there is. */
async function chooseGraph() {
  if (!graph || performance.now() - listedAt > listMillis) {
    const { graphs, complete } = await listGraphs();
    if (graphs.length === 0 && !complete) throw new Refusal(503, "no graph has loaded yet");
    listedAt = performance.now();
    if (document.activeElement !== graphMenu) graphMenu.replaceChildren(...graphs.map((g) => new Option(g.name, g.name)));
    graphMenu.hidden = graphs.length === 0;
  }
  const name = choice().get("graph") ?? graph?.name ?? graphMenu.value;
  if (name && name !== graph?.name) {
    graph = new Graph(name);
    drawn = "";
    chosen = undefined;
    charts.clear();
    feed.clear();
    drawMap(blank);
  }
  graphMenu.value = name;
  // Without its graph, an address that is shared or gone back to would show another one.
  if (name && !choice().has("graph")) location.replace(`#${new URLSearchParams([["graph", name], ...choice()])}`);
}

async function refresh() {
  await chooseGraph();
  const current = graph;
  if (!current) return showEmpty(true);
  const summary = await current.summary();
  if (current !== graph) return;
  charts.add(summary);
  feed.follow(current, sizeMenu.value);
  showEmpty(summary.clusters === 0);
  if (JSON.stringify(summary) === drawn) return;

  const latest = await current.map();
  if (current !== graph) return;
  drawMap(latest);
  // What the reader is pointing at, or has scrolled to, holds still.
  if (!drawn || (!panel.matches(":hover, :focus-within") && panel.scrollTop === 0)) await drawPanel();
  drawn = JSON.stringify(summary);
}

/** @param {ClusterMap} latest */
function drawMap(latest) {
  map = latest;
  bubbles.update(withChosen());
  const share = d3.sum(map.clusters, (c) => c.size) / map.vertices;
  const part = map.clusters.length < map.total
    ? `The largest ${map.clusters.length} of ${whole(map.total)} clusters, with ${share < 0.01 ? "under 1%" : percent(share)} of the vertices. `
    : "";
  byID("caption", HTMLElement).textContent = map.total === 0
    ? ""
    : `${part}A bubble is a cluster, sized by its members and named after a well-connected one. Click it to look inside.`;
}

async function drawPanel() {
  const asked = location.hash;
  const shown = graph ? await panelFor(graph, choice(), map) : overview(blank);
  if (asked !== location.hash) return;
  panel.replaceChildren(...shown.nodes);
  panel.scrollTop = 0;
  const guest = isGuest();
  chosen = shown.chosen;
  if (guest || isGuest()) bubbles.update(withChosen());
  bubbles.choose(chosen?.id ?? 0);
}

/** A chosen cluster that is too small for the map joins it, with those nearest to it. */
const isGuest = () => map.clusters.length < map.total && chosen && !map.clusters.some((c) => c.id === chosen?.id);

/** @returns {ClusterMap} */
function withChosen() {
  if (!chosen || !isGuest()) return map;
  const { id, nearest } = chosen;
  const neighbours = nearest.filter((t) => !map.clusters.some((c) => c.id === t.cluster));
  return {
    ...map,
    clusters: [...map.clusters, chosen, ...neighbours.map((t) => ({ id: t.cluster, size: t.size, label: "" }))],
    links: [...map.links, ...nearest.map((t) => ({ a: id, b: t.cluster, weight: t.weight }))],
  };
}

/** @param {boolean} empty */
function showEmpty(empty) {
  byID("empty", HTMLElement).hidden = !empty;
}

/** @param {unknown} [error] */
function showStatus(error) {
  const trouble = byID("trouble", HTMLElement);
  const refused = error instanceof Refusal;
  trouble.hidden = !error;
  trouble.textContent = refused ? `Waiting: ${error.message}.` : "The worker does not answer. Trying again…";
  byID("status", HTMLElement).textContent = !error ? "Live" : refused ? "Waiting" : "Disconnected";
  document.body.classList.toggle("disconnected", Boolean(error));
  if (error) drawn = "";
}

async function keepFresh() {
  // Browsers allow few connections to one host, so a hidden tab gives up its stream.
  if (document.hidden) feed.stop();
  else await refresh().then(() => showStatus(), showStatus);
  setTimeout(keepFresh, refreshMillis);
}

graphMenu.onchange = () => (location.hash = `${new URLSearchParams({ graph: graphMenu.value })}`);
sizeMenu.onchange = () => graph && feed.follow(graph, sizeMenu.value);
byID("search", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  location.hash = linkTo({ vertex: byID("name", HTMLInputElement).value });
};
addEventListener("hashchange", () => chooseGraph().then(drawPanel).catch(showStatus));
addEventListener("keydown", (event) => event.key === "Escape" && (location.hash = linkTo({})));

panel.replaceChildren(...overview(blank).nodes);
keepFresh();
