"""`locks` needs only the switches of dead tasks. The text reader passes over the others, and no more."""
from support import Case
from tracegen import FS

LONG = "prev_comm={comm} prev_pid=7 prev_prio=120 prev_state={state} ==> next_comm=b next_pid=8 next_prio=120"
SHORT = "{comm}:7 [120] {state} ==> b:8 [120]"


class LastSwitches(Case):
    def holds(self, switch):
        """A hold across a thread's death is two threads' events, and does not count."""
        block = f"{FS}: block=4096 generation=1"
        events = (f"btrfs_tree_lock: {block} start_ns=10 end_ns=20 diff_ns=10 owner=5 is_log_tree=0",
                  f"sched_switch: {switch}", f"btrfs_tree_unlock: {block} owner=5 is_log_tree=0")
        trace = self.write("trace.txt", "".join(f"  a-7 [000] .... 1.00000{step}: {event}\n"
                                                for step, event in enumerate(events)))
        return self.rows("locks", trace, "--total", "--values", "holds,acquires")[0]["holds"]

    def test_only_a_death_ends_a_hold(self):
        for layout in LONG, SHORT:
            for comm in "a", "] S ==> ", "a>":
                for state, holds in ("S", 1), ("R+", 1), ("D|K", 1), ("Z", 0), ("X", 0):
                    with self.subTest(layout=layout, comm=comm, state=state):
                        self.assertEqual(self.holds(layout.format(comm=comm, state=state)), holds)
