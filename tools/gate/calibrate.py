#!/usr/bin/env python3
"""Measures the gate on repeats of one workload: its false alarms, and the smallest rise it detects.

usage: calibrate.py FTALLY TASK RUN...    an even number of runs, as traces or metrics files
"""
import csv
import io
import itertools
import math
import subprocess
import sys
import tempfile
from pathlib import Path

POWER_SPLITS = 200
RISES = (12, 15, 20, 25, 30, 40, 50)


def scaled(metrics: str, task: str, rise: int) -> str:
    """The same metrics, with TASK's CPU time higher by RISE percent."""
    text = io.StringIO()
    for metric, subject, value, unit in csv.reader(io.StringIO(metrics)):
        if metric in ("rt.runtime", "states.running") and subject == task:
            value = f"{float(value) * (1 + rise / 100):.6f}"
        csv.writer(text).writerow([metric, subject, "" if metric == "meta.checksum" else value, unit])
    return text.getvalue()


def compare(ftally: str, base: list[Path], new: list[Path]) -> tuple[int, set[str]]:
    """The exit status, and the subjects that got worse."""
    done = subprocess.run([ftally, "compare", *base, "--vs", *new, "--format", "csv"], capture_output=True, text=True)
    if done.returncode not in (0, 1, 3):
        sys.exit(done.stderr)
    return done.returncode, {row["subject"] for row in csv.DictReader(io.StringIO(done.stdout))
                             if row["verdict"] == "worse"}


def main(ftally: str, task: str, runs: list[str], folder: Path) -> None:
    files: dict[int, list[Path]] = {}
    for index, run in enumerate(runs):
        metrics = subprocess.run([ftally, "metrics", run], capture_output=True, text=True, check=True).stdout
        for rise in (0, *RISES):
            files.setdefault(rise, []).append(folder / f"{rise}-{index}.csv")
            files[rise][-1].write_text(scaled(metrics, task, rise))

    def attempt(base: tuple[int, ...], new: tuple[int, ...], rise: int) -> tuple[int, set[str]]:
        return compare(ftally, [files[0][run] for run in base], [files[rise][run] for run in new])

    every, half = range(len(runs)), len(runs) // 2
    splits = [(base, tuple(run for run in every if run not in base)) for base in itertools.combinations(every, half)]
    alarms = [attempt(base, new, 0)[0] != 0 for base, new in splits]
    # The splits with the first run in the base come first; the rest are their mirror images.
    for what, part in ("with the first run in the base", alarms[:len(alarms) // 2]), ("in all", alarms):
        print(f"did not pass: {sum(part)} of {len(part)} splits {what} ({sum(part) / len(part):.1%})")

    print(f"share of splits in which '{task}' is blamed, by its rise and the runs a side:")
    print("runs " + "".join(f"{rise:>5}%" for rise in RISES))
    sample = splits[::math.ceil(len(splits) / POWER_SPLITS)]
    for count in range(4, half + 1):
        # Turned by a step each time, so that every run takes its turn in a smaller set.
        sets = [[(side * 2)[turn % half:][:count] for side in split] for turn, split in enumerate(sample)]
        found = [sum(task in attempt(base, new, rise)[1] for base, new in sets) for rise in RISES]
        print(f"{count:<5}" + "".join(f"{hits / len(sets):>6.0%}" for hits in found), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 11 or len(sys.argv) % 2 == 0:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], sys.argv[3:], Path(scratch))
