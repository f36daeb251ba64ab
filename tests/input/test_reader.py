"""Our trace.dat reader, event for event, against libtracecmd and against what the generator wrote."""
import subprocess

from model import recording
from model.recording import TREE_LOCKS, filesystem, frequency_marker, span_marker
from model.scenario import random_trace
from support import FIXTURES, Case
from tracegen import ENCODINGS, IDLE, MS, S, Task, Trace

UNTIL_THE_END = 2**63 - 1
MOTOR = Task(301, "motor", 19)
RUNNABLE, SLEEPING, BLOCKED, STOPPED, DEAD = range(5)
# By a switch's letter in a generated trace, or its bits in a recorded one. All others are sleeping.
STATES = {"R": RUNNABLE, "R+": RUNNABLE, "D": BLOCKED, "T": STOPPED, "t": STOPPED, "Z": DEAD, "X": DEAD, "x": DEAD,
          0: RUNNABLE, 0x100: RUNNABLE, 2: BLOCKED, 4: STOPPED, 8: STOPPED, 16: DEAD, 32: DEAD}

# One event of each kind that has a decoder or a type of field of its own, with the fields that ftally takes from it.
CHECKED = {
    "sched_switch": "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio",
    "sched_pi_setprio": "comm pid oldprio newprio",
    "sched_waking": "comm pid prio target_cpu",
    "sched_wakeup": "comm pid prio target_cpu",
    "task_rename": "pid oldcomm newcomm oom_score_adj",
    "sched_process_fork": "parent_comm parent_pid child_comm child_pid",
    "cpu_frequency": "state cpu_id",
    "cpu_idle": "state cpu_id",
    "cpuhp_enter": "cpu target",
    "cpuhp_multi_enter": "cpu target",
    "cpuhp_exit": "cpu state idx",
    "block_rq_issue": "dev sector nr_sector rwbs bytes comm",
    "block_rq_requeue": "dev sector nr_sector rwbs",
    "block_rq_complete": "dev sector nr_sector rwbs",
    "contention_begin": "lock_addr flags",
    "contention_end": "lock_addr",
    "funcgraph_entry": "func depth",
    "funcgraph_exit": "func depth calltime rettime",
    **dict.fromkeys(TREE_LOCKS, "fsid block owner"),
    "btrfs_tree_lock": "fsid block owner start_ns end_ns",
    "btrfs_tree_read_lock": "fsid block owner start_ns end_ns",
}
OWN_EVENTS = "record", "sample", "B", "E", "S", "F"


def meaning(record):
    """What tests/helpers/our_events prints for the record, before the record itself; or None."""
    fields = dict(record.fields)
    if record.name == "print":
        return ("sample", *frequency_marker(record)) if frequency_marker(record) else span_marker(record)
    if record.name not in CHECKED:
        return None
    if "fsid" in fields:
        fields["fsid"] = filesystem(fields["fsid"])
    if "prev_state" in fields:
        fields["prev_state"] = STATES.get(fields["prev_state"], SLEEPING)
    return record.name, *(fields.get(name, 0) for name in CHECKED[record.name].split())


def checked_part(event):
    """The event with only the fields of CHECKED. The model does not look up a contended lock's symbol."""
    name = event[3]
    if name == "task_rename" and event[4] == -1:  # this kernel leaves the pid out: the task renamed itself
        return [*event[:4], event[2], *event[5:]]
    if name == "contention_begin":
        return event[:5] + event[6:7]
    return event[:4 + len(CHECKED[name].split())] if name in CHECKED else event


class Reader(Case):
    def events(self, path, threads=2):
        return recording.helper_lines("our_events", path, threads)

    def meanings(self, trace, **encoding):
        return [event[3:] for event in self.events(trace.save(self.tmp / "t.dat", **encoding)) if event[3] != "record"]

    def times(self, trace, **encoding):
        return [event[0] for event in self.events(trace.save(self.tmp / "t.dat", **encoding))]

    def assert_reads(self, path, truth):
        events = self.events(path)
        self.assertEqual([event[0] for event in events], sorted(event[0] for event in events))
        self.assertCountEqual([(cpu, time, truth.last if rest[0] == UNTIL_THE_END else rest[0])
                               for time, cpu, _, kind, *rest in events if kind == "gap"], truth.gaps)
        found = [checked_part(event) for event in events if event[3] in (*CHECKED, *OWN_EVENTS)]
        expected = [[*record[:3], *members] for record in truth.records
                    for members in (meaning(record), ("record", record.name)) if members]
        for ours, theirs in zip(found, expected):
            if ours != theirs:
                self.assertEqual(ours, theirs)
        self.assertEqual(len(found), len(expected))

    def test_every_fixture_as_libtracecmd_reads_it(self):
        paths = [path for folder in ("arm64", "armhf", "s390x", "odd")
                 for path in sorted((FIXTURES / folder).glob("*.dat"))
                 if path.name != "counter-clock.dat"]
        self.assertGreaterEqual(len(paths), 15)
        for path in paths:
            with self.subTest(path):
                self.assert_reads(path, recording.from_file(path))

    def test_a_fixture_converted_to_version_6(self):
        source, converted = FIXTURES / "odd/lossy.dat", self.tmp / "v6.dat"
        subprocess.run(["trace-cmd", "convert", "--file-version", "6", "--compression", "none", "-i", source, "-o",
                        converted],
                       check=True, capture_output=True)
        self.assert_reads(converted, recording.from_file(source))

    def test_every_encoding_gives_the_same_events(self):
        trace = random_trace(1, losses=6)
        worker = Task(77, "fifteen letters")
        trace.fork(60 * S, MOTOR, worker)
        trace.rename(61 * S, worker, "caf\udcc3")
        trace.wake(62 * S, worker, name="sched_wakeup")
        trace.hotplug(63 * S, 64 * S, cpu=2, step=145, target=0)
        trace.block(65 * S, "requeue", 2**40, 8)
        trace.unlock(66 * S, worker, mode="read", name="btrfs_tree_read_unlock_blocking")
        trace.lock(67 * S, worker, mode="read", name="btrfs_tree_read_lock_atomic")
        trace.lock(68 * S, worker, name="btrfs_set_lock_blocking_write")
        trace.marker(69 * S, worker, "B|77|" + "long " * 100 + "name")
        for encoding in ENCODINGS:
            with self.subTest(**encoding):
                self.assert_reads(trace.save(self.tmp / "t.dat", **encoding), recording.from_trace(trace))

    def test_libtracecmd_reads_the_generator_alike(self):
        trace = random_trace(2, steps=400, losses=3)
        for number, encoding in enumerate(ENCODINGS):
            # It has no zlib here, misses a loss before a time record, and the model knows only new task states.
            encoding = {**encoding, "kernel": "6.19", "absolute_stamps": False}
            if encoding.get("compression") != "zlib":
                with self.subTest(**encoding):
                    path = trace.save(self.tmp / f"{number}.dat", **encoding)
                    self.assert_reads(path, recording.from_file(path))

    def test_128_cpus_merge_by_time_then_cpu(self):
        trace = Trace()
        for step in range(6000):
            trace.frequency(S + step // 200 * MS, step * 37 % 128, step + 1)
        for encoding in dict(version=6), dict(compression="zstd"):
            self.assert_reads(trace.save(self.tmp / "t.dat", **encoding), recording.from_trace(trace))

    def test_instances_merge_and_may_have_their_own_page_size(self):
        for encoding, page_size in (dict(version=6), None), (dict(compression="zlib"), 16384), ({}, 8192):
            trace = Trace(cpus=3)
            buffers = [trace, trace.instance("sched", page_size=page_size), trace.instance("power")]
            trace.instance("empty")
            for step in range(3000):
                buffers[step % 3].frequency(S + step, step % 2 * 2, step + 1)
            with self.subTest(**encoding):
                self.assert_reads(trace.save(self.tmp / "t.dat", **encoding), recording.from_trace(trace))

    def test_time_corrections(self):
        stamps = [3 * 10**15, 3 * 10**15 + 12345, 4 * 10**15]
        for options, corrected in [
                (dict(date_us=1_700_000_000_000_000), lambda stamp: stamp + 1_700_000_000 * S),
                (dict(offset_ns=-2 * S), lambda stamp: stamp - 2 * S),
                (dict(clock="x86-tsc", tsc2nsec=(894_784_853, 31)), lambda stamp: stamp * 894_784_853 >> 31),
                (dict(clock="x86-tsc", tsc2nsec=(5, 1), date_us=7, offset_ns=11), lambda stamp: stamp * 5 // 2 + 7011)]:
            trace = Trace(**options)
            for stamp in stamps:
                trace.tick(stamp)
            for encoding in dict(version=6), dict(order="big"):
                with self.subTest(**options, **encoding):
                    self.assertEqual(self.times(trace, **encoding), [corrected(stamp) for stamp in stamps])

    def test_deltas_at_the_limits_of_their_fields(self):
        trace, times = Trace(), [2**60 + 5]
        for delta in 0, 1, 2**27 - 1, 2**27, 2**32, 2**50 + 1:
            times.append(times[-1] + delta)
        for time in times:
            trace.tick(time)
        for absolute in False, True:
            self.assertEqual(self.times(trace, absolute_stamps=absolute), times)

    def test_an_unknown_option_is_skipped(self):
        trace = Trace()
        trace.options.append((99, b"from a later trace-cmd"))
        trace.tick(S)
        for version in 6, 7:
            self.assertEqual(self.times(trace, version=version), [S])

    def test_task_states_of_old_and_new_kernels(self):
        for kernel, asleep in ("3.10", "SDTtZXxKWP"), ("6.1", "SDTtXZPI"):
            trace = Trace()
            for time, state in enumerate(["R", "R+", *asleep], S):
                trace.switch(time, MOTOR, IDLE, state=state)
            self.assertEqual([switch[4] for switch in self.meanings(trace, kernel=kernel)],
                             [STATES.get(state, SLEEPING) for state in ["R", "R+", *asleep]])

    def test_trace_printk_gives_markers(self):
        trace = Trace()
        trace.printk(1, MOTOR, "B|1|fixed\n")
        trace.printk(2, MOTOR, "B|%d|%s %c%u %lx %lld %5d%%\n", 1, "irq", ord("#"), 9, 0xBEEF, -2**40, 42)
        trace.printk(3, MOTOR, "S|%d|%s|%d", 1, "dma", -7)
        trace.printk(4, MOTOR, "E|%d\n", 1)
        for encoding in ENCODINGS:
            with self.subTest(**encoding):
                self.assertEqual(self.meanings(trace, **encoding), [
                    ["B", "fixed"], ["B", "irq #9 beef -1099511627776    42%"], ["S", "dma", -7], ["E"]])

    def test_functions_are_named_by_kallsyms_or_by_address(self):
        trace = Trace()
        trace.call(100, 900, MOTOR, "outer")
        trace.call(200, 500, MOTOR, 0x1234, depth=1)
        for encoding in ENCODINGS:
            with self.subTest(**encoding):
                calls = [(name, func, depth, times and times[1] - times[0])
                         for name, func, depth, *times in self.meanings(trace, **encoding)]
                self.assertEqual(calls, [("funcgraph_entry", "outer", 0, []), ("funcgraph_entry", "0x1234", 1, []),
                                         ("funcgraph_exit", "0x1234", 1, 300), ("funcgraph_exit", "outer", 0, 800)])
