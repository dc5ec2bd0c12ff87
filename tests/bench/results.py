"""Measurements, and the JSON file that carries them from one invocation to the next."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from job import Goal

DEVICES = ("auto", "cpu", "gpu")


@dataclass
class Timing:
    seconds: float = 0
    peak_bytes: int = 0
    processor_seconds: float = 0
    trouble: str = ""  # missing, failed or timeout; after a timeout, seconds is the limit
    run: str = ""  # the key of its Run
    worked: str = ""  # ours alone: the device that --stats names, and its share of batches
    floor: float = 0
    check: str = ""


@dataclass
class Race:
    """One job on one input, with a Timing for each of our devices and each peer."""

    job: str
    rows: int
    size: int
    via: str
    scale: float
    goal: Goal
    timings: dict[str, Timing] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, int, str]:
        return self.job, self.rows, self.via


@dataclass
class Run:
    """One invocation of the benchmark."""

    command: str
    machine: str
    card: str = ""
    check_scale: float = 0
    floors: dict[str, float] = field(default_factory=dict)  # start-up in seconds, else bytes/s
    versions: dict[str, str] = field(default_factory=dict)


@dataclass
class Results:
    runs: dict[str, Run] = field(default_factory=dict)
    races: dict[tuple[str, int, str], Race] = field(default_factory=dict)

    def add(self, race: Race) -> Race:
        """Newer timings replace older ones, but the absence of a peer hides none."""
        timings = self.races[race.key].timings if race.key in self.races else {}
        for name, timing in race.timings.items():
            if timing.trouble != "missing" or name not in timings:
                timings[name] = timing
        race.timings = timings
        self.races[race.key] = race
        return race

    def merge(self, path: Path) -> None:
        saved = json.loads(path.read_text())
        self.runs |= {key: Run(**run) for key, run in saved["runs"].items()}
        for race in saved["races"]:
            timings = {name: Timing(**timing) for name, timing in race["timings"].items()}
            self.add(Race(**{**race, "goal": Goal(**race["goal"]), "timings": timings}))

    def save(self, path: Path) -> None:
        runs = {key: asdict(run) for key, run in self.runs.items()}
        races = [asdict(race) for race in self.races.values()]
        path.write_text(json.dumps({"runs": runs, "races": races}, indent=1) + "\n")
