"""A digit that is wrong in the time of one line of text."""
import itertools
import re

from support import Case
from tracegen import IDLE, MS, S, US, Task, Trace
from tracegen.text import as_text

BLOCK = 256 << 10


def scene(runs, cpus, pause_at=None):
    """Each CPU's task runs RUNS times for 313 us. Before the run PAUSE_AT, nothing happens for 63 s."""
    trace = Trace()
    for run, cpu in itertools.product(range(runs), range(cpus)):
        time = 29 * S + (455_017 + 1009 * run + 101 * cpu) * US + 63 * S * (pause_at is not None and run >= pause_at)
        task = Task(300 + cpu, "motor", 19)
        trace.switch(time, IDLE, task, cpu, state="R")
        trace.switch(time + 313 * US, task, IDLE, cpu)
    count = len(trace.records)
    return [f"# entries-in-buffer/entries-written: {count}/{count}\n", *as_text(trace).splitlines(keepends=True)[1:]]


def changed(lines, number, change):
    """CHANGE gets the digits of that line's time, such as "29.455017"."""
    line = re.sub(r"\d+\.\d{6}", lambda found: change(found[0]), lines[number])
    return [*lines[:number], line, *lines[number + 1:]]


def digit(place, step):
    return lambda time: time[:place] + str(int(time[place]) + step) + time[place + 1:]


class GarbledTimes(Case):
    def read(self, lines, status, *options):
        """The window's length, the time lost, the runtime, and the warnings."""
        path = self.write("t.txt", "".join(lines))
        done = self.ftally("rt", path, "--total", "--by", "none", "--values", "runtime", *options, status=status)
        return (*map(int, done.out.splitlines()[1].split(",")[1:]), done.err)

    def restored(self, lines, number, change, runs, cpus, *options):
        *found, said = self.read(changed(lines, number, change), 3, *options)
        self.assertEqual(found, [(1009 * (runs - 1) + 101 * (cpus - 1) + 313) * US, 0, runs * cpus * 313 * US])
        self.assertIn(f"first on line {number + 1};", said)

    def test_any_digit_in_either_direction(self):
        for cpus, place, step in itertools.product((1, 3), (0, 1, 3, 4), (-2, 2)):
            lines = scene(20, cpus)
            last = len(lines) - 1
            for number in 2, 15, 16, last - 1, 1 if step > 0 else last:
                if (place, step) != (1, 2):
                    with self.subTest(cpus=cpus, place=place, step=step, number=number):
                        self.restored(lines, number, digit(place, step), 20, cpus)

    def test_two_digits_swapped(self):
        self.restored(scene(20, 1), 16, lambda time: "92" + time[2:], 20, 1)

    def test_where_the_text_is_cut_into_blocks(self):
        lines = scene(3000, 1)
        edge = next(number for number, end in enumerate(itertools.accumulate(map(len, lines))) if end > BLOCK)
        for number, step, jobs in itertools.product(range(edge - 1, edge + 3), (-1, 6), (1, 3)):
            with self.subTest(number=number, step=step, jobs=jobs):
                self.restored(lines, number, digit(0, step), 3000, 1, "-j", jobs)

    def test_a_time_that_nothing_explains_is_a_lost_event(self):
        # Line 16 ends the eighth run, so from its start to the ninth nothing is known.
        *found, said = self.read(changed(scene(20, 1), 16, lambda time: "7777.777777"), 3)
        self.assertEqual(found, [(19 * 1009 + 313) * US, 1009 * US, 19 * 313 * US])
        self.assertIn("counts as lost", said)

    def test_a_true_pause_stays(self):
        for cpus, pause_at in itertools.product((1, 3), (1, 10, 19)):
            self.assertEqual(self.read(scene(20, cpus, pause_at), 0, "--strict"),
                             (63 * S + (19 * 1009 + 101 * (cpus - 1) + 313) * US, 0, 20 * cpus * 313 * US, ""))

    def test_a_late_last_line_may_be_a_pause_and_is_named(self):
        *found, said = self.read(changed(scene(20, 1), 40, digit(0, 6)), 0)
        self.assertEqual(found[2], 60 * S + 20 * 313 * US)
        self.assertIn("line 41 lies whole seconds away", said)

    def test_a_line_that_another_cpu_printed_late_is_sorted(self):
        """trace_pipe has no header, and can print a CPU's event after later ones of another."""
        lines = scene(20, 1)[1:]
        lines.insert(30, lines[3].replace("[000]", "[001]").partition("sched_switch")[0] + "tick: x\n")
        self.assertEqual(self.read(lines, 0, "--strict"), (19 * MS + (19 * 9 + 313) * US, 0, 20 * 313 * US, ""))
