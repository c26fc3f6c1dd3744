"""Holds random joins against SQLite's answers, both to a query of its own and to the printed one.

usage: test_joins_against_sqlite.py PROGRAM
"""
import csv
import random
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

ROUNDS = 250
TEXTS = ["a", "A", "ab", "b", " b ", "c", "a|b", ""]
NUMBERS = ["1", "01", "1.0", "10", "1e1", "2.5", "2.50", "-1", ""]


def make_where(rng):
    sign = rng.choice(["=", "!=", "<", "<=", ">", ">="])
    return rng.choice([("kind", sign, "x"), ("b", sign, rng.choice(NUMBERS[:-1]))])


def make_case(rng):
    return {
        "table": [(rng.choice(TEXTS), rng.choice(NUMBERS), rng.choice(["w", "x", "y", ""]), f"v{n}")
                  for n in range(rng.randrange(1, 40))],
        "records": [(n, rng.choice(TEXTS), rng.choice(NUMBERS)) for n in range(30)],
        "second": rng.choice([None, "text", "number", "since", "after", "range"]),
        "fold": rng.random() < 0.5,
        "empty": rng.random() < 0.3,
        "where": [make_where(rng) for _ in range(rng.randrange(3))],
        "multiple": rng.choice(["first", "last", "all", "repeat"]),
        "miss": rng.choice(["keep", "default", "drop"]),
        "hit": rng.choice(["keep"] * 5 + ["drop"]),
    }


def number(column):
    return f"cast(nullif({column}, '') as real)"


def where_in_sql(column, sign, value):
    if sign == "=":
        return f"t.{column} = '{value}'"
    sign = "is not" if sign == "!=" else sign
    if column == "b":
        return f"{number('t.b')} {sign} {value}"
    return f"nullif(t.kind, '') {sign} '{value}'"


def join_condition(case):
    tests = ["trim(r.a) = trim(t.a)" + (" collate nocase" if case["fold"] else "")]
    tests += [where_in_sql(*where) for where in case["where"]]
    if not case["empty"]:
        tests.append("trim(r.a) <> ''")
    if case["second"] in ("text", "number"):
        tests.append("r.b = t.b" if case["second"] == "text" else
                     f"{number('r.b')} is {number('t.b')}")
        tests.append("1" if case["empty"] else "r.b <> ''")
    elif case["second"] == "range":
        tests.append(f"coalesce({number('t.b')}, -999) <= {number('r.b')}")
    elif case["second"]:
        start = f"coalesce({number('t.b')}, -999)"
        tests.append(f"{start} {'<=' if case['second'] == 'since' else '<'} {number('r.b')}")
        tests.append(f"{start} = (select max({start}) from t where {' and '.join(tests)})")
    return " and ".join(tests)


def sqlite_answer(case):
    database = sqlite3.connect(":memory:")
    database.execute("create table t(a text, b text, kind text, v text)")
    database.execute("create table r(n integer, a text, b text)")
    database.executemany("insert into t values (?, ?, ?, ?)", case["table"])
    database.executemany("insert into r values (?, ?, ?)", case["records"])
    join = "join" if case["miss"] == "drop" else "left join"
    only_misses = "where v is null" if case["hit"] == "drop" else ""
    rows = [(n, value or ("?" if case["miss"] == "default" else ""))
            for n, value in database.execute(f"""select n, v from r {join} t
                on {join_condition(case)} {only_misses} order by n, t.rowid""")]
    if case["multiple"] == "repeat":
        return rows
    values = {}
    for n, value in rows:
        values.setdefault(n, []).append(value)
    chosen = {"first": slice(1), "last": slice(-1, None), "all": slice(None)}[case["multiple"]]
    return [(n, ";".join(found[chosen])) for n, found in values.items()]


def configuration(case):
    second = {None: "",
              "text": "<keyColumn from='b' type='text'>b</keyColumn>",
              "number": "<keyColumn from='b' type='number'>b</keyColumn>",
              "range": "<rangeKey from='b' start='b' end='open'/>",
              "since": "<rangeKey from='b' start='b'/>",
              "after": "<rangeKey from='b' start='b' startInclude='false'/>"}[case["second"]]
    default = "default='?'" if case["miss"] == "default" else ""
    return f"""<component name="t">
      <fileName>t.csv</fileName><hasColumnLabels>true</hasColumnLabels>
      <keyColumn from='@a'>a</keyColumn>{second}<matchEmpty>{case["empty"]}</matchEmpty>
      {"".join(f"<where>{escape(' '.join(where))}</where>" for where in case["where"])}
      <ignoreCase>{case["fold"]}</ignoreCase><onMultiple>{case["multiple"]}</onMultiple>
      <valueMap><column label='v' {default}/></valueMap>
      <onMiss>{"drop" if case["miss"] == "drop" else "keep"}</onMiss><onHit>{case["hit"]}</onHit>
      <recordElement>/d/r</recordElement><targetElement>/d/r</targetElement>
    </component>"""


def our_answer(program, case, folder):
    with (folder / "t.csv").open("w", newline="") as out:
        csv.writer(out).writerows([("a", "b", "kind", "v", "open"),
                                   *((*row, "") for row in case["table"])])
    (folder / "c.xml").write_text(configuration(case))
    records = "".join(f"<r n='{n}' a='{a}'><b>{b}</b></r>" for n, a, b in case["records"])
    output = subprocess.check_output([program, "-q", "-c", folder / "c.xml"],
                                     input=f"<d>{records}</d>".encode())
    return [(int(r.get("n")), r.get("v", "")) for r in ElementTree.fromstring(output)]


def printed_answer(program, case, folder):
    """The rows of `xmlenrich sql`, on tables that are trimmed and hold NULL for an empty cell."""
    kind = "numeric" if case["second"] != "text" else "text"
    database = sqlite3.connect(":memory:")
    database.execute(f"create table t(a text, b {kind}, kind text, v text, open numeric)")
    database.execute("create table r(n integer, a text, b text)")
    database.executemany("insert into t values (?, ?, ?, ?, null)",
                         [[cell.strip() or None for cell in row] for row in case["table"]])
    database.executemany("insert into r values (?, ?, ?)",
                         [(n, a.strip() or None, b or None) for n, a, b in case["records"]])
    select = subprocess.check_output([program, "sql", "-q", "-c", folder / "c.xml", "--from", "r"])
    return sorted((row[0], row[-1] or "") for row in database.execute(select.decode()))


def can_print(case):
    """A numeric column has lost the spelling that `where` with = compares."""
    return (case["hit"] == "keep" and case["second"] not in ("since", "after")
            and (case["second"] == "text" or all(w[:2] != ("b", "=") for w in case["where"])))


def main():
    rng = random.Random(4)
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS):
            case = make_case(rng)
            ours, theirs = our_answer(sys.argv[1], case, Path(folder)), sqlite_answer(case)
            if ours == theirs and can_print(case):
                ours, theirs = sorted(ours), printed_answer(sys.argv[1], case, Path(folder))
            if ours != theirs:
                failed += 1
                print(f"FAIL {case}\n{ours}\n{theirs}")
    print(f"{ROUNDS - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
