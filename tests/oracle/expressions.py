"""Random expressions over random tables, against exact arithmetic, SQLite and zoneinfo.

usage: expressions.py FAMILY COUNT

A case computes many expressions in one command, as a process is slow to start on a GPU. None stands
for a missing value.
"""

import calendar
import decimal
import math
import operator
import os
import subprocess
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple
from zoneinfo import ZoneInfo

from driver import Case, check_family
from values import Trouble, Unspecified, nearest_double, parse_number, show_decimal, show_double

ROWS = 60
EXPRESSIONS = 60
COMPARISONS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne},
}


def table(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def input_table(rows):
    return table([["id", *rows[0]], *([n, *row.values()] for n, row in enumerate(rows))])


def computing(rng, rows, columns, options=(), where=None):
    """Has the expressions computed in one of the places where they may stand.

    `columns` has the cells of each expression, and `where` is a condition and the rows it keeps.
    """
    names = [f"c{n}" for n in range(len(columns))]
    named = [f"({text})={name}" for text, name in zip(columns, names, strict=True)]
    selection = ",".join(["id", *named])
    computed = [word for each in named for word in ("-a", each)]
    command = rng.choice(
        (
            ["gscan", "--select", selection],
            ["gscan", *computed, "--select", ",".join(["id", *names])],
            ["gsort", "-k", "id", "--select", selection],
            ["greduce-by-key", "-G", selection, "--select", ",".join(["id", *names])],
        )
    )
    condition, kept = where or (None, range(len(rows)))
    if condition:
        can_have = command[0] == "gscan"
        command += [rng.choice(("--where", "--having")) if can_have else "--where", condition]
    lines = [["id", *names], *([n, *(cells[n] for cells in columns.values())] for n in kept)]
    command += ["--tsv", *options]
    return Case(command, [input_table(rows)], table(lines), columns=["id", *columns])


# ---- Numbers ----

OR, AND, NOT, COMPARING, BITS, ADDING, MULTIPLYING, OPERAND = range(8)


class Node(NamedTuple):
    text: str
    level: int  # how tightly its operator binds
    is_double: bool
    value: Callable  # of a row: a Decimal, a float or None

    def within(self, level):
        return self.text if self.level >= level else f"({self.text})"


def exact(value):
    """A double counts as it is printed."""
    if isinstance(value, float):
        return Decimal(value) if math.isinf(value) else parse_number(show_double(value))
    return value


def double(value):
    if value is None or isinstance(value, float):
        return value
    try:
        return float(value) if value.is_infinite() else nearest_double(value)
    except Trouble:
        raise Unspecified("a decimal beyond the doubles") from None


def strictly(function, convert, *nodes):
    """The result is missing if an argument is."""

    def value(row):
        arguments = [convert(node.value(row)) for node in nodes]
        if None in arguments:
            return None
        try:
            result = function(*arguments)
        except (ArithmeticError, ValueError):
            raise Trouble from None
        if result != result:
            raise Trouble
        return Decimal(result) if isinstance(result, int) else result

    return value


def remainder(a, b):
    if not (a.is_finite() and b.is_finite()):
        raise Trouble
    return a % b


def multiple(rounding):
    def function(a, width=Decimal(1)):
        if not width or width.is_infinite():
            raise Trouble
        if a.is_infinite():
            return a
        return rounding(Fraction(a) / abs(Fraction(width))) * abs(width)

    return function


def half_away(x):
    return math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1)


def bitwise_and(a, b):
    if not all(
        each.is_finite() and each == int(each) and -(2**63) <= each < 2**64 for each in (a, b)
    ):
        raise Trouble
    return int(a) & int(b)


def random_numeral(rng, style):
    sign = rng.choice(("", "", "-"))
    if style == "small":
        return str(rng.randint(-4, 9))
    if style == "word":
        return str(
            rng.choice((-(2**63), 2**64 - 1, 10**18, *(rng.getrandbits(n) for n in (12, 63))))
        )
    if style == "money":
        return f"{sign}{rng.randrange(1000)}.{rng.choice(('5', '50', '00', '125', '07', '99'))}"
    digits = "".join(rng.choices(rng.choice(("0123456789", "09", "9", "05")), k=rng.randint(0, 40)))
    point = rng.randint(0, len(digits))
    wide = f"{sign}{rng.randint(1, 9)}{digits[:point]}.{digits[point:]}".rstrip(".")
    return wide + rng.choice(("", "", "", "e-9", "e18", "E+3", "e-20"))


STYLES = {"i": "small", "j": "small", "w": "word", "m": "money", "x": "wide", "y": "wide"}


def number_rows(rng, count):
    def cell(name):
        odd = ("", "NA", *(("inf", "-inf", "0", "0.00") if name == "y" else ()))
        return rng.choice(odd) if rng.random() < 0.12 else random_numeral(rng, STYLES[name])

    return [{name: cell(name) for name in STYLES} for _ in range(count)]


def leaf(rng):
    if rng.random() < 0.3:
        text = random_numeral(rng, rng.choice(("small", "small", "money", "word", "wide")))
        return Node(text, OPERAND, False, lambda _: parse_number(text))
    name = rng.choice(list(STYLES))
    return Node(name, OPERAND, False, lambda row: exact(parse_number(row[name])))


def call(name, is_double, value, *nodes):
    return Node(f"{name}({', '.join(node.text for node in nodes)})", OPERAND, is_double, value)


def infix(symbol, level, is_double, value, a, b):
    left = a.within(level + (level == COMPARING))
    return Node(f"{left} {symbol} {b.within(level + 1)}", level, is_double, value)


def common_type(*nodes):
    is_double = any(node.is_double for node in nodes)
    return is_double, double if is_double else exact


def random_condition(rng, depth):
    form = rng.choice(("compare", "compare", "null", *(("and", "or", "not") if depth > 0 else ())))
    if form == "compare":
        a, b, symbol = random_number(rng, depth - 1), leaf(rng), rng.choice(list(COMPARISONS))
        a, b = rng.sample((a, rng.choice((b, random_number(rng, depth - 1)))), 2)
        value = strictly(COMPARISONS[symbol], common_type(a, b)[1], a, b)
        return infix(symbol, COMPARING, False, value, a, b)
    if form == "null":
        a = random_number(rng, depth - 1)
        text = f"{a.within(BITS)} is null"
        return Node(text, COMPARING, False, lambda row: Decimal(a.value(row) is None))
    a, b = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    if form == "not":
        return Node(f"not {a.within(NOT)}", NOT, False, strictly(operator.not_, exact, a))
    decisive = Decimal(form == "or")

    def value(row):
        if (left := a.value(row)) == decisive or (right := b.value(row)) == decisive:
            return decisive
        return None if None in (left, right) else left

    symbol = rng.choice((form, form.upper(), "&&" if form == "and" else "||"))
    return infix(symbol, AND if form == "and" else OR, False, value, a, b)


def choice_of(condition, a, b):
    is_double, convert = common_type(a, b)

    def value(row):
        return convert((a if condition.value(row) else b).value(row))

    return call("if", is_double, value, condition, a, b)


def guarded(rng, quotient, divisor):
    """Mostly keeps the divisor from being 0."""
    if rng.random() < 0.3:
        return quotient
    zero = Node("0", OPERAND, False, lambda _: Decimal(0))
    test = infix("!=", COMPARING, False, strictly(operator.ne, exact, divisor, zero), divisor, zero)
    return choice_of(test, quotient, leaf(rng))


def random_number(rng, depth):
    if depth <= 0:
        return leaf(rng)
    a, b = (random_number(rng, rng.randrange(depth)) for _ in range(2))
    is_double, convert = common_type(a, b)
    forms = "+ - * / % % & minus abs sqrt floor ceil round bin least greatest if coalesce condition"
    match form := rng.choice(forms.split()):
        case "+" | "-" | "*":
            function = {"+": operator.add, "-": operator.sub, "*": operator.mul}[form]
            level = MULTIPLYING if form == "*" else ADDING
            return infix(form, level, is_double, strictly(function, convert, a, b), a, b)
        case "/":
            value = strictly(operator.truediv, double, a, b)
            return guarded(rng, infix(form, MULTIPLYING, True, value, a, b), b)
        case "%":
            value = strictly(remainder, exact, a, b)
            return guarded(rng, infix(form, MULTIPLYING, False, value, a, b), b)
        case "&":
            return infix(form, BITS, False, strictly(bitwise_and, exact, a, b), a, b)
        case "minus":
            value = strictly(operator.neg, common_type(a)[1], a)
            return Node(f"-{a.within(OPERAND)}", OPERAND, a.is_double, value)
        case "abs":
            return call(form, a.is_double, strictly(abs, common_type(a)[1], a), a)
        case "sqrt":
            return call(form, True, strictly(math.sqrt, double, a), a)
        case "floor" | "ceil":
            return call(form, False, strictly(multiple(getattr(math, form)), exact, a), a)
        case "round":
            places = rng.choice((0, 1, 2, 2, 9, 10, 19, -1, -9))
            width = parse_number(f"1e{-places}")
            value = strictly(lambda x: multiple(half_away)(x, width), exact, a)
            return Node(f"round({a.text}{f', {places}' if places else ''})", OPERAND, False, value)
        case "bin":
            return guarded(
                rng, call(form, False, strictly(multiple(math.floor), exact, a, b), a, b), b
            )
        case "least" | "greatest":

            def extreme(row):
                present = [each for n in (a, b) if (each := convert(n.value(row))) is not None]
                return (min if form == "least" else max)(present, default=None)

            return call(form, is_double, extreme, a, b)
        case "if":
            return choice_of(random_condition(rng, depth - 1), a, b)
        case "coalesce":

            def first_present(row):
                return convert(b.value(row) if (first := a.value(row)) is None else first)

            return call(form, is_double, first_present, a, b)
    return random_condition(rng, depth - 1)


def shown(value):
    if value is None:
        return ""
    is_double = isinstance(value, float) or value.is_infinite()
    return show_double(float(value)) if is_double else show_decimal(value)


def cells_before_fault(node, rows):
    cells = []
    try:
        for row in rows:
            cells.append(shown(node.value(row)))
    except Trouble:
        pass
    return cells


def computed_numbers(rng, rows, make, is_wanted):
    """Yields the text and the cells of expressions. A choice between fields keeps their spelling,
    so 0 is added to it."""
    while True:
        node = make(rng, rng.randint(1, 4))
        if node.text.startswith(("if", "coalesce", "-")):
            node = node._replace(text=f"{node.within(ADDING)} + 0")
        try:
            cells = cells_before_fault(node, rows)
        except Unspecified:
            continue
        if is_wanted(cells):
            yield node.text, cells


def arithmetic(rng):
    """Many of the parts fail in rows where a guard keeps that from counting."""
    rows = number_rows(rng, rng.choice((8, ROWS)))
    numbers = computed_numbers(rng, rows, random_number, lambda cells: len(cells) == len(rows))
    columns = dict(next(numbers) for _ in range(EXPRESSIONS))
    conditions = computed_numbers(
        rng, rows, random_condition, lambda cells: len(cells) == len(rows) < 2 * cells.count("1")
    )
    condition, truths = next(conditions)
    kept = [n for n, truth in enumerate(truths) if truth == "1"]
    return computing(rng, rows, columns, where=rng.choice((None, (condition, kept))))


def on_cpu(command, data, **variables):
    environment = {**os.environ, **variables}
    words = [*command, "--device=cpu"]
    return subprocess.run(words, input=data, env=environment, capture_output=True, check=False)


def faults(rng):
    """The rows before the first fault are written, and the message is that of one row a batch."""
    rows = number_rows(rng, ROWS)
    sound = computed_numbers(rng, rows, random_number, lambda cells: len(cells) == ROWS)
    faulty = computed_numbers(rng, rows, random_number, lambda cells: 3 < len(cells) < ROWS)
    columns = dict(rng.sample([next(each) for each in (sound, faulty) for _ in range(4)], 8))
    count = min(map(len, columns.values()))
    selection = ",".join(["id", *(f"({text})=c" for text in columns)])
    lines = [["id", *"c" * len(columns)], *zip(range(count), *columns.values(), strict=False)]
    case = Case(["gscan", "--tsv", "--select", selection], [input_table(rows)], table(lines), 2)
    message = on_cpu(case.command, case.inputs[0], GFILTERS_BATCH="1").stderr
    case.message = f":{count + 2}:".encode() + message.partition(f":{count + 2}:".encode())[2]
    return case


def logarithms(rng):
    """The CPU's results are within a unit in the last place, and any other run gives the same."""
    rows = []
    for _ in range(1500):
        near_one = 1 + rng.uniform(-1, 1) * 2 ** -rng.randint(1, 52)
        x = rng.choice((near_one, 10.0 ** rng.randint(-20, 22), 2 ** rng.uniform(-1074, 1023)))
        y = rng.choice((rng.uniform(-745, 709.7), rng.uniform(-2, 2) * 2 ** -rng.randint(0, 60)))
        rows.append({"x": x, "y": y})
    command, data = ["gscan", "--tsv", "--select", "ln(x),log10(x),exp(y)"], input_table(rows)
    output = on_cpu(command, data).stdout
    context = decimal.Context(prec=50)
    for row, line in zip(rows, output.decode().splitlines()[1:], strict=True):
        x, y = Decimal(row["x"]), Decimal(row["y"])
        truths = (context.ln(x), context.log10(x), context.exp(y))
        for true, got in zip(truths, map(float, line.split()), strict=True):
            assert abs(Decimal(got) - true) < Decimal(math.ulp(float(true))), (row, line)
    return Case(command, [data], output)


# ---- Logic and text ----

LETTERS = "aabbAB_%/éÉжЖ語😀"


class Sql:
    """Makes pairs of one expression in our spelling and in SQLite's, which has empty text."""

    def __init__(self, rng):
        self.rng = rng

    def word(self, letters=LETTERS, longest=12):
        return "".join(self.rng.choices(letters, k=self.rng.randint(1, longest)))

    def fill(self, form, depth):
        """{n}, {s} and {b} are a number, a text and a truth; a form may be a pair."""
        ours, theirs = (form, form) if isinstance(form, str) else form
        makers = {"{n}": self.number, "{s}": self.text, "{b}": self.truth}
        for mark, make in makers.items():
            while mark in ours:
                part = make(self.rng.randrange(depth))
                ours, theirs = ours.replace(mark, part[0], 1), theirs.replace(mark, part[1], 1)
        return ours, theirs

    def number(self, depth):
        if not depth:
            return (self.rng.choice(("i", "j", "k", str(self.rng.randint(-3, 6)))),) * 2
        forms = (
            *("({n} + {n})", "({n} - {n} * {n})", "({n} % 3)", "({n} & {n})", "abs({n})"),
            *("length({s})", "coalesce({n}, {n}, {n})", "({b})"),
            ("if({b}, {n}, {n})", "case when {b} then {n} else {n} end"),
        )
        return self.fill(self.rng.choice(forms), depth)

    def text(self, depth):
        if not depth:
            return (self.rng.choice(("s", "t", "u", f"'{self.word(longest=3)}'")),) * 2
        separator = self.rng.choice(("/", "a", "é", "ab", "aa"))
        forms = (
            *("lower({s})", "upper({s})", "coalesce({s}, {s})", "concat({s}, {s}, {s})"),
            f"split({{s}}, '{separator}', {{n}})",
            ("substr({s}, {n})", "nullif(substr({s}, {n}), '')"),
            ("substr({s}, {n}, abs({n}))", "nullif(substr({s}, {n}, abs({n})), '')"),
            ("if({b}, {s}, {s})", "case when {b} then {s} else {s} end"),
        )
        return self.fill(self.rng.choice(forms), depth)

    def truth(self, depth):
        symbol, negation = self.rng.choice(list(COMPARISONS)), self.rng.choice(("", "not "))
        pattern = self.word("%%%%%__abAéж語", 5)
        escaped = "".join(self.rng.choices(("%", "%", "_", "a", "/%", "/_", "//"), k=3))
        forms = [
            *(f"{{n}} {symbol} {{n}}", f"{{s}} {symbol} {{s}}"),
            *(
                f"{{n}} {negation}between {{n}} and {{n}}",
                f"{{s}} {negation}between {{s}} and {{s}}",
            ),
            *(f"{{n}} {negation}in ({{n}}, {{n}}, 2)", f"{{s}} {negation}in ('a', {{s}})"),
            *(f"{{n}} is {negation}null", f"{{s}} is {negation}null"),
            *(f"{{s}} {negation}like '{pattern}'", f"{{s}} {negation}like {{s}}"),
            f"{{s}} {negation}like '{escaped}' escape '/'",
            (
                f"{{s}} {negation}ilike '{pattern}'",
                f"lower({{s}}) {negation}like lower('{pattern}')",
            ),
        ]
        if depth and self.rng.random() < 0.5:
            forms = ["{b} and {b}", "{b} or {b}", "not {b}", "({b} or {b})", "({n} and {b})"]
        return self.fill(self.rng.choice(forms), max(depth, 1))


def split(text, separator, place):
    if text is None or not place or abs(place) > len(parts := text.split(separator)):
        return None
    return parts[place - (place > 0)] or None


def logic(rng):
    import sqlite3  # which some builds of Python lack

    sql = Sql(rng)
    rows = [
        {name: rng.randint(-3, 7) for name in "ijk"}
        | {"s": sql.word(), "t": sql.word(longest=2), "u": sql.word("ab/", 30)}
        for _ in range(ROWS)
    ]
    rows = [{name: "" if rng.random() < 0.15 else row[name] for name in row} for row in rows]
    database = sqlite3.connect(":memory:")
    database.execute("pragma case_sensitive_like = on")
    database.create_function("lower", 1, lambda text: text and text.lower())
    database.create_function("upper", 1, lambda text: text and text.upper())
    database.create_function("concat", 3, lambda *texts: "".join(filter(None, texts)) or None)
    database.create_function("split", 3, split)
    database.execute("create table rows (i, j, k, s, t, u)")
    for row in rows:
        values = [None if value == "" else value for value in row.values()]
        database.execute("insert into rows values (?, ?, ?, ?, ?, ?)", values)

    def answers(text):
        found = database.execute(f"select {text} from rows order by rowid")
        return ["" if value is None else value for (value,) in found]

    makers = rng.choices((sql.truth, sql.truth, sql.text, sql.number), k=EXPRESSIONS)
    columns = {
        ours: answers(theirs) for ours, theirs in (make(rng.randint(1, 3)) for make in makers)
    }
    ours, theirs = sql.truth(2)
    kept = [n for n, truth in enumerate(answers(theirs)) if truth == 1]
    return computing(rng, rows, columns, where=(ours, kept) if len(kept) > ROWS / 3 else None)


# ---- Times ----

UTC = timezone.utc
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Among them are half hours of daylight time, and changes at midnight.
ZONES = ("UTC", "Europe/Paris", "America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo")
SECONDS = {"ms": Fraction(1, 1000), "s": 1, "m": 60, "h": 3600}
DAYS = {"d": 1, "w": 7}
MONTHS = {"mo": 1, "q": 3, "y": 12}
PRINTED_SIZES = {"y": 4, "q": 7, "mo": 7, "w": 10, "d": 10, "h": 16, "m": 16, "s": 19, "ms": 23}


def random_instant(rng, zone):
    """Half are within two days of a change of the clocks, if the year has one."""
    start = datetime(rng.randint(1960, 2050), 1, 1, tzinfo=UTC)
    days = [start + timedelta(days=n) for n in range(365)]
    offsets = [day.astimezone(zone).utcoffset() for day in days]
    changes = [day for day, a, b in zip(days, offsets, offsets[1:], strict=False) if a != b]
    day = rng.choice(rng.choice((changes or days, days)))
    hours = rng.choice((rng.randrange(-24, 48), rng.randrange(8)))
    clock = timedelta(hours=hours, minutes=rng.choice((0, 30, rng.randrange(60))))
    return day + clock + timedelta(microseconds=rng.choice((0, 250000, rng.randrange(60 * 10**6))))


def on_the_wall(instant, zone):
    return instant.astimezone(zone).replace(tzinfo=None, fold=0)


def instant_at(wall, zone):
    return wall.replace(tzinfo=zone).astimezone(UTC)


def show_time(instant, zone, unit=None):
    local = instant.astimezone(zone)
    text = local.replace(tzinfo=None).isoformat(timespec="microseconds")
    text = text[: PRINTED_SIZES[unit]] if unit else text.removesuffix("000").removesuffix(".000")
    is_repeated = local.replace(fold=1 - local.fold).utcoffset() != local.utcoffset()
    return text + (local.isoformat()[-6:] if is_repeated and "T" in text else "")


def show_seconds(*instants):
    """The first less any second, with the decimals of the one that has most."""
    micros = [(each - EPOCH) // timedelta(microseconds=1) for each in instants]
    first, *rest = (parse_number(str(Decimal(each).scaleb(-6).normalize())) for each in micros)
    return show_decimal(first - sum(rest))


def moved(instant, zone, count, unit):
    if unit in SECONDS:
        return instant + timedelta(milliseconds=int(count * SECONDS[unit] * 1000))
    wall = on_the_wall(instant, zone)
    if unit in DAYS:
        return instant_at(wall + timedelta(days=count * DAYS[unit]), zone)
    year, month = divmod(12 * wall.year + wall.month - 1 + count * MONTHS[unit], 12)
    day = min(wall.day, calendar.monthrange(year, month + 1)[1])
    return instant_at(wall.replace(year, month + 1, day), zone)


def show_bin(instant, zone, count, unit):
    wall = on_the_wall(instant, zone)
    if unit in MONTHS:
        months = 12 * wall.year + wall.month - 1
        year, month = divmod(months - months % (count * MONTHS[unit]), 12)
        return f"{year}-{month + 1:02}"[: PRINTED_SIZES[unit]]
    if unit in DAYS:
        origin = date(1970, 1, 1) if unit == "d" else date(1969, 12, 29)
        return str(wall.date() - (wall.date() - origin) % timedelta(days=count * DAYS[unit]))
    width = timedelta(milliseconds=int(count * SECONDS[unit] * 1000))
    start = instant - (wall - datetime(1970, 1, 1)) % width
    if start.astimezone(zone).utcoffset() != instant.astimezone(zone).utcoffset():
        raise Unspecified("the clocks change within the bin")
    return show_time(start, zone, unit)


def random_time_column(rng, zone, pivot):
    """An expression, and its cell as a function of the times a and b. e is a, in seconds."""
    unit, count = rng.choice(list(PRINTED_SIZES)), rng.choice((1, 1, 1, 2, 5, 15, 250))
    count = min(count, 15) if unit in MONTHS else count
    a, sign = rng.choice(("a", "a", "time(a)", "time(e)")), rng.choice((1, -1))
    shifted = f"{a} {'+' if sign > 0 else '-'} {count}{unit}"
    part = rng.choice(("year", "month", "day", "hour", "minute"))
    symbol = rng.choice(list(COMPARISONS))
    holds = COMPARISONS[symbol]

    def shift(instant):
        return moved(instant, zone, sign * count, unit)

    forms = {
        f"bin({a}, {count}{unit})": lambda a, _: show_bin(a, zone, count, unit),
        f"bin({shifted}, 1d)": lambda a, _: show_bin(shift(a), zone, 1, "d"),
        shifted: lambda a, _: show_time(shift(a), zone),
        f"{shifted} {symbol} b": lambda a, b: int(holds(shift(a), b)),
        f"{part}({a})": lambda a, _: getattr(a.astimezone(zone), part),
        f"weekday({shifted})": lambda a, _: shift(a).astimezone(zone).isoweekday(),
        f"epoch({a})": lambda a, _: show_seconds(a),
        f"{a} - b": show_seconds,
        f"{a} - b > {count}h": lambda a, b: int(a - b > timedelta(hours=count)),
        f"{a} {symbol} b": lambda a, b: int(holds(a, b)),
        f"{a} {symbol} '{show_time(pivot, zone)}'": lambda a, _: int(holds(a, pivot)),
        f"least(time({a}), b)": lambda a, b: show_time(min(a, b), zone),
    }
    return rng.choice(list(forms.items()))


def times(rng):
    zone = ZoneInfo(rng.choice(ZONES))
    pairs = []
    for _ in range(ROWS):
        a = random_instant(rng, zone)
        pairs.append((a, a + timedelta(minutes=30 * rng.choice((0, 2, 48, rng.randint(-99, 99))))))

    def spelt(instant):
        east = timezone(timedelta(minutes=30 * rng.randint(-20, 20)))
        return rng.choice((show_time(instant, zone), instant.astimezone(east).isoformat(" ")))

    rows = [{"a": spelt(a), "b": spelt(b), "e": show_seconds(a)} for a, b in pairs]
    columns = {}
    for _ in range(EXPRESSIONS):
        text, cell = random_time_column(rng, zone, rng.choice(pairs)[0])
        try:
            columns[text] = [*(cell(a, b) for a, b in pairs), ""]
        except Unspecified:
            continue
    rows.append({"a": "", "b": "", "e": "NA"})
    return computing(rng, rows, columns, ["--time-zone", zone.key])


if __name__ == "__main__":
    check_family(arithmetic, faults, logarithms, logic, times)
