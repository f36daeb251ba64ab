"""The machine forgets dead threads, and the timeline is read in chunks. Neither may change a result."""
from tablecase import TableCase
from tracegen import IDLE, S, US, Task

MAKE, SHELL = Task(100, "make"), Task(101, "sh")
# More than are remembered, and their entries fill several chunks.
CHILDREN = 20_000


class ManyExits(TableCase):
    def setUp(self):
        """make runs for 10 us, and then sleeps while a child runs for 30 us."""
        super().setUp()
        self.trace.switch(S, IDLE, MAKE)
        for number in range(CHILDREN):
            child, start = Task(1000 + number % 5000, "cc"), S + 40 * US * number
            self.trace.fork(start + 5 * US, MAKE, child)
            self.trace.switch(start + 10 * US, MAKE, child)
            self.trace.wake(start + 40 * US - 1, MAKE, by=child)
            self.trace.switch(start + 40 * US, child, MAKE, state="X")

    def test_a_pid_that_comes_again_is_a_new_thread(self):
        self.assertEqual(self.total("comm,state", "time", "states", "--where", "comm=cc"),
                         {("cc", "running"): 30 * US * CHILDREN, ("cc", "woken"): 5 * US * CHILDREN})

    def test_one_thread_is_explained_through_all_of_them(self):
        self.assertEqual([row[:3] for row in self.table("explain", "--pid", 100, "--total", "--by", "cause,comm")],
                         [("running", "cc", (30 * US - 1) * CHILDREN), ("running", "make", 10 * US * CHILDREN),
                          ("preempted", "make", CHILDREN)])

    def test_a_sleep_leads_to_the_parent_of_a_waker_that_is_born_much_later(self):
        end = S + 40 * US * CHILDREN
        self.trace.switch(S, SHELL, IDLE, cpu=1)
        self.trace.fork(end + US, MAKE, Task(9000, "ld"))
        self.trace.switch(end + 2 * US, MAKE, Task(9000, "ld"))
        self.trace.wake(end + 3 * US, SHELL, by=Task(9000, "ld"))
        self.trace.switch(end + 4 * US, IDLE, SHELL, cpu=1)
        rows = self.table("explain", "--pid", SHELL.pid, "--total", "--by", "cause,comm")
        self.assertEqual(rows[0][:3], ("running", "cc", (30 * US - 1) * CHILDREN))
        self.assertNotIn("unknown", [row[0] for row in rows])

    def test_an_exit_is_remembered_while_its_thread_has_something_open(self):
        self.trace.lock(S + 20 * US, Task(1000, "cc"), wait=US)
        self.trace.unlock(S + 40 * US * 15_000 + 20 * US, Task(1000, "cc"))
        self.assert_warns("1 hold with no release, 1 release with no acquisition", "locks")

    def total(self, keys, values, command, *args):
        return {row[3:-1]: row[-1] for row in self.table(command, "--total", "--by", keys, "--values", values, *args)}
