"""Enriches a column of XML documents on Spark.

    spark-submit spark_enrich.py CONFIG --input IN.parquet --output OUT.parquet

The result has two more columns: `enriched`, and `error` where a document failed. Every worker
needs the xmlenrich package, and must reach the configuration and its tables by the same paths.
"""
import argparse
from typing import Optional, Union

import xmlenrich
from pyspark.sql import DataFrame, SparkSession, functions

Document = Union[str, bytes]


def with_enriched(frame: DataFrame, column: str, stage: xmlenrich.Stage) -> DataFrame:
    def enrich(document: Optional[Document]) -> tuple[Optional[Document], Optional[str]]:
        """Runs on a worker. A fault in the configuration or a table fails the job."""
        try:
            return None if document is None else stage.enrich(document), None
        except xmlenrich.DocumentError as error:
            return None, str(error)

    kind = frame.schema[column].dataType.simpleString()
    # As a deterministic function, Spark may call it once for each of the two columns.
    function = functions.udf(enrich, f"enriched {kind}, error string").asNondeterministic()
    return frame.withColumn("_result", function(frame[column])).select(*frame.columns, "_result.*")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--input", required=True)
    parser.add_argument("--output", required=True)
    parser.add_argument("--column", default="document")
    arguments = parser.parse_args()
    stage = xmlenrich.Stage(arguments.config)
    spark = SparkSession.builder.appName("xmlenrich").getOrCreate()
    frame = with_enriched(spark.read.parquet(arguments.input), arguments.column, stage)
    frame.write.parquet(arguments.output)
    failed = spark.read.parquet(arguments.output).where("error is not null").count()
    print(f"{failed} documents failed")
    spark.stop()


if __name__ == "__main__":
    main()
