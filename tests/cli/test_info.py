"""info: what a recording is, what it lost, and which tables it can give."""
import json

from model import recording
from support import FIXTURES, tables
from tablecase import MOTOR, WRITER, TableCase
from tracegen import IDLE, MS, Trace


class Info(TableCase):
    command = "info"

    def facts(self, *arguments):
        return json.loads(self.ftally("--format", "json", *arguments).out)

    def available(self, *arguments):
        return {name for name, table in self.facts(*arguments)["tables"].items() if table["available"]}

    def test_the_file_and_its_machine(self):
        self.trace = Trace(clock="mono")
        self.window(10 * MS, 70 * MS)
        for self.encoding, name, kernel, machine in [
                (dict(version=6, kernel="3.10", long_size=4), "trace.dat version 6", "3.10.0", "armv7l"),
                (dict(compression="zlib", order="big"), "trace.dat version 7, zlib", "6.1.0", "s390x")]:
            expected = dict(trace="trace.dat", format=name, kernel=kernel, architecture=machine, clock="mono",
                            start_ns=10 * MS,
                            end_ns=70 * MS, length_ns=60 * MS, lost_ns=0, events=2, damaged=False)
            self.assertEqual(self.facts(), {**self.facts(), **expected})
            self.assertRegex(self.ftally().out, rf"(?s){name}.*{kernel}.*{machine}.*mono.*0\.010000000 to 0\.070000000")

    def test_events_and_losses_of_each_cpu(self):
        path = FIXTURES / "odd/lossy.dat"
        truth = recording.from_file(path)
        # As `trace-cmd report` counts them in its EVENTS DROPPED lines.
        lost = [281, 0, 2053, 881]
        times = [[record.time for record in truth.records if record.cpu == cpu] for cpu in range(4)]
        self.assertEqual(self.facts(path)["cpus"], [
            dict(cpu=cpu, events=len(times[cpu]), first_ns=times[cpu][0], last_ns=times[cpu][-1], lost_events=lost[cpu],
                 gaps=sum(gap.cpu == cpu for gap in truth.gaps)) for cpu in range(4)])

    def test_a_loss_with_no_count_is_not_shown_as_none_lost(self):
        self.gap(10 * MS, 40 * MS)
        facts = self.facts()
        self.assertEqual((facts["lost_ns"], facts["cpus"][0]["gaps"], facts["cpus"][0]["lost_events"]),
                         (30 * MS, 1, None))

    def test_a_loss_that_page_and_statistics_both_count_is_counted_once(self):
        self.trace.lose(0, count=500)
        self.trace.stats(0, overrun=500, dropped=7)
        self.window(10, 20)
        self.assertEqual(self.facts()["cpus"][0]["lost_events"], 507)

    def test_time_whose_priority_is_undated(self):
        for start, end, enters, leaves in ((100, 130, 120, 29), (200, 205, 19, 120), (300, 900, 120, 125),
                                           (1000, 2000, 19, 19)):
            self.trace.switch(start, IDLE, MOTOR._replace(prio=enters))
            self.trace.switch(end, MOTOR._replace(prio=leaves), IDLE)
        self.assertEqual(self.facts()["undated_ns"], 35)

    def test_the_tables_that_it_offers_are_those_that_work(self):
        for name, expected in [("s390x/mixed.dat", "locks rt wakeups io spans counts states"),
                               ("odd/no-switches.dat", "freq counts"),
                               ("odd/contention.dat", "rt counts contention states"),
                               ("odd/flat-frequency.dat", "rt wakeups counts states")]:
            self.command = "info"
            self.assertEqual(self.available(FIXTURES / name), set(expected.split()))
            listed, self.command = self.facts(FIXTURES / name)["tables"], None
            self.assertCountEqual(listed, tables())
            for table in listed:
                self.ftally(table, "--total", FIXTURES / name, status=0 if table in expected.split() else 2)

    def test_it_says_how_to_record_the_rest(self):
        self.trace.lock(100, WRITER)
        brief = self.ftally().out
        self.assertRegex(brief, r"\nNot rt: the trace has no sched_switch.\nNot (.*\n)+.*--recipes")
        self.assertNotIn("trace-cmd record", brief)
        self.assertRegex(self.ftally("--recipes").out,
                         r"rt.*sched_switch.*\n.*trace-cmd record.*-e sched:sched_switch.*\n.*/sys/kernel/tracing")

    def test_the_recipes_name_our_own_recorder(self):
        self.trace.lock(100, WRITER)
        self.assertRegex(self.ftally("--recipes").out,
                         r"\nNot periodic: .*\n(  .*\n)*  .* ftally-record --for periodic\n")
        self.command = "periodic"
        self.refused(saying=["Record with 'ftally-record --for periodic', with 'trace-cmd record"])

    def test_text_from_the_file_stays_text(self):
        self.trace.tick(100)
        path = self.write("odd.dat", self.trace.encode().replace(b"aarch64", b'\x1b[2J"\xff!'))
        self.assertEqual(self.facts(path)["architecture"], '\\x1b[2J"\\xff!')
        self.assertIn('\\x1b[2J"\\xff!', self.ftally(path).out)
