"""The traps in fixtures/small. Each value follows from the few lines of its file."""
from support import FIXTURES
from text_support import MS, TextCase


def small(name):
    return FIXTURES / "small" / f"{name}.txt"


class Traps(TextCase):
    def by_bucket(self, table, name, *columns):
        return [tuple(row[column] for column in columns) for row in self.rows(table, small(name))]

    def residency(self, name):
        return self.total("freq", small(name), "cpu,freq_khz", "residency_ns")

    def test_names_that_look_like_fields(self):
        self.assertEqual(self.total("rt", small("awkward-names"), "pid,comm", "runtime_ns"),
                         {(11, "Web Content"): 10 * MS, (12, "a [1]"): 20 * MS,
                          (13, "pid=1 pid=2"): 30 * MS, (14, "'-rf @x"): 10 * MS})

    def test_cpu_that_goes_offline_is_no_load(self):
        self.assertEqual(self.total("rt", small("cpu-goes-offline"), "cpu", "runtime_ns,unknown_ns"),
                         {1: (0, 130 * MS)})

    def test_markers_give_a_frequency_that_never_changes(self):
        self.assertEqual(self.residency("fixed-governor"),
                         {(0, 1400000): 150 * MS, (1, None): 1 * MS, (1, 2000000): 149 * MS})

    def test_each_marker_holds_until_the_next(self):
        self.assertEqual(self.residency("frequency-sampled"), {(0, 1400000): 40 * MS, (0, 800000): 60 * MS})

    def test_stale_marker_does_not_undo_a_change(self):
        self.assertEqual(self.residency("stale-marker"), {(0, None): 100 * MS, (1, 1800000): 100 * MS})

    def test_limits_are_not_changes(self):
        self.assertEqual(self.residency("limits-are-not-changes"),
                         {(0, 600000): 200 * MS, (4, None): 20 * MS, (4, 2400000): 180 * MS})

    def test_loss_in_the_middle(self):
        self.assertEqual(self.residency("lost-in-the-middle"),
                         {(0, 600000): 30 * MS, (0, None): 160 * MS, (0, 1200000): 10 * MS, (1, None): 200 * MS})
        self.assertEqual(self.total("rt", small("lost-in-the-middle"), "cpu", "runtime_ns,unknown_ns"),
                         {0: (0, 200 * MS), 1: (40 * MS, 130 * MS)})

    def test_hold_across_a_gap_is_dropped_and_one_that_touches_it_is_not(self):
        self.assertEqual(self.by_bucket("locks", "hold-across-a-gap", "lost_ns", "tree", "hold_ns", "acquires"),
                         [(80 * MS, "subvol", 0, 1), (100 * MS, None, None, None),
                          (50 * MS, "extent", 50 * MS, 1), (0, "extent", 0, 0)])

    def test_new_block_and_stuck_reader(self):
        self.assertEqual(self.total("locks", small("hold-new-block-and-stuck"), "tree", "wait_ns,hold_ns,acquires"),
                         {"other": (1000, 0, 1), "extent": (0, 20 * MS, 0), "subvol": (0, (70 + 190) * MS, 2)})

    def test_wait_on_another_clock_ends_at_its_record(self):
        self.assertEqual(self.by_bucket("locks", "wait-on-another-clock", "start_ns", "wait_ns", "hold_ns"),
                         [(50_000 * MS, 20 * MS, 0), (50_100 * MS, 20 * MS, 10 * MS)])

    def test_wait_over_two_buckets(self):
        self.assertEqual(self.by_bucket("locks", "wait-over-two-buckets", "start_ns", "wait_ns", "wait_max_ns"),
                         [(0, 99_999_900, None), (100 * MS, 100 * MS, 199_999_900)])

    def test_wait_with_no_start(self):
        self.assertEqual(self.total("locks", small("wait-with-no-start"), "tree", "wait_ns,hold_ns,acquires"),
                         {"subvol": (0, 30 * MS, 1)})

    def test_unseen_change_of_priority_counts_at_the_higher(self):
        self.assertEqual(self.total("rt", small("priority-changes-unseen"), "prio,comm", "runtime_ns"),
                         {(50, "logger"): 20 * MS})

    def test_priority_inheritance(self):
        self.assertEqual(self.total("rt", small("priority-inheritance"), "class,prio,comm", "runtime_ns"),
                         {("boosted", 80, "logger"): 30 * MS, ("rt", 80, "motor"): 21 * MS})

    def test_runs_open_at_both_ends(self):
        self.assertEqual(self.total("rt", small("run-open-at-both-ends"), "cpu", "runtime_ns,unknown_ns"),
                         {0: (40 * MS, 0), 1: (70 * MS, 0), 2: (0, 220 * MS)})

    def test_run_over_four_buckets(self):
        self.assertEqual(self.by_bucket("rt", "run-over-four-buckets", "runtime_ns", "runs"),
                         [(50 * MS, 0), (100 * MS, 0), (100 * MS, 0), (50 * MS, 1)])

    def test_seven_flag_columns(self):
        self.assertEqual(self.total("rt", small("seven-flag-columns"), "comm", "runtime_ns"), {"motor": 20 * MS})

    def test_short_switch_form(self):
        self.assertEqual(self.total("rt", small("short-switch-form"), "class,pid,comm", "runtime_ns"),
                         {("rt", 77, "irq/53-mmc:0"): 10 * MS, ("deadline", 60, "sugov:0"): 30 * MS})
