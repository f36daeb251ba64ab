"""The base of the tests of explain's code, limits and findings."""
from realtime import RealTimeTrace
from tablecase import TableCase
from tracegen import IDLE, MS, S

EVENTS = {
    "raw_syscalls/sys_enter": "long id",
    "raw_syscalls/sys_exit": "long id; long ret",
    "exceptions/page_fault_user": "unsigned long address",
    "filemap/mm_filemap_fault": "unsigned long index",
    "vmscan/mm_vmscan_direct_reclaim_begin": "int order",
    "vmscan/mm_vmscan_direct_reclaim_end": "unsigned long nr_reclaimed",
    "compaction/mm_compaction_begin": "unsigned long zone_start",
    "compaction/mm_compaction_end": "unsigned long zone_start",
    "workqueue/workqueue_execute_start": "void * work; void * function",
    "workqueue/workqueue_execute_end": "void * work",
    "sched/sched_blocked_reason": "int pid; void * caller; u8 io_wait",
    "kprobes/throttle_cfs_rq": "unsigned long __probe_ip",
}


def at(ms):
    return S + round(ms * MS)


def line(ms, task, event, flags="d..2.", cpu=0):
    """A record as text. Without FLAGS, nothing tells a task from an interrupt."""
    return f"{task.comm}-{task.pid} [{cpu:03}] {flags} {at(ms) / S:.6f}: {event}\n"


def switch_line(ms, prev, to, state="S", **where):
    state = "R" if prev == IDLE else state
    return line(ms, prev, f"sched_switch: prev_comm={prev.comm} prev_pid={prev.pid} prev_prio={prev.prio} "
                f"prev_state={state} ==> next_comm={to.comm} next_pid={to.pid} next_prio={to.prio}", **where)


class ExplainCase(TableCase):
    """Times are in milliseconds."""

    def setUp(self):
        super().setUp()
        self.start_anew()

    def start_anew(self):
        self.trace = RealTimeTrace()
        for path, fields in EVENTS.items():
            self.trace.define(path, fields)

    def run_for(self, task, start, end, state="S", cpu=0):
        self.trace.switch(at(start), IDLE, task, cpu)
        self.trace.switch(at(end), task, IDLE, cpu, state)

    def span(self, task, name, start, end, cpu=0):
        self.trace.marker(at(start), task, f"B|{task.pid}|{name}", cpu)
        self.trace.marker(at(end), task, f"E|{task.pid}", cpu)

    def pieces(self, task, keys, *args):
        """(milliseconds, *KEYS) of each row for TASK, over the whole recording."""
        return [(row[2] / MS, *row[3:]) for row in self.table("explain", "--pid", task.pid, "--by", keys, *args)]

    def told(self, *args):
        return self.ftally("explain", *args).out
