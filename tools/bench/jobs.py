"""The commands that the benchmark times, and the figures that it makes of their times."""
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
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
    busiest_times: list[float] = field(default_factory=list)  # the CPU time of its busiest thread
    peaks: list[float] = field(default_factory=list)
    stopped: bool = False

    @property
    def seconds(self) -> float:
        return statistics.median(self.walls)

    @property
    def cpu_seconds(self) -> float:
        return statistics.median(self.cpu_times)

    @property
    def busiest_seconds(self) -> float:
        return statistics.median(self.busiest_times)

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
            target, met = f"at most {self.at_most:.3g}", value <= self.at_most
        elif self.at_least is not None:
            target, met = f"at least {self.at_least:g}", value >= self.at_least
        return f"{self.name:<80}{shown:>8}  {target:<15}{'' if met is None else 'met' if met else 'MISSED'}".rstrip()


def ratio(name: str, job: Job, other: Job, scale: float = 1, at_most: float | None = None,
          at_least: float | None = None) -> Figure:
    return Figure(name, lambda: job.seconds / other.seconds * scale, at_most, at_least, job)


def peak_mib(job: Job) -> float:
    return job.mib


def peak_growth(job: Job, longer: Job) -> float:
    return longer.mib / job.mib


def busiest_share(job: Job) -> float:
    return job.busiest_seconds / job.cpu_seconds


def load_into_page_cache(job: Job) -> None:
    """Needed before each run, since a virtual machine may drop pages that were idle for a round."""
    paths = [part for part in job.command if isinstance(part, Path)]
    files = [file for path in paths for file in (path, *path.glob("**/*")) if file.is_file()]
    subprocess.run(["cat", *files], stdout=subprocess.DEVNULL, check=True)


class Bench:
    def __init__(self, build: Path, events: int, rival: Path | None) -> None:
        self.build, self.traces, self.rival = build, Traces(build / "bench", events), rival
        self.jobs: dict[str, Job] = {}

    def job(self, name: str, *command: str | Path, bound: int = BOUND_SECONDS) -> Job:
        return self.jobs.setdefault(name, Job(list(command), bound))

    def command(self, name: str, *arguments: str | Path) -> Job:
        return self.job(name, self.build / "ftally", *arguments)

    def ftally(self, arguments: str, kind: str, trace: Path) -> Job:
        output = [f"--output={self.traces.folder / 'report'}"] if arguments == "report" else []
        return self.command(f"ftally {arguments}, {kind}", *arguments.split(), *output, trace)

    def speedup(self, name: str, job: Job, at_least: float | None = None) -> Iterator[Figure]:
        """Against the other program, if there is one."""
        if self.rival:
            job.rival = job.rival or Job([self.rival, *job.command[1:]], job.bound)
            yield ratio(f"{name}: times as fast as the other program", job.rival, job, at_least=at_least)

    def inflating(self, kind: str, trace: Path) -> Job:
        with trace.open("rb") as file:
            starts = map(str, tiling.locate_data(file).starts)
        return self.job(f"one thread that only inflates, {kind}", self.build / "tools/bench/inflate_only", trace,
                        *starts)

    def run_once(self, job: Job) -> None:
        # Another release would refuse to replace the files of this one's report.
        shutil.rmtree(self.traces.folder / "report", ignore_errors=True)
        load_into_page_cache(job)
        done = subprocess.run([self.build / "tools/bench/measure", str(job.bound), *job.command], capture_output=True,
                              text=True, errors="replace")
        if done.returncode:
            sys.exit(f"{' '.join(map(str, job.command))[:500]}\n{done.stderr}")
        wall, cpu_time, busiest, kib, ending = done.stdout.split()
        job.walls.append(float(wall))
        job.cpu_times.append(float(cpu_time))
        job.busiest_times.append(float(busiest))
        job.peaks.append(int(kib) / 1024)
        job.stopped |= ending == "stopped"

    def run(self, runs: int) -> None:
        """In rounds, so that a change in the machine's speed falls on all jobs alike."""
        for number in range(runs):
            say(f"round {number + 1} of {runs}")
            for job in self.jobs.values():
                # The first of the two finds the memory cold, so they take turns at being first.
                for each in filter(None, (job.rival, job) if number % 2 else (job, job.rival)):
                    if sum(each.walls) < ENOUGH_SECONDS and (job.repeats or not number):
                        self.run_once(each)
