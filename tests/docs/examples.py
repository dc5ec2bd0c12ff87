"""Runs the examples of a manual page or a Markdown file, and checks what they print.

usage: examples.py FILE

A transcript is a literal display or a fenced block that starts with "$ ". A command goes on while
its lines end in "|" or a backslash, and the lines up to the next "$ " are all that it prints.
The commands of a file run in order, in the current folder.
"""

import difflib
import re
import subprocess
import sys
from pathlib import Path

ROFF_ESCAPES = {r"\e": "\\", r"\&": "", r"\-": "-", r"\(aq": "'", r"\(dq": '"'}
STEP = re.compile(r"^\$ ((?:.*[|\\]\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)


def blocks(path):
    text = path.read_text()
    if path.suffix == ".md":
        return re.findall(r"^```\w*\n(.*?)^```$", text, re.M | re.S)
    displays = re.findall(r"^\.Bd -literal[^\n]*\n(.*?)^\.Ed$", text, re.M | re.S)
    return [re.sub(r"\\(\(..|.)", lambda m: ROFF_ESCAPES[m[0]], each) for each in displays]


def shell(command):
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def agrees(command, expected, got):
    """Shows the difference, if there is one."""
    if got != expected:
        lines = expected.splitlines(True), got.splitlines(True)
        print("$", command)
        sys.stdout.writelines(difflib.unified_diff(*lines, "expected", "got"))
    return got == expected


def step_holds(command, expected):
    """A command may fail only where the page shows its message."""
    result = shell(command)
    if result.returncode and not re.search(r"^g[a-z-]+: ", expected, re.M):
        expected += "(success)\n"
    return agrees(command, expected, result.stdout)


def main():
    transcripts = [each for each in blocks(Path(sys.argv[1])) if each.startswith("$ ")]
    verdicts = [step_holds(*step) for each in transcripts for step in STEP.findall(each)]
    print(f"{sum(verdicts)} of {len(verdicts)} examples hold")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
