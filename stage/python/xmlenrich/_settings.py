"""What a stage is opened from, and opening it."""
from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from ctypes import c_char_p
from functools import partial
from typing import Any, NamedTuple, Union

from . import _library as c
from ._callbacks import REPORT_CONTEXT, give_rows, load_tables, queue_warning
from ._calls import Pairs, Path, call, encode, strings
from ._cells import is_missing
from ._tables import Snapshot, Wanted, as_record, is_pandas, take_snapshot

# A function gives the column labels and then each row, or else any table.
Rows = Union[Snapshot, Callable[[], Any]]


class Config(NamedTuple):
    """A configuration's file, or else its text."""
    path: bytes | None
    text: bytes = b""


class Lookup(NamedTuple):
    """A lookup that has no configuration. With no `table`, it has rows from Python."""
    table: bytes | None
    element: bytes | None
    settings: Pairs
    wanted: Wanted

    @property
    def has_target(self) -> bool:
        return self.element is not None or any(
            setting == b"set" and value.startswith(b"targetElement=")
            for setting, value in self.settings)


class Settings(NamedTuple):
    configs: tuple[Config, ...]
    lookup: Lookup | None
    options: Pairs
    rows: dict[str, Rows]  # by the lookup's name; `reload` replaces the snapshots

    @property
    def wanted(self) -> Wanted:
        return self.lookup.wanted if self.lookup else Wanted()


def config_of(config: Path) -> Config:
    text = config.lstrip("\ufeff").lstrip() if isinstance(config, str) else ""
    if not text.startswith("<"):
        return Config(encode(os.fsencode(config)))
    # It goes as UTF-8, whatever the file that it was read from declared.
    return Config(None, encode(re.sub(r"^(<\?xml\s[^>]*?encoding\s*=\s*.)[\w.-]+", r"\1UTF-8",
                                      text)))


def _add_snapshot(snapshot: Snapshot, sink: int) -> bool:
    count = len(snapshot.columns)
    cells = c_char_p * count
    for row in snapshot.rows():
        if not c.add_row(sink, cells(*row), count):
            return False
    return True


def _add_sequences(rows: Iterable[Any], sink: int) -> bool:
    for row in rows:
        if isinstance(row, (str, bytes, Mapping)):
            raise TypeError(f"a row is a list or tuple of cells, not {type(row).__name__}")
        if not c.add_row(sink, *strings([None if is_missing(cell) else cell for cell in row])):
            return False
    return True


def _is_data(first_row: object, settings: Settings) -> bool:
    """For a configuration, even a named tuple that comes first holds the labels."""
    return isinstance(first_row, Mapping) or (settings.lookup is not None
                                              and as_record(first_row) is not None)


def _add_rows(settings: Settings, name: str, sink: int) -> bool:
    source = settings.rows[name]
    if isinstance(source, Snapshot):
        return _add_snapshot(source, sink)
    table = source()
    if not is_pandas(table) and not isinstance(table, Mapping):
        rest = iter(table)
        first = list(itertools.islice(rest, 1))
        table = itertools.chain(first, rest)
        if not first or not _is_data(first[0], settings):
            return _add_sequences(table, sink)
    return _add_snapshot(take_snapshot(table, settings.wanted), sink)


def _configure(options: object, settings: Settings) -> None:
    c.options_on_warning(options, queue_warning, REPORT_CONTEXT)
    for config in settings.configs:
        if config.path is None:
            call(c.options_add_text, options, config.text, b"<configuration>")
        else:
            call(c.options_add_file, options, config.path)
    if settings.lookup:
        call(c.options_add_table, options, settings.lookup.table, settings.lookup.element)
        labels = [label for rows in settings.rows.values() if isinstance(rows, Snapshot)
                  for label in rows.labels()]
        for setting, value in settings.lookup.settings:
            # The library has yet to see these labels, and would take ":" or "=" in one as syntax.
            if setting == b"key" and value in labels:
                setting, value = b"set", b"keyColumn=" + value
            call(c.options_set_lookup, options, setting, value)
    for pair in settings.options:
        call(c.options_set, options, *pair)


def open_stage(settings: Settings) -> Any:
    """Returns an xmlenrich_stage, which is closed with its last reference."""
    givers = {name: partial(_add_rows, settings, name) for name in settings.rows}
    options = c.options_new()
    if not options:
        raise MemoryError
    _configure(options, settings)
    for name, giver in givers.items():
        call(c.options_on_rows, options, encode(name), give_rows, giver)
    handle = load_tables(partial(call, c.open_stage, options))
    handle.givers = givers  # the library points to them
    return handle
