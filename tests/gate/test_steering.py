"""--gate, --ignore and --metric, their lines in a limits file, and baselines of other releases."""
import os
import re

from gate_support import GATE, GateCase, from_csv, metrics_text, stored_rows
from support import FIXTURES
from tracegen import IDLE, MS, S, Task, Trace

MOTOR, FAN, BYTES = ("rt.runtime", "motor"), ("rt.runtime", "fan"), ("io.bytes", "disk/write")
STEADY = [100, 101, 102, 103, 104]
DOUBLE = [2 * value for value in STEADY]
MIXED = FIXTURES / "arm64/mixed.dat"


def megabytes(values):
    return [value * 10**6 for value in values]


class Gating(GateCase):
    def setUp(self):
        super().setUp()
        self.base = self.runs({MOTOR: STEADY, FAN: STEADY, BYTES: megabytes(STEADY)})
        self.writes_more = self.runs({MOTOR: STEADY, FAN: STEADY, BYTES: megabytes(DOUBLE)})
        self.runs_longer = self.runs({MOTOR: DOUBLE, FAN: STEADY, BYTES: megabytes(STEADY)})

    def test_gate_adds_to_the_default(self):
        self.assertEqual(self.compare(self.base, self.writes_more)["by"][BYTES]["verdict"], "higher")
        self.assertEqual(self.compare(self.base, self.writes_more, "--gate", "io.bytes[*/write]",
                                      status=1)["by"][BYTES]["verdict"], "worse")
        self.compare(self.base, self.runs_longer, "--gate", "io.bytes", status=1)

    def test_gate_default_also_tests_the_rows_that_have_a_rule(self):
        rule = "--limit", "rt.runtime <= 500ms/s"
        self.compare(self.base, self.runs_longer, *rule)
        rows = self.compare(self.base, self.runs_longer, *rule, "--gate", "default", status=1)["by"]
        self.assertEqual((rows[MOTOR]["verdict"], rows[FAN]["verdict"]), ("worse", "holds"))
        self.compare(self.base, self.writes_more, "--limit", "io.bytes <= +5%", "--gate", "default", status=1)

    def test_a_gate_that_matches_nothing_cannot_pass(self):
        self.assertIn("io.bytes[disk/write]",
                      self.compare(self.base, self.writes_more, "--gate", "io.bytes[sda]", status=3)["why"])
        self.compare(self.base, self.writes_more, "--gate", "locks.wait", status=3)

    def test_an_ignored_row_is_shown_and_does_not_fail(self):
        for more in [], ["--limit", "rt.runtime <= +5%"], ["--limit", "rt.runtime[motor] <= +5%"]:
            row = self.compare(self.base, self.runs_longer, "--ignore", "rt.*[mot*]", *more)["by"][MOTOR]
            self.assertEqual((row["verdict"], row["rule"]), ("higher", "ignore rt.*[mot*]"))
        self.compare(self.base, self.runs_longer, "--ignore", "rt.runtime[fan]", status=1)
        self.assertIn("every gated metric is ignored",
                      self.compare(self.base, self.runs_longer, "--ignore", "*")["warnings"][0])

    def test_an_ignored_row_does_not_make_it_undecided(self):
        for values, ignored in (({MOTOR: STEADY, BYTES: megabytes(STEADY)}, "*[fan]"),
                                ({MOTOR: STEADY, FAN: STEADY}, "io.*")):
            with self.subTest(ignored):
                self.compare(self.base, values, status=3)
                self.compare(self.base, values, "--ignore", ignored)

    def test_lines_of_a_limits_file(self):
        text = "# accepted\nignore rt.runtime[a#b] # see [1]\ngate 'io.bytes'\t# data\nrt.runtime[fan] <= +5%\n"
        windows = text.replace("\n", "\r\n")
        expected = self.compare(self.base, self.writes_more, "--gate", "io.bytes", "--limit", "rt.runtime[fan] <= +5%",
                                status=1)
        for content in text, windows.encode("utf-8-sig"), windows.encode("utf-16"), text.replace("gate ", "Gate\xa0"):
            self.assertEqual(self.compare(self.base, self.writes_more, "--limits", self.write("limits", content),
                                          status=1), expected)

    def test_mistakes_are_named(self):
        for flag, text, saying in [("--gate", "io.byte", "not a metric"), ("--ignore", "xy.*", "not a metric"),
                                   ("--gate", "io.bytes[a", "no ']'"), ("--gate", "io.bytes <= 5%", "METRIC[SUBJECT]"),
                                   ("--ignore", "user.none", "not a metric"),
                                   ("--limit", "user.x <= 1s", "not a metric")]:
            with self.subTest(text):
                self.refused("compare", *self.base, "--vs", *self.writes_more, flag, text, saying=saying)
        self.refused("check", self.base[0], "--limits", self.write("limits", "\nignore\n"), saying="line 2")


class Wording(GateCase):
    def lines(self, base, new, *args, status=0):
        return self.ftally("compare", *self.runs(base), "--vs", *self.runs(new), *args, status=status).out.splitlines()

    def test_a_large_change_within_the_noise_is_not_unchanged(self):
        wild = [1, 2, 1400, 3000, 9000]
        rows = self.compare({MOTOR: [100, 20, 300, 90, 200], BYTES: megabytes(STEADY)},
                            {MOTOR: [60, 10, 320, 70, 190], BYTES: megabytes(wild)})["by"]
        self.assertEqual((rows[MOTOR]["verdict"], rows[BYTES]["verdict"]), ("noise", "noise"))

    def test_the_folded_noise_gives_its_largest_rise_in_percent(self):
        lines = self.lines({MOTOR: [10, 20, 30, 900, 1000], FAN: [0, 0, 0, 500, 600]},
                           {MOTOR: [5, 15, 150, 850, 950], FAN: [0, 0, 20, 400, 700]})
        self.assertIn("among them 2 gated rises of up to +400.0%", "\n".join(lines))

    def test_a_share_moves_by_points(self):
        top = "freq.residency", "cpu0/1800000"
        self.assertIn("+100.0 points", self.lines({MOTOR: STEADY, top: [0] * 5}, {MOTOR: STEADY, top: [100] * 5})[1])

    def test_the_last_line(self):
        base = {MOTOR: STEADY, FAN: STEADY, BYTES: megabytes(STEADY)}
        self.assertRegex(self.lines(base, {MOTOR: [150] * 5, FAN: DOUBLE}, status=1)[-1],
                         r"^fail: 2 metrics got worse .* rt.runtime\[fan\] at 204.0 ms/s \(\+100.0%\)$")
        self.assertRegex(self.lines(base, base, "--limit", "rt.runtime[fan] <= 100ms/s", "--limit",
                                    "rt.runtime[motor] <= 50ms/s", status=1)[-1], r"^fail: .*rt.runtime\[motor\]")
        self.assertRegex(self.lines(base, {**base, BYTES: megabytes(DOUBLE)})[-1],
                         "^pass: .*; 1 metric that is only shown rose$")

    def test_markdown_fits_a_job_summary(self):
        run = self.run_file({("rt.runtime", f"{'`|' * 40}{task}"): 10 + task for task in range(9000)})
        rules = self.write("limits", "rt.runtime <= 1ms/s\n" + "".join(f"rt.runtime[{'x' * 3000}{rule}] <= 1ms/s\n"
                                                                       for rule in range(30)))
        done = self.ftally("check", run, "--limits", rules, "--format", "markdown", status=1)
        self.assertLess(len(done.stdout), 1 << 20)
        left_out = int(re.search(r"(\d+) more rows not shown", done.out)[1])
        self.assertEqual(done.out.count("| **broken**") + left_out, 9000)


class Baselines(GateCase):
    def test_a_metric_that_the_baseline_did_not_know_is_left_out(self):
        old = self.run_file({BYTES: 1}, tables="rt wakeups locks locks.hold freq io io.service spans".split())
        result = self.compare([old], [MIXED], "--limit", "io.bytes <= 1GB/s", "--limit", "io.requests <= +1%")
        self.assertNotIn("io.requests", {metric for metric, _ in result["by"]})
        self.assertRegex("\n".join(result["warnings"]), "io.requests.* left out(.|\n)*not checked")
        self.compare([old], [MIXED], "--limit", "io.requests <= 0.001/s", status=1)

    def test_a_pass_rests_on_some_rule(self):
        old = self.run_file({BYTES: 1}, tables="rt wakeups locks locks.hold freq io io.service spans".split())
        result = self.compare([old], [MIXED], "--limit", "io.requests <= +1%", status=3)
        self.assertIn("no rule could be checked", result["why"])

    def test_a_gate_on_such_a_metric_changes_no_verdict(self):
        requests = {MOTOR: STEADY, BYTES: STEADY, ("io.requests", "disk/write"): DOUBLE}
        self.compare({MOTOR: STEADY, BYTES: STEADY}, requests, "--gate", "io.requests")

    def test_spans_that_an_old_release_may_not_have_read(self):
        old = self.run_file({BYTES: 1}, tables="rt wakeups locks locks.hold freq io io.service".split())
        result = self.compare([old], [MIXED], "--limit", "io.bytes <= 1GB/s")
        self.assertRegex("\n".join(result["warnings"]), "spans.span_mean.* left out")
        with_spans = self.run_file({BYTES: 1, ("spans.span_mean", "frame"): 5000},
                                   tables="rt wakeups locks locks.hold freq io io.service spans".split())
        self.compare([with_spans], [old], "--limit", "io.bytes <= 1GB/s", status=3)

    def test_a_trace_and_its_old_file_are_one_run(self):
        self.assertIn("counts once", self.ftally("metrics", GATE / "base/1.csv", GATE / "base-1.dat",
                                                 "-o", self.tmp).err)

    def test_the_limits_files_of_later_versions_open_whole(self):
        for version, expected in (("v2", {"user.issued <= 100000/s", "ignore rt.*[long runner]"}),
                                  ("v3", {"states.running <= 2s/s"})):
            run, limits = GATE / version / "metrics.csv", GATE / version / "limits.txt"
            rules = {row["rule"] for row in self.check(run, more=["--limits", limits, "--max-lost", "50%"])["rows"]}
            self.assertLessEqual(expected, rules)

    def test_a_new_gated_metric_leaves_an_old_baselines_verdict(self):
        result = self.compare([GATE / "base"], [GATE / "same", GATE / "base-1.dat"])
        self.assertRegex("\n".join(result["warnings"]), "states.running.* left out")

    def test_a_file_of_a_later_release(self):
        later = (GATE / "v2/metrics.csv").read_text().replace("meta.metrics,rt", "meta.metrics,gpu.busy rt")
        self.refused("metrics", self.write("later.csv", later), saying=["gpu.busy", "later ftally"])


class OwnMetrics(GateCase):
    SHELL = "shell=rt --all --by comm --where 'comm=my sh' --values runtime"

    def trace(self, name, busy):
        """Two seconds, in which a normal task runs twice for BUSY."""
        trace, start = Trace(), (10 + 3 * next(self.serial)) * S
        trace.tick(start)
        for offset in 0, S:
            trace.switch(start + offset, IDLE, Task(9, "my sh"))
            trace.switch(start + offset + busy, Task(9, "my sh"), IDLE)
        trace.tick(start + 2 * S)
        (self.tmp / name).parent.mkdir(exist_ok=True)
        trace.save(self.tmp / name)
        return self.tmp / name

    def own_rows(self, *args, **options):
        return [row for row in from_csv(self.ftally("metrics", *args, **options).out) if row[0].startswith("user.")]

    def test_sums_and_counts_are_per_second(self):
        trace, shell = self.trace("a.dat", 30 * MS), "x=rt --all --where pid=9"
        for value, expected in {"runtime": ["30", "ms/s"], "runs": ["1", "1/s"], "runtime_pct": ["3", "%"],
                                "runtime_max_ms": [str(30 * MS), "ns"]}.items():
            self.assertEqual(self.own_rows(trace, "--metric", f"{shell} --by cpu,comm --values {value}"),
                             [["user.x", "0/my sh", *expected]])
        self.assertEqual(self.own_rows("-", "--metric", f"{shell} --by none --values runs", input=trace.read_bytes()),
                         [["user.x", "all", "1", "1/s"]])

    def test_its_options_and_the_gates_stay_apart_but_for_the_window(self):
        trace = self.trace("a.dat", 30 * MS)
        rows = from_csv(self.ftally("metrics", trace, "--metric", self.SHELL, "--to", "+500ms").out)
        self.assertEqual([row for row in rows if row[1] == "my sh" and row[0].startswith(("user.", "rt."))],
                         [["user.shell", "my sh", "60", "ms/s"]])

    def test_it_is_gated_and_a_baseline_remembers_it(self):
        for run in range(4):
            for name, busy in ("base", 30), ("same", 30), ("slow", 60):
                self.trace(f"{name}/{run}.dat", (busy + run) * MS)
        limits = self.write("limits", f"metric {self.SHELL} # ours\n")
        self.ftally("metrics", self.tmp / "base", "--limits", limits, "-o", f"{self.tmp}/baseline/")
        self.compare([self.tmp / "base"], [self.tmp / "slow"], "--metric", self.SHELL, status=1)
        self.compare([self.tmp / "baseline"], [self.tmp / "same"], "--metric", self.SHELL.replace("'", '"'))
        self.compare([self.tmp / "baseline"], [self.tmp / "slow"], status=1)
        self.compare([self.tmp / "baseline"], [self.tmp / "same"], "--limit", "user.shell <= 20ms/s", status=1)
        self.refused("compare", self.tmp / "baseline", "--vs", self.tmp / "same", "--metric", "shell=counts",
                     saying="new name")
        self.assertIn("no run can give user.io", self.compare([self.tmp / "base"], [self.tmp / "same"], "--metric",
                                                              "io=io --values bytes", status=3)["why"])

    def test_mistakes_are_named(self):
        for text, saying in [("rt --all", "NAME=TABLE"), ("a,b=counts", "cannot name"), ("x=rtt", "not a table"),
                             ("x=rt", "--values"), ("x=rt --values runs,runtime", "one value"),
                             ("x=rt --worst 3", "--worst"), ("x=counts --where comm=my sh", "quotes"),
                             ("x=counts -o out", "no output"), ("x=counts --where 'comm=a", "never closed"),
                             ("x=counts --by colour", "colour"), ("x=counts --help", "ftally counts --help")]:
            with self.subTest(text):
                self.refused("metrics", MIXED, "--metric", text, saying=saying)


class Folders(GateCase):
    def test_a_file_for_each_run(self):
        out = self.tmp / "new/baseline"
        self.assertEqual(self.ftally("metrics", GATE / "base", "-o", f"{out}/").err, "")
        self.assertEqual({path.name: stored_rows(path.read_text()) for path in out.iterdir()},
                         {path.name: stored_rows(path.read_text()) for path in (GATE / "base").iterdir()})
        self.assertIn("7 other files", self.ftally("metrics", MIXED, "-o", out).err)
        self.assertEqual((out / "mixed.csv").read_text(), self.ftally("metrics", MIXED).out)
        self.refused("metrics", out, "-o", out, saying="overwritten")
        self.refused("metrics", GATE / "base", "-o", self.tmp / "one.csv", saying="-o DIR/")

    def test_runs_of_one_name_take_that_of_their_folder(self):
        self.ftally("metrics", GATE / "base/1.csv", GATE / "same/1.csv", "-o", f"{self.tmp}/")
        self.assertEqual(sorted(os.listdir(self.tmp)), ["base-1.csv", "same-1.csv"])

    def test_a_warning_that_runs_share_is_printed_once(self):
        for name in "abc":
            self.write(f"runs/{name}.dat", (FIXTURES / "odd/lossy.dat").read_bytes())
        once = self.ftally("metrics", self.tmp / "runs/a.dat").err.splitlines()
        shared = [line for line in self.ftally("metrics", self.tmp / "runs").err.splitlines() if "same run" not in line]
        self.assertTrue(once)
        self.assertEqual(shared, [line.replace("a.dat':", "a.dat' and 2 more:") for line in once])

    def test_a_pipe_in_a_folder_is_refused(self):
        self.write("runs/1.csv", metrics_text({MOTOR: 1}))
        os.mkfifo(self.tmp / "runs/pipe")
        self.refused("compare", self.tmp / "runs", "--vs", GATE / "base", saying=["runs/pipe", "is a pipe"])

    def test_gate_none_needs_a_rule(self):
        self.assertIn("leaves only the rules", self.compare({MOTOR: STEADY}, {MOTOR: DOUBLE}, "--gate", "none",
                                                            status=3)["why"])

    def test_a_rise_beside_a_rule_in_too_few_runs_is_named(self):
        base, new = self.runs({MOTOR: STEADY[:3]}), self.runs({MOTOR: DOUBLE[:3]})
        result = self.compare(base, new, "--limit", "meta.lost <= 5%")
        self.assertEqual(result["by"][MOTOR]["verdict"], "untested")
        self.assertIn("'rt.runtime[motor]' rose, but too few runs", result["warnings"][0])
        self.assertIn("1 gated metric rose untested",
                      self.ftally("compare", *base, "--vs", *new, "--limit", "meta.lost <= 5%").out)
