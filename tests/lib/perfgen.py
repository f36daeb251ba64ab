"""Makes perf.data files for what no recording shows.

    perf = Perf(cpus=2)
    perf.switch(10 * MS, IDLE, motor, cpu=1)
    perf.sample(12 * MS, perf.event("cycles", HARDWARE, 0), motor, period=7000)
    perf.lost(13 * MS, cpu=1, count=77)
    perf.encode(piped=True, order="big")

Records are written in the order in which they are added, as perf writes a buffer at a time.
"""
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tracegen import IDLE, Encoding, Task, Trace, container, payload
from tracegen.pages import ByteOrder

HARDWARE, SOFTWARE, TRACEPOINT = range(3)
IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << bit for bit in range(11))
WEIGHT, IDENTIFIER, CGROUP, CODE_PAGE_SIZE = 1 << 14, 1 << 16, 1 << 21, 1 << 23
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
INHERIT, FREQ, ENABLE_ON_EXEC, SAMPLE_ID_ALL, WRITE_BACKWARD = 1, 10, 12, 18, 27
# PERF_FORMAT_TOTAL_TIME_ENABLED, _ID, _GROUP and _LOST
GROUP_FORMAT = 1 | 4 | 8 | 16

ENCODINGS: list[dict[str, Any]] = [
    dict(),
    dict(piped=True),
    dict(order="big"),
    dict(order="big", long_size=4),
    dict(order="big", piped=True, compressed=81),
    dict(compressed=81, long_size=4),
    dict(compressed=83),
]


@dataclass
class Event:
    name: str
    type: int
    config: int
    fields: int
    period: int
    flags: tuple[int, ...]
    first_id: int


class Perf:
    """TASK is the thread of a per-task recording. Without INDEXED, the file is as perf wrote it before 6.0."""

    def __init__(self, cpus: int = 2, fields: int = USUAL, task: int = -1, indexed: bool = True,
                 online: int | None = None, command: str = "perf record") -> None:
        self.cpus, self.fields, self.task, self.indexed = cpus, fields, task, indexed
        self.online, self.command = online or cpus, command
        self.cgroups: dict[int, int] = {}  # from a pid to the id that its next samples have
        self.events: list[Event] = []
        self.records: list[Callable[[], bytes]] = []
        self.trace, self.how = Trace(), Encoding()

    def event(self, name: str, type: int = TRACEPOINT, config: int = 0, fields: int | None = None, period: int = 1,
              flags: tuple[int, ...] = ()) -> Event:
        if type == TRACEPOINT and not config:
            config = self.trace.layouts(self.how)[name].id
        fields = fields or self.fields | RAW * (type == TRACEPOINT)
        self.events.append(Event(name, type, config, fields, period, flags, 100 + len(self.events) * self.cpus))
        return self.events[-1]

    def numbers(self, size: int, *values: int) -> bytes:
        return b"".join(self.how.number(value % (1 << 8 * size), size) for value in values)

    def frame(self, type: int, body: bytes, misc: int = 0) -> bytes:
        return self.numbers(4, type) + self.numbers(2, misc, 8 + len(body)) + body

    def add(self, type: int, body: Callable[[], bytes], misc: int = 0) -> None:
        """BODY is a function, called once the byte order is known."""
        self.records.append(lambda: self.frame(type, body(), misc))

    def common(self, order: Iterable[int], event: Event, time: int, tid: int, cpu: int, period: int = 0) -> bytes:
        identifier = self.numbers(8, event.first_id + cpu)
        parts = {IDENTIFIER: identifier, ID: identifier, STREAM_ID: identifier, IP: self.numbers(8, 0xFFFF0000),
                 TID: self.numbers(4, 1, tid), TIME: self.numbers(8, time), ADDR: self.numbers(8, 64),
                 CPU: self.numbers(4, cpu if time else 0, 0), PERIOD: self.numbers(8, period)}
        return b"".join(parts[field] for field in order if event.fields & field)

    def trailer(self, time: int, tid: int, cpu: int) -> bytes:
        return self.common((TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER), self.events[0], time, tid, cpu)

    def sample(self, time: int, event: Event, task: Task = IDLE, cpu: int = 0, period: int = 1,
               data: Callable[[], bytes] = bytes, totals: Sequence[tuple[Event, int]] = ()) -> None:
        """TOTALS holds (event, running total) for each member of a group."""
        cgroup = self.cgroups.get(task.pid, 1)

        def body() -> bytes:
            out = self.common((IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD), event, time, task.pid, cpu,
                              period)
            if event.fields & READ:
                out += self.numbers(8, len(totals), time)
                out += b"".join(self.numbers(8, total, member.first_id + cpu, 0) for member, total in totals)
            if event.fields & CALLCHAIN:
                out += self.numbers(8, 3, 0xA0, 0xB0, 0xC0)
            if event.fields & RAW:
                out += self.how.sized(data() + bytes(-(len(data()) + 4) % 8), 4)
            for field, value in (WEIGHT, 5), (CGROUP, cgroup), (CODE_PAGE_SIZE, 4096):
                out += self.numbers(8, value) * bool(event.fields & field)
            return out
        self.add(9, body)

    def tracepoint(self, method: str, *arguments: Any, event: Event | None = None, seen_as: int | None = None,
                   **options: Any) -> None:
        """Logs what that method of tracegen's Trace would. SEEN_AS is the task's number in perf's pid namespace."""
        getattr(self.trace, method)(*arguments, **options)
        record = self.trace.records[-1]
        assert record.name
        event = event or next((each for each in self.events if each.name == record.name),
                              None) or self.event(record.name)
        self.sample(record.time, event, IDLE._replace(pid=record.pid if seen_as is None else seen_as), record.cpu,
                    data=lambda: payload(record, self.trace.layouts(self.how), self.how))

    def switch(self, *arguments: Any, **options: Any) -> None:
        self.tracepoint("switch", *arguments, **options)

    def comm(self, time: int, task: Task, cpu: int = 0) -> None:
        self.add(3, lambda: self.numbers(4, 1, task.pid) + task.comm.encode().ljust(16, b"\0")
                 + self.trailer(time, task.pid, cpu))

    def fork(self, time: int, parent: Task, child: Task, cpu: int = 0) -> None:
        self.add(7, lambda: self.numbers(4, 1, 1, child.pid, parent.pid) + self.numbers(8, time)
                 + self.trailer(time, parent.pid, cpu))

    def cgroup(self, id: int, path: str) -> None:
        self.add(19, lambda: self.numbers(8, id) + path.encode() + bytes(8 - len(path) % 8) + self.trailer(0, 0, 0))

    def lost(self, time: int, cpu: int, count: int) -> None:
        self.add(2, lambda: self.numbers(8, self.events[0].first_id + cpu, count) + self.trailer(time, 0, cpu))

    def lost_in_all(self, cpu: int, count: int, misc: int = 0) -> None:
        """The total that perf adds at the end."""
        self.add(13, lambda: self.numbers(8, count) + self.trailer(0, 0, cpu), misc)

    def end_round(self) -> None:
        self.add(68, bytes)

    def attr(self, event: Event) -> bytes:
        flags = sum(1 << (63 - bit if self.how.order == "big" else bit) for bit in (SAMPLE_ID_ALL, *event.flags))
        return (self.numbers(4, event.type, 128) +
                self.numbers(8, event.config, event.period, event.fields, GROUP_FORMAT, flags)).ljust(128, b"\0")

    def ids(self, event: Event) -> bytes:
        return self.numbers(8, *range(event.first_id, event.first_id + self.cpus))

    def string(self, text: str) -> bytes:
        return self.how.sized(text.encode() + bytes(8 - len(text.encode()) % 8), 4)

    def tracing_data(self) -> bytes:
        layouts = {name: layout for name, layout in self.trace.layouts(self.how).items()
                   if name == "print" or any(name == event.name for event in self.events)}
        return (b"\x17\x08\x44tracing0.6\0" + bytes([self.how.order == "big", self.how.long_size])
                + self.numbers(4, 4096) + b"".join(container.metadata(self.how, layouts, b"", b"", b"")))

    def full_name(self, event: Event) -> str:
        return f"{self.trace.layouts(self.how)[event.name].system}:{event.name}"

    def features(self) -> dict[int, bytes]:
        tracing = self.tracing_data()
        names = [self.full_name(event) if event.type == TRACEPOINT else event.name for event in self.events]
        return {
            1: tracing + bytes(-len(tracing) % 8), 3: self.string("board"),
            4: self.string(self.trace.kernel_release or "6.1.0"), 6: self.string("riscv64"),
            7: self.numbers(4, self.online, self.online),
            11: self.numbers(4, len(self.command.split())) + b"".join(map(self.string, self.command.split())),
            12: self.numbers(4, len(self.events), 128) + b"".join(
                self.attr(event) + self.numbers(4, self.cpus) + self.string(name) + self.ids(event)
                for event, name in zip(self.events, names)),
        }

    def bitmap(self, numbers: Iterable[int]) -> bytes:
        bits, size = sum(1 << number for number in numbers), self.how.long_size
        return self.numbers(size, *(bits >> shift for shift in range(0, 256, 8 * size)))

    def compress(self, records: list[bytes], type: int) -> bytes:
        """Pieces of an odd size, so that records straddle them and the ends of rounds come between."""
        plain, out = b"".join(record for record in records if record != self.frame(68, b"")), b""
        for start in range(0, len(plain), 1001):
            packed = container.zstd_compress(plain[start:start + 1001])
            out += self.frame(type, packed if type == 81 else self.how.sized(packed, 8) + bytes(-len(packed) % 8))
            out += self.frame(68, b"")
        return out

    def opening(self) -> bytes:
        index = [self.numbers(8, event.first_id + cpu, cpu, cpu, self.task) for event in self.events
                 for cpu in range(self.cpus)]
        return ((self.frame(69, self.numbers(8, len(index)) + b"".join(index)) if self.indexed else b"") +
                self.frame(73, self.numbers(8, 1, self.task) + bytes(16)))

    def data(self, compressed: int | None) -> bytes:
        records = [record() for record in self.records]
        return (self.opening() + (self.compress(records, compressed) if compressed else b"".join(records)) +
                self.frame(68, b""))

    def magic(self) -> bytes:
        return b"PERFILE2"[::1 if self.how.order == "little" else -1]

    def around(self, size: int) -> tuple[bytes, bytes]:
        """What stands before and after SIZE bytes of records in a file that is no pipe."""
        ids, features = b"".join(map(self.ids, self.events)), self.features()
        attrs = b"".join(self.attr(event) + self.numbers(8, 104 + 8 * self.cpus * index, 8 * self.cpus)
                         for index, event in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        head = (self.magic() + self.numbers(8, 104, 144, 104 + len(ids), len(attrs), start, size, 0, 0) +
                self.bitmap(features) + ids + attrs)
        table, offset = b"", start + size + 16 * len(features)
        for body in features.values():
            table += self.numbers(8, offset, len(body))
            offset += len(body)
        return head, table + b"".join(features.values())

    def encode(self, piped: bool = False, compressed: int | None = None, order: ByteOrder = "little",
               long_size: int = 8, killed: bool = False) -> bytes:
        """COMPRESSED is the type of the compressed records: 81, or 83 as from perf 6.16."""
        self.how = Encoding(order=order, long_size=long_size)
        data = self.data(compressed)
        if piped:
            features = self.features()
            tracing = features.pop(1)
            return (self.magic() + self.numbers(8, 16) +
                    b"".join(self.frame(64, self.attr(event) + self.ids(event)) for event in self.events) +
                    b"".join(self.frame(80, self.numbers(8, number) + body) for number, body in features.items()) +
                    self.frame(66, self.numbers(4, len(tracing))) + tracing + data)
        head, tail = self.around(0 if killed else len(data))
        return head + data + (b"" if killed else tail)
