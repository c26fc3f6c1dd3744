"""Times each kind of table, from the command's own report. usage: kinds.py PROGRAM FOLDER"""
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

rng = random.Random(2)
SYLLABLES = [first + last for first in ("b", "ch", "d", "f", "gr", "h", "k", "l", "m", "n", "p",
                                        "r", "s", "st", "t", "w")
             for last in ("a", "e", "i", "o", "u", "an", "el", "er", "on", "ing")]


def street():
    name = "".join(rng.choices(SYLLABLES, k=rng.randrange(2, 4))).title()
    return f"{name} {rng.choice(['Street', 'Road', 'Lane', 'Avenue', 'Close', 'Way'])}"


def misspell(name):
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(name))
        name = name[:at] + rng.choice(["", "x", "ee"]) + name[at + 1:]
    return name


def write(rows, keys, settings):
    with open("kind.csv", "w") as out:
        out.writelines(f"{row},v{n}\n" for n, row in enumerate(rows))
    Path("kind.xml").write_text("<d>" + "".join(f"<k>{key}</k>\n" for key in keys) + "</d>")
    Path("kind.conf.xml").write_text(f"<component><fileName>kind.csv</fileName>{settings}"
                                     "<targetElement>/d/k</targetElement></component>")


def weigh(command):
    """Returns its seconds and its peak memory in MB."""
    start = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", "peak", *command], stdout=subprocess.DEVNULL,
                   check=True)
    return time.perf_counter() - start, int(Path("peak").read_text()) * 1024 / 1e6


def measure(program, name):
    """Prints lookups a second, with the document's reading and writing."""
    reports = []
    for _ in range(3):
        weigh([program, "-q", "-j1", "-c", "kind.conf.xml", "kind.xml", "--report", "kind.json"])
        reports.append(json.loads(Path("kind.json").read_text()))
    report = sorted(reports, key=lambda each: each["seconds"])[1]
    stage = report["stages"][0]
    lookups = stage["hits"] + stage["misses"]
    print(f"| {name} | {stage['rows']:,} | {stage['load_seconds']:.3f} "
          f"| {stage['hits'] / lookups:.0%} | {lookups / report['seconds']:,.0f} |", flush=True)


def main():
    program = os.path.abspath(sys.argv[1])
    os.chdir(sys.argv[2])
    print("| kind | rows | load, s | hits | lookups a second |\n|---|--:|--:|--:|--:|")
    write((f"{10 * n},{10 * n + 12}" for n in range(10**6)),
          (rng.randrange(10**7) for _ in range(10**6)), "<rangeKey start='column1' end='column2'/>")
    measure(program, "range")
    streets = list(dict.fromkeys(street() for _ in range(130_000)))[:100_000]
    typed = [misspell(name) for name in rng.sample(streets, 5000)]
    write(streets, typed, "<match>fuzzy</match>")
    measure(program, "fuzzy")
    # With free edits nothing can be ruled out, so every key's whole matrix is worked out.
    write(streets, typed[:20], "<match>fuzzy</match><editCosts>INSERT=0;DELETE=0</editCosts>")
    measure(program, "fuzzy, visiting every key")
    for rows in (10**4, 10**6):
        write((f"s{n}.example" for n in range(rows)),
              (f"https://www.s{rng.randrange(rows)}.example/a" for _ in range(10**6)),
              "<match>domain</match>")
        measure(program, "domain")
    write((f"{n >> 16}.{n >> 8 & 255}.{n & 255}.0/24" for n in range(10**6)),
          (f"{rng.randrange(15)}.{rng.getrandbits(8)}.{rng.getrandbits(8)}.7"
           for _ in range(10**6)),
          "<match>cidr</match>")
    measure(program, "cidr")
    rows = 20 * 10**6
    write((f"P{n:08}" for n in range(rows)), (f"P{rng.randrange(rows):08}" for _ in range(10**6)),
          "<tableFile>kind.table</tableFile>")
    seconds, memory = weigh([program, "compile", "-c", "kind.conf.xml"])
    measure(program, "compiled table")
    Path("kind.xml").write_text("<d><k>P00000007</k></d>")
    first = sorted(weigh([program, "-c", "kind.conf.xml", "kind.xml"]) for _ in range(5))[2][0]
    print(f"\ncompile: {seconds:.0f} s, {memory:.0f} MB of memory, a file of "
          f"{Path('kind.table').stat().st_size / 1e6:.0f} MB; "
          f"first document: {first * 1000:.0f} ms")
    for name in ("kind.table", "kind.csv"):
        Path(name).unlink()


if __name__ == "__main__":
    main()
