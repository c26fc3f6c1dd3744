"""Enriches a list of WARC files on Spark.

    spark-submit --py-files spark_enrich.py spark_warc.py CONFIG TABLE... --list FILE --output DIR

The list has a path on each line. Every worker needs the xmlenrich command, and must reach those
paths and the output folder.
"""
import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator

from pyspark import SparkFiles
from pyspark.sql import SparkSession

from spark_enrich import ARCHIVE, ship


def enrich_files(config: str, output: str, paths: Iterable[str]) -> Iterator[str]:
    """Runs on a worker, loads the tables once for all `paths`, and yields a message a failure."""
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        done = subprocess.run(
            ["xmlenrich", "-c", os.path.join(SparkFiles.get(ARCHIVE), config), "--jobs", "1", "-q",
             "--files-from", "-", "-d", output, "--report", report.name],
            input="\0".join(paths) + "\0", stderr=subprocess.PIPE, text=True, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(done.stderr)
        with open(report.name, encoding="utf-8") as written:
            failures = json.load(written)["failures"]
    if done.returncode and not failures:
        raise RuntimeError(done.stderr)
    yield from (f"{failure['document']}: {failure['message']}" for failure in failures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="the configuration, then the files that it names")
    parser.add_argument("--list", required=True)
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    with open(arguments.list, encoding="utf-8") as listed:
        paths = [os.path.abspath(line) for line in listed.read().splitlines() if line]
    for name, count in Counter(os.path.basename(path) for path in paths).items():
        if count > 1:
            sys.exit(f"{count} files are called {name}, and would have one output")
    spark = SparkSession.builder.appName("xmlenrich").getOrCreate()
    context = spark.sparkContext
    with tempfile.TemporaryDirectory() as folder:
        config = ship(spark, arguments.files, folder)
        tasks = context.parallelize(paths, max(1, min(len(paths), 4 * context.defaultParallelism)))
        work = functools.partial(enrich_files, config, os.path.abspath(arguments.output))
        failures = tasks.mapPartitions(work).collect()
    spark.stop()
    print(*failures, f"{len(paths)} files; {len(failures)} documents failed", sep="\n")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
