"""Kinds of link between entities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._component import Registered
from ._convert import Values, entity_ids, one_entity
from ._core import Core, choose
from ._errors import ArgumentError
from ._frames import columns_of, frame
from ._layout import Array, Layout, pointer
from ._native import ffi, lib
from ._pairing import need_one_order

if TYPE_CHECKING:
    import pandas

_RULES = {
    "drop": lib.WEFT_LINK_DROP,
    "destroy_source": lib.WEFT_LINK_DESTROY_SOURCE,
    "keep": lib.WEFT_LINK_KEEP,
}


class Link(Registered):
    """A kind of link, from a source entity to a target, perhaps with a value. See World.link."""

    @classmethod
    def _register(cls, core: Core, layout: Layout, many: bool, symmetric: bool, rule: str) -> Link:
        held: list[object] = []
        desc = layout.describe(held)
        desc.update(many=many, symmetric=symmetric)
        desc["on_target_death"] = choose("on_target_death", rule, _RULES)
        return cls(core, core.add(lib.weft_link_add, ffi.new("weft_link_desc *", desc)), layout)

    def _bulk(self, sources: Any, targets: Any, values: Any, remove: bool) -> None:
        ends = entity_ids(sources), entity_ids(targets)
        if np.ndim(sources) and np.ndim(targets) and len(ends[0]) != len(ends[1]):
            raise ArgumentError(f"there are {len(ends[0])} sources, but {len(ends[1])} targets")
        need_one_order((targets, values), sources)
        froms, tos = map(np.ascontiguousarray, np.broadcast_arrays(*ends))
        desc = ffi.new("weft_bulk_link_desc *", {"count": len(froms), "remove": remove})
        desc.sources, desc.targets = pointer(froms, "weft_entity"), pointer(tos, "weft_entity")
        if values is not None:
            records = Values(self._layout, values).records(len(froms))
            desc.values = pointer(records)
        self._core.change(lib.weft_bulk_link, self._handle, desc)

    def set(self, sources: Any, targets: Any, values: Any = None) -> None:
        """Links each source to its target, all or none. One entity on a side serves every pair.

        A link that exists gets a whole new value: a field that is left out gets its default.
        """
        self._bulk(sources, targets, values, False)

    def remove(self, sources: Any, targets: Any) -> None:
        """Ends those of the links that exist."""
        self._bulk(sources, targets, None, True)

    def _peek(self, entity: int, direction: int, values: bool) -> Array:
        with self._core.entered():
            links = self._core.ask(
                lib.weft_link_peek, [one_entity(entity)], self._handle, direction
            )
            out = self._layout.empty(links.count) if values else np.empty(links.count, np.uint64)
            if out.nbytes:
                ffi.memmove(pointer(out), links.values if values else links.entities, out.nbytes)
        return out

    def targets(self, entity: int) -> Array:
        """The entities that this one links to."""
        return self._peek(entity, lib.WEFT_TO_TARGETS, False)

    def sources(self, entity: int) -> Array:
        """The entities that link to this one."""
        return self._peek(entity, lib.WEFT_TO_SOURCES, False)

    def values(self, entity: int) -> Any:
        """The values of the entity's links, in the order of `targets`."""
        return self._layout.shown(self._peek(entity, lib.WEFT_TO_TARGETS, True))

    def __len__(self) -> int:
        """A symmetric link counts once from each end."""
        return int(self._core.ask(lib.weft_link_list, self._handle, *[ffi.NULL] * 3, 0, 0))

    def _list(self) -> tuple[Array, Array, Array]:
        with self._core.entered():
            count = len(self)
            sources, targets = np.empty(count, np.uint64), np.empty(count, np.uint64)
            records = self._layout.empty(count)
            ends = pointer(sources, "weft_entity"), pointer(targets, "weft_entity")
            values = pointer(records) if self._layout.size else ffi.NULL
            self._core.ask(lib.weft_link_list, self._handle, *ends, values, 0, count)
        return sources, targets, records

    def read(self) -> tuple[Array, Array, Any]:
        """The sources, targets and values of all the links, by source and then by target."""
        sources, targets, records = self._list()
        return sources, targets, self._layout.shown(records) if self._layout.size else None

    def table(self) -> pandas.DataFrame:
        """All the links, with the columns `source`, `target`, and one for each field."""
        sources, targets, records = self._list()
        ends = {"source": sources, "target": targets}
        return frame({**ends, **columns_of(self._layout, records, set(ends))})
