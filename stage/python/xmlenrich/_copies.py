"""What a pickled stage holds, and how its copies in one process share their tables."""
from __future__ import annotations

import hashlib
import itertools
import json
import os
import pickle
import re
import stat
import threading
from ctypes import string_at
from typing import Any, NamedTuple

from . import _library as c
from ._calls import call
from ._errors import ConfigError
from ._settings import Config, Settings, open_stage
from ._tables import Snapshot

KEPT_STAGES = 8

_Stamps = dict[bytes, tuple[int, ...]]
_ALWAYS_CHANGED = (0,)


class Origin(NamedTuple):
    """What an opening took from its process, besides the settings."""
    directory: bytes
    aspire_home: bytes
    environment: dict[bytes, bytes]  # only what the configurations name
    digests: tuple[bytes | None, ...]  # of each configuration; None if it cannot be read again
    stage: bytes  # tells the stage from all others


class Version(NamedTuple):
    """Tells when a stage was opened or reloaded."""
    process: bytes
    number: int


class Recipe(NamedTuple):
    """A pickled stage."""
    settings: Settings
    origin: Origin
    version: Version
    files: tuple[bytes, ...]  # of the tables, by their absolute paths
    key: bytes  # the same for recipes that one loading can serve


class _Kept(NamedTuple):
    handle: Any
    stage: bytes
    number: int
    stamps: _Stamps


class _Process:
    def __init__(self) -> None:
        self.name = os.urandom(16)
        self.numbers = itertools.count()
        self.lock = threading.RLock()  # a rows function may use another copy
        self.kept: dict[bytes, _Kept] = {}  # the least recently used is first


# The last is this one. A forked child keeps the others, since closing their stages would end its
# parent's database connections.
_processes = [_Process()]
os.register_at_fork(after_in_child=lambda: _processes.append(_Process()))


def next_version() -> Version:
    return Version(_processes[-1].name, next(_processes[-1].numbers))


def _text_of(config: Config) -> bytes | None:
    if config.path is None:
        return config.text
    try:
        if not os.path.isfile(config.path):  # a pipe can be read only once
            return None
        with open(config.path, "rb") as file:
            return file.read()
    except OSError:
        return None


def _digest(text: bytes | None) -> bytes | None:
    return None if text is None else hashlib.sha256(text).digest()


def note_origin(configs: tuple[Config, ...]) -> Origin:
    try:
        directory = os.getcwdb()
    except FileNotFoundError:
        directory = b""
    texts = list(map(_text_of, configs))
    # Without its NULs, a name in UTF-16 reads as in UTF-8.
    names = re.findall(rb"\$\{([^}]*)\}", b"".join(filter(None, texts)).replace(b"\0", b""))
    return Origin(directory, os.environb.get(b"ASPIRE_HOME", b""),
                  {name: os.environb[name] for name in names if name in os.environb},
                  tuple(map(_digest, texts)), os.urandom(16))


def _files_of(handle: object) -> list[bytes]:
    lookups = json.loads(string_at(call(c.statistics, handle)))["stages"]
    return [os.fsencode(file) for lookup in lookups for file in lookup["files"]]


def _stamp(path: bytes) -> tuple[int, ...]:
    """What changes when the file does. It is empty if there is no such file."""
    try:
        file = os.stat(path)
    except OSError:
        return ()
    return (stat.S_IFMT(file.st_mode), file.st_dev, file.st_ino, file.st_size, file.st_mtime_ns,
            file.st_ctime_ns)


def make_recipe(handle: object, settings: Settings, origin: Origin, version: Version) -> Recipe:
    files = tuple(os.path.join(origin.directory, file) for file in _files_of(handle))
    if None in origin.digests or any(_stamp(file)[:1] not in ((), (stat.S_IFREG,))
                                     for file in files):
        raise pickle.PicklingError("a stage that was read from a pipe cannot be pickled")
    # Equal settings share a loading, but nothing tells whether two functions are equal.
    has_function = any(map(callable, settings.rows.values()))
    key = hashlib.sha256(repr((settings._replace(rows={}), origin._replace(stage=b""),
                               version.process, has_function and origin.stage)).encode())
    for name, rows in settings.rows.items():
        if isinstance(rows, Snapshot):
            key.update(repr((name, list(map(_digest, rows.columns)))).encode())
    return Recipe(settings._replace(rows=dict(settings.rows)), origin, version, files, key.digest())


def _settings_for_here(settings: Settings, origin: Origin) -> Settings:
    """Settings that mean in any process what these meant in their own."""
    def absolute(path: bytes) -> bytes:
        return os.path.join(origin.directory, path)

    configs = tuple(config if config.path is None else Config(absolute(config.path))
                    for config in settings.configs)
    lookup = settings.lookup
    if lookup and lookup.table and not lookup.table.startswith(b"odbc:"):
        lookup = lookup._replace(table=absolute(lookup.table))
    given = dict(settings.options).get(b"home")
    homes = {absolute(given or (b"" if path is None else origin.aspire_home
                                or os.path.dirname(path)))
             for path, _ in configs or [Config(None)]}
    homes = {os.path.join(home, b"") for home in homes}
    home = [(b"home", homes.pop())] if len(homes) == 1 else []
    environment = [(b"property", b"=".join(item)) for item in origin.environment.items()]
    # The last value for a name stands.
    return Settings(configs, lookup, (*environment, *settings.options, *home), dict(settings.rows))


def _load(recipe: Recipe) -> _Kept:
    origin = recipe.origin
    settings = _settings_for_here(recipe.settings, origin)
    for config, digest in zip(settings.configs, origin.digests):
        if _digest(_text_of(config)) not in (digest, None):
            raise ConfigError("the configuration has changed since the pickled stage was opened",
                              os.fsdecode(config.path or b""))
    # Taken first, so that a change during the load is seen later.
    before = {file: _stamp(file) for file in recipe.files}
    handle = open_stage(settings)
    files = _files_of(handle)
    if b"home" not in dict(settings.options):  # the configurations' paths start at several folders
        here = note_origin(())
        if here.aspire_home != origin.aspire_home or (
                here.directory != origin.directory and not all(map(os.path.isabs, files))):
            raise ConfigError("the pickled stage's relative paths start at several folders, and "
                              "this process has another working directory or ASPIRE_HOME; give "
                              "the stage `home`, or absolute paths")
    # The statistics escape a name that is not UTF-8, so such a file cannot be watched.
    stamps = {**before, **{file: before.get(file, _stamp(file)) or _ALWAYS_CHANGED
                           for file in files}}
    return _Kept(handle, origin.stage, recipe.version.number, stamps)


def _is_current(kept: _Kept | None, recipe: Recipe) -> bool:
    return (kept is not None and kept.number >= recipe.version.number
            and all(_stamp(file) == stamp for file, stamp in kept.stamps.items()))


def open_copy(recipe: Recipe) -> Any:
    """Returns an xmlenrich_stage, which is loaded only if this process has no current one."""
    process = _processes[-1]
    with process.lock:
        kept = process.kept
        if not _is_current(kept.get(recipe.key), recipe):
            # What is out of date is freed before the load, so that two tables are not held.
            for key in [key for key in kept
                        if key == recipe.key or kept[key].stage == recipe.origin.stage]:
                del kept[key]
            while len(kept) >= KEPT_STAGES:
                del kept[next(iter(kept))]
            kept[recipe.key] = _load(recipe)
        kept[recipe.key] = kept.pop(recipe.key)
        return kept[recipe.key].handle
