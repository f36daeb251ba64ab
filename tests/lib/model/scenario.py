"""Seeded random traces: a small machine that schedules, locks, scales, does I/O, and loses events."""
import random
from collections.abc import Callable
from typing import Any

from tracegen import FS, IDLE, IDLE_EXIT, MS, S, US, Task, Trace

OTHER_FS = "ffeeddcc-bbaa-9988-7766-554433221100"
OWNERS = 1, 2, 5, 7, 256, 300, -6, 2**48
TASKS = [Task(301, "motor", 19), Task(302, "audio mix", 49), Task(303, "deadline", -1), Task(304, "=ctl,\"x\"", 98),
         Task(17, "migration/1", 0), Task(401, "writer"), Task(402, "writer"), Task(403, "batch", 139)]


class Machine:
    def __init__(self, seed: int, cpus: int) -> None:
        self.random, self.trace = random.Random(seed), Trace(cpus=cpus)
        self.time = self.random.randrange(1, 50) * S
        self.running, self.waiting = [IDLE] * cpus, list(TASKS)
        self.boosts: dict[int, int] = {}  # priorities by pid
        self.held: list[tuple[Task, dict[str, Any]]] = []
        self.requests: list[dict[str, Any]] = []
        self.contended: list[Task] = []
        self.uploads: list[int] = []
        self.woken: set[Task] = set()
        self.depth = dict.fromkeys(TASKS, 0)

    def advance(self) -> None:
        """Always forward, so no two records tie; often to a whole millisecond, where buckets meet."""
        self.time += self.random.choice([2, 100 * US, MS,
                                         3 * MS]) * self.random.randint(1, 3) + self.random.randrange(999)
        if self.random.random() < 0.3:
            self.time += -self.time % MS

    def effective(self, task: Task) -> Task:
        return task._replace(prio=self.boosts.get(task.pid, task.prio))

    def switch(self, cpu: int, task: Task) -> None:
        to = self.random.choice([*self.waiting, IDLE, IDLE])
        if to == task:
            return
        self.waiting = [each for each in [*self.waiting, task] if each not in (to, IDLE)]
        self.running[cpu] = to
        self.woken -= {task, to}
        self.trace.switch(self.time, self.effective(task), self.effective(to), cpu,
                          self.random.choice(["S", "S", "D", "R+"]))

    def wake(self, cpu: int, task: Task) -> None:
        sleeper = self.random.choice(TASKS)
        if sleeper not in self.woken:
            self.woken.add(sleeper)
            self.trace.wake(self.time, self.effective(sleeper), cpu, by=task)

    def inherit(self, cpu: int, task: Task) -> None:
        holder = self.random.choice([each for each in TASKS if each.prio >= 100])
        old = self.effective(holder).prio
        self.boosts[holder.pid] = self.random.choice([prio for prio in (19, 49, holder.prio) if prio != old])
        self.trace.setprio(self.time, holder, old, self.boosts[holder.pid], cpu, by=task)

    def scale(self, cpu: int, _: Task) -> None:
        subject, khz = self.random.randrange(len(self.running)), self.random.choice([408000, 816000, 1416000])
        if self.random.random() < 0.8:
            self.trace.frequency(self.time, subject, khz, on=cpu)
        else:
            self.trace.marker(self.time, TASKS[-1], f"cpu_frequency_devlib: state={khz} cpu_id={subject}", cpu)

    def doze(self, cpu: int, _: Task) -> None:
        self.trace.idle(self.time, cpu, self.random.choice([0, 1, IDLE_EXIT, IDLE_EXIT]))

    def lock(self, cpu: int, task: Task) -> None:
        mine = [each for each in self.held if each[0] == task]
        if mine and self.random.random() < 0.7:
            self.held.remove(mine[0])
            self.trace.unlock(self.time, task, owner=self.random.choice(OWNERS), cpu=cpu, **mine[0][1])
            return
        what: dict[str, Any] = dict(block=4096 * self.random.randint(1, 3), mode=self.random.choice(["read", "write"]),
                                    fs=self.random.choice([FS, FS, FS, OTHER_FS]))
        if task != IDLE and (task, what) not in mine:
            self.held.append((task, what))
            variant: dict[str, Any] = self.random.choice(
                [{}, {}, {}, {"start_ns": 0}, {"name": f"btrfs_try_tree_{what['mode']}_lock"}])
            self.trace.lock(self.time, task, wait=self.random.randrange(1, self.random.choice([US, MS, 200 * MS])),
                            owner=self.random.choice(OWNERS), cpu=cpu, **what, **variant)

    def transfer(self, cpu: int, task: Task) -> None:
        if self.requests and self.random.random() < 0.6:
            self.trace.block(self.time, "complete", cpu=cpu,
                             **self.requests.pop(self.random.randrange(len(self.requests))))
        else:
            self.requests.append(dict(sector=self.time, sectors=self.random.randint(1, 300),
                                      rwbs=self.random.choice(["R", "RA", "WS", "FWFS"]),
                                      dev=(8, self.random.choice([0, 16]))))
            self.trace.block(self.time, "issue", task=task, cpu=cpu, **self.requests[-1])

    def contend(self, cpu: int, task: Task) -> None:
        if task == IDLE:
            return
        address = 0xA000 + task.pid % 2 * 64
        if task in self.contended:
            self.contended.remove(task)
            self.trace.contend(None, self.time, task, address, 0, cpu)
        else:
            self.contended.append(task)
            self.trace.contend(self.time, None, task, address, self.random.choice([1, 2, 32]), cpu)

    def mark(self, cpu: int, task: Task) -> None:
        if task == IDLE:
            return
        if self.random.random() < 0.2:
            finishing = self.uploads and self.random.random() < 0.6
            self.uploads += [] if finishing else [self.time % 10**9]
            text = f"F|1|upload|{self.uploads.pop(0)}" if finishing else f"S|1|upload|{self.uploads[-1]}"
        elif self.depth[task] and self.random.random() < 0.6:
            self.depth[task] -= 1
            text = "E|1"
        else:
            self.depth[task] += 1
            text = f"B|1|{self.random.choice(['frame', 'draw', 'walk'])}"
        self.trace.marker(self.time, task, text, cpu)


class MortalMachine(Machine):
    """Its threads die with all that they have open, and their ids are used again. It also suspends."""

    def respawn(self, cpu: int, task: Task) -> None:
        if task == IDLE:
            return
        self.trace.exit(self.time, task, cpu)
        self.advance()
        self.trace.switch(self.time, self.effective(task), IDLE, cpu, "X")
        self.running[cpu] = IDLE
        self.waiting.append(task)
        self.advance()
        self.trace.fork(self.time, TASKS[-1], task, cpu)

    def suspend(self, cpu: int, task: Task) -> None:
        if self.random.random() < 0.1:
            self.trace.suspend_step(self.time, "machine_suspend", True, task, cpu)
            self.time += S
            self.trace.suspend_step(self.time, "machine_suspend", False, task, cpu)


def lose_some(trace: Trace, chance: random.Random, losses: int) -> None:
    """Takes out runs of one CPU's records, as a ring buffer does: at its start, in the middle, or at its end."""
    for cpu in chance.choices(range(trace.cpu_count()), k=losses):
        mine = [record for record in trace.records if record.cpu == cpu and record.name]
        size = chance.randint(1, 12)
        first = chance.choice([0, len(mine) - size, *(chance.randrange(len(mine) - size) for _ in range(4))])
        lost = mine[first:first + size]
        trace.records = [record for record in trace.records if record not in lost]
        if lost[-1] is mine[-1]:
            trace.stats(cpu, dropped=size)
        else:
            trace.lose(lost[0].time, cpu, chance.choice([0, size]))


def random_trace(seed: int, steps: int = 800, cpus: int = 3, losses: int = 0) -> Trace:
    machine = Machine(seed, cpus)
    actions: list[Callable[[int, Task], None]] = [
        *[machine.switch, machine.lock] * 4, machine.wake, machine.wake, machine.inherit, machine.scale, machine.doze,
        machine.transfer, machine.contend, machine.mark, machine.mark]
    for _ in range(steps):
        machine.advance()
        cpu = machine.random.randrange(cpus)
        machine.random.choice(actions)(cpu, machine.running[cpu])
    lose_some(machine.trace, machine.random, losses)
    return machine.trace
