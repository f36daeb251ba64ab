"""periodic: a loop's last cycle, which has no end."""
from loops import PERIOD, Loop
from tablecase import AUDIO, MOTOR, TableCase
from tracegen import IDLE, MS, S, US


class LastCycle(TableCase):
    command = "periodic"

    def setUp(self):
        super().setUp()
        self.trace = Loop().cycles(5)

    def outcome(self, *args):
        """The longest response, the misses, and the least length in a warning."""
        said = self.ftally("--total", *args).err
        least = said.partition("was not seen to end in ")[2].partition(",")[0]
        return *self.total("comm", "response_max,misses", *args)["motor"], least

    def test_a_thread_that_is_awake_past_its_deadline_has_missed_it(self):
        for state in "D", "R":
            with self.subTest(state):
                self.trace = Loop().cycles(5).leave(state, 5 * S)
                self.assertEqual(self.outcome(), (5 * S, 1, ""))

    def test_a_thread_that_still_runs(self):
        self.trace.tick(self.trace.release + 56 * MS)
        self.assertEqual(self.outcome(), (56 * MS, 1, ""))
        self.assertEqual(self.total("comm", "response_max"), {"motor": 56 * MS})
        self.assertEqual(self.table("--worst", 1, "--values", "response", "--by", "comm"),
                         [(S + 40 * MS, 56 * MS, "motor")])

    def test_sums_means_and_counts_leave_it_out(self):
        self.trace.leave("D", 5 * S)
        self.assertEqual(self.total("comm", "response,responses,response_mean,response_p99"),
                         {"motor": (4 * 1050 * US, 4, 1050 * US, 1050 * US)})
        self.assertEqual(self.table("--by", "comm", "--values", "responses,response_max,misses")[-1][3:],
                         ("motor", 0, 5 * S, 1))

    def test_a_thread_that_never_gets_its_cpu(self):
        self.trace.rest()
        self.trace.switch(self.trace.release - MS, IDLE, AUDIO)
        self.trace.expire(self.trace.release + 30 * US, MOTOR, AUDIO)
        self.trace.tick(self.trace.release + S, task=AUDIO)
        self.assertEqual(self.outcome(), (S, 1, ""))

    def test_before_the_deadline_it_is_nothing(self):
        self.trace.leave("D", PERIOD)
        self.assertEqual(self.outcome(), (1050 * US, 0, ""))
        self.assertEqual(self.outcome("--deadline", "2ms"), (PERIOD, 1, ""))

    def test_a_thread_that_sleeps_to_the_end_gets_a_warning(self):
        self.trace.leave("S", 5 * S)
        self.assertEqual(self.outcome(), (1050 * US, 0, "5.000 s"))

    def test_a_timer_that_never_expires_gets_a_warning(self):
        self.trace.rest()
        self.trace.tick(self.trace.release + 2 * S)
        self.assertEqual(self.outcome(), (1050 * US, 0, "2.000 s"))

    def test_a_thread_that_exits_is_followed_to_its_first_sleep(self):
        self.trace.leave("S", S)
        self.trace.switch(2 * S, IDLE, MOTOR)
        self.trace.switch(2 * S + MS, MOTOR, IDLE, state="Z")
        self.assertEqual(self.outcome(), (1050 * US, 0, ""))

    def test_or_to_its_exit(self):
        self.trace.leave("D", S)
        self.trace.switch(self.trace.release + 199 * MS, IDLE, MOTOR)
        self.trace.switch(self.trace.release + 200 * MS, MOTOR, IDLE, state="Z")
        self.assertEqual(self.outcome(), (1050 * US, 0, "200.0 ms"))

    def test_two_cycles_make_no_loop(self):
        self.trace = Loop().cycles(3).leave("D", 5 * S)
        self.assertEqual(self.outcome(), (1050 * US, 0, ""))

    def test_a_thread_that_waits_for_its_timerfd_is_not_late(self):
        self.trace = Loop("timerfd_tmrproc").cycles(5).leave("S", 9 * MS)
        self.assertEqual(self.outcome("--deadline", "2ms"), (1051 * US, 0, ""))

    def test_a_gap_leaves_it_unsure(self):
        self.trace.leave("D", 5 * S)
        self.trace.gap(2 * S, 3 * S)
        self.assertEqual(self.outcome(), (1050 * US, 0, "4.000 s"))
