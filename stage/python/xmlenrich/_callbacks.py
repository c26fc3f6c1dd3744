"""The callbacks that the library is given. None of them is a Python function.

A signal that comes while the library works raises its exception, such as KeyboardInterrupt, as soon
as Python code runs again. At the start of a function that is before any `try`, and ctypes prints
and drops what a callback raises: both the interrupt and the callback's data would be lost. So each
callback here is PyObject_CallMethod on a built-in method, and the signal waits for the caller.
"""
from __future__ import annotations

import ctypes
import itertools
import logging
import operator
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, MutableSequence
from ctypes import PYFUNCTYPE, c_char_p, c_size_t, c_void_p, py_object
from functools import partial
from typing import Any

from . import _library as c
from ._errors import Error, exception_for

# Before 3.13, only the second takes the size for the format "y#" as a Py_ssize_t.
_CALL_METHOD = ("PyObject_CallMethod" if sys.version_info >= (3, 13)
                else "_PyObject_CallMethod_SizeT", ctypes.pythonapi)


def _method_caller(*types: Any) -> Any:
    """PyObject_CallMethod(object, method, format, ...), with values of `types` for the format."""
    prototype = PYFUNCTYPE(py_object, py_object, c_char_p, c_char_p, *types)
    # With names, partial() can give the last value, as `value1` for example.
    names = ["object", "method", "format", *(f"value{i}" for i in range(len(types)))]
    return prototype(_CALL_METHOD, tuple((1, name) for name in names))


# ---- Values and output ----

_NEXT = ctypes.cast(ctypes.pythonapi.PyIter_Next, c_void_p)
# For each type of callback, a caller and a format that give a method two arguments: the next
# number from the context, and a tuple of copies. A write callback returns that tuple, as true.
_COPIERS = {
    c.WriteFunction: (_method_caller(c_void_p, py_object, c_void_p, c_size_t), b"O&(y#)"),
    c.ValueFunction: (_method_caller(c_void_p, py_object, c_char_p, c_void_p, c_size_t),
                      b"O&(yy#)"),
}


class Collector:
    """A `callback` of type `kind`, and its `context`, which keep a copy of what they are given."""

    def __init__(self, kind: Any) -> None:
        caller, form = _COPIERS[kind]
        self._copies: dict[int, tuple[bytes, ...]] = {}
        self.context = itertools.count()
        self.callback = kind(partial(caller, self._copies, b"setdefault", form, _NEXT))
        self._counted = 0

    def take(self) -> list[tuple[bytes, ...]]:
        """The strings of each call since the last `take`, in order."""
        copies = list(self._copies.values())
        self._copies.clear()
        count = next(self.context) - self._counted
        self._counted += count + 1
        if count != len(copies):  # a call was counted, but its copy failed
            raise MemoryError
        return copies


# ---- Warnings and failures ----

REPORT_CONTEXT = b"y#"  # the context arrives as the format
_report_caller = _method_caller(c_void_p, c_size_t)


def report_queuer(queue: MutableSequence[bytes]) -> Any:
    """A callback that appends a copy of each xmlenrich_error to `queue`."""
    return c.ReportFunction(partial(_report_caller, queue, b"append",
                                    value1=ctypes.sizeof(c.Report)))


_log = logging.getLogger("xmlenrich")
_warnings: deque[bytes] = deque()
queue_warning = report_queuer(_warnings)


def log_warnings() -> None:
    """Logs the warnings that `queue_warning` has received."""
    while _warnings:
        try:
            report = c.Report.from_buffer_copy(_warnings.popleft())
        except IndexError:  # another thread took the last
            return
        _log.warning("%s", exception_for(report))


# ---- Rows ----

# Gives rows to an xmlenrich_rows, and says whether the library took them all.
RowGiver = Callable[[int], bool]
_Server = Generator[bool, tuple[RowGiver, int], None]

# Rows come from Python code, so that runs in a generator, which unlike a function wakes inside its
# `try`. While a thread loads tables, `_loading.send` is the generator's. The context is a RowGiver.
_loading = threading.local()
give_rows = c.RowsFunction(partial(_method_caller(py_object, c_void_p), _loading, b"send",
                                   b"((On))"))


def _serve_rows() -> _Server:
    whole = False
    while True:
        give, sink = yield whole
        whole = give(sink)


def _catch_from_rows(raised: list[BaseException]) -> _Server:
    try:
        # The loop is in a generator of its own because in Python 3.13 a signal at a loop's jump
        # back can escape the `try` around the loop.
        yield from _serve_rows()
    except GeneratorExit:
        return
    except BaseException as exception:
        # These statements call nothing, so no second signal can raise among them.
        raised += [exception]
        _loading.send = operator.not_  # fails any later request for rows
    yield False


def load_tables(load: Callable[[], Any]) -> Any:
    """Calls `load`, during which the library may call `give_rows`. Raises what a RowGiver did."""
    raised: list[BaseException] = []
    server = _catch_from_rows(raised)
    outer = getattr(_loading, "send", None)  # a RowGiver may itself open a stage
    try:
        next(server)
        if raised:  # a signal came as the server started
            raise raised.pop()
        _loading.send = server.send
        result = load()
    except Error:  # the library's, which says only that the rows did not come
        if not raised:
            raise
    finally:
        _loading.send = outer
        server.close()
    if raised:
        raise raised.pop()
    return result
