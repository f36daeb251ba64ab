"""Rows leave memory for a temporary file, and the table is the same as if they had stayed."""
import os
import random
import resource
import zlib
from collections import defaultdict
from itertools import zip_longest

from model.scenario import random_trace
from support import Case, fixture_for, tables
from tracegen import FS, MS, S, US, Task, Trace

EARLY = {**os.environ, "FTALLY_SPILL_EARLY": "1"}
TREES = {1: "root", 2: "extent", 5: "subvol"}


def lock_waits(seed, count, start, end, longest):
    """(owner, start, end), by their ends. Many begin or end on the edge of a millisecond, and the last does."""
    chance = random.Random(seed)

    def snapped(time):
        return time - time % MS if chance.random() < 0.3 else time

    ends = sorted({snapped(chance.randrange(start, end)) for _ in range(count)} | {end})
    return [(chance.choice(list(TREES)),
             snapped(time - chance.randrange(1, chance.choice([50 * US, 3 * MS, longest]))), time) for time in ends]


class Spilling(Case):
    def save(self, waits):
        trace = Trace()
        for owner, start, end in waits:
            trace.lock(end, Task(401, "writer"), wait=end - start, owner=owner)
        trace.save(self.tmp / "waits.dat")
        return self.tmp / "waits.dat"

    def test_waits_that_reach_far_back(self):
        for seed in range(3):
            waits = lock_waits(seed, 400, 10 * S, 10 * S + 300 * MS, 250 * MS)
            sums, lengths = defaultdict(int), defaultdict(list)
            for owner, start, end in waits:
                for edge in range(start - start % MS, end, MS):
                    sums[edge, TREES[owner]] += min(end, edge + MS) - max(start, edge)
                lengths[min(end - end % MS, waits[-1][2] - MS), TREES[owner]].append(end - start)
            expected = {}
            for cell in {*sums, *lengths}:
                ended = sorted(lengths[cell])
                picks = (ended[0], ended[(len(ended) - 1) // 2], ended[-1]) if ended else (None,) * 3
                expected[cell] = (sums[cell], len(ended), *picks)
            for name, env in ("late", None), ("early", EARLY):
                with self.subTest(seed=seed, spilling=name):
                    rows = self.rows("locks", self.save(waits), "-I", "1ms", "--values",
                                     "wait,waits,wait_min,wait_p50,wait_max", env=env)
                    found = {(row["start_ns"], row["tree"]): tuple(row.values())[4:] for row in rows}
                    self.assertEqual(set(found.items()), set(expected.items()))
                    self.assertEqual([row["start_ns"] for row in rows], sorted(start for start, _ in expected))

    def same_either_way(self, *args):
        with self.subTest(args=args):
            kept, spilled = self.ftally(*args), self.ftally(*args, env=EARLY)
            self.assertGreater(kept.out.count("\n"), 1)
            # A line at a time, because unittest takes minutes to describe how two long texts differ.
            for lines in zip_longest((spilled.out + spilled.err).split("\n"), (kept.out + kept.err).split("\n")):
                self.assertEqual(*lines)

    def test_every_view_of_random_traces(self):
        traces = [self.tmp / f"{seed}.dat" for seed in range(2)]
        for seed, path in enumerate(traces):
            random_trace(seed, steps=400, losses=3 * seed).save(path)
        for command in ("locks -I 1ms --by tree,pid", "locks -I 3ms --classic", "locks --total --by block,comm",
                        "locks -I 2ms --wide --values wait,hold_p90,acquires", "rt --all -I 700us --format table",
                        "freq -I 1ms --by cpu --values mean_khz,residency_pct", "spans -I 5ms", "io -I 1ms",
                        "states -I 2ms", "metrics"):
            self.same_either_way(*command.split(), *traces[command == "metrics":])

    def test_every_table_of_real_recordings(self):
        for table in tables():
            self.same_either_way(table, fixture_for(table), "-I", "20ms")

    def test_percentiles_of_more_lengths_than_are_kept_exactly(self):
        # These waits return to old buckets so often that each bucket's lengths are spilled in many parts.
        trace = self.save(lock_waits(7, 9000, 10 * S, 12 * S, 1500 * MS))
        self.same_either_way("locks", trace, "-I", "1s", "--values", "wait,wait_p1,wait_p50,wait_p99_9")

    def test_a_report(self):
        random_trace(5, losses=2).save(self.tmp / "trace.dat")
        files = []
        for folder, env in ("kept", None), ("spilled", EARLY):
            self.ftally("report", "trace.dat", "-I", "2ms", "-o", folder, cwd=self.tmp, env=env)
            files.append({path.name: zlib.crc32(path.read_bytes()) for path in (self.tmp / folder).iterdir()
                          if path.suffix in (".csv", ".html")})
        self.assertIn("locks.csv", files[0])
        self.assertEqual(*files)

    def test_without_room_for_the_file_the_rows_stay_in_memory(self):
        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        command = "locks", self.save(lock_waits(1, 400, 10 * S, 11 * S, 5 * MS)), "-I", "1ms"
        expected = self.ftally(*command).out
        for folder, limit in (self.tmp / "missing", None), (self.tmp, small_files):
            done = self.ftally(*command, env={**EARLY, "TMPDIR": str(folder)}, preexec_fn=limit)
            self.assertEqual(done.out, expected)
            self.assertIn(f"rows are kept in memory, because a temporary file in '{folder}' cannot", done.err)
        self.assertEqual([path.name for path in self.tmp.iterdir()], ["waits.dat"])

    def test_a_late_failure_writes_no_row(self):
        trace = self.save(lock_waits(1, 400, 10 * S, 11 * S, 5 * MS))
        old = self.write("old.csv", "old\n")
        for output in [], ["-o", old]:
            self.refused("locks", trace, "-I", "1ms", "--to", "12", *output, env=EARLY, saying="outside the recording")
        self.assertEqual(old.read_text(), "old\n")

    def test_a_sum_that_overflows_only_once_its_parts_are_added(self):
        # Each new block makes the log spill, so that no part holds more than a few of block 0's waits.
        def wait(step, block, length):
            return (f"  a-1 [000] .... {2**59 // S + 2 + step}.000000: btrfs_tree_lock: {FS}: block={block} "
                    f"generation=1 start_ns={S} end_ns={S + length} diff_ns={length} owner=5 is_log_tree=0\n")

        lines = [wait(step, step if step % 5 else 0, 1 if step % 5 else 2**59) for step in range(5 * 17)]
        self.refused("locks", self.write("long.txt", "".join(lines)), "--total", "--by", "block", "--values", "wait",
                     env=EARLY, saying="does not fit in 64 bits")
