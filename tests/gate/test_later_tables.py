"""The metrics of the tables that metrics files of version 1 lack, and the user's own on fields."""
from gate_support import GateCase, from_csv
from support import FIXTURES
from tracegen import IDLE, MS, S, Task, Trace

APP = Task(301, "app")


class Measuring(GateCase):
    def counter(self, pid, level):
        trace, start = Trace(), (10 + pid) * S
        trace.marker(start, APP, f"C|{pid}|depth|{level}")
        trace.marker(start + S, APP, f"C|{pid}|depth|{level + 4}")
        trace.tick(start + 2 * S)
        trace.save(self.tmp / f"{pid}.dat")
        return self.tmp / f"{pid}.dat"

    def rows_of(self, prefix, *args):
        return [row for row in from_csv(self.ftally("metrics", *args).out) if row[0].startswith(prefix)]

    def test_a_counter_keeps_its_subject_and_may_be_negative(self):
        self.assertEqual(self.rows_of("levels", self.counter(1, -50)),
                         [["levels.mean", "depth", "-48", ""], ["levels.max", "depth", "-46", ""]])
        base = [self.write(f"{pid}.csv", self.ftally("metrics", self.counter(pid, -100 - pid)).out) for pid in range(4)]
        new = [self.counter(pid, -50 - pid) for pid in range(4, 8)]
        row = self.compare(base, new, "--gate", "levels.mean", status=1)["by"]["levels.mean", "depth"]
        self.assertEqual((row["base"], row["new"], row["verdict"]), (-99.5, -53.5, "worse"))
        self.compare(base, new, "--limit", "levels.mean <= +50%")
        self.compare(base, new, "--limit", "levels.mean <= +40%", status=1)

    def test_a_number_past_the_limit_is_never_cut_down(self):
        trace = self.counter(1, 10**15)
        self.assertEqual(self.rows_of("levels", trace), [])
        self.refused("metrics", trace, "--metric", "x=levels --by name --values max", saying="past the limit")

    def test_time_preempted_is_per_second(self):
        trace, hog = Trace(), Task(302, "hog", 9)
        trace.switch(10 * S, IDLE, APP)
        trace.switch(11 * S, APP, hog, state=0)
        trace.switch(11 * S + 200 * MS, hog, APP)
        trace.switch(12 * S, APP, IDLE)
        trace.save(self.tmp / "trace.dat")
        self.assertEqual(self.rows_of("states.preempted", self.tmp / "trace.dat"),
                         [["states.preempted", "app", "100", "ms/s"]])

    def test_a_field_as_the_key_and_the_value(self):
        trace = FIXTURES / "fields/arm64/events.dat"
        command = "counts --event sys_exit --by ret --where ret<0 --values ret_min"
        table = {str(row["ret"]) for row in self.rows(*command.split(), "--total", trace) if row["ret"]}
        self.assertTrue(table)
        self.assertEqual({(subject, value) for _, subject, value, _ in self.rows_of("user.", trace, "--metric",
                                                                                    f"x={command}")},
                         {("'" + ret, ret) for ret in table})

    def test_a_table_that_is_only_shown_may_be_missing_from_some_runs(self):
        runs = []
        for run in range(8):
            trace, start = Trace(), (10 + run) * S
            trace.switch(start, IDLE, Task(302, "motor", 9))
            if run == 7:
                trace.marker(start + MS, APP, "C|1|depth|3")
            trace.switch(start + 100 * MS, Task(302, "motor", 9), IDLE)
            trace.save(self.tmp / f"{run}.dat")
            runs.append(self.tmp / f"{run}.dat")
        self.compare(runs[:4], runs[4:])
        self.compare(runs[:4], runs[4:], "--gate", "levels.max", status=3)
