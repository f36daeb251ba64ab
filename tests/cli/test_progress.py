"""The progress bar on a terminal."""
import contextlib
import os
import pty
import re
import subprocess

from support import BUILD, Case


class Bar(Case):
    def test_a_second_pass_never_takes_it_back(self):
        terminal, inner = pty.openpty()
        self.addCleanup(os.close, terminal)
        shown = b""
        with subprocess.Popen([BUILD / "tests/helpers/show_progress"], stderr=inner):
            os.close(inner)
            # Reading fails once the other end is closed.
            with contextlib.suppress(OSError):
                while more := os.read(terminal, 4096):
                    shown += more
        percents = [int(text) for text in re.findall(rb"(\d+)%", shown)]
        self.assertEqual(percents, sorted(percents))
        self.assertGreater(len(set(percents)), 3)
        self.assertRegex(shown, rb"%, pass 2\r +\r$")
