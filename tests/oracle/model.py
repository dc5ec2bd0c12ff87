"""What the four commands compute, whatever the form of the input.

A row is a tuple of cells; a row of bare separators is an empty tuple.
"""

import itertools
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from time import strptime

from operations import Column, Running, aggregate
from values import Extreme, folded, show_number

TIME_FORMAT = "%d/%m/%Y %H:%M"
MISSING = 1 << 62  # the code of a missing key; bare rows come after it
IDENTITIES = {
    "sum": Decimal(0),
    "or": Decimal(0),
    "xor": Decimal(0),
    "prod": Decimal(1),
    "and": Decimal(-1),
}


@dataclass
class Key:
    column: Column
    modifiers: str = ""
    by_spelling: bool = False  # equal numbers in a key of no type stay apart
    bits: tuple[int, int] | None = None

    def place(self, cell):
        """(0 for numbers, 1 for text or 2 for missing; what orders cells of that class)."""
        modifiers, text = self.modifiers, cell.text
        if text is None or ("n" in modifiers and cell.number is None):
            return 2, 0
        if self.bits:
            low, high = self.bits
            return 0, int(cell.number) % (1 << high) >> low
        if "t" in modifiers:
            return 0, strptime(text, TIME_FORMAT)[:6]
        if "n" in modifiers:
            return 0, cell.number
        if cell.number is not None and "s" not in modifiers:
            return 0, (cell.number, text if self.by_spelling else "")
        return 1, folded(text) if "f" in modifiers else text

    def codes(self, rows):
        """For each row a small integer that orders as its key does; MISSING for none."""
        index = self.column.index
        places = {cell: self.place(cell) for cell in {row[index] for row in rows if row}}
        ordered = sorted(set(places.values()), reverse="r" in self.modifiers)
        ordered.sort(key=lambda place: place[0])
        code = {place: MISSING if place[0] == 2 else n for n, place in enumerate(ordered)}
        return [code[places[row[index]]] if row else MISSING + 1 for row in rows]


def codes_of(keys, rows):
    return list(zip(*(key.codes(rows) for key in keys), strict=True)) if keys else [()] * len(rows)


def group_key(column, modifiers=""):
    """A column of -G: equal by bytes, unless the modifiers say `n` or `sf`."""
    return Key(column, modifiers, by_spelling=True)


def scan(rows, tasks, groups=(), exclusive=False, runs=False, reset=None, initial=None):
    """Yields each row's results. `initial` holds a cell for each task."""

    def start():
        states = [Running(task) for task in tasks]
        for state, cell in zip(states, initial or (), strict=False):
            if state.operation == "count":
                state.count = int(cell.number)
            else:
                state.add(cell)
        return states

    def before(state):
        result = state.result()
        return IDENTITIES.get(state.operation) if result is None else result

    states_of = {}
    for row, key in zip(rows, codes_of(groups, rows), strict=True):
        if not row:
            yield [None] * len(tasks)
            continue
        if runs and key not in states_of:
            states_of.clear()
        if key not in states_of or (reset and reset.number(row)):
            states_of[key] = start()
        results = []
        for task, state in zip(tasks, states_of[key], strict=True):
            cell = task.term(row)
            if exclusive:
                results.append(before(state))
            if cell:
                state.add(cell)
            if not exclusive:
                results.append(state.result() if cell or task.operation != "delta" else None)
        yield results


def reduce(rows, tasks, groups=(), runs=False, by_key=False, top=None, mark="."):
    """Returns (first row, results) for each group."""
    rows = [row for row in rows if row]
    codes = codes_of(groups, rows)
    members = list(enumerate(rows))
    if runs:
        found = [list(run) for _, run in itertools.groupby(members, lambda m: codes[m[0]])]
    else:
        by_code = {} if groups else {(): []}
        for member in members:
            by_code.setdefault(codes[member[0]], []).append(member)
        found = [by_code[code] for code in (sorted(by_code) if by_key else by_code)]
    answer = [
        (group[0][1] if group else (), [aggregate(task, group, mark) for task in tasks])
        for group in found
    ]
    if top is not None:
        answer.sort(key=lambda pair: largest_first(pair[1][0]))
    return answer[:top]


def largest_first(result):
    """Results compare as they are written: two that round to one double are a tie."""
    if result is None:
        return 1, 0
    return 0, -(result.cell.number if isinstance(result, Extreme) else Decimal(show_number(result)))


def sort(rows, keys, groups=(), unique=False, keep_last=False, limit=None):
    """Returns (record index, how many records it stands for) in output order."""
    codes = codes_of([*groups, *keys], rows)
    order = sorted(range(len(rows)), key=codes.__getitem__)
    answer = [(index, 1) for index in order]
    if unique:
        equals = [list(run) for _, run in itertools.groupby(order, codes.__getitem__)]
        answer = [(run[-1 if keep_last else 0], len(run)) for run in equals]
    by_group = itertools.groupby(answer, lambda pair: codes[pair[0]][: len(groups)])
    return [pair for _, group in by_group for pair in itertools.islice(group, limit)]


def is_sorted(rows, keys):
    return all(a <= b for a, b in itertools.pairwise(codes_of(keys, rows)))


def rank(rows, keys, methods, groups=()):
    """Returns each row's ranks. SciPy ranks all groups at once; each group's start is taken off."""
    from scipy.stats import rankdata  # slow to load, and only ranks need it

    group_codes, key_codes = codes_of(groups, rows), codes_of(keys, rows)
    ranked = [index for index, code in enumerate(key_codes) if max(code) < MISSING]
    places = [group_codes[index] + key_codes[index] for index in ranked]
    number_of = {place: n for n, place in enumerate(sorted(set(places)))}
    numbers = [number_of[place] for place in places]
    overall = {
        method: rankdata(numbers, method).tolist()
        for method in ("min", "max", "dense", "ordinal", "average")
    }
    sizes = Counter(group_codes[index] for index in ranked)
    starts = {}
    for index, least, dense in zip(ranked, overall["min"], overall["dense"], strict=True):
        start = int(least) - 1, int(dense) - 1
        starts[group_codes[index]] = min(start, starts.get(group_codes[index], start))

    def result(method, n, group):
        size, (start, dense_start) = sizes[group], starts[group]
        if method == "dense":
            return int(overall[method][n]) - dense_start
        if method == "average":
            return Fraction(overall[method][n] - start)
        if method == "percent":
            return Fraction(int(overall["min"][n]) - start - 1, max(size - 1, 1))
        if method == "cume":
            return Fraction(int(overall["max"][n]) - start, size)
        if method.startswith("ntile"):
            return tile(int(overall["ordinal"][n]) - start - 1, size, int(method[5:]))
        return int(overall[method][n]) - start

    answer = [[None] * len(methods)] * len(rows)
    for n, index in enumerate(ranked):
        answer[index] = [result(method, n, group_codes[index]) for method in methods]
    return answer


def tile(position, size, tiles):
    """SQL's NTILE: the first size % tiles tiles hold one row more than the rest."""
    small, extra = divmod(size, tiles)
    in_large = extra * (small + 1)
    if position < in_large:
        return position // (small + 1) + 1
    return extra + (position - in_large) // small + 1
