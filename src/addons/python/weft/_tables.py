"""A save as tables, with no knowledge of the program that wrote it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._component import Component
from ._errors import ArgumentError
from ._layout import Array, DType, Layout
from ._native import lib
from ._terms import Term, _native
from ._world import Path, World

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Tables:
    """What a save holds, by name. A component's table has the entities as its index."""

    components: dict[str, pandas.DataFrame]
    links: dict[str, pandas.DataFrame]
    singletons: dict[str, Any]
    lattices: dict[str, Array]
    steps: int
    time: float


def _retyped(of: Any, dtypes: Mapping[str, DType]) -> Any:
    if of.name in dtypes:
        layout = Layout.of_dtype(of.name, dtypes[of.name])
        if layout.size != of._layout.size:
            sizes = f"{of._layout.size} bytes, but its dtype has {layout.size}"
            raise ArgumentError(f"the save's {of.name} has {sizes}")
        of._layout = layout
    return of


def _table(world: World, component: Component, hiding: list[Component]) -> pandas.DataFrame:
    tag = component.kind == "tag"
    kind = lib.WEFT_TERM_WITH if tag else lib.WEFT_TERM_COLUMN
    every_row = _native(kind, component, lib.WEFT_TERM_EVEN_DISABLED if component.enableable else 0)
    terms = [Term("filter" if tag else "column", (component,), (every_row,))]
    for other in (other for other in hiding if other != component):
        terms.append(
            Term("filter", (), (_native(lib.WEFT_TERM_WITH, other, lib.WEFT_TERM_OPTIONAL),))
        )
    query = world.query(*terms)
    table = query.table()
    if component.enableable:
        table[f"{component.name}.enabled"] = query._enabled(component)
    return table


def read_tables(path: Path, dtypes: Mapping[str, DType] | None = None) -> Tables:
    """Opens any program's save. Components that no entity has are left out.

    A type whose program described no fields comes as bytes, unless `dtypes` has it by name.
    """
    dtypes = dtypes or {}
    with World(threads=1) as world:
        world.load(path, add_types=True, allow_loss=True)
        components, links = world.components, world.links
        for name in dtypes.keys() - components.keys() - links.keys():
            raise ArgumentError(f"the save has no type {name!r}")
        hiding = [components["weft.Prefab"], components["weft.Disabled"]]
        tables = {
            name: _table(world, _retyped(of, dtypes), hiding) for name, of in components.items()
        }
        return Tables(
            {name: table for name, table in tables.items() if len(table)},
            {name: _retyped(of, dtypes).table() for name, of in links.items()},
            {name: _retyped(of, dtypes).read() for name, of in world.singletons.items()},
            {name: _retyped(of, dtypes).read() for name, of in world.lattices.items()},
            world.steps,
            world.time,
        )
