"""A recording as the model sees it: all records in a list, from libtracecmd or from the generator."""
import functools
import json
import os
import re
import subprocess
import unittest
import uuid
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from support import BUILD
from tracegen import Record, Trace


class Gap(NamedTuple):
    cpu: int
    start: int
    end: int


# For each btrfs event: whether it acquires, and the mode.
TREE_LOCKS: dict[str | None, tuple[bool, str]] = {
    "btrfs_tree_lock": (True, "write"), "btrfs_try_tree_write_lock": (True, "write"),
    "btrfs_tree_read_lock": (True, "read"), "btrfs_try_tree_read_lock": (True, "read"),
    "btrfs_tree_read_lock_atomic": (True, "read"), "btrfs_tree_unlock": (False, "write"),
    "btrfs_tree_read_unlock": (False, "read"), "btrfs_tree_read_unlock_blocking": (False, "read")}


def helper_lines(name: str, *arguments: object, **environment: str) -> Any:
    done = subprocess.run([BUILD / "tests/helpers" / name, *map(str, arguments)], capture_output=True,
                          env={**os.environ, **environment}, timeout=300)
    if done.returncode == 77:
        raise unittest.SkipTest("built without libtracecmd")
    assert done.returncode == 0, (name, arguments, done.stderr)
    return json.loads("[%s]" % done.stdout.decode(errors="surrogateescape").rstrip("\n").replace("\n", ","))


class Recording:
    """RECORDS has losses among them, which must all be of one instance.

    FULL lists the CPUs that dropped their last events.
    """

    def __init__(self, records: Iterable[Record], full: Iterable[int] = ()) -> None:
        merged = sorted(records, key=lambda record: (record.time, record.cpu))
        self.records = [record for record in merged if record.name]
        self.first, self.last = self.records[0].time, self.records[-1].time
        self.cpus = {record.cpu for record in self.records}
        self.names = {record.name for record in self.records}
        self.gaps: list[Gap] = []
        latest: dict[int, int] = {}
        losing = set()
        for record in merged:
            if not record.name:
                losing.add(record.cpu)
                continue
            if record.cpu in losing:
                losing.remove(record.cpu)
                self.gaps.append(Gap(record.cpu, latest.get(record.cpu, self.first), record.time))
            latest[record.cpu] = record.time
        self.gaps += [Gap(cpu, latest.get(cpu, self.first), self.last) for cpu in losing | set(full)]

    def named(self, *names: str | None) -> list[Record]:
        return [record for record in self.records if record.name in names]

    def crosses_gap(self, start: int, end: int, cpus: Collection[int] | None = None) -> bool:
        return any(gap.start < end and start < gap.end and (cpus is None or gap.cpu in cpus) for gap in self.gaps)


@functools.cache
def from_file(path: Path) -> Recording:
    # libtracecmd leaks, which is no fault of ours.
    lines = helper_lines("tracecmd_records", path, ASAN_OPTIONS="detect_leaks=0")
    statistics = subprocess.run(["trace-cmd", "dump", "--options", "-i", path], capture_output=True).stdout
    full = [int(cpu) for cpu, dropped in re.findall(rb"(?s)CPU: (\d+)\n.*?dropped events: (\d+)", statistics)
            if int(dropped)]
    return Recording([Record(*line) for line in lines], full)


def from_trace(trace: Trace) -> Recording:
    return Recording([record for buffer in trace.buffers for record in buffer.records],
                     [cpu for cpu, (_, _, dropped) in trace.counters.items() if dropped])


@functools.cache
def filesystem(fsid: str | bytes) -> str:
    return str(uuid.UUID(fsid) if isinstance(fsid, str) else uuid.UUID(bytes=fsid))


def runnable(prev_state: str | int) -> bool:
    """A number is from a kernel of 4.14 or later."""
    return prev_state in ("R", "R+", 0, 256)


def operation(rwbs: str) -> str:
    found = re.match("F?([RWDFN])", rwbs)
    assert found, rwbs
    return {"R": "read", "W": "write", "D": "discard", "F": "flush", "N": "other"}[found[1]]


def marker_text(record: Record) -> str:
    return str(record.fields["buf"]).rstrip("\0\n")


def frequency_marker(record: Record) -> tuple[int, int] | None:
    """(CPU, kHz), or None."""
    found = re.fullmatch(r"cpu_frequency(?:_devlib)?: +state=(\d+) cpu_id=(\d+)", marker_text(record))
    return (int(found[2]), int(found[1])) if found else None


def span_marker(record: Record) -> tuple[Any, ...] | None:
    """(phase,), (phase, name) or (phase, name, cookie); else None."""
    phase, *rest = marker_text(record).split("|")
    if phase == "E":
        return ("E",)
    if phase == "B":
        return "B", rest[1]
    return (phase, rest[1], int(rest[2])) if phase in ("S", "F") else None
