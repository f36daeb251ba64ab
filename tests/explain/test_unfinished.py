"""Stalls whose end was not seen: `explain` and the report take them at their least length."""
import re

from loops import Loop
from realtime import RealTimeTrace
from report.content_case import ContentCase
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from tracegen import IDLE, MS, S, US

MUTEX, SPIN = 32, 1


class Unfinished(TableCase):
    command = "explain"

    def setUp(self):
        super().setUp()
        self.trace = RealTimeTrace()
        self.trace.switch(S, IDLE, WRITER)

    def lengths(self, table, *args):
        return re.findall(r"^\S+ \(\d+\) \w+ ((?:at least )?[\d.]+ \w+)",
                          self.ftally("--of", table, "--worst", 9, *args).out, re.M)

    def test_a_span_that_is_open_at_the_end(self):
        self.trace.marker(S, WRITER, "B|401|step")
        self.trace.marker(S + MS, WRITER, "E")
        self.trace.marker(2 * S, WRITER, "B|401|step")
        self.trace.tick(7 * S, task=WRITER)
        self.assertEqual(self.lengths("spans"), ["at least 5.000 s", "1.000 ms"])
        self.assertEqual(self.lengths("spans", "--longer-than", "5s"), [])
        self.assert_warns("stall 1 was not seen to its end, and lasted at least 5.000 s", "--of", "spans", "--total")
        self.command = "spans"
        self.assertEqual(self.total("name", "calls,span,span_max"), {"step": (1, MS, MS)})

    def test_a_sleep_that_never_ends_leads_to_the_owner_of_its_mutex(self):
        boosted = WRITER._replace(prio=MOTOR.prio)
        self.trace.switch(S + MS, WRITER, MOTOR, state="R")
        self.trace.setprio(S + 2 * MS, WRITER, WRITER.prio, MOTOR.prio, by=MOTOR)
        self.trace.switch(S + 3 * MS, MOTOR, boosted)
        self.trace.tick(2 * S, task=boosted)
        self.assertIn("still waiting for a lock held by writer (401), which ran for 997.0 ms",
                      self.ftally("--pid", MOTOR.pid, "--from", "1.003").out)
        # The owner has let go, so what the thread still waits for is unknown.
        self.trace.setprio(S + 9 * MS, boosted, MOTOR.prio, WRITER.prio, by=boosted)
        self.assertIn("still asleep when the recording ended", self.ftally("--pid", MOTOR.pid, "--from", "1.003").out)

    def test_a_span_that_the_window_cuts(self):
        self.trace.marker(2 * S, WRITER, "B|401|step")
        self.trace.marker(7 * S, WRITER, "E")
        self.assertEqual(self.lengths("spans", "--to", "5"), ["at least 3.000 s"])
        self.assertEqual(self.lengths("spans", "--to", "1.5"), [])

    def test_a_span_whose_thread_exits(self):
        self.trace.marker(2 * S, WRITER, "B|401|step")
        self.trace.switch(3 * S, WRITER, IDLE, state="Z")
        self.trace.tick(9 * S)
        self.assertEqual(self.lengths("spans"), ["at least 1.000 s"])

    def test_an_async_span(self):
        self.trace.marker(2 * S, WRITER, "S|401|frame|1")
        self.trace.tick(4 * S)
        self.assertEqual(self.lengths("spans", "--where", "source=async"), ["at least 2.000 s"])

    def test_a_gap_is_taken_off(self):
        self.trace.marker(2 * S, WRITER, "B|401|step")
        self.gap(3 * S, 4 * S, cpu=1)
        self.trace.marker(7 * S, WRITER, "E")
        self.assertEqual(self.lengths("spans"), ["at least 4.000 s"])

    def test_an_end_that_may_be_lost_is_not_waited_for(self):
        self.trace.contend(2 * S, None, WRITER, 0x1000, MUTEX)
        self.trace.contend(2 * S + 500 * MS, None, AUDIO, 0x2000, SPIN, cpu=1)
        self.trace.contend(S, S + MS, AUDIO, 0x2000, SPIN, cpu=1)
        self.gap(3 * S, 4 * S, cpu=1)
        self.trace.tick(9 * S)
        self.assertEqual(self.lengths("contention"), ["at least 1.000 s", "at least 500.0 ms", "1.000 ms"])

    def test_a_thread_that_starves_has_its_culprit(self):
        self.trace.switch(S + MS, MOTOR, IDLE, cpu=1)
        self.trace.wake(2 * S, MOTOR, by=WRITER, name="sched_wakeup")
        self.trace.tick(7 * S, task=WRITER)
        self.assertEqual(self.lengths("wakeups"), ["at least 5.000 s"])
        self.assertEqual(self.lengths("states", "--where", "state=woken"), ["at least 5.000 s"])
        self.assertIn("writer (401) kept it off CPU 0 for 5.000 s", self.ftally("--of", "wakeups").out)

    def test_a_thread_that_is_woken_on_its_cpu_does_not_wait(self):
        self.trace.wake(2 * S, WRITER, by=WRITER)
        self.trace.switch(3 * S, WRITER, IDLE)
        self.trace.tick(7 * S)
        self.assertEqual(self.lengths("wakeups", "--all"), [])

    def test_a_loop_that_hangs(self):
        self.trace = Loop().cycles(4).leave("D", 5 * S)
        self.assertEqual(self.lengths("periodic"), ["at least 5.000 s"] + ["1.050 ms"] * 3)

    def test_a_gap_in_a_loops_sleep_joins_no_two_cycles(self):
        self.trace = Loop().cycles(2).overrun(35 * MS).cycles(1)
        self.trace.rest()
        self.trace.gap(S + 15 * MS, S + 15 * MS + 10 * US)
        self.assertEqual(self.lengths("periodic"), ["at least 35.02 ms", "at least 1.051 ms", "1.050 ms", "1.050 ms"])


class InTheReport(ContentCase):
    def test_it_is_a_finding_and_says_at_least(self):
        trace = Loop().cycles(5)
        trace.tick(trace.release + 56 * MS, task=MOTOR)
        text = self.page(trace, charts=False).text
        self.assertIn("motor (301) took at least 56.00 ms to respond", text)
        self.assertIn("unfinished: at least this long", text)
