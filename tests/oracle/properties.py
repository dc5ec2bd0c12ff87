"""Seeded random jobs, checked against the model.

GFILTERS_TEST_ROUNDS multiplies the number of cases, and GFILTERS_TEST_SEED gives other ones.
"""

import argparse
import itertools
import random
from decimal import Decimal

import binary_tables
import model
import text_tables
from driver import SEED, Case, check_all, in_all_rounds
from jobs import Rank, Reduce, Scan, Sort
from model import Key, group_key
from operations import BITWISE, COMPARISONS, SPREADS, Constant, Expression, Task
from text_tables import add_bare_rows
from values import Trouble, Unspecified, is_missing_word

ROW_COUNTS = (1, 2, 7, 33, 33, 60, 60, 130, 130, 257, 257, 257, 1025, 1025, 3000, 9000)
LARGE = 50_000  # from here a job has few tasks, and no option that leaves rows or groups out
LONGEST_PRODUCT = 300


def chance(rng, share):
    return rng.random() < share


def maybe(rng, share, *choices):
    return rng.choice(choices) if chance(rng, share) else None


def is_large(table):
    return len(table.rows) >= LARGE


def random_expression(rng, table, depth=3):
    if depth == 0 or (depth < 3 and chance(rng, 0.3)):
        constant = Constant(Decimal(rng.choice(("2", "10", "0.5", "1.10", "1000000007"))))
        return rng.choice([table.columns[name] for name in ("x", "y", "factor", "id")] + [constant])
    left, right = (random_expression(rng, table, depth - 1) for _ in range(2))
    symbol = rng.choice([*"++--**/", "abs", "sqrt", "neg", rng.choice(sorted(COMPARISONS))])
    if symbol == "sqrt":
        return Expression(symbol, [Expression("abs", [left])])
    if symbol in ("abs", "neg"):
        return Expression(symbol, [left])
    if symbol == "/" and chance(rng, 0.9):
        right = Expression("+", [Expression("abs", [right]), Constant(Decimal(3))])
    return Expression(symbol, [left, right])


def names_a_column(node):
    if isinstance(node, Expression):
        return any(map(names_a_column, node.arguments))
    return not isinstance(node, Constant)


def random_operand(rng, table):
    """A command that names no column would read its input as lines."""
    while not names_a_column(expression := random_expression(rng, table)):
        pass
    return expression


def random_tasks(rng, table, numeric, textual, precision):
    """Most of the operations at once: `numeric` take finite numbers and `textual` anything."""
    columns = table.columns
    tasks = [Task("count")]
    tasks += [Task(operation, columns["x"]) for operation in numeric]
    tasks += [Task(operation, columns["y"]) for operation in rng.sample(numeric, 3) + textual[:2]]
    words = (row[columns["word"].index].text for row in table.rows if row)
    is_ambiguous = not table.is_binary and any(map(is_missing_word, words))
    tasks += [Task(operation, columns["word"], as_text=is_ambiguous) for operation in textual]
    tasks += [Task(operation, columns["z"]) for operation in ("min", "max")]
    if chance(rng, 0.2) and not is_large(table):
        tasks += [Task(operation, columns["z"]) for operation in ("sum", "mean")]
    if precision is None:
        tasks += [Task(operation, columns["bits"]) for operation in BITWISE]
    if not table.is_binary:
        tasks += [Task(operation, columns["word"], as_text=True) for operation in ("min", "max")]
        if len(table.rows) < LONGEST_PRODUCT:
            tasks.append(Task("prod", columns["factor"]))
        for name in ("e1", "e2", "e3"):
            operation = rng.choice(("sum", rng.choice(numeric)))
            tasks.append(Task(operation, random_operand(rng, table), name=name))
    count = 4 if is_large(table) else rng.choice((1, 3, len(tasks), len(tasks) - 3))
    return [tasks[n] for n in sorted(rng.sample(range(len(tasks)), count))]


def random_groups(rng, table):
    choices = [["key"], ["key"], ["key"], ["key", "code"], ["code", "key"], ["code"], []]
    names = ["key"] if is_large(table) else rng.choice(choices)
    return [group_key(table.columns[name]) for name in names]


def random_precision(rng, table):
    return None if table.is_binary else maybe(rng, 0.2, 0, 1, 2, 2, 6, 20)


def random_scan(rng, table):
    add_bare_rows(rng, table)
    job = Scan(table, random_groups(rng, table), random_precision(rng, table))
    job.exclusive, job.backward, job.only = chance(rng, 0.35), chance(rng, 0.25), chance(rng, 0.2)
    job.runs = bool(job.groups) and not is_large(table) and chance(rng, 0.3)
    job.reset = maybe(rng, 0.3, table.columns["flag"])
    job.initial = maybe(rng, 0.25, "0", "5", "100")
    numeric = ["sum", "min", "max", "mean"] + ["delta"] * (not job.exclusive)
    job.tasks = random_tasks(rng, table, numeric, ["first", "last", "count"], job.precision)
    if not any(task.operand for task in job.tasks):  # or the results would replace the records
        job.tasks.append(Task("sum", table.columns["x"]))
    return job


def random_reduce(rng, table):
    add_bare_rows(rng, table)
    job = Reduce(table, random_groups(rng, table), random_precision(rng, table))
    job.runs = bool(job.groups) and not is_large(table) and chance(rng, 0.3)
    job.order = maybe(rng, 0.5, "key", "key", "first") if job.groups and not job.runs else None
    if job.groups and not table.is_binary and not is_large(table):
        if chance(rng, 0.2):
            job.groups.append(group_key(table.columns["level"], "n"))
        elif job.order != "key" and chance(rng, 0.3):
            job.groups = [group_key(key.column, "sf") for key in job.groups]
    numeric = ["sum", "min", "max", "mean", "var", "sd", "median", "argmin", "argmax"]
    numeric += rng.sample(["p0", "p1", "p25", "p33.3", "p90", "p99", "p99.99", "p100"], 2)
    textual = ["first", "last", "count", "mode"] + ["list"] * (not table.is_binary)
    job.tasks = random_tasks(rng, table, numeric, textual, job.precision)
    if chance(rng, 0.6):
        never_missing = [
            column
            for column in table.columns.values()
            if all(row[column.index].text is not None for row in table.rows if row)
        ]
        job.tasks += [
            Task("nunique", rng.choice(never_missing), as_text=not table.is_binary),
            Task("offset"),
        ]
    can_top = job.groups and not job.runs and job.precision is None and not is_large(table)
    if can_top and chance(rng, 0.25):
        job.top = rng.choice((1, 3, 50))
        operation = rng.choice(("count", "sum", "max", "mean"))
        job.tasks.insert(0, Task(operation, table.columns["y"], name="first_result"))
    return job


def random_statistics(rng, table):
    job, columns = random_reduce(rng, table), table.columns
    x, y = columns["x"], columns["y"]
    numeric = ["pvar", "psd", "skew", "kurt", "iqr", "mad"]
    tasks = [Task(operation, operand) for operand in (x, y) for operation in numeric]
    for first, second in ((x, y), (y, y), (columns["bits"], x)):
        tasks += [Task(operation, first, partner=second) for operation in ("cov", "corr")]
    if not table.is_binary:
        tasks += [Task("distinct", columns["word"], as_text=True), Task("distinct", y)]
        one, other = random_operand(rng, table), random_operand(rng, table)
        third = Expression("/", [y, Constant(Decimal(3))])
        tasks.append(Task(rng.choice(numeric), one, name="e1"))
        tasks.append(Task("corr", one, name="e2", partner=other))
        tasks.append(Task("cov", x, name="e3", partner=third))
    job.tasks = job.tasks[:2] + rng.sample(tasks, rng.choice((1, 8, len(tasks))))
    if job.top:
        job.tasks[0] = Task(rng.choice(numeric), y, name="first_result")
    return job


def random_spreads(rng, table):
    job = random_scan(rng, table)
    job.tasks = [Task(operation, table.columns[rng.choice("xy")]) for operation in SPREADS]
    return job


def random_keys(rng, table, modifiers_of):
    names = [name for name in modifiers_of if name in table.columns]
    keys = [
        Key(table.columns[name], rng.choice(modifiers_of[name]) + "r" * chance(rng, 0.35))
        for name in rng.sample(names, rng.choice((1, 1, 2, 3)))
    ]
    if table.is_binary and chance(rng, 0.25):
        column = table.columns["bits"]
        top = binary_tables.width_of(column.type) - (column.type[0] == "i")
        low = rng.randrange(top)
        keys = [Key(column, bits=(low, rng.randint(low + 1, top)))]
    return keys


def random_sort(rng, table, plain=False):
    """A plain sort has keys and a direction, and nothing else."""
    job = Sort(table, unique=not plain and chance(rng, 0.35))
    if table.is_lines or (not plain and chance(rng, 0.35)):
        job.groups = random_groups(rng, table) or [group_key(table.columns["key"])]
    job.reverse = not job.groups and chance(rng, 0.2)
    numeric, textual = ["n", "n", ""], ["", "s", "sf", "f"]
    if job.unique:
        numeric, textual = ["n"], ["s", "sf"]
    modifiers_of = {"x": numeric, "z": numeric, "bits": numeric, "level": numeric, "day": ["t"]}
    modifiers_of |= {"key": textual, "word": textual, "code": ["", "", "s"]}
    if table.is_binary:
        modifiers_of = {name: [""] for name in modifiers_of}
    job.keys = random_keys(rng, table, modifiers_of)
    if job.unique:
        job.count, job.keep = chance(rng, 0.6), maybe(rng, 0.6, "first", "last", "last")
        for key in job.keys:  # the direction of spellings in a descending key is left open
            if not table.is_binary and key.column.name == "code" and "s" not in key.modifiers:
                key.modifiers, job.reverse = "", False
    elif not job.groups:
        add_bare_rows(rng, table)
    if not plain:
        job.limit = maybe(rng, 0.35, 1, 2, 10, 1000)
        job.index = not job.count and chance(rng, 0.2)
    return job


def random_rank(rng, table):
    job = Rank(table, random_groups(rng, table), random_precision(rng, table))
    modifiers_of = {name: ["", "", "n"] for name in ("x", "z", "bits", "level")}
    modifiers_of |= {"word": ["s", "sf"], "day": ["t"]}
    if table.is_binary:
        modifiers_of = {name: [""] for name in modifiers_of}
    job.keys = random_keys(rng, table, modifiers_of)
    job.reverse, job.only = chance(rng, 0.2), chance(rng, 0.2)
    methods = ["min", "dense", "ordinal", "max", "average", "percent", "cume"]
    methods += [f"ntile{tiles}" for tiles in rng.sample((1, 2, 3, 4, 10, 100), 2)]
    job.methods = rng.sample(methods, 3 if is_large(table) else rng.choice((1, 9, 9)))
    if not is_large(table) and chance(rng, 0.25):
        job.limit, job.methods = rng.choice((1, 3, 40)), [rng.choice(methods[:4])]
    else:
        add_bare_rows(rng, table)
    return job


def split(rng, rows, count):
    cuts = sorted(rng.sample(range(1, len(rows)), min(count, len(rows)) - 1)) if rows else []
    return [rows[start:end] for start, end in itertools.pairwise([0, *cuts, len(rows)])]


def case_of(rng, job, shards=None):
    table = job.table
    shards = shards or split(rng, table.rows, rng.choice((1, 1, 1, 3)))
    inputs = [table.file(rng, shard).encode("latin-1") for shard in shards]
    parts, status = [], 0
    try:
        for part in job.output():
            parts.append(part)
    except Trouble:
        status = 2
    expected = "".join(parts).encode("latin-1") if status == 0 or job.streams else None
    return Case(job.command(), inputs, expected, status, table.is_binary)


def merge_case(rng, table):
    job = random_sort(rng, table, plain=True)
    shards = split(rng, table.rows, rng.choice((2, 3, 20)))
    shards = [[shard[index] for index, _ in job.order(shard)] for shard in shards]
    table.rows = [row for shard in shards for row in shard]
    case = case_of(rng, job, shards)
    case.command.append("-m")
    return case


def check_case(rng, table):
    """Sorted rows, half the time with one pair of neighbours swapped."""
    job = random_sort(rng, table, plain=True)
    rows = [table.rows[index] for index, _ in job.order(table.rows)]
    if len(rows) > 1 and chance(rng, 0.5):
        at = rng.randrange(len(rows) - 1)
        rows[at : at + 2] = rows[at + 1], rows[at]
    status = 0 if model.is_sorted(rows, job.groups + job.directed_keys()) else 1
    return Case([*job.command(), "-c"], [table.file(rng, rows).encode("latin-1")], b"", status)


FAMILIES = {
    "scan": lambda rng, table: case_of(rng, random_scan(rng, table)),
    "reduce": lambda rng, table: case_of(rng, random_reduce(rng, table)),
    "statistics": lambda rng, table: case_of(rng, random_statistics(rng, table)),
    "spreads": lambda rng, table: case_of(rng, random_spreads(rng, table)),
    "sort": lambda rng, table: case_of(rng, random_sort(rng, table, plain=is_large(table))),
    "rank": lambda rng, table: case_of(rng, random_rank(rng, table)),
    "merge": merge_case,
    "check": check_case,
}


def random_case(rng, arguments, turn):
    while True:
        rows = arguments.rows or rng.choice(ROW_COUNTS)
        keys = arguments.keys or rng.choice((1, 3, 12, 40, max(1, rows // 3)))
        if arguments.binary:
            table = binary_tables.random_table(rng, rows, keys, turn)
        else:
            table = text_tables.random_table(rng, rows, keys)
        try:
            return FAMILIES[arguments.family](rng, table)
        except Unspecified:
            continue


def cases(arguments):
    form = "binary" if arguments.binary else "text"
    for turn in range(in_all_rounds(arguments.count)):
        seed = f"{SEED}/{arguments.family}/{form}/{arguments.rows}/{arguments.keys}/{turn}"
        rng = random.Random(seed)
        yield rng, random_case(rng, arguments, turn), f"seed {seed}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("count", type=int, help="cases in one round")
    parser.add_argument("--binary", action="store_true")
    parser.add_argument("--rows", type=int, default=0, help="default: a few, up to thousands")
    parser.add_argument("--keys", type=int, default=0, help="distinct keys to draw from")
    check_all(cases(parser.parse_args()))


if __name__ == "__main__":
    main()
