"""Views of a world's own memory, and the rule that keeps them safe.

NumPy cannot take an array back. So users get a View, which can end, and which makes real arrays
only for the length of an operation. An array that outlives that, from `numpy.asarray`, holds a
_Memory: the world refuses to change while one exists, and is not freed before it.
"""

from __future__ import annotations

import gc
import math
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import ViewError
from ._native import ffi


class _Memory:
    def __init__(self, owner: object, pointer: Any, size: int, write: bool) -> None:
        self.owner = owner
        address = int(ffi.cast("uintptr_t", pointer))
        self.__array_interface__ = {
            "version": 3,
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, not write),
        }


def _is_worlds(value: object) -> bool:
    while isinstance(value, (np.ndarray, np.void)):
        value = value.base
    return isinstance(value, _Memory)


def _unwrap(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_unwrap, value))
    if type(value) is dict:
        return {key: _unwrap(item) for key, item in value.items()}
    return value._live() if isinstance(value, View) else value


class View(np.lib.mixins.NDArrayOperatorsMixin):
    """Part of a world's own memory, with no copy. It indexes and computes as a NumPy array does.

    It ends when the world next steps, changes, or is hashed, saved or snapshotted. Any use after
    that raises ViewError.
    """

    # No method keeps the array in a variable, where a traceback would hold it.

    def __init__(self, views: Views, array: Any) -> None:
        self._array = array
        self._views = views
        with views.lock:
            views.given[id(self)] = self

    def _live(self) -> Any:
        if self._array is None:
            raise ViewError("the view has ended, as the world has changed: ask for a new one")
        return self._array

    def _wrap(self, value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(self._wrap, value))
        return View(self._views, value) if _is_worlds(value) else value

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._live().copy() if copy else self._live(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "at" and isinstance(inputs[0], View) and not inputs[0].flags.writeable:
            raise ValueError("the view is read-only")  # NumPy does not check that here.
        return self._wrap(getattr(ufunc, method)(*_unwrap(inputs), **_unwrap(options)))

    def __array_function__(self, function: Any, types: Any, given: Any, options: Any) -> Any:
        return self._wrap(function(*_unwrap(given), **_unwrap(options)))

    def __getitem__(self, key: Any) -> Any:
        return self._wrap(self._live()[_unwrap(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._live()[_unwrap(key)] = _unwrap(value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("base", "ctypes", "data"):
            raise AttributeError(name)
        if self._is_field(name):
            return self[name]
        if not callable(getattr(self._live(), name)):
            return self._wrap(getattr(self._live(), name))
        return lambda *given, **options: self._wrap(getattr(self._live(), name)(*given, **options))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        elif self._is_field(name):
            self[name] = value
        else:
            raise AttributeError(f"a view cannot set {name}")

    def _is_field(self, name: str) -> bool:
        """As in a recarray, an array's own attributes come first."""
        return name in (self._live().dtype.names or ()) and not hasattr(np.ndarray, name)

    def __len__(self) -> int:
        return len(self._live())

    def __bool__(self) -> bool:
        return bool(self._live())

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle of a view is a plain array."""
        return np.array, (self._live().copy(),)

    def __repr__(self) -> str:
        return "View(ended)" if self._array is None else f"View({self._array!r})"


def as_array(values: Any) -> NDArray[Any]:
    """A view is copied, since the call that gets it may change the world."""
    return np.array(values) if isinstance(values, View) else np.asarray(values)


class Views:
    """All that one world has given out."""

    def __init__(self) -> None:
        self.given: weakref.WeakValueDictionary[int, View] = weakref.WeakValueDictionary()
        self.lock = threading.RLock()  # Views make more views, on any thread.
        self._memory: weakref.WeakSet[_Memory] = weakref.WeakSet()

    def make(
        self,
        owner: object,
        pointer: Any,
        dtype: np.dtype[Any],
        shape: tuple[int, ...],
        write: bool,
        strides: tuple[int, ...] | None = None,
    ) -> View:
        size = dtype.itemsize * math.prod(shape)
        if strides is not None:
            size = dtype.itemsize + sum(step * (n - 1) for step, n in zip(strides, shape))
        memory = _Memory(owner, pointer, size, write)
        self._memory.add(memory)
        return View(self, np.ndarray(shape, dtype, np.asarray(memory), strides=strides))

    def expire(self) -> None:
        with self.lock:
            for view in list(self.given.values()):
                view._array = None
            self.given.clear()

    def end(self) -> None:
        """Returns only if nothing points into the world any more."""
        if not self._memory:
            return
        self.expire()
        if self._memory:
            gc.collect()
        if self._memory:
            raise ViewError(
                "an array that was made from a view still points into the world, which therefore "
                "cannot change: delete the array, or keep view.copy() in its place"
            )
