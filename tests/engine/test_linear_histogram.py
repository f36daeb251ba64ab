"""--bin, which gives a histogram bins of one width."""
from tablecase import WRITER, TableCase
from tracegen import FS, MS, S, US


class Bins(TableCase):
    command = "locks"

    def waits(self, *lengths):
        for index, length in enumerate(lengths):
            self.trace.lock(S + index * US, WRITER, wait=length)

    def test_a_bin_holds_from_its_start_to_below_its_end(self):
        self.waits(0, 9_999, 10_000, 19_999, 45_000)
        self.assertEqual(self.table("--histogram", "wait", "--bin", "10us"),
                         [(0, 10_000, 2), (10_000, 20_000, 2), (40_000, 50_000, 1)])
        self.assertEqual(self.ftally("--histogram", "wait", "--bin", "0.025ms", "--unit", "us").out,
                         "from,below,count\n0.0000,25.0000,4\n25.0000,50.0000,1\n")

    def test_sizes_take_a_plain_number(self):
        self.command = "io"
        for index, sectors in enumerate((1, 8, 15, 16)):
            self.trace.block((1 + index) * MS, "issue", 100 * index, sectors)
            self.trace.block((1 + index) * MS + US, "complete", 100 * index, sectors)
        self.assertEqual(self.table("--histogram", "bytes", "--bin", "4096"),
                         [(0, 4096, 1), (4096, 8192, 2), (8192, 12288, 1)])
        self.refused("--histogram", "bytes", "--bin", "4ms", saying=["--bin", "4ms"])

    def test_misuse(self):
        self.waits(1)
        self.refused("--bin", "1us", saying="--bin needs --histogram")
        self.refused("--histogram", "wait", "--bin", "10", saying=["--bin", "unit"])
        self.refused("--histogram", "wait", "--bin", "0us", saying="no width")

    def test_too_many_bins(self):
        text = "".join(f"writer-401 [000] ..... 1.{wait:06}: btrfs_tree_lock: {FS}: block=1 generation=1 start_ns=1 "
                       f"end_ns={1 + wait} diff_ns={wait} owner=5 is_log_tree=0\n" for wait in range(50_001))
        self.refused("--histogram", "wait", "--bin", "1ns", self.write("text", text),
                     saying=["50000 bins", "wider --bin"])
