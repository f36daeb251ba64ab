"""A folder of plain files that the recorders take for tracefs, with the pages of a generated trace in it."""
import os
import re
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from tracegen import Buffer, Encoding, Record, Trace, container

SETTINGS = {"tracing_on": "1\n", "trace_clock": "[local] global mono\n", "buffer_size_kb": "7 (expanded: 1408)\n",
            "current_tracer": "nop\n", "set_event": "", "trace": "", "trace_pipe": "",
            "trace_marker": "", "options/overwrite": "1\n",
            "options/record-tgid": "0\n"}

# A folder's mkdir does not fill it, so the instance is put in place under the pid that the recorder will have.
LAUNCH = 'cp -R "$FTALLY_TRACEFS/template" "$FTALLY_TRACEFS/instances/ftally-$$$0" && exec "$@"'


def guarded(folder: Path) -> dict[str, str]:
    """An environment in which a recorder neither looks for the host's tracefs and cgroups nor mounts them."""
    return {**os.environ, "FTALLY_TRACEFS": str(folder), "FTALLY_DEBUGFS": f"{folder}/debugfs",
            "FTALLY_CGROUPFS": f"{folder}/cgroupfs"}


class MockTracefs:
    """TRACE's own records are the instance's; those of MARKERS, an instance of it, are the top level's."""

    def __init__(self, folder: Path, trace: Trace, markers: Buffer | None = None, without: Collection[str] = (),
                 now: int | None = None, **encoding: Any) -> None:
        self.clock_line = f"now ts: {now / 1e9:12.6f}\n" if now else ""
        self.folder, self.trace, self.without = folder, trace, without
        encoding.setdefault("order", sys.byteorder)
        self.how = Encoding(**encoding)
        (folder / "instances").mkdir(parents=True)
        (folder / "tmp").mkdir()
        self.suffix = "-spans" if markers else ""
        self.fill(folder / "template", trace)
        self.fill(folder, markers or trace.instance("unused"))
        (folder / "saved_cmdlines").write_text("".join(f"{pid} {comm}\n" for pid, comm in trace.comms.items()))

    def files(self, buffer: Buffer) -> Iterator[tuple[str, bytes]]:
        yield from ((name, text.encode()) for name, text in SETTINGS.items())
        layouts = self.trace.layouts(self.how)
        headers = container.metadata(self.how, layouts, b"", b"", b"")[0]
        page, event = headers.removeprefix(b"header_page\0").split(b"header_event\0")
        yield "events/header_page", page[8:]
        yield "events/header_event", event[8:]
        for layout in layouts.values():
            if layout.system not in self.without:
                yield f"events/{layout.system}/{layout.name}/format", layout.text
                yield f"events/{layout.system}/{layout.name}/enable", b"0\n"
                yield f"events/{layout.system}/{layout.name}/trigger", b""
                yield f"events/{layout.system}/enable", b"0\n"
        for cpu, pages in enumerate(buffer.pages(self.how, self.trace.cpu_count())):
            records = sum(record.cpu == cpu and record.name is not None for record in buffer.records)
            overrun = buffer.counters.get(cpu, [0])[0]
            yield f"per_cpu/cpu{cpu}/trace_pipe_raw", b"".join(pages)
            yield f"per_cpu/cpu{cpu}/stats", (f"entries: 0\noverrun: {overrun}\ncommit overrun: 0\n"
                                              f"{self.clock_line}dropped events: 0\nread events: {records}\n").encode()

    def fill(self, folder: Path, buffer: Buffer) -> None:
        for name, content in self.files(buffer):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def play(self, records: list[Record], until: int, step: int, process: subprocess.Popen[bytes]) -> None:
        """Lets RECORDS into the instance of PROCESS as its clock advances. The trace had none when this was made."""
        marker = self.folder / "instances" / f"ftally-{process.pid}{self.suffix}" / "trace_marker"
        while process.poll() is None and not (marker.exists() and "start" in marker.read_text()):
            time.sleep(0.02)
        stats = marker.parent / "per_cpu/cpu0/stats"
        for now in range(step, until + step, step):
            self.trace.records = [record for record in records if now - step <= record.time < now]
            for cpu, pages in enumerate(self.trace.pages(self.how, self.trace.cpu_count())):
                with open(marker.parent / f"per_cpu/cpu{cpu}/trace_pipe_raw", "ab") as pipe:
                    pipe.write(b"".join(pages))
            stats.with_name("next").write_text(re.sub("now ts:.*", f"now ts: {now / 1e9:.6f}", stats.read_text()))
            stats.with_name("next").rename(stats)
            time.sleep(0.12)
            if process.poll() is not None:
                return

    def hold_older(self, text: str) -> None:
        """Gives the top-level buffer one record from before the recording."""
        stats = self.folder / "per_cpu/cpu0/stats"
        stats.write_text(stats.read_text().replace("entries: 0", "entries: 1"))
        (self.folder / "trace").write_text(text)

    def allow_probe(self, name: str) -> None:
        """The kernel would make a probe's two events when it is defined. Here they are there before."""
        (self.folder / "kprobe_events").touch()
        for number, event in enumerate([f"{name}_begin", f"{name}_end"], 2000 + len(name)):
            folder = self.folder / "template" / "events" / "ftally" / event
            folder.mkdir(parents=True)
            (folder / "enable").write_text("0\n")
            (folder / "format").write_text(f"name: {event}\nID: {number}\nformat:\n\tfield:unsigned short common_type;"
                                           '\toffset:0;\tsize:2;\tsigned:0;\n\nprint fmt: ""\n')

    def start(self, *command: object, **options: Any) -> subprocess.Popen[bytes]:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(["sh", "-c", LAUNCH, self.suffix, *map(str, command)],
                                env={**guarded(self.folder), "TMPDIR": str(self.folder / "tmp")}, **options)

    def run(self, *command: object, **options: Any) -> tuple[int, bytes, str]:
        """Returns the exit status, standard output as bytes and standard error as text."""
        with self.start(*command, **options) as process:
            out, err = process.communicate(timeout=120)
        return process.returncode, out, err.decode()

    def enabled(self) -> set[str]:
        return {f"{path.parts[-3]}:{path.parts[-2]}" for path in self.folder.glob("instances/*/events/*/*/enable")
                if path.read_text().strip() == "1"}
