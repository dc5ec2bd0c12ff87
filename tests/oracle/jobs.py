"""A job for each command: its command line, and the output that the model gives."""

import itertools
from dataclasses import dataclass, field, replace

import model
from binary_tables import Slot
from operations import COMPARISONS, Column, Constant, Task

PRECEDENCE = {**dict.fromkeys(COMPARISONS, 0), "+": 1, "-": 1, "*": 2, "/": 2}


def spell_expression(table, node, context=0):
    """With only the parentheses that precedence needs, so that the parser's is tested."""
    if isinstance(node, Column):
        name = table.refer(node)
        return "$" + name if name.isdigit() else name
    if isinstance(node, Constant):
        return str(node.value)
    if node.symbol == "neg":
        return f"(-{spell_expression(table, node.arguments[0], 3)})"
    if node.symbol in ("abs", "sqrt"):
        return f"{node.symbol}({spell_expression(table, node.arguments[0])})"
    level = PRECEDENCE[node.symbol]
    left = spell_expression(table, node.arguments[0], max(level, 1))
    text = f"{left}{node.symbol}{spell_expression(table, node.arguments[1], level + 1)}"
    return f"({text})" if level < context else text


def task_options(table, tasks):
    """Neighbouring tasks on one operand share an -a."""

    def spell(operand):
        if isinstance(operand, Column):
            return table.refer(operand)
        return f"({spell_expression(table, operand)})"

    def suffix(task):
        operand = ":" + spell(task.operand) + ":s" * task.as_text if task.operand else ""
        if task.partner:
            operand += "," + spell(task.partner)
        return operand + (f"={task.name}" if task.name else "")

    options = []
    for shared, alike in itertools.groupby(tasks, suffix):
        options += ["-a", ",".join(task.operation for task in alike) + shared]
    return options


def flags(**named):
    """flags(only=True, limit=3, top=None) is --only --limit=3."""
    return [
        "--" + name.replace("_", "-") + ("" if value is True else f"={value}")
        for name, value in named.items()
        if value is not None and value is not False
    ]


@dataclass
class Job:
    table: object
    groups: list = field(default_factory=list)
    precision: int | None = None
    streams = False  # whether output before a fault is promised

    def common_options(self):
        names = [
            self.table.refer(key.column) + ":n" * ("n" in key.modifiers) for key in self.groups
        ]
        grouping = ["-G", ",".join(names)] if names else []
        return self.table.options + grouping + flags(precision=self.precision)


@dataclass
class Scan(Job):
    tasks: list[Task] = field(default_factory=list)
    exclusive: bool = False
    backward: bool = False
    runs: bool = False
    only: bool = False
    reset: Column | None = None
    initial: str | None = None

    @property
    def streams(self):
        return not self.backward

    def command(self):
        return [
            "gscan",
            *self.common_options(),
            *task_options(self.table, self.tasks),
            *["-r"] * self.backward,
            *flags(exclusive=self.exclusive, runs=self.runs, only=self.only, init=self.initial),
            *flags(reset=self.reset and self.table.refer(self.reset)),
        ]

    def output(self):
        table, tasks = self.table, self.tasks
        yield table.heading([task.title() for task in tasks], not self.only)
        initial = self.initial and [table.constant(self.initial, task) for task in tasks]
        rows = table.rows[::-1] if self.backward else table.rows
        answer = model.scan(
            rows, tasks, self.groups, self.exclusive, self.runs, self.reset, initial
        )
        if self.backward:
            answer = reversed(list(answer))
        slots = [Slot(task.operation, task.operand, self.exclusive) for task in tasks]
        for row, results in zip(table.rows, answer, strict=True):
            yield table.line(None if self.only else row, results, slots, self.precision, row)


@dataclass
class Reduce(Job):
    tasks: list[Task] = field(default_factory=list)
    runs: bool = False
    order: str | None = None
    top: int | None = None

    def command(self):
        return [
            "greduce-by-key",
            *self.common_options(),
            *task_options(self.table, self.tasks),
            *["-f"] * any("f" in key.modifiers for key in self.groups),
            *flags(runs=self.runs, order=self.order, top=self.top),
        ]

    def output(self):
        table, tasks = self.table, self.tasks
        columns = [key.column for key in self.groups]
        yield table.heading([c.name for c in columns] + [task.title() for task in tasks], False)
        slots = [Slot("key", column) for column in columns]
        slots += [Slot(task.operation, task.operand) for task in tasks]
        for first, results in model.reduce(
            table.rows, tasks, self.groups, self.runs, self.order == "key", self.top, table.mark
        ):
            keys = [first[column.index] for column in columns]
            yield table.line(None, keys + results, slots, self.precision)


@dataclass
class Ordered(Job):
    keys: list = field(default_factory=list)
    reverse: bool = False
    limit: int | None = None

    def key_options(self):
        options = ["-r"] * self.reverse + flags(limit=self.limit)
        for key in self.keys:
            options += [
                "-k",
                self.table.refer(key.column) + (key.modifiers and ":" + key.modifiers),
            ]
            options += flags(bits=key.bits and "{}:{}".format(*key.bits))
        if any("t" in key.modifiers for key in self.keys):
            options += ["--time-format", model.TIME_FORMAT]
        return options

    def directed_keys(self, **changes):
        return [
            replace(key, modifiers=key.modifiers + "r" * self.reverse, **changes)
            for key in self.keys
        ]


@dataclass
class Sort(Ordered):
    unique: bool = False
    count: bool = False
    keep: str | None = None
    index: bool = False

    def command(self):
        return [
            "gsort",
            *self.common_options(),
            *self.key_options(),
            *["-u"] * self.unique,
            *flags(count=self.count, keep=self.keep, index=self.index),
        ]

    def order(self, rows):
        keys = self.directed_keys(by_spelling=self.unique)
        return model.sort(rows, keys, self.groups, self.unique, self.keep == "last", self.limit)

    def output(self):
        table = self.table
        titles = ["index"] * self.index + ["count"] * self.count
        slots = [Slot(title) for title in titles]
        yield table.heading(titles, not self.index)
        for index, count in self.order(table.rows):
            results = [index] * self.index + [count] * self.count
            yield table.line(None if self.index else table.rows[index], results, slots)


@dataclass
class Rank(Ordered):
    methods: list[str] = field(default_factory=list)
    only: bool = False

    def command(self):
        methods = ["-a", ",".join(self.methods)] * (self.methods != ["min"])
        options = self.common_options() + self.key_options() + methods + flags(only=self.only)
        return ["grank", *options]

    def output(self):
        table, methods = self.table, self.methods
        yield table.heading(["rank" if m == "min" else f"rank_{m}" for m in methods], not self.only)
        keys = self.directed_keys()
        for key in keys:
            if not set(key.modifiers) & set("st"):
                key.modifiers += "n"
        fractional = ("average", "percent", "cume")
        slots = [Slot(method if method in fractional else "whole rank") for method in methods]
        answer = model.rank(table.rows, keys, methods, self.groups)
        for row, ranks in zip(table.rows, answer, strict=True):
            if self.limit is None or (ranks[0] is not None and ranks[0] <= self.limit):
                yield table.line(None if self.only else row, ranks, slots, self.precision)
