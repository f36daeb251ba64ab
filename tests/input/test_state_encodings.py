"""prev_state as Linux 4.14 to 4.19.8 logged it, in each format."""
from containers import tracefs_files
from perfgen import Perf
from support import Case
from tracegen import IDLE, MS, Task, Trace
from tracegen.text import as_text

WORKER, RESCUER, APP, JOB = Task(9, "kworker/0:1"), Task(12, "kblockd"), Task(500, "app"), Task(600, "job")
ORDER = "RSDTtXZPI"
ENCODINGS = {
    "usual": {"R+": 0x100, **{letter: 1 << index >> 1 for index, letter in enumerate(ORDER)}},
    "index": {"R+": 0x1000, **{letter: index for index, letter in enumerate(ORDER)}},
    "shifted": {"R+": 0x100, **{letter: 1 << index for index, letter in enumerate(ORDER)}},
}
# In ms: a wakeup, or a switch with the state of the task that leaves.
SCENE = [(10, WORKER), (11, IDLE, "R", WORKER), (12, APP), (13, WORKER, "R+", APP), (16, APP, "D", WORKER),
         (17, RESCUER), (18, WORKER, "I", RESCUER), (19, JOB), (20, RESCUER, "I", JOB), (23, APP), (24, JOB, "R", APP),
         (26, APP, "T", JOB), (30, JOB, "t", IDLE), (35, JOB), (36, IDLE, "R", JOB), (37, APP), (38, JOB, "Z", APP),
         (40, APP, "S", IDLE), (50, RESCUER), (51, IDLE, "R", RESCUER), (52, RESCUER, "I", IDLE), (60, APP)]
# Summed by hand from the scene. The worker is preempted for 3 ms, and sleeps from 18 ms to the end.
EXPECTED = {("kworker/0:1", "sleeping"): 42, ("kblockd", "sleeping"): 30 + 8, ("app", "blocked"): 7,
            ("app", "stopped"): 11, ("app", "sleeping"): 20, ("job", "stopped"): 5}


def play(encoding, switch, wake, scene=SCENE):
    running = IDLE
    for time, task, *rest in scene:
        if rest:
            switch(time * MS, task, running := rest[1], state=ENCODINGS[encoding][rest[0]])
        else:
            wake(time * MS, task, by=running)


class StateEncodings(Case):
    def asleep(self, path):
        rows = self.rows("states", path, "--total", "--by", "comm,state", "--values", "time")
        return {(row["comm"], row["state"]): row["time_ns"] / MS for row in rows
                if row["state"] in ("sleeping", "blocked", "stopped")}

    def trace(self, encoding, release=None, scene=SCENE):
        trace = Trace(cpus=1, release=release)
        play(encoding, trace.switch, trace.wake, scene)
        return trace

    def test_the_switches_overrule_the_release(self):
        for encoding in ENCODINGS:
            for release in "4.14.40", "4.14.200", "4.18.0-80.el8":
                for how in {}, dict(order="big", long_size=4):
                    with self.subTest(encoding=encoding, release=release, **how):
                        path = self.trace(encoding, release).save(self.tmp / "t.dat", **how)
                        self.assertEqual(self.asleep(path), EXPECTED)

    def test_a_copy_of_tracefs(self):
        for encoding in ENCODINGS:
            for name, content in tracefs_files(self.trace(encoding)).items():
                self.write(f"{encoding}/{name}", content)
            self.assertEqual(self.asleep(self.tmp / encoding), EXPECTED, encoding)

    def test_perf_data(self):
        for encoding in ENCODINGS:
            perf = Perf(cpus=1)
            perf.trace.kernel_release = "4.14.70"
            play(encoding, perf.switch, lambda *arguments, **by: perf.tracepoint("wake", *arguments, **by))
            self.assertEqual(self.asleep(self.write("perf.data", perf.encode())), EXPECTED, encoding)

    def test_text(self):
        for encoding in ENCODINGS:
            for style in "kernel", "report", "raw", "perf":
                with self.subTest(encoding=encoding, style=style):
                    self.assertEqual(self.asleep(self.write("t.txt", as_text(self.trace(encoding), style))), EXPECTED)

    def test_a_cpu_that_never_idles(self):
        scene = [(10, JOB, "S", APP), (12, JOB), (13, APP, "R", JOB), (15, JOB, "S", APP), (19, JOB)]
        for encoding in ENCODINGS:
            path = self.write("t.txt", as_text(self.trace(encoding, scene=scene)))
            self.assertEqual(self.asleep(path), {("job", "sleeping"): 2 + 4}, encoding)

    def test_the_release_decides_where_the_switches_cannot(self):
        scene = [(10, APP, "D", JOB), (17, APP)]
        for release, state in ("4.19.8", "blocked"), ("4.19.9", "stopped"), ("4.14.63", "stopped"):
            path = self.trace("shifted", release, scene).save(self.tmp / "t.dat")
            self.assertEqual(self.asleep(path), {("app", state): 7}, release)
