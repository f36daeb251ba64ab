"""contention: waits for any kernel lock."""
from tablecase import READER, WRITER, TableCase
from tracegen import IDLE

SPIN, READ, WRITE, RT, PERCPU, MUTEX = (1 << bit for bit in range(6))
HEAP = 0xFFFF000012345600


class Contention(TableCase):
    command = "contention"

    def test_default_columns(self):
        self.trace.contend(100, 130, WRITER, HEAP, MUTEX)
        self.trace.contend(200, 290, READER, HEAP, MUTEX)
        self.assertEqual(self.ftally().out,
                         "start_ns,length_ns,lost_ns,type,waits,wait_ns,wait_max_ns\n0,190,0,mutex,2,120,90\n")

    def test_each_kind_of_lock_has_a_type_of_its_own(self):
        kinds = [0, SPIN, SPIN | READ, SPIN | WRITE, READ, WRITE, RT, PERCPU | READ, PERCPU | WRITE, MUTEX]
        for number, flags in enumerate(kinds, 1):
            self.trace.contend(100 * number, 101 * number, WRITER, HEAP, flags)
        self.assertCountEqual(self.total("type", "wait").values(), range(1, len(kinds) + 1))

    def test_a_mutex_begins_several_times_for_one_end(self):
        self.trace.contend(100, None, WRITER, HEAP, SPIN | MUTEX)
        self.trace.contend(150, None, WRITER, HEAP, MUTEX)
        self.trace.contend(380, 400, WRITER, HEAP, SPIN | MUTEX, cpu=1)
        self.assertEqual(self.total("type", "waits,wait"), {"mutex": (1, 300)})

    def test_waits_nest_and_locks_are_named_by_symbol_or_address(self):
        self.trace.contend(100, 900, WRITER, self.trace.symbol("big_mutex", "D"), MUTEX)
        self.trace.contend(200, 210, WRITER, HEAP, SPIN)
        self.assertEqual(self.total("lock,pid,comm", "wait"),
                         {("big_mutex", 401, "writer"): 800, (hex(HEAP), 401, "writer"): 10})

    def test_idle_tasks_are_told_apart_by_cpu(self):
        self.trace.contend(100, 900, IDLE, HEAP, SPIN, cpu=0)
        self.trace.contend(200, 230, IDLE, HEAP, SPIN, cpu=1)
        self.assertEqual(self.total("cpu", "wait"), {0: 800, 1: 30})

    def test_unpaired_halves_are_left_out(self):
        self.trace.contend(None, 50, WRITER, HEAP, SPIN)
        self.trace.contend(100, 107, WRITER, HEAP, SPIN)
        self.trace.contend(200, None, WRITER, HEAP, SPIN)
        self.trace.tick(900)
        self.assertEqual(self.total("none", "waits,wait"), {(): (1, 7)})

    def test_a_wait_goes_on_over_a_spin_for_the_locks_own_spinlock(self):
        for start, flags in (1000, RT), (2000, 0), (3000, RT | READ):
            self.trace.contend(start, start + 500, WRITER, HEAP, flags)
            self.trace.contend(start + 100, start + 103, WRITER, HEAP, SPIN)
            self.trace.contend(start + 400, start + 404, WRITER, HEAP, SPIN)
        self.trace.contend(4000, 4009, WRITER, HEAP, SPIN)
        self.assertEqual(self.total("type", "waits,wait"), {
            "rt-mutex": (1, 500), "semaphore": (1, 500), "rwlock-rt:R": (1, 500), "spinlock": (7, 30)})
        self.assertEqual(self.ftally().err, "")

    def test_a_gap_drops_a_wait(self):
        self.trace.contend(100, 400, WRITER, HEAP, MUTEX)
        self.gap(200, 300)
        self.trace.contend(500, 505, WRITER, HEAP, MUTEX)
        self.assertEqual(self.total("none", "waits,wait"), {(): (1, 5)})
        self.assert_warns(r"\b1 wait")

    def test_an_end_lost_in_a_gap_does_not_cost_the_next_wait(self):
        self.trace.contend(100, None, WRITER, HEAP, SPIN)
        self.gap(200, 300)
        self.trace.contend(500, 505, WRITER, HEAP, SPIN)
        self.assertEqual(self.total("none", "waits,wait"), {(): (1, 5)})
