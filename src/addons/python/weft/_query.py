"""Queries: whole columns in and out, tables, and views."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._component import Component
from ._convert import Elements, Values, buffer_elements
from ._core import Core, encode
from ._errors import ArgumentError
from ._frames import buffer_column, columns_of, frame, with_gaps
from ._layout import Array, pointer
from ._native import ffi, lib
from ._pairing import matched
from ._terms import Subject, Term, describe_terms, own, terms_of
from ._views import View

if TYPE_CHECKING:
    import pandas


def array_of(component: Component, values: Array | Elements) -> dict[str, Any]:
    """A weft_array. The caller holds the values."""
    records = values.records if isinstance(values, Elements) else values
    array = {"component": component._handle, "data": pointer(records), "size": records.itemsize}
    if isinstance(values, Elements):
        array.update(offsets=pointer(values.offsets, "uint64_t"), element_count=len(records))
    return array


def converted(
    component: Component, values: Any, count: int, present: Callable[[], Array]
) -> Array | Elements:
    if component.kind == "buffer":
        return buffer_elements(component._layout, values, count)
    return Values(component._layout, values).records(count, present)


def need_values(core: Core, component: Component) -> None:
    own(core, component)
    if component.kind == "tag":
        raise ArgumentError(f"{component.name} is a tag, which has no value")


class Query:
    """The entities that match some terms, in the world's order. World.query makes one."""

    def __init__(self, core: Core, given: Iterable[Term | Subject]) -> None:
        self._core = core
        terms = terms_of(core, given)
        for term in terms:
            if term._role not in ("column", "filter"):
                raise ArgumentError(f"{term} matches no rows, and is not for a query")
        self._terms = terms
        self._columns = [(at, term) for at, term in enumerate(terms) if term._role == "column"]
        described = describe_terms(terms)
        self._handle = core.add(lib.weft_query_create, ffi.new("weft_query_desc *", described))
        core.destroy_with(self, lib.weft_query_destroy, self._handle)

    def __repr__(self) -> str:
        return f"Query({', '.join(map(repr, self._terms))})"

    def __len__(self) -> int:
        return int(self._core.ask(lib.weft_query_count, self._handle))

    def _read(self, arrays: list[dict[str, Any]], rows: int, entities: Any = ffi.NULL) -> None:
        natives = ffi.new("weft_array[]", arrays)
        self._core.read(lib.weft_query_read, self._handle, natives, len(arrays), rows, entities)

    def entities(self) -> Array:
        """The ids of the rows."""
        with self._core.entered():
            ids = np.empty(len(self), np.uint64)
            self._read([], len(ids), pointer(ids, "weft_entity"))
        return ids

    def _records(self, component: Component) -> Array:
        with self._core.entered():
            records = component._layout.empty(len(self))
            self._read([array_of(component, records)], len(records))
        return records

    def _buffers(self, component: Component) -> list[Array]:
        with self._core.entered():
            rows = len(self)
            offsets = np.zeros(rows + 1, np.uint64)
            self._read(
                [{"component": component._handle, "offsets": pointer(offsets, "uint64_t")}], rows
            )
            records = component._layout.empty(int(offsets[-1]))
            self._read([array_of(component, Elements(records, offsets))], rows)
        elements, starts = component._layout.shown(records), offsets.tolist()
        return [elements[start:end] for start, end in zip(starts, starts[1:])]

    def read(self, component: Component) -> Any:
        """A copy of a whole column. For a buffer, a list with an array for each row."""
        need_values(self._core, component)
        if component.kind == "buffer":
            return self._buffers(component)
        return component._layout.shown(self._records(component))

    def _enabled(self, component: Component) -> Array:
        with self._core.entered():
            on = np.empty(len(self), bool)
            self._read([{"component": component._handle, "enabled": pointer(on, "bool")}], len(on))
        return on

    def write(self, component: Component, values: Any) -> None:
        """Sets a whole column that the rows have. A dict may leave fields as they are."""
        need_values(self._core, component)
        if component.kind == "shared":
            raise ArgumentError(f"{component.name} is shared: change it with World.set")
        with self._core.entered():
            self._core.refuse_if_copied(component, self.entities)
            rows, values = len(self), matched(values, self.entities, component._layout.fields)
            held = converted(component, values, rows, lambda: self._records(component))
            arrays = ffi.new("weft_array[]", [array_of(component, held)])
            self._core.change(lib.weft_query_write, self._handle, arrays, 1, rows)

    def table(self) -> pandas.DataFrame:
        """A copy of the columns that the terms read or write, with the entities as its index.

        An optional component is pandas.NA where it is absent or switched off.
        """
        components = [term._subject for _, term in self._columns]
        names = Counter(
            name
            for of in components
            for name in ([of.name] if of._layout.bare or of.kind == "buffer" else of._layout.fields)
        )
        taken = {"entity"} | {name for name, uses in names.items() if uses > 1}
        columns: dict[str, Any] = {}
        with self._core.entered():
            for _, term in self._columns:
                component, layout = term._subject, term._subject._layout
                if component.kind == "buffer":
                    more = {component.name: buffer_column(layout, self._buffers(component))}
                else:
                    more = columns_of(layout, self._records(component), taken)
                if term._has(lib.WEFT_TERM_OPTIONAL):
                    absent = ~self._enabled(component)
                    more = {name: with_gaps(column, absent) for name, column in more.items()}
                columns |= more
            return frame(columns, self.entities())

    def _view(self, batch: Any, at: int, term: Term) -> View | dict[str, View] | None:
        core, layout, write = self._core, term._subject._layout, term._writes
        if term._subject.kind == "plain":
            data = lib.weft_batch_column(batch, at, layout.size, write)
            return (
                core.views.make(core.owner, data, layout.dtype, (batch.count,), write)
                if data
                else None
            )
        lanes = {}
        for field in layout.fields.values():
            size = field.base.itemsize
            first, last = (
                lib.weft_batch_lane(batch, at, layout.size, field.offset + size * i, size, write)
                for i in (0, field.count() - 1)
            )
            if not first:
                return None
            step = (ffi.cast("char *", last) - ffi.cast("char *", first)) // max(
                field.count() - 1, 1
            )
            shape = (batch.count, field.count()) if field.shape else (batch.count,)
            strides = (size, step)[: len(shape)]
            lanes[field.name] = core.views.make(
                core.owner, first, field.base, shape, write, strides
            )
        return lanes.popitem()[1] if layout.bare else lanes

    def views(self) -> list[tuple[Any, ...]]:
        """The columns with no copy: for each run of up to 1,024 rows, a View of each column.

        Those of weft.write can be written. A split component gives a dict with a View for each
        field, and an optional one that the rows lack gives None.
        """
        for _, term in self._columns:
            if term._subject.kind not in ("plain", "split"):
                raise ArgumentError(f"{term._subject.name} has no column to view: use read")
        with self._core.entered():
            self._core.refuse_in_system("a view")
            loop = ffi.new("weft_iter *", self._core.ask(lib.weft_query_iter, self._handle))
            batch = ffi.addressof(loop, "batch")
            runs = []
            while lib.weft_iter_next(loop):
                runs.append(tuple(self._view(batch, at, term) for at, term in self._columns))
            return runs

    def add(self, component: Component) -> None:
        """Adds the component, with its default, to the rows that lack it."""
        own(self._core, component)
        self._core.change(lib.weft_bulk_add, self._handle, component._handle)

    def remove(self, component: Component) -> None:
        own(self._core, component)
        self._core.change(lib.weft_bulk_remove, self._handle, component._handle)

    def destroy(self) -> None:
        """Destroys the entities."""
        self._core.change(lib.weft_bulk_destroy, self._handle)

    def sort(
        self, component: Component, field: str | None = None, *, descending: bool = False
    ) -> None:
        """Sorts the rows by a number. Each stays among the rows that have the same components."""
        own(self._core, component)
        name = encode(component._layout.field(field).name)
        desc = {"component": component._handle, "field": name, "descending": descending}
        self._core.change(lib.weft_query_sort, self._handle, ffi.new("weft_sort_desc *", desc))
