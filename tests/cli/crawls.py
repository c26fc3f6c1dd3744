"""What the tests of WARC files and archives share: a folder with a table, and the command in it."""
import json
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

from harness import Failure, Result, run_all, shell

PLAIN, TAGGED = b"<d><k>7</k></d>", b'<d><k name="Oak">7</k></d>'


def expect(got: object, wanted: object) -> None:
    if got != wanted:
        raise Failure(f"got {str(got)[:700]}, not {str(wanted)[:700]}")


class Folder:
    def __init__(self, path: Path, program: Path) -> None:
        self.path, self.program = path, program
        self.write("t.csv", b"id,name\n7,Oak\n8,Elm\n")

    def write(self, name: str, content: bytes) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)

    def read(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def run(self, command: str, status: int = 0, says: str = "", stdin: bytes = b"") -> Result:
        """Runs a bash command, in which `tag` is xmlenrich with the table."""
        result = shell('tag() { xmlenrich -t t.csv -e //k "$@"; }; ' + command, self.path,
                       self.program, stdin)
        if result.status != status or says.encode() not in result.err:
            raise Failure(f"{command}: exit {result.status}; said {result.err[:700]!r}")
        return result

    def filter(self, command: str, content: bytes) -> bytes:
        return self.run(command, stdin=content).out

    def peak_memory(self, arguments: str, status: int, path: str = "//k") -> int:
        """Runs xmlenrich, and returns its largest resident size in MiB."""
        script = ("import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
                  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); exit(status)")
        command = (f"ASAN_OPTIONS+=:quarantine_size_mb=1 {shlex.quote(sys.executable)} "
                   f"-c '{script}' xmlenrich -t t.csv -e {path} {arguments}")
        return int(self.run(command, status).out) >> 10


def run_tests(names: dict[str, Any]) -> None:
    """Runs each function whose name starts with test_, in a Folder of its own."""
    def run_one(test: Callable[[Folder], None]) -> None:
        with tempfile.TemporaryDirectory() as path:
            test(Folder(Path(path), Path(sys.argv[1]).absolute()))

    run_all((name, run_one, test) for name, test in names.items() if name.startswith("test_"))
