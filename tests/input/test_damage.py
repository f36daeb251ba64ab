"""Cut and corrupt trace.dat files: what is left is right, and the rest is unknown."""
import random
import re
import struct

from containers import PERIODS, RUN, START, ContainerCase, add_steady_load, overwritten, steady, switch_times
from support import FIXTURES, parse_csv
from tracegen import Encoding, Trace, container

ALL = {0: 2 * PERIODS, 1: 2 * PERIODS, 2: 2 * PERIODS}
END = switch_times(2)[-1]
PACKINGS = "zstd", "zlib"
INFERRED = "CPU numbers are inferred"


def pages_of(cpu):
    return steady().pages(Encoding(), 3)[cpu]


def times_by_page(cpu):
    """A page's stamp is the time of its first record."""
    stamps = [struct.unpack_from("<Q", page)[0] for page in pages_of(cpu)] + [END + 1]
    return [[time for time in switch_times(cpu) if start <= time < end] for start, end in zip(stamps, stamps[1:])]


def records_in(cpu, pages):
    return sum(map(len, times_by_page(cpu)[:pages]))


def chunk_at(data, compression, cpu, page):
    """In a file with one page in each chunk."""
    return data.index(Encoding(compression=compression).compressed(pages_of(cpu)[page]))


def sections(data):
    """The offsets of a little-endian version 7 file's sections, by ID."""
    at, found = data.index(b"\0", data.index(b"\0", 18) + 1) + 9, {}
    while at < len(data):
        identifier, _, _, size = struct.unpack_from("<HHIQ", data, at)
        found.setdefault(identifier, []).append(at)
        at += 16 + size
    return found


def counted(trace):
    """Gives TRACE statistics that count its records, as a kernel's do."""
    for buffer in trace.buffers:
        def statistics(cpus, buffer=buffer):
            heading = [f"\nBuffer: {buffer.name}\n\n"] if buffer.name else []
            texts = [f"CPU: {cpu}\nentries: 0\nread events: {sum(record.cpu == cpu for record in buffer.records)}\n"
                     for cpu in range(cpus)]
            return [(container.CPUSTAT, text.encode() + b"\0") for text in heading + texts]
        buffer.statistics = statistics
    return trace


class DamageCase(ContainerCase):
    def assert_left(self, data, counts, lost, saying=()):
        done = self.ftally("counts", "--total", "--by", "cpu", self.trace(data), status=3)
        rows = parse_csv(done.out)
        self.assertEqual({row["cpu"]: row["count"] for row in rows}, counts)
        self.assertEqual(rows[0]["lost_ns"], rows[0]["length_ns"] if lost == "all" else lost)
        for piece in saying:
            self.assertIn(piece, done.err)

    def assert_page_lost(self, data, cpu, first, last, saying=()):
        times = times_by_page(cpu)
        start = times[first - 1][-1] if first else START
        end = times[last + 1][0] if last + 1 < len(times) else END
        self.assert_left(data, {**ALL, cpu: ALL[cpu] - sum(map(len, times[first:last + 1]))}, end - start, saying)


class Cuts(DamageCase):
    def test_in_the_last_cpus_plain_pages(self):
        for version in 6, 7:
            data = steady().encode(version=version)
            with self.subTest(version):
                self.assert_page_lost(data[:data.index(pages_of(2)[5])], 2, 5, 99, [INFERRED]
                                      if version == 7 else ["ends early"])

    def assert_page_lost(self, data, cpu, first, last, saying=()):
        """With the last CPU's end gone, the window ends with the one before."""
        lost = switch_times(1)[-1] - times_by_page(cpu)[first - 1][-1]
        self.assert_left(data, {**ALL, cpu: records_in(cpu, first)}, lost, saying)

    def test_in_the_last_cpus_chunks(self):
        for compression in PACKINGS:
            data = steady().encode(compression=compression, chunk_pages=1)
            for further in 0, 3, 40:
                with self.subTest((compression, further)):
                    self.assert_page_lost(data[:chunk_at(data, compression, 2, 5) + further], 2, 5, 99,
                                          [INFERRED, "ends early"])

    def test_records_before_a_cut_inside_a_page_are_kept(self):
        data = steady().encode(version=6)
        size = struct.unpack_from("<Q", pages_of(2)[0], 8)[0] // records_in(2, 1)
        self.assertEqual(self.counts(data[:data.index(pages_of(2)[0]) + 16 + 7 * size + 5], status=3), {**ALL, 2: 7})

    def test_cpus_that_are_wholly_gone_are_unknown(self):
        for encoding in dict(version=6), dict(), dict(compression="zstd", chunk_pages=1):
            data = steady().encode(**encoding)
            at = chunk_at(data, "zstd", 1, 0) - 4 if "compression" in encoding else data.index(pages_of(1)[0])
            with self.subTest(encoding):
                self.assert_left(data[:at], {0: ALL[0]}, "all")
                rows = self.rows("rt", "--total", "--by", "cpu", self.trace(data[:at]), status=3)
                length = switch_times(0)[-1] - START
                self.assertEqual({row["cpu"]: (row["runtime_ns"], row["unknown_ns"]) for row in rows},
                                 {0: (PERIODS * RUN, 0), 1: (0, length), 2: (0, length)})

    def test_only_the_table_is_lost(self):
        for encoding in dict(), dict(compression="zstd"), dict(compression="zlib"), dict(page_size=65536):
            data = steady().encode(**encoding)
            for further in 0, 10, 40:
                with self.subTest((encoding, further)):
                    self.assert_left(data[:sections(data)[0][-1] + further], ALL, 0, [INFERRED])

    def test_big_endian_with_short_longs(self):
        for compression in "none", "zstd":
            self.assert_steady(steady().encode(compression=compression, order="big", long_size=4)[:-100], status=3)

    def test_statistics_tell_which_cpus_have_data(self):
        for compression in "none", "zstd":
            self.assert_steady(counted(steady((1, 4))).encode(compression=compression)[:-100], (1, 4), status=3)

    def test_statistics_part_cpus_whose_times_do_not_overlap(self):
        trace = Trace(cpus=2)
        trace.tick(START, cpu=0)
        trace.tick(START + RUN, cpu=1)
        self.assert_left(counted(trace).encode()[:-80], {0: 1, 1: 1}, 0)

    def test_an_instance_that_is_wholly_gone(self):
        trace = steady()
        add_steady_load(trace.instance("late"), [1])
        data = counted(trace).encode(compression="zstd")
        self.assert_left(data[:sections(data)[3][1]], ALL, "all")
        data = trace.encode(version=6)
        self.assert_left(data[:data.rindex(b"flyrecord")], ALL, "all", ["the instance 'late'"])

    def test_after_all_events(self):
        self.assert_left(steady().encode()[:-3], ALL, 0, ["after all of its events"])

    def test_before_any_event(self):
        for version in 6, 7:
            data = steady().encode(version=version)
            for size in 12, 30, 300, 3000, data.index(pages_of(0)[0]):
                with self.subTest((version, size)):
                    self.refused("rt", self.trace(data[:size]), saying="ends early")

    def test_a_real_file_with_instances(self):
        data = (FIXTURES / "odd" / "instances.dat").read_bytes()
        entries = [int(count) for count in re.findall(rb"read events: (\d+)", data)]
        self.assert_left(data[:sections(data)[0][-1]], {cpu: sum(entries[cpu::4]) for cpu in range(4)}, 0, [INFERRED])


class RecorderDied(DamageCase):
    """trace-cmd goes back to fill in sizes, counts and pointers, so until then they are 0."""

    def test_version_7(self):
        data = steady().encode(compression="zstd", chunk_pages=1)
        section, cut = sections(data)[3][0], chunk_at(data, "zstd", 2, 5)
        for at, size in (section - 8, 8), (section + 8, 8), (chunk_at(data, "zstd", 2, 0) - 4, 4):
            data = overwritten(data, at, bytes(size))
        self.assert_left(data[:cut], {**ALL, 2: records_in(2, 5)}, switch_times(1)[-1] - times_by_page(2)[4][-1],
                         [INFERRED])

    def test_version_6(self):
        data = steady().encode(version=6)
        data = overwritten(data, data.index(b"flyrecord") + 10 + 32, bytes(16))[:data.index(pages_of(2)[5])]
        self.assert_left(data, {**ALL, 2: records_in(2, 5)}, switch_times(1)[-1] - times_by_page(2)[4][-1], [INFERRED])


class Chunks(DamageCase):
    def test_any_damage_costs_one_chunk(self):
        last = len(pages_of(1)) - 1
        for compression in PACKINGS:
            data = steady().encode(compression=compression, chunk_pages=1, short_sizes=compression == "zstd")
            for page in 0, 4, last:
                at = chunk_at(data, compression, 1, page)
                size = struct.unpack_from("<I", data, at)[0]
                sizes = [(0, struct.pack("<I", wrong))
                         for wrong in (0, size - 9, size + 9, size + 2000, 1 << 20, 2**32 - 1)]
                for where, new in *sizes, (4, bytes(4)), (4, b"\0\x20"), (7, b"\x7f"), (8, b"\0"), (0, bytes(size + 8)):
                    with self.subTest((compression, page, where, new[:4])):
                        self.assert_page_lost(overwritten(data, at + where, new), 1, page, page, ["CPU 1 at offset"])

    def test_a_hole_over_several_chunks(self):
        data = steady().encode(compression="zstd", chunk_pages=1)
        start, end = chunk_at(data, "zstd", 0, 3), chunk_at(data, "zstd", 0, 6) + 20
        self.assert_page_lost(overwritten(data, start, b"\xff" * (end - start)), 0, 3, 6, [f"offset {start:#x}"])

    def test_a_wrong_count_costs_no_record(self):
        data = steady().encode(compression="zstd", chunk_pages=1)
        for count in 0, 3, 1 << 30:
            self.assertEqual(self.counts(overwritten(data, chunk_at(data, "zstd", 1, 0) - 4, struct.pack("<I", count)),
                                         status=(0, 3)), ALL)

    def test_damage_and_a_cut_together(self):
        data = steady().encode(compression="zstd", chunk_pages=1)
        self.assert_page_lost(overwritten(data, chunk_at(data, "zstd", 0, 4), b"\0\0\1\0")[:-100], 0, 4, 4, [INFERRED])

    def test_a_time_that_leaps_ahead_costs_one_chunk(self):
        trace = steady()
        pages = trace.pages(Encoding(), 3)
        pages[1][4] = overwritten(pages[1][4], 6, b"\1")
        trace.pages = lambda *_: pages
        self.assert_page_lost(trace.encode(compression="zstd", chunk_pages=1), 1, 4, 4, ["lies ahead"])

    def test_a_first_page_whose_time_is_too_early_does_not_stretch_the_window(self):
        for how in dict(compression="zstd", chunk_pages=1), dict(compression="zlib"), dict(version=6):
            trace = Trace()
            for step in range(9000):
                trace.tick(50 * 10**9 + step * 1000, cpu=step % 2)
            pages = trace.pages(Encoding(), 2)
            pages[1][0] = overwritten(pages[1][0], 0, bytes(8))
            trace.pages = lambda *_, pages=pages: pages
            done = self.ftally("counts", "--total", self.write("early.dat", trace.encode(**how)), status=3)
            start, length, lost = map(int, done.out.splitlines()[1].split(",")[:3])
            self.assertEqual((start, length), (50 * 10**9, 8999_000))
            self.assertGreaterEqual(lost, 2 * 254 * 1000)
            self.assertIn("long before", done.err)

    def test_a_lone_record_long_before_the_others_is_no_damage(self):
        trace = Trace()
        for time in 10**9, *range(50 * 10**9, 50 * 10**9 + 1000):
            trace.tick(time)
        self.assertEqual(self.ftally("counts", self.write("lone.dat", trace.encode())).err, "")

    def test_a_plain_page_costs_one_page(self):
        for version, cut in (6, None), (7, -100):
            data = steady().encode(version=version)
            at = data.index(pages_of(1)[4])
            for where, new in (0, bytes(4096)), (10, b"\x7f"), (6, b"\1"):
                with self.subTest((version, where)):
                    self.assert_page_lost(overwritten(data, at + where, new)[:cut], 1, 4, 4,
                                          [f"CPU 1 at offset {at:#x}"])


class Description(DamageCase):
    def test_sections_that_events_can_do_without(self):
        data = steady().encode(compression="zstd")
        for identifier, cost in ((16, "layout of its pages is inferred"), (17, "markers"), (19, "symbols"),
                                 (20, "trace_printk"), (21, "names")):
            with self.subTest(identifier):
                self.assert_left(overwritten(data, sections(data)[identifier][0] + 24, b"\0"), ALL, 0, [cost])

    def test_event_formats(self):
        data = steady().encode(compression="zstd")
        self.refused("rt", self.trace(overwritten(data, sections(data)[18][0] + 24, b"\0")), saying="without a format")

    def test_the_first_options(self):
        data = steady().encode(compression="zstd")
        first = sections(data)[0][0]
        for at, new in ((first, b"\x09"), (first + 18, b"\xff\xff\xff"),
                        (first, bytes(sections(data)[3][0] + 16 - first))):
            with self.subTest(at - first):
                self.assert_left(overwritten(data, at, new), ALL, 0, ["time offset"])

    def test_pointers(self):
        data = steady().encode()
        found = sections(data)
        for at in found[16][0] - 8, found[3][0] - 8:
            for wrong in 0, 77, 1 << 62:
                with self.subTest((at, wrong)):
                    self.assert_steady(overwritten(data, at, struct.pack("<Q", wrong)), status=3)
        self.assert_steady(overwritten(data, found[0][0] + 22, b"\1"))

    def test_a_table_that_does_not_fit_the_data(self):
        for version in 6, 7:
            data = steady().encode(version=version)
            offset, size = data.index(pages_of(1)[0]), len(pages_of(1)) * 4096
            at = data.index(struct.pack("<QQ", offset, size))
            for wrong in ((offset, size - 4096), (offset, size + 4096), (offset, 0), (offset + 4096, size),
                          (1 << 40, size)):
                with self.subTest((version, wrong)):
                    self.assert_left(overwritten(data, at, struct.pack("<QQ", *wrong)), ALL, 0, [INFERRED])
        for cpu in 0, 9000:
            self.assert_left(overwritten(data, at - 4, struct.pack("<I", cpu)), ALL, 0, [INFERRED])

    def test_version_6_finds_its_table_again(self):
        data = steady().encode(version=6)
        for at in data.index(b"100 motor0") - 8, data.index(b"options  ") + 13, data.index(b"flyrecord"):
            with self.subTest(at):
                self.assert_steady(overwritten(data, at, b"\x7f"), status=3)

    def test_version_6_finds_an_instance_without_its_option(self):
        trace = steady((0, 1))
        trace.cpus = 3
        add_steady_load(trace.instance("late"), [2])
        data = trace.encode(version=6)
        for at in data.index(b"late\0") - 14, data.index(b"late\0") - 8:
            self.assert_steady(overwritten(data, at, b"\x7f"), status=3)

    def test_a_data_section_of_the_wrong_size_gives_no_record_twice(self):
        trace = steady((0, 1))
        trace.cpus = 3
        add_steady_load(trace.instance("late"), [2])
        for compression in "none", "zstd":
            data = trace.encode(compression=compression)
            for size in 64, 1 << 30:
                self.assert_steady(overwritten(data, sections(data)[3][0] + 8, struct.pack("<Q", size)), status=(0, 3))

    def test_a_time_offset(self):
        self.assert_steady(steady(offset_ns=12345678).encode().replace(b"12345678", b"1234?678"), status=3)


class Random(DamageCase):
    def test_no_cut_invents_anything(self):
        data = (FIXTURES / "odd" / "date.dat").read_bytes()
        whole, chance = self.counts(data), random.Random(3)
        for size in chance.sample(range(len(data) - 120), 40):
            with self.subTest(size):
                counts = self.counts(data[:size], status=(2, 3))
                self.assertEqual([counts[cpu] for cpu in sorted(counts)][:-1],
                                 [whole[cpu] for cpu in sorted(counts)][:-1])
                self.assertTrue(all(count <= whole[cpu] for cpu, count in counts.items()))
