"""Small traces for the tests of the report, whose figures can be read off the code."""
from tracegen import IDLE, MS, S, Task, Trace

HOSTILE_NAMES = ["<script>x()//", "</script><b>", "<!--<script>", "\"'><img src=x>", "=SUM(A1:A9)", "_x0041_",
                 "<r>a</r>",
                 "a\udcff\x07&amp;"]
# As every table shows them.
SHOWN_NAMES = HOSTILE_NAMES[:-1] + ["a\\xff\\x07&amp;"]


def run(trace, task, start, length, cpu=0):
    trace.switch(start, IDLE, task, cpu)
    trace.switch(start + length, task, IDLE, cpu)


def stall(**options):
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


def tasks(names):
    """Task N, counted from 1, runs once for N ms, from N s."""
    trace = Trace()
    for number, name in enumerate(names, 1):
        run(trace, Task(100 + number, name, 19), number * S, number * MS)
    return trace


def runs(folder, name, lengths):
    """A folder of traces that last 1 s, in each of which the task NAME runs for one of LENGTHS ms."""
    folder.mkdir()
    for number, length in enumerate(lengths):
        trace = Trace()
        run(trace, Task(301, name, 19), S, length * MS)
        trace.tick(2 * S)
        trace.save(folder / f"<{number}>.dat")
    return folder


def hour():
    """A task runs for 30 ms in every second of an hour, and once waits 80 ms for the CPU."""
    motor = Task(301, "motor", 19)
    trace = Trace()
    for second in range(3600):
        trace.wake(second * S + (5 if second == 2000 else 84) * MS, motor)
        run(trace, motor, second * S + 85 * MS, 30 * MS)
    return trace
