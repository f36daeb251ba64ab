"""Standard input, output or error that is closed at the start, and the causes that messages give."""
import itertools
import os

from support import FIXTURES, Case

LOSSY = FIXTURES / "odd" / "lossy.dat"


def closing(*descriptors):
    return dict(preexec_fn=lambda: [os.close(descriptor) for descriptor in descriptors])


class Closed(Case):
    def test_no_warning_gets_into_a_file(self):
        expected = self.ftally("rt", LOSSY)
        self.assertIn("warning", expected.err)
        for count in 1, 2, 3:
            for descriptors in itertools.combinations(range(3), count):
                with self.subTest(descriptors):
                    self.ftally("rt", "-o", self.tmp / "out.csv", LOSSY, **closing(*descriptors))
                    self.assertEqual((self.tmp / "out.csv").read_text(), expected.out)

    def test_nor_into_a_report_or_a_metrics_file(self):
        for name, options in ("open", {}), ("closed", closing(0, 1, 2)):
            self.ftally("report", "-o", self.tmp / name, LOSSY, **options)
            self.ftally("metrics", "-o", self.tmp / name / "own.csv", LOSSY, **options)
        for name in "rt.csv", "metrics.csv", "own.csv", "report.html":
            self.assertEqual((self.tmp / "closed" / name).read_bytes(), (self.tmp / "open" / name).read_bytes())

    def test_a_table_is_not_silently_discarded(self):
        self.refused("rt", LOSSY, saying="cannot write standard output: Bad file descriptor", **closing(1))
        self.refused("rt", "-o", "/dev/stdout", LOSSY, saying="cannot write '/dev/stdout'", **closing(1))

    def test_no_file_of_ours_is_read_as_standard_input(self):
        self.refused("rt", "-o", self.tmp / "out.csv", "-", saying="Bad file descriptor", **closing(0))


class Causes(Case):
    def test_the_c_librarys_text_is_given(self):
        self.refused("rt", "-o", self.tmp / "absent" / "out.csv", LOSSY, saying="out.csv': No such file or directory")
