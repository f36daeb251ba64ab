"""irq: each handler's own time."""
import collections
import re

from realtime import HARD, RealTimeTrace
from support import FIXTURES
from tablecase import MOTOR, TableCase
from tracegen import ENCODINGS, IDLE, Task

KSOFTIRQD = Task(18, "ksoftirqd/0")
RECORDED = FIXTURES / "realtime"


class Irq(TableCase):
    command = "irq"

    def setUp(self):
        super().setUp()
        self.trace = RealTimeTrace()

    def handlers(self, *args):
        return self.total("name", "handler,calls,handler_max", *args)

    def test_a_nested_handler_is_not_the_outer_ones_time(self):
        self.trace.softirq(100, 1000)
        self.trace.irq(200, 500)
        self.trace.irq(300, 350, "gpio", 31)
        for self.encoding in ENCODINGS:
            with self.subTest(**self.encoding):
                self.assertEqual(self.handlers(), {"NET_RX": (600, 1, 600), "eth0": (250, 1, 250), "gpio": (50, 1, 50)})

    def test_names_that_end_alike_stay_apart(self):
        names = ["a", "aa", "x" * 15, "y" + "x" * 14, "x" * 16, "pci0-0000:00:1f.2-queue", "pci1-0000:00:1f.2-queue"]
        for step in range(2 * len(names)):
            self.trace.irq(1000 * step + 100, 1000 * step + 150, names[step % len(names)])
        for self.encoding in ENCODINGS:
            with self.subTest(**self.encoding):
                self.assertEqual(self.handlers(), dict.fromkeys(names, (100, 2, 50)))

    def test_own_time_falls_into_the_buckets_where_it_was_spent(self):
        self.trace.softirq(500, 3500)
        self.trace.irq(900, 3100)
        rows = self.rows("-I", "1us", "--where", "kind=soft")
        self.assertEqual([(row["start_ns"], row["handler_ns"], row["calls"]) for row in rows],
                         [(0, 400, 0), (3000, 400, 1)])

    def test_a_softirq_waits_while_its_thread_is_off_the_cpu(self):
        self.trace.softirq(100, 1000, task=KSOFTIRQD)
        self.trace.switch(200, KSOFTIRQD, MOTOR, state="R+")
        self.trace.irq(300, 400, task=MOTOR)
        self.trace.switch(900, MOTOR, KSOFTIRQD)
        self.assertEqual(self.handlers(), {"NET_RX": (200, 1, 200), "eth0": (100, 1, 100)})

    def test_without_switches_a_preempted_softirq_is_dropped(self):
        self.trace.softirq(100, 1000, task=KSOFTIRQD)
        self.trace.irq(300, 400, task=MOTOR)
        self.assertEqual(self.handlers(), {"eth0": (100, 1, 100)})
        self.assert_warns("1 softirq that lost the CPU")

    def test_an_ipi_counts_once_with_or_without_an_irq_handler(self):
        self.trace.irq(100, 200, "IPI", 2)
        self.trace.ipi(110, 190, "Function call interrupts")
        self.trace.ipi(300, 330, "Rescheduling interrupts")
        self.assertEqual(self.total("kind,name,irq", "handler,calls"), {
            ("hard", "Function call interrupts", 2): (100, 1), ("hard", "Rescheduling interrupts", None): (30, 1)})

    def test_x86_vectors_are_hard(self):
        self.trace.handler("local_timer", 100, 170, IDLE, 0, HARD, vector=236)
        self.assertEqual(self.total("kind,name", "handler"), {("hard", "local_timer"): 70})
        text = "".join(f"<idle>-0 [000] d.h1. 1.00000{time}: reschedule_{edge}: vector=253\n"
                       for time, edge in ((1, "entry"), (4, "exit")))
        self.assertEqual(self.total("kind,name", "handler", self.write("x86.txt", text)),
                         {("hard", "reschedule"): 3000})

    def test_a_missing_exit_does_not_lengthen_the_next_call(self):
        self.trace.irq(100, None)
        self.trace.irq(5000, 5100)
        self.trace.irq(6000, None)
        self.trace.switch(7000, IDLE, MOTOR)
        self.trace.irq(None, 9000, task=MOTOR)
        self.assertEqual(self.handlers(), {"eth0": (100, 1, 100)})
        self.assert_warns("2 calls with no exit, 1 exit with no entry")

    def test_a_gap_concerns_only_its_own_cpu(self):
        self.trace.irq(100, 900)
        self.trace.irq(100, 900, "uart", cpu=1)
        self.gap(200, 800)
        self.assertEqual(self.handlers(), {"uart": (800, 1, 800)})

    def test_a_suspend_is_no_handlers_time(self):
        self.trace.irq(100, 9000)
        self.trace.irq(9500, 9600)
        self.trace.suspend_step(200, "machine_suspend", True)
        self.trace.suspend_step(8000, "machine_suspend", False)
        self.assertEqual(self.handlers(), {"eth0": (100, 1, 100)})

    def test_counts_are_the_kernels(self):
        def counted(kind, when):
            lines = (RECORDED / f"periodic.{kind}.{when}").read_text().splitlines()[1:]
            return {(name.strip(), cpu): int(count) for name, _, rest in (line.partition(":") for line in lines)
                    for cpu, count in enumerate(re.findall(r"\d+", rest)[:4])}

        window = "--from", "marker:truth begin", "--to", "marker:truth end", RECORDED / "periodic.dat"
        ours = collections.Counter()
        for (kind, name, irq, cpu), calls in self.total("kind,name,irq,cpu", "calls", *window).items():
            # The kernel lists the interrupts 1 to 8 as IPI0 to IPI7.
            ours[name if kind == "soft" else f"IPI{irq - 1}" if irq <= 8 else str(irq), cpu] = calls
        self.assertGreater(ours["11", 1], 500)
        for kind in "interrupts", "softirqs":
            before = counted(kind, "begin")
            for key, count in counted(kind, "end").items():
                self.assertAlmostEqual(ours[key], count - before[key], delta=2, msg=key)

    def test_text_gives_the_same_calls(self):
        binary, text = (self.total("cpu,kind,name,irq", "calls", RECORDED / f"planted.{end}")
                        for end in ("dat", "txt.gz"))
        self.assertEqual(sum(binary.values()), 1751 + 387)
        self.assertEqual(text, binary)
