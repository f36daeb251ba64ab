"""periodic: releases, lateness, responses, periods and misses."""
import collections
import csv
import itertools

from loops import Loop
from realtime import HARD, RealTimeTrace
from support import FIXTURES, WITHOUT
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from tracegen import ENCODINGS, IDLE, MS, S, US, ctf

VALUES = "cycles,lateness_max,response_max,misses"


class Periodic(TableCase):
    command = "periodic"

    def setUp(self):
        super().setUp()
        self.trace = RealTimeTrace()

    def loop(self, releases, works, task=MOTOR, cpu=0, function="hrtimer_wakeup"):
        """Each timer expires 30 us late, the thread runs 20 us after that, and arms the next after its work."""
        now = releases[0] - MS
        self.trace.switch(now - US, IDLE, task, cpu)
        for release, work in zip(releases, works):
            self.trace.arm(now, task, release, cpu, function)
            if release > now:
                self.trace.switch(now + US, task, IDLE, cpu)
                self.trace.expire(release + 30 * US, task, cpu=cpu, function=function)
                now = release + 50 * US
                self.trace.switch(now, IDLE, task, cpu)
            else:
                self.trace.expire(now + 10 * US - 1, task, task, cpu, function)
                now += 10 * US
            now += work
        self.trace.switch(now, task, IDLE, cpu, state="Z")

    def test_lateness_and_response_count_from_the_release(self):
        self.loop([S, S + 10 * MS, S + 20 * MS], [MS, 2 * MS, 9 * MS])
        for self.encoding in ENCODINGS:
            with self.subTest(**self.encoding):
                self.assertEqual(self.total("comm,prio,period_ns", VALUES + ",responses"),
                                 {("motor", 80, 10 * MS): (3, 50 * US, 2050 * US, 0, 2)})

    def test_an_overrun_is_a_miss_and_the_next_cycle_starts_with_no_switch(self):
        self.loop([S + 10 * MS * job for job in range(4)], [MS, 12 * MS, MS, MS])
        self.assertEqual(self.total("comm", VALUES), {"motor": (4, 2060 * US, 12050 * US, 1)})

    def test_timers_on_another_clock_are_put_on_the_traces(self):
        for lead in 137 * MS, -500 * MS, 1_700_000_000 * S:
            with self.subTest(lead):
                self.trace = RealTimeTrace(lead, "local")
                self.loop([S, S + 10 * MS], [MS, MS])
                self.assertEqual(self.total("period_ns", VALUES), {10 * MS: (2, 50 * US, 1050 * US, 0)})

    def test_a_shift_of_the_records_times_does_not_move_the_timers(self):
        for shift in dict(date_us=1_700_000_000 * 10**6), dict(offset_ns=3 * MS), dict(offset_ns=-200 * MS):
            for lead in 0, 1_700_000_000 * S:
                with self.subTest(lead=lead, **shift):
                    self.trace = RealTimeTrace(lead, **shift)
                    self.loop([S, S + 10 * MS], [MS, MS])
                    self.assertEqual(self.total("period_ns", VALUES), {10 * MS: (2, 50 * US, 1050 * US, 0)})

    def test_lttng_counts_from_1970_and_the_timers_from_the_boot(self):
        self.loop([S, S + 10 * MS], [MS, MS])
        folder = self.tmp / "lttng"
        ctf.save(ctf.lttng(self.trace, offset=1_700_000_000 * S), folder)
        if "babeltrace2" in WITHOUT:
            self.skipTest("built without libbabeltrace2")
        self.assertEqual(self.total("comm", "cycles,lateness_max", folder), {"motor": (2, 50 * US)})

    def test_a_timer_that_is_set_in_the_past_needs_no_expiry(self):
        for logs, clock, lead in itertools.product((True, False), ("mono", "local"), (0, 1_700_000_000 * S)):
            with self.subTest(logs=logs, clock=clock, lead=lead):
                self.trace = loop = Loop(timer_lead=lead, clock=clock).cycles(2).cycles(1, 25 * MS)
                loop.define("timer/hrtimer_start_expired", "void * hrtimer")
                for _ in range(2):
                    loop.release += 10 * MS
                    loop.arm(loop.now, MOTOR, loop.release)
                    if logs:
                        loop.event(loop.now + 1, "hrtimer_start_expired", MOTOR, hrtimer=MOTOR.pid)
                    loop.now += MS
                loop.cycles(1).rest()
                self.assertEqual(self.total("comm", VALUES), {"motor": (6, 15050 * US, 25050 * US, 2)})

    def test_timerlats_threads_are_loops(self):
        self.loop([S, S + 10 * MS], [MS, MS], function="timerlat_irq")
        self.assertEqual(self.total("comm", VALUES), {"motor": (2, 50 * US, 1050 * US, 0)})

    def test_without_symbols_a_timer_is_known_by_whom_it_wakes(self):
        self.loop([S, S + 10 * MS], [MS, MS])
        self.trace.symbols = {"unrelated": (0xE0000000, "T")}
        self.assertEqual(self.total("comm", VALUES), {"motor": (2, 50 * US, 1051 * US, 0)})

    def test_raw_text_names_a_callback_at_the_start_and_not_at_the_expiry(self):
        switch = ("sched_switch: prev_comm={} prev_pid={} prev_prio={} prev_state={} "
                  "next_comm={} next_pid={} next_prio={}")
        lines = [("motor-301", "0.999000", "hrtimer_start: hrtimer=0xffff10 function=hrtimer_wakeup "
                  "expires=1000000000 softexpires=1000000000"),
                 ("motor-301", "0.999001", switch.format("motor", 301, 19, 1, "swapper/0", 0, 120)),
                 ("<idle>-0", "1.000030", "hrtimer_expire_entry: hrtimer=0xffff10 now=1000030000 "
                  "function=0xffffbb05651a41c0"),
                 ("<idle>-0", "1.000031", "sched_waking: comm=motor pid=301 prio=19 target_cpu=0"),
                 ("<idle>-0", "1.000050", switch.format("swapper/0", 0, 120, 0, "motor", 301, 19)),
                 ("motor-301", "1.001000", switch.format("motor", 301, 19, 1, "swapper/0", 0, 120))]
        text = self.write("t", "".join(f" {task} [000] {time}: {event}\n" for task, time, event in lines))
        self.assertEqual(self.total("comm", "cycles,lateness_max", text), {"motor": (1, 50 * US)})

    def test_without_symbols_a_timer_of_the_kernels_is_not_taken_for_the_threads(self):
        self.loop([S, S + 10 * MS], [MS, MS])
        self.trace.event(S + 500 * US, "hrtimer_start", MOTOR, hrtimer=1, function=self.trace.symbol("tick"),
                         softexpires=S + MS, expires=S + MS)
        self.trace.switch(2 * S, IDLE, WRITER, cpu=1)
        self.trace.event(3 * S, "hrtimer_expire_entry", WRITER, 1, common_flags=HARD, hrtimer=2, now=3 * S,
                         function=self.trace.symbol("tick"))
        self.trace.waking(3 * S + US, MOTOR, WRITER, 1, HARD)
        self.trace.switch(3 * S + MS, IDLE, MOTOR)
        self.trace.symbols = {name: (0xE0000000, "T") for name in self.trace.symbols}
        self.assertEqual(self.total("comm", "cycles,lateness_max"), {"motor": (2, 50 * US)})

    def test_the_kernels_own_timers_release_nobody(self):
        self.loop([S, S + 10 * MS], [MS, MS], function="tick_nohz_handler")
        self.assertEqual(self.table(), [])
        self.assert_warns("the kernel's own timers, such as the tick, release no cycles")

    def test_a_response_goes_on_over_a_timeout_that_is_cancelled(self):
        self.loop([S, S + 10 * MS], [5 * MS, MS])
        self.trace.arm(S + MS, MOTOR, 2 * S)
        self.trace.switch(S + MS + US, MOTOR, IDLE)
        self.trace.waking(S + 3 * MS, MOTOR, WRITER, cpu=1)
        self.trace.switch(S + 3 * MS + US, IDLE, MOTOR)
        self.trace.event(S + 4 * MS, "hrtimer_cancel", MOTOR, 0, hrtimer=MOTOR.pid)
        self.assertEqual(self.total("comm", VALUES), {"motor": (2, 50 * US, 5050 * US, 0)})

    def test_a_timerfd_that_expires_during_the_work_is_taken_up_late(self):
        trace, function = self.trace, "timerfd_tmrproc"
        trace.switch(S - 2 * MS, IDLE, MOTOR)
        trace.arm(S - MS, MOTOR, S, function=function)
        trace.switch(S - MS + US, MOTOR, IDLE)
        trace.expire(S + 30 * US, MOTOR, function=function)
        trace.switch(S + 50 * US, IDLE, MOTOR)
        trace.arm(S + 60 * US, MOTOR, S + 10 * MS, function=function)
        trace.expire(S + 10 * MS + 30 * US, MOTOR, MOTOR, function=function, wakes=False)
        trace.arm(S + 13 * MS, MOTOR, S + 20 * MS, function=function)
        trace.switch(S + 14 * MS, MOTOR, IDLE)
        trace.expire(S + 20 * MS + 30 * US, MOTOR, function=function)
        trace.switch(S + 20 * MS + 50 * US, IDLE, MOTOR)
        self.assertEqual(self.table("--worst", 5, "--values", "response", "--by", "none"),
                         [(S, 13 * MS), (S + 10 * MS, 4 * MS)])
        self.assertEqual(self.total("period_ns", VALUES), {10 * MS: (3, 3 * MS, 13 * MS, 1)})

    def test_with_no_period_misses_are_empty_until_a_deadline_is_given(self):
        self.loop([S, S + 10 * MS, S + 23 * MS, S + 34 * MS], [MS, 3 * MS, 2 * MS, MS])
        self.assertEqual(self.total("period_ns", "cycles,misses"), {None: (4, None)})
        self.assertEqual(self.total("period_ns", "cycles,misses", "--deadline", "2ms"), {None: (4, 2)})

    def test_a_named_deadline_comes_before_one_for_all(self):
        self.loop([S, S + 10 * MS], [3 * MS, MS])
        self.loop([S, S + 10 * MS], [3 * MS, MS], AUDIO, cpu=1)
        self.assertEqual(self.total("comm", "cycles,misses", "--deadline", "aud*=5ms", "--deadline", "1ms"),
                         {"motor": (2, 1), "audio": (2, 0)})
        self.assert_warns("no periodic thread is called moter", "--deadline", "moter=1ms")
        self.refused("--deadline", "=1ms", saying="[NAME=]DURATION")

    def test_the_period_is_that_of_the_whole_recording_and_not_of_its_start(self):
        early = [S + 10 * MS * job for job in range(70)]
        self.loop(early + [early[-1] + 4 * MS * job for job in range(1, 100)], [5 * MS] * 69 + [MS] * 100)
        self.assertEqual(self.total("period_ns", "cycles,misses"), {4 * MS: (169, 69)})

    def test_normal_threads_need_all(self):
        self.loop([S, S + 10 * MS], [MS, MS], WRITER)
        self.assertEqual(self.table(), [])
        self.assert_warns("--all shows the others")
        self.assertEqual(self.total("comm", "cycles", "--all"), {"writer": 2})

    def test_a_gap_drops_the_response_that_it_overlaps(self):
        self.loop([S + 10 * MS * job for job in range(3)], [5 * MS, MS, MS])
        self.gap(S + MS, S + 2 * MS, cpu=1)
        self.assertEqual(self.total("comm", "cycles,responses,response_max"), {"motor": (3, 1, 1050 * US)})
        self.assert_warns("1 cycle across a gap")

    def test_the_misses_are_those_that_the_programs_logged(self):
        jobs = collections.defaultdict(list)
        with open(FIXTURES / "realtime/periodic.jobs.tsv") as log:
            for job in csv.DictReader(log, delimiter="\t"):
                jobs[job["name"]].append((int(job["release_ns"]), int(job["finish_ns"])))
        self.assertEqual(len(jobs), 3)
        for name, times in jobs.items():
            period = times[1][0] - times[0][0]
            late = self.rows("--worst", 1000, "--values", "response", "--longer-than", f"{period}ns", "--where",
                             f"comm={name}", FIXTURES / "realtime/periodic.dat")
            missed = [release for release, finish in times if finish - release > period]
            self.assertEqual(sorted(row["start_ns"] for row in late), missed)
            self.assertEqual(self.total("period_ns", "cycles,misses", "--where", f"comm={name}",
                                        FIXTURES / "realtime/periodic.dat"), {period: (len(times), len(missed))})

    def test_each_kind_of_timer_releases_the_jobs_that_the_program_logged(self):
        for name in "timers", "nameless":
            with open(FIXTURES / f"realtime/{name}.jobs.tsv") as log:
                jobs = list(csv.DictReader(log, delimiter="\t"))
            rows = self.rows("--worst", 1000, "--values", "lateness", FIXTURES / f"realtime/{name}.dat")
            cycles = sorted((row["pid"], row["start_ns"]) for row in rows)
            logged = sorted((int(job["tid"]), int(job["release_ns"])) for job in jobs)
            self.assertEqual([pid for pid, _ in cycles], [tid for tid, _ in logged])
            offsets = [ours[1] - theirs[1] for ours, theirs in zip(cycles, logged)]
            self.assertLess(max(offsets) - min(offsets), MS / 2)

    def test_a_late_record_does_not_move_the_timers_clock(self):
        self.trace = RealTimeTrace(-500 * MS, "local")
        self.loop([S, S + 10 * MS], [MS, MS])
        self.trace.switch(2 * S - MS, IDLE, AUDIO, cpu=1)
        self.trace.arm(2 * S - MS + US, AUDIO, 2 * S, cpu=1)
        self.trace.switch(2 * S - MS + 2 * US, AUDIO, IDLE, cpu=1)
        self.trace.timer_lead -= 80 * MS  # the CPU stands still after it has read the clock
        self.trace.expire(2 * S + 80 * MS, AUDIO, cpu=1)
        self.trace.switch(2 * S + 81 * MS, IDLE, AUDIO, cpu=1)
        self.assertEqual(self.total("comm", "lateness_max")["audio"], 81 * MS)
