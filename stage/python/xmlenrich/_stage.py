"""The stage: lookups with their tables loaded."""
from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from ctypes import c_char_p, c_size_t, string_at
from functools import partial
from typing import Any

from . import _library as c
from ._callbacks import (WARNING_CONTEXT, Collector, give_rows, load_tables, log_warnings,
                         queue_warning)
from ._errors import exception_for

# Gives the column labels, and then each row.
Rows = Callable[[], Iterable[Iterable[object]]]
# A document's hits, or its misses.
Keys = list[dict[str, Any]]


def _encode(value: object) -> bytes:
    if isinstance(value, (tuple, list, bytearray, memoryview)):  # their str() would match nothing
        raise TypeError(f"expected one string or number, not {type(value).__name__}")
    text = value if isinstance(value, bytes) else os.fsencode(value) if isinstance(
        value, os.PathLike) else str(value).encode(errors="surrogateescape")
    if b"\0" in text:
        raise ValueError("embedded null character")
    return text


def _strings(values: Iterable[object]) -> tuple[Any, int]:
    if isinstance(values, (str, bytes, Mapping)):
        raise TypeError(f"a row is a list or tuple of cells, not {type(values).__name__}")
    encoded = [b"" if value is None else _encode(value) for value in values]
    return (c_char_p * len(encoded))(*encoded), len(encoded)


def _call(function: Any, *arguments: object) -> Any:
    """Calls a function whose last parameter is the error, and whose failure is false or NULL."""
    report = c.Report()
    result = function(*arguments, report)
    log_warnings()
    if not result:
        raise exception_for(report)
    return result


def _add_rows(rows: Rows, sink: int) -> bool:
    return all(c.add_row(sink, *_strings(row)) for row in rows())


def _configure(options: object, configs: Iterable[str | os.PathLike[str]],
               settings: Mapping[str, object]) -> None:
    c.options_on_warning(options, queue_warning, WARNING_CONTEXT)
    for config in configs:
        text = config.lstrip("\ufeff").lstrip() if isinstance(config, str) else ""
        if text.startswith("<"):
            # It goes as UTF-8, whatever the file that it was read from declared.
            text = re.sub(r"^(<\?xml\s[^>]*?encoding\s*=\s*.)[\w.-]+", r"\1UTF-8", text)
            _call(c.options_add_text, options, _encode(text), b"<configuration>")
        else:
            _call(c.options_add_file, options, _encode(os.fsencode(config)))
    for name, setting in settings.items():
        values = ([_encode(key) + b"=" + _encode(value) for key, value in setting.items()]
                  if isinstance(setting, Mapping) else [_encode(setting)] if setting else [])
        for value in values:
            _call(c.options_set, options, name.encode(), value)


class Stage:
    """Loads the tables of some configurations. Any number of threads may share it.

    Each of `configs` is a file's path or, if it starts with "<", the configuration itself. The
    other arguments mean what the command's options of those names do; `properties` is -D. `rows`
    maps a lookup's name to a function that gives its column labels and then each row, in place of
    its source; `reload` calls it again.
    """

    def __init__(self, *configs: str | os.PathLike[str],
                 properties: Mapping[str, object] | None = None,
                 connections: Mapping[str, str] | None = None,
                 namespaces: Mapping[str, str] | None = None,
                 limits: Mapping[str, int | str] | None = None,
                 home: str | os.PathLike[str] | None = None, input_encoding: str | None = None,
                 rows: Mapping[str, Rows] | None = None, format: str | None = None) -> None:
        # An xmlenrich_stage, which is closed when the last call that uses it has returned.
        self._handle: Any = None
        givers = {name: partial(_add_rows, give) for name, give in (rows or {}).items()}
        options = c.options_new()
        if not options:
            raise MemoryError
        _configure(options, configs, {
            "property": properties, "connection": connections, "namespace": namespaces,
            "limit": limits, "home": home, "input-encoding": input_encoding, "format": format})
        for name, giver in givers.items():
            _call(c.options_on_rows, options, _encode(name), give_rows, giver)
        handle = load_tables(partial(_call, c.open_stage, options))
        handle.givers = givers  # the library points to them
        self._handle = handle

    def _hold(self) -> Any:
        handle = self._handle
        if handle is None:
            raise ValueError("the stage is closed")
        return handle

    def enrich(self, document: bytes, rejects: list[bytes] | None = None, *,
               hits: Keys | None = None, misses: Keys | None = None) -> bytes:
        """Returns the document with its edits, in its own encoding, or raises DocumentError.
        Each record that onMiss rejects is appended to `rejects`, as a <reject> element. Each key
        is appended to `hits` or `misses`, with the fields that --hits or --misses gives it."""
        handle = self._hold()
        if not isinstance(document, bytes):
            document = memoryview(document).tobytes()
        if (rejects, hits, misses) != (None, None, None):
            return _enrich_in_run(handle, document, rejects, hits, misses)
        size = c_size_t()
        result = _call(c.enrich, handle, document, len(document), size)
        return c.copy(result, size.value)

    def get(self, *key: object, lookup: str | None = None) -> dict[str, str] | None:
        """Looks up one key, given as its parts. `lookup` names the component, if there are several.
        Returns the values under the names that would be written, or None for a miss."""
        handle, report, values = self._hold(), c.Report(), Collector(c.ValueFunction)
        answer = c.get(handle, None if lookup is None else _encode(lookup), *_strings(key),
                       values.callback, values.context, report)
        log_warnings()
        if answer < 0:
            raise exception_for(report)
        if not answer:
            return None
        return {name.decode(): value.decode() for name, value in values.take()}

    def reload(self) -> None:
        """Loads the tables that have changed. One that fails stays as it was, and this raises."""
        load_tables(partial(_call, c.reload, self._hold()))

    def statistics(self) -> dict[str, Any]:
        """Describes the tables, and the documents so far."""
        return dict(json.loads(string_at(_call(c.statistics, self._hold()))))

    def close(self) -> None:
        """Warns of targets that never matched, and frees the tables once no thread uses them."""
        handle, self._handle = self._handle, None
        if handle:
            c.warn_unmatched(handle)
            log_warnings()

    def __enter__(self) -> Stage:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _enrich_in_run(handle: object, document: bytes, rejects: list[bytes] | None,
                   hits: Keys | None, misses: Keys | None) -> bytes:
    output, rejected, hit, missed = (Collector(c.WriteFunction) for _ in range(4))
    run = _call(c.run_new, handle, output.callback, output.context)
    try:
        for wanted, listen, collector in [(rejects, c.run_on_reject, rejected),
                                          (hits, c.run_on_hit, hit),
                                          (misses, c.run_on_miss, missed)]:
            if wanted is not None:
                listen(run, collector.callback, collector.context)
        c.feed(run, document, len(document), None)
        _call(c.finish, run)
    finally:
        c.run_free(run)
        # A copy that failed explains any error from the library.
        pieces, records = output.take(), rejected.take()
        hit_lines, miss_lines = hit.take(), missed.take()
    result = b"".join(piece for piece, in pieces)
    if rejects is not None:
        rejects += [record for record, in records]
    for keys, calls in (hits, hit_lines), (misses, miss_lines):
        if keys is not None:
            keys += [json.loads(line) for lines, in calls for line in lines.splitlines()]
    return result
