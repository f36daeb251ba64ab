"""A table that would be too large is refused before it takes the memory or the disk."""
import resource
import subprocess

from support import FTALLY, SANITIZED, Case

DAY = 86400
MEMORY = 600 << 20


def modest_means():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def frequencies(times, cpus):
    """At each of TIMES, in seconds, every CPU changes its frequency and runs a real-time task."""
    return "".join(f"  a-1 [{cpu:03}] .... {time}.000000: cpu_frequency: state={1000 + step} cpu_id={cpu}\n"
                   f"  a-1 [{cpu:03}] .... {time}.000000: sched_switch: prev_comm=a prev_pid={100 * step + cpu + 1} "
                   f"prev_prio=9 prev_state=S ==> next_comm=a next_pid={100 * step + cpu + 101} next_prio=9\n"
                   for step, time in enumerate(times) for cpu in range(cpus))


class Limits(Case):
    def quickly_refused(self, *args, saying):
        return self.refused(*args, "-j1", saying=saying, preexec_fn=modest_means)

    def test_a_leap_is_named(self):
        for cpus, days in (1, 14), (8, 2), (4, 21), (1, 3650):
            end = 101 + days * DAY
            trace = self.write("leap.txt", frequencies([100, 101, end], cpus))
            for command in ["report", "-o", self.tmp / "report"], ["freq"], ["rt"], ["counts", "--wide"]:
                if command[0] == "counts" and days == 2:
                    continue
                with self.subTest(cpus=cpus, days=days, command=command[0]):
                    self.quickly_refused(*command, trace, saying=f"leaps by {days} days, from 101.000000")
                    self.assertEqual(list(self.tmp.glob("report/*")), [])

    def test_the_longest_of_several_leaps(self):
        trace = self.write("leap.txt", frequencies([100 + days * DAY for days in (0, 7, 15, 22)], 1))
        self.quickly_refused("freq", trace, saying=f"leaps by 8 days, from {100 + 7 * DAY}.000000")

    def test_each_advice_works(self):
        end = 101 + 21 * DAY
        trace = self.write("leap.txt", frequencies([100, 101, end, end + 2], 1))
        self.assertEqual(len(self.rows("freq", trace, "--to", "101")), 10)
        self.assertEqual(len(self.rows("freq", trace, "--from", end)), 20)
        self.assertEqual(sum(row["residency_ns"] for row in self.rows("freq", trace, "-I", "60min")),
                         (end + 2 - 100) * 10**9)
        self.ftally("report", trace, "--to", "101", "-o", self.tmp / "report")

    def test_too_many_rows_take_little_memory(self):
        # 16 CPUs for 3000 s in buckets of 1 ms are 48 million rows.
        trace = self.write("long.txt", frequencies(range(100, 3101, 100), 16))
        done = self.quickly_refused("freq", trace, "-I", "1ms", "--values", "residency,residency_max,mean_khz",
                                    saying="limit of 40 million rows")
        self.assertNotIn("leap", done.err)

    def test_a_large_table_below_the_limit_is_whole(self):
        # 2 CPUs for 3000 s in buckets of 1 ms are 6 million rows.
        trace = self.write("long.txt", frequencies(range(100, 3101, 100), 2))
        done = subprocess.run(["sh", "-c", '"$@" | wc -l', "-", FTALLY, "freq", trace, "-I", "1ms", "--by", "cpu",
                               "--values", "residency,residency_max,mean_khz"],
                              capture_output=True, text=True, check=True)
        self.assertEqual((int(done.stdout), done.stderr), (1 + 6_000_000, ""))
