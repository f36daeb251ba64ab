"""Which events a recording says were enabled, whether or not they happened."""
from containers import ContainerCase, steady, tracefs_files
from perfgen import ENCODINGS, FREQ, Perf
from stored_facts import enabled
from support import FIXTURES
from tracegen import IDLE, MS, Task

ISSUE = "events/block/block_rq_issue/"
EXCLUDE_KERNEL = 5


class Enabled(ContainerCase):
    def test_the_released_recorder_tells_and_trace_cmd_does_not(self):
        events = enabled(FIXTURES / "recorders/ftally-record.dat")
        self.assertLessEqual({"sched_switch", "sched_pi_setprio"}, events)
        self.assertFalse(events & {"block_rq_issue", "kernel_stack", "*_begin"})
        self.assertEqual(enabled(FIXTURES / "arm64/mixed.dat"), set())
        self.assertEqual(enabled(FIXTURES / "recorders/capture.txt.gz"), set())

    def test_a_copy_of_tracefs(self):
        files = {**tracefs_files(steady()), ISSUE + "enable": b"1\n", "events/block/block_rq_complete/enable": b"0\n",
                 "instances/unused/events/power/cpu_frequency/enable": b"1\n"}
        for more in {}, {ISSUE + "filter": b"none\n", "set_event_pid": b"", "tracing_cpumask": b"f,ffffffff\n"}:
            self.assertEqual(enabled(self.trace({**files, **more})), {"block_rq_issue"})
        for name, text in [(ISSUE + "filter", b"bytes > 9\n"), (ISSUE + "enable", b"1*\n"), ("set_event_pid", b"7\n"),
                           ("set_event_notrace_pid", b"7\n"), ("tracing_cpumask", b"f,fffffffd\n")]:
            with self.subTest(name):
                self.assertEqual(enabled(self.trace({**files, name: text})), set())

    def perf(self, encoding={}, flags=(), **options):
        perf = Perf(**options)
        perf.event("block_rq_issue", flags=flags)
        perf.switch(10 * MS, Task(301, "motor"), IDLE)
        return enabled(self.trace(perf.encode(**encoding)))

    def test_perf_data(self):
        for encoding in ENCODINGS:
            self.assertEqual(self.perf(encoding), {"block_rq_issue", "sched_switch"})
        for flag in FREQ, EXCLUDE_KERNEL:
            self.assertEqual(self.perf(flags=[flag]), {"sched_switch"})
        for options in [dict(task=301), dict(online=4), dict(indexed=False), dict(command=""),
                        dict(command="perf record --filter bytes>9")]:
            with self.subTest(options):
                self.assertEqual(self.perf(**options), set())

    def test_the_comments_that_capture_sh_adds(self):
        text = ("# tracer: nop\n# enabled event : block:block_rq_issue\n# enabled event : junk\n"
                "# enabled event : block:\n"
                "  worker-5 [000] d....    17.570582: softirq_raise: vec=1 [action=TIMER]\n")
        for line_end in "\n", "\r\n":
            self.assertEqual(enabled(self.trace(text.replace("\n", line_end).encode())), {"block_rq_issue"})
