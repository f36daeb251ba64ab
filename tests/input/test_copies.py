"""One record counts once, also if several instances hold it."""
from containers import tracefs_files
from perfgen import Perf
from support import Case
from tracegen import IDLE, MS, US, Task, Trace
from tracegen.text import as_text

MOTOR, AUDIO = Task(301, "motor", 19), Task(302, "audio", 49)


def cycles(buffer, numbers, delay=0, cpu=0, task=MOTOR):
    """TASK is woken at each of those tens of ms, and runs for 2 ms."""
    for time in (10 * MS * number + delay for number in numbers):
        buffer.wake(time, task, cpu)
        buffer.switch(time + 20 * US, IDLE, task, cpu, state="R")
        buffer.switch(time + 2020 * US, task, IDLE, cpu)


class Copies(Case):
    def setUp(self):
        super().setUp()
        self.trace = Trace(cpus=2)
        self.second = self.trace.instance("second")

    def recordings(self):
        for name, content in tracefs_files(self.trace).items():
            self.write(f"copy/{name}", content)
        return (self.trace.save(self.tmp / "6.dat", version=6), self.tmp / "copy",
                self.trace.save(self.tmp / "7.dat", compression="zstd", chunk_pages=1, order="big"),
                self.write("report.txt", as_text(self.trace, "report")))

    def expect(self, counts, runtime=None, lost=0, paths=None):
        for path in paths or self.recordings():
            for jobs in 1, 3:
                with self.subTest(path=path.name, jobs=jobs):
                    rows = self.rows("counts", path, "--total", "--strict", "-j", jobs, status=3 if lost else 0)
                    self.assertEqual({row["event"]: row["count"] for row in rows}, counts)
                    self.assertEqual(rows[0]["lost_ns"], lost)
                    if runtime:
                        rows = self.rows("rt", path, "--total", "--by", "comm", "--values", "runtime", "-j", jobs)
                        self.assertEqual({row["comm"]: row["runtime_ns"] for row in rows if row["comm"]}, runtime)

    def test_three_instances_with_their_own_times(self):
        for buffer, delay in (self.trace, 3 * US), (self.second, 0), (self.trace.instance("third"), 7 * US):
            cycles(buffer, range(1, 1001), delay)
        self.expect({"sched_switch": 2000, "sched_waking": 1000}, {"motor": 2000 * MS})
        self.assertEqual(self.ftally("rt", self.tmp / "6.dat").err, "")

    def test_different_cpus_and_filters(self):
        cycles(self.trace, range(1, 6))
        cycles(self.second, range(1, 6), US)
        cycles(self.second, range(1, 6), cpu=1, task=AUDIO)
        self.trace.wake(70 * MS, MOTOR)
        self.second.wake(70 * MS + US, AUDIO)
        self.expect({"sched_switch": 20, "sched_waking": 12}, {"motor": 10 * MS, "audio": 10 * MS})

    def test_markers_that_were_copied_to_the_instance_with_the_events(self):
        cycles(self.second, range(1, 1001))
        for buffer, delay in (self.trace, 0), (self.second, US):
            buffer.marker(7005 * MS + delay, MOTOR, "frame")
        self.expect({"sched_switch": 2000, "sched_waking": 1000, "print": 1}, paths=self.recordings()[:3])

    def test_like_events_of_one_instance_stay_apart(self):
        for time in 10 * MS, 10 * MS, 10 * MS + US, 10 * MS + 9 * US:
            self.trace.wake(time, MOTOR)
            self.second.wake(time + 2 * US, MOTOR)
        self.expect({"sched_waking": 4})

    def test_one_instance_takes_over_from_another(self):
        for time in range(1, 11):
            (self.trace if time <= 5 else self.second).wake(time * MS, MOTOR)
        self.expect({"sched_waking": 10})

    def test_an_interrupt_between_two_copies(self):
        for buffer, times in (self.trace, (10_000, 20_000)), (self.second, (10_001, 23_000)):
            for time in times:
                buffer.wake(time * US, MOTOR)
        self.expect({"sched_waking": 2})

    def test_what_one_lost_the_other_has(self):
        cycles(self.trace, [4, 5, 8, 9, 10])
        self.trace.lose(35 * MS)
        self.trace.lose(75 * MS)
        cycles(self.second, range(1, 11), US)
        self.expect({"sched_switch": 20, "sched_waking": 10}, {"motor": 20 * MS})

    def test_what_both_lost_is_a_gap(self):
        for buffer, numbers, delay in (self.trace, [1, 2, 8, 9], 0), (self.second, [1, 2, 3, 7, 8, 9], US):
            cycles(buffer, numbers, delay)
            buffer.lose(numbers[-2 - bool(delay)] * 10 * MS - MS)
        self.expect({"sched_switch": 12, "sched_waking": 6}, lost=70 * MS - 32_020 * US)

    def test_an_instance_with_fewer_events_fills_no_gap(self):
        cycles(self.trace, [1, 4])
        self.trace.lose(39 * MS)
        for number in range(1, 6):
            self.second.wake(number * 10 * MS + US, MOTOR)
        self.expect({"sched_switch": 4, "sched_waking": 5}, lost=40 * MS - 12_020 * US)

    def test_copies_differ_in_their_padding_and_in_the_clocks_that_they_read(self):
        for buffer, delay, stale in (self.trace, 0, "a"), (self.second, 400, "b"):
            buffer.lock(10 * MS + delay, MOTOR, wait=700 + delay)
            buffer.block(11 * MS + delay, "issue", 0, 8, rwbs="W\0" + stale)
        self.expect({"btrfs_tree_lock": 1, "block_rq_issue": 1}, paths=[self.trace.save(self.tmp / "t.dat")])

    def test_the_copy_with_a_stack_is_kept(self):
        self.trace.define("ftrace/kernel_stack", "int size; unsigned long caller[1]")
        frame = self.trace.symbol("futex_wake").to_bytes(8, "little")
        for time, stacked in (10 * MS, [self.trace]), (20 * MS, [self.second]), (30 * MS, self.trace.buffers):
            for buffer, delay in (self.trace, 0), (self.second, 5 * US):
                buffer.wake(time + delay, MOTOR)
                if buffer in stacked:
                    buffer.event(time + delay + US, "kernel_stack", size=1, caller=frame)
        path = self.trace.save(self.tmp / "t.dat")
        self.expect({"sched_waking": 3, "kernel_stack": 3}, paths=[path])
        [row] = self.rows("counts", path, "--total", "--event", "sched_waking", "--by", "stack")
        self.assertEqual((row["stack"], row["count"]), ("futex_wake", 3))

    def test_a_tracepoint_that_perf_opened_twice(self):
        perf = Perf()
        first, second = perf.event("sched_waking"), perf.event("sched_waking")
        for time, task, event in (1000, MOTOR, first), (1001, MOTOR, second), (1002, AUDIO, second), \
                                 (1003, MOTOR, first), (1004, MOTOR, second):
            perf.tracepoint("wake", time * US, task, event=event)
        path = self.write("perf.data", perf.encode())
        self.expect({"sched_waking": 3}, paths=[path])
        rows = self.rows("counts", path, "--total", "--event", "sched_waking", "--by", "prio")
        self.assertEqual({row["prio"]: row["count"] for row in rows}, {19: 2, 49: 1})
