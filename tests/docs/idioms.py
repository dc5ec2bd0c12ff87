"""Checks that both commands of each pair in a Markdown file give the same rows.

usage: idioms.py FILE SECTION

A pair is a comment and two lines in a fenced block. SQL is run by SQLite, on the CSV files of the
current folder.
"""

import csv
import re
import sqlite3
import sys
from pathlib import Path

from examples import agrees, shell


def database():
    db = sqlite3.connect(":memory:")
    for name in "orders", "latency", "scores":
        header, *rows = csv.reader(Path(f"{name}.csv").read_text().splitlines())
        db.execute(f"CREATE TABLE {name} ({', '.join(f'{each} NUMERIC' for each in header)})")
        marks = ", ".join("nullif(?, '')" for _ in header)
        db.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
    return db


def queried(query):
    rows = database().execute(query)
    return "".join(",".join("" if v is None else str(v) for v in row) + "\n" for row in rows)


def printed(command):
    result = shell(command)
    if result.returncode or not result.stdout:
        sys.exit(f"$ {command}\nexit {result.returncode}: {result.stdout}")
    return result.stdout.replace("\t", " ")


def pair_holds(theirs, ours):
    if theirs.startswith("SELECT"):
        return agrees(ours, queried(theirs), printed(ours).partition("\n")[2])
    return agrees(ours, printed(theirs), printed(ours))


def main():
    sections = Path(sys.argv[1]).read_text().split("\n## ")
    [section] = [each for each in sections if each.startswith(sys.argv[2] + "\n")]
    verdicts = [pair_holds(*pair) for pair in re.findall(r"^# .*\n(.*)\n(.*)$", section, re.M)]
    print(f"{sum(verdicts)} of {len(verdicts)} pairs hold")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
