"""Components, and the two things that a component can be besides a column."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._convert import Values
from ._core import Core, choose, whole
from ._errors import ArgumentError, MissingError
from ._frames import columns_of, frame
from ._layout import Array, DType, Layout, pointer
from ._native import ffi, lib
from ._pairing import matched
from ._views import View

if TYPE_CHECKING:
    import pandas

KINDS = {
    "plain": lib.WEFT_KIND_PLAIN,
    "split": lib.WEFT_KIND_SPLIT,
    "shared": lib.WEFT_KIND_SHARED,
    "buffer": lib.WEFT_KIND_BUFFER,
    "tag": lib.WEFT_KIND_TAG,
}


def new_layout(name: str, dtype: DType, default: Any) -> Layout:
    layout = Layout.of_dtype(name, dtype)
    for field in layout.fields:
        # A method in place of a field fails when it is used, but `size` is a plausible number.
        if not callable(getattr(np.ndarray, field, len)):
            clash = f"{name}.{field} is also an attribute of NumPy's arrays"
            warnings.warn(f'{clash}: outside kernels, write values["{field}"]', stacklevel=3)
    if default is not None:
        layout.default = Values(layout, default).records(1).tobytes()
    return layout


class Registered:
    """A type that one world knows by name."""

    def __init__(self, core: Core, handle: dict[str, int], layout: Layout) -> None:
        self._core = core
        self._handle = handle
        self._layout = layout

    @property
    def name(self) -> str:
        return self._layout.name

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of one value."""
        return self._layout.dtype

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, Registered) and type(other) is type(self)
        return same and self._key() == other._key()  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[int, int]:
        return id(self._core), self._handle["id"]

    def __repr__(self) -> str:
        fields = {
            key: f"{of.base}{list(of.shape) or ''}" for key, of in self._layout.fields.items()
        }
        return f"{type(self).__name__}({self.name!r}, {fields})"


class Component(Registered):
    """A type of value that entities can have. World.component makes one."""

    def __init__(self, core: Core, handle: dict[str, int], layout: Layout | None = None) -> None:
        desc = ffi.new("weft_component_desc *")
        core.read(lib.weft_component_inspect, handle, desc)
        registered = Layout.of_desc(desc)
        super().__init__(core, handle, layout or registered)
        self._layout.default = registered.default  # That of the first to register it.
        self.kind: str = next(name for name, kind in KINDS.items() if kind == desc.kind)
        self.enableable: bool = desc.enableable

    @classmethod
    def _register(cls, core: Core, layout: Layout, kind: str = "plain", **flags: bool) -> Component:
        held: list[object] = []
        desc = {**layout.describe(held), "kind": choose("kind", kind, KINDS), **flags}
        return cls(
            core, core.add(lib.weft_component_add, ffi.new("weft_component_desc *", desc)), layout
        )


def valued_component(core: Core, layout: Layout) -> dict[str, int]:
    if not layout.size:
        raise ArgumentError(f"{layout.name} needs a dtype")
    return Component._register(core, layout)._handle


class Singleton(Registered):
    """One value that belongs to the world: parameters, or totals. World.singleton makes one."""

    def _records(self) -> Array:
        records = self._layout.empty(1)
        self._core.read(lib.weft_singleton_get, self._handle, pointer(records), self._layout.size)
        return records

    def read(self) -> Any:
        """A copy of the value."""
        return self._layout.shown(self._records())[0]

    def write(self, value: Any) -> None:
        """Sets the value. A dict may leave fields as they are."""
        with self._core.entered():
            self._core.refuse_if_copied(self)
            records = Values(self._layout, value).records(1, self._records)
            self._core.change(
                lib.weft_singleton_set, self._handle, pointer(records), records.nbytes
            )


class Lattice(Registered):
    """A value for every cell of a box. World.lattice makes one.

    The cells are numbered as NumPy flattens an array of the lattice's shape.
    """

    def __init__(self, core: Core, handle: dict[str, int], layout: Layout, axes: int = 1) -> None:
        super().__init__(core, handle, layout)
        self._axes = axes

    @classmethod
    def _register(
        cls, core: Core, layout: Layout, shape: int | Sequence[int], wraps: bool | Sequence[bool]
    ) -> Lattice:
        sizes = [whole("a lattice's size", size, 1) for size in np.atleast_1d(shape).tolist()]
        if not 1 <= len(sizes) <= 3 or math.prod(sizes) > lib.WEFT_MAX_CELLS:
            raise ArgumentError(f"a lattice has 1 to 3 axes, and 1 to {lib.WEFT_MAX_CELLS} cells")
        if np.ndim(wraps) and np.shape(wraps) != (len(sizes),):
            raise ArgumentError("give one value for wraps, or one for each axis")
        wrapping = np.broadcast_to(wraps, len(sizes)).astype(bool).tolist()
        handle = valued_component(core, layout)
        desc = ffi.new("weft_lattice_desc *", {"size": sizes[::-1], "wraps": wrapping[::-1]})
        core.change(lib.weft_lattice_set, handle, desc)
        return cls(core, handle, layout, len(sizes))

    def _open(self, write: bool) -> tuple[Any, tuple[int, ...]]:
        cells = ffi.new("weft_cells *")
        try:
            self._core.read(lib.weft_lattice_open, self._handle, self._layout.size, write, cells)
        except MissingError:
            raise MissingError(
                f"the world has gone back to a state without {self.name}: call World.lattice again"
            ) from None
        x, y, z = cells.shape.size
        axes = max(self._axes, 3 if z > 1 else 2 if y > 1 else 1)
        return cells, (z, y, x)[-axes:]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._open(False)[1]

    def _records(self) -> Array:
        with self._core.entered():
            cells, shape = self._open(False)
            records = self._layout.empty(cells.count)
            ffi.memmove(pointer(records), cells.values, records.nbytes)
        return records.reshape(shape)

    def read(self) -> Any:
        """A copy of all the cells."""
        return self._layout.shown(self._records())

    def table(self) -> pandas.DataFrame:
        """A copy of all the cells, with their numbers as its index."""
        table = frame(columns_of(self._layout, self._records().reshape(-1), {"cell"}))
        return table.rename_axis("cell")

    def write(self, values: Any) -> None:
        """Sets all the cells, from arrays of the lattice's shape, flat ones, or single values."""
        with self._core.entered():
            self._core.refuse_if_copied(self)
            shape = self.shape
            values = matched(values, lambda: np.arange(math.prod(shape)), name="cell")
            given = Values(self._layout, values, shape)
            records = given.records(math.prod(shape), lambda: self._records().reshape(-1))
            cells, _ = self._open(True)
            ffi.memmove(
                lib.weft_cells_edit(cells, 0, cells.count), pointer(records), records.nbytes
            )

    def view(self, *, write: bool = False) -> View:
        """All the cells, with no copy."""
        core = self._core
        with core.entered():
            core.refuse_in_system("a view")
            cells, shape = self._open(write)
            data = lib.weft_cells_edit(cells, 0, cells.count) if write else cells.values
            return core.views.make(core.owner, data, self.dtype, shape, write)
