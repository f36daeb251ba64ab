"""The build has the optional libraries that it was asked to have, and the test runner holds it to that."""
import os
import re
import subprocess
import sys

from support import ROOT, WITHOUT, Case

SKIPPING_SUITE = """
import unittest

class Suite(unittest.TestCase):
    def test_passes(self):
        self.assertTrue(True)

    def test_skips(self):
        self.skipTest({reason!r})
"""


class OptionalLibraries(Case):
    def test_the_version_names_those_left_out(self):
        listed = re.findall(r"^(with|without) (\S+):", self.ftally("--version").out, re.M)
        self.assertGreaterEqual(len(listed), 4)
        for state, library in listed:
            self.assertEqual(state, "without" if library.removeprefix("lib") in WITHOUT else "with", library)


class Skips(Case):
    def run_skipping(self, reason, without):
        # A copy of the runner keeps its notes on durations out of the real build folder.
        for name in "tests/run.py", "tests/lib/support.py":
            self.write(name, (ROOT / name).read_bytes())
        self.write("tests/skipping.py", SKIPPING_SUITE.format(reason=reason))
        done = subprocess.run([sys.executable, "-B", self.tmp / "tests/run.py", "skipping"], capture_output=True,
                              text=True, env={**os.environ, "FTALLY_WITHOUT": without, "FTALLY_SANITIZE": ""})
        return done.returncode, done.stdout.splitlines()[-1]

    def test_a_skip_fails_the_run_unless_the_build_explains_it(self):
        fine, failed = (0, "1 passed, 0 failed"), (1, "1 passed, 1 failed")
        for reason, without, expected in [("built without libxlsxwriter", "xlsxwriter", fine),
                                          ("built without libxlsxwriter", "libarchive", failed),
                                          ("built with libbabeltrace2", "", fine),
                                          ("built with libbabeltrace2", "babeltrace2", failed),
                                          ("a sanitizer needs more memory", "", failed),
                                          ("too slow", "", failed)]:
            with self.subTest(reason=reason, without=without):
                self.assertEqual(self.run_skipping(reason, without), expected)
