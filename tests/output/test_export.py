"""ftally export. The original recording is the oracle: an export has to give what that gives for the window."""
import os
import random
import re
import shutil
import subprocess
import unittest

from foreign_formats import busy_machine
from loops import PERIOD, Loop
from support import FIXTURES, WITHOUT, Case
from tablecase import MOTOR, WRITER
from tracegen import IDLE, MS, S, Task, Trace, ctf, perfetto

PLANTED = FIXTURES / "realtime" / "planted.dat"
STALL_TABLES = "periodic spans wakeups states locks".split()


def seconds(ns):
    return f"{ns // S}.{ns % S:09}"


def fields(data):
    """The (number, value) of each field of a protobuf message that has only varints and lengths."""
    at = 0

    def varint():
        nonlocal at
        number = shift = 0
        while True:
            number |= (data[at] & 0x7f) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 0x80:
                return number
    while at < len(data):
        tag, value = varint(), varint()
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        yield tag >> 3, value


def slices(path):
    """{track's name: [(name, start, end)]} of a Perfetto trace's track events, by their ends."""
    names, stacks, found = {}, {}, {}
    for _, packet in fields(path.read_bytes()):
        packet = dict(fields(packet))
        if 60 in packet:
            track = dict(fields(packet[60]))
            names[track[1]] = track[2].decode()
        elif 11 in packet:
            event = dict(fields(packet[11]))
            if event[9] == 1:
                stacks.setdefault(event[11], []).append((event[23].decode(), packet[8]))
            else:
                found.setdefault(names[event[11]], []).append((*stacks[event[11]].pop(), packet[8]))
    assert not any(stacks.values())
    return found


class ExportCase(Case):
    def export(self, trace, name, *args, **options):
        self.done = self.ftally("export", trace, "-o", self.tmp / name, *args, **options)
        return self.tmp / name

    def facts(self, trace):
        info = self.ftally("info", trace).out
        first, last = (int(time.replace(".", "")) for time in re.search(r"Window: +(\S+) to (\S+)", info).groups())
        return first, last, re.search(r"Tables: (.*)", info)[1].split(", ")

    def assert_same(self, commands, trace, exported, *window):
        for command in commands:
            self.assertEqual(self.ftally(*command, exported).out, self.ftally(*command, trace, *window).out,
                             (trace, command, window))

    def check_windows(self, trace, name, tables, count, explains=False):
        first, last, given = self.facts(trace)
        chance = random.Random(trace.name)
        commands = [[table, "--total"] for table in tables if table in given]
        commands += [["explain", "--of", table, "--format", "csv"] for table in STALL_TABLES
                     if explains and table in given]
        self.assertTrue(commands)
        for _ in range(count):
            start = chance.randrange(first, last)
            end = min(start + 1 + (last - first) // chance.choice([5, 30, 300]), last)
            window = ["--from", seconds(start), "--to", seconds(end)]
            self.assert_same(commands, trace, self.export(trace, name, *window), *window)


class TraceDat(ExportCase):
    def test_any_window_gives_what_the_whole_gives(self):
        for name in ("realtime/planted.dat realtime/spinning.dat arm64/mixed.dat armhf/mixed.dat s390x/mixed.dat "
                     "odd/lossy.dat odd/instances.dat odd/date.dat odd/hotplug.dat odd/flat-frequency.dat "
                     "odd/funcgraph.dat odd/wrapped.dat stacks/stacks.dat tracefs/subbuf16k.tar.gz").split():
            if name.endswith(".tar.gz") and "archive" in WITHOUT:
                continue
            with self.subTest(name):
                self.check_windows(FIXTURES / name, "cut.dat", "rt freq locks irq spans io".split(), 4, explains=True)

    def test_each_planted_stall_is_small_and_explained_alike(self):
        for line in (FIXTURES / "realtime" / "planted.truth.tsv").read_text().splitlines()[1:]:
            _, _, _, begin, end, _, culprit, _ = line.split("\t")
            choice = ["--of", "periodic", "--worst", 1, "--from", seconds(int(begin) - 20 * MS), "--to",
                      seconds(int(end) + 20 * MS)]
            cut = self.export(PLANTED, "stall.dat", *choice)
            self.assertLess(cut.stat().st_size, PLANTED.stat().st_size / 4)
            told = self.ftally("explain", cut, *choice[:4])
            self.assertIn(culprit, told.out)
            self.assertEqual(told.err, "")
            self.assertEqual(told.out, self.ftally("explain", PLANTED, *choice).out)

    def test_the_margin_lies_around_the_stall(self):
        [worst] = self.rows("periodic", PLANTED, "--worst", 1, "--values", "response")
        start, end = worst["start_ns"], worst["start_ns"] + worst["duration_ns"]
        for margin, args in (100 * MS, []), (7 * MS, ["--margin", "7ms"]):
            cut = self.export(PLANTED, "stall.dat", "--of", "periodic", "--worst", 1, *args)
            self.assertEqual(self.facts(cut)[:2], (start - margin, end + margin))

    def test_the_whole_has_every_record_for_trace_cmd_too(self):
        def report(path):
            return subprocess.run(["trace-cmd", "report", "-t", "-i", path], capture_output=True, check=True).stdout
        for trace in PLANTED, FIXTURES / "s390x" / "mixed.dat", FIXTURES / "stacks" / "stacks.dat":
            self.assertEqual(report(self.export(trace, "whole.dat")).splitlines()[1:], report(trace).splitlines()[1:])

    def test_an_export_can_be_cut_again(self):
        window = ["--from", "30.44", "--to", "30.52"]
        twice = self.export(self.export(PLANTED, "once.dat", "--from", "30.2", "--to", "30.9"), "twice.dat", *window)
        self.assert_same([["rt"], ["explain", "--of", "periodic"]], PLANTED, twice, *window)
        self.assert_same([["rt"]], twice, self.export(twice, "all.pftrace"))

    def test_nothing_outside_the_window_can_be_summed(self):
        cut = self.export(PLANTED, "cut.dat", "--from", "30.2", "--to", "30.3")
        self.refused("rt", cut, "--from", "29", saying="outside the recording")

    def test_a_slow_loop_that_hangs_keeps_its_deadline(self):
        trace = Loop().cycles(50).start().leave("S", 20 * PERIOD)
        trace.save(self.tmp / "hang.dat")
        cut = self.export(self.tmp / "hang.dat", "cut.dat", "--of", "periodic", "--worst", 1, "--margin", "1ms")
        self.assertIn("at least 200.0 ms", self.ftally("explain", cut, "--of", "periodic").out)

    def test_a_thread_that_has_exited_does_not_seem_to_wait(self):
        """The window's lead-in needs WRITER's last switch, which also shows that `gone` was switched in."""
        trace, gone = Trace(), Task(500, "gone")
        trace.switch(S, IDLE, WRITER)
        trace.switch(S + MS, gone, MOTOR, cpu=1, state="R")
        trace.switch(S + 2 * MS, WRITER, gone)
        trace.switch(S + 3 * MS, gone, IDLE, state="X")
        trace.switch(S + 4 * MS, IDLE, WRITER)
        trace.wake(2 * S, Task(600, "late"), cpu=1, by=MOTOR)
        trace.tick(3 * S, task=WRITER)
        trace.save(self.tmp / "t.dat")
        cut = self.export(self.tmp / "t.dat", "cut.dat", "--from", "1.5", "--to", "1.6")
        self.assertEqual(self.rows("states", cut, "--total", "--where", "pid=500", "--where", "state=preempted"), [])

    def test_of_the_later_locks_only_one_that_waited_in_the_window_is_kept(self):
        """A try has no wait, and must not get that of an earlier event whose memory it takes over."""
        trace = Trace()
        trace.lock(S, WRITER, block=1)
        for turn in range(2000):
            trace.lock(2 * S + turn * MS, MOTOR, block=2, wait=turn * MS + S // 2)
        for turn in range(2000):
            trace.lock(4 * S + (10 + turn) * MS, MOTOR, block=2, name="btrfs_try_tree_write_lock")
        trace.save(self.tmp / "t.dat", compression="zstd", chunk_pages=1)
        cut = self.export(self.tmp / "t.dat", "cut.dat", "--from", "1.4", "--to", "1.6", "-j", 1)
        report = subprocess.run(["trace-cmd", "report", "-i", cut], capture_output=True, text=True, check=True).stdout
        self.assertEqual((report.count("btrfs_tree_lock:"), report.count("btrfs_try_tree_write_lock:")), (2001, 0))

    def test_a_long_export_goes_through_temporary_files_or_does_without(self):
        """With 128 buffers, each may keep only its first 32 KiB in memory."""
        chance, trace = random.Random(1), Trace(cpus=128)
        for turn in range(30_000):
            trace.lock(S + turn * MS, WRITER, block=chance.getrandbits(62), wait=chance.getrandbits(19), cpu=0)
        path = trace.save(self.tmp / "t.dat")
        spooled = self.export(path, "spooled.dat")
        held = self.export(path, "held.dat", env={**os.environ, "TMPDIR": str(self.tmp / "missing")})
        self.assertEqual(spooled.read_bytes(), held.read_bytes())
        self.assert_same([["locks", "--total", "--by", "block"]], path, spooled)

    def test_a_cpu_that_a_cut_file_lacks_stays_lost(self):
        trace = Trace()
        for cpu in range(2):
            trace.switch(S, IDLE, Task(301 + cpu, "motor", 19), cpu)
            trace.tick(3 * S, cpu, Task(301 + cpu, "motor", 19))
        cut = self.write("cut.dat", trace.encode(version=6)[:-4096])
        exported = self.export(cut, "out.dat", "--from", "1.5", "--to", "2", status=3)
        self.assertEqual({row["lost_ns"] for row in self.rows("rt", exported, "--total")}, {500 * MS})

    def test_only_the_symbols_in_use_are_kept(self):
        trace = Loop().cycles(5)
        trace.symbol("never_called")
        trace.save(self.tmp / "t.dat")
        whole = self.export(self.tmp / "t.dat", "whole.dat")
        symbols = subprocess.run(["trace-cmd", "dump", "--kallsyms", "-i", whole],
                                 capture_output=True, text=True, check=True).stdout
        self.assertIn("hrtimer_wakeup", symbols)
        self.assertNotIn("never_called", symbols)


class Perfetto(ExportCase):
    def inputs(self):
        machine = busy_machine(1)
        yield PLANTED
        yield from (FIXTURES / name for name in ["arm64/mixed.dat", "s390x/mixed.dat", "odd/lossy.dat",
                                                 "realtime/planted.txt.gz", "perf/pipe-zstd.data",
                                                 "recorders/ftally-record.dat", "recorders/capture.txt.gz"])
        yield self.write("busy.pftrace", perfetto.encode(perfetto.packets(machine)))
        if "babeltrace2" not in WITHOUT:
            ctf.save(ctf.lttng(machine), self.tmp / "lttng")
            yield self.tmp / "lttng"

    def test_each_input_format_reads_back_alike(self):
        for trace in self.inputs():
            with self.subTest(trace.name):
                commands = [[table] for table in ("rt", "spans") if table in self.facts(trace)[2]]
                self.assert_same(commands, trace, self.export(trace, "whole.pftrace"))
                self.check_windows(trace, "cut.pftrace", ["rt", "spans"], 3)

    def test_a_stall_is_a_track_of_its_pieces(self):
        choice = ["--of", "periodic", "--worst", 1]
        pieces = self.rows("explain", PLANTED, *choice, "--format", "csv")
        *parts, whole = slices(self.export(PLANTED, "stall.pftrace", *choice))["Stall 1: servo (228)"]
        self.assertEqual([(name.split(":")[0], start, end - start) for name, start, end in parts],
                         [(piece["cause"], piece["start_ns"], piece["duration_ns"]) for piece in pieces])
        self.assertEqual(whole[1:], (parts[0][1], parts[-1][2]))
        self.assertIn("to respond", whole[0])

    def test_lock_waits_and_gaps_have_tracks(self):
        trace = Trace()
        trace.switch(S, IDLE, WRITER)
        trace.lock(S + 5 * MS, WRITER, wait=2 * MS)
        trace.unlock(S + 6 * MS, WRITER)
        trace.lose(S + 7 * MS)
        trace.switch(S + 9 * MS, WRITER, IDLE)
        trace.save(self.tmp / "t.dat")
        found = slices(self.export(self.tmp / "t.dat", "t.pftrace"))
        self.assertEqual([times for _, *times in found["writer (401)"]], [[S + 3 * MS, S + 5 * MS]])
        self.assertEqual(found["CPU 0"], [("lost", S + 6 * MS, S + 9 * MS)])

    def test_events_on_both_sides_of_the_size_that_takes_a_second_byte(self):
        trace, names = Trace(), ["n" * length for length in range(90, 130)]
        for ms, name in enumerate(names):
            trace.marker(S + 2 * ms * MS, WRITER, f"B|7|{name}")
            trace.marker(S + (2 * ms + 1) * MS, WRITER, "E|7")
        exported = self.export(trace.save(self.tmp / "t.dat"), "t.pftrace")
        self.assertEqual({row["name"]: row["span_ns"] for row in self.rows("spans", exported, "--total")},
                         dict.fromkeys(names, MS))

    def test_async_spans_and_counters_survive(self):
        trace = Trace()
        for ms, text in enumerate(["S|7|load|1", "G|7|lane|draw|2", "C|7|depth|3", "F|7|load|1", "C|7|depth|5",
                                   "H|7|lane|2"]):
            trace.marker(S + ms * MS, WRITER, text)
        trace.save(self.tmp / "t.dat")
        exported = self.export(self.tmp / "t.dat", "t.pftrace")
        self.assertEqual({row["name"]: row["span_ns"] for row in self.rows("spans", exported, "--total")},
                         {"load": 3 * MS, "draw": 4 * MS})
        self.assert_same([["levels"]], self.tmp / "t.dat", exported)


class Text(ExportCase):
    @unittest.skipIf("tracecmd" in WITHOUT, "built without libtracecmd")
    def test_it_reads_back_alike(self):
        window = ["--from", "30.44", "--to", "30.52"]
        text = self.export(PLANTED, "cut.txt", *window)
        self.assertIn("sched_switch: prev_comm=servo prev_pid=228", text.read_text())
        self.assert_same([["rt"], ["irq"], ["explain", "--of", "periodic"]], PLANTED, text, *window)

    @unittest.skipUnless("tracecmd" in WITHOUT, "built with libtracecmd")
    def test_a_build_without_the_library_says_what_to_do(self):
        self.refused("export", PLANTED, "-o", self.tmp / "cut.txt", saying="trace-cmd report")


class Refusals(ExportCase):
    def test_each_names_its_cause_and_leaves_the_old_file(self):
        old = self.write("old.dat", "older")
        for args, saying in (([FIXTURES / "realtime" / "planted.txt.gz"], "--format perfetto"),
                             ([PLANTED, "--of", "periodic", "--longer-than", "1min"], "no such stall"),
                             ([PLANTED, "--from", "99"], "outside the recording"),
                             ([PLANTED, "--format", "svg"], "no format 'svg'")):
            self.refused("export", *args, "-o", old, saying=saying)
        self.assertEqual([path.read_text() for path in self.tmp.iterdir()], ["older"])

    def test_it_needs_a_file_that_is_not_its_input(self):
        self.refused("export", PLANTED, saying="-o FILE")
        self.refused("export", PLANTED, "-o", self.tmp / "stall.bin", saying="--format")
        copy = shutil.copy(PLANTED, self.tmp)
        self.refused("export", copy, "-o", copy, saying="planted.dat")
