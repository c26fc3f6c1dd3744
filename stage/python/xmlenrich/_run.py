"""One document through a run: from memory, or from one file object to another."""
from __future__ import annotations

import codecs
import errno
import io
import json
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from . import _library as c
from ._callbacks import Collector, log_warnings
from ._calls import call, encode
from ._errors import exception_for

PIECE = 1 << 16

# A document's hits, or its misses.
Keys = list[dict[str, Any]]


class Readable(Protocol):
    def read(self, size: int, /) -> Any: ...


class Writable(Protocol):
    def write(self, data: Any, /) -> object: ...


class Request(NamedTuple):
    """What the caller knows of a document, and wants to learn besides the output."""
    format: str | None
    encoding: str | None
    url: str | None
    path: object
    content_type: str | None
    rejects: list[bytes] | None
    hits: Keys | None
    misses: Keys | None

    def for_text(self) -> Request:
        """Text goes to the library in UTF-8, whatever it declares."""
        if self.encoding:
            raise TypeError("text is already decoded, so only bytes take an encoding")
        return self._replace(encoding="UTF-8")


NO_REQUEST = Request(*[None] * len(Request._fields))


def _describe(run: int, request: Request) -> None:
    c.begin(run, encode(request.path) if request.path else None)  # the name is also the path
    for fact, value in [(b"format", request.format), (b"encoding", request.encoding),
                        (b"url", request.url), (b"content-type", request.content_type)]:
        if value:
            call(c.describe, run, fact, encode(value))


def run_document(handle: object, request: Request, read: Callable[[], bytes],
                 write: Callable[[bytes], object]) -> None:
    """`read` gives the next bytes, and none at the end. It and `write` are called between the
    library's calls, never from them, so their exceptions need no care."""
    output = Collector(c.WriteFunction)
    listeners = {listen: Collector(c.WriteFunction) for listen, wanted in [
        ("run_on_reject", request.rejects), ("run_on_hit", request.hits),
        ("run_on_miss", request.misses)] if wanted is not None}
    report = c.Report()
    run = call(c.run_new, handle, output.callback, output.context)
    try:
        for listen, collector in listeners.items():
            getattr(c, listen)(run, collector.callback, collector.context)
        _describe(run, request)
        is_well = _pump(run, report, output, read, write)
    finally:
        c.run_free(run)
    # A copy that failed explains any error from the library.
    heard = {listen: collector.take() for listen, collector in listeners.items()}
    if not is_well:
        raise exception_for(report)
    if request.rejects is not None:
        request.rejects.extend([record for record, in heard["run_on_reject"]])
    for keys, listen in (request.hits, "run_on_hit"), (request.misses, "run_on_miss"):
        if keys is not None:
            keys += [json.loads(line) for lines, in heard[listen] for line in lines.splitlines()]


def _pump(run: int, report: c.Report, output: Collector, read: Callable[[], bytes],
          write: Callable[[bytes], object]) -> bool:
    while True:
        data = read()
        is_well = bool(c.feed(run, data, len(data), report) if data else c.finish(run, report))
        log_warnings()
        pieces = output.take()
        if is_well:
            for piece, in pieces:
                write(piece)
        if not is_well or not data:
            return is_well


def enrich_bytes(handle: object, request: Request, document: bytes) -> bytes:
    pieces: list[bytes] = []
    run_document(handle, request, [b"", document].pop, pieces.append)
    return b"".join(pieces)


def _read(source: Readable) -> Any:
    data = source.read(PIECE)
    if data is None:
        raise BlockingIOError(errno.EAGAIN, "the source does not block, and has nothing to read")
    return data


def _write_all(target: Writable, data: bytes | str) -> None:
    done = 0
    while done < len(data):
        piece = data[done:done + PIECE]
        count = target.write(piece)
        if type(count) is not int:  # many objects return nothing, but a raw file means by it none
            count = 0 if isinstance(target, io.RawIOBase) else len(piece)
        if count <= 0:
            raise BlockingIOError(errno.EAGAIN, "the target took none of the output")
        done += min(count, len(piece))


def enrich_stream(handle: object, request: Request, source: Readable, target: Writable) -> None:
    first = [_read(source)]
    is_text = isinstance(first[0], str)
    decoder = codecs.getincrementaldecoder("utf-8")()

    def read() -> bytes:
        data = first.pop() if first else _read(source)
        if is_text:
            return str.encode(data)
        return data if isinstance(data, bytes) else memoryview(data).tobytes()

    def write(data: bytes) -> None:
        _write_all(target, decoder.decode(data) if is_text else data)

    run_document(handle, request.for_text() if is_text else request, read, write)
