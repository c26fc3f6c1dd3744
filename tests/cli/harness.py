"""What the command's tests share: running bash with the program on PATH, and counting results."""
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
HANG_SECONDS = 120
SANITIZER_REPORT = re.compile(rb"ERROR: \w+Sanitizer|WARNING: ThreadSanitizer|: runtime error: ")


class Failure(Exception):
    """A test did not get what it expected."""


class Result(NamedTuple):
    status: int
    out: bytes
    err: bytes


def environment(program: Path, logs: Path) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name != "ASPIRE_HOME"}
    variables["PATH"] = f"{program.parent}:{variables['PATH']}"
    # A sanitizer exits with 1, as a bad document does, and a command may hide both its status and
    # its standard error. A report in a file cannot be missed.
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        variables[name] = f"{variables.get(name, '')}:exitcode=99:log_path={logs}/report"
    return variables


def is_sanitized(program: Path) -> bool:
    return b"__asan_init" in program.read_bytes()


def shell(command: str, folder: Path, program: Path, stdin: bytes = b"",
          seconds: int = HANG_SECONDS) -> Result:
    """Runs a bash command in `folder`. Raises Failure if it hangs or a sanitizer speaks."""
    with tempfile.TemporaryDirectory() as logs, subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", command], cwd=folder, start_new_session=True,
            env=environment(program, Path(logs)),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            out, err = process.communicate(stdin, seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise Failure("it did not finish") from None
        everything = b"\n".join([*(log.read_bytes() for log in Path(logs).iterdir()), err, out])
    if found := SANITIZER_REPORT.search(everything):
        start = everything.rfind(b"\n", 0, found.start()) + 1
        raise Failure(everything[start:start + 4000].decode(errors="replace"))
    return Result(process.returncode, out, err)


def run_all(tests: Iterable[tuple]) -> None:
    """Runs each (name, function, arguments...), prints the failures and a count, and exits."""
    passed = failed = 0
    for name, function, *arguments in tests:
        try:
            function(*arguments)
            passed += 1
        except Failure as failure:
            print(f"FAIL {name}: {failure}")
            failed += 1
    print(f"{passed} passed, {failed} failed")
    sys.exit(1 if failed or not passed else 0)
