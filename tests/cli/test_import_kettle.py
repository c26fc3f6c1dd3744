"""Imports small Kettle and Hop jobs, runs them, and compares the records with the tools' rules.

usage: python3 test_import_kettle.py PROGRAM
"""
import random
import sqlite3
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from contextlib import closing
from pathlib import Path
from xml.sax.saxutils import escape

from harness import ROOT, Failure, run_all

TREES = """create table trees(id integer, name text, "order" integer, felled text);
    insert into trees values (7, 'Oak', 2, null), (7, 'Elm', 1, 'y'), (8, 'Ash', 3, null),
    (null, 'Yew', 4, null);"""


def tags(**settings):
    """An element for each setting. A dict holds more elements, and a list repeats the element."""
    text = ""
    for name, values in settings.items():
        for value in values if isinstance(values, list) else [values]:
            inner = tags(**value) if isinstance(value, dict) else escape(str(value))
            text += f"<{name.rstrip('_')}>{inner}</{name.rstrip('_')}>"
    return text


def step(name, kind, **settings):
    return {"name": name, "type": kind, **settings}


def field(name, kind="String", **settings):
    return {"name": name, "type": kind, **settings}


def grid(name, fields, *rows):
    fields = [field(each) if isinstance(each, str) else each for each in fields]
    return step(name, "DataGrid", fields={"field": fields},
                data={"line": [{"item": list(row)} for row in rows]})


def csv(name, *fields, kind="CsvInput", **settings):
    return step(name, kind, filename="t.csv", file={"name": "t.csv"}, separator=";", header="N",
                fields={"field": list(fields)}, **settings)


def stream(name, table, key, value="v", **settings):
    return step(name, "StreamLookup", from_=table, lookup={
        "key": {"name": key, "field": "id"}, "value": {"name": value, **settings}})


def mapper(name, key, pairs, **settings):
    return step(name, "ValueMapper", field_to_use=key, **settings, fields={
        "field": [{"source_value": a, "target_value": b} for a, b in pairs]})


def database(*keys, cache="N", **settings):
    keys = [dict(zip(("field", "condition", "name", "name2"), key)) for key in keys]
    return step("L", "DBLookup", connection="db", cache=cache, cache_load_all="Y", lookup={
        "table": "trees", "key": keys, **settings,
        "value": {"name": "name", "rename": "v", "default": "none"}})


def join(query, *names, **settings):
    return step("L", "DBJoin", connection="db", sql=query, **settings,
                parameter={"field": [field(name) for name in names]})


class Job:
    """`chain` is the way of the main rows, and `tables` are the steps that feed its lookups."""

    def __init__(self, *chain, tables=(), hop=False, defaults=None, table="", more=""):
        links = list(zip(chain, chain[1:]))
        links += [(a, b) for a, b in zip(tables, tables[1:]) if "data" not in b]
        root = "pipeline" if hop else "transformation"
        self.text = f"<{root}>{more}" + tags(
            info={"parameters": {"parameter": [{"name": name, "default_value": value}
                                               for name, value in (defaults or {}).items()]}},
            order={"hop": [{"from": a["name"], "to": b["name"]} for a, b in links]},
            **{"transform" if hop else "step": [*chain, *tables]}) + f"</{root}>"
        self.table = table

    def run(self, program, records, options=()):
        """The finished import, and the finished run of its configuration."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "job").write_text(self.text)
            (folder / "t.csv").write_text(self.table)
            with closing(sqlite3.connect(folder / "t.db")) as connection:
                connection.executescript(TREES)
            how = {"cwd": folder, "capture_output": True, "text": True, "check": False}
            imported = subprocess.run([program, "import", "job"], **how)
            (folder / "c.xml").write_text(imported.stdout)
            if ">db<" in imported.stdout:
                options = [*options, "--connection", "db=Driver=SQLite3;Database=t.db"]
            document = tags(d={"r": [each if isinstance(each, dict) else {"k": each}
                                     for each in records]})
            return imported, subprocess.run([program, "-c", "c.xml", *options], input=document,
                                            **how)


def check_result(program, job, records, names, wanted, options=()):
    """`wanted` has, for each record that comes out, the values of `names` with | between them."""
    imported, done = job.run(program, records, options)
    if done.returncode:
        raise Failure(imported.stderr + imported.stdout + done.stderr)
    found = ["|".join(record.get(name) or record.findtext(name) or "" for name in names.split())
             for record in ET.fromstring(done.stdout)]
    if found != wanted:
        raise Failure(f"{found}, not {wanted}\n{imported.stdout}")


def check_stopped(program, job, text, records=("7",)):
    imported, done = job.run(program, records)
    said = imported.stderr if imported.returncode else done.stderr
    if not done.returncode or text not in said:
        raise Failure(imported.stderr + imported.stdout + done.stderr)


def check_named(program, job, text):
    imported, done = job.run(program, ["7"])
    if done.returncode or text not in imported.stderr:
        raise Failure(imported.stderr + imported.stdout + done.stderr)


def database_results():
    equal = ("id", "=", "k")
    yield "first row", Job(database(equal)), ["7", "9", ""], "v", ["Oak", "none", "none"]
    yield "order", Job(database(equal, orderby="v")), ["7"], "v", ["Elm"]
    yield "drop", Job(database(equal, eat_row_on_failure="Y")), ["9", "8"], "v", ["Ash"]
    for sign, name in ("<>", "Ash"), ("<", "none"), ("<=", "Oak"), (">", "Ash"), (">=", "Oak"):
        yield sign, Job(database(("id", sign, "k"))), ["7"], "v", [name]
    yield "LIKE", Job(database(("name", "LIKE", "k"))), ["%sh"], "v", ["Ash"]
    yield ("BETWEEN on a reserved word", Job(database(("order", "BETWEEN", "a", "b"))),
           [{"a": 3, "b": 9}], "v", ["Ash"])
    yield "IS NOT NULL", Job(database(equal, ("felled", "IS NOT NULL"))), ["7"], "v", ["Elm"]
    yield "only IS NULL", Job(database(("id", "IS NULL"))), ["7"], "v", ["Yew"]
    yield ("all rows cached", Job(database(equal, cache="Y", fail_on_multiple="Y")), ["7", ""], "v",
           ["Oak", "Yew"])
    day = grid("In", [field("k", "Date", format="dd.MM.yyyy")])
    leap = join("select name from trees where ? = '2024-02-29' and id = 8", "k")
    yield "a date parameter", Job(day, leap), ["29.02.2024"], "name", ["Ash"]
    failures = tags(step_error_handling={"error": {
        "source_step": "L", "target_step": "E", "is_enabled": "Y"}})
    yield ("misses to an error step", Job(database(equal), more=failures), ["9", "8"], "v", ["Ash"],
           ["--rejects", "r.xml"])
    query = "select t.name from trees t where id >= ? order by name;"
    yield "join", Job(join(query, "k")), ["7", "9"], "k name", ["7|Ash", "7|Elm", "7|Oak"]
    yield "outer join", Job(join(query, "k", outer_join="Y")), ["9"], "k name", ["9|"]
    yield "one row", Job(join(query, "k", rowlimit=1)), ["7"], "name", ["Ash"]
    yield "two rows", Job(join(query, "k", rowlimit=2)), ["7"], "name", ["Ash", "Elm"]
    yield ("join with no parameter", Job(join("select * from trees where id = ${ID}",
                                              replace_vars="Y"), defaults={"ID": "7"}),
           ["1"], "name", ["Oak", "Elm"])
    yield ("a joined name repeats", Job(grid("In", ["k"]), join(
        "select name as k from trees where id = ?", "k")), ["8"], "k k_1", ["8|Ash"])


def mapping_results():
    pairs = [("a", "old"), ("a", "A"), ("b", ""), (" c", "${X}")]
    keys = ["a", "b", " c", "z", ""]
    yield ("to a new field", Job(mapper("M", "k", pairs, target_field="v", non_match_default="?")),
           keys, "v", ["A", "", "${X}", "?", ""])
    yield "in place", Job(mapper("M", "k", pairs)), keys, "k", ["A", "", "${X}", "z", ""]
    yield ("in place, in Hop", Job(mapper("M", "k", pairs + [("", "E")], non_match_default="%%Y%%"),
                                   hop=True, defaults={"X": "x,${Y}", "Y": "y"}),
           keys + [{}], "k", ["A", "", "x,y", "y", "E", "E"])
    yield ("emptied on a miss", Job(mapper("M", "k", pairs, keep_original_value_on_non_match="N"),
                                    hop=True, defaults={"X": "x"}), ["a", "z"], "k", ["A", ""])
    yield ("an integer", Job(grid("In", [field("k", "Integer")]),
                             mapper("M", "k", [("7", "A"), ("08", "B"), ("x", "C")])),
           ["007", "8"], "k", ["A", "8"])
    table = grid("T", ["id", "v"], ("A", "Oak"), ("Elm", "soft"))
    yield ("a chain", Job(mapper("M", "k", pairs), stream("L", "T", "k"),
                          mapper("N", "v", [("Oak", "Elm")]), stream("K", "T", "v"),
                          tables=[table]), ["a"], "k v v_1", ["A|Elm|soft"])
    rules = [dict(zip(("lower_bound", "upper_bound", "value"), rule)) for rule in
             [(5, "1.0E1", "b"), ("", 6, "a"), (20, 10, "never"), (10, 20, "")]]
    ranges = step("R", "NumberRange", inputField="k", outputField="v", fallBackValue="?",
                  rules={"rule": rules})
    yield "ranges", Job(ranges), ["-9", "5", "6", "10", ""], "v", ["a", "b,a", "b", "?", "?"]
    yield "no range", Job({**ranges, "rules": ""}), ["1"], "v", ["?"]
    yield ("ranges on a decimal comma", Job(csv("In", field("k", "Number", decimal=",")), ranges),
           ["9,5", "5.000"], "v", ["b", "?"])


def stream_results():
    table = grid("T", ["id", "v"], ("7", "Oak"), ("", "bare"))
    yield "an empty key", Job(stream("L", "T", "k"), tables=[table]), ["", "8"], "v", ["bare", ""]
    whole = grid("In", [field("k", "Integer")])
    yield ("an integer and a text", Job(whole, stream("L", "T", "k"), tables=[table]), ["007", ""],
           "v", ["Oak", "bare"])
    yield ("a default of the wrong type", Job(stream("L", "T", "k", default="x", type="Integer"),
                                              tables=[table]), ["8"], "v", [""])
    yield ("a default's variable", Job(stream("L", "T", "k", default="${A}"), tables=[table],
                                       hop=True, defaults={"A": "${B}!"}),
           ["8"], "v", ["b!"], ["-D", "B=b"])
    twice = stream("L", "T", "k")
    twice["lookup"]["value"] = [{"name": "v", "default": "a"}, {"name": "v", "default": "b"}]
    yield "two defaults", Job(twice, tables=[table]), ["7", "8"], "v v_1", ["Oak|Oak", "a|b"]
    for group, decimal, cell in (".", ",", "2.000,5"), (" ", ",", "2 000,5"), ("'", ".", "2'000.5"):
        local = csv("T", field("id", "Number", format="#,##0.0", group=group, decimal=decimal),
                    field("v"))
        yield (cell, Job(grid("In", [field("k", "Number")]), stream("L", "T", "k"), tables=[local],
                         table=f"{cell};Oak\n"), ["2000.500"], "v", ["Oak"])
    rename = step("S", "SelectValues", fields={"field": {"name": "v", "rename": "tree"}})
    woods = grid("W", ["id", "wood"], ("Oak", "hard"))
    yield ("a rename between lookups", Job(stream("L", "T", "k"), rename,
                                           stream("K", "W", "tree", "wood"), tables=[table, woods]),
           ["7"], "v wood", ["Oak|hard"])
    swap = step("S", "SelectValues", fields={"field": [{"name": "v", "rename": "id"},
                                                       {"name": "id", "rename": "v"}]})
    yield "a renamed table", Job(stream("L", "S", "k"), tables=[table, swap]), ["Oak"], "v", ["7"]
    dashes = csv("T", field("id"), field("v", nullif="-"), kind="TextFileInput")
    yield ("no cell stands for null", Job(stream("L", "T", "k"), tables=[dashes], table="7;Oak\n"),
           ["7"], "v", ["Oak"])
    upper = step("U", "StringOperations", fields={"field": {"in_stream_name": "other"}})
    yield ("another column changes", Job(grid("In", ["k"]), upper, stream("L", "T", "k"),
                                         tables=[table]), ["7"], "v", ["Oak"])
    dated = stream("L", "T", "k", default="1900-01-01", type="Date")
    yield "a date that is no default", Job(dated, tables=[table]), ["8"], "v", [""]
    stored = step("O", "TableOutput", fields={"field": {"stream_name": "k"}})
    joined = step("C", "ConcatFields", ConcatFields={"targetFieldName": "k"})
    chain = grid("In", ["a"]), joined, step("F", "FilterRows"), stored, stream("L", "T", "k")
    yield "steps that change no key", Job(*chain, tables=[table]), ["7"], "v", ["Oak"]
    yield ("the first free name", Job(grid("In", ["k", "v", "V_1", "v_02", "v_3"]),
                                      stream("L", "T", "k"), tables=[table]), ["7"], "v_2", ["Oak"])
    yield ("a number with no fraction", Job(
        grid("In", [field("k", "Number", precision=0)]), stream("L", "T", "k"),
        tables=[grid("T", [field("id", "Integer"), "v"], ("7", "Oak"))]), ["7.0"], "v", ["Oak"])
    book = step("T", "ExcelInput", header="Y", file={"name": ROOT / "fixtures/trees.xlsx"},
                sheets={"sheet": {"name": "Trees", "startrow": "1", "startcol": "0"}},
                fields={"field": [field("id"), field("v")]})
    yield "a workbook", Job(stream("L", "T", "k"), tables=[book]), ["007"], "v", ["Oak"]


def fuzzy(**settings):
    return step("F", "FuzzyMatch", from_="T", lookupfield="id", mainstreamfield="k", **{
        "outputmatchfield": "m", "outputvaluefield": "d", "algorithm": "levenshtein",
        "closervalue": "Y", "maximalValue": 2, "separator": "+",
        "lookup": {"value": {"name": "v"}}, **settings})


def fuzzy_results():
    tables = [grid("T", ["id", "v"], ("oak", "1"), ("oaks", "2"))]
    yield "joined", Job(fuzzy(closervalue="N"), tables=tables), ["oak"], "m d v", ["oak+oaks||"]
    yield ("all, as rows", Job(fuzzy(matchMode="all_rows"), tables=tables, hop=True), ["oaks"],
           "m d v", ["oaks|0|2", "oak|1|1"])


def distance(a, b, swaps):
    rows = [list(range(len(b) + 1))]
    for i, x in enumerate(a, 1):
        row = [i]
        for j, y in enumerate(b, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (x != y)))
            if swaps and i > 1 and j > 1 and x == b[j - 2] and y == a[i - 2]:
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]


def check_closest(program, algorithm, case):
    rng = random.Random(1)
    words = ["".join(rng.choices("abcAB", k=rng.randint(1, 6))) for _ in range(430)]
    keys, records = list(dict.fromkeys(words[:30])), words[30:]
    fold = str if case == "Y" else str.lower
    wanted = []
    for record in records:
        least, at = min((distance(fold(record), fold(key), algorithm != "levenshtein"), at)
                        for at, key in enumerate(keys))
        wanted.append(f"{keys[at]}|{least}" if least <= 2 else "|")
    job = Job(fuzzy(algorithm=algorithm, caseSensitive=case),
              tables=[grid("T", ["id", "v"], *((key, "") for key in keys))])
    check_result(program, job, records, "m d", wanted)


def stopped_jobs():
    tables = [grid("T", ["id", "v"], ("7", "Oak"))]
    source, lookup = grid("In", ["k"]), stream("L", "T", "k")
    upper = step("U", "StringOperations", fields={"field": {"in_stream_name": "k"}})
    yield Job(source, upper, lookup, tables=tables), "'U' is not carried over, and may change"
    yield Job(source, step("P", "Plugin", on="k"), lookup, tables=tables), "'P' is not carried"
    yield Job(source, step("P", "Mapping"), lookup, tables=tables), "change no key of 'L': 'P'"
    make = step("C", "Calculator", calculation={"field_name": "made"})
    yield Job(lookup, make, stream("K", "T", "made"), tables=tables), "the key 'made' of 'K'"
    script = step("J", "ScriptValueMod",
                  fields={"field": {"name": "x", "rename": "k", "replace": "Y"}})
    yield Job(source, script, lookup, tables=tables), "'J' is not carried over, and may change"
    yield (Job(lookup, step("F", "FilterRows"), stream("K", "T", "k"), tables=tables),
           "'F' chooses the rows that reach 'K'")
    failures = tags(step_error_handling={"error": {
        "source_step": "O", "target_step": "L", "is_enabled": "Y"}})
    yield (Job(source, {**upper, "name": "V"}, step("O", "Update"), lookup, tables=tables,
               more=failures), "'V' is not carried over, and may change")
    yield Job(lookup, step("W", "WebServiceLookup"), tables=tables), "'W' is a kind of lookup"
    yield (Job(grid("In", [field("k", "Number")]), lookup,
               tables=[grid("T", [field("id", "Integer"), "v"])]), "makes a whole number of 'k'")
    yield (Job(stream("L", "T", "k", default="1/1/00 1:00 AM", type="Date"), tables=tables),
           "the default of 'v' is null")
    yield Job(step("D", "DimensionLookup"), lookup, tables=tables), "'D' is a kind of lookup"
    yield Job(grid("In", [field("k", "Boolean")]), lookup, tables=tables), "is a Boolean"
    dashes = csv("T", field("id"), field("v", nullif="-"), kind="TextFileInput")
    yield Job(lookup, tables=[dashes], table="7;-\n"), "'-' stands for null"
    yield Job(fuzzy(algorithm="soundex"), tables=tables), "the algorithm soundex"
    yield Job(fuzzy(minimalValue=1), tables=tables), "less than 1"
    yield Job(database(("id", "=", "k"), fail_on_multiple="Y")), "onMultiple"
    yield Job(join("select count(*) from trees where id = ?", "k")), "rows for an empty key"
    yield Job(join("select 1 from trees where id = ?")), "0 parameters"
    doubling = {f"P{i}": f"${{P{i + 1}}}" * 2 for i in range(40)}
    yield (Job(stream("L", "T", "k", default="${P0}"), tables=tables, hop=True, defaults=doubling),
           "too deeply nested")
    yield (Job(stream("L", "T", "k", default="${P}"), tables=tables, hop=True,
               defaults={"P": "${P}"}), "${P} has no value")


def warned_jobs():
    lookup = stream("L", "T", "k")
    yield Job(lookup, step("M", "MergeJoin"), tables=[grid("T", ["id", "v"])]), "the join 'M'"
    query = step("T", "TableInput", connection="db", sql="select id, name as v from trees")
    yield Job(grid("In", ["k"]), lookup, tables=[query]), "does not give the type of 'id'"


def tests(program):
    for results in database_results, mapping_results, stream_results, fuzzy_results:
        for name, *arguments in results():
            yield f"{results.__name__}: {name}", check_result, program, *arguments
    for algorithm in "levenshtein", "dameraulevenshtein":
        for case in "YN":
            yield f"{algorithm}, case {case}", check_closest, program, algorithm, case
    for job, text in stopped_jobs():
        yield text, check_stopped, program, job, text
    for job, text in warned_jobs():
        yield text, check_named, program, job, text


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all(tests(Path(sys.argv[1]).absolute()))
