"""`history`: shifts and drifts over many builds."""
import json
import random
import re
from xml.etree import ElementTree

from gate_support import GATE, GateCase, from_csv, metrics_text

MOTOR, BYTES = ("rt.runtime", "motor"), ("io.bytes", "disk/write")


def noisy(levels, seed=1, spread=0.02):
    draw = random.Random(seed)
    return [round(level * draw.gauss(1, spread), 6) for level in levels]


def stored(*sets):
    return [path for name in sets for path in sorted((GATE / name).iterdir())]


class HistoryCase(GateCase):
    def history(self, builds, *args, status=0):
        """The JSON result. In `found`, each row is (subject, kind, verdict, the index of its build)."""
        builds = [str(path) for path in (self.runs(builds) if isinstance(builds, dict) else builds)]
        result = json.loads(self.ftally("history", *builds, "--format", "json", *args, status=status).out)
        result["found"] = [(row["subject"], row["kind"], row["verdict"], builds.index(row["build"]))
                           for row in result["rows"] if row["build"]]
        return result


class Finding(HistoryCase):
    def test_recorded_runs(self):
        self.assertEqual(self.history(stored("base", "same", "slow"))["found"], [("audio mix", "shift", "worse", 14)])
        self.assertEqual(self.history(stored("base", "same"), "--since", GATE / "base/1.csv")["rows"], [])

    def test_a_folder_is_one_build(self):
        self.assertEqual(self.history([GATE / name for name in ("base", "same", "slow")])["found"],
                         [("audio mix", "shift", "worse", 2)])

    def test_a_regression_that_was_mended(self):
        self.assertEqual(self.history({MOTOR: noisy([100] * 12 + [130] * 8 + [100] * 12)})["found"],
                         [("motor", "shift", "worse", 12), ("motor", "shift", "better", 20)])

    def test_recorded_runs_that_were_slow_for_a_third_of_the_time(self):
        result = self.history(stored("base", "slow", "same"), "--since", GATE / "base/7.csv", status=1)
        self.assertEqual(result["found"], [("audio mix", "shift", "worse", 7), ("audio mix", "shift", "better", 14)])

    def test_an_episode_among_few_builds(self):
        builds = [*stored("base")[:3], *stored("slow"), *stored("same")[:3]]
        self.assertEqual(self.history(builds, "--since", builds[2], status=1)["found"],
                         [("audio mix", "shift", "worse", 3), ("audio mix", "shift", "better", 10)])
        calm = stored("base", "same")
        self.assertIn("undone seldom shows", self.history(calm[:13], "--since", calm[2])["warnings"][0])
        self.assertEqual(self.history(calm, "--since", calm[2])["warnings"], [])

    def test_a_metric_that_too_few_builds_know_is_untested(self):
        old = stored("base")
        new = [self.run_file({MOTOR: 100, ("states.running", "app"): value}, interval=10**8)
               for value in [100] * 3 + [300] * 4]
        result = self.history(old + new, "--unchanged")
        self.assertEqual([row["verdict"] for row in result["rows"] if row["subject"] == "app"], ["untested"])
        self.assertRegex("\n".join(result["warnings"]), "measured without.*states.running")

    def test_an_untested_row_takes_no_changes_place(self):
        result = self.history({MOTOR: [150] * 8 + [100] * 8, ("spans.span_mean", "rare"): [5] + [None] * 15})
        self.assertEqual([(row["subject"], row["verdict"]) for row in result["rows"]], [("motor", "better")])

    def test_a_short_episode_is_found_at_both_ends_wherever_it_lies(self):
        for start in 3, 8, 13:
            with self.subTest(start):
                levels = [130 if start <= build < start + 5 else 100 for build in range(21)]
                self.assertEqual(self.history({MOTOR: noisy(levels, start)})["found"],
                                 [("motor", "shift", "worse", start), ("motor", "shift", "better", start + 5)])

    def test_too_few_runs_are_not_called_unchanged(self):
        builds = stored("base")[:3] + stored("slow")[:3]
        result = self.history(builds, "--unchanged")
        self.assertEqual((result["outcome"], {row["verdict"] for row in result["rows"]}), ("undecided", {"untested"}))
        self.assertRegex(self.ftally("history", *builds).out.splitlines()[-1], "^undecided: .*too few runs")

    def test_the_levels_are_medians(self):
        (row,) = self.history({MOTOR: [99, 100, 101] * 3 + [149, 150, 151] * 3})["rows"]
        self.assertEqual([row[name] for name in ("before", "after", "change_pct", "unit")], [100, 150, 50, "ms/s"])
        self.assertLess(row["chance_pct"], 2.5)

    def test_two_steps_are_two_shifts(self):
        self.assertEqual(sorted(self.history({MOTOR: noisy([100] * 15 + [130] * 15 + [180] * 15)})["found"]),
                         [("motor", "shift", "worse", 15), ("motor", "shift", "worse", 30)])

    def test_two_percent_a_build_is_one_drift(self):
        for seed in range(5):
            with self.subTest(seed):
                result = self.history({MOTOR: noisy([100 * 1.02 ** build for build in range(24)], seed)})
                (row,) = result["rows"]
                self.assertEqual((row["kind"], row["verdict"]), ("drift", "worse"))
                self.assertAlmostEqual(row["before"], 100, delta=7)
                self.assertAlmostEqual(row["after"], 100 * 1.02 ** 23, delta=8)

    def test_a_drift_that_starts_late(self):
        levels = [100] * 20 + list(range(103, 150, 3))
        ((_, kind, _, build),) = self.history({MOTOR: noisy(levels, spread=0.01)})["found"]
        self.assertEqual(kind, "drift")
        self.assertAlmostEqual(build, 20, delta=1)

    def test_what_is_no_change(self):
        for name, levels in {"two disturbed runs at the end": [100] * 18 + [300] * 2,
                             "under a tenth": [100] * 10 + [106] * 10,
                             "under the floor": [1] * 10 + [1.9] * 10}.items():
            with self.subTest(name):
                self.assertEqual(self.history({MOTOR: noisy(levels, spread=0.005)})["rows"], [])

    def test_false_alarms_are_bounded_over_all_metrics(self):
        alarms = sum(bool(self.history({("rt.runtime", f"task{task}"): noisy([100] * 14, 100 * seed + task, 0.2)
                                        for task in range(40)})["rows"]) for seed in range(40))
        # At 2.5% for each history, more than four in forty happen once in 300 times.
        self.assertLessEqual(alarms, 4)

    def test_with_many_builds_their_runs_count_once(self):
        for build, level in enumerate([100, 101] * 6 + [130]):
            for run, value in enumerate(noisy([level] * 5, build)):
                self.write(f"builds/{build:02}/{run}.csv", metrics_text({MOTOR: value}, 10 * build + run))
        builds = sorted((self.tmp / "builds").iterdir())
        self.assertEqual(self.history(builds)["found"], [])
        self.assertEqual(self.history(builds[-4:])["found"], [("motor", "shift", "worse", 3)])

    def test_runs_without_a_value_are_passed_over(self):
        latencies = [None if build % 4 == 1 else value for build, value in enumerate(noisy([1e5] * 12 + [2e5] * 12))]
        self.assertEqual(self.history({("wakeups.latency_p99", "motor"): latencies})["found"],
                         [("motor", "shift", "worse", 12)])


class Steering(HistoryCase):
    def setUp(self):
        super().setUp()
        self.builds = self.runs({MOTOR: noisy([100] * 8 + [150] * 12), BYTES: noisy([1e6] * 14 + [5e6] * 6)})

    def test_only_a_change_after_since_fails(self):
        self.assertEqual(self.history(self.builds)["found"],
                         [("motor", "shift", "worse", 8), ("disk/write", "shift", "higher", 14)])
        self.history(self.builds, "--since", self.builds[7], status=1)
        self.history(self.builds, "--since", self.builds[8])

    def test_gate_and_ignore(self):
        self.history(self.builds, "--since", self.builds[8], "--gate", "io.bytes", status=1)
        self.history(self.builds, "--since", self.builds[0], "--ignore", "rt.*[motor]")
        self.history(self.builds, "--since", self.builds[8], "--gate", "io.bytes[dsik*]", status=3)

    def test_a_rule_judges_the_levels(self):
        self.history(self.builds, "--since", self.builds[0], "--limit", "rt.runtime <= +60%")
        rule = "--since", self.builds[0], "--limit", "io.bytes <= 2MB/s"
        self.assertEqual(self.history(self.builds, *rule, status=1)["found"],
                         [("motor", "shift", "worse", 8), ("disk/write", "shift", "broken", 14)])
        self.assertEqual(self.history(self.builds, *rule, "--gate", "none", status=1)["found"],
                         [("disk/write", "shift", "broken", 14), ("motor", "shift", "higher", 8)])

    def test_of_a_drift_only_the_later_part_counts(self):
        builds = self.runs({MOTOR: noisy(range(100, 160, 2), spread=0.005)})
        self.history(builds, "--since", builds[15], status=1)
        self.history(builds, "--since", builds[26])

    def test_what_cannot_pass(self):
        died = self.runs({MOTOR: noisy([100] * 12) + [None]}, tables=["rt"])
        lossy = self.run_file({MOTOR: 150, BYTES: 5e6}, lost=30)
        for builds, saying in ((self.builds[:5], "too few"), (died, "missing from the last build"),
                               ([*self.builds[8:], lossy], "lost events")):
            with self.subTest(saying):
                self.assertIn(saying, self.history(builds, "--since", builds[0], status=3)["reasons"][0])
                self.history(builds)

    def test_usage(self):
        self.refused("history", GATE / "base", saying="FOLDER/*")
        self.refused("history", *self.builds, "--since", "yesterday", saying="not among the builds")
        self.refused("history", *self.builds, self.run_file({MOTOR: 1}, interval=10**6), saying="one interval")
        names = [self.write(f"b{build}.csv", path.read_text()) for build, path in enumerate(self.builds)]
        self.assertIn("leading zeros", self.ftally("history", *sorted(names)).err)
        self.assertEqual(self.ftally("history", *names).err, "")


class Formats(HistoryCase):
    NAME = "=<b>a|b"

    def shown(self, format, *args):
        self.builds = self.runs({("rt.runtime", self.NAME): [100] * 8 + [150] * 8, MOTOR: [10] * 16})
        return self.ftally("history", *self.builds, "--since", self.builds[0], "--format", format, *args, status=1).out

    def test_csv(self):
        header, row, unchanged, window = from_csv(self.shown("csv", "--unchanged"))
        self.assertEqual(window[:2], ["note.window", "the whole recording, 10.00 s long"])
        self.assertEqual(header, "metric,subject,unit,build,before,after,change_pct,chance_pct,verdict".split(","))
        self.assertEqual(row[:7] + row[8:],
                         ["rt.runtime", "'" + self.NAME, "ms/s", str(self.builds[8]), "100", "150", "50", "worse"])
        self.assertEqual(unchanged, ["rt.runtime", "motor", "ms/s", "", "10", "10", "0", "", "unchanged"])

    def test_the_last_line_names_the_metric_and_the_build(self):
        self.assertRegex(self.shown("table").splitlines()[-1], rf"^fail: .*{re.escape(self.NAME)}.*\+50.0%.*0008.csv$")

    def test_markdown(self):
        self.assertIn("| **worse** | rt.runtime | `=<b>a\\|b` | shift |", self.shown("markdown"))

    def test_junit(self):
        suite = ElementTree.fromstring(self.shown("junit")).find("testsuite")
        self.assertEqual([(case.get("name"), case[0].tag) for case in suite.findall("testcase")],
                         [(self.NAME, "failure"), ("motor", "system-out")])

    def test_the_page_marks_the_shift_between_its_runs(self):
        page = self.shown("html")
        self.assertNotIn("<b>a", page)
        (picture,) = map(ElementTree.fromstring, re.findall("<svg.*?</svg>", page))
        dots = [(float(dot.get("cx")[:-1]), int(dot.get("cy"))) for dot in picture.iter("circle")]
        self.assertEqual(len(dots), 16)
        self.assertLess(dots[8][1], dots[7][1])
        self.assertTrue(dots[7][0] < float(picture.find("g/rect").get("x")[:-1]) < dots[8][0])
