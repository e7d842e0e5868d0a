"""A type's layout, as NumPy and the library each describe it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._core import decode, encode
from ._errors import ArgumentError
from ._native import ffi, lib

Array = NDArray[Any]
#: What NumPy takes as a dtype, or each field's dtype by its name.
DType = DTypeLike | Mapping[str, DTypeLike]

#: The dtype of a field that holds an entity. Its values are plain uint64.
entity_dtype: np.dtype[Any]
entity_dtype = np.dtype("u8", metadata={"weft": "entity"})  # type: ignore[call-overload]

_NUMBERS: dict[int, np.dtype[Any]] = {
    getattr(lib, f"WEFT_{kind.upper()}{8 * size}"): np.dtype(f"{kind}{size}")
    for kind, sizes in (("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)), ("f", (4, 8)))
    for size in sizes
}
_NUMBERS[lib.WEFT_BOOL] = np.dtype(bool)

#: The one field of a type that was given as a plain dtype.
BARE = "value"


def is_entity(dtype: np.dtype[Any]) -> bool:
    return dtype.metadata == entity_dtype.metadata


@dataclass(frozen=True)
class Field:
    name: str
    base: np.dtype[Any]
    shape: tuple[int, ...]
    offset: int

    def scalar(self) -> int:
        if is_entity(self.base):
            return int(lib.WEFT_ENTITY)
        if self.base.kind == "S" and self.base.itemsize and not self.shape:
            return int(lib.WEFT_CHAR)
        for scalar, dtype in _NUMBERS.items():
            if dtype == self.base:
                return scalar
        raise ArgumentError(
            f"field {self.name} is {self.base}: use bool, an integer, float32, float64 or "
            "weft.entity_dtype, an array of one of those, or bytes of a fixed length such as 'S16'"
        )

    def count(self) -> int:
        return self.base.itemsize if self.base.kind == "S" else math.prod(self.shape)


class Records(np.recarray[Any, Any]):
    """A recarray that refuses an assignment to a misspelt field, or to one that NumPy hides."""

    def __setattr__(self, name: str, value: Any) -> None:
        fields, numpys = self.dtype.names or (), hasattr(np.ndarray, name)
        if name not in fields and not numpys:
            raise AttributeError(f"there is no field {name!r}, only {', '.join(fields)}")
        if name in fields and numpys and name != "dtype":  # which NumPy itself sets
            raise AttributeError(f'{name} is an attribute of the array: write values["{name}"]')
        super().__setattr__(name, value)


class Layout:
    """`record` is always structured. `dtype` is what users see, which is plain for a bare type."""

    def __init__(self, name: str, record: np.dtype[Any], default: bytes | None = None) -> None:
        self.name = name
        self.record = record
        self.size = record.itemsize
        described: Any = record.fields
        self.fields = {
            key: Field(key, described[key][0].base, described[key][0].shape, described[key][1])
            for key in record.names or ()
        }
        self.bare = list(self.fields) == [BARE] and record[BARE].itemsize == self.size
        self.dtype: np.dtype[Any] = record[BARE] if self.bare else record
        self.is_text = self.size == 1 and self.field(None).base.kind == "S"  # as a buffer's element
        self.default = default or bytes(self.size)

    @classmethod
    def of_dtype(cls, name: str, dtype: DType) -> Layout:
        """Lays the fields out as C would. None is a type with no value."""
        described: Any = [] if dtype is None else dtype
        if hasattr(described, "items") and "formats" not in described:  # such as a table's dtypes
            described = list(described.items())
        try:
            given = np.dtype(described)
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"the dtype of {name} is wrong: {error}") from None
        fields = [(BARE, given)] if given.names is None else [(k, given[k]) for k in given.names]
        layout = cls(name, np.dtype(fields, align=True))
        for field in layout.fields.values():
            field.scalar()
            if not field.count():
                raise ArgumentError(f"field {field.name} of {name} has no elements")
        if layout.size > lib.WEFT_MAX_COMPONENT_SIZE:
            raise ArgumentError(f"{name} is over the limit of {lib.WEFT_MAX_COMPONENT_SIZE} bytes")
        return layout

    @classmethod
    def of_desc(cls, desc: Any) -> Layout:
        """From a component's or a link's descriptor. A type with no fields is opaque bytes."""
        parts: Any = {"names": [], "formats": [], "offsets": [], "itemsize": desc.size}
        for field in (desc.field_list[i] for i in range(desc.field_count)):
            count = max(field.count, 1)
            if field.scalar == lib.WEFT_CHAR:
                dtype = np.dtype(f"S{count}")
            else:
                dtype = _NUMBERS.get(field.scalar, entity_dtype)
                dtype = np.dtype((dtype, (count,))) if count > 1 else dtype
            parts["names"].append(decode(field.name))
            parts["formats"].append(dtype)
            parts["offsets"].append(field.offset)
        if desc.size and not desc.field_count:
            parts.update(names=[BARE], formats=[f"V{desc.size}"], offsets=[0])
        default = ffi.buffer(desc.defaults, desc.size)[:] if desc.defaults else None
        return cls(decode(desc.name), np.dtype(parts), default)

    def describe(self, held: list[object]) -> dict[str, Any]:
        """The members that descriptors share. What they point at goes into `held`."""
        names = [encode(name) for name in (self.name, *self.fields)]
        fields = [
            {"name": name, "scalar": field.scalar(), "offset": field.offset, "count": field.count()}
            for name, field in zip(names[1:], self.fields.values())
        ]
        desc = {"name": names[0], "size": self.size, "field_count": len(fields)}
        if fields:
            desc["field_list"] = ffi.new("weft_field[]", fields)
            desc["defaults"] = ffi.from_buffer(self.default)
        held += [names, desc]
        return desc

    def field(self, name: str | None) -> Field:
        """The field of that name, or with None the only one."""
        if name is None and len(self.fields) == 1:
            return next(iter(self.fields.values()))
        if name not in self.fields:
            wrong = "needs a field's name" if name is None else f"has no field {name!r}"
            raise ArgumentError(f"{self.name} {wrong}: it has {', '.join(self.fields) or 'none'}")
        return self.fields[name]

    def empty(self, count: int) -> Array:
        return np.zeros(count, self.record)

    def defaults(self, count: int) -> Array:
        return np.frombuffer(bytearray(self.default) * count, self.record, count)

    def shown(self, records: Array) -> Array:
        """The same memory, as users see it."""
        return records[BARE] if self.bare else records.view(Records)


def pointer(array: Array, to: str = "char") -> Any:
    """The address of a contiguous array, which the caller keeps alive."""
    assert array.flags.c_contiguous
    return ffi.cast(f"{to} *", array.ctypes.data)
