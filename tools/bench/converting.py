"""Makes long perf, Perfetto and LTTng traces of the short trace.dat's records, with the tests' generators."""
import itertools
import re
import struct
from array import array
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import perfgen
import tiling
from tracegen import MS, Record, Task, Trace, ctf, perfetto

FIELD = re.compile(rb"field:(.*?) ?(\w+)(\[\d*\])?;\toffset:(\d+);\tsize:(\d+);\tsigned:(\d)")
STATE_LETTERS = {0: "R", 1: "S", 2: "D", 4: "T", 8: "t", 16: "X", 32: "Z", 64: "P", 128: "I", 256: "R+"}
# Perfetto's times are moved on in steps of 2^28 ns, which changes only the last four of their eight bytes.
STEP_BITS = 28
# Times from here on end in three bytes that nothing else in the file has.
FINDABLE_TIME = 0x16D4D3 << 35
LTTNG_PACKET_SIZE = 256 << 10
# Perfetto's service compresses about this much at a time.
PERFETTO_BATCH_SIZE = 512 << 10
PERF_DRAIN_PERIOD = 100 * MS
PERF_SAMPLE, PERF_TIME_OFFSET = 9, 32


def read_fields(payload: bytes, declarations: bytes) -> Iterator[tuple[str, int | str]]:
    for kind, name, dimension, offset, size, signed in FIELD.findall(declarations):
        data = payload[int(offset):int(offset) + int(size) if int(size) else None]
        number = int.from_bytes(data[:8], "little", signed=signed == b"1")
        if kind.startswith(b"__data_loc"):
            data = payload[number & 0xffff:]
        if b"char" in kind and (dimension or kind.startswith(b"__data_loc")):
            yield name.decode(), data.split(b"\0")[0].decode(errors="surrogateescape")
        elif not dimension:
            yield name.decode(), STATE_LETTERS[number] if name == b"prev_state" else number


def read_formats(seed: tiling.Seed) -> dict[int, tuple[str, bytes]]:
    """For each event's ID, its name and the declarations of its fields."""
    return {int(identifier): (name.decode(), fields) for name, identifier, fields
            in re.findall(rb"(?s)name: (\w+)\nID: (\d+)\n(.*?)\nprint fmt", seed.head)}


def read_seed(seed: tiling.Seed, start: int) -> Trace:
    """The seed's records, moved so that the first page begins at START."""
    formats, trace = read_formats(seed), Trace(cpus=len(seed.cpus))
    for cpu, pages in enumerate(seed.cpus):
        for page in pages:
            for time, at in zip(page.times, page.payloads):
                name, declarations = formats[tiling.load(page.data, at, 2)]
                fields = dict(read_fields(page.data[at:], declarations))
                own = {key: value for key, value in fields.items() if not key.startswith("common_")}
                trace.records.append(Record(time - seed.first + start, cpu, int(fields["common_pid"]), name, own))
    return trace


class SeedPerf(perfgen.Perf):
    """One copy of the seed, with its own formats and payloads, as perf drains it: a stretch of each CPU in turn."""

    def __init__(self, seed: tiling.Seed) -> None:
        super().__init__(cpus=len(seed.cpus))
        self.seed = seed
        records = sorted((time // PERF_DRAIN_PERIOD, cpu, time, page.data[start:end])
                         for cpu, pages in enumerate(seed.cpus) for page in pages
                         for time, start, end in zip(page.times, page.payloads, page.ends))
        formats, events = read_formats(seed), {}
        for identifier in sorted({tiling.load(record[3], 0, 2) for record in records}):
            events[identifier] = self.event(formats[identifier][0], config=identifier)
        for _, drained in itertools.groupby(records, lambda record: record[0]):
            for _, cpu, time, payload in drained:
                self.sample(time, events[tiling.load(payload, 0, 2)], Task(tiling.load(payload, 4, 4), ""), cpu,
                            data=partial(bytes, payload))
            self.end_round()

    def tracing_data(self) -> bytes:
        return self.seed.head[:self.seed.count_at].replace(b"tracing6\0", b"tracing0.6\0", 1)

    def full_name(self, event: perfgen.Event) -> str:
        before = self.seed.head[:self.seed.head.index(f"name: {event.name}\n".encode())]
        systems = re.findall(rb"(?s)(\w+)\0.{12}name: ", before + b"name: ")
        return f"{systems[-1].decode() if systems and event.name != 'print' else 'ftrace'}:{event.name}"


def write_perf(seed: tiling.Seed, target: Path, copies: int) -> None:
    perf = SeedPerf(seed)
    records = [record() for record in perf.records]
    starts = itertools.accumulate(map(len, records), initial=0)
    times = [(start + PERF_TIME_OFFSET) // 8 for start, record in zip(starts, records) if record[0] == PERF_SAMPLE]
    words = array("Q", b"".join(records))
    opening = perf.opening()
    head, tail = perf.around(len(opening) + copies * len(words) * words.itemsize)
    with target.open("wb") as out:
        out.write(head + opening)
        for _ in range(copies):
            words.tofile(out)
            for at in times:
                words[at] += seed.span
        out.write(tail)


def write_perfetto(seed: tiling.Seed, target: Path, copies: int) -> None:
    """As Perfetto records by default: compact scheduler events, and the kernel's buffers drained every 100 ms."""
    header, *packets = perfetto.packets(read_seed(seed, FINDABLE_TIME), compact=True, dense=True)
    packets[0].remove((perfetto.DROPPED, 1))
    ending = re.escape(perfetto.varint(FINDABLE_TIME)[-3:])
    parts = re.split(rb"(?<=[\x80-\xff]{4})([\x80-\xff]%s)" % ending, perfetto.encode(packets))
    steps, steps_per_copy = [part[0] & 127 for part in parts[1::2]], (seed.span >> STEP_BITS) + 1
    with target.open("wb") as out:
        out.write(perfetto.encode([header]))
        for copy in range(copies):
            first = (FINDABLE_TIME >> STEP_BITS) + copy * steps_per_copy
            endings = [perfetto.varint(first + step) for step in range(steps_per_copy)]
            parts[1::2] = map(endings.__getitem__, steps)
            out.write(b"".join(parts))


def compress_perfetto(plain: Path, target: Path) -> None:
    """With zlib, a batch of whole packets at a time."""
    data, start, end = plain.read_bytes(), 0, 0
    with target.open("wb") as out:
        while end < len(data):
            digits = next(count for count in range(1, 6) if data[end + count] < 128)
            end += 1 + digits + sum((data[end + 1 + at] & 127) << 7 * at for at in range(digits))
            if end - start >= PERFETTO_BATCH_SIZE or end == len(data):
                out.write(perfetto.encode([perfetto.compressed(data[start:end], "zlib")]))
                start = end


def write_lttng(seed: tiling.Seed, target: Path, copies: int) -> None:
    """An event has only the low 32 bits of its time, so a later copy differs only in its packets' headers."""
    shift = (seed.span >> 32) + 1 << 32
    target.mkdir()
    for name, content in ctf.lttng(read_seed(seed, 1 << 32), packet_size=LTTNG_PACKET_SIZE).items():
        packets = [bytearray(content[at:at + LTTNG_PACKET_SIZE]) for at in range(0, len(content), LTTNG_PACKET_SIZE)]
        with (target / Path(name).name).open("wb") as out:
            out.write(content)
            for packet in packets * (copies - 1) * (not name.endswith("metadata")):
                begin, end, used, size, number = struct.unpack_from("<5Q", packet, 32)
                struct.pack_into("<5Q", packet, 32, begin + shift, end + shift, used, size, number + len(packets))
                out.write(packet)
