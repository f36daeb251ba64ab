"""Records with stack traces, written once and given as a trace.dat or as text."""
import uuid
from typing import Any, NamedTuple

from tracegen import FS, IDLE, LOCK_CLOCK_LEAD, S, US, Encoding, Task, Trace

TASK, SOFTIRQ, HARDIRQ = 0, 0x10, 0x08


class Step(NamedTuple):
    time: int
    cpu: int
    task: Task
    context: int
    instance: str
    name: str | None  # None for a loss
    detail: Any  # a lock's wait, or a stack's frames


class StackScene:
    """Each record comes a microsecond after the one before. Frames are given innermost first."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.now = 10 * S

    def add(self, name: str | None, task: Task, detail: Any = None, cpu: int = 0, context: int = TASK,
            instance: str = "") -> None:
        self.now += US
        self.steps.append(Step(self.now, cpu, task, context, instance, name, detail))

    def lock(self, task: Task, wait: int, **where: Any) -> None:
        self.add("btrfs_tree_lock", task, wait, **where)

    def other(self, task: Task, **where: Any) -> None:
        self.add("softirq_raise", task, **where)

    def stack(self, task: Task, *frames: str | int, **where: Any) -> None:
        self.add("kernel_stack", task, frames, **where)

    def lose(self, cpu: int = 0) -> None:
        self.add(None, IDLE, cpu=cpu)

    def dat(self, **encoding: Any) -> bytes:
        how, trace = Encoding(**encoding), Trace()
        trace.define("ftrace/kernel_stack", "int size; unsigned long caller[]")
        trace.define("ftrace/user_stack", "unsigned int tgid")
        buffers = {name: trace.instance(name) if name else trace for name in {step.instance for step in self.steps}}
        for time, cpu, task, context, instance, name, detail in self.steps:
            buffer = buffers[instance]
            if name is None:
                buffer.lose(time, cpu)
            elif name == "btrfs_tree_lock":
                buffer.lock(time, task, wait=detail, cpu=cpu, common_flags=context)
            elif name == "kernel_stack":
                addresses = [trace.symbol(frame) + 8 if isinstance(frame, str) else frame for frame in detail]
                # What lies past `size` is no frame.
                callers = b"".join(how.number(each, how.long_size) for each in [*addresses, trace.symbol("stale")])
                buffer.event(time, name, task, cpu, size=len(detail), caller=callers, common_flags=context)
            else:
                buffer.event(time, name, task, cpu, common_flags=context)
        return trace.encode(**encoding)

    def text(self, flags: bool = True, frame: str = " => {}") -> str:
        """As the kernel prints it, or without FLAGS as trace-cmd does."""
        lines = []
        for time, cpu, task, context, instance, name, detail in self.steps:
            if name is None:
                lines.append(f"CPU:{cpu} [LOST 2 EVENTS]")
                continue
            letters = {TASK: "...1. ", SOFTIRQ: "..s1. ", HARDIRQ: "d.h1. "}[context] * flags
            head = (f"{instance}: " * bool(instance) + f"{task.comm:>16}-{task.pid:<7} [{cpu:03}] {letters}"
                    f"{time // S:5}.{time % S // US:06}: ")
            if name == "btrfs_tree_lock":
                end = time + LOCK_CLOCK_LEAD
                lines.append(f"{head}{name}: {uuid.UUID(FS)}: block=4096 generation=1 start_ns={end - detail} "
                             f"end_ns={end} diff_ns={detail} owner=5 is_log_tree=0")
            elif name == "kernel_stack":
                lines.append(head + ("<stack trace>" if flags else "kernel_stack:         <stack trace >"))
                lines += [frame.format(each if isinstance(each, str) else hex(each)) for each in detail]
            elif name == "user_stack":
                lines += [head + "<user stack trace>", " =>  <0000ffff8a2c3d84>"]
            else:
                lines.append(f"{head}{name}: vec=1 [action=TIMER]")
        return "".join(line + "\n" for line in lines)
