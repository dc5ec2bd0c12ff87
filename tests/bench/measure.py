"""Times whole processes, and measures the floors that no program can go below."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import peers
from inputs import DataFolder
from job import Job
from results import Timing

NOWHERE = Path(os.devnull)
THROUGH_PIPES = ["bash", "-o", "pipefail", "-c", 'cat | "$@" | cat', "bash"]
QUICK_SECONDS, QUICK_REPEATS = 0.02, 30  # start-up noise needs many tries
CLEAN_UP_SECONDS = 0.2  # while the driver is still up after a command, the next starts sooner

COPY_RATE = """
import cupy, cupyx, time
device, host = cupy.empty(1 << 28, 'u1'), cupyx.empty_pinned(1 << 28, 'u1')
device.get(out=host)
start = time.perf_counter()
device.get(out=host)
print(host.size / (time.perf_counter() - start))
"""


@dataclass
class Process:
    words: list[str]
    stdin: Path = NOWHERE
    stdout: Path = NOWHERE
    settings: dict[str, str] = field(default_factory=dict)  # of the environment
    creates: Path | None = None  # a file that must not exist before


@dataclass
class Stopwatch:
    folder: DataFolder
    timeout: float

    def once(self, process: Process) -> tuple[Timing, str]:
        """Also returns the standard error of the process."""
        if process.stdout != NOWHERE:
            process.stdout.unlink(missing_ok=True)
        if process.creates:
            process.creates.unlink(missing_ok=True)
        with process.stdin.open("rb") as stdin, process.stdout.open("wb") as stdout:
            child = subprocess.Popen(
                [self.folder.program("stopwatch"), *process.words],
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env={**os.environ, "LC_ALL": "C", **process.settings},
                errors="replace",
                start_new_session=True,
            )
        try:
            _, stderr = child.communicate(timeout=self.timeout)
        except subprocess.TimeoutExpired:
            return Timing(self.timeout, trouble="timeout"), ""
        finally:
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.communicate()
        messages, _, figures = stderr.rstrip().rpartition("\n")
        if child.returncode:
            return Timing(trouble="failed"), messages.strip() or f"status {child.returncode}"
        if "device: gpu" in messages and "kept warm" not in messages:
            time.sleep(CLEAN_UP_SECONDS)
        seconds, kibibytes, used = figures.split()
        return Timing(float(seconds), int(kibibytes) * 1024, float(used)), messages

    def best(self, process: Process, repeats: int) -> tuple[Timing, str]:
        tries = [self.once(process)]
        if tries[0][0].seconds < QUICK_SECONDS:
            repeats = max(repeats, QUICK_REPEATS)
        while len(tries) < repeats and not tries[-1][0].trouble:
            tries.append(self.once(process))
        return tries[-1] if tries[-1][0].trouble else min(tries, key=lambda t: t[0].seconds)


def parse_stats(text: str) -> dict[str, str]:
    return dict(line.split(": ", 1) for line in text.splitlines() if ": " in line)


def who_worked(stats: dict[str, str]) -> str:
    """Such as "cpu", "gpu", or "gpu 80%" where the CPU did some of the batches."""
    device = stats["device"].split()[0]
    cpu, gpu = (int(part.split()[1]) for part in stats["batches"].split(","))
    return f"{device} {gpu / (cpu + gpu):.0%}" if cpu and device == "gpu" else device


class Floors:
    """Rates are measured when first needed, and recorded in RATES."""

    def __init__(self, stopwatch: Stopwatch, rates: dict[str, float], probe_bytes: int) -> None:
        self.stopwatch, self.rates, self.probe_bytes = stopwatch, rates, probe_bytes
        self.read_seconds: dict[Path, float] = {}

    def seconds(self, words: list[str]) -> float:
        timing, messages = self.stopwatch.best(Process(words), 2)
        if timing.trouble:
            sys.exit(f"bench: cannot measure a floor: {messages or timing.trouble}")
        return timing.seconds

    def start_cuda(self, build: Path) -> str:
        """Returns the card's name, or nothing if no GPU can be used."""
        line = self.stopwatch.folder.root / "one-line"
        line.write_text("1\n")
        process = Process([str(build / "gscan"), "--device", "gpu", "--stats", str(line)])
        timing, messages = self.stopwatch.best(process, 3)
        if timing.trouble:
            print(f"skipping the GPU: {messages or timing.trouble}", file=sys.stderr)
            return ""
        self.rates["start-up"] = timing.seconds
        return parse_stats(messages)["device"].removeprefix("gpu (").removesuffix(")")

    def read(self, files: list[Path]) -> float:
        """Also brings them into the page cache."""
        if files[0] not in self.read_seconds:
            floor = self.stopwatch.folder.program("floor")
            seconds = self.read_seconds[files[0]] = self.seconds([floor, "read", *map(str, files)])
            size = sum(path.stat().st_size for path in files)
            self.rates["read"] = max(self.rates.get("read", 0), size / seconds)
        return self.read_seconds[files[0]]

    def measure_rate(self, name: str) -> float:
        floor, size = self.stopwatch.folder.program("floor"), str(self.probe_bytes)
        if name == "copy":
            done = subprocess.run(peers.python(COPY_RATE), capture_output=True, check=False)
            return 0 if done.returncode else float(done.stdout)
        if name != "write":
            return self.probe_bytes / self.seconds(
                ["sh", "-c", '"$@" | cat', "sh", floor, name, size]
            )
        scratch = self.stopwatch.folder.root / "output"
        tries = []
        for _ in range(2):
            scratch.unlink(missing_ok=True)
            timing, _ = self.stopwatch.once(Process([floor, name, str(scratch), size]))
            tries.append(0 if timing.trouble else self.probe_bytes / timing.seconds)
        scratch.unlink(missing_ok=True)
        return max(tries)

    def move(self, name: str, size: int) -> float:
        """Seconds for SIZE bytes; none if the rate cannot be measured here."""
        if name not in self.rates:
            self.rates[name] = self.measure_rate(name)
        return size / self.rates[name] if self.rates[name] else 0

    def of(self, job: Job, files: list[Path], via: str, on_gpu: bool) -> float:
        """Start-up, input and output; a scan overlaps the last two, and a pipe hides start-up."""
        size = sum(path.stat().st_size for path in files)
        start = self.rates["start-up"] if on_gpu and via != "pipe" else 0
        reading = self.move("pipe", size) if via == "pipe" else self.read(files)
        reading = max(reading, self.move("copy", size)) if on_gpu else reading
        writing = 0.0
        if job.writes_every_row:
            if job.to_file:
                writing = self.move("write", size)
            elif via == "pipe":
                writing = self.move("splice", size)
            elif on_gpu:
                writing = self.move("copy", size)
        return start + (max(reading, writing) if job.words[0] == "gscan" else reading + writing)
