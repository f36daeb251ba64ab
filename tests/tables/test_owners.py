"""Time that must not go to the task that seems to have it: missing switches, suspends and Xenomai."""
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from text_support import TextCase, line, switch
from tracegen import IDLE, IDLE_EXIT, US, Task

AXIS = Task(1310, "axis loop", 80)  # a priority of Xenomai's, which count upwards
ROOT = Task(0, "ROOT/0", -1)


class MissingSwitches(TableCase):
    command = "rt"

    def runtimes(self):
        return self.total("cpu,comm", "runtime,unknown", "--where", "cpu=0-1")

    def test_a_first_run_whose_thread_was_elsewhere(self):
        self.window(100, 600, cpu=2)
        self.trace.switch(200, IDLE, MOTOR)
        self.trace.switch(300, MOTOR, IDLE)
        self.trace.switch(500, MOTOR, IDLE, cpu=1)
        self.assertEqual(self.runtimes(), {(0, "motor"): (100, 0), (1, None): (0, 400)})
        self.assert_warns("switches are missing: 400 ns")

    def test_a_last_run_whose_thread_turns_up_elsewhere(self):
        self.window(100, 600, cpu=2)
        self.trace.switch(150, IDLE, MOTOR, cpu=1)
        self.trace.switch(200, IDLE, MOTOR)
        self.assertEqual(self.runtimes(), {(0, "motor"): (400, 0), (1, None): (0, 450)})

    def test_runs_beside_a_gap_are_at_an_edge_too(self):
        self.window(100, 900, cpu=2)
        self.trace.switch(150, IDLE, MOTOR, cpu=1)
        self.gap(300, 400, cpu=1)
        self.trace.switch(700, MOTOR, IDLE, cpu=1)
        for start in 200, 500:
            self.trace.switch(start, IDLE, MOTOR)
            self.trace.switch(start + 10, MOTOR, IDLE)
        self.assertEqual(self.runtimes(), {(0, "motor"): (20, 0), (1, None): (0, 550)})

    def test_a_migration_within_one_tick_of_the_clock_refutes_nothing(self):
        self.window(100, 600, cpu=2)
        self.trace.switch(300, IDLE, MOTOR)
        self.trace.switch(300, MOTOR, IDLE, cpu=1)
        self.assertEqual(self.runtimes(), {(0, "motor"): (300, 0), (1, "motor"): (200, 0)})

    def test_two_switches_of_one_thread_around_its_run_elsewhere(self):
        self.trace.switch(100, IDLE, MOTOR, cpu=1)
        self.trace.switch(200, IDLE, MOTOR)
        self.trace.switch(230, MOTOR, IDLE)
        self.trace.switch(900, MOTOR, IDLE, cpu=1)
        self.assertEqual(self.runtimes(), {(0, "motor"): (30, 0), (1, None): (0, 800)})

    def test_a_thread_does_not_run_before_it_is_forked(self):
        self.trace.tick(100)
        self.trace.fork(300, WRITER, MOTOR, cpu=2)
        self.trace.switch(400, MOTOR, IDLE)
        self.assertEqual(self.runtimes(), {(0, None): (0, 300)})

    def test_pid_0_is_idle_whatever_its_priority(self):
        for prio in -2, 0:
            self.trace.records.clear()
            odd_idle = IDLE._replace(prio=prio)
            self.trace.switch(100, MOTOR, odd_idle)
            self.trace.switch(170, odd_idle, MOTOR)
            self.trace.switch(180, MOTOR, odd_idle)
            self.trace.tick(200)
            self.assertEqual(self.total("class", "runtime"), {"rt": 10})
            self.assertEqual(self.total("class,prio", "runtime,undated", "--all"),
                             {("rt", 80): (10, 0), ("idle", None): (90, 0)})


class Suspend(TableCase):
    def sleep(self, start=1000, end=9000):
        self.trace.suspend_step(start, "machine_suspend", begins=True)
        self.trace.suspend_step(end, "machine_suspend", begins=False)

    def test_rt_counts_it_as_unknown_on_every_cpu(self):
        self.command = "rt"
        self.trace.switch(900, IDLE, MOTOR)
        self.sleep()
        self.trace.switch(9020, AUDIO, IDLE, cpu=1)
        self.trace.switch(9050, MOTOR, IDLE)
        for self.encoding in {}, dict(version=6, order="big", long_size=4):
            self.assertEqual(self.total("cpu,comm", "runtime,unknown"), {
                (0, "motor"): (150, 0), (0, None): (0, 8000), (1, "audio"): (20, 0), (1, None): (0, 8100)})
        self.assert_warns("suspended for 8")

    def test_switches_inside_a_suspend_to_idle_give_no_runtime(self):
        self.command = "rt"
        self.sleep()
        self.trace.switch(2000, IDLE, MOTOR)
        self.trace.switch(8000, MOTOR, IDLE)
        self.assertEqual(self.total("comm", "runtime,unknown", "--all"), {None: (0, 8000)})

    def test_other_steps_are_no_suspend_and_a_later_one_stands_in_for_a_missing_end(self):
        self.command = "rt"
        self.trace.switch(100, IDLE, MOTOR)
        self.trace.suspend_step(200, "dpm_suspend", begins=True)
        self.trace.suspend_step(300, "machine_suspend", begins=True)
        self.trace.suspend_step(310, "acpi_suspend", begins=True)
        self.trace.suspend_step(800, "dpm_resume", begins=True)
        self.trace.switch(830, MOTOR, IDLE)
        self.assertEqual(self.total("cpu", "runtime,unknown"), {0: (230, 500)})

    def test_the_boot_clock_jumps_in_a_later_step(self):
        self.command = "rt"
        self.trace.switch(900, IDLE, MOTOR)
        self.sleep(1000, 1010)
        self.trace.suspend_step(1020, "syscore_resume", begins=True)
        self.trace.suspend_step(9000, "syscore_resume", begins=False)
        self.trace.switch(9050, MOTOR, IDLE)
        self.assertEqual(self.total("comm", "runtime,unknown"), {"motor": (150, 0), None: (0, 8000)})

    def test_a_freeze_of_the_clocks_is_a_suspend_and_does_not_end_one_around_it(self):
        self.command = "rt"
        self.trace.switch(900, IDLE, MOTOR)
        self.trace.suspend_step(2000, "timekeeping_freeze", begins=True)
        self.trace.suspend_step(3000, "timekeeping_freeze", begins=False)
        self.trace.switch(9050, MOTOR, IDLE)
        self.assertEqual(self.total("cpu", "runtime,unknown"), {0: (7150, 1000)})
        self.sleep()
        self.assertEqual(self.total("cpu", "runtime,unknown"), {0: (150, 8000)})

    def test_androids_minimal_event(self):
        self.command = "spans"
        self.trace.define("synthetic/suspend_resume_minimal", "bool start")
        for begin, end in (100, 200), (900, 9100):
            self.trace.marker(begin, MOTOR, "B|301|step")
            self.trace.marker(end, MOTOR, "E")
        self.trace.event(1000, "suspend_resume_minimal", start=1)
        self.trace.event(9000, "suspend_resume_minimal", start=0)
        self.assertEqual(self.total("name", "span"), {"step": 100})

    def test_freq_has_a_state_for_it(self):
        self.command = "freq"
        self.trace.frequency(900, 0, 408000)
        self.trace.idle(900, 0, IDLE_EXIT)
        self.trace.hotplug(940, 950, cpu=1, step=2, target=0)
        self.sleep()
        self.trace.hotplug(9030, 9040, cpu=1, step=1, target=236)
        self.trace.tick(9100, cpu=2)
        self.assertEqual(self.total("cpu,state,freq_khz", "residency,transitions"), {
            (0, "active", 408000): (200, 0), (0, "suspended", None): (8000, 0),
            (1, None, None): (120, 0), (1, "offline", None): (80, 0), (1, "suspended", None): (8000, 0),
            (2, None, None): (200, 0), (2, "suspended", None): (8000, 0)})

    def test_every_table_drops_a_stretch_that_spans_it(self):
        self.sleep()
        for begin, end in (500, 9500), (9600, 9607):
            self.trace.lock(begin, WRITER, wait=1)
            self.trace.unlock(end, WRITER)
            self.trace.lock(end, MOTOR, block=8192, wait=end - begin, mode="read")
            self.trace.contend(begin, end, WRITER, 0xA000, 1)
            self.trace.block(begin, "issue", 1000, 8)
            self.trace.block(end, "complete", 1000, 8)
            self.trace.wake(begin, MOTOR)
            self.trace.switch(end, IDLE, MOTOR)
            self.trace.switch(end + 1, MOTOR, IDLE)
            for time, text in (begin, "B|1|a"), (end, "E"), (begin, "S|1|b|5"), (end, "F|1|b|5"):
                self.trace.marker(time, WRITER, text)
        for self.command, value, counted, dropped in (
                ("locks", "hold", 7, "1 hold"), ("locks", "wait", 9, "1 wait"), ("contention", "wait", 7, "1 wait"),
                ("io", "service", 7, "1 service time"), ("wakeups", "latency", 7, "1 wakeup"),
                ("spans", "span", 14, "2 spans")):
            with self.subTest(self.command):
                self.assertEqual(self.total("none", value, "--to", "9607ns"), {(): counted})
                self.assert_warns(f"{dropped} across a suspend")


class Hotplug(TableCase):
    command = "freq"

    def test_registering_a_callback_takes_no_cpu_offline(self):
        self.trace.frequency(100, 0, 408000)
        self.trace.idle(100, 0, IDLE_EXIT)
        for start, name in (200, "cpuhp_multi_enter"), (400, "cpuhp_enter"):
            self.trace.event(start, name, cpu=0, target=0, idx=62)
            self.trace.event(start + 10, "cpuhp_exit", cpu=0, state=236, idx=62)
        self.trace.tick(900)
        self.assertEqual(self.total("state,freq_khz", "residency"), {("active", 408000): 800})


class Xenomai(TableCase):
    command = "rt"
    FIELDS = ("__data_loc char[] prev_name; pid_t prev_pid; int prev_prio; "
              "__data_loc char[] next_name; pid_t next_pid; int next_prio")

    def setUp(self):
        super().setUp()
        self.trace.define("cobalt_core/cobalt_switch_context", self.FIELDS)
        self.trace.define("evl/evl_switch_context", self.FIELDS)
        self.trace.define("evl/evl_schedule", "unsigned long status")

    def takes(self, start, end, under, name="cobalt_switch_context"):
        for time, prev, to, task in (start, ROOT, AXIS, under), (end, AXIS, ROOT, AXIS):
            self.trace.event(time, name, task, prev_name=prev.comm, prev_pid=prev.pid, prev_prio=prev.prio,
                             next_name=to.comm, next_pid=to.pid, next_prio=to.prio)

    def test_its_threads_get_their_time(self):
        self.trace.switch(100, IDLE, WRITER)
        self.takes(110, 190, WRITER)
        self.takes(200, 205, WRITER, "evl_switch_context")
        self.trace.switch(300, WRITER, IDLE)
        self.assertEqual(self.total("class,prio,pid,comm", "runtime,runs,unknown", "--all", "--where", "pid!=0"),
                         {("xenomai", 80, 1310, "axis loop"): (85, 2, 0), ("normal", None, 401, "writer"): (115, 3, 0)})
        self.assertEqual(self.total("comm", "runtime"), {"axis loop": 85})
        self.assert_warns("Xenomai's threads took 85 ns")

    def test_a_cpu_on_which_linux_only_idles(self):
        self.trace.switch(100, IDLE, WRITER, cpu=1)
        self.takes(110, 190, IDLE)
        self.trace.tick(300)
        self.assertEqual(self.total("class", "runtime,unknown", "--all", "--where", "cpu=0"),
                         {"xenomai": (80, 0), "idle": (120, 0)})

    def test_without_its_switches_a_warning_names_them(self):
        self.trace.switch(100, IDLE, WRITER)
        self.trace.event(110, "evl_schedule", WRITER)
        self.assert_warns("record evl:evl_switch_context")


class InText(TextCase):
    def around(self, first, second):
        idle, builder = ("swapper/0", 0, 120), ("builder", 1300, 120)
        bodies = {0: switch(idle, builder), 10: first, 90: second, 100: switch(builder, idle)}
        return "".join(line(10**6 + us, body, comm="builder", pid=1300) for us, body in bodies.items())

    def test_each_form_of_a_suspend(self):
        for forms in (["machine_suspend[3] begin", "machine_suspend[3] end"],
                      [f"action=machine_suspend val=3 start={start}" for start in (1, 0)]):
            text = self.around(*(f"suspend_resume: {form}" for form in forms))
            self.assertEqual(self.total("rt", text, "cpu", "runtime_ns,unknown_ns", "--all"), {0: (20 * US, 80 * US)})

    def test_each_form_of_a_xenomai_switch(self):
        for form, pid, prio in (
                ("cobalt_switch_context: prev_name={} prev_pid={} prev_prio={} prev_state=0x18008 ==> "
                 "next_name={} next_pid={} next_prio={}", 1310, 80),
                ("evl_switch_context: {{ {}[{}] prio={}, state=0x8000 }} => {{ {}[{}] prio={} }}", 1310, 80),
                ("cobalt_switch_context: prev=ffff8800({0}) next=ffff8900({3})", None, None)):
            root, axis = ("ROOT/0", 0, -1), ("a rather long axis loop", 1310, 80)
            text = self.around(form.format(*root, *axis), form.format(*axis, *root))
            self.assertEqual(self.total("rt", text, "pid,prio,comm", "runtime_ns", "--all", "--where", "class!=idle"),
                             {(pid, prio, axis[0]): 80 * US, (1300, None, "builder"): 20 * US})
