"""A comparison or a history for people: its words, its overlay of runs, and its workbook."""
import re
import resource
import zipfile

import report_scenes
from report_files import Page, Workbook
from support import FIXTURES, Case
from tracegen import MS, S, Task, Trace


class GateDocuments(Case):
    def sides(self, name="=motor"):
        return (report_scenes.runs(self.tmp / "base", name, [100, 104, 108, 112, 116]), "--vs",
                report_scenes.runs(self.tmp / "new", name, [144, 148, 152, 156, 160]))

    def workbook(self, *arguments, status):
        path = self.tmp / "result.xlsx"
        if "no libxlsxwriter" in self.ftally("check", "--format", "xlsx", status=2).err:
            self.skipTest("built without libxlsxwriter")
        self.ftally(*arguments, "--format", "xlsx", "-o", path, status=status)
        return Workbook(path)

    def page(self, *arguments, status):
        return Page(self.ftally(*arguments, "--format", "html", status=status).out)

    def charts(self, *arguments, status):
        return re.findall("<figcaption>(.*?), in each", self.ftally(*arguments, "--format", "html", status=status).out)

    def test_the_page_opens_with_the_sides_and_a_bar_of_the_change(self):
        base, new = FIXTURES / "regress/base", FIXTURES / "regress/lock"
        page = self.page("compare", base, "--vs", new, status=1)
        self.assertRegex(page.text, rf"(?s)fail: .*Base\s+{base}/ \(\d runs\)\s+New\s+{new}/ \(\d runs\)\s+"
                                    r"Window\s+the whole.*Why\s+request takes.*spans.span_mean\s+a span's mean length")
        parts = [row for row in page.rows if len(row) == 4]
        widths = [float(tag["style"].split("width:")[1][:-1]) for _, tag in page.tags
                  if "width:" in tag.get("style", "")]
        self.assertIn("waiting for janitor", parts[0][3])
        self.assertGreater(widths[0], 70)
        for width, part in zip(widths, parts):
            self.assertAlmostEqual(width, float(part[2][:-1]), delta=1)

    def test_charts_go_to_what_changed_and_no_line_is_drawn_twice(self):
        charts = self.charts("compare", FIXTURES / "regress/base", "--vs", FIXTURES / "regress/lock", status=1)
        # One of these spans lies just around the other.
        self.assertEqual(len({"spans.span_mean[request]", "spans.span_mean[e2e]"}.intersection(charts)), 1)
        self.assertEqual(len(charts), 4)
        base = report_scenes.runs(self.tmp / "base", "motor", [100, 300, 140, 260, 200])
        for name, lengths in ("same", [101, 301, 141, 261, 201]), ("noisy", [110, 310, 150, 270, 240]):
            new = report_scenes.runs(self.tmp / name, "motor", lengths)
            self.assertEqual(self.charts("compare", base, "--vs", new, status=0), [])

    def test_a_lone_value_is_a_dot_and_an_empty_chart_says_why(self):
        sides = self.sides()
        page = self.page("compare", *sides, "-I", "600ms", status=1)
        self.assertEqual({tag["class"] for name, tag in page.tags if "h0" in tag.get("d", "")},
                         {"first lone", "second lone"})
        self.assertIn("No run lasts for a whole step", self.page("compare", *sides, "-I", "2s", status=1).text)

    def test_an_axis_holds_values_below_zero(self):
        for name, level in ("base", -100), ("new", -90):
            trace = Trace()
            for time in S, 2 * S:
                trace.marker(time, Task(7, "app"), f"C|7|offset|{level}")
            trace.save(self.tmp / f"{name}.dat")
        out = self.ftally("compare", self.tmp / "base.dat", "--vs", self.tmp / "new.dat", "--format", "html",
                          status=3).out
        # The axis spans a fifth of 95, from -104.5 to -85.5.
        self.assertEqual(re.findall('<svg x="(.*?)%"', out)[:2], ["23.68", "76.32"])

    def test_long_names_of_builds_keep_what_differs(self):
        builds = report_scenes.builds(self.tmp, [300] * 4 + [600] * 4)
        text = self.page("history", *builds, status=0).text
        self.assertIn("a task's CPU time at a real-time priority", text)
        self.assertEqual(re.findall("(?m)^….*", text)[:6], [f"…{number}…" for number in (104, 100, 102, 104, 105, 107)])

    def test_no_two_builds_get_one_label(self):
        for names in ([f"linuxnextrelease2026build00{n}withdefconfigandlockdep" for n in range(5)],
                      [f"{'ab'[n % 2]}-product_release_candidate_{n}_x86_64_defconfig_debug-{'xy'[n % 2]}"
                       for n in range(5)],
                      [f"夜間ビルド第{n}回の試験結果" for n in "一二三四五"],
                      ["the-nightly-build-" + "x" * n for n in range(5)]):
            builds = [report_scenes.runs(self.tmp / name, "motor", [300 + number, 310 + number])
                      for number, name in enumerate(names)]
            out = self.ftally("history", *builds, "--unchanged", "--format", "html", status=(0, 3)).out
            labels = re.findall('--x:[^>]*>(.*?)</span>', out)[:5]
            self.assertEqual(len(set(labels)), 5, labels)
            for label, build in zip(labels, builds):
                self.assertIn(label.strip("…") or "nothing", str(build))

    def test_each_side_has_the_energy_of_its_own_length(self):
        for name, khz, length in ("base.dat", 600000, 2 * S), ("new.dat", 1200000, 500 * MS):
            trace = Trace()
            trace.frequency(S, 0, khz)
            report_scenes.run(trace, Task(7, "worker"), S, length)
            trace.save(self.tmp / name)
        model = self.write("model.csv", "cpus,freq_khz,power_mw\n0,600000,200\n0,1200000,600\n")
        self.assertIn("0.4 J in a run of 2.000 s, then 0.3 J in a run of 500.0 ms", self.page(
            "compare", self.tmp / "base.dat", "--vs", self.tmp / "new.dat", "--power-model", model, status=3).text)

    def test_the_page_explains_the_words_that_it_uses(self):
        text = Page(self.ftally("compare", *self.sides(), "--format", "html", status=1).out).text
        self.assertRegex(text, r"(?s)How to read this\s+worse\s+It rose by more than 10%.*"
                               r"\+/-\s+How large a change.*10%\s+Runs")
        self.assertNotIn("broken", text)

    def test_runs_are_overlaid_from_their_starts(self):
        for name, start, length in ("base.dat", 5003 * MS, 20 * MS), ("new.dat", 900_090 * MS, 40 * MS):
            trace = Trace()
            trace.tick(start)
            report_scenes.run(trace, Task(7, "motor", 19), start + 100 * MS, length)
            trace.tick(start + 300 * MS)
            trace.save(self.tmp / name)
        page = Page(self.ftally("compare", self.tmp / "base.dat", "--vs", self.tmp / "new.dat", "--format", "html",
                                status=3).out)
        # The axis runs from 40 ms at 0 down to nothing at 1000.
        self.assertEqual([(tag["class"], tag["d"]) for _, tag in page.tags if "L" in tag.get("d", "")][:2],
                         [("first", "M0.5 1000L1.5 500L2.5 1000"), ("second", "M0.5 1000L1.5 0L2.5 1000")])

    def test_power_is_overlaid_as_the_energy_of_all_cpus(self):
        for name, khz in ("base.dat", 600000), ("new.dat", 1200000):
            trace = Trace()
            for cpu in 0, 1:
                trace.frequency(S, cpu, khz)
                report_scenes.run(trace, Task(7 + cpu, "worker"), S, (50 + 100 * cpu) * MS, cpu)
            trace.tick(1200 * MS)
            trace.save(self.tmp / name)
        model = self.write("model.csv", "cpus,freq_khz,power_mw\n0-1,600000,200\n0-1,1200000,600\n")
        book = self.workbook("compare", self.tmp / "base.dat", "--vs", self.tmp / "new.dat", "--power-model", model,
                             status=3)
        lines = book.columns("overlay")["freq.power[all]: the power model's energy, in each 100.0 ms (mJ)"]
        # The CPUs are busy for 150 ms of the first step, and for 50 ms of the second.
        self.assertEqual([lines[f"{side}: {self.tmp}/{side}.dat"] for side in ("base", "new")], [[30, 10], [90, 30]])
        energy = "0.04 J in a run of 200.0 ms, then 0.12 J in a run of 200.0 ms, as the power model estimates"
        self.assertIn(energy, str(book.sheets["summary"]))
        self.assertIn(energy, self.page("compare", self.tmp / "base.dat", "--vs", self.tmp / "new.dat", "--power-model",
                                        model, status=3).text)

    def test_metrics_files_give_no_overlay(self):
        base, _, new = self.sides()
        self.ftally("metrics", base, "-o", f"{self.tmp}/stored/")
        self.assertNotIn("over time", self.ftally("compare", self.tmp / "stored", "--vs", new, "--format", "html",
                                                  status=1).out)

    def test_a_comparison_as_a_workbook(self):
        book = self.workbook("compare", *self.sides(), status=1)
        self.assertEqual(list(book.sheets), ["summary", "rows", "runs", "overlay"])
        self.assertRegex(str(book.sheets["summary"]),
                         r"rt.runtime\[=motor\] went from 108.0 ms/s to 152.0 ms/s: \+40.7%")
        self.assertEqual(list(book.sheets["rows"][1].values())[:7],
                         ["worse", "rt.runtime", "=motor", "ms/s", 108, 152, 44])
        self.assertEqual(list(book.sheets["runs"][1].values())[3:], [100, 104, 108, 112, 116, 144, 148, 152, 156, 160])
        lines = book.columns("overlay")["rt.runtime[=motor], in each 100.0 ms (ms)"]
        self.assertEqual(lines[f"new: {self.tmp}/new/<4>.dat"], [100, 60] + [0] * 8)

    def test_a_temporary_file_that_is_cut_short_keeps_the_older_workbook(self):
        sides, path = self.sides(), self.tmp / "result.xlsx"
        self.workbook("compare", *sides, status=1)
        with zipfile.ZipFile(path) as book:
            limit = max(part.file_size for part in book.infolist()) - 1
        # The workbook itself would fit.
        self.assertLess(path.stat().st_size, limit)
        path.write_text("older")
        before = set(self.tmp.iterdir())
        self.refused("compare", *sides, "--format", "xlsx", "-o", path, saying=["temporary file", "File too large"],
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        self.assertEqual((path.read_text(), set(self.tmp.iterdir())), ("older", before))

    def test_a_history_as_a_workbook(self):
        builds = [report_scenes.runs(self.tmp / f"b{number}", "motor", [level + number + 10 * run for run in range(3)])
                  for number, level in enumerate([300] * 4 + [600] * 4)]
        book = self.workbook("history", *builds, status=0)
        self.assertEqual(list(book.sheets["rows"][1].values())[:5],
                         ["worse", "rt.runtime", "motor", "ms/s", str(builds[4])])
        runs = next(row for row in book.sheets["runs"] if row["A"] == "rt.runtime")
        self.assertEqual(list(runs.values())[3:7], [300, 310, 320, 301])

    def test_a_workbook_needs_a_regular_file(self):
        sides = self.sides()
        for output in (), ("-o", "/dev/null"):
            self.assertRegex(self.ftally("compare", *sides, "--format", "xlsx", *output, status=2).err,
                             "a workbook needs a|no libxlsxwriter")
