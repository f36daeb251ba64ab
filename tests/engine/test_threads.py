"""The output never depends on --jobs. CI runs this suite under ThreadSanitizer too."""
from model.scenario import random_trace
from support import FIXTURES, Case, fixture_for, tables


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

    def test_a_pass_that_is_stopped_early(self):
        self.assert_same("locks", "-I", "1ns", FIXTURES / "arm64/mixed.dat", status=2)

    def test_bad_numbers_of_jobs(self):
        for text in "0", "-1", "two":
            self.refused("rt", "-j", text, FIXTURES / "arm64/mixed.dat", saying=f"'{text}'")
