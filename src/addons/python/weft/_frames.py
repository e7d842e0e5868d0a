"""Values as the columns of a pandas table. Nothing else in the package needs pandas."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._convert import column_names
from ._layout import Array, Layout

if TYPE_CHECKING:
    import pandas


def _objects(items: Sequence[Any]) -> Array:
    column = np.empty(len(items), object)
    for row, item in enumerate(items):
        column[row] = item
    return column


def _text(data: bytes) -> str | bytes:
    """Up to the first zero. What is not UTF-8 stays bytes."""
    try:
        return data.partition(b"\0")[0].decode()
    except UnicodeDecodeError:
        return data


def columns_of(layout: Layout, records: Array, taken: Collection[str]) -> dict[str, Array]:
    """A field whose name is `taken` gets its type's name before it."""
    columns = {}
    for field in layout.fields.values():
        values = records[field.name].reshape(len(records), field.count() if field.shape else 1)
        names = column_names(layout, field, (layout.name if layout.bare else field.name) in taken)
        for name, column in zip(names, values.T):
            if field.base.kind in "SV":
                items = column.tolist()
                columns[name] = _objects(
                    list(map(_text, items)) if field.base.kind == "S" else items
                )
            else:
                columns[name] = np.array(column).view(field.base.str)  # with no metadata
    return columns


def buffer_column(layout: Layout, rows: list[Array]) -> Array:
    """An array in each row, or text if the elements are characters, as those of names are."""
    if layout.is_text:
        return _objects([_text(row.tobytes()) for row in rows])
    return _objects(rows)


def with_gaps(column: Array, absent: Array) -> Any:
    """With pandas.NA, which no call takes for a value as it would NaN or None."""
    import pandas

    if column.dtype == object:
        column[absent] = pandas.NA
        return column
    nullable = {"b": pandas.arrays.BooleanArray, "f": pandas.arrays.FloatingArray}
    return nullable.get(column.dtype.kind, pandas.arrays.IntegerArray)(column, absent.copy())


def frame(columns: dict[str, Any], entities: Array | None = None) -> pandas.DataFrame:
    import pandas

    index = None if entities is None else pandas.Index(entities, name="entity")
    return pandas.DataFrame(columns, index=index)
