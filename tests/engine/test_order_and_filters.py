"""The shortcuts that the tally takes with many groups, values and stretches change no result."""
from collections import Counter, defaultdict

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


class Subtotals(Case):
    """Stretches with the same keys are summed before the tallies get them, as long as that pays."""
    INTERVAL = 10 * MS

    def scene(self, turns):
        """TURNS has a pid for each run. Gives the trace, and each run's pid, start and end."""
        trace, runs, time = Trace(), [], S
        for number, pid in enumerate(turns):
            runs.append((pid, time, time + (1 + number * 7919 % 97) * US))
            task = Task(pid, f"task{pid % 5}", 9)
            trace.switch(time, IDLE, task)
            trace.switch(runs[-1][2], task, IDLE)
            time = runs[-1][2] + US
        trace.switch(time, IDLE, Task(2, "last"))
        return trace.save(self.tmp / "runs.dat"), runs

    def check(self, turns):
        trace, runs = self.scene(turns)
        time, lengths = Counter(), defaultdict(list)
        for pid, start, end in runs:
            edge = max(start, end - end % self.INTERVAL)
            time[start - start % self.INTERVAL, pid] += edge - start
            time[end - end % self.INTERVAL, pid] += end - edge
            lengths[end - end % self.INTERVAL, pid].append(end - start)
        rows = self.rows("rt", "-I", "10ms", "--by", "pid", "--values", "runtime,runs,runtime_min,runtime_max", trace)
        self.assertEqual({(row["start_ns"], row["pid"]): list(row.values())[4:] for row in rows},
                         {cell: [time[cell], len(lengths[cell]), min(lengths[cell], default=None),
                                 max(lengths[cell], default=None)] for cell in time if time[cell] or cell in lengths})

    def test_few_keys(self):
        self.check(10 + number * number % 7 for number in range(20000))

    def test_more_keys_than_are_kept_and_each_of_them_several_times(self):
        self.check(10 + number // 5 for number in range(30000))

    def test_keys_that_stop_coming_again(self):
        self.check([10, 11] * 500 + list(range(12, 6000)) + [10, 11] * 500)
