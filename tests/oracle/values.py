"""Exact numbers, and how results are spelt.

A Decimal is an exact decimal and a float is a double. Text is Latin-1, so a character is a byte.
"""

import decimal
import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

decimal.setcontext(
    decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
)

EXACT_DIGITS = 38
NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Trouble(Exception):
    """The command must stop here, with exit status 2."""


class Unspecified(Exception):
    """The manual allows more than one answer, so the case proves nothing."""


class Cell(NamedTuple):
    raw: str  # as it stands in the input
    text: str | None  # what equality looks at; None if missing
    number: Decimal | float | None


class Extreme(NamedTuple):
    """A numeric min or max: written as spelt (in full, if computed), unless -p is given."""

    cell: Cell


def parse_number(text, mark="."):
    if text in ("inf", "+inf", "-inf"):
        return float(text)
    if mark != ".":
        text = text.translate({ord(mark): ".", ord("."): "?"})
    if not NUMERAL.fullmatch(text):
        return None
    number = Decimal(text)
    return number if number.as_tuple().exponent <= 0 else number.quantize(1)


def folded(text):
    """The UTF-8 characters that have one upper-case form, in that."""
    characters = text.encode("latin-1").decode(errors="surrogateescape")
    upper = (c.upper() if len(c.upper()) == 1 else c for c in characters)
    return "".join(upper).encode(errors="surrogateescape").decode("latin-1")


def is_missing_word(text):
    return isinstance(text, str) and text.upper() in ("NA", "N/A", "NAN", "NULL", "\\N")


def is_infinite(number):
    return isinstance(number, float) and math.isinf(number)


def nearest_double(value):
    try:
        return value if isinstance(value, float) else float(Fraction(value))
    except OverflowError:
        raise Trouble from None


def square_root(value):
    """A fraction that rounds as the true root does, to a double or to 20 decimals or fewer."""
    magnitude = (value.numerator.bit_length() - value.denominator.bit_length()) // 2
    scale = 10**20 << max(1, 64 - magnitude)
    square = value * scale * scale
    root = math.isqrt(math.floor(square))
    return Fraction(2 * root + (root * root != square), 2 * scale)


def show_double(value):
    if math.isinf(value):
        return repr(value)
    if value == 0:
        return "0"
    shortest = Decimal(repr(value)).normalize()
    return format(shortest, "f" if -6 <= shortest.adjusted() < 21 else "e")


def show_decimal(value):
    return format(value if value else abs(value), "f")


def show_number(value, precision=None):
    """Spells a Decimal exactly if it fits, and a Fraction or a float as a double."""
    if precision is not None and not is_infinite(value):
        nearest_double(value)
        return show_decimal(Decimal(round(Fraction(value) * 10**precision)).scaleb(-precision))
    if isinstance(value, Decimal):
        _, digits, exponent = value.as_tuple()
        if len(digits) <= EXACT_DIGITS:
            if -exponent >= EXACT_DIGITS:
                raise Unspecified("whether leading zeros count as digits")
            return show_decimal(value)
    return show_double(nearest_double(value))
