#!/usr/bin/env python3
"""Runs the cmocka suites and the end-to-end suites, side by side, and ends with "N passed, N failed".

usage: run.py [NAME...]    a NAME is a folder (tables), a suite (tables.test_locks, unit/map), or a
                           class or test inside a suite
"""
import concurrent.futures
import io
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent
sys.path.insert(1, str(TESTS / "lib"))

from support import BUILD, ROOT  # noqa: E402

# These need a browser or cross compilers, and have goals of their own in the Makefile.
ON_REQUEST = {"browser", "device"}


def run_cmocka(name):
    done = subprocess.run([BUILD / "tests" / name], capture_output=True, text=True, errors="replace", cwd=ROOT)
    passed = len(re.findall(r"^\[       OK \]", done.stdout, re.M))
    failed = len(re.findall(r"^\[ RUN      \]", done.stdout, re.M)) - passed
    if done.returncode or not passed:
        return passed, max(failed, 1), 0, done.stdout + done.stderr
    return passed, 0, 0, ""


def run_unittest(name):
    log = io.StringIO()
    result = unittest.TextTestRunner(log).run(unittest.defaultTestLoader.loadTestsFromName(name))
    # A test with several failed subtests is one failed test.
    failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
    skipped = len(result.skipped)
    return max(result.testsRun - failed - skipped, 0), failed, skipped, log.getvalue() if failed else ""


def run_suite(name):
    return run_cmocka(name) if name.startswith("unit/") else run_unittest(name)


def suites(name):
    """The suites of the folder NAME; any other name stands for itself."""
    if name == "unit":
        return sorted(f"unit/{path.stem}" for path in TESTS.glob("unit/*.c"))
    if (TESTS / name).is_dir():
        return sorted(f"{name}.{path.stem}" for path in (TESTS / name).glob("test_*.py"))
    return [name]


def main(names):
    names = names or sorted({path.name for path in TESTS.iterdir() if path.is_dir()} - ON_REQUEST)
    names = [suite for name in names for suite in suites(name)]
    passed = failed = skipped = 0
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, (good, bad, left_out, log) in zip(names, pool.map(run_suite, names)):
            print(f"{log}{'FAIL' if bad else 'ok  '} {name} ({good + bad})", flush=True)
            passed, failed, skipped = passed + good, failed + bad, skipped + left_out
    if skipped:
        print(f"{skipped} skipped")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
