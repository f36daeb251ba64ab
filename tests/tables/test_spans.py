"""spans: markers, trace_printk, function_graph and --pair."""
from tablecase import READER, WRITER, TableCase
from tracegen import MS


class Spans(TableCase):
    command = "spans"

    def span(self, begin, end, name, task=WRITER):
        self.trace.marker(begin, task, f"B|400|{name}")
        self.trace.marker(end, task, "E|400")

    def costs(self, *options):
        return self.total("name", "calls,span,self", *options)


class Markers(Spans):
    def test_own_time_falls_in_the_bucket_where_it_was_spent(self):
        self.span(50 * MS, 160 * MS, "frame")
        self.span(60 * MS, 130 * MS, "draw")
        self.assertEqual(self.ftally().out,
                         "start_ns,length_ns,lost_ns,name,calls,span_ns,self_ns,span_mean_ns,span_max_ns\n"
                         "0,50000000,0,draw,0,40000000,40000000,,\n"
                         "0,50000000,0,frame,0,50000000,10000000,,\n"
                         "100000000,60000000,0,draw,1,30000000,30000000,70000000,70000000\n"
                         "100000000,60000000,0,frame,1,60000000,30000000,110000000,110000000\n")

    def test_own_time_leaves_out_direct_children_of_the_same_task(self):
        self.span(100, 1000, "outer")
        self.span(200, 500, "middle")
        self.span(300, 340, "inner")
        self.span(600, 610, "inner")
        self.span(150, 750, "elsewhere", READER)
        self.assertEqual(self.costs(), {"outer": (1, 900, 590), "middle": (1, 300, 260), "inner": (2, 50, 50),
                                        "elsewhere": (1, 600, 600)})
        self.assertEqual(self.costs("--where", "pid=402"), {"elsewhere": (1, 600, 600)})

    def test_recursion_counts_once(self):
        self.span(100, 1000, "walk")
        self.span(200, 800, "visit")
        self.span(300, 400, "walk")
        self.assertEqual(self.costs(), {"walk": (2, 900, 400), "visit": (1, 600, 500)})

    def test_a_call_inside_one_of_its_name_that_never_ends(self):
        self.trace.marker(100, WRITER, "B|400|walk")
        self.span(300, 400, "walk")
        self.assertEqual(self.costs(), {"walk": (1, 100, 100)})

    def test_calls_after_a_lost_end_keep_their_own_keys(self):
        self.trace.marker(100, WRITER, "B|400|walk")
        for begin, end, cpu in (300, 400, 1), (500, 520, 2), (600, 603, 1):
            self.trace.marker(begin, WRITER, "B|400|walk", cpu=cpu)
            self.trace.marker(end, WRITER, "E|400", cpu=cpu)
        self.assertEqual(self.total("cpu", "calls,span"), {1: (2, 103), 2: (1, 20)})
        self.assertEqual(self.total("cpu", "calls,span", "--longer-than", "10ns"), {1: (1, 100), 2: (1, 20)})

    def test_calls_between_many_lost_ends_stay_in_their_buckets(self):
        for step in range(40):
            self.trace.marker(step * 30 * MS, WRITER, "B|400|walk")
            self.span(step * 30 * MS + MS, step * 30 * MS + 3 * MS, "walk")
        self.assertEqual([row[-1] for row in self.table("--values", "span", "-I", "300ms")], [20 * MS] * 4)

    def test_asynchronous_spans_pair_by_name_and_cookie_and_do_not_nest(self):
        self.span(100, 1000, "frame")
        for time, task, text in [(200, WRITER, "S|400|upload|1"), (210, WRITER, "S|400|upload|2"),
                                 (220, WRITER, "S|400|fetch|1"),
                                 (300, READER, "F|400|upload|2"), (500, READER, "F|400|fetch|1"),
                                 (900, WRITER, "F|400|upload|1")]:
            self.trace.marker(time, task, text)
        self.assertEqual(self.total("name", "calls,span,self,span_max"),
                         {"frame": (1, 900, 900, 900), "upload": (2, 790, 790, 700), "fetch": (1, 280, 280, 280)})

    def test_asynchronous_spans_of_two_processes_stay_apart(self):
        for time, text in (100, "S|1|load|7"), (200, "S|2|load|7"), (230, "F|2|load|7"), (900, "F|1|load|7"):
            self.trace.marker(time, WRITER, text)
        self.assertEqual(self.total("name", "span_min,span_max"), {"load": (30, 800)})

    def test_forms_of_the_end_marker_and_other_markers(self):
        for start, end in (100, "E"), (200, "E|400"), (300, "E|400|step"):
            self.trace.marker(start, WRITER, "B|400|step")
            for other in "C|400|queue|3", "Entering the loop", "Both sides":
                self.trace.marker(start + 5, WRITER, other)
            self.trace.marker(start + 10, WRITER, end, cpu=1)
        self.assertEqual(self.costs(), {"step": (3, 30, 30)})
        self.assertEqual(self.ftally().err, "")

    def test_trace_printk(self):
        self.trace.printk(100, WRITER, "B|%d|irq %s\n", 0, "eth0")
        self.trace.printk(170, WRITER, "E|0\n")
        self.assertEqual(self.costs(), {"irq eth0": (1, 70, 70)})

    def test_spans_that_never_end_are_counted_in_a_warning(self):
        self.trace.marker(50, WRITER, "E|400")
        self.span(100, 110, "whole")
        self.trace.marker(200, WRITER, "B|400|open")
        self.trace.marker(210, WRITER, "S|400|open|1")
        self.assertEqual(self.costs(), {"whole": (1, 10, 10)})
        self.assert_warns(r"\b2 spans")

    def test_a_gap_drops_the_spans_that_it_overlaps(self):
        self.span(100, 900, "outer")
        self.span(110, 120, "inner")
        self.gap(200, 300, cpu=1)
        self.span(210, 220, "inner")
        self.span(400, 405, "inner")
        self.assertEqual(self.costs(), {"inner": (2, 15, 15)})
        self.assert_warns(r"\b2 spans")


class Functions(Spans):
    def test_calls_nest(self):
        self.trace.call(100, 1000, WRITER, "sync")
        self.trace.call(200, 300, WRITER, "search", depth=1)
        self.trace.call(250, 270, READER, "search")
        self.assertEqual(self.costs(), {"sync": (1, 900, 800), "search": (2, 120, 120)})

    def test_the_exit_alone_gives_the_span(self):
        self.trace.tick(100)
        self.trace.event(900, "funcgraph_exit", WRITER, func=self.trace.symbol("sync"), calltime=5300, rettime=5900)
        self.assertEqual(self.total("name", "calls,span"), {"sync": (1, 600)})

    def exit_alone(self, begin, end, function, depth):
        self.trace.event(end, "funcgraph_exit", WRITER, func=self.trace.symbol(function), calltime=begin, rettime=end,
                         depth=depth)

    def test_recursion_under_an_exit_alone_counts_once(self):
        self.trace.tick(50)
        self.trace.call(200, 300, WRITER, "walk", depth=1)
        self.exit_alone(100, 900, "walk", 0)
        self.exit_alone(1000, 1010, "walk", 0)
        self.assertEqual(self.total("name", "calls,span"), {"walk": (2, 110)})
        self.assert_warns("1 recursive call with no entry")

    def test_a_missing_entry_does_not_add_to_its_callers_own_time(self):
        self.trace.call(100, 1000, WRITER, "sync")
        self.trace.call(500, 600, WRITER, "search", depth=2)
        self.exit_alone(200, 900, "commit", 1)
        self.assertEqual(self.total("name", "span,self_max"),
                         {"sync": (900, None), "commit": (700, None), "search": (100, 100)})
        self.assert_warns("2 self times")

    def test_idle_tasks_of_two_cpus_are_two_tasks(self):
        self.trace.call(100, 500, WRITER._replace(pid=0), "tick", cpu=0)
        self.trace.call(200, 900, WRITER._replace(pid=0), "poll", cpu=1)
        self.assertEqual(self.costs(), {"tick": (1, 400, 400), "poll": (1, 700, 700)})

    def test_the_source_tells_the_kinds_apart(self):
        self.trace.call(100, 200, WRITER, "sync")
        self.span(300, 330, "sync")
        self.assertCountEqual(self.total("name,source", "span").values(), [100, 30])


class Pairs(Spans):
    def setUp(self):
        super().setUp()
        self.trace.define("probe/sent", "u64 id; char label[16]")
        self.trace.define("probe/answered", "__data_loc char[] label; u32 id")
        for time, name, task, number in ((100, "sent", WRITER, 1), (200, "sent", READER, 2),
                                         (230, "answered", WRITER, 2), (900, "answered", READER, 1)):
            self.trace.event(time, name, task, id=number, label=f"job {number}")

    def extremes(self, pair):
        return self.total("name", "calls,span_min,span_max", "--pair", pair)

    def test_per_task(self):
        self.assertEqual(self.extremes("sent,answered"), {"sent": (2, 130, 700)})

    def test_by_a_number_or_a_text(self):
        self.assertEqual(self.extremes("sent,answered,id"), {"sent": (2, 30, 800)})
        self.assertEqual(self.extremes("sent,answered,label"), {"sent": (2, 30, 800)})

    def test_events_may_be_named_with_their_system(self):
        self.assertEqual(self.extremes("probe:sent,probe:answered"), {"sent": (2, 130, 700)})

    def test_several_pairs(self):
        self.trace.block(300, "issue", 8, 8)
        self.trace.block(345, "complete", 8, 8, task=READER)
        self.assertEqual(self.total("name", "span", "--pair", "sent,answered", "--pair",
                                    "block_rq_issue,block_rq_complete,sector"),
                         {"sent": 830, "block_rq_issue": 45})

    def test_mistakes(self):
        self.refused("--pair", "sent", saying="--pair")
        self.refused("--pair", "sent,answered,serial", saying="serial")
        self.refused("--pair", "snet,answerd", saying="--pair")
        self.assert_warns("no snet", "--pair", "snet,answered")
        self.assert_warns("no answerd", "--pair", "sent,answerd")
        self.refused(saying="--pair")
