"""What the readers find in a recording beside its events, through tests/helpers/stored_facts.c."""
import subprocess

from support import BUILD


def ask(path, which):
    return subprocess.run([BUILD / "tests/helpers/stored_facts", path, which], capture_output=True, text=True,
                          check=True).stdout


def tgids(path):
    """Each pid's process, or -1 where the recording gives several."""
    return dict(map(int, line.split()) for line in ask(path, "tgids").splitlines())


def energy_model(path):
    return ask(path, "energy-model")


def enabled(path):
    """The names of the tables' events that the recording says were enabled."""
    return set(ask(path, "enabled").split())
