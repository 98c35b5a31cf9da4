import { Refusal } from "./api.js";
import { clusterLink, colour, compact, counted, dot, element, linkTo, percent, vertexLink, whole } from "./dom.js";

/** @import { ClusterMap, Graph, MapCluster, Tie } from "./api.js" */
/**
 * What the side panel shows, and the cluster to pick out on the map.
 * @typedef {{nodes: Node[], chosen?: MapCluster & {nearest: Tie[]}}} Panel
 */

/** @param {Graph} graph @param {URLSearchParams} choice @param {ClusterMap} map @returns {Promise<Panel>} */
export async function panelFor(graph, choice, map) {
  const [vertex, cluster] = [choice.get("vertex"), Number(choice.get("cluster"))];
  try {
    if (vertex) return await vertexPanel(graph, vertex);
    if (cluster) return await clusterPanel(graph, cluster);
    return overview(map);
  } catch (error) {
    if (!(error instanceof Refusal) || ![400, 404].includes(error.status)) throw error;
    const [title, reason] = vertex
      ? [vertex, "No retained edge has this vertex. Names must match exactly."]
      : [`Cluster #${cluster}`, "There is no such cluster now."];
    return { nodes: [heading(element("bdi", "", title)), element("p", "note", reason)] };
  }
}

/** @param {ClusterMap} map @returns {Panel} */
export function overview(map) {
  const rows = map.clusters.slice(0, 12).map(({ id, size, label }) => {
    const name = clusterLink(id);
    name.append(" ", element("bdi", "muted", label));
    return { name, value: size, cluster: id };
  });
  const nodes = [
    element("div", "heading", element("h2", "", "Overview")),
    facts({ Clusters: whole(map.total), Vertices: whole(map.vertices) }),
    ...bars("Largest clusters", rows),
  ];
  return { nodes };
}

/** @param {Graph} graph @param {number} asked @returns {Promise<Panel>} */
async function clusterPanel(graph, asked) {
  const cluster = await graph.cluster(asked);
  const { id, leading_terms: terms } = cluster;
  const leaders = cluster.leading_members.slice(0, 5).map((m) => ({ name: vertexLink(m.vertex), value: m.weight, cluster: id }));
  const nodes = [
    heading(dot(id), `Cluster #${id}`),
    ...(id === asked ? [] : [element("p", "note", `#${asked} has merged into this cluster.`)]),
    facts({ Members: whole(cluster.size), "Edges that stay inside": (cluster.estimated ? "≈ " : "") + percent(cluster.cohesion) }),
    ...(terms ? [element("h3", "", "Leading terms"), element("div", "chips", ...terms.map((t) => element("bdi", "vertex", t)))] : []),
    ...bars("Leading members, by edge weight inside", leaders),
    ...bars("Nearest clusters, by edge weight between", cluster.nearest.slice(0, 5).map(tieRow)),
    element("h3", "", "Members"),
    ...(await memberList(graph, id)),
  ];
  return { nodes, chosen: { id, size: cluster.size, label: cluster.leading_members[0].vertex, nearest: cluster.nearest.slice(0, 5) } };
}

/** @param {Graph} graph @param {number} id */
async function memberList(graph, id) {
  const list = element("div", "chips members");
  const more = element("button", "", "Show more");
  let cursor = "";
  const load = async () => {
    more.disabled = true;
    const page = await graph.members(id, cursor).finally(() => (more.disabled = false));
    list.append(...page.members.map(vertexLink));
    cursor = page.next ?? "";
    more.hidden = !cursor;
  };
  more.onclick = load;
  await load();
  return [list, more];
}

/** @param {Graph} graph @param {string} name @returns {Promise<Panel>} */
async function vertexPanel(graph, name) {
  const vertex = await graph.vertex(name);
  const edges = vertex.edges.map((e) => ({ name: vertexLink(e.vertex), value: e.weight, cluster: e.cluster }));
  const some = edges.length < vertex.neighbours ? ` (${edges.length} of ${whole(vertex.neighbours)})` : "";
  const nodes = [
    heading(element("bdi", "", vertex.vertex)),
    facts({ Cluster: clusterLink(vertex.cluster), "Its members": whole(vertex.cluster_size), Neighbours: whole(vertex.neighbours) }),
    ...bars("Where its edges lead", vertex.ties.slice(0, 5).map(tieRow)),
    ...bars(`Retained edges${some}`, edges),
  ];
  return { nodes, chosen: { id: vertex.cluster, size: vertex.cluster_size, label: name, nearest: [] } };
}

/** @param {...(Node | string)} title */
function heading(...title) {
  const close = Object.assign(element("a", "", "×"), { href: linkTo({}), ariaLabel: "Back to the overview" });
  return element("div", "heading", element("h2", "", ...title), close);
}

/** @param {Record<string, Node | string>} values */
function facts(values) {
  const tiles = Object.entries(values).map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));
  return element("dl", "facts", ...tiles);
}

/** @param {Tie} tie */
function tieRow({ cluster, size, weight }) {
  const name = clusterLink(cluster);
  name.append(" ", element("span", "muted", counted(size, "member")));
  return { name, value: weight, cluster };
}

/** @param {string} title @param {{name: Node, value: number, cluster: number}[]} rows */
function bars(title, rows) {
  const greatest = d3.max(rows, (row) => row.value) || 1;
  const items = rows.map(({ name, value, cluster }) => {
    const bar = element("span", "bar");
    Object.assign(bar.style, { width: percent(value / greatest), background: colour(cluster) });
    return element("li", "", name, bar, element("span", "", compact(value)));
  });
  return items.length > 0 ? [element("h3", "", title), element("ol", "bars", ...items)] : [];
}
