"""Unusable and damaged input, and requests past a limit: a clear message, and never a crash or a wrong table."""
import random

from model.scenario import random_trace
from support import FIXTURES, Case
from tablecase import WRITER, TableCase
from tracegen import MS, Encoding, S, Trace, container, payload

MIXED = FIXTURES / "arm64/mixed.dat"


class Unusable(Case):
    def assert_one_line(self, table, path, *saying):
        self.assertEqual(len(self.refused(table, path, saying=[path.name, *saying]).err.splitlines()), 1)

    def test_what_is_no_trace(self):
        for table in "rt", "info":
            self.assert_one_line(table, self.write("nothing.dat", ""), "empty")
            self.assert_one_line(table, self.write("picture.dat",
                                                   b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(5000)))
            self.assert_one_line(table, self.write("letter.dat", "Dear reader,\nthis is no trace.\n"))
            self.assert_one_line(table, self.tmp / "absent.dat", "No such file")
            self.assert_one_line(table, self.tmp)
            self.assert_one_line(table, Trace().save(self.tmp / "silent.dat"), "no ")

    def test_too_long_a_chain_of_options(self):
        trace, how = Trace(), Encoding(compression="none")
        trace.tick(5)
        data = bytearray(trace.encode(compression="none"))
        pointer = data.rindex(container.option(how, container.DONE, bytes(8))) + 6
        for _ in range(4096):
            data[pointer:pointer + 8] = how.number(len(data), 8)
            data += container.section(how, container.DONE, container.option(how, container.DONE, bytes(8)))
            pointer = len(data) - 8
        self.assert_one_line("counts", self.write("chain.dat", data), "limit of 4096")

    def test_no_trace_dat_in_the_folder(self):
        self.refused("rt", saying="trace.dat", cwd=self.tmp)

    def test_a_clock_that_does_not_count_nanoseconds(self):
        self.assert_one_line("rt", FIXTURES / "odd/counter-clock.dat", "'counter'")
        for clock in "uptime", "x86-tsc", "ppc-tb":
            trace = Trace()
            trace.tick(5)
            trace.instance("other", clock=clock).tick(7)
            for version in 6, 7:
                with self.subTest(clock, version=version):
                    self.assert_one_line("counts", trace.save(self.tmp / "t.dat", version=version), clock)

    def test_missing_events_are_named_with_how_to_record_them(self):
        self.refused("rt", FIXTURES / "odd/no-switches.dat",
                     saying=["no-switches.dat", "sched_switch", "trace-cmd record", "/sys/kernel/tracing"])
        self.refused("freq", FIXTURES / "odd/flat-frequency.dat", saying=["cpu_frequency", "--initial-freq"])
        for table, event in ("locks", "btrfs_tree_lock"), ("io", "block_rq_issue"), ("contention", "contention_begin"):
            self.refused(table, FIXTURES / "odd/date.dat", saying=[event, "trace-cmd record", "/sys/kernel/tracing"])

    def test_a_flat_frequency_can_be_stated(self):
        rows = self.rows("freq", "--total", "--initial-freq", "0-3=1416000", FIXTURES / "odd/flat-frequency.dat")
        self.assertEqual([(row["cpu"], row["freq_khz"], row["residency_pct"]) for row in rows],
                         [(cpu, 1416000, "100.0000") for cpu in range(4)])


class Damaged(TableCase):
    command = "counts"

    def setUp(self):
        super().setUp()
        for step in range(2000):  # 254 to a page
            self.trace.tick(S + step * MS, cpu=0)
        self.window(S, 3 * S, cpu=1)

    def read(self, data):
        """The records found, and the lost milliseconds."""
        done = self.ftally("--total", "--by", "none", self.write("damaged.dat", data), status=3)
        self.assertIn("damaged.dat", done.err)
        _, _, lost, count = map(int, done.out.splitlines()[1].split(","))
        return count, lost // MS

    def test_a_page_with_an_impossible_length_becomes_a_gap(self):
        data = bytearray(self.trace.encode(version=6))
        page = data.index((S + 254 * MS).to_bytes(8, "little"))
        data[page + 8:page + 12] = (5000).to_bytes(4, "little")
        self.assertEqual(self.read(data), (2002 - 254, 255))

    def test_a_chunk_that_does_not_inflate_becomes_a_gap(self):
        for compression in "zstd", "zlib":
            how = dict(compression=compression, chunk_pages=2)
            chunk = Encoding(**how).compressed(b"".join(self.trace.pages(Encoding(**how), 2)[0][2:4]))
            self.assertEqual(self.read(self.trace.encode(**how).replace(chunk, chunk[:8] + bytes(len(chunk) - 8))),
                             (2002 - 508, 509))

    def test_a_cut_file_gives_what_is_left(self):
        data = self.trace.encode(version=6)
        self.assertEqual(self.read(data[:data.index((S + 508 * MS).to_bytes(8, "little"))]), (508, 507))

    def test_a_record_that_is_shorter_than_its_format(self):
        self.trace.switch(S + 1, WRITER, WRITER)
        whole = payload(self.trace.records.pop(), self.trace.layouts(Encoding()), Encoding())
        self.trace.event(S + 1, "sched_switch", payload=whole[:20])
        # Names come from the switches, so only this has to look inside them.
        self.assertRegex(self.ftally("--by", "comm", "--where", "event=sched_switch", status=3).out,
                         r"count\n(\d+,\d+,[1-9]\d*,,\n)+$")

    def test_cut_or_scrambled_anywhere_it_never_crashes(self):
        chance, trace = random.Random(1), random_trace(3, steps=300, losses=2)
        trace.instance("other").tick(S)
        for encoding in dict(version=6), dict(order="big"), dict(compression="zstd"):
            whole = trace.encode(**encoding)
            for _ in range(15):
                self.ftally(self.write("cut.dat", whole[:chance.randrange(len(whole) - 4096)]), status=(2, 3))
                data = bytearray(whole)
                for _ in range(20):
                    data[chance.randrange(len(data))] = chance.randrange(256)
                self.ftally("--total", self.write("scrambled.dat", data), status=(0, 2, 3))


class Limits(Case):
    def test_an_absurd_interval_is_refused_with_what_to_change(self):
        for table in "locks", "rt", "freq":
            self.assertEqual(len(self.refused(table, "-I", "1ns", MIXED, saying="--interval").err.splitlines()), 1)
        self.refused("counts", "--wide", "-I", "1ns", MIXED, saying="--interval")

    def test_a_fine_interval_in_a_narrow_window(self):
        self.assertEqual(len(self.rows("rt", "--all", "--by", "none", "-I", "1ns", "--from", "+1s", "--to",
                                       "+1.000005s", MIXED)), 5000)

    def test_a_wait_of_a_century(self):
        trace = Trace()
        trace.lock(S, WRITER, start_ns=1, end_ns=3 * 10**18)
        self.refused("locks", trace.save(self.tmp / "t.dat"), saying="--interval")

    def repeated(self, begin, end):
        """One record that END adds, then over a million that BEGIN does, each given a number of its own."""
        how, trace = Encoding(version=6), Trace()
        end(trace)
        (first,) = trace.pages(how, 1)[0]
        trace.records.clear()
        for number in range(40):
            begin(trace, 0xABCDEF0000 + number)
        (page,) = trace.pages(how, 1)[0]
        pages = [first, *(page.replace(b"\xef\xcd\xab", copy.to_bytes(3, "little")) for copy in range(25_001))]
        parts = container.metadata(how, trace.layouts(how), b"", b"", b"")
        return self.write("many.dat",
                          container.version_6(how, parts, [], [container.Instance("", "local", 4096, [pages])]))

    def test_a_million_begins_that_never_end(self):
        for commands, begin, end in [
                (["locks"], lambda trace, number: trace.lock(S, WRITER, block=number),
                 lambda trace: trace.unlock(1, WRITER)),
                (["io"], lambda trace, number: trace.block(S, "issue", number, 8),
                 lambda trace: trace.block(1, "complete", 0, 8)),
                (["spans"], lambda trace, _: trace.marker(S, WRITER, "B|1|again"),
                 lambda trace: trace.marker(1, WRITER, "E")),
                (["contention", "spans --pair contention_begin,contention_end,lock_addr"],
                 lambda trace, number: trace.contend(S, None, WRITER, number, 1),
                 lambda trace: trace.contend(None, 1, WRITER, 0, 1))]:
            path = self.repeated(begin, end)
            for command in commands:
                with self.subTest(command):
                    self.refused(*command.split(), path, saying="limit of 250000")
