"""What the tests of wrappers, tracefs copies, guests and damage share: a regular trace, and ways to pack one."""
import io
import tarfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from support import Case
from tracegen import IDLE, MS, S, US, Buffer, Encoding, Task, Trace, container, raw

START, PERIOD, RUN, PERIODS = 10 * S, MS, 300 * US, 400

Files = dict[str, bytes]


def switch_times(cpu: int, periods: int = PERIODS) -> list[int]:
    return [START + cpu * US + period * PERIOD + part for period in range(periods) for part in (0, RUN)]


def add_steady_load(buffer: Buffer, cpus: Sequence[int], periods: int = PERIODS) -> None:
    """On each of CPUS a real-time task runs for RUN in every PERIOD."""
    for cpu in cpus:
        task = Task(100 + cpu, f"motor{cpu}", 19)
        for number, time in enumerate(switch_times(cpu, periods)):
            prev, to = (task, IDLE) if number % 2 else (IDLE, task)
            buffer.switch(time, prev, to, cpu)


def steady(cpus: Sequence[int] = (0, 1, 2), periods: int = PERIODS, **settings: Any) -> Trace:
    trace = Trace(cpus=max(cpus) + 1, **settings)
    add_steady_load(trace, cpus, periods)
    return trace


def guest(trace: Trace, samples: Sequence[Sequence[tuple[int, ...]]], flags: int = 0, fractions: bool = True,
          **encoding: Any) -> bytes:
    """SAMPLES has, for each CPU, a list of (time, offset), or of (time, offset, scaling, fraction bits)."""
    how = Encoding(**encoding)
    padded = [[(*sample, 1, 0)[:4] for sample in cpu] for cpu in samples]

    def column(cpu: list[tuple[int, ...]], index: int) -> bytes:
        return b"".join(how.number(sample[index] % 2**64, 8) for sample in cpu)
    option = how.number(77, 8) + how.number(flags, 4) + how.number(len(samples), 4)
    option += b"".join(how.number(len(cpu), 4) + column(cpu, 0) + column(cpu, 1) + column(cpu, 2) for cpu in padded)
    option += b"".join(column(cpu, 3) for cpu in padded if fractions)
    trace.options = [(container.TIME_SHIFT, option)]
    return trace.encode(**encoding)


def tracefs_files(trace: Trace, **encoding: Any) -> Files:
    """TRACE as a copy of tracefs: each path with its bytes."""
    how, files = Encoding(**encoding), {}
    for layout in trace.layouts(how).values():
        name = layout.text.split()[1].decode()
        files[f"events/{layout.system}/{name}/format"] = layout.text
    headers = container.metadata(how, trace.layouts(how), b"", b"", b"")[0]
    files["events/header_page"] = headers[headers.index(b"\tfield"):headers.index(b"header_event")]
    files["saved_cmdlines"] = raw("".join(f"{pid} {comm}\n" for pid, comm in trace.comms.items() if pid))
    files["printk_formats"] = raw("".join(f'{address:#x} : "{text}"\n'
                                          for text, address in trace.printk_formats.items()))
    files["kallsyms"] = raw("".join(f"{address:x} {kind} {name}\n" for name, (address, kind) in trace.symbols.items()))
    for buffer in trace.buffers:
        top = f"instances/{buffer.name}/" if buffer.name else ""
        files[top + "trace_clock"] = f"x86-tsc [{buffer.clock}] uptime\n".encode()
        if buffer.page_size:
            files[top + "buffer_subbuf_size_kb"] = b"%d\n" % (buffer.page_size // 1024)
        for cpu, pages in enumerate(buffer.pages(how, trace.cpu_count())):
            entries = sum(record.cpu == cpu and record.name is not None for record in buffer.records)
            files[f"{top}per_cpu/cpu{cpu}/stats"] = (
                b"entries: %d\noverrun: %d\ncommit overrun: %d\ndropped events: %d\n" %
                (entries, *buffer.counters.get(cpu, (0, 0, 0))))
            files[f"{top}per_cpu/cpu{cpu}/trace_pipe_raw"] = b"".join(pages)
    return files


def as_tar(files: Files, top: str = "", format: int = tarfile.GNU_FORMAT) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=format) as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(top + path)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def as_zip(files: Files, top: str = "", method: int = zipfile.ZIP_DEFLATED) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for path, content in files.items():
            archive.writestr(top + path, content)
    return packed.getvalue()


def overwritten(data: bytes, at: int, new: bytes) -> bytes:
    return data[:at] + new + data[at + len(new):]


class ContainerCase(Case):
    made = 0

    def need(self, library: str) -> None:
        """Skips the test in a build that lacks LIBRARY."""
        if not self.has(library):
            self.skipTest(f"built without {library}")

    def has(self, library: str) -> bool:
        return f"with {library}:" in self.ftally("--version").out

    def trace(self, content: bytes | Files) -> Path:
        """A file with these bytes, or a directory with these files."""
        self.made += 1
        if isinstance(content, dict):
            for path, data in content.items():
                self.write(f"trace{self.made}/{path}", data)
            return self.tmp / f"trace{self.made}"
        return self.write(f"trace{self.made}", content)

    def counts(self, content: bytes | Files, key: str = "cpu", **options: Any) -> dict[Any, int]:
        return {row[key]: row["count"]
                for row in self.rows("counts", "--total", "--by", key, self.trace(content), **options)}

    def assert_steady(self, content: bytes | Files, cpus: Sequence[int] = (0, 1, 2), **options: Any) -> None:
        """It gives all of steady(CPUS), and nothing is unknown."""
        rows = self.rows("rt", "--total", "--by", "cpu,comm", "--values", "runtime,runs", self.trace(content),
                         **options)
        self.assertEqual(sorted(tuple(row.values())[2:] for row in rows),
                         [(0, cpu, f"motor{cpu}", PERIODS * RUN, PERIODS) for cpu in cpus])
        self.assertEqual(rows[0]["start_ns"], switch_times(cpus[0])[0])

    def assert_damaged(self, content: bytes | Files, saying: str | Iterable[str]) -> str:
        """Returns the warnings."""
        warnings = self.ftally("counts", self.trace(content), status=3).err
        for piece in [saying] if isinstance(saying, str) else saying:
            self.assertIn(piece, warnings)
        return warnings
