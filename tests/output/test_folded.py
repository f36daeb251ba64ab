"""--format folded, for flame graphs."""
from stack_scene import StackScene
from support import Case
from tracegen import Task

PLAIN, AWKWARD = Task(7, "audio mix"), Task(8, "a;b\x1b")


class Folded(Case):
    def setUp(self):
        super().setUp()
        scene = StackScene()
        for task, wait in ((PLAIN, 1000), (PLAIN, 2000), (AWKWARD, 500)):
            scene.lock(task, wait)
            scene.stack(task, "inner", "outer")
        scene.lock(PLAIN, 40)
        self.path = self.write("trace.dat", scene.dat())

    def folded(self, *options):
        return self.ftally("locks", "--format", "folded", *options, "trace.dat", cwd=self.tmp).out.splitlines()

    def test_the_keys_in_order_and_a_stack_as_its_frames(self):
        self.assertEqual(self.folded("--total", "--by", "comm,stack,pid"),
                         ["audio mix;outer;inner;7 3000", r"a\x3bb\x1b;outer;inner;8 500", "audio mix;[unknown];7 40"])

    def test_the_value(self):
        self.assertEqual(self.folded("--by", "stack", "--values", "waits"), ["outer;inner 3", "[unknown] 1"])
        self.assertEqual(self.folded("--by", "none", "--unit", "us"), ["all 3.540"])
        self.assertEqual(self.folded("--values", "hold"), [])

    def test_a_last_frame_that_ends_in_a_number_is_no_second_count(self):
        scene = StackScene()
        for pid, name in enumerate(["Worker 3", "load 0.5", "x 1.", "v 1.2.3", "cpu3", "a 2b", "7"], 1):
            scene.lock(Task(pid, name), 100 - pid)
        self.write("trace.dat", scene.dat())
        self.assertCountEqual(self.folded("--by", "comm"), [r"Worker\x203 99", r"load\x200.5 98", r"x\x201. 97",
                                                            "v 1.2.3 96", "cpu3 95", "a 2b 94", "7 93"])
        self.assertIn("Worker 3;1 99", self.folded("--by", "comm,pid"))

    def test_the_trace_is_the_outermost_frame(self):
        self.assertEqual(self.folded("--by", "trace,tree"), ["trace.dat;subvol 3540"])

    def test_what_it_cannot_show(self):
        for options in (["--wide"], ["--worst", "3"], ["--histogram", "wait"], ["--classic"],
                        ["--values", "wait,hold"]):
            self.refused("locks", "--format", "folded", *options, self.path, saying=["folded", options[0]])
