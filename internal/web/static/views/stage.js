import { open, openCluster, subject as subjectKey, text } from "../address.js";
import { el, h } from "../dom.js";
import { Bubbles, isMostlyText } from "../drawings/bubbles.js";
import { Network } from "../drawings/network.js";
import { counted, percent, whole } from "../format.js";
import { loading, tabs } from "./widgets.js";

/** @import { ClusterMap, Placed, Subgraph } from "../api.js" */
/** @import { Content } from "../dom.js" */
/** @import { Graph } from "../graph.js" */
/** @import { Subject } from "./subject.js" */

/** The most accounts that a drawing has. */
export const drawnAccounts = 150;

/** The middle of the page: the map, or another view of the subject. @param {Graph} graph @param {Subject} subject @param {number[]} lit */
export function stage(graph, { chosen = [], views = {}, preferred = "Map" }, lit) {
  const titles = ["Map", ...Object.keys(views)];
  const shown = titles.find((title) => title.toLowerCase() === text("show")) ?? preferred;
  const map = graph.map(chosen).value;
  return [
    tabs("Views", titles.map((title) => [title, { show: title.toLowerCase() }, title === shown])),
    // The map is only hidden, so that its bubbles are where they were when the reader comes back.
    h("div", { id: "map", class: "view", hidden: shown !== "Map" }, map ? [
      h(Bubbles, { title: "Map of clusters", map, changes: map.changes, href: openCluster, chosen, lit }),
      caption(mapCaption(map)),
    ] : loading()),
    shown !== "Map" && h("div", { id: "view", class: "view", key: `${subjectKey()}/${shown}` }, views[shown]()),
  ];
}

/** @param {...Content} words */
export const caption = (...words) => el("p.caption", ...words);

/** @param {ClusterMap} map */
function mapCaption({ clusters, links, total, vertices }) {
  if (total === 0) return "This graph has no clusters now.";
  const share = d3.sum(clusters, (c) => c.size) / vertices;
  const part = `${clusters.length} of ${whole(total)} clusters, with ${share < 0.01 ? "under 1%" : percent(share)} of the accounts. `;
  return [
    clusters.length < total && part,
    "Each bubble is a cluster, named after its best-connected account.",
    links.some(isMostlyText) && " A dashed line is mostly similar text, not contact.",
  ];
}

/** @param {Placed} account @param {number} level */
export const clusterAt = (account, level) => [account.cluster, account.subcluster, account.subsubcluster][level - 1];

/**
 * Draws accounts, coloured by their cluster at a level if they have one there.
 * @param {Subgraph | undefined} subgraph @param {string} words @param {number} level
 */
export function drawAccounts(subgraph, words, level = 1) {
  if (!subgraph) return loading();
  const { vertices, truncated, total } = subgraph;
  const nodes = vertices.map((v) => ({ name: v.vertex, group: clusterAt(v, level) ?? clusterAt(v, level - 1) ?? 0, href: open({ vertex: v.vertex }) }));
  const edges = subgraph.edges.map((edge) => ({ ...edge, a: vertices[edge.a].vertex, b: vertices[edge.b].vertex }));
  return [
    h(Network, { title: "Accounts and their edges", nodes, edges }),
    caption(words,
      truncated && ` These are the best connected ${whole(vertices.length)} of ${counted(total, "account")}.`,
      edges.some((edge) => edge.kind === "text") && " A dashed line is similar text, not contact."),
  ];
}
