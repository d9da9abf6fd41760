"""What the benchmark runs: the shapes of data, and dayclose's command line for each case.

Nothing here imports a peer. A child process starts with its parent's peak memory, so the runner stays small.
"""

import argparse
import hashlib
import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

DAY, NEXT_DAY, DAY_BEFORE = "2019-07-31", "2019-08-01", "2019-07-30"
OPEN_END = "99991231"
CACHE = Path(os.environ.get("DAYCLOSE_CACHE") or Path.home() / ".cache/dayclose")


def compact(day: str) -> str:
    return day.replace("-", "")


@dataclass(frozen=True)
class Shape:
    """A data set. Cases with equal shapes share their files."""

    keys: int = 500_000
    kind: str = "day"  # day, history or instalments
    key: str = "int"  # int, uuid or composite
    offline: str = "text"  # text, csv, jsonl, avro, parquet or sqoop_parquet
    realtime: str = "maxwell"  # maxwell, canal, debezium or parquet
    extra_columns: int = 0
    files: int = 4  # on each side
    gzip: bool = False
    shuffled: bool = False  # for instalments: rows are not in the order of their keys
    drift_one_in: int = 100
    hot_versions: int = 0
    tables: int = 1

    @property
    def folder(self) -> str:
        """The folder's name changes with the generator, so that stale data is never timed."""
        here = Path(__file__).parent
        code = b"".join((here / name).read_bytes() for name in ("columns.py", "generate.py", "change_logs.py"))
        unusual = [f"{f.name}_{getattr(self, f.name)}" for f in fields(self) if getattr(self, f.name) != f.default]
        return "-".join([*unusual, hashlib.sha256(code).hexdigest()[:8]])

    @property
    def key_columns(self) -> list[str]:
        return ["product_code", "id"] if self.key == "composite" else ["id"]

    @property
    def table_names(self) -> list[str]:
        return ["loan"] if self.tables == 1 else [f"loan_{n:03}" for n in range(self.tables)]


@dataclass(frozen=True)
class Case:
    about: str
    shape: Shape
    job: str = "fuse"  # fuse, explain, run, zip, asof, asof_increments or compare
    flags: list[str] = field(default_factory=list)
    server: str = ""  # s3, hdfs or kafka
    wait_ms: int = 0  # before each request reaches the server
    peers: tuple[str, ...] = ("duckdb", "polars")

    def scaled(self, scale: float) -> Case:
        keys = max(1000, 50 * self.shape.tables, int(self.shape.keys * scale))
        return replace(self, shape=replace(self.shape, keys=keys, hot_versions=int(self.shape.hot_versions * scale)))


RAW = Shape(keys=2_000_000)
PARQUET = replace(RAW, offline="parquet", realtime="parquet")
HISTORY = Shape(kind="history", keys=10_000_000)
INSTALMENTS = Shape(kind="instalments", keys=2_000_000)
WITH_WINDOW = ("duckdb", "duckdb-window", "polars")

GROUPS = {
    "main": {
        "raw": Case("fuse, Sqoop text and Maxwell", RAW, peers=WITH_WINDOW),
        "parquet": Case("fuse, Parquet on both sides", PARQUET, peers=WITH_WINDOW),
        "memory": Case("fuse, raw, --memory 256MiB", RAW, flags=["--memory", "256MiB"]),
        "explain": Case("explain one key, raw", RAW, "explain"),
        "zip": Case("zip, 2% changed", HISTORY, "zip"),
        "asof": Case("asof, from the zipper", HISTORY, "asof"),
        "asof-increments": Case("asof, from increments", HISTORY, "asof_increments"),
        "compare": Case("compare, 3 instalments a loan", INSTALMENTS, "compare"),
        "run": Case("run, 300 tables in one log", Shape(keys=3_000_000, tables=300), "run", peers=("duckdb",)),
    },
    "shapes": {
        "csv": Case("fuse, CSV and Maxwell", Shape(offline="csv")),
        "jsonl": Case("fuse, JSON lines and Maxwell", Shape(offline="jsonl")),
        "avro": Case("fuse, Avro and Maxwell", Shape(offline="avro"), peers=("polars",)),
        "canal": Case("fuse, Canal", Shape(keys=300_000, realtime="canal")),
        "debezium": Case("fuse, Debezium", Shape(keys=300_000, realtime="debezium")),
        "small": Case("fuse, a small table", Shape(keys=1000)),
        "uuid": Case("fuse, UUID keys", Shape(key="uuid")),
        "composite": Case("fuse, composite keys", Shape(key="composite")),
        "sqoop-parquet": Case("fuse, Sqoop's Parquet types", replace(PARQUET, offline="sqoop_parquet")),
        "wide": Case("fuse, 120 columns", Shape(keys=100_000, extra_columns=107)),
        "gzip": Case("fuse, one gzip file a side", Shape(files=1, gzip=True)),
        "tiny-files": Case("fuse, 5,000 files", Shape(files=2500)),
        "disagree": Case("fuse, half the keys disagree", Shape(drift_one_in=2)),
        "hot-key": Case("fuse, one key has most versions", Shape(keys=100_000, hot_versions=1_000_000)),
        "compare-shuffled": Case("compare, rows in no order", replace(INSTALMENTS, shuffled=True), "compare"),
        "s3-raw": Case("fuse, raw, from S3", Shape(), server="s3"),
        "s3-parquet": Case("fuse, Parquet, from S3", PARQUET, server="s3"),
        "s3-far": Case("fuse, Parquet, from S3 25 ms away", PARQUET, server="s3", wait_ms=25),
        "hdfs-raw": Case("fuse, raw, from HDFS", Shape(), server="hdfs"),
        "hdfs-parquet": Case("fuse, Parquet, from HDFS", PARQUET, server="hdfs"),
        "kafka": Case("fuse, Sqoop text and a topic", Shape(), server="kafka"),
    },
    "cluster": {
        "spark": Case("fuse --engine spark, raw", RAW, flags=["--engine", "spark"], peers=("spark",)),
    },
    "large": {
        "large-parquet": Case("fuse, Parquet on both sides", replace(PARQUET, keys=20_000_000)),
        # Polars takes 2.7 GB for each 2M keys of this form.
        "large-raw": Case("fuse, Sqoop text and Maxwell", replace(RAW, keys=20_000_000), peers=("duckdb",)),
    },
}
CASES = {name: case for group in GROUPS.values() for name, case in group.items()}


@dataclass(frozen=True)
class Task:
    """One case on disk: its generated data, and a folder for what the contestants write."""

    case: Case
    data: Path
    work: Path

    @property
    def shape(self) -> Shape:
        return self.case.shape

    @property
    def inputs(self) -> str:
        """Where dayclose finds the files."""
        return f"{self.case.server}://bench/{self.data.name}" if self.case.server in ("s3", "hdfs") else str(self.data)

    @property
    def topic_file(self) -> Path:
        """Holds the topic's address, once the broker has one."""
        return self.work / "topic.txt"

    @property
    def zipper(self) -> Path:
        """The zipper table that dayclose builds before the clock starts. All contestants start from it."""
        return self.work / "zipper"

    @property
    def explained_key(self) -> str:
        return (self.data / "key.txt").read_text()

    def out(self, contestant: str) -> Path:
        return self.work / contestant

    def zip_arguments(self, day: str, zipper: Path) -> list[str]:
        return ["zip", "--date", day, "--increment", f"{self.data}/increments", "--zipper", str(zipper)]

    def preparations(self) -> list[list[str]]:
        days = {"zip": [DAY_BEFORE], "asof": [DAY_BEFORE, DAY]}.get(self.case.job, [])
        return [self.zip_arguments(day, self.zipper) for day in days]

    def arguments(self) -> list[str]:
        out = ["--out", str(self.out("dayclose"))]
        realtime = self.topic_file.read_text() if self.case.server == "kafka" else f"{self.inputs}/realtime"
        day = ["--date", DAY, "--tz", "Asia/Shanghai", "--schema", f"{self.data}/schemas/loan.sql",
               "--offline", f"{self.inputs}/offline/loan", "--realtime", realtime]
        match self.case.job:
            case "fuse":
                return ["fuse", *day, *out, *self.case.flags]
            case "explain":
                return ["explain", self.explained_key, *day]
            case "run":
                return ["run", str(self.work / "tables.yaml"), "--date", DAY]
            case "zip":
                return self.zip_arguments(DAY, self.out("dayclose"))
            case "asof":
                return ["asof", "--date", DAY_BEFORE, "--zipper", str(self.zipper), *out]
            case "asof_increments":
                return ["asof", "--date", DAY, "--increments", f"{self.data}/increments", *out]
        return ["compare", "--date", DAY, "--left", f"{self.data}/instalments", "--right", f"{self.data}/loans",
                "--on", "loan_id=id", "--amounts", "principal=outstanding_principal", *out]

    def tables_yaml(self) -> str:
        defaults = {"tz": "Asia/Shanghai", "schema": f"{self.data}/schemas/{{table}}.sql",
                    "offline": f"{self.data}/offline/{{table}}", "realtime": f"{self.data}/realtime",
                    "out": f"{self.out('dayclose')}/{{table}}"}
        return ("defaults:\n" + "".join(f'  {key}: "{value}"\n' for key, value in defaults.items())
                + "tables:\n" + "".join(f"  {table}: {{}}\n" for table in self.shape.table_names))


def add_task_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=CACHE / "bench", help="where generated data is kept")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of keys")


def task_for(name: str, data: Path, scale: float, work: Path) -> Task:
    case = CASES[name].scaled(scale)
    return Task(case, data.resolve() / case.shape.folder, work)


def task_from_command_line() -> tuple[Task, str]:
    """Gives the scripts that run.py starts their task, and the name of the peer that they act for."""
    parser = argparse.ArgumentParser()
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--peer", default="")
    add_task_options(parser)
    options = parser.parse_args()
    return task_for(options.case, options.data, options.scale, options.work), options.peer
