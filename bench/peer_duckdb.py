"""Each job in DuckDB. The peer `duckdb` fuses with joins, and `duckdb-window` with the usual row_number query."""

from pathlib import Path

import duckdb

import s3
from cases import DAY, DAY_BEFORE, NEXT_DAY, OPEN_END, Task, compact, task_from_command_line
from columns import AMOUNTS, loan_columns

HIVE_TEXT = "delim = '\x01', quote = '', escape = '', header = false"


class Peer:
    def __init__(self, task: Task, name: str) -> None:
        self.task, self.shape, self.name, self.out = task, task.shape, name, task.out(name)
        self.columns = loan_columns(task.shape)
        self.key = ", ".join(task.shape.key_columns)
        self.db = duckdb.connect(config={"preserve_insertion_order": False, "temp_directory": f"{task.work}/spill"})
        self.db.execute("SET enable_progress_bar = false")
        # DuckDB's own S3 reader is an extension from outside its package, so the files are fetched first.
        self.data = s3.download(task) if task.case.server == "s3" else task.data
        # Where one side has times as numbers, it is cheaper to parse the other's than to print these.
        self.parse_times = task.shape.offline == "sqoop_parquet" or task.shape.realtime == "debezium"

    def copy(self, query: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.db.execute(f"COPY ({query}) TO '{path}'")

    def types(self) -> dict[str, str]:
        return {c.name: "timestamp" if self.parse_times and c.kind == "datetime" else c.read_as for c in self.columns}

    def converted(self, source: str, milliseconds: str = "") -> str:
        """Casts to the types of the output. Times are text, unless milliseconds spells them."""
        values = [f"epoch_ms({milliseconds.format(c.name)})" if milliseconds and c.kind == "datetime" else c.name
                  for c in self.columns]
        casts = (f"{value}::{kind} AS {name}" for value, (name, kind) in zip(values, self.types().items(), strict=True))
        return f"SELECT {', '.join(casts)} FROM {source}"

    def load_offline(self, table: str) -> None:
        files = f"'{self.data}/offline/{table}/*'"
        if self.shape.offline.endswith("parquet"):
            instants = "{} + 8 * 3600 * 1000" if self.shape.offline == "sqoop_parquet" else ""
            self.db.execute(f"CREATE VIEW offline AS {self.converted(f'read_parquet({files})', instants)}")
            return
        if self.shape.offline == "jsonl":
            self.db.execute(f"CREATE TABLE offline AS FROM read_ndjson({files}, columns = {self.types()})")
            return
        dialect = HIVE_TEXT if self.shape.offline == "text" else "header = true"
        self.db.execute(f"""CREATE OR REPLACE TABLE offline AS FROM read_csv({files}, columns = {self.types()},
                            {dialect}, nullstr = '\\N', auto_detect = false)""")

    def load_log(self) -> None:
        """The generator's transaction and batch numbers rise with time, which real ones do not promise."""
        types = self.types()
        if self.shape.realtime == "debezium":
            types |= {c.name: "bigint" for c in self.columns if c.kind == "datetime"}
        row = f"STRUCT({', '.join(f'{name} {kind}' for name, kind in types.items())})"
        select, fields = {
            "maxwell": ("data.*, xid AS seq", {"xid": "bigint", "data": row}),
            "canal": ("unnest(data, recursive := true), id AS seq", {"id": "bigint", "data": row + "[]"}),
            "debezium": ("after.*, source.pos AS seq", {"source": "STRUCT(pos bigint)", "after": row}),
        }[self.shape.realtime]
        if self.shape.tables > 1:
            select, fields = select + ', "table" AS tbl', fields | {"table": "varchar"}
        self.db.execute(f"""CREATE TABLE log AS SELECT {select} FROM read_ndjson(
            '{self.data}/realtime/dt={compact(DAY)}/*', columns = {fields}, hive_partitioning = false)""")

    def last_versions(self, key: str) -> str:
        return f"(FROM log WHERE seq IN (SELECT max(seq) FROM log GROUP BY {key}))"

    def decide(self, out: Path) -> None:
        today = f"update_time >= '{DAY}' AND update_time < '{NEXT_DAY}'"
        self.db.execute(f"""CREATE OR REPLACE VIEW o AS SELECT *, if({today}, 1, 3) AS src FROM offline;
                            CREATE OR REPLACE VIEW r AS SELECT *, if({today}, 2, 4) AS src FROM realtime""")
        if self.name == "duckdb-window":
            fused = f"FROM (FROM o UNION ALL FROM r) QUALIFY row_number() OVER (PARTITION BY {self.key} ORDER BY src)=1"
        else:
            self.db.execute(f"""CREATE OR REPLACE TABLE won AS SELECT {self.key} FROM r LEFT JOIN o USING ({self.key})
                                WHERE o.id IS NULL OR r.src < o.src""")
            fused = f"FROM o ANTI JOIN won USING ({self.key}) UNION ALL FROM r SEMI JOIN won USING ({self.key})"
        self.copy(fused, out / "fused/part.parquet")
        pairs = ", ".join(f"o.{a} AS offline_{a}, r.{a} AS realtime_{a}" for a in AMOUNTS)
        differ = " OR ".join(f"o.{a} IS DISTINCT FROM r.{a}" for a in AMOUNTS)
        self.copy(f"SELECT {self.key}, {pairs} FROM o FULL JOIN r USING ({self.key}) WHERE {differ}",
                  out / "discrepancies/part.parquet")

    def fuse(self) -> None:
        self.load_offline("loan")
        if self.shape.realtime == "parquet":
            realtime = self.converted(f"'{self.data}/realtime/*.parquet'")
        else:
            self.load_log()
            realtime = self.converted(self.last_versions(self.key), "{}" if self.shape.realtime == "debezium" else "")
        self.db.execute(f"CREATE VIEW realtime AS {realtime}")
        self.decide(self.out)

    def run(self) -> None:
        """Parses the log once, and sorts it by table so that each table reads only its own row groups."""
        self.load_log()
        self.db.execute(f"""SET preserve_insertion_order = true;
            CREATE TABLE latest AS FROM {self.last_versions("tbl, " + self.key)} ORDER BY tbl;
            DROP TABLE log; SET preserve_insertion_order = false""")
        for table in self.shape.table_names:
            self.load_offline(table)
            self.db.execute(f"""CREATE OR REPLACE VIEW realtime AS
                                SELECT * EXCLUDE (seq, tbl) FROM latest WHERE tbl = '{table}'""")
            self.decide(self.out / table)

    def explain(self) -> None:
        """Searches the lines as text, which is far quicker than parsing them."""
        key = self.task.explained_key
        lines = "columns = {'line': 'varchar'}, delim = '\x02', quote = '', escape = '', auto_detect = false"
        found = self.db.execute(f"""
            SELECT line FROM read_csv('{self.data}/realtime/*/*', {lines}) WHERE contains(line, '"id":{key},')
            UNION ALL
            SELECT line FROM read_csv('{self.data}/offline/loan/*', {lines}) WHERE starts_with(line, '{key}\x01')""")
        print("\n".join(line for (line,) in found.fetchall()))

    def view(self, name: str, folder: Path) -> None:
        self.db.execute(f"CREATE VIEW {name} AS FROM read_parquet('{folder}/*.parquet', hive_partitioning = false)")

    def zip(self) -> None:
        self.view("open", self.task.zipper / f"end_dt={OPEN_END}")
        self.view("increment", self.data / f"increments/dt={compact(DAY)}")
        differ = " OR ".join(f"i.{c.name} IS DISTINCT FROM t.{c.name}" for c in self.columns)
        self.db.execute(f"""
            CREATE TABLE touched AS FROM open SEMI JOIN increment USING (id);
            CREATE TABLE changed AS SELECT i.* FROM increment i LEFT JOIN touched t USING (id) WHERE {differ}""")
        self.copy("FROM touched SEMI JOIN changed USING (id)", self.out / f"end_dt={compact(DAY)}/part.parquet")
        self.copy(f"FROM open ANTI JOIN changed USING (id) UNION ALL SELECT *, '{compact(DAY)}' FROM changed",
                  self.out / f"end_dt={OPEN_END}/part.parquet")

    def asof(self) -> None:
        day = compact(DAY_BEFORE)
        self.copy(f"""SELECT * EXCLUDE (start_dt, end_dt) FROM read_parquet('{self.task.zipper}/end_dt=*/*.parquet')
                      WHERE start_dt <= '{day}' AND end_dt > {day}""", self.out / "part.parquet")

    def asof_increments(self) -> None:
        self.view("earlier", self.data / f"increments/dt={compact(DAY_BEFORE)}")
        self.view("later", self.data / f"increments/dt={compact(DAY)}")
        self.copy("FROM earlier ANTI JOIN later USING (id) UNION ALL FROM later", self.out / "part.parquet")

    def compare(self) -> None:
        self.view("instalments", self.data / "instalments")
        self.view("loans", self.data / "loans")
        self.copy("""SELECT id, total - outstanding_principal AS difference
                     FROM (SELECT loan_id AS id, sum(principal) AS total FROM instalments GROUP BY ALL)
                     FULL JOIN loans USING (id) WHERE total IS DISTINCT FROM outstanding_principal""",
                  self.out / "discrepancies/part.parquet")


if __name__ == "__main__":
    peer = Peer(*task_from_command_line())
    getattr(peer, peer.task.case.job)()
