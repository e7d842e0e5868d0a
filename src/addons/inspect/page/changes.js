// What changed in the selected entity, or in the singletons, between two steps.
import { get, poll, reason } from "./api.js";
import { fill, find, offer, span, table } from "./dom.js";
import { NAME, state } from "./state.js";

const PREVIOUS = "last kept";
const NOW = "now";
const panel = find("changes", HTMLElement);
const from = find("changes-from", HTMLSelectElement);
const to = find("changes-to", HTMLSelectElement);

/**
 * Everything about an entity, as a text for each label.
 * @type {(entity: Entity) => Map<string, string>}
 */
function facts(entity) {
  const all = new Map([["alive", `${entity.alive}`]]);
  /** @type {(label: string, value: Value | undefined) => void} */
  const add = (label, value) => {
    for (const [field, scalars] of Object.entries(value ?? {}))
      all.set(`${label}.${field}`, `${scalars}`);
  };
  for (const { name, enabled, value, buffer } of entity.components) {
    if (name === NAME) {
      all.set(
        "name",
        buffer?.elements.flatMap((element) => Object.values(element ?? {})).join("") ?? "",
      );
      continue;
    }
    all.set(name, !enabled ? "off" : buffer ? `length ${buffer.total}` : "present");
    add(name, value);
    for (const [i, element] of buffer?.elements.entries() ?? []) add(`${name}[${i}]`, element);
  }
  for (const { name, direction, entities } of entity.links) {
    for (const { id, value } of entities) {
      const label = `${name} ${direction === "targets" ? "→" : "←"} ${id}`;
      all.set(label, "linked");
      add(label, value);
    }
  }
  return all;
}

/** @type {(id: string | null, steps: (string | number | null)[]) => Promise<string[][]>} */
async function differences(id, steps) {
  const [before, after] = (await Promise.all(steps.map((step) => get("entity", { id, step })))).map(
    facts,
  );
  // No snapshot has what is transient.
  const transient = state.types.components.filter((type) => type.transient).map(({ name }) => name);
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((label) => before.get(label) !== after.get(label))
    .filter(
      (label) =>
        !transient.some(
          (name) => label === name || [".", "["].some((mark) => label.startsWith(name + mark)),
        ),
    )
    .map((label) => [label, before.get(label) ?? "–", after.get(label) ?? "–"]);
}

async function update() {
  const steps = state.kept.map(String).reverse();
  // An open menu is left as it is.
  if (document.activeElement !== from) offer(from, [PREVIOUS, ...steps]);
  if (document.activeElement !== to) offer(to, [NOW, ...steps]);
  const end = to.value === NOW ? (state.world?.step ?? 0) : Number(to.value);
  const start = from.value === PREVIOUS ? steps.find((step) => Number(step) < end) : from.value;
  const rows = start
    ? await differences(state.selected, [start, to.value === NOW ? null : end]).catch(reason)
    : "No earlier step is kept yet.";
  // A running world may drop a snapshot just before it is asked for.
  if (typeof rows === "string" && start && from.value === PREVIOUS) return;
  fill(panel, [rows, start, to.value], () => {
    if (typeof rows === "string") return [span("dim", rows)];
    return [
      rows.length
        ? table(["", ` step ${start}`, ` ${to.value}`], rows)
        : span("dim", "Nothing changed."),
    ];
  });
}

from.onchange = to.onchange = update;
poll(find("details", HTMLElement), 1000, update);
