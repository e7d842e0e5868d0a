"""One C world: its lifetime, its lock, its log, and the way that every call into it goes."""

from __future__ import annotations

import numbers
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ._errors import ArgumentError, StateError, error_for
from ._native import ffi, lib
from ._views import Views

T = TypeVar("T")
Log = list[tuple[int, str]]


class _Raised(threading.local):
    """An exception cannot cross C, so a callback's waits here until the call returns."""

    error: BaseException | None = None


_raised = _Raised()


def _keep_error(kind: object, error: BaseException, traceback: Any) -> None:
    if _raised.error is None:
        _raised.error = error.with_traceback(traceback)


def callback(function: Callable[..., Any]) -> None:
    """Makes a function the body of the C callback of the same name."""
    ffi.def_extern(onerror=_keep_error)(function)


@callback
def wp_log(status: int, message: Any, user: Any) -> None:
    ffi.from_handle(user).append((status, decode(message)))


@callback
def wp_write(data: Any, size: int, user: Any) -> bool:
    ffi.from_handle(user).extend(ffi.buffer(data, size))
    return True


def decode(text: Any) -> str:
    return os.fsdecode(ffi.string(text))


def encode(text: str | os.PathLike[str]) -> Any:
    """A C string, which lasts as long as the result is held."""
    data = os.fsencode(text)
    if b"\0" in data:
        raise ArgumentError(f"{text!r} has a null character in it")
    return ffi.new("char[]", data)


def choose(what: str, choice: str, choices: Mapping[str, T]) -> T:
    if choice not in choices:
        raise ArgumentError(f"{what} is {choice!r}: choose from {', '.join(map(repr, choices))}")
    return choices[choice]


def whole(what: str, number: Any, low: int, high: int = 2**32 - 1) -> int:
    if not isinstance(number, numbers.Integral) or not low <= int(number) <= high:
        raise ArgumentError(f"{what} is {number!r}, but must be an int from {low} to {high}")
    return int(number)


class _Owner:
    """The C world lives while this does. Every array that points into the world holds it."""


def _destroy(world: Any, inspectors: list[Any], process: int, log_handle: object) -> None:
    if os.getpid() == process:  # A forked child has none of the threads that this would join.
        for inspector in inspectors:
            lib.weft_inspector_destroy(inspector)
        lib.weft_world_destroy(world)


class Core:
    def __init__(self, desc: dict[str, Any]) -> None:
        self.log: Log = []
        log_handle = ffi.new_handle(self.log)
        self.logger = {"write": lib.wp_log, "user": log_handle}
        world = lib.weft_world_create(ffi.new("weft_world_desc *", {**desc, "logger": self.logger}))
        if not world:
            raise error_for(self.log[0][0], [message for _, message in self.log])
        self._world = world
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._depth = 0
        self._unused: list[tuple[Any, dict[str, int]]] = []
        self.owner: _Owner | None = _Owner()
        self.views = Views()
        self.inspectors: list[Any] = []
        self.held: dict[int, object] = {}  # by system: whatever its descriptor points at
        self.copied: dict[object, Any] = {}  # What the running Python system writes, with its rows.
        self.calls_python = False  # It has had a Python system.
        self._raised_inside = 0
        ending = weakref.finalize(
            self.owner, _destroy, world, self.inspectors, self._process, log_handle
        )
        ending.atexit = False  # Another thread may still be in a step.

    @contextmanager
    def entered(self, *, changing: bool = False) -> Iterator[Any]:
        """Holds the world for this thread. A caller that may be `changing` it ends the views."""
        if os.getpid() != self._process:
            raise StateError("the world belongs to the process that made it: make one in this one")
        with self._lock:
            if self.owner is None:
                raise StateError("the world is closed")
            if changing:
                self.views.end()
            while self._unused and not self._depth:
                destroy, handle = self._unused.pop()
                destroy(self._world, handle)
            yield self._world

    def _call(self, function: Any, arguments: tuple[Any, ...]) -> tuple[Any, Log]:
        start = len(self.log)
        waiting, _raised.error = _raised.error, None  # That of an earlier system of this step.
        self._depth += 1
        try:
            result = function(*arguments)
        finally:
            self._depth -= 1
            error, _raised.error = _raised.error, waiting
            logged = self.log[start:]
            del self.log[start:]
        if error is not None:
            raise error
        return result, logged

    def _settle(self, status: int, logged: Log) -> None:
        messages = [message for _, message in logged]
        if status != lib.WEFT_OK:
            self._raised_inside += self._depth > 0
            raise error_for(status, messages)
        for message in messages:
            warnings.warn(message, RuntimeWarning, stacklevel=4)

    def read(self, function: Any, *arguments: Any) -> None:
        """Calls a function that takes the world, returns a status, and moves no memory."""
        with self.entered() as world:
            self._settle(*self._call(function, (world, *arguments)))

    def change(self, function: Any, *arguments: Any) -> None:
        """The same for one that may move or free memory, or that must see every write."""
        with self.entered(changing=True) as world:
            before = self._raised_inside
            status, logged = self._call(function, (world, *arguments))
            if self._raised_inside != before:  # A step repeats an error that a system has caught.
                status = logged[0][0] if logged else lib.WEFT_OK
            self._settle(status, logged)

    def ask(self, function: Any, *arguments: Any) -> Any:
        """Calls a function that returns something else, and logs only when it fails."""
        with self.entered() as world:
            result, logged = self._call(function, (world, *arguments))
            self._settle(logged[0][0] if logged else lib.WEFT_OK, logged)
            return result

    def warn_of(self, function: Any, *arguments: Any) -> Any:
        """Calls a function that takes no world and cannot fail, but may run steps."""
        result, logged = self._call(function, arguments)
        self._settle(lib.WEFT_OK, logged)
        return result

    def add(self, function: Any, *arguments: Any) -> dict[str, int]:
        """Calls a function that returns a handle."""
        with self.entered() as world:
            handle, logged = self._call(function, (world, *arguments))
            status = lib.WEFT_OK if handle.id else logged[0][0]
            # No kernel has run yet: terms that would race are a wrong argument.
            self._settle(
                lib.WEFT_ERROR_ARGUMENT if status == lib.WEFT_ERROR_ACCESS else status, logged
            )
            return {"id": handle.id}

    def destroy_with(self, user: object, destroy: Any, handle: dict[str, int]) -> None:
        """A collection can happen anywhere, so the handle waits for the next call between steps."""
        weakref.finalize(user, self._unused.append, (destroy, handle))

    def refuse_in_system(self, what: str) -> None:
        if self._depth:
            raise StateError(f"{what} is not for a system: call it between steps")

    def refuse_if_copied(self, subject: Any, entities: Callable[[], Any] | None = None) -> None:
        """The running system's copy would overwrite the change."""
        if subject in self.copied:
            if entities is None or np.isin(entities(), self.copied[subject]).any():
                raise StateError(f"the system writes {subject.name}: change its argument instead")

    def close(self) -> None:
        with self._lock:
            self.refuse_in_system("close")
            while self.inspectors and os.getpid() == self._process:
                lib.weft_inspector_destroy(self.inspectors.pop())
            self.views.expire()
            self.owner = None
