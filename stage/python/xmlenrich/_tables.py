"""Tables that are Python's data: DataFrames, dicts, and lists of dicts."""
from __future__ import annotations

import dataclasses
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from ._cells import is_a, is_midnight, is_missing, spell
from ._errors import TableError

# A label, and a function that gives the values below it.
_Column = tuple[object, Callable[[], Iterable[object]]]


class Snapshot(NamedTuple):
    """A table as text. Each column is its label and its cells in UTF-8, with NULs between them."""
    columns: tuple[bytes, ...]

    def labels(self) -> list[bytes]:
        return [column.partition(b"\0")[0] for column in self.columns]

    def rows(self) -> Iterator[tuple[bytes, ...]]:
        return zip(*(column.split(b"\0") for column in self.columns))


class Wanted(NamedTuple):
    """What a lookup's settings say about its table."""
    keys: Sequence[str] = ()
    values: Sequence[str] = ()
    mentions: str | None = None  # holds each label that is used, in folded case; None for all

    def uses(self, label: str, position: int) -> bool:
        """The library also finds a label without its "#"."""
        return (self.mentions is None or (position == 1 and not all(_named_keys(self) or [""]))
                or _fold(label.lstrip("#")) in self.mentions)


def _fold(label: object) -> str:
    return str(label).strip().casefold()


def _is_among(label: str, labels: Iterable[object]) -> bool:
    return _fold(label) in map(_fold, labels)


def is_pandas(table: object) -> bool:
    return is_a(table, "pandas", "DataFrame") or is_a(table, "pandas", "Series")


def _pandas_values(column: Any) -> list[object]:
    """The values of a Series or an Index."""
    dtype = column.dtype
    if dtype.name == "category":
        used = column.array.remove_unused_categories()
        categories = [*_pandas_values(used.categories), None]  # a missing value's code is -1
        return [categories[code] for code in used.codes.tolist()]
    if dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8:  # tolist() would add digits
        return list(column.to_numpy(dtype=f"f{dtype.itemsize}", na_value=math.nan))
    values: list[Any] = column.tolist()
    # pandas keeps dates as times at midnight.
    if dtype.kind == "M" and all(is_missing(value) or is_midnight(value) for value in values):
        return [None if is_missing(value) else value.date() for value in values]
    return values


def _pandas_columns(table: Any, wanted: Wanted) -> list[_Column]:
    is_series = table.ndim == 1
    if is_series:
        table = table.to_frame(_value_label(wanted) if table.name is None else table.name)
    rest = [(label, table.iloc[:, i]) for i, label in enumerate(table.columns)]
    first, count = [], table.index.nlevels
    for i, label in enumerate(table.index.names):
        level = table.index.get_level_values(i)
        if label is not None:
            # set_index(drop=False) leaves a copy among the columns.
            rest = [(other, column) for other, column in rest
                    if other != label or not column.array.equals(level.array)]
            first.append((label, level))
        elif is_series:
            first.append((_key_labels(wanted, count, [table.columns[0]])[i], level))
        else:
            label = "index" if count == 1 else f"level_{i}"
            is_key = _is_among(label, _named_keys(wanted)) and not _is_among(label, table.columns)
            if is_key or (len(level) and level.inferred_type != "integer"):  # not mere row numbers
                first.append((label, level))
    return [(label, partial(_pandas_values, column)) for label, column in first + rest]


def as_record(row: Any) -> Mapping[Any, object] | None:
    """The row's cells by their labels, if it has labels."""
    if isinstance(row, Mapping):
        return row
    if dataclasses.is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
    if isinstance(row, tuple):  # a named tuple, or Spark's Row
        labels = getattr(row, "_fields", None) or getattr(row, "__fields__", None)
    else:  # sqlite3's Row
        labels = row.keys() if hasattr(row, "keys") else None
    if labels is None:
        return None
    record = dict(zip(labels, row))
    if len(record) != len(labels):
        raise TableError(f"a row has a label twice, among {list(labels)}")
    return record


def _cells_under(label: object, records: list[Mapping[Any, object]]) -> list[object]:
    return [record[label] if label in record else None for record in records]


def _record_columns(rows: Iterable[object]) -> list[_Column]:
    records, labels = [], {}
    for row in rows:
        record = {} if is_missing(row) else as_record(row)
        if record is None:
            raise TypeError(f"each row must name its cells, as a dict does, and a "
                            f"{type(row).__name__} does not")
        records.append(record)
        labels.update(dict.fromkeys(record))
    return [(label, partial(_cells_under, label, records)) for label in labels]


def _value_label(wanted: Wanted) -> str:
    return wanted.values[0] if len(wanted.values) == 1 else "value"


def _named_keys(wanted: Wanted) -> list[str]:
    return [re.sub(":(text|number|date|url)$", "", key.partition("=")[0]) for key in wanted.keys]


def _key_labels(wanted: Wanted, count: int, taken: Sequence[object]) -> Sequence[str]:
    """Labels for the `count` parts of a dict's keys."""
    labels = _named_keys(wanted)
    if len(labels) == count and not any(_is_among(label, taken) for label in labels):
        return labels
    return ["key"] if count == 1 else [f"key{i + 1}" for i in range(count)]


def _is_list(value: Any) -> bool:
    """Whether it has cells that are only numbered."""
    if is_a(value, "pandas", "Series"):
        return bool(value.index.inferred_type == "integer")
    return as_record(value) is None and (isinstance(value, (list, tuple))
                                         or is_a(value, "numpy", "ndarray"))


def _dict_columns(table: Mapping[Any, object], wanted: Wanted) -> list[_Column]:
    keys = [key if isinstance(key, tuple) else (key,) for key in table]
    counts = set(map(len, keys)) or {len(wanted.keys) or 1}
    if len(counts) > 1:
        raise TableError("the dict's keys differ in their number of parts")
    sample = next((value for value in table.values() if not is_missing(value)), None)
    columns: list[_Column]
    if _is_list(sample):
        raise TypeError("a dict of lists may hold rows or columns; give a dict of dicts, a list "
                        "of dicts or a DataFrame")
    if as_record(sample) is not None:
        columns = _record_columns(table.values())
    elif not table and wanted.values:
        columns = [(label, list) for label in wanted.values]
    else:
        columns = [(_value_label(wanted), table.values)]
    count, taken = counts.pop(), [label for label, _ in columns]
    if wanted.keys and all(_is_among(key, taken) or _is_among(label, taken)
                           for key, label in zip(wanted.keys, _named_keys(wanted))):
        return columns  # the rows hold their keys too
    if count > 1 and len(wanted.keys) != count:
        raise TableError(f"the dict's keys have {count} parts, so from_table's `key` must list "
                         f"as many, as in key=['shop=@shop', 'item=@id']")
    first: list[_Column] = [(label, partial(map, itemgetter(i), keys))
                            for i, label in enumerate(_key_labels(wanted, count, taken))]
    return first + columns


def spell_label(label: object) -> str:
    """The labels of several levels are joined as a workbook's are."""
    parts = label if isinstance(label, tuple) else (label,)
    try:
        return ".".join(filter(None, map(spell, parts)))
    except ValueError as error:
        raise TableError(f"the label {label!r}: {error}") from None


def _join(label: str, values: Iterable[object]) -> bytes:
    cells: list[bytes] = []
    for value in (label, *values):
        try:
            cell = spell(value).encode()
            if b"\0" in cell:
                raise ValueError("it has a NUL character, which no document can hold")
        except ValueError as error:
            place = f"row {len(cells)} of the column" if cells else "the label"
            raise TableError(f"{place} {label!r}: {error}") from None
        cells.append(cell)
    return b"\0".join(cells)


def take_snapshot(table: Any, wanted: Wanted = Wanted()) -> Snapshot:
    """A column that is not used stays in its place, but empty, so that it may hold anything."""
    if isinstance(table, Snapshot):
        return table
    if is_pandas(table):
        columns = _pandas_columns(table, wanted)
    elif isinstance(table, Mapping):
        columns = _dict_columns(table, wanted)
    elif isinstance(table, Iterable) and not isinstance(table, (str, bytes, io.IOBase)):
        columns = _record_columns(table) or _dict_columns({}, wanted)
    else:
        raise TypeError("a table is a DataFrame, a dict, a list of dicts or a function, not a "
                        + type(table).__name__)
    labels = [spell_label(label) for label, _ in columns]
    used = {i: label for i, label in enumerate(labels) if wanted.uses(label, i + 1)}
    for label, count in Counter(label.strip() for label in used.values()).items():
        if label and count > 1:
            raise TableError(f"{count} columns have the label {label!r}")
    joined = {i: _join(label, columns[i][1]()) for i, label in used.items()}
    empty = b"\0" * next(iter(joined.values()), b"").count(b"\0")
    return Snapshot(tuple(joined.get(i) or _join(label, ()) + empty
                          for i, label in enumerate(labels)))
