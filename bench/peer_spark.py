"""The usual row_number job in Spark SQL, on the raw form. The log is parsed once, for both of its outputs."""

import os

from cases import DAY, NEXT_DAY, Task, compact, task_from_command_line
from columns import AMOUNTS, loan_columns
from spark import spark_sql


def script(task: Task) -> str:
    columns = loan_columns(task.shape)
    types = ", ".join(f"{c.name} {c.read_as.replace('varchar', 'string')}" for c in columns)
    names, key, out = ", ".join(c.name for c in columns), ", ".join(task.shape.key_columns), task.out("spark")
    today = f"update_time >= '{DAY}' AND update_time < '{NEXT_DAY}'"
    pairs = ", ".join(f"o.{a} AS offline_{a}, r.{a} AS realtime_{a}" for a in AMOUNTS)
    agree = " AND ".join(f"o.{a} <=> r.{a}" for a in AMOUNTS)
    return rf"""
        CREATE TEMPORARY VIEW offline ({types}) USING csv
            OPTIONS (path 'file://{task.data}/offline/loan', sep '\u0001', quote '', nullValue '\\N');
        CREATE TEMPORARY VIEW log (xid bigint, data struct<{types}>) USING json
            OPTIONS (path 'file://{task.data}/realtime/dt={compact(DAY)}');
        CACHE TABLE realtime AS SELECT {names} FROM (
            SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY xid DESC) AS n FROM (SELECT xid, data.* FROM log)
        ) WHERE n = 1;
        INSERT OVERWRITE DIRECTORY 'file://{out}/fused' USING parquet SELECT {names}, src FROM (
            SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY src) AS n FROM (
                SELECT {names}, if({today}, 1, 3) AS src FROM offline
                UNION ALL SELECT {names}, if({today}, 2, 4) AS src FROM realtime)
        ) WHERE n = 1;
        INSERT OVERWRITE DIRECTORY 'file://{out}/discrepancies' USING parquet
            SELECT {key}, {pairs} FROM offline o FULL JOIN realtime r USING ({key}) WHERE NOT ({agree});
    """


if __name__ == "__main__":
    os.execv(spark_sql(), ["spark-sql", "-e", script(task_from_command_line()[0])])
