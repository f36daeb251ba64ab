"""Writes small ELF files into the folder that it is given: one of each class and byte order, and a real library."""
import subprocess
import sys
from pathlib import Path

from elfgen import ARM, NOTYPE, Elf

SYMBOLS = {"main": (0x200, 16), "label": (0x204, 0, NOTYPE), "_ZN4work3BoxIiEclEi": (0x210, 8),
           "_ZN4core3fmt5write17h0123456789abcdefE": (0x220, 8), "_RNvCs1234_7mycrate4fill": (0x230, 0)}


def main(folder: Path) -> None:
    for bits in 32, 64:
        for order in "little", "big":
            elf = Elf(SYMBOLS, bytes(range(20)), stripped=order == "big", machine=ARM)
            (folder / f"{bits}-{order}").write_bytes(elf.encode(bits, order))
    # This one has a stub for its call.
    subprocess.run(["gcc", "-shared", "-fpic", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro", "-xc", "-", "-o",
                    folder / "library"], input=b"void other(void); void call(void) { other(); }", check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
