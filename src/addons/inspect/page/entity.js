// The selected entity, or the singletons: components, links, and the edits to them.
import { act, get, poll, quote, refresh, run } from "./api.js";
import { button, div, fill, find, html, pager, span, whole } from "./dom.js";
import { fieldsOf } from "./fields.js";
import { componentNamed, MANAGED, NAME, select, state } from "./state.js";

/** @typedef {import("./dom.js").Child} Child */

const PAGE = 50; // the server's, of buffers and links
const panel = find("entity", HTMLElement);

/** @type {Entity} */
let latest = { id: null, name: null, alive: true, components: [], links: [] };
/** @type {(() => void)[]} */
let updates = [];
let skip = 0;

/** @type {(command: string | null, read: () => Value | undefined, fields: Field[], plot?: (field: string) => unknown) => Child[]} */
function controlsOf(command, read, fields, plot) {
  if (!read()) return [];
  return fieldsOf(
    { command: state.world?.read_only ? null : command, read, plot: plot ?? null, updates },
    fields,
  );
}

/** @type {(text: string, title: string, line: string) => HTMLElement} */
const edit = (text, title, line) => button("quiet edits", text, title, () => run(line));

/** @type {(total: number) => Child} */
const pages = (total) =>
  pager(skip, PAGE, total, (to) => {
    skip = to;
    refresh();
  });

/** @type {(target: string, type: Component, index: number) => Child[]} */
function bufferOf(target, type, index) {
  const read = () => latest.components[index].buffer ?? { total: 0, elements: [] };
  const elements = read().elements.flatMap((_, i) => [
    div(
      "heading",
      span("dim", `[${skip + i}]`),
      edit("×", "Remove this element", `remove ${target}[${skip + i}]`),
    ),
    ...controlsOf(`set ${target}[${skip + i}]`, () => read().elements[i], type.fields),
  ]);
  return [
    ...elements,
    pages(read().total),
    edit("+ element", "Append an element", `add ${target}`),
  ];
}

/** @type {(held: Held, index: number) => Child} */
function componentOf(held, index) {
  const type = componentNamed(held.name);
  if (!type || held.name === NAME) return null;
  const { id } = latest;
  const target = `${id ?? ""} ${quote(held.name)}`;
  const own = !MANAGED.includes(held.name);
  const toggle = `${held.enabled ? "disable" : "enable"} ${target}`;
  /** @type {(field: string) => unknown} */
  const plot = (field) => {
    location.hash = "#map";
    return act("plots", { entity: id, field: `${held.name}.${field}` });
  };
  const card = div(
    "card part",
    div(
      "heading",
      html("b", {}, held.name),
      span("kind", held.enabled ? type.kind : "disabled"),
      id && type.enableable
        ? edit(held.enabled ? "on" : "off", `Switch ${held.name}`, toggle)
        : null,
      id && own ? edit("×", `Remove ${held.name}`, `remove ${target}`) : null,
    ),
    held.value === null && type.size > 0 && span("dim", `${whole(type.size)} bytes, not shown`),
    ...(held.buffer
      ? bufferOf(target, type, index)
      : controlsOf(
          own ? `set ${target}` : null,
          () => latest.components[index].value,
          type.fields,
          plot,
        )),
  );
  card.dataset.component = held.name;
  return card;
}

/** @type {(links: Links, index: number) => Child} */
function linksOf(links, index) {
  const kind = state.types.links.find(({ name }) => name === links.name);
  const outward = links.direction === "targets";
  const ends = links.entities.flatMap((end, i) => {
    const [source, target] = outward ? [latest.id, end.id] : [end.id, latest.id];
    const words = `${source} ${quote(links.name)} ${target}`;
    const follow = button("quiet link", end.name ?? end.id, end.id, () => select(end.id));
    return [
      div("heading", div("", follow), edit("×", "End this link", `unlink ${words}`)),
      ...controlsOf(
        `link ${words}`,
        () => latest.links[index].entities[i].value,
        kind?.fields ?? [],
      ),
    ];
  });
  const arrow = kind?.symmetric ? "↔" : outward ? "→" : "←";
  const heading = div(
    "heading",
    html("b", {}, `${links.name} ${arrow}`),
    span("kind", links.direction),
  );
  return div("card part links", heading, ...ends, pages(links.total));
}

/** @type {(id: string, verb: string, choices: string[], more: HTMLInputElement | null) => Child} */
function formOf(id, verb, choices, more) {
  if (choices.length === 0) return null;
  const menu = html(
    "select",
    { ariaLabel: verb },
    ...choices.map((value) => html("option", { value }, value)),
  );
  const form = html(
    "form",
    { className: "edits", id: verb.toLowerCase() },
    menu,
    more,
    html("button", {}, verb),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    run(`${form.id} ${id} ${quote(menu.value)} ${more ? quote(more.value) : ""}`);
  };
  return form;
}

/** @type {(id: string) => Child[]} */
function entityOf(id) {
  if (!latest.alive) return [html("p", { className: "dim" }, `Entity ${id} is not alive.`)];
  const name = html("input", {
    className: "name",
    value: latest.name ?? "",
    placeholder: "no name",
    ariaLabel: "Name",
  });
  name.disabled = Boolean(state.world?.read_only);
  name.onchange = () => run(`name ${id} ${quote(name.value)}`);
  const excluded = [NAME, ...MANAGED, ...latest.components.map((held) => held.name)];
  const addable = state.types.components
    .map((type) => type.name)
    .filter((each) => !excluded.includes(each));
  // The program's own components come first.
  addable.sort((a, b) => Number(a.startsWith("weft.")) - Number(b.startsWith("weft.")));
  return [
    div(
      "heading",
      name,
      span("dim id", id),
      edit("Copy", "Spawn a copy", `spawn from ${id}`),
      edit("Destroy", "Destroy it and its descendants", `destroy ${id}`),
    ),
    ...latest.components.map(componentOf),
    ...latest.links.map(linksOf),
    formOf(id, "Add", addable, null),
    formOf(
      id,
      "Link",
      state.types.links.map((kind) => kind.name),
      html("input", { placeholder: "7:1 or /path", size: 10 }),
    ),
  ];
}

/** @type {() => Child[]} */
function singletons() {
  const hint =
    latest.components.length === 0 &&
    span("dim", "None. Pick an entity in the list or on the map.");
  return [div("heading", span("name", "Singletons")), hint, ...latest.components.map(componentOf)];
}

/** The entity without its values: while that stays the same, so do the controls. */
const shape = () =>
  JSON.stringify(latest, (key, value) =>
    ["value", "elements", "step"].includes(key) ? value !== null : value,
  );

poll(panel, 200, async () => {
  if (state.selected !== latest.id) skip = 0;
  const asked = skip;
  const reply = await get("entity", { id: state.selected, skip });
  if (asked !== skip) return;
  latest = reply;
  fill(panel, [shape(), skip, state.types, state.world?.read_only], () => {
    updates = [];
    return latest.id ? entityOf(latest.id) : singletons();
  });
  for (const update of updates) update();
});
