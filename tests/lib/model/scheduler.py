"""A random scheduler that knows, for every step of time, what each task waits for."""
import random
from dataclasses import dataclass
from typing import NamedTuple

from realtime import HARD, RealTimeTrace
from tracegen import IDLE, Record, S, Task

STEP = 1000  # ns; one thing happens at the start of each step


class Cause(NamedTuple):
    cause: str
    culprit: str
    chain: tuple[int, ...]


class Handler(NamedTuple):
    name: str
    cpu: int
    entered: int  # a step


@dataclass
class Sleep:
    """Its end fills in `waker`, or else `handler`."""
    state: str
    due: int | None = None  # the step at which its timer expires
    waker: Task | None = None
    handler: Handler | None = None


class Runnable(NamedTuple):
    state: str  # "running", "preempted" or "woken"
    cpu: int


Place = Sleep | Runnable


class Moment(NamedTuple):
    places: dict[Task, Place]
    current: list[Task]  # by CPU, like `irqs`
    irqs: list[Handler | None]


class Gap(NamedTuple):
    """From the last record of CPU before a loss to its first one after it, in ns."""
    cpu: int
    start: int
    end: int


class Scheduler:
    def __init__(self, seed: int, cpus: int = 3, tasks: int = 7, steps: int = 1500) -> None:
        self.seed, self.random, self.trace = seed, random.Random(seed), RealTimeTrace()
        self.tasks = [Task(500 + number, f"task{number}") for number in range(tasks)]
        self.current = [IDLE] * cpus
        self.irqs: list[Handler | None] = [None] * cpus
        self.places: dict[Task, Place] = {}
        self.timers: dict[Task, tuple[int, int]] = {}  # the CPU and the step of each that is set
        self.history: list[Moment] = []
        self.spent: set[Task] = set()
        for cpu in range(cpus):
            self.trace.switch(S - 2 * STEP * tasks - 1, Task(400 + cpu, "starter"), IDLE, cpu)
        for number, task in enumerate(self.tasks):
            self.trace.switch(S - STEP * (2 * number + 2), IDLE, task, number % cpus)
            self.trace.switch(S - STEP * (2 * number + 1), task, IDLE, number % cpus, state="R")
            self.places[task] = Runnable("preempted", number % cpus)
        # After STEPS, each task runs once more, so that every wait is seen to end.
        while len(self.history) < steps or any(self.irqs) or len(self.spent) < tasks:
            self.act(self.random.randrange(cpus), len(self.history) < steps)
            self.history.append(Moment(dict(self.places), list(self.current), list(self.irqs)))
        self.steps = steps

    @staticmethod
    def time(step: int) -> int:
        return S + step * STEP

    def sleepers(self, on_timer: bool) -> list[Task]:
        return [task for task, place in self.places.items()
                if isinstance(place, Sleep) and (place.due is not None) == on_timer and task not in self.spent]

    def act(self, cpu: int, may_sleep: bool) -> None:
        step, task, dice = len(self.history), self.current[cpu], self.random.random()
        due = [sleeper for sleeper in self.sleepers(True)
               if self.timers[sleeper][0] == cpu and self.timers[sleeper][1] < step]
        if handler := self.irqs[cpu]:
            self.in_interrupt(handler, due, dice)
        elif dice < 0.15:
            name = "arch_timer" if due else self.random.choice(["eth0", "mmc0"])
            self.irqs[cpu] = Handler(name, cpu, step)
            self.trace.irq(self.time(step), None, name, len(name), task, cpu)
        elif task is not IDLE and dice < 0.45 and self.sleepers(False):
            self.wake(self.random.choice(self.sleepers(False)), cpu).waker = task
        elif task is not IDLE and not may_sleep:
            self.spent |= {task}
            self.switch(cpu, Sleep("S"))
        elif task is not IDLE and dice < 0.55:
            expiry = step + self.random.randrange(1, 40)
            self.timers[task] = cpu, expiry
            self.trace.arm(self.time(step) - 1, task, self.time(expiry), cpu)
            self.switch(cpu, Sleep("S", expiry))
        elif task is not IDLE and dice < 0.8:
            self.switch(cpu, Sleep(self.random.choice("SD")))
        else:
            self.switch(cpu, Runnable("preempted", cpu))

    def in_interrupt(self, handler: Handler, due: list[Task], dice: float) -> None:
        name, cpu, _ = handler
        waiting = due if name == "arch_timer" else self.sleepers(False) * (dice < 0.25)
        if waiting:
            self.wake(self.random.choice(waiting), cpu).handler = handler
        else:
            self.trace.irq(None, self.time(len(self.history)), irq=len(name), task=self.current[cpu], cpu=cpu)
            self.irqs[cpu] = None

    def wake(self, task: Task, cpu: int) -> Sleep:
        now, sleep = self.time(len(self.history)), self.places[task]
        assert isinstance(sleep, Sleep)
        if sleep.due is None:
            self.trace.waking(now, task, self.current[cpu], cpu, HARD * bool(self.irqs[cpu]))
        else:
            self.trace.expire(now - 1, task, self.current[cpu], cpu)
        self.places[task] = Runnable("woken", self.random.randrange(len(self.current)))
        return sleep

    def switch(self, cpu: int, place: Place) -> None:
        """The task on CPU goes to PLACE, unless it would only make way for nobody."""
        ready = [task for task, at in self.places.items() if at in (("preempted", cpu), ("woken", cpu))]
        if not ready and not isinstance(place, Sleep):
            return
        prev, to = self.current[cpu], self.random.choice(ready or [IDLE])
        self.trace.switch(self.time(len(self.history)), prev, to, cpu, place.state if isinstance(place, Sleep) else "R")
        self.current[cpu] = to
        if prev is not IDLE:
            self.places[prev] = place
        if to is not IDLE:
            self.places[to] = Runnable("running", cpu)

    def state(self, task: Task, step: int) -> str:
        state = self.history[step].places[task].state
        return {"S": "sleeping", "D": "blocked"}.get(state, state)

    def chain(self, task: Task, step: int) -> list[Task]:
        """TASK, the task that will wake it, the one that will wake that, and so on."""
        place = self.history[step].places[task]
        return [task, *self.chain(place.waker, step)] if isinstance(place, Sleep) and place.waker else [task]

    def last_place(self, task: Task, step: int) -> Place:
        """That of the last task in its chain."""
        return self.history[step].places[self.chain(task, step)[-1]]

    def needed_cpu(self, task: Task, step: int) -> int | None:
        """The CPU that the last task in its chain has, or waits for, or on which its timer is overdue."""
        place = self.last_place(task, step)
        if isinstance(place, Runnable):
            return place.cpu
        return place.handler.cpu if place.handler and place.due is not None and step >= place.due else None

    def cause(self, task: Task, step: int, sees_irqs: bool = True) -> Cause:
        """What TASK waits for during STEP, straight from the simulation."""
        _, current, irqs = self.history[step]
        chain, cpu = self.chain(task, step), self.needed_cpu(task, step)
        last, pids = chain[-1], tuple(each.pid for each in chain)
        if cpu is None:
            sleep = self.last_place(task, step)
            assert isinstance(sleep, Sleep) and sleep.handler
            if sleep.due is not None:
                return Cause("timer", last.comm, pids)
            return Cause("io" if step < sleep.handler.entered else "irq", sleep.handler.name, pids)
        if (handler := irqs[cpu]) and sees_irqs:
            return Cause("irq", handler.name, pids)
        if current[cpu] is IDLE:
            return Cause("idle", f"CPU {cpu}", pids)
        return Cause("running" if current[cpu] is last else "preempted", current[cpu].comm, pids)

    def remove(self, prefixes: tuple[str, ...], every: int = 1) -> list[Record]:
        """Takes out events by the start of their names, and leaves no sign of it. Returns them."""
        chosen = [record for record in self.trace.records
                  if record.time >= S and record.name and record.name.startswith(prefixes)][::every]
        doomed = set(map(id, chosen))
        self.trace.records = [record for record in self.trace.records if id(record) not in doomed]
        return chosen

    def lose_stretches(self, count: int) -> list[Gap]:
        """Overruns one CPU's buffer at a time."""
        for step in self.random.sample(range(0, self.steps, 50), count):
            start, cpu = self.time(step) - STEP // 2, self.random.randrange(len(self.current))
            self.trace.records = [record for record in self.trace.records
                                  if record.cpu != cpu or not start <= record.time < start + 20 * STEP]
            self.trace.lose(start, cpu)
        return [self.gap_around(record) for record in self.trace.records if record.name is None]

    def gap_around(self, loss: Record) -> Gap:
        times = [record.time for record in self.trace.records if record.name and record.cpu == loss.cpu]
        return Gap(loss.cpu, max(time for time in times if time < loss.time),
                   min(time for time in times if time > loss.time))
