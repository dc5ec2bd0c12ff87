"""Checks gsort's order of text from many scripts against the C library's strcoll.

usage: collation_check.py LOCALE
"""

import ctypes
import functools
import itertools
import locale
import os
import random
import subprocess
import sys

from differential_sort import WORDS

# Latin, accents, Greek to Arabic, Indic and Thai, symbols, kana, Han, Hangul, emoji, anything.
RANGES = [
    (0x20, 0x7F),
    (0xA0, 0x250),
    (0x300, 0x370),
    (0x370, 0x700),
    (0x900, 0xF00),
    (0x2000, 0x2200),
    (0x3040, 0x3100),
    (0x4E00, 0xA000),
    (0xAC00, 0xD7A4),
    (0x1F300, 0x1F650),
    (0xE000, 0x110000),
]


def random_lines(rng):
    """Families of lines over a few characters, which differ only at the later levels."""
    words = [word for word in WORDS if word != b"\0"]
    for _ in range(1000):
        characters = [chr(rng.randrange(*rng.choice(RANGES))).encode() for _ in range(2)]
        characters += rng.sample(words, 3)
        for _ in range(40):
            yield b"".join(rng.choices(characters, k=rng.randint(0, 6)))


def main():
    locale.setlocale(locale.LC_COLLATE, sys.argv[1])
    strcoll = ctypes.CDLL(None).strcoll
    lines = list(random_lines(random.Random(1)))
    output = subprocess.run(
        ["gsort"],
        input=b"\n".join([*lines, b""]),
        env=os.environ | {"LC_ALL": sys.argv[1]},
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    expected = sorted(lines, key=functools.cmp_to_key(strcoll))
    for ours, theirs in itertools.zip_longest(output.split(b"\n")[:-1], expected):
        if ours != theirs:
            sys.exit(f"gsort wrote {ours!r} where strcoll puts {theirs!r}")


if __name__ == "__main__":
    main()
