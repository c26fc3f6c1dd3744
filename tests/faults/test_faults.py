"""Fails the Nth allocation, read and write, for every N, once and from then on.

usage: python3 test_faults.py SERVER

A run must either succeed with the right result, or say why not and leave nothing that passes for a
result. Either way it frees what it took.
"""
import bz2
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
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import ROOT, Failure, run_all  # noqa: E402
from test_archives import small_archives  # noqa: E402
from test_warc import small_warcs  # noqa: E402
from workbooks import small_workbooks  # noqa: E402

KINDS = ["allocation", "read", "write"]
TABLE = "id,name,lo,hi\n7,Oak,1,5\n7,\"Frêne \"\"x\"\"\",5,8\n8,Elm,8,\n"
DOCUMENT = "<d xmlns:p='u'><r><k p:a='&amp;'>7</k></r><r><k name=''>8</k><k>9</k></r></d>"
SUBSET = "<!DOCTYPE d [<!ENTITY e '7'><!ATTLIST k b CDATA '&e;'>]>"
PAGE = "<html><base href=//a.test><svg><g/></svg><r><k a=&#55;>7</k></r><p>é<r><k a=9>9</k></r>"


class Run(NamedTuple):
    status: int
    calls: int
    live: int
    culprit: str
    files: dict
    stderr: bytes


def lookup(elements, source="<fileName>t.csv</fileName><hasColumnLabels>true</hasColumnLabels>"):
    target = "" if "<targetElement" in elements else "<targetElement>//k</targetElement>"
    return f"<component>{source}{elements}{target}</component>"


FILES = {
    "t.csv": TABLE.encode(),
    "t.csv.gz": gzip.compress(TABLE.encode("utf-16"), mtime=0),
    "d.xml": DOCUMENT.encode(),
    "in/a.xml.gz": gzip.compress(DOCUMENT.encode(), mtime=0),
    "in/b.xml": f"<?xml version='1.0' encoding='ISO-8859-1'?>{DOCUMENT}".encode(),
    "jis.xml.bz2": bz2.compress(
        f"<?xml version='1.0' encoding='ISO-2022-JP'?>{DOCUMENT}".encode("ascii", "ignore")),
    "sjis.xml": f"<?xml version='1.0' encoding='sjis'?>{DOCUMENT}".encode("ascii", "ignore"),
    "subset.xml": (SUBSET + DOCUMENT.replace(">7<", ">&e;<")).encode(),
    "untidy.xml": b"junk<rss><r a='&\xe9'><k>9&foo;\0</k></r><k>7</k></rss><!--\1--><br>",
    "untidy-subset.xml": b"<!DOCTYPE rss []><rss><r a='&\xe9&x;'><k>9&foo;\0</k></r></rss><br>",
    "lines": f"{DOCUMENT}\n{DOCUMENT}\n".encode(),
    "based.xml": "<d xml:base='https://bücher.example'><k xml:base='a/'>.\t/é</k></d>".encode(),
    "page.html": PAGE.encode(),
    "legacy.html": ("<meta charset=latin1>" + PAGE).encode("latin-1"),
    "loose.xhtml": f"<?xml version='1.0'?>{PAGE}".encode(),
    "twins.xml": b"<d><k>8</k><k>Elm</k><k>7</k><k>9</k></d>",
    "indented.xml": b"<d>\n <k>7</k>\n <n xmlns='v' b='1' a='0'><i>1</i></n>\n <k>8</k>\n</d>",
    "old.xml": b"old",
    "mirror/page": DOCUMENT.encode(),
    "mirror/site.css": b"k {}",
    **small_warcs(),
    **small_archives(),
    **small_workbooks(),
    "rejects.xml": b"<rejects>\n<reject/>\n</rejects>\n",
    "t.json": b'{"n": 1, "data": [{"id": 7, "a": {"b": "\\u00e9"}}, '
              b'{"id": 8, "c": [1, {"d": 2}]}]}',
    "lists.jsonl": b'["id", "e"]\n[7, [1, 2]]\n',
    "t.xml": b"<l xmlns:p='u'><c id='7'>x<id>1</id><p:n a='b'>A</p:n><p:n>B<i>C</i></p:n></c></l>",
    "schema.json": b'[{"name": "k", "type": "number"}]',
}
REJECT = "<onMiss>reject</onMiss><recordElement>//r</recordElement>"
TABLE_FILE = "<tableFile>t.table</tableFile><match>prefix</match>"
SQL = "<connectionString>Driver=SQLite3;Database=t.db</connectionString><sqlQuery>{}</sqlQuery>"

HOSTED = "".join(lookup(elements, "").replace(">", " name='host'>", 1) for elements in [
    "<onMiss>drop</onMiss><recordElement>//r</recordElement>", "<writeAs>children</writeAs>"])

# The arguments, and the lookups in c.xml.
SCENARIOS = {
    "a stream": ("-t t.csv -e //k -v name d.xml", []),
    "a large table": ("-t large.csv -e //k d.xml -j2", []),
    "lookups from flags": ("-t t.csv -k id:number=. -e //k -v lo=from --default from=0 "
                           "--where lo<9 "
                           "-t t.csv -e //k --template both={lo}-{hi} d.xml", []),
    "printing a configuration": ("-t odbc:PWD=x --query select -e //k -N p=u --print-config", []),
    "a file, with statistics": ("-c c.xml d.xml -o old.xml --stats",
                                [lookup("<ignoreCase>true</ignoreCase>")]),
    "a folder": ("-t t.csv.gz -e //k in -d out -j1", []),
    "bzip2 to zstd, with shifts": ("-t t.csv -e //k jis.xml.bz2 -o o.zst", []),
    "xz, and two passes in Shift_JIS": ("-c c.xml sjis.xml -o o.xz", [
        lookup("<writeAs>text</writeAs>"), lookup("")]),
    "resuming": ("-t t.csv -e //k in/b.xml -d out --resume", []),
    "a mirror": ("-t t.csv -e //k mirror -d out -j1 --copy-rest --base-url http://a.test", []),
    "a file of hits": ("-t t.csv -e //k d.xml --hits old.xml", []),
    "a file of misses": ("-c c.xml d.xml --misses old.xml", [
        lookup("<onMiss>drop</onMiss><recordElement>//r</recordElement>")]),
    "a dry run": ("-c c.xml d.xml --dry-run", [lookup(REJECT), lookup("<writeAs>text</writeAs>")]),
    "a least hit rate": ("-c c.xml -i d.xml --rejects rejects.xml --min-hit-rate 1",
                         [lookup(REJECT)]),
    "a WARC file": ("-t t.csv -e //k a.warc.gz -d out -j1", []),
    "a WARC file compressed as a whole": ("-t t.csv -e //k whole.warc.gz -d out -j1", []),
    "a tar": ("-t t.csv -e //k a.tar -o old.xml -j1", []),
    "a zip": ("-t t.csv -e //k a.zip -o old.xml -j1", []),
    "a workbook": ("-t t.xlsx -e //k d.xml", []),
    "a workbook in a zip": ("-t book.zip -e //k d.xml", []),
    "text in place": ("-c c.xml d.xml", [
        lookup("<keyColumn pattern='[78]'/><writeAs>text</writeAs>")]),
    "an untidy feed": ("-c c.xml -i untidy.xml --rejects rejects.xml", [lookup(REJECT)]),
    "an untidy feed with a DTD": ("-c c.xml -i untidy-subset.xml --rejects rejects.xml",
                                  [lookup(REJECT)]),
    "a page's tags": ("-t t.csv -e //k/@a page.html -o old.xml", []),
    "a page's tree": ("-t t.csv -e //k -v lo legacy.html -o old.xml", []),
    "children in a page, and its hits": ("-c c.xml page.html --hits old.xml", [
        lookup("<writeAs>children</writeAs>"), lookup("<keyColumn from='@a'/>")]),
    "rejects from a page": ("-c c.xml -i page.html --rejects rejects.xml", [lookup(REJECT)]),
    "XHTML that is read as HTML": ("-t t.csv -e //k/@a loose.xhtml -o old.xml", []),
    "the links of a page": ("-c c.xml page.html --base-url http://b.test", [
        lookup("<keyColumn type='url' from='@a'/>", "<rows>http://a.test/7,hit</rows>")]),
    "a declared prefix": ("-c c.xml d.xml -N q=v", [lookup(
        "<metadataMap><map from='name' to='q:n'/></metadataMap><writeAs>siblings</writeAs>"
        "<onExisting>replace</onExisting>")]),
    "many documents": ("-c c.xml --documents lines lines -j1 -o old.xml",
                       [lookup("<writeAs>text</writeAs>")]),
    "in place, with rejects": ("-c c.xml -i d.xml --rejects rejects.xml", [lookup(REJECT)]),
    "replacing rejects": ("-c c.xml d.xml -o old.xml --rejects rejects.xml", [lookup(REJECT)]),
    "a DTD": ("-c c.xml subset.xml", [lookup("<keyColumn from='@b'/><writeAs>children</writeAs>")]),
    "pending targets": ("-c c.xml d.xml", [lookup("""
        <targetElement>/d/r[k > 1][last()]/k | //k[not(. = ../preceding-sibling::r/k)]
        </targetElement><keyColumn from='translate(concat(../k[1], /d/@a), "x", "")'/>""")]),
    "a tree": ("-c c.xml d.xml", [lookup("<targetElement>(//k)[1] | id('a')</targetElement>")]),
    "rows from XML": ("-c c.xml d.xml", [lookup("<writeAs>siblings</writeAs>", f"""
        <xmlSource {name} rows='//k'><column label='id' select='.'/><column label='v' select='@*'/>
        </xmlSource>""") for name in ("fileName='d.xml'", "")]),
    "rows from JSON": ("-c c.xml d.xml", [lookup(
        "<hasColumnLabels>true</hasColumnLabels>", f"<fileName>{name}</fileName>")
        for name in ("t.json", "lists.jsonl")]),
    "unlisted columns": ("-c c.xml d.xml",
                         [lookup("", "<xmlSource fileName='t.xml' rows='//c'/>")]),
    "kinds of table": ("-c c.xml d.xml", [
        lookup("<rangeKey start='lo' end='hi'/><onMultiple>all</onMultiple>"),
        lookup("<match>fuzzy</match><editDistanceField>far</editDistanceField>"),
        lookup("<match>domain</match><where column='hi' equals='8'/>")]),
    "rules and languages": ("-c c.xml d.xml", [
        lookup("<match>regex</match><ignoreCase>true</ignoreCase><onMultiple>all</onMultiple>"
               "<removeDiacriticalMarks>true</removeDiacriticalMarks>",
               r"<rows>^(7|é)+\b,a&#10;[é\d]{2}$,b&#10;\p{Lu}|[^78],c</rows>"),
        lookup("<match>glob</match><onExisting>append</onExisting>", "<rows>*[7-8]*,a</rows>"),
        lookup("<match>language</match><onExisting>append</onExisting>",
               "<rows>en,a&#10;*,b</rows>")]),
    "a fragment among its targets": ("-c c.xml twins.xml", [
        lookup("<fragment><k>{name}</k></fragment><writeAs>siblings</writeAs>"
               "<where>lo &gt; 0</where>")]),
    "repeated records": ("-c c.xml d.xml --hits old.xml", [
        lookup("<onMultiple>repeat</onMultiple><recordElement>//r</recordElement>"
               "<where>lo &lt; 9</where><where>name != 0</where><matchEmpty>true</matchEmpty>"
               "<writeAs>siblings</writeAs><valueMap><column label='lo'/></valueMap>"),
        lookup("<rangeKey start='lo'/><valueMap><column label='hi'/></valueMap>")]),
    "templates and fragments": ("-c c.xml indented.xml", [
        lookup("<valueMap columns='all'><column name='t' template='{lo}-{hi}'/></valueMap>"),
        lookup("<fragment><q:n xmlns:q='v' a='{lo}' b='1'><i>1</i><j>{name}</j></q:n></fragment>"
               "<writeAs indent='true'>siblings</writeAs><onMultiple>all</onMultiple>"
               "<onExisting>replace</onExisting>")]),
    "a fragment in a page": ("-c c.xml page.html -o old.xml", [
        lookup("<fragment><b title='{lo}'><i>{name}</i></b></fragment>")]),
    "repeated records in a page": ("-c c.xml page.html -o old.xml", [
        lookup("<onMultiple>repeat</onMultiple><recordElement>//r</recordElement>")]),
    "keys of other types": ("get -c c.xml 7.0 a8 2024-02-29", [lookup(
        """<keyColumn type='number' locale='en'>column1</keyColumn>
           <keyColumn pattern='\\d'>column2</keyColumn>
           <keyColumn type='date' format='d.M.yyyy' documentFormat='yyyy-MM-dd'>column3</keyColumn>
        """,
        "<rows>7,8,29.2.2024,leap</rows>")]),
    "keys of type url": ("-c c.xml based.xml", [
        lookup("<keyColumn type='url' ignoreCase='true'>column1</keyColumn>"
               "<keyColumn from='$path'>column2</keyColumn>",
               "<rows>https://bücher.example/a/é,based.xml,hit</rows>")]),
    "compiling": ("compile -c c.xml", [lookup(TABLE_FILE)]),
    "a compiled table": ("-c c.xml d.xml", [lookup(TABLE_FILE)]),
    "compiling from XML": ("compile -c c.xml -N p=u", [lookup(TABLE_FILE, """
        <xmlSource fileName='d.xml' rows='//k'><column label='id' select='.'/>
        <column label='v' select='@p:a'/></xmlSource>""")]),
    "compiling a query": ("compile -c c.xml", [lookup(TABLE_FILE, SQL.format("select * from t"))]),
    "a compiled table of format 1": ("get -c stored/paths.xml -D format=1 /long/a", []),
    "large rows in a compiled table": ("get -c stored/paths.xml -D format=2 /long/a", []),
    "a query": ("-c c.xml d.xml", [lookup("", SQL.format("select * from t")), lookup(
        "<keyColumn>id</keyColumn>", SQL.format("select name as again from t where id = ?"))]),
    "an import": ("import jobs/graph/stock.grf", []),
    "SQL from a job": ("sql jobs/stock.dsx", []),
    "SQL from a configuration": (
        "sql -c c.xml --schema a=schema.json --output-schema", [lookup("")]),
    "the library's other calls": (
        shlex.join(["library", f"<components>{HOSTED}</components>"]), []),
}


# What a library does wrong when one of its own allocations fails. A wrong result is never excused.
# ICU's regular expressions use some results unchecked.
EXCUSED = {"keys of other types": "libicu", "text in place": "libicu"}
# The ODBC driver manager and the loading of a driver crash too often to be worth failing.
# libarchive ends the program when some of its allocations fail.
OWN_ONLY = {"a query", "compiling a query", "a tar", "a zip", "a workbook", "a workbook in a zip"}


def lay_out(folder, name, lookups, server):
    config = f"<components>{''.join(lookups)}</components>"
    for path, content in {**FILES, "c.xml": config.encode()}.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(content)
    if "import" in name or "job" in name:
        shutil.copytree(ROOT / "fixtures/jobs", folder / "jobs")
    if "stored/" in SCENARIOS[name][0]:
        shutil.copytree(ROOT / "fixtures/table-file", folder / "stored")
    if name == "a large table":
        rows = "".join(f"{number % 99990},name {number}\n" for number in range(100000))
        (folder / "large.csv").write_text(f"id,name\n{rows}")
    if "query" in name:
        with closing(sqlite3.connect(folder / "t.db")) as database:
            database.executescript("create table t(id, name); insert into t values ('7', 'Oak')")
    if name == "a compiled table":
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


def is_acceptable(name, content, before, clean):
    if name == "rejects.xml":
        # What a failed addition leaves has a NUL where the next run cuts it off.
        content = content.partition(b"\0")[0]
    if name == "out/.xmlenrich-resume" and not content:
        return True
    if name == "old.xml" and content.count(b"\n") == 2:
        # In a stream, a document that fails comes back as it was.
        pairs = zip(content.splitlines(), clean[name].splitlines())
        return all(line in (right, DOCUMENT.encode()) for line, right in pairs)
    return content in (before.get(name), clean.get(name))


def judge(run, before, clean):
    """What is wrong with a run, or None."""
    if not os.WIFEXITED(run.status) or os.WEXITSTATUS(run.status) > 2:
        return "crashes"
    if run.status == 0 and run.files != clean.files:
        return "succeeds with another result"
    if run.status and not run.stderr.strip():
        return "fails without a word"
    for name in (run.files.keys() | before.keys()) - {"stdout"}:
        if not is_acceptable(name, run.files.get(name, b"gone"), before, clean.files):
            return f"leaves {name} neither as it was nor whole"
    if run.files["d.xml"] != before["d.xml"] and run.files != clean.files:
        return "loses a rejected record"
    if is_well_formed(run.files["stdout"]) and \
            not clean.files["stdout"].startswith(run.files["stdout"]):
        return "prints a wrong document"
    return "leaks" if run.live > clean.live else None


def judge_all(attempt, before):
    """Yields each run, with its request and what is wrong with it."""
    for kind, name in enumerate(KINDS):
        clean = attempt(kind, 0, 0)
        if clean.status or (kind == 0 and clean.calls == 0):
            raise Failure(f"with no fault: status {clean.status}, {clean.stderr[-2000:]!r}")
        for number in range(1, clean.calls + 1):
            for persistent in (0, 1):
                run = attempt(kind, number, persistent)
                yield run, f"{name} {number}{'+' * persistent}", judge(run, before, clean)


def check(name, server):
    arguments, lookups = SCENARIOS[name]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        lay_out(folder, name, lookups, server)
        before, _ = snapshot(folder)
        with subprocess.Popen([server, *shlex.split(arguments)], cwd=folder, text=True, bufsize=1,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            def attempt(*request):
                print(*request, int(name in OWN_ONLY), file=process.stdin)
                *numbers, culprit = process.stdout.readline().split()
                run = Run(*map(int, numbers), culprit, *snapshot(folder))
                restore(folder, before, run.files)
                return run
            process.stdout.readline()
            restore(folder, before, snapshot(folder)[0])
            counts = Counter()
            for run, request, fault in judge_all(attempt, before):
                excused = fault in ("crashes", "leaks") and name in EXCUSED and \
                    run.culprit.startswith(EXCUSED[name])
                if fault and not excused:
                    raise Failure(f"{request}, in {run.culprit}, {fault}: {run.stderr[-2000:]!r}")
                counts[f"{fault} in {EXCUSED[name]}" if fault else "right"] += 1
    print(f"{name}: {dict(counts)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all((name, check, name, Path(sys.argv[1]).absolute()) for name in SCENARIOS)
