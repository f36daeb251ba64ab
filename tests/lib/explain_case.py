"""The base of the tests of explain's code, limits and findings."""
from typing import Any

from realtime import RealTimeTrace
from tablecase import TableCase
from tracegen import IDLE, MS, S, Task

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


def at(ms: float) -> int:
    return S + round(ms * MS)


def line(ms: float, task: Task, event: str, flags: str = "d..2.", cpu: int = 0) -> str:
    """A record as text. Without FLAGS, nothing tells a task from an interrupt."""
    return f"{task.comm}-{task.pid} [{cpu:03}] {flags} {at(ms) / S:.6f}: {event}\n"


def switch_line(ms: float, prev: Task, to: Task, state: str = "S", **where: Any) -> str:
    state = "R" if prev == IDLE else state
    return line(ms, prev, f"sched_switch: prev_comm={prev.comm} prev_pid={prev.pid} prev_prio={prev.prio} "
                f"prev_state={state} ==> next_comm={to.comm} next_pid={to.pid} next_prio={to.prio}", **where)


class ExplainCase(TableCase):
    """Times are in milliseconds."""
    trace: RealTimeTrace

    def setUp(self) -> None:
        super().setUp()
        self.start_anew()

    def start_anew(self) -> None:
        self.trace = RealTimeTrace()
        for path, fields in EVENTS.items():
            self.trace.define(path, fields)

    def run_for(self, task: Task, start: float, end: float, state: str = "S", cpu: int = 0) -> None:
        self.trace.switch(at(start), IDLE, task, cpu)
        self.trace.switch(at(end), task, IDLE, cpu, state)

    def span(self, task: Task, name: str, start: float, end: float, cpu: int = 0) -> None:
        self.trace.marker(at(start), task, f"B|{task.pid}|{name}", cpu)
        self.trace.marker(at(end), task, f"E|{task.pid}", cpu)

    def pieces(self, task: Task, keys: str, *args: object) -> list[tuple[Any, ...]]:
        """(milliseconds, *KEYS) of each row for TASK, over the whole recording."""
        return [(row[2] / MS, *row[3:]) for row in self.table("explain", "--pid", task.pid, "--by", keys, *args)]

    def told(self, *args: object) -> str:
        return self.ftally("explain", *args).out
