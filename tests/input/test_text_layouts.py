"""Every way of printing one recording gives the same tables."""
import collections
import re
import subprocess

from support import FIXTURES
from text_support import HEADER, IDLE, MOTOR, MS, TextCase, fixture, line, mark, seconds, switch

# No key here comes from the task column, which some layouts cut short.
TABLES = {
    "locks": ["--by", "owner,mode,pid"],
    "rt": ["--all"],
    "freq": ["--by", "cpu,freq_khz,state,idle_state"],
    "wakeups": ["--all"],
    "io": ["--by", "dev,op,size_bytes,pid"],
    "spans": ["--by", "name,pid"],
    "counts": ["--by", "event,cpu,pid"],
    "contention": ["--by", "type,pid"],
}


class AgainstTraceDat(TextCase):
    def report(self, name, *options):
        done = subprocess.run(["trace-cmd", "report", *options, FIXTURES / name], capture_output=True, check=True)
        return self.write("report.txt", done.stdout)

    def agree(self, name, forms, tables, *more):
        expected = {table: self.ftally(table, *TABLES[table], *more, FIXTURES / name).out for table in tables}
        for form in forms:
            text = self.report(name, "-t", *form.split())
            for table in tables:
                with self.subTest(form=form, table=table):
                    done = self.ftally(table, *TABLES[table], *more, text)
                    self.assertGreater(done.out.count("\n"), 1)
                    self.assertEqual(done.out, expected[table])
                    self.assertNotIn("understood", done.err)

    def test_each_form_of_the_report(self):
        self.agree("arm64/mixed.dat", ["", "-N", "-R", "-l", "-l -R", "--ts-diff"], set(TABLES) - {"contention"})

    def test_latencies_after_the_switches(self):
        for form in [], ["-N"]:
            text = self.report("arm64/mixed.dat", "-t", "-w", *form)
            self.assertEqual(self.ftally("wakeups", text).out, self.ftally("wakeups", FIXTURES / "arm64/mixed.dat").out)

    def test_older_block_layout_and_32_bits(self):
        self.agree("armhf/mixed.dat", ["", "-R"], ["io", "locks", "rt"])

    def test_lost_events(self):
        self.agree("odd/lossy.dat", ["", "-l"], ["locks", "rt", "freq", "wakeups"])
        self.agree("odd/wrapped.dat", [""], ["locks", "rt", "freq"])

    def test_instances(self):
        self.agree("odd/instances.dat", ["", "-l"], ["locks", "rt", "freq", "counts"])

    def test_hotplug(self):
        self.agree("odd/hotplug.dat", ["", "-R"], ["freq"])

    def test_contention_and_probes(self):
        self.agree("odd/contention.dat", ["", "-R"], ["contention"])
        for pair in "sync_in,sync_out", "contention_begin,contention_end,lock_addr":
            self.agree("odd/contention.dat", ["", "-R"], ["spans"], "--pair", pair)

    def test_probes_on_fields_that_the_text_does_not_name(self):
        for pair in "block_rq_issue,block_rq_complete,sector", "sched_waking,sched_wakeup,pid":
            self.agree("arm64/mixed.dat", [""], ["spans"], "--pair", pair)

    def test_times_since_1970_keep_every_nanosecond(self):
        self.agree("odd/date.dat", [""], ["rt"])

    def test_function_graph(self):
        self.agree("odd/funcgraph.dat", ["-N", "-R"], ["spans", "counts"])
        expected = self.total("spans", FIXTURES / "odd/funcgraph.dat", "name,pid", "calls,span_max_ns")
        for options in [], ["-O", "fgraph:tailprint"], ["-l"]:
            drawn = self.total("spans", self.report("odd/funcgraph.dat", "-t", *options), "name,pid",
                               "calls,span_max_ns")
            self.assertEqual(drawn, expected)

    def test_task_names_come_without_the_instance(self):
        expected = self.total("locks", FIXTURES / "odd/instances.dat", "comm", "acquires")
        self.assertIn("churn", expected)
        self.assertEqual(self.total("locks", self.report("odd/instances.dat"), "comm", "acquires"), expected)

    def test_clock_that_counts_no_time_is_refused(self):
        self.refused("rt", self.report("odd/counter-clock.dat"), saying=["nanoseconds", "counter"])


class KernelLayouts(TextCase):
    def tables(self, name, tables):
        path = self.write("trace.txt", fixture(name))
        outputs = {table: self.ftally(table, *TABLES[table], "--total", "--relative", path) for table in tables}
        # The latency format has its own origin of time.
        return {table: [row.split(",", 1)[1] for row in done.out.splitlines()] for table, done in outputs.items()}

    def test_every_line_is_counted(self):
        labels = re.findall(r"(?m)^.*?\[(\d{3})\] \S{5} +\d+\.\d{6}: (\w+):", fixture("default").decode("latin-1"))
        expected = collections.Counter((name.replace("tracing_mark_write", "print"), int(cpu)) for cpu, name in labels)
        self.assertEqual(sum(expected.values()), 2314)
        self.assertEqual(self.total("counts", fixture("default"), "event,cpu", "count"), expected)

    def test_columns_and_marks_of_loss(self):
        expected = self.tables("default", TABLES)
        for name in "no-flags", "tgid", "verbose", "no-annotate", "pipe":
            with self.subTest(name):
                self.assertEqual(self.tables(name, TABLES), expected)

    def test_option_fields(self):
        tables = set(TABLES) - {"spans", "counts"}
        self.assertEqual(self.tables("fields", tables), self.tables("default", tables))

    def test_latency_format(self):
        expected = self.total("rt", fixture("default"), "cpu,pid,comm", "runtime_ns,runs", "--all")
        found = self.total("rt", fixture("latency"), "cpu,pid,comm", "runtime_ns,runs", "--all")
        self.assertEqual(found.keys(), expected.keys())
        for key, (runtime, runs) in expected.items():
            self.assertEqual(found[key][1], runs)
            # Each end of a run is rounded to a microsecond, from another origin.
            self.assertAlmostEqual(found[key][0], runtime, delta=2000 * runs)

    def test_function_graph(self):
        expected = self.total("spans", fixture("graph-records"), "name,pid", "calls,span_max_ns")
        self.assertIn(("job", 1), expected)
        for name in "graph", "graph-latency":
            found = self.total("spans", fixture(name), "name,pid", "calls,span_max_ns")
            self.assertEqual(found.keys(), expected.keys())
            for key, (calls, longest) in expected.items():
                self.assertEqual(found[key][0], calls)
                self.assertAlmostEqual(found[key][1], longest, delta=1000)
            for table, by, values in ("io", "op", "requests,bytes"), ("counts", "event,cpu", "count"):
                self.assertEqual(self.total(table, fixture(name), by, values),
                                 self.total(table, fixture("graph-records"), by, values))

    def test_function_graph_without_its_columns_names_the_options(self):
        for name in "graph-default", "graph-abstime", "graph-noduration":
            self.refused("spans", self.write("trace.txt", fixture(name)),
                         saying=["funcgraph-abstime", "funcgraph-proc", "funcgraph-duration"])

    def test_functions_system_calls_and_stacks(self):
        path = FIXTURES / "text" / "function.txt"
        self.assertEqual(self.total("counts", path, "event", "count"),
                         {"sys_enter_fsync": 1, "sys_exit_fsync": 1, "function": 1, "kernel_stack": 2})
        self.assertEqual(self.total("spans", path, "name", "span_ns", "--pair", "sys_enter_fsync,sys_exit_fsync"),
                         {"sys_enter_fsync": 40_324_319_000 - 40_316_971_000})
        self.assertEqual(self.ftally("counts", path).err, "")


class Lines(TextCase):
    COLUMNS = {
        "no flags": "{comm:>16}-{pid:<5} [001] {time}: ",
        "four flags": "{comm:>16}-{pid:<5} [001] d..3 {time}: ",
        "seven flags": "{comm:>16}-{pid:<7} [001] dN.h211 {time}: ",
        "tgid": "{comm:>16}-{pid:<7} (    300) [001] d..2. {time}: ",
        "no tgid": "{comm}-{pid} (-----) [001] d..2 {time}: ",
        "instance": "audio: {comm:>16}-{pid:<5} [001] {time}: ",
        "logger's stamp": "[2026-01-05 12:00:00] {comm:>16}-{pid:<7} [001] d..2. {time}: ",
        "perf": "{comm:>16} {pid:5} [001] {time}: sched:",
        "perf with pid": "{comm:>16}   300/{pid:<5} [001] {time}:          1 sched:",
    }
    NAMES = ["a-1 [002] b:3", "a-1 [0] 1.0: x:", "x prev_pid=1", "x next_pid=1", "a: b", "(12)", "a ==> b",
             ":1 [1] S ==> b", "pid=1 prio=1", "a 7", "a-", "CPU:0 [LOST EVE", "é #"]

    def test_any_name_in_any_columns(self):
        for layout, columns in self.COLUMNS.items():
            text, expected = "", {}
            for i, name in enumerate(self.NAMES):
                task, start = (name, 100 + i, 9), 10**7 + i * 10**5
                head = {"comm": name, "pid": task[1]}
                text += (columns.format(comm="<idle>", pid=0, time=seconds(start)) + switch(IDLE, task) + "\n" +
                         columns.format(**head, time=seconds(start + 500)) + "sched_other: a=1\n" +
                         columns.format(**head, time=seconds(start + 1000 + i)) + switch(task, IDLE) + "\n")
                expected[1, task[1], name] = (1000 + i) * 1000
            with self.subTest(layout):
                self.assertEqual(self.total("rt", text, "cpu,pid,comm", "runtime_ns"), expected)
                alone = "".join(row for row in text.splitlines(True) if "sched_other" in row)
                self.assertEqual(self.total("counts", alone, "cpu,pid,comm", "count"), dict.fromkeys(expected, 1))

    def test_any_name_in_the_short_forms(self):
        text, expected = "", {}
        for i, name in enumerate(self.NAMES):
            start, task = 10**7 + i * 10**5, f"{name}:{100 + i} [9]"
            text += (line(start, f"sched_wakeup: {task} success=1 CPU:000") +
                     line(start + 7, f"sched_switch: swapper/0:0 [120] R ==> {task}", comm="<idle>", pid=0) +
                     line(start + 9, f"sched_switch: {task} S ==> swapper/0:0 [120]", comm=name, pid=100 + i))
            expected[100 + i, name] = 1
        self.assertEqual(self.total("rt", text, "pid,comm", "runtime_ns"), dict.fromkeys(expected, 2000))
        self.assertEqual(self.total("wakeups", text, "pid,comm", "latency_max_ns"), dict.fromkeys(expected, 7000))

    def test_unknown_names_are_empty(self):
        text = line(1, "a: b", comm="<...>", pid=7) + line(2, "a: b", comm="<8>", pid=8)
        self.assertEqual(self.total("counts", text, "pid,comm", "count"), {(7, None): 1, (8, None): 1})

    def test_vendors_fields_and_raw_fields_after_a_failure_to_parse(self):
        raw = switch(MOTOR, IDLE).replace(": ", ": [FAILED TO PARSE] ").replace("S ==>", "0x1")
        text = line(1000, switch(IDLE, MOTOR) + " next_info=0,0") + line(3000, raw)
        self.assertEqual(self.total("rt", text, "comm", "runtime_ns"), {"motor": 2 * MS})

    def test_each_form_of_marker(self):
        labels = ["tracing_mark_write:", "0:", "tracing_mark_write+0x8c/0x190 <ffff8000>:", "my_driver_poll:",
                  "print: tracing_mark_write:", "print:       0xffff00000819ff24s:", "bprint:   poll:", "bputs: poll:"]
        for label in labels:
            with self.subTest(label):
                text = line(1000, f"{label} B|90|a: b") + line(4000, f"{label} E")
                self.assertEqual(self.total("spans", text, "name", "span_ns"), {"a: b": 3 * MS})

    def test_marker_that_quotes_a_line_is_only_a_marker(self):
        text = line(1000, mark(line(5, switch(IDLE, MOTOR), cpu=3).strip())) + line(2000, mark("CPU:0 [LOST 5 EVENTS]"))
        self.assertEqual(self.total("counts", text, "event,cpu", "count"), {("print", 0): 2})
        self.assertEqual(self.lost("counts", text + line(9000, mark("end"))), 0)

    def test_window_from_markers(self):
        text = "".join(line(ms * 1000, mark(word)) for ms, word in ((1, "a"), (2, "go on"), (7, "stop"), (9, "b")))
        done = self.rows("counts", "--total", "--from", "marker:go", "--to", "marker:stop", self.write("t", text))
        self.assertEqual((done[0]["start_ns"], done[0]["length_ns"]), (2 * MS, 5 * MS))

    def test_block_layouts(self):
        for issue, complete in (("8,0 WS 0 () 2048 + 8 [a [b] c]", "8,0 WS () 2048 + 8 [0]"),
                                ("8,0 WS 4096 (2a 00) 2048 + 8 [a [b] c]", "8,0 WS (2a 00) 2048 + 8 [0]"),
                                ("8,0 FWS 4096 () 2048 + 8 be,0,4 [a [b] c]", "8,0 FWS () 2048 + 8 be,0,4 [-5]")):
            text = line(1000, f"block_rq_issue: {issue}") + line(3000, f"block_rq_complete: {complete}")
            self.assertEqual(self.total("io", text, "dev,op,comm", "bytes,service_ns"),
                             {("dev8-0", "write", "a [b] c"): (4096, 2 * MS)})

    def test_lock_flags_by_name_are_those_by_number(self):
        def waits(begin, end, all_flags):
            return "".join(line(i * 1000, begin.format(flags)) + line(i * 1001 + 1, end)
                           for i, flags in enumerate(all_flags))
        named = waits("contention_begin: 00000000abcd (flags={})", "contention_end: 00000000abcd (ret=0)",
                      ["", "SPIN", "READ", "WRITE", "SPIN|READ", "RT", "READ|PERCPU", "SPIN|MUTEX"])
        numbered = waits("contention_begin: lock_addr=0xabcd flags={}", "contention_end: lock_addr=0xabcd ret=0",
                         [0, 1, 2, 4, 3, 8, 18, 33])
        expected = self.total("contention", numbered, "type,lock", "wait_ns")
        self.assertEqual(sum(expected.values()), 36_000)
        self.assertEqual(self.total("contention", named, "type,lock", "wait_ns"), expected)

    def test_probe_fields(self):
        text = (line(1000, "go: xid=2 id=0x10 name=a b n=1") + line(2000, "go: xid=1 id=17 name=a c n=1") +
                line(4000, "done: id=16 name=a c") + line(9000, "done: id=17 name=a b"))
        self.assertEqual(self.total("spans", text, "name", "span_max_ns", "--pair", "go,done,id"), {"go": 7 * MS})
        self.assertEqual(self.total("spans", text, "name", "span_max_ns", "--pair", "go,done,name"), {"go": 8 * MS})
        self.refused("spans", "--pair", "go,done,tag", self.write("t", text), saying=["line 1", "no field 'tag'"])

    def test_drawn_call_ends_before_the_next_begins(self):
        text = HEADER + ("  1.000000 |   0)  sh-90  |               |  outer() {\n"
                         "  1.000010 |   0)  sh-90  | + 25.000 us   |    leaf();\n"
                         "  1.000030 |   0)  sh-90  |   5.000 us    |    leaf(n=1); /* = 0x0 */\n"
                         "  1.000100 |   0)  sh-90  | + 99.000 us   |  }\n")
        self.assertEqual(self.total("spans", text, "name", "calls,span_max_ns"),
                         {"outer": (1, 99_000), "leaf": (2, 25_000)})


class PerfScript(TextCase):
    SAMPLES = (
        "     Web Content  4711 [002]    10.000100:     250000 cpu-clock:  ffffffff8102 default_idle+0x12 (vmlinux)\n"
        "Web Content  4711 [002]    10.000200:       1234 cycles:ppp: \n"
        "\tffffffff81001234 do_idle+0x1 ([kernel.kallsyms])\n"
        "\t            55d0 main+0x10 (/usr/bin/a)\n\n"
        "            perf    12 [000]    10.000250: PERF_RECORD_COMM exec: a:12/12\n"
        "             :-1    -1 [002]    10.000300:     250001 cpu-clock:  ffffffff8102 do_exit+0x12 (vmlinux)\n")

    def test_samples_with_periods_and_call_chains(self):
        self.assertEqual(self.total("counts", self.SAMPLES, "event,pid,comm", "count,period"),
                         {("cpu-clock", 4711, "Web Content"): (1, 250000), ("cpu-clock", None, None): (1, 250001),
                          ("cycles:ppp", 4711, "Web Content"): (1, 1234)})
        self.assertEqual(self.run_on("counts", self.SAMPLES).err, "")

    def test_samples_with_no_cpu(self):
        text = re.sub(r" \[00\d\]", "", self.SAMPLES)
        self.assertEqual(self.total("counts", text, "cpu", "count,period"), {None: (3, 501235)})

    def test_switches_with_no_cpu_are_refused(self):
        text = f"         swapper     0   10.000100: sched:{switch(IDLE, MOTOR)}\n"
        self.refused("rt", self.write("t", text), saying="perf script -F +cpu")

    def test_lost_records(self):
        lines = self.SAMPLES.splitlines(True)
        lines.insert(-1, "            perf    12 [002]    10.000299: PERF_RECORD_LOST lost 17\n")
        self.assertEqual(self.lost("counts", "".join(lines)), 100_000)
