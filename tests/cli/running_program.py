"""For tests that talk to the program while it runs. They wait for events, never for a time."""
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

from harness import HANG_SECONDS, Failure, Result, environment, run_all

PIPE = subprocess.PIPE


def expect(got: object, wanted: object) -> None:
    if got != wanted:
        raise Failure(f"got {got!r:.500}, not {wanted!r:.500}")


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.001)


def enriched(text: bytes) -> bytes:
    return text.replace(b"<k>7</k>", b'<k name="Oak">7</k>')


def contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def heed_signals() -> None:
    """The tests may have been started by nohup, or in the background."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Workspace:
    """A folder with the table t.csv, in which the program enriches <k> elements."""

    def __init__(self, program: Path, folder: Path, logs: Path):
        self.program, self.folder = program, folder
        self.variables = {**environment(program, logs), "TERM": "xterm"}
        self.write("t.csv", b"id,name\n7,Oak\n")

    def write(self, name: str, text: bytes) -> None:
        """Replaces the file in one step."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "new").write_bytes(text)
        (self.folder / "new").rename(self.folder / name)

    @contextmanager
    def start(self, words: str, stderr: int = PIPE) -> Iterator[subprocess.Popen]:
        with subprocess.Popen([self.program, "-t", "t.csv", "-e", "//k", *words.split()],
                              cwd=self.folder, env=self.variables, preexec_fn=heed_signals,
                              stdin=PIPE, stdout=PIPE, stderr=stderr) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, words: str, stdin: bytes = b"") -> Result:
        with self.start(words) as process:
            out, err = process.communicate(stdin)
        return Result(process.returncode, out, err)


def send(process: subprocess.Popen, text: bytes) -> None:
    process.stdin.write(text)
    process.stdin.flush()


def give_up(*_: object) -> None:
    raise Failure("it did not finish")


def run_test(test: Callable[[Workspace], None], program: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as logs:
        signal.alarm(HANG_SECONDS)
        try:
            test(Workspace(program, Path(folder), Path(logs)))
        finally:
            signal.alarm(0)
            for report in Path(logs).iterdir():
                raise Failure(report.read_text(errors="replace")[:4000])


def main(names: dict) -> None:
    """Runs each function whose name starts with test_, on a workspace of its own."""
    if len(sys.argv) != 2:
        sys.exit(names["__doc__"])
    signal.signal(signal.SIGALRM, give_up)
    run_all((name, run_test, test, Path(sys.argv[1]).absolute())
            for name, test in names.items() if name.startswith("test_"))
