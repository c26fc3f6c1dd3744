"""Imports generated jobs, and checks that xmlenrich and the job's SQL in SQLite agree on the rows.
Also checks that no beginning of a job passes for the whole.

usage: python3 test_import_against_sqlite.py PROGRAM
"""
import csv
import json
import random
import re
import sqlite3
import sys
import tempfile
import xml.etree.ElementTree as ElementTree
from contextlib import closing
from pathlib import Path

from harness import ROOT, Failure, run_all, shell

FIELDS = ["N", "S"]  # a number and a text
VALUES = ["oak", "it's", 'a "b"', "<&>", "é", None]


def make_tables(rng, count):
    """Each is its key's fields, and rows of those and a value. Keys repeat."""
    tables = []
    for _ in range(count):
        key = rng.choice([["N"], ["S"], ["N", "S"]])
        keys = [tuple(make_row(rng)[field] for field in key) for _ in range(7 ** len(key))]
        tables.append((key, [(*parts, rng.choice(VALUES)) for parts in keys]))
    return tables


def make_row(rng):
    return {"N": rng.randrange(4), "S": rng.choice("abcd")}


def repeats(rng, table):
    """Whether a record is repeated for each row. Only early tables do that, to bound the result."""
    return table < 3 and rng.random() < 0.5


def datastage(rng, tables):
    options = links = ""
    for i, (key, _) in enumerate(tables, 1):
        options += "-table\n"
        options += "".join(f"-key {name} {rng.choice(['-ci', '-cs'])}\n" for name in key)
        options += "-allow_dups\n" * repeats(rng, i)
        options += f"-ifNotFound {rng.choice(['continue'] * 12 + ['drop', 'reject'])}\n"
        links += f"{i}< [view ({''.join(f'{name}=k{name};' for name in key)})] 'T{i}:l{i}.v'\n"
    keep = ",".join(["ID", "v", *(f"v_ref{i}" for i in range(2, len(tables) + 1))])
    return (f"#### STAGE: L\n## Operator\nlookup\n## Operator options\n{options}## Inputs\n"
            f"0< [] 'Main:m.v'\n{links}## Outputs\n0> [modify (keep\n{keep};)] 'L:o.v'\n;\n")


def kettle(rng, tables):
    steps, hops, before = "<step><name>Main</name></step>", "", "Main"
    for i, (key, _) in enumerate(tables, 1):
        fields = "".join(f"<field><name>{name}</name><type>{kind}</type></field>"
                         for name, kind in columns(key, "Integer", "String"))
        keys = "".join(f"<key><name>{name}</name><field>k{name}</field></key>" for name in key)
        steps += f"""<step><name>T{i}</name><type>CsvInput</type><filename>T{i}.csv</filename>
            <separator>,</separator><enclosure>"</enclosure><header>Y</header>
            <fields>{fields}</fields></step>
            <step><name>L{i}</name><type>StreamLookup</type><from>T{i}</from><lookup>{keys}<value>
            <name>v</name><default>{rng.choice(["", "n'a"])}</default></value></lookup></step>"""
        hops += f"<hop><from>{before}</from><to>L{i}</to></hop>"
        before = f"L{i}"
    return f"<transformation><order>{hops}</order>{steps}</transformation>"


def clover_join(rng, i, key):
    """The table and the nodes of a join of one of three kinds, whose id is J and the number."""
    outer, duplicates = str(rng.random() < 0.85).lower(), str(repeats(rng, i)).lower()
    table = f"""<LookupTable id="T{i}" type="simpleLookup" metadata="M{i}" fileURL="T{i}.csv"
        key="{';'.join('k' + name for name in key)}" keyDuplicates="{duplicates}"/>"""
    mapping = f'transform="$out.0.* = $in.0.*; $out.0.v{i} = $in.1.v;" leftOuterJoin="{outer}"'
    call = f"lookup(T{i}).get({','.join('$' + name for name in key)})"
    return rng.choice([
        (table, f"""<Node id="J{i}" type="LOOKUP_JOIN" lookupTable="T{i}"
            joinKey="{';'.join(key)}" {mapping}/>"""),
        (table, f"""<Node id="J{i}" type="REFORMAT"
            transform="$out.0.* = $in.0.*; $out.0.v{i} = {call}.v : 'none';"/>"""),
        ("", f"""<Node id="T{i}" type="DATA_READER" fileURL="T{i}.csv"/>
            <Node id="J{i}" type="EXT_HASH_JOIN" slaveDuplicates="{duplicates}" {mapping}
            joinKey="{';'.join(f'${name}=$k{name}' for name in key)}"/>
            <Edge fromNode="T{i}:0" toNode="J{i}:1" metadata="M{i}"/>""")])


def clover(rng, tables):
    shared, nodes, before = "", '<Node id="Main"/>', "Main"
    for i, (key, _) in enumerate(tables, 1):
        fields = "".join(f'<Field name="{name}" type="{kind}"/>'
                         for name, kind in columns(key, "integer", "string"))
        table, join = clover_join(rng, i, key)
        shared += f"""<Metadata id="M{i}"><Record type="delimited" fieldDelimiter=","
            quotedStrings="true" skipSourceRows="1">{fields}</Record></Metadata>{table}"""
        nodes += f'{join}<Edge fromNode="{before}:0" toNode="J{i}:0"/>'
        before = f"J{i}"
    return f"<Graph><Global>{shared}</Global><Phase>{nodes}</Phase></Graph>"


def columns(key, number, text):
    return [*(("k" + name, number if name == "N" else text) for name in key), ("v", text)]


def run(command, folder, program, stdin=b""):
    result = shell(command, folder, program, stdin)
    if result.status:
        raise Failure(f"{command}: {result.err.decode()}")
    return result.out.decode()


def lay_out(tables, folder, database):
    """Returns the options that give the tables' files, and their schemas."""
    files = schemas = ""
    for i, (key, rows) in enumerate(tables, 1):
        typed = columns(key, "integer", "text")
        with open(folder / f"T{i}.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([[name for name, _ in typed], *rows])
        (folder / f"T{i}.json").write_text(json.dumps([{"name": n, "type": t} for n, t in typed]))
        database.execute(f"create table T{i}({','.join(map(' '.join, typed))})")
        database.executemany(f"insert into T{i} values ({','.join('?' * len(typed))})", rows)
        files += f" -D T{i}=T{i}.csv"
        schemas += f" --schema T{i}=T{i}.json"
    return files, schemas


def check_agreement(write_job, seed, count, program):
    rng = random.Random(seed)
    tables = make_tables(rng, count)
    rows = [(i, rng.randrange(5), rng.choice("abcdeAB")) for i in range(60)]
    document = "".join(f"<r><ID>{i}</ID><N>0{n}</N><S>{s}</S></r>" for i, n, s in rows)
    with tempfile.TemporaryDirectory() as name, closing(sqlite3.connect(":memory:")) as database:
        folder = Path(name)
        (folder / "job").write_text(write_job(rng, tables), "utf-8")
        files, schemas = lay_out(tables, folder, database)
        database.execute("create table Main(ID integer, N integer, S text)")
        database.executemany("insert into Main values (?, ?, ?)", rows)
        cursor = database.execute(run(f"xmlenrich sql job {schemas}", folder, program))
        names = [column[0] for column in cursor.description]
        expected = sorted((row[0], sorted((name, value) for name, value in zip(names, row)
                                          if value and name not in ["ID", *FIELDS]))
                          for row in cursor)
        run(f"xmlenrich import job {schemas} > c.xml", folder, program)
        # The rejects are not compared, so copies among them do not matter.
        run("sed -i '/<unsettled>the job rejects a record once/d' c.xml", folder, program)
        output = run(f"xmlenrich -c c.xml {files} --rejects r.xml", folder, program,
                     f"<d>{document}</d>".encode())
    got = sorted((int(row.findtext("ID")), sorted(row.attrib.items()))
                 for row in ElementTree.fromstring(output))
    if got != expected or not any(values for _, values in got):
        raise Failure(f"xmlenrich gives {got[:3]}..., and SQLite {expected[:3]}...")


def check_cut_short(path, program):
    text = path.read_text("utf-8").rstrip()
    with tempfile.TemporaryDirectory() as name:
        for size in random.Random(1).sample(range(len(text)), 25):
            (Path(name) / "job").write_text(text[:size], "utf-8")
            result = shell("xmlenrich import job", Path(name), program)
            if result.status != 2 or result.out or not re.search(rb"job:\d+:", result.err):
                raise Failure(f"cut at {size}: exit {result.status}, {result.err!r}")


def tests(program):
    for write_job in (datastage, kettle, clover):
        for seed, count in enumerate([1, 2, 3, 15, 2, 3, 4, 5]):
            name = f"{write_job.__name__}, {count} tables, seed {seed}"
            yield name, check_agreement, write_job, seed, count, program
    for name in ("graph/stock.grf", "stock.ktr", "stock.dsx"):
        yield f"{name} cut short", check_cut_short, ROOT / "fixtures/jobs" / name, program


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all(tests(Path(sys.argv[1]).absolute()))
