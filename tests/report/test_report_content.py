"""What a report's workbook and page hold. tests/browser/ runs the page's scripts."""
import report_scenes
from report.content_case import ContentCase
from report_files import Page
from report_scenes import HOSTILE_NAMES, SHOWN_NAMES, run
from support import FIXTURES, Case
from tracegen import MS, S, Task, Trace


def steps(count=10, rest=0, **values):
    """steps(_3=70) has 70 in the fourth of ten places."""
    return [values.get(f"_{index}", rest) for index in range(count)]


class InTheWorkbook(ContentCase):
    def test_figures_are_numbers_in_readable_units(self):
        book = self.workbook(report_scenes.stall())
        self.assertEqual(list(book.sheets), ["summary", "locks", "rt", "states", "wakeups", "freq", "counts"])
        self.assertEqual(book.columns("locks"), {
            None: {"start (s)": [(100 + i) / 10 for i in range(10)], "length (ms)": [100] * 10, "lost (ms)": [0] * 10},
            "Lock wait by tree (ms)": {"EXTENT_TREE": steps(_2=20, _3=50)},
            "Lock hold by tree (ms)": {"EXTENT_TREE": steps(_2=50, _3=54)}})
        self.assertEqual(book.columns("rt")["Real-time runtime by task (ms)"], {"motor": steps(_1=10, _3=40, _4=10)})
        self.assertEqual(book.columns("wakeups")["Longest wakeup latency by task (ms)"],
                         {"motor": steps(rest=None, _1=1, _3=30)})
        self.assertEqual(book.columns("freq")["Mean frequency by CPU (MHz)"], {"CPU 0": steps(rest=1200, _3=750)})
        self.assertEqual(book.columns("freq")["CPU 0: Frequency residency (ms)"],
                         {"600 MHz": steps(_3=75), "1200 MHz": steps(rest=100, _3=25)})
        self.assertIn(["Longest lock hold", 10.25, 99, "ms", "holder (8) on CPU 0, tree EXTENT_TREE"],
                      [list(row.values()) for row in book.sheets["summary"]])

    def test_headers_are_frozen_and_charts_are_native(self):
        book = self.workbook(report_scenes.stall())
        self.assertEqual({root.find(".//{*}pane").get("state") for root in book.roots.values()}, {"frozen"})
        charts = {chart.findtext(".//{*}title//{*}t"): (chart.find(".//{*}grouping").get("val"),
                                                        [each.text for each in chart.iterfind(".//{*}val//{*}f")])
                  for chart in book.charts}
        self.assertEqual(charts["Lock wait by tree (ms)"], ("stacked", ["locks!$E$3:$E$12"]))
        self.assertEqual(charts["Lock hold by tree (ms)"], ("stacked", ["locks!$F$3:$F$12"]))
        self.assertEqual(charts["Real-time runtime by task (ms)"], ("stacked", ["rt!$E$3:$E$12"]))
        self.assertEqual(charts["CPU 0: Frequency residency"],
                         ("percentStacked", ["freq!$F$3:$F$12", "freq!$G$3:$G$12"]))

    def test_it_holds_no_date_of_today(self):
        dates = self.workbook(report_scenes.stall()).parts["docProps/core.xml"].findall("{http://purl.org/dc/terms/}*")
        self.assertEqual({date.text for date in dates}, {"1980-01-01T00:00:00Z"})

    def test_names_stay_text(self):
        book = self.workbook(report_scenes.tasks(HOSTILE_NAMES))
        self.assertCountEqual(book.columns("rt")["Real-time runtime by task (ms)"], SHOWN_NAMES)
        self.assertEqual([root for root in book.roots.values() if root.find(".//{*}f") is not None], [])

    def test_small_series_are_folded_and_the_sheet_says_so(self):
        book = self.workbook(report_scenes.tasks([f"task{number}" for number in range(1, 31)]))
        sums = {name: sum(values) for name, values in book.columns("rt")["Real-time runtime by task (ms)"].items()}
        self.assertEqual(sums, {**{f"task{number}": number for number in range(7, 31)}, "other (6)": 21})
        self.assertIn("largest 24 of 30 tasks", book.notes("rt"))

    def test_a_long_trace_is_widened_and_the_sheet_says_so(self):
        book = self.workbook(report_scenes.hour())
        self.assertEqual(book.columns("rt")["Real-time runtime by task (ms)"], {"motor": [30] * 3600})
        self.assertIn("widened from 100.0 ms to 1.000 s", book.notes("rt"))
        self.assertEqual(self.said, "")


class OnThePage(ContentCase):
    def test_charts_follow_the_interval_and_window(self):
        page = self.page(report_scenes.stall(), "-I", "50ms", "--from", "10.29", "--to", "10.4")
        locks = page.section("locks")
        self.assertEqual([locks[key] for key in ("first", "start", "end", "step")],
                         [10250 * MS, 10290 * MS, 10400 * MS, 50 * MS])
        self.assertEqual(page.series("locks"), {"EXTENT_TREE": [10 * MS, 50 * MS, 0]})
        self.assertEqual(page.series("freq"), {"CPU 0": [1200000, 900000, 600000]})

    def test_health_and_the_worst_stretches_need_no_script(self):
        page = self.page(report_scenes.stall(), charts=False)
        self.assertIn("No lost events", page.text)
        self.assertIn(["10.280000000 s", "70.00 ms", "EXTENT_TREE", "write", "0", "7", "writer", "100% unknown"],
                      page.rows)
        self.assertIn(("wakeups-0", str(10330 * MS), str(30 * MS), "motor (301)"),
                      [tuple(tag.get(f"data-{name}") for name in ("chart", "start", "duration", "caption"))
                       for name, tag in page.tags if name == "tr"])
        self.assertRegex(page.text, r"(?s)Not in this recording.*Block I/O.*block_rq_issue")

    def test_it_refers_to_nothing_outside_and_carries_the_licence(self):
        page = self.page(FIXTURES / "arm64/mixed.dat")
        self.assertEqual([value for _, tag in page.tags for name, value in tag.items() if name in ("src", "href")],
                         ["data:,"])
        self.assertNotIn("sourceMappingURL", (self.tmp / "out/report.html").read_text())
        self.assertIn("Permission is hereby granted", page.text)

    def test_names_stay_text(self):
        plain = self.page(report_scenes.tasks("abcdefgh"))
        page = self.page(report_scenes.tasks(HOSTILE_NAMES))
        self.assertEqual(*([(name, list(tag)) for name, tag in each.tags] for each in (page, plain)))
        self.assertCountEqual(page.series("rt"), SHOWN_NAMES)
        self.assertLessEqual(set(SHOWN_NAMES), {row[0] for row in page.rows})

    def test_lost_and_unknown_time_are_marked(self):
        trace = report_scenes.stall()
        trace.tick(10550 * MS)
        trace.lose(10560 * MS, count=1234)
        trace.tick(10720 * MS)
        page = self.page(trace)
        lost = steps(_5=50 * MS, _6=100 * MS, _7=20 * MS)
        self.assertEqual([section["lost"] for section in page.data["sections"]], [lost] * len(page.data["sections"]))
        self.assertIn("Events were lost in 170.0 ms of the window (17%)", page.text)
        self.assertIn("CPU 0, known for 55.0% of the time", page.text)
        self.assertIn("1,234 on CPU 0", page.text)
        self.assertEqual(page.series("freq")["CPU 0"][5:], [1200000, None, None, None, None])
        self.assertEqual(page.series("freq", 1)["unknown"][5:], [50 * MS] + [100 * MS] * 4)
        self.assertEqual(page.series("rt")["unknown CPU time"][5:7], lost[5:7])

    def test_holds_that_were_not_recorded_are_unknown_not_zero(self):
        trace = Trace()
        trace.lock(1 * S, Task(7, "writer"), wait=MS)
        self.assertRegex(self.page(trace).section("locks")["charts"][1]["whyEmpty"], "^Unknown")

    def test_an_hour_is_small_and_keeps_its_one_spike(self):
        page = self.page(report_scenes.hour())
        self.assertEqual(page.series("wakeups"), {"motor": steps(3600, MS, _2000=80 * MS)})
        self.assertIn("widened", page.text)
        self.assertLess((self.tmp / "out/report.html").stat().st_size, 400_000)

    def test_many_cpus_and_frequencies_are_folded(self):
        trace = Trace()
        for cpu in range(20):
            for index in range(50):
                trace.frequency(S + index * MS, cpu, 1000000 + 2001 * index)
        trace.tick(S + 50 * MS)
        page = self.page(trace)
        self.assertEqual([chart["part"] for chart in page.section("freq")["charts"]],
                         [None, *(f"CPU {cpu}" for cpu in range(16)), "other CPUs"])
        self.assertEqual(page.series("freq", 17), {"1000–1050 MHz": [4 * 25 * MS], "1050–1100 MHz": [4 * 25 * MS]})
        self.assertIn("bands of 50 MHz", page.text)

    def test_a_name_keeps_its_colour_and_no_two_in_a_chart_share_one(self):
        trace, early, late = Trace(), Task(1, "early", 19), Task(2, "late", 19)
        trace.wake(99 * MS, early)
        run(trace, early, 100 * MS, 50 * MS)
        trace.wake(170 * MS, late)
        run(trace, late, 200 * MS, MS)
        page = self.page(trace)
        runtime, latency = ({each["name"]: each["colour"] for each in page.section(name)["charts"][0]["series"]}
                            for name in ("rt", "wakeups"))
        self.assertEqual((list(runtime), list(latency)), (["early", "late"], ["late", "early"]))
        self.assertEqual(runtime, latency)
        self.assertNotEqual(runtime["early"], runtime["late"])

    def test_cpus_that_move_as_one_share_a_colour(self):
        trace = Trace()
        for cpu, khz in enumerate([600000, 900000, 600000]):
            trace.frequency(S + cpu, cpu, khz)
        trace.tick(2 * S)
        colours = [series["colour"] for series in self.page(trace).section("freq")["charts"][0]["series"]]
        self.assertEqual([colours.index(colour) for colour in colours], [0, 1, 0])

    def test_a_window_of_no_length(self):
        trace = Trace()
        trace.frequency(S, 0, 600000)
        self.assertEqual(self.page(trace).section("freq")["lost"], [0])


class OnTheComparisonPage(Case):
    def compare(self, base, new, status):
        self.base = report_scenes.runs(self.tmp / "base", "<script>x()//", base)
        self.new = report_scenes.runs(self.tmp / "new", "<script>x()//", new)
        return Page(self.ftally("compare", self.base, "--vs", self.new, "--format", "html", status=status).out)

    def test_every_run_is_a_dot_at_its_value(self):
        page = self.compare([100, 104, 108, 112, 116], [244, 248, 252, 256, 260], status=1)
        self.assertEqual(page.rows[1][:6],
                         ["worse", "rt.runtime", "<script>x()//", "108.0 ms/s", "252.0 ms/s", "+133.3%"])
        dots = [float(tag["x"].rstrip("%")) for name, tag in page.tags if name == "svg" and "x" in tag]
        # The axis spans these 160 ms/s.
        self.assertEqual(dots[:10], [0, 2.5, 5, 7.5, 10, 90, 92.5, 95, 97.5, 100])
        self.assertIn(f"new, {self.new}/<4>.dat: 260.0 ms/s", page.text)
        self.assertNotIn("script", [name for name, _ in page.tags])

    def test_a_pass_shows_its_unchanged_rows(self):
        page = self.compare([100, 101, 102, 103, 104], [101, 102, 103, 104, 105], status=0)
        self.assertIn(("details", {"class": "folded", "open": None}), page.tags)
        self.assertEqual({row[0] for row in page.rows[1:]}, {"unchanged"})

    def test_it_says_why_the_gate_cannot_decide(self):
        page = self.compare([100], [200], status=3)
        self.assertIn("What the gate cannot decide", page.text)
        self.assertIn(("p", {"class": "verdict bad"}), page.tags)

    def test_a_check_has_no_base(self):
        trace = report_scenes.stall().save(self.tmp / "trace.dat")
        page = Page(self.ftally("check", trace, "--limit", "rt.runtime[motor] <= 50ms/s", "--format", "html",
                                status=1).out)
        self.assertEqual(page.rows,
                         [["verdict", "metric", "subject", "value"], ["broken", "rt.runtime", "motor", "60.00 ms/s"]])
