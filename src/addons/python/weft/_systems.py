"""Systems: Python functions over whole columns, and compiled kernels."""

from __future__ import annotations

import ctypes
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._core import Core, callback, choose, encode
from ._entities import Entities
from ._errors import ArgumentError
from ._layout import Array
from ._native import ffi, lib
from ._query import Query
from ._random import Random
from ._terms import Term, describe_terms, seed_of

# As weft/system.h numbers them.
_PHASES = {"early": 1, "fixed": 2, "update": 3, "late": 4}


class Batch(NamedTuple):
    """A system's first argument: all its rows, or for a kernel up to 1,024 of them."""

    count: int  # type: ignore[assignment]
    entities: Array
    dt: float
    step: int  # The first is 1.
    tick: int
    time: float  # At the end of this step.


class System:
    """What World.add_system and World.add_kernel give."""

    def __init__(self, core: Core, desc: dict[str, Any], held: object) -> None:
        self._core = core
        with core.entered():
            core.refuse_in_system("adding a system")
            self._handle = core.add(lib.weft_system_add, ffi.new("weft_system_desc *", desc))
            core.held[self._handle["id"]] = held

    def enable(self, enabled: bool = True) -> None:
        """Snapshots and saves hold which systems are enabled."""
        self._core.change(lib.weft_system_enable, self._handle, enabled)

    def remove(self) -> None:
        self._core.change(lib.weft_system_remove, self._handle)
        del self._core.held[self._handle["id"]]


def describe_system(function: Any, name: str | None, phase: str, every: int) -> dict[str, Any]:
    if not 1 <= every < 2**32:
        raise ArgumentError(f"every is {every}, but must be 1 or more")
    desc: dict[str, Any] = {"phase": [choose("phase", phase, _PHASES)], "every": every}
    name = name or getattr(function, "__name__", None)
    if name and name != "<lambda>":
        desc["name"] = encode(name)
    return desc


def check_parameters(function: Any, terms: list[Term]) -> None:
    giving = [term for term in terms if term._role != "filter"]
    try:
        inspect.signature(function).bind(None, *giving)
    except TypeError as error:
        name = getattr(function, "__name__", function)
        wanted = "".join(f", {term}" for term in giving)
        raise ArgumentError(f"{name} must take the batch{wanted}: {error}") from None


@callback
def wp_call(batch: Any) -> None:
    try:
        ffi.from_handle(batch.user)(batch)
    except BaseException:
        lib.weft_batch_fail(batch, lib.WEFT_ERROR_CALLBACK, b"it raised an exception")
        raise


class WholeColumns:
    """Runs a Python function on copies of what its terms name, and stores those that it writes."""

    def __init__(self, world: Entities, function: Any, terms: list[Term], by_tick: bool) -> None:
        for term in terms:
            if term._role not in ("column", "filter", "singleton", "cells", "links", "random"):
                raise ArgumentError(f"{term} is for kernels: a Python system calls the world")
            if term._has(lib.WEFT_TERM_CHANGED):
                raise ArgumentError("changed is for kernels")
            if term._role == "column" and term._writes and term._subject.kind == "shared":
                raise ArgumentError(f"{term._subject.name} is shared: change it with World.set")
        check_parameters(function, terms)
        self.world, self.function, self.by_tick = world, function, by_tick
        self.terms = [term for term in terms if term._role != "filter"]
        matching = [term for term in terms if term._role in ("column", "filter")]
        self.query = Query(world._core, matching) if matching else None

    def fetch(self, term: Term, batch: Any) -> Any:
        if term._role == "random":
            return Random(term._seed or 0, batch.tick if self.by_tick else batch.step)
        subject = term._subject
        if term._role == "links":
            return subject
        if term._role == "singleton":
            value = subject._layout.shown(subject._records())[0, ...]
            if not term._writes and value.dtype.kind != "V" and not value.ndim:
                return value[()]
        elif term._role == "column" and self.query is not None:
            value = self.query.read(subject)
        else:
            value = subject.read()
        if not term._writes:
            for array in value if isinstance(value, list) else [value]:
                array.flags.writeable = False
        return value

    def store(self, term: Term, value: Any, entities: Array, same_rows: bool) -> None:
        if term._role != "column":
            term._subject.write(value)
        elif same_rows and self.query is not None:
            self.query.write(term._subject, value)
        else:
            kept = np.flatnonzero(self.world.has(entities, term._subject))
            values = [value[row] for row in kept] if isinstance(value, list) else value[kept]
            self.world.set(entities[kept], term._subject, values)

    def entities(self) -> Array:
        return np.empty(0, np.uint64) if self.query is None else self.query.entities()

    def __call__(self, batch: Any) -> None:
        entities = self.entities()
        entities.flags.writeable = False
        arguments = [self.fetch(term, batch) for term in self.terms]
        given = Batch(len(entities), entities, batch.dt, batch.step, batch.tick, batch.time)
        self.function(given, *arguments)
        written = [(term, value) for term, value in zip(self.terms, arguments) if term._writes]
        same_rows = bool(written) and np.array_equal(entities, self.entities())
        for term, value in written:
            self.store(term, value, entities, same_rows)


def add_python_system(
    world: Entities, function: Callable[..., object], terms: list[Term], desc: dict[str, Any]
) -> System:
    by_tick = desc["phase"] == [_PHASES["fixed"]]
    user = ffi.new_handle(WholeColumns(world, function, terms, by_tick))
    return System(world._core, {**desc, "exclusive": lib.wp_call, "user": user}, user)


def address_of(function: Any) -> int | None:
    """Of a C function from ctypes or cffi, or of a Numba cfunc. None for any other function."""
    if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return ctypes.cast(function, ctypes.c_void_p).value
    if isinstance(function, ffi.CData) and ffi.typeof(function).kind == "function":
        return int(ffi.cast("uintptr_t", function))
    address = getattr(function, "address", None)
    return address if isinstance(address, int) else None


def add_kernel(
    core: Core, function: Any, terms: list[Term], desc: dict[str, Any], order: str, seed: int
) -> System:
    way = choose(
        "order", order, {"parallel": "each", "serial": "pass", "random": "pass", "once": "once"}
    )
    for term in terms:
        if order == "once" and term._role in ("column", "filter", "claim", "deaths"):
            raise ArgumentError(f'{term} needs rows, which a kernel with order="once" does not get')
        if order == "parallel" and term._writes and term._role in ("singleton", "lookup"):
            instead = "weft.reduce" if term._role == "singleton" else "weft.scatter"
            raise ArgumentError(
                f'batches would race to write {term}: use {instead}, or order="serial"'
            )
    kernel = ffi.new("wp_kernel *")
    held: list[object] = [function, kernel]
    address = address_of(function)
    if address is None:
        from ._numba.entry import prepare

        check_parameters(function, terms)
        held.append(prepare(kernel, function, terms, desc["phase"] == [_PHASES["fixed"]]))
        each = ffi.addressof(lib, "wp_run")
    elif any(not term._native for term in terms):
        raise ArgumentError("a C kernel takes no weft.random or weft.defer: it calls the library")
    else:
        each = ffi.cast("weft_batch_fn *", address)
    if way == "pass":
        details = {
            "each": each,
            "serial": True,
            "shuffle": order == "random",
            "seed": seed_of(seed),
        }
        setattr(kernel, "pass", details)
        way, each = "once", ffi.addressof(lib, "wp_pass")
    return System(core, {**desc, **describe_terms(terms), way: each, "user": kernel}, held)
