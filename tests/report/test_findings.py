"""What a report says of causes, and how it shows the tables that came with them."""
import itertools
import re
import shlex
import shutil

import report_scenes
from realtime import RealTimeTrace
from report.content_case import ContentCase
from report_scenes import run
from stack_scene import StackScene
from support import FIXTURES
from tracegen import IDLE, MS, S, Task, Trace


def at(*milliseconds):
    return [time * MS for time in milliseconds]


def requests(name="request"):
    """Ten requests take 1 ms. The last takes 60 ms, and waits for janitor in 40 of them."""
    trace, worker, janitor = RealTimeTrace(), Task(20, "worker"), Task(30, "janitor")
    trace.switch(S, janitor, worker)
    for number in range(10):
        trace.marker((1001 + 2 * number) * MS, worker, f"B|20|{name}")
        trace.marker((1002 + 2 * number) * MS, worker, "E|20")
    # A step that follows another begins in the same nanosecond.
    for time, *texts in [(1100, f"B|20|{name}", "B|20|parse"), (1104, "E|20", "B|20|parse"),
                         (1110, "E|20", "B|20|lookup"), (1111, "B|20|cache"), (1153, "E|20"), (1155, "E|20"),
                         (1160, "E|20")]:
        for text in texts:
            trace.marker(time * MS, worker, text)
    trace.switch(1112 * MS, worker, janitor)
    trace.marker(1112 * MS, janitor, "B|30|sweep")
    trace.waking(1152 * MS, worker, janitor)
    trace.marker(1152 * MS, janitor, "E|30")
    trace.switch(1152 * MS, janitor, worker)
    trace.switch(1170 * MS, worker, IDLE)
    return trace


class Misses(ContentCase):
    HOG, DISK = Task(13, "hog", 9), Task(14, "disk", 9)

    def shown(self, trace):
        page = self.page(trace, "--deadline", "5ms", charts=False)
        first = page.rows.index(["Start", "Response", "PID", "Task", "Deadline", "Main cause"]) + 1
        return page.text, list(itertools.takewhile(lambda row: row[0] != "Start", page.rows[first:]))

    def test_each_has_a_row_with_its_deadline_and_its_cause(self):
        held = {cycle: (self.HOG, 9) for cycle in range(3, 10)} | {12: (self.DISK, 7), 14: (self.DISK, 3)}
        text, rows = self.shown(report_scenes.loop(RealTimeTrace(), Task(11, "servo", 19), 20, held))
        self.assertIn("servo (11) missed its deadline of 5.000 ms in 8 of 20 responses.", text)
        self.assertEqual(rows, [*([f"1.{10 + 20 * cycle:03}000000 s", "10.00 ms", "11", "servo", "5.000 ms",
                                   "90% preempted by hog (13)"] for cycle in range(3, 10)),
                                ["1.250000000 s", "8.000 ms", "11", "servo", "5.000 ms", "88% preempted by disk (14)"]])

    def test_many_are_summed_for_each_thread(self):
        trace = report_scenes.loop(RealTimeTrace(), Task(11, "servo", 19), 50,
                                   {cycle: (self.HOG, 5) if cycle % 4 else (self.DISK, 17) for cycle in range(40)})
        report_scenes.loop(trace, Task(12, "mixer", 19), 50, {7: (Task(15, "other", 9), 9)}, cpu=1)
        text, rows = self.shown(trace)
        self.assertRegex(text, r"(?s)servo \(11\) missed its deadline of 5.000 ms in 40 of 50 responses.\s+"
                               r"preempted by disk \(14\)\s+170.0 ms, the main cause of 10 misses\s+"
                               r"preempted by hog \(13\)\s+150.0 ms, the main cause of 30 misses\s+"
                               r"servo \(11\) running\s+40.00 ms\s.*mixer \(12\) missed .* in 1 of 50 ")
        self.assertEqual([row[1:4] for row in rows], [["18.00 ms", "11", "servo"], ["10.00 ms", "12", "mixer"]])
        summary = str(self.workbook(trace, "--deadline", "5ms").sheets["summary"])
        self.assertIn("preempted by hog (13), the main cause of 30 misses", summary)

    def figures(self, page, chart):
        """For each explained stall, by the start of its sentence, its own figures in that chart."""
        sections = page.data["sections"]
        return {stall["sentence"].split(":")[0]: [value for section, index, _, value in stall["figures"]
                                                  if sections[section]["charts"][index]["title"].startswith(chart)]
                for stall in page.data["stalls"] if "to respond" in stall["sentence"]}

    def test_every_listed_response_knows_that_it_missed(self):
        held = {cycle: (self.HOG, 5 + cycle % 13) for cycle in range(40)}
        page = self.page(report_scenes.loop(RealTimeTrace(), Task(11, "servo", 19), 50, held), "--deadline", "5ms")
        self.assertEqual(list(self.figures(page, "Missed").values()), [[1]] * 5)

    def test_a_frequency_is_the_stalls_only_if_it_is_known_throughout(self):
        late = "servo (11) took 15.00 ms to respond, from 1.090000 s"
        for start, expected in ("1.05", [600000]), ("1.1", []):
            page = self.page(report_scenes.late_loop(), "--deadline", "5ms", "--from", start)
            self.assertEqual(self.figures(page, "Mean frequency")[late], expected)

    def test_a_last_cycle_is_one_only_where_the_table_counts_it(self):
        for is_awake in True, False:
            servo = Task(11, "servo", 19)
            trace = report_scenes.loop(RealTimeTrace(), servo, 10, {})
            trace.expire(1210 * MS, servo)
            trace.switch(1210 * MS + 3, IDLE, servo)
            trace.switch(1211 * MS, servo, self.HOG, state="R" if is_awake else "S")
            trace.tick(1300 * MS, task=self.HOG)
            text = self.page(trace, charts=False).text
            self.assertEqual("missed its deadline of 20.00 ms in 1 of 11 responses" in text, is_awake)
            self.assertEqual(bool(re.search(r"(?s)Every miss.*90.00 ms\s+11\s+servo\s+20.00 ms\s+unfinished", text)),
                             is_awake)

    def test_the_deadline_is_stated_without_a_miss_too(self):
        page = self.page(report_scenes.loop(RealTimeTrace(), Task(11, "servo", 19), 10, {}), charts=False)
        self.assertIn(["servo", "20.00 ms", "1.000 ms"], [row[:3] for row in page.rows])


class Findings(ContentCase):
    def test_the_page_opens_with_the_cause_and_its_culprits(self):
        page = self.page(report_scenes.inversion(), charts=False)
        self.assertRegex(page.text, r"(?s)What stands out, and why\s+A long wait\s+50.00 ms.*"
                                    r"a priority inversion.*preempted by encoder \(13\)\s+40.00 ms\s+"
                                    r"config \(12\) running\s+9.000 ms")
        widths = [tag["style"].split("width:")[1] for _, tag in page.tags if "width:" in tag.get("style", "")]
        self.assertEqual(widths[:3], ["80.00%", "18.00%", "2.00%"])
        self.assertNotIn("blocker", page.text)

    def test_the_victims_of_one_culprit_make_one_finding(self):
        page = self.page(report_scenes.inversion(), charts=False)
        self.assertEqual([tag["data-caption"] for _, tag in page.tags if "finding" in tag.get("class", "").split()],
                         ["servo (11)"])

    def test_no_card_repeats_a_finding(self):
        text = self.page(report_scenes.inversion(), charts=False).text
        cards = text[text.index("At a glance"):text.index("Worst stretches")]
        self.assertEqual(re.findall("(?m)^(?:Longest|Most) .*", cards),
                         ["Longest real-time run", "Most real-time runtime"])

    def test_they_are_those_of_explain_and_each_exports_its_own_stall(self):
        shutil.copy(FIXTURES / "realtime/planted.dat", self.tmp / "it's $HOME.dat")
        for trace in self.tmp / "it's $HOME.dat", FIXTURES / "arm64/mixed.dat":
            text = self.page(trace, charts=False).text
            headlines = re.findall(r"(?m)^\S.*, from [\d.]+ s: .*", self.ftally("explain", trace).out)
            commands = re.findall("(?m)^ftally (export .*)", text)
            self.assertEqual(len(commands), len(headlines))
            self.assertGreater(len(commands), 0)
            for number, (command, headline) in enumerate(zip(map(shlex.split, commands), headlines), 1):
                self.assertIn(headline, text)
                self.assertEqual(self.ftally("explain", *command[1:-2]).out.split("\n")[0], headline)
                self.ftally(*command, cwd=self.tmp)
                self.assertIn(headline.encode(), (self.tmp / f"stall-{number}.pftrace").read_bytes())

    def test_a_name_from_the_trace_cannot_reach_the_shell(self):
        text = self.page(requests("a'; $(reboot) \\ `x`"), charts=False).text
        words = shlex.split(re.search("(?m)^ftally (export .*)", text)[1])
        self.assertIn("name=a* *(reboot) * *x*", words)
        self.assertIn("spent 60.00 ms", self.ftally("explain", *words[1:-2]).out)

    def test_the_command_repeats_the_options_that_it_needs(self):
        text = self.page(report_scenes.late_loop(), "--deadline", "serv?=5ms", "-I", "10ms", charts=False).text
        self.assertRegex(text, r"ftally export \S+ --deadline 'serv\?=5ms' --of periodic")

    def test_a_span_shows_its_steps_and_where_their_time_went(self):
        rows = self.page(requests(), charts=False).rows
        first = rows.index(["Step", "Time", "Where it went", "Main cause"]) + 1
        self.assertEqual(rows[first:first + 5], [
            ["parse, 2 times", "10.00 ms", "", "100% worker (20) running"],
            ["lookup", "45.00 ms", "", "89% janitor (30) running"],
            ["cache", "42.00 ms", "", "95% janitor (30) running"],
            ["sweep, in janitor (30)", "40.00 ms", "", "100% janitor (30) running"],
            ["outside these steps", "5.000 ms", "", "100% worker (20) running"]])
        self.assertEqual([tag["style"] for name, tag in self.page(requests(), charts=False).tags
                          if name == "tr" and "style" in tag], [f"--depth:{depth}" for depth in (0, 0, 1, 2, 0)])

    def test_many_small_steps_are_shown_too(self):
        for name, expected in [("frame {}", ["frame *, 60 times", "60.00 ms"]),
                               ("step{}of60", ["step0of60", "1.000 ms"])]:
            trace, worker = requests(), Task(20, "worker")
            trace.switch(2 * S, IDLE, worker)
            trace.marker(2 * S, worker, "B|20|request")
            for number in range(60):
                trace.marker((2000 + number) * MS + 1, worker, "B|20|" + name.format(number))
                trace.marker((2001 + number) * MS + 1, worker, "E|20")
            trace.marker(2070 * MS, worker, "E|20")
            trace.switch(2080 * MS, worker, IDLE)
            self.assertIn(expected, [row[:2] for row in self.page(trace, charts=False).rows])

    def test_stalls_at_one_time_keep_their_own_threads_and_causes(self):
        rows = self.page(report_scenes.twins(), charts=False).rows
        self.assertEqual([(row[-2], row[-1]) for row in rows if row[:2] == ["1.010000000 s", "40.00 ms"]][-2:],
                         [("a", "100% preempted by b (11)"), ("d", "100% preempted by c (12)")])

    def test_an_async_span_in_a_list_has_its_cause(self):
        trace, app = Trace(), Task(7, "app")
        run(trace, app, S, 30 * MS)
        trace.marker(S + MS, app, "S|7|load|1")
        trace.marker(S + 21 * MS, app, "F|7|load|1")
        self.assertIn(["1.001000000 s", "20.00 ms", "load", "0", "7", "app", "100% app (7) running"],
                      self.page(trace, charts=False).rows)

    def test_the_idle_task_takes_no_cpu(self):
        trace, worker = Trace(), Task(7, "worker")
        trace.switch(S, IDLE, worker)
        trace.switch(1010 * MS, worker, Task(8, "hog"), state="R")
        trace.switch(1020 * MS, Task(8, "hog"), IDLE)
        trace.switch(1020 * MS + 100_000, IDLE, worker)
        trace.switch(1030 * MS, worker, IDLE)
        self.assertIn("swapper", self.ftally("states", "--total", "--by", "by_comm", "--where", "state=preempted",
                                             trace.save(self.tmp / "plain.dat")).out)
        page = self.page(trace, charts=False)
        self.assertIn(["worker", "hog", "10.00 ms", "33.333%"], page.rows)
        self.assertNotIn("swapper", str([row[:2] for row in page.rows]))

    def test_lists_have_words_for_headings_and_the_units_of_the_charts(self):
        page = self.page(FIXTURES / "arm64/mixed.dat", charts=False)
        self.assertEqual([text for text in re.findall("<th.*?>(.*?)</th>", (self.tmp / "out/report.html").read_text()
                                                      .split("<script")[0]) if "_" in text or text.islower()], [])
        trace = report_scenes.stall()
        trace.block(10500 * MS, "issue", 0, 6144)
        trace.block(10501 * MS, "complete", 0, 6144)
        page = self.page(trace, charts=False)
        self.assertIn(["0", "1155 MHz", "2", "1.000 s", "100.000%"], page.rows)
        self.assertIn("3 MiB", [cell for row in page.rows for cell in row])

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

    def test_it_says_only_once_what_is_missing(self):
        trace = Trace()
        trace.tick(S)
        trace.lock(2 * S, Task(7, "writer"), wait=30 * MS)
        self.assertIn("For 30.00 ms the cause is unknown. The recording has no switches; record",
                      self.page(trace, charts=False).text)
        self.assertIn("For 30.00 ms the cause is unknown (no switches were recorded).",
                      self.ftally("explain", "--of", "locks", self.tmp / "trace.dat").out)

    def test_the_summary_sheet_starts_with_them(self):
        rows = [list(row.values()) for row in self.workbook(report_scenes.inversion()).sheets["summary"] if row]
        self.assertEqual(rows[3][0], "A long wait")
        self.assertIn("a priority inversion", rows[3][1])
        self.assertEqual(rows[4][1:], ["preempted by encoder (13)", 40, "█" * 16 + " 80%"])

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
