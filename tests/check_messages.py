"""Checks that no string in the library names a flag, and that each setting that one names exists.

usage: python3 check_messages.py STAGE-FOLDER
"""
import re
import sys
from pathlib import Path
from typing import Iterator

from check_layout import FOLDERS

LIBRARY = FOLDERS[:FOLDERS.index("batch") + 1]
LITERAL = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"/\*.*?\*/|'(?:[^'\\]|\\.)+'|({LITERAL}(?:[\s\\]*{LITERAL})*)", re.DOTALL)
OTHER_COMMAND = re.compile(r"\b(?:duckdb|soffice|zstd) -.*")


def strings_in(source: str) -> Iterator[str]:
    """Neighbouring literals come as one string."""
    for token in TOKEN.finditer(source):
        if token[1]:
            yield "".join(literal[1:-1] for literal in re.findall(LITERAL, token[1]))


def faults_in(stage: Path) -> Iterator[str]:
    options = (stage / "cli/options.c").read_text()
    header = (stage / "include/xmlenrich.h").read_text()
    flags = re.findall(r'\] = \{"([a-z-]+)"', options)
    letters = "".join(re.findall(r"\.letter = '(.)'", options))
    flag = re.compile(rf"--(?:{'|'.join(flags)}|%s)(?![\w-])|(?:^|[ (])-[{letters}](?=[ )]|$)")
    for file in sorted(file for folder in LIBRARY for file in (stage / folder).rglob("*.[ch]")):
        source = file.read_text()
        for text in strings_in(source):
            if flag.search(OTHER_COMMAND.sub("", text)):
                yield f"{file} names a flag; see base/setting_name.h: {text}"
        for kind, name in re.findall(r'SETTING(_AS)?\(\s*"(.*?)"', source):
            if f'"{name}"' not in options or not (kind or f' *     "{name}" ' in header):
                yield f"{file} names {name}, which is not both a flag and a setting in the header"


def main() -> None:
    faults = list(faults_in(Path(sys.argv[1])))
    print("\n".join(faults) or "the library names no flag")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
