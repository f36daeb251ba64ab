"""ftally as users get it: from the .deb, the tarball and a clone. `make test-packages` makes the first two."""
import os
import re
import shutil
import subprocess
import unittest

from support import BUILD, ROOT, Case, parse_csv
from tracegen import IDLE, MS, S, Task, Trace

VERSION = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[1]
# Without the settings of the make that runs us.
PLAIN = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin", "FTALLY_TRACEFS": "/nonexistent", "LC_ALL": "C.UTF-8"}


class Installed(Case):
    def run_in(self, folder, *command, **environment):
        done = subprocess.run(list(map(str, command)), cwd=folder, env={**PLAIN, **environment}, capture_output=True,
                              text=True, timeout=1200)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def use(self, prefix, version):
        """What a user would do first, in a folder far from the sources."""
        def user(*command):
            return self.run_in(desk, *command, PATH=f"{prefix}/bin:{PLAIN['PATH']}", MANPATH=f"{prefix}/share/man")

        desk = self.tmp / "desk"
        desk.mkdir()
        motor, trace = Task(301, "motor", prio=19), Trace()
        trace.switch(S + 70 * MS, IDLE, motor, state="R")
        trace.switch(S + 120 * MS, motor, IDLE)
        trace.save(desk / "trace.dat", compression="zstd")

        self.assertEqual(user("sh", "-c", "command -v ftally"), f"{prefix}/bin/ftally\n")
        self.assertEqual([(row["comm"], row["prio"], row["runtime_ns"]) for row in parse_csv(user("ftally", "rt"))],
                         [("motor", 80, 30 * MS), ("motor", 80, 20 * MS)])
        user("ftally", "report", "trace.dat", "-o", "report")
        self.assertLessEqual({"rt.csv", "metrics.csv", "report.html", "report.xlsx"}, set(os.listdir(desk / "report")))
        first, *features = user("ftally", "--version").splitlines()
        self.assertEqual(first, f"ftally {version}")
        self.assertEqual(features, self.ftally("--version").out.splitlines()[1:])
        self.assertEqual(user("ftally-record", "--version"), f"ftally-record {version}\n")
        for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.*")]:
            self.assertTrue((prefix / "share/doc/ftally" / page.relative_to(ROOT)).exists(), page)
        for recorder in ("ftally-record", prefix / "share/ftally/capture.sh"):
            self.assertIn("sched:sched_switch", user(recorder, "--list", "--for", "rt"))
        for page, word in [("ftally", "compare"), ("ftally-locks", "blocker_pid"), ("ftally-record", "--duration")]:
            self.assertIn(word, user("man", page))
        completion = prefix / "share/bash-completion/completions/ftally"
        self.assertIn("_ftally", user("bash", "-c", '. "$0" && complete -p ftally', completion))
        [completion] = prefix.glob("share/zsh/*/_ftally")
        self.assertTrue(completion.read_text().startswith("#compdef ftally ftally-record\n"))

    def build_and_use(self, sources, version):
        prefix = self.tmp / "my prefix"
        self.run_in(sources, "make", "-j2", "install", f"PREFIX={prefix}", "CFLAGS=-O0")  # -O0 builds sooner
        # Out of the way, so that nothing installed can lean on it.
        moved = sources.rename(self.tmp / "moved")
        self.use(prefix, version)
        self.run_in(moved, "make", "uninstall", f"PREFIX={prefix}")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])
        return moved


class Deb(Installed):
    def setUp(self):
        super().setUp()
        [self.package] = BUILD.glob(f"ftally_{VERSION}_*.deb")

    def test_installed_and_removed(self):
        """With a root and a database of its own, so that the host's packages stay as they are."""
        root = self.tmp / "root"
        (root / "var/lib/dpkg").mkdir(parents=True)
        dpkg = ["dpkg", f"--root={root}", f"--log={self.tmp}/log", "--force-not-root", "--force-depends",
                "--path-include=*"]
        self.run_in(self.tmp, *dpkg, "--install", self.package)
        self.assertEqual(self.run_in(self.tmp, "dpkg-deb", "--field", self.package, "Version"), f"{VERSION}\n")
        self.use(root / "usr", self.ftally("--version").out.splitlines()[0].removeprefix("ftally "))
        self.run_in(self.tmp, *dpkg, "--purge", "ftally")
        self.assertEqual([path for path in (root / "usr").rglob("*") if not path.is_dir()], [])

    def test_it_depends_on_the_libraries_that_it_loads(self):
        depends = self.run_in(self.tmp, "dpkg-deb", "--field", self.package, "Depends").strip()
        for library in ("libc6", "libtraceevent1", "libtracefs1", "libzstd1", "zlib1g"):
            self.assertRegex(depends, rf"\b{library}\b")
        self.run_in(self.tmp, "dpkg-checkbuilddeps", "-d", depends, self.write("control", "Source: any\n"))


class Tarball(Installed):
    def test_built_and_installed(self):
        tarball = BUILD / f"ftally-{VERSION}.tar.gz"
        self.run_in(self.tmp, "tar", "-xf", tarball)
        sources = self.build_and_use(self.tmp / f"ftally-{VERSION}", VERSION)
        self.run_in(sources, "make", "dist")
        self.assertEqual(self.run_in(sources, "tar", "-tvf", f"build/{tarball.name}"),
                         self.run_in(sources, "tar", "-tvf", tarball))


@unittest.skipUnless((ROOT / ".git").exists() and shutil.which("git"), "not a git checkout")
class Clone(Installed):
    def test_built_and_installed(self):
        self.write(".gitconfig", "[safe]\ndirectory = *\n")
        self.run_in(self.tmp, "git", "clone", "-q", ROOT.as_uri(), "clone", HOME=str(self.tmp))
        commit = self.run_in(self.tmp / "clone", "git", "rev-parse", "--short=12", "HEAD").strip()
        self.build_and_use(self.tmp / "clone", f"{VERSION} (commit {commit})")
