"""Reports of traces that are too large for one of their CSV files, or for a workbook in memory."""
import re
import resource
import shlex
import zipfile

import report_scenes
from report.content_case import ContentCase
from tracegen import S, Task, Trace


def switch(time, before, after, prio=120, state="S"):
    """BEFORE leaves in STATE and AFTER runs. Each is (comm, pid)."""
    return (f"  {before[0]}-{before[1]} [000] .... {time:.6f}: sched_switch: prev_comm={before[0]} "
            f"prev_pid={before[1]} prev_prio={prio} prev_state={state} ==> next_comm={after[0]} next_pid={after[1]} "
            f"next_prio={prio}\n")


def sleepers(count, times):
    """COUNT tasks run for 1 ms each from 100 s, and sleep. Then the last runs on, with a record at each of TIMES."""
    text = "".join(switch(100 + i / 1000, ("task", 1000 + i), ("task", 1001 + i)) for i in range(count))
    return text + "".join(f"  task-{1000 + count} [000] .... {time}.000000: sched_waking: comm=other pid=7 prio=120 "
                          "target_cpu=001\n" for time in times)


class TooManyRows(ContentCase):
    def assert_only_the_csv_is_missing(self, trace, *options, saying):
        self.refused("states", trace, *options, saying=saying)
        self.report(trace, *options, "--to", "101")
        self.assertTrue((self.tmp / "out/states.csv").exists())
        page = self.page(trace, *options)
        self.assertIn("states.csv is left out", self.said)
        self.assertFalse((self.tmp / "out/states.csv").exists())
        self.assertEqual((self.tmp / "out/counts.csv").read_bytes(), self.ftally("counts", trace, *options).stdout)
        self.assertIn("states.csv is left out", page.text)
        self.assertEqual(list(page.series("states")), ["running"])

    def test_sleeping_tasks_cost_only_their_csv(self):
        # 5,000 tasks for 1,000 s in buckets of 100 ms are 50 million rows.
        trace = self.write("sleepers.txt", sleepers(5000, [1100]))
        self.assert_only_the_csv_is_missing(trace, saying="limit of 40 million rows")
        running = self.workbook(trace).columns("states")["Time of all tasks by state, less sleep (ms)"]["running"]
        self.assertAlmostEqual(sum(running), 1000_000)

    def test_a_table_that_dwarfs_the_trace_is_left_to_its_command(self):
        # 300 tasks for 50 s in buckets of 50 ms are 300,000 rows, from 601 records.
        self.report(report_scenes.sleepers(300, 50), "-I", "50ms")
        self.assertEqual([(self.tmp / "out" / name).exists() for name in ("states.csv", "rt.csv")], [False, True])
        command = re.search("states.csv is left out.* 601 records; this writes it: ftally (.*)", self.said)[1]
        self.ftally(*shlex.split(command), cwd=self.tmp)
        self.assertAlmostEqual((self.tmp / "states.csv").read_text().count("\n"), 300_000, delta=1000)
        self.report(report_scenes.sleepers(300, 50))
        self.assertTrue((self.tmp / "out/states.csv").exists())

    def test_that_command_has_the_tables_own_options_and_no_others(self):
        # 300 spans of 50 s are 300,000 rows too. The pair adds one more span.
        trace = Trace()
        for number in range(300):
            task = Task(100 + number, "w")
            trace.marker(S + number, task, f"B|1|job{number}")
            trace.marker(51 * S + number, task, "E|1")
        trace.tick(2 * S, task=task)
        trace.setprio(3 * S, task, 120, 19, by=task)
        pair = ["--pair", "softirq_raise,sched_pi_setprio"]
        self.report(trace, "-I", "50ms", *pair, "--deadline", "5ms", "-j", "1")
        command = shlex.split(re.search("spans.csv is left out.*this writes it: ftally (.*)", self.said)[1])
        self.assertEqual(command[2:], ["--interval", "50ms", *pair, "-o", "spans.csv"])
        self.ftally(*command, cwd=self.tmp)
        self.assertEqual((self.tmp / "spans.csv").read_text().count(",softirq_raise,"), 21)

    def test_a_row_for_each_cpu_is_kept_however_few_the_records(self):
        self.report(report_scenes.pinned(), "-I", "10us")
        self.assertEqual((self.tmp / "out/freq.csv").read_text().count("\n"), 1 + 4 * 100_000)

    def test_so_they_do_across_a_leap(self):
        # 1,000 tasks for two hours in buckets of 1 s are 7 million rows.
        trace = self.write("leap.txt", sleepers(1000, [102, 7300]))
        self.assert_only_the_csv_is_missing(trace, "-I", "1s", saying="leaps by")
        self.assertIn("its time leaps by 1 hour, from 102.000000", self.said)

    def test_a_chart_that_is_left_out_still_shows_lost_time(self):
        # 5,000 levels for 1,000 s are 50 million rows too.
        def counter(time, name):
            return f"  app-9 [000] .... {time}.000000: tracing_mark_write: C|9|{name}|1\n"

        trace = self.write("levels.txt", "".join(counter(100, f"queue{i}") for i in range(5000)) +
                           counter(1098, "last") + "CPU:0 [LOST 5 EVENTS]\n" + counter(1100, "last"))
        book = self.workbook(trace)
        self.assertIn("levels.csv is left out", self.said)
        self.assertIn("Mean level: Left out", book.notes("levels"))
        self.assertAlmostEqual(sum(book.columns("levels")[None]["lost (ms)"]), 2000)


class ManyFigures(ContentCase):
    def test_every_cell_of_a_streamed_workbook_is_there(self):
        # 20 tasks take turns of 2 s, so 4,000 steps of 50 ms make 80,000 figures.
        tasks = [(f"={i}<_x0041_", 10 + i) for i in range(20)]
        trace = self.write("turns.txt", "".join(switch(100 + 2 * i, tasks[(i - 1) % 20], tasks[i % 20], prio=9)
                                                for i in range(101)))
        book = self.workbook(trace, "-I", "25ms")
        self.assertEqual(book.strings, [])
        self.assertIn("widened from 25.00 ms to 50.00 ms", book.notes("rt"))
        runtimes = book.columns("rt")["Real-time runtime by task (ms)"]
        for turn, (name, _) in enumerate(tasks):
            self.assertEqual(runtimes[name], [50 * (step // 40 % 20 == turn) for step in range(4000)])
        listed = [row["B"] for row in book.sheets["summary"] if row.get("A") == tasks[3][0]]
        self.assertIn(10_000, listed)

    def test_a_temporary_file_that_is_cut_short_fails_the_report(self):
        def files():
            return {path.name: path.read_bytes() for path in (self.tmp / "out").iterdir()}

        # 20 tasks run for 10 s each and exit, so that the CSV files stay smaller than the sheet.
        trace = self.write("turns.txt", "".join(
            switch(100 + 10 * i, (f"task{i}", 10 + i), (f"task{i + 1}", 11 + i), prio=9, state="X") for i in range(21)))
        for interval, is_streamed in ("50ms", True), ("500ms", False):
            self.assertEqual(self.workbook(trace, "-I", interval).strings == [], is_streamed)
            before = files()
            with zipfile.ZipFile(self.tmp / "out/report.xlsx") as book:
                largest_part = max(part.file_size for part in book.infolist())
            for limit in largest_part - 1, largest_part * 4 // 5:
                with self.subTest(interval=interval, limit=limit):
                    self.assertLess(max(map(len, before.values())), limit)
                    self.refused("report", trace, "-I", interval, "-o", self.tmp / "out",
                                 saying=["temporary file", "File too large"],
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
                    self.assertTrue(files() == before)
