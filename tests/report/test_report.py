"""ftally report: its files, and its care for the folder that they go into."""
import os
import resource
import signal
import subprocess
import zlib

import report_scenes
from support import FIXTURES, FTALLY, Case, fixture_for, tables

MIXED = FIXTURES / "arm64/mixed.dat"
LEDGER = ".ftally-report"


class ReportCase(Case):
    def setUp(self):
        super().setUp()
        self.out = self.tmp / "out"
        self.stall = report_scenes.stall().save(self.tmp / "stall.dat")
        self.switches = report_scenes.tasks(["motor"]).save(self.tmp / "switches.dat")

    def report(self, *args, **options):
        return self.ftally("report", *args, "-o", self.out, **options)

    def files(self):
        return {path.name: path.read_bytes() for path in self.out.iterdir()}


class Files(ReportCase):
    def test_each_csv_is_what_its_command_prints(self):
        lossy, instances, contention = (FIXTURES / f"odd/{name}.dat" for name in ("lossy", "instances", "contention"))
        everyday = {"locks", "rt", "freq", "wakeups", "counts", "metrics"}
        window = ["-I", "30ms", "--from", "+500ms", "--to", "marker:truth end"]
        compared = set()
        for trace, options, expected in [(MIXED, [], everyday | {"io", "spans"}),
                                         (MIXED, window, everyday | {"io", "spans"}),
                                         (lossy, [], everyday), (instances, [], everyday),
                                         (contention, [], {"contention", "rt", "counts", "metrics"})]:
            self.report(trace, *options)
            written = {path.stem: path.read_bytes() for path in self.out.glob("*.csv")}
            self.assertLessEqual(expected, set(written), trace.name)
            for command in [*tables(), "metrics"]:
                with self.subTest(trace=trace.name, options=options, command=command):
                    # The report may leave a table out only if its own command refuses the trace too.
                    alone = self.ftally(command, trace, *options, status=0 if command in written else 2)
                    self.assertEqual(written.get(command, b""), alone.stdout)
            compared |= set(written)
        for table in set(tables()) - compared:
            self.report(fixture_for(table))
            self.assertEqual((self.out / f"{table}.csv").read_bytes(), self.ftally(table, fixture_for(table)).stdout)

    def test_the_options_of_single_tables_reach_them(self):
        for table, trace, *option in [("freq", self.switches, "--initial-freq", "0=500000"),
                                      ("spans", self.stall, "--pair", "btrfs_tree_lock,btrfs_tree_unlock")]:
            self.report(trace, *option)
            self.assertEqual(self.files()[f"{table}.csv"], self.ftally(table, trace, *option).stdout)

    def test_the_same_bytes_whatever_the_threads_zone_or_locale(self):
        self.report(MIXED, "-j", 1)
        first = self.files()
        self.out = self.tmp / "again"
        self.report(MIXED, "-j", 3, env={**os.environ, "TZ": "XYZ-13", "LC_ALL": "de_DE.UTF-8"})
        self.assertEqual([name for name, content in self.files().items() if content != first[name]], [])

    def test_the_trace_may_be_the_default_an_option_or_a_pipe(self):
        expected = self.ftally("rt", self.stall).stdout
        self.write("trace.dat", self.stall.read_bytes())
        for args, options in (([], {"cwd": self.tmp}), (["-i", self.stall], {}),
                              (["-"], {"input": self.stall.read_bytes()})):
            self.out /= "deeper"
            self.assertEqual(self.report(*args, **options).out, "")
            self.assertEqual(self.files()["rt.csv"], expected)

    def test_lost_events_and_damage_set_the_status(self):
        self.assertIn("lost", self.report(FIXTURES / "odd/lossy.dat").err)
        self.report(FIXTURES / "odd/lossy.dat", "--strict", status=3)
        self.report(self.stall, "--strict")
        whole = report_scenes.hour().encode(version=6)
        self.report(self.write("cut.dat", whole[:len(whole) // 2]), status=3)
        self.assertIn(b"The file is damaged", self.files()["report.html"])

    def test_misuse(self):
        self.refused("report", MIXED, saying="-o report")
        self.refused("report", MIXED, "-o", "", saying="-o report")
        self.refused("report", MIXED, MIXED, "-o", self.out, saying="one trace")
        self.refused("report", self.tmp / "none.dat", "-o", self.out, saying="none.dat")
        self.refused("report", self.stall, "-o", self.switches, saying=["switches.dat", "Not a directory"])
        self.assertFalse(self.out.exists())


class Folder(ReportCase):
    def test_a_table_of_an_earlier_report_goes_and_other_files_stay(self):
        self.write("out/notes.txt", "mine")
        self.report(self.stall)
        self.assertIn("locks.csv", self.files())
        self.report(self.switches)
        self.assertEqual({name for name in self.files() if not name.startswith("report.")},
                         {LEDGER, "notes.txt", "rt.csv", "states.csv", "counts.csv", "metrics.csv"})
        self.assertEqual(self.files()["notes.txt"], b"mine")

    def test_a_file_of_the_users_is_not_removed_even_if_it_looks_like_ours(self):
        table = self.ftally("locks", self.stall).stdout
        self.write("out/locks.csv", table)
        self.assertIn("locks.csv' is no part of this report", self.report(self.switches).err)
        self.assertEqual(self.files()["locks.csv"], table)

    def test_a_file_of_the_users_is_not_replaced(self):
        for name in "rt.csv", "report.html", LEDGER:
            with self.subTest(name):
                self.out = self.tmp / f"with-{name}"
                self.write(self.out / name, "mine")
                self.refused("report", self.stall, "-o", self.out, saying=[name, "in the way"])
                self.assertEqual(self.files(), {name: b"mine"})

    def test_a_file_that_was_edited_is_the_users(self):
        self.report(self.stall)
        self.write("out/rt.csv", self.files()["rt.csv"].replace(b"motor", b"MOTOR"))
        before = self.files()
        self.refused("report", self.switches, "-o", self.out, saying=["rt.csv", "changed since"])
        self.assertEqual(self.files(), before)

    def test_links_pipes_and_folders_are_not_followed(self):
        mine = self.write("mine", "mine")
        for kind, make in ("link", lambda path: path.symlink_to(mine)), ("pipe", os.mkfifo), ("folder", os.mkdir):
            with self.subTest(kind):
                self.out = self.tmp / kind
                self.out.mkdir()
                make(self.out / "locks.csv")
                self.refused("report", self.stall, "-o", self.out, saying="in the way")
                self.report(self.switches)
                self.assertTrue((self.out / "locks.csv").exists())
        self.assertEqual(mine.read_text(), "mine")

    def test_a_report_copied_without_its_ledger_can_be_made_again(self):
        self.report(self.stall)
        before = self.files()
        (self.out / LEDGER).unlink()
        self.report(self.stall)
        self.assertEqual(self.files(), before)

    def test_the_ledger_as_first_released_is_read_and_removes_only_our_own_names(self):
        names = ["rt.csv", "io.csv", "notes.txt", "../outside.csv"]
        self.write(f"out/{LEDGER}", "# The files that ftally report wrote here, and may replace.\n" +
                   "".join(f"{zlib.crc32(b'old'):08x} 3 {name}\n" for name in names))
        paths = [self.write(f"out/{name}", "old") for name in names]
        self.report(self.switches)
        self.assertEqual([path.exists() and path.read_text() == "old" for path in paths], [False, False, True, True])

    def test_a_failed_or_killed_report_leaves_the_earlier_one_whole(self):
        self.report(self.switches)
        before = self.files()
        for action, statuses in (signal.SIG_IGN, 2), (signal.SIG_DFL, (2, -signal.SIGXFSZ)):
            def small_files():
                signal.signal(signal.SIGXFSZ, action)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
            self.report(self.stall, status=statuses, preexec_fn=small_files)
            self.assertEqual(self.files(), before)

    def test_reports_at_the_same_time_do_not_mix(self):
        expected = []
        for trace in self.stall, self.switches:
            self.report(trace)
            expected.append(self.files())
        runs = [subprocess.Popen([FTALLY, "report", trace, "-o", self.out], stderr=subprocess.DEVNULL)
                for trace in [self.stall, self.switches] * 3]
        self.assertEqual([run.wait() for run in runs], [0] * 6)
        self.assertTrue(self.files() in expected)
