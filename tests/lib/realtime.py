"""Adds interrupts and timers to a generated trace."""
from tracegen import IDLE, Trace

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

    def __init__(self, timer_lead=0, clock="mono", **options):
        """The timers' clock is TIMER_LEAD ahead of the trace's."""
        super().__init__(clock=clock, **options)
        self.timer_lead = timer_lead
        for path, fields in EVENTS.items():
            self.define(path, fields)

    def handler(self, name, begin, end, task, cpu, flags, **fields):
        for time, edge in (begin, "entry"), (end, "exit"):
            if time is not None:
                self.event(time, f"{name}_{edge}", task, cpu, common_flags=flags, **fields)

    def irq(self, begin, end, name="eth0", irq=30, task=IDLE, cpu=0):
        for time, edge in (begin, "entry"), (end, "exit"):
            if time is not None:
                self.event(time, f"irq_handler_{edge}", task, cpu, common_flags=HARD, irq=irq, name=name)

    def softirq(self, begin, end, name="NET_RX", task=IDLE, cpu=0):
        self.handler("softirq", begin, end, task, cpu, SOFT, vec=SOFTIRQS.index(name))

    def ipi(self, begin, end, reason, task=IDLE, cpu=0):
        self.handler("ipi", begin, end, task, cpu, HARD, reason=self.constant(reason))

    def waking(self, time, woken, task=IDLE, cpu=0, flags=0, name="sched_waking"):
        self.event(time, name, task, cpu, common_flags=flags, comm=woken.comm, pid=woken.pid, prio=woken.prio,
                   target_cpu=cpu)

    def arm(self, time, task, due, cpu=0, function="hrtimer_wakeup", slack=0):
        self.event(time, "hrtimer_start", task, cpu, hrtimer=task.pid, function=self.symbol(function),
                   softexpires=due + self.timer_lead, expires=due + slack + self.timer_lead)

    def expire(self, time, owner, task=IDLE, cpu=0, function="hrtimer_wakeup", flags=HARD, wakes=True):
        """The callback of OWNER's timer takes 2 ns, and wakes OWNER in its middle."""
        self.event(time, "hrtimer_expire_entry", task, cpu, common_flags=flags, hrtimer=owner.pid,
                   function=self.symbol(function), now=time + self.timer_lead)
        if wakes:
            self.waking(time + 1, owner, task, cpu, flags)
        self.event(time + 2, "hrtimer_expire_exit", task, cpu, common_flags=flags, hrtimer=owner.pid)
