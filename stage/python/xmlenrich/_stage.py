"""The stage: lookups with their tables loaded."""
from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from ctypes import c_size_t, string_at
from functools import partial
from typing import Any, TypeVar, cast, overload

from . import _library as c
from ._batch import run_batch
from ._callbacks import Collector, load_tables, log_warnings
from ._calls import Path, call, encode, encode_path, is_path, pairs_of, strings
from ._cells import spellings_of_key
from ._copies import Recipe, make_recipe, next_version, note_origin, open_copy
from ._errors import ConfigError, exception_for
from ._lookup import Labels, lookup_of
from ._run import NO_REQUEST, Keys, Readable, Request, Writable, enrich_bytes, enrich_stream
from ._settings import Settings, config_of, open_stage
from ._tables import take_snapshot

_Self = TypeVar("_Self", bound="Stage")


class Stage:
    """Loads the tables of some configurations. Any number of threads may share it, and it can be
    pickled for other processes.

    Each of `configs` is a file's path or, if it starts with "<", the configuration itself. The
    other arguments mean what the command's options of those names do; `properties` is -D. `rows`
    maps a lookup's name to a table that replaces its source: a DataFrame, a dict, a list of dicts,
    or a function that gives one of those, or gives the column labels and then each row.
    """

    def __init__(self, *configs: str | os.PathLike[str],
                 properties: Mapping[str, object] | None = None,
                 connections: Mapping[str, str] | None = None,
                 namespaces: Mapping[str, str] | None = None,
                 limits: Mapping[str, int | str] | None = None,
                 home: str | os.PathLike[str] | None = None, input_encoding: str | None = None,
                 rows: Mapping[str, Any] | None = None, format: str | None = None) -> None:
        options = pairs_of({
            "property": properties and {name: encode(value) for name, value in properties.items()},
            "connection": connections, "namespace": namespaces, "limit": limits, "home": home,
            "input-encoding": input_encoding, "format": format})
        self._open(Settings(tuple(map(config_of, configs)), None, options, {}), rows or {})

    @classmethod
    def from_table(cls: type[_Self], table: Any, element: str | Iterable[str] | None = None, *,
                   key: Labels | None = None, values: Labels | None = None,
                   templates: Mapping[str, str] | None = None,
                   defaults: Mapping[str, object] | None = None,
                   where: str | Iterable[str] | Mapping[str, object] | None = None,
                   settings: Mapping[str, object] | None = None, name: str | None = None,
                   header: bool = True, row_element: str | None = None, query: str | None = None,
                   namespaces: Mapping[str, str] | None = None,
                   limits: Mapping[str, int | str] | None = None,
                   input_encoding: str | None = None, format: str | None = None) -> _Self:
        """Opens a stage of one lookup, with no configuration.

        `table` is a path, or anything that `rows` takes. The XPath `element` selects what holds the
        keys. `key` is the key's column, by default the first. `values` lists the columns to write,
        or maps them to new names; by default all the others are written. `settings` is the
        command's --set, `row_element` is its --rows, and the rest are named as its options are.
        """
        path = encode_path(table) if is_path(table) else None
        if path is None:
            if not header or row_element or query:
                raise ConfigError("header, row_element and query are for a table in a file")
            name = name or "table"
        lookup = lookup_of(path, element, key, values, {
            "template": templates, "default": defaults, "where": where, "set": settings,
            "name": name, "no-header": not header, "rows": row_element, "query": query})
        options = pairs_of({"namespace": namespaces, "limit": limits,
                            "input-encoding": input_encoding, "format": format})
        stage = cls.__new__(cls)
        stage._open(Settings((), lookup, options, {}), {str(name): table} if path is None else {})
        return stage

    def _open(self, settings: Settings, tables: Mapping[str, Any]) -> None:
        self._settings, self._origin = settings, note_origin(settings.configs)
        self._tables = {name: list(table) if isinstance(table, Iterator) else table
                        for name, table in tables.items()}
        self._recipe: Recipe | None = None
        self._is_closed = False
        self._read_tables()
        self._version = next_version()
        # An xmlenrich_stage, which is closed when the last call that uses it has returned. An
        # unpickled stage has none until it is used.
        self._handle: Any = open_stage(settings)

    def _read_tables(self) -> None:
        self._settings.rows.update({
            name: table if callable(table) else take_snapshot(table, self._settings.wanted)
            for name, table in self._tables.items()})

    def _hold(self) -> Any:
        handle = self._handle
        if self._is_closed:
            raise ValueError("the stage is closed")
        if handle is None:
            handle = self._handle = open_copy(cast(Recipe, self._recipe))
        return handle

    def _hold_for_documents(self) -> Any:
        handle, lookup = self._hold(), self._settings.lookup
        if lookup and not lookup.has_target:
            raise ConfigError("this stage is only for `get`; to enrich documents, give from_table "
                              "an `element`, the XPath of what holds the keys")
        return handle

    def __getstate__(self) -> dict[str, Any]:
        recipe = self._recipe
        if recipe is None or self._is_closed or recipe.version != self._version:
            recipe = self._recipe = make_recipe(self._hold(), self._settings, self._origin,
                                                self._version)
        # The copy loads at its first use, because a Pool hangs if unpickling a task raises.
        return {**vars(self), "_handle": None, "_recipe": recipe, "_settings": recipe.settings,
                "_tables": {}}

    @overload
    def enrich(self, document: str, rejects: list[bytes] | None = None, *,
               hits: Keys | None = None, misses: Keys | None = None, format: str | None = None,
               url: str | None = None, path: Path | None = None,
               content_type: str | None = None) -> str: ...

    @overload
    def enrich(self, document: bytes | bytearray | memoryview, rejects: list[bytes] | None = None,
               *, hits: Keys | None = None, misses: Keys | None = None, format: str | None = None,
               encoding: str | None = None, url: str | None = None, path: Path | None = None,
               content_type: str | None = None) -> bytes: ...

    def enrich(self, document: str | bytes | bytearray | memoryview,
               rejects: list[bytes] | None = None, *, hits: Keys | None = None,
               misses: Keys | None = None, format: str | None = None, encoding: str | None = None,
               url: str | None = None, path: Path | None = None,
               content_type: str | None = None) -> str | bytes:
        """Returns the document with its edits, or raises DocumentError. Text gives text, and bytes
        give bytes in the same encoding.

        Each record that onMiss rejects is appended to `rejects`, as a <reject> element. Each key
        is appended to `hits` or `misses`, with the fields that --hits or --misses gives it. The
        other keywords tell what is known of this document.
        """
        handle = self._hold_for_documents()
        request = Request(format, encoding, url, path, content_type, rejects, hits, misses)
        if isinstance(document, str):
            return enrich_bytes(handle, request.for_text(), document.encode()).decode()
        if not isinstance(document, bytes):
            document = memoryview(document).tobytes()
        if request != NO_REQUEST:
            return enrich_bytes(handle, request, document)
        size = c_size_t()
        result = call(c.enrich, handle, document, len(document), size)
        return c.copy(result, size.value)

    def enrich_stream(self, source: Readable, target: Writable, *,
                      rejects: list[bytes] | None = None, hits: Keys | None = None,
                      misses: Keys | None = None, format: str | None = None,
                      encoding: str | None = None, url: str | None = None, path: Path | None = None,
                      content_type: str | None = None) -> None:
        """Reads one document from `source` and writes it to `target`, piece by piece. Both are
        binary, or both are text, and neither is closed. The keywords are those of `enrich`."""
        request = Request(format, encoding, url, path, content_type, rejects, hits, misses)
        enrich_stream(self._hold_for_documents(), request, source, target)

    def enrich_file(self, input: Path | Iterable[Path], output: Path | None = None, *,
                    in_place: bool = False, include: str | Iterable[str] | None = None,
                    documents: str | None = None, base_url: str | None = None,
                    copy_rest: bool = False, resume: bool = False, fail_fast: bool = False,
                    min_hit_rate: float | None = None, rejects: Path | None = None,
                    hits: Path | None = None, misses: Path | None = None,
                    jobs: int | str = 1) -> dict[str, Any]:
        """Enriches a file, a folder or a list of them, as the command does, and returns the report.

        `output` is a file if `input` is one or `documents` is given, unless it is a folder already
        or ends in "/". If some documents fail, the others are still written, and then BatchError is
        raised. The keywords are named as the command's options are.
        """
        handle = self._hold_for_documents()
        if bool(in_place) == (output is not None):
            raise TypeError("give either an output or in_place=True")
        is_one = is_path(input)
        inputs = list(map(encode_path, cast(Iterable[Path], [input] if is_one else input)))
        target = b"" if output is None else encode_path(output)
        gives_one_file = documents or (is_one and not os.path.isdir(inputs[0]))
        to_folder = not gives_one_file or os.path.isdir(target) or target.endswith(b"/")
        files = {"output-dir" if to_folder else "output": output, "rejects": rejects, "hits": hits,
                 "misses": misses}
        return run_batch(handle, pairs_of({
            # The library wants an input, and an empty list of files is one.
            "input": inputs, "files-from": not inputs and os.devnull,
            **{setting: encode_path(file) for setting, file in files.items() if file is not None},
            "in-place": bool(in_place), "include": include, "documents": documents,
            "base-url": base_url, "copy-rest": bool(copy_rest), "resume": bool(resume),
            "fail-fast": bool(fail_fast), "min-hit-rate": min_hit_rate, "jobs": jobs}))

    def get(self, *key: object, lookup: str | None = None) -> dict[str, str] | None:
        """Looks up one key, given as its parts. `lookup` names the component, if there are several.
        Returns the values under the names that would be written, or None for a miss."""
        handle, report, values = self._hold(), c.Report(), Collector(c.ValueFunction)
        for parts in spellings_of_key(key):
            answer = c.get(handle, None if lookup is None else encode(lookup), *strings(parts),
                           values.callback, values.context, report)
            log_warnings()
            if answer < 0:
                raise exception_for(report)
            if answer:
                return {name.decode(): value.decode() for name, value in values.take()}
        return None

    def reload(self) -> None:
        """Loads the tables that have changed. One that fails stays as it was, and this raises."""
        handle = self._hold()
        self._read_tables()
        self._version = next_version()
        load_tables(partial(call, c.reload, handle))

    def statistics(self) -> dict[str, Any]:
        """Describes the tables, and the documents so far."""
        return dict(json.loads(string_at(call(c.statistics, self._hold()))))

    def close(self) -> None:
        """Warns of targets that never matched, and frees the tables once no thread uses them."""
        self._is_closed = True
        handle, self._handle, self._recipe, self._tables = self._handle, None, None, {}
        self._settings = self._settings._replace(rows={})
        if handle:
            c.warn_unmatched(handle)
            log_warnings()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
