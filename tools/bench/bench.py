#!/usr/bin/env python3
"""Times ftally beside its peers on long traces, and prints each ratio beside its target."""
import argparse
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from jobs import Bench, Figure
from rows import GROUPS, ROWS, describe
from traces import SEED


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"


def print_results(bench: Bench, figures: list[Figure], load: float) -> None:
    peer = re.search(r"trace-cmd version \S+",
                     subprocess.run(["trace-cmd", "version"], capture_output=True, text=True).stdout)
    print(f"{hardware()}; load {load:.1f} before the first run; {peer[0] if peer else 'trace-cmd'}")
    print(f"{bench.traces.events:,} events ({bench.traces.copies} copies of {SEED.name}); medians\n")
    width = max(map(len, bench.jobs), default=0)
    print(f"{'job':<{width}}{'runs':>5}{'seconds':>9}{'CPU s':>9}{'busiest':>9}{'peak MiB':>10}")
    for title, ours in bench.jobs.items():
        for name, job in (title, ours), ("  the other program", ours.rival):
            if job:
                print(f"{name:<{width}}{len(job.walls):>5}{job.seconds:>9.3f}{job.cpu_seconds:>9.3f}"
                      f"{job.busiest_seconds:>9.3f}{job.mib:>10.1f}{'  stopped unfinished' * job.stopped}")
    print("", *(figure.line() for figure in figures), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "".join(f"  {name:<14}{describe(name)}\n" for name in (*GROUPS, *ROWS)))
    parser.add_argument("--build", type=Path, default=Path("build"),
                        help="the build folder; traces are kept in its bench/")
    parser.add_argument("--events", type=int, default=10_000_000,
                        help="all rows together take about 900 bytes of disk for each")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--against", type=Path, metavar="PROGRAM",
                        help="another ftally, which runs the timed jobs in turns with this one; "
                             "the targets are set against commit 27074a8")
    parser.add_argument("rows", nargs="*", help="default: all")
    options = parser.parse_args()
    if unknown := set(options.rows) - {*GROUPS, *ROWS}:
        parser.error(f"no rows named {', '.join(sorted(unknown))}; there are {', '.join([*GROUPS, *ROWS])}")
    if min(options.events, options.runs) < 1:
        parser.error("--events and --runs are at least 1")
    if not shutil.which("trace-cmd"):
        parser.error("trace-cmd is not installed: run 'make deps'")
    if options.against and not os.access(options.against, os.X_OK):
        parser.error(f"--against: '{options.against}' is no program")
    bench = Bench(options.build.resolve(), options.events, options.against and options.against.resolve())
    names = dict.fromkeys(name for chosen in options.rows or ROWS for name in GROUPS.get(chosen, [chosen]))
    figures = [figure for name in names for figure in ROWS[name](bench)]
    load = os.getloadavg()[0]
    bench.run(options.runs)
    print_results(bench, figures, load)


if __name__ == "__main__":
    main()
