"""counts: every record, by event, CPU or task."""
from tablecase import FLUSHER, READER, WRITER, TableCase
from tracegen import MS, Task


class Counts(TableCase):
    command = "counts"

    def test_default_columns(self):
        self.window(50 * MS, 100 * MS)
        self.trace.marker(60 * MS, WRITER, "B|1|one record, though it is a span too")
        self.trace.frequency(150 * MS, 1, 408000)
        self.assertEqual(self.ftally().out,
                         "start_ns,length_ns,lost_ns,event,count\n0,50000000,0,print,1\n0,50000000,0,softirq_raise,1\n"
                         "100000000,50000000,0,cpu_frequency,1\n100000000,50000000,0,softirq_raise,1\n")

    def test_the_task_is_the_one_that_logged(self):
        self.trace.switch(100, WRITER, READER, cpu=1)
        self.trace.wake(200, FLUSHER, cpu=1, by=READER)
        self.assertEqual(self.total("event,cpu,pid,comm", "count"),
                         {("sched_switch", 1, 401, "writer"): 1, ("sched_waking", 1, 402, "reader"): 1})

    def test_a_recording_of_one_instant(self):
        self.trace.tick(100 * MS)
        self.assertEqual(self.table("--total"), [(100 * MS, 0, 0, "softirq_raise", 1)])
        self.assertEqual(self.table(), [(100 * MS, 0, 0, "softirq_raise", 1)])

    def test_following_forks(self):
        grandchild, stranger = Task(500, "grandchild"), Task(600, "stranger")
        self.trace.tick(50, task=READER)  # an earlier task with that pid
        self.trace.fork(100, WRITER, READER)
        self.trace.fork(200, READER, grandchild)
        self.trace.fork(250, FLUSHER, stranger)
        for task in WRITER, READER, grandchild, stranger:
            self.trace.tick(300, task=task)
        self.trace.fork(400, FLUSHER, grandchild)  # and a later one
        self.trace.tick(500, task=grandchild)
        self.assertEqual(self.total("pid", "count", "--where", "pid=401"), {401: 2})
        self.assertEqual(self.total("pid", "count", "--where", "pid=401", "--follow-forks"), {401: 2, 402: 2, 500: 1})

    def test_a_trace_dat_has_no_periods(self):
        self.window(100, 200)
        self.assertEqual(self.total("none", "count,period"), {(): (2, None)})
