"""The keys symbol and callchain, from perf.data and from the text of perf script."""
import subprocess

from foreign_formats import FormatCase
from perfgen import ENCODINGS
from profilegen import EXEC, Profile
from stack_scene import StackScene
from support import BUILD, FIXTURES
from tracegen import MS, Task

KALLSYMS = "ffffffff81000000 T entry\nffffffff81000100 T vfs_read\nffffffff81000200 T trace_clock\n" \
           "ffffffff81000300 T memcpy\nffffffff81000300 T __memcpy\nffffffff81000400 T _etext\n"
ENTRY, VFS_READ, TRACE_CLOCK, MEMCPY = (0xffffffff81000010 + 0x100 * index for index in range(4))


class SymbolCase(FormatCase):
    def counts(self, keys, content, *args):
        return self.total("counts", keys, "count", self.write("trace", content), "--kallsyms",
                          self.write("kallsyms", KALLSYMS), *args)

    def slices(self, content):
        out = subprocess.run([BUILD / "tests/helpers/sample_slices", self.write("trace", content),
                              self.write("kallsyms", KALLSYMS)], capture_output=True, text=True, check=True).stdout
        return [line.split("\t") for line in out.splitlines()]


def profile(**options):
    perf = Profile(**options)
    perf.name(10, "app")
    perf.mmap(10, 0x5000, 0x2000, 0x1000, "/bin/app")
    perf.mmap(10, 0x9000, 0x1000, 0, "/lib/libc.so.6", old=True)
    perf.hit(10, user=[0x9010, 0x5020])
    perf.hit(10, user=[0x9010, 0x5020], kernel=[VFS_READ, ENTRY])
    return perf


class PerfData(SymbolCase):
    def test_user_frames_come_before_the_kernels_in_every_encoding(self):
        for encoding in ENCODINGS:
            with self.subTest(**encoding):
                self.assertEqual(self.counts("symbol,callchain,stack", profile().encode(**encoding)), {
                    ("libc.so.6+0x10", "app+0x1020;libc.so.6+0x10", None): 1,
                    ("vfs_read", "app+0x1020;libc.so.6+0x10;entry;vfs_read", "entry;vfs_read"): 1})

    def test_without_call_graphs_a_sample_has_one_frame_and_no_stack(self):
        self.assertEqual(self.counts("symbol,callchain,stack", profile(chains=False).encode()),
                         {("libc.so.6+0x10", "libc.so.6+0x10", None): 1, ("vfs_read", "vfs_read", None): 1})

    def test_folded_unfolds_the_call_chain(self):
        done = self.ftally("counts", "--by", "comm,callchain", "--format", "folded", "--kallsyms",
                           self.write("kallsyms", KALLSYMS), self.write("trace", profile().encode()))
        self.assertEqual(sorted(done.out.splitlines()),
                         ["app;app+0x1020;libc.so.6+0x10 1", "app;app+0x1020;libc.so.6+0x10;entry;vfs_read 1"])
        self.assertIn("frames in /bin/app, /lib/libc.so.6 have no symbol: give --symfs", done.err)

    def test_missing_kernel_symbols_are_pointed_out(self):
        done = self.ftally("counts", "--by", "symbol", self.write("trace", profile(chains=False).encode()))
        self.assertIn(f"{VFS_READ:#x}", done.out)
        self.assertIn("give --kallsyms", done.err)

    def test_of_a_functions_names_symbol_has_perfs_and_stack_has_the_kernels(self):
        perf = Profile()
        perf.hit(10, kernel=[MEMCPY])
        self.assertEqual(self.counts("symbol,stack", perf.encode()), {("__memcpy", "memcpy"): 1})

    def test_a_precise_address_wins_over_the_call_chain(self):
        perf = profile()
        perf.hit(10, user=[0x9010], address=0x5001)
        self.assertEqual(self.counts("symbol", perf.encode())["app+0x1001"], 1)

    def test_a_guests_address_gets_none_of_the_hosts_names(self):
        perf = profile(chains=False)
        perf.hit(10, kernel=[ENTRY], mode=4)
        self.assertEqual(self.counts("symbol", perf.encode())[f"{ENTRY:#x}"], 1)

    def test_a_cpu_sample_in_tracing_code_stays_there_and_other_events_pass_over_it(self):
        for name, config, expected in ("cpu-clock", 0, "trace_clock"), ("context-switches", 3, "vfs_read"):
            perf = Profile(name=name, config=config)
            perf.hit(10, kernel=[TRACE_CLOCK, VFS_READ])
            self.assertEqual(self.counts("symbol", perf.encode()), {expected: 1})

    def test_a_mapping_replaces_only_what_it_overlaps(self):
        perf = Profile()
        perf.mmap(10, 0x1000, 0x4000, 0x100000, "/old")
        perf.hit(10, user=[0x2001])
        perf.mmap(10, 0x2000, 0x1000, 0, "/new")
        perf.mmap(10, 0x3000, 0x1000, 0x3000, "//anon")
        for address in 0x1fff, 0x2000, 0x3005, 0x4000, 0x5000:
            perf.hit(10, user=[address])
        self.assertEqual(set(self.counts("symbol", perf.encode())),
                         {"old+0x101001", "old+0x100fff", "new+0x0", "0x3005", "old+0x103000", "0x5000"})

    def test_a_mapping_holds_from_its_time_wherever_it_lies_in_the_file(self):
        perf = Profile()
        perf.hit(10, user=[0x1001])
        perf.mmap(10, 0x1000, 0x1000, 0, "/app", cpu=1)
        for _ in range(1000):
            perf.hit(10, user=[0x1001])
        perf.records.append(perf.records.pop(1))
        for jobs in 1, 4:
            self.assertEqual(self.counts("symbol", perf.encode(), "-j", jobs), {"0x1001": 1, "app+0x1": 1000})

    def test_a_fork_copies_the_mappings_a_thread_shares_them_and_an_exec_drops_them(self):
        perf = Profile()
        perf.mmap(10, 0x1000, 0x1000, 0, "/sh")
        perf.start(10, 10, tid=11)
        for child in 20, 30, 40:
            perf.start(10, child)
        perf.mmap(10, 0x1000, 0x1000, 0, "/plugin")
        perf.name(30, "cc", EXEC)
        perf.name(40, "renamed")
        for pid, tid in (10, 11), (20, 20), (30, 30), (40, 40):
            perf.hit(pid, user=[0x1001], tid=tid)
        self.assertEqual(set(self.counts("pid,symbol", perf.encode())),
                         {(11, "plugin+0x1"), (20, "sh+0x1"), (30, "0x1001"), (40, "sh+0x1")})

    def test_a_process_outlives_its_main_thread_and_its_id_is_used_again(self):
        perf = Profile()
        for pid, path in (10, "/app"), (20, "/gone"), (30, "/sh"):
            perf.name(pid, path[1:])
            perf.mmap(pid, 0x1000, 0x1000, 0, path)
        perf.start(10, 10, tid=11)
        perf.exit(10)
        perf.exit(20)
        perf.hit(20, user=[0x1001])
        perf.start(30, 20)
        for child in range(100, 400):
            perf.start(30, child)
            perf.exit(child)
        perf.hit(10, user=[0x1002], tid=11)
        perf.hit(20, user=[0x1003])
        self.assertEqual(set(self.counts("symbol", perf.encode())), {"gone+0x1", "app+0x2", "sh+0x3"})

    def test_memory_does_not_grow_with_dead_processes(self):
        """Their 15,000 copies of 300 mappings would take 140 MB, and pass the limit on mappings."""
        perf = Profile()
        for index in range(300):
            perf.mmap(10, 0x1000 * (index + 1), 0x1000, 0, "/sh")
        for child in range(100, 15100):
            perf.start(10, child)
            perf.hit(child, user=[0x1001])
            perf.exit(child)
        self.assertEqual(self.counts("symbol", perf.encode()), {"sh+0x1": 15000})

    def test_the_machine_hands_out_cpu_samples_and_no_others(self):
        self.assertEqual(self.slices(profile().encode()), [
            [str(4 * MS), "0", "10", "libc.so.6+0x10", "libc.so.6+0x10", "app+0x1020;libc.so.6+0x10"],
            [str(5 * MS), "0", "10", "vfs_read", "libc.so.6+0x10", "app+0x1020;libc.so.6+0x10;entry;vfs_read"]])
        self.assertEqual(self.slices(profile(name="page-faults", config=2).encode()), [])


def script(*samples, event="1000 cpu-clock"):
    """A sample is the rest of its line, or the lines of its call chain."""
    def rest(sample):
        return sample + "\n" if isinstance(sample, str) else "\n" + "".join(f"\t{line}\n" for line in sample) + "\n"

    return "".join(f"app    10 [001]     5.{index:06}: {event}: {rest(each)}" for index, each in enumerate(samples))


class PerfScript(SymbolCase):
    def test_call_chains(self):
        text = script([f"{VFS_READ:x} [unknown] ([kernel.kallsyms])", f"{ENTRY:x} entry+0x10 ([kernel.kallsyms])",
                       "            2724 [unknown] (/opt/a (b)/libc.so.6)",
                       "            1100 Box<int, char>::operator()+0x1c (/bin/app)",
                       "            1200 <[u8; 4] as Debug>::fmt+0x4 (/bin/app (deleted))",
                       "    7f0000001000 [unknown] (/tmp/perf-10.map)", f"{ENTRY:x} [unknown] ([unknown])"])
        chain = f"{ENTRY:#x};0x7f0000001000;<[u8: 4] as Debug>::fmt;Box<int, char>::operator();libc.so.6+0x2724"
        self.assertEqual(self.counts("symbol,callchain,stack", text),
                         {("vfs_read", chain + ";entry;vfs_read", "entry;vfs_read"): 1})
        self.assertEqual(self.slices(text),
                         [["5000000000", "1", "10", "vfs_read", "libc.so.6+0x2724", chain + ";entry;vfs_read"]])

    def test_an_inlined_function_gives_way_to_the_one_around_it(self):
        text = script(["1100 __GI___libc_write+0x4 (inlined)", "1200 push+0x8 (inlined)", "1200 work+0x8 (/bin/app)",
                       "1300 main+0x8 (/bin/app)"])
        self.assertEqual(self.counts("callchain", text), {"main;work;__GI___libc_write": 1})

    def test_samples_without_call_chains(self):
        text = script(f" {0x55d0c0a01234:16x} ns::f<a, b>+0x12 (/bin/app)", f" {0x401000:16x} [unknown] (/bin/app)",
                      f" {VFS_READ:16x} [unknown] ([kernel.kallsyms])", f" {0x401100:16x} face",
                      f" {0x7ffd0000:16x} [unknown] ([stack]) {0x401200:16x} touch+0x1 (/bin/app)", "")
        self.assertEqual(set(self.counts("symbol", text)),
                         {"ns::f<a, b>", "0x401000", "vfs_read", "face", "touch", None})

    def test_a_tracepoints_address_follows_its_fields(self):
        text = script(f"at {ENTRY:x} queue=1 {VFS_READ:x} vfs_read+0x10 ([kernel.kallsyms])", f"at {ENTRY:x} queue=1",
                      event="board:reading")
        self.assertEqual(self.counts("symbol", text), {"vfs_read": 1, None: 1})
        self.assertEqual(self.slices(text), [])

    def test_which_events_are_cpu_samples(self):
        for event, count in ("cycles:ppp", 1), ("cpu_core/cycles/P", 1), ("task-clock:u", 1), ("cache-misses", 0):
            self.assertEqual(len(self.slices(script(["1300 main+0x8 (/bin/app)"], event=event))), count, event)


class Tracepoints(SymbolCase):
    def test_symbol_passes_over_the_tracing_frames_for_waits_and_for_records(self):
        scene, task = StackScene(), Task(401, "writer")
        scene.lock(task, 7)
        scene.stack(task, "trace_event_buffer_commit", "__traceiter_btrfs_tree_lock", "btrfs_tree_lock", "sync")
        chain = "sync;btrfs_tree_lock;__traceiter_btrfs_tree_lock;trace_event_buffer_commit"
        for content in scene.dat(), scene.text():
            path = self.write("trace", content)
            self.assertEqual(self.total("locks", "symbol,caller,callchain", "wait", path),
                             {("btrfs_tree_lock", "sync", chain): 7})
            self.assertEqual(self.total("counts", "symbol", "count", path), {"btrfs_tree_lock": 1, None: 1})

    def test_every_table_with_stacks_says_why_the_keys_are_empty(self):
        for table, name in [("locks", "arm64/mixed.dat"), ("states", "arm64/mixed.dat"), ("counts", "arm64/mixed.dat"),
                            ("contention", "odd/contention.dat")]:
            done = self.ftally(table, "--total", "--by", "symbol,callchain", FIXTURES / name)
            self.assertIn("symbol and callchain are empty", done.err)
            self.assertNotIn("stack and caller", done.err)
