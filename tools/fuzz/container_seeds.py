"""Writes small inputs for the fuzz targets dat, tracefs and wrappers.

usage: container_seeds.py TARGET FOLDER    with tests/ and tests/lib/ on PYTHONPATH
"""
import gzip
import lzma
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from containers import as_tar, as_zip, guest, tracefs_files
from tracegen import ENCODINGS, IDLE, MS, Encoding, Task, Trace
from tracegen.container import zstd_compress
from tracegen.layouts import Layout

TASK = Task(7, "motor", 19)
PAGE_SIZE = 256


def scheduler(trace: Trace) -> None:
    trace.wake(1 * MS, TASK)
    trace.switch(2 * MS, IDLE, TASK)
    trace.setprio(3 * MS, TASK, 19, 9, cpu=1)
    trace.fork(4 * MS, TASK, Task(8, "child"))
    trace.rename(5 * MS, TASK, "new")
    trace.lose(6 * MS, count=3)
    for step in range(7, 15):
        trace.switch(step * MS, TASK, TASK, cpu=step % 2)


def power(trace: Trace) -> None:
    trace.frequency(1 * MS, 0, 1000)
    trace.idle(2 * MS, 1, 1)
    trace.hotplug(3 * MS, 4 * MS, 1, 1, 0)
    trace.instance("marks").marker(5 * MS, TASK, "cpu_frequency_devlib: state=5 cpu_id=1")
    trace.stats(1, overrun=1, dropped=2)


def storage(trace: Trace) -> None:
    trace.lock(1 * MS, TASK, wait=50)
    trace.unlock(2 * MS, TASK, cpu=1)
    trace.block(3 * MS, "issue", 8, 8)
    trace.block(400 * MS, "complete", 8, 8)


def names(trace: Trace) -> None:
    trace.call(1 * MS, 2 * MS, TASK, "function")
    trace.contend(3 * MS, 4 * MS, TASK, trace.symbol("lock", "D"), 1)
    trace.printk(5 * MS, TASK, "B|%d|%s %-4lx %c %pS %llu", 7, "step", 1, 65, 2, 3)
    trace.printk(6 * MS, TASK, "E|7")
    trace.marker(7 * MS, TASK, "S|7|a|1", cpu=1)


class SmallTrace(Trace):
    """It has only the formats that it uses, so that most changes hit something that is read."""

    def layouts(self, how: Encoding) -> dict[str, Layout]:
        used = {"print"} | {record.name for buffer in self.buffers for record in buffer.records}
        return {name: layout for name, layout in super().layouts(how).items() if name in used}


def traces() -> Iterator[Trace]:
    for fill in scheduler, power, storage, names:
        trace = SmallTrace(cpus=2, date_us=5 if fill is power else None, tsc2nsec=(3, 1) if fill is storage else None)
        fill(trace)
        yield trace


def dat() -> Iterator[bytes]:
    for trace in traces():
        for encoding in ENCODINGS:
            yield trace.encode(**encoding | {"page_size": PAGE_SIZE})
        yield trace.encode(page_size=PAGE_SIZE)
        yield trace.encode(page_size=PAGE_SIZE)[:-150]
        yield trace.encode(page_size=PAGE_SIZE, compression="zstd", chunk_pages=1)[:-150]
        yield guest(trace, [[(0, 5), (3 * MS, 9), (9 * MS, -4)], [(MS, 7, 3, 1)]], 1, page_size=PAGE_SIZE)


def tracefs() -> Iterator[bytes]:
    for trace in traces():
        for order, long_size, line_end in ("little", 8, b"\n"), ("big", 4, b"\n"), ("little", 4, b"\r\n"):
            files = tracefs_files(trace, order=order, long_size=long_size, page_size=PAGE_SIZE)
            files |= {"uname": b"Linux a 6.1.0 armv7l\n", "instances/marks/buffer_subbuf_size_kb": b"0\n"}
            yield b"\n==> ".join(b"top/%s\n%s" % (path.encode(), data.replace(b"\n", line_end))
                                 for path, data in files.items())


def wrappers() -> Iterator[bytes]:
    trace = next(traces())
    packers: list[Callable[[bytes], Any]] = [
        gzip.compress, lambda data: gzip.compress(data, 0), zstd_compress, lambda data: lzma.compress(data, preset=0),
        lambda data: as_zip({"a": data, "b": b"notes"}), lambda data: as_tar({"a": data})]
    for inner in (trace.encode(page_size=PAGE_SIZE), b" a-1 [000] 1.000001: softirq_raise: vec=1\n", b"\n\2\1\1\n\1\0",
                  as_zip({"k/metadata": b"/* CTF 1.8", "k/0": b""}), as_zip(tracefs_files(trace, page_size=PAGE_SIZE))):
        for pack in packers:
            yield pack(inner)
            yield pack(inner[:9]) + pack(inner[9:])
            yield pack(inner).replace(b"\n", b"\r\n")


def main(target: str, folder: str) -> None:
    for number, seed in enumerate({"dat": dat, "tracefs": tracefs, "wrappers": wrappers}[target]()):
        (Path(folder) / f"{target}-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
