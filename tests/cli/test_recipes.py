"""The manual's recipes for LAVA and Bencher. Those that need more packages are in device/test_recipes.py."""
import json
import shutil

from recipe_case import RecipeCase, recipe
from support import FIXTURES

# Takes the two forms that LAVA documents, and prints a line for each case.
LAVA_TEST_CASE = """#!/bin/sh
name=$1
shift
if [ "$1" = --shell ]; then
    shift
    if eval "$*"; then set -- --result pass; else set -- --result fail; fi
fi
printf '%s|' "$name" "$@"
echo
"""


class Lava(RecipeCase):
    def cases(self, *rules, trace="gate/base-1.dat"):
        self.write("bin/lava-test-case", LAVA_TEST_CASE).chmod(0o755)
        self.write("limits.txt", "\n".join(rules))
        shutil.copy(FIXTURES / trace, self.tmp / "run.dat")
        lines = self.follow(recipe("Results as LAVA's test cases")).splitlines()
        return {name: dict(zip(words[::2], words[1::2])) for name, *words in (line.split("|") for line in lines)}

    def test_each_row_is_a_case_with_its_measurement(self):
        self.assertEqual(self.cases("rt.runtime[audio*] <= 150ms/s", "rt.runtime_peak[long runner] <= 50ms"), {
            "gate": {"--result": "fail"},
            "rt.runtime_peak.long_runner": {"--result": "fail", "--measurement": "99704736", "--units": "ns"},
            "rt.runtime.audio_mix": {"--result": "pass", "--measurement": "129.149219", "--units": "ms/s"}})

    def test_odd_names_reach_neither_the_shell_nor_lava(self):
        cases = self.cases("rt.runtime <= 1000ms/s", trace="arm64/mixed.dat")
        self.assertLessEqual({"gate", "rt.runtime._SUM_A1_A9_", "rt.runtime.ctl__loop_"}, set(cases))
        self.assertEqual({case["--result"] for case in cases.values()}, {"pass"})

    def test_an_undecided_gate_fails(self):
        self.assertEqual(self.cases("rt.runtime[nobody] <= 1ms/s")["gate"], {"--result": "fail"})

    def test_an_error_fails_and_repeats_no_earlier_result(self):
        self.cases("rt.runtime[audio*] <= 150ms/s")
        self.assertEqual(self.cases("no rule"), {"gate": {"--result": "fail"}})


class Bencher(RecipeCase):
    def setUp(self):
        super().setUp()
        self.code = recipe("Results as Bencher's JSON")
        self.ftally("metrics", FIXTURES / "regress/base", "-o", f"{self.tmp}/baseline/")
        shutil.copytree(FIXTURES / "regress/lock", self.tmp / "runs")

    def results(self, code):
        self.follow(code)
        return json.loads((self.tmp / "results.json").read_text())

    def test_a_regression_gives_version_1_of_the_format(self):
        results = self.results(self.code)
        self.assertAlmostEqual(results["request"][0]["measures"]["spans.span_mean"]["value"], 5.254e6, delta=500)
        self.assertIn("spans.calls", results["request"][0]["measures"], "an unchanged row")
        for benchmark, [entry] in results.items():
            self.assertTrue(benchmark)
            self.assertEqual(list(entry), ["measures"])
            for measure, metric in entry["measures"].items():
                self.assertLessEqual(len(measure), 64)
                self.assertEqual(list(metric), ["value"])
                self.assertIsInstance(metric["value"], (int, float))

    def test_version_0_has_no_list(self):
        expected = {benchmark: entry["measures"] for benchmark, [entry] in self.results(self.code).items()}
        self.assertEqual(self.results(self.code.replace("[0].measures", "")), expected)

    def test_an_undecided_gate_gives_no_file(self):
        for run in "2345":
            (self.tmp / f"runs/{run}.dat").unlink()
        self.follow(self.code, status=1)
        self.assertFalse((self.tmp / "results.json").exists())
