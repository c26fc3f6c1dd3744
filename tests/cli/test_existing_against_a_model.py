"""Holds the writing of children and siblings, under each onExisting, against a model on a tree.

usage: test_existing_against_a_model.py PROGRAM
"""
import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree as ET

ROWS = [("1", "x", "y"), ("2", "x", ""), ("2", "z", ""), ("3", "", "")]
COLUMNS = {"a": 1, "b": 2}
DOCUMENTS = 300


class Refused(Exception):
    pass


def generate(rng, depth=0):
    element = ET.Element(rng.choice("kr") if depth else "d")
    if element.tag == "k":
        element.set("id", rng.choice("1234"))
    for _ in range(rng.randrange(5 - depth) if depth < 4 else 0):
        if rng.random() < 0.35:
            ET.SubElement(element, rng.choice("ab")).text = rng.choice("xxyz")
        else:
            element.append(generate(rng, depth + 1))
    return element


def owned(parent, target, form):
    if form == "children":
        return list(target)
    targets = [n for n, child in enumerate(parent) if child.tag == "k"]
    own = targets.index(list(parent).index(target))
    return parent[targets[own] if own else 0:(targets + [None])[own + 1]]


def new(name, text):
    element = ET.Element(name)
    element.text = text
    return element


def meet(holder, name, existing, values, policy):
    """Changes the existing elements, and returns the values that still need one."""
    if not existing or (not values and policy != "replace"):
        return values
    if policy == "fail" or (not policy and any(old.text not in values for old in existing)):
        raise Refused
    if policy == "keep":
        return []
    if policy != "replace":
        return [value for value in values if value not in [old.text for old in existing]]
    after = list(holder).index(existing[-1]) + 1
    holder[after:after] = [new(name, value) for value in values[len(existing):]]
    for old, value in itertools.zip_longest(existing, values[:len(existing)]):
        if value:
            old.text = value
        else:
            holder.remove(old)
    return []


def model(text, form, policy):
    root = ET.fromstring(text)
    targets = [(parent, child, owned(parent, child, form))
               for parent in root.iter() for child in parent if child.tag == "k"]
    for parent, target, neighbours in targets:
        rows = [row for row in ROWS if row[0] == target.get("id")]
        holder = target if form == "children" else parent
        left = {name: meet(holder, name, [old for old in neighbours if old.tag == name],
                           [row[column] for row in rows if row[column]], policy)
                for name, column in COLUMNS.items() if rows}
        at = len(target) if form == "children" else list(parent).index(target) + 1
        holder[at:at] = [new(name, row[column]) for row in rows
                         for name, column in COLUMNS.items() if row[column] in left[name]]
    return ET.canonicalize(ET.tostring(root, encoding="unicode"))


def check(program, table, form, policy, engine):
    rng = random.Random(f"{form} {policy}")
    documents = [ET.tostring(generate(rng), encoding="unicode") for _ in range(DOCUMENTS)]
    done = subprocess.run(
        [program, "-t", table, "-e", "//k/@id", "--documents", "lines", "--engine", engine,
         "--set", f"writeAs={form}", "--set", "onMultiple=all",
         *(["--set", f"onExisting={policy}"] if policy else [])],
        input="\n".join(documents) + "\n", capture_output=True, text=True, check=False)
    outputs = done.stdout.splitlines()
    assert len(outputs) == DOCUMENTS, done.stderr
    for number, (document, output) in enumerate(zip(documents, outputs), 1):
        try:
            expected = model(document, form, policy)
        except Refused:
            expected = None
        got = None if f"#{number}:" in done.stderr else ET.canonicalize(output)
        assert got == expected, f"{form} {policy} {engine}\n{document}\n{got}\n{expected}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "t.csv"
        table.write_text("id,a,b\n" + "".join(",".join(row) + "\n" for row in ROWS))
        for settings in itertools.product(["children", "siblings"],
                                          [None, "replace", "keep", "append", "fail"],
                                          ["auto", "libxml2", "tree"]):
            check(sys.argv[1], table, *settings)


if __name__ == "__main__":
    main()
