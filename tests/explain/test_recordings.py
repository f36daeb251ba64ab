"""explain on real recordings whose causes are known."""
import collections
import csv

from support import FIXTURES, Case

RECORDED = FIXTURES / "realtime"
PLANTED = ("planted.dat", "planted"), ("planted.txt.gz", "planted"), ("spinning.dat", "spinning")


def truth(name):
    with open(RECORDED / f"{name}.truth.tsv") as log:
        return list(csv.DictReader(log, delimiter="\t"))


class Recordings(Case):
    def test_the_planted_culprit_has_most_of_each_stall(self):
        for trace, name in PLANTED:
            for stall in truth(name):
                with self.subTest(trace=trace, kind=stall["kind"]):
                    first = self.rows("explain", "--pid", stall["victim_tid"], "--from", stall["begin_ns"] + "ns",
                                      "--to", stall["end_ns"] + "ns", "--total", "--by", "culprit_pid,chain",
                                      RECORDED / trace)[0]
                    self.assertEqual(first["culprit_pid"], int(stall["culprit_tid"]))
                    self.assertGreater(2 * first["duration_ns"], int(stall["end_ns"]) - int(stall["begin_ns"]))
                    chain = dict.fromkeys([*str(first["chain"]).split(">"), stall["culprit_tid"]])
                    self.assertEqual(",".join(chain), stall["chain"])

    def test_the_five_are_found_and_worded_unaided(self):
        for trace, name in PLANTED:
            stories = self.ftally("explain", "--of", "periodic", "--worst", 5, RECORDED / trace).out.split("\nservo")
            for stall in truth(name):
                with self.subTest(trace=trace, kind=stall["kind"]):
                    culprit = f"{stall['culprit_name']} ({stall['culprit_tid']})"
                    [headline] = [story.split("\n")[0] for story in stories if culprit in story.split("\n")[1]]
                    self.assertEqual("priority inversion" in headline, stall["kind"] == "inversion")

    def test_stalls_are_chosen_by_their_caller_with_given_symbols(self):
        choice = ("--kallsyms", FIXTURES / "stacks" / "kallsyms", "--skip-frames", "btrfs_*", "--where",
                  "caller=path_openat", "--worst", 1, FIXTURES / "stacks" / "stacks.perf.data.xz")
        [wait] = self.rows("locks", *choice)
        pieces = self.rows("explain", "--of", "locks", "--format", "csv", *choice)
        self.assertEqual((pieces[0]["start_ns"], sum(piece["duration_ns"] for piece in pieces)),
                         (wait["start_ns"], wait["duration_ns"]))

    def test_no_warning_speaks_of_a_condition_that_nobody_typed(self):
        done = self.ftally("explain", "--of", "states", FIXTURES / "small" / "run-over-four-buckets.txt")
        self.assertNotIn("--where", done.err)

    def test_a_starved_timer_thread_is_on_the_path_only_once_the_timer_is_due(self):
        pieces = self.rows("explain", "--of", "states", "--where", "comm=batch", "--worst", 1, "--format", "csv",
                           RECORDED / "starved.dat")
        self.assertEqual((pieces[0]["cause"], pieces[0]["comm"]), ("timer", "batch"))
        self.assertEqual({piece["comm"] for piece in pieces[1:]}, {"ktimers/1"})
        self.assertAlmostEqual(sum(piece["duration_ns"] for piece in pieces[1:]), 1.3e9, delta=1e7)
        culprits = collections.Counter()
        for piece in pieces:
            culprits[piece["culprit_comm"]] += piece["duration_ns"]
        self.assertEqual(culprits.most_common(1)[0][0], "runaway")

    def test_a_read_from_disk_is_the_disks_time(self):
        disks = self.rows("io", "--total", "--by", "dev", "--values", "service", RECORDED / "periodic.dat")
        rows = self.rows("explain", "--of", "periodic", "--where", "comm=sampler", "--worst", 100, "--total",
                         RECORDED / "periodic.dat")
        [waited] = [row for row in rows if row["cause"] == "io"]
        self.assertEqual(waited["culprit_comm"], disks[0]["dev"])
        self.assertLess(disks[0]["service_ns"] / 4, waited["duration_ns"])

    def test_pieces_tile_every_stall_and_little_is_unknown(self):
        for name, most_unknown in ("arm64/mixed.dat", 0.05), ("armhf/mixed.dat", 0.05), ("odd/lossy.dat", 1):
            choice = "--longer-than", "1ms", FIXTURES / name
            waits = self.rows("locks", "--worst", 10**5, *choice)
            pieces = self.rows("explain", "--of", "locks", "--format", "csv", *choice)
            reached = [wait["start_ns"] for wait in waits]
            for piece in pieces:
                self.assertEqual(piece["start_ns"], reached[piece["stall"] - 1])
                reached[piece["stall"] - 1] += piece["duration_ns"]
            self.assertGreater(len(waits), 5)
            self.assertEqual(reached, [wait["start_ns"] + wait["duration_ns"] for wait in waits])
            self.assertLessEqual(sum(piece["duration_ns"] for piece in pieces if piece["cause"] == "unknown"),
                                 most_unknown * sum(wait["duration_ns"] for wait in waits))

    def test_a_threads_work_is_in_the_cgroups_that_rt_finds(self):
        path = FIXTURES / "cgroups/moves.dat"
        ran = {row["cgroup"]: row["runtime_ns"] for row in self.rows(
            "rt", "--all", "--total", "--by", "cgroup", "--where", "comm=hog", path) if row["runtime_ns"]}
        pid = self.rows("rt", "--all", "--total", "--by", "pid", "--where", "comm=hog", path)[0]["pid"]
        pieces = {row["cgroup"]: row["duration_ns"] for row in self.rows(
            "explain", "--pid", pid, "--total", "--by", "cause,pid,cgroup", path)
            if (row["cause"], row["pid"]) == ("running", pid)}
        for cgroup in "/a", "/b":
            self.assertAlmostEqual(pieces[cgroup] / ran[cgroup], 1, delta=0.03)

    def test_standard_input_and_threads_change_nothing(self):
        path = FIXTURES / "arm64/mixed.dat"
        told = self.ftally("explain", "-j", 1, path).out
        self.assertIn("long runner (214) kept it off CPU 2", told)
        self.assertEqual(self.ftally("explain", "-j", 3, "-", input=path.read_bytes()).out, told)
