"""The methods of a kernel's handles.

Numba calls each outer function with the types of the arguments, and compiles the one that it
returns. It needs the two to have the same parameters, annotations included.
"""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numba.core import errors, types
from numba.extending import overload, overload_attribute, overload_method, register_jitable

from .._native import lib
from .memory import INLINE, array_maker, member, native, newborn
from .types import (
    Births,
    Buffers,
    Cells,
    DeferredComponent,
    DeferredLink,
    Links,
    Lookup,
    Occupants,
    Scatter,
)

NO_CELL = lib.WEFT_NO_CELL

data, count, found = member("data"), member("count"), member("found", constant=False)
size_x, size_y, size_z = (member("sizes", axis) for axis in range(3))
wraps_x, wraps_y, wraps_z = (member("wraps", axis) for axis in range(3))
values_at, readable_at, entities_at = map(array_maker, ("values", "readable", "entities"))

row_buffer, look_up, look_up_buffer = map(
    native, ("wp_row_buffer", "wp_look_up", "wp_look_up_buffer")
)
occupants, targets, sources = map(native, ("wp_occupants", "wp_targets", "wp_sources"))
link_values, edit_cell, around = map(native, ("wp_link_values", "wp_edit_cell", "wp_around"))
put, spawn, scratch = map(native, ("wp_put", "wp_spawn", "wp_scratch"))
defer_add, defer_remove, defer_set = map(
    native, ("wp_defer_add", "wp_defer_remove", "wp_defer_set")
)
defer_set_link, defer_remove_link = map(native, ("wp_defer_set_link", "wp_defer_remove_link"))


def need_writing(handle: Any) -> None:
    if not handle.write:
        raise errors.TypingError("this assigns to a value that the kernel has declared as read")


# Indexing


@register_jitable(forceinline=True)
def along(at: int, size: int, wraps: int) -> int:
    """A coordinate inside the lattice, or -1."""
    if 0 <= at < size:
        return at
    return at % size if wraps else -1


@register_jitable(forceinline=True)
def cell_at(cells: Any, z: Any, y: Any, x: Any) -> Any:
    x = along(np.int64(x), size_x(cells), wraps_x(cells))
    y = along(np.int64(y), size_y(cells), wraps_y(cells))
    z = along(np.int64(z), size_z(cells), wraps_z(cells))
    return NO_CELL if min(x, y, z) < 0 else (z * size_y(cells) + y) * size_x(cells) + x


def numbered(cells: Any, index: Any) -> Any:
    """For compiled code: the number of a cell that is given by its number or its coordinates."""


@overload(numbered, **INLINE)
def _numbered(cells: Any, index: Any) -> Any:
    def by_number(cells: Any, index: Any) -> Any:
        return np.int64(index)

    def by_coordinates(cells: Any, index: Any) -> Any:
        z, y, x = ((0, 0) + index)[-3:]
        return cell_at(cells, z, y, x)

    if isinstance(index, types.Integer):
        return by_number
    if isinstance(index, types.BaseTuple) and len(index) == cells.detail:
        if all(isinstance(item, types.Integer) for item in index):
            return by_coordinates
    raise errors.TypingError(f"give a cell's number or {cells.detail} whole numbers, not {index}")


@register_jitable(forceinline=True)
def existing(cells: Any, index: Any) -> Any:
    cell = numbered(cells, index)
    if not 0 <= cell < count(cells):
        raise IndexError("the lattice has no such cell")
    return cell


@overload(operator.getitem, **INLINE)
def _getitem(self: Any, key: Any) -> Any:
    def of_cells(self: Any, key: Any) -> Any:
        return readable_at(self, data(self), count(self))[np.uint64(existing(self, key))]

    def of_buffers(self: Any, key: Any) -> Any:
        length = row_buffer(self, (key,))
        if length < 0:
            raise IndexError("the batch has no such row")
        return values_at(self, found(self), length)

    def of_occupants(self: Any, key: Any) -> Any:
        length = occupants(self, (key,))
        if length < 0:
            raise IndexError("a cell's number is from 0 to 2**32 - 1")
        return entities_at(self, found(self), length)

    def of_lookup(self: Any, key: Any) -> Any:
        if look_up(self, (key,)) < 0:
            raise KeyError("the entity is dead or lacks the component")
        return values_at(self, found(self), 1)[0]

    def of_buffer_lookup(self: Any, key: Any) -> Any:
        length = look_up_buffer(self, (key,))
        if length < 0:
            raise KeyError("the entity is dead or lacks the component")
        return values_at(self, found(self), length)

    if isinstance(self, Lookup):
        return of_buffer_lookup if self.detail else of_lookup
    return {Cells: of_cells, Buffers: of_buffers, Occupants: of_occupants}.get(type(self))


@overload(operator.setitem, **INLINE)
def _setitem(self: Any, key: Any, value: Any) -> Any:
    def of_cells(self: Any, key: Any, value: Any) -> Any:
        values_at(self, edit_cell(self, (existing(self, key),)), 1)[0] = value

    def of_lookup(self: Any, key: Any, value: Any) -> Any:
        if look_up(self, (key,)) < 0:
            raise KeyError("the entity is dead or lacks the component")
        values_at(self, found(self), 1)[0] = value

    if not isinstance(self, (Cells, Lookup)):
        return None
    need_writing(self)
    return of_cells if isinstance(self, Cells) else of_lookup


@overload(operator.contains, **INLINE)
def _contains(self: Any, entity: Any) -> Any:
    if not isinstance(self, Lookup):
        return None
    find = look_up_buffer if self.detail else look_up

    def contains(self: Any, entity: Any) -> Any:
        return find(self, (entity,)) >= 0

    return contains


# Lattices


@overload_attribute(Cells, "shape", **INLINE)
def _shape(self: Any) -> Any:
    def flat(self: Any) -> Any:
        return (size_x(self),)

    def plane(self: Any) -> Any:
        return (size_y(self), size_x(self))

    def box(self: Any) -> Any:
        return (size_z(self), size_y(self), size_x(self))

    return (flat, plane, box)[self.detail - 1]


@overload_attribute(Cells, "size", **INLINE)
def _size(self: Any) -> Any:
    def size(self: Any) -> Any:
        return count(self)

    return size


@overload_method(Cells, "cell", **INLINE)
def _cell(self: Any, *coordinates: Any) -> Any:
    def cell(self: Any, *coordinates: Any) -> Any:
        return numbered(self, coordinates)

    return cell


@overload_method(Cells, "edit", **INLINE)
def _edit(self: Any, index: Any) -> Any:
    def edit(self: Any, index: Any) -> Any:
        return values_at(self, edit_cell(self, (existing(self, index),)), 1)[0]

    need_writing(self)
    return edit


@overload_method(Cells, "around")
def _around(self: Any, index: Any, radius: Any = 1) -> Any:
    def cells_around(self: Any, index: Any, radius: Any = 1) -> Any:
        if radius < 0:
            raise ValueError("the radius is negative")
        side = 2 * min(radius, count(self)) + 1
        room = min(side, size_x(self)) * min(side, size_y(self)) * min(side, size_z(self))
        out = np.empty(room, np.uint32)
        return out[: around(self, (existing(self, index), radius, out.ctypes.data, room))]

    return cells_around


# Links


def _list_method(name: str, find: Any, array_at: Any) -> None:
    def typed(self: Any, entity: Any) -> Any:
        def listed(self: Any, entity: Any) -> Any:
            length = find(self, (entity,))
            return array_at(self, found(self), length)

        if array_at is values_at and self.detail is None:
            raise errors.TypingError("these links have no values")
        return listed

    overload_method(Links, name, **INLINE)(typed)


_list_method("targets", targets, entities_at)
_list_method("sources", sources, entities_at)
_list_method("values", link_values, values_at)


# Acting on others


@overload_method(Scatter, "put", **INLINE)
def _put(self: Any, target: Any, value: Any) -> Any:
    def put_value(self: Any, target: Any, value: Any) -> Any:
        values_at(self, put(self, (target,)), 1)[0] = value

    return put_value


@register_jitable
def room_for(handle: Any, number: int) -> Any:
    address = scratch(handle, (number,))
    if not address:
        raise MemoryError("out of scratch memory")
    return address


@register_jitable
def born(births: Any, parents: int, number: int) -> Any:
    if spawn(births, (parents, number)) < 0:
        raise ValueError("spawn takes a count from 0 to 2**30, and is called once in a batch")
    return newborn(births)


@overload_method(Births, "spawn")
def _spawn(self: Any, which: Any) -> Any:
    def fresh(self: Any, which: Any) -> Any:
        return born(self, 0, which)

    def by_row(self: Any, which: Any) -> Any:
        address = room_for(self, len(which))
        for i, row in enumerate(which):
            if not 0 <= row < count(self):
                raise IndexError("the batch has no such row")
            values_at(self, address, len(which))[i] = row
        return born(self, address, len(which))

    def by_mask(self: Any, which: Any) -> Any:
        if len(which) != count(self):
            raise ValueError("the mask needs an item for each row of the batch")
        address, number = room_for(self, len(which)), 0
        for row, breeds in enumerate(which):
            values_at(self, address, len(which))[number] = row
            number += breeds
        return born(self, address, number)

    if isinstance(which, types.Integer):
        return fresh
    if isinstance(which, types.Array) and which.ndim == 1:
        if which.dtype == types.boolean:
            return by_mask
        if isinstance(which.dtype, types.Integer):
            return by_row
    raise errors.TypingError(f"spawn takes a count, a mask or an array of rows, not {which}")


@overload_method(DeferredComponent, "add")
def _add(self: Any, entity: Any) -> Any:
    def add(self: Any, entity: Any) -> Any:
        defer_add(self, (entity,))

    return add


@overload_method(DeferredComponent, "remove")
def _remove(self: Any, entity: Any) -> Any:
    def remove(self: Any, entity: Any) -> Any:
        defer_remove(self, (entity,))

    return remove


@overload_method(DeferredComponent, "set")
def _set(self: Any, entity: Any, value: Any) -> Any:
    def one(self: Any, entity: Any, value: Any) -> Any:
        address = room_for(self, 1)
        values_at(self, address, 1)[0] = value
        defer_set(self, (entity, address, 1))

    def elements(self: Any, entity: Any, value: Any) -> Any:
        address = room_for(self, len(value))
        for i in range(len(value)):
            values_at(self, address, len(value))[i] = value[i]
        defer_set(self, (entity, address, len(value)))

    if self.detail == "tag":
        raise errors.TypingError("a tag has no value to set: use add")
    return elements if self.detail == "buffer" else one


@overload_method(DeferredLink, "set")
def _set_link(self: Any, source: Any, target: Any, value: Any = None) -> Any:
    def plain(self: Any, source: Any, target: Any, value: Any = None) -> Any:
        defer_set_link(self, (source, target, 0))

    def valued(self: Any, source: Any, target: Any, value: Any = None) -> Any:
        address = room_for(self, 1)
        values_at(self, address, 1)[0] = value
        defer_set_link(self, (source, target, address))

    if value is None or isinstance(value, (types.Omitted, types.NoneType)):
        return plain
    if self.detail is None:
        raise errors.TypingError("these links have no values")
    return valued


@overload_method(DeferredLink, "remove")
def _remove_link(self: Any, source: Any, target: Any) -> Any:
    def remove(self: Any, source: Any, target: Any) -> Any:
        defer_remove_link(self, (source, target))

    return remove
