"""The keys span, activity, symbol and callchain of a piece, and the sentences made of them."""
import os

from explain_case import ExplainCase, at, line, switch_line
from realtime import HARD, SOFT
from tablecase import AUDIO, MOTOR, READER, WRITER
from tracegen import IDLE, MS, Task

READ, FUTEX, SCHED_YIELD = 63, 98, 124  # on aarch64
HAS_NAMES = "libseccomp" not in os.environ.get("FTALLY_WITHOUT", "")


def name_of(number):
    return {READ: "read", FUTEX: "futex"}[number] if HAS_NAMES else f"syscall_{number}"


class Code(ExplainCase):
    def call(self, task, number, start, end, cpu=0):
        for time, name in (start, "sys_enter"), (end, "sys_exit"):
            if time is not None:
                self.trace.event(at(time), name, task, cpu, id=number)

    def between(self, name, task, start, end):
        self.trace.event(at(start), f"{name}_begin", task)
        self.trace.event(at(end), f"{name}_end", task)

    def test_the_activity_is_the_innermost(self):
        self.run_for(MOTOR, 0, 100)
        self.call(MOTOR, READ, 10, 90)
        self.between("mm_vmscan_direct_reclaim", MOTOR, 20, 50)
        self.between("mm_compaction", MOTOR, 30, 35)
        read = name_of(READ)
        self.assertEqual(self.pieces(MOTOR, "activity"), [
            (10, "user"), (10, read), (10, "reclaim"), (5, "compaction"), (15, "reclaim"), (40, read), (10, "user")])
        self.assertEqual(self.pieces(MOTOR, "cause"), [(100, "running")])
        self.assertIn(": direct reclaim, beside its own work.", self.told("--pid", MOTOR.pid))

    def test_one_call_is_told_from_many(self):
        self.run_for(MOTOR, 0, 100)
        self.call(MOTOR, READ, 1, 99)
        self.assertIn(f": one {name_of(READ)}(), which ran in the kernel throughout.", self.told("--pid", MOTOR.pid))
        self.start_anew()
        self.run_for(MOTOR, 0, 100)
        self.call(MOTOR, READ, 1, 50)
        self.call(MOTOR, READ, 51, 99)
        self.assertIn(f": its calls of {name_of(READ)}(), which ran in the kernel.", self.told("--pid", MOTOR.pid))

    def test_an_activity_whose_end_is_missing_is_unknown(self):
        self.run_for(MOTOR, 0, 100)
        self.call(MOTOR, READ, 10, None)
        self.assertEqual(self.pieces(MOTOR, "activity"), [(10, "user"), (90, None)])
        self.call(MOTOR, FUTEX, 40, 50)
        self.assertEqual(self.pieces(MOTOR, "activity"), [(10, "user"), (30, None), (10, name_of(FUTEX)), (50, "user")])

    def test_lost_events_end_an_activity(self):
        self.run_for(MOTOR, 0, 100)
        self.call(MOTOR, READ, 10, 90)
        self.gap(at(40), at(50), cpu=1)
        self.assertEqual(self.pieces(MOTOR, "activity"), [(10, "user"), (80, None), (10, "user")])

    def test_the_activity_is_the_culprits_and_the_span_the_waiters(self):
        worker = Task(30, "kworker/0:1")
        self.trace.switch(at(0), IDLE, WRITER)
        self.span(WRITER, "store", 0, 40)
        self.trace.switch(at(10), WRITER, worker, state="R")
        self.trace.event(at(10), "workqueue_execute_start", worker, function=self.trace.symbol("flush_to_disk"))
        self.trace.event(at(30), "workqueue_execute_end", worker)
        self.trace.switch(at(30), worker, WRITER)
        self.trace.switch(at(40), WRITER, IDLE)
        self.assertEqual(self.pieces(WRITER, "cause,span,activity"), [
            (10, "running", "store", None), (20, "preempted", "store", "flush_to_disk"),
            (10, "running", "store", None)])

    def test_a_span_is_that_of_the_nearest_thread_up_the_chain(self):
        self.trace.switch(at(0), IDLE, MOTOR)
        self.span(MOTOR, "request", 0, 50)
        self.trace.switch(at(10), MOTOR, WRITER)
        self.span(WRITER, "reload", 20, 30)
        self.trace.waking(at(40), MOTOR, WRITER)
        self.trace.switch(at(40), WRITER, MOTOR)
        self.trace.switch(at(50), MOTOR, IDLE)
        self.assertEqual(self.pieces(MOTOR, "comm,span"), [
            (10, "motor", "request"), (10, "writer", "request"), (10, "writer", "reload"), (10, "writer", "request"),
            (10, "motor", "request")])
        self.assertEqual(self.told("--pid", MOTOR.pid, "--format", "folded", "--by", "comm,span").splitlines(),
                         ["motor;request 20000000", "writer;request 20000000", "writer;reload 10000000"])

    def test_page_faults_are_counted(self):
        self.run_for(MOTOR, 0, 20)
        for number in range(1200):
            self.trace.event(at(1 + number / 100), "page_fault_user", MOTOR)
            if number < 100:
                self.trace.event(at(1.005 + number / 100), "mm_filemap_fault", MOTOR)
        self.assertIn("its own work, with 1,200 page faults.\nIt ran for 20.00 ms. It took 1,200 page faults, 100 of "
                      "them on files.", self.told("--pid", MOTOR.pid))

    def test_running_with_no_code_says_what_to_record(self):
        self.run_for(MOTOR, 0, 20)
        self.assertIn("'ftally-record --for code'", self.told("--pid", MOTOR.pid))

    def test_a_blocked_reason_may_come_before_the_sleep_or_after_it(self):
        for time, logger in (0.9, WRITER), (41.001, IDLE):
            for io_wait, cause in (1, "io"), (0, "unknown"):
                self.start_anew()
                self.run_for(WRITER, 0, 1, "D")
                self.trace.waking(at(41), WRITER, flags=SOFT)
                self.trace.event(at(time), "sched_blocked_reason", logger, pid=WRITER.pid, io_wait=io_wait,
                                 caller=self.trace.symbol("folio_wait_bit"))
                self.run_for(WRITER, 42, 43)
                self.trace.waking(at(50), WRITER, flags=SOFT)
                self.run_for(WRITER, 50, 51)
                self.assertEqual([piece for piece in self.pieces(WRITER, "cause,symbol") if piece[0] > 1],
                                 [(40, cause, "folio_wait_bit"), (7, "unknown", None)])

    def test_text_has_system_calls_work_items_and_stacks(self):
        text = "".join([
            switch_line(0, IDLE, WRITER), line(1, WRITER, "sys_enter: NR 7 (3, 7ffd, 1, 0, 0, 0)", "....."),
            switch_line(2, WRITER, READER, "D"), "writer-401 [000] d..2. 1.002000: <stack trace>\n"
            " => __schedule\n => schedule\n => wait_for_page\n => do_page_fault\n",
            line(2, READER, "workqueue_execute_start: work struct 00000000a1b2c3d4: function refresh", "....."),
            line(6, READER, "workqueue_execute_end: work struct 00000000a1b2c3d4: function refresh", "....."),
            line(6, READER, "sched_waking: comm=writer pid=401 prio=120 target_cpu=000"),
            switch_line(6, READER, WRITER), line(7, WRITER, "sys_exit: NR 7 = 0", "....."),
            switch_line(8, WRITER, IDLE)])
        path = self.write("code.txt", text)
        self.assertEqual(self.pieces(WRITER, "activity", path),
                         [(1, "user"), (1, "syscall_7"), (4, "refresh"), (1, "syscall_7"), (1, "user")])
        self.assertIn("asleep in a page fault (wait_for_page), until woken by reader", self.told("--pid", 401, path))

    def test_an_uninterruptible_wait_for_a_timer_is_not_its_own_sleep(self):
        for state, words in ("S", "its own sleep"), ("D", "a wait that the kernel imposed"):
            self.start_anew()
            self.trace.arm(at(0.5), MOTOR, at(30))
            self.run_for(MOTOR, 0, 1, state)
            self.trace.expire(at(30), MOTOR)
            self.run_for(MOTOR, 31, 32)
            self.assertIn(f": {words}.", self.told("--pid", MOTOR.pid))

    def test_a_workers_other_timers_do_not_hide_the_device(self):
        worker = Task(30, "kworker/u4:1")
        self.trace.switch(at(0), WRITER, IDLE, state="D")
        self.trace.switch(at(0), worker, IDLE, cpu=1)
        self.trace.softirq(at(40), at(40) + 9, "TIMER", cpu=1)
        self.trace.waking(at(40) + 1, worker, cpu=1, flags=SOFT)
        self.run_for(worker, 40.5, 41, cpu=1)
        self.trace.irq(at(50), at(50) + 9, "mmc0", cpu=1)
        self.trace.waking(at(50) + 1, worker, cpu=1, flags=HARD)
        self.trace.switch(at(50.5), IDLE, worker, cpu=1)
        self.trace.waking(at(51), WRITER, worker, cpu=1)
        self.trace.switch(at(52), worker, IDLE, cpu=1)
        self.trace.switch(at(51.1), IDLE, WRITER)
        self.assertEqual([piece for piece in self.pieces(WRITER, "cause,culprit_comm") if piece[0] > 1],
                         [(40.000001, "io", "mmc0"), (9, "io", "mmc0")])

    def test_a_deadline_thread_that_yields_waits_for_its_own_timer(self):
        task = Task(500, "capped", -1)
        self.run_for(task, 0, 2, "R")
        self.call(task, SCHED_YIELD, 1.9, 100.1)
        self.run_for(task, 100, 102)
        self.assertEqual(self.pieces(task, "cause")[1], (98, "timer" if HAS_NAMES else "throttled"))

    def test_a_waker_is_assumed_only_on_request(self):
        path = self.write("flagless.txt", "".join([
            switch_line(0, MOTOR, WRITER, flags=""),
            line(9, WRITER, "sched_waking: comm=motor pid=301 prio=19 target_cpu=000", ""),
            switch_line(9, WRITER, MOTOR, flags=""), switch_line(10, MOTOR, IDLE, flags="")]))
        self.assertEqual(self.pieces(MOTOR, "cause,comm", path)[0], (9, "unknown", "motor"))
        self.assertIn("The waker may be writer (401)", self.told("--pid", 301, path))
        self.assertEqual(self.pieces(MOTOR, "cause,comm", "--assume-wakers", path)[0], (9, "running", "writer"))
        self.assertIn("probably another thread's work.\nIt probably waited for writer (401)",
                      self.told("--pid", 301, "--assume-wakers", path))


class SpansAcrossThreads(ExplainCase):
    def chains(self, *args):
        rows = self.table("explain", "--of", "spans", "--by", "cause,chain", *args)
        return [(row[2] / MS, row[3], str(row[4])) for row in rows]

    def test_a_frame_is_followed_back_through_its_stages(self):
        self.trace.switch(at(0), AUDIO, IDLE, cpu=1)
        self.trace.switch(at(0), WRITER, MOTOR)
        self.trace.marker(at(1), MOTOR, "S|301|frame|7")
        self.trace.waking(at(2), WRITER, MOTOR)
        self.trace.switch(at(2), MOTOR, WRITER)
        self.trace.waking(at(72), AUDIO, WRITER)
        self.trace.switch(at(72), IDLE, AUDIO, cpu=1)
        self.trace.marker(at(75), AUDIO, "F|301|frame|7", cpu=1)
        self.assertEqual(self.chains("--where", "name=frame"),
                         [(1, "running", "302>401>301"), (70, "running", "302>401"), (3, "running", "302")])
        self.assertIn("The thread that ended it is audio (302). It waited for writer (401), which ran for 70.00 ms.",
                      self.told("--of", "spans", "--where", "name=frame"))

    def test_an_end_in_an_interrupt_is_not_the_interrupted_threads_work(self):
        self.trace.define("probe/sent", "u64 id")
        self.trace.define("probe/answered", "u64 id")
        self.trace.switch(at(0), IDLE, MOTOR)
        self.trace.event(at(1), "sent", MOTOR, id=5)
        self.trace.switch(at(2), MOTOR, WRITER)
        self.trace.irq(at(30), at(32), task=WRITER)
        self.trace.event(at(31), "answered", WRITER, common_flags=HARD, id=5)
        self.assertEqual([(row[2] / MS, *row[3:]) for row in self.table(
            "explain", "--of", "spans", "--pair", "sent,answered,id", "--by", "cause,culprit_comm")],
            [(29, "io", "eth0"), (1, "irq", "eth0")])

    def test_a_launch_is_followed_on_the_apps_main_thread(self):
        app = Task(900, "m.example.notes")
        self.trace.marker(at(0), WRITER, "S|401|launching: com.example.notes|1", cpu=1)
        self.run_for(app, 0, 10)
        self.span(app, "performResume", 5, 115)
        self.span(app, "sleep", 9, 111)
        self.run_for(app, 110, 120)
        self.trace.marker(at(120), READER, "F|401|launching: com.example.notes|1", cpu=1)
        self.assertIn("a sleep in the span sleep, inside performResume, and the recording cannot tell what ended it.\n"
                      "The app's main thread is m.example.notes (900).", self.told())
