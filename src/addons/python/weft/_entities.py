"""The part of World that makes, reads and changes entities. Each call takes one, or an array."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._component import Component
from ._convert import Values, buffer_elements, buffer_rows, checked, entity_ids, one_entity
from ._core import Core, whole
from ._errors import ArgumentError, MissingError
from ._layout import Array, pointer
from ._native import ffi, lib
from ._pairing import matched, need_one_order
from ._query import array_of, converted, need_values
from ._terms import own

Given = Mapping[Component, Any] | Iterable[Component] | Component


def label(entity: int) -> str:
    """The entity as the library's messages, the console and the inspector write it: "615:19"."""
    generation, index = divmod(one_entity(entity), 2**32)
    return f"{index}:{generation}"


def _like(entities: Any, results: Any) -> Any:
    return results if np.ndim(entities) else results[0]


class Entities:
    _core: Core

    def spawn(self, components: Given, count: int | None = None) -> Array:
        """Makes entities, all or none, and returns their ids.

        `components` maps each to its values: an array, a DataFrame, a dict or a tuple of fields,
        one value for all, or None for the default. `count` is needed if none of those has rows.
        """
        if isinstance(components, Component):
            components = [components]
        given = components if isinstance(components, Mapping) else dict.fromkeys(components)
        need_one_order(given)
        parsed: dict[Component, Any] = {}
        for component, values in given.items():
            own(self._core, component)
            if component.kind == "buffer" and values is not None:
                rows = buffer_rows(component._layout, values)
                parsed[component] = values if rows is None else rows
                count = len(rows) if count is None and rows is not None else count
            else:
                parsed[component] = Values(component._layout, values)
                count = parsed[component].rows if count is None else count
        if count is None:
            raise ArgumentError("none of the values says how many to spawn: give count")
        count = whole("count", count, 0, lib.WEFT_MAX_ENTITIES)

        held: list[Any] = []
        for_all, arrays = [], []
        for component, values in parsed.items():
            if not isinstance(values, Values):
                held.append(buffer_elements(component._layout, values, count))
                arrays.append(array_of(component, held[-1]))
            elif not values.arrays:
                for_all.append({"component": component._handle})
            elif values.rows is None:
                held.append(values.records(1))
                for_all.append({"component": component._handle, "data": pointer(held[-1])})
            elif component.kind == "shared":
                raise ArgumentError(f"{component.name} is shared: give one value, or use set")
            else:
                held.append(values.records(count))
                arrays.append(array_of(component, held[-1]))
        values_for_all = ffi.new("weft_value[]", for_all)
        desc = {"count": count, "with_list": values_for_all, "with_count": len(for_all)}
        ids = np.empty(count, np.uint64)
        self._core.change(
            lib.weft_spawn_arrays,
            ffi.new("weft_spawn_desc *", desc),
            ffi.new("weft_array[]", arrays),
            len(arrays),
            pointer(ids, "weft_entity"),
        )
        return ids

    def create(self, components: Given = ()) -> int:
        """Makes one entity."""
        if isinstance(components, Mapping):
            components = {
                key: [value]
                if getattr(key, "kind", "") == "buffer" and value is not None
                else value
                for key, value in components.items()
            }
        return int(self.spawn(components, 1)[0])

    def _test(self, test: int, ids: Array, component: Component | None = None) -> Array:
        if test != lib.WP_ALIVE:
            own(self._core, component)
        out = np.empty(len(ids), bool)
        handle = {"id": 0} if component is None else component._handle
        entities = pointer(ids, "weft_entity")
        self._core.ask(lib.wp_test_each, test, entities, len(ids), handle, pointer(out, "bool"))
        return out

    def alive(self, entities: Any) -> Any:
        return _like(entities, self._test(lib.WP_ALIVE, entity_ids(entities)))

    def has(self, entities: Any, component: Component) -> Any:
        """Whether each is alive and has the component, switched on or not."""
        return _like(entities, self._test(lib.WP_HAS, entity_ids(entities), component))

    def enabled(self, entities: Any, component: Component) -> Any:
        """Whether each has the component, and it is not switched off."""
        return _like(entities, self._test(lib.WP_ENABLED, entity_ids(entities), component))

    def _need(self, ids: Array, component: Component | None = None) -> None:
        good = self._test(lib.WP_ALIVE if component is None else lib.WP_HAS, ids, component)
        if not good.all():
            first = ids[np.argmin(good)]
            fault = (
                f"has no {component.name}" if component and self.alive(first) else "is not alive"
            )
            raise MissingError(f"entity {first} ({label(first)}) {fault}")

    def _gather(self, ids: Array, component: Component) -> tuple[Array, int]:
        records = component._layout.empty(len(ids))
        entities, size = pointer(ids, "weft_entity"), component._layout.size
        found = self._core.ask(
            lib.weft_gather, entities, len(ids), component._handle, pointer(records), size
        )
        return records, found

    def _buffers(self, world: Any, ids: Array, component: Component) -> list[Array]:
        """Of entities that are known to have it."""
        layout = component._layout
        spans = [lib.weft_buffer_peek(world, [one], component._handle, 0) for one in ids.tolist()]
        parts = (ffi.buffer(span.data, span.count * layout.size) for span in spans if span.count)
        elements = layout.shown(np.frombuffer(bytearray().join(parts), layout.record))
        ends = itertools.accumulate((span.count for span in spans), initial=0)
        return [elements[start:end] for start, end in itertools.pairwise(ends)]

    def get(self, entities: Any, component: Component) -> Any:
        """Copies of the values. MissingError if an entity is dead or lacks the component."""
        need_values(self._core, component)
        ids = entity_ids(entities)
        with self._core.entered() as world:
            if component.kind == "buffer":
                self._need(ids, component)
                return _like(entities, self._buffers(world, ids, component))
            records, found = self._gather(ids, component)
            if found < len(ids):
                self._need(ids, component)
        return _like(entities, component._layout.shown(records))

    def _change(self, change: int, ids: Array, values: dict[str, Any]) -> None:
        """A dead entity is refused before anything changes."""
        with self._core.entered():
            self._need(ids)
            entities, array = pointer(ids, "weft_entity"), ffi.new("weft_array *", values)
            self._core.change(lib.wp_change_each, change, entities, len(ids), array)

    def set(self, entities: Any, component: Component, values: Any) -> None:
        """Sets the values, and adds the component where needed. A dict may leave fields alone."""
        need_values(self._core, component)
        ids = entity_ids(entities)
        one_buffer = component.kind == "buffer" and not np.ndim(entities)
        fields = component._layout.fields
        values = [values] if one_buffer else matched(values, lambda: ids, fields, beside=entities)
        with self._core.entered():
            self._core.refuse_if_copied(component, lambda: ids)
            held = converted(component, values, len(ids), lambda: self._gather(ids, component)[0])
            self._change(lib.WP_SET, ids, array_of(component, held))

    def add(self, entities: Any, component: Component) -> None:
        """Gives the default to those that lack the component. `set` adds it with values."""
        own(self._core, component)
        self._change(lib.WP_ADD, entity_ids(entities), {"component": component._handle})

    def remove(self, entities: Any, component: Component) -> None:
        own(self._core, component)
        self._change(lib.WP_REMOVE, entity_ids(entities), {"component": component._handle})

    def enable(self, entities: Any, component: Component, enabled: Any = True) -> None:
        """Switches an enableable component on or off, by one value or one for each entity."""
        ids = entity_ids(entities)
        given = checked(matched(enabled, lambda: ids, beside=entities), np.dtype(bool), "enabled")
        if given.shape not in ((), ids.shape):
            raise ArgumentError(f"enabled needs {len(ids)} values, but has the shape {given.shape}")
        on = np.full(len(ids), given, bool)
        with self._core.entered():
            own(self._core, component)
            self._need(ids, component)
            values = {"component": component._handle, "enabled": pointer(on, "bool")}
            self._change(lib.WP_ENABLE, ids, values)

    def destroy(self, entities: Any) -> None:
        self._change(lib.WP_DESTROY, entity_ids(entities), {})
