"""shards.py FAMILY COUNT: the seeded jobs of properties.py that have several inputs, as shards."""

import argparse
import subprocess
import sys
from pathlib import Path

from driver import first_difference, random_tuning, write_inputs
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
    checked = 0
    for binary in (False, True):
        wanted = argparse.Namespace(family=family, count=count, binary=binary, rows=0, keys=0)
        for rng, case, label in cases(wanted):
            if can_be_sharded(case):
                actual = sharded_output(rng, case)
                if actual != case.expected:
                    sys.exit(f"{label}: {case.command}: {first_difference(case, actual)}")
                checked += 1
    if not checked:
        sys.exit("no case could be sharded")


main()
