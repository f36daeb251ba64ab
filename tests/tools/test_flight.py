"""The flight recorder without a kernel: all pages are there at once, and the test moves the buffers' clock."""
import subprocess

from loops import PERIOD, Loop
from mock_tracefs import MockTracefs, guarded
from support import Case
from tablecase import MOTOR
from tools.test_record import RECORDER, busy_trace, needs_recorder
from tracegen import IDLE, MS, S, Task, Trace

HOG = Task(40, "hog", 9)
SET_CLOCK = ('set_clock() { for stats in "$FTALLY_TRACEFS"/instances/*/per_cpu/cpu0/stats; do '
             'sed -i "s/^now ts:.*/now ts: $1/" "$stats"; done; }; ')


@needs_recorder
class Flight(Case):
    def fly(self, trace, end, *args, status=0, markers=None, script=""):
        """The clock is at 0.5 s at first, and at END once SCRIPT has run."""
        self.tracefs = MockTracefs(self.tmp / f"tracefs{len(list(self.tmp.iterdir()))}", trace, markers, now=S // 2)
        self.file = self.tmp / "run.dat"
        got, _, self.err = self.tracefs.run(RECORDER, "-o", self.file, *args, "--", "sh", "-c",
                                            f"{SET_CLOCK}{script}set_clock {end / S:.6f}")
        self.assertEqual(got, status, self.err)

    def fly_live(self, trace, end, trigger):
        """The records come as the clock passes them, so each search has only its own."""
        for time in range(S, end, 100 * MS):
            trace.tick(time)
        records, trace.records = trace.records, []
        tracefs = MockTracefs(self.tmp / "tracefs", trace, now=MS)
        with tracefs.start(RECORDER, "-o", self.tmp / "run.dat", "--for", "rt", "--stop-on", trigger) as process:
            tracefs.play(records, end, 650 * MS, process)
            process.terminate()
            said = process.communicate(timeout=60)[1].decode()
        self.assertEqual(process.returncode, 1, said)
        return said

    def test_a_slow_loop_beside_a_fast_one_is_watched_too(self):
        trace, slow = Loop(cpus=2).cycles(1900), Task(302, "slow", 19)
        trace.switch(S - MS, IDLE, slow, cpu=1)
        for release in range(2 * S, 12 * S, S):
            trace.arm(release - 999 * MS, slow, release, cpu=1)
            trace.switch(release - 998 * MS, slow, IDLE, cpu=1)
            trace.expire(release + 10, slow, cpu=1)
            trace.switch(release + 20, IDLE, slow, cpu=1)
        trace.switch(11 * S + MS, slow, IDLE, cpu=1, state="D")
        self.assertIn("slow (302) took at least", self.fly_live(trace, 19 * S, "periodic"))

    def test_a_wait_counts_while_no_other_has_ended(self):
        trace = Trace(cpus=1)
        trace.switch(S, IDLE, MOTOR)
        trace.contend(S + MS, S + 2 * MS, MOTOR, 0x1000, 32)
        trace.contend(4 * S, 8 * S, MOTOR, 0x1000, 32)
        self.assertIn("from 4.000000 s", self.fly_live(trace, 16 * S, "contention --longer-than 100ms"))

    def test_it_keeps_the_last_seconds_from_one_moment_on_all_cpus(self):
        self.fly(busy_trace(), 10 * S, "--for", "rt", "--last", "3s",
                 script="for now in 2 4 6 8 10; do set_clock $now; sleep 0.5; done; ")
        rows = self.rows("rt", self.file, "--worst", 3000, "--values", "runtime", "--strict")
        # A run starts every 3 ms from 1 s on, and the one at 5.999 s has just ended at 6 s.
        self.assertEqual(sorted(row["start_ns"] for row in rows if row["duration_ns"] == MS),
                         [time for time in range(S, 10 * S, 3 * MS) if time >= 6 * S])
        self.assertIn("wrote the last 4.000 s", self.err)

    def test_a_missed_deadline_is_marked_and_explained(self):
        trace = Loop(cpus=1).cycles(20).start()
        trace.switch(trace.now + MS, MOTOR, HOG, state="R")
        trace.switch(trace.now + 13 * MS, HOG, MOTOR)
        trace.now, trace.release = trace.now + 14 * MS, trace.release + PERIOD
        trace.cycles(20).rest()
        self.fly(trace, trace.now + MS, "--for", "periodic", "--stop-on", "periodic --where comm=motor", status=1)
        self.assertIn("motor (301) took 14.05 ms to respond, from 1.200000 s", self.err)
        self.assertIn("hog (40) kept it off CPU 0 for 12.00 ms", self.err)
        [marker] = self.tracefs.folder.glob("instances/*/trace_marker")
        self.assertIn("ftally-record: stop at 1.210000000 on periodic --where comm=motor\n", marker.read_text())
        for options in "--longer-than 15ms", "--deadline 15ms":
            self.fly(trace, trace.now + MS, "--for", "periodic", "--stop-on", f"periodic {options}")
            self.assertIn("was 14.05 ms", self.err)

    def test_a_loop_that_hangs_counts_once_it_is_late(self):
        for until, status in (PERIOD - MS, 0), (PERIOD + MS, 1):
            trace = Loop(cpus=1).cycles(20).start().leave("S", until)
            self.fly(trace, trace.release + until, "--for", "periodic", "--stop-on", "periodic", status=status)
        self.assertIn("took at least 11.00 ms", self.err)

    def test_a_loop_that_exits_has_missed_nothing_unless_it_hung(self):
        trace = Loop(cpus=1).cycles(20).cycles(1, 3 * PERIOD).leave("X", 10 * PERIOD)
        self.fly(trace, trace.release + 10 * PERIOD, "--for", "periodic", "--stop-on", "periodic")
        self.assertIn("counts as no miss", self.err)
        trace = Loop(cpus=1).cycles(20).cycles(1, 11 * PERIOD).leave("X", 20 * PERIOD)
        self.fly(trace, trace.release + 20 * PERIOD, "--for", "periodic", "--stop-on", "periodic", status=1)

    def test_a_stop_outlives_a_file_that_cannot_be_written(self):
        trace = Loop(cpus=1).cycles(20).start().leave("S", 5 * PERIOD)
        self.fly(trace, trace.release + 5 * PERIOD, "--for", "periodic", "--stop-on", "periodic", status=2,
                 script=f"mkdir {self.tmp}/run.dat; ")
        self.assertIn("took at least 50.00 ms", self.err)
        [rescued] = self.tracefs.folder.glob("tmp/*/trace.dat")
        self.assertIn(str(rescued), self.err)
        self.assertEqual(self.rows("periodic", rescued, "--total")[0]["cycles"], 21)

    def test_a_trigger_that_nothing_matches_is_no_pass(self):
        trace = Loop(cpus=1).cycles(20)
        self.fly(trace, trace.now, "--for", "periodic", "--stop-on", "periodic --where comm=rotor", status=3)
        self.assertIn("nothing matched it", self.err)

    def test_markers_and_spans_come_from_the_top_level(self):
        trace = busy_trace()
        markers = trace.instance("top")
        for ms, text in (0, "B|1|job"), (40, "E"), (50, "late \x1b[2J"):
            markers.marker(2 * S + ms * MS, MOTOR, text)
        for trigger, status, saying in (("marker:late", 1, "at 2.050000000 s"), ("marker:early", 0, "no stop"),
                                        ("spans --longer-than 39ms", 1, "40.00 ms in the span job"),
                                        ("spans --longer-than 40ms", 0, "the longest of 1 was 40.00 ms")):
            self.fly(trace, 4 * S, "--for", "rt", "--stop-on", trigger, markers=markers, status=status)
            self.assertIn(saying, self.err)

    def test_tracing_off_stops_it_and_ends_the_command(self):
        trace = busy_trace()
        self.fly(trace, 4 * S, "--for", "rt", "--stop-on", "tracing-off", markers=trace.instance("top"), status=1,
                 script='echo 0 >"$FTALLY_TRACEFS/tracing_on"; exec sleep 100; ')
        self.assertEqual((self.tracefs.folder / "tracing_on").read_text().strip(), "1")

    def test_captures_are_numbered(self):
        trace = busy_trace()
        self.fly(trace, 4 * S, "--for", "rt", "--stop-on", "tracing-off", "--captures", 2, status=1,
                 markers=trace.instance("top"),
                 script='while sleep 0.05; do echo 0 >"$FTALLY_TRACEFS/tracing_on"; done; ')
        self.assertEqual(sorted(path.name for path in self.tmp.glob("*.dat")), ["run-1.dat", "run-2.dat"])

    def test_a_table_that_the_kernel_cannot_give_is_refused_at_once(self):
        self.fly(busy_trace(), S, "--for", "rt", "--stop-on", "periodic", status=2)
        self.assertIn("would wait for ever", self.err)

    def test_bad_options_name_their_cause(self):
        for args, saying in ((["--stop-on", "rt"], "those are locks, wakeups"), (["--stop-on", ""], "tracing-off"),
                             (["--stop-on", "marker:"], "no text"), (["--stop-on", "spans --where no=1"], "'no'"),
                             (["--stop-on", "spans job"], "unexpected 'job'"), (["--stop-on", "spans 'a"], "quote"),
                             (["--stop-on", "spans --longer-than 2s", "--last", "1s"], "too short"),
                             (["--captures", "2"], "needs --stop-on"), (["--max-size", "1M"], "needs --last"),
                             (["--last", "1s", "--max-size", "64"], "not a size"),
                             (["--stop-on", "tracing-off", "--captures", "2", "-o", "-"], "-o FILE")):
            done = subprocess.run([RECORDER, *args], env=guarded(self.tmp / "none"), cwd=self.tmp, capture_output=True,
                                  text=True, timeout=60)
            self.assertEqual(done.returncode, 2, args)
            self.assertIn(saying, done.stderr)
