"""Results as a table, in text or Markdown, and as a chart."""

from pathlib import Path

import peers
from results import DEVICES, Race, Results, Run, Timing

Row = dict[str, str]
HEADINGS = ["job", "input", "device", "worked", "ours", *peers.NAMES, "ratio", "goal"]
HEADINGS += ["of plain", "x floor", "peak", "check"]
LEFT_ALIGNED = ("job", "device", "worked", "goal", "check", "case", "command")


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def byte_count(size: float) -> str:
    units = ((1e9, "GB"), (1e6, "MB"))
    unit, name = next((each for each in units if size >= each[0]), (1e3, "KB"))
    return f"{figure(size / unit)} {name}"


def seconds(timing: Timing) -> str:
    if timing.trouble == "timeout":
        return f">{timing.seconds:g}"
    return timing.trouble or figure(timing.seconds)


def fastest_peer(race: Race, device: str = "gpu") -> Timing | None:
    """A peer that timed out counts at the limit, which can only understate the ratio."""
    rivals = set(peers.NAMES) - set(peers.NEEDS_GPU if device == "cpu" else ())
    timed = [t for name, t in race.timings.items() if name in rivals and t.seconds]
    return min(timed, key=lambda t: t.seconds, default=None)


def finished(race: Race | None, device: str) -> float:
    """Our seconds, or 0."""
    timing = race.timings.get(device) if race else None
    return timing.seconds if timing and not timing.trouble else 0


def verdict(goal: str, met: bool) -> str:
    return f"{goal} {'met' if met else 'MISSED'}"


def judge(race: Race, device: str, run: Run) -> str:
    goal, ours, peer = race.goal, finished(race, device), fastest_peer(race, device)
    with_gpu = device != "cpu" and bool(run.card)
    if goal.auto:
        better = min(filter(None, (finished(race, "cpu"), finished(race, "gpu"))), default=0)
        judged = device == "auto" and better
        return verdict(f"{ours / better - 1:+.0%}", ours <= 1.1 * better) if judged else ""
    if goal.gpu_seconds and with_gpu:
        limit = goal.gpu_seconds * race.scale
        return verdict(f"{limit:.3g} s", ours <= limit)
    if goal.lag and peer:
        return verdict(f"+{goal.lag:g} s", ours <= peer.seconds + goal.lag)
    floor = race.timings[device].floor
    if goal.floors and with_gpu and peer and peer.seconds / goal.gpu < floor:
        return verdict(f"{goal.floors:g}x floor", ours <= goal.floors * floor)
    if ratio := goal.gpu if with_gpu else goal.cpu:
        return verdict(f"{ratio:g}x", ours * ratio <= peer.seconds) if peer else f"{ratio:g}x"
    return ""


def share_of_plain(results: Results, race: Race, device: str) -> str:
    for plain in results.races.values():
        if (plain.job, plain.scale, plain.via) == (race.goal.plain, race.scale, race.via):
            share = race.size / finished(race, device) * finished(plain, device) / plain.size
            return verdict(f"{share:.2f}", share >= 1 / 3) if share else ""
    return ""


def make_row(results: Results, race: Race, device: str) -> Row:
    ours = race.timings.get(device, Timing())

    def mark(peer: Timing) -> str:
        return "*" if ours.run and peer.seconds and peer.run != ours.run else ""

    row = {name: seconds(t) + mark(t) for name, t in race.timings.items() if name in peers.NAMES}
    row["job"] = race.job + ("" if race.via == "file" else f" ({race.via})")
    row["input"] = byte_count(race.size)
    if device:
        row |= {"device": device, "worked": ours.worked, "ours": seconds(ours), "check": ours.check}
    if not finished(race, device):
        return row
    if peer := fastest_peer(race, device):
        at_least = ">" if peer.trouble else ""
        row["ratio"] = f"{at_least}{figure(peer.seconds / ours.seconds)}x{mark(peer)}"
    row["goal"] = judge(race, device, results.runs[ours.run])
    row["of plain"] = share_of_plain(results, race, device)
    row["x floor"] = f"{ours.seconds / ours.floor:.1f}"
    row["peak"] = byte_count(ours.peak_bytes)
    return row


def describe(key: str, run: Run) -> str:
    floors = [
        f"{name} {figure(value)} s" if name == "start-up" else f"{name} {byte_count(value)}/s"
        for name, value in run.floors.items()
        if value
    ]
    versions = [f"{peer} {version}" for peer, version in run.versions.items()]
    parts = [f"{key}: `{run.command}` on {run.machine}, {run.card or 'no GPU used'}."]
    if floors:
        parts.append(f"Floors: {', '.join(floors)}.")
    if versions:
        parts.append(f"Peers: {', '.join(versions)}.")
    if run.check_scale:
        parts.append(f"Answers checked separately, at scale {run.check_scale:g}.")
    return " ".join(parts)


def cells_of(headings: list[str], rows: list[Row]) -> list[list[str]]:
    """The headings come first. Columns with no values are left out."""
    headings = [h for h in headings if any(row.get(h) for row in rows)]
    return [headings, *([row.get(h, "") for h in headings] for row in rows)]


def aligned(cells: list[list[str]]) -> list[str]:
    formats = [
        f"{'<' if h in LEFT_ALIGNED else '>'}{max(len(line[n]) for line in cells)}"
        for n, h in enumerate(cells[0])
    ]
    return ["  ".join(map(format, line, formats)).rstrip() for line in cells]


def table(results: Results, races: list[Race], markdown: bool) -> str:
    rows = [
        make_row(results, race, device)
        for race in races
        for device in [d for d in DEVICES if d in race.timings] or [""]
    ]
    cells = cells_of(HEADINGS, rows)
    notes = ["Seconds for the whole process, Python's start-up included where a peer needs it."]
    if any(cell.endswith("*") for line in cells for cell in line):
        notes.append("A star marks a peer that was timed in another invocation than we were.")
    used = {timing.run for race in races for timing in race.timings.values()}
    notes += [describe(key, run) for key, run in results.runs.items() if key in used]
    if markdown:
        cells.insert(1, ["---" if h in LEFT_ALIGNED else "--:" for h in cells[0]])
        lines = ["| " + " | ".join(line).replace("*", r"\*") + " |" for line in cells]
        return "\n".join([*lines, "", *(f"- {note}" for note in notes), ""])
    return "\n".join([*aligned(cells), "", *notes, ""])


def chart(races: list[Race], path: Path) -> None:
    """Bars of seconds: the fastest peer, then each of our devices with its ratio."""
    import matplotlib
    from matplotlib.figure import Figure

    colours = {"fastest peer": "#9e9e9e", "cpu": "#3b75af", "gpu": "#4f9d2f", "auto": "#d9822b"}
    series = [s for s in colours if s not in DEVICES or any(finished(race, s) for race in races)]
    height = 0.8 / len(series)
    drawing = Figure(figsize=(8, 1 + 0.2 * len(series) * len(races)), layout="constrained")
    axes = drawing.subplots()
    for n, name in enumerate(series):
        widths, labels = [], []
        for race in races:
            peer = fastest_peer(race, name)
            if name in DEVICES:
                width = finished(race, name)
                note = f"{peer.seconds / width:.1f}x" if peer and width else ""
            else:
                width = peer.seconds if peer else 0
                note = next((who for who, t in race.timings.items() if t is peer), "")
            widths.append(width)
            labels.append(f"{figure(width)} s  {note}" if width else "")
        places = [row - 0.4 + (n + 0.5) * height for row in range(len(races))]
        legend = f"gfilters, {name}" if name in DEVICES else name
        bars = axes.barh(places, widths, height, color=colours[name], label=legend)
        axes.bar_label(bars, labels, padding=3, fontsize=8)
    axes.set_yticks(range(len(races)), [f"{r.job}, {byte_count(r.size)}" for r in races])
    axes.set_ylim(len(races) - 0.5, -0.5)
    axes.set_xlabel("seconds, whole process (shorter is better)")
    axes.margins(x=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    drawing.legend(loc="outside upper center", ncols=len(series), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gfilters"}):
        drawing.savefig(path, metadata={"Date": None})
