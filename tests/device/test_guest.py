"""Judges what scene.sh left in the guest. `make test-device` runs both."""
import errno
import re
import subprocess

from stored_facts import enabled, energy_model
from support import BUILD, Case, tables

MS = 10**6
# As in workload.c and boot.sh.
ROUNDS, BUSY, PRIORITY = 40, 5 * MS, 70
# As in unlinks.c: three files are removed, and one more call fails.
UNLINKS = 4
LITTLE_KHZ, BIG_KHZ = 1400000, 2200000


class Recorder:
    def setUp(self):
        super().setUp()
        self.folder = BUILD / "guest" / self.board / "out" / self.recorder
        self.cpus = int((self.folder.parent / "cpus").read_text())

    def text(self, name):
        return (self.folder / name).read_text()

    def case(self, name, status=0, saying=""):
        """Checks how it ended and that tracefs is as before, and returns its trace."""
        self.assertEqual(int(self.text(f"{name}.status")), status, self.text(f"{name}.err"))
        self.assertIn(saying, self.text(f"{name}.err"))
        self.assertEqual(self.text(f"{name}.after"), self.text(f"{name}.before"))
        return self.folder / f"{name}.trace"

    def total(self, table, trace, *args):
        return self.rows(table, trace, "--total", "--strict", *args)

    def whole(self, trace):
        """It opens without damage or loss, and reaches to the recorder's last marker."""
        self.assertTrue(self.total("counts", trace, "--from", f"marker:{self.recorder}: start",
                                   "--to", f"marker:{self.recorder}: end"))

    def test_the_guests_output_is_the_hosts(self):
        trace = self.case("workload")
        for command in [*tables(), "metrics"]:
            with self.subTest(command):
                ours = self.ftally(command, trace.name, cwd=self.folder).stdout
                self.assertGreater(ours.count(b"\n"), 1)
                self.assertEqual((self.folder / f"{command}.csv").read_bytes(), ours)

    def test_the_workload_is_all_there(self):
        trace = self.case("workload")
        [motor] = self.total("rt", trace, "--by", "prio,comm", "--where", "comm=motor", "--values", "runtime")
        self.assertEqual(motor["prio"], PRIORITY)
        self.assertGreater(motor["runtime_ns"], 0.9 * ROUNDS * BUSY)
        [frame] = self.total("spans", trace, "--by", "name,comm", "--values", "calls,span_min")
        self.assertEqual((frame["name"], frame["comm"], frame["calls"]), ("frame", "motor", ROUNDS))
        self.assertGreater(frame["span_min_ns"], 0.9 * BUSY)
        [loop] = self.total("periodic", trace, "--where", "comm=motor")
        self.assertEqual(loop["cycles"], ROUNDS)
        [running] = self.total("states", trace, "--where", "comm=motor", "--where", "state=running", "--by", "comm")
        self.assertGreater(running["time_ns"], 0.9 * ROUNDS * BUSY)
        [counter] = self.total("levels", trace, "--where", "name=frames", "--values", "min,max")
        self.assertEqual((counter["min"], counter["max"]), (1, ROUNDS))
        self.assertIn("arch_timer", {row["name"] for row in self.total("irq", trace)})
        counts = self.events(trace)
        self.assertGreater(counts["btrfs_tree_unlock"], 100)
        self.assertEqual(counts["btrfs_tree_lock"] + counts.get("btrfs_try_tree_write_lock", 0),
                         counts["btrfs_tree_unlock"])

    def test_under_performance_the_frequency_is_known_from_the_start(self):
        trace = self.case("performance")
        rows = self.total("freq", trace, "--from", f"marker:{self.recorder}: start")
        self.assertEqual({(row["cpu"], row["freq_khz"]) for row in rows},
                         {(cpu, LITTLE_KHZ if cpu < self.cpus - 2 else BIG_KHZ) for cpu in range(self.cpus)})
        [unknown] = [row for row in self.total("freq", trace, "--by", "freq_khz") if row["freq_khz"] is None]
        self.assertLess(unknown["residency_ns"] / (self.cpus * unknown["length_ns"]), 0.05)
        self.assertGreaterEqual(unknown["length_ns"], 3000 * MS)
        # At the start, after one and two seconds, and at the end.
        self.assertGreaterEqual(self.as_text(trace).count(f"state={BIG_KHZ} cpu_id={self.cpus - 1}\n"), 4)

    def test_an_offline_cpu_gets_no_frequency(self):
        rows = self.total("freq", self.case("offline"))
        self.assertEqual({row["cpu"] for row in rows if row["freq_khz"]}, set(range(self.cpus)) - {1})

    def events(self, trace, *args):
        return {row["event"]: row["count"] for row in self.total("counts", trace, *args)}

    def test_a_probe_has_each_call_and_its_result(self):
        for name, probe in ("stacks", "do_unlinkat"), ("stacks-at-top", "remove"):
            with self.subTest(name):
                trace = self.case(name)
                events = self.events(trace)
                self.assertEqual((events[f"{probe}_begin"], events[f"{probe}_end"]), (UNLINKS, UNLINKS))
                [span] = self.total("spans", trace, "--where", f"name={probe}", "--by", "comm", "--values", "calls")
                self.assertEqual((span["comm"], span["calls"]), ("remover", UNLINKS))
                self.assertEqual(re.findall(rf" {probe}_end: .* ret=(-?\d+)", self.as_text(trace)),
                                 ["0"] * (UNLINKS - 1) + [str(-errno.ENOENT)])

    def test_each_chosen_record_has_its_stack_with_names(self):
        for name in "stacks", "stacks-at-top":
            with self.subTest(name):
                trace = self.case(name)
                text = self.as_text(trace)
                self.assertEqual(text.count("<stack trace"), self.events(trace)["btrfs_tree_lock"])
                self.assertIn("=> btrfs_unlink", text)
                self.assertIn("=> vfs_unlink", text)
                stacks = self.total("locks", trace, "--by", "stack", "--where", "comm=remover", "--values", "acquires")
                self.assertRegex(" ".join(row["stack"] or "" for row in stacks), r"vfs_unlink;btrfs_unlink;")

    def test_locks_come_with_commits(self):
        events = self.events(self.case("stacks"))
        self.assertGreater(events["commit_begin"], 0)
        [span] = self.total("spans", self.case("stacks"), "--where", "name=commit", "--values", "calls")
        self.assertEqual(span["calls"], events["commit_begin"])
        self.assertIn(0, {row["level"] for row in self.total("locks", self.case("stacks"), "--by", "level")})

    def test_a_thread_that_has_gone_has_its_process(self):
        for name in "stacks", "stacks-at-top":
            process, thread = map(int, self.text(f"{name}.ids").split())
            self.assertNotEqual(process, thread)
            rows = self.total("counts", self.case(name), "--by", "tgid", "--where", f"pid={thread}")
            self.assertEqual([row["tgid"] for row in rows], [process])

    def test_two_recorders_share_a_probe(self):
        # The inner recorder unlinks files too.
        for trace, runs in (self.case("shared-probe"), 2), (self.folder / "inner.trace", 1):
            self.assertEqual(self.events(trace, "--where", "comm=remover")["do_unlinkat_end"], runs * UNLINKS)

    def test_the_users_own_probe_stays(self):
        self.assertEqual(self.events(self.case("own-probe"))["own_end"], UNLINKS)
        self.assertIn("ftally/own_end", self.text("own-probe.after"))
        self.case("taken-name", 2, "on another function already")

    def test_an_unknown_function_leaves_no_probe(self):
        self.assertFalse(self.case("unknown-function", 2, "cannot probe 'no_such_function'").exists())

    def test_the_energy_model_is_stored_though_debugfs_is_not_mounted(self):
        model = (self.folder.parent / "energy_model").read_text().splitlines()
        self.assertIn(f"/sys/kernel/debug/energy_model/cpu0/ps:{LITTLE_KHZ}/frequency:{LITTLE_KHZ}", model)
        self.assertCountEqual(energy_model(self.case("performance")).splitlines(), model)
        self.assertNotIn("debugfs", self.text("performance.after"))

    def test_energy_needs_no_option(self):
        rows = self.total("rt", self.case("workload"), "--where", "comm=motor", "--by", "cpu,freq_khz",
                          "--values", "runtime,energy_uj")
        self.assertTrue(rows)
        for row in rows:
            # As boot.sh says, each MHz takes 100 microwatts on a little CPU and 400 on a big one.
            microwatts = row["freq_khz"] / 1000 * (100 if row["cpu"] < self.cpus - 2 else 400)
            self.assertAlmostEqual(row["energy_uj"], microwatts * row["runtime_ns"] / 10**9, delta=1)

    def test_the_top_levels_options_are_not_inherited(self):
        trace = self.case("inherited")
        self.whole(trace)
        self.assertNotIn("<stack trace", self.as_text(trace))
        self.assertIn("sleep-", self.as_text(trace))

    def test_closed_standard_descriptors(self):
        self.whole(self.case("closed"))

    def test_tracefs_is_mounted_for_the_time_being(self):
        self.whole(self.case("unmounted"))
        self.assertEqual(self.text("unmounted.after"), "")

    def test_with_a_folder_named_nothing_is_mounted(self):
        self.assertFalse(self.case("elsewhere", 2, "cannot use '/tmp' as tracefs").exists())

    def test_an_unknown_event(self):
        self.assertFalse(self.case("unknown-event", 2, "no event sched:no_such_event").exists())

    def test_the_command_has_our_input_and_gives_its_status(self):
        self.whole(self.case("status", 7))
        self.assertFalse(self.case("missing", 127, "cannot run 'no-such-program'").exists())

    def test_sigint(self):
        self.whole(self.case("sigint"))

    def test_sigterm_reaches_the_command(self):
        self.whole(self.case("sigterm", 128 + 15))

    def test_a_killed_recorders_instance_is_removed(self):
        self.assertIn("ftally-", self.text("after-kill.before"))
        self.assertIn("ftally/do_unlinkat_end", self.text("after-kill.before"))
        self.assertIn("removed the instance", self.text("after-kill.err"))
        self.assertEqual(self.text("after-kill.after"), self.text("sigterm.after"))
        self.assertEqual(self.text("after-kill.files"), "")

    def test_standard_output(self):
        self.whole(self.case("stdout", saying="chatter"))
        self.case("closed-pipe", 2, "cannot write")

    def test_a_disk_that_others_fill_keeps_the_older_file(self):
        self.assertEqual(self.case("overfull", 2, "cannot write").read_text(), "older\n")
        self.assertEqual(self.text("overfull.files").split(), ["other", "trace"])

    def test_odd_settings_are_overridden_and_put_back(self):
        self.assertEqual([row["name"] for row in self.total("spans", self.case("settings"))], ["odd"])
        self.assertIn("[boot]", self.text("settings.after"))
        self.assertIn("buffer_size_kb:X", self.text("settings.after"))

    def test_somebody_elses_trace_is_left_alone(self):
        self.case("busy", 2, "'spans' needs the top-level buffer")
        trace = self.case("busy-default", saying="skipping 'spans'")
        self.whole(trace)
        self.assertIn("markers were not recorded", self.ftally("metrics", trace).err)
        self.assertEqual(self.text("busy.kept"), "1\n")

    def assert_only_the_nap(self, trace):
        self.whole(trace)
        [span] = self.total("spans", trace, "--where", "name!=commit", "--values", "calls,span")
        self.assertEqual((span["name"], span["calls"]), ("nap", 1))
        self.assertGreater(span["span_ns"], 100 * MS)

    def test_markers_are_recorded_and_older_records_stay(self):
        for name, least in ("older", 2), ("older-asked", 2), ("older-wrapped", 100), ("snapshot", 2):
            with self.subTest(name):
                self.assert_only_the_nap(self.case(name, saying="on the clock 'local'"))
                self.assertGreaterEqual(self.text(f"{name}.older-before").count("tracing_mark_write"), least)
                self.assertEqual(self.text(f"{name}.older-after"), self.text(f"{name}.older-before"))
                self.assertFalse((self.folder / f"{name}.saved").exists())

    def test_older_records_that_cannot_stay_are_saved(self):
        for name, left in ("snapshot-and-older", 1), ("older-by-counter", 0):
            with self.subTest(name):
                self.assert_only_the_nap(self.case(name, saying="are saved in '/tmp/ftally-older-trace-"))
                self.assertEqual(self.text(f"{name}.saved").count("B|1|older"), 1)
                self.assertEqual(self.text(f"{name}.older-after").count("B|1|older"), left)

    def test_filters_that_others_left_keep_nothing_out(self):
        trace = self.case("leftovers")
        self.assert_only_the_nap(trace)
        self.assertIn('"no such"', self.text("leftovers.after"))
        self.assertLessEqual({"sched_switch", "sched_process_exit"},
                             set(self.events(trace, "--where", "comm=sleep", "--where", "cpu=1")))

    def test_triggers_that_others_left_do_not_stop_the_recording(self):
        for name in "marker-trigger", "function-trigger":
            with self.subTest(name):
                self.whole(self.case(name, saying="skipping the programs' markers"))
                self.assertIn(":traceoff", self.text(f"{name}.after"))

    def test_it_tells_what_was_enabled(self):
        events = enabled(self.case("sample"))
        self.assertLessEqual({"sched_switch", "suspend_resume", "cpu_idle"}, events)
        self.assertNotIn("block_rq_issue", events)

    def test_losses_are_reported_with_a_size_that_avoids_them(self):
        lossy = self.case("losses", saying="warning: lost")
        self.assertGreater(self.rows("counts", lossy, "--total", "--strict", status=3)[0]["lost_ns"], 0)
        self.whole(self.case("advised"))
        self.assertNotIn("lost", self.text("advised.err"))


class Record(Recorder):
    recorder = "ftally-record"

    def as_text(self, trace):
        return subprocess.run(["trace-cmd", "report", "-i", trace], capture_output=True, text=True, check=True).stdout

    def test_trace_cmd_sees_every_record(self):
        trace = self.case("workload")
        stated = int(re.search(r"wrote (\d+) records", self.text("workload.err"))[1])
        self.assertEqual(self.total("counts", trace, "--by", "none")[0]["count"], stated)
        text = self.as_text(trace)
        self.assertEqual(len(re.findall(r"\[\d{3}\] +\d+\.\d{6}: ", text)), stated)
        self.assertEqual(len(re.findall(r"motor-\d+ .*tracing_mark_write: B\|\d+\|frame", text)), ROUNDS)

    def test_it_takes_little_memory(self):
        # Debian 12's BusyBox takes the kernel's KiB for pages, and so prints four times as much.
        peaks = {name: int(re.search(r"peak: (\d+) KiB", self.text(f"{name}.err"))[1]) // 4
                 for name in ("performance", "workload")}
        self.assertLess(peaks["performance"], 8 << 10)
        # This one also holds the kernel's symbols at its end.
        self.assertLess(peaks["workload"], 20 << 10)

    def test_it_stops_while_the_disk_can_still_take_the_file(self):
        self.whole(self.case("full", 3, "stopped early"))
        self.assertEqual(self.text("full.files"), "trace\n")


class Capture(Recorder):
    recorder = "capture.sh"

    def as_text(self, trace):
        return subprocess.run(["gzip", "-dc", trace], capture_output=True, text=True, check=True).stdout

    def test_the_script_may_come_from_standard_input(self):
        self.whole(self.case("sent"))

    def test_a_full_disk_keeps_the_older_file(self):
        self.assertEqual(self.case("full", 2, "cannot write").read_text(), "older\n")
        self.assertEqual(self.text("full.files"), "trace\n")


class Record_arm64(Record, Case):
    board = "arm64"


class Capture_arm64(Capture, Case):
    board = "arm64"


class Record_armhf(Record, Case):
    board = "armhf"


class Capture_armhf(Capture, Case):
    board = "armhf"
