"""Turning what users give into arrays of a type, with no silent loss."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import ArgumentError
from ._layout import BARE, Array, Field, Layout, entity_dtype, is_entity
from ._views import as_array


def _refuse(what: str, source: Array, wrong: Any, why: str) -> ArgumentError:
    at = np.unravel_index(np.argmax(wrong), source.shape)
    row = f" in row {at[0]}" if at else ""
    return ArgumentError(f"{what} is {source[at + (...,)].item()!r:.60}{row}, which {why}")


def _as_bytes(item: object, dtype: np.dtype[Any]) -> object:
    data = item.encode() if isinstance(item, str) and dtype.kind == "S" else item
    if not isinstance(data, bytes):
        raise ValueError("is not text" if dtype.kind == "S" else "is not bytes")
    if len(data) > dtype.itemsize or (dtype.kind == "V" and len(data) < dtype.itemsize):
        raise ValueError(f"does not fit {dtype.itemsize} bytes")
    return data


def _as_number(item: Any, dtype: np.dtype[Any]) -> object:
    if isinstance(item, np.generic):
        item = None if item.dtype.kind in "mM" else item.item()
    if not isinstance(item, int if is_entity(dtype) else numbers.Real):
        raise ValueError("is no entity" if is_entity(dtype) else f"is no {dtype.name}")
    if dtype.kind == "f":
        if not float(np.finfo(dtype).max) < abs(item) < math.inf:
            return float(item)
    else:
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if low <= item <= high and item == int(item):
            return int(item)
    raise ValueError(f"does not fit {dtype.name}")


def _looks_like_a_number(item: object) -> bool:
    try:
        return isinstance(item, str) and not math.isnan(float(item))
    except ValueError:
        return False


def _item_by_item(source: Array, dtype: np.dtype[Any], what: str) -> Array:
    """For text, and for numbers of mixed types, which NumPy would take through float64."""
    items = source.ravel().tolist()
    convert = _as_bytes if dtype.kind in "SV" else _as_number
    order = list(range(len(items)))
    if convert is _as_number:
        # One word among numbers makes a whole column of a CSV file text, so point at that word.
        order.sort(key=lambda at: _looks_like_a_number(items[at]))
    for at in order:
        try:
            items[at] = convert(items[at], dtype)
        except ValueError as error:
            why = "is not text" if isinstance(error, UnicodeError) else str(error)
            raise _refuse(what, source, np.arange(len(items)) == at, why) from None
    return np.array(items, dtype).reshape(source.shape)


def checked(values: Any, dtype: np.dtype[Any], what: str) -> Array:
    """The values, in an array that one of `dtype` can take. Only floats may be rounded."""
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):  # type: ignore[no-untyped-call]
        raise ArgumentError(f"{what} has masked values: fill them first")
    if hasattr(getattr(values, "dtype", None), "numpy_dtype") and np.any(values.isna()):
        row = np.argmax(values.isna())  # Some versions of pandas would make NaN of it.
        raise ArgumentError(f"{what} is missing in row {row}: fill or drop those rows first")
    listed = isinstance(values, (list, tuple))
    try:
        source = np.array(values, object) if listed and dtype.kind in "SV" else as_array(values)
    except ValueError:
        raise ArgumentError(f"the rows of {what} differ in length") from None
    if source.dtype == dtype or not source.size:
        return source.astype(dtype, copy=False)
    kind = source.dtype.kind
    if kind in "mM":
        raise ArgumentError(f"{what} is {source.dtype}: make it a number, in a unit of your choice")
    if listed and kind not in "biu" and not kind == dtype.kind == "f":
        return _item_by_item(np.array(values, object), dtype, what)
    if kind not in ("iu" if is_entity(dtype) else "biuf") or dtype.kind in "SV":
        return _item_by_item(source, dtype, what)
    if np.can_cast(source.dtype, dtype):
        return source
    with np.errstate(all="ignore"):
        result: Array = source.astype(dtype)
    wrong = np.isinf(result) & np.isfinite(source) if dtype.kind == "f" else result != source
    if wrong.any():
        raise _refuse(what, source, wrong, f"does not fit {dtype.name}")
    return result


def entity_ids(entities: Any) -> Array:
    """A contiguous array with one dimension, also for one entity."""
    if getattr(entities, "dtype", None) == bool:
        raise ArgumentError("expected entities, but got a mask: index the entities with it")
    ids = checked(entities, entity_dtype, "an entity")
    if ids.ndim > 1:
        raise ArgumentError(f"expected a list of entities, but got the shape {ids.shape}")
    return np.ascontiguousarray(ids, np.uint64)


def one_entity(entity: Any) -> int:
    if np.ndim(entity):
        raise ArgumentError("expected one entity, but got a list")
    return int(entity_ids(entity)[0])


def column_names(layout: Layout, field: Field, qualified: bool) -> list[str]:
    """What a table calls the field: one column, or one for each element of an array."""
    name = (
        f"{layout.name}.{field.name}" if qualified else layout.name if layout.bare else field.name
    )
    return [f"{name}[{i}]" for i in range(field.count())] if field.shape else [name]


def _is_table(values: object) -> bool:
    return hasattr(type(values), "columns")


def _from_table(layout: Layout, field: Field, table: Any, names: list[Any]) -> Any:
    for qualified in (True, False):
        wanted = column_names(layout, field, qualified)
        if all(name in names for name in wanted):
            columns = [checked(table[name], field.base, name) for name in wanted]
            whole = np.stack([column.astype(field.base, copy=False) for column in columns], -1)
            return whole.reshape(columns[0].shape + field.shape)
    if field.name in names:
        return table[field.name]
    raise ArgumentError(
        f"{layout.name} needs a column {wanted[0]!r}, and the table has {names}; "
        "to leave a field out, give a dict"
    )


def _by_field(layout: Layout, values: Any) -> Mapping[str, Any]:
    if values is None:
        return {}
    if isinstance(values, Mapping):
        return values
    names = getattr(getattr(values, "dtype", None), "names", None)
    if names and set(layout.fields) <= set(names):
        return {name: values[name] for name in layout.fields}
    if names or _is_table(values):
        names = list(names or values.columns)
        return {
            key: _from_table(layout, field, values, names) for key, field in layout.fields.items()
        }
    if layout.bare:
        return {BARE: values}
    width = len(layout.fields)
    if isinstance(values, list) and all(isinstance(row, (tuple, list, np.void)) for row in values):
        if all(len(row) == width for row in values):
            values = tuple([row[i] for row in values] for i in range(width))
    elif isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] == width:
        values = tuple(values.T)
    if width == 1 and not isinstance(values, tuple):
        values = (values,)
    if isinstance(values, tuple) and len(values) == width:
        return dict(zip(layout.fields, values))
    raise ArgumentError(
        f"{layout.name} has the fields {list(layout.fields)}: give a dict, a table, "
        "a tuple with an item for each, or a list of such tuples"
    )


class Values:
    """Checked values for some or all of a type's fields: for each, one value or one in each row.

    The rows may also come in the shape of a `box`, as a lattice's do.
    """

    def __init__(self, layout: Layout, values: Any, box: tuple[int, ...] = ()) -> None:
        self.layout = layout
        self.arrays: dict[str, Array] = {}
        self.rows: int | None = None  # None if no field says how many
        self._given = values
        for name, given in _by_field(layout, values).items():
            field = layout.field(name)
            what = layout.name if layout.bare else f"{layout.name}.{name}"
            array = checked(given, field.base, what)
            if array.shape == (0,) or (box and array.shape == box + field.shape):
                array = array.reshape(-1, *field.shape)
            if array.shape[1:] == field.shape and array.ndim > len(field.shape):
                self.rows = self._agreed(len(array))
            elif array.shape not in ((), field.shape):
                wanted = box + field.shape
                raise ArgumentError(f"{what} has the shape {wanted}, but got {array.shape}")
            self.arrays[name] = array

    def _agreed(self, rows: int) -> int:
        if self.rows not in (None, rows):
            raise ArgumentError(f"{self.layout.name} needs {rows} values, but got {self.rows}")
        return rows

    def records(self, rows: int, present: Callable[[], Array] | None = None) -> Array:
        """Whole values. A field that a dict left out is as `present` gives it, or the default."""
        self._agreed(rows)
        given = self._given
        if isinstance(given, np.ndarray) and given.dtype == self.layout.record:
            if given.shape == (rows,) and given.flags.c_contiguous:
                return np.asarray(given)
        if len(self.arrays) == len(self.layout.fields):
            records = self.layout.empty(rows)
        else:
            records = present() if present and given is not None else self.layout.defaults(rows)
        for name, array in self.arrays.items():
            records[name] = array
        return records


@dataclass(frozen=True)
class Elements:
    """Some entities' buffers: their elements end to end, and where each entity's start."""

    records: Array
    offsets: Array


def buffer_rows(layout: Layout, rows: Any) -> Any:
    """A list with an item for each entity, or None if `rows` is one flat list for them all."""
    if _is_table(rows) and layout.name in rows.columns:
        rows = rows[layout.name]
    if _is_table(rows) or isinstance(rows, (str, bytes, Mapping)) or not np.iterable(rows):
        raise ArgumentError(f"{layout.name} is a buffer: give a list for each entity")
    listed = list(rows)
    return None if listed and np.isscalar(listed[0]) and not isinstance(listed[0], str) else listed


def _joined(layout: Layout, rows: list[Any]) -> tuple[Array, list[int]]:
    kinds = {
        row.dtype if isinstance(row, np.ndarray) and row.ndim == 1 else type(row) for row in rows
    }
    if len(kinds) == 1 and layout.bare and not layout.dtype.shape:
        (kind,) = kinds
        if isinstance(kind, np.dtype) or kind is list:  # The usual cases are converted in one go.
            flat = list(itertools.chain(*rows)) if kind is list else np.concatenate(rows)
            return Values(layout, flat).records(len(flat)), list(map(len, rows))
    parts = []
    for row in rows:
        text = isinstance(row, str) and layout.is_text
        values = Values(layout, np.frombuffer(row.encode(), layout.record) if text else row)
        if values.rows is None and row is not None:
            raise ArgumentError(f"{layout.name} is a buffer: give a list for each entity")
        parts.append(values.records(values.rows or 0))
    # As bytes, because NumPy would drop the padding of structs.
    joined = np.concatenate([part.view(np.uint8) for part in (layout.empty(0), *parts)])
    return joined.view(layout.record), list(map(len, parts))


def buffer_elements(layout: Layout, values: Any, count: int) -> Elements:
    if isinstance(values, Elements):
        return values
    rows = [None] * count if values is None else buffer_rows(layout, values)
    rows = [values] * count if rows is None else rows
    if len(rows) != count:
        raise ArgumentError(f"{layout.name} needs {count} lists, but got {len(rows)}")
    records, lengths = _joined(layout, rows)
    return Elements(records, np.cumsum([0, *lengths], dtype=np.uint64))
