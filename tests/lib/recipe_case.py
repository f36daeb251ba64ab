"""Runs the code of the manual's recipes, as it stands on the page."""
import os
import re
import subprocess
from collections.abc import Sequence

from support import BUILD, ROOT, Case


def recipe(heading: str) -> str:
    """The first block of code under HEADING."""
    page = (ROOT / "docs/reference/recipes.md").read_text()
    found = re.search(rf"^## {re.escape(heading)}\n.*?^```\w+\n(.*?)^```", page, re.M | re.S)
    assert found, f"no recipe under '{heading}'"
    return found[1]


class RecipeCase(Case):
    def follow(self, code: str, interpreter: Sequence[str] = ("sh", "-c"), status: int = 0, **environment: str) -> str:
        """Runs CODE in the test's folder. Its folder bin comes first on the PATH, for stand-ins."""
        path = f"{self.tmp}/bin:{BUILD}:{os.environ['PATH']}"
        done = subprocess.run([*interpreter, code], cwd=self.tmp, env={**os.environ, "PATH": path, **environment},
                              capture_output=True, text=True, timeout=1200)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout
