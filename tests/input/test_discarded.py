"""Events that the statistics count and the file lacks, as `trace-cmd record -m` leaves it."""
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
