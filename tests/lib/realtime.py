"""Adds interrupts and timers to a generated trace."""
from typing import Any

from tracegen import IDLE, Task, Trace

HARD, SOFT = 0x08, 0x10  # common_flags
SOFTIRQS = "HI TIMER NET_TX NET_RX BLOCK IRQ_POLL TASKLET SCHED HRTIMER RCU".split()
EVENTS = {
    "irq/irq_handler_entry": "int irq; __data_loc char[] name",
    "irq/irq_handler_exit": "int irq; int ret",
    "irq/softirq_entry": "unsigned int vec",
    "irq/softirq_exit": "unsigned int vec",
    "ipi/ipi_entry": "const char * reason",
    "ipi/ipi_exit": "const char * reason",
    "irq_vectors/local_timer_entry": "int vector",
    "irq_vectors/local_timer_exit": "int vector",
    "timer/hrtimer_start": "void * hrtimer; void * function; s64 expires; s64 softexpires",
    "timer/hrtimer_cancel": "void * hrtimer",
    "timer/hrtimer_expire_entry": "void * hrtimer; s64 now; void * function",
    "timer/hrtimer_expire_exit": "void * hrtimer",
}


class RealTimeTrace(Trace):
    """TASK is always the one that has the CPU. Either time of a handler may be None."""

    def __init__(self, timer_lead: int = 0, clock: str = "mono", **options: Any) -> None:
        """The timers' clock is TIMER_LEAD ahead of the trace's."""
        super().__init__(clock=clock, **options)
        self.timer_lead = timer_lead
        for path, fields in EVENTS.items():
            self.define(path, fields)

    def handler(self, name: str, begin: int | None, end: int | None, task: Task, cpu: int, flags: int,
                **fields: Any) -> None:
        for time, edge in (begin, "entry"), (end, "exit"):
            if time is not None:
                self.event(time, f"{name}_{edge}", task, cpu, common_flags=flags, **fields)

    def irq(self, begin: int | None, end: int | None, name: str = "eth0", irq: int = 30, task: Task = IDLE,
            cpu: int = 0) -> None:
        for time, edge in (begin, "entry"), (end, "exit"):
            if time is not None:
                self.event(time, f"irq_handler_{edge}", task, cpu, common_flags=HARD, irq=irq, name=name)

    def softirq(self, begin: int | None, end: int | None, name: str = "NET_RX", task: Task = IDLE,
                cpu: int = 0) -> None:
        self.handler("softirq", begin, end, task, cpu, SOFT, vec=SOFTIRQS.index(name))

    def ipi(self, begin: int | None, end: int | None, reason: str, task: Task = IDLE, cpu: int = 0) -> None:
        self.handler("ipi", begin, end, task, cpu, HARD, reason=self.constant(reason))

    def waking(self, time: int, woken: Task, task: Task = IDLE, cpu: int = 0, flags: int = 0,
               name: str = "sched_waking") -> None:
        self.event(time, name, task, cpu, common_flags=flags, comm=woken.comm, pid=woken.pid, prio=woken.prio,
                   target_cpu=cpu)

    def arm(self, time: int, task: Task, due: int, cpu: int = 0, function: str = "hrtimer_wakeup",
            slack: int = 0) -> None:
        self.event(time, "hrtimer_start", task, cpu, hrtimer=task.pid, function=self.symbol(function),
                   softexpires=due + self.timer_lead, expires=due + slack + self.timer_lead)

    def expire(self, time: int, owner: Task, task: Task = IDLE, cpu: int = 0, function: str = "hrtimer_wakeup",
               flags: int = HARD, wakes: bool = True) -> None:
        """The callback of OWNER's timer takes 2 ns, and wakes OWNER in its middle."""
        self.event(time, "hrtimer_expire_entry", task, cpu, common_flags=flags, hrtimer=owner.pid,
                   function=self.symbol(function), now=time + self.timer_lead)
        if wakes:
            self.waking(time + 1, owner, task, cpu, flags)
        self.event(time + 2, "hrtimer_expire_exit", task, cpu, common_flags=flags, hrtimer=owner.pid)
