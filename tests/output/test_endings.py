"""What is left when a command runs out of memory or is killed."""
import fcntl
import os
import resource
import signal
import subprocess
import unittest

from foreign_formats import turns
from support import FIXTURES, FTALLY, SANITIZED, WITHOUT, Case
from tracegen import ctf

MIXED = FIXTURES / "arm64/mixed.dat"
# Above the highest that a kernel gives out.
DEAD_PID = 2**22 + 1


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@unittest.skipIf(SANITIZED, "a sanitizer needs more addresses than any cap")
class MemoryCaps(Case):
    def run_capped(self, kib, *args):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (kib << 10, kib << 10))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        return subprocess.run([FTALLY, *args], preexec_fn=cap, capture_output=True, text=True, timeout=300)

    def least_cap(self, *args):
        """In KiB, by bisection."""
        low, high = 4 << 10, 1 << 20
        while high - low > 32:
            middle = (low + high) // 2
            low, high = (middle, high) if self.run_capped(middle, *args).returncode else (low, middle)
        return high

    def sweep(self, trace):
        """From where the program can be loaded to where it has enough, it gives the same files or an error."""
        command = "report", "-j1", trace, "-o", self.tmp / "report"
        self.ftally(*command)
        whole = files_in(self.tmp / "report")
        first, enough = self.least_cap("--version"), self.least_cap(*command)
        # The workbook comes last, so the steps are finest just below what is enough.
        caps = [*range(first, enough, (enough - first) // 25 + 1), *range(max(first, enough - 1024), enough + 64, 32)]
        statuses = set()
        for kib in caps:
            done = self.run_capped(kib, *command)
            self.assertIn(done.returncode, (0, 2), f"{kib} KiB: {done.stderr}")
            if done.returncode:
                self.assertIn("memory", done.stderr.replace(str(self.tmp), "").splitlines()[-1], f"{kib} KiB")
            self.assertTrue(files_in(self.tmp / "report") == whole, f"{kib} KiB")
            statuses.add(done.returncode)
        self.assertEqual(statuses, {0, 2})

    def test_a_report(self):
        trace = turns(3000)
        self.sweep(self.write("turns.dat", trace.encode()))

    def test_a_ctf_trace_is_not_called_damaged(self):
        if "babeltrace2" in WITHOUT:
            self.skipTest("built without libbabeltrace2")
        self.sweep(ctf.save(ctf.lttng(turns(100)), self.tmp / "session"))


class Kills(Case):
    def test_sigkill_leaves_the_old_file_and_no_draft_for_good(self):
        old = self.write("out/result", "older")
        for command in "counts", "explain", "info":
            with self.subTest(command):
                with subprocess.Popen([FTALLY, command, "-o", old, "-"], stdin=subprocess.PIPE,
                                      env={**os.environ, "TMPDIR": str(old.parent)}) as program:
                    program.stdin.write(MIXED.read_bytes()[:300_000])  # more than a pipe holds, so it has begun
                    program.kill()
                    self.assertEqual(program.wait(), -signal.SIGKILL)
                # That removes the draft on a file system which needs a name for it.
                self.ftally("info", MIXED, "-o", old.with_name("next"))
                self.assertCountEqual(os.listdir(old.parent), ["next", "result"])
                self.assertEqual(old.read_text(), "older")

    def test_a_later_run_removes_only_what_dead_runs_left(self):
        gone = [f".ftally-{DEAD_PID}-0", f".ftally-{DEAD_PID}-1/metadata"]
        kept = [f".ftally-{os.getpid()}-0", f".ftally-{DEAD_PID}-2", f".ftally-{DEAD_PID}-3.txt", ".ftally-notes"]
        for folder, command in ("out", ["report", MIXED, "-o", "out"]), ("temporary", ["counts", "-"]):
            with self.subTest(folder):
                for name in gone + kept:
                    self.write(f"{folder}/{name}", "half")
                precious = self.write("elsewhere/precious", "mine")
                (self.tmp / folder / f".ftally-{DEAD_PID}-4").symlink_to(precious.parent)
                # Its owner is alive in another container.
                with open(self.tmp / folder / kept[1]) as locked:
                    fcntl.flock(locked, fcntl.LOCK_EX)
                    self.ftally(*command, cwd=self.tmp, input=MIXED.read_bytes(),
                                env={**os.environ, "TMPDIR": str(self.tmp / folder)})
                left = {path.name for path in (self.tmp / folder).glob(".ftally-*")} - {".ftally-report"}
                self.assertEqual(left, {*kept, f".ftally-{DEAD_PID}-4"})
                self.assertTrue(precious.exists())

    def test_a_draft_that_needs_a_name(self):
        """A file that anybody may write is never made without a name."""
        self.ftally("counts", MIXED, "-o", self.tmp / "table.csv", umask=0)
        self.refused("counts", "/dev/null", "-o", self.tmp / "other.csv", umask=0, saying="/dev/null")
        self.assertEqual(files_in(self.tmp), {"table.csv": self.ftally("counts", MIXED).stdout})
        self.assertEqual((self.tmp / "table.csv").stat().st_mode & 0o777, 0o666)
