"""The verdicts of `compare` with no rules, and the ways in which it refuses to pass."""
import itertools
import random
import shutil

from gate_support import GATE, GateCase, chances
from support import FIXTURES
from tracegen import IDLE, MS, Task, Trace

MOTOR, FAN = ("rt.runtime", "motor"), ("rt.runtime", "fan")
STEADY = [100, 101, 102, 103, 104]
NO_SWITCHES = FIXTURES / "odd" / "no-switches.dat"


def recorded(name, count=7):
    return sorted((GATE / name).glob("*.csv"))[:count]


def times(factor, values=STEADY):
    return [value * factor for value in values]


def blamed(result):
    return [(row["metric"], row["subject"]) for row in result["rows"] if row["verdict"] == "worse"]


class RecordedRuns(GateCase):
    def test_a_repeat_passes(self):
        self.assertEqual(self.compare([GATE / "base"], [GATE / "same"])["outcome"], "pass")

    def test_repeats_of_normal_tasks_seldom_fail_and_are_never_undecided(self):
        runs = recorded("server", 8)
        statuses = [self.ftally("compare", *base, "--vs", *(run for run in runs if run not in base),
                                status=(0, 1)).returncode for base in itertools.combinations(runs, 4)]
        self.assertLess(sum(statuses), len(statuses) / 20)

    def test_the_slower_task_alone_is_blamed_and_comes_first(self):
        for count in 5, 7:
            result = self.compare(recorded("base", count), recorded("slow", count), status=1)
            self.assertEqual(blamed(result), [("rt.runtime", "audio mix")])
            self.assertEqual(result["rows"][0]["subject"], "audio mix")

    def test_the_other_way_round_it_is_better(self):
        result = self.compare([GATE / "slow"], [GATE / "base"])
        self.assertEqual(result["by"]["rt.runtime", "audio mix"]["verdict"], "better")

    def test_a_run_with_no_switches_never_passes(self):
        base, same = recorded("base"), recorded("same")
        for sides in ((base + [NO_SWITCHES], same), (base, [NO_SWITCHES] + same), (base, [NO_SWITCHES]),
                      ([NO_SWITCHES], same)):
            for rules in [], ["--limit", "freq.mean[*] >= 1MHz"]:
                self.assertRegex(self.compare(*sides, *rules, status=3)["why"], "rt metrics.*no-switches.dat")

    def test_a_failure_outranks_a_doubt(self):
        result = self.compare(recorded("base"), recorded("slow") + [NO_SWITCHES], status=1)
        self.assertIn("no-switches.dat", result["why"])


class Statistics(GateCase):
    def test_chances_equal_those_of_a_second_implementation(self):
        draw, compared = random.Random(1), 0
        for bases, news in (4, 4), (5, 5), (3, 6), (7, 4), (2, 5):
            # Even values keep medians whole. The last series has gaps.
            series = [[2 * round(draw.lognormvariate(12, 0.1 + index / 20) * (1 + index / 6 * (run >= bases)))
                       for run in range(bases + news)] for index in range(5)]
            series[3][draw.randrange(bases + news)] *= 3
            series[-1][draw.randrange(bases + news)] = None
            keys = [("spans.span_mean", f"s{index}") for index in range(5)]
            result = self.compare({key: values[:bases] for key, values in zip(keys, series)},
                                  {key: values[bases:] for key, values in zip(keys, series)}, status=(0, 1))
            for key, expected in zip(keys, chances(series, bases, floor=1000)):
                row = result["by"][key]
                self.assertEqual(row["verdict"] == "worse", expected is not None and expected < 5)
                if expected is not None:
                    self.assertAlmostEqual(row["chance_pct"], expected, delta=0.0001)
                    compared += 1
        self.assertGreater(compared, 12)

    def test_a_large_change_does_not_hide_a_smaller_one(self):
        # With two runs swapped, the first row still scores higher than the second does in the real split.
        base = {MOTOR: [100, 100.1, 100.2, 100.3, 100.4], FAN: [10, 14, 18, 22, 26]}
        new = {MOTOR: [900, 900.1, 900.2, 900.3, 900.4], FAN: [30, 90, 210, 400, 800]}
        self.assertEqual(sorted(blamed(self.compare(base, new, status=1))), [FAN, MOTOR])

    def test_a_rows_uncertainty_tells_the_story_of_its_verdict(self):
        draw, seen = random.Random(4), set()
        for _ in range(30):
            sides = [{(metric, f"t{task}"): [round(scale * draw.lognormvariate(4 + side * task / 12, 0.2), 2)
                                             for _ in range(5)]
                      for task in range(8) for metric, scale in (("rt.runtime", 1), ("io.bytes", 10**5))}
                     for side in (0, 1)]
            for row in self.compare(*sides, status=(0, 1))["rows"]:
                seen.add(row["verdict"])
                if row["verdict"] != "unchanged":
                    self.assertEqual(abs(row["change"]) <= row["uncertainty"], row["verdict"] == "noise", row)
        self.assertLessEqual({"worse", "higher", "noise"}, seen)

    def test_real_changes_come_before_the_noise(self):
        peak = "rt.runtime_peak", "motor"
        result = self.compare({MOTOR: STEADY, peak: times(10**5), FAN: [10, 20, 30, 900, 1000]},
                              {MOTOR: times(1.2), peak: times(10**6), FAN: [5, 15, 800, 850, 950]}, status=1)
        self.assertEqual([row["verdict"] for row in result["rows"]], ["worse", "higher", "noise"])

    def test_many_noisy_metrics_raise_few_false_alarms(self):
        draw = random.Random(2)
        files = self.runs({("rt.runtime", f"t{task}"): [round(draw.lognormvariate(4, 0.3), 2) for _ in range(8)]
                           for task in range(60)})
        alarms = sum(self.ftally("compare", *(path for run, path in enumerate(files) if split >> run & 1), "--vs",
                                 *(path for run, path in enumerate(files) if not split >> run & 1),
                                 status=(0, 1)).returncode
                     for split in range(256) if split.bit_count() == 4)
        self.assertEqual(alarms, 3)  # of 70: the most that is under 5%

    def test_many_runs_are_sampled_with_the_same_draws_each_time(self):
        draw = random.Random(3)
        values = [2 * round(draw.gauss(10**6 * (1.17 if run >= 8 else 1), 150000)) for run in range(17)]
        key = "spans.span_mean", "s"
        sides = self.runs({key: values[:8]}), self.runs({key: values[8:]})
        first, second = (self.compare(*sides, status=(0, 1)) for _ in range(2))
        self.assertEqual(first, second)
        self.assertAlmostEqual(first["by"][key]["chance_pct"], chances([values], 8, 1000)[0], delta=0.5)

    def test_ample_runs_halve_the_chance_that_is_allowed(self):
        key = "spans.span_mean", "s"
        for count, shift, verdict in (6, 270000, "worse"), (7, 270000, "noise"):
            base = [10**6 + 100000 * run + 2000 * run * run for run in range(count)]
            row = self.compare({key: base}, {key: [value + shift for value in base]}, status=(0, 1))["by"][key]
            self.assertTrue(2.5 < row["chance_pct"] < 5, row)
            self.assertEqual(row["verdict"], verdict)

    def test_a_rise_has_to_pass_the_threshold_and_the_floor(self):
        for base, new, status in (100, 110, 0), (100, 110.001, 1), (2, 3, 0), (2, 3.001, 1):
            self.compare({MOTOR: [base] * 4}, {MOTOR: [new] * 4}, status=status)

    def test_a_rise_within_the_noise_passes_and_is_shown(self):
        result = self.compare({MOTOR: [60, 80, 100, 150, 170]}, {MOTOR: [70, 90, 130, 140, 160]})
        self.assertEqual(result["by"][MOTOR]["verdict"], "noise")

    def test_one_disturbed_run_neither_fails_nor_hides_a_rise(self):
        self.compare({MOTOR: STEADY}, {MOTOR: STEADY[:4] + [900]})
        noisy = [50, 90, 60, 80, 70]
        for count in 4, 5:
            calm, disturbed = STEADY[:count], STEADY[:count - 1] + [400]
            for base, new in (calm, disturbed), (disturbed, calm):
                self.compare({MOTOR: base, FAN: noisy[:count]},
                             {MOTOR: times(1.3, new), FAN: times(0.99, noisy)[:count]}, status=1)

    def test_an_absent_task_ran_for_no_time(self):
        result = self.compare({MOTOR: STEADY}, {MOTOR: STEADY, FAN: [20, 21, 22, 23, 24]}, status=1)
        self.assertEqual((result["by"][FAN]["base_values"], result["by"][FAN]["change_pct"]), ([0] * 5, None))

    def test_an_absent_span_has_no_mean(self):
        old, new = ("spans.span_mean", "old"), ("spans.span_mean", "new")
        result = self.compare({old: times(1000)}, {old: times(1000), new: times(9000)})
        self.assertEqual((result["by"][new]["base"], result["by"][new]["verdict"]), (None, "one-sided"))

    def test_a_metric_that_is_only_shown_cannot_fail(self):
        peak = "rt.runtime_peak", "motor"
        result = self.compare({MOTOR: STEADY, peak: times(10**5)}, {MOTOR: STEADY, peak: times(10**6)})
        self.assertEqual(result["by"][peak]["verdict"], "higher")


class Doubts(GateCase):
    def test_too_few_runs_still_show_the_difference(self):
        for bases, news, status in (1, 1, 3), (3, 3, 3), (2, 4, 3), (1, 5, 3), (3, 4, 1), (2, 5, 1):
            result = self.compare({MOTOR: STEADY[:bases]}, {MOTOR: times(2)[:news]}, status=status)
            self.assertGreater(result["by"][MOTOR]["change_pct"], 90)
            self.assertEqual("too few runs" in result["why"], status == 3)

    def test_nothing_gated(self):
        only = {("freq.mean", "cpu0"): times(10**4)}
        self.assertIn("no gated metric", self.compare(only, only, status=3)["why"])

    def test_a_dead_workload(self):
        for rules in [], ["--limit", "rt.runtime[*] <= +10%"], ["--limit", "rt.runtime[fan] <= 1s/s"]:
            result = self.compare({MOTOR: STEADY, FAN: STEADY}, {FAN: STEADY}, *rules, status=3)
            self.assertIn("rt.runtime[motor]", result["why"])
            self.assertEqual(result["by"][MOTOR]["verdict"], "gone")

    def test_a_workload_that_died_in_some_runs_is_warned_of(self):
        self.assertIn("missing from 2 of 5",
                      self.compare({MOTOR: STEADY}, {MOTOR: STEADY[:3] + [None] * 2})["warnings"][0])

    def test_a_workload_that_died_in_nearly_all_runs_is_not_better(self):
        result = self.compare({MOTOR: STEADY}, {MOTOR: STEADY[:1] + [None] * 4}, status=3)
        self.assertEqual(result["by"][MOTOR]["verdict"], "gone")

    def test_a_rise_that_is_too_sparse_to_test_is_warned_of(self):
        rare = "spans.span_mean", "rare"
        result = self.compare({MOTOR: STEADY, rare: [5000] + [None] * 4}, {MOTOR: STEADY, rare: times(9000)})
        self.assertIn("'spans.span_mean[rare]' rose", result["warnings"][0])

    def test_a_slight_or_occasional_task_is_not_missed(self):
        for values in [0.5] * 5, STEADY[:4] + [None]:
            self.compare({MOTOR: values, FAN: STEADY}, {FAN: STEADY})

    def test_lost_or_unexplained_time(self):
        for flaw, saying in ({"lost": 5.1}, "lost events"), ({"known": 94.9}, "unknown to the rt table"):
            new = self.runs({MOTOR: STEADY}) + [self.run_file({MOTOR: 100}, **flaw)]
            self.assertIn(saying, self.compare({MOTOR: STEADY}, new, status=3)["why"])
            self.compare({MOTOR: STEADY}, new, "--max-lost", "5.1%")

    def test_a_damaged_trace_and_its_metrics(self):
        whole = Trace()
        for step in range(1000):
            whole.switch(step * MS, *[IDLE, Task(301, "motor", 19)][::1 if step % 2 else -1])
        whole.save(self.tmp / "whole.dat", version=6)
        trace = self.write("bad.dat", (self.tmp / "whole.dat").read_bytes()[:-6000])
        saved = self.write("bad.csv", self.ftally("metrics", trace, status=3).out)
        for run in trace, saved:
            self.assertIn("damaged", self.ftally("check", run, "--limit", "meta.window >= 1ms", "--max-lost", "100%",
                                                 status=3).err)

    def test_holds_that_only_some_runs_have(self):
        waits, holds = ("locks.wait_mean", "root"), ("locks.hold_mean", "root")
        self.assertIn("locks.hold", self.compare({waits: STEADY, holds: STEADY}, {waits: STEADY}, status=3)["why"])

    def test_copies_of_a_run_count_once(self):
        slow = GATE / "slow" / "1.csv"
        result = self.compare([GATE / "base-1.dat"] + [GATE / "base" / "1.csv"] * 4, [slow] * 5, status=3)
        self.assertEqual((len(result["base_runs"]), len(result["new_runs"])), (1, 1))
        self.assertIn("counts once", result["warnings"][0])

    def test_a_run_on_both_sides_is_warned_of(self):
        self.assertIn("both sides", self.compare([GATE / "base"], [GATE / "base"])["warnings"][0])


class Runs(GateCase):
    RULE = "--limit", "rt.runtime[*] <= +1%"

    def test_other_intervals_and_pairs_are_refused(self):
        trace = GATE / "base-1.dat"
        for option in ["--interval", "50ms"], ["--pair", "cpu_frequency,sched_switch"]:
            other = self.write("other.csv", self.ftally("metrics", trace, *option).out)
            self.refused("compare", other, "--vs", GATE / "base" / "1.csv", *self.RULE,
                         saying=[" ".join(option), "other.csv"])
            self.refused("compare", other, "--vs", trace, *self.RULE, saying=" ".join(option))
            self.refused("check", GATE / "base" / "1.csv", *option, "--limit", "rt.runtime <= 1s/s",
                         saying="command line")
            self.compare([other], [trace], *self.RULE, *option)
            self.compare([other], [other], *self.RULE)

    def test_the_default_interval_is_checked_when_it_is_typed(self):
        self.refused("check", self.run_file({MOTOR: 1}, interval=10**7), "-I", "100ms", "--limit", "rt.runtime <= 1s/s",
                     saying="command line")

    def test_another_window_is_warned_of(self):
        other = self.write("other.csv", self.ftally("metrics", GATE / "base-1.dat", "--from", "+0.5s").out)
        result = self.compare([other], [GATE / "base-1.dat"], "--limit", "rt.runtime <= 1s/s")
        self.assertIn("--from +500ms", result["warnings"][0])

    def test_folders(self):
        shutil.copytree(GATE / "base", self.tmp / "runs")
        self.write("runs/README.md", "our baseline")
        self.write("runs/.gitkeep", "")
        self.write("runs/report/counts.csv", "event,count\n")
        shutil.copy(GATE / "same" / "1.csv", self.tmp / "runs" / "report" / "metrics.csv")
        self.assertEqual(len(self.compare([self.tmp / "runs"], [GATE / "same"])["base_runs"]), 8)
        self.write("runs/notes.txt", "no trace")
        self.refused("compare", self.tmp / "runs", "--vs", GATE / "same", saying="notes.txt")
        (self.tmp / "empty").mkdir()
        self.refused("compare", self.tmp / "empty", "--vs", GATE / "same", saying="holds 0 runs")

    def test_pipes(self):
        for run in GATE / "base-1.dat", GATE / "base" / "1.csv":
            for name in "-", "/dev/stdin":
                self.ftally("compare", GATE / "base" / "1.csv", "--vs", name, *self.RULE, input=run.read_bytes())
        self.refused("compare", "-", "--vs", "-", saying="only once", input=run.read_bytes())

    def test_usage(self):
        run = self.run_file({MOTOR: 1})
        for args in [run, run], [run, "--vs"], ["--vs", run]:
            self.refused("compare", *args, saying="both sides of --vs")
        self.refused("compare", run, "--vs", run, "--vs", run, saying="twice")
        self.refused("compare", run, "--vs", "missing.dat", saying=["missing.dat", "No such file"])
        self.refused("compare", run, "--vs", run, "--format", "pdf", saying="markdown")
        self.refused("compare", run, "--vs", run, "-o", run, saying="also the input")
        self.refused("compare", run, "--vs", run, "--max-lost", "5", saying="2.5%")
        self.refused("check", run, run.with_name("2.csv"), "--limit", "rt.runtime <= 1s/s", saying="one run")
        for command in "metrics", "compare", "check":
            self.assertEqual(self.ftally(command, "--help").out.partition("Examples:")[2].count(f"  ftally {command} "),
                             2)
