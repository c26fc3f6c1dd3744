"""The library's errors, as exceptions."""
from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ._library import Report


class Error(Exception):
    """`file` is empty, and `line` and `column` are 0, where they are not known. From
    `enrich_file`, `failures` has an error for each other thing that failed."""

    failures: Sequence[Error] = ()

    def __init__(self, message: str, file: str = "", line: int = 0, column: int = 0) -> None:
        super().__init__(message, file, line, column)
        self.message, self.file, self.line, self.column = message, file, line, column

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{place}: {self.message}" if place else self.message


class ConfigError(Error):
    """The configuration, or an argument, is wrong."""


class TableError(Error):
    """A table could not be loaded whole."""


class DocumentError(Error):
    """A document is malformed, or cannot take an edit. The stage is still good."""


class LimitError(DocumentError):
    """A document is past a limit."""


class MissError(DocumentError):
    """A key missed, and onMiss is fail."""


class BatchError(DocumentError):
    """Documents in files failed. `failures` has each one's error, and `report` is what
    `enrich_file` would have returned. The message and the place are the first failure's."""

    report: dict[str, Any]


class OutputError(Error):
    """A file could not be written."""


_OUT_OF_MEMORY = 1
_KINDS = {2: ConfigError, 3: TableError, 4: DocumentError, 5: LimitError, 6: OutputError,
          7: MissError}


def exception_for(report: Report) -> Exception:
    if report.code == _OUT_OF_MEMORY:
        return MemoryError()
    return _KINDS.get(report.code, Error)(report.message.decode(errors="replace"),
                                          os.fsdecode(report.file), report.line, report.column)
