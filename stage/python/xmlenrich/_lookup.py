"""The arguments of Stage.from_table, as the library's settings for a lookup."""
from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Union

from ._calls import Pairs, encode, pairs_of
from ._cells import spell
from ._errors import ConfigError
from ._settings import Lookup
from ._tables import Wanted

# One column's label, or several.
Labels = Union[str, int, Iterable[Union[str, int]]]


def _labels(labels: Labels | None) -> list[str]:
    if labels is None:
        return []
    if isinstance(labels, (str, bytes)) or not isinstance(labels, Iterable):
        return [spell(labels)]
    return [spell(label) for label in labels]


def _names_by_label(values: Labels | None) -> list[tuple[str, str]]:
    """Each column to write, with its new name or else an empty one."""
    if isinstance(values, Mapping):
        return [(spell(label), spell(name)) for label, name in values.items()]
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


def lookup_of(table: bytes | None, elements: Labels | None, key: Labels | None,
              values: Labels | None, others: Mapping[str, object]) -> Lookup:
    targets, keys, names = _labels(elements), _labels(key), _names_by_label(values)
    others = {**others, **{setting: {label: spell(cell) for label, cell in cells.items()}
                           for setting, cells in others.items()
                           if setting in ("where", "default") and isinstance(cells, Mapping)}}
    pairs: Pairs = (*(_value_setting(*item) for item in names), *pairs_of({
        "element": targets[1:], "key": keys, "no-values": values is not None and not names
        and not others.get("template"), **others}))
    is_chosen = values is not None or others.get("template")
    mentions = b"\0".join(value for setting, value in pairs if setting not in (b"name", b"element"))
    wanted = Wanted(keys, [label for label, _ in names],
                    mentions.decode(errors="replace").casefold() if is_chosen else None)
    return Lookup(table, encode(targets[0]) if targets else None, pairs, wanted)
