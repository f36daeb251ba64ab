"""The output never depends on --jobs. CI runs this suite under ThreadSanitizer too."""
import os

from model.scenario import random_trace
from support import FIXTURES, Case, fixture_for, tables
from tracegen import IDLE, MS, S, Encoding, Task, Trace


class Threads(Case):
    def assert_same(self, *args, status=0):
        alone = self.ftally(*args, "-j", 1, status=status)
        for jobs in 2, 7:
            with self.subTest(args, jobs=jobs):
                together = self.ftally(*args, "--jobs", jobs, status=status)
                self.assertTrue(together.out == alone.out)
                self.assertEqual(together.err, alone.err)

    def test_every_table_of_a_real_recording(self):
        for table in tables():
            self.assert_same(table, "-I", "10ms", fixture_for(table))

    def test_names_ties_and_percentiles(self):
        trace = FIXTURES / "s390x/mixed.dat"
        self.assert_same("locks", "--by", "comm,blocker_comm,fs", "--values", "wait_p99", trace)
        self.assert_same("locks", "--worst", 500, trace)
        self.assert_same("counts", "--total", "--by", "comm,event", trace)

    def test_gaps_instances_and_symbols(self):
        self.assert_same("rt", "--all", FIXTURES / "odd/lossy.dat", FIXTURES / "odd/instances.dat")
        self.assert_same("contention", "--by", "lock,comm", FIXTURES / "odd/contention.dat")
        self.assert_same("spans", FIXTURES / "odd/funcgraph.dat")

    def test_more_cpus_than_threads_in_each_container(self):
        trace = random_trace(7, steps=8000, cpus=128, losses=20)
        for encoding in dict(version=6), dict(compression="zstd", chunk_pages=1), dict(compression="zlib"):
            self.assert_same("rt", "--all", "-I", "1s", trace.save(self.tmp / "t.dat", **encoding))

    def test_damage_is_reported_alike(self):
        data = bytearray(random_trace(8, steps=8000).encode(compression="zlib", chunk_pages=1))
        for at in range(20_000, len(data) - 5000, 15_000):
            data[at:at + 16] = bytes(16)
        self.assert_same("counts", self.write("damaged.dat", data), status=3)

    def test_a_pass_that_is_given_up_does_not_tell_of_what_was_decoded_ahead(self):
        """`metrics` starts anew at the first stack. Some pages later come a record with no format, and then damage."""
        trace, motor = Trace(cpus=2), Task(7, "motor", 9)
        trace.define("ftrace/kernel_stack", "int size; unsigned long caller[]")
        trace.define("board/sample", "u32 value")
        for turn in range(6000):
            trace.switch(S + turn * MS, *((motor, IDLE) if turn % 2 else (IDLE, motor)))
            if turn == 1900:
                trace.event(S + turn * MS, "kernel_stack", size=0, caller=b"")
            if turn == 4000:
                trace.event(S + turn * MS, "sample", value=1)
        data = bytearray(trace.encode(version=6))
        number = trace.layouts(Encoding())["sample"].id
        data = data.replace(b"ID: %d\n" % number, b"ID: %d\n" % (number + 1))
        data[-4096:] = bytes(4096)
        path = self.write("t.dat", data)
        self.assert_same("metrics", path, status=3)
        self.assertIn("whose format the recording lacks", self.ftally("metrics", path, status=3).err)

    def test_tables_that_share_a_pass(self):
        for trace in "arm64/mixed.dat", "odd/lossy.dat", "realtime/planted.dat":
            self.assert_same("metrics", FIXTURES / trace)
        self.assert_same("explain", FIXTURES / "realtime/planted.dat")

    def test_a_history_and_an_export(self):
        self.assert_same("history", *sorted(FIXTURES.glob("gate/base/*")), *sorted(FIXTURES.glob("gate/slow/*")))
        for window in [], ["--from", "+10ms", "--length", "100ms"]:
            exports = set()
            for jobs in 1, 2, 7:
                self.ftally("export", FIXTURES / "armhf/mixed.dat", "-o", self.tmp / "t.dat", "-j", jobs, *window)
                exports.add((self.tmp / "t.dat").read_bytes())
            self.assertEqual(len(exports), 1)

    def test_every_file_of_a_report(self):
        for trace in "realtime/planted.dat", "stacks/stacks.dat":
            reports = []
            for jobs in 1, 2, 7:
                said = self.ftally("report", FIXTURES / trace, "-o", self.tmp / "out", "-j", jobs).err
                reports.append({"said": said, **{path.name: path.read_bytes() for path in self.tmp.glob("out/*")}})
            self.assertIn("states.csv", reports[0])
            for name, content in reports[0].items():
                self.assertEqual([report.get(name) == content for report in reports], [True] * 3, (trace, name))

    def test_the_earliest_failure_is_the_one_reported(self):
        """Both tables pass the limit on rows, a few events apart, and in either order."""
        for first, second in ("locks", "rt"), ("rt", "locks"):
            trace, task = Trace(), Task(7, "motor", 9)
            trace.switch(S, IDLE, task)
            for table, time in (first, 46 * S), (second, 46 * S + MS):
                if table == "locks":
                    trace.lock(time, task, wait=44 * S)
                else:
                    trace.switch(time, task, IDLE)
            path = trace.save(self.tmp / "t.dat")
            for jobs in 1, 2, 16:
                self.refused("metrics", "-I", "1us", "-j", jobs, path, saying=f"the {first} table passes the limit")

    def test_rows_that_are_printed_in_pieces(self):
        """The aligned table takes its rows one by one, so it vouches for the formats that do not."""
        command = "rt", "--all", "-I", "5ms", "--values", "runs", "--by", "cpu,pid", FIXTURES / "odd/lossy.dat"
        aligned = self.ftally(*command, "--format", "table", "--unit", "ns").out.splitlines()[1:]
        expected = [[int(cell) for cell in line.split()] for line in aligned]
        self.assertIn(3, map(len, expected))  # a bucket with nothing but lost time
        for jobs in 1, 3:
            for environment in None, {**os.environ, "FTALLY_SPILL_EARLY": "1"}:
                rows = self.rows(*command, "-j", jobs, env=environment)
                self.assertEqual([[cell for cell in row.values() if cell is not None] for row in rows], expected)

    def test_a_pass_that_is_stopped_early(self):
        self.assert_same("locks", "-I", "1ns", FIXTURES / "arm64/mixed.dat", status=2)

    def test_bad_numbers_of_jobs(self):
        for text in "0", "-1", "two":
            self.refused("rt", "-j", text, FIXTURES / "arm64/mixed.dat", saying=f"'{text}'")
