"""Which row of a DataFrame or a Series goes with which entity, or with which row of another."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import ArgumentError
from ._layout import Array

# A generation is odd, and is an id's high half.
_LOWEST_ENTITY = 2**32


def _index(values: Any) -> Any:
    return values.index if hasattr(type(values), "loc") else None


def _indexes(values: Any) -> Iterator[Any]:
    if isinstance(values, (Mapping, tuple)):
        for part in values.values() if isinstance(values, Mapping) else values:
            yield from _indexes(part)
    elif _index(values) is not None:
        yield _index(values)


def _is_reordered(index: Any, other: Any) -> bool:
    if len(index) != len(other) or index.nlevels != getattr(other, "nlevels", 1):
        return False
    same = index is other or np.array_equal(index, other)
    return bool(not same and index.is_unique and index.isin(other).all())


def _need_same(pairs: Iterable[tuple[Any, Any]]) -> None:
    if any(itertools.starmap(_is_reordered, pairs)):
        raise ArgumentError(
            "the indexes have the same rows in different orders: "
            "reindex them, or give the values as to_numpy() to pair them by position"
        )


def need_one_order(values: Any, beside: Any = ()) -> None:
    """For parts that are paired by position, where pandas would pair them by their indexes.

    `beside` is a column, or an array of entities, that they go with too.
    """
    order = np.atleast_1d(beside) if _index(beside) is None else _index(beside)
    _need_same(itertools.combinations([*_indexes(values), order], 2))


def _holds(labels: Any, keys: Callable[[], Array]) -> bool:
    may_be_ids = labels.dtype.kind in "iu" and len(labels) and labels.max() >= _LOWEST_ENTITY
    return bool(may_be_ids and labels.isin(keys()).any())


@dataclass(frozen=True)
class _Rows:
    """The rows that values are for."""

    keys: Callable[[], Array]
    name: str
    fields: Collection[str]
    source: Any  # the index of the column that the keys came from, or None

    def labels(self, values: Any) -> Any:
        """What says which key each row of the values has, or None."""
        index = values.index
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        named = (level for level in levels if level.name == self.name)
        if values.ndim == 2 and "entity" in values.columns and "entity" not in self.fields:
            levels.append(values[["entity"]].set_index("entity").index)
        holding = (level for level in reversed(levels) if _holds(level, self.keys))
        return next(itertools.chain(named, holding), None)

    def ordered(self, values: Any) -> Any:
        if isinstance(values, Mapping):
            return {field: self.ordered(part) for field, part in values.items()}
        if isinstance(values, tuple):
            return tuple(map(self.ordered, values))
        index = _index(values)
        if index is None:
            return values
        if self.source is not None and index.names == self.source.names:
            _need_same([(index, self.source)])
            if index.equals(self.source):
                return values
        labels = self.labels(values)
        if labels is None:
            return values
        wanted = self.keys()
        if np.array_equal(labels, wanted):
            return values.set_axis(wanted)
        if not labels.is_unique:
            raise ArgumentError(f"the table has one {self.name} twice")
        try:
            return values.set_axis(labels).loc[wanted]
        except KeyError:
            raise ArgumentError(f"the table lacks the {self.name} of some of the rows") from None


def matched(
    values: Any,
    keys: Callable[[], Array],
    fields: Collection[str] = (),
    *,
    name: str = "entity",
    beside: Any = None,
) -> Any:
    """Puts what is labelled with the keys into their order, also inside a dict or a tuple.

    A column that is one of the `fields` is no label. `beside` is where the keys came from: if that
    is a column, the others of its table go with it row by row.
    """
    source = _index(beside)
    if source is not None and np.array_equal(source, beside):
        source = None
    values = _Rows(keys, name, fields, source).ordered(values)
    need_one_order(values)
    return values
