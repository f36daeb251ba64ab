"""The shortcuts that the tally takes with many groups, values and stretches change no result."""
from support import Case
from tracegen import IDLE, MS, S, US, Task, Trace


class Shortcuts(Case):
    def runs(self, tasks_and_lengths):
        trace, time = Trace(), S
        for task, length in tasks_and_lengths:
            trace.switch(time, IDLE, task)
            trace.switch(time + length, task, IDLE)
            time += length + US
        return trace.save(self.tmp / "runs.dat")

    def test_names_that_start_alike_are_in_the_order_of_their_bytes(self):
        names = ["worker-12", "worker-1", "worker-", "worker", "worker-110", "w", "Worker", "w\u00f6rker", "worker-2"]
        trace = self.runs((Task(10 + number, name, 9), US) for number, name in enumerate(names))
        rows = self.rows("rt", "--by", "cpu,comm", "--values", "runs", trace)
        self.assertEqual([row["comm"] for row in rows], sorted(names, key=str.encode))

    def test_numbers_of_any_size_and_sign_are_in_order(self):
        numbers = [2**62, -1, 2**56, 0, -2**63, 2**56 - 1, 2**56 + 1, 7, -2**56, 2**63 - 1]
        trace = Trace()
        trace.define("board/sample", "s64 value")
        for step, number in enumerate(numbers):
            trace.event(S + step, "sample", value=number)
        rows = self.rows("counts", "--event", "sample", "--by", "value", trace.save(self.tmp / "t.dat"))
        self.assertEqual([row["value"] for row in rows], sorted(numbers))

    def test_a_filter_over_more_values_than_it_remembers(self):
        tasks = [Task(1000 + number, f"task{number}", 9) for number in range(1000)]
        rows = self.rows("rt", "--total", "--by", "pid", "--values", "runs", "--where", "comm=task*7", "--where",
                         "pid!=1007", self.runs((task, US) for task in tasks * 2))
        self.assertEqual({row["pid"]: row["runs"] for row in rows}, dict.fromkeys(range(1017, 2000, 10), 2))

    def test_a_match_that_is_too_short_for_a_full_list_is_still_a_match(self):
        trace = self.runs([(Task(7, "slow", 9), MS), (Task(8, "quick", 9), US)])
        done = self.ftally("rt", "--worst", 1, "--where", "comm=slow", "--where", "comm=quick", "--where", "comm=none",
                           trace)
        self.assertIn("nothing matches --where comm=none", done.err)
        self.assertNotIn("comm=quick", done.err)

    def test_an_equally_long_stretch_can_still_enter_a_full_list(self):
        """Of two that start together the keys decide, and here the winner is logged later."""
        trace = Trace()
        trace.lock(S + 10 * MS, Task(8, "second"), wait=MS, block=4096)
        trace.lock(S + 10 * MS, Task(7, "first"), wait=MS, block=8192)
        rows = self.rows("locks", "--worst", 1, "--by", "pid", trace.save(self.tmp / "t.dat"))
        self.assertEqual([row["pid"] for row in rows], [7])
