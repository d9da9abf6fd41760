"""Run a JSON list of statements, and write their rows as JSON: spark_sql.py INPUT OUTPUT."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def run(spark: SparkSession, statement: str) -> list[list[str | None]]:
    result = spark.sql(statement)
    if not result.columns:
        return []
    numbered = result.toDF(*(f"c{i}" for i in range(len(result.columns))))
    spelled = [f"hex({name})" if kind == "binary" else f"cast({name} AS string)" for name, kind in numbered.dtypes]
    return [list(row) for row in numbered.selectExpr(*spelled).collect()]


session = SparkSession.builder.getOrCreate()
statements = json.loads(Path(sys.argv[1]).read_bytes())
Path(sys.argv[2]).write_text(json.dumps([run(session, statement) for statement in statements]))
session.stop()
