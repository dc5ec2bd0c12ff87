"""Random text tables in every dialect, and how results are written into them."""

import functools
from dataclasses import dataclass, field
from decimal import Decimal

from operations import Column
from values import Cell, Extreme, parse_number, show_decimal, show_number

BOM = "\xef\xbb\xbf"
POOL_SIZE = 1500
AWKWARD_WORDS = [
    *("a", "A", "b", "B", "ab", "aB", "a_", "Z", "NA", "null", "12abc", "", "a b", " a", "a "),
    *("a,b", "a;b", "a|b", "a\tb", '5" disk', '"', 'say "hi"', "two\nlines", "two\r\nlines"),
    *('",\n"', "\n", "caf\xc3\xa9", "\xff\xfd", "a\0", "a\0b", "a\x01", "x" * 300),
    *("shared-prefix-" * 3 + tail for tail in ("", "a", "b", "B")),
]
CODES = ["007", "7", "7.0", "+7", "-7", "10", "9", "1e1", "0", "-0", "0.5", "x", "X", "NA", ""]
LEVELS = ["1", "1.0", "01", "1e0", "2", "2.50", "2.5", "-3", "0", "-0.0", "10", ""]
EDGES = [2**31, 2**32, 2**53, 2**63, 2**64, 10**18, 10**19]


def digits(rng, most, least=1):
    return "".join(rng.choices("0123456789", k=rng.randint(least, most)))


def sign(rng):
    return rng.choice(("", "", "-"))


NUMBER_MAKERS = {
    "small": lambda rng: str(rng.randint(-5, 20)),
    "money": lambda rng: f"{sign(rng)}{rng.randint(0, 9999)}.{digits(rng, 2, 2)}",
    "halves": lambda rng: f"{sign(rng)}{rng.randint(0, 2)}.{digits(rng, 2, 0)}5",
    "ties": lambda rng: rng.choice(("1", "1.0", "1.00", "+1", "10e-1", "0", "-0", ".5", "0.50")),
    "ragged": lambda rng: f"{sign(rng)}{digits(rng, 9)}.{digits(rng, 9)}",
    "doubles": lambda rng: repr(rng.uniform(-1, 1) * 10 ** rng.randint(-6, 6)),
    "edges": lambda rng: f"{sign(rng)}{rng.choice(EDGES) + rng.randint(-2, 2)}",
    "exponents": lambda rng: f"{sign(rng)}{digits(rng, 2)}.{digits(rng, 3)}E{rng.randint(-9, 12)}",
    "cancelling": lambda rng: sign(rng) + rng.choice(("1e30", "1e30", "0.001", "3", "1e16")),
    "38 digits": lambda rng: sign(rng) + rng.choice(("9" * 38, "5" + "0" * 37, "1", "1")),
    "wide": lambda rng: f"{sign(rng)}1{digits(rng, 60)}.{digits(rng, 50)}",
    "huge": lambda rng: f"{sign(rng)}{rng.randint(1, 999)}e{rng.randint(0, 70)}",
}


@dataclass
class TextTable:
    """Rows, with all that is needed to write them as input and as output."""

    separator: str = ","
    quoting: bool = True
    has_header: bool = True
    by_name: bool = True
    line_end: str = "\n"
    mark: str = "."
    bom: str = ""
    na: str | None = None
    options: list = field(default_factory=list)
    columns: dict = field(default_factory=dict)
    rows: list = field(default_factory=list)
    is_binary = False

    @property
    def is_lines(self):
        return self.separator == " "

    def refer(self, column):
        return column.name if self.by_name else str(column.index + 1)

    def cell(self, text, raw=None):
        if text in ("", self.na):
            return Cell(text if raw is None else raw, None, None)
        return Cell(text if raw is None else raw, text, parse_number(text, self.mark))

    def constant(self, text, _task):
        return self.cell(text)

    def record(self, row):
        return self.separator.join([cell.raw for cell in row] or [""] * len(self.columns))

    def quote(self, text):
        special = self.separator + '"\r\n'
        if self.quoting and (text.strip(" ") != text or any(c in text for c in special)):
            return '"' + text.replace('"', '""') + '"'
        return text

    def show(self, result, precision):
        if isinstance(result, Extreme):
            _, text, result = result.cell
            if precision is None and text is not None:
                return text
            if precision is None and isinstance(result, Decimal):
                return show_decimal(result).replace(".", self.mark)
        if isinstance(result, Cell):
            result = result.text
        if result is None:
            return "NA" if self.is_lines else ""
        if isinstance(result, str):
            return self.quote(result)
        if isinstance(result, int):
            return str(result)
        return show_number(result, precision).replace(".", self.mark)

    def heading(self, titles, keeps_record):
        if not self.has_header:
            return self.bom
        names = [*self.columns, *titles] if keeps_record else titles
        return self.bom + self.separator.join(names) + self.line_end

    def line(self, row, results, _slots, precision=None, source=None):
        """One output row: the record unless `row` is None, then the results."""
        parts = [] if row is None else [self.record(row)]
        parts += [self.show(result, precision) for result in results]
        return self.separator.join(parts) + self.line_end

    def file(self, rng, rows):
        """An input file: now and then with blank lines, or without its last line end."""
        blank_share = 0 if self.is_lines else rng.choice((0, 0, 0.05))
        lines = [self.heading([], True)]
        for row in rows:
            lines.append(self.record(row) + self.line_end)
            if blank_share and rng.random() < blank_share:
                lines.append(self.line_end)
        text = "".join(lines)
        return text.removesuffix(self.line_end) if len(rows) > 1 and rng.random() < 0.2 else text


def random_dialect(rng, allow_lines):
    form = rng.choice(["csv"] * 4 + ["semicolons", "bars", "tsv", "no header", "lines"])
    if form == "lines" and allow_lines:
        return TextTable(" ", False, False, False, na="?", options=["--na", "?"])
    table = TextTable(line_end=rng.choice(["\n"] * 5 + ["\r\n"] * 3 + ["\r"]))
    table.by_name = rng.random() < 0.8
    if form == "semicolons":
        table.separator, table.mark, table.options = ";", ",", ["--decimal", ","]
    elif form == "bars":
        table.separator, table.options = "|", rng.choice(([], ["-t", "|"]))
    elif form == "tsv":
        table.separator, table.quoting, table.options = "\t", False, ["--tsv"]
    elif form == "no header":
        table.has_header, table.by_name, table.options = False, False, ["--no-header", "-t,"]
    else:
        table.options = rng.choice(([], ["--csv"]))
    if table.has_header:
        table.bom = rng.choice(("", "", "", BOM))
        if not table.by_name:
            table.options.append("-H")
    if rng.random() < 0.2:
        table.na = "?"
        table.options += ["--na", "?"]
    return table


def can_hold(table, text):
    if table.is_lines:
        return text != "" and not any(c in text for c in " \t\r\n")
    return table.quoting or (text.strip(" ") == text and not any(c in text for c in "\t\r\n"))


def spell(rng, table, untidy, text):
    """A cell for the text, quoted or padded at random."""
    raw = table.quote(text)
    if rng.random() < untidy:
        if table.is_lines:
            raw = "  " + text
        elif text == '5" disk':
            raw = text
        elif raw == text:
            raw = f'"{text}"' if table.quoting and rng.random() < 0.6 else f" {text}  "
    return table.cell(text, raw)


def random_numbers(rng, count):
    kinds = rng.sample(sorted(NUMBER_MAKERS), rng.choice((1, 1, 1, 2, 3)))
    return [NUMBER_MAKERS[rng.choice(kinds)](rng) for _ in range(count)]


def random_keys(rng, count, awkward):
    words = rng.sample(AWKWARD_WORDS, min(count, len(AWKWARD_WORDS))) if awkward else []
    prefix = rng.choice(("k", "K", "customer-with-a-long-name-"))
    return words + [f"{prefix}{n * 7919 % 1000003:x}z" for n in range(count - len(words))]


def in_runs(rng, pool, row_count, run_length):
    """Draws from the pool, the same cell about `run_length` times in a row."""
    if len(pool) >= row_count > POOL_SIZE:
        return rng.sample(pool, row_count)
    cells = []
    while len(cells) < row_count:
        cells += [rng.choice(pool)] * rng.randint(1, 2 * run_length - 1)
    return cells[:row_count]


def random_table(rng, row_count, key_count, allow_lines=True):
    """Columns: id (never missing); key, code and level (to group by); x and y (finite numbers); z
    (numbers and infinities); bits; factor; flag; word (text); day (times)."""
    table = random_dialect(rng, allow_lines)
    cell = functools.partial(spell, rng, table, rng.choice((0, 0, 0.1, 0.9)))
    size = min(row_count + 1, POOL_SIZE)
    run_length = rng.choice((1, 1, 3, 40))
    holes = [text for text in ("", table.na) if text is not None and can_hold(table, text)]
    number_holes = [*holes, "NA", "n/a", "NaN", "NULL", "\\N"]

    def pool(texts, numeric=False):
        texts = [text.replace(".", table.mark) for text in texts] if numeric else texts
        return [cell(text) for text in texts if can_hold(table, text)] or [cell("a")]

    def draw(texts, missing, numeric=True):
        share = rng.choice((0, 0, 0.1, 0.7))
        texts = [rng.choice(missing) if rng.random() < share else text for text in texts]
        return rng.choices(pool(texts, numeric), k=row_count)

    def many(make):
        return [make() for _ in range(size)]

    def day():
        date = f"{rng.randint(1, 28):02}/{rng.randint(1, 12):02}/{rng.choice((1969, 2024, 2040))}"
        return f"{date} {rng.choice((0, 23)):02}:30"

    keys = random_keys(rng, key_count, key_count < row_count or row_count < POOL_SIZE)
    infinities = rng.choice((["inf"], ["-inf"], ["inf", "-inf"], []))
    bits = [-(2**63), 2**64 - 1, -1, 0, *(rng.getrandbits(rng.choice((3, 64))) for _ in range(9))]
    factors = rng.choice((["1", "-1", "2", "3", "7"], ["1", "99991", "-1000003"], ["2", "0.3"]))
    cells = {
        "id": [table.cell(str(n)) for n in range(row_count)],
        "key": in_runs(rng, pool(keys * (1 + (key_count < 100))), row_count, run_length),
        "code": in_runs(rng, pool(rng.sample(CODES, 6), True), row_count, run_length * 2),
        "level": in_runs(rng, pool(LEVELS, True), row_count, run_length * 2),
        "x": draw(random_numbers(rng, size), number_holes),
        "y": draw(random_numbers(rng, size), number_holes),
        "z": draw(random_numbers(rng, size) + infinities, number_holes),
        "bits": draw([str(n) for n in rng.sample(bits, 5)], number_holes),
        "factor": draw(factors + ["0"] * (rng.random() < 0.2), number_holes),
        "flag": draw(["0"] * rng.choice((1, 8, 200)) + ["1", "0.0", "-2"], number_holes),
        "word": draw(rng.sample(AWKWARD_WORDS, 12), holes, numeric=False),
        "day": draw(many(day), holes, numeric=False),
    }
    if table.is_lines:
        del cells["day"]
    names = rng.sample(sorted(cells), len(cells))
    table.columns = {name: Column(name, index) for index, name in enumerate(names)}
    table.rows = list(zip(*(cells[name] for name in names), strict=True))
    return table


def add_bare_rows(rng, table):
    if not table.is_binary and not table.is_lines and rng.random() < 0.25:
        for _ in range(min(3, len(table.rows))):
            table.rows.insert(rng.randint(1, len(table.rows)), ())
