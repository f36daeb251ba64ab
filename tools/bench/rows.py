"""What the benchmark measures, and the targets."""
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import growth_inputs
from jobs import Bench, Figure, Job, peak_growth, peak_mib, rate, ratio
from traces import MANY_CPUS, say

TABLES = ("locks", "rt", "freq")
LIBTRACECMD_BOUND_SECONDS = 30


@dataclass
class Target:
    arguments: str
    time: float  # against one thread that only inflates the same file
    mib: float
    is_realtime: bool = False  # It needs the events of the real-time trace.
    times: int = 10  # How much longer the trace is that shows whether its memory grows.


TARGETS = {
    "locks": Target("locks", 0.65, 24),
    "rt": Target("rt", 0.58, 24),
    "freq": Target("freq", 0.55, 24),
    # At ten times the events, this table would pass the limit on rows.
    "rt-1ms": Target("rt --all -I 1ms", 1.2, 32, times=9),
    "locks-1ms": Target("locks -I 1ms", 0.9, 32),
    "states": Target("states --total", 0.9, 32, True),
    "irq": Target("irq --total", 0.9, 32, True),
    "periodic": Target("periodic --total", 0.9, 32, True),
    "counts": Target("counts --event btrfs_tree_lock --by owner --values diff_ns_sum", 0.8, 32),
    "explain": Target("explain", 2, 64, True),
    "report": Target("report", 3.5, 64),
}


def target_rows(target: Target, bench: Bench) -> Iterator[Figure]:
    kind, trace = ("real-time", bench.traces.realtime) if target.is_realtime else ("zstd", bench.traces.zstd)
    name = target.arguments.partition(" --by")[0]
    job = bench.ftally(target.arguments, kind, trace())
    longer = bench.ftally(target.arguments, f"{kind}, {target.times} times the events", trace(target.times))
    longer.repeats = False
    yield ratio(f"{name}: time / inflating alone", job, bench.inflating(kind, trace()), at_most=target.time)
    yield Figure(f"{name}: peak MiB", partial(peak_mib, job), at_most=target.mib)
    yield Figure(f"{name}: peak at {target.times} times the events / peak", partial(peak_growth, job, longer),
                 at_most=1.1)


def floor_rows(bench: Bench) -> Iterator[Figure]:
    """the least time that two of this machine's cores allow"""
    yield ratio("half of inflating on each of two cores: time / inflating alone", bench.inflating_twice(),
                bench.inflating(), scale=0.5)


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
    trace = bench.traces.realtime(2)
    busiest = subprocess.check_output([bench.build / "ftally", "rt", "--total", "--by=pid", "--values=runs", trace],
                                      text=True, stderr=subprocess.DEVNULL).splitlines()[1].split(",")[3]
    for form in "--total", "--format=csv":
        job = bench.ftally(f"explain --pid {busiest} {form}", "real-time, 2 times the events", trace)
        yield Figure(f"explain --pid {form}: peak MiB", partial(peak_mib, job), at_most=64)


def metrics_rows(bench: Bench) -> Iterator[Figure]:
    """every analysis in one pass, against the same"""
    yield ratio("metrics, zstd: time / inflating alone", bench.ftally("metrics"), bench.inflating(), at_most=1.5)


def export_rows(bench: Bench) -> Iterator[Figure]:
    """a window and the whole, against the same"""
    for kind in "dat", "perfetto":
        for name, window in ("200 ms", "--from +1s --length 200ms"), ("the whole", ""):
            yield ratio(f"export of {name} as {kind}: time / inflating alone",
                        bench.ftally(f"export --format {kind} -o /dev/null {window}".strip()), bench.inflating())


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


Rows = Callable[[Bench], Iterator[Figure]]
TARGET_ROWS: dict[str, Rows] = {name: partial(target_rows, target) for name, target in TARGETS.items()}
GROWTH_ROWS: dict[str, Rows] = {"names": names_rows, "spans": spans_rows, "subjects": subjects_rows,
                                "blockers": blockers_rows, "exits": exits_rows, "thread": thread_rows}
ROWS: dict[str, Rows] = {
    "floor": floor_rows, **TARGET_ROWS, **GROWTH_ROWS, "metrics": metrics_rows, "export": export_rows,
    "v6": version_6_rows,
    "libtracecmd": libtracecmd_rows, "text": text_rows, "memory": memory_rows, "cpus": cpus_rows,
    "writing": writing_rows, "perfetto": perfetto_rows, "ctf": ctf_rows}
GROUPS = {"targets": ["floor", *TARGET_ROWS], "growth": list(GROWTH_ROWS)}


def describe(name: str) -> str:
    if name in GROUPS:
        return f"all of {', '.join(GROUPS[name])}"
    return f"ftally {TARGETS[name].arguments}" if name in TARGETS else str(ROWS[name].__doc__)
