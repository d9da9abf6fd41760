"""Fails unless dayclose and a peer gave the same answer."""

import re
import sys

import duckdb

from cases import DAY, OPEN_END, Task, compact, task_from_command_line
from columns import AMOUNTS, loan_columns


class Referee:
    def __init__(self, task: Task, peer: str) -> None:
        self.task, self.peer = task, peer
        self.ours, self.theirs = task.out("dayclose"), task.out(peer)
        self.db = duckdb.connect(config={"temp_directory": f"{task.work}/spill"})
        self.db.execute("SET enable_progress_bar = false")
        self.values = ", ".join(f"{c.name}::{c.mysql} AS {c.name}" for c in loan_columns(task.shape))

    def same(self, what: str, ours: str, theirs: str) -> None:
        """Compares two queries as bags of rows, by their count and the sum of their hashes."""
        digests = [self.db.execute(f"SELECT count(*), sum(hash(t)) FROM ({query}) t").fetchall()[0]
                   for query in (ours, theirs)]
        if digests[0] == digests[1] and digests[0][0] > 0:
            return
        extra, lacking = (self.db.execute(f"(({a}) EXCEPT ALL ({b})) LIMIT 3").fetchall()
                          for a, b in ((ours, theirs), (theirs, ours)))
        sys.exit(f"{what}: dayclose has {digests[0][0]} and {self.peer} has {digests[1][0]}\n"
                 f"only dayclose: {extra}\nonly {self.peer}: {lacking}")

    def fuse(self, tables: str = "") -> None:
        """Only dayclose reads the next day's log. Where that restores a row, the generator's own is expected."""
        key_columns = self.task.shape.key_columns
        key = ", ".join(key_columns)
        row_key = f"json_array({key})::VARCHAR" if len(key_columns) > 1 else "id::VARCHAR"
        theirs = f"SELECT {self.values}, src::INT AS src FROM '{self.theirs}{tables}/fused/*.parquet'"
        restorable = self.task.data / "restorable.parquet"
        restored = f"SELECT {self.values}, 2 FROM '{restorable}'" if restorable.exists() else f"{theirs} LIMIT 0"
        self.db.execute(f"CREATE TABLE restored AS {restored}")
        self.same("fused rows", f"SELECT {self.values}, src::INT FROM '{self.ours}{tables}/fused/dt=*/*.parquet'",
                  f"FROM ({theirs}) ANTI JOIN restored USING ({key}) UNION ALL FROM restored")
        others = f"EXCEPT SELECT {row_key} FROM restored"
        self.same("keys whose amounts differ",
                  f"""SELECT row_key FROM '{self.ours}{tables}/discrepancies/dt=*/*.parquet'
                      WHERE column_name IN {AMOUNTS} AND cause != 'lost_version' {others}""",
                  f"SELECT {row_key} FROM '{self.theirs}{tables}/discrepancies/*.parquet' {others}")

    def run(self) -> None:
        self.fuse("/loan_*")  # no two tables share an id

    def explain(self) -> None:
        timeline, lines = ((out.with_suffix(".stdout")).read_text() for out in (self.ours, self.theirs))
        # Each version has an interest of its own.
        interests = re.findall(r'"data":.*?"interest":([\d.]+)', lines)
        missing = [interest for interest in interests if interest not in timeline]
        if missing or not interests:
            sys.exit(f"{self.peer} found {len(interests)} versions; dayclose lacks those with interest {missing}")

    def zip(self) -> None:
        for end in (compact(DAY), OPEN_END):
            ours, theirs = (f"SELECT {self.values}, start_dt::VARCHAR FROM '{out}/end_dt={end}/*.parquet'"
                            for out in (self.ours, self.theirs))
            self.same(f"versions that end on {end}", ours, theirs)

    def asof(self) -> None:
        self.same("rows", f"SELECT {self.values} FROM '{self.ours}/dt=*/*.parquet'",
                  f"SELECT {self.values} FROM '{self.theirs}/*.parquet'")

    asof_increments = asof

    def compare(self) -> None:
        self.same("differences",
                  f"SELECT row_key, difference::DECIMAL(18,2) FROM '{self.ours}/discrepancies/dt=*/*.parquet'",
                  f"SELECT id::VARCHAR, difference::DECIMAL(18,2) FROM '{self.theirs}/discrepancies/*.parquet'")


if __name__ == "__main__":
    referee = Referee(*task_from_command_line())
    getattr(referee, referee.task.case.job)()
