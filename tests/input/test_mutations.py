"""Seeded cuts and byte flips of every input format. It finds most under ASan and UBSan.

It takes whatever traces are among the fixtures, and a few of each kind. FTALLY_MUTATIONS=N makes it N times as long.
"""
import collections
import gzip
import io
import lzma
import os
import random
import shutil
import subprocess
import tarfile
import zipfile
import zlib

import perfgen
import tracegen
from support import FIXTURES, FTALLY, Case
from tracegen import IDLE, MS, Task

ROUNDS = 4 * int(os.environ.get("FTALLY_MUTATIONS", 1))
FILES_OF_A_KIND = 3
SECONDS = 120
BINARY_KINDS = {b"\x17\x08\x44tracing6": "dat6", b"\x17\x08\x44tracing7": "dat7", b"PERFILE2\x10": "perf pipe",
                b"PERFILE2": "perf", b"\x1f\x8b": "gzip", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd",
                b"PK\3\4": "zip"}
# A pipe states no size, so one that stops after this record is as perf could have left it.
PERF_ROUND_ENDS = b"\x44\0\0\0\0\0\x08\0", b"\0\0\0\x44\0\0\0\x08"
# Always a total: a flipped timestamp can stretch the window over more buckets than are worth printing.
COMMANDS = [["counts", "--total", "--by", "event,cpu,pid,comm"], ["rt", "--total", "--all"], ["info"],
            ["locks", "--total", "--by", "tree,owner,fs,comm"], ["freq", "--total", "--by", "cpu,freq_khz,state"],
            ["wakeups", "--worst", "5", "--all"], ["io", "--total", "--format", "json"],
            ["spans", "--total", "--format", "table"], ["contention", "--total", "--by", "type,lock"],
            *(["export", "--format", kind, "-o", "/dev/null", *window] for kind in ("dat", "perfetto", "text")
              for window in ([], ["--from", "+20ms", "--length", "50ms"]))]


def kind_of(name, data):
    for magic, kind in BINARY_KINDS.items():
        if data.startswith(magic):
            return kind
    if data[257:262] == b"ustar":
        return "tar"
    return f"text {name.rpartition('.')[2]}" if name.endswith((".txt", ".html", ".script", ".atrace")) else None


def fixture_files():
    """(name, content) of each fixture, and of what the compressed ones hold."""
    for path in sorted(FIXTURES.rglob("*")):
        if not path.is_file() or {"events", "per_cpu", "expected"} & set(path.relative_to(FIXTURES).parts):
            continue
        name, data = str(path.relative_to(FIXTURES)), path.read_bytes()
        yield name, data
        if unpack := {".gz": gzip.decompress, ".xz": lzma.decompress}.get(path.suffix):
            yield name.removesuffix(path.suffix), unpack(data)


def busy(log):
    """A little of every table, through LOG(method, arguments...)."""
    motor = Task(301, "motor", 19)
    for turn in range(1, 20):
        time, cpu = turn * 10 * MS, turn % 2
        log("wake", time, motor, cpu=cpu)
        log("switch", time + 1, IDLE, motor, cpu=cpu)
        log("marker", time + 2, motor, "B|301|step", cpu=cpu)
        log("lock", time + 3, motor, wait=2, cpu=cpu)
        log("unlock", time + 4, motor, cpu=cpu)
        log("block", time + 5, "issue", turn, 8, cpu=cpu)
        log("block", time + 6, "complete", turn, 8, cpu=cpu)
        log("contend", time + 7, None, motor, 0xC0000040, 32, cpu=cpu)
        log("contend", None, time + 8, motor, 0xC0000040, 32, cpu=cpu)
        log("marker", time + 9, motor, "E|301", cpu=cpu)
        log("frequency", time + 10, cpu, 100000 * turn)
        log("switch", time + 11, motor, IDLE, cpu=cpu)


def busy_trace():
    trace = tracegen.Trace()
    busy(lambda method, *arguments, **options: getattr(trace, method)(*arguments, **options))
    return trace


def zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(zipfile.ZipInfo("trace"), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def tarred(data):
    out, member = io.BytesIO(), tarfile.TarInfo("trace")
    member.size = len(data)
    with tarfile.open(fileobj=out, mode="w") as archive:
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


class Mutations(Case):
    def run_on(self, command, path, what):
        done = subprocess.run([FTALLY, *command, path], capture_output=True, timeout=SECONDS)
        what = f"{what}: ftally {' '.join(command)}\n{done.stderr.decode(errors='replace')[:3000]}"
        self.assertIn(done.returncode, (0, 2, 3), what)
        self.assertTrue(done.returncode == 0 or done.stderr, f"no message for {what}")
        for output in done.stdout, done.stderr:
            self.assertEqual(output.decode(errors="ignore").encode(), output, f"not UTF-8 for {what}")
        return done

    def place(self, chance, size):
        """Headers and tables are small parts of a file, and lie at its ends."""
        near = min(size - 1, int(2 ** chance.uniform(0, 14)))
        return chance.choice([chance.randrange(size), chance.randrange(size), near, size - 1 - near])

    def flipped(self, chance, data):
        data, places = bytearray(data), [self.place(chance, len(data)) for _ in range(chance.choice([1, 1, 4, 30]))]
        for at in places:
            data[at] = chance.choice([data[at] ^ 1 << chance.randrange(8), 0, 0xFF, chance.randrange(256)])
        return bytes(data), f"bytes changed at {places}"

    def mutate(self, name, data, binary):
        chance, path = random.Random(name), self.write("trace", data)
        whole = self.run_on(COMMANDS[0], path, name)
        for _ in range(ROUNDS):
            cut = data[:self.place(chance, len(data))]
            what = f"{name} cut to {len(cut)} bytes"
            done = self.run_on(COMMANDS[0], self.write("trace", cut), what)
            if binary and done.returncode == 0 and not cut.endswith(PERF_ROUND_ENDS):
                self.assertEqual(done.stdout, whole.stdout, f"{what} passes for whole")
            self.run_on(chance.choice(COMMANDS[1:]), path, what)
            for _ in range(2):
                changed, how = self.flipped(chance, data)
                self.run_on(chance.choice(COMMANDS), self.write("trace", changed), f"{name} with {how}")

    def test_fixtures(self):
        kinds = collections.defaultdict(list)
        for name, data in fixture_files():
            if data and (kind := kind_of(name, data)):
                kinds[kind].append((name, data))
        self.assertLessEqual({"dat7", "perf", "perf pipe", "xz", "text txt"}, set(kinds))
        for kind, files in kinds.items():
            # Of the smaller half, to be quick.
            files = sorted(files, key=lambda file: len(file[1]))[:max(len(files) // 2, FILES_OF_A_KIND)]
            for name, data in random.Random(kind).sample(files, min(len(files), FILES_OF_A_KIND * ROUNDS // 4)):
                with self.subTest(name):
                    self.mutate(name, data, binary=not kind.startswith("text"))

    def test_every_encoding_of_trace_dat(self):
        trace = busy_trace()
        for encoding in tracegen.ENCODINGS:
            with self.subTest(**encoding):
                self.mutate(f"trace.dat {encoding}", trace.encode(**encoding), binary=True)

    def test_every_encoding_of_perf_data(self):
        perf = perfgen.Perf()
        busy(perf.tracepoint)
        for encoding in perfgen.ENCODINGS:
            with self.subTest(**encoding):
                self.mutate(f"perf.data {encoding}", perf.encode(**encoding), binary=True)

    def test_every_wrapper(self):
        text = lzma.decompress((FIXTURES / "text" / "default.txt.xz").read_bytes())
        contents = {"text": text[:text.rindex(b"\n", 0, 200000) + 1], "trace.dat": busy_trace().encode(version=6)}
        wrappers = {"gzip": lambda data: gzip.compress(data, mtime=0), "xz": lzma.compress, "zip": zipped,
                    "tar": tarred,
                    "zstd": tracegen.container.zstd_compress}
        for wrapper, wrap in wrappers.items():
            for name, data in contents.items():
                with self.subTest(wrapper=wrapper, content=name):
                    self.mutate(f"{name} in {wrapper}", wrap(data), binary=True)
        self.mutate("atrace -z", b"TRACE:\n" + zlib.compress(contents["text"]), binary=True)

    def test_copies_of_tracefs(self):
        originals = [found.parent for found in sorted(FIXTURES.rglob("per_cpu"))]
        originals += [found for found in sorted(FIXTURES.rglob("*.tar*"))]
        self.assertTrue(originals)
        for original in originals[:FILES_OF_A_KIND]:
            name, folder = str(original.relative_to(FIXTURES)), self.tmp / original.parent.name / original.name
            (shutil.copytree if original.is_dir() else shutil.unpack_archive)(original, folder)
            chance, top = random.Random(name), min(folder.rglob("per_cpu"), key=lambda found: len(found.parts)).parent
            files = [path for path in sorted(top.rglob("*")) if path.is_file() and path.stat().st_size]
            pages = [path for path in files if path.name == "trace_pipe_raw"]
            for _ in range(6 * ROUNDS):
                path = chance.choice(chance.choice([files, pages]))
                data = path.read_bytes()
                size = self.place(chance, len(data))
                changed, how = chance.choice([self.flipped(chance, data), (data[:size], f"a cut to {size} bytes")])
                path.chmod(0o644)
                path.write_bytes(changed)
                with self.subTest(name):
                    self.run_on(chance.choice(COMMANDS), top, f"{path.relative_to(top)} with {how}")
                path.write_bytes(data)
