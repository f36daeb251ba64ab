"""CTF traces of LTTng and perf: their names and units, their signs of loss, and damage."""
import io
import os
import random
import resource
import struct
import subprocess
import tarfile

from foreign_formats import AUDIO, FIELD_COUNTS, MOTOR, START, WRITER, FormatCase, busy_machine, handlers, turns
from support import WITHOUT
from tracegen import IDLE, MS, S, Encoding, Trace, ctf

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
        for one_stream in False, True:
            self.assert_same_tables(self.save(ctf.perf(trace, systems, one_stream=one_stream)), trace, TABLES)

    def test_damage_to_perfs_single_stream_is_a_gap_on_every_cpu(self):
        files = ctf.perf(turns(200), {"sched_switch": "sched"}, one_stream=True)
        stream = files["perf_stream_0"]
        (_, end), (begin, _) = (struct.unpack_from("<QQ", stream, number * 32768 + 32) for number in (0, 2))
        path = self.save({**files, "perf_stream_0": stream[:32768] + bytes(32768) + stream[2 * 32768:]})
        unknown = self.total("rt", "cpu", "unknown", path, status=3)
        self.assertGreater(begin - end, S)
        self.assertEqual([begin - end <= unknown[cpu] <= begin - end + 200 * MS for cpu in (0, 1)], [True, True])

    def test_the_system_calls_of_32_bit_programs_count_as_the_others(self):
        trace = turns(1)
        for time, prefix, task, cpu in (1, "", MOTOR, 0), (3, "compat_", AUDIO, 1):
            trace.event(START + time * MS, f"{prefix}syscall_entry_read", task, cpu, fd=3, **{f"{prefix}count": 8})
            trace.event(START + 2 * time * MS, f"{prefix}syscall_exit_read", task, cpu, ret=8)
        path = self.save(ctf.lttng(trace))
        self.assertEqual(self.total("spans", "comm,fd", "span", "--pair", "sys_enter_read,sys_exit_read", path),
                         {("motor", 3): MS, ("audio", 3): 3 * MS})
        self.assertEqual(self.total("counts", "ret", "count", "--event", "syscalls:sys_exit_read", path), {8: 2})
        self.refused("counts", "--event", "sys_enter_read", "--by", "field.count", path, saying="no field 'count'")
        # Where no such call is made, its fields do not matter.
        (path / "kernel/chan0_1").unlink()
        self.assertEqual(self.total("counts", "field.count", "count", "--event", "sys_enter_read", path), {8: 1})

    def boosted(self, own, changes):
        """A task runs on CPU 0 for 100 ms. Each of CHANGES is (ms, old, new, CPU), and CPU 1's are a donor's."""
        trace, task = Trace(cpus=2), WRITER._replace(prio=own)
        trace.switch(START, IDLE, task)
        trace.switch(START, IDLE, MOTOR, cpu=1)
        for time, old, new, cpu in changes:
            trace.setprio(START + time * MS, task, old, new, cpu, by=[task, MOTOR][cpu])
        trace.switch(START + 100 * MS, task, IDLE)
        rows = self.total("rt", "class,prio", "runtime", "--all", "--where", "comm=writer", self.save(ctf.lttng(trace)))
        return {key: runtime / MS for key, runtime in rows.items()}

    def test_a_boost_ends_though_lttng_repeats_its_priority(self):
        self.assertEqual(self.boosted(125, [(10, 125, 19, 1), (12, 19, 19, 0), (50, 125, 19, 1), (53, 19, 19, 0)]),
                         {("boosted", 80): 5, ("normal", None): 95})
        self.assertEqual(self.boosted(120, [(10, 120, 49, 1), (11, 49, 19, 1), (13, 19, 49, 0), (17, 49, 49, 0)]),
                         {("boosted", 50): 5, ("boosted", 80): 2, ("normal", None): 93})

    def test_a_real_time_task_falls_back_to_its_own_priority_and_no_lower(self):
        for logged in 19, 120:
            self.assertEqual(self.boosted(49, [(10, 49, 19, 1), (12, 19, logged, 0)]), {("rt", 80): 2, ("rt", 50): 98})

    def test_a_second_deadline_donor_ends_no_boost(self):
        self.assertEqual(self.boosted(120, [(10, 120, -1, 1), (11, -1, -1, 1), (14, -1, -1, 0)]),
                         {("boosted", None): 4, ("normal", None): 96})

    def test_lttng_has_its_own_states_on_kernels_that_misreport_theirs(self):
        trace = turns(3)
        trace.records[1].fields["prev_state"] = "D"
        trace.records[3].fields["prev_state"] = "I"
        for version, release in ((2, 10, 8), b"4.14.42"), ((2, 11, 0), b"4.14.78"), ((2, 10, 8), b"4.19.05"):
            files = ctf.lttng(trace, version=version)
            files["kernel/metadata"] = files["kernel/metadata"].replace(b'= "6.1.0"', b'="%s"' % release).replace(
                b"    kernel_release", b"   kernel_release")
            path = self.save(files)
            self.assertIn(release.decode(), self.ftally("info", path).out)
            self.assertEqual(self.total("states", "comm", "time", "--where", "state=blocked", path), {"motor": 90 * MS})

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

    def test_metadata_needs_no_signature(self):
        files = ctf.perf(turns(), {"sched_switch": "sched"})
        for start in b"", b"\n/* CTF 1.8 */", b"\xef\xbb\xbf/* CTF 1.8 */":
            bare = {**files, "metadata": files["metadata"].replace(b"/* CTF 1.8 */", start)}
            self.assertEqual(self.runtimes(self.save(bare).name, cwd=self.tmp), {"motor": 100, "audio": 100})
        if "archive" not in WITHOUT:
            self.assertEqual(self.runtimes(self.write("bare.tar", archive(bare))), {"motor": 100, "audio": 100})

    def test_metadata_that_cannot_be_read_is_named_as_the_cause(self):
        for content in b"", bytes(4096):
            self.refused("rt", self.save({**self.files, "kernel/metadata": content}), saying="empty or damaged")
        if subprocess.run(["pkg-config", "--atleast-version=2.1", "babeltrace2"]).returncode:
            preamble = b'\x1e\n{"type": "preamble", "version": 2}\n'
            header = struct.pack("<I16sIII5B3xI", ctf.METADATA_MAGIC, bytes(16), 0, *[8 * (44 + len(preamble))] * 2,
                                 0, 0, 0, 2, 0, 8 * 44)
            for content in preamble, header + preamble:
                self.refused("rt", self.save({**self.files, "kernel/metadata": content}),
                             saying="CTF 2, which needs libbabeltrace2 2.1")

    def test_more_streams_than_a_process_may_open(self):
        trace = Trace(cpus=150)
        for cpu in range(150):
            trace.switch(START, IDLE, MOTOR._replace(pid=1 + cpu), cpu)
            trace.switch(START + MS, MOTOR._replace(pid=1 + cpu), IDLE, cpu)
        path = self.save(ctf.lttng(trace))
        for limits in (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]), (64, 64):
            self.assertEqual(self.total("rt", "comm", "runtime", path,
                                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits)),
                             {"motor": 150 * MS})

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

    def zeroed(self, start, end):
        stream = bytearray(self.stream)
        stream[PACKET + start:PACKET + end] = bytes(end - start)
        path = self.with_stream(stream)
        self.assertEqual(list(self.total("counts", "event", "count", path, status=3)), ["sched_switch"])
        return self.damaged(path, "zeros in place of events")

    def test_zeros_cost_the_rest_of_their_packet_and_the_event_in_which_they_may_begin(self):
        # The packet's switch number 9 ends a run at 3611 ms, and the next packet starts with one at 6401 ms.
        for start, end in (10 * self.SWITCH + 40, PACKET), (11 * self.SWITCH, 1536), (10 * self.SWITCH + 3, 2048):
            self.assertEqual(self.zeroed(ctf.PACKET_HEADER_SIZE + start, end), {"motor": 1000, "audio": 730, 1: 2790})
        self.assertEqual(self.zeroed(ctf.PACKET_HEADER_SIZE, 512), {"motor": 1000, "audio": 680, 1: 3290})

    def test_zeros_over_a_header_of_the_only_stream_cost_that_packet(self):
        del self.files["kernel/chan0_0"]
        for at, unknown in (0, {}), (PACKET, {1: 3200}):
            stream = self.stream[:at] + bytes(512) + self.stream[at + 512:]
            runtimes = self.damaged(self.with_stream(stream), "a packet is malformed")
            self.assertEqual(runtimes, {"audio": 680, **unknown})

    def test_an_event_with_nothing_in_it_is_no_zeros(self):
        trace = turns()
        trace.event(START - MS, "sched_kthread_stop_ret", ret=0)
        trace.event(745 * 2**27, "sched_kthread_stop_ret", ret=1)
        self.assertEqual(self.total("counts", "ret", "count", "--event", "sched_kthread_stop_ret",
                                    self.save(ctf.lttng(trace))), {0: 1, 1: 1})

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
