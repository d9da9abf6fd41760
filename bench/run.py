"""Times dayclose beside DuckDB and Polars, checks that they agree, and prints a Markdown table.

The peers do less than dayclose: they compare three amounts, leave times unchecked, and neither name causes,
trace lost versions, read the next day's log nor handle deletes. Times are of whole processes.
On Spark the peer is Spark SQL, and the ratio leaves out the time of a session that does nothing.
"""

import argparse
import contextlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jvm_servers
import s3
import spark
from cases import CASES, GROUPS, add_task_options, task_for

HERE = Path(__file__).resolve().parent
START_UP = "start-up alone"
SERVERS = {"s3": s3.server, "hdfs": jvm_servers.hdfs, "kafka": jvm_servers.kafka}


class Failure(Exception):
    """A process failed, or the answers differ."""


class Result(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure(command: list[str], stdout: Path, environment: dict[str, str]) -> Result:
    with stdout.open("wb") as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=errors, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            said = errors.read().decode(errors="replace")[-3000:]
            raise Failure(f"{shlex.join(command)}\nexited with {process.returncode}:\n{said}")
    return Result(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


class Contest:
    """One case, from its data to its rows of the table."""

    def __init__(self, name: str, options: argparse.Namespace, work: Path) -> None:
        self.name, self.options = name, options
        self.task = task_for(name, options.data, options.scale, work)
        self.peers = [peer for peer in self.task.case.peers if options.only in (None, peer)]
        self.with_dayclose = options.only in (None, "dayclose")
        self.environment: dict[str, str] = {}
        self.on_spark = "spark" in self.task.case.peers

    def script(self, script: str, peer: str = "") -> list[str]:
        return [sys.executable, str(HERE / script), self.name, "--data", str(self.options.data),
                "--scale", str(self.options.scale), "--work", str(self.task.work), "--peer", peer]

    def untimed(self, command: list[str]) -> None:
        measure(command, Path(os.devnull), self.environment)

    def timed(self, contestant: str) -> Result:
        out = self.task.out(contestant)
        if out.exists():  # set aside, since ext4 is slow to make files for a minute after thousands were deleted
            out.rename(Path(tempfile.mkdtemp(dir=self.task.work)) / out.name)
        if contestant == "dayclose":
            command = [self.options.dayclose, *self.task.arguments(), *shlex.split(self.options.flags)]
            if self.task.case.job == "zip":
                shutil.copytree(self.task.zipper, out)
        elif contestant == START_UP:
            command = spark.start_up()
        else:
            command = self.script(f"peer_{contestant.split('-')[0]}.py", contestant)
        if self.options.keep:
            print(shlex.join(command), file=sys.stderr)
        os.sync()  # or one contestant would wait for what the last one wrote
        return measure(command, out.with_suffix(".stdout"), self.environment)

    def play(self) -> dict[str, Result]:
        """Gives each contestant's quickest run, with its highest peak. They take turns, to share the noise."""
        if not self.task.data.exists():
            print(f"generating {self.task.data}", file=sys.stderr)
            self.untimed(self.script("generate.py"))
        for arguments in self.task.preparations():
            self.untimed([self.options.dayclose, *arguments])
        if self.task.case.job == "run":
            (self.task.work / "tables.yaml").write_text(self.task.tables_yaml())
        runs: dict[str, list[Result]] = {name: [] for name in ["dayclose"] * self.with_dayclose + self.peers}
        if self.on_spark:
            self.environment, runs[START_UP] = spark.prepare(self.task.work), []
        with contextlib.ExitStack() as stack:
            if server := self.task.case.server:
                self.environment = stack.enter_context(SERVERS[server](self.task))
            if server == "s3":
                self.untimed(self.script("s3.py"))
            for _ in range(self.options.runs):
                for contestant, results in runs.items():
                    results.append(self.timed(contestant))
        for peer in self.peers if self.with_dayclose else []:
            self.untimed(self.script("agree.py", peer))
        return {name: min(results)._replace(peak_bytes=max(r.peak_bytes for r in results))
                for name, results in runs.items()}

    def rows(self, results: dict[str, Result]) -> list[str]:
        rows: list[str] = []
        quickest_peer = min((results[peer].seconds for peer in self.peers), default=None)
        aside = results[START_UP].seconds if self.on_spark else 0
        for contestant, result in results.items():
            written = sum(path.stat().st_size for path in self.task.out(contestant).rglob("*.parquet"))
            ratio = ""
            if contestant == "dayclose" and quickest_peer and result.seconds > aside:
                ratio = f"**{(quickest_peer - aside) / (result.seconds - aside):.2f}x**"
            case = ["", ""] if rows else [f"`{self.name}`: {self.task.case.about}", f"{self.task.shape.keys:,}"]
            cells = [*case, contestant, f"{result.seconds:.2f}", f"{result.cpu_seconds:.2f}",
                     f"{result.peak_bytes / 2**20:,.0f}", f"{written / 2**20:,.1f}", ratio]
            rows.append(f"| {' | '.join(cells)} |")
        return rows


def heading(runs: int) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    start_up = {module: min(measure([sys.executable, "-c", f"import {module}"], Path(os.devnull), {}).seconds
                            for _ in range(runs)) for module in ("duckdb", "polars")}
    return (f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), best of {runs}. "
            f"DuckDB {version('duckdb')} and Polars {version('polars')}, whose times include "
            f"{start_up['duckdb']:.2f} s and {start_up['polars']:.2f} s to start Python and load them.\n\n"
            "| Case | Keys | Tool | Seconds | CPU seconds | Peak MiB | Parquet MiB | Against the quickest peer |\n"
            "| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |")


def parse_options() -> argparse.Namespace:
    groups = "\n".join(f"  {group}: {' '.join(cases)}" for group, cases in GROUPS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"groups and their cases:\n{groups}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["main", "shapes", "cluster"],
                        help="cases or groups (default: main shapes cluster)")
    add_task_options(parser)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--dayclose", default=str(HERE.parent / "bin/dayclose"), help="the binary")
    parser.add_argument("--flags", default="", help="more flags for dayclose, as in --flags='--workers 1'")
    parser.add_argument("--only", choices=["dayclose", "duckdb", "polars", "spark"],
                        help="time one tool, and check nothing")
    parser.add_argument("--keep", action="store_true", help="keep the outputs, and print each command")
    options = parser.parse_intermixed_args()
    options.cases = [name for word in options.cases for name in GROUPS.get(word, [word])]
    if unknown := [name for name in options.cases if name not in CASES]:
        parser.error(f"no case or group {unknown[0]}; there are\n{groups}")
    return options


def main() -> int:
    options = parse_options()
    options.data.mkdir(parents=True, exist_ok=True)
    print(heading(options.runs), flush=True)
    failed = []
    for name in options.cases:
        work = Path(tempfile.mkdtemp(prefix=f"out-{name}-", dir=options.data.resolve()))
        try:
            contest = Contest(name, options, work)
            for row in contest.rows(contest.play()):
                print(row, flush=True)
        except Failure as failure:
            print(f"{name} failed: {failure}", file=sys.stderr)
            failed.append(name)
        finally:
            if not options.keep:
                shutil.rmtree(work)
    if failed:
        print(f"failed: {' '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
