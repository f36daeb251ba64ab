"""A guest's trace.dat, which TIME_SHIFT puts on the host's clock."""
import resource
import unittest

from containers import START, ContainerCase, guest, steady, switch_times
from support import SANITIZED, parse_csv
from tracegen import ENCODINGS, MS, S, Task, Trace, container

INTERPOLATE = 1
TASK = Task(5, "worker")


def one_span(start, end, **settings):
    trace = Trace(**settings)
    trace.marker(start, TASK, "B|5|step")
    trace.marker(end, TASK, "E|5")
    return trace


class Guest(ContainerCase):
    def setUp(self):
        super().setUp()
        self.need("libtracecmd")

    def spans(self, data, **options):
        return sorted((row["start_ns"], row["duration_ns"])
                      for row in self.rows("spans", "--worst", 5000, self.trace(data), **options))

    def test_each_cpu_has_its_own_offset_in_every_encoding(self):
        for encoding in ENCODINGS:
            with self.subTest(encoding):
                data = guest(steady((0, 1)), [[(START, 5 * S)], [(START, -3 * S)]], **encoding)
                rows = self.rows("rt", "--worst", 800, "--where", "class=rt", self.trace(data))
                self.assertEqual(sorted(row["start_ns"] for row in rows if row["cpu"] == 0),
                                 [time + 5 * S for time in switch_times(0)[::2]])
                self.assertEqual(min(row["start_ns"] for row in rows), switch_times(1)[0] - 3 * S)

    def test_interpolation(self):
        samples = [[(10 * S, 1000), (20 * S, 2000)]]
        self.assertEqual(self.spans(guest(one_span(12 * S, 17 * S), samples, INTERPOLATE)),
                         [(12 * S + 1200, 5 * S + 500)])
        self.assertEqual(self.spans(guest(one_span(12 * S, 17 * S), samples, fractions=False)),
                         [(12 * S + 1000, 5 * S)])

    def test_many_samples_over_many_chunks(self):
        """The offset is N * N microseconds at sample N, and each span runs from one sample to halfway to the next."""
        trace = Trace()
        for n in range(1000):
            trace.marker(START + n * MS, TASK, "B|5|step")
            trace.marker(START + n * MS + MS // 2, TASK, "E|5")
        data = guest(trace, [[(START + n * MS, n * n * 1000) for n in range(1001)]], INTERPOLATE, compression="zstd",
                     chunk_pages=1)
        self.assertEqual(self.spans(data),
                         [(START + n * MS + n * n * 1000, MS // 2 + (2 * n + 1) * 500) for n in range(1000)])

    @unittest.skipIf(SANITIZED, "a sanitizer needs terabytes of address space")
    def test_memory_does_not_follow_the_number_of_chunks(self):
        """Each of the 3,000 chunks is shifted through a file of 64 KiB, and together those pass the cap."""
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (120 << 20, 120 << 20))
        trace = Trace()
        for n in range(3000):
            trace.marker(START + n * MS, TASK, "B|5|" + "long" * 600)
            trace.marker(START + n * MS + 1000, TASK, "E|5")
        data = guest(trace, [[(START, S)]], compression="zstd", chunk_pages=1)
        done = self.ftally("spans", "--total", "-j1", self.trace(data), preexec_fn=cap)
        # At the cap, the library complains that it cannot map the file, and reads it instead.
        self.assertEqual(done.err, "")
        row, = parse_csv(done.out)
        self.assertEqual((row["start_ns"], row["calls"], row["span_ns"]), (START + S, 3000, 3000 * 1000))

    def test_scaling_then_cycles_then_date(self):
        trace = one_span(4 * S, 8 * S, clock="x86-tsc", tsc2nsec=(1 << 10, 11), date_us=7)
        data = guest(trace, [[(0, 2000, 3, 1), (9 * S, 2000, 3, 1)]])
        self.assertEqual(self.spans(data), [((6 * S + 2000) // 2 + 7000, 3 * S)])

    def test_instances_and_gaps_are_shifted_too(self):
        trace = Trace()
        inner = trace.instance("inner")
        inner.tick(START)
        inner.lose(START + 1, count=3)
        inner.tick(START + 2 * S)
        inner.tick(START + 3 * S)
        row = self.rows("counts", "--total",
                        self.trace(guest(trace, [[(START, S), (START + 2 * S, S + MS)]], INTERPOLATE)))[0]
        self.assertEqual((row["start_ns"], row["length_ns"], row["lost_ns"]),
                         (START + S, 3 * S + 3 * MS // 2, 2 * S + MS))

    def test_a_cut_file(self):
        for version in 6, 7:
            data = guest(steady(), [[(START, S)]] * 3, version=version)
            self.assertEqual(self.rows("counts", "--total", self.trace(data[:-20000]), status=3)[0]["start_ns"],
                             START + S)

    def test_a_cpu_without_samples(self):
        for samples in [[(START, 0)]], [[(START, 0)], [], []]:
            self.assert_steady(guest(steady(), samples))
            self.assertIn("stay on the guest's clock", self.ftally("rt", self.trace(guest(steady(), samples))).err)

    def test_a_corrupt_option(self):
        trace = steady()
        trace.options = [(container.TIME_SHIFT, bytes(12) + b"\1\0\0\0" + b"\xff" * 20)]
        self.assert_damaged(trace.encode(), "TIME_SHIFT option is corrupt")
        self.assert_steady(trace.encode(), status=3)

    def test_a_shift_to_before_zero(self):
        self.assert_damaged(guest(steady((0, 1)), [[(START, 0)], [(START, -20 * S)]]), "out of range")


class WithoutLibrary(ContainerCase):
    def test_a_build_says_what_it_lacks(self):
        if self.has("libtracecmd"):
            self.skipTest("built with libtracecmd")
        self.refused("rt", self.trace(guest(steady(), [[(START, S)]] * 3)), saying="no libtracecmd")
