// The list of entities: a tree, or the matches of a search. Only the pages on show are fetched.
import { get, poll, quote, reason, refresh, run } from "./api.js";
import { button, div, fill, find, html, pager, span, whole } from "./dom.js";
import { componentNamed, MANAGED, NAME, select, state } from "./state.js";

/** @typedef {{parent: string, skip: number, total: number, rows: (Row & {below?: Page})[]}} Page */

const PAGE = 50;
const TOP = "";
const ID = /^\d+:[1-9]\d*$/;
const tree = find("tree", HTMLElement);
const search = find("search", HTMLInputElement);
const found = find("found", HTMLElement);

/** The entities that are open, each with the number of children before its page. */
const skips = new Map([[TOP, 0]]);

/**
 * The search as the console's filter. A lone word that is no component is part of a name.
 * @type {() => string}
 */
function filter() {
  const text = search.value.trim();
  if (ID.test(text)) return "";
  if (componentNamed(text)) return quote(text);
  const words = text.split(/\s+/);
  return /[<>=!"']/.test(text) || words.some(componentNamed) || !text
    ? text
    : `name=${quote(text)}`;
}

/** @type {(parent: string) => Promise<Page>} */
async function fetchPage(parent) {
  const skip = skips.get(parent) ?? 0;
  /** @type {Record<string, string>} */
  const which = parent ? { parent } : filter() ? { filter: filter() } : { roots: "1" };
  const reply = await get("entities", { ...which, skip, limit: PAGE });
  /** @type {Page} */
  const page = { parent, skip, total: reply.total, rows: reply.entities };
  for (const row of page.rows)
    if (row.children > 0 && skips.has(row.id)) row.below = await fetchPage(row.id);
  return page;
}

/** @type {(parent: string, skip: number | null) => void} */
function turn(parent, skip) {
  if (skip === null) skips.delete(parent);
  else skips.set(parent, skip);
  refresh();
}

/** @type {(id: string | null, twist: HTMLElement, label: string, note: string) => HTMLElement} */
function rowOf(id, twist, label, note) {
  const properties = { className: "quiet pick", title: note, onclick: () => select(id) };
  const pick = html("button", properties, label, span("dim", note));
  return div(id === state.selected ? "row selected" : "row", twist, pick);
}

/** @type {(page: Page) => import("./dom.js").Child[]} */
function showPage(page) {
  const rows = page.rows.flatMap((row) => {
    const toggle = () => turn(row.id, row.below ? null : 0);
    const twist = row.children
      ? button("quiet twist", row.below ? "▾" : "▸", `${whole(row.children)} children`, toggle)
      : span("twist");
    const components = row.components.filter((name) => name !== NAME && !MANAGED.includes(name));
    const line = rowOf(row.id, twist, row.name ?? row.id, components.join(" "));
    return [line, row.below ? div("branch", ...showPage(row.below)) : null];
  });
  return [pager(page.skip, PAGE, page.total, (skip) => turn(page.parent, skip)), ...rows];
}

poll(tree, 1000, async () => {
  try {
    const page = await fetchPage(TOP);
    found.className = "dim";
    found.textContent = `${whole(page.total)} ${filter() ? "found" : "at the top"}`;
    const singletons = rowOf(null, span("twist"), "Singletons", "");
    fill(tree, [page, state.selected], () => [singletons, ...showPage(page)]);
  } catch (error) {
    found.className = "bad";
    found.textContent = reason(error);
  }
});

search.oninput = () => {
  if (ID.test(search.value)) select(search.value);
  turn(TOP, 0);
};

find("spawn", HTMLFormElement).onsubmit = async (event) => {
  event.preventDefault();
  const made = (await run(`spawn ${find("spawn-with", HTMLInputElement).value}`))?.match(/\d+:\d+/);
  if (made) select(made[0]);
};
