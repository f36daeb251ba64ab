"""What a recording stores beside its events: each task's process, and the board's energy model."""
from containers import ContainerCase, steady, tracefs_files
from perfgen import ENCODINGS, Perf
from stored_facts import energy_model, tgids
from tracegen import IDLE, MS, Task

MODEL = ("/sys/kernel/debug/energy_model/cpu0/ps:408000/power:27769\n"
         "/sys/kernel/debug/energy_model/cpu0/cpus:0-1\n")
SAVED_TGIDS = "100 100\n101 100\njunk\n102\n99999999999 5\n103 0\n104 7"
SAVED = {100: 100, 101: 100, 104: 7}
OPTION_VERSION = 9


def line(pid, tgid, comm="worker"):
    return f"{comm:>16}-{pid:<7} ({tgid:>7}) [000] d....    17.570582: softirq_raise: vec=1 [action=TIMER]\n"


class Binary(ContainerCase):
    def test_trace_dat(self):
        trace = steady()
        self.assertEqual((tgids(self.trace(trace.encode())), energy_model(self.trace(trace.encode()))), ({}, ""))
        texts = ["ftally-record 9.0", "saved_tgids", SAVED_TGIDS, "from_the_future", "x", "energy_model", MODEL, "cut"]
        trace.options = [(OPTION_VERSION, "\0".join(texts).encode())]
        for version in 6, 7:
            path = self.trace(trace.encode(version=version))
            self.assertEqual((tgids(path), energy_model(path)), (SAVED, MODEL))

    def test_a_copy_of_tracefs(self):
        path = self.trace({**tracefs_files(steady()), "saved_tgids": SAVED_TGIDS.replace("\n", "\r\n").encode(),
                           "energy_model": MODEL.encode()})
        self.assertEqual((tgids(path), energy_model(path)), (SAVED, MODEL))

    def test_perf_data_tells_it_in_samples_names_and_forks(self):
        perf = Perf()
        perf.switch(10 * MS, Task(301, "sampled"), IDLE)
        perf.comm(11 * MS, Task(302, "named"))
        perf.fork(12 * MS, Task(303, "parent"), Task(304, "child"))
        for encoding in ENCODINGS:
            with self.subTest(encoding):
                # The generator puts every task in process 1.
                self.assertEqual(tgids(self.trace(perf.encode(**encoding))), {301: 1, 302: 1, 304: 1})


class Text(ContainerCase):
    def test_the_tgid_column(self):
        text = (line(5, "-------") * 2 + line(5, 4) + line(6, "-------") + line(0, "-------", "<idle>") +
                line(7, 7, "a (12) [1] b") + line(8, 4) + line(8, 8))
        # 8 is the pid of two tasks in different processes, so nothing is claimed for it.
        self.assertEqual(tgids(self.trace(text.encode())), {5: 4, 7: 7, 8: -1})

    def test_a_task_whose_first_line_comes_late_is_known_from_the_start(self):
        self.assertEqual(tgids(self.trace((line(5, "-------") * 50000 + line(9, 4)).encode())), {9: 4})

    def test_perf_script_with_both_ids(self):
        text = "".join(f"{'worker':>16} {ids} [000]   230.493400384: irq:softirq_raise: vec=1 [action=TIMER]\n"
                       for ids in ("  570/572  ", "  573"))
        self.assertEqual(tgids(self.trace(text.encode())), {572: 570})

    def test_the_comments_that_capture_sh_adds(self):
        header = "# tracer: nop\n#\n# os release : 6.1.0-9\n# arch : armv7l\n# trace_clock : mono\n"
        header += "".join(f"# {row}\n" for row in MODEL.splitlines())
        for line_end in "\n", "\r\n":
            path = self.trace((header + line(5, 4)).replace("\n", line_end).encode())
            self.assertEqual(energy_model(path), MODEL)
            done = self.ftally("info", path)
            self.assertEqual(done.err, "")
            for fact in "6.1.0-9", "armv7l", "mono":
                self.assertIn(fact, done.out)
