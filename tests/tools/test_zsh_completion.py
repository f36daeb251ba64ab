"""The completion for zsh, tried by pressing Tab in a real zsh."""
import os
import pty
import select
import shutil
import subprocess
import unittest

from mock_tracefs import guarded
from support import BUILD, ROOT, Case, commands

# Tab inserts every match, and Ctrl-T prints the line that this made.
STARTUP = r"""
fpath=($ZDOTDIR $fpath)
autoload -U compinit && compinit -u -D
zstyle ':completion:*' completer _all_matches _complete
zstyle ':completion:*' insert true
show() { print -r -- "<<$BUFFER>>"; BUFFER=; }
zle -N show
bindkey '^T' show
print READY
"""


@unittest.skipUnless(shutil.which("zsh"), "no zsh")
class ZshCompletion(Case):
    def setUp(self):
        super().setUp()
        self.write("zsh/.zshrc", STARTUP)
        self.write("run.dat", "")
        shutil.copy(ROOT / "tools/package/completion.zsh", self.tmp / "zsh/_ftally")
        self.terminal, inner = pty.openpty()
        env = {**guarded(self.tmp), "ZDOTDIR": str(self.tmp / "zsh"), "TERM": "dumb",
               "PATH": f"{BUILD}:{os.environ['PATH']}"}
        shell = subprocess.Popen(["zsh", "-d", "-i"], stdin=inner, stdout=inner, stderr=inner, env=env, cwd=self.tmp,
                                 start_new_session=True)
        os.close(inner)
        for cleanup in (lambda: os.close(self.terminal)), shell.wait, shell.kill:
            self.addCleanup(cleanup)
        self.read_until("READY")

    def read_until(self, ending):
        shown = ""
        while ending not in shown:
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], f"zsh stopped after {shown!r}")
            shown += os.read(self.terminal, 65536).decode(errors="replace")
        return shown

    def offered(self, line):
        """The words that take the place of the line's last one."""
        os.write(self.terminal, f"{line}\t\x14".encode())
        shown = self.read_until(">>")
        self.assertNotRegex(shown, r"_ftally\w*:\d|_arguments:")
        return {word.rstrip(",") for word in shown.partition("<<")[2].partition(">>")[0].split()[line.count(" "):]}

    def test_commands(self):
        self.assertEqual(self.offered("ftally ") - {"--help", "--version"}, set(commands()))

    def test_each_command_offers_the_options_that_it_takes(self):
        for command in commands():
            with self.subTest(command):
                taken = self.ftally(command, "--nonsense", status=2).err.partition("its options are ")[2]
                self.assertEqual({word.rstrip("=") for word in self.offered(f"ftally {command} --")},
                                 set(taken.strip().split(", ")))

    def test_keys_values_and_choices(self):
        self.assertEqual(self.offered("ftally locks --by tree,blocker"), {"tree,blocker_pid", "tree,blocker_comm"})
        self.assertEqual(self.offered("ftally rt --by=pr"), {"--by=prio"})
        self.assertEqual(self.offered("ftally io --where de"), {"dev="})
        self.assertEqual(self.offered("ftally locks --values wait_m"), {"wait_max_ns", "wait_min_ns", "wait_mean_ns"})
        self.assertEqual(self.offered("ftally rt --unit "), {"ns", "us", "ms", "s"})
        self.assertEqual(self.offered("ftally info --format "), {"table", "json"})

    def test_file_names(self):
        for line in "ftally rt ru", "ftally rt --total -o ru", "ftally compare run.dat ru":
            self.assertEqual(self.offered(line), {"run.dat"})
        self.assertEqual(self.offered("ftally rt -I ru"), {"ru"})

    @unittest.skipUnless((BUILD / "ftally-record").exists(), "built without libtracefs")
    def test_the_recorder(self):
        self.assertEqual(self.offered("ftally-record --for rt,f"), {"rt,freq"})
        self.assertEqual(self.offered("ftally-record --stack sched --du"), {"--duration="})
        self.assertEqual(self.offered("ftally-record -- ftally cont"), {"contention"})
