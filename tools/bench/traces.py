"""The benchmark's long traces."""
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import converting
import growth_inputs
import tiling

FIXTURES = Path(__file__).resolve().parents[2] / "tests/fixtures"
SEED = FIXTURES / "arm64/mixed.dat"
# This one has the wakings, interrupts and timers that the first lacks.
REALTIME_SEED = FIXTURES / "realtime/planted.dat"
# These have a stack for each lock wait, and tasks that move between cgroups.
STACKS_SEED, CGROUPS_SEED = FIXTURES / "stacks/stacks.dat", FIXTURES / "cgroups/moves.dat"
METRICS_SEED = FIXTURES / "gate/base/1.csv"
MANY_CPUS = 128


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Traces:
    """Each is made when it is first asked for, and kept until the seed or the way of making it changes."""

    def __init__(self, folder: Path, events: int) -> None:
        sources = (SEED, REALTIME_SEED, STACKS_SEED, CGROUPS_SEED,
                   *(Path(str(module.__file__)) for module in (tiling, converting, growth_inputs)))
        self.folder = folder / hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
        for stale in set(folder.glob("*")) - {self.folder}:
            shutil.rmtree(stale)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.seed = tiling.Seed(SEED, self.folder / "scratch")
        self.realtime_seed = tiling.Seed(REALTIME_SEED, self.folder / "scratch", slows_down=True)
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

    def version_6(self, copies: int) -> Path:
        return self.cached(f"{copies}-v6.dat", lambda path: self.seed.write_version_6(path, self.cpus, copies))

    def zstd(self, copies: int) -> Path:
        return self.cached(f"{copies}-zstd.dat", lambda path: self.seed.write_zstd(path, self.cpus, copies))

    def of_seed(self, name: str, seed: tiling.Seed, copies: int) -> Path:
        """It has as many events as so many copies of the first seed."""
        copies = -(-copies * self.seed.records // seed.records)
        return self.cached(f"{copies}-{name}.dat", lambda path: seed.write_zstd(path, len(seed.cpus), copies))

    def realtime(self, copies: int) -> Path:
        """Its worst stalls are at its end."""
        return self.of_seed("realtime", self.realtime_seed, copies)

    def stacks(self, copies: int) -> Path:
        return self.of_seed("stacks", tiling.Seed(STACKS_SEED, self.folder / "scratch"), copies)

    def cgroups(self, copies: int) -> Path:
        return self.of_seed("cgroups", tiling.Seed(CGROUPS_SEED, self.folder / "scratch"), copies)

    def many_cpus(self) -> Path:
        return self.cached(f"{self.many_cpus_copies}-{MANY_CPUS}-cpus.dat",
                           lambda path: self.seed.write_zstd(path, MANY_CPUS, self.many_cpus_copies))

    def perfetto(self, copies: int) -> Path:
        return self.cached(f"{copies}.perfetto-trace", lambda path: converting.write_perfetto(self.seed, path, copies))

    def perfetto_zlib(self, copies: int) -> Path:
        return self.cached(f"{copies}-zlib.perfetto-trace",
                           partial(converting.compress_perfetto, self.perfetto(copies)))

    def perf(self, copies: int) -> Path:
        return self.cached(f"{copies}-perf.data", lambda path: converting.write_perf(self.seed, path, copies))

    def lttng(self, copies: int) -> Path:
        return self.cached(f"{copies}-lttng", lambda path: converting.write_lttng(self.seed, path, copies))

    def printed(self, name: str, *command: str | Path) -> Path:
        def make(path: Path) -> None:
            with path.open("wb") as out:
                subprocess.run(command, stdout=out, check=True)

        return self.cached(name, make)

    def text(self, copies: int) -> Path:
        # Without its plugins, trace-cmd prints the fields as the kernel does.
        return self.printed(f"{copies}.txt", "trace-cmd", "report", "-t", "-N", "-i", self.version_6(copies))

    def gzipped_text(self, copies: int) -> Path:
        """At the level that capture.sh uses."""
        return self.printed(f"{copies}.txt.gz", "gzip", "-1", "-c", self.text(copies))

    def builds(self, count: int) -> list[Path]:
        folder = self.cached(f"{count}-builds", partial(growth_inputs.write_builds, METRICS_SEED, count))
        return sorted(folder.iterdir())
