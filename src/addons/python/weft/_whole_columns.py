"""Python systems: functions that run alone, on copies of whole columns."""

from __future__ import annotations

import inspect
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._component import Singleton
from ._convert import buffer_elements
from ._core import callback
from ._draws import Draws
from ._entities import Entities
from ._errors import ArgumentError
from ._layout import Array
from ._native import ffi, lib
from ._query import Query
from ._systems import Batch, System, check_parameters, is_fixed
from ._terms import Term


@callback
def wp_call(batch: Any) -> None:
    try:
        ffi.from_handle(batch.user)(batch)
    except BaseException:
        lib.weft_batch_fail(batch, lib.WEFT_ERROR_CALLBACK, b"it raised an exception")
        raise


@contextmanager
def interrupt_held() -> Iterator[list[int]]:
    """Ctrl-C would fail a system, so the first waits in the list until the block has ended."""
    usual = signal.default_int_handler
    came: list[int] = []
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not usual
    ):
        yield came
        return

    def hold(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, usual)
        came.append(number)

    signal.signal(signal.SIGINT, hold)
    try:
        yield came
    finally:
        if signal.getsignal(signal.SIGINT) is hold:
            signal.signal(signal.SIGINT, usual)
    if came:
        raise KeyboardInterrupt


class WholeColumns:
    """Fetches what the terms name, calls the function, and stores what it writes."""

    def __init__(
        self,
        world: Entities,
        function: Any,
        terms: list[Term],
        seed: Singleton | None,
        by_tick: bool,
    ) -> None:
        for term in terms:
            if term._role not in ("column", "filter", "singleton", "lattice", "links", "draws"):
                raise ArgumentError(f"{term} is for kernels: a Python system calls the world")
            if term._has(lib.WEFT_TERM_CHANGED):
                raise ArgumentError("changed is for kernels")
            if term._role == "column" and term._writes and term._subject.kind == "shared":
                raise ArgumentError(f"{term._subject.name} is shared: change it with World.set")
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise ArgumentError("a system is a plain function, with no yield or async")
        check_parameters(function, terms)
        self.world, self.function, self.seed, self.by_tick = world, function, seed, by_tick
        self.terms = [term for term in terms if term._role != "filter"]
        matching = [term for term in terms if term._role in ("column", "filter")]
        self.query = Query(world._core, matching) if matching else None

    def fetch(self, term: Term, batch: Any) -> Any:
        if term._role == "draws" and self.seed:
            return Draws(self.seed.read(), batch.tick if self.by_tick else batch.step)
        subject = term._subject
        if term._role == "links":
            return subject
        if term._role == "singleton":
            value = subject._layout.shown(subject._records())[0, ...]
        elif term._role == "column" and self.query is not None:
            value = self.query.read(subject)
        else:
            value = subject.read()
        if term._writes:
            return value
        for array in value if isinstance(value, list) else [value]:
            array.flags.writeable = False
        return value[()] if term._role == "singleton" else value

    def entities(self) -> Array:
        return np.empty(0, np.uint64) if self.query is None else self.query.entities()

    def store(self, written: list[tuple[Term, Any]], entities: Array) -> None:
        """Only a buffer's values can be refused, so all are converted before any is stored."""
        query = self.query if np.array_equal(entities, self.entities()) else None
        stores: list[tuple[Any, ...]] = []
        for term, value in written:
            subject, ids = term._subject, entities
            if term._role != "column":
                stores.append((subject.write, value))
                continue
            if query is None:  # The function has changed which entities match.
                kept = np.flatnonzero(self.world.has(entities, subject))
                ids = entities[kept]
                value = [value[row] for row in kept] if isinstance(value, list) else value[kept]
            if subject.kind == "buffer":
                value = buffer_elements(subject._layout, value, len(ids))
            target = (self.world.set, ids) if query is None else (query.write,)
            stores.append((*target, subject, value))
        for store, *arguments in stores:
            store(*arguments)

    def __call__(self, batch: Any) -> None:
        entities = self.entities()
        entities.flags.writeable = False
        arguments = [self.fetch(term, batch) for term in self.terms]
        written = [(term, value) for term, value in zip(self.terms, arguments) if term._writes]
        given = Batch(len(entities), entities, batch.dt, batch.step, batch.tick, batch.time)
        core = self.world._core
        core.copied = {term._subject: entities for term, _ in written}
        try:
            self.function(given, *arguments)
        except ValueError as error:
            if "read-only" in str(error):
                error.add_note("A system may write only what it has declared with weft.write.")
            raise
        finally:
            core.copied = {}
        if written:
            self.store(written, entities)


def add_python_system(
    world: Entities, function: Any, terms: list[Term], desc: dict[str, Any], seed: Singleton | None
) -> System:
    user = ffi.new_handle(WholeColumns(world, function, terms, seed, is_fixed(desc)))
    world._core.calls_python = True
    return System(world._core, {**desc, "exclusive": lib.wp_call, "user": user}, user)
