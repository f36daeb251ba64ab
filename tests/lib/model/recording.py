"""A recording as the model sees it: all records in a list, from libtracecmd or from the generator."""
import functools
import json
import os
import re
import subprocess
import unittest
import uuid
from collections import namedtuple

from support import BUILD
from tracegen import Record

Gap = namedtuple("Gap", "cpu start end")
# For each btrfs event: whether it acquires, and the mode.
TREE_LOCKS = {
    "btrfs_tree_lock": (True, "write"), "btrfs_try_tree_write_lock": (True, "write"),
    "btrfs_tree_read_lock": (True, "read"), "btrfs_try_tree_read_lock": (True, "read"),
    "btrfs_tree_read_lock_atomic": (True, "read"), "btrfs_tree_unlock": (False, "write"),
    "btrfs_tree_read_unlock": (False, "read"), "btrfs_tree_read_unlock_blocking": (False, "read")}


def helper_lines(name, *arguments, **environment):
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

    def __init__(self, records, full=()):
        merged = sorted(records, key=lambda record: (record.time, record.cpu))
        self.records = [record for record in merged if record.name]
        self.first, self.last = self.records[0].time, self.records[-1].time
        self.cpus = {record.cpu for record in self.records}
        self.names = {record.name for record in self.records}
        self.gaps, latest, losing = [], {}, set()
        for record in merged:
            if not record.name:
                losing.add(record.cpu)
                continue
            if record.cpu in losing:
                losing.remove(record.cpu)
                self.gaps.append(Gap(record.cpu, latest.get(record.cpu, self.first), record.time))
            latest[record.cpu] = record.time
        self.gaps += [Gap(cpu, latest.get(cpu, self.first), self.last) for cpu in losing | set(full)]

    def named(self, *names):
        return [record for record in self.records if record.name in names]

    def crosses_gap(self, start, end, cpus=None):
        return any(gap.start < end and start < gap.end and (cpus is None or gap.cpu in cpus) for gap in self.gaps)


@functools.cache
def from_file(path):
    # libtracecmd leaks, which is no fault of ours.
    lines = helper_lines("tracecmd_records", path, ASAN_OPTIONS="detect_leaks=0")
    statistics = subprocess.run(["trace-cmd", "dump", "--options", "-i", path], capture_output=True).stdout
    full = [int(cpu) for cpu, dropped in re.findall(rb"(?s)CPU: (\d+)\n.*?dropped events: (\d+)", statistics)
            if int(dropped)]
    return Recording([Record(*line) for line in lines], full)


def from_trace(trace):
    return Recording([record for buffer in trace.buffers for record in buffer.records],
                     [cpu for cpu, (_, _, dropped) in trace.counters.items() if dropped])


@functools.cache
def filesystem(fsid):
    return str(uuid.UUID(fsid) if isinstance(fsid, str) else uuid.UUID(bytes=fsid))


def runnable(prev_state):
    """A number is from a kernel of 4.14 or later."""
    return prev_state in ("R", "R+", 0, 256)


def operation(rwbs):
    letter = re.match("F?([RWDFN])", rwbs)[1]
    return {"R": "read", "W": "write", "D": "discard", "F": "flush", "N": "other"}[letter]


def marker_text(record):
    return record.fields["buf"].rstrip("\0\n")


def frequency_marker(record):
    """(CPU, kHz), or None."""
    found = re.fullmatch(r"cpu_frequency(?:_devlib)?: +state=(\d+) cpu_id=(\d+)", marker_text(record))
    return found and (int(found[2]), int(found[1]))


def span_marker(record):
    """(phase,), (phase, name) or (phase, name, cookie); else None."""
    phase, *rest = marker_text(record).split("|")
    if phase == "E":
        return ("E",)
    if phase == "B":
        return "B", rest[1]
    return (phase, rest[1], int(rest[2])) if phase in ("S", "F") else None
