#!/usr/bin/env python3
"""Writes short samples of every text layout and wrapping into a folder. usage: text_seeds.py FOLDER"""
import lzma
import re
import subprocess
import sys
import zlib
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[2] / "tests" / "fixtures"
PERF = (b"            perf   572 [000]   230.493400:   1 sched:sched_waking: comm=a pid=21 prio=0 target_cpu=000\n"
        b"            perf   572/572 [000]   230.493500: PERF_RECORD_LOST lost 17\n"
        b"             :-1    -1 [000]   230.493600:  250000 cycles:u: \n\t ffff1234 f (a)\n")


def sample(text: bytes) -> bytes:
    """The first line of each shape."""
    shapes: dict[bytes, bytes] = {}
    for line in text.splitlines(keepends=True):
        label = re.search(rb"(?:\d|us.|\)): +(\w+)|(\| .{13} \|.*[{};/])", line)
        shapes.setdefault(re.sub(rb"[\d ]", b"", (label[1] or label[2]) if label else line), line)
    return b"".join(shapes.values())


def seeds() -> list[bytes]:
    texts = [sample(lzma.decompress(path.read_bytes())) for path in sorted(FIXTURES.glob("text/*.xz"))]
    for name in "arm64/mixed", "odd/lossy", "odd/instances", "odd/hotplug", "odd/contention":
        for options in "", "-R -l":
            command = ["trace-cmd", "report", *options.split(), str(FIXTURES / f"{name}.dat")]
            texts.append(sample(subprocess.run(command, capture_output=True, check=True).stdout))
    small = (FIXTURES / "small" / "lost-in-the-middle.txt").read_bytes()
    in_blocks = small.replace(b"\n", b"\n\f")
    return [*texts, PERF, PERF.replace(b" [000]", b""), small.decode().encode("utf-16"), small.replace(b"\n", b"\r"),
            in_blocks + b"\n" * (-len(in_blocks) % 8), small[:400] + bytes(32) + small[500:],
            (b"TRACE:\n" + zlib.compress(small, 0)).replace(b"\n", b"\r\n"),
            b'<html>\n<script class="trace-data">\n' + small + b"</script>\n",
            b'<html>\nvar linuxPerfData = "\\\n' + small.replace(b"\n", b"\\n\\\n") + b'";\n']


if __name__ == "__main__":
    for number, seed in enumerate(seeds()):
        (Path(sys.argv[1]) / f"made-{number}").write_bytes(seed)
