"""--where with <, <=, > and >=."""
import support


class Bounds(support.Case):
    def setUp(self):
        super().setUp()
        self.trace = self.write("t", "".join(f" a-{10 + n} [{n:03}] ..... 1.00000{n}: tick: n={n}\n" for n in range(6)))

    def cpus(self, *conditions):
        where = [word for condition in conditions for word in ("--where", condition)]
        return sorted(row["cpu"] for row in self.rows("counts", "--total", "--by", "cpu", *where, self.trace))

    def test_each_sign(self):
        self.assertEqual(self.cpus("cpu<2"), [0, 1])
        self.assertEqual(self.cpus("cpu<=2"), [0, 1, 2])
        self.assertEqual(self.cpus("pid>13"), [4, 5])
        self.assertEqual(self.cpus("pid>=13"), [3, 4, 5])
        self.assertEqual(self.cpus("cpu>-1"), [0, 1, 2, 3, 4, 5])

    def test_spaces_around_the_sign(self):
        self.assertEqual(self.cpus("cpu > 1", "cpu  <= 3"), [2, 3])

    def test_a_key_in_nanoseconds_takes_a_duration(self):
        trace = self.write("ns", "".join(f" a-1 [000] ..... 1.0: e: wait_ns={n}\n" for n in (999, 1500, 2000000)))
        for condition, kept in (("wait_ns<1.5us", [999]), ("wait_ns >= 1.5us", [1500, 2000000]),
                                ("wait_ns=2ms", [2000000]), ("wait_ns!=2ms", [999, 1500]), ("wait_ns<1000", [999])):
            rows = self.rows("counts", "--event", "e", "--by", "wait_ns", "--where", condition, trace)
            self.assertEqual([row["wait_ns"] for row in rows], kept)

    def test_bounds_all_hold_and_matches_are_alternatives(self):
        self.assertEqual(self.cpus("cpu>1", "cpu<4"), [2, 3])
        self.assertEqual(self.cpus("cpu>1", "cpu=0", "cpu=5", "cpu=3", "cpu!=3"), [5])

    def test_a_bound_that_nothing_meets_is_warned_of(self):
        self.assertIn("nothing matches --where cpu<0", self.ftally("counts", "--where", "cpu<0", self.trace).err)

    def test_only_numbers_are_compared(self):
        self.refused("counts", "--where", "comm<3", self.trace, saying="comm is text")
        self.refused("counts", "--where", "cpu<1ms", self.trace, saying="not a whole number")
        self.refused("counts", "--where", "cpu<", self.trace, saying="not a whole number")
