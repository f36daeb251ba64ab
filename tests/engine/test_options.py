"""The options that all tables share, shown on a few btrfs waits."""
import math
import random

from tablecase import FLUSHER, READER, WRITER, TableCase
from tracegen import MS, S, Task


class Waits(TableCase):
    """From 10.05 s to 10.45 s, with nothing in the bucket at 10.3 s."""
    command = "locks"

    def setUp(self):
        super().setUp()
        self.window(10_050 * MS, 10_450 * MS)
        self.wait(10_060, 10_070, WRITER, owner=1)
        self.wait(10_080, 10_130, READER, owner=2, cpu=1)
        self.wait(10_210, 10_230, READER, owner=2, cpu=2)
        self.wait(10_410, 10_415, FLUSHER, owner=5, cpu=10)

    def wait(self, start_ms, end_ms, task, **lock):
        self.trace.lock(end_ms * MS, task, wait=(end_ms - start_ms) * MS, **lock)
        self.trace.unlock(end_ms * MS + 100, task, **lock)

    def in_ms(self, *options):
        """Start, length and the wait of each bucket."""
        return [(start // MS, length // MS, wait // MS)
                for start, length, _, wait in self.table("--by", "none", "--values", "wait", *options)]


class Buckets(Waits):
    def test_buckets_start_at_multiples_of_the_interval(self):
        self.assertEqual(self.in_ms(), [(10_000, 50, 30), (10_100, 100, 30), (10_200, 100, 20), (10_400, 50, 5)])
        for spelling in (["-I", "0.3s"], ["--interval", "300000us"], ["--interval=300000µs"], ["-I0.005min"],
                         ["-I", "300000000ns"]):
            self.assertEqual(self.in_ms(*spelling), [(9_900, 150, 60), (10_200, 250, 25)])

    def test_bad_intervals(self):
        for text, saying in (("100", "unit"), ("0ms", "--interval"), ("-5ms", "-5ms"), ("1fortnight", "1fortnight"),
                             ("0.5ns", "0.5ns")):
            self.refused("-I", text, saying=saying)

    def test_a_stretch_that_ends_on_a_boundary_counts_in_the_next_bucket(self):
        self.wait(10_290, 10_300, WRITER, owner=7)
        self.assertEqual(self.table("--where", "tree=other", "--by", "none", "--values", "wait,acquires,wait_max"), [
            (10_200 * MS, 100 * MS, 0, 10 * MS, 0, None), (10_300 * MS, 100 * MS, 0, 0, 1, 10 * MS)])

    def test_relative(self):
        self.assertEqual([row[0] for row in self.in_ms("--relative")], [0, 100, 200, 400])
        self.assertEqual([row[0] for row in self.in_ms("--relative", "--from", "10.22")], [0, 200])

    def test_a_relative_worst_list_lines_up_with_the_buckets(self):
        self.assertEqual(self.table("--relative", "--worst", "1", "--by", "none"), [(80 * MS, 50 * MS)])

    def test_a_second_list_of_keys_or_values_is_refused(self):
        self.refused("--by", "cpu", "--by", "pid", saying="cpu,pid")
        self.refused("--values", "wait", "--values", "hold", saying="wait,hold")

    def test_relative_counts_from_the_first_record_though_a_wait_began_earlier(self):
        self.wait(9_990, 10_051, WRITER, block=1)
        self.assertEqual([row[0] for row in self.in_ms("--relative")], [-100, 0, 100, 200, 400])

    def test_keys_are_ordered_empty_first_numbers_by_value_and_text_by_bytes(self):
        for pid, name in enumerate(["b", "B", "a b", "a", "é", "a10", "a9"], 500):
            self.wait(10_310, 10_311, Task(pid, name), owner=[0, 1000, 256][pid % 3], cpu=[9, 10][pid % 2])

        def order(key):
            return [row[3] for row in self.table("--by", key, "--values", "wait") if row[0] == 10_300 * MS]
        self.assertEqual(order("comm"), ["B", "a", "a b", "a10", "a9", "b", "é"])
        self.assertEqual(order("cpu"), [9, 10])
        self.assertEqual(order("owner"), [None, 256, 1000])


class Columns(Waits):
    def test_total_is_a_top_list(self):
        self.assertEqual(self.table("--total", "--values", "wait,acquires"), [
            (10_050 * MS, 400 * MS, 0, *row)
            for row in [("extent", 70 * MS, 2), ("root", 10 * MS, 1), ("subvol", 5 * MS, 1)]])

    def test_sort(self):
        def order(*options):
            return [row[3] for row in self.table("--total", "--by", "comm", *options)]
        self.wait(10_301, 10_302, FLUSHER)
        self.wait(10_303, 10_304, FLUSHER)
        self.assertEqual(order(), ["reader", "writer", "flusher"])
        self.assertEqual(order("--sort", "acquires"), ["flusher", "reader", "writer"])
        self.assertEqual(order("--sort", "hold_ns"), ["flusher", "reader", "writer"])
        self.assertEqual(order("--sort", "comm"), ["flusher", "reader", "writer"])
        self.refused("--total", "--sort", "speed", saying=["speed", "acquires"])

    def test_columns_come_in_the_order_given(self):
        self.assertEqual(self.header("--by", "pid,tree", "--values", "acquires,hold_max_ns,wait"),
                         "start_ns,length_ns,lost_ns,pid,tree,acquires,hold_max_ns,wait_ns")

    def test_every_statistic_of_a_stretch(self):
        self.assertEqual(self.total("tree", "wait,wait_pct,wait_max,wait_min,wait_mean", "--where", "tree=extent"),
                         {"extent": (70 * MS, "17.5000", 50 * MS, 20 * MS, 35 * MS)})

    def test_overlapping_stretches_pass_100_percent(self):
        self.wait(10_050, 10_449, WRITER, block=1)
        self.assertEqual(self.total("none", "wait_pct"), {(): "121.0000"})

    def test_units(self):
        self.trace.lock(10_440 * MS, WRITER, wait=1_234_567, owner=7)
        for unit, row in (("us", "10050000.0000,400000.0000,0.0000,1234.5670"),
                          ("ms", "10050.000000,400.000000,0.000000,1.234567"),
                          ("s", "10.050000000,0.400000000,0.000000000,0.001234567")):
            self.assertEqual(self.ftally("--total", "--by", "none", "--where", "tree=other", "--unit", unit,
                                         "--values", f"wait_{unit},acquires,wait_pct").out,
                             f"start_{unit},length_{unit},lost_{unit},wait_{unit},acquires,wait_pct\n{row},1,0.3090\n")
        self.refused("--unit", "min", saying=["min", "ms"])

    def test_percentiles_are_within_one_percent(self):
        chance, waits = random.Random(1), {}
        for pid, draw in enumerate([lambda: chance.lognormvariate(11, 2.5), lambda: chance.uniform(1, 300),
                                    lambda: chance.choice([1000] * 49 + [S])], 500):
            waits[pid] = sorted(max(1, min(int(draw()), 5 * S)) for _ in range(2003))
            for wait in waits[pid]:
                self.trace.lock(10_100 * MS + chance.randrange(S), Task(pid, "task"), wait=wait)
        shares = {"p1": 0.01, "p50": 0.5, "p90": 0.9, "p99": 0.99, "p99_9": 0.999}
        found = self.total("pid", ",".join(f"wait_{name}_ns" for name in shares), "--where", "comm=task")
        for pid, exact in waits.items():
            for share, estimate in zip(shares.values(), found[pid]):
                truth = exact[math.ceil(share * len(exact)) - 1]
                self.assertAlmostEqual(estimate, truth, delta=truth / 100, msg=(pid, share))

    def test_a_percentile_belongs_to_the_bucket_where_stretches_end(self):
        rows = self.table("--where", "cpu=1", "--by", "none", "--values", "wait,wait_p99")
        self.assertEqual([row[3:] for row in rows], [(20 * MS, None), (30 * MS, 50 * MS)])


class Filters(Waits):
    def cpus(self, *conditions):
        return sorted(self.total("cpu", "wait", *(part for condition in conditions for part in ("--where", condition))))

    def test_text(self):
        self.assertEqual(self.cpus("comm=reader"), [1, 2])
        self.assertEqual(self.cpus("comm=read"), [])
        self.assertEqual(self.cpus("comm=?r*r"), [0])
        self.assertEqual(self.cpus("tree!=e*"), [0, 10])

    def test_numbers(self):
        self.assertEqual(self.cpus("cpu=1"), [1])
        self.assertEqual(self.cpus("cpu=0-1,10"), [0, 1, 10])
        self.assertEqual(self.cpus("pid!=402-500"), [0])

    def test_equals_on_one_key_are_alternatives_and_all_else_holds_together(self):
        self.assertEqual(self.cpus("comm=writer", "comm=reader"), [0, 1, 2])
        self.assertEqual(self.cpus("comm=writer", "cpu=1-10", "comm=reader"), [1, 2])
        self.assertEqual(self.cpus("cpu!=0", "cpu!=1"), [2, 10])
        self.assertEqual(self.cpus("cpu=0-2", "cpu!=1"), [0, 2])

    def test_patterns_see_the_raw_name(self):
        self.wait(10_310, 10_311, Task(500, "=a\\b,c!=d"), cpu=5)
        self.assertEqual(self.cpus("comm==a\\b,c!=d"), [5])

    def test_an_unknown_key_is_not_any_number(self):
        self.wait(10_310, 10_311, WRITER, owner=0, cpu=5)
        self.assertEqual(self.cpus("owner=0-18446744073709551615", "cpu=5"), [])
        self.assertEqual(self.cpus("owner!=256", "cpu=5"), [5])

    def test_bad_conditions(self):
        for text, saying in ("comm", "comm"), ("colour=red", "blocker_comm"), ("cpu=one", "one"), ("pid=5-1", "5-1"):
            self.refused("--where", text, saying=saying)

    def test_longer_than_is_strict_and_judges_the_whole_stretch(self):
        self.assertEqual(self.in_ms("--longer-than", "20ms"), [(10_000, 50, 20), (10_100, 100, 30)])
        self.assertEqual(self.total("none", "wait,hold,wait_min", "--longer-than", "9ms"), {(): (80 * MS, 0, 10 * MS)})
        self.refused("--longer-than", "20", saying="unit")


class Window(Waits):
    def test_each_way_to_give_a_time(self):
        self.trace.marker(10_055 * MS, WRITER, "phase two is over, from the run before")
        self.trace.marker(10_120 * MS, WRITER, "now phase one begins")
        self.trace.marker(10_125 * MS, WRITER, "phase one again")
        self.trace.marker(10_220 * MS, READER, "phase two", cpu=1)
        self.trace.marker(10_300 * MS, READER, "phase two")
        for start, end in (("10.12", "10.220000000"), ("+70ms", "+0.17s"), ("-330ms", "-230ms"),
                           ("marker:phase one", "marker:phase two")):
            with self.subTest(start):
                self.assertEqual(self.in_ms("--from", start, "--to", end), [(10_100, 80, 10), (10_200, 20, 10)])
                self.assertEqual(self.in_ms("--from", start, "--to", end, "--total"), [(10_120, 100, 20)])

    def test_the_same_marker_at_both_ends(self):
        for time in 10_100, 10_220, 10_400:
            self.trace.marker(time * MS, WRITER, "lap")
        self.assertEqual(self.in_ms("--from", "marker:lap", "--to", "marker:lap", "--total"), [(10_100, 120, 40)])

    def test_sums_are_clipped_and_maxima_are_of_whole_stretches_that_end_inside(self):
        self.assertEqual(self.total("cpu", "wait,acquires,wait_max", "--from", "10.12", "--to", "10.22"),
                         {1: (10 * MS, 1, 50 * MS), 2: (10 * MS, 0, None)})

    def test_what_happens_at_the_very_end_belongs_to_the_last_bucket(self):
        self.wait(10_290, 10_300, WRITER, owner=7)
        self.assertEqual(self.table("--to", "10.3", "--where", "tree=other", "--values", "wait,acquires"),
                         [(10_200 * MS, 100 * MS, 0, "other", 10 * MS, 1)])

    def test_from_stops_the_window_from_reaching_back(self):
        self.wait(9_000, 10_051, WRITER, block=1)
        self.assertEqual(self.in_ms("--total"), [(9_000, 1450, 1136)])
        self.assertEqual(self.in_ms("--total", "--from", "+0s"), [(10_050, 400, 86)])

    def test_a_start_ns_may_be_pasted(self):
        self.assertEqual(self.in_ms("--total", "--from", "10200000000ns"), [(10_200, 250, 25)])
        self.refused("--from", "10200000000", saying="17250000000ns")

    def test_a_far_end_is_outside_and_not_too_many_buckets(self):
        self.refused("--to", "99999999", saying="outside the recording")

    def test_a_worst_list_warns_of_a_longer_stretch_that_passes_its_end(self):
        self.assert_warns("50.00 ms is not listed", "--worst", "1", "--to", "10.1")
        self.assertNotIn("not listed", self.ftally("--worst", "1", "--to", "10.22").err)
        self.assert_warns("20.00 ms is not listed", "--worst", "3", "--to", "10.22")

    def test_traces_are_chosen_by_the_arguments(self):
        self.refused("--where", "trace=a*", saying="as arguments")

    def test_longer_than_needs_a_stretch(self):
        self.refused("--values", "acquires", "--longer-than", "1ms", saying="--longer-than")

    def test_times_outside_the_recording(self):
        for options in (["--from", "3"], ["--from", "11"], ["--to", "10.46"], ["--to", "10"], ["--from", "+1s"],
                        ["--from", "-1s"],
                        ["--to", "+401ms"], ["--from", "marker:absent"], ["--to", "marker:absent"],
                        ["--from", "10.3", "--to", "10.2"],
                        ["--from", "soon"], ["--from", "+5"]):
            with self.subTest(options):
                self.refused(*options, saying=options[0])


class Views(Waits):
    def test_wide_has_every_bucket_and_a_column_for_each_key_value(self):
        self.assertEqual(self.ftally("--wide", "--relative").out,
                         "start_ns,length_ns,lost_ns,extent,root,subvol\n0,50000000,0,20000000,10000000,0\n"
                         "100000000,100000000,0,30000000,0,0\n200000000,100000000,0,20000000,0,0\n"
                         "300000000,100000000,0,0,0,0\n400000000,50000000,0,0,0,5000000\n")

    def test_wide_column_names(self):
        self.wait(10_310, 10_311, WRITER, owner=0)
        options = "--wide", "--where", "comm=writer", "--by", "owner,cpu", "--values", "acquires,wait_max"
        self.assertEqual(self.header(*options), "start_ns,length_ns,lost_ns,unknown/0:acquires,unknown/0:wait_max_ns,"
                                                "ROOT_TREE/0:acquires,ROOT_TREE/0:wait_max_ns")
        self.assertEqual(self.table(*options)[0][3:], (0, None, 1, 10 * MS))

    def test_wide_without_keys_or_as_a_total(self):
        self.assertEqual([row[3:] for row in self.table("--wide", "--by", "none")],
                         [(30 * MS,), (30 * MS,), (20 * MS,), (0,), (5 * MS,)])
        self.assertEqual(self.table("--wide", "--total"), [(10_050 * MS, 400 * MS, 0, 70 * MS, 10 * MS, 5 * MS)])

    def test_worst(self):
        def worst(*options):
            return [(row["start_ns"], row["duration_ns"], row["comm"]) for row in self.rows("--worst", *options)]
        self.assertEqual(worst(2), [(10_080 * MS, 50 * MS, "reader"), (10_210 * MS, 20 * MS, "reader")])
        self.assertEqual(worst(9, "--where", "tree!=extent"),
                         [(10_060 * MS, 10 * MS, "writer"), (10_410 * MS, 5 * MS, "flusher")])
        self.assertEqual(worst(1, "--from", "10.2"), [(10_210 * MS, 20 * MS, "reader")])
        self.assertEqual(worst(1, "--values", "hold_max", "--where", "cpu=10"), [(10_415 * MS, 100, "flusher")])
        self.refused("--worst", 0, saying="--worst")

    def test_worst_among_many(self):
        waits = random.Random(2).sample(range(100 * MS, S), 3000)
        for number, wait in enumerate(waits):
            self.trace.lock(10_100 * MS + number, WRITER, wait=wait)
        self.assertEqual([row[1] for row in self.table("--worst", 50)], sorted(waits, reverse=True)[:50])

    def test_histogram(self):
        for number, wait in enumerate([0, 1, 2, 3, 4, 7, 7, 8]):
            self.trace.lock(10_300 * MS + number, WRITER, wait=wait, owner=7)
        self.assertEqual([row for row in self.table("--histogram", "wait", "--where", "tree=other")],
                         [(0, 1, 1), (1, 2, 1), (2, 4, 2), (4, 8, 3), (8, 16, 1)])
        self.assertEqual(self.table("--histogram", "hold", "--by", "tree", "--where", "tree!=other"),
                         [("extent", 64, 128, 2), ("root", 64, 128, 1), ("subvol", 64, 128, 1)])
        self.refused("--histogram", "acquires", saying=["acquires", "wait", "hold"])

    def test_worst_and_histogram_combine_with_neither_wide_nor_total(self):
        for view in ["--worst", "3"], ["--histogram", "wait"]:
            for other in "--wide", "--total":
                self.refused(*view, other, saying=[view[0], other])
        self.refused("--worst", 3, "--histogram", "wait", saying=["--worst", "--histogram"])
