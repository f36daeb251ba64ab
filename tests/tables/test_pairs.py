"""spans --pair with fields, and the spans of probes."""
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from tracegen import MS


class Pairs(TableCase):
    command = "spans"

    def setUp(self):
        super().setUp()
        self.trace.define("board/go", "int id; int queue; u8 addr[4]")
        self.trace.define("board/done", "s64 id; s64 tag; int queue; int ret; u8 addr[4]")

    def add(self, ms, name, task=MOTOR, cpu=0, **fields):
        self.trace.event(ms * MS, name, task, cpu, **fields)

    def lengths(self, pair, keys="pid", *args):
        return {key: ns // MS for key, ns in self.total(keys, "span", "--pair", pair, *args).items()}

    def test_an_end_takes_its_own_task_then_its_cpu_then_the_latest(self):
        self.add(1, "go", MOTOR, 0, id=-1)
        self.add(2, "go", AUDIO, 1, id=-1)
        self.add(3, "go", WRITER, 2, id=-1)
        self.add(11, "done", MOTOR, 2, id=-1)
        self.add(22, "done", MOTOR, 1, id=-1)
        self.add(33, "done", MOTOR, 3, id=-1)
        self.assertEqual(self.lengths("go,done,id"), {MOTOR.pid: 10, AUDIO.pid: 20, WRITER.pid: 30})

    def test_a_begin_from_before_a_gap_gives_way(self):
        self.add(1, "go", MOTOR, 0, id=1)
        self.gap(2 * MS, 3 * MS)
        self.add(4, "go", AUDIO, 1, id=1)
        self.add(9, "done", WRITER, 0, id=1)
        self.assertEqual(self.lengths("go,done,id"), {AUDIO.pid: 5})

    def test_fields_of_other_names_and_several_fields(self):
        self.add(1, "go", id=7, queue=1)
        self.add(2, "go", id=7, queue=2)
        self.add(5, "done", AUDIO, tag=7, queue=1)
        self.add(9, "done", AUDIO, tag=7, queue=2)
        self.assertEqual(self.lengths("go,done,id=tag+queue", "queue"), {1: 4, 2: 7})

    def test_arrays_differ_after_a_zero(self):
        self.add(1, "go", addr=bytes([10, 0, 0, 1]))
        self.add(2, "done", addr=bytes([10, 0, 0, 2]))
        self.add(4, "done", addr=bytes([10, 0, 0, 1]))
        self.assertEqual(self.lengths("go,done,addr", "addr"), {"{10,0,0,1}": 3})

    def test_both_events_fields_are_keys(self):
        self.add(1, "go", id=1, queue=5)
        self.add(2, "go", id=2, queue=6)
        self.add(4, "done", id=2, ret=-2)
        self.add(8, "done", id=1, ret=0)
        self.trace.marker(10 * MS, MOTOR, "B|301|step")
        self.trace.marker(11 * MS, MOTOR, "E")
        for pair in "go,done", "go,done,id":
            self.assertEqual(self.lengths(pair, "queue"), {5: 7, 6: 2, None: 1})
            self.assertEqual(self.lengths(pair, "queue,end.ret"), {(5, 0): 7, (6, -2): 2, (None, None): 1})
            self.assertEqual(self.lengths(pair, "name", "--where", "end.ret<0"), {"go": 2})

    def test_recursion_with_equal_fields_counts_once(self):
        for ms, name in (1, "go"), (2, "go"), (4, "done"), (8, "done"):
            self.add(ms, name, queue=5)
        self.assertEqual(self.lengths("go,done", "queue"), {5: 7})

    def test_among_several_pairs_a_field_may_be_missing(self):
        for ms, name in (1, "go"), (3, "done"), (8, "go"):
            self.add(ms, name, ret=4)
        self.assertEqual(self.lengths("go,done", "name,ret", "--pair", "done,go"), {("go", None): 2, ("done", 4): 5})
        self.refused("--pair", "go,done", "--pair", "done,go", "--by", "rett", saying="'rett'")

    def test_mistakes(self):
        self.add(1, "go")
        self.add(2, "done")
        self.refused("--pair", "go,done", "--by", "end.rett", saying="did you mean ret?")
        self.refused("--pair", "go,done,id+", saying="A=B")
        self.assert_warns("did you mean done", "--pair", "go,donne")


class Probes(TableCase):
    command = "spans"
    STEPS = (1, "commit_begin"), (2, "flush_begin"), (5, "flush_end"), (6, "missed_begin"), (9, "commit_end")
    EXPECTED = {"commit": (8 * MS, 5 * MS), "flush": (3 * MS, 3 * MS)}

    def test_they_are_spans_unasked(self):
        for ms, name in self.STEPS:
            self.trace.define(f"ftally/{name}", "unsigned long __probe_ip")
            self.trace.event(ms * MS, name, MOTOR)
        self.trace.contend(10 * MS, 11 * MS, MOTOR, 0x1000, 1)
        self.assertEqual(self.total("name", "span,self"), self.EXPECTED)
        self.assertEqual(self.total("name", "span", "--pair", "flush_begin,flush_end"),
                         {"commit": 8 * MS, "flush_begin": 3 * MS})

    def test_text_shows_a_probe_by_its_place(self):
        lines = [f"1.00{ms}: {name}: (f+0x0/0x10)" for ms, name in self.STEPS]
        lines += ["1.010: other_begin: n=1", "1.011: other_end: n=1"]
        text = self.write("t", "".join(f" a-1 [000] ..... {line}\n" for line in lines))
        self.assertEqual(self.total("name", "span,self", text), self.EXPECTED)
