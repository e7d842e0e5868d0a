"""Terms: what a query matches, and everything that a system touches."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from ._component import Component, Lattice, Registered, Singleton
from ._convert import one_entity
from ._core import Core, choose
from ._errors import ArgumentError
from ._layout import Field
from ._link import Link
from ._native import ffi, lib

Subject = Component | Singleton | Lattice | Link
Native = dict[str, Any]

_COMBINES = {
    "add": lib.WEFT_COMBINE_ADD,
    "min": lib.WEFT_COMBINE_MIN,
    "max": lib.WEFT_COMBINE_MAX,
    "or": lib.WEFT_COMBINE_OR,
}


@dataclass(frozen=True, repr=False)
class Term:
    """What weft.read, weft.write and the other functions for terms give."""

    _role: str
    _subjects: tuple[Registered, ...]
    _native: tuple[Native, ...]  # the library's terms, of which there may be several or none
    _writes: bool = False
    _field: Field | None = None
    _draws: bool = False  # It needs the world's seed.
    _by_entity: bool = False

    def __repr__(self) -> str:
        return f"the {self._role}" + "".join(f" {subject.name}" for subject in self._subjects[:1])

    @property
    def _subject(self) -> Any:
        return self._subjects[0]

    def _has(self, flag: int) -> bool:
        return any(native["flags"] & flag for native in self._native)


def _expect(call: str, subject: object, *types: type) -> None:
    if not isinstance(subject, types):
        names = " or ".join(kind.__name__ for kind in types)
        raise ArgumentError(f"weft.{call} takes a {names}, not {subject!r}")


def _native(kind: int, subject: Registered | None, flags: int = 0, **more: Any) -> Native:
    if subject is not None:
        more["link" if isinstance(subject, Link) else "component"] = subject._handle
    return {"kind": kind, "flags": flags, **more}


def _term(role: str, kind: int, subject: Registered, flags: int = 0) -> Term:
    writes = bool(flags & lib.WEFT_TERM_WRITES)
    return Term(role, (subject,), (_native(kind, subject, flags),), writes)


def _flags(**flags: bool) -> int:
    return sum(getattr(lib, f"WEFT_TERM_{name.upper()}") for name, on in flags.items() if on)


def _access(subject: Subject, flags: int) -> Term:
    if isinstance(subject, Link):
        kinds = lib.WEFT_TERM_TARGETS, lib.WEFT_TERM_SOURCES
        return Term("links", (subject,), tuple(_native(kind, subject, flags) for kind in kinds))
    if isinstance(subject, Lattice):
        return _term("lattice", lib.WEFT_TERM_LATTICE, subject, flags)
    if isinstance(subject, Singleton):
        if flags & lib.WEFT_TERM_OPTIONAL:
            raise ArgumentError(f"{subject.name} is a singleton, which cannot be optional")
        return _term("singleton", lib.WEFT_TERM_SINGLETON, subject, flags)
    if subject.kind != "tag":
        return _term("column", lib.WEFT_TERM_COLUMN, subject, flags)
    if flags & lib.WEFT_TERM_WRITES:
        raise ArgumentError(f"{subject.name} is a tag, which has no value to write")
    return _term("filter", lib.WEFT_TERM_WITH, subject, flags)


def read(subject: Subject, *, optional: bool = False, changed: bool = False) -> Term:
    """Reads a column, a singleton, a lattice or links. The subject alone means the same.

    Rows need not have an `optional` component. With `changed`, a kernel gets only the chunks in
    which the component may have changed since it last ran.
    """
    _expect("read", subject, Component, Singleton, Lattice, Link)
    return _access(subject, _flags(optional=optional, changed=changed))


def write(subject: Component | Singleton | Lattice, *, optional: bool = False) -> Term:
    """Reads and writes a column, a singleton or a lattice."""
    _expect("write", subject, Component, Singleton, Lattice)
    return _access(subject, _flags(writes=True, optional=optional))


def has(subject: Component | Link) -> Term:
    """The rows that have the component, or any target of the link."""
    _expect("has", subject, Component, Link)
    kind = lib.WEFT_TERM_HAS_TARGET if isinstance(subject, Link) else lib.WEFT_TERM_WITH
    return _term("filter", kind, subject)


def without(subject: Component | Link) -> Term:
    """The rows that `has` leaves out."""
    _expect("without", subject, Component, Link)
    if isinstance(subject, Link):
        return _term("filter", lib.WEFT_TERM_HAS_TARGET, subject, lib.WEFT_TERM_NEGATED)
    kind = lib.WEFT_TERM_NOT_ENABLED if subject.enableable else lib.WEFT_TERM_WITHOUT
    return _term("filter", kind, subject)


def linked_to(link: Link, target: int) -> Term:
    """The rows that link to one entity."""
    _expect("linked_to", link, Link)
    return Term(
        "filter", (link,), (_native(lib.WEFT_TERM_LINKED_TO, link, entity=[one_entity(target)]),)
    )


def draws() -> Term:
    """Gives a weft.Draws for the world's seed and the present step, or in the fixed phase tick."""
    return Term("draws", (), (), _draws=True)


def lookup(component: Component, *, write: bool = False) -> Term:
    """For a kernel: any entity's value. A parallel kernel may not write."""
    _expect("lookup", component, Component)
    return _term("lookup", lib.WEFT_TERM_LOOKUP, component, _flags(writes=write))


def reduce(singleton: Singleton) -> Term:
    """For a kernel: each batch adds to a share of its own, and the singleton becomes their sum."""
    _expect("reduce", singleton, Singleton)
    return Term("reduce", (singleton,), (_native(lib.WEFT_TERM_REDUCE, singleton),), True)


def occupants(place: Component, field: str | None = None) -> Term:
    """For a kernel: the entities in each cell, by a uint32 that is the first field of `place`.

    An entity whose cell is weft.NO_CELL is in none.
    """
    _expect("occupants", place, Component)
    cell = place._layout.field(field)
    if cell.offset or cell.shape or cell.base != "u4":
        raise ArgumentError(f"{cell.name} must be the first field of {place.name}, and a uint32")
    return _term("occupants", lib.WEFT_TERM_OCCUPANTS, place)


def scatter(
    subject: Component | Lattice,
    field: str | None = None,
    *,
    combine: Literal["add", "min", "max", "or"] = "add",
    afresh: bool = False,
) -> Term:
    """For a kernel: combines numbers into a field of other entities, or of cells.

    With `afresh`, each run first gives that field its default everywhere.
    """
    _expect("scatter", subject, Component, Lattice)
    target = subject._layout.field(field)
    if target.shape:
        raise ArgumentError(f"weft.scatter needs one number, but {target.name} is an array")
    flags = choose("combine", combine, _COMBINES) << lib.WEFT_COMBINE_SHIFT_
    flags |= lib.WEFT_TERM_AFRESH_ if afresh else 0
    by_entity = isinstance(subject, Component)
    kind = lib.WEFT_TERM_SCATTER if by_entity else lib.WEFT_TERM_SCATTER_LATTICE
    native = _native(kind, subject, flags, size=target.offset)
    return Term("scatter", (subject,), (native,), _field=target, _by_entity=by_entity)


def claim(
    rank: Component,
    field: str | None = None,
    *,
    on: Literal["cells", "entities"] = "cells",
    shuffle: bool = False,
) -> Term:
    """For a kernel: each row may claim one target, and gets its rank among those that did.

    The rank goes to a uint32 field of `rank`, so the kernel gets only rows that have that. Equal
    priorities are ordered by entity, or with `shuffle` at random.
    """
    _expect("claim", rank, Component)
    native = _native(lib.WEFT_TERM_CLAIM, rank, size=rank._layout.field(field).offset)
    by_entity = choose("on", on, {"cells": False, "entities": True})
    return Term("claim", (rank,), (native,), _draws=shuffle, _by_entity=by_entity)


def deaths() -> Term:
    """For a kernel: marks rows that are destroyed at the end of the phase."""
    return Term("deaths", (), (_native(lib.WEFT_TERM_DEATHS, None),))


def births(*components: Component) -> Term:
    """For a kernel: adds entities at the end of the phase. It writes these components of them."""
    for component in components:
        _expect("births", component, Component)
    born_with = [_native(lib.WEFT_TERM_BORN_WITH, component) for component in components]
    return Term("births", components, (_native(lib.WEFT_TERM_BIRTHS, None), *born_with))


def defer(subject: Component | Link) -> Term:
    """For a kernel: adds, sets and removes a component or a link at the end of the phase."""
    _expect("defer", subject, Component, Link)
    return Term("defer", (subject,), ())


def own(core: Core, subject: object, kind: type = Component) -> None:
    if not isinstance(subject, kind):
        raise ArgumentError(f"expected a {kind.__name__}, but got {subject!r}")
    if getattr(subject, "_core") is not core:
        raise ArgumentError(f"{subject!r} belongs to another world")


def terms_of(core: Core, given: Iterable[Term | Subject]) -> list[Term]:
    terms = [read(item) if isinstance(item, Registered) else item for item in given]
    for term in terms:
        if not isinstance(term, Term):
            raise ArgumentError(f"expected a component or a term, but got {term!r}")
        for subject in term._subjects:
            own(core, subject, Registered)
    return terms


def describe_terms(terms: Iterable[Term]) -> Native:
    """The members of a query's or a system's descriptor. They must be held as long as it is."""
    natives = [native for term in terms for native in term._native]
    return {"term_list": ffi.new("weft_term[]", natives), "term_count": len(natives)}
