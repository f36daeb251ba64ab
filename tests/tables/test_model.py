"""Whole tables against the model in tests/lib/model/, on real recordings and on seeded random ones."""
import os
import random
from collections import Counter

from model import recording, tables, tally
from model.scenario import random_trace
from support import FIXTURES, Case
from tracegen import ENCODINGS, MS

SEEDS = int(os.environ.get("FTALLY_SEEDS", 4))  # of each kind of random trace
COUNTS = {"runs": "runtime", "wakeups": "latency", "waits": "wait"}
# The command, its keys and its values.
LOCKS = ("locks", "tree,owner,mode,fs,cpu,pid",
         "wait_ns,hold_ns,acquires,wait_max_ns,hold_max_ns,wait_min_ns,hold_mean_ns")
BLOCKERS = "locks", "block,pid,blocker_pid", "wait_ns,wait_max_ns"
RT = "rt --all", "cpu,class,prio,pid,comm", "runtime_ns,runs,runtime_max_ns,unknown_ns"
RT_BY_FREQUENCY = "rt --all", "cpu,pid,freq_khz", "runtime_ns,unknown_ns"
FREQ = "freq", "cpu,freq_khz", "residency_ns,transitions"
STATES = "freq", "cpu,freq_khz,state,idle_state", "residency_ns"
WAKEUPS = "wakeups --all", "cpu,class,prio,pid,comm", "wakeups,latency_ns,latency_mean_ns,latency_max_ns"
IO = "io", "dev,op,size_bytes,pid,comm", "requests,bytes,service_ns,service_max_ns"
SPANS = "spans", "name", "calls,span_ns,self_ns,span_mean_ns,span_max_ns"
EVENTS = "counts", "event,cpu,pid", "count"
CONTENTION = "contention", "pid", "waits,wait_ns,wait_max_ns"


class Model(Case):
    def assert_table(self, path, truth, table, interval=100 * MS, window=None, pair=(), longer_than=None):
        """INTERVAL is None for --total, and WINDOW gives --from and --to."""
        command, keys, values = table[0].split(), table[1].split(","), table[2].split(",")
        model = tables.rt_by_frequency if table == RT_BY_FREQUENCY else getattr(tables, command[0])
        facts = list(model(truth, pair) if pair else model(truth, window[1])
                     if window and table == LOCKS else model(truth))
        reach = [fact.start for fact in facts if command == ["locks"] and fact.measure == "wait"]
        buckets = tally.Buckets(*window or (min([truth.first, *reach]), truth.last), interval)
        if longer_than:
            command += ["--longer-than", f"{longer_than}ns"]
            facts = [fact for fact in facts
                     if fact.amount is not None or fact.measure == "unknown" or fact.end - fact.start > longer_than]
        expected = tally.rows(facts, truth.gaps, buckets, keys, values, COUNTS)
        command += ["--by", table[1], "--values", table[2], *(["-I", f"{interval}ns"] if interval else ["--total"])]
        for flag, time in zip(["--from", "--to"], window or ()):
            command += [flag, "%d.%09d" % divmod(time, 10**9)]
        command += ["--pair", ",".join(pair)] * bool(pair)
        with self.subTest(" ".join(command), trace=path.name):
            rows = [tuple(row.values()) for row in self.rows(*command, path)]
            found = {row[:-len(values)]: row[-len(values):] for row in rows}
            self.assertTrue(expected or window)
            wrong = [f"{key}: {found.get(key)}, not {expected.get(key)}" for key in {**found, **expected}
                     if found.get(key) != expected.get(key)]
            if wrong:
                self.fail("\n".join([f"{len(wrong)} rows differ", *wrong[:4]]))
            self.assertEqual(len(rows), len(expected))

    def assert_fixture(self, name, *wanted, **options):
        for table in wanted:
            self.assert_table(FIXTURES / name, recording.from_file(FIXTURES / name), table, **options)

    def random_traces(self, losses):
        for seed in range(SEEDS):
            trace = random_trace(seed + 100 * losses, losses=losses)
            path = trace.save(self.tmp / f"seed-{seed + 100 * losses}.dat",
                              **ENCODINGS[(seed + losses) % len(ENCODINGS)])
            yield random.Random(seed), path, recording.from_trace(trace)

    def test_arm64(self):
        self.assert_fixture("arm64/mixed.dat", LOCKS, BLOCKERS, RT, FREQ, STATES, WAKEUPS, IO, SPANS, EVENTS)

    def test_32_bit_and_big_endian(self):
        self.assert_fixture("armhf/mixed.dat", LOCKS, RT, STATES, WAKEUPS, IO, SPANS, interval=None)
        self.assert_fixture("s390x/mixed.dat", LOCKS, RT, WAKEUPS, IO, SPANS, interval=333 * MS)

    def test_lost_events(self):
        for name in "odd/lossy.dat", "odd/wrapped.dat", "odd/filled.dat":
            self.assert_fixture(name, LOCKS, RT, EVENTS)
        self.assert_fixture("odd/lossy.dat", FREQ, STATES, WAKEUPS)

    def test_odd_recordings(self):
        self.assert_fixture("odd/hotplug.dat", RT, FREQ, STATES)
        self.assert_fixture("odd/instances.dat", LOCKS, RT, FREQ)
        self.assert_fixture("odd/midflight.dat", LOCKS, RT)
        self.assert_fixture("odd/missing-unlocks.dat", LOCKS)
        self.assert_fixture("odd/date.dat", RT)

    def test_contention_and_a_kprobe_pair(self):
        self.assert_fixture("odd/contention.dat", CONTENTION)
        self.assert_fixture("odd/contention.dat", ("spans", "name,pid", SPANS[2]), pair=("sync_in", "sync_out"))

    def test_function_graph(self):
        self.assert_fixture("odd/funcgraph.dat", ("spans", "name,pid", SPANS[2]))

    def test_random_traces(self):
        for chance, path, truth in self.random_traces(losses=0):
            for table in LOCKS, BLOCKERS, RT, RT_BY_FREQUENCY, FREQ, STATES, WAKEUPS, IO, SPANS, EVENTS, CONTENTION:
                self.assert_table(path, truth, table,
                                  chance.choice([None, 2 * MS, 10 * MS, chance.randrange(MS, 300 * MS)]))

    def test_random_traces_with_gaps(self):
        for chance, path, truth in self.random_traces(losses=6):
            for table in LOCKS, BLOCKERS, RT, RT_BY_FREQUENCY, FREQ, STATES, WAKEUPS, IO, SPANS, EVENTS, CONTENTION:
                self.assert_table(path, truth, table,
                                  chance.choice([None, 2 * MS, 10 * MS, chance.randrange(MS, 300 * MS)]))

    def test_random_windows(self):
        for chance, path, truth in self.random_traces(losses=2):
            for table in LOCKS, RT, RT_BY_FREQUENCY, FREQ, STATES, WAKEUPS, IO, SPANS, EVENTS:
                window = sorted(chance.choice([record.time, record.time + 1])
                                for record in chance.sample(truth.records[:-1], 2))
                self.assert_table(path, truth, table, chance.choice([None, 10 * MS]), window)

    def test_only_long_stretches(self):
        for chance, path, truth in self.random_traces(losses=1):
            for table in LOCKS, RT, WAKEUPS, IO, CONTENTION:
                self.assert_table(path, truth, table, longer_than=chance.randint(1, 9) * MS)

    def test_buckets_add_up_to_the_total(self):
        sums = {"locks": "wait,hold,acquires", "rt": "runtime,runs,unknown", "freq": "residency,transitions",
                "wakeups": "wakeups,latency", "io": "requests,bytes,service", "spans": "calls,span,self",
                "counts": "count",
                "contention": "waits,wait"}
        for chance, path, _ in self.random_traces(losses=3):
            for table, values in sums.items():
                def summed(*options):
                    total = Counter()
                    for row in self.rows(table, "--values", values, *options, path):
                        cells = list(row.items())[3:]
                        split = -len(values.split(","))
                        total.update({(*cells[:split], name): number for name, number in cells[split:] if number})
                    return total
                with self.subTest(table, trace=path.name):
                    total = summed("--total")
                    self.assertTrue(total)
                    self.assertEqual(summed("-I", f"{chance.randrange(3 * MS, 200 * MS)}ns"), total)

    def test_each_cpu_fills_each_bucket(self):
        for chance, path, truth in self.random_traces(losses=4):
            interval = chance.randrange(MS, 200 * MS)
            lengths = dict(tally.Buckets(truth.first, truth.last, interval).split(truth.first, truth.last))
            for command in (["rt", "--all"], ["rt", "--all", "--by", "cpu,freq_khz"], ["freq"],
                            ["freq", "--by", "cpu,state"]):
                filled = Counter()
                for row in self.rows(*command, "-I", f"{interval}ns", path):
                    self.assertEqual(row["length_ns"], lengths[row["start_ns"]])
                    filled[row["start_ns"], row["cpu"]] += sum(row.get(name, 0)
                                                               for name in ("runtime_ns", "unknown_ns", "residency_ns"))
                self.assertEqual(filled, {(start, cpu): length for start, length in lengths.items()
                                          for cpu in truth.cpus})
