"""Runs the cases in TOML files against a built xmlenrich, and prints those that fail.

usage: python3 cases.py PROGRAM FILE.toml...

Each [[case]] runs in a folder of its own, with xmlenrich on PATH. Only `name` is required.

  name            what the case shows
  table           the text of t.csv (id,name / 7,Oak / 8,Elm)
  table_encoding  how t.csv is encoded (UTF-8)
  stage           elements of the component in c.xml, which also gets the DEFAULTS it lacks
  files           more files, by name
  sqlite          SQL that fills t.db
  run             a bash command (xmlenrich -c c.xml)
  in, out         standard input, and exactly what standard output must be
  encoding        how those two are encoded (UTF-8)
  exit            the exit status (0)
  says, never     texts that standard error must hold, and must not
"""
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import Failure, Result, run_all, shell

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FIELDS = {"name", "table", "table_encoding", "stage", "files", "sqlite", "run", "in", "out",
          "encoding", "exit", "says", "never"}

# An element is added unless the case has one of the names before it.
DEFAULTS = {
    "fileName|rows|xmlSource|sqlQuery": "<fileName>t.csv</fileName>",
    "hasColumnLabels|xmlSource|sqlQuery": "<hasColumnLabels>true</hasColumnLabels>",
    "keyColumn|rangeKey": "<keyColumn>id</keyColumn>",
    "targetElement": "<targetElement>//k</targetElement>",
}


def configuration(stage: str) -> str:
    lacking = [text for names, text in DEFAULTS.items() if not re.search(rf"<({names})\b", stage)]
    return "\n".join(['<component name="trees">', stage, *lacking, "</component>\n"])


def lay_out(case: dict, folder: Path) -> None:
    table = case.get("table", "id,name\n7,Oak\n8,Elm\n")
    (folder / "t.csv").write_bytes(table.encode(case.get("table_encoding", "utf-8")))
    files = {"c.xml": configuration(case.get("stage", "")), **case.get("files", {})}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    if "sqlite" in case:
        with closing(sqlite3.connect(folder / "t.db")) as database:
            database.executescript(case["sqlite"])


def compare(case: dict, result: Result, encoding: str) -> None:
    said = result.err.decode(errors="replace")
    if result.status != case.get("exit", 0):
        raise Failure(f"exit {result.status}, not {case.get('exit', 0)}; said {said[:500]!r}")
    if "out" in case and result.out != (expected := case["out"].encode(encoding)):
        raise Failure(f"wrote {result.out[:500]!r}, not {expected[:500]!r}; said {said[:500]!r}")
    wrong = [text for text in case.get("says", []) if text not in said]
    wrong += [text for text in case.get("never", []) if text in said]
    if wrong:
        raise Failure(f"the message is wrong about {wrong}: {said[:500]!r}")


def run_case(case: dict, program: Path) -> None:
    if unknown := case.keys() - FIELDS:
        raise Failure(f"unknown fields {sorted(unknown)}")
    encoding = case.get("encoding", "utf-8")
    with tempfile.TemporaryDirectory() as folder:
        lay_out(case, Path(folder))
        result = shell(case.get("run", "xmlenrich -c c.xml"), Path(folder), program,
                       case.get("in", "").encode(encoding))
    compare(case, result, encoding)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).absolute()
    run_all((case["name"], run_case, case, program)
            for path in sys.argv[2:]
            for case in tomllib.loads(Path(path).read_text("utf-8"))["case"])


if __name__ == "__main__":
    main()
