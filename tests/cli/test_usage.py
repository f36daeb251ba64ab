"""Help, mistyped names, and the ways to name one trace or several."""
import json
import re
import shlex

from support import FIXTURES, Case
from tablecase import TableCase
from tracegen import MS, Trace

MIXED = FIXTURES / "arm64/mixed.dat"
# Each table's keys, default keys, default values, further values, and the key of --wide.
TABLES = {
    "locks": ("tree owner mode fs block cpu pid comm blocker_pid blocker_comm", "tree",
              "wait_ns hold_ns acquires wait_max_ns hold_max_ns", "", "tree"),
    "rt": ("cpu class prio pid comm freq_khz", "cpu class prio pid comm", "runtime_ns runs runtime_max_ns unknown_ns",
           "", "comm"),
    "freq": ("cpu freq_khz state idle_state", "cpu freq_khz", "residency_ns residency_pct", "transitions mean_khz",
             "freq_khz"),
    "wakeups": ("cpu class prio pid comm", "class prio pid comm", "wakeups latency_mean_ns latency_max_ns", "", "comm"),
    "io": ("dev op size_bytes pid comm", "dev op", "requests bytes service_ns service_max_ns", "", "op"),
    "spans": ("name source cpu pid comm", "name", "calls span_ns self_ns span_mean_ns span_max_ns", "", "name"),
    "counts": ("event cpu pid comm", "event", "count", "period", "event"),
    "contention": ("type lock cpu pid comm", "type", "waits wait_ns wait_max_ns", "", "type")}
STRETCHES = {"locks": "hold", "rt": "runtime", "freq": "residency", "wakeups": "latency", "io": "service",
             "spans": "span",
             "contention": "wait"}


def trace_for(table):
    return FIXTURES / "odd/contention.dat" if table == "contention" else MIXED


class Names(Case):
    def test_default_columns(self):
        for table, (_, keys, values, _, _) in TABLES.items():
            self.assertEqual(list(self.rows(table, trace_for(table))[0]),
                             f"start_ns length_ns lost_ns {keys} {values}".split())

    def test_wide_defaults_to_one_key_and_the_first_value(self):
        for table, (_, _, values, _, key) in TABLES.items():
            with self.subTest(table):
                self.assertEqual(self.ftally(table, "--wide", trace_for(table)).out,
                                 self.ftally(table, "--wide", "--by", key, "--values", values.split()[0],
                                             trace_for(table)).out)

    def test_every_table_has_the_statistics_and_both_views(self):
        for table, stretch in STRETCHES.items():
            with self.subTest(table):
                options = table, trace_for(table), "--values"
                (row,) = self.rows(*options, ",".join(f"{stretch}_{each}" for each in ("min", "p50", "p99", "max")),
                                   "--total", "--by", "none")
                ranks = list(row.values())[3:]
                self.assertEqual(ranks, sorted(ranks))
                (worst,) = self.rows(*options, stretch, "--worst", 1)
                self.assertEqual(list(worst), ["start_ns", "duration_ns", *(
                    key for key in TABLES[table][0].split() if not (stretch == "hold" and key.startswith("blocker")))])
                (worst,) = self.rows(*options, stretch, "--worst", 1, "--by", "none")
                self.assertEqual(worst["duration_ns"], ranks[-1])
                bins = [tuple(row.values()) for row in self.rows(table, trace_for(table), "--histogram", stretch)]
                self.assertTrue(bins[0][0] <= ranks[0] < bins[0][1] and bins[-1][0] <= ranks[-1] < bins[-1][1], bins)

    def test_help_names_the_keys_and_values_and_has_two_examples_that_work(self):
        for table, (keys, _, values, more, _) in TABLES.items():
            with self.subTest(table):
                text = self.ftally(table, "--help").out
                for name in f"{keys} {values} {more}".split():
                    self.assertRegex(text, rf"\b{name}\b")
                examples = re.findall(rf"^ +(?:\$ )?ftally ({table}\b.*)", text.partition("xamples")[2], re.M)
                self.assertEqual(len(examples), 2)
                self.write("trace.dat", trace_for(table).read_bytes())
                for example in examples:
                    self.ftally(*shlex.split(example), cwd=self.tmp)

    def test_the_general_help_lists_the_commands(self):
        for name in *TABLES, "info":
            self.assertRegex(self.ftally("--help").out, rf"(?m)^ +{name} ")
        self.assertRegex(self.ftally("--version").out, r"^ftally \d+\.\d+")
        self.refused(saying="locks")

    def test_a_mistyped_name_gets_the_valid_ones(self):
        self.refused("lokcs", saying=["lokcs", *TABLES, "info"])
        self.refused("rt", "--totl", MIXED, saying="--totl")
        self.refused("rt", MIXED, "--by", saying="--by")
        for table, (keys, _, values, more, _) in TABLES.items():
            self.refused(table, "--by", "colour", MIXED, saying=["colour", *keys.split()])
            self.refused(table, "--values", "speed", MIXED,
                         saying=["speed", values.split()[0].removesuffix("_ns"), *more.split()])

    def test_bad_lists_of_columns(self):
        for option, text in [("--by", ""), ("--by", "cpu,cpu"), ("--by", "none,cpu"), ("--values", ""),
                             ("--values", "acquires_max"),
                             ("--values", "acquires_ns"), ("--values", "wait_p"), ("--values", "wait_p101"),
                             ("--values", "wait,wait_ns")]:
            with self.subTest(text):
                self.ftally("locks", option, text, MIXED, status=2)

    def test_an_option_of_another_table(self):
        for table, option in (("rt", "--classic"), ("locks", "--all"), ("io", "--bridge-gaps"),
                              ("freq", "--follow-forks")):
            self.refused(table, option, MIXED, saying=option)


class Traces(TableCase):
    command = "counts"

    def setUp(self):
        super().setUp()
        self.window(110 * MS, 150 * MS)
        other = Trace()
        other.tick(730 * MS)
        other.frequency(735 * MS, 0, 1000)
        other.save(self.tmp / "-b, c.bin", version=6)

    def test_the_ways_to_name_a_trace(self):
        expected = [(100 * MS, 40 * MS, 0, "softirq_raise", 2)]
        for arguments in [], ["trace.dat"], ["-i", "trace.dat"], ["trace.dat", "-I", "100ms"]:
            self.assertEqual(self.table(*arguments), expected)
        self.assertEqual(self.ftally("-", input=self.trace.encode(compression="zstd")).out, self.ftally().out)
        self.assertEqual(len(self.table("--", "-b, c.bin")), 2)

    def test_each_trace_has_its_name_and_its_own_window(self):
        self.assertEqual(self.ftally("--total", "--by", "none", "trace.dat", "./-b, c.bin").out,
                         'trace,start_ns,length_ns,lost_ns,count\n'
                         'trace.dat,110000000,40000000,0,2\n"./-b, c.bin",730000000,5000000,0,2\n')
        self.assertEqual([row[:2] for row in self.table("--relative", "--by", "none", "-i", "trace.dat", "-i",
                                                        "-b, c.bin")],
                         [("trace.dat", 0), ("'-b, c.bin", 0)])

    def test_by_trace(self):
        self.assertEqual(self.header("--by", "trace,cpu"), "trace,start_ns,length_ns,lost_ns,cpu,count")
        self.assertEqual(self.table("--by", "trace"), [("trace.dat", 100 * MS, 40 * MS, 0, 2)])

    def test_wide_tables_share_their_columns(self):
        self.assertEqual(self.header("--wide", "trace.dat", "./-b, c.bin"),
                         "trace,start_ns,length_ns,lost_ns,cpu_frequency,softirq_raise")
        self.assertEqual([row[4:] for row in self.table("--wide", "trace.dat", "./-b, c.bin")], [(0, 2), (1, 1)])

    def test_an_unusable_trace_among_several_gives_exit_status_3(self):
        for view in [], ["--wide"]:
            done = self.ftally(*view, "--format", "json", "absent.dat", "trace.dat", self.write("empty.dat", ""),
                               status=3)
            self.assertEqual([row["trace"] for row in json.loads(done.out)], ["trace.dat"])
            self.assertRegex(done.err, r"absent\.dat.*\n.*empty\.dat")
        self.refused("absent.dat", "empty.dat", saying=["absent.dat", "empty.dat"])
