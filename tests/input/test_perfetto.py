"""Perfetto's traces: every encoding, the clocks, each sign of loss, and damage."""
import gzip
import json
import random
import zlib

from foreign_formats import AUDIO, FIELD_COUNTS, MOTOR, START, WRITER, FormatCase, busy_machine, handlers, turns
from tracegen import IDLE, MS, S, US, Trace, perfetto
from tracegen.perfetto import DROPPED, FTRACE_EVENTS

TABLES = ["rt --all -I 50ms", "wakeups --all -I 50ms", "freq -I 50ms", "io --total", "spans --total",
          "locks --total --by pid,mode", "counts --total --by event,cpu,pid"]
WHOLE = {"motor": 100, "audio": 100}


def bundle_of(packet):
    return dict(packet)[FTRACE_EVENTS]


def place(packets, cpu, turn):
    """Where the bundle of CPU in that turn is."""
    return [at for at, packet in enumerate(packets) if FTRACE_EVENTS in dict(packet) and
            dict(bundle_of(packet))[1] == cpu][turn]


class PerfettoCase(FormatCase):
    def save(self, packets, **options):
        return self.write("trace", perfetto.encode(packets, **options))

    def recorded(self, trace, **options):
        return self.save(perfetto.packets(trace, **options))

    def info(self, path, **options):
        return json.loads(self.ftally("info", "--format", "json", path, **options).out)


class Encodings(PerfettoCase):
    def test_plain_events_give_the_tables_of_a_trace_dat(self):
        for seed, options in enumerate([{}, {"dense": True, "kernel": "3.10", "period": 7 * MS},
                                        {"generic": list(perfetto.EVENTS), "period": 10 * S}]):
            trace = busy_machine(seed)
            self.assert_same_tables(self.recorded(trace, **options), trace, TABLES)

    def test_compact_events_do_once_each_cpu_has_switched(self):
        trace = busy_machine(5)
        # A compact switch cannot tell of a priority that another CPU has changed.
        trace.records = [record for record in trace.records if record.name != "sched_pi_setprio"]
        for record in trace.records:
            record.fields.update({name: 120 for name in record.fields if name.endswith("_prio")})
        known = 1 + max(min(record.time for record in trace.records
                            if record.cpu == cpu and record.name == "sched_switch") for cpu in range(3))
        self.assert_same_tables(self.recorded(trace, compact=True, period=20 * MS), trace,
                                [f"{table} --from {known // S}.{known % S:09}" for table in TABLES])

    def test_before_its_first_compact_switch_a_cpus_task_is_unknown(self):
        trace = turns()
        trace.wake(START - 5 * MS, MOTOR, by=WRITER)
        trace.wake(START + 5 * MS, WRITER, by=MOTOR)
        path = self.recorded(trace, compact=True)
        self.assertEqual(self.runtimes(path), {**WHOLE, 0: 5, 1: 6})
        self.assertEqual(self.total("counts", "pid", "count", "--where", "event=sched_waking", path), {None: 1, 301: 1})

    def test_a_compact_switch_follows_renames_and_boosts(self):
        trace = Trace()
        trace.switch(START, IDLE, WRITER._replace(prio=19))
        trace.rename(START + MS, WRITER, "renamed")
        trace.setprio(START + 2 * MS, WRITER, 19, 120, by=WRITER)
        trace.switch(START + 10 * MS, WRITER._replace(comm="renamed"), IDLE)
        self.assertEqual(self.total("rt", "comm", "runtime,undated", self.recorded(trace, compact=True)),
                         {"renamed": (2 * MS, 0)})

    def test_compressed_and_packed(self):
        packets = perfetto.packets(turns())
        for content, name in [(perfetto.encode(packets, "zlib", together=3), "Perfetto, zlib"),
                              (perfetto.encode(packets, "zstd", together=100), "Perfetto, zstd"),
                              (gzip.compress(perfetto.encode(packets)), "Perfetto, in gzip")]:
            self.assertEqual(self.runtimes("-", input=content), WHOLE)
            self.assertRegex(self.ftally("info", "-", input=content).out, f"Format: +{name}\nKernel: +6.1.0\n")

    def test_a_long_trace_keeps_its_index_in_a_file_and_any_number_of_threads_agree(self):
        path = self.save(perfetto.packets(turns(5000), compact=True), compression="zlib", together=4000)
        for jobs in 1, 4:
            self.assertEqual(self.total("rt", "comm", "runtime", "--where", "pid>0", "--jobs", jobs, path),
                             {"motor": 50 * S, "audio": 50 * S})

    def test_writers_are_merged_though_each_comes_whole(self):
        trace = turns()
        trace.instance("power").frequency(START + 5 * MS, 0, 408000)
        self.assertEqual(self.total("rt", "freq_khz", "runtime", "--where", "comm=motor", self.recorded(trace)),
                         {None: 5 * MS, 408000: 95 * MS})

    def test_two_writers_with_the_same_event_get_a_warning(self):
        trace = turns()
        trace.instance("again").records = trace.records
        self.assertIn("several instances hold sched_switch", self.ftally("rt", self.recorded(trace)).err)

    def test_old_kernels_mark_preemption_elsewhere(self):
        for release, preempted in ("3.4.0", 0x200), ("3.18.71", 0x400), ("4.4.1", 0x800), ("4.9.3", 0x1000):
            trace = Trace()
            trace.switch(START, IDLE, MOTOR)
            trace.wake(START + MS, MOTOR)
            trace.switch(START + 2 * MS, MOTOR, IDLE, state=preempted)
            trace.switch(START + 3 * MS, IDLE, MOTOR)
            trace.wake(START + 4 * MS, MOTOR)
            trace.switch(START + 5 * MS, MOTOR, IDLE, state=2)
            trace.switch(START + 9 * MS, IDLE, MOTOR)
            path = self.save([perfetto.system_info(release), *perfetto.packets(trace)[1:]])
            self.assertEqual(self.total("wakeups", "comm", "wakeups,latency_max", path), {"motor": (1, 5 * MS)})

    def test_functions_are_named_by_the_indexes_of_their_own_drain(self):
        trace = Trace()
        trace.call(START, START + MS, MOTOR, "first", cpu=0)
        trace.call(START, START + 2 * MS, AUDIO, "first", cpu=1)
        trace.call(START + S, START + S + 4 * MS, AUDIO, "second", cpu=1)
        for options in {}, {"generic": ["funcgraph_entry", "funcgraph_exit"]}:
            self.assertEqual(self.total("spans", "name", "span", self.recorded(trace, **options)),
                             {"first": 3 * MS, "second": 4 * MS})

    def test_an_event_may_be_described_in_another_cpus_bundle(self):
        trace = Trace()
        for cpu in 0, 1:
            trace.event(START, "own_event", MOTOR, cpu, size=cpu)
        packets = perfetto.packets(trace, dense=True)
        bundle_of(packets[1]).pop()
        self.assertEqual(self.total("counts", "event", "count", self.save(packets)), {"own_event": 2})

    def test_events_that_have_only_a_number(self):
        events = [(2, [(1, START), (2, 1), (number, [(1, 7)])]) for number in (255, 999)]
        path = self.save([[(FTRACE_EVENTS, [(1, 0), *events, (2, [(1, START), (2, 1)])])]])
        self.assertEqual(self.total("counts", "event", "count", path), {"f2fs_sync_file_enter": 1, "unknown_999": 1})
        self.assertIn("unknown_NUMBER", self.ftally("counts", path).err)

    def test_probes_pair_by_their_systems(self):
        events = [(2, [(1, START + time), (2, 301), (542, [(1, "vfs_read"), (2, kind)])])
                  for time, kind in ((0, 1), (7 * US, 2))]
        rows = self.rows("spans", "--total", "--pair", "perfetto_kprobes:vfs_read,perfetto_kretprobes:vfs_read",
                         self.save([[(FTRACE_EVENTS, [(1, 0), *events])]]))
        self.assertEqual([row["span_ns"] for row in rows], [7 * US])


class Fields(PerfettoCase):
    def test_they_have_ftraces_names_in_every_encoding(self):
        trace = handlers()
        trace.event(START, "sys_enter", MOTOR, id=63, args=[7, 0, 512, 0, 0, 0])
        trace.event(START, "sys_exit", MOTOR, id=63, ret=-11)
        trace.event(START, "workqueue_execute_start", MOTOR, work=0x1000, function=trace.symbol("vmstat_update"))
        trace.event(START, "thermal_temperature", MOTOR, id=0, temp=45000, temp_prev=44000, thermal_zone="soc")
        expected = {**FIELD_COUNTS, ("sys_exit", "id.syscall,ret"): {("read", -11): 1},
                    ("sys_enter", "id"): {63: 1}, ("workqueue_execute_start", "function.sym"): {"vmstat_update": 1},
                    ("thermal_temperature", "thermal_zone,temp"): {("soc", 45000): 1}}
        for options in {}, {"dense": True, "compact": True}:
            self.assert_counts_by_fields(self.recorded(trace, **options), expected)

    def test_timers_without_symbols_get_a_warning_where_they_are_used(self):
        for has_symbols in False, True:
            trace = turns()
            function = trace.symbol("hrtimer_wakeup") if has_symbols else 0xC0000000
            trace.event(START + MS, "hrtimer_start", MOTOR, hrtimer=8, function=function, expires=S, softexpires=S)
            trace.event(START + 99 * MS, "hrtimer_expire_entry", hrtimer=8, function=function, now=S)
            path = self.recorded(trace)
            self.assertEqual(["symbolize_ksyms" in self.ftally(table, path).err for table in ("periodic", "rt")],
                             [not has_symbols, False])


class OtherPackets(PerfettoCase):
    def test_names_and_processes(self):
        trace = Trace()
        for pid in 10, 11, 12, 13:
            trace.event(START, "softirq_raise", MOTOR._replace(pid=pid), vec=1)
        tree = perfetto.process_tree([(10, "/system/bin/surfaceflinger"), (12, "com.example.application")],
                                     [(11, "RenderEngine", 10)])
        self.assertEqual(list(self.total("counts", "pid,tgid,comm", "count",
                                         self.save([*perfetto.packets(trace), tree]))),
                         [(10, 10, "surfaceflinger"), (11, 10, "RenderEngine"), (12, 12, "ple.application"),
                          (13, None, None)])

    def test_what_is_skipped_is_named(self):
        others = [[(11, [(9, 1)]), (10, 7)]] * 2 + [[(66, []), (10, 8)]]
        guest = [[*packet, (98, 5)] for packet in perfetto.packets(turns(2))]
        path = self.save([*guest, *perfetto.packets(turns()), *others])
        self.assertEqual(self.runtimes(path), WHOLE)
        self.assertIn("skipped: 2 track events, 1 stack sample, 5 packets from other machines",
                      self.ftally("rt", path).err)
        self.refused("rt", self.save(others), saying=["no kernel events, only 2 track events", "linux.ftrace"])

    def residencies(self, packets):
        rows = self.total("freq", "cpu,freq_khz", "residency", self.save(packets))
        return {key: value / MS for key, value in rows.items()}

    def polls(self, lead=0):
        return [perfetto.frequencies(START + lead + time * MS, khz) for time, khz in [
            (-900, [100, 100]), (-400, [300, 0]), (100, [400, 500]), (600, [400, 0]), (2000, [900, 900])]]

    # The window is 911 ms long, and CPU 1 is offline at the polls before 100 ms and at 600 ms.
    POLLED = {(0, 300): 100, (0, 400): 811, (1, 500): 500, (1, None): 411}

    def test_polled_frequencies_are_samples_within_the_kernels_window(self):
        self.assertEqual(self.residencies([*perfetto.packets(turns()), *self.polls()]), self.POLLED)

    def test_polls_are_put_on_the_ftrace_clock(self):
        local = perfetto.packets(turns(), clock=[(5, 3), (6, START), (7, START + 7 * S)])
        self.assertEqual(self.residencies([*local, *self.polls(7 * S)]), self.POLLED)
        self.assertRegex(self.ftally("info", self.save(local)).out, r"Clock: +local\n(.*\n)*Window: +100\.0")
        raw = perfetto.packets(turns(), clock=[(5, 4)])
        snapshot = [(6, [(1, [(1, 6), (2, 9 * S)]), (1, [(1, 5), (2, 2 * S)])])]
        self.assertEqual(self.residencies([snapshot, *raw, *self.polls(7 * S)]), self.POLLED)
        self.assertIn("polled frequencies are left out", self.ftally("rt", self.save([*raw, *self.polls()])).err)

    def test_polls_alone_make_a_recording(self):
        self.assertEqual(self.residencies(self.polls()[2:]), {(0, 400): 1900, (1, 500): 500, (1, None): 1400})

    def test_an_unknown_clock_gets_a_warning(self):
        self.assertIn("taken to be nanoseconds", self.ftally("rt", self.recorded(turns(), clock=[(5, 1)])).err)

    def test_records_from_long_before_the_start_are_skipped(self):
        trace = turns()
        trace.switch(START - 60 * S, WRITER, IDLE, cpu=1)
        path = self.save([[(8, START), (69, [(2, 1)])], *perfetto.packets(trace, period=1000 * S)])
        self.assertEqual(self.runtimes(path), WHOLE)
        self.assertIn("skipped 1 event from long before", self.ftally("rt", path).err)


class Losses(PerfettoCase):
    def setUp(self):
        super().setUp()
        self.packets = perfetto.packets(turns())

    def test_the_flag_on_a_writers_first_packet_is_no_loss(self):
        self.assertIn((DROPPED, 1), self.packets[1])
        self.ftally("rt", "--strict", self.save(self.packets))

    def test_an_overrun_is_a_gap_on_its_cpu_that_the_statistics_count(self):
        del self.packets[place(self.packets, 1, 4)]
        bundle_of(self.packets[place(self.packets, 1, 4)]).append((3, 1))
        path = self.save([*self.packets, perfetto.ftrace_stats(False, 1, overrun=10),
                          perfetto.ftrace_stats(True, 1, overrun=12)])
        self.assertEqual(self.runtimes(path), {"motor": 100, "audio": 90, 1: 190})
        self.assertIn("lost at least 2 events in 1 gap", self.ftally("rt", "--strict", path, status=3).err)

    def test_after_a_loss_a_compact_switch_does_not_know_its_task(self):
        trace = turns(cpus=1)
        trace.lose(START + 305 * MS)
        trace.tick(START + 306 * MS)
        self.assertEqual(self.runtimes(self.recorded(trace, compact=True)), {"motor": 90, 0: 10})

    def test_dropped_packets_may_be_of_any_cpu(self):
        del self.packets[place(self.packets, 1, 4)]
        self.packets[place(self.packets, 0, 5)].append((DROPPED, 1))
        self.assertEqual(self.runtimes(self.save(self.packets)), {"motor": 100, "audio": 90, 0: 90, 1: 190})

    def test_a_missing_bundle_shows_in_the_next_ones_note_of_its_end(self):
        packets = perfetto.packets(turns(), previous_ends=True)
        self.ftally("rt", "--strict", self.save(packets))
        del packets[place(packets, 1, 4)]
        self.assertEqual(self.runtimes(self.save(packets)), {"motor": 100, "audio": 90, 1: 190})

    def test_a_writer_loses_only_its_own_events(self):
        trace = turns()
        power = trace.instance("power")
        power.frequency(START, 0, 408000)
        power.lose(START + 100 * MS)
        power.frequency(START + 500 * MS, 0, 816000)
        trace.instance("empty").lose(START + 100 * MS)
        path = self.recorded(trace)
        self.assertEqual([{row["lost_ns"] for row in self.rows(table, "--total", path)} for table in ("rt", "freq")],
                         [{0}, {500 * MS}])

    def wrapped(self, **options):
        packets = perfetto.packets(turns(), **options)
        for cpu in 0, 1, 1, 1:
            del packets[place(packets, cpu, 0)]
        return packets

    def test_in_a_wrapped_buffer_a_cpu_is_known_from_the_end_of_its_last_lost_bundle(self):
        self.assertEqual(self.runtimes(self.save(self.wrapped(previous_ends=True))), {"motor": 90, "audio": 70, 1: 111})

    def test_an_older_version_tells_of_wrapping_only_in_its_statistics(self):
        for buffer, unknown in (0, {}), (1, {1: 201}):
            packets = [perfetto.trace_config(buffer), *self.wrapped(), perfetto.trace_stats((0, 0), (3, 0))]
            self.assertEqual(self.runtimes(self.save(packets)), {"motor": 90, "audio": 70, **unknown})

    def test_a_full_buffer_ends_each_cpu_at_its_last_record(self):
        del self.packets[place(self.packets, 1, 9)]
        self.assertEqual(self.runtimes(self.save([*self.packets, perfetto.trace_stats((0, 1))])),
                         {"motor": 100, "audio": 90, 1: 99})

    def test_counted_losses_with_no_flag_are_undated(self):
        for counter in "overrun", "commit_overrun", "dropped":
            pair = [perfetto.ftrace_stats(False, 0, **{counter: 5}), perfetto.ftrace_stats(True, 0, **{counter: 8})]
            done = self.ftally("rt", "--strict", self.save([*self.packets, *pair, *pair]), status=3)
            self.assertIn("CPU 0's statistics count 3 lost events", done.err)

    def test_a_page_that_perfetto_could_not_read_is_a_gap_until_the_next_bundle(self):
        bundle_of(self.packets[place(self.packets, 0, 4)]).append((8, [(1, START + 402 * MS), (2, 12)]))
        self.assertEqual(self.runtimes(self.save(self.packets)), {"motor": 92, "audio": 100, 0: 98})


class Damage(PerfettoCase):
    def setUp(self):
        super().setUp()
        self.packets = perfetto.packets(turns())

    def damaged(self, content, saying):
        path = self.write("trace", content)
        self.assertIn(saying, self.ftally("rt", path, status=3).err)
        return self.runtimes(path, status=3)

    def test_a_cut_keeps_the_events_before_it(self):
        content = perfetto.encode(self.packets[:place(self.packets, 1, 5) + 1])
        # The cut takes the packet's own fields, and the end of the second switch.
        self.assertEqual(self.damaged(content[:-12], "ends inside a packet"), {"motor": 60, "audio": 50, 1: 9})

    def test_a_cut_that_takes_the_compact_switches_leaves_a_gap(self):
        trace = turns(3, cpus=1)
        trace.tick(START + 250 * MS)
        content = perfetto.encode(perfetto.packets(trace, compact=True))
        self.assertEqual(self.damaged(content[:-20], "ends inside a packet"), {"motor": 20, 0: 140})

    def test_a_cut_in_a_compressed_packet(self):
        packer = zlib.compressobj()
        whole = packer.compress(perfetto.encode(self.packets[:7])) + packer.flush(zlib.Z_FULL_FLUSH)
        rest = packer.compress(perfetto.encode(self.packets[7:])) + packer.flush()
        content = perfetto.encode([[(50, whole + rest)]])
        self.assertEqual(self.damaged(content[:-len(rest)], "ends inside a packet"), {"motor": 30, "audio": 30, 0: 1})

    def test_reading_goes_on_after_garbage(self):
        at = place(self.packets, 0, 5)
        before, after = perfetto.encode(self.packets[:at]), perfetto.encode(self.packets[at + 2:])
        for garbage in bytes(5000), b"\n" * 300, b"\n\xff\xff\xff\x7f\n\x05":
            self.assertEqual(self.damaged(before + garbage + after, f"offset {len(before):#x}"),
                             {"motor": 90, "audio": 90, 0: 190, 1: 190})

    def test_a_corrupt_compressed_packet_is_lost_whole(self):
        parts = [perfetto.encode(self.packets[start:end], "zlib") for start, end in ((0, 5), (5, 7), (7, 99))]
        parts[1] = parts[1][:-1] + bytes([parts[1][-1] ^ 1])
        self.assertEqual(self.damaged(b"".join(parts), "zlib"), {"motor": 90, "audio": 90, 0: 190, 1: 190})

    def test_a_wrong_time_costs_one_bundle(self):
        for event, time, saying in (1, 900 * S, "out of order"), (2, 900 * S, "ahead"), (1, S, "backwards"):
            packets = perfetto.packets(turns())
            bundle_of(packets[place(packets, 0, 4)])[event][1][0] = 1, time
            self.assertEqual(self.damaged(perfetto.encode(packets), saying), {"motor": 90, "audio": 100, 0: 190})

    def test_compact_arrays_of_different_lengths(self):
        packets = perfetto.packets(turns(cpus=1), compact=True)
        arrays = dict(bundle_of(packets[5]))[4]
        arrays[-1] = arrays[-1][0], arrays[-1][1][:-1]
        self.assertEqual(self.damaged(perfetto.encode(packets), "compact events"), {"motor": 90, 0: 190})

    def test_no_change_of_a_byte_crashes(self):
        chance = random.Random(1)
        content = perfetto.encode(perfetto.packets(busy_machine(1), compact=True, dense=True))
        for _ in range(40):
            changed = bytearray(content)
            changed[chance.randrange(len(changed))] = chance.randrange(256)
            self.ftally("counts", "--total", "-", input=bytes(changed[:chance.randrange(200, 2 * len(changed))]),
                        status=(0, 2, 3))

    def test_a_bomb_is_refused(self):
        self.refused("rt", self.save([[(50, zlib.compress(bytes(257 << 20), 1))]]), saying="inflate past the limits")
