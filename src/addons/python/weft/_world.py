"""The world: its types, its systems, its steps and its state."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Literal

from . import _systems
from ._component import Component, Lattice, Singleton, new_layout, valued_component
from ._convert import Values
from ._core import Core, choose, decode, encode, whole
from ._entities import Entities
from ._errors import ArgumentError
from ._inspector import Inspector
from ._layout import DType, Layout
from ._link import Link
from ._native import ffi, lib
from ._query import Query
from ._systems import System
from ._terms import Subject, Term, own, terms_of
from ._whole_columns import add_python_system, interrupt_held

if TYPE_CHECKING:
    import pandas

Path = str | os.PathLike[str]
Phase = Literal["early", "fixed", "update", "late"]

_SEED = "weft.Seed"
_MODES = {"auto": lib.WEFT_MODE_AUTO, "serial": lib.WEFT_MODE_SERIAL, "eager": lib.WEFT_MODE_EAGER}


class Snapshot:
    """A world's state in memory, for World.restore. It shares what it can with the one before."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._handle = core.add(lib.weft_snapshot_create)
        core.destroy_with(self, lib.weft_snapshot_destroy, self._handle)
        core.change(lib.weft_snapshot_take, self._handle)


class World(Entities):
    """Entities, and the systems that advance them. Every mode and thread count gives the same bits.

    With no `threads` it uses every core. `dt` is the length of a step that gives none, and of a
    tick of the fixed phase. A step runs at most `max_ticks` of those.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        threads: int | None = None,
        mode: Literal["auto", "serial", "eager"] = "auto",
        dt: float = 1.0,
        max_ticks: int = 8,
    ) -> None:
        if not dt > 0:
            raise ArgumentError(f"dt is {dt}, but must be above 0")
        desc = {"mode": choose("mode", mode, _MODES), "fixed_dt": dt}
        desc["threads"] = 0 if threads is None else whole("threads", threads, 1)
        desc["max_ticks"] = whole("max_ticks", max_ticks, 1)
        self._core = Core(desc)
        if seed is not None:
            self.seed = seed

    @property
    def seed(self) -> int:
        """Of all draws and shuffles. It is part of the state, as the singleton "weft.Seed"."""
        seed = self.singletons.get(_SEED)
        return int(seed.read()) if seed else 0

    @seed.setter
    def seed(self, seed: int) -> None:
        self.singleton(_SEED, "u8", whole("seed", seed, 0, 2**64 - 1))

    def _seed_for(self, terms: list[Term], order: str = "") -> Singleton | None:
        """A world that never draws has no seed, and so has the hash and the saves of one in C."""
        needed = order == "random" or any(term._draws for term in terms)
        return self.singleton(_SEED, "u8", self.seed) if needed else None

    def close(self) -> None:
        """Frees the world and its threads now, and not when it is collected."""
        self._core.close()

    def __enter__(self) -> World:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a World cannot be pickled or copied: use save and load")

    # Types

    def component(
        self,
        name: str,
        dtype: DType = None,
        *,
        default: Any = None,
        kind: Literal["plain", "split", "shared", "buffer"] = "plain",
        enableable: bool = False,
    ) -> Component:
        """Registers a component, or with no dtype a tag. The same again gives the same one."""
        layout = new_layout(name, dtype, default)
        if kind == "split" and any(field.base.kind == "S" for field in layout.fields.values()):
            raise ArgumentError(f"{name} has text, so it cannot be split")
        return Component._register(self._core, layout, kind, enableable=enableable)

    def singleton(self, name: str, dtype: DType, value: Any = None) -> Singleton:
        """Registers a singleton, and sets it to `value`, or else to zeros."""
        layout = new_layout(name, dtype, None)
        records = Values(layout, value).records(1)
        singleton = Singleton(self._core, valued_component(self._core, layout), layout)
        singleton.write(records)
        return singleton

    def lattice(
        self,
        name: str,
        dtype: DType,
        shape: int | Sequence[int],
        *,
        wraps: bool | Sequence[bool] = False,
        default: Any = None,
    ) -> Lattice:
        """Registers a lattice of one to three axes, with the default in every cell."""
        return Lattice._register(self._core, new_layout(name, dtype, default), shape, wraps)

    def link(
        self,
        name: str,
        dtype: DType = None,
        *,
        default: Any = None,
        many: bool = False,
        symmetric: bool = False,
        on_target_death: Literal["drop", "destroy_source", "keep"] = "drop",
    ) -> Link:
        """Registers a kind of link. Unless it is `many`, a source's new target replaces its old."""
        layout = new_layout(name, dtype, default)
        return Link._register(self._core, layout, many, symmetric, on_target_death)

    def _listed(self, function: Any, info_type: str) -> Iterator[Any]:
        for index in itertools.count():
            info = ffi.new(f"{info_type} *")
            if not self._core.ask(function, index, info):
                return
            yield info

    def _components(self, flag: str | None = None) -> Iterator[Component]:
        for info in self._listed(lib.weft_component_at, "weft_component_info"):
            if flag is None or getattr(info, flag):
                yield Component(self._core, {"id": info.component.id})

    @property
    def components(self) -> dict[str, Component]:
        """All by name: also the library's own, and those of singletons and lattices."""
        return {component.name: component for component in self._components()}

    @property
    def singletons(self) -> dict[str, Singleton]:
        found = self._components("has_singleton")
        return {of.name: Singleton(self._core, of._handle, of._layout) for of in found}

    @property
    def lattices(self) -> dict[str, Lattice]:
        found = self._components("has_lattice")
        return {of.name: Lattice(self._core, of._handle, of._layout) for of in found}

    @property
    def links(self) -> dict[str, Link]:
        return {
            decode(info.desc.name): Link(
                self._core, {"id": info.link.id}, Layout.of_desc(info.desc)
            )
            for info in self._listed(lib.weft_link_at, "weft_link_info")
        }

    # Queries and systems

    def query(self, *terms: Term | Component) -> Query:
        """The entities that match all the terms, now and later."""
        return Query(self._core, terms)

    def table(self, *terms: Term | Component) -> pandas.DataFrame:
        """Short for `query(*terms).table()`."""
        return self.query(*terms).table()

    def add_system(
        self,
        function: Callable[..., object],
        *terms: Term | Subject,
        name: str | None = None,
        phase: Phase = "update",
        every: int = 1,
    ) -> System:
        """Adds a Python function, which gets a Batch and an argument for each term but filters.

        It runs alone, on copies of whole columns. Those that it declared with weft.write are stored
        when it returns. It may call the world.
        """
        desc = _systems.describe_system(function, name, phase, every)
        given = terms_of(self._core, terms)
        return add_python_system(self, function, given, desc, self._seed_for(given))

    def add_kernel(
        self,
        function: Any,
        *terms: Term | Subject,
        name: str | None = None,
        phase: Phase = "update",
        every: int = 1,
        order: Literal["parallel", "serial", "random", "once"] = "parallel",
    ) -> System:
        """Adds a kernel, which runs on the world's own memory and without the GIL.

        Numba compiles a Python function, which gets a Batch and then an argument for each term but
        filters. A C function or a Numba cfunc gets a weft_batch pointer. The batches run in
        parallel, or on one thread with the rows in their order or in a random one. With "once"
        there is one call, with no rows. help(weft.kernel) describes the arguments.
        """
        desc = _systems.describe_system(function, name, phase, every)
        given = terms_of(self._core, terms)
        seed = self._seed_for(given, order)
        return _systems.add_kernel(self._core, function, given, desc, order, seed)

    def call(self, function: Any) -> None:
        """Calls a C function `void f(weft_world *)`, which may register, spawn and add systems."""
        address = _systems.address_of(function)
        if address is None:
            raise ArgumentError(f"{function!r} is no C function")
        with self._core.entered(changing=True):
            self._core.held[-address] = function
            self._core.ask(ffi.cast("void (*)(weft_world *)", address))

    # Time

    def step(self, steps: int = 1, *, dt: float | None = None) -> None:
        """Takes so many steps, each of length `dt`, or else of the world's.

        A step in which a system fails goes on to its end, and then raises the first error. Ctrl-C
        stops between two steps. A second one fails the Python system that is running.
        """
        if isinstance(steps, float):
            raise ArgumentError(f"steps is {steps}, but must be an int: for a length, give dt=")
        if dt is None:
            dt = self._core.ask(lib.weft_world_inspect).fixed_dt
        with interrupt_held() if self._core.calls_python else nullcontext() as interrupted:
            for _ in range(whole("steps", steps, 0, 2**62)):
                self._core.change(lib.weft_step, dt)
                if interrupted:
                    break

    @property
    def steps(self) -> int:
        """How many have run."""
        return int(self._core.ask(lib.weft_world_inspect).step)

    @property
    def time(self) -> float:
        return float(self._core.ask(lib.weft_world_inspect).time)

    @property
    def entity_count(self) -> int:
        return int(self._core.ask(lib.weft_world_inspect).entities)

    def profile(self, steps: int = 10, *, dt: float | None = None) -> str:
        """Takes the steps, and reports where their time went and what more cores would give."""
        text = bytearray()
        user = ffi.new_handle(text)
        with self._core.entered():
            self._core.change(lib.weft_profile_start, ffi.NULL)
            try:
                self.step(steps, dt=dt)
            finally:
                self._core.change(lib.weft_profile_stop)
            writer = ffi.new("weft_writer *", {"write": lib.wp_write, "user": user})
            self._core.read(lib.weft_profile_write, lib.WEFT_REPORT_STATS, writer)
        return text.decode(errors="replace")

    def inspector(
        self, port: int = 0, *, title: str = "Weft", read_only: bool = False
    ) -> Inspector:
        """Starts to listen on 127.0.0.1. Port 0 picks a free one."""
        return Inspector(self._core, self.step, port, title, read_only)

    # State

    def hash(self) -> int:
        """Of the whole state. It is the same at any thread count, and in C."""
        with self._core.entered(changing=True):
            return int(self._core.ask(lib.weft_world_hash))

    def diff(self, other: World) -> str | None:
        """The first difference between two worlds, or None."""
        own(other._core, other, World)
        found = ffi.new("weft_difference *")
        first, second = sorted((self._core, other._core), key=id)  # One order, so no deadlock.
        with first.entered(changing=True) as one, second.entered(changing=True) as two:
            self._core.change(lib.weft_world_diff, two if first is self._core else one, found)
        return None if found.part == lib.WEFT_PART_NONE else decode(found.text)

    def snapshot(self) -> Snapshot:
        """Takes a snapshot of the present state."""
        return Snapshot(self._core)

    def restore(self, snapshot: Snapshot) -> None:
        """Returns the world to the snapshot's state. The snapshot stays good."""
        own(self._core, snapshot, Snapshot)
        self._core.change(lib.weft_snapshot_restore, snapshot._handle)

    def save(self, path: Path) -> None:
        """Writes the state. After a failure, a file that was there is still whole."""
        desc = {"path": encode(path)}
        self._core.change(lib.weft_save, ffi.new("weft_save_desc *", desc))

    def load(self, path: Path, *, allow_loss: bool = False, add_types: bool = False) -> None:
        """Replaces the state with a save's, or on failure leaves it as it was.

        Types and systems are matched by name. With `add_types`, the components and links that the
        world lacks are registered first, and stay so even if the load fails. With `allow_loss`,
        what still has no place is dropped.
        """
        desc = {"path": encode(path), "allow_loss": allow_loss}
        with self._core.entered():
            if add_types:
                self._core.change(lib.weft_load_types, ffi.new("weft_load_desc *", desc))
            self._core.change(lib.weft_load, ffi.new("weft_load_desc *", desc))
