"""Writes small perf.data files of every encoding, for the fuzzer to start from.

usage: perf_seeds.py FOLDER    with tests/ and tests/lib/ on PYTHONPATH
"""
import sys
from pathlib import Path

from perfgen import CALLCHAIN, ENCODINGS, HARDWARE, ID, PERIOD, READ, TID, TIME, USUAL, Perf
from profilegen import EXEC, Profile
from tracegen import IDLE, MS, Task

MOTOR, CHILD = Task(301, "motor", 19), Task(302, "child")


def tracepoints() -> Perf:
    perf = Perf()
    perf.tracepoint("wake", 1 * MS, MOTOR)
    perf.switch(2 * MS, IDLE, MOTOR, cpu=1)
    perf.tracepoint("frequency", 3 * MS, 1, 600000)
    perf.tracepoint("lock", 4 * MS, MOTOR, wait=700, cpu=1)
    perf.tracepoint("unlock", 5 * MS, MOTOR, cpu=1)
    perf.end_round()
    perf.tracepoint("block", 6 * MS, "issue", 64, 8)
    perf.lost(7 * MS, 1, 3)
    perf.tracepoint("marker", 8 * MS, MOTOR, "B|301|step", cpu=1)
    perf.switch(9 * MS, MOTOR, IDLE, cpu=1)
    perf.lost_in_all(0, 2)
    return perf


def samples(fields: int, task: int) -> Perf:
    perf = Perf(fields=fields, task=task, indexed=task < 0)
    cycles = perf.event("cycles", HARDWARE, 0)
    perf.comm(0, MOTOR)
    perf.fork(1 * MS, MOTOR, CHILD)
    for turn in range(2, 6):
        perf.sample(turn * MS, cycles, CHILD, cpu=turn % 2, period=turn, totals=[(cycles, turn * turn)])
    perf.lost(7 * MS, 1, 3)
    return perf


def profile() -> Perf:
    perf = Profile()
    perf.build_ids = [("/lib/libc.so", bytes(range(20)))]
    perf.mmap(10, 0x1000, 0x4000, 0, "/bin/app", bytes(range(8)))
    perf.mmap(10, 0x2000, 0x1000, 0x100, "/lib/libc.so", old=True)
    perf.start(10, 20)
    perf.hit(20, user=[0x2001, 0x1001], kernel=[0xffff0000])
    perf.name(20, "child", EXEC)
    perf.exit(20)
    perf.hit(10, user=[0x4001])
    return perf


def main(folder: Path) -> None:
    for kind, perf in enumerate([tracepoints(), samples(USUAL | READ | CALLCHAIN, -1),
                                 samples(TID | TIME | ID | PERIOD, 301), profile()]):
        for number, encoding in enumerate(ENCODINGS):
            (folder / f"{kind}-{number}.data").write_bytes(perf.encode(**encoding))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
