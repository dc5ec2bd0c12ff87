"""The operations of -a, and their operands.

A result is None (empty), an int (a count or an index), a Cell or an Extreme (an input value), a
str, a Decimal (exact), a float, or a Fraction (written as the nearest double).
"""

import math
import operator
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from values import (
    EXACT_DIGITS,
    Cell,
    Extreme,
    Trouble,
    Unspecified,
    is_infinite,
    is_missing_word,
    nearest_double,
    square_root,
)

TEXT_OPERATIONS = {"count", "first", "last", "mode", "nunique", "list", "distinct"}
SPREADS = ("var", "sd", "pvar", "psd")
BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
PRESENT = Cell("", "", None)


@dataclass
class Column:
    name: str
    index: int
    type: str | None = None  # in binary input

    def number(self, row):
        return row[self.index].number


@dataclass
class Constant:
    value: Decimal

    def number(self, _row):
        return self.value


@dataclass
class Expression:
    symbol: str  # an operator, or abs, sqrt or neg
    arguments: list

    def number(self, row):
        values = [argument.number(row) for argument in self.arguments]
        return None if None in values else apply(self.symbol, *values)


def apply(symbol, left, right=None):
    if symbol == "abs":
        return abs(left)
    if symbol == "neg":
        return -left
    if symbol == "sqrt":
        if left < 0:
            raise Trouble
        return math.sqrt(nearest_double(left))
    exact = isinstance(left, Decimal) and isinstance(right, Decimal)
    if symbol in COMPARISONS:
        compare = COMPARISONS[symbol]
        if not exact and compare(left, right) != compare(float(left), float(right)):
            raise Unspecified("whether a decimal is rounded before it is compared with a double")
        return Decimal(compare(left, right))
    if exact and symbol != "/":
        return ARITHMETIC[symbol](left, right)
    if symbol == "/" and right == 0:
        raise Trouble
    result = ARITHMETIC[symbol](nearest_double(left), nearest_double(right))
    if not math.isfinite(result):
        raise Unspecified("an intermediate double that overflows")
    return result


@dataclass
class Task:
    operation: str
    operand: Column | Expression | None = None
    as_text: bool = False
    name: str | None = None
    partner: Column | Expression | None = None  # the second operand of cov and corr

    def term(self, row):
        """The row's contribution, or None if it is missing."""
        if self.operand is None:
            return PRESENT
        if isinstance(self.operand, Expression):
            number = self.operand.number(row)
            return None if number is None else Cell("", None, number)
        cell = row[self.operand.index]
        if not self.as_text and not self.operand.type and is_missing_word(cell.text):
            return None
        textual = self.as_text or self.operation in TEXT_OPERATIONS
        return None if (cell.text if textual else cell.number) is None else cell

    def title(self):
        if self.name or not self.operand:
            return self.name or self.operation
        partner = f"_{self.partner.name}" if self.partner else ""
        return f"{self.operand.name}{partner}_{self.operation}"


class Running:
    """The state of an operation that needs no more than the terms so far folded together."""

    def __init__(self, task):
        self.operation = task.operation
        self.as_text = task.as_text
        self.count = 0
        self.value = None
        self.previous = None
        self.deviations = Fraction(0)  # the sum of their squares
        self.has_doubles = False
        self.infinities = frozenset()

    def add(self, cell):
        operation, number = self.operation, cell.number
        self.count += 1
        if operation in ("sum", "mean"):
            self.has_doubles |= isinstance(number, float)
            if is_infinite(number):
                self.infinities |= {number}
            else:
                self.value = (0 if self.value is None else self.value) + Decimal(number)
        elif operation in SPREADS:  # Welford's method, with the mean in `value`
            step = Fraction(number) - (self.value or 0)
            self.value = (self.value or 0) + step / self.count
            self.deviations += step * (Fraction(number) - self.value)
        elif operation == "prod":
            self.multiply(number)
        elif operation in BITWISE:
            bits = int(number)
            self.value = bits if self.value is None else BITWISE[operation](self.value, bits)
        elif operation in ("last", "delta"):
            self.previous, self.value = self.value, cell
        elif self.value is None or (operation in ("min", "max") and self.is_beaten_by(cell)):
            self.value = cell

    def is_beaten_by(self, cell):
        beats = operator.lt if self.operation == "min" else operator.gt
        if self.as_text:
            return beats(cell.text, self.value.text)
        return beats(cell.number, self.value.number)

    def multiply(self, number):
        product = Decimal(1) if self.value is None else self.value
        exact = isinstance(product, Decimal) and isinstance(number, Decimal)
        if exact and number == int(number) and abs(product * number) < 10**EXACT_DIGITS:
            self.value = product * int(number)
        else:
            self.value = float(product) * float(number)
            if math.isinf(self.value):
                raise Unspecified("a product that overflows before it is written")

    def result(self):
        operation = self.operation
        if operation == "count":
            return self.count
        if len(self.infinities) == 2:
            raise Trouble
        if self.infinities:
            return min(self.infinities)
        if self.value is None:
            return None
        if operation == "sum":
            return Fraction(self.value) if self.has_doubles else self.value
        if operation == "mean":
            numerator, denominator = self.value.as_integer_ratio()
            return Fraction(numerator, denominator * self.count)
        if operation in SPREADS:
            freedom = self.count - (operation[0] != "p")
            spread = self.deviations / freedom if freedom else None
            return square_root(spread) if spread and "sd" in operation else spread
        if operation in BITWISE:
            return Decimal(self.value)
        if operation == "delta":
            return self.previous and difference(self.value.number, self.previous.number)
        if operation in ("min", "max") and not self.as_text:
            return Extreme(self.value)
        return self.value


def difference(later, earlier):
    exact = Decimal(later) - Decimal(earlier)
    return exact if isinstance(later, Decimal) and isinstance(earlier, Decimal) else Fraction(exact)


def variance(numbers):
    if len(numbers) < 2:
        return None
    numbers = [Decimal(number) for number in numbers]
    count, total = len(numbers), sum(numbers)
    return Fraction(sum((count * number - total) ** 2 for number in numbers)) / (
        count * count * (count - 1)
    )


def moment(*factors):
    """The mean product of the deviations of these lists of numbers from their means."""
    count, products = len(factors[0]), [1] * len(factors[0])
    for numbers in factors:
        total = sum(map(Decimal, numbers))
        products = [
            product * (count * Decimal(number) - total)
            for product, number in zip(products, numbers, strict=True)
        ]
    return Fraction(sum(products)) / count ** (len(factors) + 1)


def over_root(dividend, square):
    if not square:
        return None
    root = square_root(dividend * dividend / square)
    return -root if dividend < 0 else root


def of_pairs(task, members):
    pairs = [(task.operand.number(row), task.partner.number(row)) for _, row in members]
    pairs = [pair for pair in pairs if None not in pair]
    if len(pairs) < 2:
        return None
    x, y = zip(*pairs, strict=True)
    if task.operation == "cov":
        return moment(x, y) * len(pairs) / (len(pairs) - 1)
    return over_root(moment(x, y), moment(x, x) * moment(y, y))


def quantile(numbers, share):
    numbers = sorted(numbers)
    position = share * (len(numbers) - 1)
    low, high = Fraction(numbers[math.floor(position)]), Fraction(numbers[math.ceil(position)])
    return low + (high - low) * (position % 1)


def aggregate(task, members, mark="."):
    """The result for one group, whose members are (record index, row)."""
    operation = task.operation
    if task.partner:
        return of_pairs(task, members)
    terms = [(index, cell) for index, row in members if (cell := task.term(row))]
    cells = [cell for _, cell in terms]
    numbers = [cell.number for cell in cells]
    if not terms:
        if operation == "nunique":
            raise Unspecified("whether no distinct values is 0 or empty")
        return 0 if operation == "count" else None
    if operation == "offset":
        return terms[0][0]
    if operation in ("argmin", "argmax"):
        return terms[numbers.index(min(numbers) if operation == "argmin" else max(numbers))][0]
    if operation in ("var", "sd"):
        spread = variance(numbers)
        return square_root(spread) if spread and operation == "sd" else spread
    if operation == "skew":
        return over_root(moment(*[numbers] * 3), moment(numbers, numbers) ** 3)
    if operation == "kurt":
        spread = moment(numbers, numbers)
        return moment(*[numbers] * 4) / spread**2 - 3 if spread else None
    if operation == "iqr":
        return quantile(numbers, Fraction(3, 4)) - quantile(numbers, Fraction(1, 4))
    if operation == "mad":
        median = quantile(numbers, Fraction(1, 2))
        return quantile([abs(Fraction(number) - median) for number in numbers], Fraction(1, 2))
    if operation == "distinct":
        return (";" if mark == "," else ",").join(dict.fromkeys(cell.text for cell in cells))
    if operation == "median":
        return quantile(numbers, Fraction(1, 2))
    if operation[0] == "p" and operation[1].isdigit():
        return quantile(numbers, Fraction(operation[1:]) / 100)
    if operation == "nunique":
        return len({cell.text for cell in cells})
    if operation == "mode":
        counts = Counter(cell.text for cell in cells)
        return max(cells, key=lambda cell: counts[cell.text])
    if operation == "list":
        return (";" if mark == "," else ",").join(cell.text for cell in cells)
    running = Running(task)
    for cell in cells:
        running.add(cell)
    return running.result()
