"""shards.py FAMILY COUNT: seeded jobs of properties.py that have several inputs, as shards."""

import argparse
import subprocess
import sys
from pathlib import Path

from driver import first_difference, in_all_rounds, random_tuning, write_inputs
from properties import cases


def can_be_sharded(case):
    words = " ".join(case.command)
    refused = ["prod", "--index"]
    if case.command[0] in ("gscan", "grank"):
        refused += ["--runs", "--reset", "npy"]
    return case.status == 0 and len(case.inputs) > 1 and not any(w in words for w in refused)


def sharded_output(rng, case):
    def run(*arguments):
        command = case.command + random_tuning(rng, case)[1] + like + list(arguments)
        return subprocess.run(command, stdout=subprocess.PIPE, timeout=300, check=True).stdout

    write_inputs(Path(), case)
    names = [f"in{n}" for n in range(len(case.inputs))]
    states = [f"{name}.state" for name in names]
    like = [f"--like=in{n}" for n, data in enumerate(case.inputs) if data][:1]
    for name, state in zip(names, states, strict=True):
        run("--partial", name, "-o", state)
    if case.command[0] in ("greduce-by-key", "gsort"):
        return run("--merge", *states)
    return b"".join(
        run(
            *(f"--resume={s}" for s in states[:n]), *(f"--ahead={s}" for s in states[n + 1 :]), name
        )
        for n, name in enumerate(names)
    )


def main():
    family, count = sys.argv[1], int(sys.argv[2])
    for binary in (False, True):
        pool = argparse.Namespace(family=family, count=1000 * count, binary=binary, rows=0, keys=0)
        fitting = (each for each in cases(pool) if can_be_sharded(each[1]))
        for _ in range(in_all_rounds(count)):
            rng, case, label = next(fitting)
            actual = sharded_output(rng, case)
            if actual != case.expected:
                sys.exit(f"{label}: {case.command}: {first_difference(case, actual)}")


main()
