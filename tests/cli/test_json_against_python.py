"""Holds JSON tables against Python's reading of them. The tables are large enough that escapes and
characters fall across the pieces in which a file is read, and that rows go to a temporary file.

usage: python3 test_json_against_python.py PROGRAM
"""
import json
import random
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness import Failure, run_all, shell

ROWS = 12000
SHAPES = {
    "a list": lambda rows, dump: dump(rows),
    "lines": lambda rows, dump: "\r\n".join(map(dump, rows)),
    "a wrapper": lambda rows, dump: dump({"count": len(rows), "trees": rows, "next": None}),
    "a dictionary": lambda rows, dump: dump(
        {row["id"]: {name: row[name] for name in row if name != "id"} for row in rows}),
}


def make_object(rng, depth):
    def value():
        if depth and rng.random() < 0.2:
            return make_object(rng, depth - 1)
        text = "".join(rng.choices(["🌳", "é", "\\", "\\ud800", '"', "<", "oak"], k=20))
        return rng.choice([text, text, text, rng.randrange(10**20), True, None])
    return {name: value() for name in rng.sample("abcde", rng.randrange(5))}


def flatten(value, label):
    if isinstance(value, dict):
        for name, member in value.items():
            yield from flatten(member, f"{label}.{name}" if label else name)
    elif value is not None:
        yield label, value if isinstance(value, str) else json.dumps(value)


def check(program, shape):
    rng = random.Random(shape)
    values = [make_object(rng, 2) for _ in range(ROWS)]
    values[-1]["late"] = "x" * 300_000
    rows = [{"id": str(number), **row} for number, row in enumerate(values)]
    text = SHAPES[shape](rows, lambda value: json.dumps(value, ensure_ascii=rng.random() < 0.7))
    document = "<d>" + "".join(f"<k>{number}</k>" for number in range(ROWS)) + "</d>"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t").write_text(text, "utf-8")
        result = shell("xmlenrich -t <(cat t) -e //k", Path(folder), program, document.encode())
    if result.status:
        raise Failure(result.err.decode())
    found = [target.attrib for target in ElementTree.fromstring(result.out)]
    if found != [dict(flatten(row, "")) for row in values]:
        raise Failure("the values differ")


if __name__ == "__main__":
    run_all((shape, check, Path(sys.argv[1]).resolve(), shape) for shape in SHAPES)
