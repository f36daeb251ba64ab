"""Text after its journey from the device: recoded, wrapped, mixed with other output, or damaged."""
import random
import zlib

from text_support import HEADER, IDLE, MOTOR, MS, UUID, TextCase, frequency, line, mark, switch

TASK = ("mötor\U0001F600", 301, 19)


def runs(count, task=TASK):
    """The task runs for 300 us of every millisecond. A thousand runs fill more than one block."""
    return [line(10**7 + i * 1000 + offset, switch(*tasks)) for i in range(count)
            for offset, tasks in ((0, (IDLE, task)), (300, (task, IDLE)))]


class Journeys(TextCase):
    RUNS = 2000
    TEXT = HEADER + "".join(runs(RUNS))

    def clean(self, content, warning=None):
        self.assertEqual(self.total("rt", content, "comm", "runtime_ns,runs"),
                         {TASK[0]: (self.RUNS * 300_000, self.RUNS)})
        err = self.run_on("rt", content).err
        self.assertIn(warning, err) if warning else self.assertNotIn("line", err)

    def test_line_ends(self):
        for end in "\n", "\r\n", "\r\r\n", "\r", "\n\r", "\r\0\n", "  \n", "\n\n":
            with self.subTest(end):
                self.clean(self.TEXT.replace("\n", end))

    def test_encodings(self):
        for text in self.TEXT, self.TEXT.removeprefix(HEADER):
            for bom, encoding in (("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"),
                                  ("", "utf-16-le")):
                with self.subTest(bom=bom, encoding=encoding):
                    self.clean((bom + text.replace("\n", "\r\n")).encode(encoding))

    def test_a_character_that_straddles_two_blocks_of_utf16(self):
        text = "".join(runs(self.RUNS))
        # The byte order mark and a comment push the first half of the emoji to the end of 64 KiB.
        comment = "#" * (32768 - 3 - text.index("\U0001F600") - 1) + "\n"
        data = ("\ufeff" + comment + "\n" + text).encode("utf-16-be")
        self.assertEqual(data[65534:65538], b"\xd8\x3d\xde\x00")
        self.clean(data)

    def test_chatter_is_counted_and_the_first_is_shown(self):
        lines = runs(self.RUNS)
        lines.insert(3000, "[   12.345678] usb 1-1: new high-speed USB device number 2\n")
        self.clean("".join(lines),
                   "1 line could not be understood; the first is line 3001: '[   12.345678] usb 1-1: new")
        self.clean("\x1b[0mlogin: root\nboard 12 3.5: up: yes\n" + "".join(lines) + "root@rpi-4:~# ",
                   "4 lines could not be understood; the first is line 1: '\\x1b[0mlogin: root'")

    def test_more_chatter_than_a_block_before_the_header(self):
        self.clean("booting the board, please wait\n" * 30000 + self.TEXT, "30000 lines")

    def test_atrace(self):
        start = b"capturing trace... done\nTRACE:\n"
        packed = start + zlib.compress(self.TEXT.encode())
        stored = start + zlib.compress(self.TEXT.replace("\n", "\r\n").encode(), 0)
        self.clean(start + self.TEXT.encode())
        self.clean(packed + b"bytes after the end")
        for end in b"\r\n", b"\r\r\n":
            self.clean(packed.replace(b"\n", end))
            self.clean(stored.replace(b"\n", end))

    def test_cut_atrace(self):
        packed = b"TRACE:\n" + zlib.compress(self.TEXT.encode())
        packed = packed[:len(packed) // 2]
        whole_lines = zlib.decompressobj().decompress(packed[7:]).count(b"\n") - HEADER.count("\n")
        self.assertIn(self.total("counts", packed, "event", "count", status=3)["sched_switch"] - whole_lines, (0, 1))
        self.assertIn(f"cut short at byte {len(packed)}", self.run_on("rt", packed, status=3).err)

    def page(self, *sections):
        viewer = "<script>\nvar a = '" + "x" * 3_000_000 + "';\n" + line(1, switch(IDLE, MOTOR)) + "</script>\n"
        data = "".join(f'  <script class="trace-data" type="application/text">\n{text}  </script>\n'
                       for text in sections)
        return f"<!DOCTYPE html>\n<html>\n{viewer}{data}</html>\n"

    def test_systrace(self):
        json = '{"traceEvents": [' + "1," * 10**6 + "1]}"
        self.clean(self.page(json, "PROCESS DUMP\nUSER PID\nroot 1\n", self.TEXT, json))
        self.clean(self.page(self.TEXT).encode("utf-16"))
        self.clean(self.page(self.TEXT + "oops\n"), f"the first is line {10 + 2 * self.RUNS}: 'oops'")
        self.clean('<!DOCTYPE HTML>\n<script>\n  var linuxPerfData = "\\\n' + self.TEXT.replace("\n", "\\n\\\n")
                   + '\\n";\n</script>\n')

    def test_systrace_that_is_cut_or_has_no_trace(self):
        page = self.page(self.TEXT)
        self.assertIn("ends within its trace data", self.run_on("rt", page[:page.rindex("  </script>")], status=3).err)
        self.refused("rt", self.write("t", self.page("{}\n")), saying="no systrace data")


class Order(TextCase):
    def test_slight_disorder_is_sorted_across_blocks_with_any_threads(self):
        lines, chance = runs(5000), random.Random(1)
        expected = self.run_on("rt", "".join(lines), "-I", "10ms").out
        shuffled = [text for _, text in sorted((i + chance.uniform(0, 500), text) for i, text in enumerate(lines))]
        for jobs in 1, 3:
            done = self.run_on("rt", "".join(shuffled), "-I", "10ms", "-j", jobs)
            self.assertEqual(done.out, expected)
            self.assertNotIn("backwards", done.err)

    def test_ties_keep_the_order_of_their_lines(self):
        text = (line(2000, mark("end")) + line(1000, frequency(100), cpu=1) + line(1000, frequency(200), cpu=0))
        self.assertEqual(self.total("freq", text, "freq_khz", "residency_ns", "--where", "cpu=0"), {200: MS})

    def test_time_that_runs_far_backwards_is_held_still(self):
        text = "".join(runs(5000)) + line(5, "late: x") + line(6, "late: x")
        done = self.run_on("counts", text, "--total")
        self.assertIn("backwards on 2 lines", done.err)
        self.assertIn("line 10001", done.err)
        self.assertIn(f"\n{10**10},{4999_300_000},0,late,2", done.out)

    def test_garbled_times_in_a_row_name_a_line_and_pass_no_gate(self):
        for at, us, saying in ((2000, 19 * 10**6, "earlier than line 2001,"),
                               (20, 10**6, "line 21 is 9.009 s earlier than line 20,")):
            lines = runs(5000)
            lines.insert(at, 2 * line(us, "odd: x"))
            self.assertIn(saying, self.run_on("rt", "".join(lines), "--strict", status=3).err)
            self.run_on("check", "".join(lines), "--limit", "rt.runtime <= 1s/s", status=3)


class Losses(TextCase):
    def around(self, remark):
        return (line(0, mark("a"), cpu=0) + line(1000, mark("b"), cpu=1) + line(2000, mark("c"), cpu=0) + remark +
                line(5000, mark("d"), cpu=1) + line(9000, mark("e"), cpu=0))

    def test_each_mark(self):
        for remark in ("CPU:1 [LOST 5 EVENTS]", "CPU:1 [LOST EVENTS]", "CPU:1 [77 EVENTS DROPPED]",
                       "CPU:1 [EVENTS DROPPED]", "##### CPU 1 buffer started ####"):
            for end in "\n", "\r\r\n":
                with self.subTest(remark):
                    self.assertEqual(self.lost("counts", self.around(remark + end)), 4 * MS)
                    self.run_on("counts", self.around(remark + end), "--strict", status=3)

    def test_loss_before_a_cpus_first_record_and_after_its_last(self):
        self.assertEqual(self.lost("counts", self.around("CPU:2 [LOST EVENTS]\n" + line(3000, mark("x"), cpu=2))),
                         3 * MS)
        self.assertEqual(self.lost("counts", self.around("") + "CPU:1 [LOST EVENTS]\n"), 4 * MS)

    def test_header_alone_tells_of_a_wrapped_buffer(self):
        self.assertEqual(self.lost("counts", "# entries-in-buffer/entries-written: 5/9   #P:2\n" + self.around("")), MS)
        self.assertEqual(self.lost("counts", "# entries-in-buffer/entries-written: 5/5   #P:2\n" + self.around("")), 0)
        self.run_on("counts", "# entries-in-buffer/entries-written: 1/9   #P:1\n" + line(1, mark("a")), "--strict",
                    status=3)

    def test_time_between_joined_dumps_is_lost(self):
        text = HEADER + line(0, frequency(100)) + line(1000, mark("a")) + HEADER + line(8000, mark("b"))
        self.assertEqual(self.total("freq", text, "freq_khz", "residency_ns"), {100: MS, None: 7 * MS})
        self.assertIn("line 5 starts another dump", self.run_on("freq", text).err)
        self.assertEqual(self.lost("counts", HEADER + HEADER + self.around("")), 0)

    def test_dumps_that_overlap_are_refused(self):
        for count in 3, 5000:
            dump = HEADER + "".join(runs(count))
            self.refused("rt", self.write("twice.txt", dump + dump), saying=["twice.txt", "dumps that overlap"])

    def test_gap_that_starts_many_blocks_before_its_mark(self):
        lines = runs(5000)
        lines.insert(2, line(10**7 + 400, frequency(100), cpu=1))
        text = "".join(lines) + "CPU:1 [LOST 5 EVENTS]\n" + line(15 * 10**6, mark("back"), cpu=1)
        self.assertEqual(self.lost("freq", text), 4999_600_000)
        self.assertEqual(self.total("freq", text, "freq_khz", "residency_ns", "--where", "cpu=0"), {None: 5000 * MS})

    def test_gap_concerns_only_the_tables_of_its_instance(self):
        def held(us, event):
            return line(us, f"btrfs_{event}: {UUID}: block=4096 generation=9 owner=5 is_log_tree=0")
        text = ("cpus=1\n    " + line(0, switch(IDLE, MOTOR)) + "fs: " + held(1000, "try_tree_read_lock") +
                "    " + line(2000, switch(MOTOR, IDLE)) + "fs: CPU:0 [3 EVENTS DROPPED]\n" +
                held(6000, "tree_read_unlock") + "    " + line(9000, switch(IDLE, MOTOR)))
        self.assertEqual(self.lost("locks", text), 5 * MS)
        self.assertEqual(self.lost("rt", text), 0)

    def test_event_with_broken_fields_is_a_lost_event(self):
        text = (line(0, frequency(100)) + line(1000, "cpu_frequency: state=2[  12.5] usb 1-1: reset")
                + "00 cpu_id=0\n" +
                line(5000, frequency(300)) + line(7000, mark("end")))
        self.assertEqual(self.total("freq", text, "freq_khz", "residency_ns"), {100: MS, None: 4 * MS, 300: 2 * MS})
        self.assertIn("2 lines could not be understood; the first is line 2", self.run_on("freq", text).err)


class Damage(TextCase):
    def test_cut_anywhere_in_the_last_line(self):
        *whole, last = runs(3, MOTOR)
        expected = self.run_on("rt", "".join(whole)).out
        for length in range(1, last.index("next_prio=") + len("next_prio=") + 1, 3):
            with self.subTest(last[:length]):
                done = self.run_on("rt", "".join(whole) + last[:length], status=3)
                self.assertEqual(done.out, expected)
                self.assertIn(f"cut short at byte {len(''.join(whole)) + length}", done.err)

    def test_whole_last_line_with_no_line_end(self):
        text = "".join(runs(3))
        done = self.run_on("rt", text.rstrip())
        self.assertEqual(done.out, self.run_on("rt", text).out)
        self.assertIn("may have been cut", done.err)

    def test_headers_count_shows_a_cut(self):
        def counted(count):
            return f"# entries-in-buffer/entries-written: {count}/{count}   #P:1\n" + "".join(runs(3))
        self.assertNotIn("cut", self.run_on("rt", counted(6).rstrip()).err)
        self.assertIn("counts 9 events and the text has 6", self.run_on("rt", counted(9)).err)
        self.assertIn("after 6 of the 9 events", self.run_on("rt", counted(9)[:-2], status=3).err)

    def test_fewer_events_than_the_header_counts_are_a_loss(self):
        def strict(header, more="", status=0):
            text = f"# entries-in-buffer/entries-written: {header}\n" + "".join(runs(3)) + more
            return self.run_on("rt", text, "--strict", status=status).err
        self.assertIn("may be too low", strict("7/7   #P:1", status=3))
        strict("7/7   #P:1", "a shell's prompt\n", status=3)
        # The kernel went on logging while it printed, or had no text for an event, or did not print the header.
        strict("5/5   #P:1")
        self.assertNotIn("header", strict("7/7   #P:1", line(10_003_000, "UNKNOWN TYPE 5")))
        self.assertEqual(strict("30624/30624   #P:4"), "")

    def test_zeroed_part_is_unknown_time(self):
        lines = runs(10, MOTOR)
        for size in 512, 3_000_000:
            text = "".join(lines[:6]) + lines[6][:-2] + "\0" * size + lines[11][60:] + "".join(lines[12:])
            self.assertEqual(self.lost("rt", text, status=3), (6000 - 2300) * 1000)
            self.assertEqual(self.total("rt", text, "comm", "runtime_ns", status=3)["motor"], 7 * 300_000)
            self.assertIn("line 7 has a run of zero bytes", self.run_on("rt", text, status=3).err)

    def test_zeroed_end(self):
        text = "".join(runs(10))
        self.assertEqual(self.run_on("rt", text + "\0" * 4096, status=3).out, self.run_on("rt", text).out)


class Refusals(TextCase):
    def refuses(self, content, *saying):
        self.refused("counts", self.write("input.txt", content), saying=["input.txt", *saying])

    def test_what_is_no_trace(self):
        self.refuses("name,value\na,1\n", "not a trace")
        self.refuses(random.Random(1).randbytes(100_000), "not a trace")
        self.refuses("x" * 2_000_000, "not a trace")
        self.refuses("\ufeff", "not a trace")

    def test_header_with_no_records(self):
        self.refuses(HEADER, "no events")
        self.refuses(HEADER + switch(IDLE, MOTOR) + "\n", "context-info", "'sched_switch: prev_comm")

    def test_clock_that_counts_no_time(self):
        self.refuses(HEADER + f"          <idle>-0       [000] d..2.    123456789: {switch(IDLE, MOTOR)}\n",
                     "nanoseconds")

    def test_limit_of_cpus(self):
        self.assertEqual(self.total("counts", line(1, "a: b", cpu=8191), "cpu", "count"), {8191: 1})
        self.refuses(line(1, "a: b") + line(2, "a: b", cpu=8192), "line 2", "limit of 8192")
        self.refuses(line(1, "a: b") + "CPU:99999999999 [LOST EVENTS]\n", "limit of 8192")

    def test_limit_of_a_lines_length(self):
        start = line(1, "a: b")
        longest = line(2, "a: ").rstrip("\n").ljust(1 << 20, "x")
        self.assertEqual(self.total("counts", start + longest + "\n" + start, "event", "count"), {"a": 3})
        self.refuses(start + longest + "x\n" + start, f"byte {len(start)}", "limit of 1 MiB")

    def test_limit_of_chatter(self):
        self.refuses(("x" * 1023 + "\n") * (17 << 10) + line(1, "a: b"), "first 16 MiB")

    def test_limit_of_buffers(self):
        marks = "".join(f"i{i}: CPU:0 [EVENTS DROPPED]\n" for i in range(65536))
        self.refuses(line(1, "a: b") + marks, "limit of 65536")
