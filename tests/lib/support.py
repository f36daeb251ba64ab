"""What the end-to-end tests share: where things are, and running the program."""
import csv
import functools
import io
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
BUILD = Path(os.environ.get("FTALLY_BUILD", ROOT / "build"))
FTALLY = BUILD / "ftally"
SANITIZED = bool(os.environ.get("FTALLY_SANITIZE"))
# The optional libraries that this build was told to leave out, with no "lib" in front.
WITHOUT = {name.removeprefix("lib") for name in os.environ.get("FTALLY_WITHOUT", "").split()}

# With this set, neither recorder looks for the host's tracefs.
os.environ["FTALLY_TRACEFS"] = "/nonexistent"

# A sanitizer's report must not pass for one of our own exit statuses.
for sanitizer in ("ASAN", "UBSAN", "TSAN"):
    os.environ.setdefault(f"{sanitizer}_OPTIONS", "exitcode=99")

# A cell's type depends on its column.
Row = dict[str, Any]


class Done(subprocess.CompletedProcess[bytes]):
    """A finished run, which also has its output as text."""

    def __init__(self, done: subprocess.CompletedProcess[bytes]) -> None:
        super().__init__(done.args, done.returncode, done.stdout, done.stderr)
        self.out, self.err = done.stdout.decode(), done.stderr.decode()


def parse_csv(text: str) -> list[Row]:
    """Rows as dicts, with whole numbers as ints and empty cells as None."""
    def typed(cell: str) -> int | str | None:
        return int(cell) if cell.removeprefix("-").isdecimal() else cell or None
    return [{name: typed(cell) for name, cell in row.items()} for row in csv.DictReader(io.StringIO(text, newline=""))]


def listed_in_help(heading: str) -> list[str]:
    text = subprocess.run([FTALLY, "--help"], capture_output=True, text=True, check=True).stdout
    names = re.findall(r"^  (\w+)", text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0], re.M)
    assert names, f"the help lists no {heading}"
    return names


def totals(rows: list[Row], values: str) -> dict[Any, Any]:
    """{keys: values} of the ROWS of a --total. A single key or value stands bare, and several are a tuple."""
    def bare(cells: tuple[Any, ...]) -> Any:
        return cells[0] if len(cells) == 1 else cells

    count = len(values.split(","))
    return {bare(cells[3:-count]): bare(cells[-count:]) for cells in (tuple(row.values()) for row in rows)}


@functools.cache
def tables() -> list[str]:
    """The program's own list, so that a test of every table also covers the next one."""
    return listed_in_help("Tables")


@functools.cache
def commands() -> list[str]:
    return tables() + listed_in_help("Other commands")


@functools.cache
def fixture_for(table: str) -> Path:
    """A recording among the fixtures that gives TABLE."""
    for path in [FIXTURES / "arm64/mixed.dat", FIXTURES / "odd/contention.dat", *sorted(FIXTURES.rglob("*.dat"))]:
        if subprocess.run([FTALLY, table, "--total", path], capture_output=True).returncode == 0:
            return path
    raise AssertionError(f"no fixture gives the {table} table")


class Case(unittest.TestCase):
    maxDiff = 4000

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.tmp = Path(folder.name)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ftally(self, *args: object, status: int | tuple[int, ...] = 0, **options: Any) -> Done:
        """Runs it, and checks the exit status: one, or any of a tuple."""
        done = Done(subprocess.run([FTALLY, *map(str, args)], capture_output=True, timeout=300, **options))
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,), f"{args}\n{done.err}")
        return done

    def rows(self, *args: object, **options: Any) -> list[Row]:
        return parse_csv(self.ftally(*args, **options).out)

    def refused(self, *args: object, saying: str | Iterable[str], **options: Any) -> Done:
        """It exits with 2, prints no data, and its message holds each piece of SAYING."""
        done = self.ftally(*args, status=2, **options)
        self.assertEqual(done.out, "")
        for piece in [saying] if isinstance(saying, str) else saying:
            self.assertIn(piece, done.err)
        return done
