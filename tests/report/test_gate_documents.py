"""A comparison or a history for people: its words, its overlay of runs, and its workbook."""
import resource
import zipfile

import report_scenes
from report_files import Page, Workbook
from support import Case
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

    def test_the_page_explains_the_words_that_it_uses(self):
        text = Page(self.ftally("compare", *self.sides(), "--format", "html", status=1).out).text
        self.assertRegex(text, r"(?s)How to read this\s+worse\s+It rose by more than 10%.*"
                               r"\+/-\s+How large a change.*10%\s+Runs")
        self.assertNotIn("broken", text)

    def test_runs_are_overlaid_from_their_starts(self):
        for name, start, length in ("base.dat", 5 * S, 20 * MS), ("new.dat", 900 * S, 40 * MS):
            trace = Trace()
            trace.tick(start)
            report_scenes.run(trace, Task(7, "motor", 19), start + 100 * MS, length)
            trace.tick(start + 300 * MS)
            trace.save(self.tmp / name)
        page = Page(self.ftally("compare", self.tmp / "base.dat", "--vs", self.tmp / "new.dat", "--format", "html",
                                status=3).out)
        # The axis runs from 40 ms at 0 down to nothing at 1000.
        self.assertEqual([(tag["class"], tag["d"]) for _, tag in page.tags if "L" in tag.get("d", "")][:2],
                         [("first", "M0.5 1000h0L1.5 500L2.5 1000"), ("second", "M0.5 1000h0L1.5 0L2.5 1000")])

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
        lines = book.columns("overlay")["freq.power[all]: the power model's energy per 100.0 ms (mJ)"]
        # The CPUs are busy for 150 ms of the first step, and for 50 ms of the second.
        self.assertEqual([lines[f"{side}: {self.tmp}/{side}.dat"] for side in ("base", "new")], [[30, 10], [90, 30]])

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
        lines = book.columns("overlay")["rt.runtime[=motor]: runtime per 100.0 ms (ms)"]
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
