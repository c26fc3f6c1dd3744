"""xmlenrich.h, for ctypes. Each call lets other Python threads run."""
import ctypes
import os
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any


class Report(ctypes.Structure):
    """An xmlenrich_error."""
    _fields_ = [("code", c_int), ("line", c_size_t), ("column", c_size_t),
                ("file", c_char * 1024), ("message", c_char * 2048)]


WarningFunction = CFUNCTYPE(None, c_void_p, POINTER(Report))
RowsFunction = CFUNCTYPE(c_bool, c_void_p, c_void_p)
ValueFunction = CFUNCTYPE(None, c_void_p, c_char_p, c_void_p, c_size_t)
WriteFunction = CFUNCTYPE(c_bool, c_void_p, c_void_p, c_size_t)

_SONAME = "libxmlenrich.so.0"
_bundled = Path(__file__).with_name(_SONAME)
_library = ctypes.CDLL(os.environ.get("XMLENRICH_LIBRARY")
                       or (str(_bundled) if _bundled.exists() else _SONAME))


def _declare(name: str, result: Any, *parameters: Any) -> Any:
    function = _library[f"xmlenrich_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


_error, _strings = POINTER(Report), POINTER(c_char_p)

version = _declare("version", c_char_p)
options_new = _declare("options_new", c_void_p)
options_free = _declare("options_free", None, c_void_p)
options_add_file = _declare("options_add_file", c_bool, c_void_p, c_char_p, _error)
options_add_text = _declare("options_add_text", c_bool, c_void_p, c_char_p, c_char_p, _error)
options_set = _declare("options_set", c_bool, c_void_p, c_char_p, c_char_p, _error)
options_on_warning = _declare("options_on_warning", None, c_void_p, WarningFunction, c_void_p)
options_on_rows = _declare("options_on_rows", c_bool, c_void_p, c_char_p, RowsFunction, c_void_p,
                           _error)
add_row = _declare("add_row", c_bool, c_void_p, _strings, c_size_t)
open_stage = _declare("open", c_void_p, c_void_p, _error)
close = _declare("close", None, c_void_p)
reload = _declare("reload", c_bool, c_void_p, _error)
get = _declare("get", c_int, c_void_p, c_char_p, _strings, c_size_t, ValueFunction, c_void_p,
               _error)
statistics = _declare("statistics", c_void_p, c_void_p, _error)
warn_unmatched = _declare("warn_unmatched", None, c_void_p)
enrich = _declare("enrich", c_void_p, c_void_p, c_char_p, c_size_t, POINTER(c_size_t), _error)
run_new = _declare("run_new", c_void_p, c_void_p, WriteFunction, c_void_p, _error)
run_free = _declare("run_free", None, c_void_p)
run_on_reject = _declare("run_on_reject", None, c_void_p, WriteFunction, c_void_p)
feed = _declare("feed", c_bool, c_void_p, c_char_p, c_size_t, _error)
finish = _declare("finish", c_bool, c_void_p, _error)

# The process's own, which is the one that matches the library's malloc. It is too quick to be
# worth letting other threads run.
free = ctypes.PyDLL(None).free
free.restype, free.argtypes = None, [c_void_p]

# ctypes.string_at takes its size as an int, which a result of 2 GiB overflows.
copy: Callable[[int, int], bytes] = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_size_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi))
