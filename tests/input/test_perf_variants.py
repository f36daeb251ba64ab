"""The perf.data of Android's simpleperf, of OpenHarmony's hiperf, and of perf record --off-cpu."""
from perfgen import CPU, ID, IP, PERIOD, RAW, SOFTWARE, TID, TIME, Perf
from support import Case
from tracegen import IDLE, MS, Task

MOTOR, SHELL = Task(301, "motor", 19), Task(400, "sh")
FIELDS = IP | TID | TIME | ID | CPU | PERIOD
KERNEL_SYMBOL, SPLIT, SPLIT_END, EVENT_ID, TRACING_DATA = 32769, 32772, 32773, 32774, 32777
BPF_OUTPUT, OFF_CPU_TOTALS_TIME = 10, 2**64 - 2**32


class Simpleperf(Perf):
    """It has no table of event names or of IDs, and keeps its tracing data in a record."""

    def __init__(self, **settings):
        super().__init__(fields=FIELDS, indexed=False, command="simpleperf record")
        self.settings = settings

    def add_tracing_data(self, type=TRACING_DATA, part_size=None):
        def whole():
            data = Perf.features(self)[1]
            return self.frame(type, self.numbers(4, len(data)) + data + bytes(-len(data) % 64))

        def parts():
            return b"".join(self.frame(SPLIT, whole()[start:start + part_size])
                            for start in range(0, len(whole()), part_size)) + self.frame(SPLIT_END, b"")
        self.records.insert(0, parts if part_size else whole)

    def features(self):
        kept = {number: body for number, body in super().features().items() if number in (4, 6, 11)}
        return {**kept, 129: b"".join(f"{key}\0{value}\0".encode() for key, value in self.settings.items())}

    def data(self, compressed):
        return b"".join(record() for record in self.records)


class Hiperf(Perf):
    def features(self):
        return {**super().features(), 11: self.how.sized(self.command.encode() + b"\0", 4), 194: self.string("today")}

    data = Simpleperf.data


class Variants(Case):
    def total(self, table, perf, by, value, *options, **more):
        rows = self.rows(table, "--total", "--by", by, "--values", value, *options,
                         self.write("perf.data", perf.encode()), **more)
        return {row[by]: row[value] for row in rows}

    def said(self, table, perf, *options, **more):
        return self.ftally(table, *options, self.write("perf.data", perf.encode()), **more).err

    def with_a_run(self, perf):
        perf.switch(10 * MS, IDLE, MOTOR)
        perf.switch(13 * MS, MOTOR, IDLE)
        return perf

    def test_simpleperfs_tracing_data_in_each_form(self):
        for form in {}, {"type": 66}, {"part_size": 501}:
            with self.subTest(form):
                perf = self.with_a_run(Simpleperf(system_wide_collection="true"))
                perf.add_tracing_data(**form)
                symbols = perf.numbers(4, KERNEL_SYMBOL) + bytes(999)
                perf.records[:0] = [lambda: perf.frame(SPLIT, symbols) + perf.frame(SPLIT_END, b"")]
                self.assertEqual(self.total("rt", perf, "comm", "runtime_ns", "--strict"), {"motor": 3 * MS})

    def test_simpleperfs_names_large_records_and_late_ids(self):
        perf = Simpleperf(event_type_info="cpu-clock:u,1,0\ntask-clock,1,1")
        first, second = perf.event("", SOFTWARE, 0), perf.event("", SOFTWARE, 1)
        perf.sample(MS, first)
        perf.records.append(lambda: perf.frame(KERNEL_SYMBOL, bytes(100), misc=2) + bytes(2 << 16))
        perf.add(EVENT_ID, lambda: perf.numbers(8, 1, 1, second.first_id + 7))
        perf.sample(2 * MS, second, cpu=7)
        self.assertEqual(self.total("counts", perf, "event", "count", "--strict"), {"cpu-clock:u": 1, "task-clock": 1})

    def test_simpleperfs_own_drops_are_a_loss(self):
        for dropped, status in (0, 0), (12, 3):
            perf = Simpleperf(record_stat=f"sample_record_count=1,userspace_lost_samples={dropped},other=5")
            perf.sample(MS, perf.event("", SOFTWARE, 0))
            self.assertEqual("dropped 12 samples" in self.said("counts", perf, "--strict", status=status), dropped > 0)

    def test_switches_of_one_app_give_no_runtime(self):
        simpleperf = self.with_a_run(Simpleperf(system_wide_collection="false"))
        simpleperf.add_tracing_data()
        for perf in simpleperf, self.with_a_run(Hiperf(command="hiperf record -d 1 ls")):
            self.assertIn("only while some tasks ran", self.said("rt", perf, status=2))

    def test_hiperf(self):
        perf = Hiperf(fields=FIELDS, command="hiperf record -a -d 1")
        clock = perf.event("sw-cpu-clock", SOFTWARE, 0)
        perf.add(3, lambda: perf.numbers(4, 301, 301) + b"motor\0")
        perf.add(0x7FFFFFFF, lambda: bytes(16))
        perf.sample(MS, clock, MOTOR)
        self.assertEqual(self.total("counts", perf, "comm", "count", "--strict"), {"motor": 1})

    def test_off_cpu_totals_are_left_out(self):
        perf = self.with_a_run(Perf())
        event = perf.event("offcpu-time", SOFTWARE, BPF_OUTPUT)
        for i in range(2):
            perf.sample(OFF_CPU_TOTALS_TIME + i, event, SHELL, period=5 * MS)
        self.assertEqual(self.total("rt", perf, "comm", "runtime_ns", "--strict"), {"motor": 3 * MS})
        self.assertIn("left out 2 totals that --off-cpu wrote", self.said("rt", perf))

    def test_off_cpu_sample_is_the_sleepers(self):
        perf = Perf()
        event = perf.event("offcpu-time", SOFTWARE, BPF_OUTPUT, fields=perf.fields | RAW)
        perf.sample(900 * MS, event, SHELL, data=lambda: perf.numbers(4, 300, 301) + perf.numbers(8, 700 * MS, 0))
        self.assertEqual(self.total("counts", perf, "pid", "period"), {301: 700 * MS})
