"""A recording of only some CPUs: a thread that goes to another is unknown, and does not wait."""
from realtime import HARD, RealTimeTrace
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from tracegen import IDLE, MS, S, US


class UnrecordedCpus(TableCase):
    def setUp(self):
        super().setUp()
        self.trace = RealTimeTrace()
        self.trace.switch(1000, MOTOR, IDLE)

    def wake(self, time, task, old_cpu, new_cpu=None):
        for offset, name, cpu in (0, "sched_waking", old_cpu), (5, "sched_wakeup", new_cpu):
            if cpu is not None:
                self.trace.event(time + offset, name, IDLE, 0, common_flags=HARD, comm=task.comm, pid=task.pid,
                                 prio=task.prio, target_cpu=cpu)

    def assert_waits(self, waited, unknown):
        """MOTOR's time as woken and as unknown, by three commands."""
        self.command = "states"
        times = self.total("state", "time", "--where", "comm=motor")
        self.assertEqual((times.get("woken", 0), times.get(None, 0)), (waited, unknown))
        self.command = "wakeups"
        self.assertEqual(self.total("comm", "latency").get("motor", 0), waited)
        self.command = "explain"
        pieces = self.rows("--pid", MOTOR.pid, "--from", "2000ns", "--format", "csv")
        self.assertEqual(sum(row["duration_ns"] for row in pieces if row["cause"] == "unknown"), unknown)

    def test_a_thread_that_is_woken_onto_one_is_unknown_until_it_shows(self):
        self.wake(2000, MOTOR, 0, 2)
        self.trace.switch(9000, IDLE, MOTOR)
        self.assert_waits(0, 7000)
        self.assertIn("may have run there", self.ftally("--pid", MOTOR.pid, "--from", "2000ns").out)

    def test_it_stays_unknown_to_the_end(self):
        self.wake(2000, MOTOR, 0, 2)
        self.trace.tick(9000)
        self.assert_waits(0, 7000)
        self.assertIn("no such stall", self.ftally("--of", "wakeups").out)

    def test_a_waking_alone_names_the_cpu_that_it_last_had(self):
        self.wake(2000, MOTOR, 2)
        self.trace.switch(9000, IDLE, MOTOR)
        self.assert_waits(0, 7000)

    def test_a_thread_that_is_brought_from_one_waits(self):
        self.wake(2000, MOTOR, 2, 0)
        self.trace.switch(2050, IDLE, MOTOR)
        self.assert_waits(50, 0)

    def test_a_cpu_that_logs_only_later_was_recorded(self):
        self.wake(2000, MOTOR, 0, 2)
        self.trace.switch(9000, IDLE, MOTOR)
        self.trace.switch(9100, MOTOR, IDLE, state="Z")
        self.trace.tick(9100, cpu=2)
        self.assert_waits(7000, 0)

    def test_a_thread_has_left_a_cpu_that_goes_idle_while_it_seems_to_wait(self):
        self.wake(1500, WRITER, 0, 2)
        self.wake(2000, MOTOR, 0)
        self.trace.switch(2100, IDLE, AUDIO)
        self.trace.switch(3000, AUDIO, IDLE)
        self.trace.switch(9000, IDLE, MOTOR)
        self.assert_waits(0, 7000)

    def test_a_new_thread_that_starts_on_one(self):
        self.trace.fork(2000, IDLE._replace(pid=1), WRITER)
        self.trace.event(2001, "sched_wakeup_new", AUDIO, 0, comm="writer", pid=WRITER.pid, prio=120, target_cpu=3)
        self.trace.tick(9000)
        self.command = "states"
        self.assertEqual(self.total("state", "time", "--where", "comm=writer"), {None: 7000})

    def test_a_cycle_that_starts_on_one_has_no_lateness(self):
        self.trace.switch(S - MS, IDLE, MOTOR)
        self.trace.arm(S - MS + US, MOTOR, S)
        self.trace.switch(S - MS + 2 * US, MOTOR, IDLE)
        self.trace.expire(S + 30 * US, MOTOR)
        self.wake(S + 30 * US, MOTOR, None, 2)
        self.trace.switch(2 * S, IDLE, MOTOR)
        self.command = "periodic"
        self.assertEqual(self.table(), [])
        self.assert_warns("1 cycle of a thread that may have run on a CPU that was not recorded")
