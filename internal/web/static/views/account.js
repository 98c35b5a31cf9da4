import { number, open, text } from "../address.js";
import { el, h } from "../dom.js";
import { percent, whole } from "../format.js";
import { levelNames } from "./cluster.js";
import { suggestions } from "./search.js";
import { clusterAt, drawAccounts } from "./stage.js";
import { accountTimeline } from "./timeline.js";
import { accountLink, barSection, bars, clusterLink, facts, heading, list, loading, name, section, showMore, tabs, tieBars } from "./widgets.js";

/** @import { Neighbour, Vertex } from "../api.js" */
/** @import { Graph } from "../graph.js" */
/** @import { Subject } from "./subject.js" */

const edgeStep = 100;
const drawnNeighbours = 100;

/** @param {Graph} graph @param {string} vertex @returns {Subject} */
export function account(graph, vertex) {
  const outside = text("scope") === "outside";
  const { value: found, missing } = graph.vertex(vertex, outside ? "outside" : undefined, number("rows") ?? edgeStep);
  const title = heading("Account", name(vertex));
  const timeline = accountTimeline(graph, vertex);
  if (missing) {
    const alike = vertex.trim() ? suggestions(graph, vertex.trim()) : [];
    const note = el("p.note", "No cluster holds an account of this name.");
    return { panel: [title, note, alike.length > 0 && section("Similar names", null, list("suggestions", alike)), timeline] };
  }
  if (!found) return { panel: [title, loading()] };

  const panel = [
    title,
    el("dl.places", levelNames.map((kind, i) => {
      const id = clusterAt(found, i + 1);
      return id && [el("dt", kind), el("dd", clusterLink(id, graph.label(id, i + 1), i + 1))];
    }), found.rings.map((ring) => [el("dt", "Ring"), el("dd", h("a", { class: "flag", href: open({ ring }) }, `Ring ${ring}`))])),
    facts({ Contacts: whole(found.neighbours), "Of them outside": whole(found.outside_neighbours), "Weight inside": percent(found.strength) }),
    barSection("Where its weight leads", tieBars(graph, found.ties)),
    timeline,
    found.similar.length > 0 && section("Similar text", null,
      el("p.muted", "These accounts write alike. That does not mean that they have been in contact."),
      bars(neighbourBars(graph, found, found.similar))),
    edges(graph, found, outside),
  ];
  const drawn = [...new Set([vertex, ...[...found.edges.slice(0, drawnNeighbours), ...found.similar].map((n) => n.vertex)])];
  const views = {
    Neighbours: () => drawAccounts(graph.subgraphAmong(`account ${vertex}`, drawn).value, "The account and the first neighbours in its lists, coloured by cluster."),
  };
  return { panel, views, chosen: [found.cluster] };
}

/** @param {Graph} graph @param {Vertex} found @param {boolean} outside */
function edges(graph, found, outside) {
  const total = outside ? found.outside_neighbours : found.neighbours;
  const scopes = tabs("Which edges", [["All", { scope: undefined, rows: undefined }, !outside], ["Outside", { scope: "outside", rows: undefined }, outside]]);
  return section("Retained edges", scopes,
    total > 0 ? bars(neighbourBars(graph, found, found.edges)) : el("p.muted", "None."),
    showMore("rows", found.edges.length, total, edgeStep));
}

/** @param {Graph} graph @param {Vertex} account @param {Neighbour[]} neighbours */
function neighbourBars(graph, account, neighbours) {
  return neighbours.map(({ vertex, weight, cluster }) => ({
    key: vertex, name: accountLink(vertex), value: weight, cluster,
    note: cluster !== account.cluster && ["in ", clusterLink(cluster, graph.label(cluster))],
  }));
}
