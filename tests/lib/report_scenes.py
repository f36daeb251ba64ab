"""Small traces for the tests of the report, whose figures can be read off the code."""
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from realtime import RealTimeTrace
from tracegen import IDLE, MS, S, Task, Trace

HOSTILE_NAMES = ["<script>x()//", "</script><b>", "<!--<script>", "\"'><img src=x>", "=SUM(A1:A9)", "_x0041_",
                 "<r>a</r>",
                 "a\udcff\x07&amp;"]
# As every table shows them.
SHOWN_NAMES = HOSTILE_NAMES[:-1] + ["a\\xff\\x07&amp;"]


def run(trace: Trace, task: Task, start: int, length: int, cpu: int = 0) -> None:
    trace.switch(start, IDLE, task, cpu)
    trace.switch(start + length, task, IDLE, cpu)


def stall(**options: Any) -> Trace:
    """From 10 s to 11 s: a lock stall, a late task and a dip in frequency, all in the step at 10.3 s."""
    motor, writer, holder = Task(301, "motor", 19), Task(7, "writer"), Task(8, "holder")
    trace = Trace(**options)
    for time, khz in (10000, 1200000), (10325, 600000), (10400, 1200000):
        trace.frequency(time * MS, 0, khz)
    trace.lock(10250 * MS, holder, owner=2)
    trace.unlock(10349 * MS, holder, owner=2)
    trace.lock(10350 * MS, writer, wait=70 * MS, owner=2)
    trace.unlock(10355 * MS, writer, owner=2)
    trace.wake(10099 * MS, motor)
    run(trace, motor, 10100 * MS, 10 * MS)
    trace.wake(10330 * MS, motor)
    run(trace, motor, 10360 * MS, 50 * MS)
    trace.tick(11 * S)
    return trace


def tasks(names: Iterable[str]) -> Trace:
    """Task N, counted from 1, runs once for N ms, from N s."""
    trace = Trace()
    for number, name in enumerate(names, 1):
        run(trace, Task(100 + number, name, 19), number * S, number * MS)
    return trace


def runs(folder: Path, name: str, lengths: Iterable[int]) -> Path:
    """A folder of traces that last 1 s, in each of which the task NAME runs for one of LENGTHS ms."""
    folder.mkdir()
    for number, length in enumerate(lengths):
        trace = Trace()
        run(trace, Task(301, name, 19), S, length * MS)
        trace.tick(2 * S)
        trace.save(folder / f"<{number}>.dat")
    return folder


def hour() -> Trace:
    """A task runs for 30 ms in every second of an hour, and once waits 80 ms for the CPU."""
    motor = Task(301, "motor", 19)
    trace = Trace()
    for second in range(3600):
        trace.wake(second * S + (5 if second == 2000 else 84) * MS, motor)
        run(trace, motor, second * S + 85 * MS, 30 * MS)
    return trace


def inversion() -> Trace:
    """From 1.1 s, servo waits 50 ms for a lock of config, which encoder keeps off CPU 1 for 40 ms of them."""
    servo, config, encoder = Task(11, "servo", 19), Task(12, "config", 84), Task(13, "encoder", 59)
    trace = Trace()
    trace.switch(1000 * MS, IDLE, servo)
    trace.switch(1000 * MS, IDLE, config, 1)
    trace.lock(1090 * MS, config, owner=2, cpu=1)
    trace.switch(1100 * MS, servo, IDLE, state="D")
    trace.wake(1105 * MS, encoder, 1, by=config)
    trace.switch(1105 * MS, config, encoder, 1, state="R")
    trace.switch(1145 * MS, encoder, config, 1)
    trace.unlock(1149 * MS, config, owner=2, cpu=1)
    trace.wake(1149 * MS, servo, 1, by=config)
    trace.switch(1150 * MS, IDLE, servo)
    trace.lock(1150 * MS, servo, wait=50 * MS, owner=2)
    trace.unlock(1151 * MS, servo, owner=2)
    trace.switch(1400 * MS, servo, IDLE)
    trace.switch(1400 * MS, config, IDLE, 1)
    return trace


def loop(trace: RealTimeTrace, task: Task, cycles: int, held: Mapping[int, tuple[Task, int]],
         cpu: int = 0) -> RealTimeTrace:
    """TASK works for 1 ms every 20 ms from 1.01 s. HELD maps a cycle to who has its CPU first, and for how many ms."""
    trace.switch(S, IDLE, task, cpu)
    now = S + MS
    for cycle in range(cycles + 1):
        release = S + (10 + 20 * cycle) * MS
        trace.arm(now, task, release, cpu)
        trace.switch(now, task, IDLE, cpu)
        if cycle == cycles:
            break
        other, delay = held.get(cycle, (IDLE, 0))
        if delay:
            trace.switch(release - 10, IDLE, other, cpu)
        trace.expire(release, task, other, cpu)
        trace.switch(release + delay * MS + 3, other, task, cpu)
        now = release + (delay + 1) * MS
    return trace


def late_loop() -> RealTimeTrace:
    """With a deadline of 5 ms, servo misses once: from 1.09 s to 1.105 s, in which CPU 0 is at 600 MHz."""
    trace = loop(RealTimeTrace(), Task(11, "servo", 19), 20, {4: (Task(13, "hog", 9), 14)})
    for time, khz in (1000, 1200000), (1090, 600000), (1105, 1200000):
        trace.frequency(time * MS, 0, khz)
    return trace


def twins() -> Trace:
    """a waits for CPU 0 behind b, and d for CPU 1 behind c, both from 1.01 s to 1.05 s."""
    trace = Trace()
    for cpu, (waiter, other) in enumerate([(Task(10, "a", 9), Task(11, "b")), (Task(13, "d", 9), Task(12, "c"))]):
        trace.switch(S, waiter, other, cpu)
        trace.wake(1010 * MS, waiter, cpu, by=other)
        trace.switch(1050 * MS, other, waiter, cpu, state="R")
        trace.switch(1200 * MS, waiter, IDLE, cpu)
    return trace


def pinned() -> Trace:
    """For 1 s on four CPUs, 0 and 1 log their frequency. The limits of CPU 2 pin its cluster, which logs none."""
    trace = Trace()
    trace.define("power/cpu_frequency_limits", "u32 min_freq; u32 max_freq; u32 cpu_id")
    for cpu in 0, 1:
        trace.frequency(S, cpu, 600000)
    trace.event(1100 * MS, "cpu_frequency_limits", min_freq=1800000, max_freq=1800000, cpu_id=2)
    for cpu in range(4):
        trace.tick(2 * S, cpu)
    return trace


def sleepers(count: int, seconds: int) -> Trace:
    """COUNT threads run once from 1 s, and then sleep for SECONDS."""
    trace = Trace()
    for number in range(count):
        run(trace, Task(100 + number, "w"), S + number * 10000, 5000)
    trace.tick((1 + seconds) * S)
    return trace


def builds(folder: Path, levels: Iterable[int]) -> list[Path]:
    """A folder of three runs for each of LEVELS, with a long name that differs only in its middle."""
    return [runs(folder / f"nightly-release-{100 + number}-for-the-arm64-board", "motor",
                 [level + number % 3 + 4 * run for run in range(3)]) for number, level in enumerate(levels)]
