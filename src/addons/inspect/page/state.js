// What several parts of the page share.
import { refresh } from "./api.js";

/** @type {{types: Types, selected: string | null, kept: number[], world: World | null}} */
export const state = {
  types: { components: [], links: [] },
  selected: null, // an entity, or null for the singletons
  kept: [], // the steps that have snapshots
  world: null,
};

/** @type {(entity: string | null) => void} */
export function select(entity) {
  state.selected = entity;
  refresh();
}

/** @type {(name: string) => Component | undefined} */
export const componentNamed = (name) => state.types.components.find((type) => type.name === name);

/** The components that the library sets, and no edit may. */
export const MANAGED = ["weft.Parent", "weft.Children"];
export const NAME = "weft.Name";
