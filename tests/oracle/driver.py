"""Runs a command on real files and pipes, tuned at random, and compares bytes."""

import itertools
import math
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import squeeze

SEED = os.environ.get("GFILTERS_TEST_SEED") or "0"
TIMEOUT_SECONDS = 300
MOST_BATCHES = 400
COMPRESSED_SHARE = 0.25


@dataclass
class Case:
    command: list[str]
    inputs: list[bytes]
    expected: bytes | None  # None: any output will do, as the command must fail
    status: int = 0
    is_binary: bool = False
    batch: int | None = None  # bytes; None: any
    message: bytes = b""  # how standard error ends
    columns: list[str] | None = None  # what each column of tab-separated output computes


def simd_levels():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"avx2": {"avx2", "bmi2"}, "avx512": {"avx2", "bmi2", "avx512_vbmi2"}}
    return ["portable", *(level for level, needed in needs.items() if needed <= flags)]


def random_tuning(rng, case):
    """Variables and options, none of which may change a byte of the output."""
    size = sum(map(len, case.inputs))
    batches = [batch for batch in (1, 64, 1000, 65536) if size <= max(batch, 100) * MOST_BATCHES]
    variables = {
        "GFILTERS_BATCH": case.batch or rng.choice([*batches, None]),
        "GFILTERS_SIMD": rng.choice([*simd_levels(), None]),
        "GFILTERS_GPU_MEMORY": rng.choice((None, None, None, 32 << 20)),
    }
    options = rng.choice(([], *([f"--parallel={threads}"] for threads in (1, 2, 3, 8))))
    options += rng.choice(([], [], [], ["-S", "64K"]))
    return {name: str(value) for name, value in variables.items() if value}, options


def shell_line(rng, case):
    """A shell command that runs the case on in0, in1 and so on, and leaves its output in `out`."""
    variables, options = random_tuning(rng, case)
    words = [f"{name}={value}" for name, value in variables.items()]
    command = " ".join([*words, shlex.join(case.command + options)])
    names = [f"in{n}" for n in range(len(case.inputs))]
    piped = rng.randrange(len(names))
    with_stdin = " ".join("-" if n == piped else name for n, name in enumerate(names))
    line = rng.choice(
        (
            f"{command} {' '.join(names)}",
            f"{command} {with_stdin} < in{piped}",
            f"cat in{piped} | {command} {with_stdin}",
        )
    )
    sinks = ["> out", "| cat > out"]
    if case.status == 0 and case.expected:
        sinks.append("-o out")
    return f"{line} {rng.choice(sinks)}"


def first_difference(case, actual):
    pairs = enumerate(itertools.zip_longest(case.expected, actual))
    common = next(n for n, (wanted, got) in pairs if wanted != got)
    if case.is_binary:
        start = max(0, common - 16)
        wanted, got = (data[start : common + 16].hex(" ") for data in (case.expected, actual))
        return f"byte {common} differs; from byte {start}:\n  expected {wanted}\n  got      {got}"
    start = max(actual.rfind(end, 0, common) for end in (b"\n", b"\r")) + 1
    shown = max(start, common - 80)
    wanted, got = (
        re.match(rb"[^\r\n]{0,160}[\r\n]*", data[shown:])[0] for data in (case.expected, actual)
    )
    place = f"line {len(actual[:start].splitlines()) + 1}, byte {common - start + 1}"
    if case.columns:
        place += f" ({case.columns[min(actual.count(9, start, common), len(case.columns) - 1)]})"
    return f"{place} differs:\n  expected {wanted!r}\n  got      {got!r}"


def complaint(case, done, actual):
    """What is wrong with a finished run, or None."""
    if done.returncode != case.status:
        return f"exit {done.returncode}, expected {case.status}: {done.stderr!r}"
    if done.stderr.count(b"\n") != (case.status != 0) or not done.stderr.endswith(case.message):
        return f"unexpected standard error: {done.stderr!r}"
    if case.expected is not None and actual != case.expected:
        return first_difference(case, actual)
    return None


def compressed(rng, case):
    """The same case from compressed inputs, some of which stay plain if they are text."""
    is_binary = any(word.startswith(("-B", "--binary")) for word in case.command)
    inputs = [
        squeeze.at_random(rng, data) if is_binary or rng.random() < 0.8 else data
        for data in case.inputs
    ]
    return replace(case, inputs=inputs)


def write_inputs(folder, case):
    for n, data in enumerate(case.inputs):
        (folder / f"in{n}").write_bytes(data)


def check(rng, case, label):
    """Runs the case. If it fails, says how, keeps its files, and returns False."""
    compresses = rng.random() < COMPRESSED_SHARE
    if compresses:
        case = replace(case, command=[*case.command, "--decompress"])
    line = shell_line(rng, case)
    if compresses:
        case = compressed(rng, case)
    with tempfile.TemporaryDirectory(dir=".") as name:
        write_inputs(Path(name), case)
        done = subprocess.run(
            ["timeout", str(TIMEOUT_SECONDS), "bash", "-o", "pipefail", "-c", line],
            cwd=name,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        out = Path(name, "out")
        actual = out.read_bytes() if out.exists() else b""
    problem = complaint(case, done, actual)
    if problem:
        kept = Path(tempfile.mkdtemp(prefix="gfilters-failure-"))
        write_inputs(kept, case)
        (kept / "expected").write_bytes(case.expected or b"")
        (kept / "out").write_bytes(actual)
        print(f"{label}\n  cd {kept}; {line}\n{problem}\n", file=sys.stderr)
    return not problem


def in_all_rounds(count):
    return math.ceil(count * float(os.environ.get("GFILTERS_TEST_ROUNDS") or 1))


def check_all(cases):
    """Runs (rng, case, label) triples up to the third failure, and exits."""
    passed = failed = 0
    for rng, case, label in cases:
        if check(rng, case, label):
            passed += 1
        elif (failed := failed + 1) == 3:
            break
    print(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0 or passed == 0)


def check_family(*families):
    """As check_all, for the function and the count of its cases that the command line names."""
    name, count = sys.argv[1], int(sys.argv[2])
    family = {each.__name__: each for each in families}[name]
    seeds = (f"{SEED}/{name}/{turn}" for turn in range(in_all_rounds(count)))
    seeded = ((random.Random(seed), seed) for seed in seeds)
    check_all((rng, family(rng), f"seed {seed}") for rng, seed in seeded)


def check_named(cases):
    """As check_all, for (label, case) pairs; the label seeds the tuning."""
    check_all((random.Random(f"{SEED}/{label}"), case, label) for label, case in cases)
