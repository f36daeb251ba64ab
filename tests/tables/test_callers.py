"""The keys that say which code waited, and for what: stack, caller and level."""
import lzma
import uuid

from support import FIXTURES
from tablecase import READER, WRITER, TableCase
from tracegen import FS, IDLE, MS

MUTEX, SPIN = 32, 1


class Callers(TableCase):
    command = "locks"

    def setUp(self):
        super().setUp()
        self.trace.define("ftrace/kernel_stack", "int size; unsigned long caller[]")

    def stack(self, time, task, *frames):
        """FRAMES are given innermost first."""
        callers = b"".join((self.trace.symbol(frame) + 4).to_bytes(8, "little") for frame in frames)
        self.trace.event(time + 1, "kernel_stack", task, size=len(frames), caller=callers)

    def test_the_caller_is_the_innermost_frame_that_is_no_plumbing(self):
        cases = {
            "btrfs_lookup_inode": ["trace_event_raw_event_btrfs_sleep_tree_lock", "__btrfs_tree_lock",
                                   "btrfs_search_slot.part.0"],
            "pipe_write.isra.0": ["__mutex_lock.constprop.0", "__mutex_lock_slowpath", "mutex_lock"],
            "schedule_work_on": ["native_queued_spin_lock_slowpath", "_raw_spin_lock_irqsave"],
            "download_firmware": ["__schedule", "schedule", "rwsem_down_write_slowpath", "down_write"],
        }
        for index, (caller, plumbing) in enumerate(cases.items(), 1):
            self.trace.lock(index * MS, WRITER, wait=index)
            self.stack(index * MS, WRITER, *plumbing, caller, "outer")
        self.trace.lock(9 * MS, WRITER, wait=9)
        self.stack(9 * MS, WRITER, "schedule")
        self.assertEqual(self.total("caller", "wait"), {**dict(zip(cases, (1, 2, 3, 4))), None: 9})
        self.assertEqual(self.total("caller", "wait", "--skip-frames", "*_work_*", "--skip-frames", "pipe_write"),
                         {"btrfs_lookup_inode": 1, "outer": 5, "download_firmware": 4, None: 9})
        self.assertEqual(self.total("none", "wait", "--where", "stack=*;mutex_lock;*"), {(): 2})
        self.refused("--skip-frames", "a,b", saying="repeat the option")

    def test_a_hold_has_the_stack_of_its_acquisition(self):
        self.trace.lock(1 * MS, WRITER)
        self.stack(1 * MS, WRITER, "takes")
        self.trace.unlock(3 * MS, WRITER)
        self.stack(3 * MS, WRITER, "gives")
        self.trace.lock(4 * MS, WRITER)
        self.stack(4 * MS, WRITER, "keeps")
        self.trace.tick(9 * MS)
        self.assertEqual(self.total("stack,caller", "hold"), {("takes", "takes"): 2 * MS, ("keeps", "keeps"): 5 * MS})

    def test_contention_has_the_stack_of_its_first_begin(self):
        self.command = "contention"
        for time, flags, frame in ((1 * MS, MUTEX | SPIN, "spins"), (2 * MS, MUTEX, "sleeps")):
            self.trace.contend(time, None, WRITER, 0x1000, flags)
            self.stack(time, WRITER, "mutex_lock", frame)
        self.trace.contend(None, 5 * MS, WRITER, 0x1000, 0)
        self.stack(5 * MS, WRITER, "ends")
        self.assertEqual(self.total("stack,caller", "wait"), {("spins;mutex_lock", "spins"): 4 * MS})

    def test_states_has_the_stack_of_the_switch_out(self):
        self.command = "states"
        self.trace.switch(1 * MS, READER, WRITER)
        self.stack(1 * MS, READER, "__schedule", "pipe_read")
        self.trace.switch(2 * MS, WRITER, IDLE, state="D")
        self.stack(2 * MS, WRITER, "__schedule", "io_schedule", "folio_wait_bit")
        self.trace.wake(7 * MS, WRITER)
        self.trace.switch(8 * MS, IDLE, WRITER)
        self.stack(8 * MS, IDLE, "__schedule", "do_idle")
        self.trace.switch(10 * MS, WRITER, IDLE)
        self.assertEqual(self.total("state,caller", "time", "--where", f"pid={WRITER.pid}"),
                         {("running", None): 3 * MS, ("blocked", "folio_wait_bit"): 5 * MS,
                          ("woken", "folio_wait_bit"): 1 * MS})

    def test_counts(self):
        self.command = "counts"
        for time in (1 * MS, 2 * MS):
            self.trace.tick(time, task=WRITER)
            self.stack(time, WRITER, "raises")
        self.trace.tick(3 * MS, task=WRITER)
        self.assertEqual(self.total("event,caller", "count"),
                         {("softirq_raise", "raises"): 2, ("softirq_raise", None): 1, ("kernel_stack", None): 2})

    def test_a_recording_without_them_says_how_to_get_them(self):
        self.trace.lock(1 * MS, WRITER, wait=5)
        self.assertEqual(self.total("caller,level", "wait"), {(None, None): 5})
        self.assert_warns("stack and caller are empty.*stacktrace", "--by", "stack")
        self.assert_warns("level is empty.*btrfs_cow_block", "--by", "level")
        self.assertNotIn("empty", self.ftally().err)

    def test_a_worst_list_has_them_only_on_request(self):
        self.trace.lock(1 * MS, WRITER, wait=5)
        self.stack(1 * MS, WRITER, "waits")
        self.assertEqual(self.header("--worst", "1"),
                         "start_ns,duration_ns,tree,owner,mode,fs,block,cpu,pid,comm,blocker_pid,blocker_comm")
        self.assertEqual(self.table("--worst", "1", "--by", "caller"), [(1 * MS - 5, 5, "waits")])


class Levels(TableCase):
    command = "locks"
    OTHER_FS = "ffffffff-4455-6677-8899-aabbccddeeff"

    def setUp(self):
        super().setUp()
        self.trace.define("btrfs/btrfs_cow_block",
                          "u8 fsid[16]; u64 buf_start; int refs; u64 cow_start; int buf_level; int cow_level")

    def cow(self, time, task, old, new, level):
        self.trace.event(time, "btrfs_cow_block", task, fsid=uuid.UUID(FS).bytes, buf_start=old, cow_start=new,
                         buf_level=level, cow_level=level)

    def test_a_block_is_known_before_and_after_the_event_that_names_it(self):
        self.trace.lock(1 * MS, WRITER, block=10, wait=1)
        self.cow(2 * MS, WRITER, 10, 20, level=2)
        self.trace.lock(3 * MS, READER, block=20, wait=2)
        self.trace.lock(4 * MS, READER, block=30, wait=4)
        self.trace.lock(5 * MS, READER, block=20, wait=8, fs=self.OTHER_FS)
        self.assertEqual(self.total("level", "wait"), {2: 3, None: 12})
        self.assertEqual(self.total("level", "wait", "--to", "0.0015"), {2: 1})

    def test_an_address_that_is_used_again_at_another_level(self):
        self.trace.lock(1 * MS, WRITER, block=10, wait=1)
        self.cow(2 * MS, WRITER, 10, 20, level=1)
        self.trace.unlock(3 * MS, WRITER, block=10)
        self.trace.lock(4 * MS, READER, block=10, wait=3 * MS)
        self.trace.lock(5 * MS, READER, block=10, wait=16)
        self.trace.lock(6 * MS, WRITER, block=10, wait=32)
        self.cow(7 * MS, WRITER, 30, 10, level=0)
        self.trace.lock(8 * MS, READER, block=10, wait=64)
        self.assertEqual(self.total("level", "wait,hold"), {1: (3 * MS + 1, 2 * MS), None: (16, 0), 0: (96, 0)})

    def test_a_recording_and_its_text(self):
        text = self.write("text", lzma.decompress((FIXTURES / "stacks" / "stacks.txt.xz").read_bytes()))
        waits = self.total("level", "waits", FIXTURES / "stacks" / "stacks.dat")
        self.assertEqual((set(waits), waits[0] + waits[1], waits[None]), ({0, 1, None}, 3000, 41))
        self.assertEqual(self.total("level", "waits", text), waits)
