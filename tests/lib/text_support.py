"""Lines of text traces, for the tests of the text reader."""
import lzma

from support import FIXTURES, Case

MS = 1_000_000
UUID = "0a1b2c3d-0000-4000-8000-00000000cafe"
HEADER = "# tracer: nop\n#\n"


def fixture(name):
    return lzma.decompress((FIXTURES / "text" / f"{name}.txt.xz").read_bytes())


def seconds(us):
    return f"{us // 10**6}.{us % 10**6:06}"


def line(us, text, cpu=0, comm="sh", pid=90):
    return f"{comm:>16}-{pid:<7} [{cpu:03}] d..2. {seconds(us):>12}: {text}\n"


def switch(prev, following):
    """Each task is (comm, pid, the kernel's priority)."""
    return ("sched_switch: prev_comm={} prev_pid={} prev_prio={} prev_state=S ==> "
            "next_comm={} next_pid={} next_prio={}").format(*prev, *following)


def frequency(khz, cpu=0):
    return f"cpu_frequency: state={khz} cpu_id={cpu}"


def mark(text):
    return f"tracing_mark_write: {text}"


IDLE, MOTOR = ("swapper/0", 0, 120), ("motor", 301, 19)


class TextCase(Case):
    def total(self, table, trace, by, values, *options, **expectations):
        """{keys: values} over the whole window. One key or value stands alone, not in a tuple."""
        path = self.write("trace.txt", trace) if isinstance(trace, (str, bytes)) else trace
        rows = self.rows(table, "--total", "--by", by, "--values", values, *options, path, **expectations)

        def pick(row, names):
            cells = tuple(row[name] for name in names.split(","))
            return cells if len(cells) > 1 else cells[0]
        return {pick(row, by): pick(row, values) for row in rows}

    def run_on(self, table, trace, *options, **expectations):
        return self.ftally(table, *options, self.write("trace.txt", trace), **expectations)

    def lost(self, table, trace, **expectations):
        """The time in which any CPU was in a gap."""
        return self.rows(table, "--total", self.write("trace.txt", trace), **expectations)[0]["lost_ns"]
