"""Turning what users give into arrays of a type, with no silent loss."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._errors import ArgumentError
from ._layout import BARE, Array, Field, Layout
from ._views import as_array


def _refuse(what: str, source: Array, wrong: Array, why: str) -> ArgumentError:
    at = np.unravel_index(np.argmax(wrong), source.shape)
    row = f" in row {at[0]}" if at else ""
    return ArgumentError(f"{what} is {source[at + (...,)].item()!r}{row}, which {why}")


def _text(source: Array, dtype: np.dtype[Any], what: str) -> Array:
    if source.dtype.kind != "S":
        items = source.ravel().tolist()
        wrong = np.array([not isinstance(item, (str, bytes)) for item in items])
        if wrong.any():
            raise _refuse(what, source, wrong, "is not text")
        encoded = [item.encode() if isinstance(item, str) else item for item in items]
        source = np.array(encoded, "S").reshape(source.shape)
    long = np.char.str_len(source) > dtype.itemsize
    if long.any():
        raise _refuse(what, source, long, f"is over {dtype.itemsize} bytes")
    return source


def _is_number(item: object) -> bool:
    try:
        float(item)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False
    return True


def checked(values: Any, dtype: np.dtype[Any], what: str) -> Array:
    """The values, in an array that one of `dtype` can take. Only floats may be rounded."""
    try:
        source = as_array(values)
    except ValueError:
        raise ArgumentError(f"the rows of {what} differ in length") from None
    if source.dtype == dtype or not source.size:
        return source.astype(dtype, copy=False)
    if dtype.kind == "S":
        return _text(source, dtype, what)
    if source.dtype.kind == "O":
        again = np.array([item if np.isscalar(item) else None for item in source.flat])
        source = again.reshape(source.shape) if again.dtype.kind in "biuf" else source
    if source.dtype.kind not in "biuf" or dtype.kind not in "biuf":
        # One word among numbers makes a whole column of a CSV file text, so point at that word.
        wrong = np.array([not _is_number(item) for item in source.ravel().tolist()])
        raise _refuse(what, source, wrong, f"is no {dtype.name}")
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
    ids = checked(entities, np.dtype(np.uint64), "an entity")
    if ids.ndim > 1 or np.asarray(entities).dtype == bool:
        raise ArgumentError("give one entity, or a list of entities")
    return np.ascontiguousarray(ids, np.uint64)


def column_names(layout: Layout, field: Field, qualified: bool) -> list[str]:
    """What a table calls the field: one column, or one for each element of an array."""
    name = field.name
    if layout.bare or qualified:
        name = layout.name if layout.bare else f"{layout.name}.{name}"
    return [f"{name}[{i}]" for i in range(field.count())] if field.shape else [name]


def _from_table(layout: Layout, field: Field, table: Any, names: list[Any]) -> Any:
    for qualified in (True, False):
        wanted = column_names(layout, field, qualified)
        if all(name in names for name in wanted):
            columns = [as_array(table[name]) for name in wanted]
            return np.stack(columns, 1).reshape(-1, *field.shape) if field.shape else columns[0]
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
    if names or hasattr(type(values), "columns"):
        names = list(names or values.columns)
        return {
            key: _from_table(layout, field, values, names) for key, field in layout.fields.items()
        }
    if layout.bare:
        return {BARE: values}
    width = len(layout.fields)
    if isinstance(values, list) and all(isinstance(row, (tuple, list)) for row in values):
        if all(len(row) == width for row in values):
            values = tuple([row[i] for row in values] for i in range(width))
    elif isinstance(values, np.ndarray) and values.ndim == 2:
        values = tuple(values.T)
    elif width == 1 and not isinstance(values, tuple):
        values = (values,)
    if isinstance(values, tuple) and len(values) == width:
        return dict(zip(layout.fields, values))
    raise ArgumentError(
        f"{layout.name} has the fields {list(layout.fields)}: give a dict, a table, "
        "a tuple with an item for each, or a list of such tuples"
    )


class Values:
    """Checked values for some or all of a type's fields: for each, one value or one in each row."""

    def __init__(self, layout: Layout, values: Any) -> None:
        self.layout = layout
        self.arrays: dict[str, Array] = {}
        self.rows: int | None = None  # None if no field says how many
        for name, given in _by_field(layout, values).items():
            field = layout.field(name)
            what = layout.name if layout.bare else f"{layout.name}.{name}"
            array = self.arrays[name] = checked(given, field.base, what)
            if array.shape[1:] == field.shape and array.ndim > len(field.shape):
                self.rows = self._agreed(len(array))
            elif array.shape not in ((), field.shape):
                raise ArgumentError(f"{what} has the shape {field.shape}, but got {array.shape}")
        self._whole = values if getattr(values, "dtype", None) is layout.record else None

    def _agreed(self, rows: int) -> int:
        if self.rows not in (None, rows):
            raise ArgumentError(f"{self.layout.name} needs {rows} values, but got {self.rows}")
        return rows

    def records(self, rows: int, present: Callable[[], Array] | None = None) -> Array:
        """Whole values. A field that was left out is as `present` gives it, or else the default."""
        self._agreed(rows)
        if isinstance(self._whole, np.ndarray) and self._whole.shape == (rows,):
            return np.ascontiguousarray(self._whole)
        if len(self.arrays) == len(self.layout.fields):
            records = self.layout.empty(rows)
        else:
            records = present() if present else self.layout.defaults(rows)
        for name, array in self.arrays.items():
            records[name] = array
        return records


def buffer_elements(layout: Layout, rows: Any, count: int) -> tuple[Array, Array]:
    """The elements of a list of buffers end to end, and the offsets at which the rows start."""
    parts = [layout.empty(0)]
    for row in rows:
        values = Values(layout, row)
        if values.rows is None:
            raise ArgumentError(f"{layout.name} is a buffer: give a list for each entity")
        parts.append(values.records(values.rows))
    if len(parts) - 1 != count:
        raise ArgumentError(f"{layout.name} needs {count} lists, but got {len(parts) - 1}")
    offsets = np.cumsum([len(part) for part in parts], dtype=np.uint64)
    # Joined as bytes, because NumPy would drop the padding of structs.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(layout.record), offsets
