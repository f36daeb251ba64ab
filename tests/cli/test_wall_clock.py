"""--wall-clock, and dates for --from and --to."""
from calendar import timegm

from foreign_formats import busy_machine
from support import WITHOUT
from tablecase import MOTOR, TableCase
from tracegen import IDLE, MS, S, Trace, ctf, perfetto

# The date at which the trace's clock shows 0.
BOOT = timegm((2024, 2, 29, 23, 59, 58)) * S


class WallClock(TableCase):
    def setUp(self):
        super().setUp()
        self.trace = Trace(date_us=BOOT // 1000)
        self.add_run()

    def add_run(self):
        self.trace.switch(S, IDLE, MOTOR)
        self.trace.switch(3 * S, MOTOR, IDLE)

    def test_each_row_gets_its_date_first(self):
        for args in [], ["--relative"], ["--unit", "ms"]:
            self.assertEqual([row[0] for row in self.table("rt", "-I", "1s", "--wall-clock", *args)],
                             ["2024-02-29T23:59:59.000000000Z", "2024-03-01T00:00:00.000000000Z"])
        self.assertTrue(self.header("rt", "--wall-clock").startswith("time,start_ns,"))
        self.assertEqual(self.table("explain", "--pid", MOTOR.pid, "--format", "csv", "--wall-clock")[0][0],
                         "2024-02-29T23:59:59.000000000Z")

    def test_a_window_takes_dates_in_any_zone(self):
        for start in "2024-02-29T23:59:59.75Z", "2024-03-01T01:59:59.750+02:00", "2024-02-29T18:29:59.75-05:30":
            [row] = self.rows("rt", "--total", "--from", start, "--to", "2024-03-01T00:00:00Z")
            self.assertEqual(row["runtime_ns"], 250 * MS)

    def test_a_date_outside_gets_the_range_in_dates(self):
        self.refused("rt", "--from", "2024-03-02T00:00Z", saying="from 2024-02-29T23:59:59.000000000Z to 2024-03-01T")

    def test_a_date_that_does_not_exist_is_refused(self):
        self.refused("rt", "--from", "2023-02-29T10:00:00Z", saying="2023-02-29T10:00:00Z")

    def test_a_recording_with_no_date_says_which_have_one(self):
        self.trace = Trace()
        self.add_run()
        self.refused("rt", "--wall-clock", saying="trace-cmd record --date")
        self.refused("rt", "--from", "2024-03-01T00:00:00Z", saying="trace-cmd record --date")

    def test_perfetto_follows_a_date_that_is_set(self):
        self.trace = Trace()
        self.add_run()
        snapshots = [[(6, [(1, [(1, 6), (2, time)]), (1, [(1, 1), (2, date)])])]
                     for time, date in ((S, BOOT + S), (2 * S, BOOT + 3602 * S))]
        path = self.write("t.pftrace", perfetto.encode(snapshots + perfetto.packets(self.trace)))
        for trace in path, "again.pftrace":
            self.assertEqual([row[0] for row in self.table("rt", trace, "-I", "1s", "--wall-clock")],
                             ["2024-02-29T23:59:59.000000000Z", "2024-03-01T01:00:00.000000000Z"])
            self.ftally("export", path, "-o", "again.pftrace")

    def test_lttng_has_its_offset(self):
        if "babeltrace2" in WITHOUT:
            self.skipTest("built without babeltrace2")
        ctf.save(ctf.lttng(busy_machine(1), offset=BOOT), self.tmp / "lttng")
        self.assertRegex(self.table("rt", "lttng", "--total", "--wall-clock")[0][0], r"^2024-0(2-29T23:59|3-01T00:0)")
