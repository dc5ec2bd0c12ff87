"""What is timed: our command, the same job for each peer, and the goal."""

import os
import shlex
from dataclasses import dataclass, replace

from inputs import ORDERS, Input

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Goal:
    gpu: float = 0  # times the fastest peer
    cpu: float = 0
    gpu_seconds: float = 0  # at full scale
    floors: float = 0  # times the floor, in place of a GPU ratio that lies below the floor
    lag: float = 0  # seconds behind the fastest peer, at most
    plain: str = ""  # the job of whose bytes per second a third must be kept
    auto: bool = False  # auto must be within a tenth of the better device


TWICE = Goal(gpu=2, cpu=2)


@dataclass(frozen=True)
class Job:
    name: str
    source: Input
    command: str
    recipes: dict[str, str]  # by peer, the one expected to be fastest first; see peers.py
    goal: Goal = TWICE
    ties: tuple[int, ...] = ()  # sort keys: peers need not keep equal rows in order
    any_order: bool = False  # of the rows
    checked_on: Input | None = None  # in place of the source, with the same columns
    result: str = ""  # the array module's code for the element of binary output
    via: str = ""  # overrides --via
    to_file: bool = False
    locale: str = "C"
    card: int = 0  # the bytes of a GPU's memory that it may use, if not all

    @property
    def words(self) -> list[str]:
        return shlex.split(self.command)

    @property
    def stages(self) -> list[list[str]]:
        """The words of each command of a pipeline."""
        return [shlex.split(stage) for stage in self.command.split(" | ")]

    @property
    def sample(self) -> Input:
        """What answers are checked on, once it is scaled."""
        return self.checked_on or self.source

    @property
    def writes_every_row(self) -> bool:
        return not {"greduce-by-key", "--limit", "--only", "-u"} & set(self.words)


def group(
    name: str, keys: str, ours: str, sql: str, polars: str, mash: str = "", source: Input = ORDERS
) -> Job:
    columns = keys.split(",")
    recipes = {
        "polars": f"t.group_by({columns}).agg({polars}).sort({columns})",
        "duckdb": f"SELECT {keys}, {sql} FROM t GROUP BY {keys} ORDER BY {keys}",
    }
    if mash:
        recipes["datamash"] = f"-s -g {keys} {mash}"
    return Job(name, source, f"greduce-by-key -G {keys} {ours} --order key", recipes)


def append(name: str, command: str, sql: str, polars: list[str], source: Input = ORDERS) -> Job:
    """Adds columns, and keeps the rows in order."""
    results = ", ".join(f"r{n}={expression}" for n, expression in enumerate(polars))
    recipes = {"polars": f"t.with_columns({results})"}
    if sql:
        recipes["duckdb"] = f"SELECT *, {sql} FROM t ORDER BY id"
    return Job(name, source, command, recipes)


def prefer(peer: str, job: Job) -> Job:
    return replace(job, recipes={peer: job.recipes[peer], **job.recipes})


def with_clickhouse(job: Job, sql: str = "") -> Job:
    """Without SQL, ClickHouse gets DuckDB's."""
    sql = sql or job.recipes["duckdb"]
    return replace(
        job, recipes={**job.recipes, "clickhouse": "SELECT * " * sql.startswith("FROM") + sql}
    )
