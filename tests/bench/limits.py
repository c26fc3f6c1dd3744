"""Times the refusals past the limits, and large inputs at two sizes, on every engine.

usage: python3 limits.py PROGRAM FOLDER
"""
import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from extremes import ENGINES, LARGE, REFUSED, TABLE, command  # noqa: E402


def measure(document, table, options, status):
    """Each engine's seconds and peak MB."""
    Path("d.xml").write_text(document.removesuffix("..."), "utf-8")
    Path("t.csv").write_text(table)
    for engine in ENGINES:
        line = command(engine, options, document.endswith("..."), cap=True)
        line = line.replace("xmlenrich", "command time -qf %M -o peak timeout 20 xmlenrich")
        start = time.perf_counter()
        done = subprocess.run(["bash", "-c", f"{line} > /dev/null"], stderr=subprocess.PIPE)
        if done.returncode != status:
            sys.exit(f"{engine}: exit {done.returncode}: {done.stderr[:200]!r}")
        yield time.perf_counter() - start, int(Path("peak").read_text()) / 1000


def main():
    os.environ["PATH"] = f"{Path(sys.argv[1]).absolute().parent}:{os.environ['PATH']}"
    os.chdir(sys.argv[2])
    heading = f"{' | '.join(ENGINES)} |\n|---|{'--:|' * len(ENGINES)}"
    print(f"| refused: s, MB | {heading}")
    for name, _, make in REFUSED:
        cells = [f"{s:.2f}, {mb:.0f}" for s, mb in measure(make(), TABLE, "-e //k", 1)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\n| accepted: s, MB (times a tenth's s) | {heading}")
    for case in LARGE:
        small, full = (list(measure(case.document(n), case.table(n), case.options, 0))
                       for n in (1, 10))
        cells = [f"{s:.2f}, {mb:.0f} ({s / tenth:.0f})" for (tenth, _), (s, mb) in zip(small, full)]
        print(f"| {case.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
