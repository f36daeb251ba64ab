"""Judges what memory_cap.sh left in the 32-bit guest. `make test-device` runs both."""
import hashlib

from support import BUILD, Case

TRACE = BUILD / "guest/million.dat"
RESULTS = BUILD / "guest/armhf/memory-cap"


class MemoryCap(Case):
    def test_a_million_events_at_1_ms_fit_in_64_mib(self):
        self.assertGreaterEqual(sum(row["count"] for row in self.rows("counts", "--total", TRACE)), 10**6)
        self.assertEqual(int((RESULTS / "64.status").read_text()), 0, (RESULTS / "64.err").read_text())
        table = self.ftally("rt", "--all", "-I", "1ms", TRACE).stdout
        self.assertGreater(table.count(b"\n"), 400_000)
        self.assertEqual((RESULTS / "sha256").read_text().split()[0], hashlib.sha256(table).hexdigest())

    def test_the_guest_enforces_a_cap(self):
        self.assertNotEqual(int((RESULTS / "2.status").read_text()), 0)
