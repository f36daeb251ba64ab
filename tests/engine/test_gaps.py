"""Lost events: where a gap lies, whom it concerns, and how it shows."""
from tablecase import MOTOR, WRITER, TableCase
from tracegen import ENCODINGS, IDLE, MS


class Gaps(TableCase):
    def lost(self, table="counts"):
        """Milliseconds, by the bucket's start."""
        return {row[0] // MS: row[2] / MS for row in self.table(table, "--wide") if row[2]}

    def test_from_the_last_record_before_to_the_first_after(self):
        self.window(10 * MS, 900 * MS)
        self.gap(170 * MS, 320 * MS, cpu=1)
        for self.encoding in ENCODINGS:
            self.assertEqual(self.lost(), {100: 30, 200: 100, 300: 20})

    def test_a_buffer_that_wrapped_lost_all_before_its_first_record(self):
        self.window(10 * MS, 900 * MS)
        self.trace.lose(0, cpu=1, count=500)
        self.trace.stats(1, overrun=500)
        self.trace.tick(130 * MS, cpu=1)
        self.assertEqual(self.lost(), {0: 90, 100: 30})

    def test_a_buffer_that_filled_lost_all_after_its_last_record(self):
        self.window(10 * MS, 250 * MS)
        self.trace.tick(130 * MS, cpu=1)
        self.trace.stats(1, dropped=3)
        for self.encoding in dict(version=6), dict(version=7):
            self.assertEqual(self.lost(), {100: 70, 200: 50})

    def test_a_flag_on_an_empty_last_page(self):
        self.window(10 * MS, 250 * MS)
        self.trace.tick(130 * MS, cpu=1)
        self.trace.lose(140 * MS, cpu=1)
        self.assertEqual(self.lost(), {100: 70, 200: 50})

    def test_overlapping_gaps_count_once(self):
        self.gap(10 * MS, 50 * MS, cpu=0)
        self.gap(20 * MS, 30 * MS, cpu=1)
        self.gap(40 * MS, 70 * MS, cpu=2)
        self.gap(80 * MS, 85 * MS, cpu=3)
        self.assertEqual(self.lost(), {0: 65})

    def test_a_bucket_with_lost_time_and_nothing_else_has_an_empty_row(self):
        self.gap(90 * MS, 210 * MS)
        self.trace.tick(450 * MS)
        self.assertEqual(self.ftally("counts").out.splitlines()[1:], [
            "0,10000000,10000000,softirq_raise,1", "100000000,100000000,100000000,,",
            "200000000,100000000,10000000,softirq_raise,1", "400000000,50000000,0,softirq_raise,1"])

    def test_lost_time_is_clipped_to_the_window(self):
        self.gap(100, 900)
        self.assertEqual(self.table("counts", "--total", "--from", "+200ns", "--to", "-100ns"),
                         [(300, 500, 500, None, None)])

    def test_a_warning_and_with_strict_exit_status_3(self):
        self.window(10, 2000)
        self.assertEqual(self.ftally("counts", "--strict").err, "")
        self.gap(100, 900)
        lenient, strict = self.ftally("counts"), self.ftally("counts", "--strict", status=3)
        self.assertIn("lost", lenient.err)
        self.assertEqual(strict.out, lenient.out)

    def instances(self):
        scheduler, files = self.trace.instance("sched"), self.trace.instance("fs")
        scheduler.switch(10 * MS, IDLE, MOTOR)
        scheduler.switch(90 * MS, MOTOR, IDLE)
        self.trace.frequency(10 * MS, 0, 408000)
        self.trace.tick(40 * MS)
        files.tick(20 * MS)
        files.lock(50 * MS, WRITER)
        return files

    def test_a_gap_concerns_only_the_tables_whose_events_its_instance_holds(self):
        self.instances().lose(30 * MS)
        for self.encoding in dict(version=6), dict(compression="zstd"):
            self.assertEqual({table: self.lost(table) for table in ("locks", "counts", "rt", "freq")},
                             {"locks": {0: 30}, "counts": {0: 30}, "rt": {}, "freq": {}})
        self.assertEqual(self.table("rt", "--strict", "--by", "none", "--values", "runtime,unknown"),
                         [(0, 80 * MS, 0, 80 * MS, 0)])
        self.ftally("locks", "--strict", status=3)

    def test_statistics_belong_to_their_instance(self):
        self.instances().stats(0, dropped=9)
        for self.encoding in dict(version=6), dict(version=7):
            self.assertEqual((self.lost("locks"), self.lost("rt")), ({0: 40}, {}))

    def test_a_buffer_that_dropped_everything(self):
        self.trace.cpus = 2
        self.window(10 * MS, 50 * MS)
        self.trace.stats(1, dropped=3)
        for self.encoding in dict(version=6), dict(version=7):
            self.assertEqual(self.lost(), {0: 40})
