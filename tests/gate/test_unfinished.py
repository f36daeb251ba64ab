"""Cycles, waits and spans that were not seen to end never make a run look healthy."""
from gate_support import GateCase
from loops import PERIOD, Loop
from support import FIXTURES
from tablecase import MOTOR
from tracegen import IDLE, MS, S, US, Task, Trace
from tracegen.text import as_text

MISSES = "periodic.misses[motor] <= 0/s"
APP = Task(9, "app")


def frames_and_an_open_one(count):
    """COUNT frames of 1 ms, and one that begins 100 ms after the first and never ends."""
    trace = Trace()
    for start in range(count):
        trace.marker(S + start * 10 * MS, APP, "B|9|frame")
        trace.marker(S + start * 10 * MS + MS, APP, "E|9")
    trace.marker(S + 100 * MS, APP, "B|9|frame")
    return trace


class Rules(GateCase):
    def both(self, trace, *rules, more=(), status):
        """The result for the trace, which its metrics file has to give too."""
        path = self.save(trace)
        result = self.check(path, *rules, more=more, status=status)
        stored = self.write("stored.csv", self.ftally("metrics", path, *more).out)
        self.assertEqual(self.check(stored, *rules, status=status)["rows"], result["rows"])
        return result

    def test_a_loop_that_simply_ends_keeps_its_verdicts(self):
        rules = MISSES, "periodic.response_p99 <= 2ms", "periodic.lateness_max <= 1ms", "wakeups.latency_max <= 1ms"
        resting = Loop().cycles(10)
        resting.rest()
        for trace in resting, Loop().cycles(10).leave("X", 5 * S), Loop().cycles(10).leave("R", 1500 * US):
            self.assertEqual({row["verdict"] for row in self.both(trace, *rules, status=0)["rows"]
                              if row["rule"]}, {"holds"})

    def test_recorded_loops_that_end_keep_theirs(self):
        self.check(FIXTURES / "realtime/periodic.dat", "periodic.response_p99 <= 100ms", "periodic.misses <= 10/s")

    def test_a_loop_that_hangs_or_starves_to_the_end(self):
        for state in "D", "R":
            with self.subTest(state):
                trace = Loop().cycles(10).leave(state, 5 * S)
                self.assertNotEqual(self.both(trace, MISSES, status=(1, 3))["outcome"], "pass")
                self.both(trace, "periodic.response_p99 <= 2ms", status=(1, 3))

    def test_a_miss_that_a_lost_event_hides(self):
        trace = Loop().cycles(10).overrun(35 * MS)
        trace.gap(trace.now - 2 * MS, trace.now - 2 * MS + 10 * US)
        trace.cycles(10).rest()
        result = self.both(trace, MISSES, status=3)
        self.assertEqual(result["by"]["periodic.misses", "motor"]["verdict"], "unfinished")
        self.assertRegex(result["why"], r"a cycle of 'motor' was not seen to end in 35.0. ms, which would break")

    def test_a_lost_event_in_a_cycle_that_was_in_time_is_no_doubt(self):
        trace = Loop().cycles(10)
        trace.gap(trace.now - 500 * US, trace.now - 490 * US)
        trace.cycles(10).rest()
        self.both(trace, MISSES, status=0)

    def test_a_miss_just_before_the_windows_end(self):
        trace = Loop().cycles(10).overrun(35 * MS)
        late = 1.1 + 2 * PERIOD / S  # the overrun was released at 1.1 s
        trace.cycles(10).rest()
        self.both(trace, MISSES, more=["--to", str(late)], status=(1, 3))
        self.both(trace, MISSES, more=["--to", "1.105"], status=0)

    def test_a_span_counts_at_its_least_length(self):
        trace = frames_and_an_open_one(10)
        trace.marker(S + 100 * MS, APP, "B|9|once")
        trace.tick(S + 400 * MS)
        self.both(trace, "spans.span_max[frame] <= 300ms", status=0)
        for rule in "spans.span_max[frame] <= 299ms", "spans.span_p99[frame] <= 200ms", "spans.span_max <= 299ms":
            self.assertIn("'frame' was not seen to end in 300.0 ms", self.both(trace, rule, status=3)["why"])
        self.assertIn("'once'", self.both(trace, "spans.span_max <= 299ms", status=3)["why"])
        self.check(self.save(trace), "spans.span_max <= 299ms", more=["--ignore", "spans.*"])

    def test_a_mean_counts_them_too(self):
        trace = frames_and_an_open_one(9)
        trace.tick(S + 191 * MS)  # with nine frames of 1 ms, that makes 100 ms in ten
        self.both(trace, "spans.span_mean <= 10ms", status=0)
        self.both(trace, "spans.span_mean <= 9999us", status=3)

    def test_a_wakeup_that_never_gets_a_cpu(self):
        trace = Trace()
        trace.wake(S, MOTOR)
        trace.switch(S + 10 * US, IDLE, MOTOR)
        trace.switch(S + MS, MOTOR, APP)
        trace.wake(S + 2 * MS, MOTOR, by=APP)
        trace.tick(S + 52 * MS, task=APP)
        self.assertIn("50.00 ms", self.both(trace, "wakeups.latency_max <= 1ms", status=3)["why"])

    def test_text_that_is_shorter_than_its_header_says(self):
        trace = Loop().cycles(10)
        lines = [line for line in as_text(trace).splitlines(keepends=True) if not line.startswith("#")]
        head = f"# tracer: nop\n#\n# entries-in-buffer/entries-written: {len(lines)}/{len(lines)}   #P:1\n#\n"
        rule = "rt.runtime <= 1s/s"
        self.check(self.write("whole.txt", head + "".join(lines)), rule)
        cut = self.write("cut.txt", head + "".join(lines[:30]))
        for run in cut, self.write("cut.csv", self.ftally("metrics", cut).out):
            self.check(run, rule, status=3)


class Test(GateCase):
    def frames(self, open_for, first=None):
        """Frames of 2 ms, of which the last is still open after OPEN_FOR. One that lasts for FIRST may lead them."""
        trace, start = Trace(), (2 + next(self.serial)) * S
        if first:
            trace.marker(start - MS - first, APP, "B|9|frame")
            trace.marker(start - MS, APP, "E|9")
        for frame in range(11):
            trace.marker(start + frame * 10 * MS, APP, "B|9|frame")
            if frame < 10:
                trace.marker(start + frame * 10 * MS + 2 * MS, APP, "E|9")
        trace.tick(start + 100 * MS + open_for)
        return self.save(trace)

    def test_ten_usual_lengths_in_a_new_run_and_in_no_base_run(self):
        calm = [self.frames(MS) for _ in range(7)]
        base, new = calm[:4], calm[4:]
        self.compare(base, new + [self.frames(20 * MS - 1)])
        hung = self.frames(20 * MS)
        result = self.compare(base, new + [hung], status=3)
        self.assertRegex(result["why"], f"{hung.name}', a span of 'frame' was not seen to end in 20.00 ms")
        self.compare(base + [self.frames(30 * MS)], new + [hung])
        self.compare(base + [hung], new)

    def test_a_base_run_excuses_only_a_stretch_like_its_own(self):
        base, new = [self.frames(MS) for _ in range(4)], [self.frames(MS) for _ in range(3)]
        unfinished, finished = self.frames(30 * MS), self.frames(MS, first=50 * MS)
        self.compare(base + [unfinished], new + [self.frames(300 * MS - 1)])
        self.compare(base + [unfinished], new + [self.frames(300 * MS)], status=3)
        self.compare(base + [finished], new + [self.frames(50 * MS)])
        self.compare(base + [finished], new + [self.frames(50 * MS + 1)], status=3)

    def test_no_rule_hides_a_hang_in_one_run(self):
        base, new = [self.frames(MS) for _ in range(4)], [self.frames(MS) for _ in range(3)] + [self.frames(S)]
        self.compare(base, new, "--limit", "spans.span_mean <= 5ms", status=3)
        self.compare(base, new, "--gate", "none", "--limit", "spans.span_max <= 999ms", status=3)
        self.compare(base, new, "--gate", "none", "--limit", "spans.span_max <= 1s")
        self.compare(base[:1], new[-1:], "--limit", "meta.lost <= 5%", status=3)

    def test_the_csv_gives_the_reason(self):
        shown = self.ftally("compare", *[self.frames(MS) for _ in range(4)], "--vs",
                            *[self.frames(S) for _ in range(4)], "--format", "csv", status=3).out
        self.assertRegex(shown.splitlines()[-1], "^note.reason,.*not seen to end in 1.000 s")

    def test_a_history_without_since_names_a_hang(self):
        calm = [self.frames(MS) for _ in range(8)]
        self.assertIn("not seen to end in 1.000 s", self.ftally("history", *calm[:4], self.frames(S), *calm[4:]).err)
        self.assertNotIn("not seen to end", self.ftally("history", *calm).err)

    def test_a_history_with_a_hang_after_since(self):
        builds = [self.frames(MS) for _ in range(8)] + [self.frames(50 * MS)]
        for rules in [], ["--limit", "spans.span_mean <= 5ms"]:
            self.assertIn("not seen to end", self.ftally("history", *builds, "--since", builds[3], *rules,
                                                         status=3).err)
        self.ftally("history", *builds[::-1], "--since", builds[5])
