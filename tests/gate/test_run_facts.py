"""What the gate knows of a run beside its metrics: its machine, its warnings, and what it had enabled."""
from gate_support import GateCase, from_csv
from report_files import Page, Workbook
from support import FIXTURES
from tracegen import IDLE, MS, S, US, Task, Trace, container
from tracegen.text import as_text

MOTOR, APP = Task(301, "motor", 19), Task(9, "app")
MUTEX = 32


class RunsCase(GateCase):
    def trace(self, task=MOTOR, busy=100 * MS, is_ours=False, **options):
        """One second, in which TASK runs once. With IS_OURS, it says that all its formats were enabled."""
        trace = Trace(**options)
        trace.start = (1 + 2 * next(self.serial)) * S
        trace.wake(trace.start, task)
        trace.switch(trace.start + 10 * US, IDLE, task)
        trace.switch(trace.start + 10 * US + busy, task, IDLE)
        trace.tick(trace.start + S)
        if is_ours:
            trace.options.append((container.VERSION, b"ftally-record 0.1.0\0"))
        return trace

    def stored(self, path):
        return self.write(path.stem + ".csv", self.ftally("metrics", path).out)


class NormalTasks(RunsCase):
    def side(self, task, milliseconds):
        return [self.save(self.trace(task, milliseconds * MS + run * 100 * US)) for run in range(7)]

    def test_their_cpu_time_is_gated(self):
        row = self.compare(self.side(APP, 200), self.side(APP, 600), status=1)["rows"][0]
        self.assertEqual([row[name] for name in ("verdict", "metric", "subject", "base", "new")],
                         ["worse", "states.running", "app", 200.3, 600.3])

    def test_its_floor(self):
        base = self.side(APP, 20)
        self.compare(base, self.side(APP, 30))
        self.compare(base, self.side(APP, 31), status=1)

    def test_real_time_counts_only_as_such(self):
        result = self.compare(self.side(MOTOR, 200), self.side(MOTOR, 600), status=1)
        self.assertNotIn(("states.running", "motor"), result["by"])


class Enabled(RunsCase):
    def runs_with_waits(self, waits, is_ours):
        traces = [self.trace(is_ours=is_ours) for _ in waits]
        for trace, wait in zip(traces, waits):
            if wait:
                trace.contend(trace.start + MS, trace.start + MS + wait, MOTOR, 0x1000, MUTEX)
        return [self.save(trace) for trace in traces]

    def test_contention_that_never_happened_in_some_runs(self):
        runs = self.runs_with_waits([US] * 4 + [0, US, 0, 0], is_ours=True)
        for each in runs, [self.stored(run) for run in runs]:
            self.assertEqual(self.compare(each[:4], each[4:])["warnings"], [])
        self.check(runs[-1], "contention.wait_mean <= 1ms")

    def test_a_recording_that_cannot_tell_what_was_enabled(self):
        runs = self.runs_with_waits([US] * 4 + [0, US, 0, 0], is_ours=False)
        self.assertIn("only some runs give the contention", self.compare(runs[:4], runs[4:], status=3)["why"])
        self.check(runs[-1], "contention.wait_mean <= 1ms", status=3)

    def test_a_run_in_which_no_request_completed(self):
        traces = [self.trace(is_ours=True) for _ in range(8)]
        for trace in traces:
            trace.block(trace.start + S - 100 * US, "issue", 64, 8)
            if trace is not traces[2]:
                trace.block(trace.start + S - 50 * US, "complete", 64, 8)
        runs = [self.save(trace) for trace in traces]
        self.compare(runs[:4], runs[4:])
        # Its one request may have hung, so this is not an event that never happened.
        self.check(runs[2], "io.service_mean <= 1ms", status=3)

    def test_a_wait_that_began_is_not_nothing(self):
        trace = self.trace(is_ours=True)
        trace.contend(trace.start + MS, None, MOTOR, 0x1000, MUTEX)
        self.check(self.save(trace), "contention.wait_mean <= 1ms", status=3)


class EveryFormat(RunsCase):
    def texts(self, *args, status=0):
        """What each format shows, as plain text."""
        for format in "table", "markdown", "csv", "json", "junit", "html":
            text = self.ftally(*args, "--format", format, status=status).out
            yield format, Page(text).text if format == "html" else text
        if "no libxlsxwriter" not in self.ftally("check", "--format", "xlsx", status=2).err:
            self.ftally(*args, "--format", "xlsx", "-o", self.tmp / "result.xlsx", status=status)
            yield "xlsx", str(Workbook(self.tmp / "result.xlsx").sheets)

    def test_the_file_keeps_the_machine(self):
        text = self.ftally("metrics", self.save(self.trace(release="6.6.9-rt", cpus=3), long_size=4)).out
        self.assertEqual([row[1] for row in from_csv(text) if row[0] == "meta.machine"],
                         ["kernel=6.6.9-rt", "architecture=armv7l", "cpus=3"])

    def test_a_cpu_with_no_record_counts_where_a_text_states_it(self):
        lines = "".join(line for line in as_text(self.trace()).splitlines(keepends=True) if "[000]" in line)
        for head, cpus in ("", 1), ("cpus=6\n", 6), ("# entries-in-buffer/entries-written: 1/1   #P:8\n", 8):
            self.assertIn(f"meta.machine,cpus={cpus},", self.ftally("metrics", self.write("run.txt", head + lines)).out)

    def test_two_boards(self):
        base = self.stored(self.save(self.trace(release="6.1.1", cpus=4)))
        new = self.save(self.trace(release="6.6.9", cpus=2), long_size=4)
        for command in (("compare", base, "--vs", new, "--limit", "rt.runtime <= +5%"),
                        ("history", base, new, "--unchanged")):
            for format, text in self.texts(*command):
                with self.subTest(command=command[0], format=format):
                    for change in "kernel is 6.1.1.*then 6.6.9", "aarch64.*then armv7l", "CPUs is 4.*then 2":
                        self.assertRegex(text, change)

    def test_one_board_gets_no_warning(self):
        runs = [self.save(self.trace()) for _ in range(2)]
        self.assertEqual(self.compare(runs[:1], runs[1:], "--limit", "rt.runtime <= +5%")["warnings"], [])

    def test_a_loss_and_the_window(self):
        lossy, window = FIXTURES / "odd/lossy.dat", ["--from", "+100ms"]
        stored = self.write("lossy.csv", self.ftally("metrics", lossy, *window).out)
        other = self.write("other.csv", self.ftally("metrics", self.save(self.trace()), *window).out)
        rule = "--limit", "meta.window >= 1ms", "--max-lost", "100%"
        for command in (("check", lossy, *window, *rule), ("check", stored, *rule),
                        ("compare", other, "--vs", stored, *rule, "--ignore", "*"),
                        ("history", other, stored, "--unchanged")):
            for format, text in self.texts(*command):
                with self.subTest(command=command[:2], format=format):
                    self.assertRegex(text, r"lost \d+ events")
                    self.assertIn("--from +100ms", text)
