"""Python's values as the text of cells. pandas and NumPy are known only if the program has
imported them."""
from __future__ import annotations

import datetime
import enum
import math
import sys
from collections.abc import Collection
from decimal import Decimal
from typing import Any

# By a float's size in bytes, where it stops holding every whole number.
_EXACT_BELOW = {2: 2 ** 11, 4: 2 ** 24, 8: 2 ** 53}


def is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_missing(value: Any) -> bool:
    """Whether it is None, NaN, NaT or pandas.NA."""
    if isinstance(value, (str, int)):
        return False
    if isinstance(value, Decimal):
        return value.is_nan()
    if isinstance(value, (float, datetime.datetime)) or is_a(value, "numpy", "generic"):
        return bool(value != value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _spell_float(value: Any) -> str:
    if math.isinf(value):
        return "INF" if value > 0 else "-INF"
    if abs(value) >= _EXACT_BELOW.get(getattr(value, "itemsize", 8), 2 ** 53):
        raise ValueError(f"the float {value} is too large to have kept its last digits; read "
                         "the column as integers (Int64 in pandas) or as text")
    # str() has the fewest digits that give the float back, but may have an exponent.
    return str(int(value)) if value == int(value) else format(Decimal(str(value)), "f")


def spell(value: Any) -> str:
    """The value's text. Raises ValueError if it has none that can be trusted."""
    if isinstance(value, enum.Enum):
        return spell(value.value)
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, float) or is_a(value, "numpy", "floating"):
        return _spell_float(value)
    if isinstance(value, bool) or is_a(value, "numpy", "bool_"):
        return "true" if value else "false"
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray)):
        return value.decode()
    if isinstance(value, Collection):
        raise ValueError(f"a cell holds one value, not a {type(value).__name__}")
    kind: Any = type(value)
    if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:
        raise ValueError(f"a {kind.__name__} has no text")
    return str(value)


def is_midnight(value: object) -> bool:
    """Whether it is a datetime that has neither a time of day nor a zone."""
    return isinstance(value, datetime.datetime) and value.isoformat().endswith("T00:00:00")


def spellings_of_key(key: tuple[Any, ...]) -> list[tuple[object, ...]]:
    """How a table may spell the key: as a cell of Python's data, as one in a column of dates, or
    as str() does."""
    if all(type(part) in (str, int) for part in key):
        return [key]
    plain = tuple("" if is_missing(part) else part if isinstance(part, bytes) else str(part)
                  for part in key)
    try:
        spellings = [tuple(map(spell, key)),
                     tuple(spell(part.date() if is_midnight(part) else part) for part in key)]
    except ValueError:
        return [key]
    return list(dict.fromkeys([*spellings, plain]))
