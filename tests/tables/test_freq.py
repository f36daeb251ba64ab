"""freq: residency, markers, gaps, idle states and hotplug."""
from tablecase import WRITER, TableCase
from tracegen import IDLE_EXIT, MS

SLOW, FAST = 408000, 1416000


class Freq(TableCase):
    command = "freq"

    def residency(self, *options):
        return self.total("cpu,freq_khz", "residency", *options)

    def sample(self, time, cpu, khz, name="cpu_frequency_devlib"):
        self.trace.marker(time, WRITER, f"{name}: state={khz} cpu_id={cpu}")


class Residency(Freq):
    def test_default_columns(self):
        self.window(1000 * MS, 1130 * MS)
        self.trace.frequency(1025 * MS, 0, FAST)
        self.trace.frequency(1110 * MS, 0, SLOW)
        self.assertEqual(self.ftally().out, "start_ns,length_ns,lost_ns,cpu,freq_khz,residency_ns,residency_pct\n"
                                            "1000000000,100000000,0,0,,25000000,25.0000\n"
                                            "1000000000,100000000,0,0,1416000,75000000,75.0000\n"
                                            "1100000000,30000000,0,0,408000,20000000,66.6670\n"
                                            "1100000000,30000000,0,0,1416000,10000000,33.3330\n")

    def test_the_cpus_are_those_that_logged_or_were_named(self):
        self.trace.cpus = 8
        self.window(100, 200)
        self.trace.frequency(140, 3, FAST, on=0)
        self.trace.event(150, "cpu_idle", state=1, cpu_id=5)
        self.sample(190, 6, SLOW)
        self.trace.event(160, "cpu_frequency_limits", min_freq=1, max_freq=2, cpu_id=7)
        self.assertEqual(self.residency(),
                         {(0, None): 100, (3, None): 40, (3, FAST): 60, (5, None): 100, (6, None): 90, (6, SLOW): 10})

    def test_transitions_are_between_different_known_frequencies(self):
        for time, khz in enumerate([SLOW, SLOW, FAST, SLOW, FAST, FAST], 1):
            self.trace.frequency(100 * time, 0, khz)
        self.assertEqual(self.total("freq_khz", "transitions"), {FAST: 2, SLOW: 1})

    def test_the_mean_is_weighted_by_known_time(self):
        self.window(100, 1000)
        self.trace.frequency(600, 0, 1000)
        self.trace.frequency(900, 0, 5000)
        self.trace.tick(500, cpu=1)
        self.assertEqual(self.total("cpu", "residency,mean_khz"), {0: (900, 2000), 1: (900, None)})

    def test_the_mean_does_not_overflow_in_a_year(self):
        self.trace.frequency(0, 0, 4_000_000)
        self.trace.frequency(10**16, 0, 1_000_000)
        self.trace.tick(3 * 10**16)
        self.assertEqual(self.total("cpu", "mean_khz,residency_pct"), {0: (2_000_000, "100.0000")})

    def test_cpu_idle_alone_is_not_enough(self):
        self.trace.idle(100, 0, 1)
        self.trace.idle(200, 0, IDLE_EXIT)
        self.refused(saying=["cpu_frequency", "--initial-freq"])
        self.assertEqual(self.residency("--initial-freq", f"0={SLOW}"), {(0, SLOW): 100})


class Markers(Freq):
    def test_a_marker_never_overrides_an_event(self):
        self.sample(100, 0, SLOW, name="cpu_frequency")
        self.trace.frequency(200, 0, FAST)
        self.sample(400, 0, SLOW)
        self.trace.tick(900)
        self.assertEqual(self.residency(), {(0, SLOW): 100, (0, FAST): 700})
        self.assertEqual(self.ftally().err, "")

    def test_markers_that_disagree_are_samples(self):
        self.sample(100, 0, SLOW)
        self.sample(400, 0, FAST)
        self.trace.tick(900)
        self.assertEqual(self.residency(), {(0, SLOW): 300, (0, FAST): 500})
        self.assert_warns("samples")

    def test_initial_frequencies(self):
        self.window(100, 200)
        self.trace.frequency(130, 1, SLOW)
        self.trace.tick(150, cpu=2)
        self.assertEqual(self.residency("--initial-freq", f"0-1={FAST}", "--initial-freq", f"2={SLOW}"),
                         {(0, FAST): 100, (1, FAST): 30, (1, SLOW): 70, (2, SLOW): 100})

    def test_an_initial_frequency_does_not_override_an_event_before_the_window(self):
        self.window(100, 900)
        self.trace.frequency(130, 1, SLOW)
        self.assertEqual(self.residency("--from", "+400ns", "--initial-freq", f"0-1={FAST}"),
                         {(0, FAST): 400, (1, SLOW): 400})

    def test_a_first_frequency_that_comes_late_is_warned_of(self):
        self.window(100, 1000)
        self.trace.frequency(700, 0, SLOW)
        self.assert_warns("first 600 ns.*--initial-freq")
        for options in ("--from", "+500ns"), ("--initial-freq", f"0={FAST}"):
            self.assertEqual(self.ftally(*options).err, "")

    def test_bad_initial_frequencies(self):
        self.window(100, 200)
        for text in "1416000", "0=", "0=fast", "3-1=5", "0=0", "99999999=5", "0=99999999999":
            with self.subTest(text):
                self.refused("--initial-freq", text, saying="--initial-freq")


class Gaps(Freq):
    def setUp(self):
        super().setUp()
        self.trace.frequency(100, 0, SLOW)
        self.gap(200, 500, cpu=1)
        self.trace.tick(1000)

    def test_a_gap_on_any_cpu_hides_all_frequencies(self):
        self.trace.frequency(300, 0, FAST)
        self.sample(400, 0, FAST)
        self.trace.frequency(800, 0, FAST)
        self.assertEqual(self.total("freq_khz", "residency,transitions", "--where", "cpu=0"),
                         {SLOW: (100, 0), None: (600, 0), FAST: (200, 0)})
        self.assert_warns("--bridge-gaps")

    def test_the_warning_is_about_the_window(self):
        self.trace.frequency(800, 0, FAST)
        self.assert_warns("cost 600 ns")
        self.assert_warns("cost 100 ns", "--from", "+500ns", "--to", "+600ns")
        for window in ("--to", "+50ns"), ("--from", "+750ns"):
            self.assertNotIn("--bridge-gaps", self.ftally(*window).err)

    def test_an_event_at_the_end_of_a_gap_counts(self):
        self.trace.frequency(500, 0, FAST)
        self.assertEqual(self.residency("--where", "cpu=0"), {(0, SLOW): 100, (0, None): 300, (0, FAST): 500})

    def test_a_marker_sets_a_frequency_that_a_gap_hid(self):
        self.sample(600, 0, FAST)
        self.assertEqual(self.residency("--where", "cpu=0"), {(0, SLOW): 100, (0, None): 400, (0, FAST): 400})

    def test_bridging_keeps_the_last_frequency_seen(self):
        self.trace.frequency(300, 0, FAST)
        self.assertEqual(self.residency("--bridge-gaps", "--where", "cpu=0"), {(0, SLOW): 200, (0, FAST): 700})

    def test_a_gap_hides_only_its_own_cpus_state(self):
        self.trace.idle(150, 0, 1)
        self.trace.idle(150, 1, 1)
        self.trace.idle(700, 1, IDLE_EXIT)
        self.assertEqual(self.total("cpu,state", "residency"),
                         {(0, None): 50, (0, "idle"): 850, (1, None): 550, (1, "idle"): 50, (1, "active"): 300})


class States(Freq):
    def test_idle_states(self):
        self.trace.frequency(100, 0, SLOW)
        for time, state in (110, 0), (130, IDLE_EXIT), (160, 2), (200, IDLE_EXIT):
            self.trace.idle(time, 0, state)
        self.assertEqual(self.total("state,idle_state", "residency"),
                         {(None, None): 10, ("idle", 0): 20, ("active", None): 30, ("idle", 2): 40})

    def go_down(self):
        self.window(100, 2000)
        self.trace.frequency(100, 1, SLOW)
        self.trace.idle(100, 1, IDLE_EXIT)
        self.trace.hotplug(200, 210, cpu=1, step=200, target=0)
        self.trace.hotplug(250, 300, cpu=1, step=2, target=0)

    def test_offline_from_the_last_step_down_to_the_first_step_up(self):
        self.go_down()
        self.trace.hotplug(800, 810, cpu=1, step=1, target=236)
        self.trace.hotplug(850, 860, cpu=1, step=235, target=236)
        self.trace.idle(800, 1, IDLE_EXIT)
        self.trace.frequency(1200, 1, FAST)
        self.assertEqual(self.total("state,freq_khz", "residency,transitions", "--where", "cpu=1"), {
            ("active", SLOW): (200, 0), ("offline", None): (500, 0), ("active", None): (400, 0),
            ("active", FAST): (800, 0)})
        self.assertEqual(self.residency("--where", "cpu=1"), {(1, SLOW): 200, (1, None): 900, (1, FAST): 800})

    def test_offline_to_the_end(self):
        self.go_down()
        self.assertEqual(self.total("state,freq_khz", "residency", "--where", "cpu=1"),
                         {("active", SLOW): 200, ("offline", None): 1700})
