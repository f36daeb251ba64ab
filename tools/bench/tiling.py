"""Makes long traces from a short real one (little-endian, 64-bit, one buffer) by repeating its pages at later times."""
import ctypes
import itertools
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

PAGE = 4096
CHUNK_PAGES, ZSTD_LEVEL = 10, 3  # as trace-cmd writes them
PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
OPTION_DONE, OPTION_BUFFER, OPTION_CPU_COUNT = 0, 3, 8
# What each further group of CPUs adds to these fields, so that it has tasks, locks and requests of its own.
GROUP_STEPS = {rb"(?:\w+_)?pid": 10_000, rb"block|sector": 1 << 40}


def load(data: bytes | bytearray, at: int, size: int) -> int:
    return int.from_bytes(data[at:at + size], "little")


def store(data: bytearray, at: int, size: int, number: int) -> None:
    data[at:at + size] = number.to_bytes(size, "little")


def convert(source: Path, target: Path, version: int, compression: str) -> bytes:
    subprocess.run(["trace-cmd", "convert", "--file-version", str(version), "--compression", compression,
                    "-i", source, "-o", target], check=True, capture_output=True)
    return target.read_bytes()


@dataclass
class Page:
    data: bytes
    last: int = 0  # its last time
    stamps: list[int] = field(default_factory=list)  # where its absolute times are
    payloads: list[int] = field(default_factory=list)
    timers: list[int] = field(default_factory=list)  # where its timers' fields have a time
    times: list[int] = field(default_factory=list)  # of its payloads
    ends: list[int] = field(default_factory=list)  # of its payloads
    # Its relative times: where each is, its size, and the times that it lies between.
    deltas: list[tuple[int, int, int, int]] = field(default_factory=list)

    def later(self, shift: int) -> bytearray:
        data = bytearray(self.data)
        store(data, 0, 8, load(data, 0, 8) + shift)
        for at in self.stamps:
            store(data, at, 8, load(data, at, 8) + (shift << 5))
        for at in self.timers:
            store(data, at, 8, load(data, at, 8) + shift)
        return data

    def hastened(self, first: int) -> "Page":
        """With all that happens after the time FIRST taking a tenth less time."""
        def moved(time: int) -> int:
            return first + (time - first) * 9 // 10

        data = bytearray(self.data)
        for at in 0, *self.timers:
            store(data, at, 8, moved(load(data, at, 8)))
        for at in self.stamps:
            store(data, at, 8, moved(load(data, at, 8) >> 5) << 5 | TIME_STAMP)
        for at, size, before, after in self.deltas:
            store(data, at, size, moved(after) - moved(before) << 5 | data[at] & 31)
        return replace(self, data=bytes(data))


def parse_page(data: bytes) -> Page:
    page = Page(data, last=load(data, 0, 8))
    at, end = 16, 16 + load(data, 8, 4) % (1 << 27)
    while at < end:
        kind = data[at] & 31
        size = 8 if kind >= TIME_EXTEND else 4
        time = load(data, at, size) >> 5
        page.last = time if kind == TIME_STAMP else page.last + time
        following = at + size + (load(data, at + 4, 4) if kind in (0, PADDING) else 4 * kind * (kind < PADDING))
        if kind == TIME_STAMP:
            page.stamps.append(at)
        else:
            page.deltas.append((at, size, page.last - time, page.last))
        if kind < PADDING:
            page.payloads.append(at + (4 if kind else 8))
            page.ends.append(following)
            page.times.append(page.last)
        at = following
    return page


class Seed:
    """The short trace. SCRATCH is a file that it may overwrite.

    With SLOWS_DOWN, the last copy is slower than the others, so that the worst stalls lie at the long trace's end.
    """

    def __init__(self, source: Path, scratch: Path, slows_down: bool = False) -> None:
        self.scratch, self.slows_down = scratch, slows_down
        data = convert(source, scratch, 6, "none")
        self.count_at = data.index(b"options  \0") - 4
        table = data.index(b"flyrecord\0", self.count_at) + 10
        extents = [(load(data, at, 8), load(data, at + 8, 8))
                   for at in range(table, table + 16 * load(data, self.count_at, 4), 16)]
        clock_at = table + 16 * len(extents)
        self.head, self.clock = data[:table], data[clock_at:clock_at + 8 + load(data, clock_at, 8)]
        self.cpus = [[parse_page(data[at:at + PAGE]) for at in range(start, start + size, PAGE)]
                     for start, size in extents]
        self.records = sum(len(page.payloads) for pages in self.cpus for page in pages)
        self.first = min(load(pages[0].data, 0, 8) for pages in self.cpus)
        self.span = max(pages[-1].last for pages in self.cpus) - self.first + 1000
        self.steps = self.group_steps()
        self.find_timers()

    def find_timers(self) -> None:
        """Timers have to move on with the records, or every later copy's cycles would seem late."""
        offsets = {int(identifier): [int(offset) for offset
                                     in re.findall(rb" (?:expires|softexpires|now);\toffset:(\d+);\tsize:8", fields)]
                   for identifier, fields in re.findall(rb"(?s)name: hrtimer_\w+\nID: (\d+)\n(.*?)\nprint fmt",
                                                        self.head)}
        for page in itertools.chain(*self.cpus):
            page.timers = [payload + offset for payload in page.payloads
                           for offset in offsets.get(load(page.data, payload, 2), [])]

    def group_steps(self) -> dict[int, list[tuple[int, int, int, bool]]]:
        """For each event ID, the fields that differ between groups: offset, size, step, and whether 0 stays 0."""
        steps = [*GROUP_STEPS.items(), (rb"cpu_id", len(self.cpus))]
        return {int(identifier): [(int(offset), int(size), step, name != rb"cpu_id") for name, step in steps
                                  for offset, size
                                  in re.findall(rb" (?:%s);\toffset:(\d+);\tsize:(\d+)" % name, fields)]
                for identifier, fields in re.findall(rb"(?s)\nID: (\d+)\n(.*?)\nprint fmt", self.head)}

    def regrouped(self, page: Page, group: int) -> Page:
        data = bytearray(page.data)
        for payload in page.payloads if group else []:
            for offset, size, step, keeps_zero in self.steps[load(data, payload, 2)]:
                number = load(data, payload + offset, size)
                if (number or not keeps_zero) and number != (1 << 8 * size) - 1:
                    store(data, payload + offset, size, number + group * step)
        return replace(page, data=bytes(data))

    def pages(self, cpu: int, copies: int) -> Iterator[bytearray]:
        """CPUs past the seed's own form further groups, which do the same work a little later."""
        group, original = divmod(cpu, len(self.cpus))
        pages = [self.regrouped(page, group) for page in self.cpus[original]]
        earlier = [page.hastened(self.first) for page in pages] if self.slows_down else pages
        return (page.later(copy * self.span + group * 1_000_003)
                for copy in range(copies) for page in (earlier if copy + 1 < copies else pages))

    def page_count(self, cpu: int, copies: int) -> int:
        return len(self.cpus[cpu % len(self.cpus)]) * copies

    def write_version_6(self, target: Path, cpus: int, copies: int) -> None:
        head = bytearray(self.head + bytes(16 * cpus) + self.clock)
        head += bytes(-len(head) % PAGE)
        store(head, self.count_at, 4, cpus)
        at = self.count_at + 14
        while (identifier := load(head, at, 2)) != OPTION_DONE:
            if identifier == OPTION_CPU_COUNT:
                store(head, at + 6, 4, cpus)
            at += 6 + load(head, at + 2, 4)
        offset = len(head)
        for cpu in range(cpus):
            size = self.page_count(cpu, copies) * PAGE
            store(head, len(self.head) + 16 * cpu, 16, size << 64 | offset)
            offset += size
        with target.open("wb") as out:
            out.write(head)
            for cpu in range(cpus):
                out.writelines(self.pages(cpu, copies))

    def write_zstd(self, target: Path, cpus: int, copies: int) -> None:
        """Has trace-cmd write a file of one copy, and replaces its data: the plain whole could take ten gigabytes."""
        self.write_version_6(target, cpus, 1)
        model = bytearray(convert(target, self.scratch, 7, "zstd"))
        with self.scratch.open("rb") as file:
            layout = locate_data(file)
        tail_at = layout.section + 16 + load(model, layout.section + 8, 8)
        with target.open("wb") as out:
            out.seek(layout.section + 16)
            for cpu in range(cpus):
                start = out.seek(-out.tell() % PAGE, 1)
                write_chunks(out, self.pages(cpu, copies), self.page_count(cpu, copies))
                store(model, layout.table + 20 * cpu + 4, 16, (out.tell() - start - 4) << 64 | start)
            store(model, layout.section + 8, 8, out.tell() - layout.section - 16)
            for pointer in layout.pointers:
                if load(model, pointer, 8) >= tail_at:
                    store(model, pointer, 8, load(model, pointer, 8) + out.tell() - tail_at)
            out.write(model[tail_at:])
            out.seek(0)
            out.write(model[:layout.section + 16])


def write_chunks(out: BinaryIO, pages: Iterator[bytearray], count: int) -> None:
    compress = ctypes.CDLL("libzstd.so.1").ZSTD_compress
    compress.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int
    compress.restype = ctypes.c_size_t
    room = ctypes.create_string_buffer(2 * CHUNK_PAGES * PAGE)
    out.write((-(-count // CHUNK_PAGES)).to_bytes(4, "little"))
    while plain := b"".join(itertools.islice(pages, CHUNK_PAGES)):
        size = compress(room, len(room), plain, len(plain), ZSTD_LEVEL)
        out.write((len(plain) << 32 | size).to_bytes(8, "little") + ctypes.string_at(room, size))


@dataclass
class DataLayout:
    """Offsets in a version 7 file."""
    section: int = 0  # that holds the CPUs' data
    table: int = 0  # of (CPU, offset, size)
    starts: list[int] = field(default_factory=list)  # of each CPU's data
    pointers: list[int] = field(default_factory=list)  # to the options sections


def locate_data(file: BinaryIO) -> DataLayout:
    def read(at: int, size: int) -> bytes:
        file.seek(at)
        return file.read(size)

    head = read(0, 100)
    layout = DataLayout(pointers=[head.index(0, head.index(0, 18) + 1) + 1])
    while section := load(read(layout.pointers[-1], 8), 0, 8):
        at = section + 16
        while (identifier := load(read(at, 2), 0, 2)) != OPTION_DONE:
            data = read(at + 6, load(read(at + 2, 4), 0, 4))
            if identifier == OPTION_BUFFER:
                table = data.index(0, data.index(0, 8) + 1) + 9
                layout.section, layout.table = load(data, 0, 8), at + 6 + table
                layout.starts = [load(data, entry + 4, 8) for entry in range(table, len(data), 20)]
            at += 6 + len(data)
        layout.pointers.append(at + 6)
    return layout


def main(source: str, events: str, target: str) -> None:
    """usage: tiling.py SOURCE EVENTS TARGET. Writes a zstd file of at least that many events."""
    with tempfile.TemporaryDirectory() as folder:
        seed = Seed(Path(source), Path(folder) / "scratch")
        seed.write_zstd(Path(target), len(seed.cpus), -(-int(events) // seed.records))


if __name__ == "__main__":
    main(*sys.argv[1:])
