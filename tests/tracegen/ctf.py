"""Writes a Trace as a CTF folder, as LTTng or `perf data convert` would have. Each instance is a channel.

    files = ctf.lttng(trace, version=(2, 10, 8), split=2)      # {"kernel/metadata": b"...", "kernel/chan0_0_0": ...}
    ctf.save(files, folder)

A field's type follows from its first value. A loss closes its packet, and raises the count of discarded events.
"""
import json
import struct
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import Buffer, Record, Trace, raw
from .layouts import task_states

UUID = uuid.UUID("0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0")
PACKET_MAGIC, METADATA_MAGIC = 0xC1FC1FC1, 0x75D11D57
PACKET_HEADER_SIZE, EXTENDED = 84, 65535

PREFIXES = {"softirq_": "irq_", "hrtimer_": "timer_", "cpu_idle": "power_", "cpu_frequency": "power_",
            "clock_": "power_"}
RWBS_BITS = {"W": 1, "D": 2, "R": 4, "A": 8, "S": 32, "M": 64}
# As a task's own bits are since Linux 4.14, and as old LTTng logs them.
UNREPORTED_STATES = {"R": 0, "S": 1, "D": 2, "T": 4, "t": 8, "X": 0x80, "P": 0x40, "I": 0x402, "R+": 0x1000}
SMALL = {"pid", "tid", "prio", "oldprio", "newprio", "irq", "ret", "target_cpu"}

Version = tuple[int, int, int]
Values = dict[str, Any]
# The time, the CPU, the name, the context and the fields. A loss has no name.
Event = tuple[int, int, str | None, Values, Values]


def integer(bits: int, signed: bool = False, more: str = "") -> str:
    return f"integer {{ size = {bits}; align = 8; signed = {int(signed)}; {more}}}"


def rwbs_bits(letters: str) -> int:
    preflush = len(letters) > 1 and letters[0] == "F" and letters[1] in "WRDF"
    operation, flags = letters[preflush], letters[preflush + 1:]
    return (1024 * preflush + {**RWBS_BITS, "F": 256}.get(operation, 0) +
            sum({**RWBS_BITS, "F": 512}[flag] for flag in flags))


class Field:
    def __init__(self, name: str, value: int | str | bytes) -> None:
        self.name = name
        if isinstance(value, str):
            self.code = "16s" if name.endswith(("comm", "procname")) else None
            self.declared = (f"{integer(8, more='encoding = UTF8; ')} _{name}[16]" if self.code else f"string _{name}")
        elif isinstance(value, bytes):
            self.code, self.declared = f"{len(value)}s", f"{integer(8)} _{name}[{len(value)}]"
        else:
            is_small = name.split("_")[-1] in SMALL
            self.code, self.declared = "I" if is_small else "Q", f"{integer(32 if is_small else 64, is_small)} _{name}"

    def pack(self, value: int | str | bytes, order: str) -> bytes:
        if isinstance(value, int):
            assert self.code, f"{self.name} was text in its first event"
            return struct.pack(order + self.code, value % 256**struct.calcsize(self.code))
        value = raw(value.rstrip("\0")) if isinstance(value, str) else value
        return struct.pack(self.code, value) if self.code else value + b"\0"


class Channel:
    """One stream class."""

    def __init__(self, number: int, events: list[Event], order: str, packet_size: int, numbered: bool,
                 cpu_field: str = "cpu_id") -> None:
        self.number, self.events, self.order = number, events, order
        self.packet_size, self.numbered, self.cpu_field = packet_size, numbered, cpu_field
        self.classes: dict[str, tuple[int, list[Field]]] = {}
        self.context: list[Field] = []
        for _, _, name, context, fields in events:
            if name and name not in self.classes:
                self.classes[name] = len(self.classes), [Field(*each) for each in fields.items()]
                self.context = [Field(*each) for each in context.items()]

    def metadata(self) -> str:
        def structure(fields: list[Field]) -> str:
            return f"struct {{ {''.join(f'{field.declared}; ' for field in fields)}}}"

        stamp = f"{integer(64, more='map = clock.monotonic.value; ')}"
        sequence = "packet_seq_num" if self.numbered else "unused"
        context = f"event.context := {structure(self.context)};" if self.context else ""
        return f"""
stream {{
    id = {self.number};
    event.header := struct {{
        enum : {integer(16)} {{ compact = 0 ... {EXTENDED - 1}, extended = {EXTENDED} }} id;
        variant <id> {{
            struct {{ {integer(32, more='map = clock.monotonic.value; ')} timestamp; }} compact;
            struct {{ {integer(32)} id; {stamp} timestamp; }} extended;
        }} v;
    }};
    packet.context := struct {{
        {stamp} timestamp_begin; {stamp} timestamp_end; {integer(64)} content_size; {integer(64)} packet_size;
        {integer(64)} {sequence}; {integer(64)} events_discarded; {integer(32)} {self.cpu_field};
    }};
    {context}
}};
""" + "".join(f'\nevent {{ name = "{name}"; id = {number}; stream_id = {self.number}; '
              f'fields := {structure(fields)}; }};\n' for name, (number, fields) in self.classes.items())

    def event(self, time: int, previous: int, name: str, context: Values, fields: Values) -> bytes:
        number, declared = self.classes[name]
        header = (struct.pack(self.order + "HI", number, time % 2**32) if time - previous < 2**32 else
                  struct.pack(self.order + "HIQ", EXTENDED, number, time))
        return header + b"".join([*(field.pack(context[field.name], self.order) for field in self.context),
                                  *(field.pack(fields.get(field.name, 0), self.order) for field in declared)])

    def packet(self, cpu: int, sequence: int, begin: int, end: int, discarded: int, content: bytes) -> bytes:
        size = PACKET_HEADER_SIZE + len(content)
        header = struct.pack(self.order + "I16sIQ6QI", PACKET_MAGIC, UUID.bytes, self.number, cpu, begin, end,
                             8 * size, 8 * self.packet_size, sequence, discarded, cpu)
        return header + content + bytes(self.packet_size - size)

    def packets(self, cpu: int, start: int | None = None, stop: int | None = None) -> list[bytes]:
        """They cover the time from START to STOP, or else from the CPU's first event to its last."""
        mine = [event for event in self.events if event[1] == cpu]
        if not mine and start is None:
            return []
        found: list[bytes] = []
        content, discarded = b"", 0
        begin = previous = mine[0][0] if start is None else start
        for time, _, name, context, fields in mine:
            data = self.event(time, previous, name, context, fields) if name else b""
            if not name or PACKET_HEADER_SIZE + len(content) + len(data) > self.packet_size:
                found.append(self.packet(cpu, len(found), begin, previous, discarded, content))
                begin, content = previous, b""
            if name:
                content, previous = content + data, time
            else:
                # An empty packet makes the loss end where the next event is.
                discarded += fields["count"] or 1
                later = [event[0] for event in mine if event[0] >= time and event[2]]
                previous = later[0] if later else stop or time
                found.append(self.packet(cpu, len(found), begin, previous, discarded, b""))
                begin = previous
        return [*found, self.packet(cpu, len(found), begin, previous if stop is None else stop, discarded, content)]


def metadata(channels: list[Channel], environment: Mapping[str, object], order: str, offset: int) -> bytes:
    settings = "".join(f'    {name} = {value if isinstance(value, int) else json.dumps(value)};\n'
                       for name, value in environment.items())
    return raw(f"""/* CTF 1.8 */
trace {{
    major = 1; minor = 8; uuid = "{UUID}"; byte_order = {"le" if order == "<" else "be"};
    packet.header := struct {{
        {integer(32)} magic; {integer(8)} uuid[16]; {integer(32)} stream_id; {integer(64)} stream_instance_id;
    }};
}};
env {{
{settings}}};
clock {{ name = monotonic; freq = 1000000000; offset = {offset}; }};
""" + "".join(channel.metadata() for channel in channels))


def in_packets(text: bytes, order: str, size: int = 4096) -> bytes:
    room = size - 37
    return b"".join(struct.pack(order + "I16sIII5B", METADATA_MAGIC, UUID.bytes, 0, 8 * (37 + len(part)), 8 * size,
                                0, 0, 0, 1, 8) + part.ljust(room, b"\0")
                    for part in (text[at:at + room] for at in range(0, len(text), room)))


def lttng_event(record: Record, version: Version, kernel: str) -> tuple[str, Values]:
    name, fields = record.name, dict(record.fields)
    assert name, "a loss is no event"
    if name == "print":
        return "lttng_logger", {"msg": fields["buf"]}
    if name.startswith("sched_"):
        has_offset = version >= (2, 7, 1) or not name.startswith("sched_wak")
        fields = {key.replace("pid", "tid").replace("tgid", "pid"): value - 100 * (has_offset and key.endswith("prio"))
                  if isinstance(value, int) else value for key, value in fields.items()}
    if "prev_state" in fields:
        is_unreported = kernel != "3.10" and (version < (2, 9, 15) or (2, 10, 0) <= version < (2, 10, 12))
        fields["prev_state"] = (UNREPORTED_STATES if is_unreported else task_states(kernel))[fields["prev_state"]]
    if "rwbs" in fields:
        fields["rwbs"] = rwbs_bits(fields["rwbs"])
    prefix = next((prefix for start, prefix in PREFIXES.items() if name.startswith(start)), "")
    return prefix * (version >= (2, 7, 0) or prefix == "power_") + name, fields


def by_time(buffer: Buffer) -> list[Record]:
    return sorted(buffer.records, key=lambda record: record.time)


def lttng(trace: Trace, version: Version = (2, 13, 9), kernel: str = "6.1", order: str = "<", packet_size: int = 4096,
          split: int | None = None, tgids: Mapping[int, int] | None = None, offset: int = 0) -> dict[str, bytes]:
    """With TGIDS, a mapping from each pid, events have contexts. SPLIT is the number of packets in a file."""
    def events(buffer: Buffer) -> Iterator[Event]:
        for record in by_time(buffer):
            name, fields = lttng_event(record, version, kernel) if record.name else (None, record.fields)
            context = {} if tgids is None or not name else {
                "tid": record.pid, "pid": tgids.get(record.pid, record.pid), "procname": trace.comms[record.pid]}
            yield record.time, record.cpu, name, context, fields

    channels = [Channel(number, list(events(buffer)), order, packet_size, version >= (2, 8, 0))
                for number, buffer in enumerate(trace.buffers)]
    everything = [event for channel in channels for event in channel.events]
    start, stop = min(event[0] for event in everything) - 1, max(event[0] for event in everything) + 1
    environment = dict(domain="kernel", kernel_release=f"{kernel}.0", tracer_name="lttng-modules",
                       **dict(zip(("tracer_major", "tracer_minor", "tracer_patchlevel"), version)))
    files = {"kernel/metadata": in_packets(metadata(channels, environment, order, offset), order)}
    for channel in channels:
        for cpu in range(trace.cpus or 1 + max(event[1] for event in everything)):
            name, packets = f"kernel/chan{channel.number}_{cpu}", channel.packets(cpu, start, stop)
            files |= ({f"{name}_{at // split}": b"".join(packets[at:at + split])
                       for at in range(0, len(packets), split)} if split else {name: b"".join(packets)})
    return files


def perf(trace: Trace, systems: Mapping[str, str], kernel: str = "6.1", tgids: Mapping[int, int] | None = None,
         one_stream: bool = False) -> dict[str, bytes]:
    """SYSTEMS maps each tracepoint's name to its system. Any other record is a sample, with a field `period`.

    With ONE_STREAM each event names its CPU, as in perf's first versions.
    """
    def events() -> Iterator[Event]:
        for record in by_time(trace):
            fields = {"perf_ip": 0, "perf_tid": record.pid, "perf_pid": (tgids or {}).get(record.pid, record.pid),
                      "perf_period": record.fields.get("period", 1)}
            stream = 0 if one_stream else record.cpu
            fields |= {"perf_cpu": record.cpu} if one_stream else {}
            if not record.name or record.name not in systems:
                yield record.time, stream, record.name, {}, fields
                continue
            fields |= {"common_type": 1, "common_flags": 0, "common_pid": record.pid, **record.fields}
            if "prev_state" in fields:
                fields["prev_state"] = task_states(kernel)[fields["prev_state"]]
            yield record.time, stream, f"{systems[record.name]}:{record.name}", {}, fields

    channel = Channel(0, list(events()), "<", 32768, False, "padding" if one_stream else "cpu_id")
    environment = dict(domain="kernel", release=f"{kernel}.0", machine="aarch64", tracer_name="perf")
    return {"metadata": metadata([channel], environment, "<", 0),
            **{f"perf_stream_{cpu}": b"".join(channel.packets(cpu))
               for cpu in range(1 if one_stream else trace.cpus or 1 + max(record.cpu for record in trace.records))}}


def save(files: Mapping[str, bytes], folder: Path) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
