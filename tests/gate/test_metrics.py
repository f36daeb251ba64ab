"""What `metrics` measures, its file, and names in every format of the gate."""
import json
import re
from xml.etree import ElementTree

from gate_support import GATE, GateCase, from_csv, metrics_text, result_rows, stored_rows, to_csv
from support import FIXTURES
from tracegen import IDLE, MS, S, US, Task, Trace

MOTOR = Task(301, "motor", 19)
AWKWARD = ["=SUM(A1:A9)", 'ctl,"loop"', "a;b", "'quoted", "007", "1-2", "1e5", "TRUE", "Sept 5", " edge ", "back\\x41",
           "caf\u00e9",
           "bad\udcff", "<b>&amp;]]>", "a|b`c", "@all *x*", "two\nlines", "\x1b[31m"]


def run_for(trace, task, start, length, cpu=0):
    trace.switch(start, IDLE, task, cpu)
    trace.switch(start + length, task, IDLE, cpu)


def two_seconds():
    trace = Trace()
    trace.tick(10 * S)
    trace.tick(12 * S)
    return trace


class MetricsCase(GateCase):
    def measure(self, trace, *args):
        path = self.save(trace) if isinstance(trace, Trace) else trace
        return {(metric, subject): (float(value), unit)
                for metric, subject, value, unit in from_csv(self.ftally("metrics", path, *args).out)[1:]}

    def awkward(self, name="trace.dat", length=12345678):
        trace = two_seconds()
        for index, comm in enumerate(AWKWARD):
            run_for(trace, Task(400 + index, comm, 9), 10 * S + index * 100 * MS, length)
        return self.save(trace, name)


class Measuring(MetricsCase):
    def test_every_metric(self):
        trace = two_seconds()
        for start, length, delay in (10050 * MS, 80 * MS, 100 * US), (11000 * MS, 20 * MS, 300 * US):
            trace.wake(start - delay, MOTOR)
            run_for(trace, MOTOR, start, length)
            trace.lock(start + 3 * MS, MOTOR, wait=delay * 10)
            trace.unlock(start + 3 * MS + length // 10, MOTOR)
            trace.contend(start + 12 * MS, start + 12 * MS + delay, MOTOR, 0x1000, 32)
            trace.block(start, "issue", 64, 8)
            trace.block(start + delay * 2, "complete", 64, 8)
            trace.marker(start + MS, MOTOR, "B|301|step")
            trace.marker(start + MS + length // 2, MOTOR, "E|301")
        trace.frequency(10 * S + 400 * MS, 0, 600000)
        trace.frequency(10 * S + 800 * MS, 0, 1000000)
        found = self.measure(trace)
        for key, expected in {("wakeups.latency_p99", "motor"): 300 * US, ("locks.wait_p99", "subvol"): 3 * MS,
                              ("spans.span_p99", "step"): 40 * MS}.items():
            self.assertAlmostEqual(found.pop(key)[0], expected, delta=expected / 100)
        tables = "rt wakeups locks contention freq io spans".split()
        self.assertEqual({key: value for key, value in found.items() if key[0].partition(".")[0] in tables}, {
            ("io.requests", "dev8-0/write"): (1, "1/s"), ("spans.span_max", "step"): (40 * MS, "ns"),
            ("rt.runtime", "motor"): (50, "ms/s"), ("rt.runtime_peak", "motor"): (50 * MS, "ns"),
            ("wakeups.latency_max", "motor"): (300 * US, "ns"),
            ("locks.wait", "subvol"): (2, "ms/s"), ("locks.wait_peak", "subvol"): (3 * MS, "ns"),
            ("locks.wait_mean", "subvol"): (2 * MS, "ns"), ("locks.wait_max", "subvol"): (3 * MS, "ns"),
            ("locks.acquires", "subvol"): (1, "1/s"), ("locks.hold", "subvol"): (5, "ms/s"),
            ("locks.hold_mean", "subvol"): (5 * MS, "ns"), ("locks.hold_max", "subvol"): (8 * MS, "ns"),
            ("contention.wait_mean", "mutex"): (200 * US, "ns"), ("contention.wait_max", "mutex"): (300 * US, "ns"),
            ("io.service_max", "dev8-0/write"): (600 * US, "ns"),
            ("freq.mean", "cpu0"): (900000, "kHz"), ("freq.residency", "cpu0/600000"): (25, "%"),
            ("freq.residency", "cpu0/1000000"): (75, "%"),
            ("io.bytes", "dev8-0/write"): (4096, "B/s"), ("io.service_mean", "dev8-0/write"): (400 * US, "ns"),
            ("spans.calls", "step"): (1, "1/s"), ("spans.span_mean", "step"): (25 * MS, "ns")})
        self.assertEqual([found["meta." + name, ""] for name in ("version", "interval", "window", "lost")],
                         [(4, ""), (100 * MS, "ns"), (2 * S, "ns"), (0, "%")])
        narrow = self.measure(trace, "--from", "11", "--interval", "5ms")
        self.assertEqual((narrow["rt.runtime", "motor"][0], narrow["rt.runtime_peak", "motor"][0]), (20, 5 * MS))

    def test_sums_are_per_second_of_known_time(self):
        trace = two_seconds()
        run_for(trace, MOTOR, 10 * S, 300 * MS, cpu=0)
        run_for(trace, Task(302, "fan", 19), 10 * S, 300 * MS, cpu=1)
        trace.block(10 * S, "issue", 0, 3)
        trace.tick(11 * S, cpu=1)
        trace.lose(11 * S + 1, cpu=1)
        run_for(trace, Task(9, "sh"), 11500 * MS, MS, cpu=1)
        found = self.measure(trace)
        self.assertEqual([found[key][0] for key in [("meta.lost", ""), ("meta.known", "rt"), ("rt.runtime", "motor"),
                                                    ("rt.runtime", "fan"), ("io.bytes", "dev8-0/write")]],
                         [25, 75, 150, 200, 1024])
        self.assertNotIn(("meta.known", "io.service"), found)

    def test_a_task_that_leaves_a_cpu_as_it_goes_offline(self):
        trace = two_seconds()
        trace.switch(10 * S, IDLE, MOTOR, 1)
        trace.switch(11 * S, MOTOR, Task(20, "migration/1", 0), 1)
        run_for(trace, MOTOR, 11 * S, S, cpu=0)
        self.assertEqual(self.measure(trace)["rt.runtime", "motor"][0], 1000)

    def test_a_wait_from_before_the_recording_does_not_thin_the_rates(self):
        trace = two_seconds()
        trace.lock(10500 * MS, MOTOR, wait=8 * S)
        trace.unlock(10600 * MS, MOTOR)
        found = self.measure(trace)
        self.assertEqual([found["locks." + name, "subvol"][0] for name in ("wait", "hold", "acquires", "wait_max")],
                         [250, 50, 0.5, 8 * S])

    def test_a_cpu_that_no_switch_explains_cannot_pass(self):
        trace = two_seconds()
        run_for(trace, MOTOR, 10 * S, 300 * MS)
        trace.tick(11 * S, cpu=1)
        self.assertIn("unknown to the rt table",
                      self.ftally("check", self.save(trace), "--limit", "rt.runtime <= 1s/s", status=3).err)

    def test_a_loss_at_an_unknown_time_cannot_pass(self):
        trace = two_seconds()
        run_for(trace, MOTOR, 10 * S, 300 * MS)
        trace.stats(0, commit_overrun=5)
        args = "check", self.write("run.csv",
                                   self.ftally("metrics", self.save(trace)).out), "--limit", "rt.runtime <= 1s/s"
        self.assertIn("nothing says when", self.ftally(*args, status=3).err)
        self.ftally(*args, "--max-lost", "100%")

    def test_tasks_of_one_name_and_numbered_workers_are_one_subject(self):
        trace = two_seconds()
        for cpu, comm in enumerate(["motor", "motor", "kworker/u8:3", "kworker/1:0H", "binder:412_2"]):
            trace.wake(10 * S, Task(400 + cpu, comm, 9), cpu)
            run_for(trace, Task(400 + cpu, comm, 9), 10 * S + (cpu + 1) * MS, 60 * MS, cpu)
        found = self.measure(trace)
        self.assertEqual({subject: value for (metric, subject), (value, _) in found.items() if metric == "rt.runtime"},
                         {"motor": 60, "kworker/*": 60, "binder:*": 30})
        self.assertEqual((found["rt.runtime_peak", "kworker/*"][0], found["wakeups.latency_max", "kworker/*"][0]),
                         (120 * MS, 4 * MS))

    def test_a_trace_with_no_table(self):
        self.refused("metrics", self.save(two_seconds()), saying=["no metric", "sched_switch"])

    def test_the_stored_runs_are_what_their_traces_give(self):
        stored = [row for row in from_csv((GATE / "base" / "1.csv").read_text())
                  if row[0] not in ("meta.version", "meta.checksum")]
        now = from_csv(self.ftally("metrics", GATE / "base-1.dat").out)
        names = {row[0] for row in stored} - {"meta.known"}
        self.assertEqual([row for row in now if row[0] in names or row in stored], stored)

    def test_threads_change_nothing(self):
        self.assertEqual(*(self.ftally("metrics", FIXTURES / "arm64" / "mixed.dat", "-j", jobs).out for jobs in (1, 3)))


class Files(MetricsCase):
    def test_every_version_opens_whole(self):
        for version in "v1", "v2", "v3", "v4":
            with self.subTest(version):
                stored = (GATE / version / "metrics.csv").read_text()
                done = self.ftally("metrics", GATE / version / "metrics.csv")
                self.assertEqual(stored_rows(done.out), stored_rows(stored))
                self.assertEqual(self.ftally("metrics", self.write("again.csv", done.out)).out, done.out)
        self.assertEqual(done.out, stored)

    def test_an_old_file_that_lost_events_gets_its_warning_back(self):
        result = self.check(self.run_file({("rt.runtime", "motor"): 5}, lost=2.5), "rt.runtime <= 1s/s")
        self.assertRegex(result["warnings"][0], "lost events in 2.500% of its time")

    def test_files_compare_as_their_traces_do(self):
        traces = self.awkward("a.dat"), self.awkward("b.dat", 23456789)
        files = [self.write(trace.stem + ".csv", self.ftally("metrics", trace).out) for trace in traces]
        results = [result_rows(self.ftally("compare", base, "--vs", new, "--limit", "rt.runtime <= +5%", "--format",
                                           "csv", status=1).out)
                   for base, new in (traces, files, (files[0], traces[1]))]
        self.assertEqual(results[1:], results[:2])
        self.assertEqual(sum("broken" in row for row in results[0]), len(AWKWARD))

    def test_no_warning_speaks_of_an_option_that_nobody_gave(self):
        trace = two_seconds()
        trace.wake(10 * S, Task(9, "sh"))
        run_for(trace, Task(9, "sh"), 10 * S + MS, 5 * MS)
        self.assertEqual(self.ftally("metrics", self.save(trace)).err, "")

    def test_names_that_a_spreadsheet_would_convert_are_guarded(self):
        subjects = {subject for metric, subject in self.measure(self.awkward()) if metric == "rt.runtime"}
        self.assertLess({"'=SUM(A1:A9)", "''quoted", "'007", "'1-2", "'1e5", "'TRUE", "'Sept 5", "\\x20edge\\x20",
                         "a;b"}, subjects)

    def test_no_value_looks_like_grouped_thousands(self):
        self.assertIn("rt.runtime,a;b,1.2340,ms/s",
                      self.ftally("metrics", self.awkward(length=2468000)).out.replace('"', ""))

    def test_as_spreadsheets_save_it(self):
        clean = self.ftally("metrics", self.awkward()).out
        rows = from_csv(clean)

        def with_values(change):
            return [rows[0]] + [[metric, subject, change(value), unit] for metric, subject, value, unit in rows[1:]]
        commas = with_values(lambda value: value.replace(".", ","))
        for name, content in {
                "european": to_csv(commas, delimiter=";", lineterminator="\r\n").encode("utf-8-sig"),
                "quoted commas": to_csv(commas),
                "windows": to_csv(rows, lineterminator="\r\n").encode("cp1252"),
                "unicode text": to_csv(rows, delimiter="\t").encode("utf-16"),
                "old mac": to_csv(rows, lineterminator="\r", quoting=1),
                "titled": "sep=;\nRun 5;;;\n" + to_csv(commas, delimiter=";") + ";;;\n\n",
                "rearranged": to_csv([row[::-1] + ["note"] for row in rows[:1] + sorted(rows[1:])]),
                "grouped": to_csv(with_values(lambda value: f"{float(value):,.6f}")),
                "spaced": to_csv(with_values(lambda value: f"{float(value):,.6f}".replace(",", "\u202f")
                                             .replace(".", ",")), delimiter=";"),
                "scientific": to_csv(with_values(lambda value: f"{float(value):.10E}")),
                "apostrophes eaten": re.sub(r",'(?!')", ",", clean)}.items():
            with self.subTest(name):
                done = self.ftally("metrics", self.write("saved", content))
                self.assertEqual((done.out, done.err), (clean, ""))

    def test_what_a_spreadsheet_changed_is_named(self):
        clean = self.ftally("metrics", self.awkward()).out
        for old, new, saying in (("'1-2", "02-Jan", "date"), ("''quoted", "'quoted", "name"),
                                 ("6.172839", "6.17", "rounded"), ("6.172839", "6.172.839", "decimal mark")):
            changed = clean.replace(old, new)
            self.assertIn(saying, self.ftally("metrics", self.write("edited.csv", changed), status=2
                                              if new.count(".") > 1 else 0).err)
            self.refused("metrics", self.write("saved.csv", to_csv(from_csv(changed), delimiter=";")),
                         saying=[saying, "saved.csv"])

    def test_an_unfinished_stretch_cannot_be_dropped_unnoticed(self):
        lines = (GATE / "v3/metrics.csv").read_text().splitlines(keepends=True)
        for row in "meta.unfinished,", "meta.with_unfinished,":
            kept = "".join(line for line in lines if not line.startswith(row))
            self.assertIn("a row added or removed", self.ftally("metrics", self.write("edited.csv", kept)).err)

    def test_bad_files(self):
        good = metrics_text({("rt.runtime", "motor"): 12.5})
        for content, saying in [(good.replace("version,,1", "version,,5"), "version is 5"),
                                (good.replace("12.5", "12,5"), ["line 8", "more cells"]),
                                (good.replace("12.5", "#NAME?"), ["line 8", "#NAME?"]),
                                (good.replace("12.5", "-1"), "zero or more"),
                                (good.replace("12.5", ""), "line 8"),
                                (good.replace("ms/s", "ms"), "'ms' is not a unit"),
                                (good.replace("motor", '"motor'), "never closed"), (good + good, "second header"),
                                (good + "rt.runtime,motor,1,ms/s\n", "two rows"),
                                (good + "io.bytes,x,1,B/s\n", "meta.known"),
                                (good.replace("meta.lost,,0,%\n", ""), "meta.lost"),
                                (good.replace("rt.runtime", "rt.run"), "not a metric"),
                                (good[:good.index("12.5") + 10], "cut short"), ("start_ns,length_ns\n1,2\n", "header"),
                                ("", "header"),
                                (good.replace(",", "\t").replace("12.5", "12.500"), "thousands")]:
            with self.subTest(saying):
                self.refused("metrics", self.write("bad.csv", content), saying=saying)
        self.refused("metrics", self.write("run.xlsx", "PK"), saying="save the metrics as CSV")


class Formats(MetricsCase):
    SHOWN = {"back\\x41": "back\\x5cx41", "bad\udcff": "bad\\xff", "two\nlines": "two\\x0alines",
             "\x1b[31m": "\\x1b[31m"}

    def shown(self, format):
        self.names = sorted(self.SHOWN.get(name, name) for name in AWKWARD)
        return self.ftally("check", self.awkward(), "--limit", "rt.runtime <= 1ms/s", "--limit",
                           "rt.runtime[<&`\n] <= 1ms/s", "--format", format, status=1).out

    def test_json(self):
        result = json.loads(self.shown("json"))
        self.assertEqual(sorted(row["subject"] for row in result["rows"]), self.names)
        self.assertEqual({(row["new"], row["unit"], row["base"]) for row in result["rows"]}, {(6.172839, "ms/s", None)})

    def test_csv(self):
        subjects = [row[1] for row in result_rows(self.shown("csv"))]
        self.assertEqual(sorted(subjects), sorted("'" + name if name[0] in "=+-@'" else name for name in self.names))

    def test_junit(self):
        suite = ElementTree.fromstring(self.shown("junit")).find("testsuite")
        self.assertEqual(sorted(case.get("name") for case in suite.findall("testcase[failure]")), self.names)
        self.assertEqual([int(suite.get(name)) for name in ("tests", "failures", "errors")],
                         [len(AWKWARD) + 1, len(AWKWARD), 1])
        self.assertIn("[<&`\\x0a]", suite.find("testcase/error").get("message"))

    def test_markdown(self):
        rows = [re.split(r"(?<!\\)\|", line) for line in self.shown("markdown").splitlines()
                if line.startswith("| **broken")]
        spans = [re.fullmatch(r" (`+)( ?)(.*)\2\1 ", row[3]) for row in rows]
        self.assertEqual(sorted(span[3].replace("\\|", "|") for span in spans), self.names)
        self.assertTrue(all(span[1] not in span[3] for span in spans))

    def test_table(self):
        text = self.shown("table")
        lines = [line for line in text.splitlines() if line.startswith("broken")]
        self.assertEqual((len(lines), len({line.index("6.173 ms/s") for line in lines})), (len(AWKWARD), 1))
        self.assertNotIn("\x1b", text)

    def test_noise_and_unchanged_rows_fold_away(self):
        def verdicts(*flags):
            text = self.ftally("compare", GATE / "base", "--vs", GATE / "slow", *flags, status=1).out
            return re.findall(r"^(\w+) +\w+\.\w+ ", text, re.M), text
        (whole, _), (with_noise, _), (folded, text) = verdicts("--unchanged"), verdicts("--noise"), verdicts()
        self.assertEqual(with_noise, [verdict for verdict in whole if verdict != "unchanged"])
        self.assertEqual(folded, [verdict for verdict in with_noise if verdict != "noise"])
        self.assertRegex(text, f"{whole.count('noise')} rows of noise .* {whole.count('unchanged')} unchanged rows")

    def test_html(self):
        page = self.shown("html")
        self.assertIn("=SUM(A1:A9)", page)
        self.assertNotIn("<b>&amp;]]>", page)
