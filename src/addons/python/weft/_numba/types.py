"""The Numba types of a kernel's arguments."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import from_dtype
from numba.core import datamodel, errors, imputils, types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_setattr_generic, models, register_model


class ReadOnlyField(types.NestedArray):
    """An array in a ReadOnlyRecord."""

    def __init__(self, field: Any) -> None:
        super().__init__(field.dtype, field.shape)
        self.mutable = False
        self.name = f"readonly {field.name}"


register_model(ReadOnlyField)(datamodel.models.NestedArrayModel)


class ReadOnlyRecord(types.Record):
    """Numba lets code assign to any record, even one in a read-only array."""

    def __init__(self, record: Any) -> None:
        members = [(name, field._asdict()) for name, field in record.fields.items()]
        for _, member in members:
            if isinstance(member["type"], types.NestedArray):
                member["type"] = ReadOnlyField(member["type"])
        super().__init__(members, record.size, record.aligned)
        self.name = f"readonly {record.name}"

    def can_convert_to(self, context: Any, other: Any) -> Any:
        same = isinstance(other, types.Record) and other.dtype == self.dtype
        return Conversion.safe if same else None


register_model(ReadOnlyRecord)(models.RecordModel)


def _refuse_assignment(*unused: object) -> None:
    raise errors.TypingError(
        "this assigns to a value that is only read: declare it with weft.write, "
        "or for a cell of a lattice use edit(cell)"
    )


lower_setattr_generic(ReadOnlyRecord)(_refuse_assignment)
for _key in (types.StringLiteral, types.IntegerLiteral):
    lower_builtin("static_setitem", ReadOnlyRecord, _key, types.Any)(_refuse_assignment)


@imputils.lower_cast(ReadOnlyRecord, types.Record)
def _same_pointer(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return value


def element_type(dtype: np.dtype[Any], write: bool) -> Any:
    base = (
        np.dtype(f"S{dtype.itemsize}")
        if dtype.base.kind == "V" and not dtype.base.names
        else dtype.base
    )
    element = from_dtype(base)
    return ReadOnlyRecord(element) if base.names and not write else element


class Slot(types.Type):
    """A kernel never sees one. It says how to make an array of values of one dtype."""

    def __init__(self, dtype: np.dtype[Any], write: bool, lanes: bool = False) -> None:
        self.element, self.shape, self.lanes = element_type(dtype, write), dtype.shape, lanes
        self.itemsize = dtype.base.itemsize
        layout = "A" if lanes and dtype.shape else "C"
        self.array = types.Array(self.element, 1 + len(dtype.shape), layout, readonly=not write)
        super().__init__(f"{self.array}{self.shape}")


class Handle(types.Type):
    """A pointer to a wp_slot. Each subclass has methods of its own, which methods.py gives it."""

    def __init__(self, dtype: Any = "u1", write: bool = False, detail: Any = None) -> None:
        self.values = Slot(np.dtype(dtype), write)
        self.readable = Slot(np.dtype(dtype), False)
        self.entities = Slot(np.dtype(np.uint64), False)
        self.write, self.detail = write, detail
        super().__init__(f"{type(self).__name__}({self.values}, {detail})")

    def __init_subclass__(cls) -> None:
        register_model(cls)(models.OpaqueModel)


class Buffers(Handle):
    pass


class Lookup(Handle):
    """`detail` says whether the component is a buffer."""


class Cells(Handle):
    """`detail` is the number of axes."""


class Occupants(Handle):
    pass


class Links(Handle):
    pass


class Scatter(Handle):
    pass


class Births(Handle):
    """`detail` has a Slot for each column of the newborn."""


class DeferredComponent(Handle):
    """`detail` is the component's kind."""


class DeferredLink(Handle):
    pass


class Draws(Handle):
    pass
