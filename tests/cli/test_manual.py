"""The manual against the program: every command that it shows, its links, and the options that it names."""
import os
import re
import signal
import subprocess

from support import BUILD, ROOT, Case, commands, fixture_for, tables

BROKEN_PIPE = 128 + signal.SIGPIPE
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """(command, output) for each "$ " line in a console block."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def as_pattern(output):
    return "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in output.splitlines())


def documented_status(command, output):
    """The gate's verdict line gives the status. Any other example that does not end with 0 says "# status N"."""
    if stated := re.search(r"# status (\d+)$", command):
        return int(stated[1])
    verdict = re.search(r"^(fail|undecided): ", output, re.M)
    return {"fail": 1, "undecided": 3}[verdict[1]] if verdict else 0


def mentions(text, word):
    """Whether TEXT has WORD as a whole: "--total" and "--to-do" do not mention "--to"."""
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Manual(Case):
    def help_section(self, command, title):
        text = self.ftally(command, "--help").out
        return re.findall(r"^  (?:-\w, | {4}(?=--))?(\S+)",
                          re.search(rf"^{title}.*\n((?:  .*\n)+)", text, re.M)[1], re.M)

    def test_every_command_prints_what_the_manual_shows(self):
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
        ran = 0
        for page in PAGES:
            folder = self.tmp / page.name
            folder.mkdir()
            (folder / "tests").symlink_to(ROOT / "tests")
            for command, output in examples(page):
                with self.subTest(page=page.name, command=command):
                    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, env=environment,
                                          capture_output=True, text=True)
                    status = 0 if done.returncode == BROKEN_PIPE and "| head" in command else done.returncode
                    self.assertEqual(status, documented_status(command, output), done.stderr)
                    if not re.fullmatch(as_pattern(output), done.stdout):
                        self.assertEqual(done.stdout, output)
                    ran += 1
        self.assertGreater(ran, 10)

    def test_every_example_in_the_help_runs(self):
        for table in tables():
            trace = fixture_for(table)
            shown = re.findall(r"^  ftally (.*)", self.ftally(table, "--help").out, re.M)
            self.assertEqual(len(shown), 2)
            for command in shown:
                with self.subTest(command):
                    self.assertTrue(self.ftally(*command.split(), trace).out)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"({page.relative_to(ROOT)})", PAGES[0].read_text())

    def test_the_readme_leads_to_every_command(self):
        for command in commands():
            self.assertTrue(mentions(PAGES[0].read_text(), f"ftally {command}"), command)

    def test_every_option_of_a_table_is_in_the_manual(self):
        manual = "".join(page.read_text() for page in PAGES)
        for table in tables():
            for flag in set(self.help_section(table, "Options")) - {"--help", "--input"}:
                self.assertTrue(mentions(manual, flag), f"{table} {flag}")
