"""states: what each task was doing, and because of whom."""
import os
from collections import Counter

from model.scheduler import STEP, Scheduler
from realtime import HARD, RealTimeTrace
from report_files import Page
from support import FIXTURES
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from tracegen import ENCODINGS, IDLE, Task

STEPS = 1500


class States(TableCase):
    command = "states"

    def setUp(self):
        super().setUp()
        self.trace = RealTimeTrace()

    def of(self, task, keys="state", values="time", *args):
        return self.total(keys, values, "--where", f"pid={task.pid}", *args)

    def day(self):
        """WRITER goes through every state. MOTOR and AUDIO take its CPU."""
        trace = self.trace
        trace.switch(1000, IDLE, WRITER)
        trace.switch(1100, WRITER, MOTOR, state="R+")
        trace.switch(1130, MOTOR, AUDIO)
        trace.switch(1200, AUDIO, WRITER)
        trace.switch(1500, WRITER, MOTOR, state="D")
        trace.waking(1900, WRITER, MOTOR)
        trace.switch(1950, MOTOR, IDLE)
        trace.switch(1960, IDLE, WRITER)
        trace.switch(2000, WRITER, AUDIO, state="S")
        trace.irq(2790, 2810, task=AUDIO)
        trace.waking(2800, WRITER, AUDIO, flags=HARD)
        trace.switch(2805, IDLE, WRITER, cpu=1)
        trace.switch(2900, WRITER, IDLE, cpu=1, state="T")
        trace.tick(3000)

    def test_each_state_has_its_time(self):
        self.day()
        for self.encoding in ENCODINGS:
            with self.subTest(**self.encoding):
                self.assertEqual(self.of(WRITER, "state", "time,stays,time_max"), {
                    "running": (535, 4, 300), "preempted": (100, 1, 100), "blocked": (400, 1, 400),
                    "woken": (65, 2, 60), "sleeping": (800, 1, 800), "stopped": (100, 1, 100)})

    def test_a_wait_for_a_cpu_is_shared_out_among_those_that_had_it(self):
        self.day()
        self.assertEqual(self.of(WRITER, "state,by_comm", "time,stays", "--where", "cpu=0",
                                 "--where", "state!=running"),
                         {("preempted", "motor"): (30, 0), ("preempted", "audio"): (70, 1),
                          ("woken", "motor"): (50, 1), ("woken", "swapper"): (10, 0)})

    def test_a_wakeup_from_an_interrupt_is_not_the_interrupted_tasks(self):
        self.day()
        self.assertEqual(self.of(WRITER, "by_pid,by_comm", "time", "--where", "state=sleeping", "--where",
                                 "state=blocked"), {(MOTOR.pid, "motor"): 400, (None, "eth0"): 800})

    def test_text_without_flags_names_no_waker(self):
        lines = ["writer-401 [000] 1.000000: sched_switch: writer:401 [120] S ==> motor:301 [19]",
                 "motor-301 [000] 1.000010: sched_waking: comm=writer pid=401 prio=120 target_cpu=000",
                 "motor-301 [000] 1.000020: sched_switch: motor:301 [19] S ==> writer:401 [120]"]
        path = self.write("report.txt", "\n".join(lines) + "\n")
        self.assertEqual(self.of(WRITER, "by_comm", "time", "--where", "state=sleeping", path), {None: 10000})
        self.assert_warns("empty for 1 sleep: nothing tells", "--by", "by_comm", path)

    def test_without_flags_a_devices_interrupts_do_not_show_the_timers(self):
        start = ["writer-401 [000] 1.000000: sched_switch: writer:401 [120] S ==> motor:301 [19]",
                 "motor-301 [000] 1.000001: irq_handler_entry: irq=30 name=eth0",
                 "motor-301 [000] 1.000002: irq_handler_exit: irq=30 ret=handled"]
        waking = ["motor-301 [000] 1.000010: sched_waking: comm=writer pid=401 prio=120 target_cpu=000"]

        def around(name, fields, begin, end):
            return [f"motor-301 [000] 1.0000{time:02}: {name}_{edge}: {fields}"
                    for time, edge in ((begin, "entry"), (end, "exit"))]
        timer = "hrtimer_expire", "hrtimer=0xffff10 function=hrtimer_wakeup now=1000003000"
        tick = around(*timer, 3, 4)
        callback = around(*timer, 9, 11)
        elsewhere = [line.replace("[000]", "[001]").replace("motor-301", "sensor-501") for line in waking]
        for lines, waker in ((waking, None), (elsewhere, "sensor"),
                             (tick + [callback[0], *waking, callback[1]], "<hardirq>"),
                             (tick + waking, "motor"), (around("local_timer", "vector=236", 3, 4) + waking, "motor")):
            path = self.write("report.txt", "\n".join(start + lines) + "\n")
            self.assertEqual(self.of(WRITER, "by_comm", "time", "--where", "state=sleeping", path), {waker: 10000})

    def test_a_migration_counts_for_the_new_cpu(self):
        self.day()
        self.assertEqual(self.of(WRITER, "cpu", "migrations"), {1: 1})

    def test_a_life_runs_from_the_fork_to_the_last_switch(self):
        self.window(100, 9000)
        self.trace.switch(200, IDLE, MOTOR)
        self.trace.fork(1000, MOTOR, WRITER)
        self.trace.switch(1100, MOTOR, WRITER)
        self.trace.switch(1500, WRITER, MOTOR, state="Z")
        self.trace.fork(5000, MOTOR, Task(WRITER.pid, "heir"))
        self.assertEqual(self.of(WRITER, "comm,state"),
                         {("writer", "woken"): 100, ("writer", "running"): 400, ("heir", "woken"): 4000})

    def test_a_gap_on_any_cpu_hides_what_a_sleeper_did(self):
        self.trace.switch(100, WRITER, IDLE)
        self.gap(300, 600, cpu=1)
        self.trace.waking(800, WRITER, flags=HARD)
        self.trace.switch(900, IDLE, WRITER)
        self.trace.tick(1000)
        self.assertEqual(self.of(WRITER), {"sleeping": 200, None: 500, "woken": 100, "running": 100})

    def test_a_missing_switch_makes_time_unknown_and_not_a_long_wait(self):
        self.trace.switch(100, WRITER, IDLE)
        self.trace.waking(200, WRITER, flags=HARD)
        self.trace.waking(5000, WRITER, flags=HARD)
        self.trace.switch(5010, IDLE, WRITER)
        self.assertEqual(self.of(WRITER), {"sleeping": 100, None: 4800, "woken": 10})

    def test_a_task_that_is_woken_on_its_way_to_sleep_waits_for_its_cpu(self):
        self.trace.switch(100, IDLE, WRITER)
        self.trace.waking(190, WRITER, MOTOR, cpu=1)
        self.trace.switch(200, WRITER, IDLE)
        self.trace.switch(260, IDLE, WRITER)
        self.assertEqual(self.of(WRITER), {"running": 100, "woken": 60})

    def test_without_wakeups_a_sleep_lasts_until_the_switch_in(self):
        self.trace.switch(100, WRITER, IDLE, state="D")
        self.trace.switch(700, IDLE, WRITER)
        self.assertEqual(self.of(WRITER), {"blocked": 600})
        self.assert_warns("no sched_waking or sched_wakeup")

    def test_the_idle_task_has_no_rows(self):
        self.day()
        self.assertEqual(set(self.total("pid", "time")), {MOTOR.pid, AUDIO.pid, WRITER.pid})

    def test_time_goes_to_the_innermost_span(self):
        self.day()
        for time, text in (1050, "B|401|frame"), (1300, "B|401|flush"), (1980, "E"), (2850, "E"):
            self.trace.marker(time, WRITER, text, cpu=int(time > 2805))
        self.assertEqual(self.of(WRITER, "span,state"), {
            (None, "running"): 100, (None, "stopped"): 100,
            ("frame", "running"): 215, ("frame", "preempted"): 100, ("frame", "sleeping"): 800, ("frame", "woken"): 5,
            ("flush", "running"): 220, ("flush", "blocked"): 400, ("flush", "woken"): 60})

    def test_a_probes_span_ends_by_its_name(self):
        self.day()
        for time, name in (1050, "commit_begin"), (1300, "flush_begin"), (1980, "commit_end"):
            self.trace.define(f"ftally/{name}", "unsigned long ip")
            self.trace.event(time, name, WRITER)
        self.assertEqual(self.of(WRITER, "span", "time", "--where", "span!="), {"commit": 250, "flush": 680})

    def test_a_pair_is_a_span_unless_a_field_matches_it(self):
        self.day()
        self.trace.marker(1050, WRITER, "B|401|frame")
        for time, name in (1300, "ask"), (1980, "answer"):
            self.trace.define(f"board/{name}", "int id")
            self.trace.event(time, name, WRITER, id=1)
        self.assertEqual(self.of(WRITER, "span,state", "time", "--pair", "ask,answer", "--where", "span=ask"),
                         {("ask", "running"): 220, ("ask", "blocked"): 400, ("ask", "woken"): 60})
        self.assertEqual(self.of(WRITER, "span", "time", "--pair", "ask,answer,id"), {None: 50, "frame": 1950})
        self.assert_warns("leaves out ask.*without ',id'", "--by", "span", "--pair", "ask,answer,id")
        self.assert_warns("has no answr", "--by", "span", "--pair", "ask,answr")

    def test_a_span_ends_with_its_thread_though_no_fork_shows_the_next(self):
        self.trace.switch(1000, IDLE, WRITER)
        self.trace.marker(1010, WRITER, "B|401|old")
        self.trace.switch(1050, WRITER, IDLE, state="X")
        self.trace.switch(5000, IDLE, WRITER)
        self.trace.switch(5300, WRITER, IDLE)
        self.assertEqual(self.of(WRITER, "span"), {"old": 40, None: 310})

    def test_the_reports_list_of_who_took_a_cpu_has_no_whole_stays(self):
        self.day()
        self.command = None
        self.ftally("report", "-o", "out")
        self.assertRegex(Page((self.tmp / "out/report.html").read_text()).text,
                         r"writer\s*audio\s*70 ns\s*3\.500%\s*writer\s*motor\s*30 ns\s*1\.500%")

    def simulated(self, command, keys, value, *args):
        self.command = command
        return self.total(keys, value, "--from", "1", "--length", f"{STEPS * STEP}ns", *args)

    def test_a_simulated_scheduler(self):
        for seed in range(int(os.environ.get("FTALLY_SEEDS", 4))):
            scheduler, tasks = Scheduler(seed, steps=STEPS), ("--where", "comm=task*")
            self.trace, states, handlers = scheduler.trace, Counter(), Counter()
            for step in range(STEPS):
                states.update({(task.comm, scheduler.state(task, step)): STEP for task in scheduler.tasks})
                for name, *_ in filter(None, scheduler.history[step].irqs):
                    handlers[name] += STEP
            with self.subTest(seed=seed):
                self.assertEqual(self.simulated("states", "comm,state", "time", *tasks), dict(states))
                self.assertEqual(self.simulated("irq", "name", "handler"), dict(handlers))
            scheduler.lose_stretches(6)
            with self.subTest("with gaps", seed=seed):
                self.assertLessEqual(Counter(self.simulated("irq", "name", "handler")), handlers)
                runtimes = self.simulated("rt", "comm", "runtime", "--all", *tasks)
                found = self.simulated("states", "comm,state", "time", *tasks)
                for task in scheduler.tasks:
                    own = {state: time for (comm, state), time in found.items() if comm == task.comm}
                    self.assertEqual((sum(own.values()), own["running"]), (STEPS * STEP, runtimes[task.comm]))
                    self.assertEqual([state for state in own if state and own[state] > states[task.comm, state]], [])

    def test_running_equals_rt_on_real_recordings(self):
        for name in "realtime/planted.dat", "odd/lossy.dat", "odd/wrapped.dat", "odd/hotplug.dat", "armhf/mixed.dat":
            with self.subTest(name):
                self.command = "rt"
                runtimes = self.total("pid,cpu", "runtime", "--all", "--where", "pid!=0", FIXTURES / name)
                self.command = "states"
                self.assertGreater(len(runtimes), 10)
                self.assertEqual(self.total("pid,cpu", "time", "--where", "state=running", FIXTURES / name), runtimes)
