"""What newer kernels and tools print, the tracers' own lines, and the markers of Android and of drivers."""
from text_support import MS, TextCase, line, mark, seconds, switch, IDLE, MOTOR
from tracegen import Task, Trace

PANEL = Task(330, "panel")


def report(us, event, body):
    return f"          copier-810   [001] {seconds(us):>12}: {event + ':':<22}{body}\n"


class FunctionGraph(TextCase):
    def test_arguments_callers_and_return_values(self):
        for entry, leaf, end in (
            ("outer() /* <-caller */ {", "inner(); /* <-outer */ (ret=0x0)", "} (ret=0x400)"),
            ("outer() { /* <-caller+0x1c/0x90 */", "inner(); /* <-outer+0x8/0x20 ret=0x0 */", "} /* outer ret=-22 */"),
            ("outer(file=0xffff8881, count=4) {", "inner(mask=4); /* ret=0x0 */", "} /* outer = 0x400 */"),
            ("outer [btrfs]() {", "inner [btrfs](); /* = 0x0 */", "} /* outer [btrfs] */"),
        ):
            with self.subTest(entry):
                text = ("cpus=2\n" + report(1000, "fgraph_retaddr_entry", f"             |  {entry}") +
                        report(1010, "fgraph_retaddr_entry", f"  3.000 us   |    {leaf}") +
                        report(1200, "funcgraph_exit", f"! 200.000 us |  {end}"))
                self.assertEqual(self.total("spans", text, "name", "span_ns,self_ns", "--strict"),
                                 {"outer": (200_000, 197_000), "inner": (3000, 3000)})

    def test_raw_fields_in_any_order_and_form(self):
        for fields in ("func=copy calltime=0x1000 rettime=0x1140 overrun=0x0 depth=0",
                       "func=copy depth=0 overrun=0 calltime=1000 rettime=1140",
                       "rettime=0x1140 (4416) calltime=0x1000 (4096) depth=0x0 (0) func=copy+0x0/0x90 (-2097897280)"):
            with self.subTest(fields):
                text = line(5, mark("go")) + line(1000, f"funcgraph_exit: {fields}")
                self.assertEqual(self.total("spans", text, "name", "span_ns"), {"copy": 320})


class Fields(TextCase):
    def test_a_number_that_is_printed_as_a_symbol(self):
        for lock in "rtnl_mutex+0x0/0x20 (-2097897280)", "fs_lock+0x8/0x20 [btrfs] (-106)", "bad_lock+0x0/0x8 (9)":
            with self.subTest(lock):
                text = (line(0, f"contention_begin: lock_addr={lock} flags=0x20 (32)") +
                        line(7000, f"contention_end: lock_addr={lock} ret=0x0 (0)"))
                self.assertEqual(list(self.total("contention", text, "pid", "wait_ns", "--strict").values()), [7 * MS])


class PerfScript(TextCase):
    def test_event_terms_and_modifiers(self):
        for name in "sched_switch/call-graph=fp/", "sched_switch:k", "sched_switch/period=1,max-stack=4/k":
            with self.subTest(name):
                text = "".join(f"{'x':>16} {tasks[0][1]:7} [000] {seconds(us):>12}: sched:" +
                               switch(*tasks).replace("sched_switch", name) + "\n"
                               for us, tasks in ((10**6, (IDLE, MOTOR)), (10**6 + 300, (MOTOR, IDLE))))
                self.assertEqual(self.total("rt", text, "comm", "runtime_ns"), {"motor": 300_000})


class Tracers(TextCase):
    def test_samples_are_the_events_of_a_trace_dat(self):
        bodies = ("#2     context    irq timer_latency    872144 ns",
                  "#2     context thread timer_latency   1394624 ns",
                  "#123456 context user-ret timer_latency      2100 ns",
                  "timerlat:             seq:3\tcontext:0\ttimer_latency:1627632",
                  "100000      59019  40.98100    8949      0      0     17      0      1",
                  "#1     inner/outer(us):   12/14    ts:1772615720.000000100 count:2 nmi-total:4 nmi-count:1")
        text = "".join(line(us, body) for us, body in enumerate(bodies))
        self.assertEqual(self.total("counts", text, "event", "count"), {"timerlat": 4, "osnoise": 1, "hwlat": 1})
        self.assertNotIn("understood", self.run_on("counts", text).err)

    def test_samples_have_their_fields(self):
        text = (line(0, "ask: seqnum=7 max_sample=8949") +
                line(30, "#6     context    irq timer_latency    872144 ns") +
                line(50, "#7     context    irq timer_latency    872144 ns") +
                line(90, "100000      59019  40.98100    8949      0      0     17      0      1"))
        for pair, length in ("ask,timerlat,seqnum", 50_000), ("ask,osnoise,max_sample", 90_000):
            self.assertEqual(self.total("spans", text, "name", "span_ns", "--pair", pair), {"ask": length})

    def test_a_latency_tracer_is_named_as_the_cause(self):
        text = ("# tracer: wakeup_rt\n#\n"
                "  <idle>-0         1dNh4.    0us :        0:120:R   + [001]    1502: 29:R valve\n"
                "  <idle>-0         1d..3.   85us :        0:120:R ==> [001]    1502: 29:R valve\n")
        self.refused("wakeups", self.write("t", text), saying="wakeup_rt tracer")
        self.assertEqual(self.total("counts", text, "event", "count"), {"wakeup": 1, "context_switch": 1})


class Markers(TextCase):
    def spans(self, *markers):
        return self.total("spans", "".join(line(us, mark(text)) for us, text in markers), "name", "span_ns")

    def test_spans_on_tracks(self):
        self.assertEqual(self.spans((0, "G|900|Loader|decode|1"), (10, "G|900|Saver|write|1"), (15, "S|900|Loader|1"),
                                    (20, "H|900|Saver|1"), (40, "H|900|Loader|decode|1"), (90, "F|900|Loader|1")),
                         {"decode": 40_000, "write": 10_000, "Loader": 75_000})

    def test_openharmony(self):
        self.assertEqual(self.spans((0, "B|900|H:draw"), (5, "E|900|"),
                                    (10, "S|900|H:load 12"), (30, "F|900|H:load 12"),
                                    (40, "S|900|H:save|7|M62|disk|size=4"), (90, "F|900|H:save|7|M62")),
                         {"H:draw": 5000, "H:load": 20_000, "H:save": 50_000})

    def test_events_of_drivers(self):
        for event, layout, begin, end in (
            ("dpu/tracing_mark_write", "char type; int pid; char name[16]; int value",
             dict(type=ord("B"), name="flip"), dict(type=ord("E"))),
            ("sde/sde_mark_write", "int pid; char trace_name[16]; bool trace_begin",
             dict(trace_begin=1, trace_name="flip"), dict(trace_begin=0, trace_name="flip")),
            ("mali/tracing_mark_write", "int pid; char trace_name[16]; unsigned int trace_type; int value",
             dict(trace_type=ord("S"), trace_name="flip", value=4),
             dict(trace_type=ord("F"), trace_name="flip", value=4)),
            ("modem/tracing_mark_write", "char tag[16]; int pid; char name[16]",
             dict(tag="B", name="flip"), dict(tag="E")),
            ("camera/tracing_mark_write", "char s[64]", dict(s="B|330|flip"), dict(s="E")),
            ("systrace/0", "int flag; char name[16]; int pid; long value", dict(flag=1, name="flip"), dict(flag=2)),
            ("meson/tracing_mark_write", "char name[16]; unsigned int flags; unsigned int value",
             dict(flags=2, name="flip"), dict(flags=4)),
        ):
            with self.subTest(event):
                trace = Trace()
                trace.define(event, layout)
                trace.event(MS, event.split("/")[1], PANEL, **begin)
                trace.event(10 * MS, event.split("/")[1], PANEL, **end)
                path = trace.save(self.tmp / "t.dat")
                self.assertEqual(self.total("spans", path, "name", "span_ns"), {"flip": 9 * MS})
