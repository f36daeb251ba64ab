"""The key tgid, which every table with the key pid has."""
from support import tables
from tablecase import TableCase
from tracegen import MS, Task

MAIN, WORKER, CHILD, STRANGER = Task(100, "main"), Task(101, "worker"), Task(102, "child"), Task(200, "stranger")
THREAD, PROCESS = 0x3D0F00, 0x1200000


class Tgid(TableCase):
    command = "locks"

    def setUp(self):
        super().setUp()
        self.trace.define("task/task_newtask", "pid_t pid; char comm[16]; unsigned long clone_flags")
        self.trace.define("sched/sched_process_exec", "pid_t pid; pid_t old_pid")

    def create(self, time, parent, child, flags):
        self.trace.event(time, "task_newtask", parent, pid=child.pid, comm=parent.comm, clone_flags=flags)
        self.trace.fork(time + 1, parent, child)

    def family(self):
        self.trace.event(1 * MS, "sched_process_exec", MAIN, pid=MAIN.pid, old_pid=MAIN.pid)
        self.create(2 * MS, MAIN, WORKER, THREAD)
        self.create(3 * MS, WORKER, CHILD, PROCESS)
        for index, task in enumerate((MAIN, WORKER, CHILD, STRANGER)):
            self.trace.lock((4 + index) * MS, task, wait=1 << index, block=task.pid)

    def test_it_is_learned_from_new_tasks_and_execs(self):
        self.family()
        self.assertEqual(self.total("tgid", "wait,acquires"), {100: (3, 2), 102: (4, 1), None: (8, 1)})

    def test_it_works_like_any_key(self):
        self.family()
        self.assertEqual(self.total("pid", "wait", "--where", "tgid=100"), {100: 1, 101: 2})
        self.assertEqual(self.total("pid", "wait", "--where", "tgid="), {200: 8})
        self.assertEqual([row[3] for row in self.table("--total", "--by", "tgid", "--sort", "tgid")], [None, 100, 102])
        self.assertEqual(self.header("--wide", "--by", "tgid"), "start_ns,length_ns,lost_ns,unknown,100,102")
        self.assertEqual([row[1:] for row in self.table("--worst", "2", "--by", "tgid")], [(8, None), (4, 102)])
        self.assertEqual(self.table("--histogram", "wait", "--by", "tgid", "--where", "tgid>100"), [(102, 4, 8, 1)])

    def test_a_pid_that_is_used_again(self):
        self.family()
        self.create(10 * MS, MAIN, CHILD, THREAD)
        self.trace.lock(11 * MS, CHILD, wait=16)
        self.trace.fork(12 * MS, STRANGER, WORKER)
        self.trace.lock(13 * MS, WORKER, wait=32)
        self.assertEqual(self.total("tgid", "wait"), {100: 19, 102: 4, None: 40})

    def test_an_exec_tells_it_back_to_the_threads_birth(self):
        self.trace.lock(1 * MS, MAIN, wait=1)
        self.trace.lock(2 * MS, CHILD, wait=2)
        self.create(3 * MS, MAIN, WORKER, THREAD)
        self.trace.lock(4 * MS, WORKER, wait=4)
        self.trace.fork(5 * MS, STRANGER, CHILD)
        self.trace.lock(6 * MS, CHILD, wait=8)
        for task in MAIN, CHILD:
            self.trace.event(7 * MS, "sched_process_exec", task, pid=task.pid, old_pid=task.pid)
        self.assertEqual(self.total("tgid", "wait"), {100: 5, 102: 8, None: 2})

    def test_text_tells_it_in_a_column_or_by_events(self):
        self.command = "counts"
        text = ("            main-100     (    100) [000] .....    17.000001: task_newtask: pid=101 comm=main "
                "clone_flags=3d0f00 oom_score_adj=0\n"
                "          worker-101     (-------) [000] .....    17.000002: softirq_raise: vec=1\n"
                "           other-201     (    200) [000] .....    17.000003: softirq_raise: vec=1\n"
                "          <idle>-0       (-------) [000] .....    17.000004: softirq_raise: vec=1\n")
        self.assertEqual(self.total("tgid", "count", self.write("text", text)), {100: 2, 200: 1, 0: 1})

    def test_a_recording_that_does_not_tell_gets_a_warning(self):
        self.trace.lock(1 * MS, MAIN, wait=1)
        self.assert_warns("tgid is empty", "--by", "tgid")

    def test_it_is_wherever_pid_is(self):
        self.command = None
        self.trace.tick(1 * MS)
        for table in tables():
            keys = self.ftally(table, "--help").out.split("\nValues")[0]
            self.assertEqual("\n  tgid " in keys, "\n  pid " in keys, table)
        self.assertIn("\n  tgid ", self.ftally("rt", "--help").out)
        self.refused("freq", "--by", "tgid", saying="no key 'tgid'")
