"""Writes a Trace as Perfetto would have recorded it. Each instance is an ftrace data source with a writer of its own.

    packets = perfetto.packets(trace, compact=True)
    del packets[7]                                    # or add some, or change their fields
    path.write_bytes(perfetto.encode(packets, compression="zlib"))

A message is a list of (number, value), where a value is a number, text, bytes or another message.
"""
import itertools
import os
import subprocess
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from . import MS, Record, Trace, raw
from .layouts import task_states

# Each event's number, and its fields in the order of theirs. All other events are written as generic ones.
WAKEUP, REQUEST = "comm pid prio success target_cpu", "dev sector nr_sector"
EVENTS = {
    "print": (3, "ip buf"),
    "sched_switch": (4, "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio"),
    "cpu_frequency": (11, "state cpu_id"),
    "cpu_idle": (13, "state cpu_id"),
    "clock_set_rate": (16, "name state cpu_id"),
    "sched_wakeup": (17, WAKEUP),
    "sched_blocked_reason": (18, "pid caller io_wait"),
    "sched_waking": (20, WAKEUP),
    "ipi_entry": (21, "reason"),
    "ipi_exit": (22, "reason"),
    "softirq_entry": (24, "vec"),
    "softirq_exit": (25, "vec"),
    "softirq_raise": (26, "vec"),
    "irq_handler_entry": (36, "irq name"),
    "irq_handler_exit": (37, "irq ret"),
    "block_rq_issue": (45, f"{REQUEST} bytes rwbs comm"),
    "workqueue_execute_end": (57, "work function"),
    "workqueue_execute_start": (58, "work function"),
    "suspend_resume": (113, "action val start"),
    "sched_wakeup_new": (114, WAKEUP),
    "block_rq_complete": (125, f"{REQUEST} errors rwbs cmd error"),
    "block_rq_requeue": (129, f"{REQUEST} errors rwbs"),
    "task_newtask": (235, "pid comm clone_flags oom_score_adj"),
    "task_rename": (236, "pid oldcomm newcomm oom_score_adj"),
    "sched_process_exit": (238, "comm pid tgid prio"),
    "sched_process_fork": (239, "parent_comm parent_pid child_comm child_pid"),
    "clk_set_rate": (322, "name rate"),
    "sys_enter": (329, "id args"),
    "sys_exit": (330, "id ret"),
    "gpu_frequency": (332, "gpu_id state"),
    "thermal_temperature": (341, "id temp temp_prev thermal_zone"),
    "cdev_update": (342, "target type"),
    "cpuhp_exit": (343, "cpu idx ret state"),
    "cpuhp_enter": (345, "cpu fun idx target"),
    "sched_pi_setprio": (353, "comm newprio oldprio pid"),
    "funcgraph_entry": (437, "depth func"),
    "funcgraph_exit": (438, "calltime depth func overrun rettime"),
    "devfreq_frequency": (541, "dev_name freq prev_freq busy_time total_time"),
    "hrtimer_start": (551, "hrtimer function expires softexpires mode"),
    "hrtimer_cancel": (552, "hrtimer"),
    "hrtimer_expire_entry": (553, "hrtimer now function"),
    "hrtimer_expire_exit": (554, "hrtimer"),
}
# Fields of the type `void *`, which Perfetto replaces by an index.
POINTERS = {"caller", "fun", "func", "function", "hrtimer", "lock_addr", "work"}
FTRACE_EVENTS, TIMESTAMP, WRITER, INTERNED_DATA, SEQUENCE_FLAGS, DROPPED = 1, 8, 10, 12, 13, 42
GENERIC, FIRST_DESCRIBED, FIRST_WRITER = 327, 65536, 2

Message = list[tuple[int, Any]]


def varint(number: int) -> bytes:
    number %= 2**64
    septets = [number >> shift & 127 for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(septet | 128 for septet in septets[:-1]), septets[-1]])


def serialize(message: Message) -> bytes:
    parts: list[bytes] = []
    for number, value in message:
        if isinstance(value, int):
            parts += varint(number << 3), varint(value)
        elif isinstance(value, list):
            # Perfetto reserves four bytes for the length of a message before it writes it.
            value = serialize(value)
            parts += varint(number << 3 | 2), varint(len(value) | 1 << 28)[:3], bytes([len(value) >> 21]), value
        else:
            value = raw(value) if isinstance(value, str) else value
            parts += varint(number << 3 | 2), varint(len(value)), value
    return b"".join(parts)


def packed(numbers: Iterable[int]) -> bytes:
    return b"".join(map(varint, numbers))


class Writer:
    """One ftrace data source. With GENERIC, the events of those names are written as an older Perfetto would."""

    def __init__(self, trace: Trace, number: int, kernel: str = "6.1", compact: bool = False, dense: bool = False,
                 generic: Collection[str] = (), previous_ends: bool = False, waking_flags: bool = True,
                 clock: Iterable[tuple[int, int]] = ()) -> None:
        self.number, self.kernel, self.compact, self.dense, self.generic = number, kernel, compact, dense, generic
        self.previous_ends, self.waking_flags, self.clock = previous_ends, waking_flags, list(clock)
        self.symbols = {address: name for name, (address, _) in trace.symbols.items()}
        self.described: dict[tuple[str | None, tuple[tuple[str, int], ...]], int] = {}
        self.ends: dict[int, int] = {}  # the time of each CPU's latest record
        self.indexes: dict[int, int] = {}  # by pointer
        self.written_indexes, self.has_written = 0, False

    def value(self, name: str, value: Any) -> Any:
        if name == "prev_state" and isinstance(value, str):
            return task_states(self.kernel)[value]
        if name == "dev":
            return os.makedev(value >> 20, value % 2**20)
        if name in POINTERS:
            return self.indexes.setdefault(value, len(self.indexes) + 1)
        return value.rstrip("\0") if isinstance(value, str) else value

    def event(self, record: Record, descriptors: dict[int, Message]) -> Message:
        # Perfetto leaves out arrays, unless they hold text.
        fields = {name: self.value(name, value) for name, value in record.fields.items()
                  if not isinstance(value, bytes) and not name.startswith("common_")}
        if record.name in EVENTS and record.name not in self.generic:
            number, names = EVENTS[record.name]
            body = [(index, each) for index, name in enumerate(names.split(), 1) if name in fields
                    for each in (fields[name] if isinstance(fields[name], list) else [fields[name]])]
        elif self.dense:
            kinds = tuple((name, 9 if isinstance(value, str) else 3 if value < 0 else 4)
                          for name, value in fields.items())
            number = self.described.setdefault((record.name, kinds), FIRST_DESCRIBED + len(self.described))
            descriptors[number] = [(1, number), (2, [(1, record.name), *(
                (2, [(1, name), (3, index), (5, kind)]) for index, (name, kind) in enumerate(kinds, 1))])]
            body = list(enumerate(fields.values(), 1))
        else:
            number, body = GENERIC, [(1, record.name), *(
                (2, [(1, name), (3 if isinstance(value, str) else 4 if value < 0 else 5, value)])
                for name, value in fields.items())]
        return [(1, record.time), (2, record.pid), (number, body)]

    def compact_sched(self, switches: list[Record], wakings: list[Record]) -> Message:
        comms: dict[str, int] = {}

        def array(records: list[Record], name: str) -> bytes:
            return packed(self.value(name, record.fields.get(name, 0)) for record in records)

        def comm_indexes(records: list[Record], name: str) -> bytes:
            return packed(comms.setdefault(record.fields[name], len(comms)) for record in records)

        def times(records: list[Record]) -> bytes:
            return packed(b - a for a, b in itertools.pairwise([0, *(record.time for record in records)]))

        arrays = [(1, times(switches)), (2, array(switches, "prev_state")), (3, array(switches, "next_pid")),
                  (4, array(switches, "next_prio")), (6, comm_indexes(switches, "next_comm")),
                  (7, times(wakings)), (8, array(wakings, "pid")), (9, array(wakings, "target_cpu")),
                  (10, array(wakings, "prio")), (11, comm_indexes(wakings, "comm")),
                  (12, array(wakings, "common_flags") * self.waking_flags)]
        return [*((5, comm) for comm in comms), *((number, data) for number, data in arrays if data)]

    def bundle(self, cpu: int, records: list[Record], lost: bool) -> Message:
        """The packet for RECORDS, which are of one CPU and have no loss between them."""
        compact: dict[str | None, list[Record]] = {"sched_switch": [], "sched_waking": []} if self.compact else {}
        bundle: Message = [(1, cpu), *[(3, 1)] * lost, *self.clock]
        descriptors: dict[int, Message] = {}
        if self.previous_ends:
            bundle.append((10, self.ends.get(cpu, 0)))
        for record in records:
            self.ends[cpu] = record.time
            if record.name in compact:
                compact[record.name].append(record)
            else:
                bundle.append((2, self.event(record, descriptors)))
        if any(compact.values()):
            bundle.append((4, self.compact_sched(*compact.values())))
        packet: Message = [(FTRACE_EVENTS, bundle + [(11, descriptor) for descriptor in descriptors.values()])]
        symbols = [(26, [(1, index), (2, self.symbols[address])]) for address, index in self.indexes.items()
                   if index > self.written_indexes and address in self.symbols]
        if symbols:
            packet += [*[(SEQUENCE_FLAGS, 1)] * (not self.written_indexes), (INTERNED_DATA, symbols)]
            self.written_indexes = len(self.indexes)
        packet += [(3, 9999), (WRITER, self.number), *[(DROPPED, 1)] * (not self.has_written)]
        self.has_written = True
        return packet

    def drain(self, records: list[Record]) -> Iterator[Message]:
        """The packets of one round through the kernel's buffers, which hold RECORDS in time order."""
        self.indexes, self.written_indexes = {}, 0
        for cpu in sorted({record.cpu for record in records}):
            lost = False
            for is_loss, run in itertools.groupby((each for each in records if each.cpu == cpu),
                                                  lambda record: record.name is None):
                if not is_loss:
                    yield self.bundle(cpu, list(run), lost)
                lost = is_loss
            if lost:
                yield self.bundle(cpu, [], lost)


def system_info(release: str, machine: str = "aarch64") -> Message:
    return [(45, [(1, [(1, "Linux"), (3, release), (4, machine)])]), (WRITER, 1)]


def frequencies(time: int, khz: Iterable[int]) -> Message:
    """One poll, with a value for each CPU."""
    return [(TIMESTAMP, time), (7, [(11, each) for each in khz]), (WRITER, 100)]


def process_tree(processes: Iterable[tuple[int, str]] = (), threads: Iterable[tuple[int, str, int]] = ()) -> Message:
    """PROCESSES are (pid, command), and THREADS are (tid, name, tgid)."""
    return [(2, [*((1, [(1, pid), (2, 1), (3, command)]) for pid, command in processes),
                 *((2, list(enumerate(thread, 1))) for thread in threads)]), (WRITER, 101)]


def ftrace_stats(is_end: bool, cpu: int, overrun: int = 0, commit_overrun: int = 0, dropped: int = 0) -> Message:
    return [(34, [(1, 1 + is_end), (2, [(1, cpu), (3, overrun), (4, commit_overrun), (8, dropped)])]),
            (WRITER, FIRST_WRITER)]


def trace_stats(*buffers: tuple[int, int]) -> Message:
    """Each buffer is (chunks overwritten, chunks discarded)."""
    return [(35, [(1, [(3, overwritten), (18, discarded)]) for overwritten, discarded in buffers]), (WRITER, 1)]


def trace_config(ftrace_buffer: int) -> Message:
    return [(33, [(2, [(1, [(1, "linux.ftrace"), (2, ftrace_buffer)])])]), (WRITER, 1)]


def packets(trace: Trace, period: int = 100 * MS, **options: Any) -> list[Message]:
    """The kernel's buffers are drained every PERIOD. One writer's packets all come before the next one's.

    OPTIONS are those of Writer.
    """
    found = [system_info(options.get("kernel", "6.1") + ".0")]
    for number, buffer in enumerate(trace.buffers, FIRST_WRITER):
        writer = Writer(trace, number, **options)
        records = sorted(buffer.records, key=lambda record: record.time)
        for _, drained in itertools.groupby(records, lambda record: record.time // period):
            found += writer.drain(list(drained))
    return found


def packets_by_kind(trace: Trace, kind_of: Callable[[Record], object], period: int = 100 * MS,
                    **options: Any) -> list[list[Message]]:
    """As a recorder writes them that collects events apart by KIND_OF(record): a list of packets for each kind."""
    writer = Writer(trace, FIRST_WRITER, **options)
    found: dict[object, list[Message]] = {}
    records = sorted(trace.records, key=lambda record: record.time)
    for _, in_period in itertools.groupby(records, lambda record: record.time // period):
        drained = list(in_period)
        for kind in dict.fromkeys(map(kind_of, drained)):
            found.setdefault(kind, []).extend(writer.drain([each for each in drained if kind_of(each) == kind]))
    return [[[field for field in packet if field[0] != DROPPED] for packet in each] for each in found.values()]


def redact(all_packets: list[Message], numbers: Collection[int]) -> list[Message]:
    """Takes the events with these NUMBERS out of the bundles, and leaves the rest as it is."""
    return [[(number, [field for field in value if field[0] != 2 or field[1][2][0] not in numbers]
              if number == FTRACE_EVENTS else value) for number, value in packet] for packet in all_packets]


def on_machine(all_packets: list[Message], machine: int) -> list[Message]:
    """As the host writes the packets that a guest relays to it."""
    return [[*((number, value + 1000 * machine if number == WRITER else value) for number, value in packet),
             (98, machine)] for packet in all_packets]


def compressed(plain: bytes, compression: str) -> Message:
    if compression == "zlib":
        return [(50, zlib.compress(plain))]
    return [(133, subprocess.run(["zstd", "-c"], input=plain, capture_output=True, check=True).stdout)]


def encode(all_packets: list[Message], compression: str | None = None, together: int = 50) -> bytes:
    """With COMPRESSION, "zlib" or "zstd", packets are compressed TOGETHER at a time."""
    if compression:
        all_packets = [compressed(encode(all_packets[at:at + together]), compression)
                       for at in range(0, len(all_packets), together)]
    return serialize([(1, packet) for packet in all_packets])
