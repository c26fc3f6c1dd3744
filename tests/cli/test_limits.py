"""Runs documents that are past the limits, and large ones that are not, on every engine.

usage: python3 test_limits.py PROGRAM

Each has 2 GB of address space, except under a sanitizer, which reserves far more. Work that is
quadratic at these sizes shows as a hang; tests/bench/run --limits gives the times.
"""
import re
import sys
import tempfile
from pathlib import Path

from extremes import ENGINES, LARGE, REFUSED, TABLE, command
from harness import Failure, run_all, shell


def run_engines(document, table, options, program):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "d.xml").write_text(document.removesuffix("..."), "utf-8")
        (folder / "t.csv").write_text(table)
        for engine in ENGINES:
            line = command(engine, options, document.endswith("..."), cap=not is_sanitized(program))
            result = shell(f"{line} > out.xml", folder, program)
            yield engine, result, (folder / "out.xml").read_bytes()


def is_sanitized(program):
    return b"__asan_init" in program.read_bytes()


def check_refused(limit, make, program):
    for engine, result, _ in run_engines(make(), TABLE, "-e //k", program):
        if result.status != 1 or f"--limit {limit}=".encode() not in result.err:
            raise Failure(f"{engine}: exit {result.status}, {result.err[:300]!r}")


def check_accepted(case, program):
    scale = 1 if is_sanitized(program) else 10
    document, table = case.document(scale), case.table(scale)
    for engine, result, output in run_engines(document, table, case.options, program):
        if result.status or b' name="Oak"' not in output:
            raise Failure(f"{engine}: exit {result.status}, {result.err[:300]!r}")
        if re.sub(rb' name="[^"]*"', b"", output) != document.encode():
            raise Failure(f"{engine}: other bytes have changed")


def tests(program):
    for name, limit, make in REFUSED:
        yield name, check_refused, limit, make, program
    for case in LARGE:
        yield case.name, check_accepted, case, program


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all(tests(Path(sys.argv[1]).absolute()))
