"""What a report says of causes, and how it shows the tables that came with them."""
import report_scenes
from report.content_case import ContentCase
from report_scenes import run
from stack_scene import StackScene
from support import FIXTURES
from tracegen import IDLE, MS, S, Task, Trace


def at(*milliseconds):
    return [time * MS for time in milliseconds]


class Findings(ContentCase):
    def test_the_page_opens_with_the_cause_and_its_culprits(self):
        page = self.page(report_scenes.inversion(), charts=False)
        self.assertRegex(page.text, r"(?s)The worst stalls, and why\s+Longest lock wait\s+50.00 ms.*"
                                    r"a priority inversion.*preempted by encoder \(13\)\s+40.00 ms\s+"
                                    r"config \(12\) running\s+9.000 ms")
        widths = [tag["style"].split("width:")[1] for _, tag in page.tags if "width:" in tag.get("style", "")]
        self.assertEqual(widths[:3], ["80.00%", "18.00%", "2.00%"])
        self.assertNotIn("blocker", page.text)

    def test_the_victims_of_one_culprit_make_one_finding(self):
        page = self.page(report_scenes.inversion(), charts=False)
        self.assertEqual(page.text.count("preempted by encoder (13)"), 1)

    def test_the_chain_has_a_lane_for_each_thread(self):
        data = self.page(report_scenes.inversion()).data
        lanes = {thread["name"]: ([(start // MS, data["states"][state]["name"]) for start, _, state in thread["stays"]],
                                  thread["onPath"]) for thread in data["stalls"][0]["threads"]}
        self.assertEqual(lanes, {
            "servo (11)": ([(1100, "blocked"), (1149, "woken")], [at(1149, 1150)]),
            "config (12)": ([(1100, "running"), (1105, "preempted"), (1145, "running")], [at(1100, 1149)])})

    def test_a_busy_lane_stays_small(self):
        trace, worker = Trace(), Task(7, "worker")
        trace.switch(S, IDLE, worker)
        trace.marker(S, worker, "B|7|work")
        for index in range(2000):
            trace.switch(S + index * MS + MS // 2, worker, Task(8, "other"), state="R")
            trace.switch(S + (index + 1) * MS, Task(8, "other"), worker)
        trace.marker(3 * S, worker, "E|7")
        trace.switch(3 * S + 1, worker, IDLE)
        data = self.page(trace).data
        (start, end, state), = data["stalls"][0]["threads"][0]["stays"]
        self.assertEqual((start, end, data["states"][state]["name"]), (S, 3 * S, "switching quickly"))

    def test_an_unknown_cause_says_what_to_record(self):
        trace = Trace()
        trace.tick(S)
        trace.lock(2 * S, Task(7, "writer"), wait=30 * MS)
        self.assertRegex(self.page(trace, charts=False).text, "cannot tell why.*record sched:sched_switch")

    def test_the_summary_sheet_starts_with_them(self):
        rows = [list(row.values()) for row in self.workbook(report_scenes.inversion()).sheets["summary"] if row]
        self.assertEqual(rows[3][0], "Longest lock wait")
        self.assertIn("a priority inversion", rows[3][1])
        self.assertEqual(rows[4][1:], ["preempted by encoder (13)", 40, "█" * 32 + " 80%"])

    def test_each_sheet_prints_on_one_page(self):
        book = self.workbook(report_scenes.stall())
        areas = [name.text for name in book.parts["xl/workbook.xml"].iterfind(".//{*}definedName")]
        self.assertCountEqual([area.split("!")[0] for area in areas], book.sheets)
        self.assertIn("locks!$A$1:$A$32", areas)
        self.assertEqual(book.roots["summary"].find(".//{*}pageSetup").get("fitToHeight", "1"), "1")
        self.assertEqual(book.roots["summary"].find(".//{*}pageSetUpPr").get("fitToPage"), "1")
        for area in (area for area in areas if not area.startswith("summary")):
            setup = book.roots[area.split("!")[0]].find(".//{*}pageSetup")
            # A row has 15 points, and Letter has 540 or 720 between its margins.
            self.assertLess(int(area.split("$")[-1]) * 15 * int(setup.get("scale")) / 100,
                            720 if setup.get("orientation") == "portrait" else 540)


class Charts(ContentCase):
    def chart(self, page, section, title):
        return [{series["name"]: series["values"] for series in chart["series"]}
                for chart in page.section(section)["charts"] if chart["title"].startswith(title)]

    def test_trees_go_by_owner_and_commits_are_marked(self):
        trace, writer = Trace(), Task(7, "writer")
        trace.marker(1010 * MS, writer, "B|7|commit")
        for index, owner in enumerate((7, 2**64 - 6, 256), 1):
            trace.lock(S + index * 20 * MS, writer, block=index * 4096, wait=index * MS, owner=owner)
        trace.marker(1070 * MS, writer, "E|7")
        page = self.page(trace)
        self.assertEqual(page.series("locks"), {"CSUM_TREE": at(1), "TREE_LOG": at(2), "subvolume 256": at(3)})
        self.assertEqual(page.section("locks")["marks"], {"name": "btrfs commit", "spans": [at(1010, 1070)]})

    def test_explain_names_a_tree_as_the_report_does(self):
        for owner, name in (7, "CSUM_TREE"), (2**64 - 6, "TREE_LOG"), (256, "256"), (0, "unknown"):
            trace, writer = Trace(), Task(7, "writer")
            trace.switch(S, Task(8, "reader"), writer)
            trace.lock(S + 40 * MS, writer, wait=30 * MS, owner=owner)
            sentence = f"for a lock of tree {name},"
            self.assertIn(sentence, self.page(trace, charts=False).text)
            self.assertIn(sentence, self.ftally("explain", "--of", "locks", self.tmp / "trace.dat").out)

    def test_what_nobody_asked_for_is_not_missed_aloud(self):
        page = self.page(report_scenes.stall(), charts=False)
        self.assertEqual(self.said.count("--where") + self.said.count("caller") + page.text.count("by caller"), 0)

    def test_callers_are_listed_however_late_the_first_stack_comes(self):
        scene, writer = StackScene(), Task(7, "writer")
        for _ in range(3000):
            scene.lock(writer, 100)
        scene.lock(writer, 700)
        scene.stack(writer, "btrfs_tree_lock_nested", "btrfs_lookup_inode", "vfs_read")
        for name, content in ("trace.dat", scene.dat()), ("trace.txt", scene.text()):
            with self.subTest(name):
                page = self.page(self.write(name, content), charts=False)
                self.assertRegex(page.text, r"(?s)Lock waits by caller.*btrfs_lookup_inode\s+700 ns\s+1\s")

    def test_task_states_leave_out_sleep(self):
        self.assertEqual(self.page(report_scenes.inversion(), "-I", "1s").series("states"), {
            "running": at(100 + 250 + 105 + 255 + 40), "blocked": at(49), "preempted": at(40), "woken": at(1)})

    def test_idle_residency_is_there_only_with_idle_events(self):
        trace = Trace()
        trace.frequency(S, 0, 600000)
        trace.tick(1100 * MS)
        self.assertEqual(self.chart(self.page(trace), "freq", "Idle"), [])
        for time, state in (1000, 0), (1010, 2**32 - 1), (1040, 1):
            trace.idle(time * MS, 0, state)
        self.assertEqual(self.chart(self.page(trace), "freq", "Idle"),
                         [{"active": at(30), "idle 0": at(10), "idle 1": at(60)}])

    def test_clusters_keep_their_exact_frequencies(self):
        trace = Trace()
        for cpu in range(3):
            for index in range(20):
                trace.frequency(S + index * MS, cpu, 300_000 + 30_000 * index + 1000 * cpu)
        trace.tick(S + 20 * MS)
        self.assertEqual([chart[f"{870 + cpu} MHz"] for cpu, chart in
                          enumerate(self.chart(self.page(trace), "freq", "Frequency res"))], [at(1)] * 3)

    def test_energy_is_there_only_with_a_model_and_says_so(self):
        trace = Trace()
        trace.frequency(S, 0, 600000)
        run(trace, Task(7, "motor", 19), S, 50 * MS)
        trace.tick(1100 * MS)
        self.assertEqual(self.chart(self.page(trace), "freq", "Energy"), [])
        page = self.page(trace, "--power-model", self.write("model.csv", "cpus,freq_khz,power_mw\n0,600000,200\n"))
        self.assertEqual(self.chart(page, "freq", "Energy by CPU, as the power model"), [{"CPU 0": [10_000]}])
        self.assertEqual(self.chart(page, "rt", "Energy by real-time task, as the power model"), [{"motor": [10_000]}])

    def test_each_level_has_its_own_scale_and_may_be_negative(self):
        trace, app = Trace(), Task(7, "app")
        for time, text in (1000, "offset|-40"), (1000, "heap|9000000"), (1075, "offset|0"), (1200, "heap|1"):
            trace.marker(time * MS, app, f"C|7|{text}")
        self.assertEqual([list(chart.values()) for chart in self.chart(self.page(trace), "levels", "")],
                         [[[-30, 0]], [[9000000, 9000000]]])

    def test_many_tables_open_few_charts(self):
        data = self.page(FIXTURES / "arm64/mixed.dat").data
        titles = {chart["title"]: chart["isOpen"] for section in data["sections"] for chart in section["charts"]
                  if not chart["part"]}
        self.assertGreater(len(titles), 8)
        self.assertEqual(sum(titles.values()), 6)

    def test_no_two_tasks_share_a_colour_across_charts(self):
        trace = Trace()
        for number in range(1, 17):
            task = Task(number, f"task{number}", 19)
            trace.wake(number * S - number * MS, task)
            run(trace, task, number * S, (17 - number) * MS)
        pairs = {(series["name"], series["colour"]) for section in self.page(trace).data["sections"]
                 for chart in section["charts"] for series in chart["series"] if series["name"].startswith("task")}
        self.assertEqual((len(pairs), len({colour for _, colour in pairs})), (16, 16))

    def test_lost_events_make_lower_bounds_of_sums_but_not_of_means(self):
        trace = report_scenes.stall()
        trace.tick(10550 * MS)
        trace.lose(10560 * MS)
        trace.tick(10720 * MS)
        self.assertIn(["motor", "≥ 30.00 ms", "15.50 ms", "≥ 2"], self.page(trace, charts=False).rows)
