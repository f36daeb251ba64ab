"""CTF traces of LTTng and perf: their names and units, their signs of loss, and damage."""
import io
import os
import random
import struct
import tarfile

from foreign_formats import AUDIO, FIELD_COUNTS, START, FormatCase, busy_machine, handlers, turns
from support import WITHOUT
from tracegen import MS, S, Encoding, Trace, ctf

TABLES = ["rt --all -I 50ms", "wakeups --all -I 50ms", "freq -I 50ms", "io --total", "spans --total",
          "locks --total --by pid,mode", "contention --total", "counts --total --by event,cpu"]
WHOLE = {"motor": 1000, "audio": 1000}
PACKET = 4096


def archive(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(f"session/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


class CtfCase(FormatCase):
    def setUp(self):
        if "babeltrace2" in WITHOUT:
            self.skipTest("built without libbabeltrace2")
        super().setUp()
        self.folders = 0

    def save(self, files):
        self.folders += 1
        return ctf.save(files, self.tmp / f"session{self.folders}")


class WithoutLibrary(FormatCase):
    def test_a_build_says_what_it_lacks(self):
        if "babeltrace2" not in WITHOUT:
            self.skipTest("built with libbabeltrace2")
        self.refused("rt", ctf.save(ctf.lttng(turns()), self.tmp), saying="without libbabeltrace2")


class Dialects(CtfCase):
    def test_lttng_gives_the_tables_of_a_trace_dat(self):
        for seed, options in enumerate([{}, {"version": (2, 10, 8), "order": ">", "split": 2},
                                        {"version": (2, 5, 0), "kernel": "3.10", "tgids": {}}]):
            trace = busy_machine(seed)
            self.assert_same_tables(self.save(ctf.lttng(trace, **options)), trace, TABLES)

    def test_fields_have_ftraces_names(self):
        self.assert_counts_by_fields(self.save(ctf.lttng(handlers())), FIELD_COUNTS)

    def test_contexts_tell_whose_event_it_is(self):
        trace = busy_machine(3)
        self.assert_same_tables(self.save(ctf.lttng(trace, tgids={})), trace, ["counts --total --by event,pid,comm"])

    def test_perf_does_too(self):
        trace = busy_machine(4)
        systems = {name: layout.system for name, layout in trace.layouts(Encoding()).items()}
        self.assert_same_tables(self.save(ctf.perf(trace, systems)), trace, TABLES)

    def test_perfs_samples_have_periods_and_processes(self):
        trace = Trace()
        for period in 300, 400:
            trace.event(START + period, "cycles:u", AUDIO, period=period)
        path = self.save(ctf.perf(trace, {}, tgids={302: 301}))
        self.assertEqual(self.total("counts", "event,tgid", "period", path), {("cycles:u", 301): 700})
        self.assertIn("does not tell whether events were lost", self.ftally("counts", path).err)

    def test_the_clocks_offset_is_added(self):
        path = self.save(ctf.lttng(turns(), offset=1_700_000_000 * S))
        self.assertRegex(self.ftally("info", path).out, r"CTF, from LTTng 2\.13\.9\n(.*\n)*Window: +1700000100\.000")

    def test_one_channels_switches_tell_whose_events_another_has(self):
        trace = turns(2, cpus=1)
        other = trace.instance("other")
        for time in -5, 5, 50, 105:
            other.event(START + time * MS, "softirq_raise", vec=1)
        self.assertEqual(self.total("counts", "comm", "count", "--where", "event=softirq_raise",
                                    self.save(ctf.lttng(trace))), {"motor": 2, "<idle>": 2})

    def test_processes_are_known_from_the_start_though_they_are_told_later(self):
        trace = turns(2)
        trace.event(START + 50 * MS, "lttng_statedump_process_state", tid=302, pid=300, name="audio")
        self.assertEqual(self.total("rt", "pid,tgid", "runs", self.save(ctf.lttng(trace))),
                         {(301, None): 2, (302, 300): 2})
        self.assertEqual(self.total("rt", "tgid", "runs", self.save(ctf.lttng(turns(2), tgids={301: 9, 302: 9}))),
                         {9: 4})


class Folders(CtfCase):
    def setUp(self):
        super().setUp()
        self.files = ctf.lttng(turns(100))

    def test_a_session_its_kernel_folder_or_a_snapshot(self):
        session = self.save({**self.files, "kernel/notes.txt": b"the second run\n" * 20})
        snapshot = self.save({f"snapshot-1-20260101-120000-0/{name}": data for name, data in self.files.items()})
        for path in session, session / "kernel", snapshot:
            self.assertEqual(self.runtimes(path), WHOLE)

    def test_the_gate_takes_a_session_for_one_run(self):
        trace = turns()
        runs = [self.save(ctf.lttng(trace)), trace.save(self.tmp / "reference.dat")]
        session, reference = ([line for line in self.ftally("metrics", run).out.splitlines() if line.startswith("rt.")]
                              for run in runs)
        self.assertTrue(reference)
        self.assertEqual(session, reference)

    def test_an_archive_leaves_no_files_behind(self):
        if "archive" in WITHOUT:
            self.skipTest("built without libarchive")
        path = self.write("session.tar", archive({**self.files, "ust/uid/0/64-bit/metadata": b"/* CTF 1.8 */"}))
        spool = self.tmp / "spool"
        spool.mkdir()
        self.assertEqual(self.runtimes(path, env={**os.environ, "TMPDIR": spool}), WHOLE)
        self.assertEqual(list(spool.iterdir()), [])
        self.assertIn("skipped: ust/", self.ftally("rt", path).err)

    def test_refusals_name_their_cause(self):
        two = {f"archives/{chunk}/{name}": data for chunk in "ab" for name, data in self.files.items()}
        self.refused("rt", self.save(two), saying="2 CTF traces (./archives/a/kernel/, ./archives/b/kernel/)")
        self.refused("rt", self.save(self.files) / "kernel/metadata", saying="name the folder")
        self.refused("rt", self.save({**self.files, "kernel/metadata": b"/* CTF 1.8 */ trace {"}),
                     saying="the CTF trace cannot be opened")
        program = self.files["kernel/metadata"].replace(b'"kernel"', b'"ust"   ').replace(b"-modules", b"-ust-lib")
        self.refused("rt", self.save({**self.files, "kernel/metadata": program}), saying="not of the Linux kernel")


def packet_times(stream, number):
    """When that packet begins and ends, in ms after START."""
    return [(time - START) / MS for time in struct.unpack_from("<QQ", stream, number * PACKET + 32)]


class StreamCase(CtfCase):
    """A packet holds 64 switches, which are 32 turns. CPU 1's second covers the time from 3111 ms to 6311 ms."""

    def setUp(self):
        super().setUp()
        self.files = ctf.lttng(turns(100))
        self.stream = bytearray(self.files["kernel/chan0_1"])
        self.assertEqual(packet_times(self.stream, 1), [3111, 6311])

    def with_stream(self, stream):
        return self.save({**self.files, "kernel/chan0_1": bytes(stream)})


class Losses(StreamCase):
    def test_a_whole_trace_has_none(self):
        self.ftally("rt", "--strict", self.save(self.files))

    def test_discarded_events_are_a_gap_with_their_count(self):
        trace = turns(100)
        trace.records = [record for record in trace.records
                         if record.cpu == 0 or not 400 * MS < record.time - START < 500 * MS]
        trace.lose(START + 401 * MS, cpu=1, count=2)
        path = self.save(ctf.lttng(trace))
        self.assertEqual(self.runtimes(path), {"motor": 1000, "audio": 990, 1: 190})
        self.assertIn("lost 2 events in 1 gap", self.ftally("rt", "--strict", path, status=3).err)

    def test_a_lost_packet(self):
        self.assertEqual(self.runtimes(self.with_stream(self.stream[:PACKET] + self.stream[2 * PACKET:])),
                         {"motor": 1000, "audio": 680, 1: 3200})

    def test_a_stream_that_starts_late_or_ends_early(self):
        self.assertEqual(self.runtimes(self.with_stream(self.stream[PACKET:])), {"motor": 1000, "audio": 680, 1: 3111})
        self.assertEqual(self.runtimes(self.with_stream(self.stream[:PACKET])), {"motor": 1000, "audio": 320, 1: 6799})

    def test_a_channel_loses_only_its_own_events(self):
        trace = turns()
        power = trace.instance("power")
        power.frequency(START, 0, 408000)
        power.lose(START + 100 * MS)
        power.frequency(START + 500 * MS, 0, 816000)
        path = self.save(ctf.lttng(trace))
        self.assertEqual([{row["lost_ns"] for row in self.rows(table, "--total", path)} for table in ("rt", "freq")],
                         [{0}, {500 * MS}])


class Damage(StreamCase):
    SWITCH = 62

    def damaged(self, path, saying):
        self.assertIn(saying, self.ftally("rt", path, status=3).err)
        return self.runtimes(path, status=3)

    def test_a_cut_packet_gives_its_whole_events(self):
        cut = self.stream[:PACKET + ctf.PACKET_HEADER_SIZE + 4 * self.SWITCH + 30]
        self.assertEqual(self.damaged(self.with_stream(cut), "chan0_1 at offset 0x1000: the file ends inside"),
                         {"motor": 1000, "audio": 340, 1: 6599})

    def test_so_does_one_of_an_lttng_whose_last_packets_the_library_decodes_first(self):
        files = ctf.lttng(turns(100), version=(2, 10, 8))
        files["kernel/chan0_1"] = files["kernel/chan0_1"][:PACKET + ctf.PACKET_HEADER_SIZE + 4 * self.SWITCH + 30]
        self.assertEqual(self.damaged(self.save(files), "the file ends inside"), {"motor": 1000, "audio": 340, 1: 6599})

    def test_a_cut_file_of_a_split_stream_spares_the_next(self):
        files = ctf.lttng(turns(100), split=1)
        files["kernel/chan0_1_1"] = files["kernel/chan0_1_1"][:1000]
        self.assertEqual(self.damaged(self.save(files), "chan0_1_1"), {"motor": 1000, "audio": 680, 1: 3200})

    def test_a_corrupt_header_costs_its_packet(self):
        self.stream[PACKET] ^= 1
        self.assertEqual(self.damaged(self.with_stream(self.stream), "a packet is malformed"),
                         {"motor": 1000, "audio": 680, 1: 3200})

    def test_an_unknown_event_ends_only_its_own_stream(self):
        self.stream[PACKET + ctf.PACKET_HEADER_SIZE + 3 * self.SWITCH] = 99
        self.assertEqual(self.damaged(self.with_stream(self.stream), "CPU 1 after 103.211"),
                         {"motor": 1000, "audio": 330, 1: 6699})

    def test_a_time_that_leaps_ahead_costs_the_rest_of_its_packet(self):
        at = PACKET + ctf.PACKET_HEADER_SIZE + 2 * self.SWITCH
        self.stream[at:at + self.SWITCH] = (struct.pack("<HIQ", ctf.EXTENDED, 0, 900 * S) +
                                            self.stream[at + 6:at + self.SWITCH])
        del self.stream[2 * PACKET:2 * PACKET + 8]
        self.stream[PACKET + 48:PACKET + 56] = struct.pack("<Q", 8 * (ctf.PACKET_HEADER_SIZE + 64 * self.SWITCH + 8))
        self.assertEqual(self.damaged(self.with_stream(self.stream), "past its packet's end"),
                         {"motor": 1000, "audio": 690, 1: 3190})

    def test_no_change_of_a_byte_crashes(self):
        chance = random.Random(1)
        files = ctf.lttng(busy_machine(1))
        for _ in range(15):
            name = chance.choice(sorted(files))
            changed = bytearray(files[name])
            changed[chance.randrange(100)] = changed[chance.randrange(len(changed))] = chance.randrange(256)
            self.ftally("counts", "--total", self.save({**files, name: bytes(changed)}), status=(0, 2, 3))
