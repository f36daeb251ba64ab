"""The cause throttled: what shows it, and what only looks like it."""
from explain_case import ExplainCase, at, line, switch_line
from realtime import HARD
from tablecase import MOTOR, READER, WRITER
from tracegen import IDLE, MS, Task

BYSTANDER, KERNEL = Task(410, "bystander", 139), Task(1, "kernel")


class Throttling(ExplainCase):
    def causes(self, task, *args):
        """Milliseconds by cause and culprit, without its own work."""
        return {row[:2]: row[2] / MS for row in self.table("explain", "--pid", task.pid, "--total", "--by",
                                                           "cause,culprit_comm", *args) if row[0] != "running"}

    def timer(self, ms, function, task=IDLE):
        self.trace.expire(at(ms), KERNEL, task, function=function, wakes=False)

    def wait_behind(self, task, other, length):
        self.trace.switch(at(0), IDLE, task)
        self.trace.switch(at(10), task, other, state="R")
        self.trace.switch(at(10 + length), other, task, state="R")

    def test_losing_a_cpu_that_goes_idle(self):
        for prio, limit in (120, None), (19, "rt runtime"), (-1, "deadline runtime"):
            self.start_anew()
            task = Task(500, "capped", prio)
            self.wait_behind(task, IDLE, 40)
            self.assertEqual(self.causes(task), {("throttled", limit): 40})
            self.assertEqual(self.total("by_comm", "time", "--where", "state=preempted"),
                             {f"<{limit or 'throttled'}>": 40 * MS})

    def total(self, keys, values, *args):
        return {row[3]: row[4] for row in self.table("states", "--total", "--by", keys, "--values", values, *args)}

    def test_the_period_timer_names_the_limit(self):
        self.wait_behind(WRITER, IDLE, 40)
        self.timer(49.9, "sched_cfs_period_timer")
        self.assertEqual(self.causes(WRITER), {("throttled", "cpu.max"): 40})

    def test_only_the_headline_names_the_limit(self):
        self.wait_behind(WRITER, IDLE, 40)
        self.timer(49.9, "sched_cfs_period_timer")
        self.assertIn(": it was throttled by cpu.max.\nIt was held back for 40.00 ms.\n",
                      self.told("--pid", WRITER.pid))

    def test_a_limit_that_is_not_the_main_cause_is_named_after_it(self):
        self.trace.switch(at(0), IDLE, MOTOR)
        self.trace.switch(at(100), MOTOR, IDLE, state="R")
        self.trace.switch(at(140), IDLE, MOTOR)
        self.assertIn("Besides, motor (301) was throttled by the rt runtime, sched_rt_runtime_us, for 40.00 ms.\n",
                      self.told("--pid", MOTOR.pid))

    def test_whoever_uses_the_free_cpu_is_not_the_culprit(self):
        for late in 0.125, 4:
            self.start_anew()
            self.wait_behind(WRITER, BYSTANDER, 60)
            self.timer(70 - late, "sched_cfs_period_timer", BYSTANDER)
            self.assertEqual(self.causes(WRITER),
                             {("throttled", "cpu.max"): 60 - late, ("preempted", "bystander"): late})

    def test_a_period_timer_in_an_ordinary_wait_is_no_throttling(self):
        for other, length, expiry, tick in (READER, 6, 13, None), (READER, 6, 15.9, 15.95), (MOTOR, 60, 68, None):
            self.start_anew()
            self.wait_behind(WRITER, other, length)
            self.timer(expiry, "sched_cfs_period_timer", other)
            if tick:
                self.timer(tick, "tick_nohz_handler", other)
            self.assertEqual(self.causes(WRITER), {("preempted", other.comm): length})

    def test_with_no_evidence_the_sentence_gives_the_likelier_reading(self):
        for other, length, is_likely in (BYSTANDER, 60, True), (BYSTANDER, 6, False), (Task(9, "hog", 105), 60, False):
            self.start_anew()
            self.wait_behind(WRITER, other, length)
            self.assertEqual(self.causes(WRITER), {("preempted", other.comm): length})
            told = self.told("--pid", WRITER.pid, "--from", "1.01")
            self.assertEqual("cpu.max is the likelier cause" in told, is_likely)

    def test_a_waking_that_races_with_the_switch_is_no_throttling(self):
        for time in 9.999, 10.001:
            self.start_anew()
            self.wait_behind(WRITER, IDLE, 40)
            self.trace.waking(at(time), WRITER, READER, cpu=1)
            self.assertEqual(self.causes(WRITER), {("idle", "CPU 0"): 40})

    def test_a_cpu_that_goes_idle_later_shows_it_only_where_the_thread_cannot_have_left(self):
        self.trace.switch(at(10), WRITER, READER, state="R")
        self.trace.switch(at(12), READER, IDLE)
        self.trace.switch(at(50), IDLE, WRITER)
        self.assertEqual(self.causes(WRITER), {("preempted", "reader"): 2, ("throttled", None): 38})
        self.trace.switch(at(10), MOTOR, BYSTANDER, cpu=1)
        self.assertEqual(self.causes(WRITER), {("preempted", "reader"): 2, ("idle", "CPU 0"): 38})

    def test_whoever_holds_the_cpu_after_the_refill_is_the_culprit(self):
        for other in READER, MOTOR:
            self.start_anew()
            self.trace.switch(at(10), WRITER, IDLE, state="R")
            self.trace.switch(at(14), IDLE, other)
            self.timer(15, "sched_cfs_period_timer", other)
            self.trace.switch(at(210), other, WRITER)
            self.assertEqual(self.causes(WRITER), {("throttled", "cpu.max"): 5, ("preempted", other.comm): 195})

    def test_an_rt_period_timer_is_no_sign_where_no_real_time_thread_lost_the_cpu(self):
        self.trace.switch(at(0), MOTOR, WRITER)
        self.trace.waking(at(0), MOTOR, WRITER, flags=HARD)
        self.timer(29, "sched_rt_period_timer", WRITER)
        self.trace.switch(at(30), WRITER, MOTOR, state="R")
        self.assertEqual(self.causes(MOTOR), {("preempted", "writer"): 30})

    def test_a_probe_shows_it(self):
        self.wait_behind(WRITER, BYSTANDER, 6)
        self.trace.event(at(9.99), "throttle_cfs_rq", WRITER)
        self.assertEqual(self.causes(WRITER), {("throttled", "cpu.max"): 6})

    def test_only_a_limit_lets_a_normal_task_replace_a_deadline_one(self):
        task = Task(500, "capped", -1)
        self.wait_behind(task, WRITER, 15)
        self.assertEqual(self.causes(task), {("throttled", "deadline runtime"): 15})

    def test_rt_throttling_is_told_from_the_fair_server_by_its_timer(self):
        self.wait_behind(MOTOR, WRITER, 50)
        self.assertEqual(self.causes(MOTOR), {("preempted", "writer"): 50})
        self.timer(59.5, "sched_rt_period_timer", WRITER)
        self.assertEqual(self.causes(MOTOR), {("throttled", "rt runtime"): 49.5, ("preempted", "writer"): 0.5})

    def test_it_covers_the_threads_of_the_process_beside_an_idle_cpu(self):
        for tgid, cause in (401, ("throttled", None)), (402, ("idle", "CPU 1")):
            def of(task, text):
                return text.replace(f"-{task.pid} ", f"-{task.pid} ({tgid if task == READER else 401}) ", 1)

            def idle(text):
                return text.replace("-0 ", "-0 (-------) ", 1)

            path = self.write("process.txt", "".join([
                of(READER, switch_line(0, READER, IDLE, cpu=1)), of(WRITER, switch_line(10, WRITER, IDLE, "R")),
                idle(line(20, IDLE, "sched_waking: comm=reader pid=402 prio=120 target_cpu=001", "d.h2.", 1)),
                idle(switch_line(50, IDLE, READER, "R", cpu=1)), idle(switch_line(50, IDLE, WRITER, "R"))]))
            self.assertEqual(self.causes(READER, "--from", "1.02", path), {cause: 30})

    def test_a_slow_wakeup_of_an_idle_cpu_stays_idle(self):
        self.run_for(WRITER, 0, 1)
        self.trace.waking(at(1), WRITER, flags=HARD)
        self.run_for(WRITER, 30, 31)
        self.assertEqual(self.causes(WRITER), {("idle", "CPU 0"): 29})

    def test_the_stack_of_a_sleep_shows_memory_high(self):
        path = self.write("high.txt", "".join([
            switch_line(0, WRITER, IDLE, "D"), "writer-401 [000] d..2. 1.000000: <stack trace>\n"
            " => schedule\n => schedule_timeout\n => mem_cgroup_handle_over_high\n",
            line(80, IDLE, "sched_waking: comm=writer pid=401 prio=120 target_cpu=000", "d.s2."),
            switch_line(80, IDLE, WRITER)]))
        self.assertEqual(self.causes(WRITER, path), {("throttled", "memory.high"): 80})
        self.assertEqual(self.total("by_comm", "time", "--where", "state=blocked", path), {"<memory.high>": 80 * MS})
