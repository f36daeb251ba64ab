"""Perfetto's traces: every encoding, the clocks, each sign of loss, and damage."""
import gzip
import itertools
import json
import random
import zlib

from foreign_formats import AUDIO, FIELD_COUNTS, MOTOR, START, WRITER, FormatCase, busy_machine, handlers, turns
from tracegen import IDLE, MS, S, US, Task, Trace, perfetto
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
            self.assertEqual(self.total("wakeups", "comm", "wakeups,latency_max", path), {"motor": (1, 4 * MS)})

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


class Pointers(PerfettoCase):
    """Two work items overlap, and the first lasts over two drains, in each of which it has another number."""
    PAIR = "workqueue_execute_start,workqueue_execute_end"

    def work(self, has_symbols=True):
        trace = Trace()
        for task, begin, end, name in (MOTOR, 10, 250, "slow"), (AUDIO, 110, 111, "fast"):
            function = trace.symbol(name) if has_symbols else 0xC0000000 + begin
            for time, event in zip((begin, end), self.PAIR.split(",")):
                trace.event(START + time * MS, event, task, work=0xF0000000 + begin, function=function)
        return trace

    def test_their_numbers_are_refused_for_every_use(self):
        for options in {}, {"generic": list(perfetto.EVENTS)}, {"generic": list(perfetto.EVENTS), "dense": True}:
            path = self.recorded(self.work(), **options)
            for command in (f"spans --pair {self.PAIR},work", f"spans --pair {self.PAIR} --by work",
                            "counts --event workqueue_execute_end --by work.hex",
                            "counts --event workqueue_execute_end --where work=1",
                            "levels --level workqueue_execute_start,work"):
                self.refused(*command.split(), path, saying="is a pointer, which Perfetto renumbers")

    def test_so_are_those_of_events_that_perfetto_has_no_message_or_we_have_no_names_for(self):
        trace = Trace()
        trace.contend(START, START + MS, MOTOR, 0xF0000000, 32)
        self.refused("counts", "--event", "contention_end", "--by", "lock_addr", self.recorded(trace), saying="pointer")
        path = self.save([[(FTRACE_EVENTS, [(1, 0), (2, [(1, START), (2, 1), (444, [(1, 7), (4, 1)])])])]])
        self.refused("counts", "--event", "mm_shrink_slab_end", "--by", "field_4", path, saying="pointer")
        self.assertEqual(self.total("counts", "field_1", "count", "--event", "mm_shrink_slab_end", path), {7: 1})

    def test_the_thread_and_a_named_function_still_pair(self):
        path = self.recorded(self.work())
        for pair in self.PAIR, f"{self.PAIR},function":
            self.assertEqual(self.total("spans", "function", "span", "--pair", pair, path),
                             {"slow": 240 * MS, "fast": MS})
        self.assertIn("work", self.ftally("info", "--event", "workqueue_execute_end", path).out)

    def test_a_function_with_no_name_is_unknown_and_does_not_pair(self):
        path = self.recorded(self.work(has_symbols=False))
        self.assertEqual(self.total("spans", "function", "span", "--pair", self.PAIR, path), {None: 241 * MS})
        self.refused("spans", "--pair", f"{self.PAIR},function", path, saying="symbolize_ksyms")

    def test_lock_waits_pair_by_their_threads(self):
        trace = Trace()
        trace.contend(START + 10 * MS, START + 250 * MS, MOTOR, 0xF0000000, 32)
        trace.contend(START + 210 * MS, START + 211 * MS, MOTOR, 0xF0000008, 1)
        trace.contend(START + 205 * MS, START + 305 * MS, AUDIO, 0xF0001000, 2)
        self.assertEqual(self.total("contention", "pid,lock", "wait,waits", self.recorded(trace)),
                         {(301, None): (241 * MS, 2), (302, None): (100 * MS, 1)})

    def test_real_addresses_pair(self):
        events = [(2, [(1, START + time * MS), (2, pid), (number, [(1, 0xF0000000)])])
                  for time, pid, number in ((0, 1, 58), (7, 2, 57))]
        self.assertEqual(self.total("spans", "work", "span", "--pair", f"{self.PAIR},work",
                                    self.save([[(FTRACE_EVENTS, [(1, 0), *events])]])), {0xF0000000: 7 * MS})


def with_interrupts(count=10):
    """Besides turns(), each CPU has an interrupt of 50 us from each of two devices in each run."""
    trace = turns(count)
    for turn, cpu, device in itertools.product(range(count), range(2), range(2)):
        time = START + (100 * turn + 3 + device) * MS
        trace.event(time, "irq_handler_entry", [MOTOR, AUDIO][cpu], cpu, irq=device, name=f"eth{device}")
        trace.event(time + 50 * US, "irq_handler_exit", [MOTOR, AUDIO][cpu], cpu, irq=device, ret=1)
    return trace


def device_of(record):
    return record.fields.get("irq")


class Overlap(PerfettoCase):
    def test_bundles_of_one_cpu_may_cover_the_same_time(self):
        arrangements = [lambda kinds: sum(kinds, []), lambda kinds: sum(reversed(kinds), []),
                        lambda kinds: sum(map(list, zip(*kinds)), [])]
        for kind_of, period, arrange, compact in itertools.product(
                (device_of, lambda record: record.name), (100 * MS, 500 * MS), arrangements, (False, True)):
            kinds = perfetto.packets_by_kind(with_interrupts(), kind_of, period, compact=compact)
            path = self.save(arrange(kinds), compression="zlib" if compact else None)
            self.assertEqual(self.total("irq", "name", "handler", "--strict", path), {"eth0": MS, "eth1": MS})
            self.assertEqual(self.runtimes(path), {**WHOLE, 1: 1} if compact else WHOLE)
            self.assertEqual(self.ftally("irq", path).err, "")

    def test_a_busy_machine_gives_the_tables_of_a_trace_dat(self):
        trace = busy_machine(2)
        kinds = perfetto.packets_by_kind(trace, lambda record: record.name, 5 * MS)
        self.assert_same_tables(self.save(sum(kinds, [])), trace, ["counts -I 10ms --by event,cpu,pid"])

    def test_compact_records_follow_what_other_bundles_tell(self):
        trace, renamed = Trace(), WRITER._replace(comm="renamed")
        trace.switch(START, IDLE, WRITER._replace(prio=19))
        trace.rename(START + MS, WRITER, "renamed")
        trace.setprio(START + 2 * MS, renamed, 19, 120, by=renamed)
        trace.wake(START + 3 * MS, MOTOR, by=renamed)
        trace.switch(START + 10 * MS, renamed, IDLE)
        path = self.save(sum(perfetto.packets_by_kind(trace, lambda record: record.name, compact=True), []))
        self.assertEqual(self.total("rt", "comm", "runtime,undated", path), {"renamed": (2 * MS, 0)})
        self.assertEqual(self.total("counts", "pid", "count", "--where", "event=sched_waking", path), {401: 1})
        self.assertEqual(self.total("counts", "pid", "count", "--where", "event=sched_switch", path), {None: 1, 401: 1})

    def test_dropped_packets_are_still_a_gap(self):
        packets = sum(map(list, zip(*perfetto.packets_by_kind(with_interrupts(), device_of))), [])
        del packets[place(packets, 0, 3 * 4)]
        packets[place(packets, 0, 3 * 4)].append((DROPPED, 1))
        self.assertEqual(self.runtimes(self.save(packets)), {"motor": 90, "audio": 100, 0: 190, 1: 90})

    def test_a_kind_of_event_that_ends_early_does_not_lengthen_the_gaps_of_others(self):
        trace = turns()
        trace.tick(START + MS)
        switches, ticks = perfetto.packets_by_kind(trace, lambda record: record.name)
        switches[place(switches, 0, 5)].append((DROPPED, 1))
        self.assertEqual(self.runtimes(self.save(ticks + switches)), {**WHOLE, 0: 90, 1: 90})

    def test_a_wrong_time_is_still_damage(self):
        for kind in 0, 1:
            kinds = perfetto.packets_by_kind(with_interrupts(), device_of)
            bundle_of(kinds[kind][4])[2][1][0] = 1, 900 * S
            self.assertIn("ahead", self.ftally("rt", self.save(sum(kinds, [])), status=3).err)


class States(PerfettoCase):
    def states(self, release, logged, idle=0, **options):
        """Each task of LOGGED leaves in its state, and is woken 5 ms later unless it is called "gone"."""
        trace = Trace()
        for pid, (comm, state) in enumerate(logged.items(), 1):
            task, time = Task(pid, comm), START + 10 * pid * MS
            trace.switch(time, IDLE, task, state=idle)
            trace.switch(time + MS, task, IDLE, state=state)
            if comm != "gone":
                trace.wake(time + 6 * MS, task)
                trace.switch(time + 6 * MS, IDLE, task, state=idle)
                trace.switch(time + 7 * MS, task, IDLE, state=state)
        packets = [perfetto.system_info(release)] * bool(release) + perfetto.packets(trace, **options)[1:]
        rows = self.total("states", "comm,state", "time", self.save(packets))
        return {key for key in rows if key[1] not in ("running", "woken", None)}

    def test_a_tasks_own_bits(self):
        logged = {"gone": 0x80, "worker": 0x402, "freezable": 0x2001, "killable": 0x102, "halted": 0x104,
                  "frozen": 0x8000}
        expected = {("worker", "sleeping"), ("freezable", "sleeping"), ("killable", "blocked"), ("halted", "stopped"),
                    ("frozen", "blocked")}
        for release, compact in itertools.product([None, "6.12.0"], [False, True]):
            self.assertEqual(self.states(release, logged, compact=compact), expected)
        self.assertEqual(self.states("6.12.0", {"spinner": 0x1000}), {("spinner", "blocked")})

    def test_the_bit_of_a_dead_task_is_otherwise_an_idle_workers(self):
        self.assertEqual(self.states("6.12.0", {"worker": 0x80}), {("worker", "sleeping")})

    def test_linux_4_14_to_4_19(self):
        expected = {("kworker/0:1", "sleeping"), ("napper", "sleeping"), ("reader", "blocked")}
        for compact in False, True:
            self.assertEqual(self.states("4.14.42", {"gone": 6, "kworker/0:1": 8, "napper": 1, "reader": 2},
                                         compact=compact), expected)
            self.assertEqual(self.states("4.14.78", {"gone": 0x40, "kworker/0:1": 0x100, "napper": 2, "reader": 4},
                                         idle=1, compact=compact), expected)


class Machines(PerfettoCase):
    def setUp(self):
        super().setUp()
        self.host = [perfetto.system_info("6.6.1", "x86_64"), [(8, START + 900 * S), (69, [(2, 1)])],
                     perfetto.process_tree([(301, "qemu")]), perfetto.frequencies(START, [100, 100])]
        self.guest = perfetto.on_machine(perfetto.packets(turns()), 7)

    def test_a_guest_is_read_if_only_it_has_kernel_events(self):
        for compression in None, "zlib":
            path = self.save([*self.host, *self.guest], compression=compression)
            self.assertEqual(self.runtimes(path), WHOLE)
            self.assertRegex(self.ftally("info", path).out, r"relayed machine\nKernel: +6.1.0\n")
            self.assertEqual(list(self.total("rt", "tgid,freq_khz", "runs", path)), [(None, None)])

    def test_the_hosts_buffers_lose_the_guests_packets(self):
        path = self.save([*self.host, *self.guest[:-1], perfetto.trace_stats((0, 1))])
        self.assertEqual(self.runtimes(path), {"motor": 100, "audio": 90, 1: 99})

    def test_a_cut_does_not_give_its_last_bundle_to_the_host(self):
        content = perfetto.encode([*self.host, *self.guest])[:-12]
        self.assertEqual(self.runtimes("-", input=content, status=3), {"motor": 100, "audio": 90, 1: 99})

    def test_several_guests_are_refused_as_that(self):
        other = perfetto.on_machine(perfetto.packets(turns()), 8)
        self.refused("rt", self.save([*self.host, *self.guest, *other]), saying="several relayed machines")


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
        others = [[(11, [(9, 1)]), (10, 7)]] * 2 + [[(37, []), (10, 8)]]
        guest = [[*packet, (98, 5)] for packet in perfetto.packets(turns(2))]
        path = self.save([*guest, *perfetto.packets(turns()), *others])
        self.assertEqual(self.runtimes(path), WHOLE)
        self.assertIn("skipped: 2 track events, 1 heap profile, 5 packets from other machines",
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

    def redacted(self, ticks, **options):
        """TICKS are the times in ms of each CPU's events that are taken out."""
        trace = turns()
        for time, cpu in itertools.product(ticks, range(2)):
            trace.tick(START + time * MS, cpu)
        return perfetto.redact(perfetto.packets(trace, previous_ends=True, **options), {26})

    def test_events_that_were_taken_out_are_no_loss(self):
        for ticks, period in itertools.product([range(99, 900, 100), [99], [399], range(15, 900, 7)],
                                               [20 * MS, 100 * MS, 300 * MS]):
            path = self.save(self.redacted(ticks, period=period))
            self.assertEqual(self.runtimes(path), WHOLE)
            self.ftally("rt", "--strict", path)

    def test_nor_is_a_late_round_of_a_trace_that_has_its_settings_and_no_ftrace_statistics(self):
        packets = [perfetto.trace_config(0), *self.redacted([]), perfetto.trace_stats((0, 0))]
        del packets[place(packets, 1, 4)]
        self.assertEqual(self.runtimes(self.save(packets)), {"motor": 100, "audio": 90})
        packets[place(packets, 1, 4)].append((DROPPED, 1))
        self.assertEqual(self.runtimes(self.save(packets))[1], 190)

    def test_a_loss_shows_among_events_that_were_taken_out(self):
        for flag in [], [(3, 1)]:
            packets = self.redacted(range(90, 900, 100))
            del packets[place(packets, 1, 4)]
            bundle_of(packets[place(packets, 1, 4)]).extend(flag)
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

    def test_a_cut_between_packets_shows_in_the_missing_statistics(self):
        opening, closing = perfetto.ftrace_stats(False, 0), perfetto.ftrace_stats(True, 0)
        self.packets[1].remove((DROPPED, 1))
        cut = self.packets[:place(self.packets, 1, 9)]
        for start, compression in itertools.product([opening, perfetto.trace_config(0)], [None, "zlib"]):
            self.assertEqual(self.damaged(perfetto.encode([start, *cut], compression), "closing statistics"),
                             {"motor": 100, "audio": 90, 1: 99})
            self.ftally("rt", "--strict", self.save([start, *self.packets, closing]))
        # A long recording is flushed now and then, and ends with Perfetto's own statistics.
        flushed = [*cut[:5], opening, closing, *cut[5:]]
        self.assertEqual(self.runtimes(self.save(flushed)), {"motor": 100, "audio": 90, 1: 99})
        self.assertIn("may be cut", self.ftally("rt", "--strict", self.save(flushed), status=3).err)
        self.ftally("rt", "--strict", self.save([*flushed, perfetto.trace_stats((0, 0))]))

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
