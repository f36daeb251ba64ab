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


def inversion():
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
