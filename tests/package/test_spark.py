"""Runs the manual's Spark job on a local cluster, and compares its output with the command's.

usage: python test_spark.py PROGRAM    (a Python that has pyspark, pyarrow and xmlenrich)
"""
import gzip
import json
import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.parquet as parquet

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import ROOT, Failure, run_all, shell  # noqa: E402

COUNT, PARTS, EXECUTORS = 20000, 8, 2
JOB_SECONDS = 600
SETTINGS = """spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.ui.enabled false
spark.sql.files.maxPartitionBytes 1m
"""
# The manual's lines go in the middle. A copy's statistics count the documents of all the tasks that
# have shared its tables, so each loading gives one count of 1.
ROWS_JOB = """import xmlenrich
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.createDataFrame([("NO", "Łódź")], ["code", "name"]).createTempView("countries")
text = "<?xml version='1.0' encoding='ISO-8859-1'?><country>NO</country>"
documents = spark.createDataFrame([(text,)] * 100, ["document"]).repartition(16)
%s
right = text.replace("<country>", '<country name="Łódź">')
results = enriched.map(lambda done: (done == right, stage.statistics()["documents"])).collect()
print("right:", sum(ok for ok, _ in results), "loads:", [count for _, count in results].count(1))
"""


def make_document(rng, number):
    encoding = rng.choice(["UTF-8", "UTF-8", "ISO-8859-1", "UTF-16"])
    code = rng.choice(["NO", "CI", "TT", "XX"])
    text = (f"<?xml version='1.0' encoding='{encoding}'?>\r\n<feed n='{number}'><!-- é -->"
            f"<doc><country >{code}</country></doc></feed>\n")
    if rng.random() < 0.02:
        text = rng.choice([text[:-9], text.replace("</doc>", "</dok>"), "", "not XML"])
    return text.encode(encoding)


def copy_project(folder):
    for name in ("config", "fixtures", "docs"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / "spark-defaults.conf").write_text(SETTINGS)
    os.environ["SPARK_CONF_DIR"] = str(folder)


def lay_out(folder, compiled, program):
    copy_project(folder)
    rng = random.Random(1)
    documents = [make_document(rng, number) for number in range(COUNT)]
    for name in ("in", "documents.parquet"):
        (folder / name).mkdir()
    for number, document in enumerate(documents):
        (folder / f"in/{number}.xml").write_bytes(document)
    for part in range(PARTS):
        numbers = range(part, COUNT, PARTS)
        table = pyarrow.table({"number": list(numbers), "document": documents[part::PARTS]})
        parquet.write_table(table, folder / f"documents.parquet/{part}.parquet")
    shell("xmlenrich -c config/countries.xml in -d out", folder, program)
    if compiled:
        shell("""sed -i 's|<fileName>|<tableFile>t.table</tableFile>&|' config/countries.xml
                 xmlenrich compile -c config/countries.xml""", folder, program)


def manual_command(index):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs/scaling-out.md").read_text(), re.S)[index]


def warc_record(number, document):
    head = (f"WARC/1.1\r\nWARC-Type: resource\r\nWARC-Record-ID: <urn:test:{number}>\r\n"
            f"WARC-Date: 2024-01-01T00:00:00Z\r\nWARC-Target-URI: http://example.org/{number}\r\n"
            f"Content-Type: application/xml\r\nContent-Length: {len(document)}\r\n\r\n")
    return gzip.compress(head.encode() + document + b"\r\n\r\n")


def check_warc_files(program):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy_project(folder)
        rng = random.Random(2)
        names = [f"{part}.warc.gz" for part in range(PARTS)]
        for file in names:
            records = (warc_record(number, make_document(rng, number)) for number in range(200))
            (folder / file).write_bytes(b"".join(records))
        (folder / "warcs.txt").write_text("\n".join(names))
        shell("xmlenrich -c config/countries.xml --files-from warcs.txt -d out --report r.json",
              folder, program)
        failed = len(json.loads((folder / "r.json").read_text())["failures"])
        result = shell(manual_command(1), folder, program, seconds=JOB_SECONDS)
        if not failed or f"{PARTS} files; {failed} documents failed" not in result.out.decode():
            raise Failure((result.out + result.err).decode()[-4000:])
        for file in names:
            output = (folder / "tagged" / file).read_bytes()
            if output != (folder / "out" / file).read_bytes():
                raise Failure(f"Spark and the command differ on {file}")
            if b"WARC-Type: conversion" not in gzip.decompress(output):
                raise Failure(f"nothing in {file} was enriched")


def check(compiled, program):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lay_out(folder, compiled, program)
        result = shell(manual_command(0), folder, program, seconds=JOB_SECONDS)
        if result.status:
            raise Failure((result.out + result.err).decode()[-4000:])
        rows = parquet.read_table(folder / "enriched.parquet").to_pylist()
        for row in rows:
            path = folder / f"out/{row['number']}.xml"
            expected = path.read_bytes() if path.exists() else None
            if row["enriched"] != expected or (row["error"] is None) == (expected is None):
                raise Failure(f"Spark gives {row}, and the command {expected!r}")
    failed = int(re.findall(r"(\d+) documents failed", result.out.decode())[0])
    if len({row["number"] for row in rows}) != COUNT or not failed:
        raise Failure(f"{len(rows)} documents, of which {failed} failed")


def check_rows_from_spark(program):
    lines = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scaling-out.md").read_text(), re.S)[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy_project(folder)
        (folder / "job.py").write_text(ROWS_JOB % lines, "utf-8")
        result = shell('spark-submit --master "$MASTER" job.py', folder, program,
                       seconds=JOB_SECONDS)
    said = re.search(r"right: 100 loads: (\d+)", result.out.decode())
    if not said or not 0 < int(said[1]) <= EXECUTORS:
        raise Failure((result.err + result.out).decode()[-4000:])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    os.environ.update(MASTER=f"local-cluster[{EXECUTORS},1,1024]", SPARK_LOCAL_IP="127.0.0.1",
                      SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable,
                      PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    program = Path(sys.argv[1]).absolute()
    run_all([("a table", check, False, program), ("a compiled table", check, True, program),
             ("WARC files", check_warc_files, program),
             ("rows from Spark, loaded once a worker", check_rows_from_spark, program)])
