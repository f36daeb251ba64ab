"""--length, which ends the window a fixed time after its start."""
from tablecase import WRITER, TableCase
from tracegen import MS


class Length(TableCase):
    command = "locks"

    def setUp(self):
        super().setUp()
        self.window(1000 * MS, 2000 * MS)
        self.trace.lock(1100 * MS, WRITER, wait=300 * MS)
        self.trace.marker(1400 * MS, WRITER, "warm")
        self.trace.lock(1700 * MS, WRITER, wait=200 * MS, block=8192)

    def in_ms(self, *options):
        (start, length, _, wait), = self.table("--total", "--by", "none", "--values", "wait", *options)
        return start // MS, length // MS, wait // MS

    def test_it_counts_from_any_kind_of_start(self):
        for start in ("1.4", "+400ms", "-600ms", "marker:warm"):
            self.assertEqual(self.in_ms("--from", start, "--length", "150ms"), (1400, 150, 50))
            self.assertEqual(self.in_ms("--length", "150ms", "--from", start), (1400, 150, 50))

    def test_a_wait_from_before_the_first_record_does_not_lengthen_it(self):
        self.assertEqual(self.in_ms("--length", "600ms"), (1000, 600, 200))

    def test_it_may_reach_the_last_record_and_no_further(self):
        self.assertEqual(self.in_ms("--length", "1s"), (1000, 1000, 300))
        self.refused("--from", "marker:warm", "--length", "601ms", saying=["--length 601ms", "600"])

    def test_misuse(self):
        self.refused("--length", "1s", "--to", "1.5", saying=["--to", "--length"])
        self.refused("--to", "1.5", "--length", "1s", saying=["--to", "--length"])
        self.refused("--length", "0s", saying="no length")
        self.refused("--length", "5", saying="unit")
