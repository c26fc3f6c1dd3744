"""Fails the Nth allocation, read and write, for every N, once and from then on.

usage: python3 test_faults.py SERVER [STEP]    (with a STEP, only every such allocation)

A run must either succeed with the right result, or say why not and leave nothing that passes for a
result. Either way it frees what it took.
"""
import gzip
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ElementTree
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import ROOT, Failure, run_all  # noqa: E402

KINDS = ["allocation", "read", "write"]
TABLE = "id,name,lo,hi\n7,Oak,1,5\n7,\"Frêne \"\"x\"\"\",5,8\n8,Elm,8,\n"
DOCUMENT = "<d xmlns:p='u'><r><k p:a='&amp;'>7</k></r><r><k name='x'>8</k><k>9</k></r></d>"
SUBSET = "<!DOCTYPE d [<!ENTITY e '7'><!ATTLIST k b CDATA '&e;'>]>"


def lookup(elements, source="<fileName>t.csv</fileName><hasColumnLabels>true</hasColumnLabels>"):
    target = "" if "<targetElement" in elements else "<targetElement>//k</targetElement>"
    return f"<component>{source}{elements}{target}</component>"


FILES = {
    "t.csv": TABLE.encode(),
    "t.csv.gz": gzip.compress(TABLE.encode("utf-16"), mtime=0),
    "d.xml": DOCUMENT.encode(),
    "in/a.xml.gz": gzip.compress(DOCUMENT.encode(), mtime=0),
    "in/b.xml": f"<?xml version='1.0' encoding='ISO-8859-1'?>{DOCUMENT}".encode(),
    "subset.xml": (SUBSET + DOCUMENT.replace(">7<", ">&e;<")).encode(),
    "lines": f"{DOCUMENT}\n{DOCUMENT}\n".encode(),
    "old.xml": b"old",
    "rejects.xml": b"<rejects>\n<reject/>\n</rejects>\n",
    "schema.json": b'[{"name": "k", "type": "number"}]',
}
REJECT = "<onMiss>reject</onMiss><recordElement>//r</recordElement>"
TABLE_FILE = "<tableFile>t.table</tableFile><match>prefix</match>"
SQL = "<connectionString>Driver=SQLite3;Database=t.db</connectionString><sqlQuery>{}</sqlQuery>"

# The arguments, and the lookups in c.xml.
SCENARIOS = {
    "a stream": ("-t t.csv -e //k -v name d.xml", []),
    "a file, with a report": ("-c c.xml d.xml -o old.xml --stats", [lookup("<ignoreCase>true</ignoreCase>")]),
    "a folder": ("-t t.csv.gz -e //k in -d out -j1", []),
    "many documents": ("-c c.xml --documents lines lines -j1 -o old.xml", [lookup("<writeAs>text</writeAs>")]),
    "in place, with rejects": ("-c c.xml -i d.xml --rejects rejects.xml", [lookup(REJECT)]),
    "a DTD": ("-c c.xml subset.xml", [lookup("<keyColumn from='@b'/><writeAs>children</writeAs>")]),
    "a tree": ("-c c.xml d.xml", [lookup("<targetElement>/d/r[k > 1]/k</targetElement>")]),
    "rows from XML": ("-c c.xml d.xml", [lookup("<writeAs>siblings</writeAs>", f"""
        <xmlSource {name} rows='//k'><column label='id' select='.'/><column label='v' select='@*'/>
        </xmlSource>""") for name in ("fileName='d.xml'", "")]),
    "kinds of table": ("-c c.xml d.xml", [
        lookup("<rangeKey start='lo' end='hi'/><onMultiple>all</onMultiple>"),
        lookup("<match>fuzzy</match><editDistanceField>far</editDistanceField>"),
        lookup("<match>domain</match><where column='hi' equals='8'/>")]),
    "keys of other types": ("get -c c.xml 7.0 a8 2024-02-29", [lookup(
        """<keyColumn type='number'>column1</keyColumn><keyColumn pattern='\\d'>column2</keyColumn>
           <keyColumn type='date' format='d.M.yyyy' documentFormat='yyyy-MM-dd'>column3</keyColumn>""",
        "<rows>7,8,29.2.2024,leap</rows>")]),
    "compiling": ("compile -c c.xml", [lookup(TABLE_FILE)]),
    "a table file": ("-c c.xml d.xml", [lookup(TABLE_FILE)]),
    "a query": ("-c c.xml d.xml", [lookup("", SQL.format("select * from t")), lookup(
        "<keyColumn>id</keyColumn>", SQL.format("select name as again from t where id = ?"))]),
    "an import": ("import jobs/graph/stock.grf", []),
    "SQL from a job": ("sql jobs/stock.dsx", []),
    "SQL from a configuration": ("sql -c c.xml --schema a=schema.json --output-schema", [lookup("")]),
    "the library's other calls": (shlex.join(["library", "<components>" + "".join(
        lookup(elements, "").replace("<component", "<component name='host'", 1) for elements in [
            "", "<writeAs>children</writeAs><keyColumn from='text()'/>",
            "<onMiss>drop</onMiss><recordElement>//r</recordElement><keyColumn from='text()'/>"])
        + "</components>"]), []),
}


def lay_out(folder, name, lookups, server):
    for path, content in {**FILES, "c.xml": f"<components>{''.join(lookups)}</components>".encode()}.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(content)
    if "import" in name or "job" in name:
        shutil.copytree(ROOT / "fixtures/jobs", folder / "jobs")
    if "query" in name:
        with closing(sqlite3.connect(folder / "t.db")) as database:
            database.executescript("create table t(id, name); insert into t values ('7', 'Oak')")
    if name == "a table file":
        subprocess.run([server, "compile", "-c", "c.xml"], cwd=folder, input=b"", check=True,
                       stdout=subprocess.DEVNULL)


def snapshot(folder):
    """The files, with the figures that vary from run to run taken out of what was printed."""
    files = {str(path.relative_to(folder)): path.read_bytes()
             for path in folder.glob("[!j]*") if path.is_file()}
    files.update((f"out/{path.name}", path.read_bytes()) for path in folder.glob("out/*"))
    files["stdout"] = re.sub(rb"loading: .*", b"", files.get("stdout", b""))
    return files, files.pop("stderr", b"")


def restore(folder, before, now):
    for name in now.keys() - before.keys():
        (folder / name).unlink()
    for name, content in before.items():
        if now.get(name) != content:
            (folder / name).write_bytes(content)


def is_well_formed(text):
    try:
        return ElementTree.fromstring(text) is not None
    except ElementTree.ParseError:
        return False


def judge(status, files, said, before, clean):
    """What is wrong with a run, or None."""
    if not os.WIFEXITED(status) or os.WEXITSTATUS(status) > 2:
        return "crashes"
    if status == 0:
        return "succeeds with another result" if files != clean else None
    if not said.strip():
        return "fails without a word"
    for name in files.keys() | before.keys():
        if name != "stdout" and files.get(name) not in (before.get(name), clean.get(name)):
            return f"leaves {name} neither as it was nor whole"
    if files.get("d.xml") != before["d.xml"] and files["rejects.xml"] != clean["rejects.xml"]:
        return "loses a rejected record"
    if files["stdout"] != clean["stdout"] and is_well_formed(files["stdout"]) and \
            not clean["stdout"].startswith(files["stdout"]):
        return "prints a wrong document"
    return None


def check(name, server, step):
    arguments, lookups = SCENARIOS[name]
    faults, count = Counter(), 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        lay_out(folder, name, lookups, server)
        before, _ = snapshot(folder)
        with subprocess.Popen([server, *shlex.split(arguments)], cwd=folder, text=True, bufsize=1,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            def attempt(kind, number, persistent):
                print(kind, number, persistent, file=process.stdin)
                status, calls, live, culprit = process.stdout.readline().split()
                files, said = snapshot(folder)
                restore(folder, before, files)
                return int(status), int(calls), int(live), culprit, files, said
            process.stdout.readline()
            restore(folder, before, snapshot(folder)[0])
            for kind in range(len(KINDS)):
                status, total, kept, _, clean, said = attempt(kind, 0, 0)
                if status or (kind == 0 and total == 0):
                    raise Failure(f"with no fault: status {status}, {total} calls, {said!r}")
                for number in range(1, total + 1, 1 if kind else step):
                    for persistent in (0, 1):
                        status, _, live, culprit, files, said = attempt(kind, number, persistent)
                        count += 1
                        # The command itself ends at once when it has no memory.
                        quit = said.endswith(b"xmlenrich: out of memory\n") and status == 1 << 8
                        fault = judge(status, files, said, before, clean) or (
                            "leaks" if live > kept and not quit else None)
                        if fault:
                            faults[KINDS[kind], culprit, fault] += 1
                            if os.environ.get("V") and faults[KINDS[kind], culprit, fault] < 3:
                                print("   ", kind, number, persistent, culprit, fault, said[-150:], files["stdout"][-150:])
            process.stdin.close()
    print(f"{name}: {count} runs")
    if faults:
        raise Failure(str(dict(faults)))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    os.environ["ASAN_OPTIONS"] = "exitcode=99:verify_asan_link_order=0"
    os.environ["UBSAN_OPTIONS"] = "exitcode=99"
    run_all((name, check, name, Path(sys.argv[1]).absolute(), int([*sys.argv, 1][2]))
            for name in SCENARIOS)
