"""Enriches a list of WARC files on Spark.

    spark-submit spark_warc.py CONFIG --list FILE --output DIR

The list has a path on each line. Every worker needs the xmlenrich package, and must reach those
files, the output folder, the configuration and its tables by the same paths.
"""
import argparse
import functools
import os
import sys
from collections import Counter

import xmlenrich
from pyspark.sql import SparkSession


def enrich_file(stage: xmlenrich.Stage, folder: str, path: str) -> list[str]:
    """Runs on a worker, and returns a message for each document that failed."""
    try:
        stage.enrich_file([path], folder)
    except xmlenrich.BatchError as error:
        return [str(failure) for failure in error.failures]
    return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--list", required=True)
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    with open(arguments.list, encoding="utf-8") as listed:
        paths = [os.path.abspath(line) for line in listed.read().splitlines() if line]
    for name, count in Counter(os.path.basename(path) for path in paths).items():
        if count > 1:
            sys.exit(f"{count} files are called {name}, and would have one output")
    stage = xmlenrich.Stage(arguments.config)
    work = functools.partial(enrich_file, stage, os.path.abspath(arguments.output))
    spark = SparkSession.builder.appName("xmlenrich").getOrCreate()
    failures = spark.sparkContext.parallelize(paths, len(paths) or 1).flatMap(work).collect()
    spark.stop()
    print(*failures, f"{len(paths)} files; {len(failures)} documents failed", sep="\n")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
