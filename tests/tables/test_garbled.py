"""What has to hold however many of a trace's records are dropped, repeated or garbled."""
import os
import random
from collections import Counter, defaultdict

from model.scenario import TASKS, MortalMachine, lose_some
from support import Case
from tracegen import ENCODINGS, IDLE, MS

SEEDS = int(os.environ.get("FTALLY_SEEDS", 12))
# Each table of stretches that belong to one thread.
STRETCHES = (("rt --all", "runtime"), ("wakeups --all", "latency"), ("locks", "hold"), ("contention", "wait"),
             ("spans --where source=marker", "span"))


def garbled(record, chance, cpus):
    """With another CPU, task, or value in one field."""
    fields = dict(record.fields)
    names = [name for name in ("prev_pid", "next_pid", "pid", "block", "lock_addr", "next_prio") if name in fields]
    what = chance.choice(["on", "by", *names, *names])
    if what == "on":
        return record._replace(cpu=chance.randrange(cpus))
    pid = chance.choice([*TASKS, IDLE]).pid
    if what == "by":
        return record._replace(pid=pid)
    fields[what] = pid if what.endswith("pid") else chance.choice([-2, 0, 120, 4096, 0xA000])
    return record._replace(fields=fields)


def damaged_trace(seed, cpus=4):
    machine = MortalMachine(seed, cpus)
    chance, trace = machine.random, machine.trace
    actions = [*[machine.switch] * 6, *[machine.lock, machine.wake, machine.mark, machine.contend] * 2, machine.inherit,
               machine.scale, machine.doze, machine.respawn, machine.suspend]
    for _ in range(900):
        machine.advance()
        cpu = chance.randrange(cpus)
        chance.choice(actions)(cpu, machine.running[cpu])
    rate, records = chance.choice([0.02, 0.1, 0.3]), []
    for record in trace.records:
        repeated = [record, record._replace(time=record.time + 1)]
        records += chance.choice([[], [], repeated, [garbled(record, chance, cpus)]]) \
            if chance.random() < rate else [record]
    trace.records = records
    lose_some(trace, chance, seed % 3)
    return trace


def deaths(trace):
    """By pid, the times at which the damaged trace still shows that a thread is gone."""
    times = defaultdict(list)
    for record in trace.records:
        if record.name == "sched_process_fork":
            times[record.fields["child_pid"]].append(record.time)
        elif record.name == "sched_switch" and record.fields["prev_state"] == "X":
            times[record.fields["prev_pid"]].append(record.time)
    times.pop(0, None)
    return times


class Garbled(Case):
    def traces(self):
        for seed in range(SEEDS):
            trace = damaged_trace(seed)
            yield seed, trace, trace.save(self.tmp / "trace.dat", **ENCODINGS[seed % len(ENCODINGS)])

    def test_a_thread_never_runs_for_longer_than_the_window(self):
        for seed, _, path in self.traces():
            for window in ["--total"], ["-I", f"{random.Random(seed).randrange(MS, 20 * MS)}ns"]:
                rows = self.rows("rt", "--all", "--by", "pid", "--values", "runtime", *window, path)
                threads = [row for row in rows if row["pid"]]
                self.assertTrue(threads)
                self.assertEqual([row for row in threads if row["runtime_ns"] > row["length_ns"]], [], f"seed {seed}")

    def test_a_cpus_time_adds_up(self):
        for seed, _, path in self.traces():
            for command in "rt --all", "rt --all --by cpu,freq_khz", "freq --by cpu,state":
                left = Counter()
                for row in self.rows(*command.split(), "-I", "70ms", path):
                    for cpu in range(4):
                        left.setdefault((row["start_ns"], cpu), row["length_ns"])
                    left[row["start_ns"], row["cpu"]] -= sum(
                        row.get(name, 0) for name in ("runtime_ns", "unknown_ns", "residency_ns"))
                self.assertEqual(set(left.values()), {0}, f"seed {seed}: {command}")

    def test_no_stretch_outlives_its_thread(self):
        checked = Counter()
        for seed, trace, path in self.traces():
            gone = deaths(trace)
            for command, stretch in STRETCHES:
                for row in self.rows(*command.split(), "--worst", "1000", "--by", "pid", "--values", stretch, path):
                    start, end = row["start_ns"], row["start_ns"] + row["duration_ns"]
                    checked[command] += bool(gone[row["pid"]])
                    self.assertEqual([time for time in gone[row["pid"]] if start < time < end], [],
                                     f"seed {seed}: {command}: {row}")
        self.assertEqual(len(+checked), len(STRETCHES))
