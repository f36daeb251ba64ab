"""Prints a Trace's scheduler events and markers as the kernel, trace-cmd and perf do."""
from collections.abc import Mapping

from . import Record, Trace
from .layouts import NEW_STATES


def state_number(state: str | int) -> int:
    return NEW_STATES[state] if isinstance(state, str) else state


def letters(state: str | int, table: str) -> tuple[str, bool]:
    number = state_number(state)
    return "|".join(letter for bit, letter in enumerate(table) if number >> bit & 1) or "R", number > 0xff


def body(record: Record, style: str) -> str:
    fields = record.fields
    if record.name == "print":
        return "tracing_mark_write: " + str(fields["buf"]).rstrip("\n\0")
    if record.name and record.name.startswith("sched_wak"):
        return "{}: comm={comm} pid={pid} prio={prio} target_cpu={target_cpu:03}".format(record.name, **fields)
    if record.name != "sched_switch":
        return f"{record.name}: " + " ".join(f"{name}={value}" for name, value in fields.items())
    if style == "report":
        return "sched_switch: {prev_comm}:{prev_pid} [{prev_prio}] {} ==> {next_comm}:{next_pid} [{next_prio}]".format(
            letters(fields["prev_state"], "SDTtZXxW")[0], **fields)
    state, is_preempted = letters(fields["prev_state"], "SDTtXZPI")
    state += "+" * is_preempted
    if style == "raw":
        state = hex(state_number(fields["prev_state"]))
    return ("sched_switch: prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} prev_state={} ==> "
            "next_comm={next_comm} next_pid={next_pid} next_prio={next_prio}").format(state, **fields)


def as_text(trace: Trace, style: str = "kernel", seen_as: Mapping[int, int] | None = None) -> str:
    """STYLE is "kernel", "report", "raw" (trace-cmd report -R) or "perf". SEEN_AS maps pids to those that perf sees."""
    width = max(len(buffer.name) + 2 if buffer.name else 0 for buffer in trace.buffers)
    lines = [{"kernel": "# tracer: nop\n", "perf": ""}.get(style, "cpus=2\n")]
    for record, buffer in sorted(((record, buffer) for buffer in trace.buffers for record in buffer.records),
                                 key=lambda pair: pair[0].time):
        instance = f"{buffer.name}: " if buffer.name else ""
        if record.name is None:
            lines.append(f"{instance:{width}}CPU:{record.cpu} [EVENTS DROPPED]\n")
            continue
        time = f"{record.time // 10**9:5}.{record.time % 10**9 // 1000:06}"
        if style == "perf":
            pid = record.pid if seen_as is None else seen_as.get(record.pid, 0)
            lines.append(f"{trace.comms[record.pid] if pid else 'swapper':>16} {pid:5} [{record.cpu:03}] {time}: "
                         f"sched:{body(record, style)}\n")
        else:
            lines.append(f"{instance:{width}}{trace.comms[record.pid]:>16}-{record.pid:<5} [{record.cpu:03}] {time}: "
                         f"{body(record, style)}\n")
    return "".join(lines)
