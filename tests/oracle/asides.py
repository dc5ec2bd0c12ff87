"""Random tables with comments, footers and short rows, made along with their results."""

import os
import random
from dataclasses import dataclass

from driver import SEED, Case, check_all

CASES = max(8, round(240 * float(os.environ.get("GFILTERS_TEST_ROUNDS") or 1)))
COMMENTS = ("#", "# a, b", '#x,"never closed', '// "a","b" c', "#k,v,note", "//,,")
FOOTERS = ("Total,9,", '"never closed', "(3 rows)", "a,1,x")
NOTES = ("x", "", '"a,b"', '"a{end}#no comment"', '"a{end}Total,1"', '"{end}{end}//"', "#", "/")


@dataclass
class Row:
    above: str  # its comments, with the blank lines among them
    comments: str
    key: str
    value: int
    text: str
    missing: int  # cells


class Table:
    def __init__(self, rng):
        self.rng, self.end = rng, rng.choice(("\n", "\n", "\r\n", "\r"))
        self.pads, self.footer_lines = rng.random() < 0.4, rng.choice((0, 0, 1, 3))
        self.comment_share = rng.choice((0, 0.02, 0.4))
        self.header = "k,v,note" + self.end
        self.rows, self.above, self.comments, self.footer = [], "", "", ""
        self.inputs = [self.make_input() for _ in range(rng.choice((1, 1, 2, 5)))]

    def make_comments(self):
        text = ""
        while self.rng.random() < self.comment_share:
            text += self.rng.choice(COMMENTS) + self.end
        self.above += text
        self.comments += text
        return text

    def make_row(self):
        rng = self.rng
        text = self.make_comments()
        blank = self.end * (rng.random() < 0.1)
        self.above += blank if self.above else ""
        key, value, missing = rng.choice("abc"), rng.randrange(99), self.pads and rng.random() < 0.3
        note = "" if missing else "," + rng.choice(NOTES).format(end=self.end)
        row = Row(self.above, self.comments, key, value, f"{key},{value}{note}", missing)
        self.rows.append(row)
        self.above = self.comments = ""
        return text + blank + row.text + self.end

    def make_input(self):
        rng = self.rng
        text = self.header + "".join(self.make_row() for _ in range(rng.choice((1, 3, 60))))
        text += self.make_comments()
        self.footer = "".join(rng.choice(FOOTERS) + self.end for _ in range(self.footer_lines))
        return (text + self.footer).removesuffix(self.end * rng.randrange(2)).encode()

    def options(self):
        options = ["--comment", "#", "--comment", "//"] + ["--pad"] * self.pads
        return options + [f"--skip-last={self.footer_lines}"] * bool(self.footer_lines)

    def with_results(self, name, results):
        lines = [
            f"{row.above}{row.text}{',' * row.missing},{result}{self.end}"
            for row, result in zip(self.rows, results, strict=True)
        ]
        return f"k,v,note,{name}{self.end}{''.join(lines)}{self.above}{self.footer}"

    def jobs(self):
        values, end = [row.value for row in self.rows], self.end
        places = range(len(values))
        yield "gscan -a sum:v=s", self.with_results("s", [sum(values[: n + 1]) for n in places])
        yield "gscan -r -a sum:v=s", self.with_results("s", [sum(values[n:]) for n in places])
        ranks = [1 + sum(other < value for other in values) for value in values]
        yield "grank -k v", self.with_results("rank", ranks)
        yield "greduce-by-key -a count -a sum:v=s", f"count,s{end}{len(values)},{sum(values)}{end}"
        comments = "".join(row.comments for row in self.rows) + self.comments
        ordered = "".join(row.text + end for row in sorted(self.rows, key=lambda row: row.value))
        yield "gsort -k v", comments + self.header + ordered + self.footer


def cases():
    for number in range(CASES):
        label = f"{SEED}/asides/{number}"
        rng = random.Random(label)
        table = Table(rng)
        command, expected = rng.choice(list(table.jobs()))
        yield rng, Case(command.split() + table.options(), table.inputs, expected.encode()), label


check_all(cases())
