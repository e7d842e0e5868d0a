"""What a kernel's arguments can do. These classes are for annotations and for help() alone.

A column is an array, a singleton is its value, and weft.draws() gives a weft.Draws. Arguments
are given by position. A number that is stored is converted as NumPy's astype does, with no check.
"""

from typing import Any, Protocol

from ._layout import Array

#: A cell's number, or its coordinates in NumPy's order. Those wrap where their axis does.
Cell = int | tuple[int, ...]


class Buffers(Protocol):
    """From a buffer component."""

    def __getitem__(self, row: int) -> Array:
        """The row's elements. Their number changes only through weft.defer."""


class Cells(Protocol):
    """From a lattice. Two batches must not touch a cell that one of them writes."""

    shape: tuple[int, ...]
    size: int

    def __getitem__(self, cell: Cell) -> Any:
        """The cell's value, to read. IndexError if there is no such cell."""

    def __setitem__(self, cell: Cell, value: Any) -> None:
        """It needs weft.write."""

    def edit(self, cell: Cell) -> Any:
        """The cell's record or array, to write: `soil.edit(cell).water = 1`."""

    def cell(self, *coordinates: int) -> int:
        """The number of the cell there, or weft.NO_CELL."""

    def around(self, cell: Cell, radius: int = 1) -> Array:
        """The numbers of the other cells that are within the radius along every axis."""


class Lookup(Protocol):
    """From weft.lookup."""

    def __getitem__(self, entity: int) -> Any:
        """The entity's value or buffer. KeyError if it is dead or lacks the component."""

    def __setitem__(self, entity: int, value: Any) -> None:
        """It needs write=True."""

    def __contains__(self, entity: int) -> bool:
        """Whether the entity is alive and has the component."""


class Links(Protocol):
    """From a kind of link."""

    def targets(self, entity: int) -> Array:
        """The entities that this one links to."""

    def sources(self, entity: int) -> Array:
        """The entities that link to this one."""

    def values(self, entity: int) -> Array:
        """The values of the entity's links, in the order of `targets`."""


class Occupants(Protocol):
    """From weft.occupants."""

    def __getitem__(self, cell: int) -> Array:
        """The entities that were in the cell when the kernel began. Any number is a cell."""


class Scatter(Protocol):
    """From weft.scatter."""

    def put(self, target: int, value: float) -> None:
        """Combines the value into an entity's field or a cell's, when the kernel ends.

        A dead entity, weft.NO_ENTITY and weft.NO_CELL are left out.
        """


class Claims(Protocol):
    """From weft.claim. Both arrays have an item for each row."""

    @property
    def targets(self) -> Array:
        """The cell or the entity that the row claims. At first it claims none."""

    @property
    def priorities(self) -> Array:
        """A float32, at first 0. The lowest gets rank 0."""


class Births(Protocol):
    """From weft.births."""

    def spawn(self, which: int | Array) -> tuple[Array, ...]:
        """Adds entities at the end of the phase. Call it once in a batch.

        A mask or an array of rows makes copies of those rows. A count makes entities that have just
        the term's components. Returns a column, to write, for each of those that is not a tag.
        """


class DeferredComponent(Protocol):
    """From weft.defer of a component. The changes are made at the end of the phase."""

    def add(self, entity: int) -> None:
        """Gives the entity the default, unless it has the component."""

    def set(self, entity: int, value: Any) -> None:
        """The value is a number, an array, or a record from another argument."""

    def remove(self, entity: int) -> None:
        """Does nothing if the entity lacks the component."""


class DeferredLink(Protocol):
    """From weft.defer of a kind of link. The changes are made at the end of the phase."""

    def set(self, source: int, target: int, value: Any = None) -> None:
        """With no value, the link gets the default."""

    def remove(self, source: int, target: int) -> None:
        """Does nothing if there is no such link."""
