"""The base of the tests that check one rule on a trace of a few records."""
from typing import Any

from support import Case, Done, totals
from tracegen import Task, Trace

MOTOR, AUDIO = Task(301, "motor", 19), Task(302, "audio", 49)  # real-time priorities 80 and 50
WRITER, READER, FLUSHER = Task(401, "writer"), Task(402, "reader"), Task(403, "flusher")


class TableCase(Case):
    """Add records to `trace`, and ask. Unless a test names its trace, it is ./trace.dat, which is the default."""
    command: str | None = None

    def setUp(self) -> None:
        super().setUp()
        self.trace = Trace()
        self.encoding: dict[str, Any] = {}

    def ftally(self, *args: object, **options: Any) -> Done:
        self.trace.save(self.tmp / "trace.dat", **self.encoding)
        return super().ftally(*[self.command] * bool(self.command), *args, cwd=self.tmp, **options)

    def window(self, first: int, last: int, cpu: int = 0) -> None:
        self.trace.tick(first, cpu)
        self.trace.tick(last, cpu)

    def gap(self, start: int, end: int, cpu: int = 0) -> None:
        self.window(start, end, cpu)
        self.trace.lose(start + 1, cpu)

    def header(self, *args: object) -> str:
        return self.ftally(*args).out.split("\n")[0]

    def table(self, *args: object) -> list[tuple[Any, ...]]:
        """The rows as tuples."""
        return [tuple(row.values()) for row in self.rows(*args)]

    def total(self, keys: str, values: str, *args: object) -> dict[Any, Any]:
        """{keys: values} over the whole window; a single key or value stands bare."""
        return totals(self.rows("--total", "--by", keys, "--values", values, *args), values)

    def assert_warns(self, pattern: str, *args: object) -> None:
        self.assertRegex(self.ftally(*args).err, pattern)
