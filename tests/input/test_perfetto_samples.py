"""The stack samples of Perfetto's data source linux.perf."""
import subprocess

from foreign_formats import MOTOR, START, FormatCase, turns
from profilegen import Sampler
from support import BUILD, WITHOUT
from tracegen import MS, S, perfetto

MAIN, READ = ("/bin/app", "main", 0x100), ("/lib/libc.so", "", 0x2724)
ENTRY, VFS_READ = ("/kernel", "entry", 0), ("/kernel", "vfs_read", 0)


def snapshot(boot, others):
    return [(6, [(1, [(1, clock), (2, time)]) for clock, time in {6: boot, **others}.items()]), (10, 1)]


class Samples(FormatCase):
    def save(self, *packets, **options):
        return self.write("trace", perfetto.encode([each for some in packets for each in some], **options))

    def symbols(self, path):
        return self.total("counts", "symbol", "count", "--where", "event!=sched_switch", path)

    def times(self, path):
        out = subprocess.run([BUILD / "tests/helpers/sample_slices", path], capture_output=True, text=True, check=True)
        return [int(line.split("\t")[0]) - START for line in out.stdout.splitlines()]

    def test_frames(self):
        sampler = Sampler()
        sampler.sample(START + 1 * MS, MOTOR.pid, [MAIN, READ, ENTRY, VFS_READ], pid=300)
        sampler.sample(START + 2 * MS, MOTOR.pid, [("/ERROR", "ERROR INVALID_MAP", 0), ("", "", 0x7f001000),
                                                   ("/bin/app", "_ZN2ns3runEv", 0x200)], pid=300)
        sampler.sample(START + 3 * MS, MOTOR.pid, pid=300)
        run = "_ZN2ns3runEv" if "iberty" in WITHOUT else "ns::run"
        for compression in None, "zlib":
            path = self.save(perfetto.packets(turns()), sampler.packets, compression=compression)
            self.assertEqual(self.total("counts", "comm,tgid,symbol,callchain,stack", "count", "--where",
                                        "event=cpu-clock", path), {
                ("motor", 300, "vfs_read", "main;libc.so+0x2724;entry;vfs_read", "entry;vfs_read"): 1,
                ("motor", 300, run, f"0x7f001000;{run}", None): 1, ("motor", 300, None, None, None): 1})

    def test_samples_alone_make_a_recording_in_whatever_order_they_come(self):
        sampler, times = Sampler(), [5, 1, 9, 3, 3, 7, 2, *range(300, 10, -2)]
        for time in times:
            sampler.sample(START + time, 10, [MAIN], cpu=time % 2)
        path = self.save(sampler.packets)
        self.assertEqual(self.times(path), sorted(times))
        self.assertEqual(self.rows("counts", "--total", path), [
            dict(start_ns=START + 1, length_ns=299, lost_ns=0, event="cpu-clock", count=len(times))])

    def test_samples_do_not_widen_the_window_of_the_kernels_events(self):
        sampler, kernel = Sampler(), perfetto.packets(turns())
        for time in -2, -1, 0, 500, 911, 912, 2000:
            sampler.sample(START + time * MS, 10, [MAIN])
        expected = self.ftally("rt", self.save(kernel)).out
        path = self.save(kernel, sampler.packets)
        self.assertEqual(self.ftally("rt", path).out, expected)
        self.assertEqual(self.times(path), [0, 500 * MS, 911 * MS])
        self.assertIn("left out 4 stack samples", self.ftally("counts", path).err)
        self.assertRegex(self.ftally("info", path).out, r"Events: +43\n")

    def test_another_clock_is_moved_by_the_latest_snapshot(self):
        sampler, kernel = Sampler(clock=3), perfetto.packets(turns())
        sampler.sample(40 * S + 1 * MS, 10, [MAIN])
        sampler.sample(40 * S + 101 * MS, 10, [MAIN])
        snapshots = [snapshot(START, {3: 40 * S, 5: 9 * S}), snapshot(START + 700 * MS, {3: 40 * S + 100 * MS})]
        self.assertEqual(self.times(self.save(snapshots, kernel, sampler.packets)), [1 * MS, 701 * MS])
        path = self.save(kernel, sampler.packets)
        self.assertEqual(self.symbols(path), {})
        self.assertIn("nothing relates their clock", self.ftally("counts", path).err)

    def test_numbers_start_again_and_mean_nothing_after_a_loss(self):
        sampler = Sampler()
        sampler.sample(START, 10, [MAIN])
        sampler.clear()
        sampler.sample(START + 1, 10, [ENTRY])
        sampler.sample(START + 2, 10, [ENTRY])
        self.assertEqual(self.symbols(self.save(sampler.packets)), {"main": 1, "entry": 2})
        del sampler.packets[2:4]
        sampler.packets[-1].append((perfetto.DROPPED, 1))
        path = self.save(sampler.packets, [[(8, START + 3), (66, [(1, 0), (17, 12)]), (10, sampler.writer)]])
        self.assertEqual(self.symbols(path), {"main": 1, None: 1})
        self.assertRegex(self.ftally("counts", path).err, "(?s)kernel lost 12 stack samples.*Perfetto lost packets")

    def test_each_writer_has_its_own_event_and_numbers(self):
        samplers = [Sampler(timebase=[(1, 5000), (4, 10)], writer=7), Sampler(timebase=[(1, 1), (4, 2)], writer=8),
                    Sampler(timebase=[(1, 1), (3, [(1, "sched:sched_switch")])])]
        for time, (sampler, frame) in enumerate(zip(samplers, [MAIN, ENTRY, VFS_READ])):
            sampler.sample(START + time, 10, [frame])
        path = self.save(*zip(*(sampler.packets for sampler in samplers)))
        self.assertEqual(self.total("counts", "event,symbol", "period", path),
                         {("cycles", "main"): 5000, ("page-faults", "entry"): 1, ("sched:sched_switch", "vfs_read"): 1})
        self.assertEqual(self.times(path), [0])
