"""A copy of tracefs, as a directory and in archives."""
import gzip
import os
import resource
import tarfile

from containers import (PERIODS, START, ContainerCase, add_steady_load, as_tar, as_zip, steady, switch_times,
                        tracefs_files)
from support import FIXTURES
from tracegen import MS, Task, Trace

FILES = tracefs_files(steady())
RAW = "per_cpu/cpu1/trace_pipe_raw"


def without(files, *prefixes):
    return {path: data for path, data in files.items() if not path.startswith(prefixes)}


class Directory(ContainerCase):
    def test_any_byte_order_long_and_page_size(self):
        for order in "little", "big":
            for long_size, page_size in (4, 4096), (8, 4096), (8, 16384), (4, 1 << 20):
                with self.subTest((order, long_size, page_size)):
                    self.assert_steady(tracefs_files(steady(), order=order, long_size=long_size, page_size=page_size))

    def test_byte_order_of_one_short_page_after_a_loss(self):
        for order in "little", "big":
            for long_size in 4, 8:
                trace = Trace(cpus=1)
                trace.lose(START, count=5)
                trace.tick(START)
                self.assertEqual(self.counts(tracefs_files(trace, order=order, long_size=long_size)), {0: 1})

    def test_a_kernels_own_copy(self):
        """The stats were saved before the pages were drained, so they count the same records."""
        copy = FIXTURES / "tracefs" / "subbuf16k.tar.gz"
        self.need("libarchive")
        with tarfile.open(copy) as archive:
            files = {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}
        entries = {cpu: int(files[f"per_cpu/cpu{cpu}/stats"].split()[1]) for cpu in range(4)}
        self.assertEqual(self.counts(files), entries)
        self.assertEqual(self.counts(copy.read_bytes()), entries)

    def test_instances_with_page_sizes_of_their_own(self):
        trace = Trace(cpus=3)
        add_steady_load(trace, [0])
        add_steady_load(trace.instance("wide", page_size=16384), [1])
        add_steady_load(trace.instance("wide-2"), [2])
        trace.instance("idle", clock="counter")
        self.assert_steady(tracefs_files(trace))

    def test_only_an_instance(self):
        trace = Trace(cpus=3)
        add_steady_load(trace.instance("mine"), [0, 1, 2])
        self.assert_steady(without(tracefs_files(trace), "per_cpu"))

    def test_cpus_are_numbered_by_their_folders(self):
        self.assert_steady(tracefs_files(steady((1, 2, 10, 11))), (1, 2, 10, 11))

    def test_more_cpus_than_open_files_usually_allowed(self):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        counts = self.counts(tracefs_files(steady(range(100), periods=1)),
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard)))
        self.assertEqual(counts, dict.fromkeys(range(100), 2))

    def test_only_pages_and_formats_are_needed(self):
        self.assert_steady({path: data for path, data in FILES.items()
                            if path.endswith(("_raw", "format", "header_page"))})

    def test_names_come_from_the_copy_alone(self):
        trace, task = Trace(cpus=1), Task(7, "saved name")
        trace.call(START, START + MS, task, "my_function")
        trace.printk(START + 2 * MS, task, "B|7|step %d", 4)
        trace.printk(START + 5 * MS, task, "E|7")
        trace.symbol("last")
        files = tracefs_files(trace)

        def spans(files):
            return {(row["name"], row["comm"], row["span_ns"])
                    for row in self.rows("spans", "--total", "--by", "name,comm", self.trace(files))}
        self.assertEqual(spans(files), {("my_function", "saved name", MS), ("step 4", "saved name", 3 * MS)})
        self.assertEqual(spans(without(files, "kallsyms", "saved_cmdlines", "printk_formats")),
                         {("0xc0000000", None, MS)})

    def test_what_info_says(self):
        uname = b"Linux board 6.1.7-rt5 #1 SMP PREEMPT_RT Mon Jan 2 10:00:00 UTC 2023 armv7l GNU/Linux\n"
        info = self.ftally("info", self.trace({**tracefs_files(steady(clock="mono")), "uname": uname})).out
        for piece in "copy of tracefs", "mono", "6.1.7-rt5", "armv7l":
            self.assertIn(piece, info)

    def test_clocks(self):
        self.refused("rt", self.trace(tracefs_files(steady(clock="counter"))), saying="'counter'")
        trace = steady((0, 1))
        add_steady_load(trace.instance("other", clock="boot"), [0])
        self.assertIn("different clocks", self.ftally("counts", self.trace(tracefs_files(trace))).err)

    def test_dropped_events_in_the_statistics(self):
        trace = steady((0, 1))
        trace.tick(START + 1000 * MS, cpu=0)
        trace.stats(1, dropped=9)
        row = self.rows("counts", "--total", self.trace(tracefs_files(trace)))[0]
        self.assertEqual(row["lost_ns"], START + 1000 * MS - switch_times(1)[-1])

    def test_every_file_through_a_terminal(self):
        self.assert_steady({path: data.replace(b"\n", b"\r\n") for path, data in FILES.items()})

    def test_only_the_pages_through_a_terminal(self):
        self.assert_steady({path: data.replace(b"\n", b"\r\n") if path.endswith("_raw") else data
                            for path, data in FILES.items()})

    def test_a_tar_archive_through_a_terminal(self):
        self.need("libarchive")
        self.assert_steady(as_tar(FILES).replace(b"\n", b"\r\n"))

    def test_a_cpu_or_a_format_that_was_not_copied(self):
        self.assertEqual(self.ftally("counts", "--strict", self.trace(FILES)).err, "")
        for left_out, saying in ("per_cpu/cpu1/", "lacks per_cpu/cpu1,"), ("events/sched/sched_switch/", "unknown_ID"):
            copy = self.trace({"events/a/b/format": b"name: b\nID: 9999\nformat:\n\nprint fmt: \"\"\n",
                               **without(FILES, left_out)})
            self.assertIn(saying, self.ftally("counts", "--strict", copy, status=3).err)

    def test_what_is_missing_is_named(self):
        self.refused("rt", self.trace(without(FILES, "events/header_page")), saying="lacks events/header_page")
        self.refused("rt", self.trace(without(FILES, "per_cpu")), saying="lacks per_cpu/cpuN/trace_pipe_raw")
        self.refused("rt", self.trace({path: FILES[path] for path in (RAW, "events/header_page")}),
                     saying="EVENT/format")
        self.refused("rt", self.trace(dict.fromkeys(FILES, b"")), saying="copy them with cat")

    def test_limits(self):
        self.refused("rt", self.trace({**FILES, "per_cpu/cpu8192/stats": b""}), saying="limit of 8192 CPUs")
        self.refused("rt", self.trace({**FILES, "buffer_subbuf_size_kb": b"16384\n"}), saying="limit of 8 MiB")

    def test_a_fifo_is_not_waited_for(self):
        copy = self.trace(without(FILES, RAW))
        os.mkfifo(copy / RAW)
        self.refused("rt", copy, saying=f"{RAW} is not a regular file")


class Damaged(ContainerCase):
    def lost(self, files):
        return self.rows("counts", "--total", self.trace(files), status=3)[0]["lost_ns"]

    def test_pages_cut_at_a_boundary(self):
        files = {**FILES, RAW: FILES[RAW][:8192]}
        kept = [time for time in switch_times(1) if time < int.from_bytes(FILES[RAW][8192:8200], "little")]
        self.assert_damaged(files, f"CPU 1 has only {len(kept)} of the {2 * PERIODS} records")
        self.assertEqual(self.lost(files), switch_times(2)[-1] - kept[-1])

    def test_pages_cut_inside_one(self):
        self.assert_damaged({**FILES, RAW: FILES[RAW][:5000]}, "CPU 1 at offset 0x1000")

    def test_pages_that_were_not_copied(self):
        for files in without(FILES, RAW), {**FILES, RAW: b""}:
            self.assertEqual(self.lost(files), switch_times(2)[-1] - START)


class Archives(ContainerCase):
    def setUp(self):
        super().setUp()
        self.need("libarchive")

    def test_with_and_without_a_top_folder(self):
        for pack in as_tar, as_zip, lambda *args: gzip.compress(as_tar(*args)):
            for top in "", "./", "run 1/", "tmp/größe/" + "x" * 120 + "/":
                with self.subTest(top):
                    self.assert_steady(pack(FILES, top))

    def test_macos_litter(self):
        litter = {"__MACOSX/per_cpu/cpu0/._stats": b"\0\5\x16\7", "run/per_cpu/cpu7/.DS_Store": b"\0",
                  "._run": b"\0\5\x16\7"}
        self.assert_steady(as_zip({**litter, **{"run/" + path: data for path, data in FILES.items()}}))

    def test_two_copies(self):
        both = {top + path: data for top in ("a/", "b/") for path, data in FILES.items()}
        self.refused("rt", self.trace(as_tar(both)), saying="several copies of tracefs, in './a/' and './b/'")

    def test_a_cut_hides_cpus(self):
        packed = as_tar(FILES)
        boundary = packed.index(b"per_cpu/cpu2/stats")
        for cut, counts in (boundary, {0: 800, 1: 800}), (packed.index(RAW.encode()) + 512, {0: 800}):
            rows = self.rows("counts", "--total", "--by", "cpu", self.trace(packed[:cut]), status=3)
            self.assertEqual({row["cpu"]: row["count"] for row in rows}, counts)
            self.assertEqual(rows[0]["lost_ns"], rows[0]["length_ns"])

    def test_a_zip_cut_between_files(self):
        packed = as_zip(FILES)
        self.assert_damaged(packed[:packed.index(b"per_cpu/cpu2/stats") - 30], "the zip data is cut short")

    def test_a_cut_that_takes_only_the_checksum_loses_no_time(self):
        self.assert_steady(gzip.compress(as_tar(FILES))[:-6], status=3)
