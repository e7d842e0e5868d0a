"""What both kinds of system share, and adding a kernel."""

from __future__ import annotations

import ctypes
import inspect
import zlib
from typing import Any, NamedTuple

from ._component import Singleton
from ._core import Core, choose, decode, encode, whole
from ._errors import ArgumentError
from ._layout import Array
from ._native import ffi, lib
from ._terms import Term, describe_terms, read

# As weft/system.h numbers them.
_PHASES = {"early": 1, "fixed": 2, "update": 3, "late": 4}


class Batch(NamedTuple):
    """A system's first argument.

    count, entities: its rows. A Python system gets all of them, and a kernel up to 1,024.
    dt: the step's length, or in the fixed phase the tick's. It is a float32.
    step, tick: the numbers of this step and of the latest tick. The first is 1.
    time: at the end of this step, or in the fixed phase of this tick.
    """

    count: int  # type: ignore[assignment]
    entities: Array
    dt: float
    step: int
    tick: int
    time: float


class System:
    """What World.add_system and World.add_kernel give."""

    def __init__(self, core: Core, desc: dict[str, Any], held: object) -> None:
        self._core = core
        #: Saves match systems by it. None for a lambda.
        self.name: str | None = decode(desc["name"]) if "name" in desc else None
        with core.entered():
            core.refuse_in_system("adding a system")
            self._handle = core.add(lib.weft_system_add, ffi.new("weft_system_desc *", desc))
            core.held[self._handle["id"]] = held

    def __repr__(self) -> str:
        return f"System({self.name!r})"

    def enable(self, enabled: bool = True) -> None:
        """Snapshots and saves hold which systems are enabled."""
        self._core.change(lib.weft_system_enable, self._handle, enabled)

    def remove(self) -> None:
        self._core.change(lib.weft_system_remove, self._handle)
        del self._core.held[self._handle["id"]]


def describe_system(function: Any, name: str | None, phase: str, every: int) -> dict[str, Any]:
    desc: dict[str, Any] = {
        "phase": [choose("phase", phase, _PHASES)],
        "every": whole("every", every, 1),
    }
    name = name or getattr(function, "__name__", None)
    if name and name != "<lambda>":
        desc["name"] = encode(name)
    return desc


def is_fixed(desc: dict[str, Any]) -> bool:
    return bool(desc["phase"] == [_PHASES["fixed"]])


def check_parameters(function: Any, terms: list[Term]) -> None:
    given = ["the batch", *(repr(term) for term in terms if term._role != "filter")]
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        raise ArgumentError(f"expected a Python function, but got {function!r}") from None
    try:
        signature.bind(*given)
    except TypeError:
        name = f"{getattr(function, '__name__', function)}({', '.join(signature.parameters)})"
        raise ArgumentError(f"{name} must take {len(given)}: {', '.join(given)}") from None


def address_of(function: Any) -> int | None:
    """Of a C function from ctypes or cffi, or of a Numba cfunc. None for any other function."""
    if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return ctypes.cast(function, ctypes.c_void_p).value
    if isinstance(function, ffi.CData) and ffi.typeof(function).kind == "function":
        return int(ffi.cast("uintptr_t", function))
    address = getattr(function, "address", None)
    return address if isinstance(address, int) else None


def _check_order(order: str, terms: list[Term]) -> None:
    for term in terms:
        if order == "once" and term._role in ("column", "filter", "claim", "deaths"):
            raise ArgumentError(f'{term} needs rows, which a kernel with order="once" does not get')
        if order in ("once", "random") and term._role == "reduce":
            raise ArgumentError(f'with order="{order}", use weft.write in place of weft.reduce')
        if order == "parallel" and term._writes and term._role in ("singleton", "lookup"):
            instead = "weft.reduce" if term._role == "singleton" else "weft.scatter"
            raise ArgumentError(
                f'batches would race to write {term}: use {instead}, or order="serial"'
            )


def add_kernel(
    core: Core,
    function: Any,
    terms: list[Term],
    desc: dict[str, Any],
    order: str,
    seed: Singleton | None,
) -> System:
    way = choose(
        "order", order, {"parallel": "each", "serial": "pass", "random": "pass", "once": "once"}
    )
    _check_order(order, terms)
    # Each kernel shuffles in its own way, whatever was added before it.
    salt = zlib.crc32(ffi.string(desc["name"]) if "name" in desc else b"") << 32
    kernel = ffi.new("wp_kernel *", {"seed_term": sum(len(term._native) for term in terms)})
    held: list[object] = [function, kernel]
    address = address_of(function)
    if address is None:
        from ._numba.entry import prepare

        check_parameters(function, terms)
        held.append(prepare(kernel, function, terms, is_fixed(desc), salt))
        each = ffi.addressof(lib, "wp_run")
    elif any(not term._native or term._draws for term in terms):
        raise ArgumentError("a C kernel draws, shuffles its claims and defers through the C API")
    else:
        each = ffi.cast("weft_batch_fn *", address)
    if way == "pass":
        setattr(
            kernel,
            "pass",
            {"each": each, "serial": True, "shuffle": order == "random", "seed": salt},
        )
        way, each = "once", ffi.addressof(lib, "wp_pass")
    described = describe_terms([*terms, read(seed)] if seed else terms)
    return System(core, {**desc, **described, way: each, "user": kernel}, held)
