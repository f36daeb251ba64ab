"""The six formats with awkward names, -o, and output that cannot be written."""
import csv
import io
import json
import os
import resource
import signal
import subprocess

from support import FIXTURES, FTALLY
from tablecase import MOTOR, TableCase
from tracegen import IDLE, MS, Task

MIXED = FIXTURES / "arm64/mixed.dat"
# As the kernel has it, and as every format shows it.
NAMES = {'ctl,"loop"': 'ctl,"loop"', "a;b": "a;b", " padded ": " padded ", "tab\there": "tab\\x09here",
         "two\r\nlines": "two\\x0d\\x0alines",
         "back\\slash": "back\\x5cslash", "\x1b[2J": "\\x1b[2J", "café 日本": "café 日本", "cut \udcc3": "cut \\xc3",
         "1234": "1234",
         "=SUM(A1:A9)": "=SUM(A1:A9)", "+1": "+1", "-1": "-1", "@x": "@x", "'quoted": "'quoted",
         " =1+1": " =1+1", "   @x": "   @x", "\xa0-1": "\xa0-1", "a=b": "a=b"}
GUARDED = ["'" * (name.lstrip()[0] in "=+-@'") + name for name in NAMES.values()]


class Formats(TableCase):
    command = "rt"
    columns = "--by", "comm", "--values", "runtime,runtime_pct,runs,runtime_max"

    def one_run(self):
        self.window(1050 * MS, 1125 * MS)
        self.trace.switch(1060 * MS, IDLE, MOTOR)
        self.trace.switch(1101 * MS + 500, MOTOR, IDLE)

    def awkward_runs(self):
        for pid, name in enumerate(NAMES, 1):
            self.trace.switch(100 * pid, IDLE, Task(pid, name, 10))
            self.trace.switch(100 * pid + 50, Task(pid, name, 10), IDLE)

    def cells(self, name, delimiter, *options):
        text = self.ftally("--format", name, *options).stdout.decode("utf-8-sig")
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))

    def test_csv_and_tsv(self):
        self.one_run()
        expected = ("start_ns,length_ns,lost_ns,comm,runtime_ns,runtime_pct,runs,runtime_max_ns\n"
                    "1000000000,50000000,0,motor,40000000,80.0000,0,\n"
                    "1100000000,25000000,0,motor,1000500,4.0020,1,41000500\n")
        self.assertEqual(self.ftally(*self.columns, "--format", "csv").out, expected)
        self.assertEqual(self.ftally(*self.columns, "--format", "tsv").out, expected.replace(",", "\t"))

    def test_excel(self):
        self.one_run()
        expected = ("\ufeffstart_ms,length_ms,lost_ms,comm,runtime_ms,runtime_pct,runs,runtime_max_ms\r\n"
                    "0.000000,50.000000,0.000000,motor,40.000000,80.0000,0,\r\n"
                    "100.000000,25.000000,0.000000,motor,1.000500,4.0020,1,41.000500\r\n")
        self.assertEqual(self.ftally(*self.columns, "--format", "excel").out, expected)
        self.assertEqual(self.ftally(*self.columns, "--format", "excel-eu").out,
                         expected.replace("80.0000", "80.000").replace("4.0020", "4.002")
                         .replace(",", ";").replace(".", ","))
        self.assertEqual(self.cells("excel", ",", "--unit", "ns")[2][:2], ["100000000", "25000000"])

    def test_no_number_has_three_decimals(self):
        self.one_run()
        for name, delimiter in ("csv", ","), ("tsv", "\t"), ("excel", ","):
            with self.subTest(name):
                self.assertEqual(self.cells(name, delimiter, *self.columns, "--unit", "us")[2][1:],
                                 ["25000.0000", "0.0000", "motor", "1000.5000", "4.0020", "1", "41000.5000"])
                self.assertEqual(self.cells(name, delimiter, "--wide", "--values", "runtime_pct")[2][3], "4.0020")
                for view in ["--histogram", "runtime"], ["--worst", "1"]:
                    cells = self.cells(name, delimiter, *view, "--unit", "us")[1]
                    self.assertEqual({len(cell.partition(".")[2]) for cell in cells}, {0, 4}, cells)

    def test_json(self):
        self.one_run()
        self.assertEqual(json.loads(self.ftally(*self.columns, "--format", "json").out), [
            dict(start_ns=1000 * MS, length_ns=50 * MS, lost_ns=0, comm="motor", runtime_ns=40 * MS, runtime_pct=80,
                 runs=0,
                 runtime_max_ns=None),
            dict(start_ns=1100 * MS, length_ns=25 * MS, lost_ns=0, comm="motor", runtime_ns=1_000_500,
                 runtime_pct=4.002, runs=1,
                 runtime_max_ns=41_000_500)])
        self.assertEqual(json.loads(self.ftally("--format", "json", "--where", "comm=nobody").out), [])

    def test_table_is_in_readable_units(self):
        self.one_run()
        header, _, last = self.ftally(*self.columns, "--format", "table").out.splitlines()
        self.assertEqual(header.split(),
                         ["start", "length", "lost", "comm", "runtime", "runtime_pct", "runs", "runtime_max"])
        self.assertRegex(last, r"1\.10* s +25\.00 ms .* motor +1\.001 ms +4\.002 +1 +41\.00 ms$")

    def test_table_is_aligned_and_harmless_to_a_terminal(self):
        self.awkward_runs()
        lines = self.ftally("--by", "pid,comm", "--values", "runs", "--format", "table").out.splitlines()
        self.assertEqual(len({len(line.replace("日本", "four")) for line in lines}), 1, "\n".join(lines))
        for line, name in zip(lines[1:], NAMES.values(), strict=True):
            self.assertIn(f" {name} ", line)

    def test_a_histogram_in_a_table_has_bars(self):
        for start, length in enumerate([40, 40, 40, 40, 70], 1):
            self.trace.switch(100 * start, IDLE, MOTOR)
            self.trace.switch(100 * start + length, MOTOR, IDLE)
        four, one = (len(line.split()[-1])
                     for line in self.ftally("--histogram", "runtime", "--format", "table").out.splitlines()[1:])
        self.assertAlmostEqual(four, 4 * one, delta=3)
        self.assertGreater(four, 10)

    def test_awkward_names_stay_text(self):
        self.awkward_runs()
        for name, delimiter in ("csv", ","), ("tsv", "\t"), ("excel", ","), ("excel-eu", ";"):
            with self.subTest(name):
                self.assertEqual([row[7] for row in self.cells(name, delimiter)[1:]], GUARDED)
        self.assertEqual([row["comm"] for row in json.loads(self.ftally("--format", "json").out)], list(NAMES.values()))
        self.assertIn(',"ctl,""loop""",', self.ftally().out)

    def test_awkward_names_as_headings(self):
        self.awkward_runs()
        self.assertCountEqual(self.cells("csv", ",", "--wide")[0][3:], GUARDED)
        self.assertCountEqual(list(json.loads(self.ftally("--wide", "--format", "json").out)[0])[3:], NAMES.values())

    def test_no_two_headings_are_alike(self):
        for pid, name in enumerate(["unknown", "start_ns", "lost_ns"], 1):
            self.trace.switch(100 * pid, IDLE, Task(pid, name, 10))
            self.trace.switch(100 * pid + 50, Task(pid, name, 10), IDLE)
        self.trace.tick(200, cpu=1)
        headings = self.cells("csv", ",", "--wide", "--values", "runtime")[0]
        self.assertEqual(len(set(headings)), len(headings), headings)

    def test_the_locale_changes_nothing(self):
        self.awkward_runs()
        for name in "csv", "table":
            outputs = {self.ftally("--format", name, "--unit", "ms", env={**os.environ, "LC_ALL": locale}).out
                       for locale in ("C", "C.UTF-8", "de_DE.UTF-8")}
            self.assertEqual(len(outputs), 1)

    def test_an_unknown_format(self):
        self.refused("--format", "xml", saying=["xml", "csv", "tsv", "excel-eu", "json", "table"])


class Files(TableCase):
    command = "counts"

    def setUp(self):
        super().setUp()
        self.window(100, 200)
        self.old = self.write("out/table.csv", "the old table\n")

    def assert_untouched(self):
        self.assertEqual(self.old.read_text(), "the old table\n")
        self.assertEqual(os.listdir(self.old.parent), ["table.csv"])

    def test_a_file_is_replaced_and_keeps_its_mode(self):
        self.old.chmod(0o640)
        self.assertEqual(self.ftally("-o", self.old).out, "")
        self.assertEqual(self.old.read_text(), self.ftally().out)
        self.assertEqual(self.old.stat().st_mode & 0o777, 0o640)
        self.assertEqual(os.listdir(self.old.parent), ["table.csv"])

    def test_a_link_stays_a_link(self):
        (self.tmp / "link.csv").symlink_to("out/table.csv")
        self.ftally("-o", "link.csv")
        self.assertTrue((self.tmp / "link.csv").is_symlink())
        self.assertEqual(self.old.read_text(), self.ftally().out)

    def test_a_dash_and_a_device(self):
        for name in "-", "/dev/stdout":
            self.assertEqual(self.ftally("-o", name).out, self.ftally().out)

    def test_unusable_input_leaves_the_old_file(self):
        self.refused("-o", self.old, self.write("empty.dat", ""), saying="empty.dat")
        self.assert_untouched()

    def test_a_failed_write_leaves_the_old_file(self):
        def allow_small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        self.refused("-o", self.old, MIXED, preexec_fn=allow_small_files, saying="table.csv")
        self.assert_untouched()

    def test_an_interrupt_leaves_the_old_file(self):
        with subprocess.Popen([FTALLY, "counts", "-o", self.old, "-"], stdin=subprocess.PIPE) as program:
            program.stdin.write(MIXED.read_bytes()[:300_000])  # more than a pipe holds, so it has begun to read
            program.terminate()
            self.assertEqual(program.wait(), -signal.SIGTERM)
        self.assert_untouched()

    def test_a_signal_that_comes_twice_leaves_no_draft(self):
        for _ in range(10):
            with subprocess.Popen([FTALLY, "counts", "-j2", "-o", self.old, "-", MIXED],
                                  stdin=subprocess.PIPE) as program:
                program.stdin.write(MIXED.read_bytes()[:300_000])
                for _ in range(20):
                    os.kill(program.pid, signal.SIGTERM)
            self.assert_untouched()

    def test_the_trace_itself_is_not_overwritten(self):
        self.refused("-o", "./trace.dat", "trace.dat", saying="trace.dat")
        self.assertEqual((self.tmp / "trace.dat").read_bytes(), self.trace.encode())

    def test_names_that_cannot_be_written(self):
        self.refused("-o", "table.xlsx", saying="report")
        self.refused("-o", "TABLE.XLSX", saying="report")
        self.refused("-o", "absent/table.csv", saying="absent/table.csv")
        self.refused("-o", "out", saying="out")
        self.assertCountEqual(os.listdir(self.tmp), ["out", "trace.dat"])

    def test_a_full_disk(self):
        for arguments in ["counts", MIXED], ["counts", "--total", MIXED], ["info", MIXED], ["rt", "--help"]:
            with self.subTest(arguments), open("/dev/full", "wb") as full:
                done = subprocess.run([FTALLY, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
                self.assertEqual(done.returncode, 2)
                self.assertRegex(done.stderr, r"\A.*No space left on device\n\Z")

    def test_a_closed_pipe_ends_it_quietly(self):
        # Python ignores SIGPIPE, and a child that it does not restore the signal for does too.
        for restored in True, False:
            with subprocess.Popen([FTALLY, "counts", "-I", "100us", MIXED], stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE,
                                  restore_signals=restored) as program:
                self.assertTrue(program.stdout.readline().startswith(b"start_ns"))
                program.stdout.close()
                self.assertEqual(program.stderr.read(), b"")
                self.assertIn(program.wait(), (0, -signal.SIGPIPE))
