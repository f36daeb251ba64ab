"""Makes trace.dat files for what no recording shows.

    motor = Task(301, "motor", prio=19)
    trace = Trace(cpus=2)
    trace.switch(10 * MS, IDLE, motor, cpu=1)
    trace.lock(12 * MS, motor, block=4096, wait=500, cpu=1)
    trace.lose(13 * MS, cpu=1, count=77)
    trace.instance("fs").marker(20 * MS, motor, "B|301|step")
    trace.save(path, version=6, order="big", long_size=4)

Times are nanoseconds, and records may be added in any order. save() takes the fields of Encoding.
In text, a lone surrogate stands for a byte that is not UTF-8.
"""
import re
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import container
from .container import Encoding
from .layouts import KERNELS, Layout, layouts, task_states
from .pages import Pages

__all__ = ["Buffer", "Encoding", "Record", "Task", "Trace", "ENCODINGS", "FS", "IDLE", "IDLE_EXIT", "KERNELS",
           "LOCK_CLOCK_LEAD", "MS", "S", "US", "payload", "raw"]

US, MS, S = 10**3, 10**6, 10**9
IDLE_EXIT = 2**32 - 1
FS = "00112233-4455-6677-8899-aabbccddeeff"
# The btrfs events' own clock is this far ahead of the trace clock.
LOCK_CLOCK_LEAD = 1000 * S + 137 * MS


class Task(NamedTuple):
    pid: int
    comm: str
    prio: int = 120  # the kernel's


class Record(NamedTuple):
    """A loss has the name None, and its fields hold the count."""
    time: int
    cpu: int
    pid: int
    name: str | None
    fields: dict[str, Any]


IDLE = Task(0, "swapper")

# Each choice of Encoding at least once.
ENCODINGS: list[dict[str, Any]] = [
    dict(version=6),
    dict(version=6, order="big", long_size=4, kernel="3.10", page_size=8192, discards=True),
    dict(kernel="6.19", long_records=True, page_size=65536),
    dict(compression="zstd", long_size=4, absolute_stamps=True, chunk_pages=1),
    dict(compression="zstd", order="big", kernel="6.19", short_sizes=False, discards=True),
    dict(compression="zlib", kernel="3.10", page_size=16384),
    dict(compression="zlib", order="big", long_size=4, absolute_stamps=True, long_records=True),
]


def raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Buffer:
    """One instance. Where a method takes a TASK and no other, that task logs the record."""

    def __init__(self, trace: "Trace", name: str, clock: str, page_size: int | None = None) -> None:
        self.trace, self.name, self.clock, self.page_size = trace, name, clock, page_size
        self.records: list[Record] = []
        self.counters: dict[int, tuple[int, int, int]] = {}  # by CPU; see stats()

    def event(self, time: int, name: str, task: Task = IDLE, on: int = 0, /, **fields: Any) -> None:
        """Any event, on CPU ON, by its fields' names. `payload=BYTES` replaces all that the record holds."""
        self.trace.comms[task.pid] = task.comm
        self.records.append(Record(time, on, task.pid, name, fields))

    def tick(self, time: int, cpu: int = 0, task: Task = IDLE) -> None:
        """A record that only `counts` looks at: it widens the window, or bounds a gap."""
        self.event(time, "softirq_raise", task, cpu)

    def lose(self, time: int, cpu: int = 0, count: int = 0) -> None:
        """Flags the page of CPU's next record. With COUNT 0 the page does not say how many were lost."""
        self.records.append(Record(time, cpu, 0, None, {"count": count}))

    def stats(self, cpu: int, overrun: int = 0, commit_overrun: int = 0, dropped: int = 0) -> None:
        self.counters[cpu] = overrun, commit_overrun, dropped

    def switch(self, time: int, prev: Task, to: Task, cpu: int = 0, state: str = "S") -> None:
        self.trace.comms[to.pid] = to.comm
        self.event(time, "sched_switch", prev, cpu, prev_comm=prev.comm, prev_pid=prev.pid, prev_prio=prev.prio,
                   prev_state=state, next_comm=to.comm, next_pid=to.pid, next_prio=to.prio)

    def wake(self, time: int, task: Task, cpu: int = 0, by: Task = IDLE, name: str = "sched_waking") -> None:
        self.event(time, name, by, cpu, comm=task.comm, pid=task.pid, prio=task.prio, success=1, target_cpu=cpu)

    def setprio(self, time: int, task: Task, old: int, new: int, cpu: int = 0, by: Task = IDLE) -> None:
        self.event(time, "sched_pi_setprio", by, cpu, comm=task.comm, pid=task.pid, oldprio=old, newprio=new)

    def fork(self, time: int, parent: Task, child: Task, cpu: int = 0) -> None:
        self.event(time, "sched_process_fork", parent, cpu, parent_comm=parent.comm, parent_pid=parent.pid,
                   child_comm=child.comm, child_pid=child.pid)

    def exit(self, time: int, task: Task, cpu: int = 0) -> None:
        self.event(time, "sched_process_exit", task, cpu, comm=task.comm, pid=task.pid, prio=task.prio)

    def rename(self, time: int, task: Task, comm: str, cpu: int = 0) -> None:
        self.event(time, "task_rename", task._replace(comm=comm), cpu, pid=task.pid, oldcomm=task.comm, newcomm=comm,
                   oom_score_adj=0)

    def frequency(self, time: int, cpu: int, khz: int, on: int | None = None) -> None:
        self.event(time, "cpu_frequency", IDLE, cpu if on is None else on, state=khz, cpu_id=cpu)

    def idle(self, time: int, cpu: int, state: int) -> None:
        self.event(time, "cpu_idle", IDLE, cpu, state=state, cpu_id=cpu)

    def hotplug(self, enter: int, leave: int, cpu: int, step: int, target: int, on: int = 0) -> None:
        """One step of CPU's way to the state TARGET, which is 0 for offline."""
        self.event(enter, "cpuhp_enter", IDLE, on, cpu=cpu, target=target, idx=step)
        self.event(leave, "cpuhp_exit", IDLE, on, cpu=cpu, state=step if target else step - 1, idx=step)

    def suspend_step(self, time: int, action: str, begins: bool, task: Task = IDLE, cpu: int = 0) -> None:
        """ACTION is "machine_suspend" for the sleep itself."""
        self.event(time, "suspend_resume", task, cpu, action=self.trace.constant(action), val=3, start=int(begins))

    def lock(self, time: int, task: Task, block: int = 4096, wait: int = 0, owner: int = 5, mode: str = "write",
             cpu: int = 0, fs: str = FS, name: str | None = None, **fields: Any) -> None:
        """A btrfs tree lock is acquired; NAME picks a try or atomic variant."""
        end = time + LOCK_CLOCK_LEAD
        fields = {"start_ns": end - wait, "end_ns": end, **fields}
        self.event(time, name or ("btrfs_tree_lock" if mode == "write" else "btrfs_tree_read_lock"), task, cpu,
                   fsid=uuid.UUID(fs).bytes, block=block, owner=owner % 2**64, diff_ns=end - fields["start_ns"],
                   **fields)

    def unlock(self, time: int, task: Task, block: int = 4096, owner: int = 5, mode: str = "write", cpu: int = 0,
               fs: str = FS, name: str | None = None) -> None:
        self.event(time, name or ("btrfs_tree_unlock" if mode == "write" else "btrfs_tree_read_unlock"), task, cpu,
                   fsid=uuid.UUID(fs).bytes, block=block, owner=owner % 2**64)

    def block(self, time: int, step: str, sector: int, sectors: int, rwbs: str = "W", task: Task = IDLE,
              dev: tuple[int, int] = (8, 0), cpu: int = 0, **fields: Any) -> None:
        """STEP is "issue", "requeue" or "complete"."""
        self.event(time, f"block_rq_{step}", task, cpu, dev=dev[0] << 20 | dev[1], sector=sector % 2**64,
                   nr_sector=sectors, rwbs=rwbs, comm=task.comm, **{"bytes": sectors * 512, **fields})

    def contend(self, begin: int | None, end: int | None, task: Task, address: int, flags: int, cpu: int = 0) -> None:
        """A wait for any kernel lock; either time may be None."""
        if begin is not None:
            self.event(begin, "contention_begin", task, cpu, lock_addr=address, flags=flags)
        if end is not None:
            self.event(end, "contention_end", task, cpu, lock_addr=address)

    def marker(self, time: int, task: Task, text: str, cpu: int = 0) -> None:
        self.event(time, "print", task, cpu, ip=self.trace.symbol("tracing_mark_write"), buf=text + "\n\0")

    def printk(self, time: int, task: Task, text: str, *arguments: int | str, cpu: int = 0) -> None:
        """trace_printk(): bputs without arguments, else bprint."""
        address = self.trace.constant(text)
        fields: dict[str, Any] = dict(fmt=address, arguments=(text, arguments)) if arguments else dict(str=address)
        self.event(time, "bprint" if arguments else "bputs", task, cpu, ip=self.trace.symbol("driver_work"), **fields)

    def call(self, begin: int, end: int | None, task: Task, function: str | int, depth: int = 0, cpu: int = 0) -> None:
        """function_graph's two records; END may be None. FUNCTION is a name or an address."""
        address = self.trace.symbol(function) if isinstance(function, str) else function
        self.event(begin, "funcgraph_entry", task, cpu, func=address, depth=depth)
        if end is not None:
            self.event(end, "funcgraph_exit", task, cpu, func=address, depth=depth, calltime=begin, rettime=end)

    def pages(self, how: Encoding, cpus: int) -> list[list[bytes]]:
        """Each CPU's pages."""
        formats = self.trace.layouts(how)
        writers = [Pages(self.page_size or how.page_size, how.long_size, how.order) for _ in range(cpus)]
        for record in sorted(self.records, key=lambda record: record.time):
            writer = writers[record.cpu]
            if record.name is None:
                writer.lose(record.fields["count"])
                continue
            if how.discards:
                writer.discarded((writer.now + record.time) // 2)
            writer.record(record.time, payload(record, formats, how), how.absolute_stamps, how.long_records)
        return [writer.finish() for writer in writers]

    def statistics(self, cpus: int) -> list[container.Option]:
        texts = [f"\nBuffer: {self.name}\n\n"] if self.name else []
        for cpu in range(cpus):
            texts.append("CPU: %d\nentries: 0\noverrun: %d\ncommit overrun: %d\nbytes: 0\ndropped events: %d\n" %
                         (cpu, *self.counters.get(cpu, (0, 0, 0))))
        return [(container.CPUSTAT, text.encode() + b"\0") for text in texts]


def printk_arguments(how: Encoding, text: str, arguments: Sequence[Any]) -> bytes:
    """As the kernel's vbin_printf() stores them."""
    packed = b""
    for (length, kind), value in zip(re.findall(r"%[-+ #0-9.]*(hh|h|ll|l|z|)([a-zA-Z])", text.replace("%%", "")),
                                     arguments):
        if kind == "s":
            packed += raw(value) + b"\0"
            continue
        size = {"hh": 1, "h": 2, "": {"c": 1, "p": how.long_size}.get(kind, 4), "ll": 8}.get(length, how.long_size)
        packed += bytes(-len(packed) % min(size, 4)) + how.number(value % (1 << 8 * size), size)
    return packed


def payload(record: Record, formats: Mapping[str, Layout], how: Encoding) -> bytes:
    fields: dict[str, Any] = {"common_pid": record.pid, **record.fields}
    if "payload" in fields:
        return bytes(fields["payload"])
    if isinstance(fields.get("prev_state"), str):
        fields["prev_state"] = task_states(how.kernel)[fields["prev_state"]]
    if "arguments" in fields:
        fields["buf"] = printk_arguments(how, *fields["arguments"])
    assert record.name, "a loss has no payload"
    return formats[record.name].pack(fields, how.order)


class Trace(Buffer):
    """The top instance, and what belongs to the whole file.

    CPUS defaults to as many as the records need. DATE_US, OFFSET_NS and TSC2NSEC, a (multiplier, shift), set
    those options. Append (id, bytes) to `options` for any other; `comms` is saved_cmdlines. RELEASE is the kernel's,
    if it is not that of the Encoding.
    """

    def __init__(self, cpus: int | None = None, clock: str = "local", date_us: int | None = None,
                 offset_ns: int | None = None, tsc2nsec: tuple[int, int] | None = None,
                 release: str | None = None) -> None:
        super().__init__(self, "", clock)
        self.kernel_release = release
        self.cpus, self.date_us, self.offset_ns, self.tsc2nsec = cpus, date_us, offset_ns, tsc2nsec
        self.buffers: list[Buffer] = [self]
        self.options: list[container.Option] = []
        self.own_events: tuple[tuple[str, str], ...] = ()
        self.comms: dict[int, str] = {}
        self.symbols: dict[str, tuple[int, str]] = {}  # the address and the kind of each
        self.printk_formats: dict[str, int] = {}

    def instance(self, name: str, clock: str | None = None, page_size: int | None = None) -> Buffer:
        """Only version 7 can hold a PAGE_SIZE of its own."""
        self.buffers.append(Buffer(self, name, clock or self.clock, page_size))
        return self.buffers[-1]

    def define(self, path: str, fields: str) -> None:
        """Adds an event for event(): define("probe/open_in", "u64 id; char name[16]")."""
        self.own_events += ((path, fields),)

    def symbol(self, name: str, kind: str = "T") -> int:
        """The address of NAME in kallsyms, where it is 4096 bytes long."""
        return self.symbols.setdefault(name, (0xC0000000 + 4096 * len(self.symbols), kind))[0]

    def constant(self, text: str) -> int:
        """The address of TEXT in printk_formats."""
        return self.printk_formats.setdefault(text, 0xD0000000 + 256 * len(self.printk_formats))

    def layouts(self, how: Encoding) -> dict[str, Layout]:
        return layouts(how.kernel, how.long_size, self.own_events)

    def cpu_count(self) -> int:
        return self.cpus or 1 + max((record.cpu for buffer in self.buffers for record in buffer.records), default=0)

    def all_options(self, how: Encoding, cpus: int) -> list[container.Option]:
        machine = {("little", 8): "aarch64", ("little", 4): "armv7l", ("big", 8): "s390x", ("big", 4): "ppc"}
        release = self.kernel_release or f"{how.kernel}.0"
        options = [(container.UNAME, f"Linux board {release} {machine[how.order, how.long_size]}\0".encode())]
        if self.date_us is not None:
            options.append((container.DATE, b"%#x\0" % self.date_us))
        if self.offset_ns is not None:
            options.append((container.OFFSET, b"%d\0" % self.offset_ns))
        if self.tsc2nsec:
            options.append((container.TSC2NSEC, b"".join(how.number(each, 4) for each in self.tsc2nsec) + bytes(8)))
        return options + [each for buffer in self.buffers for each in buffer.statistics(cpus)] + self.options

    def encode(self, **encoding: Any) -> bytes:
        how = Encoding(**encoding)
        cpus = self.cpu_count()
        symbols = [*self.symbols.items(), ("_end", (0xC0000000 + 4096 * len(self.symbols), "B"))]
        quoted = {address: text.replace("\n", "\\n").replace('"', '\\"')
                  for text, address in self.printk_formats.items()}
        parts = container.metadata(
            how, self.layouts(how),
            raw("".join(f"{address:0{2 * how.long_size}x} {kind} {name}\n" for name, (address, kind) in symbols)),
            raw("".join(f'{address:#x} : "{text}"\n' for address, text in quoted.items())),
            raw("".join(f"{pid} {comm}\n" for pid, comm in self.comms.items() if pid and "\n" not in comm)))
        instances = [container.Instance(buffer.name, buffer.clock, buffer.page_size or how.page_size,
                                        buffer.pages(how, cpus))
                     for buffer in self.buffers]
        write = container.version_6 if how.version == 6 else container.version_7
        return write(how, parts, self.all_options(how, cpus), instances)

    def save(self, path: Path, **encoding: Any) -> Path:
        with open(path, "wb") as file:
            file.write(self.encode(**encoding))
        return path
