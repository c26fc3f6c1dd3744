"""Times the refusals past the limits, and large inputs at two sizes, on every engine.

usage: python3 limits.py PROGRAM FOLDER
"""
import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from extremes import ENGINES, LARGE, REFUSED, Large, command, lay_out  # noqa: E402


def measure(case, scale):
    """Each engine's seconds and peak MB. A case that a limit refuses may pass at a small scale."""
    endless = lay_out(Path(), case, scale).endswith("...")
    statuses = [1] if case.limit and scale == 10 else [0, 1] if case.limit else [0]
    for engine in case.engines:
        line = command(engine, case, endless, cap=True)
        line = line.replace("xmlenrich", "command time -qf %M -o peak timeout 20 xmlenrich")
        start = time.perf_counter()
        done = subprocess.run(["bash", "-c", f"{line} > /dev/null"], stderr=subprocess.PIPE)
        if done.returncode not in statuses:
            sys.exit(f"{engine}: exit {done.returncode}: {done.stderr[:200]!r}")
        yield time.perf_counter() - start, int(Path("peak").read_text()) / 1000


def main():
    os.environ["PATH"] = f"{Path(sys.argv[1]).absolute().parent}:{os.environ['PATH']}"
    os.chdir(sys.argv[2])
    heading = f"{' | '.join(ENGINES)} |\n|---|{'--:|' * len(ENGINES)}"
    print(f"| refused: s, MB | {heading}")
    for name, limit, make in REFUSED:
        case = Large(name, lambda _: make(), limit=limit)
        cells = [f"{s:.2f}, {mb:.0f}" for s, mb in measure(case, 10)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\n| large: s, MB (times a tenth's s) | {heading}")
    for case in LARGE:
        small, full = (list(measure(case, n)) for n in (1, 10))
        cells = [f"{s:.2f}, {mb:.0f} ({s / tenth:.0f})" for (tenth, _), (s, mb) in zip(small, full)]
        print(f"| {case.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
