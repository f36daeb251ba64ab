"""The base of the tests that check one rule on a trace of a few records."""
from support import Case
from tracegen import Task, Trace

MOTOR, AUDIO = Task(301, "motor", 19), Task(302, "audio", 49)  # real-time priorities 80 and 50
WRITER, READER, FLUSHER = Task(401, "writer"), Task(402, "reader"), Task(403, "flusher")


class TableCase(Case):
    """Add records to `trace`, and ask. Unless a test names its trace, it is ./trace.dat, which is the default."""
    command = None

    def setUp(self):
        super().setUp()
        self.trace, self.encoding = Trace(), {}

    def ftally(self, *args, **options):
        self.trace.save(self.tmp / "trace.dat", **self.encoding)
        return super().ftally(*[self.command] * bool(self.command), *args, cwd=self.tmp, **options)

    def window(self, first, last, cpu=0):
        self.trace.tick(first, cpu)
        self.trace.tick(last, cpu)

    def gap(self, start, end, cpu=0):
        self.window(start, end, cpu)
        self.trace.lose(start + 1, cpu)

    def header(self, *args):
        return self.ftally(*args).out.split("\n")[0]

    def table(self, *args):
        """The rows as tuples."""
        return [tuple(row.values()) for row in self.rows(*args)]

    def total(self, keys, values, *args):
        """{keys: values} over the whole window; a single key or value stands bare."""
        def bare(cells):
            return cells[0] if len(cells) == 1 else cells
        count = len(values.split(","))
        return {bare(row[3:-count]): bare(row[-count:])
                for row in self.table("--total", "--by", keys, "--values", values, *args)}

    def assert_warns(self, pattern, *args):
        self.assertRegex(self.ftally(*args).err, pattern)
