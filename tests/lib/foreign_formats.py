"""What the tests of Perfetto and CTF share: both have to give what a trace.dat of the same records gives."""
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from model.scenario import random_trace
from support import Case, totals
from tracegen import IDLE, MS, S, Task, Trace

MOTOR, AUDIO, WRITER = Task(301, "motor", 19), Task(302, "audio", 49), Task(401, "writer")
START = 100 * S


def turns(count: int = 10, cpus: int = 2) -> Trace:
    """Each CPU has a real-time task that runs for the first 10 ms of every 100 ms, CPU 1 a millisecond later."""
    trace = Trace(cpus=cpus)
    for cpu, task in enumerate([MOTOR, AUDIO][:cpus]):
        for turn in range(count):
            trace.switch(START + (100 * turn + cpu) * MS, IDLE, task, cpu, "R")
            trace.switch(START + (100 * turn + cpu + 10) * MS, task, IDLE, cpu)
    return trace


def busy_machine(seed: int) -> Trace:
    """Neither format keeps the UUID of a btrfs event, so the locks are all of one file system."""
    trace = random_trace(seed, steps=500)
    trace.records = [record._replace(fields={**record.fields, "fsid": bytes(16)}) if "fsid" in record.fields else record
                     for record in trace.records]
    return trace


def handlers() -> Trace:
    """Events that no table of the scheduler's needs, with the counts that FIELD_COUNTS gives."""
    trace = turns(1)
    for step, vector in enumerate([1, 3, 3]):
        time = START + step * MS
        trace.event(time + 100, "irq_handler_entry", MOTOR, irq=40 + vector, name=f"eth{vector}")
        trace.event(time + 300, "irq_handler_exit", MOTOR, irq=40 + vector, ret=1)
        trace.event(time + 400, "softirq_entry", MOTOR, vec=vector)
        trace.event(time + 900, "softirq_exit", MOTOR, vec=vector)
        trace.event(time + 950, "own_event", MOTOR, ret=-vector, queue="rx")
    return trace


FIELD_COUNTS = {
    ("irq_handler_entry", "irq,name"): {(41, "eth1"): 1, (43, "eth3"): 2},
    ("irq:softirq_entry", "vec.name"): {"TIMER": 1, "NET_RX": 2},
    ("sched_switch", "prev_state.name"): {"R": 2, "S": 2},
    ("own_event", "queue,ret"): {("rx", -1): 1, ("rx", -3): 2},
}


class FormatCase(Case):
    def assert_counts_by_fields(self, path: Path, expected: Mapping[tuple[str, str], Mapping[Any, int]]) -> None:
        for (event, keys), counts in expected.items():
            with self.subTest(event=event):
                self.assertEqual(self.total("counts", keys, "count", "--event", event, path), counts)

    def total(self, table: str, keys: str, values: str, *args: object, **options: Any) -> dict[Any, Any]:
        """{keys: values} over the whole window; a single key or value stands bare."""
        return totals(self.rows(table, "--total", "--by", keys, "--values", values, *args, **options), values)

    def runtimes(self, path: Path, **options: Any) -> dict[str | int, float]:
        """In ms, each real-time task's runtime by its name, and each CPU's unknown time by its number."""
        rows = self.total("rt", "cpu,comm", "runtime,unknown", path, **options)
        return {comm or cpu: (runtime if comm else unknown) / MS for (cpu, comm), (runtime, unknown) in rows.items()
                if runtime or unknown}

    def assert_same_tables(self, path: Path, trace: Trace, commands: Iterable[str]) -> None:
        reference = trace.save(self.tmp / "reference.dat")
        for command in commands:
            with self.subTest(command=command):
                expected = self.ftally(*command.split(), reference).out
                self.assertGreater(expected.count("\n"), 1)
                self.assertEqual(self.ftally(*command.split(), path).out, expected)
