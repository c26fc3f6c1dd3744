"""The arguments of Stage.from_table, as the library's settings for a lookup."""
from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Union

from ._calls import Pairs, encode, pairs_of
from ._cells import is_midnight, spell
from ._errors import ConfigError
from ._settings import Lookup
from ._tables import Wanted, spell_label

# One column's label, or several.
Labels = Union[str, int, Iterable[Union[str, int]]]


def _labels(labels: Labels | None) -> list[str]:
    if labels is None:
        return []
    if isinstance(labels, (str, bytes)) or not isinstance(labels, Iterable):
        return [spell(labels)]
    return [spell_label(label) for label in labels]


def _names_by_label(values: Labels | None) -> list[tuple[str, str]]:
    """Each column to write, with its new name or else an empty one."""
    if isinstance(values, Mapping):
        return [(spell_label(label), spell(name)) for label, name in values.items()]
    if isinstance(values, str):
        items = [item.rpartition("=") for item in values.split(",")]
        return [(label, name) if sign else (name, "") for label, sign, name in items]
    return [(label, "") for label in _labels(values)]


def _value_setting(label: str, name: str) -> tuple[bytes, bytes]:
    if not name and ("," in label or "=" in label):
        raise ConfigError(f"'{label}' cannot be a name; give it one, as in values={{{label!r}: "
                          f"'name'}}")
    if "," in label:  # "values" would split it
        return b"template", encode(f"{name}={{{label}}}")
    return b"values", encode(f"{label}={name}" if name else label)


def _equality_tests(label: object, cell: object) -> list[str]:
    """A table may spell a midnight as a date, and only an order compares instants."""
    return [spell_label(label) + sign + spell(cell)
            for sign in ([">=", "<="] if is_midnight(cell) else ["="])]


def lookup_of(table: bytes | None, elements: Labels | None, key: Labels | None,
              values: Labels | None, others: Mapping[str, object]) -> Lookup:
    targets, keys, names = _labels(elements), _labels(key), _names_by_label(values)
    others = dict(others)
    where, defaults = others["where"], others["default"]
    if isinstance(where, Mapping):
        others["where"] = [test for item in where.items() for test in _equality_tests(*item)]
    if isinstance(defaults, Mapping):
        others["default"] = {spell_label(label): spell(cell) for label, cell in defaults.items()}
    pairs: Pairs = (*(_value_setting(*item) for item in names), *pairs_of({
        "element": targets[1:], "key": keys, "no-values": values is not None and not names
        and not others.get("template"), **others}))
    is_chosen = values is not None or others.get("template")
    mentions = b"\0".join(value for setting, value in pairs if setting not in (b"name", b"element"))
    wanted = Wanted(keys, [label for label, _ in names],
                    mentions.decode(errors="replace").casefold() if is_chosen else None)
    return Lookup(table, encode(targets[0]) if targets else None, pairs, wanted)
