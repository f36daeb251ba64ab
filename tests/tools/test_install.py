"""The man pages and the bash completion, which are both derived from --help."""
import re
import shutil
import subprocess
import unittest

from mock_tracefs import guarded
from support import BUILD, FIXTURES, FTALLY, ROOT, Case, commands

PACKAGE = ROOT / "tools" / "package"
RECORDER = BUILD / "ftally-record"
ROW_FORMATS = ["csv", "tsv", "excel", "excel-eu", "json", "table"]


class Completion(Case):
    def offered(self, *words, program=FTALLY):
        script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
                  '_ftally "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        done = subprocess.run(["bash", "-c", script, PACKAGE / "completion.bash", program, *words],
                              env=guarded(self.tmp), capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        return done.stdout.split()

    def test_commands(self):
        self.assertEqual(self.offered(""), [*commands(), "--help", "--version"])
        self.assertEqual(self.offered("co"), ["counts", "contention", "compare"])

    def test_options_are_those_of_the_command(self):
        self.assertEqual(self.offered("locks", "--cl"), ["--classic"])
        self.assertEqual(self.offered("rt", "--cl"), [])
        self.assertEqual(self.offered("rt", "--total", "--int"), ["--interval"])
        self.assertEqual(self.offered("check", "--lim"), ["--limit", "--limits"])

    def test_keys_and_choices(self):
        self.assertEqual(self.offered("locks", "--by", "tree,blocker"), ["tree,blocker_pid", "tree,blocker_comm"])
        self.assertEqual(self.offered("rt", "--by", "=", "pr"), ["prio"])
        self.assertEqual(self.offered("io", "--where", "d"), ["dev="])
        self.assertEqual(self.offered("rt", "--unit", ""), ["ns", "us", "ms", "s"])
        self.assertEqual(self.offered("rt", "--format", ""), [*ROW_FORMATS, "folded"])
        self.assertEqual(self.offered("explain", "--format", ""), ["text", *ROW_FORMATS, "folded"])
        self.assertEqual(self.offered("info", "--format", ""), ["table", "json"])

    def test_file_names_are_left_to_bash(self):
        for words in (["rt", ""], ["rt", "-o", ""], ["rt", "--total", ""], ["rt", "a/b(", ""], ["nonsense", "--"]):
            self.assertEqual(self.offered(*words), [])

    def test_every_value_offered_is_taken(self):
        model = ["--power-model", FIXTURES / "energy" / "model.csv"]
        for table, options in ("locks", []), ("rt", model), ("freq", model), ("io", []):
            values = self.offered(table, "--values", "")
            self.assertGreater(len(values), 5)
            for value in values:
                self.ftally(table, FIXTURES / "armhf" / "mixed.dat", "--total", "--values", value, *options)

    @unittest.skipUnless(RECORDER.exists(), "built without libtracefs")
    def test_the_recorder(self):
        self.assertEqual(self.offered("--for", "rt,f", program=RECORDER), ["rt,freq"])
        self.assertEqual(self.offered("--d", program=RECORDER), ["--duration"])
        self.assertEqual(self.offered("--", "ls", "--d", program=RECORDER), [])


@unittest.skipUnless(shutil.which("scdoc"), "no scdoc")
class ManPages(Case):
    def test_each_page_has_every_word_of_its_help(self):
        helps = {"ftally": [FTALLY], **{f"ftally-{command}": [FTALLY, command] for command in commands()},
                 **({"ftally-record": [RECORDER]} if RECORDER.exists() else {})}
        subprocess.run([PACKAGE / "man.sh", self.tmp, "1.2.3", FTALLY, *helps.get("ftally-record", [])],
                       env=guarded(self.tmp), check=True)
        self.assertEqual({path.name for path in self.tmp.iterdir()}, {f"{name}.1" for name in helps})
        for name, command in helps.items():
            with self.subTest(name):
                roff = (self.tmp / f"{name}.1").read_text()
                page = re.sub(r"\\f.|\\&", "", roff).replace("\\-", "-").replace("\\e", "\\").replace("\\(aq", "'")
                text = subprocess.run([*command, "--help"], env=guarded(self.tmp), capture_output=True,
                                      text=True).stdout
                body = re.sub(r"^Usage:|^[A-Z][a-z ]*:$", "", text, flags=re.M)
                self.assertEqual(set(body.split()) - set(page.split()), set())
                self.assertIn(".SH SYNOPSIS", roff)
