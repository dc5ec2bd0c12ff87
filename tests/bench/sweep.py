#!/usr/bin/env python3
"""Looks for cliffs: times each operation on inputs of many shapes, and with little memory.

Each case runs at a size and at ten times that. Its cost is its time for a byte of the larger input,
as a multiple of the same operation's in the plain case. Its growth is how many times as long the
larger input takes. The worst cases come first.

examples:
  sweep.py --size 2 --processor-time             on a small or busy machine
  sweep.py --device gpu --size 200 'sort*' --cases 'card*'
"""

import argparse
import fnmatch
import shlex
import subprocess
import sys
from dataclasses import astuple, dataclass
from pathlib import Path

import report
from inputs import DataFolder
from measure import Process, Stopwatch
from results import DEVICES, Timing

FAIR_COST, FAIR_GROWTH, FAIR_PEAK = 3, 12, 1.1
LEAST_MEMORY = 8 << 20  # the program itself takes most of this
CARD_FOR_A_BYTE = 4  # of input, with which no plain case leaves the card
EVERY_ROW = 0

OPERATIONS = {  # VALUES stands for all the columns of amounts
    "sort-number": "gsort -k v1",
    "sort-text": "gsort -k k -k v1",
    "sort-lines": "gsort",
    "sort-unique": "gsort -u --count -k k",
    "sort-top": "gsort -G k -k v1 --limit 2",
    "sort-binary": "gsort -B u64",
    "rank": "grank -k v1",
    "rank-groups": "grank -G k -k v1 -a dense,cume",
    "rank-top": "grank -k v1 --limit 1",
    "reduce-sum": "greduce-by-key -G k -a sum:VALUES",
    "reduce-sd": "greduce-by-key -G k -a sd:VALUES",
    "reduce-max": "greduce-by-key -G k -a min,max:VALUES",
    "reduce-median": "greduce-by-key -G k -a median:VALUES",
    "reduce-nunique": "greduce-by-key -G k -a nunique:VALUES",
    "reduce-list": "greduce-by-key -G k -a list:VALUES",
    "scan-sum": "gscan -a sum:VALUES",
    "scan-by-key": "gscan -G k -a sum,max:VALUES",
    "scan-backward": "gscan -r -G k -a sum:VALUES",
    "window-rows": "gscan -G k --window 7 -a mean,max:VALUES",
    "window-range": "gscan -G k -k t --range 100000 -a mean:VALUES",
    "window-whole": "gscan -G k --whole -a sum:VALUES",
}


@dataclass(frozen=True)
class Shape:
    """The arguments of shapes.c."""

    groups: int = 1000
    key_width: int = 12
    columns: int = 1
    hot_percent: int = 0
    values: int = 9_000_000
    exponents: int = 1
    is_sorted: int = 0


@dataclass(frozen=True)
class Case:
    shape: Shape = Shape()
    memory: float = 0  # -S, as a share of what the job takes without it
    card: float = 0  # as a share of what would do


CASES = {
    "plain": Case(),
    "groups-1": Case(Shape(groups=1)),
    "groups-100000": Case(Shape(groups=100_000)),
    "groups-every-row": Case(Shape(groups=EVERY_ROW)),
    "key-200": Case(Shape(key_width=200)),
    "key-20000": Case(Shape(key_width=20_000)),
    "columns-100": Case(Shape(columns=100)),
    "columns-20000": Case(Shape(columns=20_000)),
    "skew": Case(Shape(groups=EVERY_ROW, hot_percent=90)),
    "ties": Case(Shape(values=1)),
    "sorted": Case(Shape(is_sorted=1)),
    "exponents-20": Case(Shape(exponents=20)),
    "exponents-300": Case(Shape(exponents=300)),
    "memory": Case(memory=0.1),
    "memory-every-row": Case(Shape(groups=EVERY_ROW), memory=0.1),
    "memory-ties": Case(Shape(groups=1, values=1), memory=0.1),
    "card": Case(card=0.1),
    "card-every-row": Case(Shape(groups=EVERY_ROW), card=0.1),
    "card-ties": Case(Shape(groups=1, values=1), card=0.1),
}


@dataclass
class Finding:
    operation: str
    case: str
    command: str
    trouble: str = ""
    seconds: float = 0
    cost: float = 0
    growth: float = 0
    peak_bytes: int = 0
    of_limit: float = 0  # the peak, as a multiple of -S

    @property
    def badness(self) -> float:
        """Above 1 if a goal is missed."""
        shares = (self.cost / FAIR_COST, self.growth / FAIR_GROWTH, self.of_limit / FAIR_PEAK)
        return float("inf") if self.trouble else max(shares)


class Sweep:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder = DataFolder(options.data or options.build / "bench")
        self.stopwatch = Stopwatch(self.folder, options.timeout)
        self.size = round(options.size * 1e6)

    def table(self, shape: Shape, size: int) -> Path:
        """Of about SIZE bytes, and a multiple of 8, so that it also serves as binary words."""
        rows = max(2, size // (shape.key_width + 12 + 9 * shape.columns))
        numbers = [str(n) for n in (rows, shape.groups or 100 * rows, *astuple(shape)[1:])]
        path = self.folder.root / f"shape-{'-'.join(numbers)}.csv"
        if not path.exists():
            unfinished = path.with_suffix(".part")
            with unfinished.open("wb") as out:
                subprocess.run([self.folder.program("shapes"), *numbers], stdout=out, check=True)
                out.write(b"\n" * (-unfinished.stat().st_size % 8))
            unfinished.rename(path)
        return path

    def process(self, operation: str, case: Case, size: int, memory: int) -> Process:
        columns = "v1" if case.shape.columns == 1 else f"v1-v{case.shape.columns}"
        name, *arguments = OPERATIONS[operation].replace("VALUES", columns).split()
        words = [str(self.options.build / name), "--device", self.options.device, *arguments]
        words += ["-S", f"{memory >> 10}K"] if memory else []
        card = round(case.card * CARD_FOR_A_BYTE * 10 * self.size)
        settings = {"GFILTERS_GPU_MEMORY": str(card)} if card else {}
        return Process([*words, str(self.table(case.shape, size))], settings=settings)

    def time(self, process: Process) -> tuple[float, Timing, str]:
        tries = [self.stopwatch.once(process)]
        while len(tries) < self.options.runs and not tries[-1][0].trouble:
            tries.append(self.stopwatch.once(process))
        by_processor = self.options.processor_time
        least = min(t.processor_seconds if by_processor else t.seconds for t, _ in tries)
        return least, *tries[-1]

    def measure(self, operation: str, name: str) -> Finding:
        """The limits are the same at both sizes. The cost is left as seconds for a byte."""
        case, memory = CASES[name], 0
        if case.memory:
            free, _ = self.stopwatch.once(self.process(operation, case, 10 * self.size, 0))
            memory = max(LEAST_MEMORY, round(case.memory * free.peak_bytes))
        large = self.process(operation, case, 10 * self.size, memory)
        settings = [f"{variable}={value}" for variable, value in large.settings.items()]
        finding = Finding(operation, name, shlex.join(settings + large.words))
        finding.seconds, timing, messages = self.time(large)
        if timing.trouble:
            finding.trouble = messages.partition("\n")[0][-60:] or timing.trouble
            return finding
        small, _, _ = self.time(self.process(operation, case, self.size, memory))
        finding.cost = finding.seconds / Path(large.words[-1]).stat().st_size
        finding.growth = finding.seconds / small if small else 0
        finding.peak_bytes = timing.peak_bytes
        finding.of_limit = timing.peak_bytes / memory if memory else 0
        return finding

    def findings(self, operation: str, cases: list[str]) -> list[Finding]:
        print(f"sweep: {operation}", file=sys.stderr, flush=True)
        plain = self.measure(operation, "plain")
        if plain.trouble:
            return [plain]
        found = [self.measure(operation, case) for case in cases if case != "plain"] + [plain]
        for finding in found:
            finding.cost /= plain.cost
        return found


def make_row(finding: Finding) -> report.Row:
    row = {"job": finding.operation, "case": finding.case, "check": finding.trouble}
    for name in ("seconds", "cost", "growth", "of_limit"):
        value = getattr(finding, name)
        row[name.replace("_", " ")] = report.figure(value) if value else ""
    row["peak"] = report.byte_count(finding.peak_bytes) if finding.peak_bytes else ""
    row["command"] = finding.command if finding.badness > 1 else ""
    return row


def matching(names: list[str], patterns: list[str]) -> list[str]:
    chosen = [name for name in names if any(fnmatch.fnmatch(name, p) for p in patterns)]
    return chosen or sys.exit(f"sweep: give some of {', '.join(names)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("operations", nargs="*", default=["*"], help=f"patterns for {', '.join(OPERATIONS)}")
    add("--cases", nargs="+", default=["*"], help=f"patterns for {', '.join(CASES)}")
    add("--build", type=Path, default=Path("build"), metavar="DIR", help="where our commands are")
    add("--data", type=Path, metavar="DIR", help="where inputs are kept; default BUILD/bench")
    add("--size", type=float, default=20, metavar="MB", help="of the smaller inputs (20)")
    add("--device", choices=DEVICES, default="cpu", help="cpu (default) skips the card's cases")
    add("--runs", type=int, default=2, metavar="N", help="a time is the best of N (2)")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for one process (30)")
    add("--processor-time", action="store_true", help="count user and system time, not the clock")
    options = parser.parse_args()
    options.build = options.build.resolve()
    cases = matching(list(CASES), options.cases)
    cases = [case for case in cases if options.device != "cpu" or not CASES[case].card]
    sweep = Sweep(options)
    operations = matching(list(OPERATIONS), options.operations)
    findings = [finding for name in operations for finding in sweep.findings(name, cases)]
    findings.sort(key=lambda finding: -finding.badness)
    headings = ["job", "case", "seconds", "cost", "growth", "peak", "of limit", "check", "command"]
    print("\n".join(report.aligned(report.cells_of(headings, list(map(make_row, findings))))))


if __name__ == "__main__":
    main()
