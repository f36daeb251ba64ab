"""End markers that bear a name: which span they close, in `spans` and in `states --by span`."""
from tablecase import WRITER, TableCase
from tracegen import IDLE


class NamedEnds(TableCase):
    def play(self, *markers, rounds=3):
        """Each round starts at a multiple of 1000, and has a marker every 10 ns."""
        self.trace.switch(1, IDLE, WRITER)
        for number in range(rounds):
            for place, marker in enumerate(markers):
                text = "E" if marker == "E" else f"{marker[0]}|400|{marker[2:]}"
                self.trace.marker(1000 * (number + 1) + 10 * place, WRITER, text)
        self.rounds = rounds

    def assert_spans(self, expected):
        """EXPECTED has each span's length and its own time in one round."""
        self.command = "spans"
        self.assertEqual(self.total("name", "calls,span,self"), {
            name: (self.rounds, self.rounds * whole, self.rounds * own) for name, (whole, own) in expected.items()})
        self.command = "states"
        self.assertEqual(self.total("span", "time", "--where", "span=?*"),
                         {name: self.rounds * own for name, (_, own) in expected.items()})

    def test_an_end_with_no_begin_closes_nothing(self):
        self.play("B commit", "B planes", "E vote", "E clocks", "E planes", "E commit")
        self.assert_spans({"commit": (50, 20), "planes": (30, 30)})
        self.command = "spans"
        self.assert_warns("6 ends with no begin")

    def test_it_closes_no_span_that_a_bare_end_closes(self):
        self.play("B ioctl", "E vote", "E")
        self.assert_spans({"ioctl": (20, 20)})

    def test_a_misspelt_end_closes_its_span_beside_a_stray_one(self):
        self.play("B commit", "B kms_wait", "E vote", "E ksm_wait", "B tail", "E tail", "E commit")
        self.assert_spans({"commit": (60, 30), "kms_wait": (20, 20), "tail": (10, 10)})

    def test_a_misspelt_end_inside_a_span_with_a_bare_end(self):
        self.play("B ioctl", "B prepare", "E prepair", "E")
        self.assert_spans({"ioctl": (30, 20), "prepare": (10, 10)})

    def test_an_end_under_quite_another_name_closes_a_span_that_has_no_other(self):
        self.play("B commit", "B wait", "E vblank_done", "B tail", "E tail", "E commit")
        self.assert_spans({"commit": (50, 30), "wait": (10, 10), "tail": (10, 10)})

    def test_a_program_that_ends_every_span_with_one_word(self):
        self.play("B frame", "B draw", "E done", "E done", rounds=200)
        self.assert_spans({"frame": (30, 20), "draw": (10, 10)})

    def test_another_number_is_no_misspelling(self):
        self.play("B plane0", "E plane1", "E plane0")
        self.assert_spans({"plane0": (20, 20)})

    def test_ends_that_repeat_one_field_of_the_begin(self):
        self.play("B H:layout|I62", "B paint|layer=3|cc", "E paint||cc", "E I62", rounds=1)
        self.assert_spans({"H:layout|I62": (30, 20), "paint|layer=3|cc": (10, 10)})

    def test_an_end_drops_the_spans_inside_that_have_lost_theirs(self):
        self.play("B commit", "B leaked", "E commit")
        self.command = "spans"
        self.assertEqual(self.total("name", "calls,span"), {"commit": (3, 60)})
        self.assert_warns("3 spans that never ended")
