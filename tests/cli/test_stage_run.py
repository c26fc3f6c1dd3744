"""Tests a copy of stage/run, with mocks for the tools that build and install.

usage: python3 test_stage_run.py PROGRAM
"""
import shutil
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Failure, run_all, shell

# Like the real tools, the mocks that build and install read standard input and write to standard
# output. They note their calls in $CALLS.
MOCKS = {
    "cmake": """cat; echo chatter; [ "$1" = --build ] || exit 0
                echo diagnostic >&2; echo build >> "$CALLS"
                [ -z "$BROKEN" ] && ln -sf "$PROGRAM" "$2/xmlenrich" """,
    "apt-get": """cat; echo chatter; for last; do :; done; echo "apt-get $last" >> "$CALLS"
                  [ -z "$OFFLINE" ] || { echo "cannot fetch $last" >&2; exit 100; }""",
    "sudo": """[ -e "$CALLS.sudo" ] || echo password: >&2
               [ -z "$REFUSED" ] && touch "$CALLS.sudo" && exec "$@" """,
    "pkg-config": '[ "$2" != "$ABSENT" ]',
    "cc": "true",
    "make": "true",
}

PRELUDE = """
export PROGRAM=$(command -v xmlenrich) CALLS=$PWD/calls PATH=$PWD/mocks:$PATH CC=cc
printf 'id,name\\n7,Oak\\n' > t.csv
enrich() { 'the project/stage/run' -t t.csv -e //k "$@"; }
messages() { enrich --version 2>&1 >/dev/null | sed "s|$(pwd -P)/the project/||"; }
unset XMLENRICH_VERBOSE
"""

INSTALLING = "xmlenrich: installing libjansson-dev\n"
BUILDING = "xmlenrich: building xmlenrich in build\n"
# Bash takes EUID from its environment, so root can test what other users see.
AS_A_USER = """enrich() { env EUID=1000 'the project/stage/run' "$@"; }
            """

# What it shows, a command that is given <k>7</k> as its input, and that command's output.
CASES = [
    ("input, output and working directory are the program's",
     "enrich; cat calls", '<k name="Oak">7</k>build\n'),
    ("two in a pipe build once",
     "enrich | enrich -v name=tree; cat calls", '<k tree="Oak" name="Oak">7</k>build\n'),
    ("it builds again only after a change",
     """enrich >/dev/null; enrich --version >/dev/null; cat calls
        touch -d '1 minute ago' 'the project/build/.built'
        enrich --version >/dev/null; cat calls""", "build\nbuild\nbuild\n"),
    ("the exit status is the program's", "enrich absent.xml; echo $?", "1\n"),
    ("a failed build runs nothing, and is tried again",
     "BROKEN=1 enrich; echo $?; enrich", '2\n<k name="Oak">7</k>'),
    ("what is missing is installed",
     "ABSENT=jansson enrich; cat calls",
     '<k name="Oak">7</k>apt-get update\napt-get libjansson-dev\nbuild\n'),
    ("without apt-get, what is missing is named",
     """rm mocks/apt-get
        for tool in bash dirname readlink mkdir flock; do ln -s "$(command -v $tool)" mocks; done
        said=$(PATH=$PWD/mocks ABSENT=jansson enrich 2>&1); echo "$? ${said##*: }" """,
     "2 libjansson-dev\n"),
    ("a first run prints only its progress and keeps logs, and a second prints nothing",
     "ABSENT=jansson messages | grep -v password; messages; cat 'the project'/build/compile.log",
     INSTALLING + BUILDING + "chatter\ndiagnostic\n"),
    ("a failed build shows its log", "BROKEN=1 messages",
     BUILDING + "chatter\ndiagnostic\n"
     "xmlenrich: the build failed; the log above is build/compile.log\n"),
    ("a failed installation shows its log", "ABSENT=jansson OFFLINE=1 messages | grep -v password",
     INSTALLING + "chatter\ncannot fetch update\nchatter\ncannot fetch libjansson-dev\n"
     "xmlenrich: could not install libjansson-dev; the log above is build/install.log\n"),
    ("XMLENRICH_VERBOSE shows the warnings of a build that succeeds",
     "XMLENRICH_VERBOSE=1 messages", "chatter\n" + BUILDING + "chatter\ndiagnostic\n"),
    ("sudo's prompt is shown", AS_A_USER + "ABSENT=jansson messages",
     INSTALLING + "password:\n" + BUILDING),
    ("if sudo refuses, the command for root is named",
     AS_A_USER + "ABSENT=jansson REFUSED=1 messages",
     INSTALLING + "password:\nxmlenrich: as root, run: apt-get install libjansson-dev\n"),
]


def lay_out(folder: Path) -> None:
    (folder / "the project/stage").mkdir(parents=True)
    (folder / "the project/CMakeLists.txt").touch()
    shutil.copy(ROOT / "stage/run", folder / "the project/stage")
    (folder / "mocks").mkdir()
    for name, script in MOCKS.items():
        (folder / "mocks" / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "mocks" / name).chmod(0o755)


def check(command: str, expected: str, program: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        lay_out(Path(folder))
        result = shell(PRELUDE + command, Path(folder), program, b"<k>7</k>")
    if result.out.decode() != expected:
        raise Failure(f"wrote {result.out!r}, not {expected!r}; said {result.err!r}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all((name, check, *rest, Path(sys.argv[1]).absolute()) for name, *rest in CASES)
