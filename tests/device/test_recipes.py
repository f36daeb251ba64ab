"""The manual's recipes for pandas and for a cross build. `make test-recipes` fetches the sysroot first."""
import json
import os
import shutil
import subprocess
import sys

from recipe_case import RecipeCase, recipe
from support import BUILD, FIXTURES, ROOT


def python_with_pandas():
    """Debian's package serves only Debian's own Python, which need not be the one that runs the tests."""
    for python in sys.executable, "/usr/bin/python3":
        if subprocess.run([python, "-c", "import pandas"], capture_output=True).returncode == 0:
            return python
    raise RuntimeError("no Python has pandas: run 'make deps-ci'")


class Pandas(RecipeCase):
    def test_the_columns_add_up_to_each_tasks_total(self):
        trace = shutil.copy(FIXTURES / "arm64/mixed.dat", self.tmp / "run.dat")
        code = recipe("A table into pandas") + "print(runtime_ms.sum().to_json())"
        sums = json.loads(self.follow(code, (python_with_pandas(), "-c")).splitlines()[-1])
        totals = json.loads(self.ftally("rt", trace, "--total", "--by", "comm", "--format", "json").out)
        self.assertIn("=SUM(A1:A9)", sums)
        self.assertEqual({comm: round(ms * 1e6) for comm, ms in sums.items()},
                         {row["comm"]: row["runtime_ns"] for row in totals})


class CrossBuild(RecipeCase):
    def test_a_staged_install_with_the_toolchains_own_settings(self):
        sysroot, stage = BUILD / "sysroot/armhf", self.tmp / "stage"
        libraries = sysroot / "usr/lib/arm-linux-gnueabihf"
        pkg_config = self.write("target-pkg-config", f"#!/bin/sh\nPKG_CONFIG_SYSROOT_DIR={sysroot} "
                                f'PKG_CONFIG_LIBDIR={libraries}/pkgconfig exec pkg-config "$@"\n')
        pkg_config.chmod(0o755)
        for name in "Makefile README.md CHANGELOG.md analyzer docs formats tests tools util".split():
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, self.tmp / name)
        toolchain = {"CC": f"arm-linux-gnueabihf-gcc --sysroot={sysroot}", "AR": "arm-linux-gnueabihf-ar",
                     "CFLAGS": "-O0 -frecord-gcc-switches -fstack-protector-strong", "PKG_CONFIG": str(pkg_config),
                     "LDFLAGS": f"-B{libraries} -L{libraries} -Wl,-z,now"}
        # Without the settings of the make that runs us.
        plain = ["env", "-i", f"PATH={os.environ['PATH']}", f"MAKEFLAGS=-j{len(os.sched_getaffinity(0))}"]
        self.follow(recipe("A cross build for Yocto or Buildroot"),
                    (*plain, f"STAGE={stage}", *map("=".join, toolchain.items()), "sh", "-c"))

        self.assertEqual([path.name for path in stage.iterdir()], ["usr"])
        self.assertTrue((stage / "usr/share/ftally/capture.sh").exists())
        self.assertFalse((stage / "usr/share/man").exists())
        for program in "ftally", "ftally-record":
            elf = self.follow(f"readelf --file-header --dynamic -p .GCC.command.line stage/usr/bin/{program}")
            self.assertRegex(elf, r"Machine: +ARM\n")
            for sign in "[libtraceevent.so.1]", "BIND_NOW", "-fstack-protector-strong", "-ffp-contract=off":
                self.assertIn(sign, elf)
            self.assertNotIn("libarchive", elf, "the host has it, and the target does not")
