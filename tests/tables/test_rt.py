"""rt: runs, their priorities and classes, and the time that nothing explains."""
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from tracegen import IDLE, MS, Task

STOPPER = Task(17, "migration/1", 0)


class Rt(TableCase):
    command = "rt"

    def runs(self, start, end, task, cpu=0, leaves_as=None):
        self.trace.switch(start, IDLE, task, cpu)
        self.trace.switch(end, leaves_as or task, IDLE, cpu)


class Runs(Rt):
    def test_a_run_over_four_buckets(self):
        self.window(10_000 * MS, 10_350 * MS)
        self.runs(10_050 * MS, 10_350 * MS, MOTOR)
        self.assertEqual(self.ftally().out,
                         "start_ns,length_ns,lost_ns,cpu,class,prio,pid,comm,runtime_ns,runs,runtime_max_ns,"
                         "unknown_ns\n"
                         "10000000000,100000000,0,0,rt,80,301,motor,50000000,0,,0\n"
                         "10100000000,100000000,0,0,rt,80,301,motor,100000000,0,,0\n"
                         "10200000000,100000000,0,0,rt,80,301,motor,100000000,0,,0\n"
                         "10300000000,50000000,0,0,rt,80,301,motor,50000000,1,300000000,0\n")

    def test_the_runs_before_the_first_switch_and_after_the_last(self):
        self.window(100, 1000, cpu=1)
        self.trace.switch(400, MOTOR, AUDIO)
        self.assertEqual(self.total("cpu,comm", "runtime,runs,unknown"),
                         {(0, "motor"): (300, 1, 0), (0, "audio"): (600, 1, 0), (1, None): (0, 0, 900)})

    def test_comm_is_the_name_at_the_end(self):
        self.runs(100, 200, MOTOR, leaves_as=MOTOR._replace(comm="renamed"))
        self.assertEqual(self.total("comm", "runtime"), {"renamed": 100})

    def test_classes_and_priorities(self):
        tasks = [Task(1, "a", 98), Task(2, "b", 0), Task(3, "c", -1), STOPPER, Task(5, "migration/x", 0),
                 Task(6, "d", 100)]
        for start, task in enumerate(tasks, 1):
            self.runs(100 * start, 100 * start + 10, task)
        shown = {(1, "rt", 1): 10, (2, "rt", 99): 10, (3, "deadline", None): 10, (17, "stop", 99): 10,
                 (5, "rt", 99): 10}
        self.assertEqual(self.total("pid,class,prio", "runtime"), shown)
        self.assertEqual(self.total("pid,class,prio", "runtime", "--all"),
                         {**shown, (6, "normal", None): 10, (0, "idle", None): 450})

    def test_a_trace_with_no_real_time_task_gives_only_the_header(self):
        self.runs(100, 200, WRITER)
        self.assertEqual(self.table(), [])


class Priorities(Rt):
    def test_inheritance_cuts_a_run_from_any_cpu(self):
        self.runs(100, 1000, WRITER)
        self.trace.setprio(200, WRITER, 120, 49, cpu=1)
        self.trace.setprio(250, WRITER, 49, 19, cpu=1)
        self.trace.setprio(400, WRITER, 19, 120)
        self.assertEqual(self.total("class,prio", "runtime,runs,runtime_max", "--all", "--where", "pid=401"),
                         {("normal", None): (700, 2, 600), ("boosted", 50): (50, 1, 50),
                          ("boosted", 80): (150, 1, 150)})

    def test_a_boost_lasts_across_runs(self):
        self.trace.setprio(50, WRITER, 120, -1)
        self.runs(100, 130, WRITER._replace(prio=-1))
        self.runs(200, 240, WRITER._replace(prio=-1))
        self.trace.setprio(300, WRITER, -1, 120)
        self.runs(400, 405, WRITER._replace(prio=9))
        self.assertEqual(self.total("class,prio", "runtime"), {("boosted", None): 70, ("rt", 90): 5})

    def test_a_real_time_task_that_inherits_stays_rt(self):
        self.runs(100, 200, AUDIO, leaves_as=AUDIO._replace(prio=19))
        self.trace.setprio(130, AUDIO, 49, 19)
        self.assertEqual(self.total("class,prio", "runtime"), {("rt", 50): 30, ("rt", 80): 70})

    def test_an_undated_change_counts_under_the_higher_priority(self):
        self.runs(100, 130, WRITER, leaves_as=WRITER._replace(prio=29))
        self.runs(200, 250, MOTOR, leaves_as=MOTOR._replace(prio=120))
        self.assertEqual(self.total("pid,class,prio", "runtime"), {(401, "rt", 70): 30, (301, "rt", 80): 50})

    def test_an_undated_change_concerns_only_the_last_piece(self):
        self.runs(100, 200, AUDIO, leaves_as=AUDIO._replace(prio=4))
        self.trace.setprio(160, AUDIO, 49, 19)
        self.assertEqual(self.total("prio", "runtime"), {50: 60, 95: 40})


class Unknown(Rt):
    def test_two_switches_that_name_different_tasks(self):
        self.runs(100, 170, MOTOR, leaves_as=AUDIO)
        self.assertEqual(self.table("--total"), [(100, 70, 0, 0, None, None, None, None, 0, 0, None, 70)])

    def test_a_gap_ends_one_run_and_starts_another(self):
        self.trace.switch(100, IDLE, MOTOR)
        self.gap(200, 500)
        self.trace.switch(530, AUDIO, IDLE)
        self.assertEqual(self.total("comm", "runtime,runs,unknown"),
                         {"motor": (100, 1, 0), "audio": (30, 1, 0), None: (0, 0, 300)})

    def test_a_gap_on_another_cpu_costs_this_one_nothing(self):
        self.runs(100, 900, MOTOR)
        self.gap(200, 500, cpu=1)
        self.assertEqual(self.total("cpu", "runtime,unknown"), {0: (800, 0), 1: (0, 800)})

    def test_no_switch_between_two_gaps(self):
        self.trace.switch(100, IDLE, MOTOR)
        self.gap(200, 300)
        self.gap(400, 500)
        self.trace.switch(600, MOTOR, IDLE)
        self.assertEqual(self.total("cpu", "runtime,unknown"), {0: (200, 300)})

    def test_a_cpu_that_went_offline(self):
        self.runs(100, 120, STOPPER)
        self.trace.switch(200, IDLE, STOPPER)
        self.trace.tick(900)
        self.assertEqual(self.total("class", "runtime,unknown"), {"stop": (20, 0), None: (0, 700)})

    def test_only_a_filter_on_cpu_removes_it(self):
        self.runs(100, 200, MOTOR)
        self.trace.tick(150, cpu=2)
        for option, text in ("--where", "comm=nobody"), ("--where", "prio=1-5"), ("--longer-than", "1s"):
            self.assertEqual(self.total("cpu", "runtime,unknown", option, text), {2: (0, 100)})
        self.assertEqual(self.total("cpu", "runtime,unknown", "--where", "cpu=0"), {0: (100, 0)})

    def test_a_cpu_that_logged_nothing_has_no_row(self):
        self.trace.cpus = 8
        self.runs(100, 200, MOTOR, cpu=5)
        self.assertEqual(self.total("cpu", "runtime,unknown", "--all"), {5: (100, 0)})


class ByFrequency(Rt):
    def test_a_change_of_frequency_splits_the_time_and_not_the_run(self):
        self.runs(100, 1000, MOTOR)
        self.trace.frequency(200, 0, 408000)
        self.trace.frequency(500, 0, 816000)
        self.trace.frequency(600, 1, 999000, on=0)
        self.assertEqual(self.total("comm,freq_khz", "runtime,runs,runtime_max"), {
            ("motor", None): (100, 0, None), ("motor", 408000): (300, 0, None), ("motor", 816000): (500, 1, 900)})
        self.assertEqual(self.total("comm", "runtime", "--where", "freq_khz=408000"), {"motor": 300})
        self.assertEqual(self.total("freq_khz", "runtime", "--initial-freq", "0=816000"), {408000: 300, 816000: 600})

    def test_longer_than_judges_the_whole_run(self):
        self.runs(100, 1000, MOTOR)
        self.runs(1100, 1200, MOTOR)
        self.trace.frequency(100, 0, 408000)
        self.trace.frequency(950, 0, 816000)
        self.assertEqual(self.total("freq_khz", "runtime", "--longer-than", "500ns"), {408000: 850, 816000: 50})

    def test_frequency_and_priority_change_in_one_run(self):
        self.runs(100, 1000, WRITER, leaves_as=WRITER._replace(prio=19))
        self.trace.frequency(100, 0, 408000)
        self.trace.setprio(300, WRITER, 120, 19)
        self.trace.frequency(500, 0, 816000)
        self.assertEqual(self.total("class,freq_khz", "runtime", "--all"),
                         {("normal", 408000): 200, ("boosted", 408000): 200, ("boosted", 816000): 500})
