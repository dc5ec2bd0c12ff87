"""Compares our output with a peer's.

Peers respell numbers and add in doubles, so where the bytes differ, numbers need only be close.
"""

import array
import csv
import filecmp
import io
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from job import Job

Record = TypeVar("Record")
NO_VALUE = {"", "nan", "NaN", "\\N"}


def close(ours: str | float, theirs: str | float) -> bool:
    if {ours, theirs} <= NO_VALUE:
        return True
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-11, abs_tol=1e-5)
    except ValueError:
        return False


def same_row(ours: list[str], theirs: list[str]) -> bool:
    pairs = zip(ours, theirs, strict=True)
    return len(ours) == len(theirs) and all(a == b or close(a, b) for a, b in pairs)


def first_difference(
    ours: Sequence[Record], theirs: Sequence[Record], same: Callable[[Record, Record], bool]
) -> str:
    if len(ours) != len(theirs):
        return f"{len(ours)} records against {len(theirs)}"
    for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        if a != b and not same(a, b):
            return f"record {index} is {a!r:.100} against {b!r:.100}"
    return ""


def read_rows(job: Job, path: Path) -> list[list[str]]:
    text = io.StringIO(path.read_text("latin-1"))
    return list(csv.reader(text, delimiter=job.source.separator))


def by_value(row: list[str]) -> list[tuple[float, str]]:
    """An order of rows that does not depend on how their numbers are spelt."""
    return [(float(cell), "") if cell[:1].isdigit() else (0, cell) for cell in row]


def difference(job: Job, ours: Path, theirs: Path) -> str:
    """Empty if the answers agree."""
    filecmp.clear_cache()
    if filecmp.cmp(ours, theirs, shallow=False):
        return ""
    if job.result:
        if ours.stat().st_size != theirs.stat().st_size:
            return f"{ours.stat().st_size} bytes against {theirs.stat().st_size}"
        a, b = (array.array(job.result, path.read_bytes()) for path in (ours, theirs))
        return first_difference(a, b, close if job.result == "d" else operator.eq)
    our_rows, their_rows = read_rows(job, ours), read_rows(job, theirs)
    if job.source.header:
        header = [name for name, _ in job.source.columns]  # GNU sort sorts it among the rows
        our_rows, their_rows = our_rows[1:], [row for row in their_rows if row != header]
    if job.ties:
        runs = itertools.groupby(their_rows, operator.itemgetter(*job.ties))
        their_rows = [row for _, run in runs for row in sorted(run, key=lambda r: int(r[0]))]
    if job.any_order:
        our_rows.sort(key=by_value)
        their_rows.sort(key=by_value)
    return first_difference(our_rows, their_rows, same_row)
