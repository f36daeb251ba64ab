#!/usr/bin/env python3
"""Measures `history` on seeded series: its false alarms, and the shifts and drifts that it finds.

usage: calibrate_history.py FTALLY [RUN...]    with runs, also the false alarms on their random orders
"""
import csv
import io
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

TASKS = 20
NULL_TRIALS, POWER_TRIALS = 400, 100
LENGTHS = (10, 12, 20)
# Each maps a build's index, and the number of builds, to the factor on the first task's runtime.
CHANGES: dict[str, Callable[[int, int], float]] = {
    "+20% from the middle on": lambda build, builds: 1.2 if build >= builds // 2 else 1,
    "+30% in the last three": lambda build, builds: 1.3 if build >= builds - 3 else 1,
    "+30% in the middle third": lambda build, builds: 1.3 if builds // 3 <= build < builds - builds // 3 else 1,
    "+2% a build": lambda build, _: 1.02 ** build,
}
HEAD = """metric,subject,value,unit
meta.version,,1,
meta.interval,,100000000,ns
meta.window,,10000000000,ns
meta.lost,,0,%
meta.known,rt,100,%
meta.checksum,subjects,,
meta.checksum,values,,
"""


def write_builds(folder: Path, builds: int, change: Callable[[int, int], float], seed: int) -> list[Path]:
    """The first task varies by 3% and the others by 3 to 30%. One run in ten is disturbed."""
    draw = random.Random(seed)
    paths = [folder / f"{build:03}.csv" for build in range(builds)]
    for build, path in enumerate(paths):
        rows, disturbed = [f"meta.run,,{build},"], draw.random() < 0.1
        for task in range(TASKS):
            value = 100 * draw.lognormvariate(0, 0.03 + 0.27 * task / (TASKS - 1))
            value *= draw.uniform(1, 1.5) if disturbed else 1
            value *= change(build, builds) if task == 0 else 1
            rows += [f"rt.runtime,task{task},{value:.6f},ms/s",
                     f"rt.runtime_peak,task{task},{value * draw.lognormvariate(12, 0.3):.0f},ns"]
        path.write_text(HEAD + "\n".join(rows) + "\n")
    return paths


def history(ftally: str, builds: list[Path]) -> list[dict[str, str]]:
    done = subprocess.run([ftally, "history", *builds, "--format", "csv"], capture_output=True, text=True, check=True)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def print_alarms(what: str, results: list[list[dict[str, str]]]) -> None:
    worse = sum(any(row["verdict"] == "worse" for row in rows) for rows in results)
    print(f"{what}: of {len(results)} histories, {worse} ({worse / len(results):.1%}) have a row that is worse, and "
          f"{sum(map(bool, results))} ({sum(map(bool, results)) / len(results):.1%}) any row", flush=True)


def main(ftally: str, runs: list[str], folder: Path) -> None:
    if runs:
        subprocess.run([ftally, "metrics", *runs, "-o", f"{folder}/runs/"], check=True)
        files = sorted((folder / "runs").iterdir())
        print_alarms(f"{len(files)} runs in random order",
                     [history(ftally, random.Random(seed).sample(files, len(files))) for seed in range(NULL_TRIALS)])
    for builds in LENGTHS:
        print_alarms(f"{builds} builds with no change",
                     [history(ftally, write_builds(folder, builds, lambda *_: 1, seed)) for seed in range(NULL_TRIALS)])
        for name, change in CHANGES.items():
            found = sum(any((row["subject"], row["verdict"]) == ("task0", "worse")
                            for row in history(ftally, write_builds(folder, builds, change, seed)))
                        for seed in range(POWER_TRIALS))
            print(f"{builds} builds, {name}: found in {found / POWER_TRIALS:.0%}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2:], Path(scratch))
