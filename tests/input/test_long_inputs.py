"""Inputs that are long enough for the readers' short cuts, with something odd deep inside.

CI runs this suite under ThreadSanitizer too.
"""
import gzip
import zlib

from containers import overwritten
from perfgen import Perf
from text_support import HEADER, IDLE, MOTOR, TextCase, line, switch
from tracegen import IDLE as IDLE_TASK, MS, S, US, Task, Trace, perfetto

TURNS, ODD_TURN = 6000, 5000
FIRST_US = 10_000_000
JOBS = 1, 7


def turn_lines(turn):
    """In each millisecond, motor runs for 300 us, and logs an event that no table reads."""
    us = FIRST_US + 1000 * turn
    return [line(us, switch(IDLE, MOTOR), comm="<idle>", pid=0),
            line(us + 100, f"kfree: call_site=ffff0000 ptr={turn:08x}", comm="motor", pid=301),
            line(us + 300, switch(MOTOR, IDLE), comm="motor", pid=301)]


def long_text(odd=lambda lines: lines):
    """ODD changes the lines of one turn, the first of which is line 15,003."""
    return HEADER + "".join("".join((odd if turn == ODD_TURN else list)(turn_lines(turn))) for turn in range(TURNS))


class Text(TextCase):
    def check(self, text, runtime_us, *said, status=0):
        path = self.write("trace.txt", text)
        for jobs in JOBS:
            done = self.ftally("rt", "--total", "--by", "pid", "--values", "runtime", "-j", jobs, path, status=status)
            self.assertEqual(done.out.splitlines()[1].split(",")[3:], ["301", str(runtime_us * US)])
            for words in said:
                self.assertEqual(done.err.count(words), 1, done.err)
            self.assertEqual(bool(done.err), bool(said), done.err)
        return done

    def test_nothing_odd(self):
        self.check(long_text(), 300 * TURNS)
        self.assertEqual(self.total("counts", long_text(), "event", "count"),
                         {"sched_switch": 2 * TURNS, "kfree": TURNS})

    def test_lost_events(self):
        done = self.check(long_text(lambda lines: [lines[0], "CPU:0 [LOST 7 EVENTS]\n", *lines[1:]]),
                          300 * TURNS - 100, "7 events")
        self.assertEqual(done.out.splitlines()[1].split(",")[2], str(100 * US))

    def test_a_line_that_a_kernel_message_has_split(self):
        done = self.check(long_text(lambda lines: [lines[0][:100], "[   15.000001] usb 1-1: reset\n", lines[0][100:],
                                                   *lines[1:]]),
                          300 * TURNS, "joined the pieces of 1 line", "line 15003")
        self.assertNotIn("could not be understood", done.err)

    def test_a_broken_body_after_usual_columns(self):
        self.check(long_text(lambda lines: [*lines[:2], lines[2].replace("next_pid=0", "next_pid=x")]),
                   300 * TURNS, "lost 1 event", "1 line could not be understood; the first is line 15005")

    def test_lines_out_of_order(self):
        self.check(long_text(lambda lines: [lines[1].replace("[000]", "[001]").replace("motor-301", "other-302"),
                                            lines[0], lines[2]]), 300 * TURNS)

    def test_a_body_that_differs_only_in_its_middle(self):
        text = long_text(lambda lines: [*lines[:2], lines[2].replace("prev_state=S", "prev_state=D"),
                                        line(FIRST_US + 1000 * ODD_TURN + 500,
                                             "sched_waking: comm=motor pid=301 prio=19 target_cpu=000",
                                             comm="<idle>", pid=0)])
        rows = self.rows("states", "--total", "--where", "state=blocked", self.write("trace.txt", text))
        self.assertEqual([row["time_ns"] for row in rows], [200 * US])

    def test_a_span_under_the_name_of_an_event_that_was_passed_over(self):
        def with_span(lines):
            us = FIRST_US + 1000 * ODD_TURN
            return [lines[0], *(line(us + at, f"kfree: {text}", comm="motor", pid=301)
                                for at, text in ((50, "B|301|step"), (250, "E"))), lines[2]]

        rows = self.rows("spans", "--total", self.write("trace.txt", long_text(with_span)))
        self.assertEqual([(row["name"], row["span_ns"]) for row in rows], [("step", 200 * US)])

    def test_names_of_events_that_start_alike(self):
        names = ["k" * length for length in range(1, 41)]
        text = HEADER + "".join(line(FIRST_US + turn, f"{names[turn % 40]}: size={turn}") for turn in range(8000))
        self.assertEqual(self.total("counts", text, "event", "count"), dict.fromkeys(names, 200))

    def test_a_short_name_beside_a_long_one_that_starts_alike(self):
        names = ["sys_enter", "sys_enter_clock_nanosleep", "sys_enter_close"]
        text = HEADER + "".join(line(FIRST_US + turn, f"{names[turn % 3]}: {turn % 500}") for turn in range(9000))
        self.assertEqual(self.total("counts", text, "event", "count"), dict.fromkeys(names, 3000))

    def test_one_zero_does_not_end_a_line(self):
        self.check(long_text(lambda lines: [lines[0], lines[1].replace("ptr", "\0ptr"), lines[2]]), 300 * TURNS)

    def test_zeros_after_usual_columns(self):
        text = long_text(lambda lines: [lines[0], lines[1].replace("ptr", "\0" * 4096), lines[2]])
        for jobs in JOBS:
            done = self.ftally("counts", "--total", "-j", jobs, self.write("trace.txt", text), status=3)
            self.assertIn("line 15004 has a run of zero bytes", done.err)
            self.assertIn(f"kfree,{TURNS - 1}\n", done.out)


class GzipStream(Text):
    def write(self, name, content):
        return super().write(name, gzip.compress(content.encode(), 1))


class Gzip(Text):
    def write(self, name, content):
        """In members that end within lines, and within the blocks that are read."""
        data = content.encode()
        return super().write(name, b"".join(gzip.compress(data[at:at + 700_001], level)
                                            for level, at in enumerate(range(0, len(data), 700_001))))


class PerfData(TextCase):
    MOTOR = Task(301, "motor", 19)

    def recording(self, odd=lambda perf, time: None, seen_as=None):
        """Two CPUs are drained in turns, every 100 ms. On each, a task runs for 300 us of each millisecond."""
        perf = Perf()
        for drain in range(TURNS // 100):
            for cpu in 0, 1:
                task = self.MOTOR._replace(pid=301 + cpu)
                for turn in range(100 * drain, 100 * drain + 100):
                    perf.switch(S + turn * MS, IDLE_TASK, task, cpu=cpu)
                    if turn == ODD_TURN + 50 and cpu:
                        odd(perf, S + turn * MS)
                    perf.switch(S + turn * MS + 300 * US, task, IDLE_TASK, cpu=cpu, seen_as=seen_as and seen_as + cpu)
            perf.end_round()
        return perf

    def check(self, data, runtimes_us, lost_us=0, status=0):
        for jobs in JOBS:
            rows = self.rows("rt", "--total", "--by", "pid", "--values", "runtime", "-j", jobs,
                             self.write("perf.data", data), status=status)
            self.assertEqual({row["pid"]: row["runtime_ns"] for row in rows},
                             {301 + cpu: us * US for cpu, us in enumerate(runtimes_us)})
            self.assertEqual(rows[0]["lost_ns"], lost_us * US)

    def test_nothing_odd(self):
        for encoding in dict(), dict(order="big", piped=True), dict(compressed=81):
            self.check(self.recording().encode(**encoding), [300 * TURNS] * 2)

    def test_lost_events(self):
        perf = self.recording(lambda perf, time: perf.lost(time + 200 * US, 1, 7))
        self.check(perf.encode(), [300 * TURNS, 300 * (TURNS - 1)], lost_us=300)

    def test_an_unwanted_sample_whose_data_is_too_short(self):
        def add_samples(perf, time):
            perf.trace.define("board/sample", "u32 value")
            perf.tracepoint("event", time + 100 * US, "sample", cpu=1, value=1)
            event = perf.events[-1]
            perf.sample(time + 200 * US, event, cpu=1, data=lambda: perf.numbers(2, event.config, 0))

        done = self.ftally("rt", self.write("perf.data", self.recording(add_samples).encode()), status=3)
        self.assertIn("the sample at 6.050200000 on CPU 1 does not fit the format of its event", done.err)

    def test_a_sample_that_differs_from_the_others_only_in_what_makes_it_unsound(self):
        def spoil(offset, data):
            """OFFSET counts from the start of the tracepoint's data."""
            def odd(perf, time):
                perf.switch(time + 100 * US, self.MOTOR._replace(pid=302), IDLE_TASK, cpu=1)
                sample = perf.records.pop()
                perf.records.append(lambda: overwritten(sample(), sample().index(b"motor") - 8 + offset, data))
            return odd

        # Its event's ID, its size, and the CPU before the period.
        for offset, data in (0, b"\xff\x7f"), (-4, b"\x0c\0"), (-20, b"\0"):
            done = self.ftally("rt", self.write("perf.data", self.recording(spoil(offset, data)).encode()), status=3)
            self.assertIn("are not valid records", done.err)

    def test_a_record_whose_data_looks_like_a_sample(self):
        """The threads that look ahead may take it for one, and the scan must not."""
        def hide_samples(perf, time):
            perf.switch(time + 100 * US, self.MOTOR._replace(pid=302), IDLE_TASK, cpu=1)
            sample = perf.records.pop()
            for _ in range(6):
                perf.add(14, lambda: sample() * 500)

        self.check(self.recording(hide_samples).encode(), [300 * TURNS] * 2)

    def test_tasks_that_a_container_numbers_otherwise(self):
        self.check(self.recording(seen_as=5).encode(), [300 * TURNS] * 2)


class Perfetto(TextCase):
    def test_a_damaged_one_among_many_compressed_packets(self):
        trace, motor = Trace(cpus=1), Task(301, "motor", 19)
        for turn in range(TURNS):
            trace.switch(S + turn * MS, IDLE_TASK, motor)
            trace.switch(S + turn * MS + 300 * US, motor, IDLE_TASK)
        packed = [zlib.compress(perfetto.encode([packet])) for packet in perfetto.packets(trace)]
        for lost_turns, status in (0, 0), (100, 3):
            if lost_turns:
                packed[50] = packed[50][:-4] + bytes(4)
            path = self.write("t.pftrace", perfetto.encode([[(50, each)] for each in packed]))
            for jobs in JOBS:
                rows = self.rows("rt", "--total", "--by", "pid", "--values", "runs", "-j", jobs, path, status=status)
                self.assertEqual([row["runs"] for row in rows], [TURNS - lost_turns])
