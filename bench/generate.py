"""Writes a case's data. A shape always gives the same rows.

A day: each loan changes one to four times on 2019-07-31. One in a hundred changes again before the 02:00
extract, and capture loses one of the day's changes in five hundred.
"""

import shutil
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.parquet as pq

from cases import DAY, DAY_BEFORE, NEXT_DAY, Shape, compact, task_from_command_line
from change_logs import LINES
from columns import Column, create_table, loan_columns

HIVE_TEXT = ("FORMAT csv, HEADER false, QUOTE '', ESCAPE '', NULL '\\N', DELIMITER '\x01', "
             "TIMESTAMPFORMAT '%Y-%m-%d %H:%M:%S.0'")
CSV = "FORMAT csv, HEADER true, NULL '\\N'"
MAPPERS = 4

MACROS = f"""
CREATE MACRO pick(i, salt, n) AS (hash(hash(i, salt)) % n)::BIGINT;
CREATE MACRO money(cents) AS (cents::DECIMAL(16, 0) * 0.01)::DECIMAL(18, 2);
CREATE MACRO moment(i, v, n) AS CASE
    WHEN v = 0 THEN TIMESTAMP '2019-07-01'
    WHEN v > n THEN TIMESTAMP '{NEXT_DAY}' + to_seconds(pick(i, 'late', 7200))
    ELSE TIMESTAMP '{DAY}' + to_seconds((v - 1) * 86400 // n + pick(i * 8 + v, 'at', greatest(1, 86400 // n))) END;
"""


def typed(column: Column, form: str) -> str:
    value = column.at("v")
    if form == "sqoop_parquet" and column.kind == "datetime":
        return f"epoch_ms({value}) - 8 * 3600 * 1000"
    as_text = {"parquet": ["datetime"], "sqoop_parquet": ["decimal"], "avro": ["datetime", "decimal"]}.get(form, [])
    return f"{value}::VARCHAR" if column.kind in as_text else value


def split_lines(path: Path, count: int) -> None:
    lines = path.read_bytes().splitlines(keepends=True)
    path.unlink()
    for n in range(count):
        chunk = lines[n * len(lines) // count:(n + 1) * len(lines) // count]
        path.with_stem(f"{path.stem}-{n:04}").write_bytes(b"".join(chunk))


class Generator:
    def __init__(self, shape: Shape, out: Path) -> None:
        self.shape, self.out, self.columns = shape, out, loan_columns(shape)
        self.parts = min(shape.files, MAPPERS)
        self.db = duckdb.connect(config={"temp_directory": str(out / "spill")})
        self.db.execute("SET enable_progress_bar = false;" + MACROS)
        table = "'loan'" if shape.tables == 1 else f"printf('loan_%03d', i % {shape.tables})"
        self.db.execute(f"""CREATE VIEW loans AS
            SELECT i, if(i = 0 AND {shape.hot_versions} > 0, {shape.hot_versions}, 1 + pick(i, 'n', 4)) AS n,
                   i >= {shape.keys} * 0.7 AS born, pick(i, 'drift', {shape.drift_one_in}) = 0 AS drifts,
                   100000 + pick(i, 'principal', 20000000) AS cents, {table} AS tbl,
                   i * {self.parts} // {shape.keys} AS mapper, pick(i, 'part', {self.parts}) AS topic_partition
            FROM range({shape.keys}) t(i)""")

    def path(self, name: str) -> Path:
        path = self.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def rows(self, versions: str, form: str) -> str:
        return f"SELECT {', '.join(f'{typed(c, form)} AS {c.name}' for c in self.columns)} FROM ({versions})"

    def write_parquet(self, query: str, name: str) -> None:
        """Writes as Hive does: Snappy, fixed-length decimals, dictionaries where they pay."""
        pq.write_table(self.db.execute(query).to_arrow_table(), self.path(name + ".parquet"), row_group_size=250_000,
                       store_schema=False, use_dictionary=["product_code", "status", "rate", "term"])

    def write_text(self, query: str, name: str, options: str = HIVE_TEXT, split: bool = True) -> None:
        path = self.path(name + (".gz" if self.shape.gzip else ""))
        self.db.execute(f"COPY ({query}) TO '{path}' ({options})")
        if split and self.shape.files > self.parts:
            split_lines(path, self.shape.files // self.parts)

    def day(self) -> None:
        self.db.execute("""
            CREATE TABLE captured AS
            SELECT *, row_number() OVER (ORDER BY moment(i, v, n), i, v) AS xid
            FROM (SELECT *, unnest(range(1, n + drifts::INT + 1)) AS v FROM loans)
            WHERE v > n OR pick(i * 8 + v, 'lost', 500) > 0;
            CREATE TABLE extracted AS SELECT *, n + drifts::INT AS v FROM loans WHERE born OR NOT drifts ORDER BY tbl, i
        """)
        for table in self.shape.table_names:
            self.path(f"schemas/{table}.sql").write_text(create_table(self.shape, table))
            self.offline(table)
        if self.shape.realtime == "parquet":
            self.realtime_rows()
        else:
            self.realtime_log()
        busy = self.rows("FROM captured WHERE v = 4 ORDER BY i LIMIT 1", "text")
        self.path("key.txt").write_text(str(self.db.execute(busy).fetchall()[0][0]))

    def offline(self, table: str) -> None:
        form = self.shape.offline
        mappers = [f"mapper = {p}" for p in range(self.parts)] if self.shape.tables == 1 else [f"tbl = '{table}'"]
        for p, where in enumerate(mappers):
            query, name = self.rows(f"FROM extracted WHERE {where}", form), f"offline/{table}/part-m-{p:05}"
            if form == "text":
                self.write_text(query, name)
            elif form == "csv":
                self.write_text(query, name + ".csv", CSV)
            elif form == "jsonl":
                self.write_text(query, name + ".json", "FORMAT json")
            elif form == "avro":
                rows = pl.DataFrame(self.db.execute(query).to_arrow_table()).rechunk()
                blocks = pl.concat(rows.iter_slices(500), rechunk=False)  # of about 64 KB, as Avro's own writer makes
                blocks.write_avro(self.path(name + ".avro"), name=table)
            else:
                self.write_parquet(query, name)

    def realtime_rows(self) -> None:
        for p in range(self.parts):
            last = f"""FROM captured WHERE topic_partition = {p} AND v <= n
                       QUALIFY v = max(v) OVER (PARTITION BY i) ORDER BY hash(i)"""
            self.write_parquet(self.rows(last, "parquet"), f"realtime/{p:06}_0")

    def realtime_log(self) -> None:
        line = LINES[self.shape.realtime](self.columns)
        for p in range(self.parts):
            for day, when in ((DAY, "v <= n"), (NEXT_DAY, "v > n")):
                query = f"SELECT {line} FROM (FROM captured WHERE topic_partition = {p} AND {when} ORDER BY xid)"
                self.write_text(query, f"realtime/dt={compact(day)}/log-{p}.json", split=day == DAY)
        # These rows are in neither the extract nor the day's log. Only the next day's before-images have them.
        restorable = "SELECT *, n AS v FROM loans ANTI JOIN (FROM captured WHERE v = n) USING (i) WHERE drifts"
        self.write_parquet(self.rows(restorable, "parquet"), "restorable")

    def history(self) -> None:
        """All loans, then a day with 2% as many rows: most are changed, a tenth are new, a tenth are the same."""
        self.db.execute("CREATE VIEW old_loans AS SELECT * REPLACE (false AS born) FROM loans")
        for p in range(self.parts):
            everything = f"SELECT *, 0 AS v FROM old_loans WHERE mapper = {p} AND pick(i, 'day', 500) != 0"
            self.write_parquet(self.rows(everything, "parquet"), f"increments/dt={compact(DAY_BEFORE)}/part-{p}")
        day = "SELECT *, if(pick(i, 'day', 500) = 1, 0, n) AS v FROM old_loans WHERE pick(i, 'day', 500) < 10"
        self.write_parquet(self.rows(day, "parquet"), f"increments/dt={compact(DAY)}/part-0")

    def instalments(self) -> None:
        """Three instalments add up to each loan, but for one loan in a hundred."""
        for p in range(self.parts):
            part = "topic_partition" if self.shape.shuffled else "mapper"
            loans = self.rows(f"SELECT *, 1 AS v FROM loans WHERE {part} = {p}", "parquet")
            order = " ORDER BY hash(id, create_time, term)" if self.shape.shuffled else ""
            self.write_parquet(loans + order, f"loans/part-{p}")
            self.write_parquet(f"""
                SELECT id * 3 + term AS id, id AS loan_id, term::INT AS term,
                       money(cents // 3 + if(term = 0, cents % 3 + (pick(id, 'off', 100) = 0)::INT, 0)) AS principal,
                       create_time, update_time
                FROM (SELECT id, (principal * 100)::BIGINT AS cents, create_time, update_time, unnest([0, 1, 2]) AS term
                      FROM ({loans})){order}""", f"instalments/part-{p}")


def main() -> None:
    task, _ = task_from_command_line()
    unfinished = task.data.with_name(task.data.name + ".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    generator = Generator(task.shape, unfinished)
    {"day": generator.day, "history": generator.history, "instalments": generator.instalments}[task.shape.kind]()
    generator.db.close()
    unfinished.rename(task.data)


if __name__ == "__main__":
    main()
