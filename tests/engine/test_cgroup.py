"""The key cgroup, which every table with the key pid has."""
import re

import perfgen
from support import FIXTURES, Case, tables
from tablecase import TableCase
from tracegen import IDLE, Task

MAIN, WORKER, CHILD, MANAGER = Task(100, "main"), Task(101, "worker"), Task(102, "child"), Task(1, "init")
THREAD, PROCESS, INTO_CGROUP = 0x3D0F00, 0x1200000, 1 << 33
OPTION_VERSION = 9
EVENTS = {"task/task_newtask": "pid_t pid; char comm[16]; unsigned long clone_flags",
          "cgroup/cgroup_attach_task": "int dst_root; int pid; char dst_path[1024]",
          "cgroup/cgroup_notify_populated": "int root; char path[32]; int val"}


class CgroupCase(TableCase):
    command = "rt"

    def runtimes(self, *args, by="cgroup", values="runtime"):
        return self.total(by, values, "--all", "--where", "pid!=0", *args)


class Recorded(CgroupCase):
    """As ftally-record writes them. MAIN and WORKER are one process, which starts in /a."""

    def setUp(self):
        super().setUp()
        for name, fields in EVENTS.items():
            self.trace.define(name, fields)
        self.lists()

    def lists(self, start="/\n1\n/a\n100\n101\n", end=""):
        texts = ["ftally-record 9.0", "saved_tgids", "1 1\n100 100\n101 100\n", "cgroups_at_start", start,
                 "cgroups_at_end", end, ""]
        self.trace.options = [(OPTION_VERSION, "\0".join(texts).encode())]

    def probe(self):
        for edge in "begin", "end":
            self.trace.define(f"ftally/thread_move_{edge}", "unsigned long __probe_ip")

    def run_for(self, task, start, end, cpu=0):
        self.trace.switch(start, IDLE, task, cpu)
        self.trace.switch(end, task, IDLE, cpu)

    def move(self, time, task, path, root=0, alone=False):
        self.trace.event(time, "cgroup_attach_task", MANAGER, 3, dst_root=root, pid=task.pid, dst_path=path)
        if alone:
            self.trace.event(time - 1, "thread_move_begin", MANAGER, 3)
            self.trace.event(time + 1, "thread_move_end", MANAGER, 3)

    def create(self, time, parent, child, flags):
        self.trace.event(time, "task_newtask", parent, 3, pid=child.pid, comm=parent.comm, clone_flags=flags)
        self.trace.fork(time + 1, parent, child, cpu=3)

    def fill(self, time, task, *paths):
        for path in paths:
            self.trace.event(time, "cgroup_notify_populated", task, 3, root=0, path=path, val=1)

    def both_run(self):
        self.run_for(MAIN, 100, 200)
        self.run_for(WORKER, 100, 200, cpu=1)

    def test_a_run_is_cut_at_each_move_and_counts_once(self):
        self.run_for(WORKER, 100, 200)
        self.move(110, WORKER, "/b")
        self.move(170, WORKER, "/a")
        self.assertEqual(self.runtimes(values="runtime,runs,runtime_max"), {"/a": (40, 0, None), "/b": (60, 1, 100)})
        self.assertEqual(self.runtimes("--where", "cgroup=/b", by="pid"), {101: 60})
        self.assertEqual(self.ftally("--all", "--by", "cgroup").err, "")

    def test_a_run_is_cut_at_moves_and_frequencies_alike(self):
        self.run_for(WORKER, 100, 200)
        for time, khz in (90, 500), (110, 900), (130, 500), (160, 900), (165, 500):
            self.trace.frequency(time, 0, khz)
        self.move(140, WORKER, "/b")
        self.assertEqual(self.runtimes(by="cgroup,freq_khz"),
                         {("/a", 500): 20, ("/a", 900): 20, ("/b", 500): 55, ("/b", 900): 5})

    def test_a_stay_is_cut(self):
        self.command = "states"
        self.run_for(WORKER, 100, 200)
        self.move(230, WORKER, "/b")
        self.trace.wake(300, WORKER)
        self.run_for(WORKER, 305, 320)
        self.assertEqual(self.total("state,cgroup", "time", "--where", "pid=101"), {
            ("running", "/a"): 100, ("sleeping", "/a"): 30, ("sleeping", "/b"): 70, ("woken", "/b"): 5,
            ("running", "/b"): 15})

    def test_other_stretches_have_the_cgroup_of_their_start(self):
        self.command = None
        self.trace.switch(50, WORKER, IDLE)
        self.trace.wake(100, WORKER)
        self.move(110, WORKER, "/b")
        self.run_for(WORKER, 120, 400)
        self.trace.marker(130, WORKER, "B|100|step")
        self.trace.contend(135, 165, WORKER, 0x1000, 32)
        self.trace.block(140, "issue", 8, 8, task=WORKER)
        self.move(150, WORKER, "/c")
        self.trace.lock(160, WORKER, wait=15)
        self.trace.unlock(167, WORKER)
        self.trace.marker(170, WORKER, "E|100")
        self.trace.block(190, "complete", 8, 8)
        for args, expected in [("wakeups latency --all", {"/a": 20}), ("spans span", {"/b": 40}),
                               ("contention wait", {"/b": 30}), ("io service", {"/b": 50}),
                               ("locks wait", {"/b": 15}), ("locks hold", {"/c": 7}),
                               ("counts count --where event=print", {"/b": 1, "/c": 1})]:
            table, value, *options = args.split()
            rows = self.table(table, "--total", "--by", "cgroup", "--values", value, *options)
            self.assertEqual(dict(row[3:] for row in rows), expected, args)

    def test_a_child_inherits_also_with_a_pid_that_was_used(self):
        self.create(10, MAIN, CHILD, PROCESS)
        self.run_for(CHILD, 20, 50)
        self.create(60, MANAGER, CHILD, PROCESS)
        self.run_for(CHILD, 70, 77)
        self.assertEqual(self.runtimes(), {"/a": 30, "/": 7})

    def test_with_the_probe_a_leader_takes_its_threads_along_or_goes_alone(self):
        self.probe()
        self.both_run()
        self.move(110, MAIN, "/b")
        self.move(130, MAIN, "/b/x", alone=True)
        self.move(170, MAIN, "/c")
        self.assertEqual(self.runtimes(by="pid,cgroup"), {
            (100, "/a"): 10, (100, "/b"): 20, (100, "/b/x"): 40, (100, "/c"): 30,
            (101, "/a"): 10, (101, "/b"): 60, (101, "/c"): 30})

    def test_without_the_probe_only_the_last_list_tells_where_the_other_threads_went(self):
        self.both_run()
        self.move(130, MAIN, "/b")
        for end, expected in [("", {"/a": 30, None: 70}), ("/b\n100\n101\n", {"/a": 30, "/b": 70}),
                              ("/a\n101\n/b\n100\n", {"/a": 100})]:
            self.lists(end=end)
            self.assertEqual(self.runtimes("--where", "pid=101"), expected)

    def test_the_probe_tells_nothing_if_its_event_may_be_lost(self):
        self.probe()
        self.gap(10, 20, cpu=3)
        self.create(30, MAIN, CHILD, THREAD)
        self.move(40, MAIN, "/b")
        self.run_for(CHILD, 100, 200)
        self.assertEqual(self.runtimes(), {None: 100})

    def test_a_clone_into_a_cgroup_does_not_inherit(self):
        self.create(10, MAIN, CHILD, PROCESS | INTO_CGROUP)
        self.run_for(CHILD, 20, 50)
        self.assertEqual(self.runtimes(), {None: 30})
        self.assert_warns("cgroup is empty where a thread may have changed it unseen", "--all", "--by", "cgroup")

    def test_the_last_list_tells_where_a_clone_and_its_dead_children_were(self):
        self.create(10, MAIN, CHILD, PROCESS | INTO_CGROUP)
        self.run_for(CHILD, 20, 50)
        self.create(60, CHILD, Task(103, "job"), PROCESS)
        self.trace.switch(70, IDLE, Task(103, "job"))
        self.trace.switch(77, Task(103, "job"), IDLE, state="X")
        self.lists(end="/service\n102\n/other\n103\n")
        self.assertEqual(self.runtimes(), {"/service": 37})

    def test_a_clone_is_in_the_cgroup_that_it_fills(self):
        self.fill(5, MANAGER, "/moved")
        self.move(6, WORKER, "/moved")
        self.fill(9, MANAGER, "/slice/service", "/slice")
        self.create(10, MANAGER, CHILD, PROCESS | INTO_CGROUP)
        self.create(12, MANAGER, Task(103, "job"), PROCESS)
        self.run_for(CHILD, 20, 50)
        self.run_for(Task(103, "job"), 60, 67)
        for self.encoding in {}, dict(long_size=4):
            self.assertEqual(self.runtimes(), {"/slice/service": 30, "/": 7})

    def test_a_thread_that_ends_up_elsewhere_is_unknown_since_its_last_move(self):
        self.run_for(WORKER, 100, 200)
        self.move(140, WORKER, "/b")
        self.lists(end="/c\n101\n")
        self.assertEqual(self.runtimes(), {"/a": 40, None: 60})

    def test_after_a_gap_only_a_thread_that_is_still_there_is_known(self):
        self.both_run()
        self.gap(149, 160, cpu=2)
        for end, expected in [("/a\n101\n", {"/a": 100}), ("/b\n101\n", {"/a": 50, None: 50}),
                              ("", {"/a": 50, None: 50})]:
            self.lists(end=end)
            self.assertEqual(self.runtimes("--where", "pid=101"), expected)

    def test_moves_in_cgroup_v1_and_cut_paths_give_no_path(self):
        self.run_for(WORKER, 100, 200)
        self.move(110, WORKER, "/top-app", root=3)
        self.move(170, WORKER, "/" + "x" * 1022)
        self.assertEqual(self.runtimes(), {"/a": 70, None: 30})

    def test_a_garbled_list_puts_no_thread_under_an_earlier_path(self):
        self.both_run()
        self.lists(start="7\n/a\n100\n99999999999\n0\n?b\n101")
        self.assertEqual(self.runtimes(by="pid,cgroup"), {(100, "/a"): 100, (101, None): 100})

    def test_a_path_stays_text(self):
        self.run_for(WORKER, 100, 200)
        self.lists(start='/a, "b"=1\n101\n')
        self.assertEqual(self.runtimes(), {'/a, "b"=1': 100})


class Others(CgroupCase):
    def test_a_recording_that_does_not_tell_gets_a_warning(self):
        self.trace.switch(100, IDLE, MAIN)
        self.trace.switch(200, MAIN, IDLE)
        self.assertEqual(self.runtimes(), {None: 100})
        self.assert_warns("cgroup is empty: .*ftally-record.*--all-cgroups", "--all", "--by", "cgroup")

    def test_text_tells_it_from_a_move_on(self):
        self.command = "counts"
        move = "cgroup_attach_task: dst_root=0 dst_id=9 dst_level=1 dst_path={} pid={} comm=main"
        tick = "softirq_raise: vec=1"
        lines = [(100, 100, tick), (1, 1, move.format("/my app", 100)), (1, 1, move.format("/b", 201)),
                 (100, 100, tick), (201, 200, tick), (1, 1, move.format("/c", 200)), (201, 200, tick), (100, 100, tick)]
        text = "".join(f"  main-{pid} ({tgid:>7}) [000] .....  17.00000{n}: {body}\n"
                       for n, (pid, tgid, body) in enumerate(lines))
        self.assertEqual(self.total("pid,cgroup", "count", "--where", "pid>1", self.write("text", text)),
                         {(100, None): 1, (100, "/my app"): 2, (201, "/b"): 1, (201, None): 1})

    def test_it_is_wherever_pid_is(self):
        self.command = None
        for table in tables():
            keys = self.ftally(table, "--help").out.split("\nValues")[0]
            self.assertEqual("\n  cgroup " in keys, "\n  pid " in keys, table)


class Perf(CgroupCase):
    def setUp(self):
        super().setUp()
        self.perf = perfgen.Perf(fields=perfgen.USUAL | perfgen.WEIGHT | perfgen.CGROUP | perfgen.CODE_PAGE_SIZE)

    def runs(self, *ids):
        """WORKER runs for 10 ns in every 100, and is in the next of IDS at the end of each run."""
        for number, id in enumerate(ids, 1):
            self.perf.cgroups[WORKER.pid] = id
            self.perf.switch(100 * number, IDLE, WORKER)
            self.perf.switch(100 * number + 10, WORKER, IDLE)

    def file(self, **encoding):
        for id, path in (1, "/"), (7, "/a"), (8, "/b"):
            self.perf.cgroup(id, path)
        return self.write("perf.data", self.perf.encode(**encoding))

    def test_the_time_between_two_samples_that_differ_is_unknown(self):
        self.runs(7, 7, 7, 8, 8)
        for encoding in perfgen.ENCODINGS:
            self.assertEqual(self.runtimes(self.file(**encoding)), {"/a": 30, None: 10, "/b": 10})

    def test_each_sample_counts_under_its_own(self):
        self.command = "counts"
        self.runs(7, 8, 7, 99, 7)
        self.assertEqual(self.total("cgroup", "count", "--where", "pid=101", self.file()), {"/a": 3, "/b": 1, None: 1})

    def test_a_cgroup_that_has_no_name_is_not_the_one_before(self):
        self.runs(7, 7, 99, 99)
        self.assertEqual(self.runtimes(self.file()), {"/a": 20, None: 20})

    def test_a_recorded_move_dates_the_change(self):
        self.perf.trace.define("cgroup/cgroup_attach_task", EVENTS["cgroup/cgroup_attach_task"])
        self.runs(7)
        self.perf.switch(200, IDLE, WORKER)
        self.perf.cgroups[WORKER.pid] = 8
        self.perf.tracepoint("event", 203, "cgroup_attach_task", WORKER, dst_root=0, pid=WORKER.pid, dst_path="/b")
        self.perf.switch(210, WORKER, IDLE)
        self.assertEqual(self.runtimes(self.file()), {"/a": 13, "/b": 7})


class Kernel(Case):
    def test_runtime_is_what_the_kernel_charged_each_cgroup(self):
        charged = {}
        for when, used, path in re.findall(r"^(before|after) usage_usec (\d+) (.*)$",
                                           (FIXTURES / "cgroups/moves.txt").read_text(), re.M):
            charged[path] = charged.get(path, 0) + int(used) * (1000 if when == "after" else -1000)
        charged["/pool"] -= charged["/pool/x"] + charged["/pool/y"]
        rows = self.rows("rt", FIXTURES / "cgroups/moves.dat", "--all", "--total", "--by", "cgroup")
        runtimes = {row["cgroup"]: row["runtime_ns"] for row in rows}
        self.assertEqual(set(runtimes) - {None, "/"}, set(charged))
        for path, time in charged.items():
            self.assertAlmostEqual(runtimes[path], time, delta=time / 50, msg=path)
