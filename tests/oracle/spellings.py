"""Random times, amounts and cased words as people write them, against Python's own types.

usage: spellings.py FAMILY COUNT
"""

import csv
import io
import itertools
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

from driver import Case, check_family
from values import show_decimal

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
ROWS = 200
# Among them are half hours of daylight time, changes at midnight, and a day that was skipped.
ZONES = [
    *("UTC", "Europe/Paris", "America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo"),
    *("Asia/Kolkata", "Pacific/Apia", "Africa/Casablanca", "Europe/Dublin", "America/Nuuk"),
]
WITHOUT_FORMAT = [
    *("%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f", "%Y%m%dT%H%M%S"),
    *("%Y/%-m/%-d", "%Y/%m/%d %-H:%M", "%d.%m.%Y", "%-d.%-m.%Y %H:%M:%S,%f", "%Y-%b-%d"),
    *("%b %-d, %Y", "%A, %B %-d, %Y at %-I:%M %p", "%-d %b %Y", "%d-%b-%Y %I:%M:%S%P", "%B %Y"),
    *("%a %b %e %H:%M:%S %Y", "[%d/%b/%Y:%H:%M:%S", "%d%^b%Y"),
]
WITH_OFFSET = [
    *("%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %H:%M:%S.%f %z", "[%d/%b/%Y:%H:%M:%S %z]"),
    *("%a, %d %b %Y %H:%M:%S %z", "%a %b %-d %H:%M:%S %Y %z"),
]
FORMATS = [
    *("%m/%d/%Y", "%d/%m/%Y %I:%M %p", "%Y%m%d%H%M%S", "%Y-%j %H:%M", "%G-W%V-%u", "%Y %U %w"),
    *("%Y %W %a %H", "%A %d %B %Y", "%d/%m/%Y %H:%M:%S.%f", "%Y-%m-%d %H:%M %z", "%Y-%m"),
]
# The parts of a time, each with the directives that show it and its value where none does.
PARTS = {
    "day": ("dejuwa", 1),
    "hour": ("HI", 0),
    "minute": ("M", 0),
    "second": ("S", 0),
    "microsecond": ("f", 0),
}


def table(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def near_a_change(rng, zone):
    """An instant in any century, within hours of a change of the clocks if its year has one."""
    year = rng.choice((rng.randint(1900, 2040), rng.randint(2000, 2140), rng.randint(1000, 9998)))
    days = [datetime(year, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(365)]
    offsets = [day.astimezone(zone).utcoffset() for day in days]
    changing = [day for day, a, b in zip(days, offsets, offsets[1:], strict=False) if a != b]
    return rng.choice(changing or days)


def random_instants(rng, zone):
    days = [near_a_change(rng, zone) for _ in range(4)]
    steps = (1, 250_000, 1_000_000, 1_800_000_000)
    for _ in range(ROWS):
        step = rng.choice(steps)
        yield rng.choice(days) + rng.randrange(86_400_000_000 // step) * step * MICROSECOND


def written(rng, instant, zone, form):
    """A time's spelling, and the microseconds from 1970 that it stands for."""
    if "%z" in form:
        zone = timezone(timedelta(minutes=15 * rng.randint(-48, 56)))
    letters = {piece.lstrip("-^")[:1] for piece in form.split("%")}
    lost = {part: least for part, (shown, least) in PARTS.items() if not letters & set(shown)}
    shown = instant.astimezone(zone).replace(fold=0, **lost)
    # An hour on, the clocks may have skipped what is written.
    shown += timedelta(hours=rng.randrange(2) * ("hour" not in lost))
    return shown.strftime(form), (shown - EPOCH) // MICROSECOND


def times_and_options(rng):
    """Spelt times, the modifier that their column needs, and the options."""
    name = rng.choice(ZONES)
    zone, options = ZoneInfo(name), ["--time-zone", name]
    if rng.random() < 0.4:
        forms, modifier = [rng.choice(FORMATS)], ":t"
        options += ["--time-format", forms[0]]
    else:
        forms, modifier = rng.sample(WITHOUT_FORMAT + WITH_OFFSET, 6), rng.choice(("", "", ":t"))
    times = [written(rng, each, zone, rng.choice(forms)) for each in random_instants(rng, zone)]
    return times, modifier, options


def time_order(rng):
    times, modifier, options = times_and_options(rng)
    values = [(text, (1, instant)) for text, instant in times]
    if not modifier:
        values += [("7", (0, 7)), ("20240131", (0, 20240131)), ("May", (2, 1)), ("1-2", (2, 0))]
        rng.shuffle(values)
    way = rng.choice((1, -1))
    ordered = sorted(values, key=lambda value: (value[1][0], way * value[1][1]))
    command = ["gsort", "-k", f"t{modifier}", *options, *(["-r"] if way < 0 else [])]
    rows = ([["t", "x"], *([text, 0] for text, _ in each)] for each in (values, ordered))
    return Case(command, [table(next(rows))], table(next(rows)))


def seconds_between(earlier, later):
    """With as many decimals as the finer of the two needs."""
    ends = [Decimal(instant).scaleb(-6) for instant in (earlier, later)]
    ends = [end.quantize(1) if end == int(end) else end.normalize() for end in ends]
    return show_decimal(ends[1] - ends[0])


def time_scan(rng):
    times, modifier, options = times_and_options(rng)
    rows, seen = [["t", "x"]], []
    expected = [["t_min", "t_max", "t_delta"]]
    for time in times:
        is_missing = rng.random() < 0.1
        rows.append([rng.choice(("", "NA")) if is_missing else time[0], 0])
        seen += [] if is_missing else [time]
        change = "" if is_missing or len(seen) < 2 else seconds_between(seen[-2][1], seen[-1][1])
        picks = [pick(seen, key=lambda each: each[1])[0] if seen else "" for pick in (min, max)]
        expected.append([*picks, change])
    command = ["gscan", "--only", "-a", f"min,max,delta:t{modifier}", *options]
    return Case(command, [table(rows)], table(expected))


def spelt_digits(rng, size, mark):
    text = format(size, "f").replace(".", mark)
    whole, _, fraction = text.partition(mark)
    grouping = rng.choice(("", "", "'", "\u2019", "\xa0", "\u202f", "," if mark == "." else "."))
    grouped = f"{int(whole):,}".replace(",", grouping)
    is_ambiguous = grouped.count(",") == 1 or grouped.count(".") == 3
    return text if is_ambiguous and not fraction else grouped + text[len(whole) :]


def spelt_amount(rng, number, sign, mark):
    text = spelt_digits(rng, abs(number), mark)
    space = rng.choice(("", "", " ", "\xa0"))
    signs = ["{}", "{}" + space + sign, *([] if sign == "%" else [sign + space + "{}"])]
    minuses = ["-{}", "\u2212{}", "{}-", "({})"] if number < 0 else ["{}", "{}", "+{}"]
    for wrapping in rng.sample([rng.choice(signs), rng.choice(minuses)], 2):
        text = wrapping.format(text)
    return text


def amounts(rng):
    separator, mark = rng.choice(((",", "."), (";", ",")))
    sign = rng.choice("$\u20ac\xa3\xa5\u20b9%")
    numbers = [Decimal("0.5")] + [
        Decimal(rng.randint(-(10**size), 10**size)).scaleb(-rng.choice((0, 2, 2, 3)))
        for size in rng.choices((1, 4, 7, 12, 25), k=ROWS)
    ]
    pairs = [(spelt_amount(rng, number, sign, mark), number) for number in numbers]

    def column(pairs):
        return table([["v", "x"], *([text, 0] for text, _ in pairs)], separator)

    if rng.random() < 0.5:
        command = ["gsort", "-k", rng.choice(("v", "v:n"))]
        return Case(command, [column(pairs)], column(sorted(pairs, key=lambda pair: pair[1])))
    sums = (show_decimal(total).replace(".", mark) for total in itertools.accumulate(numbers))
    highs = itertools.accumulate(pairs, lambda a, b: max(a, b, key=lambda pair: pair[1]))
    rows = [["v_sum", "v_max"], *zip(sums, (text for text, _ in highs), strict=True)]
    return Case(["gscan", "--only", "-a", "sum,max:v"], [column(pairs)], table(rows, separator))


def folding(rng):
    """Some of these change their number of bytes with their case."""
    letters = "az\xe9\xff\u0142\u03c9\u0436\u0561\u2c65\u0250\u1e01\uff41\U00010428\u4e2d_"
    words = ["".join(rng.choices(letters, k=rng.choice((1, 2, 9)))) for _ in range(20)]
    words += ["".join(rng.choices("az_", k=rng.choice((1, 8, 17)))) for _ in range(10)]
    words = ["".join(rng.choice((c, c.upper())) for c in rng.choice(words)) for _ in range(ROWS)]
    groups = {}
    for word in words:
        groups.setdefault(word.upper().encode(), []).append(word)
    rows = [[group[0], len(group)] for _, group in sorted(groups.items())]
    command = ["greduce-by-key", "--order=key", *rng.choice((["-f", "-G", "w"], ["-G", "w:f"]))]
    return Case(command, [table([["w"], *zip(words)])], table([["w", "count"], *rows]))


if __name__ == "__main__":
    check_family(time_order, time_scan, amounts, folding)
