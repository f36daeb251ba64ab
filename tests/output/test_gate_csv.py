"""The gate's CSV, as a spreadsheet will meet it."""
from gate_support import GateCase, from_csv


class GateCsv(GateCase):
    def rows_of(self, *args):
        heading, *rows = from_csv(self.ftally(*args, "--format", "csv").out)
        return [dict(zip(heading, row)) for row in rows]

    def test_compare(self):
        base, new = (self.run_file({("rt.runtime", r"\x20=1+1"): value}) for value in (1.125, 2.25))
        row, = (row for row in self.rows_of("compare", base, "--vs", new, "--limit", "rt.runtime <= 1s/s")
                if row["metric"] == "rt.runtime")
        self.assertEqual([row[name] for name in ("subject", "base", "new", "change")],
                         ["' =1+1", "1.1250", "2.25", "1.1250"])

    def test_history(self):
        row, = self.rows_of("history", *self.runs({("rt.runtime", r"\x20=1+1"): [100.125] * 12 + [200.375] * 12}))
        self.assertEqual([row[name] for name in ("subject", "before", "after")], ["' =1+1", "100.1250", "200.3750"])

    def test_json_keeps_its_numbers(self):
        base, new = (self.run_file({("rt.runtime", "motor"): value}) for value in (1.125, 2.25))
        self.assertIn('"base":1.125,', self.ftally("compare", base, "--vs", new, "--limit", "rt.runtime <= 1s/s",
                                                   "--format", "json").out)
