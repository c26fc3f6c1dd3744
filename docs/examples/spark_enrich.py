"""Enriches a column of XML documents on Spark.

    spark-submit spark_enrich.py CONFIG TABLE... --input IN.parquet --output OUT.parquet

The result has two more columns: `enriched`, and `error` where a document failed. Every worker
needs the xmlenrich package. This job ships the configuration and its tables, compiled or not.
"""
import argparse
import functools
import os
import tempfile
import zipfile
from typing import Optional

import xmlenrich
from pyspark import Accumulator, SparkFiles
from pyspark.sql import DataFrame, SparkSession, functions

ARCHIVE = "xmlenrich-lookup"
_stages: dict[str, xmlenrich.Stage] = {}


def enrich_one(config: str, opened: "Accumulator[int]",
               document: Optional[bytes]) -> tuple[Optional[bytes], Optional[str]]:
    """Runs on a worker. A fault in the configuration or a table is raised, and fails the job."""
    if config not in _stages:
        _stages[config] = xmlenrich.Stage(os.path.join(SparkFiles.get(ARCHIVE), config))
        opened.add(1)
    if document is None:
        return None, None
    try:
        return _stages[config].enrich(document), None
    except xmlenrich.DocumentError as error:
        return None, str(error)


def ship(spark: SparkSession, files: list[str], folder: str) -> str:
    """Sends the files with their relative paths kept, and returns that of the first."""
    paths = [os.path.abspath(file) for file in files]
    base = os.path.commonpath([os.path.dirname(path) for path in paths])
    with zipfile.ZipFile(os.path.join(folder, "lookup.zip"), "w") as archive:
        for path in paths:
            archive.write(path, os.path.relpath(path, base))
    spark.sparkContext.addArchive(f"{archive.filename}#{ARCHIVE}")
    return os.path.relpath(paths[0], base)


def with_enriched(frame: DataFrame, column: str, config: str,
                  opened: "Accumulator[int]") -> DataFrame:
    # Spark copies this script's functions afresh for each task, but imports a module only once for
    # each worker process. So the stages are kept in this file as a module.
    frame.sparkSession.sparkContext.addPyFile(__file__)
    import spark_enrich
    enrich = functions.udf(functools.partial(spark_enrich.enrich_one, config, opened),
                           "enriched binary, error string")
    # Otherwise Spark may call it once for each of the two columns.
    result = enrich.asNondeterministic()(frame[column].cast("binary"))
    return frame.withColumn("_result", result).select(*frame.columns, "_result.*")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="the configuration, then the files that it names")
    parser.add_argument("--input", required=True)
    parser.add_argument("--output", required=True)
    parser.add_argument("--column", default="document")
    arguments = parser.parse_args()
    spark = SparkSession.builder.appName("xmlenrich").getOrCreate()
    opened = spark.sparkContext.accumulator(0)
    with tempfile.TemporaryDirectory() as folder:
        config = ship(spark, arguments.files, folder)
        frame = with_enriched(spark.read.parquet(arguments.input), arguments.column, config, opened)
        frame.write.parquet(arguments.output)
    failed = spark.read.parquet(arguments.output).where("error is not null").count()
    print(f"{failed} documents failed; the stage was opened {opened.value} times")
    spark.stop()


if __name__ == "__main__":
    main()
