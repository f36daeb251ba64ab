"""explain on traces of a few records: each cause, each way to be unknown, and the command line."""
import json

from realtime import HARD, SOFT, RealTimeTrace
from tablecase import AUDIO, MOTOR, READER, WRITER, TableCase
from tracegen import IDLE, MS, S, Task


class Explain(TableCase):
    command = "explain"

    def setUp(self):
        super().setUp()
        self.trace = RealTimeTrace()

    def path(self, task=MOTOR, *args):
        """(length, cause, culprit, chain) for each piece of the whole recording."""
        return [(row["duration_ns"], row["cause"], row["culprit_comm"], str(row["chain"]))
                for row in self.rows("--pid", task.pid, "--format", "csv", *args)]

    def sleep(self, start=1000, end=2000):
        self.trace.switch(start, MOTOR, IDLE)
        self.trace.switch(end, IDLE, MOTOR)

    def test_the_path_is_the_wakers_across_cpus(self):
        self.sleep()
        self.trace.switch(1000, IDLE, WRITER, cpu=1)
        self.trace.switch(1100, WRITER, AUDIO, cpu=1, state="R")
        self.trace.irq(1200, 1250, task=AUDIO, cpu=1)
        self.trace.switch(1800, AUDIO, WRITER, cpu=1)
        self.trace.waking(1900, MOTOR, WRITER, cpu=1)
        self.assertEqual(self.path(), [
            (100, "running", "writer", "301>401"), (100, "preempted", "audio", "301>401"),
            (50, "irq", "eth0", "301>401"), (550, "preempted", "audio", "301>401"),
            (100, "running", "writer", "301>401"), (100, "idle", "CPU 0", "301")])
        self.assertIn("a priority inversion.\nIt waited for writer (401), which audio (302) kept off CPU 1 for 650 ns.",
                      self.ftally("--pid", MOTOR.pid).out)

    def pull_to_a_cpu_that_was_idle_in_between(self):
        """AUDIO has CPU 0 from 1000 on. CPU 1 runs WRITER, goes idle at 1900, and gets MOTOR at 2000."""
        self.trace.switch(1000, IDLE, WRITER, cpu=1)
        self.trace.switch(1900, WRITER, IDLE, cpu=1)
        self.trace.switch(2000, IDLE, MOTOR, cpu=1)

    def test_a_moved_thread_was_not_kept_off_a_cpu_that_then_went_idle(self):
        self.trace.switch(1000, MOTOR, AUDIO, state="R")
        self.pull_to_a_cpu_that_was_idle_in_between()
        self.assertEqual(self.path(), [(900, "preempted", "audio", "301"), (100, "idle", "CPU 1", "301")])
        self.assertIn("audio (302) kept it off CPU 0 for 900 ns.\n", self.ftally("--pid", MOTOR.pid).out)
        self.assertEqual(self.path(MOTOR, "--from", "1200ns", "--to", "1300ns"), [(100, "preempted", "audio", "301")])
        # With CPU 0 idle too, it must have waited on a third.
        self.trace.switch(1500, AUDIO, IDLE)
        self.assertEqual(self.path(), [(900, "unknown", None, "301"), (100, "idle", "CPU 1", "301")])

    def test_only_a_wakeup_says_where_a_woken_thread_first_waited(self):
        self.trace.switch(1000, MOTOR, AUDIO)
        self.trace.waking(1100, MOTOR, AUDIO)
        self.pull_to_a_cpu_that_was_idle_in_between()
        self.assertEqual(self.path()[1:], [(800, "unknown", None, "301"), (100, "idle", "CPU 1", "301")])
        self.assertIn("sched:sched_wakeup", self.ftally("--pid", MOTOR.pid).out)
        self.trace.waking(1110, MOTOR, AUDIO, name="sched_wakeup")
        self.assertEqual(self.path()[1:], [(800, "preempted", "audio", "301"), (100, "idle", "CPU 1", "301")])

    def test_a_move_that_nothing_dates_is_told(self):
        self.trace.switch(1000, MOTOR, AUDIO, state="R")
        self.trace.switch(1000, IDLE, WRITER, cpu=1)
        self.trace.switch(2000, WRITER, MOTOR, cpu=1)
        self.assertIn("writer (401) kept it off CPU 1 for 1.000 us.", self.ftally("--pid", MOTOR.pid).out)
        self.assertIn("That wait began on CPU 0, and", self.ftally("--pid", MOTOR.pid).out)

    def test_a_thread_is_followed_only_to_its_exit_unless_an_end_is_given(self):
        self.trace.switch(1000, IDLE, MOTOR)
        self.trace.switch(1400, MOTOR, IDLE, state="Z")
        self.trace.switch(3000, IDLE, WRITER)
        self.trace.switch(3100, WRITER, IDLE)
        self.assertEqual(self.path(), [(400, "running", "motor", "301")])
        self.assertRegex(self.ftally("--pid", MOTOR.pid).out, r"^motor \(301\) over 400 ns, .*: its own work.\n")
        self.assertEqual(self.path(MOTOR, "--length", "1000ns"),
                         [(400, "running", "motor", "301"), (600, "unknown", None, "301")])

    def test_an_exit_does_not_hide_a_later_thread_with_the_same_pid(self):
        for start, state in (1000, "Z"), (3000, "S"):
            self.trace.switch(start, IDLE, MOTOR)
            self.trace.switch(start + 400, MOTOR, IDLE, state=state)
        self.assertEqual([length for length, cause, *_ in self.path() if cause == "running"], [400, 400])

    def test_a_main_cause_of_under_half_is_called_one_of_several(self):
        self.trace.switch(1000, IDLE, MOTOR)
        self.trace.switch(1300, MOTOR, AUDIO, state="R")
        self.trace.switch(1700, AUDIO, WRITER)
        self.trace.switch(2000, WRITER, MOTOR)
        self.assertIn(": it was kept off its CPU (the largest of several causes).\naudio (302) kept it off",
                      self.ftally("--pid", MOTOR.pid).out)

    def test_a_wakeup_from_an_interrupt_is_not_the_interrupted_tasks_work(self):
        self.sleep()
        self.trace.switch(1000, IDLE, WRITER, cpu=1)
        self.trace.waking(1990, MOTOR, WRITER, cpu=1, flags=HARD)
        self.assertEqual(self.path(), [(990, "unknown", None, "301"), (10, "idle", "CPU 0", "301")])
        self.assert_warns("irq:irq_handler_entry", "--pid", MOTOR.pid, "--format", "csv")
        self.trace.irq(1900, 1995, task=WRITER, cpu=1)
        self.assertEqual(self.path()[:2], [(900, "io", "eth0", "301"), (90, "irq", "eth0", "301")])
        self.trace.block(1950, "complete", 8, 8, task=WRITER, cpu=1, common_flags=HARD)
        self.assertEqual(self.path()[0], (900, "io", "dev8-0", "301"))

    def test_a_packet_that_no_device_announced_may_be_from_the_task_under_its_softirq(self):
        self.sleep()
        self.trace.switch(1000, IDLE, WRITER, cpu=1)
        self.trace.softirq(1900, 1995, task=WRITER, cpu=1)
        self.trace.waking(1990, MOTOR, WRITER, cpu=1, flags=SOFT)
        self.trace.switch(1998, WRITER, IDLE, cpu=1, state="Z")
        self.assertEqual(self.path()[0], (900, "io", "NET_RX", "301"))
        self.assertIn("900 ns for network input (NET_RX). If the sender is on this machine, it may be writer (401),",
                      self.ftally("--pid", MOTOR.pid).out)
        self.trace.irq(1850, 1890, task=WRITER, cpu=1)
        self.assertIn("900 ns for network input (NET_RX).\n", self.ftally("--pid", MOTOR.pid).out)

    def test_the_clocks_interrupt_is_no_device(self):
        self.sleep()
        self.trace.irq(1900, 1990, "arch_timer")
        self.trace.waking(1950, MOTOR, flags=HARD)
        self.assertEqual(self.path()[0], (950, "unknown", None, "301"))
        self.assertIn("timer:hrtimer_start", self.ftally("--pid", MOTOR.pid).out)

    def test_a_timer_is_the_cause_only_until_it_is_due(self):
        self.trace.switch(900, IDLE, MOTOR)
        self.trace.arm(950, MOTOR, 1500)
        self.sleep()
        self.trace.irq(1800, 1990, "arch_timer")
        self.trace.expire(1900, MOTOR)
        self.assertEqual(self.path(), [(100, "running", "motor", "301"), (500, "timer", "motor", "301"),
                                       (300, "idle", "CPU 0", "301"), (190, "irq", "arch_timer", "301"),
                                       (10, "idle", "CPU 0", "301")])

    def test_a_timer_that_completes_a_request_is_that_disks_interrupt(self):
        self.sleep()
        self.trace.irq(1800, 1990, "arch_timer")
        self.trace.expire(1900, MOTOR, function="null_cmd_timer_expired", wakes=False)
        self.trace.block(1901, "complete", 8, 8, task=IDLE, common_flags=HARD)
        self.trace.waking(1901, MOTOR, flags=HARD)
        self.assertEqual(self.path()[:2], [(800, "io", "dev8-0", "301"), (190, "irq", "arch_timer", "301")])

    def test_a_completion_by_an_earlier_timer_of_the_same_interrupt_explains_nothing(self):
        self.sleep()
        self.trace.irq(1800, 1990, "arch_timer")
        self.trace.expire(1850, WRITER, function="null_cmd_timer_expired", wakes=False)
        self.trace.block(1851, "complete", 8, 8, task=IDLE, common_flags=HARD)
        self.trace.expire(1900, MOTOR)
        self.assertEqual(self.path()[0], (800, "timer", "motor", "301"))

    def test_a_slow_wakeup_or_a_move_to_an_idle_cpu_does_not_point_to_throttling(self):
        self.sleep()
        self.trace.waking(1100, MOTOR, flags=HARD)
        self.trace.switch(1000, WRITER, AUDIO, cpu=1, state="R")
        self.trace.switch(1000, READER, IDLE, cpu=2)
        self.trace.switch(2000, IDLE, WRITER, cpu=2)
        for task in MOTOR, WRITER:
            out = self.ftally("--pid", task.pid).out
            self.assertIn("a CPU that stayed idle", out)
            self.assertNotIn("throttl", out)

    def test_an_interrupts_thread_is_on_the_path_from_when_the_interrupt_came(self):
        thread = Task(90, "irq/30-eth0", 49)
        self.sleep()
        self.trace.switch(1000, thread, IDLE, cpu=1)
        self.trace.irq(1500, 1600, cpu=1)
        self.trace.waking(1550, thread, cpu=1, flags=HARD)
        self.trace.switch(1600, IDLE, thread, cpu=1)
        self.trace.waking(1900, MOTOR, thread, cpu=1)
        self.assertEqual(self.path(), [(500, "io", "eth0", "301"), (100, "irq", "eth0", "301>90"),
                                       (300, "running", "irq/30-eth0", "301>90"), (100, "idle", "CPU 0", "301")])

    def test_a_softirq_holds_up_the_task_that_it_runs_on(self):
        self.trace.switch(1000, IDLE, MOTOR)
        self.trace.softirq(1200, 1500, task=MOTOR)
        self.trace.waking(1300, WRITER, MOTOR, flags=SOFT)
        self.trace.switch(2000, MOTOR, IDLE)
        self.assertEqual([piece[:3] for piece in self.path()],
                         [(200, "running", "motor"), (300, "irq", "NET_RX"), (500, "running", "motor")])

    def path_in_text_with_no_flags(self, other, *lines):
        """MOTOR sleeps from 1000 us until OTHER, which has CPU 1 from then on, wakes it at 1900 us."""
        def switch(before, after):
            return (f"sched_switch: prev_comm={before.comm} prev_pid={before.pid} prev_prio=120 prev_state=S ==> "
                    f"next_comm={after.comm} next_pid={after.pid} next_prio=120")

        records = [(1000, MOTOR, 0, switch(MOTOR, IDLE)), (1000, IDLE, 1, switch(IDLE, other)),
                   *((time, other, 1, line) for time, line in lines),
                   (1900, other, 1, "sched_waking: comm=motor pid=301 prio=19 target_cpu=000"),
                   (1900, IDLE, 0, switch(IDLE, MOTOR))]
        text = self.write("trace.txt", "".join(f" {task.comm}-{task.pid} [00{cpu}] 1.{time:06}: {line}\n"
                                               for time, task, cpu, line in records))
        rows = self.rows("--pid", MOTOR.pid, "--format", "csv", text)
        return [(row["duration_ns"] // 1000, row["cause"], row["culprit_comm"]) for row in rows]

    def test_a_callback_with_no_exit_ends_with_its_interrupt(self):
        self.assertEqual(self.path_in_text_with_no_flags(
            WRITER, (1200, "irq_handler_entry: irq=11 name=arch_timer"),
            (1210, "hrtimer_expire_entry: hrtimer=0xffff0010 function=tick_nohz_handler now=1001210000"),
            (1250, "irq_handler_exit: irq=11 ret=handled")),
            [(200, "running", "writer"), (50, "irq", "arch_timer"), (650, "running", "writer")])

    def test_a_softirq_thread_is_not_blamed_for_a_wakeup_that_nothing_dates(self):
        self.assertEqual(self.path_in_text_with_no_flags(
            Task(33, "ksoftirqd/1"), (1200, "irq_handler_entry: irq=30 name=eth0"),
            (1250, "irq_handler_exit: irq=30 ret=handled")), [(900, "unknown", None)])

    def test_a_spinner_waits_for_each_holder_of_its_tree_lock_in_turn(self):
        for cpu, task in enumerate((MOTOR, WRITER, READER)):
            self.trace.switch(1000, IDLE, task, cpu)
        self.trace.lock(1000, WRITER, cpu=1)
        self.trace.unlock(1400, WRITER, cpu=1)
        self.trace.lock(1450, READER, mode="read", cpu=2)
        self.trace.unlock(1900, READER, mode="read", cpu=2)
        self.trace.lock(2000, MOTOR, wait=900)
        self.assertEqual([(row["duration_ns"], row["chain"]) for row in self.rows("--of", "locks", "--format", "csv")],
                         [(300, "301>401"), (50, 301), (450, "301>402"), (100, 301)])

    def test_a_spin_for_an_unknown_holder_is_not_called_work(self):
        self.trace.switch(1000, IDLE, MOTOR)
        # The kernel logs the wait for a tree lock's semaphore too. Together the two last 500 ns.
        self.trace.contend(1200, 1500, MOTOR, 0x1000, 4)
        self.trace.lock(1600, MOTOR, wait=500)
        # A mutex spins, and begins again before it would sleep: 200 ns.
        self.trace.contend(1700, None, MOTOR, 0x2000, 33)
        self.trace.contend(1850, 1900, MOTOR, 0x2000, 32)
        self.trace.switch(2000, MOTOR, IDLE)
        for choice, spun in (["--of", "locks"], 500), (["--of", "contention", "--where", "type=mutex"], 200):
            self.assertIn(f": spinning for a lock.\nIt ran for {spun} ns while it waited for a lock.\n",
                          self.ftally(*choice).out)
        self.assertRegex(self.ftally("--pid", MOTOR.pid).out,
                         r"700 ns  70% +running, in a wait for a lock\n +300 ns  30% +running\n")
        self.assertEqual(self.path(), [(1000, "running", "motor", "301")])

    def test_before_a_waker_was_born_the_path_is_its_parents(self):
        self.sleep()
        self.trace.switch(1000, IDLE, WRITER, cpu=1)
        self.trace.fork(1600, WRITER, READER, cpu=1)
        self.trace.switch(1600, WRITER, READER, cpu=1)
        self.trace.waking(1900, MOTOR, READER, cpu=1)
        self.assertEqual(self.path()[:2],
                         [(600, "running", "writer", "301>402>401"), (300, "running", "reader", "301>402")])

    def test_a_gap_hides_the_sleep_that_it_overlaps(self):
        self.sleep()
        self.trace.switch(1000, IDLE, WRITER, cpu=1)
        self.trace.waking(1900, MOTOR, WRITER, cpu=1)
        self.gap(1300, 1400, cpu=2)
        self.assertEqual(self.path(), [(900, "unknown", None, "301"), (100, "idle", "CPU 0", "301")])
        self.assertIn("Events were lost", self.ftally("--pid", MOTOR.pid).out)
        self.ftally("--pid", MOTOR.pid, "--strict", status=3)

    def test_a_chain_past_the_limit_ends_in_unknown(self):
        tasks = [Task(1000 + number, f"stage{number}") for number in range(70)]
        for cpu, task in enumerate(tasks):
            self.trace.switch(1000, task, IDLE, cpu)
            self.trace.switch(9000 - 100 * cpu, IDLE, task, cpu)
            if cpu:
                self.trace.waking(9050 - 100 * cpu, tasks[cpu - 1], task, cpu)
        pieces = self.path(tasks[0])
        self.assertEqual((pieces[0][:2], pieces[0][3].count(">")), ((1650, "unknown"), 63))
        self.assertEqual(sum(piece[0] for piece in pieces), 8000)

    def test_a_stall_is_explained_when_its_waker_comes_long_after_the_window(self):
        self.sleep(S, 9 * S)
        self.trace.switch(S, IDLE, WRITER, cpu=1)
        self.trace.waking(9 * S - MS, MOTOR, WRITER, cpu=1)
        for step in range(40000):
            self.trace.switch(S + step * 100000, *((IDLE, AUDIO), (AUDIO, IDLE))[step % 2], cpu=2)
        self.assertEqual(self.path(MOTOR, "--from", "1.5", "--length", "1ms"), [(MS, "running", "writer", "301>401")])

    def test_names_stay_text(self):
        hostile = Task(77, "\x1b[2J=1+1", 10)
        self.trace.switch(1000, MOTOR, hostile, state="R")
        self.trace.switch(2000, hostile, MOTOR)
        self.assertIn("\\x1b[2J=1+1 (77) kept it off CPU 0", self.ftally("--of", "states").out)
        [piece] = json.loads(self.ftally("--of", "states", "--format", "json").out)
        self.assertEqual(piece, {"stall": 1, "start_ns": 1000, "duration_ns": 1000, "cause": "preempted", "pid": 301,
                                 "comm": "motor", "culprit_pid": 77, "culprit_comm": "\\x1b[2J=1+1", "chain": "301"})

    def test_how_many_stalls_are_chosen(self):
        for number in range(1, 6):
            self.trace.switch(1000 * number, MOTOR, AUDIO, state="R")
            self.trace.switch(1100 * number, AUDIO, MOTOR, state="S")

        def lengths(*args):
            return [row["duration_ns"] for row in self.rows("--format", "csv", *args)]
        self.assertEqual(lengths(), [500])
        self.assertEqual(lengths("--of", "states"), [500, 400, 300])
        self.assertEqual(lengths("--of", "states", "--longer-than", "100ns"), [500, 400, 300, 200])
        self.assertEqual(self.ftally("--of", "states", "--total").out,
                         "cause,culprit_pid,culprit_comm,duration_ns,share_pct\npreempted,302,audio,1200,100.0000\n")
        self.assertIn("no such stall", self.ftally("--of", "states", "--longer-than", "1s").out)

    def test_mistakes_are_named(self):
        self.sleep()
        self.refused("--of", "freq", saying="locks")
        self.refused("--of", "locks", saying="btrfs_tree_lock")
        self.refused("--where", "comm=a", saying="--of")
        self.refused("--pid", 5, saying="no thread 5")
        self.refused("--pid", 301, "--worst", 1, saying="does not go with")
        self.refused("--total", "--by", "culprit", saying="culprit_comm")
        self.refused("--by", "trace", saying="no key 'trace'")
