"""Events that the statistics count and the file lacks, as `trace-cmd record -m` discarded them or nobody read them."""
from containers import tracefs_files
from support import Case
from tracegen import MS, US, Trace, container


def capped(discarded, **options):
    """CPU 0 logs from 10 ms and CPU 1 from 30 ms, both until 50 ms. Before that, CPU 1 logged DISCARDED more."""
    trace = Trace(cpus=2, **options)
    for cpu, start in enumerate((10 * MS, 30 * MS)):
        for time in range(start, 50 * MS + 1, 2 * US):
            trace.tick(time, cpu)
    counts = 20001, 10001 + discarded
    trace.statistics = lambda cpus: [
        (container.CPUSTAT, f"CPU: {cpu}\nentries: 7\nread events: {count - 7}\n\0".encode())
        for cpu, count in enumerate(counts)]
    return trace


class Discarded(Case):
    def counts(self, trace, status, **encoding):
        path = trace.save(self.tmp / "t.dat", **encoding)
        done = self.ftally("counts", "--strict", "--total", "--by", "none", path, status=status)
        return int(done.out.splitlines()[1].split(",")[2]), done.err

    def test_the_cpu_is_in_a_gap_until_its_first_record(self):
        for encoding in dict(version=6), dict(compression="zstd"):
            with self.subTest(encoding):
                lost, said = self.counts(capped(5000), 3, **encoding)
                self.assertEqual(lost, 20 * MS)
                self.assertIn("5000 of the 35002 events", said)
                self.assertIn("record -m", said)

    def test_a_small_part_is_still_a_loss(self):
        self.assertIn("CPU 1 has only 10001 of the 10301", self.counts(capped(300), 3)[1])

    def test_nothing_is_lost_if_the_counts_agree(self):
        self.assertEqual(self.counts(capped(0), 0), (0, ""))

    def test_the_marker_that_trace_cmd_reads_for_the_date_is_no_loss(self):
        self.assertEqual(self.counts(capped(1, date_us=5), 0), (0, ""))


class Unread(Case):
    def trace(self):
        """CPU 0 logs 41 records from 10 to 50 ms, and CPU 1 logs 21 from 20 to 40 ms."""
        trace = Trace(cpus=3)
        for cpu, (first, last) in enumerate(((10, 50), (20, 40))):
            for time in range(first, last + 1):
                trace.tick(time * MS, cpu)
        return trace

    def lost(self, path):
        """The buckets of 10 ms that are in a gap."""
        self.ftally("counts", "--strict", path, status=3)
        rows = self.rows("counts", path, "-I", "10ms", "--by", "none")
        return [row["start_ns"] // MS for row in rows if row["lost_ns"]]

    def dat(self, entries, read, cpu=1):
        trace = self.trace()
        stats = f"CPU: {cpu}\nentries: {entries}\nread events: {read}\n\0"
        trace.statistics = lambda cpus: [(container.CPUSTAT, stats.encode())]
        return trace.save(self.tmp / "t.dat")

    def copy(self, entries, read):
        stats = f"entries: {entries}\nread events: {read}\n"
        for name, content in {**tracefs_files(self.trace()), "per_cpu/cpu1/stats": stats}.items():
            self.write(f"copy/{name}", content)
        return self.tmp / "copy"

    def test_the_gap_is_at_the_end(self):
        for make in self.dat, self.copy:
            for entries in 1, 10, 500:
                self.assertEqual(self.lost(make(entries, 21)), [40], (make, entries))

    def test_some_were_read_after_the_statistics_were_saved(self):
        self.assertEqual(self.lost(self.dat(60, 0)), [10, 40])
        self.assertEqual(self.lost(self.dat(12, 15)), [40])

    def test_a_cpu_that_was_never_read(self):
        self.assertEqual(self.lost(self.dat(30, 0, cpu=2)), [10, 20, 30, 40])

    def test_what_another_reader_took_before_is_missing_at_the_start(self):
        for make in self.dat, self.copy:
            for read in 15, 100:
                self.assertEqual(self.lost(make(21, read)), [10], (make, read))

    def test_the_cpu_with_the_last_record_still_fails_strict(self):
        self.assertEqual(self.lost(self.dat(30, 41, cpu=0)), [])
