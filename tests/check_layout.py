"""Checks the layout of stage/: includes point one way, and no two files or types share a name.

usage: python3 check_layout.py STAGE-FOLDER
"""
import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Iterator

# A folder may include itself and the folders before it. docs/architecture.md has the same order.
FOLDERS = ["include", "base", "io", "config", "document", "xpath", "match", "parse", "source",
           "key", "table", "enrich", "api", "batch", "import", "server", "cli"]


def includes_of(path: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    return [Path(name) for name in names if name != "xmlenrich.h"]


def wrong_directions(includes: dict[Path, list[Path]]) -> Iterator[str]:
    for file, headers in includes.items():
        if file.parts[0] not in FOLDERS:
            yield f"{file} is in a folder that has no place in the order"
            continue
        allowed = FOLDERS[:FOLDERS.index(file.parts[0]) + 1]
        for header in headers:
            if header.parts[0] not in allowed:
                yield f"{file} includes {header}, which is not in one of {', '.join(allowed)}"


def circles(includes: dict[Path, list[Path]]) -> Iterator[str]:
    """A module is a .c file together with the header of the same name."""
    uses = defaultdict(set)
    for file, headers in includes.items():
        module = file.with_suffix("")
        uses[module] |= {header.with_suffix("") for header in headers} - {module}
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield "these include each other in a circle: " + ", ".join(map(str, error.args[1]))


def repeated_names(stage: Path, files: list[Path]) -> Iterator[str]:
    places = defaultdict(list)
    for file in files:
        places[file.name].append(file)
        if file.suffix == ".h":
            text = (stage / file).read_text()
            for name in re.findall(r"^(?:typedef .*)?\} (\w+);", text, re.MULTILINE):
                places[name].append(file)
    for name, found in places.items():
        if len(found) > 1:
            yield f"the name {name} is used by " + " and ".join(map(str, found))


def main() -> None:
    stage = Path(sys.argv[1])
    files = sorted(path.relative_to(stage) for path in stage.rglob("*.[ch]"))
    includes = {file: includes_of(stage / file) for file in files}
    faults = [*wrong_directions(includes), *circles(includes), *repeated_names(stage, files)]
    print("\n".join(faults) or f"{len(files)} files are in order")
    sys.exit(1 if faults or not files else 0)


if __name__ == "__main__":
    main()
