"""A guest's trace.dat, which TIME_SHIFT puts on the host's clock."""
import itertools
import random
import resource
import unittest

from containers import START, ContainerCase, guest, steady, switch_times
from model.recording import helper_lines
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
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (120 << 20, 120 << 20))
        trace = Trace()
        for n in range(3000):
            trace.marker(START + n * MS, TASK, "B|5|" + "long" * 600)
            trace.marker(START + n * MS + 1000, TASK, "E|5")
        data = guest(trace, [[(START, S)]], compression="zstd", chunk_pages=1)
        done = self.ftally("spans", "--total", "-j1", self.trace(data), preexec_fn=cap)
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


class Arithmetic(ContainerCase):
    """Each trace has one CPU, with a record at each of some times."""

    def file(self, times, samples, flags, **settings):
        trace = Trace(**settings)
        for time in sorted(times):
            trace.tick(time)
        return self.trace(guest(trace, [samples], flags))

    def ours(self, path):
        return [event[0] for event in helper_lines("our_events", path, 1) if event[3] == "record"]

    def assert_as_libtracecmd(self, *arguments, **settings):
        path = self.file(*arguments, **settings)
        theirs = [record[0] for record in helper_lines("tracecmd_records", path, ASAN_OPTIONS="detect_leaks=0")]
        self.assertEqual(len(theirs), len(arguments[0]))
        # Where the library lets time step back, we hold it still.
        self.assertEqual(self.ours(path), list(itertools.accumulate(theirs, max)))

    def test_every_rounding_around_and_between_samples_as_libtracecmd(self):
        samples = [(START + 100, 5, 3, 1), (START + 170, -18, 3, 1), (START + 251, 9, 3, 1), (START + 290, 2, 3, 1)]
        for count, flags in itertools.product((1, 2, 3, 4), (0, INTERPOLATE, 2)):
            with self.subTest(count=count, flags=flags):
                self.assert_as_libtracecmd(range(START, START + 400), samples[:count], flags)

    def test_random_samples_as_libtracecmd(self):
        for seed in range(150):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                step = rng.choice((10, 1000, MS, S))
                base = rng.randrange(-5 * S, 1000 * S)
                fraction = rng.choice((0, 0, 1, 8, 20))
                # In no order, as the format allows.
                samples = [(100 * S + n * step + rng.randrange(step), base + rng.randint(-step, step) // 8,
                            2**fraction + rng.choice((0, 0, 0, 1)), fraction)
                           for n in rng.sample(range(40), rng.choice((1, 2, 3, 7, 40)))]
                times = [100 * S + rng.randrange(-5 * step, 45 * step) for _ in range(200)]
                times += [sample[0] + distance for sample in samples for distance in (-1, 0, 1)]
                # libtracecmd takes a multiplier of 2**31 or more for a negative one.
                settings = rng.choice(({}, {"date_us": rng.randrange(10**15)},
                                       {"clock": "x86-tsc", "tsc2nsec": (rng.randrange(2**29, 2**31), 31)}))
                self.assert_as_libtracecmd(times, samples, rng.randrange(2), **settings)

    def test_odd_samples_as_libtracecmd(self):
        times = START, START + S, START + 3 * S
        self.assert_as_libtracecmd(times, [(START, S, 0, 0), (START + 2 * S, 2 * S, 0, 0)], INTERPOLATE)
        self.assert_as_libtracecmd(times, [(START, 7), (START, 7)], INTERPOLATE)
        self.assert_as_libtracecmd(times, [(START, -100 * S)], 0, date_us=10**15)

    def test_products_of_more_than_64_bits_are_exact(self):
        """KVM on Intel gives its ratio with 48 bits of fraction. libtracecmd overflows on both of these."""
        ratio = 3 << 47, 48
        self.assertEqual(self.ours(self.file([10 * S], [(0, 7, *ratio), (20 * S, 7, *ratio)], 0)), [15 * S + 7])
        self.assertEqual(self.ours(self.file([500 * S], [(0, 0), (1000 * S, -100 * S)], INTERPOLATE)), [450 * S + 1])

    def test_extreme_samples_are_out_of_range(self):
        low, high, latest = -2**63, 2**63 - 1, 2**62 - 1
        for samples in ([(0, high)], [(0, low)], [(0, low), (1, high)], [(0, high), (1, low)],
                        [(latest - 1, high, 2**64 - 1, 0), (latest, low, 2**64 - 1, 0)],
                        [(0, 0, 2**63, 0), (1, 0, 2**63, 0)]):
            for settings in {}, {"clock": "x86-tsc", "tsc2nsec": (2**31 - 1, 0)}:
                with self.subTest(samples=samples, **settings):
                    self.refused("counts", self.file([4 * S, 8 * S], samples, INTERPOLATE, **settings),
                                 saying="on the host's clock is out of range")
