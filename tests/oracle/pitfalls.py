"""Inputs shaped to catch the mistakes that parallel scans and radix sorts invite."""

import itertools
import random
import struct
import sys

from driver import Case, check_named

ZONE = 8192  # records; more than any tile, and two batches of 16-byte records
BATCH = 65536
ONE_BATCH = 1 << 24


def head_flags():
    """Zones flagged at the first or last place of each power of two, nowhere, and everywhere."""
    flags = []
    for period in (32, 128, 256, 1024, 4096):
        flags += [n % period == 0 for n in range(ZONE)]
        flags += [n % period == period - 1 for n in range(ZONE)]
    return flags + [False] * ZONE + [True] * ZONE + [False] * 33


def segments(flags):
    starts = [0, *(n for n, flag in enumerate(flags) if flag and n)]
    return [range(start, end) for start, end in itertools.pairwise([*starts, len(flags)])]


def packed(layout, records):
    return b"".join(struct.pack("<" + layout, *record) for record in records)


def at_both_batch_sizes(command, data, expected, is_binary=True):
    for batch in (BATCH, ONE_BATCH):
        case = Case(command.split(), [data], expected, is_binary=is_binary, batch=batch)
        yield f"{command}, batches of {batch}", case


def flag_cases():
    flags = head_flags()
    runs = segments(flags)
    records = [(number % 2, flags[n], n + 1) for number, run in enumerate(runs) for n in run]
    data = packed("IIQ", records)
    totals = [total for run in runs for total in itertools.accumulate(n + 1 for n in run)]
    yield from at_both_batch_sizes(
        "gscan -B u32,u32,u64 --reset 2 -a sum:3 --only", data, packed("Q", zip(totals))
    )
    before = [(total - n - 1,) for n, total in enumerate(totals)]
    yield from at_both_batch_sizes(
        "gscan -B u32,u32,u64 -G1 --runs -x -a sum:3 --only", data, packed("Q", before)
    )
    groups = [(number % 2, len(run), run[0], run[0] + 1) for number, run in enumerate(runs)]
    yield from at_both_batch_sizes(
        "greduce-by-key -B u32,u32,u64 -G1 --runs -a count,offset -a first:3",
        data,
        packed("IQQQ", groups),
    )


def digit_cases():
    rng = random.Random(1)
    shapes = {
        "all keys equal": lambda _: 0x0123456789ABCDEF,
        "two digits in use": lambda _: rng.choice((0, 0xFF)) << 24,
        "one key differs in a thousand": lambda n: 5 << 56 if n % 1000 else rng.getrandbits(64),
    }
    for shape, make in shapes.items():
        keys = [make(n) for n in range(5 * ZONE + 1)]
        data = packed("Q", zip(keys))
        order = sorted(range(len(keys)), key=keys.__getitem__)
        command = ["gsort", "-B", "u64", "--index"]
        yield shape, Case(command, [data], packed("Q", zip(order)), is_binary=True)
        order = sorted(range(len(keys)), key=lambda n, keys=keys: keys[n] >> 24 & 0xFF)
        ranks = [rank for _, rank in sorted(zip(order, itertools.count(1)))]
        command = ["grank", "-B", "u64", "--bits", "24:32", "-a", "ordinal"]
        yield f"{shape}, ranked", Case(command, [data], packed("Q", zip(ranks)), is_binary=True)


def width_cases():
    flags = head_flags()
    runs = segments(flags)
    halves = [(n * 37 % 4093 - 2046) / 8 for n in range(len(flags))]
    results = []
    for run in runs:
        values = halves[run.start : run.stop]
        means = (total / n for n, total in enumerate(itertools.accumulate(values), 1))
        results += zip(itertools.accumulate(values, max), itertools.repeat(values[0]), means)
    yield from at_both_batch_sizes(
        "gscan -B u8,f16 --reset 1 -a max,first,mean:2 --only",
        packed("Be", zip(flags, halves, strict=True)),
        packed("eed", results),
    )
    terms = [(2**64 - 1 + (n << 70)) * (-1 if n % 3 == 2 else 1) for n in range(len(flags))]
    totals = [total for run in runs for total in itertools.accumulate(terms[n] for n in run)]
    yield from at_both_batch_sizes(
        "gscan --reset 1 -a sum:2 --only",
        "".join(f"{flag:d} {term}\n" for flag, term in zip(flags, terms, strict=True)).encode(),
        "".join(f"{total}\n" for total in totals).encode(),
        is_binary=False,
    )


if __name__ == "__main__":
    check_named({"flags": flag_cases, "digits": digit_cases, "widths": width_cases}[sys.argv[1]]())
