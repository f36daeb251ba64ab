#!/usr/bin/env python3
"""Times ftally beside its peers on long traces, and prints each ratio beside its target."""
import argparse
import hashlib
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import converting
import tiling

SEED = Path(__file__).resolve().parents[2] / "tests/fixtures/arm64/mixed.dat"
TABLES = ("locks", "rt", "freq")
MANY_CPUS = 128
# A job is not repeated once it has taken this long in all; one run is stopped after its bound.
ENOUGH_SECONDS, BOUND_SECONDS, LIBTRACECMD_BOUND_SECONDS = 25, 600, 30


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Traces:
    """Each is made when it is first asked for, and kept until the seed or the way of making it changes."""

    def __init__(self, folder: Path, events: int) -> None:
        sources = SEED, *(Path(str(module.__file__)) for module in (tiling, converting))
        self.folder = folder / hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
        for stale in set(folder.glob("*")) - {self.folder}:
            shutil.rmtree(stale)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.seed = tiling.Seed(SEED, self.folder / "scratch")
        self.copies = -(-events // self.seed.records)
        self.events = self.copies * self.seed.records
        self.cpus = len(self.seed.cpus)
        groups = MANY_CPUS // self.cpus
        self.many_cpus_copies = -(-self.copies // groups)
        self.many_cpus_events = self.many_cpus_copies * groups * self.seed.records

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        path, draft = self.folder / name, self.folder / "draft"
        if not path.exists():
            say(f"making {path}")
            make(draft)
            draft.rename(path)
            os.sync()  # or the writing would go on beside the first runs
        return path

    def version_6(self) -> Path:
        return self.cached(f"{self.copies}-v6.dat",
                           lambda path: self.seed.write_version_6(path, self.cpus, self.copies))

    def zstd(self, times: int = 1) -> Path:
        copies = self.copies * times
        return self.cached(f"{copies}-zstd.dat", lambda path: self.seed.write_zstd(path, self.cpus, copies))

    def many_cpus(self) -> Path:
        return self.cached(f"{self.many_cpus_copies}-{MANY_CPUS}-cpus.dat",
                           lambda path: self.seed.write_zstd(path, MANY_CPUS, self.many_cpus_copies))

    def perfetto(self, copies: int) -> Path:
        return self.cached(f"{copies}.perfetto-trace", lambda path: converting.write_perfetto(self.seed, path, copies))

    def lttng(self, copies: int) -> Path:
        return self.cached(f"{copies}-lttng", lambda path: converting.write_lttng(self.seed, path, copies))

    def printing(self) -> list[str | Path]:
        return ["trace-cmd", "report", "-t", "-i", self.version_6()]

    def text(self) -> Path:
        command = self.printing()

        def make(path: Path) -> None:
            with path.open("wb") as out:
                subprocess.run(command, stdout=out, check=True)

        return self.cached(f"{self.copies}.txt", make)


@dataclass
class Job:
    command: list[str | Path]
    bound: int
    walls: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    peaks: list[float] = field(default_factory=list)
    stopped: bool = False

    @property
    def seconds(self) -> float:
        return statistics.median(self.walls)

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
        return f"{self.name:<70}{shown:>8}  {target:<13}{'' if met is None else 'met' if met else 'MISSED'}".rstrip()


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
    def __init__(self, build: Path, events: int) -> None:
        self.build, self.traces = build, Traces(build / "bench", events)
        self.jobs: dict[str, Job] = {}

    def job(self, name: str, *command: str | Path, bound: int = BOUND_SECONDS) -> Job:
        return self.jobs.setdefault(name, Job(list(command), bound))

    def ftally(self, arguments: str, kind: str = "zstd", trace: Path | None = None) -> Job:
        return self.job(f"ftally {arguments}, {kind}", self.build / "ftally", *arguments.split(),
                        trace or self.traces.zstd())

    def inflating(self) -> Job:
        with self.traces.zstd().open("rb") as file:
            starts = map(str, tiling.locate_data(file).starts)
        return self.job("one thread that only inflates", self.build / "tools/bench/inflate_only", self.traces.zstd(),
                        *starts)

    def run_once(self, job: Job) -> None:
        done = subprocess.run([self.build / "tools/bench/measure", str(job.bound), *job.command], capture_output=True,
                              text=True)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, job.command))}\n{done.stderr}")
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
                if sum(job.walls) < ENOUGH_SECONDS:
                    self.run_once(job)


def zstd_rows(bench: Bench) -> Iterator[Figure]:
    """the three tables against one thread that only inflates"""
    for table in TABLES:
        job = bench.ftally(table)
        yield ratio(f"{table}, zstd: time / inflating alone", job, bench.inflating(), at_most=0.9)
        yield Figure(f"{table}, zstd: peak MiB at the default interval", partial(peak_mib, job), at_most=64)


def metrics_rows(bench: Bench) -> Iterator[Figure]:
    """every analysis in one pass, against the same"""
    yield ratio("metrics, zstd: time / inflating alone", bench.ftally("metrics"), bench.inflating(), at_most=1.5)


def version_6_rows(bench: Bench) -> Iterator[Figure]:
    """the uncompressed file, against trace-cmd report --profile"""
    trace = bench.traces.version_6()
    peer = bench.job("trace-cmd report --profile, version 6", "trace-cmd", "report", "--profile", "-i", trace)
    for table in TABLES:
        yield ratio(f"{table}, version 6: times as fast as trace-cmd report --profile", peer,
                    bench.ftally(table, "version 6", trace), at_least=8)


def libtracecmd_rows(bench: Bench) -> Iterator[Figure]:
    """against a libtracecmd loop that does nothing with the records"""
    loop = bench.build / "tools/bench/tracecmd_loop"
    if not loop.exists():
        say("left out: the libtracecmd rows, since this build has no libtracecmd")
        return
    for kind, trace in ("version 6", bench.traces.version_6()), ("zstd", bench.traces.zstd()):
        peer = bench.job(f"bare libtracecmd loop, {kind}", loop, trace, bound=LIBTRACECMD_BOUND_SECONDS)
        yield ratio(f"locks, {kind}: times as fast as a bare libtracecmd loop", peer,
                    bench.ftally("locks", kind, trace))


def text_rows(bench: Bench) -> Iterator[Figure]:
    """text, against the time that trace-cmd report takes to print it"""
    peer = bench.job("trace-cmd report -t, version 6", *bench.traces.printing())
    for table in TABLES:
        yield ratio(f"{table}, text: times as fast as trace-cmd report prints it", peer,
                    bench.ftally(table, "text", bench.traces.text()), at_least=15)


def memory_rows(bench: Bench) -> Iterator[Figure]:
    """peak memory with --total, and at ten times the events"""
    for table in *TABLES, "locks --values wait_p99":
        job = bench.ftally(f"{table} --total")
        longer = bench.ftally(f"{table} --total", "zstd, 10 times the events", bench.traces.zstd(times=10))
        yield Figure(f"{table} --total: peak MiB", partial(peak_mib, job), at_most=32)
        yield Figure(f"{table} --total: peak at 10 times the events / peak",
                     partial(peak_growth, job, longer), at_most=1.1)


def cpus_rows(bench: Bench) -> Iterator[Figure]:
    """time per event with 128 CPUs"""
    traces = bench.traces
    for table in TABLES:
        yield ratio(f"{table}: time per event, {MANY_CPUS} CPUs / {traces.cpus} CPUs",
                    bench.ftally(table, f"zstd, {MANY_CPUS} CPUs", traces.many_cpus()), bench.ftally(table),
                    scale=traces.events / traces.many_cpus_events, at_most=2)


def writing_rows(bench: Bench) -> Iterator[Figure]:
    """rows written a second at -I 1ms, with and without the reading"""
    for table in "rt --all", "freq":
        job = bench.ftally(f"{table} -I 1ms")
        with subprocess.Popen(job.command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as program:
            millions = int(subprocess.check_output(["wc", "-l"], stdin=program.stdout)) / 1e6
        total = bench.ftally(f"{table} --total")
        yield Figure(f"{table} -I 1ms: million rows a second, less the time of --total",
                     partial(rate, millions, job, total), at_least=5)
        yield Figure(f"{table} -I 1ms: the same with the reading, of {millions:.1f} million rows",
                     partial(rate, millions, job))


def perfetto_rows(bench: Bench) -> Iterator[Figure]:
    """the same events as a Perfetto trace, against version 6"""
    traces = bench.traces
    whole, tenth = traces.perfetto(traces.copies), traces.perfetto(-(-traces.copies // 10))
    job = bench.ftally("rt", "Perfetto", whole)
    yield ratio("rt, Perfetto: events a second / those of version 6",
                bench.ftally("rt", "version 6", traces.version_6()), job, at_least=0.5)
    yield Figure("rt, Perfetto: peak MiB at the default interval", partial(peak_mib, job), at_most=64)
    yield Figure("rt --total, Perfetto: peak at 10 times the events / peak",
                 partial(peak_growth, bench.ftally("rt --total", "Perfetto, a tenth of the events", tenth),
                         bench.ftally("rt --total", "Perfetto", whole)), at_most=1.1)


def ctf_rows(bench: Bench) -> Iterator[Figure]:
    """a tenth of the events as an LTTng trace, against babeltrace2 doing nothing with them"""
    version = subprocess.check_output([bench.build / "ftally", "--version"], text=True)
    if "without libbabeltrace2" in version or not shutil.which("babeltrace2"):
        say("left out: the CTF rows, which need babeltrace2 and a build with its library")
        return
    trace = bench.traces.lttng(-(-bench.traces.copies // 10))
    peer = bench.job("babeltrace2 -o dummy, LTTng", "babeltrace2", "-o", "dummy", trace)
    for table in "rt", "metrics":
        yield ratio(f"{table}, LTTng: time / babeltrace2 -o dummy", bench.ftally(table, "LTTng", trace), peer,
                    at_most=1.5)


ROWS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "zstd": zstd_rows, "metrics": metrics_rows, "v6": version_6_rows, "libtracecmd": libtracecmd_rows,
    "text": text_rows, "memory": memory_rows, "cpus": cpus_rows, "writing": writing_rows, "perfetto": perfetto_rows,
    "ctf": ctf_rows}


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"


def print_results(bench: Bench, figures: list[Figure], load: float) -> None:
    peer = re.search(r"trace-cmd version \S+",
                     subprocess.run(["trace-cmd", "version"], capture_output=True, text=True).stdout)
    print(f"{hardware()}; load {load:.1f} before the first run; {peer[0] if peer else 'trace-cmd'}")
    print(f"{bench.traces.events:,} events ({bench.traces.copies} copies of {SEED.name}); medians\n")
    print(f"{'job':<66}{'runs':>5}{'seconds':>9}{'CPU s':>9}{'peak MiB':>10}")
    for name, job in bench.jobs.items():
        print(f"{name:<66}{len(job.walls):>5}{job.seconds:>9.3f}{statistics.median(job.cpu_times):>9.3f}"
              f"{job.mib:>10.1f}{'  stopped unfinished' * job.stopped}")
    print("", *(figure.line() for figure in figures), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "".join(f"  {name:<13}{rows.__doc__}\n" for name, rows in ROWS.items()))
    parser.add_argument("--build", type=Path, default=Path("build"),
                        help="the build folder; traces are kept in its bench/")
    parser.add_argument("--events", type=int, default=20_000_000,
                        help="all rows together take about 400 bytes of disk for each")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("rows", nargs="*", help="default: all")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no rows named {', '.join(sorted(unknown))}; there are {', '.join(ROWS)}")
    if min(options.events, options.runs) < 1:
        parser.error("--events and --runs are at least 1")
    if not shutil.which("trace-cmd"):
        parser.error("trace-cmd is not installed: run 'make deps'")
    bench = Bench(options.build.resolve(), options.events)
    figures = [figure for name in options.rows or ROWS for figure in ROWS[name](bench)]
    load = os.getloadavg()[0]
    bench.run(options.runs)
    print_results(bench, figures, load)


if __name__ == "__main__":
    main()
