"""The stage: lookups with their tables loaded."""
from __future__ import annotations

import json
import logging
import os
import re
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Mapping
from ctypes import c_char_p, c_size_t, c_void_p, string_at
from functools import partial
from typing import Any

from . import _library as c
from ._errors import exception_for

# Gives the column labels, and then each row.
Rows = Callable[[], Iterable[Iterable[object]]]

_log = logging.getLogger("xmlenrich")
_raised = threading.local()  # an exception cannot cross the library, so it waits here
_warn = c.WarningFunction(lambda _, report: _log.warning("%s", exception_for(report.contents)))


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
    if not result:
        raise _raised.__dict__.pop("exception", None) or exception_for(report)
    return result


def _rows_function(rows: Rows) -> Any:
    def give(_: object, sink: int) -> bool:
        try:
            return all(c.add_row(sink, *_strings(row)) for row in rows())
        except BaseException as exception:
            _raised.exception = exception
            return False
    return c.RowsFunction(give)


def _receiver(kind: Any, take: Callable[..., None], raised: list[BaseException]) -> Any:
    """A callback for one call, which gives `take` its arguments and leaves an exception in
    `raised`. It returns its first argument.

    A signal that comes while the library works raises as soon as Python runs again. In a function
    that is before any `try`, so ctypes would drop both the exception and the data. A generator
    wakes inside its `try`; and max() is only a way to send it each argument with no function.
    """
    def receive() -> Generator[int, object, None]:
        try:
            while True:
                arguments = []
                for _ in kind._argtypes_:
                    arguments.append((yield 0))
                take(*arguments)
        except GeneratorExit:
            return
        except BaseException as exception:
            raised.append(exception)
        while True:
            yield 0
    receiver = receive()
    next(receiver)
    return kind(partial(max, key=receiver.send))


def _configure(options: int, configs: Iterable[str | os.PathLike[str]],
               settings: Mapping[str, object]) -> None:
    c.options_on_warning(options, _warn, None)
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


class _Handle:
    """Closes the C stage when the last call that uses it has returned."""

    def __init__(self, address: int, callbacks: list[Any]) -> None:
        self.address, self.callbacks = c_void_p(address), callbacks
        # At exit, a daemon thread may still be inside it.
        weakref.finalize(self, c.close, address).atexit = False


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
                 rows: Mapping[str, Rows] | None = None) -> None:
        self._handle: _Handle | None = None
        callbacks = {name: _rows_function(give) for name, give in (rows or {}).items()}
        options = c.options_new()
        if not options:
            raise MemoryError
        try:
            _configure(options, configs, {
                "property": properties, "connection": connections, "namespace": namespaces,
                "limit": limits, "home": home, "input-encoding": input_encoding})
            for name, callback in callbacks.items():
                _call(c.options_on_rows, options, _encode(name), callback, None)
            self._handle = _Handle(_call(c.open_stage, options), list(callbacks.values()))
        finally:
            c.options_free(options)

    def _hold(self) -> _Handle:
        handle = self._handle
        if handle is None:
            raise ValueError("the stage is closed")
        return handle

    def enrich(self, document: bytes, rejects: list[bytes] | None = None) -> bytes:
        """Returns the document with its edits, in its own encoding, or raises DocumentError.
        Each record that onMiss rejects is appended to `rejects`, as a <reject> element."""
        handle = self._hold()
        if not isinstance(document, bytes):
            document = memoryview(document).tobytes()
        if rejects is not None:
            return _enrich_rejecting(handle, document, rejects)
        size, report = c_size_t(), c.Report()
        result = c.enrich(handle.address, document, len(document), size, report)
        if not result:
            raise exception_for(report)
        try:
            return c.copy(result, size.value)
        finally:
            c.free(result)

    def get(self, *key: object, lookup: str | None = None) -> dict[str, str] | None:
        """Looks up one key, given as its parts. `lookup` names the component, if there are several.
        Returns the values under the names that would be written, or None for a miss."""
        handle, report = self._hold(), c.Report()
        values: dict[str, str] = {}
        raised: list[BaseException] = []

        def take(_: object, name: bytes, value: int, size: int) -> None:
            values[name.decode()] = c.copy(value, size).decode()
        answer = c.get(handle.address, None if lookup is None else _encode(lookup), *_strings(key),
                       _receiver(c.ValueFunction, take, raised), None, report)
        if raised:
            raise raised.pop()
        if answer < 0:
            raise exception_for(report)
        return values if answer else None

    def reload(self) -> None:
        """Loads the tables that have changed. One that fails stays as it was, and this raises."""
        handle = self._hold()
        _call(c.reload, handle.address)

    def statistics(self) -> dict[str, Any]:
        """Describes the tables, and the documents so far."""
        handle = self._hold()
        text = _call(c.statistics, handle.address)
        try:
            return dict(json.loads(string_at(text)))
        finally:
            c.free(text)

    def close(self) -> None:
        """Warns of targets that never matched, and frees the tables once no thread uses them."""
        handle, self._handle = self._handle, None
        if handle:
            c.warn_unmatched(handle.address)

    def __enter__(self) -> Stage:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _enrich_rejecting(handle: _Handle, document: bytes, rejects: list[bytes]) -> bytes:
    output: list[bytes] = []
    rejected: list[bytes] = []
    raised: list[BaseException] = []
    write = _receiver(c.WriteFunction, lambda _, *piece: output.append(c.copy(*piece)), raised)
    reject = _receiver(c.WriteFunction, lambda _, *piece: rejected.append(c.copy(*piece)), raised)
    go_on = 1  # the context, which a receiver returns
    run = _call(c.run_new, handle.address, write, go_on)
    try:
        c.run_on_reject(run, reject, go_on)
        c.feed(run, document, len(document), None)
        _call(c.finish, run)
    finally:
        c.run_free(run)
        if raised:
            raise raised.pop()
    rejects.extend(rejected)
    return b"".join(output)
