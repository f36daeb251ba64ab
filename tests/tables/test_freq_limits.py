"""A cluster that its limits pin logs no frequency, and freq says what they suggest."""
import report_scenes
from support import Case
from tracegen import MS, S, Trace


def limits(*events):
    """CPU 0 of two has (time in ms, min, max) for limits, and (time, kHz) for a frequency."""
    trace = Trace()
    trace.define("power/cpu_frequency_limits", "u32 min_freq; u32 max_freq; u32 cpu_id")
    trace.tick(S)
    for time, *khz in events:
        if len(khz) == 2:
            trace.event(time * MS, "cpu_frequency_limits", min_freq=khz[0], max_freq=khz[1], cpu_id=0)
        else:
            trace.frequency(time * MS, 0, *khz)
    trace.tick(2 * S, 1)
    return trace


class Pinned(Case):
    def freq(self, trace, *options, status=0):
        return self.ftally("freq", "--total", trace.save(self.tmp / "trace.dat"), *options, status=status)

    def test_the_frequency_stays_unknown_and_the_advice_gives_it(self):
        said = self.freq(report_scenes.pinned())
        self.assertRegex(said.err, "pins the cluster of CPU 2 at 1800000 kHz.* with --initial-freq 2-3=1800000\n")
        self.assertNotIn("1800000", said.out)
        said = self.freq(report_scenes.pinned(), "--initial-freq", "2-3=1800000")
        self.assertEqual((said.out.count("1800000"), said.err), (2, ""))

    def test_a_refusal_has_the_advice_too(self):
        self.assertIn("--initial-freq 0-1=900000. Record", self.freq(limits((1100, 900000, 900000)), status=2).err)

    def test_text_gives_the_same(self):
        trace = self.write("trace.txt",
                           " sh-9 [000] ..... 1.000000: cpu_frequency_limits: min=9000 max=9000 cpu_id=0\n")
        self.refused("freq", trace, saying="--initial-freq 0=9000.")

    def test_limits_that_do_not_fix_one_frequency_suggest_none(self):
        for name, events, status in [("a range", [(1100, 600000, 900000)], 2),
                                     ("two pins", [(1100, 600000, 600000), (1500, 900000, 900000)], 2),
                                     ("it changed to the pin", [(1800, 900000, 900000), (1801, 900000)], 0),
                                     ("it was known soon", [(1100, 900000, 900000), (1200, 600000)], 0)]:
            with self.subTest(name):
                self.assertNotIn("pins", self.freq(limits(*events), status=status).err)
