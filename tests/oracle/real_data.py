"""real_data.py oui|flights FILE: all four commands on a real file, read here by Python's csv."""

import csv
import functools
import sys
from decimal import Decimal
from pathlib import Path

from driver import Case, check_named
from jobs import Rank, Reduce, Scan, Sort
from model import Key, group_key
from operations import Column, Constant, Expression, Task
from text_tables import TextTable
from values import Cell


class RealTable(TextTable):
    """Holds the named columns only; a row's last cell is the whole record."""

    def __init__(self, path, names, line_end):
        super().__init__(line_end=line_end)
        self.columns = {name: Column(name, index) for index, name in enumerate(names)}
        records = read_records(path)
        self.header, titles = next(records)
        places = [titles.index(name) for name in names]
        cell = functools.cache(self.cell)
        self.rows = [
            (*[cell(value_of(fields[place], raw)) for place in places], Cell(raw, None, None))
            for raw, fields in records
        ]

    def record(self, row):
        return row[-1].raw

    def heading(self, titles, keeps_record):
        return ",".join([self.header] * keeps_record + titles) + self.line_end


def read_records(path):
    """Yields each record as it stands, without its line end, and its fields."""
    with open(path, encoding="latin-1", newline="") as file:
        lines = file.readlines()
    reader, start = csv.reader(lines), 0
    for fields in reader:
        yield "".join(lines[start : reader.line_num]).rstrip("\r\n"), fields
        start = reader.line_num


def value_of(field, record):
    """Spaces around a field count only inside quotes, which the csv module does not report."""
    trimmed = field.strip(" ")
    return field if trimmed != field and '"' + field.replace('"', '""') + '"' in record else trimmed


def oui_jobs(path):
    table = RealTable(path, ["Assignment", "Organization Name", "Organization Address"], "\r\n")
    assignment, name, address = table.columns.values()
    by_name = [group_key(name)]
    yield Sort(table, keys=[Key(address, "s"), Key(assignment, "sr")])
    yield Sort(table, keys=[Key(name, "sf")], unique=True, count=True)
    tasks = [Task("count"), Task("nunique", assignment), Task("max", assignment, as_text=True)]
    yield Reduce(table, by_name, tasks=[*tasks, Task("mode", address), Task("last", address)])
    yield Scan(table, by_name, tasks=[Task("count"), Task("first", address)])
    yield Rank(table, by_name, keys=[Key(assignment, "s")], methods=["ordinal", "cume"])


def flights_jobs(path):
    names = ["carrier", "tailnum", "dest", "dep_delay", "arr_delay", "distance"]
    table = RealTable(path, names, "\n")
    carrier, tailnum, dest, departure, arrival, distance = table.columns.values()
    kilometres = Expression("*", [distance, Constant(Decimal("1.609"))])
    yield Sort(table, keys=[Key(dest), Key(arrival, "nr")])
    tasks = [Task(operation, arrival) for operation in ("count", "mean", "sd", "p99", "max")]
    yield Reduce(table, [group_key(carrier), group_key(dest)], tasks=tasks, order="key")
    tasks = [Task("sum", departure), Task("sum", kilometres, name="km")]
    yield Scan(table, [group_key(tailnum)], tasks=tasks)
    yield Rank(table, [group_key(carrier)], keys=[Key(departure, "r")], methods=["min", "dense"])


def cases(name, path):
    data = Path(path).read_bytes()
    for n, job in enumerate({"oui": oui_jobs, "flights": flights_jobs}[name](path)):
        yield (
            f"{name}, job {n}",
            Case(job.command(), [data], "".join(job.output()).encode("latin-1")),
        )


if __name__ == "__main__":
    check_named(cases(*sys.argv[1:]))
