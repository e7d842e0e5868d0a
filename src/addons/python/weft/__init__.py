"""Weft: an entity component system that gives the same bits at any thread count.

Start with World. The manual is docs/python.md.
"""

from typing import Final

from . import kernel
from ._compile import compile_c, include_path, library_path
from ._component import Component, Lattice, Singleton
from ._draws import Draws
from ._entities import label
from ._errors import (
    ArgumentError,
    Error,
    FileError,
    KernelError,
    MissingError,
    OutOfMemoryError,
    StateError,
    ViewError,
)
from ._inspector import Inspector
from ._layout import Array, entity_dtype
from ._link import Link
from ._native import lib as _lib
from ._query import Query
from ._systems import Batch, System
from ._tables import Tables, read_tables
from ._terms import (
    Term,
    births,
    claim,
    deaths,
    defer,
    draws,
    has,
    linked_to,
    lookup,
    occupants,
    read,
    reduce,
    scatter,
    without,
    write,
)
from ._views import View
from ._world import Snapshot, World

__version__: Final[
    str
] = f"{_lib.WEFT_VERSION_MAJOR}.{_lib.WEFT_VERSION_MINOR}.{_lib.WEFT_VERSION_PATCH}"

#: The null entity.
NO_ENTITY: Final[int] = 0
#: In place of a cell: outside the lattice, or no target.
NO_CELL: Final[int] = _lib.WEFT_NO_CELL
#: The rank of a row that claimed nothing.
NO_RANK: Final[int] = _lib.WEFT_NO_RANK

__all__ = [
    "ArgumentError",
    "Array",
    "Batch",
    "Component",
    "Draws",
    "Error",
    "FileError",
    "Inspector",
    "KernelError",
    "Lattice",
    "Link",
    "MissingError",
    "NO_CELL",
    "NO_ENTITY",
    "NO_RANK",
    "OutOfMemoryError",
    "Query",
    "Singleton",
    "Snapshot",
    "StateError",
    "System",
    "Tables",
    "Term",
    "View",
    "ViewError",
    "World",
    "births",
    "claim",
    "compile_c",
    "deaths",
    "defer",
    "draws",
    "entity_dtype",
    "has",
    "include_path",
    "kernel",
    "label",
    "library_path",
    "linked_to",
    "lookup",
    "occupants",
    "read",
    "read_tables",
    "reduce",
    "scatter",
    "without",
    "write",
]

# Tracebacks and help() then give the names that users write.
for _name in __all__:
    if callable(globals()[_name]) and _name != "Array":
        globals()[_name].__module__ = __name__
