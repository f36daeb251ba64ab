"""Totals against what the kernel itself counted while the fixtures were recorded."""
from support import FIXTURES, Case

MS = 10**6


def time_in_state(path):
    """{(the policy's first CPU, kHz): ns}"""
    lines = map(str.split, path.read_text().splitlines())
    return {(int(policy.removeprefix("policy")), int(khz)): int(ticks) * 10 * MS for policy, khz, ticks in lines}


class KernelCounts(Case):
    def test_runtime_of_the_long_tasks_is_within_8_percent(self):
        for machine in "arm64", "armhf", "s390x":
            found = {row["pid"]: row["runtime_ns"]
                     for row in self.rows("rt", "--total", "--by", "pid", FIXTURES / machine / "mixed.dat")}
            lines = (FIXTURES / machine / "mixed.cputime.tsv").read_text(errors="replace").splitlines()
            counted = {name: (int(pid), int(ns)) for pid, ns, name in (line.split("\t") for line in lines)}
            for name in "audio mix", "long runner":
                pid, ns = counted[name]
                self.assertAlmostEqual(found[pid], ns, delta=ns * 0.08, msg=(machine, name))

    def test_residency_is_within_80_ms(self):
        for machine in "arm64", "armhf":
            before, after = (time_in_state(FIXTURES / machine / f"mixed.time_in_state.{when}")
                             for when in ("begin", "end"))
            rows = self.rows("freq", "--total", "--from", "marker:truth begin", "--to", "marker:truth end",
                             FIXTURES / machine / "mixed.dat")
            found = {(row["cpu"], row["freq_khz"]): row["residency_ns"] for row in rows}
            self.assertEqual(len(after), 9)
            for first, khz in after:
                for cpu in first, first + 1:
                    self.assertAlmostEqual(found.get((cpu, khz), 0), after[first, khz] - before[first, khz],
                                           delta=80 * MS,
                                           msg=(machine, cpu, khz))
