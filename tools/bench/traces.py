"""The benchmark's long traces."""
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import converting
import growth_inputs
import tiling

FIXTURES = Path(__file__).resolve().parents[2] / "tests/fixtures"
SEED = FIXTURES / "arm64/mixed.dat"
# This one has the wakings, interrupts and timers that the first lacks.
REALTIME_SEED = FIXTURES / "realtime/planted.dat"
MANY_CPUS = 128


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Traces:
    """Each is made when it is first asked for, and kept until the seed or the way of making it changes."""

    def __init__(self, folder: Path, events: int) -> None:
        sources = SEED, REALTIME_SEED, *(Path(str(module.__file__)) for module in (tiling, converting, growth_inputs))
        self.folder = folder / hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
        for stale in set(folder.glob("*")) - {self.folder}:
            shutil.rmtree(stale)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.seed = tiling.Seed(SEED, self.folder / "scratch")
        self.realtime_seed = tiling.Seed(REALTIME_SEED, self.folder / "scratch")
        self.copies = -(-events // self.seed.records)
        self.events = self.copies * self.seed.records
        self.cpus = len(self.seed.cpus)
        groups = MANY_CPUS // self.cpus
        self.many_cpus_copies = -(-self.copies // groups)
        self.many_cpus_events = self.many_cpus_copies * groups * self.seed.records

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        path, draft = self.folder / name, self.folder / "draft"
        if not path.exists():
            say(f"making {path}")
            make(draft)
            draft.rename(path)
            os.sync()  # or the writing would go on beside the first runs
        return path

    def version_6(self) -> Path:
        return self.cached(f"{self.copies}-v6.dat",
                           lambda path: self.seed.write_version_6(path, self.cpus, self.copies))

    def zstd(self, times: int = 1) -> Path:
        copies = self.copies * times
        return self.cached(f"{copies}-zstd.dat", lambda path: self.seed.write_zstd(path, self.cpus, copies))

    def realtime(self, times: int = 1) -> Path:
        seed = self.realtime_seed
        copies = -(-self.events // seed.records) * times
        return self.cached(f"{copies}-realtime.dat", lambda path: seed.write_zstd(path, len(seed.cpus), copies))

    def many_cpus(self) -> Path:
        return self.cached(f"{self.many_cpus_copies}-{MANY_CPUS}-cpus.dat",
                           lambda path: self.seed.write_zstd(path, MANY_CPUS, self.many_cpus_copies))

    def perfetto(self, copies: int) -> Path:
        return self.cached(f"{copies}.perfetto-trace", lambda path: converting.write_perfetto(self.seed, path, copies))

    def lttng(self, copies: int) -> Path:
        return self.cached(f"{copies}-lttng", lambda path: converting.write_lttng(self.seed, path, copies))

    def printing(self) -> list[str | Path]:
        return ["trace-cmd", "report", "-t", "-i", self.version_6()]

    def text(self) -> Path:
        command = self.printing()

        def make(path: Path) -> None:
            with path.open("wb") as out:
                subprocess.run(command, stdout=out, check=True)

        return self.cached(f"{self.copies}.txt", make)
