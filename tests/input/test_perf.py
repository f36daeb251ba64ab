"""perf.data: real files against `perf script`, and made-up ones for the rest."""
import collections
import json
import lzma
import random
import re

from perfgen import (ADDR, CALLCHAIN, ENABLE_ON_EXEC, ENCODINGS, FREQ, HARDWARE, ID, IP, PERIOD, RAW, READ, SOFTWARE,
                     STREAM_ID, TID, TIME, CPU, USUAL, WEIGHT, WRITE_BACKWARD, Perf)
from support import FIXTURES, Case
from tracegen import IDLE, MS, Task

MOTOR, AUDIO, SHELL = Task(301, "motor", 19), Task(302, "audio", 49), Task(400, "sh")
SCRIPT_LINE = re.compile(r" *(.*?) +(-?\d+) +(?:\[(\d+)\] +)?(\d+)\.(\d{9}): +(?:(\d+) +)?(\S+):(?: .*)?")
Line = collections.namedtuple("Line", "comm pid cpu time period event")


def script_text(name):
    return lzma.decompress((FIXTURES / "perf" / f"{name}.script.xz").read_bytes()).decode(errors="backslashreplace")


def script(name):
    lines = []
    for text in script_text(name).splitlines():
        comm, pid, cpu, seconds, nanoseconds, period, event = SCRIPT_LINE.fullmatch(text).groups()
        lines.append(Line(comm, int(pid), cpu and int(cpu), int(seconds + nanoseconds), int(period or 1),
                          event.split(":")[-1]))
    return lines


class PerfCase(Case):
    def table(self, command, path, by, values, *options, **more):
        """Its totals, by key."""
        rows = self.rows(command, path, "--total", "--by", by, "--values", values, *options, **more)
        keys = by.split(",")

        def plain(cells):
            return cells[0] if len(cells) == 1 else tuple(cells)
        return {plain(cells[:len(keys)]): plain(cells[len(keys):])
                for cells in (list(row.values())[3:] for row in rows)}

    def lost(self, path, **more):
        """The buckets of 10 ms with lost time, in ms."""
        rows = self.rows("counts", path, "-I", "10ms", "--by", "none", **more)
        return {row["start_ns"] // MS: row["lost_ns"] / MS for row in rows if row["lost_ns"]}

    def save(self, perf, **encoding):
        return self.write("perf.data", perf.encode(**encoding))


class RealFiles(PerfCase):
    def fixture(self, name):
        plain = FIXTURES / "perf" / f"{name}.data"
        return plain if plain.exists() else self.write(plain.name,
                                                       lzma.decompress(plain.with_suffix(".data.xz").read_bytes()))

    def test_counts_and_periods_are_those_of_perf_script(self):
        for name in "mixed", "zstd", "pipe", "pipe-zstd", "samples", "group", "task", "task-sched", "overwrite":
            with self.subTest(name):
                expected, lines = collections.defaultdict(lambda: [0, 0]), script(name)
                last = max(line.time for line in lines)
                for line in lines:
                    cell = expected[min(line.time, last - 1) // (100 * MS) * 100 * MS, line.event, line.cpu]
                    cell[:] = cell[0] + 1, cell[1] + line.period
                rows = self.rows("counts", self.fixture(name), "--by", "event,cpu", "--values", "count,period")
                self.assertEqual({(row["start_ns"], row["event"], row["cpu"]): [row["count"], row["period"]]
                                  for row in rows},
                                 dict(expected))

    def test_tasks_are_named_as_by_perf_script(self):
        for name in "task", "samples":
            with self.subTest(name):
                expected = collections.Counter((line.pid, line.comm) for line in script(name) if line.pid > 0)
                found = self.table("counts", self.fixture(name), "pid,comm", "count")
                self.assertEqual({(pid, comm.removeprefix("'")): count for (pid, comm), count in found.items() if pid},
                                 expected)

    def test_runtime_follows_from_the_switches_in_perf_script(self):
        text = script_text("mixed")
        expected, since = collections.Counter(), {}
        switches = re.findall(r"\[(\d+)\] +(\d+)\.(\d+): +sched:sched_switch: .* prev_pid=(\d+) ", text)
        for cpu, seconds, nanoseconds, pid in switches:
            time = int(seconds + nanoseconds)
            expected[int(pid)] += time - since.get(cpu, time)
            since[cpu] = time
        found = self.table("rt", self.fixture("mixed"), "pid", "runtime", "--all")
        # The workload's threads start and end inside the recording.
        self.assertEqual({pid: found[pid] for pid in range(575, 593)}, {pid: expected[pid] for pid in range(575, 593)})

    def test_standard_input(self):
        path = self.fixture("pipe-zstd")
        self.assertEqual(self.ftally("rt", "-", input=path.read_bytes()).out, self.ftally("rt", path).out)

    def test_threads_change_nothing(self):
        path = self.fixture("mixed")
        self.assertEqual(*(self.ftally("counts", path, "--by", "event,pid,comm", "-j", jobs).out for jobs in (1, 4)))

    def test_a_per_task_recording_gives_no_runtime(self):
        for command in "rt", "wakeups":
            self.refused(command, self.fixture("task-sched"), saying="record with -a")

    def test_an_overwritten_buffer_is_lost_until_its_first_record(self):
        lines = script("overwrite")
        firsts = [min(line.time for line in lines if line.cpu == cpu) for cpu in range(4)]
        [row] = self.rows("counts", self.fixture("overwrite"), "--total", "--by", "none")
        self.assertEqual(row["lost_ns"], max(firsts) - min(firsts))

    def test_a_killed_recorder_leaves_counts(self):
        path = self.fixture("killed")
        self.assertEqual(set(self.table("counts", path, "event", "count", status=3)),
                         {"cpu-clock", "tracepoint 250", "tracepoint 253"})
        self.refused("rt", path, saying=["did not finish", "perf record -o -"])

    def test_info(self):
        shown = json.dumps(json.loads(self.ftally("info", "--format", "json", self.fixture("pipe-zstd")).out))
        for piece in "perf.data in pipe mode, zstd", "6.12.122+deb12-arm64", "aarch64":
            self.assertIn(piece, shown)


def two_cpus(**options):
    """From 10 to 90 ms. Each CPU's records come in one stretch, the later CPU's first."""
    perf = Perf(**options)
    perf.switch(20 * MS, IDLE, AUDIO, cpu=1)
    perf.switch(27 * MS, AUDIO, IDLE, cpu=1)
    perf.switch(90 * MS, IDLE, SHELL, cpu=1)
    perf.switch(10 * MS, IDLE, MOTOR)
    perf.tracepoint("wake", 18 * MS, AUDIO, by=MOTOR)
    perf.switch(40 * MS, MOTOR, IDLE)
    perf.end_round()
    return perf


class Layouts(PerfCase):
    def check_two_cpus(self, path):
        self.assertEqual(self.table("rt", path, "cpu,comm,prio", "runtime"),
                         {(0, "motor", 80): 30 * MS, (1, "audio", 50): 7 * MS})
        self.assertEqual(self.table("wakeups", path, "comm", "latency_max"), {"audio": 2 * MS})

    def test_every_encoding(self):
        for encoding in ENCODINGS:
            with self.subTest(**encoding):
                self.check_two_cpus(self.save(two_cpus(), **encoding))

    def test_every_field_before_the_tracepoint_data(self):
        for fields in (TID | TIME | CPU | ID, IP | TID | TIME | ADDR | ID | STREAM_ID | CPU | CALLCHAIN,
                       USUAL | ID | WEIGHT):
            for indexed in True, False:
                with self.subTest(fields=fields, indexed=indexed):
                    self.check_two_cpus(self.save(two_cpus(fields=fields, indexed=indexed)))

    def test_records_in_any_order_over_many_pieces(self):
        perf = Perf()
        for turn in range(3000):
            perf.switch((1 + turn) * MS, IDLE, MOTOR, cpu=turn % 2)
            perf.switch((1 + turn) * MS + turn + 1, MOTOR, IDLE, cpu=turn % 2)
        random.Random(1).shuffle(perf.records)
        for encoding in {}, dict(compressed=81):
            self.assertEqual(self.table("rt", self.save(perf, **encoding), "comm", "runtime,runs,unknown"),
                             {"motor": (3000 * 3001 // 2, 3000, 0)})

    def test_equal_times_go_by_cpu_then_by_file_order(self):
        perf = Perf(cpus=3)
        perf.tracepoint("frequency", 10 * MS, 0, 300, on=2)
        perf.tracepoint("frequency", 10 * MS, 0, 400, on=2)
        perf.tracepoint("frequency", 10 * MS, 0, 100, on=1)
        perf.tracepoint("tick", 15 * MS)
        self.assertEqual(self.table("freq", self.save(perf), "freq_khz", "residency", "--where", "cpu=0"),
                         {400: 5 * MS})

    def test_hardware_trace_data_is_passed_over(self):
        perf = two_cpus()
        perf.records.insert(2, lambda: perf.frame(71, perf.numbers(8, 200) + bytes(32)) + b"\xff" * 200)
        self.check_two_cpus(self.save(perf))


class Samples(PerfCase):
    def test_the_periods_of_one_event_go_by_its_fields(self):
        text = "".join(f"  motor   301 [000]  1.00000{index}: {period} {event}: vec={vec}\n"
                       for index, (period, event, vec) in enumerate(
                           [(100, "irq:softirq_raise", 1), (7, "irq:softirq_exit", 1), (20, "irq:softirq_raise", 3),
                            (3, "irq:softirq_raise", 1)]))
        self.assertEqual(self.table("counts", self.write("script", text), "vec", "period", "--event", "softirq_raise"),
                         {1: 103, 3: 20})

    def test_periods_and_names(self):
        perf = Perf()
        cycles = perf.event("cycles:u", HARDWARE, 0, flags=(FREQ,))
        faults = perf.event("page-faults", SOFTWARE, 2, fields=USUAL & ~PERIOD, period=50)
        perf.sample(1 * MS, cycles, MOTOR, period=2**40)
        perf.sample(2 * MS, cycles, MOTOR, cpu=1, period=7)
        perf.sample(3 * MS, faults, MOTOR)
        perf.sample(4 * MS, faults, MOTOR)
        for encoding in ENCODINGS:
            with self.subTest(**encoding):
                self.assertEqual(self.table("counts", self.save(perf, **encoding), "event", "count,period"),
                                 {"cycles:u": (2, 2**40 + 7), "page-faults": (2, 100)})

    def test_a_group_gives_each_member_its_growth_on_each_cpu(self):
        perf = Perf(fields=USUAL | READ)
        cycles, misses = perf.event("cycles", HARDWARE, 0), perf.event("cache-misses", HARDWARE, 3)
        for time, cpu, totals in (1, 0, (100, 5)), (3, 0, (250, 5)), (2, 1, (40, 1)), (4, 1, (90, 3)):
            perf.sample(time * MS, cycles, MOTOR, cpu, totals=list(zip((cycles, misses), totals)))
        self.assertEqual(self.table("counts", self.save(perf), "event,cpu", "count,period"), {
            ("cycles", 0): (2, 250), ("cycles", 1): (2, 90), ("cache-misses", 0): (1, 5), ("cache-misses", 1): (2, 3)})

    def family(self):
        perf, child, grandchild = Perf(), Task(401, "make"), Task(402, "cc")
        clock = perf.event("cpu-clock", SOFTWARE, 0)
        perf.comm(0, SHELL)
        perf.comm(0, MOTOR)
        perf.sample(3 * MS, clock, child, cpu=1, period=2)
        perf.comm(4 * MS, child, cpu=1)
        perf.sample(5 * MS, clock, child, cpu=1, period=4)
        perf.fork(6 * MS, child, grandchild, cpu=1)
        perf.fork(1 * MS, SHELL, child)
        perf.sample(2 * MS, clock, SHELL, period=1)
        perf.sample(7 * MS, clock, grandchild, period=8)
        perf.sample(8 * MS, clock, MOTOR, period=16)
        return self.save(perf)

    def test_a_child_has_its_parents_name_until_it_takes_another(self):
        self.assertEqual(self.table("counts", self.family(), "pid,comm", "period"),
                         {(400, "sh"): 1, (401, "sh"): 2, (401, "make"): 4, (402, "make"): 8, (301, "motor"): 16})

    def test_a_containers_task_numbers_are_not_taken_for_the_kernels(self):
        perf, inside = Perf(), Task(7, "sh")
        perf.comm(0, inside)
        perf.switch(1 * MS, IDLE, Task(7, "ksoftirqd/0"))
        perf.tracepoint("tick", 2 * MS, 1, SHELL, seen_as=7)
        perf.comm(3 * MS, inside._replace(comm="make"), cpu=1)
        perf.tracepoint("tick", 4 * MS, 1, SHELL, seen_as=7)
        perf.tracepoint("tick", 5 * MS, 0, Task(7, "ksoftirqd/0"), seen_as=0)
        self.assertEqual(self.table("counts", self.save(perf), "pid,comm", "count", "--where", "pid!=0"),
                         {(400, "sh"): 1, (400, "make"): 1, (7, "ksoftirqd/0"): 1})

    def test_follow_forks(self):
        self.assertEqual(self.table("counts", self.family(), "event", "period", "--where", "pid=400", "--follow-forks"),
                         {"cpu-clock": 15})

    def test_samples_without_a_cpu(self):
        perf = Perf(fields=IP | TID | TIME | PERIOD, task=301)
        cycles = perf.event("cycles", HARDWARE, 0)
        for time in 10, 20, 40:
            perf.sample(time * MS, cycles, MOTOR, cpu=1, period=3)
        self.assertEqual(self.table("counts", self.save(perf), "cpu", "count,period"), {None: (3, 9)})
        perf.lost(25 * MS, 1, 4)
        self.assertEqual(self.lost(self.save(perf)), {10: 10, 20: 5})

    def test_samples_without_a_time(self):
        perf = Perf(fields=IP | TID | PERIOD)
        perf.sample(MS, perf.event("cycles", HARDWARE, 0), MOTOR)
        self.refused("counts", self.save(perf), saying="perf record -T")

    def test_throttling_is_warned_about(self):
        perf = two_cpus()
        perf.add(5, lambda: bytes(24) + perf.trailer(50 * MS, 0, 0))
        self.assertIn("throttled sampling 1 time,", self.ftally("counts", self.save(perf)).err)


class PartialViews(PerfCase):
    def test_each_sign_of_a_per_task_recording(self):
        on_exec = two_cpus(indexed=False)
        for event in on_exec.events:
            event.flags = (ENABLE_ON_EXEC,)
        for perf in two_cpus(task=301), two_cpus(task=301, indexed=False), on_exec:
            for order in "little", "big":
                path = self.save(perf, order=order)
                self.refused("rt", path, saying=["sched_switch, sched_waking", "record with -a"])
                self.assertEqual(self.table("counts", path, "event", "count"), {"sched_switch": 5, "sched_waking": 1})

    def test_an_old_perf_shows_its_tasks_only_in_its_command_line(self):
        data = two_cpus(indexed=False, command="perf record -a tail -p 301").encode()
        self.ftally("rt", self.write("listed", data))
        self.refused("rt", self.write("unlisted", data.replace(b"\x49\0\0\0\0\0\x28\0", b"\x4a\0\0\0\0\0\x28\0")),
                     saying="record with -a")

    def test_a_task_still_shows_its_own_waits_and_requests(self):
        perf = Perf(task=301)
        perf.tracepoint("lock", 10 * MS, MOTOR, wait=700)
        perf.tracepoint("block", 11 * MS, "issue", 64, 8, task=MOTOR)
        perf.tracepoint("block", 12 * MS, "complete", 64, 8, task=MOTOR)
        self.assertEqual(self.table("locks", self.save(perf), "pid", "wait"), {301: 700})
        self.assertEqual(self.table("io", self.save(perf), "pid", "bytes,service"), {301: (4096, None)})

    def test_tracepoints_that_were_sampled(self):
        for change in dict(flags=(FREQ,)), dict(period=10, fields=USUAL & ~PERIOD | RAW):
            perf = two_cpus()
            vars(perf.events[0]).update(change)
            self.refused("rt", self.save(perf), saying="record with -c 1")

    def test_an_event_recorded_twice_is_paired_once(self):
        perf = Perf()
        for event in perf.event("btrfs_tree_lock"), perf.event("btrfs_tree_lock"):
            perf.tracepoint("lock", 10 * MS, MOTOR, wait=700, event=event)
        self.assertEqual(self.table("locks", self.save(perf), "pid", "wait,acquires"), {301: (700, 1)})

    def test_some_cpus_and_filters_are_warned_about(self):
        self.assertEqual(self.ftally("rt", self.save(two_cpus(command="perf record -a -- grep -G x"))).err, "")
        self.assertIn("only 2 of 8 CPUs", self.ftally("rt", self.save(two_cpus(online=8))).err)
        self.assertIn("a filter", self.ftally("rt", self.save(two_cpus(command="perf record --filter prio<9"))).err)

    def test_one_part_of_a_folder(self):
        data = bytearray(two_cpus().encode())
        data[72 + 3] |= 1
        self.refused("counts", self.write("data", data), saying="--threads")


class Losses(PerfCase):
    def test_a_gap_runs_from_the_record_before_to_the_record_after(self):
        perf = two_cpus()
        perf.lost(74 * MS, 0, 9)
        perf.switch(75 * MS, MOTOR, IDLE)
        perf.lost_in_all(0, 9)
        for encoding in ENCODINGS:
            with self.subTest(**encoding):
                path = self.save(perf, **encoding)
                self.assertEqual(self.lost(path), {40: 10, 50: 10, 60: 10, 70: 5})
                self.assertEqual(self.table("rt", path, "cpu", "runtime,unknown"),
                                 {0: (30 * MS, 35 * MS), 1: (7 * MS, 0)})
        self.ftally("rt", "--strict", path, status=3)

    def test_a_loss_before_a_cpus_first_record(self):
        perf = two_cpus()
        perf.lost(19 * MS, 1, 9)
        perf.records.insert(0, perf.records.pop())
        self.assertEqual(self.lost(self.save(perf)), {10: 10})

    def test_a_loss_that_only_the_final_total_shows(self):
        perf = two_cpus()
        perf.lost_in_all(0, 3)
        self.assertEqual(self.lost(self.save(perf)), dict.fromkeys(range(40, 90, 10), 10))

    def test_a_final_total_that_names_no_cpu(self):
        for fields, total, expected in ((TID | TIME | CPU, 5, {10: 10}), (TID | TIME | CPU, 6, {10: 10, 30: 10}),
                                        (TID | TIME, 6, {10: 10, 20: 10, 30: 10})):
            perf = Perf(fields=fields)
            cycles = perf.event("cycles", HARDWARE, 0)
            perf.sample(10 * MS, cycles)
            perf.lost(20 * MS, 0, 5)
            for time, cpu in (20, 0), (40, 0), (30, 1):
                perf.sample(time * MS, cycles, cpu=cpu)
            perf.lost_in_all(1, total)
            self.assertEqual(self.lost(self.save(perf)), expected)

    def test_what_a_bpf_filter_dropped_is_no_loss(self):
        perf = two_cpus()
        perf.lost_in_all(0, 3, misc=1 << 15)
        self.assertEqual(self.lost(self.save(perf)), {})

    def test_buffers_written_backwards(self):
        perf = two_cpus()
        perf.records.reverse()
        for event in perf.events:
            event.flags = (WRITE_BACKWARD,)
        path = self.save(perf)
        self.assertEqual(self.lost(path), {10: 10})
        self.assertEqual(self.table("rt", path, "comm", "runtime"), {"motor": 30 * MS, "audio": 7 * MS})


class Damage(PerfCase):
    def ticks(self):
        """A sample each 10 ms from 10 to 90, on both CPUs, in rounds."""
        perf = Perf()
        clock = perf.event("cpu-clock", SOFTWARE, 0)
        for time in range(10, 100, 10):
            for cpu in 0, 1:
                perf.sample(time * MS, clock, MOTOR, cpu)
            perf.end_round()
        return perf

    def test_a_corrupt_record_costs_itself_and_a_gap(self):
        perf = self.ticks()
        whole = perf.encode()
        at = whole.index(perf.records[9]())  # CPU 0 at 40 ms
        for what, offset, value in (("type", 3, 255), ("size", 6, 112), ("size", 6, 0), ("ID", 8, 7), ("CPU", 40, 1),
                                    ("time", 39, 255)):
            with self.subTest(what):
                path = self.write("perf.data", whole[:at + offset] + bytes([value]) + whole[at + offset + 1:])
                self.assertEqual(self.table("counts", path, "cpu", "count", status=3), {0: 8, 1: 9})
                self.assertEqual(self.lost(path, status=3), {30: 10, 40: 10})
                self.assertIn(f"56 bytes at offset {at} ", self.ftally("counts", path, status=3).err)

    def test_a_cut_loses_each_cpus_time_from_its_last_record(self):
        perf = self.ticks()
        for encoding in {}, dict(piped=True):
            whole = perf.encode(**encoding)
            for extra in 0, 3, 20:
                with self.subTest(**encoding, extra=extra):
                    path = self.write("perf.data", whole[:whole.index(perf.records[10]()) + extra])  # CPU 1 at 40 ms
                    self.assertEqual(self.table("counts", path, "event,cpu", "count", status=3),
                                     {("cpu-clock", 0): 4, ("cpu-clock", 1): 3})
                    self.assertEqual(self.lost(path, status=3), {30: 10})

    def test_a_cpu_that_a_cut_leaves_nothing_of(self):
        perf = two_cpus()
        whole = perf.encode(piped=True)
        path = self.write("perf.data", whole[:whole.index(perf.records[3]()) + 9])
        self.assertEqual(self.lost(path, status=3), dict.fromkeys(range(20, 90, 10), 10))
        self.assertEqual(self.table("rt", path, "comm", "runtime", status=3), {"audio": 7 * MS})

    def test_a_cut_after_the_formats_loses_no_time(self):
        path = self.write("perf.data", two_cpus().encode()[:-10])
        self.assertEqual(self.table("rt", path, "comm", "runtime", status=3), {"motor": 30 * MS, "audio": 7 * MS})
        self.assertEqual(self.lost(path, status=3), {})

    def test_a_killed_recorder(self):
        for compressed in None, 81:
            path = self.save(self.ticks(), killed=True, compressed=compressed)
            self.assertEqual(self.table("counts", path, "event", "count", status=3), {"cpu-clock": 18})

    def test_compressed_data_is_read_up_to_the_damage(self):
        data = bytearray(self.ticks().encode(compressed=81))
        data[data.rindex(b"\x28\xb5\x2f\xfd")] = 0
        # The first compressed record holds 1001 bytes: 17 samples of 56, and part of the last.
        self.assertEqual(self.table("counts", self.write("perf.data", data), "cpu", "count", status=3), {0: 9, 1: 8})

    def test_a_sample_too_short_for_its_format(self):
        perf = two_cpus()
        perf.sample(50 * MS, perf.events[0], data=lambda: perf.numbers(2, perf.events[0].config) + bytes(10))
        self.assertIn("0.050000000 on CPU 0", self.ftally("rt", self.save(perf), status=3).err)

    def test_a_header_that_is_cut_or_makes_no_sense(self):
        whole = two_cpus().encode()
        self.refused("counts", self.write("a", whole[:50]), saying="header")
        self.refused("counts", self.write("b", whole[:200]), saying="list of events")
        self.refused("counts", self.write("c", whole[:16] + bytes(8) + whole[24:]), saying="list of events")
