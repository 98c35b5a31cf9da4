import { clusterLink, counted, element, whole } from "./dom.js";

/** @import { Graph, Merge, Split } from "./api.js" */

const maxRows = 60;
const drawMillis = 300;

/** The list of merges and splits, newest first. */
export class Feed {
  #list;
  #onChange;
  /** @type {EventSource | undefined} */
  #source;
  #following = "";
  /** @type {(Merge | Split)[]} */
  #waiting = [];

  /** @param {HTMLElement} list @param {(change: Merge | Split) => void} onChange */
  constructor(list, onChange) {
    this.#list = list;
    this.#onChange = onChange;
    setInterval(() => this.#draw(), drawMillis);
  }

  /** Opens the stream unless it is open already. @param {Graph} graph @param {string} minSize */
  follow(graph, minSize) {
    const wanted = `${graph.name}/${minSize}`;
    if (wanted === this.#following && this.#source?.readyState !== EventSource.CLOSED) return;
    this.clear();
    this.#following = wanted;
    this.#source = graph.mergesAndSplits(minSize);
    this.#source.onmessage = (message) => this.#receive(JSON.parse(message.data));
  }

  stop() {
    this.#source?.close();
    this.#waiting = [];
  }

  clear() {
    this.stop();
    this.#list.replaceChildren();
  }

  /** @param {Merge | Split} change */
  #receive(change) {
    const last = this.#waiting.at(-1);
    if (change.type === "split" && last?.type === "split" && last.into === change.into) {
      last.members = last.members.concat(change.members); // a long list comes in parts
      return;
    }
    if (this.#waiting.push(change) > maxRows) this.#waiting.shift();
    this.#onChange(change);
  }

  #draw() {
    // Rows hold still under the pointer, so that they can be clicked.
    if (this.#list.matches(":hover") && this.#list.childElementCount > 0) return;
    this.#list.prepend(...this.#waiting.splice(0).reverse().map(row));
    while (this.#list.childElementCount > maxRows) this.#list.lastElementChild?.remove();
  }
}

/** @param {Merge | Split} change */
function row(change) {
  const [subject, verb, object, detail] =
    change.type === "merge"
      ? [change.from, " merged into ", change.into,
        `${whole(change.from_size)} + ${whole(change.size - change.from_size)} members, ` +
        `joined by ${counted(change.edges, "edge")}`]
      : [change.into, " split from ", change.from, counted(change.members.length, "member")];
  const time = element("time", "", new Date(change.time).toLocaleTimeString([], { hour12: false }));
  time.title = `Stream time ${change.time}`;
  const headline = element("span", "", clusterLink(subject), element("b", "", verb), clusterLink(object));
  return element("li", change.type, headline, time, element("span", "muted", detail));
}
