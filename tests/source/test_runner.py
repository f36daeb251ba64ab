"""What tests/run.py says of a skipped test."""
import os
import shutil
import subprocess
import sys

from support import ROOT, Case

SUITE = '''
import unittest

class Some(unittest.TestCase):
    def test_passes(self):
        pass

    def test_needs_a_library(self):
        for number in range(2):
            with self.subTest(number):
                self.skipTest("built without libelf")
'''


class Skips(Case):
    def run_suite(self, without):
        """The runner is copied, so that it keeps its durations in the test's folder."""
        self.write("tests/lib/support.py", (ROOT / "tests/lib/support.py").read_text())
        self.write("tests/area/test_some.py", SUITE)
        shutil.copy(ROOT / "tests/run.py", self.tmp / "tests")
        done = subprocess.run([sys.executable, self.tmp / "tests/run.py", "area"], capture_output=True, text=True,
                              env=os.environ | {"FTALLY_WITHOUT": without})
        return done.returncode, done.stdout

    def test_an_expected_one_is_named_with_its_reason(self):
        status, said = self.run_suite("libelf")
        self.assertEqual((status, said.splitlines()[1:]), (0, [
            "skip area.test_some.Some.test_needs_a_library: built without libelf", "1 skipped", "1 passed, 0 failed"]))

    def test_any_other_is_named_and_fails(self):
        status, said = self.run_suite("")
        self.assertEqual((status, said.splitlines()[-1]), (1, "1 passed, 1 failed"))
        self.assertRegex(said, "test_needs_a_library.* was skipped: built without libelf")
