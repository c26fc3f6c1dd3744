"""Holds random joins against SQLite's answers. usage: test_joins_against_sqlite.py PROGRAM"""
import csv
import random
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROUNDS = 60
TEXTS = ["a", "A", "ab", "b", " b ", "c", "a|b", ""]
NUMBERS = ["1", "01", "1.0", "10", "1e1", "2.5", "2.50", "-1", ""]


def make_case(rng):
    return {
        "table": [(rng.choice(TEXTS), rng.choice(NUMBERS), rng.choice("xy"), f"v{n}")
                  for n in range(rng.randrange(1, 40))],
        "records": [(n, rng.choice(TEXTS), rng.choice(NUMBERS)) for n in range(30)],
        "composite": rng.random() < 0.6,
        "numeric": rng.random() < 0.5,
        "fold": rng.random() < 0.5,
        "where": rng.random() < 0.3,
        "multiple": rng.choice(["first", "last", "all"]),
        "miss": rng.choice(["keep", "default", "drop"]),
    }


def sqlite_answer(case):
    database = sqlite3.connect(":memory:")
    database.execute("create table t(a text, b text, kind text, v text)")
    database.execute("create table r(n integer, a text, b text)")
    database.executemany("insert into t values (?, ?, ?, ?)", case["table"])
    database.executemany("insert into r values (?, ?, ?)", case["records"])
    on = "trim(r.a) <> '' and trim(r.a) = trim(t.a)" + (" collate nocase" if case["fold"] else "")
    if case["composite"]:
        on += " and r.b <> '' and t.b <> '' and "
        on += "cast(r.b as real) = cast(t.b as real)" if case["numeric"] else "r.b = t.b"
    if case["where"]:
        on += " and t.kind = 'x'"
    join = "join" if case["miss"] == "drop" else "left join"
    values = {}
    for n, value in database.execute(f"select n, v from r {join} t on {on} order by n, t.rowid"):
        values.setdefault(n, []).append(value or ("?" if case["miss"] == "default" else ""))
    chosen = {"first": slice(1), "last": slice(-1, None), "all": slice(None)}[case["multiple"]]
    return [(n, ";".join(found[chosen])) for n, found in values.items()]


def configuration(case):
    kind = "number" if case["numeric"] else "text"
    default = "default='?'" if case["miss"] == "default" else ""
    return f"""<component>
      <fileName>t.csv</fileName><hasColumnLabels>true</hasColumnLabels>
      <keyColumn from='@a'>a</keyColumn>
      {f"<keyColumn from='b' type='{kind}'>b</keyColumn>" if case["composite"] else ""}
      {"<where column='kind' equals='x'/>" if case["where"] else ""}
      <ignoreCase>{case["fold"]}</ignoreCase><onMultiple>{case["multiple"]}</onMultiple>
      <valueMap><column label='v' {default}/></valueMap>
      <onMiss>{"drop" if case["miss"] == "drop" else "keep"}</onMiss>
      <recordElement>/d/r</recordElement><targetElement>/d/r</targetElement>
    </component>"""


def our_answer(program, case, folder):
    with (folder / "t.csv").open("w", newline="") as out:
        csv.writer(out).writerows([("a", "b", "kind", "v"), *case["table"]])
    (folder / "c.xml").write_text(configuration(case))
    records = "".join(f"<r n='{n}' a='{a}'><b>{b}</b></r>" for n, a, b in case["records"])
    output = subprocess.check_output([program, "-q", "-c", folder / "c.xml"],
                                     input=f"<d>{records}</d>".encode())
    return [(int(r.get("n")), r.get("v", "")) for r in ElementTree.fromstring(output)]


def main():
    rng = random.Random(4)
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS):
            case = make_case(rng)
            ours, theirs = our_answer(sys.argv[1], case, Path(folder)), sqlite_answer(case)
            if ours != theirs:
                failed += 1
                print(f"FAIL {case}\n{ours}\n{theirs}")
    print(f"{ROUNDS - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
