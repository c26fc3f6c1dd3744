"""xmlenrich.h, for ctypes. Each call lets other Python threads run."""
import atexit
import ctypes
import os
from collections.abc import Callable
from ctypes import (CFUNCTYPE, POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_void_p,
                    py_object)
from functools import partial
from pathlib import Path
from typing import Any


class Report(ctypes.Structure):
    """An xmlenrich_error."""
    _fields_ = [("code", c_int), ("line", c_size_t), ("column", c_size_t),
                ("file", c_char * 1024), ("message", c_char * 2048)]


# The first parameter of each is the context; _callbacks.py says what it holds.
ReportFunction = CFUNCTYPE(None, c_char_p, c_void_p)
RowsFunction = CFUNCTYPE(c_bool, py_object, c_void_p)
ValueFunction = CFUNCTYPE(None, py_object, c_char_p, c_void_p, c_size_t)
WriteFunction = CFUNCTYPE(c_bool, py_object, c_void_p, c_size_t)

_SONAME = "libxmlenrich.so.0"
_bundled = Path(__file__).with_name(_SONAME)
_library = ctypes.CDLL(os.environ.get("XMLENRICH_LIBRARY")
                       or (str(_bundled) if _bundled.exists() else _SONAME))


def _declare(name: str, result: Any, *parameters: Any) -> Any:
    function = _library[f"xmlenrich_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


def _pointer_freed_by(release: Any) -> Any:
    """A type of result that frees itself with its last reference, so that none leaks when a signal
    raises just as the call returns. Its __del__ runs no Python code, in which the signal's
    exception would be dropped."""
    return type("Pointer", (c_void_p,), {"__del__": property(partial(partial, release))})


# The process's own, which is the one that matches the library's malloc. It is too quick to be
# worth letting other threads run.
_free = ctypes.PyDLL(None).free
_free.restype, _free.argtypes = None, [c_void_p]

_text = _pointer_freed_by(_free)
_options = _pointer_freed_by(_declare("options_free", None, c_void_p))
_stage = _pointer_freed_by(_declare("close", None, c_void_p))
# At exit, a daemon thread may still be inside a stage, or it may be a parent process's.
atexit.register(delattr, _stage, "__del__")
_batch = _pointer_freed_by(_declare("batch_free", None, c_void_p))
atexit.register(delattr, _batch, "__del__")

_error, _strings = POINTER(Report), POINTER(c_char_p)

version = _declare("version", c_char_p)
options_new = _declare("options_new", _options)
options_add_file = _declare("options_add_file", c_bool, c_void_p, c_char_p, _error)
options_add_text = _declare("options_add_text", c_bool, c_void_p, c_char_p, c_char_p, _error)
options_add_table = _declare("options_add_table", c_bool, c_void_p, c_char_p, c_char_p, _error)
options_set_lookup = _declare("options_set_lookup", c_bool, c_void_p, c_char_p, c_char_p, _error)
options_set = _declare("options_set", c_bool, c_void_p, c_char_p, c_char_p, _error)
options_on_warning = _declare("options_on_warning", None, c_void_p, ReportFunction, c_char_p)
options_on_rows = _declare("options_on_rows", c_bool, c_void_p, c_char_p, RowsFunction, py_object,
                           _error)
add_row = _declare("add_row", c_bool, c_void_p, _strings, c_size_t)
open_stage = _declare("open", _stage, c_void_p, _error)
reload = _declare("reload", c_bool, c_void_p, _error)
get = _declare("get", c_int, c_void_p, c_char_p, _strings, c_size_t, ValueFunction, py_object,
               _error)
statistics = _declare("statistics", _text, c_void_p, _error)
warn_unmatched = _declare("warn_unmatched", None, c_void_p)
enrich = _declare("enrich", _text, c_void_p, c_char_p, c_size_t, POINTER(c_size_t), _error)
run_new = _declare("run_new", c_void_p, c_void_p, WriteFunction, py_object, _error)
run_free = _declare("run_free", None, c_void_p)
run_on_reject = _declare("run_on_reject", None, c_void_p, WriteFunction, py_object)
run_on_hit = _declare("run_on_hit", None, c_void_p, WriteFunction, py_object)
run_on_miss = _declare("run_on_miss", None, c_void_p, WriteFunction, py_object)
begin = _declare("begin", None, c_void_p, c_char_p)
describe = _declare("describe", c_bool, c_void_p, c_char_p, c_char_p, _error)
feed = _declare("feed", c_bool, c_void_p, c_char_p, c_size_t, _error)
finish = _declare("finish", c_bool, c_void_p, _error)
batch_new = _declare("batch_new", _batch, c_void_p, _error)
batch_set = _declare("batch_set", c_bool, c_void_p, c_char_p, c_char_p, _error)
batch_on_failure = _declare("batch_on_failure", None, c_void_p, ReportFunction, c_char_p)
batch_run = _declare("batch_run", c_bool, c_void_p, _error)
batch_cancel = _declare("batch_cancel", None, c_void_p)
batch_report = _declare("batch_report", _text, c_void_p, _error)

# ctypes.string_at takes its size as an int, which a result of 2 GiB overflows.
copy: Callable[[c_void_p, int], bytes] = ctypes.PYFUNCTYPE(py_object, c_void_p, c_size_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi))
