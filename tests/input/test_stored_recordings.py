"""What our recorders have written opens whole in every later release."""
from stored_facts import energy_model
from support import FIXTURES, Case

# The recorder's name and count of records, and the span's two times as trace-cmd and zcat show them.
RECORDINGS = {
    "ftally-record.dat": ("ftally-record", 246, 58_808_296_304 - 58_651_568_896),
    "capture.txt.gz": ("capture.sh", 556, 166_494_970_000 - 166_229_952_000),
}
# The recorder's count of records, the process id that the workload printed, and the commit's two times.
WITH_STACKS = {
    "ftally-record-stacks.dat": (624, 281, 52_371_640_208 - 52_252_191_216),
    "capture-stacks.txt.gz": (605, 628, 198_951_462_000 - 198_893_586_000),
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

    def test_stacks_probes_processes_and_the_energy_model(self):
        def total(table, *args):
            return self.rows(table, path, "--total", "--strict", *args)

        for name, (records, process, commit) in WITH_STACKS.items():
            path = FIXTURES / "recorders" / name
            with self.subTest(name):
                self.assertEqual(self.ftally("info", path).err, "")
                self.assertRegex(self.ftally("info", path).out, rf"Events: +{records}\n")
                spans = {row["name"]: row for row in total("spans", "--by", "name,tgid", "--values", "calls,span")}
                self.assertEqual((spans["do_unlinkat"]["calls"], spans["do_unlinkat"]["tgid"]), (4, process))
                self.assertEqual(spans["commit"]["span_ns"], commit)
                # trace-cmd and zcat show this function in six of the stacks.
                self.assertEqual(sum(row["acquires"] for row in total("locks", "--by", "stack", "--values", "acquires")
                                     if ";btrfs_unlink;" in (row["stack"] or "")), 6)
                # 2200 MHz at 400 microwatts each.
                self.assertIn("/sys/kernel/debug/energy_model/cpu10/ps:2200000/power:880000\n", energy_model(path))

    def test_a_flight_recording_and_its_exports(self):
        folder = FIXTURES / "recorders"
        # trace-cmd shows this many records, and the two switches of radar's last run.
        self.assertRegex(self.ftally("info", folder / "flight.dat").out, r"Events: +14568\n")
        for name in "flight.dat", "exported.dat", "exported.pftrace.gz":
            with self.subTest(name):
                window = ["--from", "44.3", "--to", "44.4"] if name.endswith(".dat") else []
                [radar] = self.rows("rt", folder / name, "--total", "--strict", "--where", "comm=radar", "--wall-clock",
                                    "--by", "tgid", *window)
                self.assertEqual((radar["tgid"], radar["runtime_ns"], radar["runtime_max_ns"]),
                                 (160, 44_341_909_920 - 44_300_000_000, 44_341_909_920 - 44_052_483_248))
                self.assertEqual(radar["time"][:16], "2027-01-04T05:35")
