"""Doubles are printed as Python prints them, around every edge of the vector loops that spell them.

usage: doubles.py FAMILY COUNT
"""

import math
import struct

from driver import Case, check_family
from values import show_double


def near_round_number(rng):
    value = float(f"{rng.choice((1, 2, 5, 9, 11, 99))}e{rng.randint(-13, 18)}")
    return value + rng.randint(-3, 3) * math.ulp(value)


KINDS = (
    lambda rng: math.ldexp(1 + rng.random(), rng.randint(-40, 56)),
    lambda rng: rng.randrange(10 ** rng.randint(1, 17)) / 10 ** rng.randint(0, 22),
    lambda rng: math.ldexp(rng.randrange(1000), -rng.randint(0, 40)),
    lambda rng: math.ldexp(rng.getrandbits(53), -rng.randint(0, 12)),
    near_round_number,
)


def shortest(rng):
    values = [rng.choice(KINDS)(rng) * rng.choice((1, -1)) for _ in range(5000)]
    values[rng.randrange(5000)], values[rng.randrange(5000)] = math.nan, -math.inf
    lines = "".join(("" if math.isnan(value) else show_double(value)) + "\n" for value in values)
    command = ["gscan", "-Bf64", "--select=1", "--to=tsv"]
    return Case(command, [struct.pack("<5000d", *values)], lines.encode())


check_family(shortest)
