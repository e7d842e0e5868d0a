"""Which row of a DataFrame or a Series goes with which entity, or with which row of another."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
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
            "reindex them, or use to_numpy() to pair them by position"
        )


def need_one_order(values: Any, beside: Any = ()) -> None:
    """For parts that are paired by position, where pandas would pair them by their indexes.

    `beside` is a column, or an array of entities, that they go with too.
    """
    order = np.atleast_1d(beside) if _index(beside) is None else _index(beside)
    _need_same(itertools.combinations([*_indexes(values), order], 2))


def _matched(values: Any, keys: Callable[[], Array], name: str, beside: Any) -> Any:
    if isinstance(values, Mapping):
        return {field: _matched(part, keys, name, beside) for field, part in values.items()}
    if isinstance(values, tuple):
        return tuple(_matched(part, keys, name, beside) for part in values)
    index = _index(values)
    if index is None or (_index(beside) is not None and index.equals(_index(beside))):
        return values
    if index.name != name:
        may_be_ids = index.dtype.kind in "iu" and len(index) and index.max() >= _LOWEST_ENTITY
        if not (may_be_ids and index.isin(keys()).any()):
            return values
    wanted = keys()
    if np.array_equal(index, wanted):
        return values
    if not index.is_unique:
        raise ArgumentError(f"the table's index has one {name} twice")
    try:
        return values.loc[wanted]
    except KeyError:
        raise ArgumentError(f"the table's index lacks the {name} of some of the rows") from None


def matched(
    values: Any, keys: Callable[[], Array], name: str = "entity", beside: Any = None
) -> Any:
    """Puts what has an index of the keys into their order, also inside a dict or a tuple.

    `beside` is where the keys came from. If that is a column, one with its index goes row by row.
    """
    if _index(beside) is not None:
        _need_same((index, beside.index) for index in _indexes(values))
    values = _matched(values, keys, name, beside)
    need_one_order(values)
    return values
