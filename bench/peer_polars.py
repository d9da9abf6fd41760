"""Each job in Polars."""

from datetime import datetime
from pathlib import Path

import polars as pl

import s3
from cases import DAY, DAY_BEFORE, NEXT_DAY, OPEN_END, Task, compact, task_from_command_line
from columns import AMOUNTS, loan_columns

TYPES: dict[str, pl.DataType] = {
    "bigint": pl.Int64(), "int": pl.Int32(), "varchar": pl.String(),
    "decimal(18,2)": pl.Decimal(18, 2), "decimal(9,6)": pl.Decimal(9, 6),
}


def write(rows: pl.LazyFrame, path: Path) -> None:
    rows.sink_parquet(path, compression="snappy", mkdir=True, maintain_order=False)


def scan(folder: Path) -> pl.LazyFrame:
    return pl.scan_parquet(folder / "*.parquet", hive_partitioning=False)


class Peer:
    def __init__(self, task: Task, name: str) -> None:
        self.task, self.shape, self.out = task, task.shape, task.out(name)
        self.key = task.shape.key_columns
        columns = loan_columns(task.shape)
        self.schema = {c.name: TYPES[c.read_as] for c in columns}
        self.decimals = [c.name for c in columns if c.kind == "decimal"]
        self.times = [c.name for c in columns if c.kind == "datetime"]
        self.storage = s3.client_options() if task.case.server == "s3" else None
        self.inputs = task.inputs if self.storage else task.data

    def as_declared(self, rows: pl.LazyFrame, names: list[str]) -> pl.LazyFrame:
        return rows.with_columns(pl.col(name).cast(self.schema[name]) for name in names)

    def offline(self) -> pl.LazyFrame:
        files = f"{self.inputs}/offline/loan/*"
        if self.shape.offline.endswith("parquet"):
            rows = pl.scan_parquet(files, storage_options=self.storage)
            if self.shape.offline == "sqoop_parquet":
                wall = (pl.col(self.times) + 8 * 3600 * 1000).cast(pl.Datetime("ms"))
                rows = self.as_declared(rows, self.decimals).with_columns(wall)
            return rows
        if self.shape.offline == "avro":
            parts = [pl.read_avro(path) for path in self.task.data.glob("offline/loan/*")]
            return self.as_declared(pl.concat(parts).lazy(), self.decimals).collect().lazy()
        if self.shape.offline == "jsonl":
            rows = pl.scan_ndjson(files, schema=self.schema | dict.fromkeys(self.decimals, pl.Float64()))
            return self.as_declared(rows, self.decimals).collect().lazy()
        text = self.shape.offline == "text"
        return pl.scan_csv(files, separator="\x01" if text else ",", has_header=not text, schema=self.schema,
                           null_values="\\N", quote_char=None if text else '"', raise_if_empty=False,
                           storage_options=self.storage).collect().lazy()

    def log(self) -> pl.LazyFrame:
        """The generator's transaction and batch numbers rise with time, which real ones do not promise."""
        def read(**fields: pl.DataType) -> pl.LazyFrame:
            files = f"{self.inputs}/realtime/dt={compact(DAY)}/*"
            return pl.scan_ndjson(files, schema=fields, storage_options=self.storage)

        if self.shape.realtime == "canal":
            row = pl.Struct(dict.fromkeys(self.schema, pl.String()))
            return read(id=pl.Int64(), data=pl.List(row)).rename({"id": "seq"}).explode("data").unnest("data")
        if self.shape.realtime == "debezium":
            row = pl.Struct(self.schema | dict.fromkeys(self.decimals, pl.String())
                            | dict.fromkeys(self.times, pl.Int64()))
            log = read(source=pl.Struct({"pos": pl.Int64()}), after=row).unnest("source", "after")
            return log.rename({"pos": "seq"}).with_columns(pl.col(self.times).cast(pl.Datetime("ms")))
        # Polars does not read a JSON number as a decimal, so amounts pass through a float.
        row = pl.Struct(self.schema | dict.fromkeys(self.decimals, pl.Float64()))
        return read(xid=pl.Int64(), data=row).rename({"xid": "seq"}).unnest("data")

    def realtime(self) -> pl.LazyFrame:
        if self.shape.realtime == "parquet":
            return pl.scan_parquet(f"{self.inputs}/realtime/*.parquet", storage_options=self.storage)
        log = self.log().collect(engine="streaming").lazy()
        last = log.filter(pl.col("seq") == pl.col("seq").max().over(self.key)).drop("seq")
        return self.as_declared(last, [name for name in self.schema if name not in self.times]).collect().lazy()

    def fuse(self) -> None:
        o, r = self.offline(), self.realtime()
        today = pl.col("update_time").is_between(pl.lit(DAY), pl.lit(NEXT_DAY), closed="left")
        # Where one side has times as numbers, it is cheaper to parse the other's than to print these.
        if self.shape.offline == "sqoop_parquet" or self.shape.realtime == "debezium":
            start, end = datetime.fromisoformat(DAY), datetime.fromisoformat(NEXT_DAY)
            today = pl.col("update_time").is_between(start, end, closed="left")
            parsed = pl.col(self.times).str.slice(0, 19).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms")
            o, r = (o.with_columns(parsed), r) if self.shape.realtime == "debezium" else (o, r.with_columns(parsed))
        o = o.with_columns(src=pl.when(today).then(1).otherwise(3))
        r = r.with_columns(src=pl.when(today).then(2).otherwise(4))

        narrow = [*self.key, "src", *AMOUNTS]
        differ = pl.any_horizontal(pl.col(a).ne_missing(pl.col(f"{a}_right")) for a in AMOUNTS)
        realtime_wins = pl.col("src").is_null() | (pl.col("src_right") < pl.col("src"))
        joined = o.select(narrow).join(r.select(narrow), on=self.key, how="full", coalesce=True)
        pairs = joined.filter(differ | realtime_wins).collect(engine="streaming")
        write(pairs.lazy().filter(differ), self.out / "discrepancies/part.parquet")
        winners = pairs.filter(realtime_wins).select(self.key)
        if len(self.key) == 1:
            won = pl.col("id").is_in(winners["id"].implode())
            kept = [o.filter(~won), r.filter(won)]
        else:
            kept = [o.join(winners.lazy(), on=self.key, how="anti"), r.join(winners.lazy(), on=self.key, how="semi")]
        write(pl.concat(kept), self.out / "fused/part.parquet")

    def explain(self) -> None:
        """Searches the lines as text, which is far quicker than parsing them."""
        key, line = self.task.explained_key, pl.col("line")
        found = pl.concat([
            pl.scan_lines(f"{self.task.data}/realtime/*/*").filter(line.str.contains(f'"id":{key},', literal=True)),
            pl.scan_lines(f"{self.task.data}/offline/loan/*").filter(line.str.starts_with(f"{key}\x01")),
        ])
        print("\n".join(found.collect(engine="streaming")["line"]))

    def zip(self) -> None:
        current = scan(self.task.zipper / f"end_dt={OPEN_END}")
        increment = scan(self.task.data / f"increments/dt={compact(DAY)}").collect()
        touched = current.filter(pl.col("id").is_in(increment["id"].implode())).collect(engine="streaming")
        changed = increment.join(touched, on=list(self.schema), how="anti", nulls_equal=True)
        replaced = pl.col("id").is_in(changed["id"].implode())
        write(touched.lazy().filter(replaced), self.out / f"end_dt={compact(DAY)}/part.parquet")
        opened = changed.lazy().with_columns(start_dt=pl.lit(compact(DAY)))
        write(pl.concat([current.filter(~replaced), opened]), self.out / f"end_dt={OPEN_END}/part.parquet")

    def asof(self) -> None:
        day = compact(DAY_BEFORE)
        rows = pl.scan_parquet(self.task.zipper / "end_dt=*/*.parquet", hive_partitioning=True)
        valid = rows.filter(pl.col("start_dt") <= day, pl.col("end_dt") > int(day))
        write(valid.drop("start_dt", "end_dt"), self.out / "part.parquet")

    def asof_increments(self) -> None:
        earlier = scan(self.task.data / f"increments/dt={compact(DAY_BEFORE)}")
        later = scan(self.task.data / f"increments/dt={compact(DAY)}").collect()
        untouched = earlier.filter(~pl.col("id").is_in(later["id"].implode()))
        write(pl.concat([untouched, later.lazy()]), self.out / "part.parquet")

    def compare(self) -> None:
        totals = scan(self.task.data / "instalments").group_by(id="loan_id").agg(total=pl.col("principal").sum())
        total, owed = pl.col("total"), pl.col("outstanding_principal")
        pairs = totals.join(scan(self.task.data / "loans").select("id", owed), on="id", how="full", coalesce=True)
        write(pairs.filter(total.ne_missing(owed)).select("id", difference=total - owed),
              self.out / "discrepancies/part.parquet")


if __name__ == "__main__":
    peer = Peer(*task_from_command_line())
    getattr(peer, peer.task.case.job)()
