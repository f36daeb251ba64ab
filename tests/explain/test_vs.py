"""Why it got slower: explain --vs and --vs-rest, and the gate's "why"."""
import csv
import io
import json
import os
import random
import re
import shutil
import xml.etree.ElementTree as ElementTree
import zipfile
from collections import Counter

from explain_case import EVENTS
from realtime import RealTimeTrace
from support import FIXTURES, WITHOUT, Case
from tracegen import IDLE, MS, S, Task

REGRESS = FIXTURES / "regress"
US = 1000
JANITOR, HOG = Task(30, "janitor"), Task(40, "hog")
# What was planted, as the keys of its part, and the words that have to name it.
PLANTED = {
    "cpu": ({"span": "compress", "cause": "running"}, "in compress, running"),
    "hog": ({"cause": "preempted", "culprit_comm": "indexer"}, "preempted by indexer"),
    "fsync": ({"span": "store"}, "in store"),
    "lock": ({"span": "lookup", "cause": "running", "culprit_comm": "janitor"},
             "in lookup, waiting for janitor, which was running"),
    "quota": ({"cause": "throttled"}, "throttled"),
}


class Server:
    """One run of a server on one CPU. It sums what it writes, by (span, cause, culprit)."""
    count = 0

    def __init__(self, worker="worker", wakings=True):
        Server.count += 1
        self.trace, self.worker, self.wakings = RealTimeTrace(), Task(20, worker), wakings
        for path, fields in EVENTS.items():
            self.trace.define(path, fields)
        self.now, self.requests, self.times = S * Server.count, 0, Counter()
        self.trace.switch(self.now, JANITOR, IDLE)

    def mark(self, text):
        self.trace.marker(self.now, self.worker, text)

    def work(self, span, length):
        self.now += length
        self.times[span, "running", self.worker.comm] += length

    def away(self, span, length, other, cause):
        """OTHER has the CPU, while the worker either waits for it or is preempted."""
        if cause == "running":
            self.trace.switch(self.now, self.worker, other)
            if self.wakings:
                self.trace.waking(self.now + length, self.worker, other)
        else:
            self.trace.switch(self.now, self.worker, other, state="R")
        self.now += length
        self.trace.switch(self.now, other, self.worker)
        self.times[span, cause, other.comm] += length

    def request(self, parse=500 * US, wait=100 * US, hog=0, name="request", hog_task=HOG, calls=()):
        self.now += MS
        self.trace.switch(self.now, IDLE, self.worker)
        self.mark(f"B|20|{name}")
        self.work(name, 10 * US)
        self.mark("B|20|parse")
        for number in calls:
            self.trace.event(self.now, "sys_enter", self.worker, id=number)
            self.work("parse", 200 * US)
            self.trace.event(self.now, "sys_exit", self.worker, id=number, ret=0)
        self.work("parse", parse)
        if hog:
            self.away("parse", hog, hog_task, "preempted")
            self.work("parse", US)
        self.mark("E|20")
        self.mark("B|20|lookup")
        self.work("lookup", 10 * US)
        self.away("lookup", wait, JANITOR, "running")
        self.work("lookup", 10 * US)
        self.mark("E|20")
        self.mark("E|20")
        self.trace.switch(self.now + 1, self.worker, IDLE)
        self.requests += 1


class Runs(Case):
    def side(self, name, /, runs=5, seed=0, noise=0.02, requests=12, server=None, **lengths):
        """Writes the runs to a folder, and returns them. Each run and each step is off by up to NOISE."""
        chance, servers = random.Random(f"{name}{seed}"), []
        shutil.rmtree(self.tmp / name, ignore_errors=True)
        (self.tmp / name).mkdir()
        for run in range(runs):
            servers.append(Server(**server or {}))
            drift = 1 + chance.uniform(-noise, noise)
            for _ in range(requests + (chance.randrange(4) if noise else 0)):
                servers[-1].request(**{
                    step: round(length * drift * (1 + chance.uniform(-noise, noise))) if isinstance(length, int)
                    else length for step, length in {"parse": 500 * US, "wait": 100 * US, **lengths}.items()})
            servers[-1].trace.save(self.tmp / name / f"{run}.dat")
        return servers

    def ftally(self, *args, **options):
        return super().ftally(*args, cwd=self.tmp, **options)

    def versus(self, *args, base="base", new="new"):
        return self.ftally("explain", base, "--vs", new, *args).out

    def parts(self, *args, base="base", new="new"):
        return self.rows("explain", base, "--vs", new, "--format", "csv", *args)

    def why(self, *args, base="base", new="new"):
        return json.loads(self.ftally("compare", base, "--vs", new, "--format", "json", *args, status=1).out)["why"]

    def stored(self, side):
        name = f"{os.path.basename(side)}-metrics"
        self.ftally("metrics", side, "-o", f"{name}/")
        return name


class Recordings(Runs):
    def test_the_planted_cause_has_most_of_the_rise_and_the_first_sentence_names_it(self):
        baseline = self.stored(REGRESS / "base")
        for name, (keys, words) in PLANTED.items():
            files = self.stored(REGRESS / name)
            said = []
            for base, new in (REGRESS / "base", REGRESS / name), (baseline, REGRESS / name), (baseline, files):
                with self.subTest(name, base=base, new=new):
                    rows = self.parts("--of", "spans", "--where", "name=request", "--by", ",".join(keys),
                                      base=base, new=new)
                    self.assertEqual({key: rows[0][key] for key in keys}, keys)
                    self.assertGreater(rows[0]["change_ns"], 0.7 * sum(row["change_ns"] for row in rows))
                    self.assertEqual(rows[0]["verdict"], "higher")
                    said.append(self.why(base=base, new=new))
                    self.assertRegex(said[-1][0], f"^request takes .* is spent .*{words}")
                    self.assertRegex(self.versus(base=base, new=new), f"^request takes .* is spent .*{words}")
            self.assertEqual(said[1:], said[:2])
            self.assertLess(max(path.stat().st_size for path in (self.tmp / files).iterdir()), 64 << 10)

    def test_the_parts_add_up_to_the_means_of_the_spans_table(self):
        rows = self.parts("--of", "spans", base=REGRESS / "base", new=REGRESS / "quota")
        for side, column in ("base", "base_ns"), ("quota", "new_ns"):
            spans = self.rows("spans", "--total", *sorted((REGRESS / side).iterdir()))
            for name in "request", "e2e", "store":
                time, calls = (sum(row[value] for row in spans if row["name"] == name)
                               for value in ("span_ns", "calls"))
                self.assertEqual(sum(row[column] for row in rows if row["subject"] == name), int(time / calls + 0.5))

    def test_what_else_differs(self):
        self.assertIn("Also: the task indexer is new", self.versus(base=REGRESS / "base", new=REGRESS / "hog"))
        self.assertRegex(self.versus(base=REGRESS / "base", new=REGRESS / "fsync"),
                         "Also: the rate of dev254-0/flush requests rose from 0/s")

    def test_cpu_time_is_split_by_span(self):
        rows = self.parts("--of", "rt", "--where", "comm=worker", base=REGRESS / "base", new=REGRESS / "cpu")
        self.assertEqual(list(rows[0])[:5], ["table", "subject", "span", "activity", "symbol"])
        self.assertEqual((rows[0]["table"], rows[0]["span"], rows[0]["verdict"]), ("rt", "compress", "higher"))
        # 60 requests in about a second, each 1.5 ms longer.
        self.assertAlmostEqual(rows[0]["change_ns"] / MS, 90, delta=5)

    def test_threads_and_chunks_change_nothing(self):
        command = "explain", REGRESS / "base", "--vs", REGRESS / "lock", "--of", "spans", "--format", "csv"
        self.assertEqual(self.ftally(*command, "-j", 1).out,
                         self.ftally(*command, "-j", 7, env={**os.environ, "FTALLY_SPILL_EARLY": "1"}).out)

    def test_every_format_but_csv_says_why(self):
        command = "compare", REGRESS / "base", "--vs", REGRESS / "lock", "--format"
        for name in "table", "markdown", "json", "junit", "html":
            self.assertIn("waiting for janitor", self.ftally(*command, name, status=1).out, name)
        self.assertNotIn("waiting for", self.ftally(*command, "csv", status=1).out)
        self.assertRegex(self.ftally(*command, "table", status=1).out.splitlines()[-1], "^fail: ")
        failure = ElementTree.fromstring(self.ftally(*command, "junit", status=1).out).find(".//failure")
        self.assertIn("waiting for janitor", failure.text)
        if "xlsxwriter" not in WITHOUT:
            self.ftally(*command, "xlsx", "-o", "gate.xlsx", status=1)
            with zipfile.ZipFile(self.tmp / "gate.xlsx") as book:
                self.assertTrue(any(b"waiting for janitor" in book.read(name) for name in book.namelist()))

    def test_a_history_says_why_of_a_rise_and_of_a_fall(self):
        builds = [self.stored(REGRESS / "base"), REGRESS / "lock"]
        why = json.loads(self.ftally("history", *builds, "--format", "json").out)["why"]
        self.assertEqual(why[0], f"At {builds[1]}:")
        self.assertRegex(why[1], "^request takes .* up from .* rise is spent in lookup, waiting for janitor")
        why = json.loads(self.ftally("history", *builds[::-1], "--format", "json").out)["why"]
        self.assertRegex(why[1], "^request takes .* down from .* fall is spent in lookup, waiting for janitor")

    def test_an_older_file_has_no_causes_and_the_output_says_so(self):
        old = {"base": FIXTURES / "gate/base", "new": FIXTURES / "gate/slow"}
        self.assertIn("keep no causes", self.why(**old)[0])
        self.assertIn("keep no causes", self.versus(**old))
        self.assertIn("keep no causes", self.why(base=self.stored(old["base"]), new=old["new"])[0])

    def test_a_pipe_gets_its_causes_at_once(self):
        done = self.ftally("compare", REGRESS / "base/1.dat", "--vs", "-", "--limit", "spans.span_mean <= +50%",
                           input=(REGRESS / "lock/1.dat").read_bytes(), status=1)
        self.assertIn("waiting for janitor", done.out)
        self.assertIn("may be noise", done.out)


class Simulation(Runs):
    def assert_exact(self, rows, base, new):
        """Each row is its part's time over all requests of its side, and the rows add up to the means."""
        for column, servers in ("base_ns", base), ("new_ns", new):
            times, requests = sum((run.times for run in servers), Counter()), sum(run.requests for run in servers)
            found = {(row["span"], row["cause"], row["culprit_comm"]): row[column] for row in rows if row[column]}
            self.assertEqual(set(found), set(times))
            for keys, time in times.items():
                self.assertAlmostEqual(found[keys], time / requests, delta=1)
            self.assertEqual(sum(found.values()), int(sum(times.values()) / requests + 0.5))
        self.assertEqual([row["change_ns"] for row in rows],
                         sorted((row["new_ns"] - row["base_ns"] for row in rows), reverse=True))

    def test_parts_add_up_and_only_a_planted_cause_is_named(self):
        plants = [({"wait": 900 * US}, "in lookup, waiting for janitor, which was running"),
                  ({"hog": 700 * US}, "in parse, preempted by hog"), ({"parse": 1200 * US}, "in parse, running")]
        named = 0
        for seed in range(30):
            with self.subTest(seed=seed):
                base, same = self.side("base", seed=seed, noise=0.15), self.side("new", seed=seed, noise=0.15)
                self.assert_exact(self.parts("--of", "spans", "--where", "name=request"), base, same)
                named += "is spent" in self.versus()
                lengths, words = plants[seed % 3]
                new = self.side("new", seed=seed, noise=0.15, **lengths)
                self.assert_exact(self.parts("--of", "spans", "--where", "name=request"), base, new)
                self.assertRegex(self.versus(), f"^request takes .* of the rise is spent {words}\\.\n")
        # The gate's test allows one false alarm in twenty.
        self.assertLessEqual(named, 2)

    def test_verdicts(self):
        self.side("base")
        self.side("new", wait=300 * US, parse=400 * US)
        rows = self.parts("--of", "spans", "--where", "name=request")
        self.assertEqual([(row["span"], row["verdict"]) for row in rows if row["verdict"] != "unchanged"],
                         [("lookup", "higher"), ("parse", "lower")])
        self.assertAlmostEqual(sum(float(row["share_pct"]) for row in rows), 100, delta=0.01)
        self.assertEqual({row["verdict"] for row in self.parts("--of", "spans", base="base/0.dat", new="new/0.dat")},
                         {None})

    def test_one_slow_run_is_noise_and_has_no_culprit(self):
        self.side("base")
        self.side("new")
        self.side("odd", runs=1, hog=5 * MS)
        shutil.move(self.tmp / "odd/0.dat", self.tmp / "new/0.dat")
        self.assertNotIn("hog", self.versus())
        self.assertRegex(self.versus("--of", "spans", "--where", "name=request"), "which noise could explain.\n$")
        self.assertEqual(self.parts("--of", "spans", "--where", "name=request")[0]["verdict"], "noise")

    def test_one_slow_base_run_does_not_hide_a_rise(self):
        self.side("base")
        self.side("new", wait=900 * US)
        self.side("odd", runs=1, hog=20 * MS)
        shutil.move(self.tmp / "odd/0.dat", self.tmp / "base/0.dat")
        why = self.why()
        self.assertRegex(why[0], "^request takes .* up from 6.* us .* waiting for janitor")
        self.assertIn("The figures for request leave out 'base/0.dat'", "\n".join(why))

    def test_a_renamed_thread_is_no_cause(self):
        self.side("base")
        self.side("new", wait=400 * US, server={"worker": "handler"})
        self.assertRegex(self.versus(), "^request takes [^\n]* spent in lookup, waiting for janitor")

    def test_events_that_only_one_side_has_are_no_cause(self):
        self.side("base", wait=2 * MS, server={"wakings": False})
        self.side("new", wait=2 * MS, parse=1500 * US)
        self.assertRegex(self.versus(),
                         "(?s)^request takes [^\n]* spent in parse [^\n]*running.*record both in the same")

    def test_without_wakings_it_says_where_and_what_to_record(self):
        self.side("base", server={"wakings": False})
        self.side("new", wait=900 * US, server={"wakings": False})
        said = self.versus()
        self.assertRegex(said, "^request takes [^\n]* spent in lookup, with an unknown cause")
        self.assertIn("record sched:sched_waking", said)

    def test_a_rise_for_two_reasons_names_both(self):
        self.side("base", noise=0.005)
        self.side("new", noise=0.005, wait=500 * US, hog=400 * US, parse=600 * US)
        self.assertRegex(self.versus("--of", "spans", "--where", "name=request", "--by", "cause,culprit_comm"),
                         "^request [^\n]*for several reasons: 4.% .*(janitor.*; 4.% .*hog|hog.*; 4.% .*janitor)")

    def test_numbered_threads_are_one_culprit(self):
        self.side("base")
        self.side("new", hog=700 * US, hog_task=Task(41, "kworker/3:1"))
        self.assertEqual(self.parts()[0]["culprit_comm"], "kworker/*")

    def test_work_that_moved_to_another_thread_names_both(self):
        self.side("base")
        self.side("new", server={"worker": "helper"})
        said = self.versus("--of", "spans", "--where", "name=parse")
        self.assertRegex(said, r"\+.* running in the thread helper\n")
        self.assertRegex(said, r"-.* running in the thread worker\n")

    def test_system_calls(self):
        self.side("base", calls=(1,))
        self.side("new", calls=(1, 74, 74, 74))
        for base in "base", self.stored("base"):
            said = self.versus(base=base)
            self.assertRegex(said, r"^request [^\n]* in parse, running, in \w+\(\)")
            self.assertRegex(said, r"Also: the rate of \w+\(\) rose from 0/s")

    def test_a_call_that_only_one_side_can_name_is_no_change(self):
        self.side("base", calls=(1, 1, 1))
        self.side("new", calls=(1, 1, 1), parse=1100 * US)
        for path in (self.tmp / self.stored("base")).iterdir():
            text = re.sub(r"(?m)^(meta.checksum,[^,]*,)[^,]*", r"\1", path.read_text())
            named, = re.findall(r"syscalls\|(\w+)", text)[:1]
            path.write_text(re.sub(rf"\|{named}\b", "|write" if named == "syscall_1" else "|syscall_1", text))
        said = self.versus(base="base-metrics")
        self.assertRegex(said, "^request [^\n]* in parse, running\\.")
        self.assertNotIn("()", said)
        self.assertIn("Only some runs have names for their system calls", said)

    def test_an_ignored_subject_is_not_told(self):
        self.side("base")
        self.side("new", parse=1500 * US)
        why = self.why("--ignore", "spans.*")
        self.assertRegex(why[0], "^worker uses .* of CPU time, .* spent in parse")

    def test_a_rule_on_the_slowest_cases_points_to_vs_rest(self):
        self.side("base", runs=1, noise=0)
        self.side("new", runs=1, noise=0)
        self.assertIn("--vs-rest", "\n".join(self.why("--limit", "spans.span_max[request] <= 1us")))


class Files(Runs):
    def test_very_many_subjects_and_culprits_still_make_a_small_file(self):
        for name, wait in ("base", 100 * US), ("new", 900 * US):
            (self.tmp / name).mkdir()
            for run in range(4):
                server = Server()
                for number in range(400):
                    server.request(wait=wait + run, hog=US + number, hog_task=Task(100 + number, f"task{number}"))
                    server.request(name=f"step {number}", parse=US, wait=(1 + (name == "new") * 2) * 5 * US + run)
                server.trace.save(self.tmp / name / f"{run}.dat")
        stored = self.stored("base")
        text = (self.tmp / stored / "0.csv").read_text()
        self.assertLess(sum(len(line) + 1 for line in text.splitlines() if line.startswith("why.")), 44 << 10)
        self.assertRegex(self.why(base=stored)[0], "^request takes .* waiting for janitor")
        whole, cut = (self.parts("--of", "spans", "--where", "name=request", base=base) for base in ("base", stored))
        self.assertEqual(sum(row["base_ns"] for row in cut), sum(row["base_ns"] for row in whole))
        # A culprit that the file summed with others must not look new.
        self.assertEqual([row["culprit_comm"] for row in cut if row["verdict"] == "higher"], ["janitor"])
        self.assertIn("keeps the causes of its largest subjects only",
                      "\n".join(self.why("--gate", "none", "--limit", "spans.span_mean[step 399] <= +5%", base=stored)))

    def test_awkward_names_survive_a_spreadsheet(self):
        hog = Task(41, '=a|b;"c",\\x7c')
        self.side("base", runs=1, hog=300 * US, hog_task=hog, name="1|2 ")
        clean = self.ftally("metrics", "base/0.dat").out
        header, *rows = csv.reader(io.StringIO(clean))
        saved = io.StringIO()
        csv.writer(saved, delimiter=";").writerows(
            [header] + [[name, subject, value.replace(".", ","), unit] for name, subject, value, unit in rows[::-1]])
        self.assertEqual(self.ftally("metrics", self.write("saved.csv", saved.getvalue().encode("utf-16"))).out, clean)
        self.assertEqual(self.parts("--of", "spans", base="saved.csv", new="base"),
                         self.parts("--of", "spans", base="base", new="base"))

    def test_a_changed_cause_is_noticed(self):
        self.side("base", runs=1)
        clean = self.ftally("metrics", "base/0.dat").out
        self.assertIn("a name was changed",
                      self.ftally("metrics", self.write("a.csv", clean.replace("running|janitor|",
                                                                               "running|other|"))).err)
        self.refused("metrics", self.write("b.csv", re.sub(r"why.count,spans\|request.*\n", "", clean)),
                     saying=["b.csv", "spans|request", "fits none"])

    def test_what_takes_the_traces(self):
        self.side("base", runs=1)
        stored = self.stored("base")
        for options, saying in [(("--by", "callchain"), "takes the traces"),
                                (("--of", "spans", "--longer-than", "1ms"), "takes the traces"),
                                (("--of", "states"), "takes the traces"),
                                (("--of", "spans", "--where", "comm=worker"), "only by name")]:
            self.refused("explain", stored, "--vs", "base", *options, saying=["metrics file", saying])

    def test_a_report_keeps_the_same_causes(self):
        self.ftally("report", REGRESS / "lock/1.dat", "-o", "report")
        self.assertEqual((self.tmp / "report/metrics.csv").read_text(),
                         self.ftally("metrics", REGRESS / "lock/1.dat").out)


class AgainstTheRest(Runs):
    def setUp(self):
        super().setUp()
        self.server = Server()
        for number in range(20):
            self.server.request(name=f"frame {number}", hog=(number in (4, 9)) * number * MS)

    def rest(self, *args):
        self.server.trace.save(self.tmp / "trace.dat")
        return "explain", "--of", "spans", "--where", "name=frame*", "--vs-rest", *args

    def test_the_chosen_stalls_are_set_against_the_others(self):
        for choice in ("--worst", 2), ("--longer-than", "2ms"):
            rows = self.rows(*self.rest(*choice, "--format", "csv"))
            self.assertEqual(rows[0], {"table": "spans", "subject": "frame *", "span": "parse", "cause": "preempted",
                                       "culprit_comm": "hog", "base_ns": 0, "new_ns": 6500 * US,
                                       "change_ns": 6500 * US, "share_pct": "99.9850", "verdict": None})
            self.assertEqual(sum(row["base_ns"] for row in rows), 630 * US)
        self.assertRegex(self.ftally(*self.rest("--worst", 2)).out,
                         r"^frame \* takes 7.131 ms in the 2 chosen cases, and 630.0 us in the 18 others: .* by hog")

    def test_all_or_none_chosen(self):
        self.assertIn("all its cases were chosen", self.ftally(*self.rest("--worst", 50)).out)
        self.assertIn("no such stall", self.ftally(*self.rest("--longer-than", "1s")).out)

    def test_usage(self):
        for args, saying in [(("--vs-rest",), "needs --of"), (("a", "b"), "one trace"), (("a", "--vs"), "both sides"),
                             (("--of", "rt"), "goes with --vs"), (("a", "--vs", "b", "--worst", 1), "--worst"),
                             (("a", "--vs", "b", "--by", "pid"), "from run to run"),
                             (("a", "--vs", "b", "--total"), "--total")]:
            self.refused("explain", *args, saying=saying)
