"""The commands that the benchmark times, and the figures that it makes of their times."""
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import tiling
from traces import Traces, say

# A job is not repeated once it has taken this long in all; one run is stopped after its bound.
ENOUGH_SECONDS, BOUND_SECONDS = 25, 600


@dataclass
class Job:
    command: list[str | Path]
    bound: int
    repeats: bool = True
    rival: "Job | None" = None  # the same command, run by the program that this build is compared with
    walls: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    peaks: list[float] = field(default_factory=list)
    stopped: bool = False
    failure: str | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.walls)

    @property
    def cpu_seconds(self) -> float:
        return statistics.median(self.cpu_times)

    @property
    def mib(self) -> float:
        return statistics.median(self.peaks)


@dataclass
class Figure:
    name: str
    value: Callable[[], float]  # once the jobs have run
    at_most: float | None = None
    at_least: float | None = None
    peer: Job | None = None  # if that was stopped, the value is a lower bound

    def line(self) -> str:
        value = self.value()
        shown = f"{'>' if self.peer and self.peer.stopped else ''}{value:.2f}"
        target, met = "", None
        if self.at_most is not None:
            target, met = f"at most {self.at_most:g}", value <= self.at_most
        elif self.at_least is not None:
            target, met = f"at least {self.at_least:g}", value >= self.at_least
        return f"{self.name:<80}{shown:>8}  {target:<13}{'' if met is None else 'met' if met else 'MISSED'}".rstrip()


def ratio(name: str, job: Job, other: Job, scale: float = 1, at_most: float | None = None,
          at_least: float | None = None) -> Figure:
    return Figure(name, lambda: job.seconds / other.seconds * scale, at_most, at_least, job)


def peak_mib(job: Job) -> float:
    return job.mib


def peak_growth(job: Job, longer: Job) -> float:
    return longer.mib / job.mib


def rate(amount: float, job: Job, baseline: Job | None = None) -> float:
    """AMOUNT for each second that JOB took, not counting the time that BASELINE took."""
    return amount / (job.seconds - (baseline.seconds if baseline else 0))


class Bench:
    def __init__(self, build: Path, events: int, rival: Path | None) -> None:
        self.build, self.traces, self.rival = build, Traces(build / "bench", events), rival
        self.jobs: dict[str, Job] = {}

    def job(self, name: str, *command: str | Path, bound: int = BOUND_SECONDS) -> Job:
        return self.jobs.setdefault(name, Job(list(command), bound))

    def command(self, name: str, *arguments: str | Path) -> Job:
        job = self.job(name, self.build / "ftally", *arguments)
        if self.rival and not job.rival:
            job.rival = Job([self.rival, *arguments], job.bound)
        return job

    def ftally(self, arguments: str, kind: str = "zstd", trace: Path | None = None) -> Job:
        output = [f"--output={self.traces.folder / 'report'}"] if arguments == "report" else []
        return self.command(f"ftally {arguments}, {kind}", *arguments.split(), *output, trace or self.traces.zstd())

    def inflating(self, kind: str = "zstd", trace: Path | None = None) -> Job:
        trace = trace or self.traces.zstd()
        with trace.open("rb") as file:
            starts = map(str, tiling.locate_data(file).starts)
        return self.job(f"one thread that only inflates, {kind}", self.build / "tools/bench/inflate_only", trace,
                        *starts)

    def inflating_twice(self) -> Job:
        script = '"$@" & "$@" && wait $!'
        return self.job("two such threads at once, zstd", "sh", "-c", script, "sh", *self.inflating().command)

    def run_once(self, job: Job) -> None:
        # Another release would refuse to replace the files of this one's report.
        shutil.rmtree(self.traces.folder / "report", ignore_errors=True)
        done = subprocess.run([self.build / "tools/bench/measure", str(job.bound), *job.command], capture_output=True,
                              text=True, errors="replace")
        if done.returncode:
            job.failure = f"{' '.join(map(str, job.command))}\n{done.stderr}"
            return
        wall, cpu_time, kib, ending = done.stdout.split()
        job.walls.append(float(wall))
        job.cpu_times.append(float(cpu_time))
        job.peaks.append(int(kib) / 1024)
        job.stopped |= ending == "stopped"

    def run(self, runs: int) -> None:
        """In rounds, so that a change in the machine's speed falls on all jobs alike."""
        for path in {part for job in self.jobs.values() for part in job.command if isinstance(part, Path)}:
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            subprocess.run(["cat", *files], stdout=subprocess.DEVNULL, check=True)  # into the page cache
        for number in range(runs):
            say(f"round {number + 1} of {runs}")
            for job in self.jobs.values():
                for each in filter(None, (job, job.rival)):
                    if sum(each.walls) < ENOUGH_SECONDS and not each.failure and (job.repeats or not number):
                        self.run_once(each)
                # The other program may be too old for a command, but this build has to manage all.
                if job.failure:
                    sys.exit(job.failure)
