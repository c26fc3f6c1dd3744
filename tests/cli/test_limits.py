"""Runs documents that are past the limits, and large ones that are not, on every engine.

usage: python3 test_limits.py PROGRAM

Each has 2 GB of address space, except under a sanitizer, which reserves far more. Work that is
quadratic at these sizes shows as a hang; tests/bench/run --limits gives the times.
"""
import re
import sys
import tempfile
from pathlib import Path

from extremes import LARGE, REFUSED, Large, command, lay_out
from harness import Failure, is_sanitized, run_all, shell


def run_engines(case, scale, program):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        endless = lay_out(folder, case, scale).endswith("...")
        for engine in case.engines:
            line = command(engine, case, endless, cap=not is_sanitized(program))
            result = shell(f"{line} > out.xml", folder, program)
            yield engine, result, (folder / "out.xml").read_bytes()


def check_refused(case, program):
    for engine, result, _ in run_engines(case, 10, program):
        if result.status != 1 or f"--limit {case.limit}=".encode() not in result.err:
            raise Failure(f"{engine}: exit {result.status}, {result.err[:300]!r}")


def check_accepted(case, program):
    scale = 1 if is_sanitized(program) else 10
    added = re.compile(case.added.encode())
    unchanged = added.sub(b"", case.document(scale).encode())
    for engine, result, output in run_engines(case, scale, program):
        if result.status or b"Oak" not in output:
            raise Failure(f"{engine}: exit {result.status}, {result.err[:300]!r}")
        if added.sub(b"", output) != unchanged:
            raise Failure(f"{engine}: other bytes have changed")


def tests(program):
    for name, limit, make in REFUSED:
        yield name, check_refused, Large(name, lambda _, make=make: make(), limit=limit), program
    for case in LARGE:
        yield case.name, check_refused if case.limit else check_accepted, case, program


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all(tests(Path(sys.argv[1]).absolute()))
