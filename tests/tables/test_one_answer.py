"""rt, states, wakeups, spans and explain agree on what each thread did, and on what is unknown."""
import itertools
import os
from collections import Counter

from model.scenario import TASKS, MortalMachine, lose_some
from tablecase import AUDIO, MOTOR, READER, WRITER, TableCase
from tracegen import IDLE, MS, S

SEEDS = range(int(os.environ.get("FTALLY_SEEDS", 6)))
RUNNABLE = "woken", "preempted"


class MarkingMachine(MortalMachine):
    """Each span has a name of its own."""

    def __init__(self, seed, cpus):
        super().__init__(seed, cpus)
        self.begins = {}

    def mark(self, cpu, task):
        if task == IDLE:
            return
        if self.depth[task] and self.random.random() < 0.7:
            self.depth[task] -= 1
            self.trace.marker(self.time, task, "E|1", cpu)
        else:
            self.depth[task] += 1
            self.begins[f"span{self.time}"] = self.time
            self.trace.marker(self.time, task, f"B|1|span{self.time}", cpu)


def joined(stretches):
    """Joins those that touch, and leaves out the empty ones."""
    result = []
    for start, end in sorted(stretches):
        if result and result[-1][1] == start:
            result[-1] = result[-1][0], end
        elif start < end:
            result.append((start, end))
    return result


def overlap(stretches, start, end):
    return sum(max(0, min(end, until) - max(start, since)) for since, until in stretches)


class RandomMachines(TableCase):
    def traces(self):
        """In turn: whole; with gaps; with suspends; and with both, and switches that are missing without a sign."""
        for seed, (losses, suspends, drops) in itertools.product(SEEDS, ((0, 0, 0), (4, 0, 0), (0, 1, 0), (3, 1, 1))):
            machine = MarkingMachine(seed, 3)
            chance = machine.random
            actions = [*[machine.switch] * 8, *[machine.wake, machine.mark] * 4, machine.inherit, machine.respawn,
                       *[machine.suspend] * suspends]
            for _ in range(700):
                machine.advance()
                cpu = chance.randrange(3)
                chance.choice(actions)(cpu, machine.running[cpu])
            self.trace = machine.trace
            # Without its last switch, a thread has no known end, and states leaves out the time before that.
            self.trace.records = [record for record in self.trace.records
                                  if not drops or record.fields.get("prev_state", "X") == "X" or chance.random() > 0.05]
            lose_some(self.trace, chance, losses)
            self.description = f"{seed=} {losses=} {suspends=} {drops=}"
            yield machine

    def shortDescription(self):
        return getattr(self, "description", None)

    def stretches(self, command, keys):
        """(start, end, *KEYS) of each stretch."""
        return [(start, start + length, *rest)
                for start, length, *rest in self.table(*command.split(), "--worst", 100000, "--by", keys)]

    def stays(self):
        """Gives a function for the times in which a thread was in any of some states."""
        stays = self.stretches("states", "pid,state")
        return lambda pid, *states: joined(stay[:2] for stay in stays if stay[2] == pid and stay[3] in states)

    def test_rt_has_the_runs_of_states(self):
        for _ in self.traces():
            times, runs = self.stays(), self.stretches("rt --all", "pid")
            for task in TASKS:
                self.assertEqual(joined(run[:2] for run in runs if run[2] == task.pid), times(task.pid, "running"))

    def test_wakeups_has_the_waits_of_states(self):
        count = 0
        for _ in self.traces():
            times, waits = self.stays(), self.stretches("wakeups --all", "pid")
            births = {record.time for record in self.trace.records if record.name == "sched_process_fork"}
            count += len(waits)
            for start, end, pid in waits:
                self.assertEqual(overlap(times(pid, *RUNNABLE), start, end), end - start, (pid, start))
            for task in TASKS:
                mine, runs = [wait[:2] for wait in waits if wait[2] == task.pid], dict(times(task.pid, "running"))
                for start, end in times(task.pid, "woken"):
                    if end in runs and start not in births:
                        self.assertEqual(overlap(mine, start, end), end - start, (task.pid, start))
        self.assertGreater(count, 100)

    def test_explain_has_the_stays_of_states(self):
        seen = set()
        for _ in self.traces():
            times = self.stays()
            for task in TASKS[1::2]:
                pieces = self.rows("explain", "--pid", task.pid, "--format", "csv")
                for piece in pieces:
                    start, length, cause = piece["start_ns"], piece["duration_ns"], piece["cause"]
                    seen.add(cause)

                    def time_in(pid, *states):
                        return overlap(times(pid, *states), start, start + length)

                    if cause in ("running", "preempted"):
                        self.assertEqual(time_in(piece["culprit_pid"], "running"), length, piece)
                    if cause in ("preempted", "idle", "throttled"):
                        self.assertEqual(time_in(piece["pid"], *RUNNABLE), length, piece)
                    if cause == "unknown":
                        self.assertEqual(time_in(piece["pid"], "running"), 0, piece)
        self.assertEqual(seen, {"running", "preempted", "idle", "throttled", "unknown"})

    def test_states_has_the_spans_of_spans(self):
        counts = Counter()
        for machine in self.traces():
            own = self.total("name", "self", "spans")
            inside = self.total("span", "time", "states")
            suspends = [record.time for record in self.trace.records if record.name == "suspend_resume"]
            counts["finished"] += len(own)
            self.assertEqual({name: inside.get(name) for name in own}, own)
            # What only states has was not seen to its end, and it never reaches a suspend.
            for name in inside.keys() - own.keys() - {None}:
                start = machine.begins[name]
                counts["unfinished"] += 1
                self.assertFalse([time for time in suspends if start < time < start + inside[name]], name)
        self.assertGreater(min(counts["finished"], counts["unfinished"]), 20)

    def total(self, keys, values, command):
        return {row[3]: row[4] for row in self.table(command, "--total", "--by", keys, "--values", values)}


class Rules(TableCase):
    def sums(self, command, keys, values):
        return {row[3:-1]: row[-1] for row in self.table(*command.split(), "--total", "--by", keys, "--values", values)}

    def test_a_run_in_which_another_thread_logs_a_waking_is_unknown(self):
        self.trace.switch(S, IDLE, MOTOR)
        self.trace.wake(S + 50 * MS, AUDIO, by=WRITER)
        self.trace.switch(S + 100 * MS, MOTOR, AUDIO)
        self.trace.wake(S + 110 * MS, MOTOR, by=AUDIO)
        self.trace.switch(S + 120 * MS, AUDIO, IDLE)
        self.assertEqual(self.sums("rt", "comm", "runtime"), {("audio",): 20 * MS})
        self.assertEqual(self.sums("rt", "cpu", "unknown"), {(0,): 100 * MS})
        self.assertEqual(self.sums("states --where state=running", "comm", "time"), {("audio",): 20 * MS})
        self.assert_warns("switches are missing: 100.0 ms", "rt")
        self.assertEqual(self.table("explain", "--pid", MOTOR.pid, "--length", "100ms", "--total", "--by", "cause"),
                         [("unknown", 100 * MS, "100.0000")])

    def test_a_wait_starts_when_its_thread_leaves_the_cpu(self):
        self.trace.switch(S, IDLE, MOTOR)
        self.trace.wake(S + MS, MOTOR, by=MOTOR)
        self.trace.switch(S + 14 * MS, MOTOR, WRITER)
        self.trace.switch(S + 17 * MS, WRITER, MOTOR)
        self.assertEqual(self.table("wakeups", "--worst", 9, "--by", "comm"), [(S + 14 * MS, 3 * MS, "motor")])

    def test_a_wait_is_real_time_only_from_the_boost(self):
        self.trace.switch(S, WRITER, READER)
        self.trace.wake(S + MS, WRITER, by=READER)
        self.trace.setprio(S + 30 * MS, WRITER, 120, 19, by=READER)
        self.trace.switch(S + 32 * MS, READER, WRITER._replace(prio=19))
        self.assertEqual(self.sums("wakeups", "class", "latency_max"), {("boosted",): 2 * MS})
        self.assertEqual(self.sums("wakeups --all", "class", "latency_max"),
                         {("normal",): 29 * MS, ("boosted",): 2 * MS})

    def test_a_span_across_a_suspend_is_in_neither_table(self):
        self.trace.switch(S, IDLE, MOTOR)
        for time, text in (10, "B|1|work"), (12, "B|1|step"), (15, "E|1"), (600, "E|1"):
            self.trace.marker(S + time * MS, MOTOR, text)
        self.trace.suspend_step(S + 20 * MS, "machine_suspend", True, MOTOR)
        self.trace.suspend_step(S + 500 * MS, "machine_suspend", False, MOTOR)
        self.trace.switch(S + 700 * MS, MOTOR, IDLE)
        self.assertEqual(self.sums("spans", "name", "self"), {("step",): 3 * MS})
        self.assertEqual(self.sums("states", "span", "time"), {("step",): 3 * MS, (None,): 697 * MS})
