"""perf in a container, where its own ids for tasks are not those in the tracepoints."""
from perfgen import SOFTWARE, Perf
from support import Case
from tracegen import IDLE, MS, Task, Trace
from tracegen.text import as_text

CLIENT, SERVER, HOST, SPINNER = Task(4100, "client"), Task(4200, "server"), Task(17, "daemon"), Task(4300, "spin")
# The host's daemon is outside the container, and its id is the one that the client has inside.
INNER = {4100: 17, 4200: 18, 4300: 19}


def play(switch, wake):
    """The server, the daemon and the spinner each wake the client. Only the daemon is seen both to come and to go."""
    for time, waker in (10, SERVER), (20, HOST), (30, SPINNER):
        wake(time * MS, CLIENT, cpu=1, by=waker)
        switch((time + 1) * MS, IDLE, CLIENT, state="R")
        switch((time + 2) * MS, CLIENT, IDLE)
    switch(15 * MS, SERVER, HOST, cpu=1)
    switch(25 * MS, HOST, SPINNER, cpu=1)


class PidNamespace(Case):
    def loggers(self, path, event):
        rows = self.rows("counts", path, "--total", "--by", "event,pid,comm")
        return {(row["pid"], row["comm"]): row["count"] for row in rows if row["event"] == event}

    def test_perf_script(self):
        trace = Trace()
        play(trace.switch, trace.wake)
        for seen_as in INNER, None:
            path = self.write("t.txt", as_text(trace, "perf", seen_as))
            self.assertEqual(self.loggers(path, "sched_waking"),
                             {(4200, "server"): 1, (17, "daemon"): 1, (4300, "spin"): 1})

    def test_perf_data(self):
        perf = Perf()
        clock = perf.event("cpu-clock", SOFTWARE, 0)
        perf.comm(MS, CLIENT._replace(pid=17))
        perf.comm(MS, SERVER._replace(pid=18))
        play(lambda time, prev, *to, **more: perf.switch(time, prev, *to, seen_as=INNER.get(prev.pid, 0), **more),
             lambda *what, by, **more: perf.tracepoint("wake", *what, by=by, seen_as=INNER.get(by.pid, 0), **more))
        for time, tid in (11_500_000, 17), (21_500_000, 17), (28 * MS, 99):
            perf.sample(time, clock, IDLE._replace(pid=tid))
        path = self.write("perf.data", perf.encode())
        self.assertEqual(self.loggers(path, "sched_waking"),
                         {(4200, "server"): 1, (17, "daemon"): 1, (4300, "spin"): 1})
        self.assertEqual(self.loggers(path, "cpu-clock"), {(4100, "client"): 2, (None, None): 1})

    def test_forks_get_the_machines_ids_and_an_early_one_starts_no_wait(self):
        perf = Perf()
        for time, child in (1, SPINNER), (11, SERVER):
            perf.fork(time * MS, CLIENT._replace(pid=17), child._replace(pid=INNER[child.pid]))
        for time, prev, to in (10, IDLE, CLIENT), (14, CLIENT, SERVER), (20, SERVER, SPINNER), (21, SPINNER, IDLE):
            perf.switch(time * MS, prev, to, state="S" if prev.pid else "R", seen_as=INNER.get(prev.pid, 0))
        rows = self.rows("states", self.write("perf.data", perf.encode()), "--total", "--by", "pid,state")
        self.assertEqual({row["pid"]: row["time_ns"] for row in rows if row["state"] == "woken"}, {4200: 3 * MS})
