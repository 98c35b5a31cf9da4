import { open } from "../address.js";
import { el, h } from "../dom.js";
import { remember, session } from "../session.js";
import { clusterLink, clusterName, list, name } from "./widgets.js";

/** @import { Graph } from "../graph.js" */

const box = () => /** @type {HTMLInputElement} */ (document.getElementById("name"));
const dismiss = () => remember({ typed: "" });

/** The accounts whose names are like a text, as items of a list. @param {Graph} graph @param {string} text */
export function suggestions(graph, text) {
  return (graph.search(text).value?.vertices ?? []).map(({ vertex, cluster }) => h("li", { key: vertex },
    h("a", { href: open({ vertex }) }, name(vertex), el("small", clusterName(cluster, graph.label(cluster))))));
}

/** @param {Graph | undefined} graph */
export function search(graph) {
  const { typed } = session;
  const items = graph && typed ? suggestions(graph, typed) : [];
  const id = Number(/^#(\d+)$/.exec(typed)?.[1]);
  const label = id ? graph?.label(id) : undefined;
  if (label !== undefined) items.push(h("li", { key: id }, clusterLink(id, label)));

  return h("form", { id: "search", role: "search", onSubmit, onKeyDown, onFocusOut },
    h("input", {
      id: "name", type: "search", placeholder: "Find an account, or #cluster", "aria-label": "Account name",
      autocomplete: "off", autocapitalize: "none", spellcheck: false,
      onInput: () => remember({ typed: box().value.trim() }),
    }),
    el("button", "Find"),
    // Safari gives no focus to a link that is clicked, so the box has to keep it.
    items.length > 0 && h("div", { onMouseDown: (/** @type {Event} */ event) => event.preventDefault(), onClick: dismiss }, list("suggestions", items)));

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    const vertex = box().value.trim();
    const onlyCluster = label !== undefined && items.length === 1 && vertex === typed;
    if (vertex) location.hash = open(onlyCluster ? { cluster: id } : { vertex });
    dismiss();
  }
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  if (event.key === "ArrowDown" && event.target === box()) {
    event.preventDefault();
    /** @type {HTMLElement | null} */ (document.querySelector(".suggestions a"))?.focus();
  }
  if (event.key === "Escape") {
    event.stopPropagation();
    box().focus();
    dismiss();
  }
}

/** @param {FocusEvent} event */
function onFocusOut({ relatedTarget }) {
  if (!(relatedTarget instanceof Element && relatedTarget.closest("#search"))) dismiss();
}
