"""Text that was captured from a console or a log: stamped, wrapped, or with kernel messages in its lines."""
import json
import textwrap

from text_support import HEADER, IDLE, MOTOR, MS, UUID, TextCase, line, mark, seconds, switch

BUILDER = ("report-builder", 2000, 120)
MESSAGE = "[  905.118204] usb 1-1: USB disconnect, device number 3\n"

# Each takes the line's number, so that no two lines have the same stamp.
STAMPS = {
    "minicom": lambda n: f"[2026-03-04 09:15:{n % 60:02}.100] ",
    "ts": lambda n: f"Mar 04 09:15:{n % 60:02} ",
    "ts %.s": lambda n: f"17726157{n:02}.100200 ",
    "ts -s": lambda n: f"00:00:{n % 60:02} ",
    "ISO 8601": lambda n: f"2026-03-04T09:15:{n % 60:02}.1002003Z ",
    "Arduino": lambda n: f"09:15:{n % 60:02}.100 -> ",
    "grabserial": lambda n: f"[{n}.000100 0.000200] ",
    "dmesg": lambda n: f"[  212.{n:06}] ",
    "dmesg -T": lambda n: f"[Wed Mar  4 09:15:{n % 60:02} 2026] ",
    "dmesg -x": lambda n: f"kern  :emerg : [  212.{n:06}] ",
    "dmesg --color": lambda n: f"\x1b[32m[  212.{n:06}] \x1b[0m",
    "pstore": lambda n: f"<0>[  212.{n:06}] ",
    "caller": lambda n: f"[  212.{n:06}][  T{n}] ",
    "kmsg": lambda n: f"0,{n},5140900,-;",
    "journal": lambda n: f"Mar  4 09:15:{n % 60:02} board kernel: ",
    "syslog": lambda n: f"2026-03-04T09:15:{n % 60:02}+01:00 board kernel: [  212.{n:06}] ",
    "both": lambda n: f"[09:15:{n % 60:02}] <0>[  212.{n:06}] ",
}


def stamped(text, stamp):
    return "".join(stamp(number) + each for number, each in enumerate(text.splitlines(True)))


def folded(text, width):
    return "".join(each[start:start + width] + "\n"
                   for each in text.splitlines() for start in range(0, len(each), width))


def cycles(count):
    """In each millisecond, motor runs for 300 us around a span of 100 us, and then the builder for 500 us."""
    return [line(10**7 + i * 1000 + offset, text, comm=task[0], pid=task[1]) for i in range(count)
            for offset, task, text in ((0, IDLE, switch(IDLE, MOTOR)), (100, MOTOR, mark("B|301|control the motor")),
                                       (200, MOTOR, mark("E")), (300, MOTOR, switch(MOTOR, BUILDER)),
                                       (800, BUILDER, switch(BUILDER, IDLE)))]


class ConsoleCase(TextCase):
    def is_clean(self, text, count):
        """It gives all that cycles(COUNT) holds, with nothing lost."""
        self.assertEqual(self.total("rt", text, "comm", "runtime_ns", "--strict"), {"motor": count * 300_000})
        self.assertEqual(self.total("spans", text, "name,comm", "span_ns"),
                         {("control the motor", "motor"): count * 100_000})
        self.assertEqual(self.total("counts", text, "comm", "count"),
                         {"motor": 3 * count, "report-builder": count, "<idle>": count})


class Stamps(ConsoleCase):
    def test_records_and_headers(self):
        for name, stamp in STAMPS.items():
            with self.subTest(name):
                text = stamped(HEADER + "".join(cycles(3)), stamp)
                self.is_clean(text, 3)
                self.assertNotIn("line", self.run_on("rt", text).err)

    def test_loss_behind_stamps(self):
        records = line(0, mark("a")), line(1000, mark("b"), cpu=1), line(5000, mark("c"), cpu=1)
        wrapped = HEADER + "# entries-in-buffer/entries-written: 3/903   #P:2\n" + "".join(records)
        marked = records[0] + records[1] + "CPU:1 [LOST 5 EVENTS]\n" + records[2]
        for name, stamp in {**STAMPS, "unknown": lambda n: "board-7 | "}.items():
            with self.subTest(name):
                self.assertEqual(self.lost("counts", stamped(wrapped, stamp)), MS)
                self.assertEqual(self.lost("counts", stamped(marked, stamp)), 4 * MS)

    def test_a_prefix_of_no_known_kind_is_no_part_of_a_name(self):
        for stamp in lambda n: "board-7 | ", lambda n: "> ", lambda n: f"{n:6}\t", lambda n: "I/trace   ( 1234): ":
            with self.subTest(stamp(1)):
                self.is_clean(stamped("".join(cycles(3)), stamp), 3)

    def test_function_graph(self):
        text = ("  170.000000 |   0)   brake-1800   |               |  vfs_read() {\n"
                "  170.000050 |   0)   brake-1800   | + 50.000 us   |  }\n")
        for name, stamp in {**STAMPS, "unknown": lambda n: "board-7 | "}.items():
            with self.subTest(name):
                self.assertEqual(self.total("spans", stamped(text, stamp), "name,comm", "span_ns"),
                                 {("vfs_read", "brake"): 50_000})

    def test_the_dump_of_an_oops(self):
        text = "Dumping ftrace buffer:\n" + "".join(
            f"{comm[:8]:>8}-{pid:<7} {0:3}d..2. {us}us : {mark('x')}\n"
            for comm, pid, us in (("sh", 90, 5), ("report-builder", 2000, 9)))
        for name, stamp in STAMPS.items():
            with self.subTest(name):
                self.assertEqual(self.total("counts", stamped(text, stamp), "comm", "count"), {"sh": 1, "report-b": 1})

    def test_a_name_that_looks_like_a_stamp_stays(self):
        text = "chatter\n" + "".join(f"{comm} 77 [000] 1.00000{i}: sched:a: b\n"
                                     for i, comm in enumerate(("[1.5] x", "09:15:20 y")))
        self.assertEqual(self.total("counts", text, "comm", "count"), {"[1.5] x": 1, "09:15:20 y": 1})

    def test_lines_that_the_log_dropped(self):
        for words in "** 12 printk messages dropped **", "systemd-journald[80]: Missed 12 kernel messages":
            text = line(0, mark("a")) + line(1000, mark("b")) + words + "\n" + line(5000, mark("c"))
            self.assertEqual(self.lost("counts", stamped(text, STAMPS["dmesg"])), 4 * MS)


class KernelMessages(ConsoleCase):
    def test_a_message_at_any_place_in_a_line_is_taken_out(self):
        clean = cycles(500)
        expected = self.run_on("rt", "".join(clean), "--all", "-I", "1ms").out
        for message in MESSAGE, "<6>" + MESSAGE + MESSAGE, MESSAGE.replace("\n", "\r\n"):
            lines = list(clean)
            for i in range(5, len(lines), 2):
                place = i // 10 % len(lines[i])
                lines[i] = lines[i][:place] + message + lines[i][place:]
            with self.subTest(message):
                self.is_clean("".join(lines), 500)
                self.assertEqual(self.run_on("rt", "".join(lines), "--all", "-I", "1ms").out, expected)

    def test_one_message_far_into_a_text(self):
        lines = cycles(1500)
        lines[6001] = lines[6001].replace("the motor", "the" + MESSAGE + " motor")
        self.is_clean("".join(lines), 1500)
        self.assertIn("1 line that a terminal had wrapped or a kernel message had split; the first is line 6002",
                      self.run_on("rt", "".join(lines)).err)

    def holds(self, tear):
        """Two holds of 60 and 100 us, 10 s before the end. TEAR gets the line of the second release."""
        def held(us, event, block):
            return line(us, f"btrfs_{event}: {UUID}: block={block} generation=9 owner=5 is_log_tree=0")
        return (held(180_000_000, "try_tree_read_lock", 4096) + held(180_000_060, "tree_read_unlock", 4096) +
                held(180_001_000, "try_tree_read_lock", 8192) + tear(held(180_001_100, "tree_read_unlock", 8192)) +
                line(190_000_000, mark("end")))

    def test_a_record_that_cannot_be_put_together_is_lost(self):
        time = seconds(180_001_100)
        for name, tear in {
            "time gone": lambda text: text.replace(time + ": ", MESSAGE),
            "a decimal gone": lambda text: text.replace(time, "180.00" + MESSAGE + "100"),
            "a second gone": lambda text: text.replace(time, "1" + MESSAGE + "0.001100"),
            "rest gone": lambda text: text[:text.index(time) + 5] + MESSAGE,
            "rest gone, in the name": lambda text: text[:text.index("read_unlock")] + MESSAGE,
            "start gone": lambda text: text[text.index("btrfs"):],
            "cut in the name": lambda text: text[:text.index("read_unlock")] + "\n",
            "message with no time": lambda text: text.replace(time, "180.00usb 1-1: reset\n1100"),
            "the same in the name": lambda text: text.replace("read_unlock", "read_usb 1-1: reset\nunlock"),
            "the same, like a name": lambda text: text.replace("read_unlock", "read_random: crng init done\nunlock"),
        }.items():
            with self.subTest(name):
                rows = self.rows("locks", "--strict", "--total", "--by", "none", self.write("t", self.holds(tear)),
                                 status=3)
                self.assertEqual(rows[0]["hold_ns"], 60_000)

    def test_a_message_inside_a_word_of_loss(self):
        first, second, third = line(0, mark("a")), line(1000, mark("b"), cpu=1), line(5000, mark("c"), cpu=1)
        header = f"# entries-in-buffer/entries-written: 3/{MESSAGE}903   #P:2\n"
        self.assertEqual(self.lost("counts", header + first + second + third), MS)
        self.assertEqual(self.lost("counts", f"{first}{second}CPU:1 [LO{MESSAGE}ST 5 EVENTS]\n{third}"), 4 * MS)

    def test_a_message_that_is_a_records_own_text_stays(self):
        text = line(0, mark(MESSAGE.strip())) + line(1000, mark("b")) + "chatter\n"
        self.assertEqual(self.total("counts", text, "event", "count", "--strict"), {"print": 2})

    def test_a_capture_that_starts_inside_a_line_loses_nothing(self):
        self.is_clean("".join(cycles(1))[-60:] + "".join(cycles(3)), 3)


class Wrapping(ConsoleCase):
    TEXT = HEADER + "".join(cycles(4))

    def test_at_any_width(self):
        for width in *range(72, 181, 6), 79, 80, 132:
            with self.subTest(width):
                self.is_clean(folded(self.TEXT, width), 4)

    def test_with_blanks_at_the_edge_dropped(self):
        for width in range(76, 100):
            with self.subTest(width):
                text = "".join(each.rstrip() + "\r\n" for each in folded(self.TEXT, width).splitlines())
                self.assertEqual(self.total("rt", text, "comm", "runtime_ns", "--strict"), {"motor": 1200_000})

    def test_before_and_after_stamps(self):
        self.is_clean(stamped(folded(self.TEXT, 80), STAMPS["minicom"]), 4)
        self.is_clean(folded(stamped(self.TEXT, STAMPS["dmesg"]), 80), 4)

    def test_at_blanks_as_in_mail(self):
        for width in 72, 78, 100:
            for drop in True, False:
                with self.subTest(width=width, drop=drop):
                    self.is_clean("".join(piece + "\n" for each in self.TEXT.splitlines() for piece in
                                          textwrap.wrap(each, width, drop_whitespace=drop)), 4)

    def test_a_name_that_looks_like_columns(self):
        odd = ("a-1 [002] b", 301, 19)
        text = "".join(line(us, switch(IDLE, odd)) + line(us + 300, switch(odd, IDLE)) for us in range(0, 4000, 1000))
        self.assertEqual(self.total("rt", folded(text, 80), "comm", "runtime_ns", "--strict"), {odd[0]: 1200_000})

    def test_a_lone_number_after_a_number_is_doubtful(self):
        lines = cycles(3)
        lines[8] = lines[8].replace("next_prio=120", "next_prio=12\n0")
        self.assertEqual(list(self.total("rt", "".join(lines), "comm", "runs").keys() - {None}), ["motor"])
        self.assertIn("the first is line 9", self.run_on("rt", "".join(lines), "--strict", status=3).err)

    def test_the_only_wrapped_line_does_not_give_half_a_value(self):
        text = "".join(line(time, f"kmalloc: bytes_alloc={size}")
                       for time, size in enumerate(("8", "10\n24 node=0", "16")))
        self.assertEqual(self.total("counts", text, "event", "bytes_alloc_sum", "--event", "kmalloc"), {"kmalloc": 24})
        self.assertIn("the first is line 2", self.run_on("counts", text, "--strict", status=3).err)

    def test_a_prompt_after_the_longest_line_is_not_joined(self):
        text = line(0, mark("B|1|a")) + line(1, mark("E")) + line(2, mark("B|1|the longest")) + "board:~#\n"
        self.assertEqual(self.total("spans", text + line(5, mark("E")), "name", "calls", "--strict"),
                         {"a": 1, "the longest": 1})


class Json(ConsoleCase):
    def test_ftrace_text_among_other_data(self):
        others = [{"name": "systemTraceEvents", "args": {"text": 'a \\" "systemTraceEvents": "b'}}] * 2000
        for indent in None, 2:
            self.is_clean(json.dumps({"traceEvents": others, "systemTraceEvents": HEADER + "".join(cycles(500)),
                                      "metadata": {}}, indent=indent), 500)

    def test_escapes(self):
        name = 'mö\t"\\/\U0001F600'
        text = json.dumps({"systemTraceEvents": line(0, mark("B|1|" + name)) + line(7, mark("E")).rstrip()})
        self.assertEqual(self.run_on("spans", text, "--total").out,
                         self.run_on("spans", json.loads(text)["systemTraceEvents"] + "\n", "--total").out)

    def test_cut_or_without_ftrace_text(self):
        text = json.dumps({"systemTraceEvents": "".join(cycles(3))})
        self.assertIn("JSON ends within", self.run_on("rt", text[:-40], status=3).err)
        for other in '{"traceEvents": []}', '[{"ph": "B"}]', '{"systemTraceEvents": {"name": "ETW"}}':
            self.refused("rt", self.write("t.json", other), saying=["t.json", "JSON", "systemTraceEvents"])
