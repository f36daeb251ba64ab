"""Compression, archives, pipes, and files that are no trace."""
import gzip
import lzma
import os
import random
import resource
import signal
import struct
import subprocess
import tarfile
import threading
import unittest
import zipfile
import zlib

from containers import PERIODS, ContainerCase, as_tar, as_zip, overwritten, steady, switch_times
from support import FIXTURES, SANITIZED, parse_csv
from tracegen.container import zstd_compress

DAT = steady().encode(version=6)
TEXT = "".join(f"  a-1 [000] .... 10.{line:06}: softirq_raise: vec={line * 7919 % 10007}\n"
               for line in range(30000)).encode()
BUILT_IN = {"gzip": gzip.compress, "zstd": zstd_compress}
BY_LIBARCHIVE = {"xz": lzma.compress, "zip": lambda data: as_zip({"run": data}),
                 "tar": lambda data: as_tar({"run": data})}


def through_terminal(data):
    return data.replace(b"\n", b"\r\n")


def shrink_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


class WrapperCase(ContainerCase):
    def wrappers(self):
        return {**BUILT_IN, **(BY_LIBARCHIVE if self.has("libarchive") else {})}.items()


class Whole(WrapperCase):
    def test_each_wrapper_around_each_format(self):
        perf = (FIXTURES / "perf" / "zstd.data").read_bytes()
        for name, pack in self.wrappers():
            with self.subTest(name):
                self.assert_steady(pack(DAT))
                self.assertEqual(self.counts(pack(TEXT)), {0: 30000})
                self.assertEqual(self.counts(pack(perf), "event"), self.counts(perf, "event"))
                self.assertIn(f"version 6, in {name}", self.ftally("info", self.trace(pack(DAT))).out)

    def test_several_members(self):
        for name, pack in self.wrappers():
            if name not in ("zip", "tar"):
                with self.subTest(name):
                    self.assert_steady(pack(DAT[:5]) + pack(b"") + pack(DAT[5:70001]) + pack(DAT[70001:]))

    def test_padding_or_a_prompt_after_gzip(self):
        for tail in bytes(10240), b"root@board:~# ":
            self.assert_steady(gzip.compress(DAT) + tail)

    def test_zstd_with_a_skippable_frame(self):
        self.assert_steady(struct.pack("<III", 0x184D2A50, 4, 0) + zstd_compress(DAT))

    def test_nested_up_to_the_limit(self):
        data, packers = DAT, [pack for _, pack in self.wrappers()]
        for layer in range(8):
            data = packers[layer % len(packers)](data)
        self.assert_steady(data)
        self.refused("rt", self.trace(gzip.compress(data)), saying="more than 8 times")

    def test_a_bomb_is_refused(self):
        bomb = gzip.compress(zstd_compress(bytes(1 << 20)) * 4096)
        self.refused("rt", self.trace(bomb), saying="more than 256 MiB plus 500 times its size")

    def test_binary_data_that_went_through_a_terminal(self):
        real = (FIXTURES / "odd" / "date.dat").read_bytes()
        expected = self.counts(real)
        for name, pack in [("plain", bytes), *self.wrappers()]:
            with self.subTest(name):
                self.assertEqual(self.counts(through_terminal(pack(real))), expected)
        self.assert_steady(through_terminal(through_terminal(DAT)))
        self.assertIn("adb exec-out", self.ftally("rt", self.trace(through_terminal(DAT))).err)

    def test_stored_crlf_text_is_not_taken_for_that(self):
        done = self.ftally("counts", self.trace(gzip.compress(through_terminal(TEXT[:TEXT.index(b"\n", 2000) + 1]), 0)))
        self.assertEqual(done.err, "")


class Archives(ContainerCase):
    def setUp(self):
        super().setUp()
        self.need("libarchive")

    def test_one_trace_among_other_files(self):
        files = {"README": b"notes\n", "empty": b"", "run/._trace.dat": DAT, "__MACOSX/run/x": DAT,
                 "run/träce 1.dat": DAT}
        for packed in (as_tar(files), as_tar(files, format=tarfile.PAX_FORMAT), as_zip(files),
                       as_zip(files, method=zipfile.ZIP_STORED)):
            self.assert_steady(packed)

    def test_several_traces_or_none(self):
        for pack in as_tar, as_zip:
            self.refused("rt", self.trace(pack({"b.dat": DAT, "a\x1b.dat": DAT})),
                         saying="2 traces (a\\x1b.dat, b.dat)")
            self.refused("rt", self.trace(pack({"a": b"one\n", "b": b"two\n"})), saying="holds no trace")
        self.refused("rt", self.trace(as_zip({})), saying="holds no trace")

    def test_a_password(self):
        packed = as_zip({"run": DAT})
        packed = overwritten(overwritten(packed, 6, b"\1"), packed.rindex(b"PK\1\2") + 8, b"\1")
        self.refused("rt", self.trace(packed), saying="password")


class Damaged(WrapperCase):
    def test_a_cut_gives_what_came_before(self):
        for name, pack in self.wrappers():
            with self.subTest(name):
                packed = pack(TEXT)
                cut = packed[:len(packed) * 3 // 4]
                self.assert_damaged(cut, f"the {name} data is cut short at byte {len(cut)}")
                self.assertTrue(18000 < self.counts(cut, status=3)[0] < 24000)

    def test_cut_gzip_gives_every_whole_line(self):
        cut = gzip.compress(TEXT)[:50000]
        lines = zlib.decompressobj(31).decompress(cut).count(b"\n")
        self.assertEqual(self.counts(cut, status=3), {0: lines})

    def test_what_is_cut_off_a_trace_dat_is_unknown(self):
        packed = gzip.compress(DAT, 0)
        rows = self.rows("counts", "--total", "--by", "cpu", self.trace(packed[:len(packed) * 2 // 3]), status=3)
        self.assertEqual((rows[0]["cpu"], rows[0]["count"]), (0, 2 * PERIODS))
        self.assertEqual(rows[0]["lost_ns"], rows[0]["length_ns"])

    def test_a_failed_checksum(self):
        packed = gzip.compress(DAT)
        self.assert_damaged(overwritten(packed, len(packed) - 8, b"\0\1\2\3"), "fails its checksum")

    def test_a_member_that_lost_its_header(self):
        for name, pack in BUILT_IN.items():
            half = TEXT.index(b"\n", len(TEXT) // 2) + 1
            packed = pack(TEXT[:half]) + b"??" + pack(TEXT[half:])[2:]
            self.assert_damaged(packed, name)
            self.assertEqual(self.counts(packed, status=3), {0: TEXT[:half].count(b"\n")})

    def test_nothing_left(self):
        for name, pack in self.wrappers():
            if name != "tar":
                with self.subTest(name):
                    self.refused("rt", self.trace(pack(DAT)[:20]), saying=f"the {name} data is cut short at byte 20")


class GzippedText(WrapperCase):
    """A table reads it as it is inflated, on guesses that only the file's end confirms."""
    LINES = 240000  # That is more text than is kept in memory.
    LONG = b"".join(b"  a-1 [000] .... 10.%06d: softirq_raise: vec=%d\n" % (line, line % 7) for line in range(LINES))

    def test_it_needs_no_temporary_file(self):
        if not self.has("libisal"):
            return
        path = self.trace(gzip.compress(self.LONG, 1))
        for threads in 1, 2, 8:
            rows = self.rows("counts", "--total", "-j", threads, path, preexec_fn=shrink_disk)
            self.assertEqual([row["count"] for row in rows], [self.LINES])

    def test_a_size_that_is_a_multiple_of_any_block(self):
        text = self.LONG[:self.LONG.rindex(b"\n", 0, 2**20 - 10) + 1]
        padded = b"#".ljust(2**20 - len(text) - 1) + b"\n" + text
        self.assertEqual(self.counts(gzip.compress(padded, 1)), {0: text.count(b"\n")})

    def test_a_failed_checksum_or_a_wrong_size(self):
        packed = gzip.compress(self.LONG, 1)
        self.assert_damaged(overwritten(packed, len(packed) - 8, b"\0\1\2\3"), "fails its checksum")
        for size in len(self.LONG) // self.LINES * 9000, len(self.LONG) + 1:
            wrong = packed[:-4] + struct.pack("<I", size)
            self.assert_damaged(wrong, "incorrect length check")
            self.assertEqual(self.counts(wrong, status=3), {0: self.LINES})

    def test_a_second_member_of_the_same_size(self):
        later = self.LONG.replace(b" 10.", b" 11.")
        self.assertEqual(self.counts(gzip.compress(self.LONG, 1) + gzip.compress(later, 1)), {0: 2 * self.LINES})

    def test_a_last_line_that_is_cut(self):
        packed = gzip.compress(self.LONG + b"  a-1 [000] .... 10.5", 1)
        self.assert_damaged(packed, f"the text is cut short at byte {len(self.LONG) + 21}")

    def test_a_loss_near_the_end(self):
        text = self.LONG + b"CPU:0 [LOST 5 EVENTS]\n  a-1 [000] .... 10.539999: softirq_raise: vec=1\n"
        rows = self.rows("counts", "--total", self.trace(gzip.compress(text, 1)))
        self.assertEqual([(row["count"], row["lost_ns"]) for row in rows], [(self.LINES + 1, 300_000_000)])

    def test_a_further_pass(self):
        """The wakeup names a CPU that was not recorded. All lines are as long, so any block looks like the first."""
        lines = [b"  a-1 [000] .... 9.000000: sched_switch: b:2 [120] S ==> a:1 [120]",
                 b"  a-1 [000] .... 9.500000: sched_wakeup: comm=b pid=2 prio=120 target_cpu=001",
                 *self.LONG.splitlines()[:100000]]
        text = b"".join(line.ljust(127) + b"\n" for line in lines)
        done = self.ftally("states", "--total", "--where", "pid=2", self.trace(gzip.compress(text, 1)))
        self.assertIn("some CPUs were not recorded", done.err)
        self.assertEqual({row["state"]: row["time_ns"] for row in parse_csv(done.out) if row["time_ns"]},
                         {"sleeping": 500_000_000, None: 599_999_000})


@unittest.skipIf(SANITIZED, "a sanitizer needs terabytes of address space")
class LittleMemory(WrapperCase):
    def test_it_is_not_called_corrupt(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (120 << 20, 120 << 20))
        # Each asks for a window of 128 MiB, whatever the size of its data.
        commands = {"zstd": ["zstd", "--long=27"], "xz": ["xz", "--lzma2=dict=128MiB,mf=hc3"]}
        for name in commands.keys() & dict(self.wrappers()):
            with self.subTest(name):
                packed = subprocess.run(commands[name], input=DAT, capture_output=True, check=True).stdout
                self.ftally("rt", "-j1", self.trace(packed))
                done = self.refused("rt", "-j1", self.trace(packed), preexec_fn=cap,
                                    saying=f"not enough memory to unpack the {name} data")
                self.assertNotIn("corrupt", done.err)


class Streams(WrapperCase):
    def last_time(self, *args, **options):
        row = self.rows("counts", "--total", *args, **options)[0]
        return row["start_ns"] + row["length_ns"]

    def test_standard_input_as_a_pipe(self):
        for name, pack in [("plain", bytes), *self.wrappers()]:
            with self.subTest(name):
                self.assertEqual(self.last_time("-", input=pack(DAT)), switch_times(2)[-1])

    def test_standard_input_as_a_file_that_was_read_in_part(self):
        with open(self.trace(b"banner\n" + DAT), "rb", buffering=0) as file:
            file.seek(7)
            self.assertEqual(self.last_time("-", stdin=file), switch_times(2)[-1])

    def test_a_fifo_and_dev_fd(self):
        os.mkfifo(self.tmp / "fifo")
        writer = threading.Thread(target=(self.tmp / "fifo").write_bytes, args=[DAT], daemon=True)
        writer.start()
        self.assertEqual(self.last_time(self.tmp / "fifo"), switch_times(2)[-1])
        self.assertEqual(self.last_time("/dev/fd/0", input=DAT), switch_times(2)[-1])

    def test_an_endless_stream_of_something_else(self):
        self.refused("rt", "/dev/zero", preexec_fn=shrink_disk, saying="not a trace.dat")

    def piped(self, script, **options):
        """Runs `counts` on what SCRIPT prints, with room for 300 MiB in a temporary file."""
        with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, cwd=self.tmp) as writer:
            return self.ftally("counts", "--total", "-", stdin=writer.stdout, **options,
                               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300 << 20, 300 << 20)))

    def test_endless_lines_of_something_else(self):
        self.write("trace.txt", TEXT)
        junk = f"yes {'junk' * 100}"
        for script, saying in [("yes junk", "it is not a trace"), (f"{junk} | gzip -1", "it is not a trace"),
                               (f"echo '# tracer: nop'; {junk}", "no line after its header"),
                               (f"cat trace.txt; {junk}", "more than 16 MiB of something else")]:
            with self.subTest(script[:30]):
                self.assertIn(saying, self.piped(script, status=2).err)

    def test_a_long_trace_passes_for_no_junk(self):
        self.write("page", b"<!DOCTYPE html>\n<html>\n" + (b"<p>viewer</p>" * 80 + b"\n") * 40000 +
                   b'<script class="trace-data" type="application/text">\n# tracer: nop\n' + TEXT + b"</script>\n")
        lines = f"yes '  a-1 [000] .... 10.000000: print: {'x' * 400}' | head -n 100000"
        for script, count in ("cat page", 30000), (lines, 100000), (f"{lines} | gzip -1", 100000):
            with self.subTest(script[-10:]):
                self.assertEqual(parse_csv(self.piped(script).out)[0]["count"], count)

    def test_nothing_is_left_in_tmpdir(self):
        (self.tmp / "spool").mkdir()
        self.ftally("rt", "-", input=gzip.compress(DAT), env={**os.environ, "TMPDIR": self.tmp / "spool"})
        self.assertEqual(list((self.tmp / "spool").iterdir()), [])

    def test_no_room_in_tmpdir(self):
        self.refused("rt", "-", input=DAT, preexec_fn=shrink_disk, saying=["cannot write a temporary file", "TMPDIR"])
        self.refused("rt", "-", input=DAT, env={**os.environ, "TMPDIR": self.tmp / "none"},
                     saying=[f"{self.tmp}/none", "TMPDIR"])


class NoTrace(ContainerCase):
    def one_line(self, content, saying):
        path = self.trace(content)
        self.assertEqual(self.refused("rt", path, saying=[str(path), saying]).err.count("\n"), 1)

    def test_empty(self):
        self.one_line(b"", "is empty")
        self.one_line(gzip.compress(b""), "is empty")
        self.refused("rt", "-", stdin=subprocess.DEVNULL, saying="is empty")

    def test_another_kind(self):
        self.one_line(random.Random(1).randbytes(5000), "not a trace.dat")
        self.one_line(b"BZh91AY&SY" + bytes(40), "bzip2")
        self.one_line({"notes.txt": b"x"}, "not a copy of tracefs")
        self.one_line(b"\xff\xfe" + DAT[:2000].decode("latin-1").encode("utf-16-le"), "PowerShell")

    def test_text_after_blank_lines_is_not_perfetto(self):
        self.assertEqual(parse_csv(self.ftally("counts", "--total", self.trace(b"\n" * 24 + TEXT)).out)[0]["count"],
                         30000)

    def test_one_file_of_a_ctf_trace(self):
        self.one_line(b"\xc1\x1f\xfc\xc1" + bytes(60), "CTF trace")

    def test_a_trace_with_no_record(self):
        self.one_line(steady(periods=0).encode(), "holds no events")
