// Everything that users named reaches the page through append or textContent,
// never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** @template {Element} T @param {string} id @param {new () => T} type */
export function byID(id, type) {
  const node = document.getElementById(id);
  if (!(node instanceof type)) throw new Error(`the page has no #${id}`);
  return node;
}

export const whole = d3.format(",.0f");
export const percent = d3.format(".0%");
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/** @param {number} n @param {string} one @param {string} many */
export const counted = (n, one, many = `${one}s`) => `${whole(n)} ${n === 1 ? one : many}`;

/** Steps of the golden angle keep the hues of consecutive IDs apart. @param {number} id */
export const colour = (id) => d3.hcl((id * 137.508) % 360, 42, 72 + 4 * (id % 3)).formatHex();

/** What the reader has chosen. It lives in the address, so it can be shared and gone back from. */
export const choice = () => new URLSearchParams(location.hash.slice(1));

/** The address that chooses something within the current graph. @param {Record<string, string>} what */
export function linkTo(what) {
  const graph = choice().get("graph");
  return `#${new URLSearchParams(graph ? { graph, ...what } : what)}`;
}

/** @param {number} id */
export function dot(id) {
  const node = element("span", "dot");
  node.style.background = colour(id);
  return node;
}

/** @param {number} id */
export function clusterLink(id) {
  return Object.assign(element("a", "cluster", dot(id), `#${id}`), { href: linkTo({ cluster: `${id}` }) });
}

/** @param {string} name */
export function vertexLink(name) {
  return Object.assign(element("a", "vertex", name), { href: linkTo({ vertex: name }), title: name });
}
