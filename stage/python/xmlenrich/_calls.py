"""Passing texts to the library, and raising its errors."""
from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from ctypes import c_char_p
from typing import Any, Union

from . import _library as c
from ._callbacks import log_warnings
from ._errors import exception_for

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
# Names and values, for one of the library's functions that set things.
Pairs = tuple[tuple[bytes, bytes], ...]


def encode(value: object) -> bytes:
    if isinstance(value, (tuple, list, bytearray, memoryview)):  # their str() would match nothing
        raise TypeError(f"expected one string or number, not {type(value).__name__}")
    text = value if isinstance(value, bytes) else os.fsencode(value) if isinstance(
        value, os.PathLike) else str(value).encode(errors="surrogateescape")
    if b"\0" in text:
        raise ValueError("embedded null character")
    return text


def is_path(value: object) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def encode_path(path: Path) -> bytes:
    """To the library "-" is standard input or output, but to Python it is a file."""
    text = encode(os.fsencode(path))
    return b"./-" if text == b"-" else text


def strings(values: Iterable[object]) -> tuple[Any, int]:
    encoded = [b"" if value is None else encode(value) for value in values]
    return (c_char_p * len(encoded))(*encoded), len(encoded)


def _word(value: object) -> bytes:
    return encode(str(value).lower() if isinstance(value, bool) else value)


def pairs_of(settings: Mapping[str, object]) -> Pairs:
    """A list gives its setting once for each item, and a mapping once for each KEY=VALUE."""
    pairs = []
    for name, setting in settings.items():
        if isinstance(setting, Mapping):
            values = [encode(key) + b"=" + _word(value) for key, value in setting.items()]
        elif isinstance(setting, Iterable) and not is_path(setting):
            values = [_word(value) for value in setting]
        else:
            values = [] if setting is None or setting is False or setting == "" else [
                _word(setting)]
        pairs += [(name.encode(), value) for value in values]
    return tuple(pairs)


def call(function: Any, *arguments: object) -> Any:
    """Calls a function whose last parameter is the error, and whose failure is false or NULL."""
    report = c.Report()
    result = function(*arguments, report)
    log_warnings()
    if not result:
        raise exception_for(report)
    return result
