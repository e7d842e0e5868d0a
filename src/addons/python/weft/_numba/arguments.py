"""For each term: the plans of its slots, and the argument that a kernel gets from them."""

from __future__ import annotations

import functools
from collections import namedtuple
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._errors import ArgumentError
from .._link import Link
from .._native import lib
from .._terms import Term
from . import types
from .types import Handle, Slot

Plan = dict[str, Any]


@dataclass(frozen=True)
class Rows:
    """An array with an item for each row of the batch, or with none if it is `optional`."""

    slot: Slot
    optional: bool = False
    length: int | None = None  # in place of the rows


@dataclass(frozen=True)
class Value:
    """One number or record."""

    slot: Slot


@dataclass(frozen=True)
class Group:
    """A named tuple, whose members take a slot each."""

    kind: type
    members: tuple[Rows | Value, ...]


Argument = Rows | Value | Group | Handle


@functools.cache
def _tuple_class(name: str, fields: tuple[str, ...]) -> type:
    try:
        return namedtuple(name, fields)
    except ValueError as error:
        raise ArgumentError(
            f"a kernel cannot name the fields of a split component: {error}"
        ) from None


def _slot(dtype: Any, write: bool) -> Slot:
    return Slot(np.dtype(dtype), write)


def _column(term: Term) -> tuple[Argument, list[Plan]]:
    component, layout, write = term._subject, term._subject._layout, term._writes
    optional = term._has(lib.WEFT_TERM_OPTIONAL)
    if component.kind == "plain":
        return Rows(Slot(layout.dtype, write), optional), [{"role": lib.WP_COLUMN}]
    if component.kind == "buffer":
        return types.Buffers(layout.dtype, write), [{}]
    if component.kind == "shared":
        if optional:
            raise ArgumentError(
                f"{component.name} is shared, so a kernel cannot have it as optional"
            )
        return _value(term)
    lanes, plans = [], []
    for field in layout.fields.values():
        lanes.append(Rows(Slot(layout.record[field.name], write, lanes=True), optional))
        sizes = {"lane_size": field.base.itemsize, "lane_count": field.count()}
        plans.append({"role": lib.WP_LANE, "offset": field.offset, **sizes})
    if layout.bare:
        return lanes[0], plans
    return Group(_tuple_class("Lanes", tuple(layout.fields)), tuple(lanes)), plans


def _value(term: Term) -> tuple[Argument, list[Plan]]:
    layout = term._subject._layout
    plans = [{"role": lib.WP_VALUE}]
    if layout.dtype.shape:
        length, *inner = layout.dtype.shape
        return Rows(_slot((layout.dtype.base, tuple(inner)), term._writes), length=length), plans
    # A number cannot be assigned to through its name, so one that is written stays in its record.
    return Value(Slot(layout.record if term._writes else layout.dtype, term._writes)), plans


def _lookup(term: Term) -> tuple[Argument, list[Plan]]:
    component = term._subject
    buffer = component.kind == "buffer"
    if component.kind in ("split", "tag") or (buffer and term._writes):
        how = "write" if buffer else "look up"
        raise ArgumentError(f"a kernel cannot {how} another's {component.name}, a {component.kind}")
    return types.Lookup(component.dtype, term._writes, buffer), [{}]


def _cells(term: Term) -> tuple[Argument, list[Plan]]:
    lattice = term._subject
    return types.Cells(lattice.dtype, term._writes, len(lattice.shape)), [{"role": lib.WP_CELLS}]


def _valued(kind: type[Handle], subject: Any, write: bool, detail: Any = True) -> Handle:
    if subject._layout.size:
        return kind(subject.dtype, write, detail)
    return kind(detail=None if isinstance(subject, Link) else detail)


def _defer(term: Term) -> tuple[Argument, list[Plan]]:
    subject = term._subject
    if isinstance(subject, Link):
        return _valued(types.DeferredLink, subject, True), [{}]
    return _valued(types.DeferredComponent, subject, True, subject.kind), [{}]


def _scatter(term: Term) -> tuple[Argument, list[Plan]]:
    assert term._field is not None
    number = term._field.base
    return types.Scatter(number, True), [{"role": lib.WP_SCATTER, "size": number.itemsize}]


def _claim(term: Term, salt: int) -> tuple[Argument, list[Plan]]:
    members = Rows(_slot("u8", True)), Rows(_slot("f4", True))
    plan = {"role": lib.WP_CLAIM, "shuffle": term._draws, "number": salt}
    claims = _tuple_class("Claims", ("targets", "priorities"))
    return Group(claims, members), [plan, {"role": lib.WP_PRIORITIES}]


def _births(term: Term, position: int) -> tuple[Argument, list[Plan]]:
    slots, plans = [], []
    for at, component in enumerate(term._subjects, position + 1):
        if component._layout.size and getattr(component, "kind") in ("plain", "split"):
            slots.append(Slot(component.dtype, True))
            plans.append({"role": lib.WP_NEWBORN, "term": at, "size": component._layout.size})
    return types.Births("u4", True, tuple(slots)), [{"number": len(slots), "size": 4}, *plans]


def term_argument(term: Term, position: int, salt: int) -> tuple[Argument, list[Plan]]:
    """`position` is that of the first of the library's terms that this one stands for."""
    makers: dict[str, Any] = {
        "column": _column,
        "singleton": _value,
        "reduce": _value,
        "lookup": _lookup,
        "lattice": _cells,
        "defer": _defer,
        "scatter": _scatter,
        "claim": lambda _: _claim(term, salt | (position + 1) << 24),
        "births": lambda _: _births(term, position),
        "links": lambda _: (_valued(types.Links, term._subject, False), [{}]),
        "occupants": lambda _: (types.Occupants(), [{"role": lib.WP_OCCUPANTS}]),
        "deaths": lambda _: (Rows(_slot(bool, True)), [{"role": lib.WP_DEATHS}]),
        "draws": lambda _: (types.Draws(), [{"role": lib.WP_DRAWS}]),
    }
    argument, plans = makers[term._role](term)
    common = {"term": position, "write": term._writes, "by_entity": term._by_entity}
    if term._subjects:
        common.update(size=term._subject._layout.size, number=term._subject._handle["id"])
    return argument, [{**common, **plan} for plan in plans]
