"""Lines of text traces, for the tests of the text reader."""
import lzma
from pathlib import Path
from typing import Any

from support import FIXTURES, Case, Done, Row

MS = 1_000_000
UUID = "0a1b2c3d-0000-4000-8000-00000000cafe"
HEADER = "# tracer: nop\n#\n"

Thread = tuple[str, int, int]  # comm, pid and the kernel's priority


def fixture(name: str) -> bytes:
    return lzma.decompress((FIXTURES / "text" / f"{name}.txt.xz").read_bytes())


def seconds(us: int) -> str:
    return f"{us // 10**6}.{us % 10**6:06}"


def line(us: int, text: str, cpu: int = 0, comm: str = "sh", pid: int = 90) -> str:
    return f"{comm:>16}-{pid:<7} [{cpu:03}] d..2. {seconds(us):>12}: {text}\n"


def switch(prev: Thread, following: Thread) -> str:
    return ("sched_switch: prev_comm={} prev_pid={} prev_prio={} prev_state=S ==> "
            "next_comm={} next_pid={} next_prio={}").format(*prev, *following)


def frequency(khz: int, cpu: int = 0) -> str:
    return f"cpu_frequency: state={khz} cpu_id={cpu}"


def mark(text: str) -> str:
    return f"tracing_mark_write: {text}"


IDLE, MOTOR = ("swapper/0", 0, 120), ("motor", 301, 19)


class TextCase(Case):
    def total(self, table: str, trace: str | bytes | Path, by: str, values: str, *options: object,
              **expectations: Any) -> dict[Any, Any]:
        """{keys: values} over the whole window. One key or value stands alone, not in a tuple."""
        path = self.write("trace.txt", trace) if isinstance(trace, (str, bytes)) else trace
        rows = self.rows(table, "--total", "--by", by, "--values", values, *options, path, **expectations)

        def pick(row: Row, names: str) -> Any:
            cells = tuple(row[name] for name in names.split(","))
            return cells if len(cells) > 1 else cells[0]
        return {pick(row, by): pick(row, values) for row in rows}

    def run_on(self, table: str, trace: str | bytes, *options: object, **expectations: Any) -> Done:
        return self.ftally(table, *options, self.write("trace.txt", trace), **expectations)

    def lost(self, table: str, trace: str | bytes, **expectations: Any) -> Any:
        """The time in which any CPU was in a gap."""
        return self.rows(table, "--total", self.write("trace.txt", trace), **expectations)[0]["lost_ns"]
