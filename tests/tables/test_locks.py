"""locks: waits, holds, blockers and --classic."""
from tablecase import FLUSHER, READER, WRITER, TableCase
from tracegen import FS, MS, S

OTHER_FS = "ffeeddcc-bbaa-9988-7766-554433221100"


class Locks(TableCase):
    command = "locks"

    def hold(self, start, end, task=WRITER, wait=0, **lock):
        self.trace.lock(start, task, wait=wait, **lock)
        self.trace.unlock(end, task, **lock)


class Waits(Locks):
    def test_default_columns(self):
        self.hold(1010 * MS, 1030 * MS, wait=4 * MS, owner=2)
        self.assertEqual(self.ftally().out,
                         "start_ns,length_ns,lost_ns,tree,wait_ns,hold_ns,acquires,wait_max_ns,hold_max_ns\n"
                         "1000000000,24000000,0,extent,4000000,20000000,1,4000000,20000000\n")

    def test_a_wait_from_100_ns_to_200_ms(self):
        self.trace.lock(200 * MS, WRITER, wait=200 * MS - 100)
        self.assertEqual(self.table("--values", "wait,acquires,wait_max"), [
            (0, 99_999_900, 0, "subvol", 99_999_900, 0, None),
            (100 * MS, 100_000_000, 0, "subvol", 100_000_000, 1, 199_999_900)])

    def test_a_wait_may_begin_before_the_clock_did(self):
        self.trace.lock(50 * MS, WRITER, wait=80 * MS)
        self.assertEqual(self.table("--by", "none", "--values", "wait"),
                         [(-100 * MS, 30 * MS, 0, 30 * MS), (0, 50 * MS, 0, 50 * MS)])

    def test_the_window_reaches_back_for_a_wait_that_is_filtered_out(self):
        self.trace.lock(1000, WRITER, wait=900)
        self.trace.lock(2000, READER, wait=10, block=1)
        self.assertEqual(self.table("--total", "--where", "comm=reader", "--values", "wait"),
                         [(100, 1900, 0, "subvol", 10)])

    def test_a_wait_with_no_start_is_dropped_and_its_acquisition_counts(self):
        self.window(S, 2 * S)
        self.trace.lock(S + 5, WRITER, start_ns=0)
        self.trace.unlock(S + 9, WRITER)
        self.assertEqual(self.table("--total"), [(S, S, 0, "subvol", 0, 4, 1, None, 4)])
        self.assert_warns(r"\b1 wait")

    def test_trees_and_owners(self):
        expected = {1: ("root", "ROOT_TREE"), 2: ("extent", "EXTENT_TREE"), 3: ("other", "CHUNK_TREE"),
                    4: ("other", "DEV_TREE"),
                    5: ("subvol", "FS_TREE"), 6: ("other", None), 7: ("other", "CSUM_TREE"), 8: ("other", "QUOTA_TREE"),
                    9: ("other", "UUID_TREE"), 10: ("other", "FREE_SPACE_TREE"), 11: ("other", "BLOCK_GROUP_TREE"),
                    12: ("other", "RAID_STRIPE_TREE"), 0: ("other", None), 255: ("other", None), 256: ("subvol", 256),
                    2**48 - 1: ("subvol", 2**48 - 1), 2**48: ("other", None), 2**63: ("other", None),
                    -6: ("other", "TREE_LOG"),
                    -7: ("other", None), -8: ("other", "TREE_RELOC"), -9: ("other", "DATA_RELOC_TREE")}
        for block, owner in enumerate(expected):
            self.trace.lock(1000 + block, WRITER, block=block, owner=owner)
        self.assertEqual(self.total("block,tree,owner", "acquires"),
                         {(block, *keys): 1 for block, keys in enumerate(expected.values())})

    def test_an_owner_is_found_by_name_or_by_number(self):
        for owner in 5, 7, 256, 257:
            self.trace.lock(1000 + owner, WRITER, block=owner, owner=owner)
        self.assertEqual(self.total("owner", "acquires", "--where", "owner=CSUM*", "--where", "owner=257-300"),
                         {"CSUM_TREE": 1, 257: 1})

    def test_try_and_atomic_variants_acquire_without_a_wait(self):
        self.trace.lock(100, WRITER, name="btrfs_try_tree_write_lock")
        self.trace.lock(110, WRITER, name="btrfs_set_lock_blocking_write")
        self.trace.unlock(130, WRITER)
        self.trace.lock(200, READER, name="btrfs_try_tree_read_lock")
        self.trace.unlock(205, READER, mode="read")
        self.trace.lock(300, READER, name="btrfs_tree_read_lock_atomic")
        self.trace.lock(301, READER, name="btrfs_set_lock_blocking_read")
        self.trace.unlock(307, READER, name="btrfs_tree_read_unlock_blocking")
        self.assertEqual(self.total("mode", "acquires,hold,wait,wait_max"),
                         {"write": (1, 30, 0, None), "read": (2, 12, 0, None)})

    def test_every_key(self):
        self.trace.lock(1000, READER, block=2**63 + 4096, wait=30, owner=300, mode="read", cpu=2)
        self.assertEqual(self.total("comm,pid,cpu,block,fs,mode,owner,tree", "wait"),
                         {("reader", 402, 2, 2**63 + 4096, FS, "read", 300, "subvol"): 30})

    def test_comm_is_the_name_at_the_time(self):
        self.trace.rename(50, WRITER, "first")
        self.hold(100, 110)
        self.trace.rename(150, WRITER._replace(comm="first"), "second")
        self.hold(200, 230, WRITER._replace(comm="second"))
        self.assertEqual(self.total("comm", "hold"), {"first": 10, "second": 30})


class Holds(Locks):
    def test_a_hold_takes_its_keys_from_the_release(self):
        self.trace.lock(100, WRITER, wait=7, owner=0, cpu=0)
        self.trace.unlock(150, WRITER, owner=2, cpu=1)
        self.assertEqual(self.total("tree,cpu", "wait,acquires,hold"),
                         {("other", 0): (7, 1, 0), ("extent", 1): (0, 0, 50)})

    def test_fs_block_pid_and_mode_keep_holds_apart(self):
        self.hold(100, 201)
        self.hold(110, 312, fs=OTHER_FS)
        self.hold(120, 423, block=8192)
        self.hold(130, 534, READER)
        self.hold(140, 645, mode="read")
        self.assertEqual(self.total("fs,block,pid,mode", "hold"), {
            (FS, 4096, 401, "write"): 101, (OTHER_FS, 4096, 401, "write"): 202, (FS, 8192, 401, "write"): 303,
            (FS, 4096, 402, "write"): 404, (FS, 4096, 401, "read"): 505})
        self.assertEqual(self.ftally().err, "")

    def test_a_second_acquisition_replaces_an_open_one(self):
        self.trace.lock(100, WRITER)
        self.hold(200, 230)
        self.trace.unlock(300, WRITER)
        self.assertEqual(self.total("none", "hold,acquires"), {(): (30, 2)})
        self.assertEqual(len(self.ftally().err.splitlines()), 1)

    def test_a_gap_on_the_acquiring_or_releasing_cpu_drops_a_hold(self):
        self.gap(200, 300, cpu=1)
        for block, (acquired, on, released, off) in enumerate([
                (100, 1, 400, 0), (100, 0, 400, 1), (250, 0, 400, 1), (100, 1, 250, 0),
                (100, 0, 400, 2), (100, 1, 200, 0), (300, 0, 405, 1)]):
            self.trace.lock(acquired, WRITER, block=block, cpu=on)
            self.trace.unlock(released, WRITER, block=block, cpu=off)
        self.assertEqual(self.total("block", "hold"), {4: 300, 5: 100, 6: 105})
        self.assert_warns(r"\b4 holds")

    def test_a_hold_that_ends_where_a_gap_starts_or_starts_where_it_ends_counts(self):
        self.hold(100, 200)
        self.trace.lose(250)
        self.hold(300, 340)
        self.assertEqual(self.table("--total", "--values", "hold"), [(100, 240, 100, "subvol", 140)])

    def test_a_wait_survives_a_gap(self):
        self.gap(200, 300)
        self.trace.lock(400, WRITER, wait=350)
        self.assertEqual(self.total("none", "wait"), {(): 350})

    def stuck(self):
        self.hold(100, 110)
        self.trace.lock(400, READER, block=1, owner=2)
        self.trace.tick(1000)

    def test_a_stuck_lock_counts_to_the_end(self):
        self.stuck()
        self.assertEqual(self.total("tree,pid", "hold,hold_max"),
                         {("subvol", 401): (10, 10), ("extent", 402): (600, 600)})

    def test_a_stuck_lock_ends_with_a_narrower_window(self):
        self.stuck()
        self.assertEqual(self.total("pid", "hold,hold_max", "--where", "pid=402", "--to", "-100ns"), {402: (500, 500)})

    def test_not_stuck_with_a_gap_anywhere(self):
        self.stuck()
        self.gap(10, 20, cpu=3)
        self.assertEqual(self.total("none", "hold"), {(): 10})

    def test_not_stuck_with_a_loss_at_an_unknown_time(self):
        self.stuck()
        self.trace.stats(0, overrun=5)
        self.assertEqual(self.total("none", "hold"), {(): 10})

    def test_not_stuck_without_releases_of_its_mode(self):
        self.stuck()
        self.trace.lock(500, FLUSHER, mode="read")
        self.assertEqual(self.total("mode", "hold"), {"write": 610})

    def test_not_stuck_if_an_acquisition_of_its_mode_was_replaced(self):
        self.stuck()
        self.trace.lock(90, WRITER)
        self.hold(200, 203, mode="read")
        self.trace.lock(950, FLUSHER, mode="read")
        self.assertEqual(self.total("mode", "hold"), {"write": 10, "read": 53})

    def test_without_any_release_the_hold_values_are_empty(self):
        self.trace.lock(100, WRITER, wait=20)
        self.assertEqual(self.total("tree", "wait,hold,hold_pct,hold_max,acquires"),
                         {"subvol": (20, None, None, None, 1)})


class Blockers(Locks):
    def blockers(self, pid=WRITER.pid):
        return self.total("blocker_pid,blocker_comm", "wait", "--where", f"pid={pid}")

    def test_the_last_other_task_to_release_during_the_wait(self):
        self.hold(100, 200, FLUSHER)
        self.hold(210, 300, READER, mode="read")
        self.hold(305, 310, FLUSHER, block=8192)
        self.hold(305, 311, FLUSHER, fs=OTHER_FS)
        self.hold(320, 330, wait=170)
        self.assertEqual(self.blockers(), {(402, "reader"): 170})

    def test_a_reader_waits_only_for_writers(self):
        self.hold(100, 200, FLUSHER)
        self.hold(210, 300, READER, mode="read")
        self.hold(320, 330, wait=170, mode="read")
        self.hold(400, 410, wait=150, mode="read")
        self.assertEqual(self.blockers(), {(403, "flusher"): 170, (None, None): 150})

    def test_a_release_before_the_wait_is_no_blocker(self):
        self.hold(100, 200, FLUSHER)
        self.hold(320, 330, wait=119)
        self.assertEqual(self.blockers(), {(None, None): 119})

    def test_a_task_does_not_block_itself(self):
        self.hold(100, 200, FLUSHER)
        self.hold(210, 300, mode="read")
        self.hold(320, 330, wait=170)
        self.assertEqual(self.blockers(), {(403, "flusher"): 170})

    def test_a_blocker_key_leaves_only_wait_values(self):
        self.hold(100, 200, FLUSHER)
        self.assertRegex(self.header("--by", "blocker_comm"), r"^start_ns,length_ns,lost_ns,blocker_comm(,wait_\w+)+$")
        self.refused("--by", "blocker_pid", "--values", "hold", saying=["hold", "blocker"])
        self.refused("--where", "blocker_comm=x", "--values", "hold", saying=["hold", "blocker"])

    def test_the_worst_waits_name_their_blockers(self):
        self.hold(100, 200, FLUSHER, wait=1)
        self.hold(210, 330, wait=60, cpu=1)
        self.assertEqual(self.ftally("--worst", 1).out,
                         "start_ns,duration_ns,tree,owner,mode,fs,block,cpu,pid,comm,blocker_pid,blocker_comm\n"
                         f"150,60,subvol,FS_TREE,write,{FS},4096,1,401,writer,403,flusher\n")


class Classic(Locks):
    def setUp(self):
        super().setUp()
        self.window(S, 3 * S)
        self.hold(1210 * MS, 1211 * MS, wait=30 * MS, owner=1)
        self.hold(1220 * MS, 1221 * MS, wait=2, owner=2, mode="read")
        self.hold(1230 * MS, 1231 * MS, wait=3, owner=2)
        self.hold(1450 * MS, 1451 * MS, wait=7, owner=256)
        self.hold(1460 * MS, 1900 * MS, wait=11, owner=7)

    def test_layout(self):
        self.assertEqual(self.ftally("--classic").out, "timestamp,root,extent,subvol,other\n0,20000000,0,0,0\n"
                                                       "100000000,10000000,5,0,0\n"
                                                       "200000000,0,0,0,0\n300000000,0,0,7,11\n")

    def test_it_takes_an_interval_and_filters(self):
        self.assertEqual(self.table("--classic", "-I", "1s", "--where", "mode=write"), [(0, 30 * MS, 3, 7, 11)])

    def test_it_refuses_options_that_change_columns(self):
        for options in (["--by", "pid"], ["--values", "hold"], ["--wide"], ["--total"], ["--unit", "ms"],
                        ["--worst", "3"],
                        ["--histogram", "wait"]):
            with self.subTest(options):
                self.refused("--classic", *options, saying="--classic")


class ReleasesAlone(TableCase):
    command = "locks"

    def test_waits_are_unknown_and_not_zero(self):
        self.trace.unlock(100, WRITER)
        self.trace.tick(200)
        self.assertEqual(self.table("--wide", "--by", "none", "--values", "wait,hold,acquires"),
                         [(0, 100, 0, None, None, None)])
        self.assert_warns("releases and no acquisition")
