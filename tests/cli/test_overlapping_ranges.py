"""Under onMultiple fail, a key fails exactly if the rows that fit it best differ in their values.

usage: python3 test_overlapping_ranges.py PROGRAM
"""
import random
import sys
import tempfile
from pathlib import Path

from harness import Failure, run_all, shell


def check(seed, program):
    rng = random.Random(seed)
    has_end = seed % 2
    rows = {(rng.randrange(30), rng.randrange(30)): (rng.randrange(1, 20), rng.choice("aaaaab"))
            for _ in range(rng.choice([5, 60, 300]))}
    points = [(rng.randrange(45), rng.randrange(45)) for _ in range(200)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "t.csv").write_text("x1,x2,y1,y2,v\n" + "".join(
            f"{x},{x + size},{y},{y + size},{value}\n" for (x, y), (size, value) in rows.items()))
        (folder / "c.xml").write_text(
            "<component name='t'><fileName>t.csv</fileName><hasColumnLabels>true</hasColumnLabels>"
            f"""<rangeKey start='x1' {"end='x2'" * has_end} from='@x'/>"""
            "<rangeKey start='y1' end='y2' from='@y'/><valueMap><column label='v'/></valueMap>"
            "<onMultiple>fail</onMultiple><targetElement>//k</targetElement></component>")
        (folder / "in").mkdir()
        for n, (x, y) in enumerate(points):
            (folder / f"in/{n}.xml").write_text(f"<k x='{x}' y='{y}'/>")
        shell("xmlenrich -c c.xml -d out in", folder, program)
        for n, (x, y) in enumerate(points):
            fits = [(0 if has_end else left, value) for (left, low), (size, value) in rows.items()
                    if left <= x and (x < left + size or not has_end) and low <= y < low + size]
            values = {value for start, value in fits if start == max(fits)[0]}
            written = "".join(f' v="{value}"' for value in values)
            expected = f"<k{written} x='{x}' y='{y}'/>" if len(values) < 2 else None
            output = folder / f"out/{n}.xml"
            if (output.read_text() if output.exists() else None) != expected:
                raise Failure(f"the key {x}, {y} did not give {expected}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all((f"seed {seed}", check, seed, Path(sys.argv[1]).absolute()) for seed in range(12))
