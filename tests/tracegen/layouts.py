"""Event formats as several kernels lay them out, and the packing of one record's payload."""
import functools
import re
from collections.abc import Mapping
from typing import Any

from .pages import ByteOrder

# An event's C declarations joined by "; ", and its print fmt.
Format = tuple[str, str]

KERNELS = ("3.10", "6.1", "6.19")
COMMON = "unsigned short common_type; unsigned char common_flags; unsigned char common_preempt_count; int common_pid"
SIZES = {"char": 1, "u8": 1, "unsigned char": 1, "unsigned short": 2, "int": 4, "pid_t": 4, "unsigned int": 4,
         "u32": 4, "dev_t": 4, "__data_loc char[]": 4, "u64": 8, "s64": 8, "sector_t": 8, "unsigned long long": 8}
SIGNED = {"int", "pid_t", "long", "s64"}

# The bit of each letter in sched_switch's prev_state; "R+" is a preempted task.
OLD_STATES = {"R": 0, "S": 1, "D": 2, "T": 4, "t": 8, "Z": 16, "X": 32, "x": 64, "K": 128, "W": 256, "P": 512,
              "R+": 1024}
NEW_STATES = {"R": 0, "S": 1, "D": 2, "T": 4, "t": 8, "X": 16, "Z": 32, "P": 64, "I": 128, "R+": 256}


def task_states(kernel: str) -> dict[str, int]:
    return OLD_STATES if kernel == "3.10" else NEW_STATES


def printed(text: str, *arguments: str) -> str:
    """A print fmt; an argument that is a bare name stands for that field."""
    return ", ".join([f'"{text}"', *(f"REC->{each}" if each.isidentifier() else each for each in arguments)])


def parse_declaration(declaration: str) -> tuple[str, str, str | None]:
    """Its type, its name, and what stands in its brackets if it is an array."""
    found = re.fullmatch(r"(.*?) ?(\w+)(?:\[(\d*)\])?", declaration)
    assert found, declaration
    return found[1], found[2], found[3]


def plainly(fields: str) -> Format:
    """The fields, and a print fmt that shows each as name=value."""
    found = [parse_declaration(field) for field in fields.split("; ")]

    def conversion(kind: str) -> str:
        return "%s" if "char" in kind else "%llu" if kind == "u64" else "%d" if kind in SIGNED else "%lu"
    return fields, printed(" ".join(f"{name}={conversion(kind)}" for kind, name, _ in found),
                           *(f"__get_str({name})" if "__data_loc" in kind else name for kind, name, _ in found))


def scheduler_formats(kernel: str) -> dict[str, Format]:
    states = task_states(kernel)
    letters = ", ".join(f'{{ {bit}, "{letter}" }}' for letter, bit in states.items() if letter[0] != "R")
    asleep = f"REC->prev_state & ({states['R+']}-1)"
    name = "__data_loc char[] {}" if kernel == "6.19" else "char {}[16]"
    wakeup = ("char comm[16]; pid_t pid; int prio; " + "int success; " * (kernel == "3.10") + "int target_cpu",
              printed("comm=%s pid=%d prio=%d target_cpu=%03d", "comm", "pid", "prio", "target_cpu"))
    fork, fork_shown = plainly(
        f"{name.format('parent_comm')}; pid_t parent_pid; {name.format('child_comm')}; pid_t child_pid")
    return {
        "sched/sched_switch": (
            "char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state; "
            "char next_comm[16]; pid_t next_pid; int next_prio",
            printed("prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d next_prio=%d",
                    "prev_comm", "prev_pid", "prev_prio", f'{asleep} ? __print_flags({asleep}, "|", {letters}) : "R"',
                    f'REC->prev_state & {states["R+"]} ? "+" : ""', "next_comm", "next_pid", "next_prio")),
        "sched/sched_waking": wakeup,
        "sched/sched_wakeup": wakeup,
        "sched/sched_wakeup_new": wakeup,
        "sched/sched_pi_setprio": plainly(f"{name.format('comm')}; pid_t pid; int oldprio; int newprio"),
        "sched/sched_process_fork": (fork, fork_shown.replace("parent_comm=", "comm=").replace("parent_pid=", "pid=")),
        "sched/sched_process_exit": plainly("char comm[16]; pid_t pid; int prio"),
        "task/task_rename": plainly("pid_t pid; " * (kernel != "6.19") +
                                    "char oldcomm[16]; char newcomm[16]; short oom_score_adj"),
    }


def power_formats() -> dict[str, Format]:
    step = ("unsigned int cpu; int target; int idx; void * fun",
            printed("cpu: %04u target: %3d step: %3d (%ps)", "cpu", "target", "idx", "fun"))
    return {
        "power/cpu_frequency": plainly("u32 state; u32 cpu_id"),
        "power/cpu_idle": plainly("u32 state; u32 cpu_id"),
        "power/cpu_frequency_limits": ("u32 min_freq; u32 max_freq; u32 cpu_id",
                                       printed("min=%lu max=%lu cpu_id=%lu", "min_freq", "max_freq", "cpu_id")),
        "power/suspend_resume": ("const char * action; int val; u8 start",
                                 printed("%s[%u] %s", "action", "val", '(REC->start) ? "begin" : "end"')),
        "cpuhp/cpuhp_enter": step,
        "cpuhp/cpuhp_multi_enter": step,
        "cpuhp/cpuhp_exit": ("unsigned int cpu; int state; int idx; int ret",
                             printed(" cpu: %04u  state: %3d step: %3d ret: %d", "cpu", "state", "idx", "ret")),
    }


def lock_formats() -> dict[str, Format]:
    def tree_lock(times: str) -> Format:
        fields, shown = plainly(f"u64 block; u64 generation; {times}u64 owner; int is_log_tree")
        return "u8 fsid[16]; " + fields, '"%pU: ' + shown[1:].replace('", ', '", REC->fsid, ', 1)

    flags = ", ".join(f'{{ {1 << bit}, "{name}" }}'
                      for bit, name in enumerate("SPIN READ WRITE RT PERCPU MUTEX".split()))
    plain = ("tree_unlock tree_read_unlock try_tree_read_lock try_tree_write_lock tree_read_lock_atomic "
             "tree_read_unlock_blocking set_lock_blocking_read set_lock_blocking_write")
    return {
        **{f"btrfs/btrfs_{name}": tree_lock("u64 start_ns; u64 end_ns; u64 diff_ns; ")
           for name in ("tree_lock", "tree_read_lock")},
        **{f"btrfs/btrfs_{name}": tree_lock("") for name in plain.split()},
        "lock/contention_begin": ("void * lock_addr; unsigned int flags",
                                  printed("%p (flags=%s)", "lock_addr", f'__print_flags(REC->flags, "|", {flags})')),
        "lock/contention_end": ("void * lock_addr; int ret", printed("%p (ret=%d)", "lock_addr", "ret")),
    }


def block_formats(kernel: str) -> dict[str, Format]:
    head = "dev_t dev; sector_t sector; unsigned int nr_sector; "
    rwbs = "unsigned short ioprio; char rwbs[10]; " if kernel == "6.19" else "char rwbs[8]; "
    error = "errors" if kernel == "3.10" else "error"
    device = "REC->dev >> 20", "REC->dev & 1048575", "rwbs"
    place = "__get_str(cmd)", "sector", "nr_sector"
    done = (f"{head}int {error}; {rwbs}__data_loc char[] cmd",
            printed("%d,%d %s (%s) %llu + %u [%d]", *device, *place, error))
    return {
        "block/block_rq_issue": (f"{head}unsigned int bytes; {rwbs}char comm[16]; __data_loc char[] cmd",
                                 printed("%d,%d %s %u (%s) %llu + %u [%s]", *device, "bytes", *place, "comm")),
        "block/block_rq_requeue": done,
        "block/block_rq_complete": done,
    }


def ftrace_formats(kernel: str) -> dict[str, Format]:
    times = "unsigned long long calltime; unsigned long long rettime"
    leaving = {"3.10": f"{times}; unsigned long overrun; int depth", "6.1": f"int depth; unsigned int overrun; {times}",
               "6.19": f"unsigned long retval; int depth; unsigned int overrun; {times}"}[kernel]
    caller = "(void *)REC->ip"
    return {
        "ftrace/print": ("unsigned long ip; char buf[]", printed("%ps: %s", caller, "buf")),
        "ftrace/bprint": ("unsigned long ip; const char * fmt; u32 buf[]", printed("%ps: %s", caller, "fmt")),
        "ftrace/bputs": ("unsigned long ip; const char * str", printed("%ps: %s", caller, "str")),
        "ftrace/funcgraph_entry": (f"unsigned long func; {'long' if kernel == '6.19' else 'int'} depth",
                                   printed("--> %ps (%d)", "(void *)REC->func", "depth")),
        "ftrace/funcgraph_exit": (f"unsigned long func; {leaving}",
                                  printed("<-- %ps (%d) (start: %llx  end: %llx)", "(void *)REC->func", "depth",
                                          "calltime", "rettime")),
    }


class Layout:
    """One event: FIELDS is C declarations joined by "; ", laid out with natural alignment."""

    def __init__(self, path: str, identifier: int, fields: str, shown: str, long_size: int) -> None:
        self.system, self.name = path.split("/")
        self.id, self.size, lines = identifier, 0, []
        self.fields: list[tuple[str, str, int, int]] = []  # name, type, offset and size
        for declaration in f"{COMMON}; {fields}".split("; "):
            kind, name, count = parse_declaration(declaration)
            width = SIZES.get(kind, long_size)
            offset = self.size + -self.size % width
            size = width if count is None else width * int(count or 0)
            self.fields.append((name, kind, offset, size))
            self.size = offset + size
            lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{int(kind in SIGNED)};\n")
        self.text = (f"name: {self.name}\nID: {self.id}\nformat:\n{''.join(lines[:4])}\n{''.join(lines[4:])}\n"
                     f"print fmt: {shown}\n").encode()

    def pack(self, values: Mapping[str, Any], order: ByteOrder) -> bytes:
        """Fields that VALUES lacks are zero, and values that this layout lacks are left out."""
        payload = bytearray(self.size)
        for name, kind, offset, size in self.fields:
            value: Any = self.id if name == "common_type" else values.get(name)
            if isinstance(value, str):
                value = value.encode(errors="surrogateescape")
            if kind.startswith("__data_loc"):
                text = (value or b"") + b"\0"
                value = len(text) << 16 | len(payload)
                payload += text
            if isinstance(value, int):
                payload[offset:offset + size] = (value % (1 << 8 * size)).to_bytes(size, order)
            elif value is not None:
                value = value[:size] if size else value
                payload[offset:offset + len(value)] = value
        return bytes(payload)


@functools.cache
def layouts(kernel: str, long_size: int, own: tuple[tuple[str, str], ...] = ()) -> dict[str, Layout]:
    """By event name. OWN holds further ("system/name", "C declarations")."""
    formats = {**ftrace_formats(kernel), **scheduler_formats(kernel), **power_formats(), **lock_formats(),
               **block_formats(kernel), "irq/softirq_raise": plainly("unsigned int vec"),
               **{path: plainly(fields) for path, fields in own}}
    # Other numbers for each kernel, so that no reader gets by with remembered ones.
    first = 1 + 300 * KERNELS.index(kernel)
    return {path.split("/")[1]: Layout(path, first + index, *described, long_size)
            for index, (path, described) in enumerate(formats.items())}
