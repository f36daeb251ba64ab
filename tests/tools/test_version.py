"""The version: where the commit shows, and where it must not."""
import re
import subprocess

from support import FIXTURES, ROOT, Case

VERSION = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[1]


class Version(Case):
    def run_in(self, folder, *command):
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()

    def test_the_program_and_the_changelog_have_the_makefiles_version(self):
        self.assertRegex(self.ftally("--version").out,
                         rf"^ftally {re.escape(VERSION)}( \(commit [0-9a-f]{{12,}}(, modified)?\))?\n")
        self.assertEqual(re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1], VERSION)

    def test_a_report_names_the_version_without_the_commit(self):
        self.ftally("report", FIXTURES / "gate/base-1.dat", "-o", self.tmp)
        self.assertIn(f"Made by ftally {VERSION}.<", (self.tmp / "report.html").read_text())

    def test_only_the_top_of_a_checkout_has_a_commit(self):
        def version(folder):
            return self.run_in(folder, ROOT / "tools/package/version.sh", "1.2.3")

        self.write("unpacked/file", "one\n")
        self.assertEqual(version(self.tmp), "1.2.3")
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        for command in ["init"], ["add", "."], ["commit", "--no-verify", "-m", "One"]:
            self.run_in(self.tmp, *git, *command)
        commit = self.run_in(self.tmp, "git", "rev-parse", "--short=12", "HEAD")
        self.assertEqual(version(self.tmp), f"1.2.3 (commit {commit})")
        self.assertEqual(version(self.tmp / "unpacked"), "1.2.3")
        self.write("unpacked/file", "two\n")
        self.assertEqual(version(self.tmp), f"1.2.3 (commit {commit}, modified)")
