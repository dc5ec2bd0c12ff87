"""gscan's windows. SQLite's window functions say which records each result is made of, and
operations.py says what they come to.

usage: windows.py FAMILY COUNT
"""

import math
import sqlite3
import struct
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from driver import Case, check_family
from model import IDENTITIES
from operations import Column, Task, aggregate
from values import Cell, Extreme, Unspecified, nearest_double, parse_number, show_number

X, Y, NOTE = Column("x", 0), Column("y", 1), Column("note", 2)
IN_ANY_WINDOW = [
    *(Task(name, X) for name in ("sum", "mean", "min", "max", "count", "first", "last")),
    *(Task(name, Y) for name in ("sum", "var", "sd", "pvar", "and", "or", "xor")),
    *(Task(name, NOTE, as_text=True) for name in ("min", "max", "first", "last")),
    Task("count"),
]
IN_WHOLE_GROUPS = [
    *(Task(name, Y) for name in ("median", "p90", "iqr", "mad", "skew", "argmin", "argmax")),
    *(Task(name, NOTE, as_text=True) for name in ("mode", "list", "distinct")),
    Task("offset"),
]


@dataclass
class Window:
    """`kind` is "running", "window", "range" or "whole". Keys and `width` count hundredths."""

    kind: str
    width: int
    grouped: bool
    order: str | None  # "ASC" or "DESC"
    backward: bool
    exclusive: bool
    min_count: int

    def over(self, frame=""):
        """Missing keys come last, and -r turns everything round."""
        turn = {"ASC": "DESC", "DESC": "ASC"} if self.backward else {"ASC": "ASC", "DESC": "DESC"}
        nulls = "FIRST" if self.backward else "LAST"
        keys = [f"t {turn[self.order]} NULLS {nulls}"] if self.order else []
        if not frame.startswith("RANGE"):
            keys.append(f"n {turn['ASC']}")
        return f"OVER ({'PARTITION BY g' * self.grouped} ORDER BY {', '.join(keys)} {frame})"

    def frame(self):
        end = "1 PRECEDING" if self.exclusive else "CURRENT ROW"
        return {
            "running": f"ROWS BETWEEN UNBOUNDED PRECEDING AND {end}",
            "window": f"ROWS BETWEEN {self.width - 1 + self.exclusive} PRECEDING AND {end}",
            "range": f"RANGE BETWEEN {self.width - 1} PRECEDING AND CURRENT ROW",
            "whole": "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        }[self.kind]

    def options(self, group, key, width):
        words = ["-G", group] * self.grouped + ["-r"] * self.backward + ["-x"] * self.exclusive
        words += ["-k", key + ":r" * (self.order == "DESC")] * bool(self.order)
        words += [f"--min-count={self.min_count}"] * bool(self.min_count)
        by_kind = {"window": f"--window={self.width}", "range": f"--range={width}"}
        return words + [by_kind.get(self.kind, "--whole")] * (self.kind != "running")


def random_window(rng, size):
    kind = rng.choice(("running", "window", "window", "range", "whole"))
    width = rng.choice((1, 2, 7, 8, 9, 20, 70, size + 1)) * (
        rng.choice((1, 50)) if kind == "range" else 1
    )
    order = rng.choice(("ASC", "ASC", "DESC", *[None] * 4 * (kind != "range")))
    backward, exclusive = (kind != "whole" and rng.random() < 0.25 for _ in range(2))
    min_count = rng.choice((0, 0, 0, 1, min(3, width)))
    return Window(kind, width, rng.random() < 0.75, order, backward, exclusive, min_count)


def random_places(rng, size):
    """A group and a key for each record: one huge group, a group for each, ties and gaps."""
    groups = rng.choice((1, 3, 12, size, 100 * size)) + 1
    spread, gaps = rng.choice((3, size, 100 * size)) + 1, rng.choice((0, 0, 0.1))
    run = rng.choice((0, 0, 25))  # records that mostly share a group
    return [
        (
            rng.choice((n // run % groups,) * 20 + (0,))
            if run
            else rng.choice((0, rng.randrange(groups), rng.randrange(groups))),
            None if rng.random() < gaps else rng.randrange(-spread, spread),
        )
        for n in range(size)
    ]


def solve(window, places, shifts):
    """For each kept record, the records of its frame in their order, and those of its shifts."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE records (n, g, t)")
    database.executemany("INSERT INTO records VALUES (?, ?, ?)", [(n, *at) for n, at in places])
    wanted = [f"row_number() {window.over()}", f"group_concat(n) {window.over(window.frame())}"]
    wanted += [f"{name}(n, {distance}) {window.over()}" for name, distance in shifts]
    found = database.execute(f"SELECT n, {', '.join(wanted)} FROM records ORDER BY n").fetchall()
    rank = {n: place for n, place, *_ in found}
    for n, place, listed, *shifted in found:
        frame = sorted(map(int, listed.split(",")) if listed else (), key=rank.get)
        yield n, [m for m in frame if not window.exclusive or rank[m] < place], shifted


def result_of(window, task, members):
    if sum(bool(task.term(row)) for _, row in members) < window.min_count:
        return None
    result = aggregate(task, members)
    return IDENTITIES.get(task.operation) if result is None and window.exclusive else result


def random_shifts(rng, window):
    count = rng.choice((0, 0, 1, 2)) * (window.kind != "whole")
    return [(rng.choice(("lag", "lag", "lead")), rng.choice((1, 2, 9, 40))) for _ in range(count)]


def random_cells(rng, size):
    """x may be huge, tiny or infinite; y is a whole number; notes may be long."""
    odd = rng.choice(((), (), ("inf",), ("1e300", "1e-30", "-12345678901234567890.5"), ("NA",)))
    gaps = rng.choice((0, 0.1, 0.7))
    for _ in range(size):
        x = rng.choice((f"{rng.randint(-999, 999) / 100:.2f}", f"{rng.randint(0, 9)}", "05.0"))
        x = rng.choice(odd) if odd and rng.random() < 0.02 else x
        note = rng.choice(("a", "b", "a longer note than most ")) + str(rng.randrange(9))
        texts = ("" if rng.random() < gaps else text for text in (x, str(rng.randrange(40)), note))
        yield tuple(Cell(text, text or None, parse_number(text)) for text in texts)


def shown(result, precision):
    if isinstance(result, Extreme):
        return result.cell.raw if precision is None else show_number(result.cell.number, precision)
    if isinstance(result, Cell):
        return result.raw
    if result is None or isinstance(result, str | int):
        return "" if result is None else str(result)
    return show_number(result, precision)


def spelling_of_keys(rng, window):
    """How a key is written, and then the width of --range."""

    def number(t):
        return str(Decimal(t).scaleb(-2))

    def iso(t):
        time = datetime.fromtimestamp(1700000000 + t // 100, UTC)
        return f"{time:%Y-%m-%dT%H:%M:%S}.{t % 100:02}"

    return rng.choice(
        (
            (number, number(window.width)),
            (iso, f"{10 * window.width}ms"),
            (lambda t: str(1700000000 + 3600 * t), f"{window.width}h"),
        )
    )


def request(task):
    operand = f":{task.operand.name}{':s' * task.as_text}" if task.operand else ""
    return task.operation + operand


def text_case(rng):
    size = rng.choice((0, 1, 30, 150, 400))
    window, rows = random_window(rng, size), list(random_cells(rng, size))
    places, shifts = random_places(rng, size), random_shifts(rng, window)
    tasks = rng.sample(IN_ANY_WINDOW, rng.randint(1, 3))
    tasks += [Task("sum", X)] * (tasks == [Task("count")])  # or there would be no column
    if window.kind == "whole":
        tasks += rng.sample(IN_WHOLE_GROUPS, rng.randint(0, 2))
    spell, width = spelling_of_keys(rng, window)
    precision, filters, has_stage = (
        rng.choice((None, None, 1)),
        rng.random() < 0.3,
        rng.random() < 0.3,
    )
    shifted = rng.choice((X, NOTE))

    lines = [
        "\t".join((*(cell.raw for cell in row), f"g{g}", "" if t is None else spell(t), str(n % 3)))
        for n, (row, (g, t)) in enumerate(zip(rows, places, strict=True))
    ]
    requests = [*map(request, tasks), *(f"{name}{by}:{shifted.name}" for name, by in shifts)]
    names = [f"r{k}" for k in range(len(requests))]
    command = ["gscan", "--tsv", *window.options("g", "t", width)]
    command += [f"-a{text}={name}" for text, name in zip(requests, names, strict=True)]
    command += [f"-p{precision}"] * (precision is not None) + ["--where=third > 0"] * filters
    if has_stage:
        command += ["-amean:y=m", "-a(m * 2 - y)=twice", "--having=m > 15", "--select"]
        command.append(",".join(["g", *names, "twice"]))

    header = "x\ty\tnote\tg\tt\tthird"
    expected = ["\t".join(["g", *names, "twice"] if has_stage else [header, *names])]
    kept = [(n, at) for n, at in enumerate(places) if n % 3 or not filters]
    for n, frame, others in solve(window, kept, shifts):
        members = [(m, rows[m]) for m in frame]
        cells = [shown(result_of(window, task, members), precision) for task in tasks]
        cells += ["" if m is None else rows[m][shifted.index].raw for m in others]
        if not has_stage:
            expected.append("\t".join([lines[n], *cells]))
        elif (mean := result_of(window, Task("mean", Y), members)) is not None and mean > 15:
            y = Y.number(rows[n])
            twice = None if y is None else nearest_double(mean) * 2 - float(y)
            expected.append("\t".join([f"g{places[n][0]}", *cells, shown(twice, precision)]))
    return Case(command, [as_file([header, *lines])], as_file(expected))


def as_file(lines):
    return "".join(line + "\n" for line in lines).encode()


def text(rng):
    while True:
        try:
            return text_case(rng)
        except Unspecified:
            continue


def as_double(result):
    result = result.cell if isinstance(result, Extreme) else result
    result = result.number if isinstance(result, Cell) else result
    return math.nan if result is None else nearest_double(result)


def binary(rng):
    """Records of a group, a key and a double, whose sums only exact arithmetic gets right."""
    size = rng.choice((1, 30, 300))
    window = random_window(rng, size)
    places = [(g, t or 0) for g, t in random_places(rng, size)]
    values = [rng.choice((rng.random(), rng.random() * 1e20, -0.1, math.nan)) for _ in places]
    rows = [(Cell("", None, None) if math.isnan(x) else Cell("", "", x),) for x in values]
    names = ["sum", "mean", "var", "first", "last", *["min", "max"] * (not window.exclusive)]
    tasks = [Task(name, Column("3", 0, "f64")) for name in rng.sample(names, 2)]
    shifts = random_shifts(rng, window)
    command = ["gscan", "-Bu32,i64,f64", "--only", *window.options("1", "2", window.width)]
    command += [f"-a{request(task)}" for task in tasks] + [f"-a{name}{by}:3" for name, by in shifts]
    expected = []
    for _, frame, others in solve(window, list(enumerate(places)), shifts):
        members = [(m, rows[m]) for m in frame]
        expected += [as_double(result_of(window, task, members)) for task in tasks]
        expected += [math.nan if m is None else values[m] for m in others]
    data = b"".join(struct.pack("<Iqd", *at, x) for at, x in zip(places, values, strict=True))
    return Case(command, [data], struct.pack(f"<{len(expected)}d", *expected), is_binary=True)


check_family(text, binary)
