#!/usr/bin/env python3
"""Runs the cmocka suites and tests/test_*.py, side by side, and ends with "N passed, N failed".

usage: run.py [NAME...]    a NAME is a suite (test_locks, unit/map) or a class or test inside one
"""
import concurrent.futures
import io
import os
import re
import subprocess
import sys
import unittest

from support import BUILD, ROOT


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


def main(names):
    tests = ROOT / "tests"
    names = names or sorted([path.stem for path in tests.glob("test_*.py")] +
                            [f"unit/{path.stem}" for path in tests.glob("unit/*.c")])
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
