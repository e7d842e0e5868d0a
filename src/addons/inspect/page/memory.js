// Memory by archetype and by kind of link.
import { get, poll } from "./api.js";
import { meter } from "./chart.js";
import { div, fill, find, html, table, whole } from "./dom.js";

const panel = find("memory", HTMLElement);

/** @type {(count: number) => string} */
function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(count || 1) / 10), 3);
  return `${(count / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

poll(panel, 1000, async () => {
  const memory = await get("memory");
  const archetypes = memory.archetypes.map((archetype) => [
    archetype.components.join(", ") || "no components",
    whole(archetype.entities),
    whole(archetype.chunks),
    `${Math.round(100 * archetype.fill)}%`,
    bytes(archetype.bytes),
    meter(archetype.bytes / memory.bytes),
  ]);
  const links = memory.links.map((link) => [link.name, whole(link.count), bytes(link.bytes)]);
  const some =
    archetypes.length < memory.total
      ? `, the largest ${archetypes.length} of ${whole(memory.total)}`
      : "";
  fill(panel, memory, () => [
    html("h2", {}, `Archetypes: ${bytes(memory.bytes)}${some}`),
    div("card", table(["components", " entities", " chunks", " full", " memory", ""], archetypes)),
    links.length > 0 && html("h2", {}, "Links"),
    links.length > 0 && div("card", table(["kind", " links", " memory"], links)),
    html("h2", {}, `Snapshots for rewinding: up to ${bytes(memory.history_bytes)}`),
  ]);
});
