"""Runs gsort and GNU sort on the same random lines and options, and compares all that they say.

usage: differential_sort.py GNU_SORT LOCALE [--cases N] [--seed N]

GFILTERS_TEST_ROUNDS multiplies the number of cases. A case that differs is cut down to a few
lines, and printed as a command.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace


def pieces(text):
    return [piece.encode() for piece in text.split("|")]


WORDS = pieces(
    "a|A|b|B|ab|aB|z|e|é|É|e\u0301|\u0300|ä|ae|å|ß|ss|æ|l|l·|c|h|ch|中|文|я|й|\u03b1|½|€|😀"
    "|\u2019|\u200b|\u0378|_|-|.|,|:|%|~|1|2|0|12| |\t|\r|\x01|\x02|\x7f|\0"
)
WORDS += [b"\xff", b"\xfe", b"\xc3", b"\xe4", b"\xe4\xb8", b"\x80"]
NUMBERS = pieces(
    "0|0|1|2|9|00|10|007|123|1000|999999999|1234567890123|99999999999999999|18446744073709551616"
    "|" + "0" * 30 + "|" + "1" * 70 + "|-|-|+|.|.|,|,|e|E|e-|e5|e400|e-4950|e5000|0x|p3|inf|nan|INF"
    "|k|K|M|m|G|g|T|P|Z|Y|R|Q| |x|\0"
)
VERSIONS = pieces(
    "0|1|2|01|10|255|256|000|9999999999999999999|10000000000000000000|.|.|.|..|-|~|_|+|a|A|b|z"
    "|rc|.tar|.gz|.A1|.~|é|\x01|\0|{"
)
MONTHS = pieces("jan|JAN|Feb|mar|Mär|mÄr|MÄR|may|Mai|oct|Okt|DEC|dez|ja|janv.|déc.|e| |\t|1")
SEPARATORS = [" ", " ", ",", ":", "\t", ".", "-", "+", "1", "\0"]
PIECES_OF_TYPE = {"n": NUMBERS, "g": NUMBERS, "h": NUMBERS, "V": VERSIONS, "M": MONTHS, "": WORDS}


@dataclass
class Case:
    options: list
    lines: list
    ends_last: bool = True

    def data(self):
        end = b"\0" if "-z" in self.options else b"\n"
        return end.join(self.lines) + end * self.ends_last

    def run(self, program, locale):
        """Both programs are called `sort`, since that name is in their messages."""
        result = subprocess.run(
            ["sort", *self.options],
            executable=program,
            input=self.data(),
            capture_output=True,
            env=os.environ | {"LC_ALL": locale, "LANGUAGE": "C"},
            check=False,
        )
        return result.returncode, result.stderr, result.stdout


def some(rng, letters, probability):
    return "".join(letter for letter in letters if rng.random() < probability)


def random_modifiers(rng, kind):
    may_filter = kind in ("", "V") or rng.random() < 0.05
    return kind + some(rng, "bfr" + "di" * may_filter, 0.2)


def random_position(rng, field, least_offset):
    return f"{field}.{rng.randint(least_offset, 4)}" if rng.random() < 0.25 else str(field)


def random_key(rng, kind):
    least = 0 if rng.random() < 0.15 else 1  # +POS counts from 0
    field = rng.randint(least, 3)
    start, end = random_position(rng, field, least), ""
    modifiers = random_modifiers(rng, kind) if rng.random() < 0.7 else ""
    if rng.random() < 0.75:
        last = rng.choice((field + 1 - least,) * 3 + (rng.randint(least, 4),))
        end = random_position(rng, last, 0) + some(rng, "b", 0.15)
    if least == 0:
        return ["+" + start + modifiers] + ["-" + end] * bool(end)
    return ["-k" + start + modifiers + ("," + end) * bool(end)]


def random_lines(rng, kinds, separator, is_zero_terminated):
    """Few pieces in many arrangements, so that lines often come close to a tie."""
    chosen = [piece for kind in kinds for piece in rng.sample(PIECES_OF_TYPE[kind], 8)]
    chosen += [b"\n"] * is_zero_terminated
    gaps = [separator.encode()] * 4 + [b" ", b"  ", b"\t"]

    def field():
        return b"".join(rng.choices(chosen, k=rng.choice((0, 1, 1, 2, 2, 3, 4, 6))))

    def line():
        return field() + b"".join(rng.choice(gaps) + field() for _ in range(rng.randint(0, 3)))

    if rng.random() < 0.15:  # few lines, since strcoll is quadratic on a long run of digits
        prefix = rng.choice(chosen) * 125
        return [prefix + line() for _ in range(40)]
    return [line() for _ in range(rng.choice((3, 300, 300, 1500)))]


def random_case(rng):
    kinds = rng.choices(["", "", "", *PIECES_OF_TYPE], k=rng.choice((1, 1, 2, 3)))
    options = ["-" + letter for letter in some(rng, "suz", 0.2)]
    if rng.random() < 0.6:
        options += ["-" + letter for letter in random_modifiers(rng, kinds[0])]
    if len(kinds) > 1 or rng.random() < 0.5:
        for kind in kinds:
            options += random_key(rng, kind)
    separator = rng.choice(SEPARATORS)
    if rng.random() < 0.6:
        options += ["-t", separator.replace("\0", "\\0")]
    options += rng.choice([[]] * 14 + [["--debug"]] * 3 + [["-c"], ["-m"], ["-S", "64K"]])
    lines = random_lines(rng, kinds, separator, "-z" in options)
    return Case(options, lines, ends_last=rng.random() < 0.8)


def shrink(case, differs):
    size = len(case.lines) // 2
    while size:
        for start in reversed(range(0, len(case.lines), size)):
            smaller = replace(case, lines=case.lines[:start] + case.lines[start + size :])
            if differs(smaller):
                case = smaller
        size = min(size, len(case.lines)) // 2
    return case


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("gnu_sort")
    parser.add_argument("locale")
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    programs = {"gsort": shutil.which("gsort"), "GNU sort": arguments.gnu_sort}

    def differs(case):
        ours, theirs = (case.run(program, arguments.locale) for program in programs.values())
        return ours != theirs

    count = max(1, round(arguments.cases * float(os.environ.get("GFILTERS_TEST_ROUNDS", 1))))
    for number in range(count):
        case = random_case(random.Random(f"{arguments.seed} {arguments.locale} {number}"))
        if differs(case):
            case = shrink(case, differs)
            print(f"case {number}: LC_ALL={arguments.locale} gsort {shlex.join(case.options)}")
            print(f"input: {case.data()!r}")
            for name, program in programs.items():
                print(f"{name}: {case.run(program, arguments.locale)!r}")
            sys.exit(1)
    print(f"{count} cases agree")


if __name__ == "__main__":
    main()
