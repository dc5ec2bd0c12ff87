#!/usr/bin/env python3
"""Races gfilters against its peers, checks the answers and prints a table.

examples:
  bench.py --scale 0.01                          the goals, on a hundredth of the data
  bench.py --device cpu,gpu --peers fastest 'sort-*' rank
  bench.py --peers fastest --peer-runs 1 --peer-timeout 10 questions windows h2o
  bench.py --device none --save peers.json       race the peers alone, and later:
  bench.py --peers none --merge peers.json
  bench.py --report --merge all.json --markdown table.md --chart chart.svg

Exit status 1 means that one of our commands failed or gave another answer than a peer.
"""

import argparse
import datetime
import fnmatch
import os
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import answers
import peers
import report
from inputs import DataFolder, Input
from job import CORES, TWICE, Job
from jobs import job_sets
from measure import NOWHERE, THROUGH_PIPES, Floors, Process, Stopwatch, parse_stats, who_worked
from results import DEVICES, Race, Results, Run, Timing


def some_of(names: Sequence[str], *words: str) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if text in words or set(text.split(",")) <= set(names):
            return [] if text == "none" else text.split(",")
        raise argparse.ArgumentTypeError(f"give some of {','.join(names)}, or {' or '.join(words)}")

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="*", help=f"sets ({', '.join(job_sets(1))}), jobs or patterns; default goals")
    add("--list", action="store_true", help="show the jobs, and run nothing")
    add("--build", type=Path, default=Path("build"), metavar="DIR", help="where our commands are")
    add("--data", type=Path, metavar="DIR", help="where inputs are kept; default BUILD/bench")
    add("--scale", type=float, default=1, help="share of the full inputs (26 GB for the goals)")
    add("--device", type=some_of(DEVICES, "none"), default="auto", help="of auto,cpu,gpu; or none")
    add(
        "--peers",
        type=some_of(peers.NAMES, "all", "fastest", "none"),
        default="all",
        help=f"of {','.join(peers.NAMES)}; or all (default), fastest (one a job), none",
    )
    add("--via", choices=("file", "redirect", "pipe"), default="file", help="how input arrives")
    add("--runs", type=int, default=3, metavar="N", help="our time is the best of N (3)")
    add("--peer-runs", type=int, default=2, metavar="N", help="a peer's is the best of N (2)")
    add("--timeout", type=float, default=120, metavar="SECONDS", help="for one process (120)")
    add("--peer-timeout", type=float, metavar="SECONDS", help="for a peer's, if that is to differ")
    add("--check-scale", type=float, default=0.001, help="for checking answers (0.001); 0 skips")
    add("--merge", type=Path, action="append", default=[], metavar="JSON", help="earlier results")
    add("--save", type=Path, metavar="JSON", help="add the results to this file, job by job")
    add("--report", action="store_true", help="run nothing; show the merged results")
    add("--markdown", type=Path, metavar="FILE", help="write the table as Markdown")
    add("--chart", type=Path, metavar="SVG", help="draw the table; needs matplotlib")
    return parser.parse_intermixed_args()


def select(patterns: list[str], scale: float) -> list[Job]:
    sets = job_sets(scale)
    every = {job.name: job for jobs in sets.values() for job in jobs}
    chosen: dict[str, Job] = {}
    for pattern in patterns:
        matches = sets.get(pattern) or [every[name] for name in fnmatch.filter(every, pattern)]
        if not matches:
            sys.exit(f"bench: no job or set matches {pattern!r}; see --list")
        chosen |= {job.name: job for job in matches}
    return list(chosen.values())


def log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{CORES} cores of {model[1] if model else os.uname().machine}"


class Benchmark:
    def __init__(self, options: argparse.Namespace, results: Results) -> None:
        self.options, self.results = options, results
        self.build: Path = options.build.resolve()
        self.folder = DataFolder(options.data or self.build / "bench")
        self.stopwatch = Stopwatch(self.folder, options.timeout)
        self.peer_stopwatch = Stopwatch(self.folder, options.peer_timeout or options.timeout)
        self.key = datetime.datetime.now().astimezone().isoformat(" ", "milliseconds")
        self.run = results.runs[self.key] = Run(
            shlex.join(["bench.py", *sys.argv[1:]]), processor()
        )
        probe_bytes = int(max(2**27, 2**31 * min(1, options.scale)))
        self.floors = Floors(self.stopwatch, self.run.floors, probe_bytes)
        self.check_scale: float = min(options.check_scale, options.scale) if options.device else 0
        self.run.check_scale = self.check_scale
        self.all_right = True

    def via(self, job: Job) -> str:
        if job.source.packing or job.source.files > 1:
            return "file"
        return job.via or str(self.options.via)

    def our_command(self, job: Job, device: str, files: list[Path]) -> list[str]:
        """The statistics of a pipeline are those of its first stage."""
        stages = [[str(self.build / name), "--device", device, *rest] for name, *rest in job.stages]
        stages[0] += ["--stats", *map(str, files)]
        if len(stages) == 1:
            return stages[0]
        return ["bash", "-o", "pipefail", "-c", " | ".join(map(shlex.join, stages))]

    def process(self, job: Job, who: str, source: Input, stdout: Path) -> Process:
        path, via = self.folder.path(source), self.via(job)
        named = via == "file" and who not in peers.READS_ONLY_STDIN
        if who in DEVICES:
            words = self.our_command(job, who, self.folder.files(source) if named else [])
        else:
            words = peers.command(who, job, str(path) if named else "/dev/stdin", via == "pipe")
        words = THROUGH_PIPES + words if via == "pipe" else words
        settings = {"LC_ALL": job.locale, "GFILTERS_GPU_MEMORY": str(job.card)}
        if job.to_file and who in DEVICES and via != "pipe":
            words += ["-o", str(stdout)]
            return Process(words, NOWHERE if named else path, NOWHERE, settings, creates=stdout)
        return Process(words, NOWHERE if named else path, stdout, settings)

    def rivals(self, job: Job) -> list[str]:
        if self.options.peers == ["fastest"]:
            return next(([p] for p in job.recipes if peers.version(p)), list(job.recipes)[:1])
        return [p for p in job.recipes if self.options.peers == ["all"] or p in self.options.peers]

    def devices(self, job: Job) -> list[str]:
        wanted = DEVICES if job.goal.auto and self.options.device else self.options.device
        if job.card:
            return [device for device in wanted if device != "cpu" and self.run.card]
        return [device for device in wanted if device != "gpu" or self.run.card]

    def check(self, job: Job, devices: list[str]) -> dict[str, str]:
        """Holds each device to each peer in the race, or else to the first that is installed."""
        if not self.check_scale or not devices or not job.recipes:
            return {}
        judges = [peer for peer in self.rivals(job) if peers.version(peer)]
        judges = judges or next(([peer] for peer in job.recipes if peers.version(peer)), [])
        outputs = {}
        for who in judges + devices:
            path = self.folder.root / f"answer-{who}"
            process = self.process(job, who, job.sample.scaled(self.check_scale), path)
            timing, messages = self.stopwatch.once(process)
            if timing.trouble:
                log(f"{job.name}: {who} gave no answer: {messages[-300:] or timing.trouble}")
                path.unlink()
            else:
                outputs[who] = path
        verdicts = {}
        for device in devices:
            verdicts[device] = "no peer" if device in outputs else "FAILED"
            for peer in judges:
                if device not in outputs or peer not in outputs:
                    continue
                if problem := answers.difference(job, outputs[device], outputs[peer]):
                    log(f"{job.name}: {device} differs from {peer}: {problem}")
                    verdicts[device] = "WRONG"
                    break
                verdicts[device] = "ok"
        for path in outputs.values():
            path.unlink()
        self.all_right &= not {"FAILED", "WRONG"} & set(verdicts.values())
        return verdicts

    def time(self, job: Job, who: str) -> Timing:
        ours = who in DEVICES
        if not ours and not peers.version(who):
            return Timing(trouble="missing", run=self.key)
        source = job.source.scaled(self.options.scale)
        stdout = self.folder.root / "output" if job.to_file else NOWHERE
        repeats = self.options.runs if ours else self.options.peer_runs
        stopwatch = self.stopwatch if ours else self.peer_stopwatch
        timing, messages = stopwatch.best(self.process(job, who, source, stdout), repeats)
        timing.run = self.key
        if job.to_file:
            stdout.unlink()
        if not ours:
            self.run.versions[who] = peers.version(who)
        elif timing.trouble:
            self.all_right = False
        else:
            timing.worked = who_worked(parse_stats(messages))
            on_gpu = timing.worked.startswith("gpu")
            timing.floor = self.floors.of(job, self.folder.files(source), self.via(job), on_gpu)
        reason = messages.splitlines()[-1] if timing.trouble == "failed" else ""
        log(f"{job.name}: {who} {report.seconds(timing)} {reason}".rstrip())
        return timing

    def race(self, job: Job) -> Race:
        source = job.source.scaled(self.options.scale)
        files, devices = self.folder.files(source), self.devices(job)
        size = sum(path.stat().st_size for path in files)
        # The higher ratios are out of any program's reach through a pipe.
        goal = TWICE if self.via(job) == "pipe" and job.goal.gpu > TWICE.gpu else job.goal
        race = Race(job.name, source.rows, size, self.via(job), self.options.scale, goal)
        verdicts = self.check(job, devices)
        if job.to_file:
            os.sync()  # the kernel slows writers while the inputs are still on their way to disk
        self.floors.read(files)
        for who in devices + self.rivals(job):
            race.timings[who] = self.time(job, who)
            race.timings[who].check = verdicts.get(who, "")
        return self.results.add(race)

    def race_all(self, jobs: list[Job]) -> list[Race]:
        samples = [job.sample.scaled(self.check_scale) for job in jobs if self.check_scale]
        self.folder.generate(samples + [job.source.scaled(self.options.scale) for job in jobs])
        if {"auto", "gpu"} & set(self.options.device):
            self.run.card = self.floors.start_cuda(self.build)
        races = []
        for job in jobs:
            if not self.folder.provide_locale(job.locale):
                log(f"skipping {job.name}: the locale {job.locale} cannot be had")
                continue
            races.append(self.race(job))
            if self.options.save:
                self.results.save(self.options.save)
        return races


def main() -> int:
    options = parse_options()
    if options.list:
        for job in select(options.jobs or ["*"], options.scale):
            print(f"{job.name:24}{job.command.strip()} < {job.source.kind}")
        return 0
    results = Results()
    for path in options.merge + ([options.save] if options.save and options.save.exists() else []):
        results.merge(path)
    all_right = True
    if options.report:
        names = {job.name for job in select(options.jobs or ["*"], 1)}
        races = [race for race in results.races.values() if race.job in names]
        if options.save:
            results.save(options.save)
    else:
        jobs = select(options.jobs or ["goals"], options.scale)
        benchmark = Benchmark(options, results)
        races = benchmark.race_all(jobs)
        all_right = benchmark.all_right
    print(report.table(results, races, markdown=False), end="")
    if options.markdown:
        options.markdown.write_text(report.table(results, races, markdown=True))
    if options.chart:
        report.chart(races, options.chart)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
