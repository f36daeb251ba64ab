"""What our recorders have written opens whole in every later release."""
from support import FIXTURES, Case

# The recorder's name and count of records, and the span's two times as trace-cmd and zcat show them.
RECORDINGS = {
    "ftally-record.dat": ("ftally-record", 246, 58_808_296_304 - 58_651_568_896),
    "capture.txt.gz": ("capture.sh", 556, 166_494_970_000 - 166_229_952_000),
}


class StoredRecordings(Case):
    def test_each_opens_whole(self):
        def total(table, *args):
            return self.rows(table, FIXTURES / "recorders" / name, "--total", "--strict", *args)

        for name, (recorder, records, span) in RECORDINGS.items():
            with self.subTest(name):
                self.assertEqual([row["count"] for row in total("counts", "--by", "none")], [records])
                self.assertEqual([(row["name"], row["comm"], row["span_ns"])
                                  for row in total("spans", "--by", "name,comm")],
                                 [("nap", "sh", span)])
                self.assertEqual({(row["cpu"], row["freq_khz"])
                                  for row in total("freq", "--from", f"marker:{recorder}: start")},
                                 {(cpu, 1400000 if cpu < 10 else 2200000) for cpu in range(12)})
