// The parts of /v1/openapi.json that the page uses.

/**
 * @typedef {{name: string, seq: number, retained: number, vertices: number, clusters: number,
 *   threshold: number, sampled: number}} Summary
 * @typedef {{graphs: Summary[], complete: boolean}} GraphList
 * @typedef {{id: number, size: number, label: string}} MapCluster
 * @typedef {{total: number, vertices: number, clusters: MapCluster[],
 *   links: {a: number, b: number, weight: number}[]}} ClusterMap
 * @typedef {{cluster: number, size: number, weight: number}} Tie
 * @typedef {{id: number, size: number, cohesion: number, estimated: boolean, nearest: Tie[],
 *   leading_members: {vertex: string, weight: number}[], leading_terms?: string[]}} Cluster
 * @typedef {{members: string[], next?: string}} MemberPage
 * @typedef {{vertex: string, cluster: number, cluster_size: number, neighbours: number, ties: Tie[],
 *   edges: {vertex: string, cluster: number, weight: number}[]}} Vertex
 * @typedef {{type: "merge", time: string, from: number, into: number, from_size: number, size: number,
 *   edges: number}} Merge
 * @typedef {{type: "split", time: string, from: number, into: number, members: string[]}} Split
 * @typedef {Record<string, string>} Query
 */

const timeoutMillis = 15_000;

/** An answer other than the one asked for, as opposed to no answer. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {Query} query */
function address(path, query) {
  // The page's own address may hold credentials, which fetch refuses.
  return new URL(`v1/graphs${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
}

/** @param {string} path @param {Query} query */
async function get(path, query = {}) {
  const response = await fetch(address(path, query), { signal: AbortSignal.timeout(timeoutMillis) });
  const body = await response.json();
  if (!response.ok) throw new Refusal(response.status, body.error);
  return body;
}

/** @returns {Promise<GraphList>} */
export const listGraphs = () => get("");

export class Graph {
  /** @param {string} name */
  constructor(name) {
    this.name = name;
    this.path = `/${encodeURIComponent(name)}`;
  }

  /** @returns {Promise<Summary>} */
  summary() {
    return get(this.path);
  }

  /** @returns {Promise<ClusterMap>} */
  map() {
    return get(`${this.path}/map`);
  }

  /** Gives the successor of a cluster that has merged. @param {number} id @returns {Promise<Cluster>} */
  cluster(id) {
    return get(`${this.path}/clusters/${id}`);
  }

  /** @param {number} id @param {string} cursor @returns {Promise<MemberPage>} */
  members(id, cursor) {
    return get(`${this.path}/clusters/${id}/members`, { limit: "200", cursor });
  }

  /** @param {string} name @returns {Promise<Vertex>} */
  vertex(name) {
    return get(`${this.path}/vertices`, { name });
  }

  /** @param {string} minSize */
  mergesAndSplits(minSize) {
    return new EventSource(address(`${this.path}/changes/stream`, { type: "merge,split", min_size: minSize }));
  }
}
