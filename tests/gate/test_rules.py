"""Explicit rules, limits files and `check`."""
from gate_support import GATE, GateCase

MOTOR = "rt.runtime", "motor"
RUN = {MOTOR: 150, ("rt.runtime", "a [1] #2"): 10, ("rt.runtime", "caf\\xe9"): 20,
       ("rt.runtime_peak", "motor"): 20 * 10**6,
       ("wakeups.latency_max", "motor"): 1500, ("freq.mean", "cpu0"): 1416000, ("freq.residency", "cpu0/600000"): 12.5,
       ("io.bytes", "dev8-0/write"): 2**20, ("spans.calls", "frame"): 60}


class Check(GateCase):
    def budget(self, *args, status=0):
        return self.ftally("check", self.run_file(RUN), *args, status=status)

    def test_each_bound_holds_at_the_value_and_breaks_just_past_it(self):
        for subject, exact, below, above in [
                ("rt.runtime[motor]", "150ms/s", "149.999999ms/s", "0.151 s/s"),
                ("rt.runtime_peak[motor]", "20ms", "19999999ns", "0.021s"),
                ("rt.runtime_peak[motor]", "200ms/s", "199ms/s", "201ms/s"),
                ("wakeups.latency_max[m?t*]", "1.5\u00b5s", "1,4us", "1.501 \u03bcs"),
                ("freq.mean[cpu0]", "1.416GHz", "1415MHz", "1416001kHz"),
                ("freq.residency[cpu0/*]", "12.5%", "12.4 %", "126ms/s"),
                ("io.bytes", "1MiB/s", "1MB/s", "1048577B/s"),
                ("spans.calls[frame]", "60/s", "59.9 1/s", "61Hz"),
                ("rt.runtime[a [1] #2]", "10ms/s", "9ms/s", "11ms/s"),
                ("rt.runtime[caf\\xe9]", "20ms/s", "19ms/s", "21ms/s"),
                ("meta.window", "10s", "9s", "1min")]:
            with self.subTest(subject):
                self.budget("--limit", f"{subject} <= {exact}", "--limit", f"{subject}>={exact}")
                self.budget("--limit", f"{subject} <= {below}", status=1)
                self.budget("--limit", f"{subject} >= {above}", status=1)

    def test_a_peak_is_a_share_of_a_run_that_is_shorter_than_the_interval(self):
        run = self.run_file({("rt.runtime_peak", "motor"): 5 * 10**9}, interval=60 * 10**9)  # half of its ten seconds
        for bound, status in ("500ms/s", 0), ("499ms/s", 1):
            self.ftally("check", run, "--limit", f"rt.runtime_peak <= {bound}", status=status)

    def test_a_rule_that_matches_nothing(self):
        good = "--limit", "rt.runtime[*] <= 1s/s"
        self.assertIn("'motor'", self.budget(*good, "--limit", "rt.runtime[moter] <= 1s/s", status=3).err)
        self.assertIn("has no locks.wait_max", self.budget(*good, "--limit", "locks.wait_max <= 1s", status=3).err)
        self.budget("--limit", "rt.runtime[moter] <= 1s/s", "--limit", "rt.runtime[motor] <= 1ms/s", status=1)

    def test_bad_rules_name_their_fault(self):
        for rule, saying in [("rt.runtim[x] <= 1ms/s", "rt.runtime_peak"), ("rt.runtime[x] <= 5", "unit is missing"),
                             ("rt.runtime[x] <= 5ms", "ms/s"), ("rt.runtime[x] <= 5%", "+5%"),
                             ("rt.runtime[x] < 5ms/s", "'<='"),
                             ("rt.runtime[x <= 5ms/s", "no ']'"), ("rt.runtime", "quotes"),
                             ("rt.runtime[x] <=", "bound"),
                             ("rt.runtime[x] <= 1,500ms/s", "thousands"),
                             ("rt.runtime[x] <= 1.2.3ms/s", "not a number"),
                             ("rt.runtime[x] <= " + "9" * 30 + "ms/s", "too large"), ("rt.runtime[x] >= -101%", "100%"),
                             ("rt.runtime[x] <= +5%", "no baseline"), ("x" * 5000, "4096")]:
            with self.subTest(rule[:40]):
                self.refused("check", "unread.dat", "--limit", rule, saying=saying)
        self.refused("check", "unread.dat", saying="needs rules")

    def test_limits_files_as_editors_save_them(self):
        text = ("# budgets [v2]\n\nrt.runtime[a [1] #2] <= 10ms/s  # see [3]\n"
                "\twakeups.latency_max[motor]\u00a0<= 1\u00b5s#tight\nspans.calls >= 1/s")
        expected = self.budget("--limits", self.write("limits", text), status=1).out
        self.assertIn("1 of 3 metrics broke", expected)
        for encoding, end in (("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r\n"),
                              ("utf-8", "\r")):
            with self.subTest(encoding):
                self.assertEqual(self.budget("--limits", self.write("limits", text.replace("\n", end).encode(encoding)),
                                             status=1).out, expected)

    def test_bad_limits_files(self):
        for text, saying in (("# nothing\n", "no rule"), ("\n\nrt.runtime[x] <= 5 # ms/s\n",
                                                          ["line 3", "unit is missing"]), ("#" * 2**21, "1 MiB")):
            self.refused("check", "unread.dat", "--limits", self.write("limits", text), saying=saying)

    def test_the_first_version_of_a_limits_file_opens_whole(self):
        run = GATE / "v1" / "metrics.csv"
        result = self.compare([run], [run], "--limits", GATE / "v1" / "limits.txt")
        lines = (GATE / "v1" / "limits.txt").read_text().splitlines()
        self.assertEqual({row["rule"] for row in result["rows"]} - {None},
                         {line.partition("#")[0].strip() for line in lines} - {""})


class Changes(GateCase):
    def test_bounds_on_the_change(self):
        for new, bound, status in [(105, "<= +5%", 0), (105.000001, "<= +5%", 1), (95, ">= -5%", 0),
                                   (94.9, ">= -5%", 1),
                                   (102, "<= +2ms/s", 0), (102.1, "<= +2ms/s", 1), (91, "<= -10%", 1),
                                   (97, ">= -2ms/s", 1),
                                   (90, "\u2264 \u221210%", 0), (120, "<= 110ms/s", 1)]:
            with self.subTest(bound):
                self.compare({MOTOR: [100]}, {MOTOR: [new]}, "--limit", f"rt.runtime[motor] {bound}", status=status)

    def test_rules_compare_medians(self):
        rule = "--limit", "rt.runtime[motor] <= +5%"
        self.compare({MOTOR: [1, 100, 101]}, {MOTOR: [100, 104, 106, 900]}, *rule)
        self.compare({MOTOR: [99, 100, 900]}, {MOTOR: [1, 104, 107, 108]}, *rule, status=1)

    def test_a_rule_replaces_the_test_only_for_its_own_rows(self):
        fan = "rt.runtime", "fan"
        sides = self.runs({MOTOR: [100] * 5, fan: [10] * 5}), self.runs({MOTOR: [200] * 5, fan: [20] * 5})
        for rule, more, status, verdicts in [("rt.runtime[fan] <= +150%", [], 1, ["worse", "holds"]),
                                             ("meta.lost <= 5%", [], 1, ["worse", "worse"]),
                                             ("rt.runtime <= +150%", [], 0, ["holds", "holds"]),
                                             ("rt.runtime[fan] <= +150%", ["--gate", "none"], 0, ["higher", "holds"])]:
            with self.subTest(rule=rule, more=more):
                rows = self.compare(*sides, "--limit", rule, *more, status=status)["by"]
                self.assertEqual([rows[MOTOR]["verdict"], rows[fan]["verdict"]], verdicts)

    def test_with_too_few_runs_for_the_test_the_rules_decide_and_say_so(self):
        sides = self.runs({MOTOR: [100] * 2}), self.runs({MOTOR: [200] * 2})
        self.assertRegex(self.ftally("compare", *sides[0], "--vs", *sides[1], "--limit", "meta.lost <= 5%").out,
                         "(?m)^pass: .*too few to test the others")

    def test_gate_none_needs_something_else_that_can_fail(self):
        self.compare({MOTOR: [100] * 5}, {MOTOR: [200] * 5}, "--gate", "none", status=3)

    def test_a_subject_on_one_side_only(self):
        old, new, rare = ("spans.span_mean", "old"), ("spans.span_mean", "new"), ("rt.runtime", "rare")
        self.assertIn("base runs", self.compare({old: [5]}, {old: [5], new: [5]}, "--limit",
                                                "spans.span_mean[new] <= +5%", status=3)["why"])
        self.compare({MOTOR: [5], rare: [0.1]}, {MOTOR: [5]}, "--limit", "rt.runtime[rare] <= +5%", status=3)
        self.compare({MOTOR: [5], rare: [0.1]}, {MOTOR: [5]}, "--limit", "rt.runtime[rare] >= -5%", status=1)
        self.compare({MOTOR: [5]}, {MOTOR: [5], rare: [0.1]}, "--limit", "rt.runtime[*] <= +5%", status=1)
