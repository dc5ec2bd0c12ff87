"""Random packed records of every type, and how results are packed."""

import math
import struct
from dataclasses import dataclass, field
from decimal import Decimal

from operations import BITWISE, Column
from text_tables import POOL_SIZE, in_runs
from values import Cell, Extreme, Trouble, nearest_double

INTEGER_TYPES = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
FLOAT_TYPES = ["f16", "bf16", "f32", "f64"]
NUMBER_TYPES = INTEGER_TYPES + FLOAT_TYPES
FLOAT_FORMATS = {"f16": "<e", "bf16": "<f", "f32": "<f", "f64": "<d"}
COUNTS = {"count", "nunique", "argmin", "argmax", "offset", "index"}


def width_of(kind):
    return int(kind.lstrip("biuf"))


def range_of(kind):
    width = width_of(kind)
    return (0, 2**width - 1) if kind[0] == "u" else (-(2 ** (width - 1)), 2 ** (width - 1) - 1)


def pack(kind, number):
    """A bf16 is cut from an f32, not rounded."""
    if kind in FLOAT_TYPES:
        data = struct.pack(FLOAT_FORMATS[kind], number)[-width_of(kind) // 8 :]
    else:
        low, high = range_of(kind)
        if not low <= number <= high:
            raise Trouble
        data = int(number).to_bytes(width_of(kind) // 8, "little", signed=low < 0)
    return data.decode("latin-1")


def cell_of(kind, number):
    raw = pack(kind, number)
    if kind in INTEGER_TYPES:
        return Cell(raw, raw, Decimal(number))
    data = raw.encode("latin-1")
    (number,) = struct.unpack(FLOAT_FORMATS[kind], b"\0\0" + data if kind == "bf16" else data)
    if math.isnan(number):
        return Cell(raw, None, None)
    return Cell(raw, raw if number else pack(kind, 0.0), number)


@dataclass
class Slot:
    """What decides an output column's type, and its value where text would be empty."""

    operation: str
    operand: Column | None = None
    exclusive: bool = False

    def type(self):
        kind = self.operand and self.operand.type
        if self.operation in COUNTS or self.operation == "whole rank":
            return "u64"
        if self.operation in ("key", "min", "max", "first", "last", "mode", *BITWISE):
            return kind
        if self.operation == "sum" and kind in INTEGER_TYPES:
            return kind[0] + "64"
        return "i64" if self.operation == "delta" and kind in INTEGER_TYPES else "f64"

    def empty(self, row):
        kind = self.type()
        if kind in FLOAT_TYPES:
            limits = {"min": math.inf, "max": -math.inf} if self.exclusive else {}
            return limits.get(self.operation, math.nan)
        if self.operation in ("argmin", "argmax"):
            raise Trouble  # every u64 is an index, so none can mean "no value"
        if self.operation == "delta":
            return self.operand.number(row)
        low, high = range_of(kind)
        return {"min": high, "max": low}.get(self.operation, 0)

    def pack(self, result, row):
        if isinstance(result, Extreme):
            result = result.cell
        if isinstance(result, Cell):
            return result.raw
        kind = self.type()
        if result is None:
            result = self.empty(row)
        elif kind in FLOAT_TYPES:
            result = nearest_double(result) + 0.0  # never -0
        elif self.operation == "and" and kind[0] == "u":
            result = int(result) & range_of(kind)[1]
        return pack(kind, result)


@dataclass
class BinaryTable:
    options: list = field(default_factory=list)
    columns: dict = field(default_factory=dict)
    rows: list = field(default_factory=list)
    is_binary = True
    is_lines = False
    mark = "."

    def refer(self, column):
        return str(column.index + 1)

    def constant(self, text, task):
        return cell_of(task.operand.type if task.operand else "u64", int(text))

    def record(self, row):
        return "".join(cell.raw for cell in row)

    def heading(self, _titles, _keeps_record):
        return ""

    def line(self, row, results, slots, precision=None, source=None):
        packed = (slot.pack(result, source) for slot, result in zip(slots, results, strict=True))
        return self.record(row or ()) + "".join(packed)

    def file(self, _rng, rows):
        return "".join(map(self.record, rows))


def random_cells(rng, kind, count, extremes=False):
    """Cells of one type. With `extremes`, integers span their type and floats include infinities;
    without, sums of 100,000 stay within 64 bits."""
    if kind in INTEGER_TYPES:
        low, high = range_of(kind)
        most = high if extremes else min(high, rng.choice((9, 2**20, 2**44)))
        least = max(low, -most - 1)
        numbers = [rng.randint(least, most) for _ in range(count)] + [least, most, 0]
    elif kind in FLOAT_TYPES:
        lowest, highest = {"f16": (-26, 15), "f64": (-1076, 400)}.get(kind, (-151, 127))
        lowest, highest = rng.choice(((lowest, highest), (-3, 9), (lowest, lowest + 9)))
        numbers = [
            math.ldexp(rng.uniform(-1, 1), rng.randint(lowest, highest)) for _ in range(count)
        ]
        numbers += [-number for number in numbers[: count // 4]] + [0.0, -0.0]
        numbers += [math.nan, -math.nan] * rng.choice((0, 1, count // 4))
        numbers += [math.inf, -math.inf] * extremes
    else:
        texts = ("".join(rng.choices('\0 \n"a\x80\xff', k=width_of(kind))) for _ in range(count))
        return [Cell(text, text, None) for text in texts]
    return [cell_of(kind, number) for number in numbers]


def random_table(rng, row_count, key_count, turn):
    """The columns of a text table that binary has a use for. Successive turns give x each type."""
    size = min(row_count + 1, POOL_SIZE)
    run_length = rng.choice((1, 1, 3, 40))
    key_types = ["i32", "u64", "f64", "b10"] if key_count > 200 else [*NUMBER_TYPES, "b3", "b17"]
    types = {
        "id": "u32",
        "key": rng.choice(key_types),
        "code": rng.choice(NUMBER_TYPES),
        "x": NUMBER_TYPES[turn % len(NUMBER_TYPES)],
        "y": rng.choice(NUMBER_TYPES),
        "z": rng.choice(NUMBER_TYPES),
        "bits": rng.choice(INTEGER_TYPES),
        "flag": rng.choice(NUMBER_TYPES),
        "word": rng.choice(NUMBER_TYPES),
    }

    def pool(name, count, extremes=False):
        return random_cells(rng, types[name], count, extremes)

    flags = [cell_of(types["flag"], n) for n in [0] * rng.choice((1, 8, 200)) + [1, 2]]
    cells = {
        "id": [cell_of("u32", n) for n in range(row_count)],
        "key": in_runs(rng, pool("key", key_count, True), row_count, run_length),
        "code": in_runs(rng, pool("code", 2, True), row_count, run_length * 2),
        "x": rng.choices(pool("x", size), k=row_count),
        "y": rng.choices(pool("y", size), k=row_count),
        "z": rng.choices(pool("z", size, True), k=row_count),
        "bits": rng.choices(pool("bits", size, True), k=row_count),
        "flag": rng.choices(flags, k=row_count),
        "word": rng.choices(pool("word", 4), k=row_count),
    }
    names = rng.sample(sorted(cells), len(cells))
    return BinaryTable(
        options=["-B", ",".join(types[name] for name in names)],
        columns={name: Column(name, index, types[name]) for index, name in enumerate(names)},
        rows=list(zip(*(cells[name] for name in names), strict=True)),
    )
