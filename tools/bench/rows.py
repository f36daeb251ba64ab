"""What the benchmark measures, and the targets."""
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import growth_inputs
from jobs import Bench, Figure, Job, busiest_share, peak_growth, peak_mib, ratio
from traces import MANY_CPUS, Traces, say

TABLES = ("locks", "rt", "freq")
STATES = "states --total"
PEAK_MIB, PEAK_GROWTH = 48, 1.1
# The busiest thread is what a laptop's many cores would leave of a job's time.
MANY_THREADS, BUSIEST_SHARE = 8, 1 / 3
LIBTRACECMD_BOUND_SECONDS = 30


@dataclass(frozen=True)
class Format:
    name: str
    make: Callable[[Traces, int], Path]  # from a number of copies of the seed
    part: int = 1  # The trace has this fraction of the events.
    is_compact: bool = False  # There is room on disk for one with ten times the events.

    def copies(self, bench: Bench) -> int:
        return -(-bench.traces.copies // self.part)

    def trace(self, bench: Bench) -> Path:
        return self.make(bench.traces, self.copies(bench))

    def job(self, bench: Bench, arguments: str) -> Job:
        return bench.ftally(arguments, self.name, self.trace(bench))


ZSTD = Format("zstd", Traces.zstd, is_compact=True)
REALTIME = Format("real-time zstd", Traces.realtime, is_compact=True)
VERSION_6 = Format("version 6", Traces.version_6)
TEXT = Format("text", Traces.text)
GZIPPED = Format("gzipped text", Traces.gzipped_text)
PERF = Format("perf.data", Traces.perf)
PERFETTO = Format("Perfetto", Traces.perfetto)
PERFETTO_ZLIB = Format("Perfetto with zlib", Traces.perfetto_zlib)
STACKS = Format("zstd with stacks", Traces.stacks, part=3)
CGROUPS = Format("zstd with cgroups", Traces.cgroups, part=3)
CTF = Format("CTF", Traces.lttng, part=10)


@dataclass
class Target:
    arguments: str
    format: Format
    speedup: float | None = None  # against commit 27074a8
    times: int = 10  # How much longer the trace is that shows whether its memory grows.


TARGETS = {
    "gzip": Target(STATES, GZIPPED, 3),
    "text": Target(STATES, TEXT, 2.5),
    "perf": Target(STATES, PERF, 2.5),
    "perfetto": Target(STATES, PERFETTO),
    "perfetto-zlib": Target(STATES, PERFETTO_ZLIB, 2),
    "ctf": Target(STATES, CTF, 1.6),
    "states": Target(STATES, ZSTD),
    "states-v6": Target(STATES, VERSION_6, 1.3),
    "locks": Target("locks", ZSTD, 1.2),
    "locks-v6": Target("locks", VERSION_6, 1.5),
    "rt": Target("rt", ZSTD),
    "rt-v6": Target("rt", VERSION_6, 1.3),
    # At ten times the events, this table would pass the limit on rows.
    "rt-1ms": Target("rt --all -I 1ms", ZSTD, 1.5, times=9),
    "freq": Target("freq", ZSTD),
    "periodic": Target("periodic --total", REALTIME),
    "explain": Target("explain", REALTIME, 2),
    "metrics": Target("metrics", ZSTD, 1.3),
    "report": Target("report", ZSTD, 2),
}


def can_read(bench: Bench, format: Format) -> bool:
    version = subprocess.check_output([bench.build / "ftally", "--version"], text=True)
    if format is CTF and "without libbabeltrace2" in version:
        say("left out: the CTF rows, which need a build with libbabeltrace2")
        return False
    return True


def target_rows(target: Target, bench: Bench) -> Iterator[Figure]:
    format = target.format
    if not can_read(bench, format):
        return
    name, job = f"{target.arguments}, {format.name}", format.job(bench, target.arguments)
    has_longer = format.is_compact or format.part >= target.times
    copies = format.copies(bench) * target.times if has_longer else -(-format.copies(bench) // target.times)
    other = bench.ftally(target.arguments, f"{format.name}, {copies} copies", format.make(bench.traces, copies))
    other.repeats = False
    yield from bench.speedup(name, job, target.speedup)
    if format.is_compact:
        yield ratio(f"{name}: time / inflating alone", job, bench.inflating(format.name, format.trace(bench)))
    yield Figure(f"{name}: peak MiB", partial(peak_mib, job), at_most=PEAK_MIB)
    yield Figure(f"{name}: peak at {target.times} times the events / peak",
                 partial(peak_growth, *((job, other) if has_longer else (other, job))), at_most=PEAK_GROWTH)


def ring_rows(bench: Bench) -> Iterator[Figure]:
    """the causes of 10,000 sleeps in a ring of 50 threads that wake each other"""
    trace = bench.traces.cached("ring.txt", partial(growth_inputs.write_ring, 10_000))
    job = bench.ftally("explain --of states --longer-than 1ms --total", "a ring of wakers", trace)
    yield from bench.speedup("explain --total, a ring of wakers", job, 10)
    yield Figure("explain --total, a ring of wakers: peak MiB", partial(peak_mib, job), at_most=PEAK_MIB)


def history_rows(bench: Bench) -> Iterator[Figure]:
    """history of 300 and of 1,000 builds"""
    for count, speedup in (300, 5), (1000, None):
        job = bench.command(f"ftally history, {count} builds", "history", *bench.traces.builds(count))
        yield from bench.speedup(f"history of {count} builds", job, speedup)
        yield Figure(f"history of {count} builds: peak MiB", partial(peak_mib, job), at_most=PEAK_MIB)


def busiest_rows(bench: Bench) -> Iterator[Figure]:
    """the busiest thread's share of the CPU time, with eight threads"""
    for format in TEXT, PERF, ZSTD:
        for table in *TABLES, STATES:
            job = format.job(bench, f"{table} -j {MANY_THREADS}")
            yield Figure(f"{table}, {format.name}: the busiest of {MANY_THREADS} threads / all",
                         partial(busiest_share, job), at_most=BUSIEST_SHARE)


def peer_rows(bench: Bench) -> Iterator[Figure]:
    """states --total beside trace-cmd, perf sched timehist, babeltrace2, gzip and wc"""
    peers = [(VERSION_6, "trace-cmd report --profile -i"), (PERF, "perf sched timehist -s -i"),
             (CTF, "babeltrace2 -o dummy"), (GZIPPED, "gzip -t"), (TEXT, "wc -l")]
    for format, command in peers:
        if not shutil.which(command.split()[0]):
            say(f"left out: {command}, which is not installed")
        elif can_read(bench, format):
            peer = bench.job(f"{command}, {format.name}", *command.split(), format.trace(bench))
            yield ratio(f"{STATES}, {format.name}: times as fast as {command.removesuffix(' -i')}", peer,
                        format.job(bench, STATES))


def features_rows(bench: Bench) -> Iterator[Figure]:
    """explain --vs, --by symbol, --by cgroup and export, against states --total on the same file"""
    trace = REALTIME.trace(bench)
    states = REALTIME.job(bench, STATES)
    yield ratio("explain --vs: time for each side / that of states",
                bench.command("ftally explain --vs, real-time zstd", "explain", trace, "--vs", trace), states, 0.5,
                at_most=3)
    for arguments, format in ("locks --total --by symbol", STACKS), (f"{STATES} --by cgroup,state", CGROUPS):
        yield ratio(f"{arguments}: time / that of states", format.job(bench, arguments), format.job(bench, STATES),
                    at_most=3)
    for kind in "dat", "perfetto":
        for name, window in ("200 ms", " --from +1s --length 200ms"), ("the whole", ""):
            yield ratio(f"export of {name} as {kind}: time / that of states",
                        REALTIME.job(bench, f"export --format {kind} -o /dev/null{window}"), states, at_most=3)


def scaling(name: str, size: int, job_of_size: Callable[[int], Job]) -> Iterator[Figure]:
    job, quarter = job_of_size(size), job_of_size(size // 4)
    yield Figure(f"{name}: seconds", lambda: job.seconds)
    yield Figure(f"{name}: peak MiB", partial(peak_mib, job))
    yield ratio(f"{name}: time / that of a quarter (4 is linear)", job, quarter)


def names_rows(bench: Bench) -> Iterator[Figure]:
    """a report on 200,000 task names"""
    def job(names: int) -> Job:
        trace = bench.traces.cached(f"{names}-names.txt", partial(growth_inputs.write_tasks, names, 0))
        return bench.ftally("report", f"{names:,} names", trace)

    return scaling("report on 200,000 task names", 200_000, job)


def spans_rows(bench: Bench) -> Iterator[Figure]:
    """20,000 overlapping spans across 100,000 buckets"""
    def job(spans: int) -> Job:
        trace = bench.traces.cached(f"{spans}-spans.txt", partial(growth_inputs.write_spans, spans))
        return bench.ftally("spans -I 1ms", f"{spans:,} overlapping spans", trace)

    return scaling("20,000 spans across 100,000 buckets", 20_000, job)


def subjects_rows(bench: Bench) -> Iterator[Figure]:
    """compare with 5,000 subjects, and 5 runs a side"""
    def job(subjects: int) -> Job:
        base, new = (bench.traces.cached(f"{subjects}-subjects-{side}",
                                         partial(growth_inputs.write_runs, bench.build / "ftally", subjects, seeds))
                     for side, seeds in (("base", range(5)), ("new", range(5, 10))))
        return bench.command(f"ftally compare, {subjects:,} subjects", "compare", base, "--vs", new)

    return scaling("compare with 5,000 subjects", 5_000, job)


def blockers_rows(bench: Bench) -> Iterator[Figure]:
    """the memory that blockers take for each of 200,000 blocks"""
    blocks = 200_000
    trace = bench.traces.cached(f"{blocks}-blocks.txt", partial(growth_inputs.write_blocks, blocks))
    job, plain = (bench.ftally(f"locks --total --values wait --by {key}", f"{blocks:,} blocks", trace)
                  for key in ("blocker_pid", "pid"))
    yield Figure("blockers: bytes for each block", lambda: (job.mib - plain.mib) * 2**20 / blocks)


def exits_rows(bench: Bench) -> Iterator[Figure]:
    """peak memory with 400,000 short processes, against 40,000"""
    for command in "metrics", "states --total --by tgid,state --where tgid=1", "explain":
        few, many = (bench.ftally(command, f"{count:,} processes",
                                  bench.traces.cached(f"{count}-processes.txt",
                                                      partial(growth_inputs.write_build, count)))
                     for count in (40_000, 400_000))
        yield Figure(f"{command.split()[0]}: peak at 10 times the dead threads / peak",
                     partial(peak_growth, few, many), at_most=1.25)


def thread_rows(bench: Bench) -> Iterator[Figure]:
    """one thread, explained over twice the events"""
    trace = bench.traces.realtime(2 * bench.traces.copies)
    busiest = subprocess.check_output([bench.build / "ftally", "rt", "--total", "--by=pid", "--values=runs", trace],
                                      text=True, stderr=subprocess.DEVNULL).splitlines()[1].split(",")[3]
    for form in "--total", "--format=csv":
        job = bench.ftally(f"explain --pid {busiest} {form}", "real-time, 2 times the events", trace)
        yield Figure(f"explain --pid {form}: peak MiB", partial(peak_mib, job), at_most=PEAK_MIB)


def libtracecmd_rows(bench: Bench) -> Iterator[Figure]:
    """against a libtracecmd loop that does nothing with the records"""
    loop = bench.build / "tools/bench/tracecmd_loop"
    if not loop.exists():
        say("left out: the libtracecmd rows, since this build has no libtracecmd")
        return
    for format in VERSION_6, ZSTD:
        peer = bench.job(f"bare libtracecmd loop, {format.name}", loop, format.trace(bench),
                         bound=LIBTRACECMD_BOUND_SECONDS)
        yield ratio(f"locks, {format.name}: times as fast as a bare libtracecmd loop", peer, format.job(bench, "locks"))


def cpus_rows(bench: Bench) -> Iterator[Figure]:
    """time per event with 128 CPUs"""
    traces = bench.traces
    for table in TABLES:
        yield ratio(f"{table}: time per event, {MANY_CPUS} CPUs / {traces.cpus} CPUs",
                    bench.ftally(table, f"zstd, {MANY_CPUS} CPUs", traces.many_cpus()), ZSTD.job(bench, table),
                    scale=traces.events / traces.many_cpus_events, at_most=2)


Rows = Callable[[Bench], Iterator[Figure]]
TARGET_ROWS: dict[str, Rows] = {name: partial(target_rows, target) for name, target in TARGETS.items()}
GROWTH_ROWS: dict[str, Rows] = {"names": names_rows, "spans": spans_rows, "subjects": subjects_rows,
                                "blockers": blockers_rows, "exits": exits_rows, "thread": thread_rows}
ROWS: dict[str, Rows] = {
    **TARGET_ROWS, "ring": ring_rows, "history": history_rows, "busiest": busiest_rows, "features": features_rows,
    "peers": peer_rows, "libtracecmd": libtracecmd_rows, "cpus": cpus_rows, **GROWTH_ROWS}
GROUPS = {"targets": [*TARGET_ROWS, "ring", "history", "busiest", "features"], "growth": list(GROWTH_ROWS)}


def describe(name: str) -> str:
    if name in GROUPS:
        return f"all of {', '.join(GROUPS[name])}"
    if name in TARGETS:
        return f"ftally {TARGETS[name].arguments}, on {TARGETS[name].format.name}"
    return str(ROWS[name].__doc__)
