"""Each event gets its own stack trace or none, in every format that has them."""
import csv
import gzip
import lzma

from stack_scene import HARDIRQ, SOFTIRQ, StackScene
from support import FIXTURES, Case
from tablecase import READER, WRITER
from tracegen import ENCODINGS, S

STACKS = FIXTURES / "stacks"


class StackCase(Case):
    def setUp(self):
        super().setUp()
        self.scene = StackScene()

    def waits(self, content, *options, key="stack"):
        """The time waited for each value of KEY."""
        rows = self.rows("locks", "--total", "--by", key, "--values", "wait", *options, self.write("trace", content))
        return {row[key]: row["wait_ns"] for row in rows}

    def unpacked(self, name):
        return lzma.decompress((STACKS / name).read_bytes())


class Joining(StackCase):
    """Waits are powers of two, so that each sum shows which waits it has."""

    def expect(self, expected):
        self.assertEqual(self.waits(self.scene.dat()), expected)
        self.assertEqual(self.waits(self.scene.text()), expected)

    def test_every_encoding(self):
        self.scene.lock(WRITER, 1)
        self.scene.stack(WRITER, *(f"f{depth}" for depth in range(12)))
        self.scene.lock(WRITER, 2)
        self.scene.stack(WRITER, "inner", 0xE0001234)
        expected = {";".join(f"f{depth}" for depth in reversed(range(12))): 1, "0xe0001234;inner": 2}
        for encoding in ENCODINGS:
            self.assertEqual(self.waits(self.scene.dat(**encoding)), expected, encoding)
        self.expect(expected)

    def test_records_of_other_cpus_come_between(self):
        self.scene.lock(WRITER, 1)
        self.scene.lock(READER, 2, cpu=1)
        self.scene.stack(WRITER, "a")
        self.scene.stack(READER, "b", cpu=1)
        self.expect({"a": 1, "b": 2})

    def test_interrupts_come_between(self):
        self.scene.lock(WRITER, 1)
        self.scene.lock(WRITER, 2, context=SOFTIRQ)
        self.scene.lock(WRITER, 4, context=HARDIRQ)
        self.scene.stack(WRITER, "hard", context=HARDIRQ)
        self.scene.lock(WRITER, 8, context=HARDIRQ)
        self.scene.stack(WRITER, "soft", context=SOFTIRQ)
        self.scene.stack(WRITER, "task")
        self.expect({"task": 1, "soft": 2, "hard": 4, None: 8})

    def test_an_event_without_a_stack_does_not_get_a_later_one(self):
        self.scene.lock(WRITER, 1)
        self.scene.other(WRITER)
        self.scene.stack(WRITER, "of_the_other")
        self.scene.lock(WRITER, 2)
        self.scene.stack(READER, "of_another_task")
        self.scene.lock(WRITER, 4)
        self.scene.stack(WRITER, "of_an_interrupt", context=HARDIRQ)
        self.scene.lock(WRITER, 8)
        self.scene.stack(WRITER, "own")
        self.scene.stack(WRITER, "of_a_filtered_event")
        self.scene.lock(WRITER, 16)
        self.expect({None: 23, "own": 8})

    def test_a_stack_after_a_loss_or_a_long_silence_is_not_taken(self):
        self.scene.lock(WRITER, 1)
        self.scene.lose()
        self.scene.stack(WRITER, "of_a_lost_event")
        self.scene.lock(WRITER, 2)
        self.scene.now += 2 * S
        self.scene.stack(WRITER, "late")
        self.expect({None: 3})

    def test_a_stack_that_names_another_tracepoint_is_not_taken(self):
        for wait, frame in ((1, "__traceiter_btrfs_tree_read_lock"), (2, "trace_event_raw_event_sched_switch"),
                            (4, "__traceiter_btrfs_tree_lock")):
            self.scene.lock(WRITER, wait)
            self.scene.stack(WRITER, frame, "f")
        self.expect({None: 3, "f;__traceiter_btrfs_tree_lock": 4})

    def test_instances_keep_their_own_stacks(self):
        self.scene.lock(WRITER, 1, instance="fs")
        self.scene.other(WRITER)
        self.scene.stack(WRITER, "top")
        self.scene.stack(WRITER, "own", instance="fs")
        self.expect({"own": 1})

    def test_a_user_stack_comes_between(self):
        self.scene.lock(WRITER, 1)
        self.scene.add("user_stack", WRITER)
        self.scene.stack(WRITER, "a")
        self.expect({"a": 1})

    def test_text_without_flags_goes_by_the_frames(self):
        self.scene.lock(WRITER, 1)
        self.scene.other(WRITER, context=HARDIRQ)
        self.scene.stack(WRITER, "__traceiter_btrfs_tree_lock", "named")
        self.scene.lock(WRITER, 2)
        self.scene.other(WRITER, context=HARDIRQ)
        self.scene.stack(WRITER, "trace_event_raw_event_btrfs_sleep_tree_lock", "only_alike")
        self.scene.lock(WRITER, 4)
        self.scene.stack(WRITER, "next")
        text = self.scene.text(flags=False)
        self.assertEqual(self.waits(text, key="caller"), {"named": 1, None: 2, "next": 4})
        rows = self.rows("counts", "--total", "--by", "caller", "--where", "event=softirq_raise", self.tmp / "trace")
        self.assertEqual([(row["caller"], row["count"]) for row in rows], [(None, 2)])


class Text(StackCase):
    def test_the_ways_to_print_a_frame(self):
        self.scene.lock(WRITER, 1)
        self.scene.stack(WRITER, "inner.isra.0", "add")
        for frame in (" => {}+0x4c/0x90", " => {}+0x4c/0x90 [btrfs] <ffffbebaa244db84>", "=> {} (ffffbebaa244db84)",
                      "\t=> {}\r"):
            self.assertEqual(self.waits(self.scene.text(frame=frame)), {"add;inner.isra.0": 1}, frame)

    def test_stacks_cross_the_blocks_that_threads_read(self):
        frames = [f"function_{depth}" for depth in range(100)]
        for _ in range(500):
            self.scene.lock(WRITER, 1)
            self.scene.stack(WRITER, *frames)
        for jobs in (1, 3):
            self.assertEqual(self.waits(self.scene.text(), "-j", jobs), {";".join(reversed(frames)): 500})

    def test_a_stack_that_is_cut_inside_a_name_is_not_taken(self):
        self.scene.lock(WRITER, 1)
        self.scene.stack(WRITER, "btrfs_lookup_file_extent")
        self.assertEqual(self.waits(self.scene.text()[:-13]), {None: 1})

    def test_the_deepest_stack_keeps_its_innermost_frames(self):
        self.scene.lock(WRITER, 1)
        self.scene.stack(WRITER, *(f"f{depth}" for depth in range(300)))
        for content in (self.scene.text(), self.scene.dat()):
            self.assertEqual(self.waits(content), {";".join(f"f{depth}" for depth in reversed(range(256))): 1})

    def test_perf_script_of_a_32_bit_kernel(self):
        text = ("dd   250 [001]    52.851833:     250000 cpu-clock:\n"
                "\t        c0301234 inlined_helper+0x4 (inlined)\n"
                "\t        c0301234 copy_page+0x4 ([kernel.kallsyms])\n"
                "\t        bf001000 driver_write+0x8 ([driver])\n"
                "\t        c0305678 [unknown] ([kernel.kallsyms])\n"
                "\t           23d84 write+0xf4 (/lib/libc.so.6)\n\n"
                "dd   250 [001]    52.852833:     250000 cpu-clock:\n"
                "\t        b6f01234 [unknown] ([unknown])\n\n")
        rows = self.rows("counts", "--total", "--by", "stack", self.write("script", text))
        self.assertEqual({row["stack"]: row["count"] for row in rows},
                         {"0xc0305678;driver_write;copy_page": 1, None: 1})


class Recorded(StackCase):
    def expect_callers(self, content, run, *options):
        with open(STACKS / "callers.tsv") as file:
            expected = {row["caller"]: (int(row["waits"]), int(row["wait_ns"]))
                        for row in csv.DictReader(file, delimiter="\t") if row["file"] == run}
        rows = self.rows("locks", "--total", "--by", "caller", "--values", "waits,wait", *options,
                         self.write("trace", content))
        self.assertEqual({row["caller"]: (row["waits"], row["wait_ns"]) for row in rows}, expected)

    def test_ftrace(self):
        dat, text = (STACKS / "stacks.dat").read_bytes(), self.unpacked("stacks.txt.xz")
        self.expect_callers(dat, "stacks.dat")
        self.expect_callers(text, "stacks.dat")
        self.assertEqual(self.waits(dat), self.waits(text))

    def test_perf(self):
        data, script = self.unpacked("stacks.perf.data.xz"), self.unpacked("stacks.perf.script.txt.xz")
        self.expect_callers(data, "stacks.perf.data", "--kallsyms", STACKS / "kallsyms")
        self.expect_callers(script, "stacks.perf.data")
        stacks = self.waits(script)
        self.assertEqual(self.waits(data, "--kallsyms", STACKS / "kallsyms"), stacks)
        # The user's frames and perf's repeat of the innermost one are gone.
        for stack in stacks:
            self.assertRegex(stack, r"^(el0t_64_sync|ret_from_fork);.*_lock_nested;__traceiter_btrfs_tree_\w*lock$")


class Kallsyms(StackCase):
    SYMBOLS = "e0001000 T outer\ne0002000 t inner\t[driver]\ne0003000 T _etext\n"

    def setUp(self):
        super().setUp()
        self.scene.lock(WRITER, 1)
        self.scene.stack(WRITER, 0xE0002010, "named", 0xE0001010)
        self.path = self.write("stacks.dat", self.scene.dat())

    def test_it_names_what_the_recording_does_not(self):
        for symbols in (self.SYMBOLS, self.SYMBOLS.replace("\n", "\r\n").encode("utf-16"), "\ufeff" + self.SYMBOLS,
                        gzip.compress(self.SYMBOLS.encode()), self.SYMBOLS.replace(" ", "\t"),
                        "".join(f"  {line}\n" for line in self.SYMBOLS.replace(" ", "  ").splitlines())):
            for content in (self.scene.dat(), self.scene.text()):
                self.assertEqual(self.waits(content, "--kallsyms", self.write("kallsyms", symbols)),
                                 {"outer;named;inner": 1})

    def test_it_names_locks_too(self):
        path = FIXTURES / "odd" / "contention.dat"
        before = self.rows("contention", "--total", "--by", "lock", path)
        address = next(row["lock"] for row in before if row["lock"].startswith("0x"))
        symbols = self.write("kallsyms", f"{address[2:]} b driver_lock\n")
        after = self.rows("contention", "--total", "--by", "lock", "--kallsyms", symbols, path)
        self.assertCountEqual([row["lock"] for row in after],
                              ["driver_lock" if row["lock"] == address else row["lock"] for row in before])

    def test_without_it_the_caller_is_unknown(self):
        self.assertEqual(self.waits(self.scene.dat(), key="caller"), {None: 1})
        self.assertRegex(self.ftally("locks", "--by", "caller", self.path).err, "1 of 1 .* no symbol; give --kallsyms")

    def test_files_that_are_of_no_use(self):
        for content, saying in (("", "no line like"), ("hello\n", "no line like"),
                                ("00000000 T outer\n00000000 t inner\n", "kptr_restrict"),
                                (gzip.compress(self.SYMBOLS.encode())[:-12], "gzip")):
            self.refused("locks", "--kallsyms", self.write("symbols", content), self.path, saying=["symbols'", saying])
        self.refused("locks", "--kallsyms", self.tmp / "missing", self.path, saying=["missing'", "No such file"])
        self.refused("locks", "--kallsyms", self.tmp, self.path, saying="directory")
        self.refused("locks", "--kallsyms", self.tmp / "symbols", "-o", self.tmp / "symbols", self.path,
                     saying="overwritten")

    def test_perf_shows_a_file_from_another_boot(self):
        moved = "".join(f"{int(line[:16], 16) + 0x200000:x}{line[16:]}\n"
                        for line in (STACKS / "kallsyms").read_text().splitlines())
        self.refused("locks", "--by", "caller", "--kallsyms", self.write("kallsyms", moved),
                     self.write("perf.data", self.unpacked("stacks.perf.data.xz")),
                     saying=["another boot", "0xffffbebaeb000000", "0xffffbebaeae00000"])
