"""The manual against the program: every command that it shows, its links, and the options that it names."""
import os
import re
import shlex
import signal
import subprocess

from support import BUILD, FIXTURES, ROOT, WITHOUT, Case, commands, fixture_for, tables

BROKEN_PIPE = 128 + signal.SIGPIPE
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDE = sorted((ROOT / "docs/guide").glob("*.md"))


def examples(page):
    """(command, output) for each "$ " line in a console block."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def other_commands(page):
    """The commands of ftally that a page shows without their output: in CI's files, in sh blocks and in the text."""
    text = re.sub(r"^```console\n.*?^```", "", page.read_text(), flags=re.M | re.S)
    return re.findall(r"(?:^|- |- run: |`)(ftally [a-z]+ [^`\n]+)", text, re.M)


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

    def shell(self, command, folder):
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "summary.md"}
        return subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, env=environment,
                              capture_output=True, text=True)

    def folder_for(self, page):
        folder = self.tmp / page.relative_to(ROOT)
        folder.mkdir(parents=True)
        (folder / "tests").symlink_to(ROOT / "tests")
        return folder

    def test_every_command_prints_what_the_manual_shows(self):
        ran = 0
        for page in PAGES:
            folder = self.folder_for(page)
            for command, output in examples(page):
                with self.subTest(page=page.name, command=command):
                    done = self.shell(command, folder)
                    status = 0 if done.returncode == BROKEN_PIPE and "| head" in command else done.returncode
                    self.assertEqual(status, documented_status(command, output), done.stderr)
                    if not re.fullmatch(as_pattern(output), done.stdout):
                        self.assertEqual(done.stdout, output)
                    ran += 1
        self.assertGreater(ran, 10)

    def test_the_guides_other_commands_run_after_its_examples(self):
        ran = 0
        for page in GUIDE:
            folder = self.folder_for(page)
            for command, _ in examples(page):
                self.shell(command, folder)
            for command in other_commands(page):
                with self.subTest(page=page.name, command=command):
                    done = self.shell(command, folder)
                    self.assertEqual(done.returncode, 1 if command.startswith("ftally compare") else 0, done.stderr)
                    ran += 1
        self.assertGreaterEqual(ran, 5)

    def test_the_recorders_take_the_guides_options(self):
        """With --list, they record nothing."""
        text = "".join(page.read_text() for page in GUIDE)
        shown = re.findall(r"(?:^|^# |do |`)(ftally-record|ssh root@board sh -s --) (-[^`;#<\n]+)", text, re.M)
        self.assertGreaterEqual(len(shown), 5)
        for program, options in shown:
            recorder = program if program == "ftally-record" else f"sh {shlex.quote(str(ROOT))}/tools/capture.sh"
            with self.subTest(options):
                if program == "ftally-record" and "tracefs" in WITHOUT:
                    self.skipTest("built without libtracefs")
                done = self.shell(f"{recorder} --list {options}", self.tmp)
                self.assertIn("sched:sched_switch", done.stdout, done.stderr)

    def test_the_references_short_examples_of_tables_run(self):
        text = "".join(page.read_text() for page in PAGES)
        shown = re.findall(rf"^ftally ({'|'.join(tables())}) run.dat ([^|\n]*)", text, re.M)
        self.assertGreaterEqual(len(shown), 5)
        for table, options in shown:
            trace = FIXTURES / "stacks/stacks.dat" if "stack" in options else fixture_for(table)
            with self.subTest(table=table, options=options):
                self.assertTrue(self.ftally(table, trace, *shlex.split(options)).out)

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
