"""What the readers find in a recording beside its events, through tests/helpers/stored_facts.c."""
import subprocess
from pathlib import Path

from support import BUILD


def ask(path: Path, which: str) -> str:
    return subprocess.run([BUILD / "tests/helpers/stored_facts", path, which], capture_output=True, text=True,
                          check=True).stdout


def tgids(path: Path) -> dict[int, int]:
    """Each pid's process, or -1 where the recording gives several."""
    return {int(pid): int(tgid) for pid, tgid in map(str.split, ask(path, "tgids").splitlines())}


def energy_model(path: Path) -> str:
    return ask(path, "energy-model")


def enabled(path: Path) -> set[str]:
    """The names of the tables' events that the recording says were enabled."""
    return set(ask(path, "enabled").split())
