"""The benchmark's inputs, and the folder that keeps them between runs."""

import os
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from packing import WRITERS

Columns = tuple[tuple[str, str], ...]  # name and SQL type


@dataclass(frozen=True)
class Input:
    kind: str  # as gen.c names it
    rows: int
    columns: Columns = (("line", "VARCHAR"),)
    separator: str = "\t"
    header: bool = False
    quoted: bool = False
    dtype: str = ""  # NumPy's name for the element of a binary input
    scales: bool = True
    packing: str = ""  # one of WRITERS
    files: int = 1  # among which the rows are divided

    def scaled(self, scale: float) -> "Input":
        return replace(self, rows=max(1, round(self.rows * scale))) if self.scales else self

    def fixed(self, rows: int) -> "Input":
        return replace(self, rows=rows, scales=False)


def order_columns(amount: str) -> Columns:
    return (
        ("id", "INTEGER"),
        ("account", "VARCHAR"),
        ("city", "VARCHAR"),
        ("amount", amount),
        ("qty", "INTEGER"),
        ("ts", "INTEGER"),
    )


ORDERS = Input("orders", 10**8, order_columns("DECIMAL(9,2)"), ",", header=True)
QUOTED = replace(ORDERS, kind="quoted", quoted=True)
PADDING = tuple((f"c{n}", "INTEGER") for n in range(7, 201))
WIDE = replace(ORDERS, kind="wide", rows=6 * 10**6, columns=ORDERS.columns + PADDING)
FLOATS = replace(ORDERS, kind="floats", columns=order_columns("DOUBLE"))
HOT = replace(ORDERS, kind="hot")
EQUAL = replace(ORDERS, kind="equal")
RUNS = replace(ORDERS, kind="runs")
DATED = replace(ORDERS, kind="dated", columns=(*ORDERS.columns[:-1], ("ts", "VARCHAR")))
H2O_COLUMNS = (
    *((f"id{n}", "VARCHAR") for n in (1, 2, 3)),
    *((name, "INTEGER") for name in ("id4", "id5", "id6", "v1", "v2")),
    ("v3", "DOUBLE"),
)
H2O = Input("h2o", 10**8, H2O_COLUMNS, ",", header=True)
BRC = Input("brc", 10**9, (("station", "VARCHAR"), ("degrees", "DECIMAL(4,1)")), ";")
LOG = Input("log", 5 * 10**7)
PREFIX = Input("prefix", 2 * 10**6)
VERSIONS = Input("versions", 2 * 10**7)
NUMBERS = Input("numbers", 2 * 10**7)
NAMES = Input("names", 2 * 10**7)
U64 = Input("u64", 5 * 10**8, dtype="u8")
U32 = replace(U64, dtype="u4")
F64 = Input("f64", 5 * 10**8, dtype="f8")


class DataFolder:
    """Holds inputs, scratch output and the benchmark's small C programs."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.root.mkdir(parents=True, exist_ok=True)

    def program(self, name: str) -> str:
        source, binary = Path(__file__).with_name(f"{name}.c"), self.root / name
        if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
            flags = ["-std=c11", "-D_GNU_SOURCE", "-O2", "-fopenmp"]
            subprocess.run(["cc", *flags, source, "-o", binary], check=True)
        return str(binary)

    def provide_locale(self, name: str) -> bool:
        """Compiles a missing locale into this folder, and points LOCPATH at it."""

        def usable() -> bool:
            environment = {**os.environ, "LC_ALL": name}
            return not subprocess.run(["locale"], env=environment, capture_output=True).stderr

        if not usable():
            language, charset = name.split(".")
            if not (self.root / name / "LC_COLLATE").exists():
                subprocess.run(["localedef", "-i", language, "-f", charset, self.root / name])
            os.environ["LOCPATH"] = str(self.root)
        return usable()

    def path(self, source: Input) -> Path:
        """The file; or for several, a pattern that matches them."""
        name = f"{source.kind}-{source.rows}"
        if source.files > 1:
            name += f"-in-{source.files}/*"
        if source.packing or source.files > 1:
            name += f".{source.packing}.gz" if source.packing else ".csv"
        return self.root / name

    def files(self, source: Input) -> list[Path]:
        path = self.path(source)
        count = min(source.files, source.rows)
        return [path.with_name(path.name.replace("*", f"{k:04}")) for k in range(count)]

    def generate(self, sources: Iterable[Input]) -> None:
        """Makes those that are missing, several at once, since one file's writes are serial."""
        missing = {
            path: (source, k)
            for source in sorted(sources, key=lambda source: source.files)
            for k, path in enumerate(self.files(source))
            if not path.exists()
        }
        gen = self.program("gen")

        def make(path: Path) -> None:
            source, k = missing[path]
            rows = (source.rows + source.files - 1 - k) // source.files
            environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}
            if source.files > 1:
                environment["OMP_NUM_THREADS"] = "1"
            path.parent.mkdir(exist_ok=True)
            unfinished = path.with_name(f"{path.name}.part")
            with unfinished.open("wb") as out:
                command = [gen, source.kind, str(rows), str(k + 1)]
                stdout = subprocess.PIPE if source.packing else out
                with subprocess.Popen(command, stdout=stdout, env=environment) as process:
                    if process.stdout:
                        WRITERS[source.packing](process.stdout, out)
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
            unfinished.rename(path)

        with ThreadPoolExecutor(max(4, len(os.sched_getaffinity(0)))) as pool:
            list(pool.map(make, missing))
