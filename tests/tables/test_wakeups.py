"""wakeups: from the waking to the switch-in."""
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from tracegen import IDLE


class Wakeups(TableCase):
    command = "wakeups"

    def late(self, woken, running, task=MOTOR, cpu=0, name="sched_waking"):
        self.trace.wake(woken, task, name=name)
        self.trace.switch(running, IDLE, task, cpu)
        self.trace.switch(running + 10, task, IDLE, cpu)

    def latencies(self, *options):
        return self.total("comm", "wakeups,latency", *options)

    def test_default_columns(self):
        self.late(100, 130)
        self.late(200, 290)
        self.assertEqual(self.ftally().out,
                         "start_ns,length_ns,lost_ns,class,prio,pid,comm,wakeups,latency_mean_ns,latency_max_ns\n"
                         "0,200,0,rt,80,301,motor,2,60,90\n")

    def test_normal_tasks_need_all(self):
        self.late(100, 130)
        self.late(200, 207, WRITER)
        self.assertEqual(self.latencies(), {"motor": (1, 30)})
        self.assertEqual(self.total("class,prio", "latency", "--all"), {("rt", 80): 30, ("normal", None): 7})

    def test_the_cpu_is_where_it_ran(self):
        self.late(100, 130, cpu=2)
        self.assertEqual(self.total("cpu", "latency"), {2: 30})

    def test_sched_waking_comes_before_sched_wakeup(self):
        self.late(120, 130, name="sched_wakeup")
        self.assertEqual(self.latencies(), {"motor": (1, 10)})
        self.trace.wake(100, MOTOR)
        self.assertEqual(self.latencies(), {"motor": (1, 30)})

    def test_a_task_that_never_left_its_cpu_was_not_late(self):
        self.trace.switch(50, IDLE, MOTOR)
        self.trace.wake(60, MOTOR, cpu=1)
        self.trace.switch(70, MOTOR, IDLE)
        self.late(500, 505)
        self.assertEqual(self.latencies(), {"motor": (1, 5)})

    def test_coming_back_from_preemption_is_no_wakeup(self):
        self.trace.wake(10, AUDIO)
        self.trace.switch(50, IDLE, AUDIO)
        self.trace.switch(70, AUDIO, MOTOR, state="R+")
        self.trace.switch(900, MOTOR, AUDIO)
        self.assertEqual(self.latencies(), {"audio": (1, 40)})

    def test_a_boosted_task_is_real_time(self):
        self.trace.setprio(50, WRITER, 120, 19)
        self.late(100, 130, WRITER._replace(prio=19))
        self.assertEqual(self.total("class,prio", "latency"), {("boosted", 80): 30})

    def test_a_gap_drops_a_wakeup(self):
        self.late(100, 400)
        self.gap(200, 300, cpu=1)
        self.late(500, 505)
        self.assertEqual(self.latencies(), {"motor": (1, 5)})
        self.assert_warns(r"\b1 wakeup")

    def test_it_needs_both_events(self):
        self.trace.switch(50, IDLE, MOTOR)
        self.refused(saying="sched_waking")
        self.trace.records.clear()
        self.trace.wake(50, MOTOR)
        self.refused(saying="sched_switch")

    def test_a_task_that_never_gets_a_cpu_is_warned_of(self):
        self.late(100, 130, AUDIO)
        self.trace.wake(200, MOTOR)
        self.trace.tick(220)
        self.assertEqual(self.ftally().err, "")
        self.trace.tick(231)
        self.assert_warns("1 wakeup of a task that never got a CPU")
