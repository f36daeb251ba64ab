"""What explain shows without --of."""
import re

from explain_case import ExplainCase, at
from realtime import HARD
from tablecase import AUDIO, MOTOR, READER, WRITER
from tracegen import IDLE, Task


class Standouts(ExplainCase):
    def findings(self, *args):
        """The thread and the length of each."""
        return re.findall(r"^(\S+) \(\d+\) \w+ (?:at least )?([\d.]+ .?s)", self.told(*args), re.M)

    def busy_spans(self, task, name, lengths, cpu=0, every=100):
        for number, length in enumerate(lengths):
            self.run_for(task, every * number, every * number + length + 2, cpu=cpu)
            self.span(task, name.format(number), every * number + 1, every * number + 1 + length, cpu)

    def sleeping_spans(self, task, name, lengths, cpu=1):
        time = 0
        self.trace.switch(at(0), IDLE, task, cpu)
        for length in lengths:
            self.span(task, name, time + 0.1, time + length + 0.1, cpu)
            self.trace.switch(at(time + 0.2), task, IDLE, cpu)
            self.trace.waking(at(time + length), task, cpu=cpu, flags=HARD)
            self.trace.switch(at(time + length), IDLE, task, cpu)
            time += length + 1

    def loop(self, task, responses, period=20, cpu=2):
        self.trace.switch(at(0), IDLE, task, cpu)
        due, now = period, 1
        for response in [*responses, 1]:
            self.trace.arm(at(now) - 5, task, at(due), cpu)
            self.trace.switch(at(now), task, IDLE, cpu)
            self.trace.expire(at(due), task, cpu=cpu)
            self.trace.switch(at(due) + 9, IDLE, task, cpu)
            now = due + response
            due += period * (1 + response // period)
        self.trace.switch(at(now), task, IDLE, cpu, "X")

    def test_a_miss_comes_first_then_a_slow_frame_then_what_is_unusual(self):
        self.busy_spans(WRITER, "store", [2] * 8 + [90])
        self.busy_spans(READER, "Choreographer#doFrame {}", [5, 5, 40], cpu=1)
        self.loop(MOTOR, [1] * 9 + [25, 1])
        self.assertEqual(self.findings(), [("motor", "25.00 ms"), ("reader", "40.00 ms"), ("writer", "90.00 ms")])
        self.assertEqual(self.findings("--worst", 1), [("motor", "25.00 ms")])
        for words in "Its deadline was 20.00 ms.", "That is a slow frame.", "The usual is 2.000 ms.":
            self.assertIn(words, self.told())

    def test_it_says_when_more_than_five_stand_out(self):
        self.trace.switch(at(0), IDLE, WRITER)
        for number in range(9):
            for step in range(6):
                start = 1000 * number + 100 * step
                self.span(WRITER, "abcdef"[step], start, start + (90 - step if number == step else 2))
        self.assertEqual(len(self.findings()), 5)
        self.assertIn("More stalls stand out.", self.told())
        for flags, count in (("--worst", 20), 6), (("--from", "+500ms"), 5):
            self.assertEqual(len(self.findings(*flags)), count)
            self.assertNotIn("More stalls", self.told(*flags))

    def test_a_deadline_of_the_users_counts(self):
        self.loop(MOTOR, [3] * 9 + [5, 3])
        self.assertEqual(self.findings(), [])
        self.assertEqual(self.findings("--deadline", "4ms"), [("motor", "5.000 ms")])

    def test_what_is_always_slow_hides_nothing_and_is_no_finding(self):
        self.busy_spans(WRITER, "encode", [80] * 9)
        self.busy_spans(READER, "draw", [4] * 8 + [40], cpu=1)
        self.assertEqual(self.findings(), [("reader", "40.00 ms")])
        self.assertEqual(self.findings("--of", "spans", "--worst", 1), [("writer", "80.00 ms")])

    def test_a_wait_for_work_is_no_finding_however_long(self):
        self.sleeping_spans(READER, "poll", [10] * 9 + [900])
        self.assertRegex(self.told(), r"^Nothing stands out.*\n  spans: reader \(402\) spent 900.0 ms in the span poll")
        self.assert_warns("nothing stands out", "explain", "--format", "csv")

    def test_a_span_that_is_usually_busy_is_a_finding_where_another_held_it_up(self):
        self.busy_spans(READER, "lookup", [1] * 8)
        self.trace.switch(at(900), IDLE, READER)
        self.span(READER, "lookup", 900, 951)
        self.trace.switch(at(900.5), READER, WRITER)
        self.trace.waking(at(950), READER, WRITER)
        self.trace.switch(at(950), WRITER, READER)
        self.assertEqual(self.findings(), [("reader", "51.00 ms")])

    def test_one_event_is_one_finding(self):
        self.busy_spans(WRITER, "request", [2] * 8 + [90])
        for number, length in enumerate([1] * 8 + [80]):
            self.span(WRITER, "parse", 100 * number + 1.5, 100 * number + 1.5 + length)
        self.assertEqual(self.findings(), [("writer", "90.00 ms")])
        self.assertIn("That was in the span parse.", self.told())

    def test_many_routine_stalls_hide_no_real_one(self):
        for number in range(30):
            self.sleeping_spans(Task(600 + number, f"poller{number}"), f"poll_{number}", [1] * 20 + [900] * 4,
                                cpu=1 + number)
        self.busy_spans(WRITER, "request", [2] * 8 + [90])
        self.assertEqual(self.findings(), [("writer", "90.00 ms")])

    def test_stalls_of_one_thread_in_different_spans_are_two_findings(self):
        self.trace.switch(at(0), IDLE, WRITER)
        for number in range(9):
            self.span(WRITER, "parse", 200 * number, 200 * number + (90 if number == 3 else 2))
            self.span(WRITER, "render", 200 * number + 100, 200 * number + (170 if number == 7 else 102))
        self.assertEqual(self.findings(), [("writer", "90.00 ms"), ("writer", "70.00 ms")])

    def test_a_span_that_is_often_far_too_slow_is_a_finding(self):
        self.busy_spans(WRITER, "request", [2, 2, 80] * 4)
        self.assertEqual(self.findings(), [("writer", "80.00 ms")])

    def test_throttling_is_a_finding_however_usual(self):
        for number in range(9):
            self.run_for(WRITER, 100 * number, 100 * number + 20, "R")
        self.assertEqual(self.findings(), [("writer", "80.00 ms")])

    def test_an_uninterruptible_sleep_with_no_cause_is_a_finding_only_as_a_hang(self):
        self.run_for(WRITER, 0, 1, "D")
        self.trace.tick(at(3001))
        self.assertEqual(self.findings(), [])
        self.trace.tick(at(30001))
        self.assertEqual(self.findings(), [("writer", "30.00 s")])

    def starve(self, task, hog):
        self.start_anew()
        self.trace.switch(at(0), task, hog, state="R")
        self.trace.switch(at(300), hog, task)
        return self.findings()

    def test_a_thread_that_starves_once_is_a_finding_unless_that_is_routine(self):
        self.assertEqual(self.starve(WRITER, AUDIO), [("writer", "300.0 ms")])
        self.assertEqual(self.starve(Task(7, "trace-cmd"), AUDIO), [])
        self.assertEqual(self.starve(WRITER, Task(7, "traced_probes", 100)), [])
        self.assertEqual(self.starve(Task(7, "indexer", 139), AUDIO), [])

    def test_an_idle_cpus_ordinary_wakeup_is_no_finding(self):
        for number, latency in enumerate([0.02] * 9 + [1.5]):
            self.trace.waking(at(10 * number), MOTOR, flags=HARD)
            self.run_for(MOTOR, 10 * number + latency, 10 * number + 3)
        self.assertEqual(self.findings(), [])

    def test_an_unfinished_async_span_is_no_finding(self):
        self.busy_spans(WRITER, "store", [2] * 9)
        self.trace.marker(at(1.5), WRITER, "S|401|launching: com.example.notes|1")
        self.assertNotIn("launching", self.told())
