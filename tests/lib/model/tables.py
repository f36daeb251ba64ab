"""Each table's stretches and points. With all records at hand, the rules can look both ways in time."""
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tracegen import IDLE_EXIT, Record

from .recording import TREE_LOCKS, Recording, filesystem, frequency_marker, operation, runnable, span_marker
from .tally import Fact, Keys, point, union

TREE_NAMES = {1: "ROOT_TREE", 2: "EXTENT_TREE", 3: "CHUNK_TREE", 4: "DEV_TREE", 5: "FS_TREE", 7: "CSUM_TREE",
              8: "QUOTA_TREE", 9: "UUID_TREE", 10: "FREE_SPACE_TREE", 11: "BLOCK_GROUP_TREE",
              2**64 - 6: "TREE_LOG"}

Fields = dict[str, Any]
Release = tuple[int, int, str]  # the time, the pid and the mode
PriorityChange = tuple[int, int, int]  # the time, the old one and the new one
PowerChange = tuple[int, int | None, str, Any]  # the time, the CPU or None for all, what changes, and its value
OpenSpan = tuple[object, int, list[int]]  # its name, its start, and the starts and ends of its children


def lock_keys(record: Record) -> Keys:
    owner = record.fields["owner"]
    subvolume = 256 <= owner < 2**48
    return dict(tree="subvol" if subvolume else {1: "root", 2: "extent", 5: "subvol"}.get(owner, "other"),
                owner=owner if subvolume else TREE_NAMES.get(owner), mode=TREE_LOCKS[record.name][1],
                fs=filesystem(record.fields["fsid"]), block=record.fields["block"], cpu=record.cpu, pid=record.pid)


def blocker(recording: Recording, keys: Keys, start: int, end: int, releases: list[Release]) -> int | None:
    for time, pid, mode in itertools.takewhile(lambda release: release[0] >= start, reversed(releases)):
        if pid != keys["pid"] and "write" in (mode, keys["mode"]):
            return None if recording.crosses_gap(time, end) else pid
    return None


def locks(recording: Recording, window_end: int | None = None) -> Iterator[Fact]:
    held: dict[tuple[object, int, str], Record] = {}
    releases: dict[object, list[Release]] = defaultdict(list)
    released: set[str] = set()
    replaced: set[str] = set()
    for record in recording.named(*TREE_LOCKS):
        keys, (acquires, mode) = lock_keys(record), TREE_LOCKS[record.name]
        block = keys["fs"], keys["block"]
        earlier = held.pop((block, record.pid, mode), None)
        if acquires:
            held[block, record.pid, mode] = record
            replaced |= {mode} if earlier else set()
            yield point("acquires", keys, record.time)
            if record.name in ("btrfs_tree_lock", "btrfs_tree_read_lock") and record.fields["start_ns"]:
                start = record.time - record.fields["diff_ns"]
                keys = {**keys, "blocker_pid": blocker(recording, keys, start, record.time, releases[block])}
                yield Fact("wait", keys, start, record.time)
            continue
        released.add(mode)
        releases[block].append((record.time, record.pid, mode))
        if earlier and not recording.crosses_gap(earlier.time, record.time, (earlier.cpu, record.cpu)):
            yield Fact("hold", keys, earlier.time, record.time)
    end = window_end or recording.last

    def overtaken(hold: Record) -> bool:
        mine = lock_keys(hold)
        later = (lock_keys(each) for each in recording.named(*TREE_LOCKS)
                 if each.time > hold.time and TREE_LOCKS[each.name][0])
        return any((keys["fs"], keys["block"]) == (mine["fs"], mine["block"])
                   and "write" in (keys["mode"], mine["mode"]) for keys in later)
    for (_, _, mode), record in held.items():
        if not recording.gaps and mode in released - replaced and record.time <= end and not overtaken(record):
            yield Fact("hold", lock_keys(record), record.time, end)


class Priorities:
    """What sched_pi_setprio says of each task."""

    def __init__(self, recording: Recording) -> None:
        self.changes: dict[int, list[PriorityChange]] = defaultdict(list)
        for record in recording.named("sched_pi_setprio"):
            self.changes[record.fields["pid"]].append((record.time, record.fields["oldprio"], record.fields["newprio"]))

    def between(self, pid: int, start: int, end: int) -> list[PriorityChange]:
        return [change for change in self.changes[pid] if start <= change[0] <= end]

    def keys(self, pid: int, comm: str, prio: int, time: int) -> Keys:
        boosted = False
        for _, old, new in self.between(pid, 0, time):
            boosted = new < 100 and (boosted or old >= 100)
        kind = ("idle" if pid == 0 else "normal" if prio >= 100 else "boosted" if boosted else "deadline"
                if prio < 0 else
                "stop" if re.fullmatch(r"migration/\d+", comm) else "rt")
        return {"class": kind, "prio": 99 - prio if 0 <= prio < 100 else None, "pid": pid, "comm": comm}


def run(priorities: Priorities, cpu: int, start: int, end: int, opening: Fields, closing: Fields) -> Iterator[Fact]:
    """OPENING and CLOSING are its switches' fields; one of them may be empty."""
    pid, comm = (closing["prev_pid"], closing["prev_comm"]) if closing else (opening["next_pid"], opening["next_comm"])
    if opening and opening["next_pid"] != pid or not closing and comm.startswith("migration/"):
        yield Fact("unknown", {"cpu": cpu}, start, end)
        return
    pieces = [(start, closing["prev_prio"])] if not opening else [
        (start, opening["next_prio"]), *((time, new) for time, _, new in priorities.between(pid, start, end))]
    if closing:
        pieces[-1] = pieces[-1][0], min(pieces[-1][1], closing["prev_prio"])
    for (begin, prio), (until, _) in itertools.pairwise([*pieces, (end, 0)]):
        yield Fact("runtime", {"cpu": cpu, **priorities.keys(pid, comm, prio, begin if opening else end)}, begin, until)


def rt(recording: Recording) -> Iterator[Fact]:
    """Of every class."""
    priorities, all_switches = Priorities(recording), recording.named("sched_switch")
    for cpu in recording.cpus:
        gaps = sorted(gap for gap in recording.gaps if gap.cpu == cpu)
        yield from (Fact("unknown", {"cpu": cpu}, gap.start, gap.end) for gap in gaps)
        for start, end in zip([recording.first, *(gap.end for gap in gaps)],
                              [*(gap.start for gap in gaps), recording.last]):
            switches = [(each.time, each.fields) for each in all_switches
                        if each.cpu == cpu and start <= each.time <= end]
            if not switches:
                yield Fact("unknown", {"cpu": cpu}, start, end)
                continue
            edges: list[tuple[int, Fields]] = [(start, {}), *switches, (end, {})]
            for (begin, opening), (until, closing) in itertools.pairwise(edges):
                pid = closing["prev_pid"] if closing else opening["next_pid"]
                if pid and not (opening and closing) and any(
                        begin < each.time < until and pid in (each.fields["prev_pid"], each.fields["next_pid"])
                        for each in all_switches):
                    yield Fact("unknown", {"cpu": cpu}, begin, until)
                else:
                    yield from run(priorities, cpu, begin, until, opening, closing)


def offline_times(recording: Recording) -> Iterator[tuple[int, int, int]]:
    """(CPU, from, to). A way down is a row of steps whose target lies below them."""
    down_since = {}
    going_down = set()
    for record in recording.named("cpuhp_enter", "cpuhp_multi_enter", "cpuhp_exit"):
        cpu = record.fields["cpu"]
        if record.name == "cpuhp_exit":
            if record.fields["state"] > record.fields["idx"]:
                going_down.discard(cpu)
            elif cpu in going_down:
                down_since[cpu] = record.time
        elif record.fields["target"] < record.fields["idx"]:
            going_down.add(cpu)
        elif cpu in going_down:
            going_down.remove(cpu)
            yield cpu, down_since.pop(cpu), record.time
    yield from ((cpu, since, recording.last) for cpu, since in down_since.items())


def power_changes(recording: Recording) -> list[PowerChange]:
    """In time order."""
    changes: list[PowerChange] = []
    for record in recording.named("cpu_frequency", "cpu_idle", "print"):
        ignored = recording.crosses_gap(record.time, record.time)
        if record.name != "print":
            what = "idle" if record.name == "cpu_idle" else "ignored" if ignored else "event"
            changes.append((record.time, record.fields["cpu_id"], what, record.fields["state"]))
        elif marker := frequency_marker(record):
            changes.append((record.time, marker[0], "ignored" if ignored else "marker", marker[1]))
    for gap in recording.gaps:
        changes += [(gap.start, None, "event", None), (gap.start, gap.cpu, "idle", None)]
    for cpu, start, end in offline_times(recording):
        changes += [(start, cpu, "offline", True), (end, cpu, "offline", False)]
    return sorted(changes, key=lambda change: change[0])


def freq(recording: Recording) -> Iterator[Fact]:
    changes = power_changes(recording)
    for cpu in recording.cpus | {change[1] for change in changes if change[1] is not None}:
        since, traced, offline = recording.first, False, False
        khz: int | None = None
        idle: int | None = None
        for time, _, what, value in [*(change for change in changes if change[1] in (cpu, None)),
                                     (recording.last, cpu, "end", None)]:
            state = "offline" if offline else None if idle is None else "active" if idle == IDLE_EXIT else "idle"
            yield Fact("residency", dict(cpu=cpu, freq_khz=khz, state=state, idle_state=idle
                                         if state == "idle" else None), since, time)
            since = time
            if what == "idle":
                idle = value
            elif what == "offline":
                khz, idle, offline = None, None, bool(value)
            elif not offline and (what == "event" or what == "marker" and not (khz and traced)):
                if khz and value and khz != value:
                    yield point("transitions", dict(cpu=cpu, freq_khz=value), time)
                khz, traced = value, what == "event"


def rt_by_frequency(recording: Recording) -> Iterator[Fact]:
    stays = [fact for fact in freq(recording) if fact.measure == "residency"]
    for fact in rt(recording):
        if fact.measure == "unknown":
            yield fact
            continue
        for stay in stays:
            if stay.keys["cpu"] == fact.keys["cpu"] and stay.start < fact.end and fact.start < stay.end:
                yield Fact("runtime", {**fact.keys, "freq_khz": stay.keys["freq_khz"]}, max(stay.start, fact.start),
                           min(stay.end, fact.end))


def wakeups(recording: Recording) -> Iterator[Fact]:
    """Of every class."""
    priorities = Priorities(recording)
    woken: dict[int, int] = {}
    switched_out: set[int] = set()
    waking: set[int] = set()
    for record in recording.named("sched_switch", "sched_waking", "sched_wakeup"):
        fields = record.fields
        if record.name == "sched_wakeup" and fields["pid"] in waking:
            waking.remove(fields["pid"])
            continue
        if record.name != "sched_switch":
            woken[fields["pid"]] = record.time
            waking |= {fields["pid"]} if record.name == "sched_waking" else set()
            continue
        waking.discard(fields["next_pid"])
        # A waking may come just before the switch that puts its task to sleep, and counts unless the
        # switch-in is missing.
        if runnable(fields["prev_state"]) or fields["prev_pid"] in switched_out:
            woken.pop(fields["prev_pid"], None)
        elif fields["prev_pid"] in woken:
            woken[fields["prev_pid"]] = record.time
        switched_out = switched_out - {fields["next_pid"]} | {fields["prev_pid"]}
        start = woken.pop(fields["next_pid"], None)
        if start is not None and not recording.crosses_gap(start, record.time):
            keys = priorities.keys(fields["next_pid"], fields["next_comm"], fields["next_prio"], record.time)
            lifts = [(time, old) for time, old, new in priorities.between(keys["pid"], start + 1, record.time)
                     if new < 100 <= old and fields["next_prio"] < 100]
            for time, old in lifts[-1:]:
                before = priorities.keys(keys["pid"], keys["comm"], old, start)
                yield Fact("latency", {"cpu": record.cpu, **before}, start, time)
                start = time
            yield Fact("latency", {"cpu": record.cpu, **keys}, start, record.time)


def io(recording: Recording) -> Iterator[Fact]:
    """For recordings with no requeue, no partial completion, and none missing among requests for one place."""
    in_flight: dict[object, list[tuple[Keys, int, int]]] = defaultdict(list)
    for record in recording.named("block_rq_issue", "block_rq_complete"):
        fields, op = record.fields, operation(record.fields["rwbs"])
        queue = in_flight[fields["dev"], op, op != "flush" and fields["sector"]]
        if record.name == "block_rq_issue":
            size = fields["nr_sector"] * 512
            keys = dict(dev=f"dev{fields['dev'] >> 20}-{fields['dev'] % 2**20}", op=op, pid=record.pid,
                        comm=fields["comm"],
                        size_bytes=1 << size.bit_length() >> 1)
            queue.append((keys, record.time, fields["nr_sector"]))
            yield point("requests", keys, record.time)
            yield point("bytes", keys, record.time, size)
        elif queue and (fields["nr_sector"] or op == "flush"):
            keys, start, _ = queue.pop(next((at for at, each in enumerate(queue) if each[2] == fields["nr_sector"]), 0))
            if not recording.crosses_gap(start, record.time):
                yield Fact("service", keys, start, record.time)


def nested_spans(recording: Recording, record: Record, name: object,
                 stacks: dict[int, list[OpenSpan]]) -> Iterator[Fact]:
    """NAME opens a span on the record's task, and None closes one."""
    stack = stacks[record.pid] = [span for span in stacks[record.pid]
                                  if not recording.crosses_gap(span[1], record.time)]
    if name:
        stack.append((name, record.time, []))
    elif stack:
        name, start, children = stack.pop()
        if record.name == "funcgraph_exit":
            start = record.time - (record.fields["rettime"] - record.fields["calltime"])
        keys = dict(name=name, pid=record.pid)
        yield point("calls", keys, record.time)
        yield Fact("whole", keys, start, record.time)
        edges = [start, *children, record.time]
        yield from (Fact("self", keys, *part, counted=False) for part in zip(edges[::2], edges[1::2]))
        if stack:
            stack[-1][2].extend([start, record.time])


def spans(recording: Recording, pair: Sequence[str] = ()) -> Iterator[Fact]:
    stacks: dict[int, list[OpenSpan]] = defaultdict(list)
    started: dict[object, Record] = {}
    facts: list[Fact] = []
    for record in recording.named("print", "funcgraph_entry", "funcgraph_exit", *pair):
        if record.name != "print":
            opened = (record.fields["func"] if record.name == "funcgraph_entry" else
                      record.name in pair[:1] and record.name)
            facts += nested_spans(recording, record, opened, stacks)
            continue
        phase, *identity = span_marker(record) or [None]
        if phase in ("B", "E"):
            facts += nested_spans(recording, record, identity[0] if identity else None, stacks)
        elif phase == "S":
            started[tuple(identity)] = record
        elif (phase == "F" and (begin := started.pop(tuple(identity), None)) and
              not recording.crosses_gap(begin.time, record.time)):
            keys = dict(name=identity[0], pid=begin.pid)
            facts += [point("calls", keys, record.time),
                      *(Fact(each, keys, begin.time, record.time) for each in ("span", "self"))]
    wholes = defaultdict(list)
    for fact in facts:
        if fact.measure == "whole":
            wholes[fact.keys["name"], fact.keys["pid"]].append(fact)
        else:
            yield fact
    for same in wholes.values():
        # Every call has its length, but an instant adds to the sum once, however deep the recursion.
        yield from (Fact("span", fact.keys, fact.start, fact.end, summed=False) for fact in same)
        yield from (Fact("span", same[0].keys, *part, counted=False) for part in union(same))


def counts(recording: Recording) -> Iterator[Fact]:
    return (point("count", dict(event=record.name, cpu=record.cpu, pid=record.pid), record.time)
            for record in recording.records)


def contention(recording: Recording) -> Iterator[Fact]:
    waiting: dict[object, int] = {}
    for record in recording.named("contention_begin", "contention_end"):
        identity = record.pid, record.fields["lock_addr"], record.cpu if record.pid == 0 else None
        if record.name == "contention_begin":
            if identity not in waiting or recording.crosses_gap(waiting[identity], record.time):
                waiting[identity] = record.time
        elif (start := waiting.pop(identity, None)) and not recording.crosses_gap(start, record.time):
            yield Fact("wait", dict(pid=record.pid), start, record.time)
