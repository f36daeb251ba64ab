"""Small inputs with very many names, spans, subjects, blocks or builds, where a cost could grow faster than the job."""
import csv
import random
import subprocess
from pathlib import Path

FILE_SYSTEM = "00112233-4455-6677-8899-aabbccddeeff"
FIRST_US = 100_000_000


def line(us: int, event: str, pid: int = 1) -> str:
    return f"  task-{pid} [000] .... {us // 10**6}.{us % 10**6:06}: {event}\n"


def write_tasks(count: int, seed: int, target: Path) -> None:
    """COUNT real-time tasks, each with a name of its own, are forked, run for about a millisecond, and exit."""
    chance, us = random.Random(seed), FIRST_US
    with target.open("w") as out:
        for task in range(1000, 1000 + count):
            out.write(line(us, f"sched_process_fork: comm=t{task} pid={task} child_comm=t{task + 1} "
                               f"child_pid={task + 1}", task))
            out.write(line(us, f"sched_waking: comm=t{task + 1} pid={task + 1} prio=9 target_cpu=000", task))
            us += chance.randint(20, 22)
            out.write(line(us, f"sched_switch: prev_comm=t{task} prev_pid={task} prev_prio=9 prev_state=X ==> "
                               f"next_comm=t{task + 1} next_pid={task + 1} next_prio=9", task))
            us += chance.randint(950, 1000)


def write_build(count: int, target: Path) -> None:
    """As in a build: one process starts COUNT others in turn, and sleeps until each has done its work and exited."""
    def switch(prev: tuple[str, int], state: str, following: tuple[str, int]) -> str:
        return (f"sched_switch: prev_comm={prev[0]} prev_pid={prev[1]} prev_prio=120 prev_state={state} ==> "
                f"next_comm={following[0]} next_pid={following[1]} next_prio=120")

    with target.open("w") as out:
        for pid in range(1000, 1000 + count):
            events = [(1, f"task_newtask: pid={pid} comm=make clone_flags=1200011 oom_score_adj=0"),
                      (1, f"sched_process_fork: comm=make pid=1 child_comm=make child_pid={pid}"),
                      (1, f"sched_wakeup_new: comm=make pid={pid} prio=120 target_cpu=000"),
                      (1, switch(("make", 1), "S", ("make", pid))),
                      (pid, f"sched_process_exec: filename=/usr/bin/cc pid={pid} old_pid={pid}"),
                      (pid, f"tracing_mark_write: B|{pid}|compile"), (pid, f"tracing_mark_write: E|{pid}"),
                      (pid, f"sched_process_exit: comm=cc pid={pid} prio=120"),
                      (pid, "sched_waking: comm=make pid=1 prio=120 target_cpu=000"),
                      (pid, switch(("cc", pid), "Z", ("make", 1)))]
            out.writelines(line(FIRST_US + 100 * pid + 10 * step, event, logger)
                           for step, (logger, event) in enumerate(events))


def write_runs(ftally: Path, subjects: int, seeds: range, folder: Path) -> None:
    """A metrics file for each seed."""
    folder.mkdir()
    trace = folder / "trace.txt"
    for seed in seeds:
        write_tasks(subjects, seed, trace)
        subprocess.run([ftally, "metrics", trace, "-o", folder / f"{seed}.csv"], check=True, capture_output=True)
    trace.unlink()


def write_spans(count: int, target: Path) -> None:
    """All begin before the first one ends, and each lasts for five times COUNT milliseconds."""
    with target.open("w") as out:
        for mark, us in ("S", FIRST_US), ("F", FIRST_US + 5000 * count):
            out.writelines(line(us + span, f"tracing_mark_write: {mark}|1|upload|{span}") for span in range(count))


def write_blocks(count: int, target: Path) -> None:
    """Each of COUNT blocks is locked and released once."""
    with target.open("w") as out:
        for block in range(count):
            us, where = FIRST_US + 10 * block, f"{FILE_SYSTEM}: block={block * 16384} generation=1"
            out.write(line(us, f"btrfs_tree_lock: {where} start_ns={us * 1000 - 500} end_ns={us * 1000} diff_ns=500 "
                               "owner=5 is_log_tree=0"))
            out.write(line(us + 5, f"btrfs_tree_unlock: {where} owner=5 is_log_tree=0"))


def write_ring(wakings: int, target: Path) -> None:
    """Fifty threads wake each other in a ring, so each one's sleep has a chain of all the others behind it."""
    with target.open("w") as out:
        for turn in range(wakings):
            us, pid, woken = FIRST_US + 100 * turn, 100 + turn % 50, 100 + (turn + 1) % 50
            out.write(line(us, f"sched_waking: comm=w{woken} pid={woken} prio=50 target_cpu=000", pid))
            out.write(line(us + 5, f"sched_switch: prev_comm=w{pid} prev_pid={pid} prev_prio=50 prev_state=D ==> "
                                   f"next_comm=w{woken} next_pid={woken} next_prio=50", pid))


def write_builds(model: Path, count: int, folder: Path) -> None:
    """COUNT metrics files with the rows of MODEL, which vary by 5%. One task's are 30% higher from the middle on."""
    chance = random.Random(count)
    with model.open(newline="") as file:
        header, *rows = csv.reader(file)
    folder.mkdir()
    for build in range(count):
        with (folder / f"{build:05}.csv").open("w", newline="") as file:
            out = csv.writer(file)
            out.writerow(header)
            for metric, subject, value, unit in rows:
                if not metric.startswith("meta."):
                    shift = 1.3 if subject == "audio mix" and build >= count // 2 else 1
                    value = f"{float(value) * shift * chance.lognormvariate(0, 0.05):.{0 if unit == 'ns' else 6}f}"
                out.writerow([metric, subject, {"meta.run": build, "meta.checksum": ""}.get(metric, value), unit])
