"""ftally-record and capture.sh without a kernel. tests/device/ has the tests that need one."""
import os
import re
import shutil
import signal
import subprocess
import time
import unittest

from mock_tracefs import MockTracefs, guarded
from stored_facts import enabled, energy_model, tgids
from support import BUILD, ROOT, Case
from tracegen import IDLE, MS, S, Task, Trace

RECORDER = BUILD / "ftally-record"
CAPTURE = ROOT / "tools" / "capture.sh"
# A pid that no task of this machine is likely to have, as the recorder takes names from /proc too.
MOTOR = Task(4190301, "motor", prio=19)
ROUNDS = 3000
# ftally-record adds these for the key cgroup, and capture.sh does not.
FOR_CGROUPS = {"cgroup:cgroup_attach_task", "cgroup:cgroup_notify_populated", "task:task_newtask",
               "ftally:thread_move_begin", "ftally:thread_move_end", "sched:sched_process_exit"}
needs_recorder = unittest.skipUnless(RECORDER.exists(), "built without libtracefs")


def busy_trace():
    """Enough for several chunks: the motor runs for 1 ms in every 3, on CPUs 1 and 11."""
    trace = Trace(cpus=12)
    for round in range(ROUNDS):
        cpu = 11 if round % 3 else 1
        trace.switch(S + 3 * round * MS, IDLE, MOTOR, cpu=cpu, state="R")
        trace.switch(S + (3 * round + 1) * MS, MOTOR, IDLE, cpu=cpu)
    return trace


def short_trace():
    trace = Trace(cpus=2)
    trace.switch(S, IDLE, MOTOR, state="R")
    trace.switch(S + MS, MOTOR, IDLE)
    return trace


def report(path, *options):
    return subprocess.run(["trace-cmd", "report", "-t", *options, "-i", path], capture_output=True, text=True,
                          check=True).stdout


class Options:
    """What both recorders share. None of it gets as far as a tracefs."""

    def run_it(self, *args):
        return subprocess.run([self.program, *args], env=guarded(self.tmp / "none"), cwd=self.tmp,
                              capture_output=True, text=True, timeout=60)

    def listed(self, *args):
        done = self.run_it("--list", *args)
        self.assertEqual(done.returncode, 0, done.stderr)
        return set(done.stdout.split())

    def test_locks_come_with_their_releases(self):
        events = self.listed("--for", "locks")
        self.assertLessEqual({f"btrfs:btrfs_{name}" for name in
                              ("tree_lock", "tree_unlock", "tree_read_lock", "tree_read_unlock", "try_tree_read_lock")},
                             events)
        self.assertNotIn("sched:sched_switch", events)

    def test_tables_and_events_add_up(self):
        self.assertEqual(self.listed("--for", "io,rt", "--for=freq", "-e", "irq", "-e", "timer/tick_stop"),
                         self.listed("--for", "io") | self.listed("--for", "rt") | self.listed("--for", "freq") |
                         {"irq:*", "timer:tick_stop"})
        self.assertEqual(self.listed("-e", "irq:softirq_raise"), {"irq:softirq_raise"})
        self.assertEqual(self.listed(), self.listed("--for", "all"))

    def test_explain_stands_for_what_tells_why_a_thread_waited(self):
        self.assertLessEqual({"sched:sched_switch", "sched:sched_waking", "sched:sched_pi_setprio",
                              "irq:irq_handler_entry", "timer:hrtimer_start", "block:block_rq_complete"},
                             self.listed("--for", "explain"))

    def test_probes_and_stacks(self):
        self.assertEqual(self.listed("--probe", "btrfs:walk.isra.0", "--probe=read=vfs_read", "--stack", "kmem/kfree"),
                         {"ftally:walk_begin", "ftally:walk_end", "ftally:read_begin", "ftally:read_end", "kmem:kfree"})
        self.assertLessEqual({"ftally:commit_begin", "ftally:commit_end"}, self.listed("--for", "locks"))

    def test_a_probe_is_a_plain_name(self):
        for text in ["", "a b", "f+4", "0xffff", "=f", "a=", "a.b=f", "a=b=c", ":f", "m:", "a:b:c", "../f", "f\n-:x",
                     "f" * 58]:
            with self.subTest(text):
                done = self.run_it("--list", "--probe", text)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn("NAME=FUNCTION", done.stderr)

    def test_bad_usage_is_refused_by_name(self):
        for args, saying in [(["--for", "lock"], "unknown table 'lock'"), (["--for", ""], "table"),
                             (["-d", "10"], "10"),
                             (["-d", "0s"], "0s"), (["-d", "-1s"], "-1s"), (["-b", "0"], "0"), (["-b", "4M"], "4M"),
                             (["-e", "../x"], "../x"), (["-e", "a:b:c"], "a:b:c"), (["-e", "sched:"], "sched:"),
                             (["--bogus"], "--bogus"), (["-o"], "-o"), (["sleep", "1"], "after --"),
                             (["--"], "no command"), (["-d", "1s", "--", "true"], "either")]:
            with self.subTest(args):
                done = self.run_it(*args)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(saying, done.stderr)

    def test_without_tracefs_the_old_file_stays(self):
        self.write("old", "precious")
        done = self.run_it("-o", "old", "-d", "1s")
        self.assertEqual(done.returncode, 2)
        self.assertIn(f"cannot use '{self.tmp / 'none'}' as tracefs", done.stderr)
        self.assertEqual({path.name: path.read_text() for path in self.tmp.iterdir()}, {"old": "precious"})

    def test_an_unwritable_file_is_found_out_first(self):
        done = self.run_it("-o", "no/such/folder", "--", "touch", "ran")
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write 'no/such/folder'", done.stderr)
        self.assertFalse((self.tmp / "ran").exists())


@needs_recorder
class Build(Case):
    def test_an_old_libtracefs_leaves_the_recorder_out_and_says_so(self):
        for version, is_built in ("1.5.0", False), ("1.6.0", True):
            self.write("libtracefs.pc", f"Name: libtracefs\nDescription: a stand-in\nVersion: {version}\n")
            done = subprocess.run(["make", "--dry-run", f"BUILD={self.tmp}/build"], cwd=ROOT, capture_output=True,
                                  text=True, check=True, env={"PATH": os.environ["PATH"], "PKG_CONFIG_PATH": self.tmp})
            self.assertEqual("build/ftally-record" in done.stdout, is_built)
            self.assertEqual(f"needs libtracefs 1.6, and this is {version}" in done.stderr, not is_built)


@needs_recorder
class RecorderOptions(Options, Case):
    program = RECORDER

    def test_code_adds_to_explain_and_is_no_part_of_all(self):
        added = self.listed("--for", "code") - self.listed("--for", "explain")
        self.assertLessEqual(self.listed("--for", "explain"), self.listed("--for", "code"))
        self.assertLessEqual({"raw_syscalls:sys_enter", "exceptions:page_fault_user", "compaction:mm_compaction_end",
                              "vmscan:mm_vmscan_memcg_reclaim_begin", "workqueue:workqueue_queue_work"}, added)
        self.assertNotIn("raw_syscalls:sys_enter", self.listed("--for", "all"))

    def test_cgroups_come_with_the_tables_that_have_threads(self):
        self.assertLessEqual(FOR_CGROUPS, self.listed("--for", "io"))
        self.assertFalse(FOR_CGROUPS & self.listed("--for", "freq"))


class CaptureOptions(Options, Case):
    program = CAPTURE

    @needs_recorder
    def test_its_events_are_those_that_the_analyses_declare(self):
        def ask(*args):
            return subprocess.run([RECORDER, *args], env=guarded(self.tmp), capture_output=True, text=True).stdout

        tables = re.findall(r"^  (\w+)  ", ask("--help").split("Tables:")[1].split("\n\n")[0], re.M)
        self.assertIn("locks", tables)
        self.assertIn(f"Tables: {' '.join(tables)}\n", self.run_it("--help").stdout)
        for table in tables:
            with self.subTest(table):
                self.assertEqual(self.listed("--for", table) | FOR_CGROUPS,
                                 set(ask("--list", "--for", table).split()) | FOR_CGROUPS)


@needs_recorder
class Recording(Case):
    SMALL_AIDS = {"sched:sched_process_fork", "sched:sched_process_exit", "task:task_rename", "power:suspend_resume"}

    def mock(self, trace, **options):
        self.tracefs = MockTracefs(self.tmp / "tracefs", trace, **options)
        self.file = self.tmp / "out" / "run.dat"
        self.file.parent.mkdir(exist_ok=True)

    def mock_with_a_span(self):
        trace = short_trace()
        markers = trace.instance("top")
        markers.marker(S + 100, MOTOR, "B|301|step", cpu=1)
        markers.marker(S + 800, MOTOR, "E|301", cpu=1)
        self.mock(trace, markers=markers)

    def record(self, *args, status=0, **options):
        got, self.out, self.err = self.tracefs.run(RECORDER, "-o", self.file, *args, **options)
        self.assertEqual(got, status, self.err)

    def runtimes(self, path):
        return {row["cpu"]: (row["runs"], row["runtime_ns"])
                for row in self.rows("rt", path, "--total", "--by", "cpu", "--values", "runs,runtime")}

    def test_the_file_holds_every_page(self):
        self.mock(busy_trace())
        self.record("--for", "rt", "-d", "20ms")
        self.assertIn(f"wrote {2 * ROUNDS} records", self.err)
        self.assertEqual(self.runtimes(self.file), {1: (1000, 1000 * MS), 11: (2000, 2000 * MS)})
        self.assertIn("version 7, zstd", self.ftally("info", self.file).out)
        self.assertEqual([path.name for path in self.file.parent.iterdir()], ["run.dat"])

        lines = [line for line in report(self.file).splitlines() if "sched_switch" in line]
        self.assertEqual(len(lines), 2 * ROUNDS)
        self.assertRegex(lines[-1], r"motor-4190301 +\[011\] +9\.998000000: sched_switch")

    def test_a_32_bit_kernel_with_large_pages(self):
        self.mock(busy_trace(), long_size=4, page_size=65536)
        self.record("--for", "rt", "--", "true")
        self.assertEqual(self.runtimes(self.file), {1: (1000, 1000 * MS), 11: (2000, 2000 * MS)})
        self.assertEqual(report(self.file).count("sched_switch"), 2 * ROUNDS)

    def test_standard_output_gets_the_same_file_and_nothing_else(self):
        self.mock(busy_trace())
        self.record("--for", "rt", "--", "true")
        self.record("--for", "rt", "-o", "-", "--", "echo", "chatter")
        self.assertEqual(report(self.write("piped.dat", self.out)), report(self.file))
        self.assertIn("chatter", self.err)

    def test_a_file_cut_on_its_way_gives_what_arrived(self):
        self.mock(busy_trace())
        self.record("--for", "rt", "--", "true")
        cut = self.write("cut.dat", self.file.read_bytes()[:-100])
        rows = self.rows("rt", cut, "--total", "--by", "cpu", "--values", "runs", "--where", "cpu=1", status=3)
        self.assertEqual([row["runs"] for row in rows], [1000])

    def test_it_enables_what_it_lists_and_notes_what_the_kernel_lacks(self):
        self.mock(short_trace(), without=["btrfs"])
        self.record("--for", "io,locks", "-e", "irq", "--", "true")
        self.assertEqual(self.tracefs.enabled() - self.SMALL_AIDS,
                         {"block:block_rq_issue", "block:block_rq_requeue", "block:block_rq_complete",
                          "irq:softirq_raise"})
        self.assertRegex(self.err, "skipping 'locks'.*btrfs:btrfs_tree_unlock")
        self.assertNotIn("btrfs_tree_read_lock_atomic", self.err)
        self.record("--for", "locks", "--", "true", status=2)
        self.assertIn("nothing to record", self.err)

    def test_markers_come_from_the_top_level_whose_settings_are_put_back(self):
        self.mock_with_a_span()
        top = self.tracefs.folder
        self.record("--for", "rt,spans", "--", "cat", top / "trace_clock", top / "buffer_size_kb")
        self.assertEqual(self.out, b"mono2048")
        self.assertEqual([(top / name).read_text() for name in ("trace_clock", "buffer_size_kb", "tracing_on")],
                         ["local", "1408", "1"])
        [row] = self.rows("spans", self.file, "--total", "--by", "name,comm", "--values", "span")
        self.assertEqual((row["name"], row["comm"], row["span_ns"]), ("step", "motor", 700))
        self.assertRegex(report(self.file), r"markers: +motor-4190301 .*B\|301\|step")

    def mock_with_older_records(self):
        """A plain file swaps nothing, so tests/device has the cases in which the records stay in the kernel."""
        self.mock_with_a_span()
        self.tracefs.hold_older("somebody else's\n")
        return self.tracefs.folder

    def test_older_records_cost_no_markers_and_are_saved(self):
        top = self.mock_with_older_records()
        (top / "snapshot").write_text("# tracer: nop\n#\n#\n# * Snapshot is freed *\n")
        # The kernel would reset its count when the buffer is emptied.
        self.record("--", "sed", "-i", "s/^entries: 1/entries: 0/", top / "per_cpu/cpu0/stats")
        [row] = self.rows("spans", self.file, "--total", "--values", "span")
        self.assertEqual(row["span_ns"], 700)
        [saved] = top.glob("tmp/*")
        self.assertEqual(saved.read_text(), "somebody else's\n")
        self.assertIn(f"saved in '{saved}'", self.err)
        self.assertEqual((top / "snapshot").read_text(), "0")

    def test_older_records_that_cannot_be_saved_stay(self):
        top = self.mock_with_older_records()
        (top / "tmp").rmdir()
        self.record("--", "true", status=2)
        self.assertIn("cannot save the older records", self.err)
        self.assertEqual([(top / name).read_text().strip() for name in ("trace", "trace_clock", "tracing_on")],
                         ["somebody else's", "[local] global mono", "1"])

    def test_a_snapshot_keeps_its_clock_and_its_size(self):
        top = self.mock_with_older_records()
        (top / "snapshot").write_text("# tracer: nop\n  app-7 [000] 1.000000: tracing_mark_write: precious\n")
        self.record("-b", "64", "--", "cat", top / "trace_clock", top / "buffer_size_kb")
        self.assertEqual(self.out, b"[local] global mono\n7 (expanded: 1408)\n")
        self.assertEqual([path.read_text() for path in top.glob("instances/*/trace_clock")], ["local"])
        self.assertIn("precious", (top / "snapshot").read_text())

    def test_the_file_tells_what_was_enabled(self):
        self.mock(short_trace())
        self.record("--for", "io", "--", "true")
        self.assertEqual(enabled(self.file), {event.partition(":")[2] for event in self.tracefs.enabled()})
        self.assertIn("block_rq_issue", enabled(self.file))

    def test_levels_take_the_markers_if_the_top_level_is_free(self):
        trace = short_trace()
        markers = trace.instance("top")
        markers.marker(S + 100, MOTOR, "C|301|depth|7", cpu=1)
        self.mock(trace, markers=markers)
        self.record("--for", "levels,rt", "--", "true")
        self.assertEqual([(row["name"], row["max"]) for row in self.rows("levels", self.file, "--total")
                          if row["max"]], [("depth", 7)])

    def test_a_table_that_can_do_without_markers_goes_on(self):
        self.mock(short_trace())
        (self.tracefs.folder / "set_event").write_text("irq:softirq_raise\n")
        self.record("--for", "states", "--", "true")
        self.assertIn("skipping the programs' markers", self.err)

    def test_unequal_buffer_sizes_are_put_back(self):
        trace = short_trace()
        self.mock(trace, markers=trace.instance("top"))
        top = self.tracefs.folder
        (top / "buffer_size_kb").write_text("X\n")
        sizes = {top / f"per_cpu/cpu{cpu}/buffer_size_kb": size for cpu, size in enumerate(["100", "900"])}
        for file, size in sizes.items():
            file.write_text(size + "\n")
        # The kernel would pass the new size on to each CPU's file.
        self.record("--for", "spans", "--", "sh", "-c", 'for file; do echo 2048 >"$file"; done', "-", *sizes)
        self.assertEqual({file: file.read_text() for file in sizes}, sizes)
        self.assertEqual((top / "buffer_size_kb").read_text(), "2048")

    def test_the_instance_does_not_keep_the_options_that_it_inherits(self):
        self.mock(short_trace())
        inherited = {"stacktrace": "1", "userstacktrace": "1", "overwrite": "0", "markers": "0"}
        for name, value in inherited.items():
            (self.tracefs.folder / "template" / "options" / name).write_text(value)
        self.record("--for", "rt", "--", "true")
        [options] = self.tracefs.folder.glob("instances/*/options")
        self.assertEqual({name: (options / name).read_text() for name in inherited},
                         {"stacktrace": "0", "userstacktrace": "0", "overwrite": "1", "markers": "1"})

    def test_no_message_gets_into_the_file_when_standard_error_is_closed(self):
        self.mock(short_trace(), without=["btrfs"])
        self.record("--for", "rt,locks", "--", "true", preexec_fn=lambda: [os.close(fd) for fd in range(3)])
        self.assertEqual(self.runtimes(self.file), {0: (1, MS)})
        self.assertNotIn(b"skipping", self.file.read_bytes())

    def test_processes_and_the_energy_model_are_stored(self):
        self.mock(short_trace())
        top = self.tracefs.folder
        (top / "saved_tgids").write_text(f"{MOTOR.pid} 4190300\n")
        files = {"cpu0/cpus": "0-1", "cpu0/ps:408000/frequency": "408000", "cpu0/ps:408000/power": "27769"}
        for name, text in files.items():
            self.write(top / "debugfs" / "energy_model" / name, text + "\n")
        self.record("--for", "rt", "--", "true")
        self.assertEqual([path.read_text() for path in top.glob("instances/*/options/record-tgid")], ["1"])
        self.assertEqual(tgids(self.file)[MOTOR.pid], 4190300)
        self.assertCountEqual(energy_model(self.file).splitlines(),
                              [f"/sys/kernel/debug/energy_model/{name}:{text}" for name, text in files.items()])
        opened = subprocess.run(["trace-cmd", "report", "-i", self.file], capture_output=True, text=True, check=True)
        self.assertEqual((opened.stdout.count("sched_switch"), opened.stderr), (2, ""))

    def mock_with_cgroups(self, threads):
        trace = short_trace()
        trace.define("cgroup/cgroup_attach_task", "int dst_root; int pid; char dst_path[32]")
        trace.define("task/task_newtask", "pid_t pid; char comm[16]; unsigned long clone_flags")
        self.mock(trace)
        self.cgroupfs = self.tracefs.folder / "cgroupfs"
        for path, text in threads.items():
            self.write(self.cgroupfs / path / "cgroup.threads", text)

    def cgroups(self):
        return {row["cgroup"]: row["runtime_ns"] for row in self.rows("rt", self.file, "--total", "--by", "cgroup")}

    def test_the_cgroups_are_stored(self):
        self.mock_with_cgroups({"": "1\n", "a": "", "a/b c": f"7\n{MOTOR.pid}\n"})
        self.tracefs.allow_probe("thread_move")
        self.record("--for", "rt", "--", "true")
        self.assertEqual(self.cgroups(), {"/a/b c": MS})
        self.assertLessEqual(FOR_CGROUPS - {"cgroup:cgroup_notify_populated"}, self.tracefs.enabled())
        self.assertEqual(report(self.file).count("sched_switch"), 2)

    def test_the_cgroups_are_listed_again_at_the_end(self):
        for before, expected in ("", "/b"), (f"{MOTOR.pid}\n", None):
            with self.subTest(before):
                shutil.rmtree(self.tmp / "tracefs", ignore_errors=True)
                self.mock_with_cgroups({"": "1\n", "a": before, "b": ""})
                self.record("--for", "rt", "--", "sh", "-c", f": >a/cgroup.threads; echo {MOTOR.pid} >b/cgroup.threads",
                            cwd=self.cgroupfs)
                self.assertEqual(self.cgroups(), {expected: MS})
                self.assertNotIn("probe", self.err)

    def test_a_containers_cgroups_are_not_taken_for_the_machines(self):
        self.mock_with_cgroups({"": f"{MOTOR.pid}\n"})
        self.write(self.cgroupfs / "cgroup.type", "domain\n")
        self.record("--for", "rt", "--", "true")
        self.assertEqual(self.cgroups(), {None: MS})
        self.assertNotIn("cgroup:cgroup_attach_task", self.tracefs.enabled())

    def test_code_is_recorded_as_far_as_the_kernel_has_it(self):
        trace = short_trace()
        trace.define("raw_syscalls/sys_enter", "long id")
        self.mock(trace, markers=trace.instance("top"))
        self.record("--for", "code", "--", "true")
        self.assertLessEqual({"raw_syscalls:sys_enter", "sched:sched_waking"}, self.tracefs.enabled())
        self.assertEqual({path.parent.name: path.read_text() for path in self.tracefs.folder.rglob("trigger")
                          if path.read_text()}, {"sched_switch": "stacktrace"})
        self.assertRegex(self.err, "recording less for 'code', as this kernel lacks raw_syscalls:sys_exit, ")
        self.assertNotIn("sched_blocked_reason", self.err)

    def test_an_event_may_go_without_its_system_and_have_a_stack(self):
        self.mock(short_trace())
        self.record("-e", "softirq_raise", "--stack", "sched_switch", "--", "true")
        self.assertEqual(self.tracefs.enabled(), {"irq:softirq_raise", "sched:sched_switch"})
        self.assertEqual({path.parent.name: path.read_text() for path in self.tracefs.folder.rglob("trigger")
                          if path.read_text()}, {"sched_switch": "stacktrace"})

    def test_a_probe_is_defined_and_removed(self):
        self.mock(short_trace())
        self.tracefs.allow_probe("read")
        others = "p:ftally/own_begin vfs_write\nr8:ftally/own_end vfs_write\n"
        kprobes = self.write(self.tracefs.folder / "kprobe_events", others)
        profile = self.write(self.tracefs.folder / "kprobe_profile", "  read_end      90     5\n")
        self.record("--probe", "read=vfs_read", "--", "sh", "-c", f"echo '  read_end      99     12' >{profile}")
        self.assertEqual(self.tracefs.enabled(), {"ftally:read_begin", "ftally:read_end"})
        self.assertEqual(kprobes.read_text(),
                         others + "r1024:ftally/read_end vfs_read ret=$retval:s32 retval=$retval\n"
                         "p:ftally/read_begin vfs_read\n-:ftally/read_end\n-:ftally/read_begin\n")
        self.assertIn("the probe 'read' missed 7 calls", self.err)

    def test_without_kprobes_only_a_probe_that_was_asked_for_is_an_error(self):
        self.mock(short_trace())
        self.record("--for", "locks", "--", "true")
        self.assertIn("note: cannot probe 'btrfs_commit_transaction'", self.err)
        self.record("--for", "locks", "--probe", "vfs_read", "--", "true", status=2)
        self.assertIn("cannot probe 'vfs_read': this kernel lacks CONFIG_KPROBE_EVENTS", self.err)

    def test_a_top_level_in_use_is_left_alone(self):
        self.mock(short_trace())
        (self.tracefs.folder / "set_event").write_text("irq:softirq_raise\n")
        (self.tracefs.folder / "trace").write_text("somebody else's")
        self.record("--for", "spans", "--", "true", status=2)
        self.assertIn("'spans' needs the top-level buffer", self.err)
        self.record("--", "true")
        self.assertIn("skipping 'spans'", self.err)
        self.assertIn("meta.warning,\"the programs' markers were not recorded", self.ftally("metrics", self.file).out)
        self.assertEqual((self.tracefs.folder / "trace").read_text(), "somebody else's")

    def test_losses_come_with_a_size_that_holds_them(self):
        trace = busy_trace()
        trace.lose(2 * S, cpu=11, count=100000)
        trace.stats(11, overrun=100000)
        self.mock(trace)
        self.record("--for", "rt", "-b", "1024", "--", "true")
        # Of 68 bytes each they are 6641 KiB. With the buffer, doubled, and up to a power of two:
        self.assertIn("lost 100000 events (100000 on CPU 11); --buffer 16384", self.err)
        self.assertIn("100000 EVENTS DROPPED", report(self.file))
        self.ftally("rt", self.file, "--strict", status=3)

    def test_the_commands_status_is_passed_on(self):
        self.mock(short_trace())
        for script, status in [("exit 7", 7), ("kill -TERM $$", 143), ("kill -PIPE $$", 141)]:
            self.record("--for", "rt", "--", "sh", "-c", script, status=status)
            self.assertEqual(self.runtimes(self.file), {0: (1, MS)})
            self.file.unlink()
        self.record("--for", "rt", "--", self.tmp / "absent", status=127)
        self.record("--for", "rt", "--", self.tmp, status=126)
        self.assertEqual(list(self.file.parent.iterdir()), [])

    def test_a_signal_ends_the_recording_and_the_command(self):
        self.mock(short_trace())
        for number, command, status in [(signal.SIGINT, [], 0), (signal.SIGHUP, [], 0),
                                        (signal.SIGTERM, ["--", "sleep", "100"], 143)]:
            with self.subTest(number), self.tracefs.start(RECORDER, "-o", self.file, "--for", "rt", *command,
                                                          preexec_fn=lambda: signal.signal(signal.SIGHUP,
                                                                                           signal.SIG_DFL)) as process:
                marker = self.tracefs.folder / "instances" / f"ftally-{process.pid}" / "trace_marker"
                while process.poll() is None and not (marker.exists() and "start" in marker.read_text()):
                    time.sleep(0.01)
                process.send_signal(number)
                self.assertEqual(process.wait(60), status)
                self.assertEqual(self.runtimes(self.file), {0: (1, MS)})
                self.file.unlink()

    def test_a_failed_write_keeps_the_old_file(self):
        self.mock(busy_trace())
        self.file.write_text("older")
        self.record("--for", "rt", "--", "true")
        size = len(self.file.read_bytes())
        self.file.write_text("older")
        # The limit is set after the launcher has copied its files.
        status, _, err = self.tracefs.run("sh", "-c", f'ulimit -f {size // 1024} && exec "$@"', "-", RECORDER,
                                          "-o", self.file, "--for", "rt", "--", "true")
        self.assertEqual(status, 2)
        self.assertIn("File too large", err)
        self.assertEqual({path.name: path.read_text() for path in self.file.parent.iterdir()}, {"run.dat": "older"})


class Capturing(Case):
    """The top level's files are plain ones, so the command shows what is in force during the recording."""
    LEFT = {"set_event_pid": "1\n2\n", "set_event_notrace_pid": "7\n", "tracing_cpumask": "00,00000001\n",
            "events/sched/sched_switch/filter": 'prev_comm ~ "a\\nb *" && next_pid > 7\n'}

    def setUp(self):
        super().setUp()
        self.tracefs = MockTracefs(self.tmp / "tracefs", Trace(cpus=34))
        self.top = self.tracefs.folder

    def capture(self, *command):
        status, out, err = self.tracefs.run(CAPTURE, "-o", self.tmp / "out.gz", "--for", "rt,spans", "--", *command)
        self.assertEqual(status, 0, err)
        return out.decode()

    def test_what_others_left_in_force_is_lifted_and_put_back(self):
        files = [self.write(self.top / name, text) for name, text in self.LEFT.items()]
        self.assertEqual(self.capture("cat", *files), "\n\n3,ffffffff\n0\n")
        self.assertEqual([file.read_text() for file in files], ["1 2\n", *list(self.LEFT.values())[1:]])

    def test_older_records_are_saved(self):
        self.tracefs.hold_older("somebody else's\n")
        self.capture("true")
        self.assertEqual([path.read_text() for path in self.top.glob("tmp/*")], ["somebody else's\n"])

    def test_the_draft_of_a_killed_run_is_removed(self):
        self.write(f".ftally-capture-{os.uname().nodename}-{2**22 + 1}", "half")
        alive = self.write(f".ftally-capture-{os.uname().nodename}-{os.getpid()}", "half")
        self.capture("true")
        self.assertEqual(list(self.tmp.glob(".ftally*")), [alive])
