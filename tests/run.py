#!/usr/bin/env python3
"""Runs the cmocka suites and the end-to-end suites, side by side, and ends with "N passed, N failed".

usage: run.py [NAME...]    a NAME is a folder (tables), a suite (tables.test_locks, unit/map), or a
                           class or test inside a suite

Each skipped test is named with its reason. It counts as failed, unless the build was asked for in a way that
explains the skip.
"""
import concurrent.futures
import io
import json
import os
import re
import subprocess
import sys
import time
import unittest
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).resolve().parent
sys.path.insert(1, str(TESTS / "lib"))

from support import BUILD, ROOT, SANITIZED, WITHOUT  # noqa: E402

# These need a browser or cross compilers, and have goals of their own in the Makefile.
ON_REQUEST = {"browser", "device"}
# How long each suite took when it last ran. All builds share the file, as only the order matters.
DURATIONS = ROOT / "build" / "test-durations.json"


class Outcome(NamedTuple):
    passed: int
    failed: int
    skipped: dict[str, str]  # the reason for each test
    log: str


def is_expected_skip(reason: str) -> bool:
    if library := re.fullmatch(r"built (with|without) (\S+)", reason):
        return (library[2].removeprefix("lib") in WITHOUT) == (library[1] == "without")
    if "sanitizer" in reason:
        return SANITIZED
    return reason == "not a git checkout" and not (ROOT / ".git").exists()


def run_cmocka(name: str) -> Outcome:
    done = subprocess.run([BUILD / "tests" / name], capture_output=True, text=True, errors="replace", cwd=ROOT)
    passed = len(re.findall(r"^\[       OK \]", done.stdout, re.M))
    failed = len(re.findall(r"^\[ RUN      \]", done.stdout, re.M)) - passed
    if done.returncode or failed or not passed:
        return Outcome(passed, max(failed, 1), {}, done.stdout + done.stderr)
    return Outcome(passed, 0, {}, "")


def by_test(outcomes: Iterable[tuple[unittest.TestCase, str]]) -> dict[str, str]:
    """A test counts once, however many of its subtests failed or were skipped."""
    return {getattr(test, "test_case", test).id(): text for test, text in outcomes}


def run_unittest(name: str) -> Outcome:
    log = io.StringIO()
    result = unittest.TextTestRunner(log).run(unittest.defaultTestLoader.loadTestsFromName(name))
    unexpected = [(test, reason) for test, reason in result.skipped if not is_expected_skip(reason)]
    for test, reason in unexpected:
        log.write(f"{test} was skipped: {reason}. Run 'make deps', or name what is left out in WITHOUT.\n")
    failed = by_test(result.failures + result.errors + unexpected)
    skipped = {test: reason for test, reason in by_test(result.skipped).items() if test not in failed}
    passed = max(result.testsRun - len(failed) - len(skipped), 0)
    return Outcome(passed, len(failed), skipped, log.getvalue() if failed else "")


def run_suite(name: str) -> tuple[Outcome, float]:
    start = time.monotonic()
    outcome = run_cmocka(name) if name.startswith("unit/") else run_unittest(name)
    return outcome, time.monotonic() - start


def load_durations() -> dict[str, float]:
    try:
        return dict(json.loads(DURATIONS.read_text()))
    except (OSError, ValueError):
        return {}


def longest_first(names: list[str], durations: Mapping[str, float]) -> list[str]:
    """A long suite that starts last leaves the other cores idle. Those not yet timed go by their size."""
    def length(name: str) -> float:
        source = TESTS.joinpath(*name.split(".")[:2]).with_suffix(".py")
        return durations.get(name, source.stat().st_size / 1000 if source.exists() else 0)
    return sorted(names, key=length, reverse=True)


def suites(name: str) -> list[str]:
    """The suites of the folder NAME; any other name stands for itself."""
    if name == "unit":
        return sorted(f"unit/{path.stem}" for path in TESTS.glob("unit/*.c"))
    if (TESTS / name).is_dir():
        return sorted(f"{name}.{path.stem}" for path in (TESTS / name).glob("test_*.py"))
    return [name]


def main(names: list[str]) -> int:
    names = names or sorted({path.name for path in TESTS.iterdir() if path.is_dir()} - ON_REQUEST)
    durations = load_durations()
    names = longest_first([suite for name in names for suite in suites(name)], durations)
    passed = failed = 0
    skipped: dict[str, str] = {}
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        running = {pool.submit(run_suite, name): name for name in names}
        for done in concurrent.futures.as_completed(running):
            name = running[done]
            (good, bad, left_out, log), durations[name] = done.result()
            print(f"{log}{'FAIL' if bad else 'ok  '} {name} ({good + bad} in {durations[name]:.1f} s)", flush=True)
            passed, failed, skipped = passed + good, failed + bad, skipped | left_out
    DURATIONS.parent.mkdir(exist_ok=True)
    DURATIONS.write_text(json.dumps(durations))
    for test, reason in sorted(skipped.items()):
        print(f"skip {test}: {reason}")
    if skipped:
        print(f"{len(skipped)} skipped")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
