"""A random scheduler that knows, for every step of time, what each task waits for."""
import random
from collections import namedtuple

from realtime import HARD, RealTimeTrace
from tracegen import IDLE, S, Task

STEP = 1000  # ns; one thing happens at the start of each step
Cause = namedtuple("Cause", "cause culprit chain")


class Sleep:
    """Its end fills in `waker`, or else `irq`, `entered` and `cpu`."""

    def __init__(self, state, due=None):
        self.state, self.due, self.waker, self.irq = state, due, None, None


class Scheduler:
    """A task's place is a Sleep, or ("running" | "preempted" | "woken", CPU)."""

    def __init__(self, seed, cpus=3, tasks=7, steps=1500):
        self.random, self.trace = random.Random(seed), RealTimeTrace()
        self.tasks = [Task(500 + number, f"task{number}") for number in range(tasks)]
        self.current, self.irqs = [IDLE] * cpus, [None] * cpus
        self.places, self.timer_cpus, self.history, self.spent = {}, {}, [], set()
        for cpu in range(cpus):
            self.trace.switch(S - 2 * STEP * tasks - 1, Task(400 + cpu, "starter"), IDLE, cpu)
        for number, task in enumerate(self.tasks):
            self.trace.switch(S - STEP * (2 * number + 2), IDLE, task, number % cpus)
            self.trace.switch(S - STEP * (2 * number + 1), task, IDLE, number % cpus, state="R")
            self.places[task] = ("preempted", number % cpus)
        # After STEPS, each task runs once more, so that every wait is seen to end.
        while len(self.history) < steps or any(self.irqs) or len(self.spent) < tasks:
            self.act(self.random.randrange(cpus), len(self.history) < steps)
            self.history.append((dict(self.places), list(self.current), list(self.irqs)))
        self.steps = steps

    @staticmethod
    def time(step):
        return S + step * STEP

    def sleepers(self, on_timer):
        return [task for task, place in self.places.items()
                if isinstance(place, Sleep) and (place.due is not None) == on_timer and task not in self.spent]

    def act(self, cpu, may_sleep):
        step, task, dice = len(self.history), self.current[cpu], self.random.random()
        due = [sleeper for sleeper in self.sleepers(True)
               if self.timer_cpus[sleeper] == cpu and self.places[sleeper].due < step]
        if self.irqs[cpu]:
            self.in_interrupt(cpu, due, dice)
        elif dice < 0.15:
            self.irqs[cpu] = ("arch_timer" if due else self.random.choice(["eth0", "mmc0"]), step)
            self.trace.irq(self.time(step), None, self.irqs[cpu][0], len(self.irqs[cpu][0]), task, cpu)
        elif task is not IDLE and dice < 0.45 and self.sleepers(False):
            self.wake(self.random.choice(self.sleepers(False)), cpu).waker = task
        elif task is not IDLE and not may_sleep:
            self.spent |= {task}
            self.switch(cpu, Sleep("S"))
        elif task is not IDLE and dice < 0.55:
            self.timer_cpus[task] = cpu
            sleep = Sleep("S", step + self.random.randrange(1, 40))
            self.trace.arm(self.time(step) - 1, task, self.time(sleep.due), cpu)
            self.switch(cpu, sleep)
        elif task is not IDLE and dice < 0.8:
            self.switch(cpu, Sleep(self.random.choice("SD")))
        else:
            self.switch(cpu, ("preempted", cpu))

    def in_interrupt(self, cpu, due, dice):
        name, entered = self.irqs[cpu]
        waiting = due if name == "arch_timer" else self.sleepers(False) * (dice < 0.25)
        if waiting:
            sleep = self.wake(self.random.choice(waiting), cpu)
            sleep.irq, sleep.entered, sleep.cpu = name, entered, cpu
        else:
            self.trace.irq(None, self.time(len(self.history)), irq=len(name), task=self.current[cpu], cpu=cpu)
            self.irqs[cpu] = None

    def wake(self, task, cpu):
        now, sleep = self.time(len(self.history)), self.places[task]
        if sleep.due is None:
            self.trace.waking(now, task, self.current[cpu], cpu, HARD * bool(self.irqs[cpu]))
        else:
            self.trace.expire(now - 1, task, self.current[cpu], cpu)
        self.places[task] = ("woken", self.random.randrange(len(self.current)))
        return sleep

    def switch(self, cpu, place):
        """The task on CPU goes to PLACE, unless it would only make way for nobody."""
        ready = [task for task, at in self.places.items() if at in (("preempted", cpu), ("woken", cpu))]
        if not ready and not isinstance(place, Sleep):
            return
        prev, to = self.current[cpu], self.random.choice(ready or [IDLE])
        self.trace.switch(self.time(len(self.history)), prev, to, cpu, getattr(place, "state", "R"))
        self.current[cpu] = to
        self.places.update({task: at for task, at in ((prev, place), (to, ("running", cpu))) if task is not IDLE})

    def state(self, task, step):
        place = self.history[step][0][task]
        return {"S": "sleeping", "D": "blocked"}[place.state] if isinstance(place, Sleep) else place[0]

    def cause(self, task, step, chain=(), sees_irqs=True):
        """What TASK waits for during STEP, straight from the simulation."""
        places, current, irqs = self.history[step]
        place, chain = places[task], (*chain, task.pid)
        if not isinstance(place, Sleep):
            cpu = place[1]
        elif place.waker:
            return self.cause(place.waker, step, chain, sees_irqs)
        elif place.due is None:
            return Cause("io" if step < place.entered else "irq", place.irq, chain)
        elif step < place.due:
            return Cause("timer", task.comm, chain)
        else:
            cpu = place.cpu
        if irqs[cpu] and sees_irqs:
            return Cause("irq", irqs[cpu][0], chain)
        if current[cpu] is IDLE:
            return Cause("idle", f"CPU {cpu}", chain)
        return Cause("running" if current[cpu] is task else "preempted", current[cpu].comm, chain)

    def remove(self, prefixes, every=1):
        """Takes out events by the start of their names, and leaves no sign of it."""
        chosen = [record for record in self.trace.records if record.time >= S and record.name.startswith(prefixes)]
        doomed = set(map(id, chosen[::every]))
        self.trace.records = [record for record in self.trace.records if id(record) not in doomed]

    def lose_stretches(self, count):
        """Overruns one CPU's buffer at a time."""
        for step in self.random.sample(range(0, self.steps, 50), count):
            start, cpu = self.time(step) - STEP // 2, self.random.randrange(len(self.current))
            self.trace.records = [record for record in self.trace.records
                                  if record.cpu != cpu or not start <= record.time < start + 20 * STEP]
            self.trace.lose(start, cpu)
