"""Writes small Perfetto traces into the folder that it is given: one for each encoding, and each sign of loss."""
import sys
from pathlib import Path

from model.scenario import random_trace
from profilegen import Sampler
from tracegen import MS, Task, perfetto

ENCODINGS: list[dict[str, object]] = [
    {}, {"compact": True, "previous_ends": True}, {"dense": True, "generic": ["print", "block_rq_issue"]},
    {"compact": True, "waking_flags": False, "kernel": "3.10", "clock": [(5, 3), (6, 1000), (7, 5000)]}]


def main(folder: Path) -> None:
    task = Task(301, "motor", 19)
    for seed, encoding in enumerate(ENCODINGS):
        trace = random_trace(seed, steps=40, cpus=2)
        start = trace.records[0].time
        trace.lose(start + 20 * MS, cpu=1)
        trace.call(start, start + MS, task, "schedule")
        trace.rename(start + MS, task, "driver")
        trace.event(start + MS, "sys_enter", task, id=1, args=[1, 2, 3, 4, 5, 6])
        trace.instance("other").frequency(start + 2 * MS, 0, 816000)
        probe = [(1, start + 999 * MS), (2, 301), (542, [(1, "vfs_read"), (2, 1)])]
        sampler = Sampler(clock=5 + seed % 2, build_ids={"/bin/motor": bytes(range(20))})
        sampler.sample(start + 2 * MS, 301, [("/bin/motor", "_Z3runv", 1), ("/a", "", 2), ("/kernel", "f", 0)])
        sampler.sample(start + MS, 301)
        packets = [
            *sampler.packets,
            perfetto.trace_config(0), [(8, start), (69, [(2, 1)]), (10, 1)],
            [(6, [(1, [(1, 5), (2, start)]), (1, [(1, 6), (2, start + 9)])]), (10, 1)],
            *perfetto.packets(trace, period=30 * MS, **encoding),
            [(1, [(1, 0), (2, probe), (8, [(1, start + 999 * MS), (2, 4)])]), (10, 2), (42, 1)],
            perfetto.frequencies(start, [408000, 0]), perfetto.frequencies(start + 9 * MS, [0, 816000]),
            perfetto.process_tree([(301, "/bin/motor")], [(302, "audio", 301)]),
            perfetto.ftrace_stats(False, 1), perfetto.ftrace_stats(True, 1, overrun=5, dropped=seed),
            perfetto.trace_stats((seed % 2, seed // 2))]
        for compression in None, "zlib", "zstd":
            (folder / f"{seed}-{compression}").write_bytes(perfetto.encode(packets, compression, together=8))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
