"""A begin whose end is missing must not take the end of a later operation."""
from tablecase import AUDIO, MOTOR, READER, WRITER, TableCase
from tracegen import IDLE

SPINNING, SLEEPING = 33, 32  # the flags of a wait for a mutex


class Wakeups(TableCase):
    command = "wakeups"

    def setUp(self):
        super().setUp()
        self.trace.switch(50, MOTOR, IDLE)

    def runs(self, time):
        self.trace.switch(time, IDLE, MOTOR)
        self.trace.switch(time + 10, MOTOR, IDLE)

    def test_a_later_wakeup_replaces_an_earlier_one(self):
        for name in "sched_waking", "sched_wakeup":
            self.trace.records[1:] = []
            self.trace.wake(100, MOTOR, name=name)
            self.trace.wake(5000, MOTOR, name=name)
            self.runs(5054)
            self.assertEqual(self.total("comm", "wakeups,latency"), {"motor": (1, 54)})
            self.assert_warns("1 wakeup whose switch-in is missing")

    def test_each_wakeup_starts_at_its_own_first_event(self):
        for time, names in ((100, ["sched_wakeup"]), (200, ["sched_waking", "sched_wakeup"]), (300, ["sched_waking"]),
                            (400, ["sched_wakeup"])):
            for step, name in enumerate(names):
                self.trace.wake(time + 3 * step, MOTOR, name=name)
            self.runs(time + 20)
        self.assertEqual(self.total("comm", "wakeups,latency_min,latency_max"), {"motor": (4, 20, 20)})
        self.assertEqual(self.ftally().err, "")

    def test_a_new_thread_does_not_inherit_a_wakeup(self):
        self.trace.wake(100, MOTOR)
        self.trace.fork(5000, AUDIO, MOTOR)
        self.runs(5010)
        self.assertEqual(self.table(), [])


class Io(TableCase):
    command = "io"

    def request(self, issued, done, sector=2048, sectors=8, rwbs="W", lands_at=None):
        self.trace.block(issued, "issue", sector, sectors, rwbs)
        if done:
            self.trace.block(done, "complete", lands_at or sector, sectors, rwbs)

    def by_operation(self):
        return self.total("op", "requests,bytes,service")

    def test_a_missing_completion_does_not_shift_later_requests(self):
        for rwbs, sectors, op in ("W", 8, "write"), ("FF", 0, "flush"):
            self.trace.records.clear()
            for issued, done in (50, 53), (100, None), (5000, 5002), (9000, 9001):
                self.request(issued, done, sectors=sectors, rwbs=rwbs)
            self.assertEqual(self.by_operation(), {op: (4, 4 * 512 * sectors, 3)})
            self.assert_warns("1 service time with no completion, 2 service times that may end with another")

    def test_it_costs_other_sizes_and_places_nothing(self):
        self.request(100, None)
        self.request(5000, 5002, sectors=16)
        self.request(6000, 6003, sector=4096)
        self.assertEqual(self.by_operation(), {"write": (3, 16384, 5)})

    def test_a_completion_larger_than_the_request_is_not_its_own(self):
        self.request(100, None)
        self.trace.block(5000, "complete", 2048, 16)
        self.assertEqual(self.by_operation(), {"write": (1, 4096, 0)})

    def test_zone_appends_pair_within_their_zone(self):
        zone = 2**17
        for rwbs in "NS", "ZAS":
            self.trace.records.clear()
            self.request(100, 101, 4 * zone, rwbs=rwbs)
            self.request(200, 290, 4 * zone, rwbs=rwbs, lands_at=4 * zone + 24)
            self.request(210, 230, 4 * zone, sectors=16, rwbs=rwbs, lands_at=4 * zone + 8)
            self.request(220, 223, 5 * zone, rwbs=rwbs, lands_at=6 * zone - 8)
            self.assertEqual(self.total("op,size_bytes", "requests,service_min,service_max,service"),
                             {("write", 4096): (3, 1, 90, 94), ("write", 8192): (1, 20, 20, 20)})

    def test_an_unnamed_operation_that_completes_in_place_is_no_write(self):
        self.request(100, 107, rwbs="N")
        self.assertEqual(self.by_operation(), {"other": (1, 4096, 7)})


class Locks(TableCase):
    def test_a_mutex_does_not_begin_the_same_way_twice(self):
        self.command = "contention"
        for flags in SPINNING, SLEEPING:
            self.trace.records.clear()
            self.trace.contend(100, None, WRITER, 0xA000, flags)
            self.trace.contend(5000, 5007, WRITER, 0xA000, flags)
            self.assertEqual(self.total("type", "waits,wait"), {"mutex": (1, 7)})

    def test_a_hold_is_not_stuck_if_another_task_got_the_block(self):
        self.command = "locks"
        for held, taken, stuck in (("write", "read", 0), ("read", "write", 0), ("write", "write", 0),
                                   ("read", "read", 800)):
            self.trace.records.clear()
            self.trace.lock(50, WRITER, mode=held)
            self.trace.unlock(55, WRITER, mode=held)
            self.trace.lock(100, WRITER, mode=held)
            self.trace.lock(200, READER, mode=taken)
            self.trace.unlock(207, READER, mode=taken)
            self.trace.tick(900)
            self.assertEqual(self.total("comm", "hold"), {"writer": 5 + stuck, "reader": 7})


class ThreadExits(TableCase):
    def each_sign(self):
        """WRITER's thread ends at 200, by one sign at a time."""
        for sign in (lambda: self.trace.exit(200, WRITER), lambda: self.trace.switch(200, WRITER, IDLE, state="X"),
                     lambda: self.trace.switch(200, WRITER, IDLE, state="Z"),
                     lambda: self.trace.fork(200, READER, WRITER),
                     lambda: self.trace.wake(200, WRITER, name="sched_wakeup_new")):
            self.trace.records.clear()
            sign()
            yield

    def test_spans(self):
        self.command = "spans"
        for _ in self.each_sign():
            for time, text in ((100, "B|401|old"), (110, "S|401|sent|1"), (120, "S|402|theirs|1"), (5000, "B|401|new"),
                               (5005, "E"), (5010, "E"), (5020, "F|401|sent|1"), (5030, "F|402|theirs|1")):
                self.trace.marker(time, WRITER, text)
            self.trace.frequency(5000, 0, 408000)
            self.trace.event(130, "cpu_idle", WRITER)
            self.trace.event(5040, "cpu_frequency", WRITER)
            self.assertEqual(self.total("name", "span", "--pair", "cpu_idle,cpu_frequency"), {"new": 5, "theirs": 4910})
            self.assert_warns("2 spans that never ended")

    def test_a_pair_may_end_with_the_exit(self):
        self.command = "spans"
        self.trace.tick(130, task=WRITER)
        self.trace.exit(200, WRITER)
        for field in "", ",common_pid":
            self.assertEqual(self.total("name", "span", "--pair", "softirq_raise,sched_process_exit" + field),
                             {"softirq_raise": 70})

    def test_a_new_thread_does_not_take_a_dead_ones_begin_for_its_own(self):
        self.command = "spans"
        for name in "ask", "answer":
            self.trace.define(f"board/{name}", "int id")
        for time, name, task, number in ((100, "ask", WRITER, 1), (110, "ask", WRITER, 2), (120, "ask", WRITER, 3),
                                         (160, "answer", WRITER, 2), (300, "answer", READER, 3),
                                         (5000, "ask", READER, 1), (5007, "answer", WRITER, 1)):
            self.trace.event(time, name, task, id=number)
        self.trace.exit(150, WRITER)
        self.trace.switch(200, WRITER, IDLE, state="X")
        self.assertEqual(self.total("id", "span", "--pair", "ask,answer,id"), {1: 7, 2: 50, 3: 180})

    def test_a_new_thread_may_begin_as_it_is_forked(self):
        self.command = "spans"
        self.trace.fork(200, READER, WRITER)
        self.trace.marker(200, WRITER, "B|401|first", cpu=1)
        self.trace.marker(209, WRITER, "E", cpu=1)
        self.assertEqual(self.total("name", "span"), {"first": 9})

    def test_contention(self):
        self.command = "contention"
        for _ in self.each_sign():
            self.trace.contend(100, 5000, WRITER, 0xA000, 1)
            self.trace.contend(110, None, WRITER, 0xB000, SLEEPING)
            self.trace.contend(6000, 6007, WRITER, 0xB000, SPINNING)
            self.assertEqual(self.total("none", "waits,wait"), {(): (1, 7)})

    def test_locks(self):
        self.command = "locks"
        for _ in self.each_sign():
            self.trace.lock(100, WRITER)
            self.trace.lock(110, WRITER, block=8192, mode="read")
            self.trace.unlock(5000, WRITER)
            self.trace.lock(6000, WRITER, block=12288, mode="read")
            self.trace.unlock(6007, WRITER, block=12288, mode="read")
            self.assertEqual(self.total("none", "holds,hold"), {(): (1, 7)})
            self.assert_warns("2 holds with no release")
