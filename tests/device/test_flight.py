"""Judges what flight.sh and soak.sh left in the guest. `make test-device` runs them."""
import re

from support import BUILD, Case

MS = 10**6
# As in rare_stall.c and boot.sh.
PERIOD, STALL = 200 * MS, 700 * MS
LITTLE_KHZ, BIG_KHZ = 1400000, 2200000


class Flight:
    def setUp(self):
        super().setUp()
        self.folder = BUILD / "guest" / self.board / "flight"

    def text(self, name):
        return (self.folder / name).read_text()

    def case(self, name, status, *saying):
        self.assertEqual(int(self.text(f"{name}.status")), status, self.text(f"{name}.err"))
        for words in saying:
            self.assertIn(words, self.text(f"{name}.err"))
        self.assertEqual(self.text(f"{name}.after"), self.text(f"{name}.before"))
        return self.folder / f"{name}.trace"

    def culprit(self, trace):
        """Who ran for most of servo's longest response, and for how long."""
        pieces = self.rows("explain", trace, "--of", "periodic", "--where", "comm=servo", "--worst", "1", "--total",
                           "--format", "csv")
        return pieces[0]["culprit_comm"], pieces[0]["duration_ns"]

    def blames_radar(self, trace):
        name, length = self.culprit(trace)
        self.assertEqual(name, "radar")
        self.assertGreater(length, 0.8 * STALL)
        self.assertTrue(self.rows("counts", trace, "--total", "--strict", "--from", "marker:ftally-record: stop at"))

    def test_a_missed_deadline_stops_it(self):
        self.blames_radar(self.case("deadline", 1, "stopped on 'periodic --where comm=servo'", "radar",
                                    "Its deadline was 200.0 ms."))

    def test_a_loop_that_hangs_stops_it(self):
        name, length = self.culprit(self.case("hang", 1, "took at least", "config"))
        self.assertEqual(name, "config")
        self.assertGreater(length, PERIOD)

    def test_a_long_span_or_state_stops_it(self):
        self.blames_radar(self.case("span", 1, "stopped on 'spans", "radar"))
        self.blames_radar(self.case("state", 1, "stopped on 'states", "radar"))

    def test_the_program_can_stop_it(self):
        self.blames_radar(self.case("marker", 1, "stopped on a marker with 'is late'"))
        self.blames_radar(self.case("tracing-off", 1, "turned tracing_on off"))

    def test_the_file_is_the_last_seconds_with_all_known_from_its_start(self):
        trace = self.case("deadline", 1)
        self.refused("rt", trace, "--from", "marker:ftally-record: start", saying="no marker")
        rows = self.rows("freq", trace, "--total", "--strict", "--by", "freq_khz")
        self.assertTrue(5000 * MS < rows[0]["length_ns"] < 9000 * MS, rows)
        times = {row["freq_khz"]: row["residency_ns"] for row in rows}
        self.assertLess(times.pop(None, 0), 0.01 * sum(times.values()))
        self.assertEqual(set(times), {LITTLE_KHZ, BIG_KHZ})
        [radar] = self.rows("rt", trace, "--total", "--where", "comm=radar", "--by", "cgroup,tgid")
        [servo] = self.rows("rt", trace, "--total", "--where", "comm=servo", "--by", "pid")
        self.assertEqual((radar["cgroup"], radar["tgid"]), ("/control", servo["pid"]))
        self.assertRegex(self.rows("rt", trace, "--wall-clock")[0]["time"], r"^\d{4}-\d\d-\d\dT")

    def test_each_capture_has_its_own_stall(self):
        self.case("captures", 1)
        starts = re.findall(r"to respond, from ([\d.]+) s", self.text("captures.err"))
        self.assertEqual(len(set(starts)), 2)
        self.assertEqual(sorted(path.name for path in self.folder.glob("captures*.trace")),
                         ["captures-1.trace", "captures-2.trace"])
        for number in 1, 2:
            self.blames_radar(self.folder / f"captures-{number}.trace")

    def test_a_calm_loop_does_not_stop_it_even_by_ending(self):
        self.case("calm", 0, "no stop on 'periodic --where comm=servo': the longest of")

    def test_a_trigger_that_matches_nothing_is_no_pass(self):
        self.case("misspelt", 3, "nothing matched it")

    def test_a_past_that_does_not_fit_is_noted(self):
        trace = self.case("small", 0, "note: --max-size holds only")
        self.assertTrue(self.rows("rt", trace, "--total", "--strict", "--all"))

    def test_a_signal_writes_what_it_holds(self):
        self.assertTrue(self.rows("rt", self.case("interrupted", 0, "wrote the last"), "--total", "--all"))

    def test_nothing_is_on_the_disk_while_it_waits(self):
        self.case("quiet", 0)
        self.assertEqual(self.text("quiet.files"), "")
        opened = re.findall(r"-> (/.*)", self.text("quiet.open"))
        self.assertTrue(opened)
        self.assertEqual([path for path in opened if not re.match(r"/sys/|/dev/|/proc/|.*quiet\.err", path)], [])


class Flight_arm64(Flight, Case):
    board = "arm64"


class Flight_armhf(Flight, Case):
    board = "armhf"


class Soak(Case):
    def test_memory_stays_flat_for_ten_minutes(self):
        folder = BUILD / "guest" / "arm64" / "soak"
        self.assertEqual((folder / "soak.status").read_text(), "0\n", (folder / "soak.err").read_text())
        resident = [int(line) for line in (folder / "resident").read_text().split()]
        self.assertGreater(len(resident), 50)
        # The heap takes a step at each new peak of the load. A leak would add a page in nearly every sample.
        self.assertLess(resident[-1], resident[3] + 1024, resident)
        steps = sum(before < after for before, after in zip(resident, resident[1:]))
        self.assertLess(steps, len(resident) / 2, resident)
