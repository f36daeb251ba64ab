"""The static builds under qemu-user, held to the host's build. `make test-cross` builds them first."""
import re
import subprocess
import sys

from mock_tracefs import MockTracefs
from support import BUILD, FIXTURES, FTALLY, Case, tables
from tools.test_record import busy_trace

SIZE_LIMITS = {"armhf": 2_000_000, "s390x": 3_100_000}  # s390x is no board, and its code is 1.55 times as long
FAR = 5 << 30


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=600, cwd=FIXTURES)
    return done.returncode, done.stdout, done.stderr


def without_causes(result):
    """A static build has no libseccomp, so the causes in its metrics give system calls by number."""
    status, out, err = result
    return status, re.sub(rb"(?m)^(why\.|meta\.checksum).*\n", b"", out), err


def word(number):
    return number.to_bytes(8, "little")


def fixtures():
    """Every file or copied tracefs that the host's build takes for a trace."""
    folders = {path.parent for path in FIXTURES.rglob("per_cpu")}
    files = [path for path in FIXTURES.rglob("*") if path.is_file() and not folders.intersection(path.parents)]
    return [path.relative_to(FIXTURES) for path in sorted([*files, *folders]) if run(FTALLY, "info", path)[0] != 2]


class Cross:
    def setUp(self):
        super().setUp()
        self.folder = BUILD / "static" / self.architecture

    def foreign(self, *args):
        return run(self.emulator, self.folder / "ftally", *args)

    def same(self, *args):
        """Returns whether there was any output to compare."""
        ours = run(FTALLY, *args)
        theirs = self.foreign(*args)
        if args[0] == "metrics" and b"syscall_" in theirs[1] and b"syscall_" not in ours[1]:
            ours, theirs = without_causes(ours), without_causes(theirs)
        self.assertEqual(theirs, ours, args)
        return bool(ours[1])

    def test_the_programs_are_static_and_small(self):
        for name in ("ftally", "ftally-record"):
            self.assertLess((self.folder / name).stat().st_size, SIZE_LIMITS[self.architecture])
            self.assertIn(b"no dynamic section", run("readelf", "-d", self.folder / name)[1])

    def test_every_table_of_every_fixture(self):
        compared = dict.fromkeys([*tables(), "metrics", "info"], 0)
        for fixture in fixtures():
            status, _, err = self.foreign("info", fixture)
            if status == 2 and b"libarchive" in err:
                continue
            for command in compared:
                with self.subTest(fixture=str(fixture), command=command):
                    compared[command] += self.same(command, fixture)
        self.assertNotIn(0, compared.values(), compared)

    def test_the_views_and_formats(self):
        for arguments in ["locks --by owner,fs,block,comm --values wait_p99,hold_mean,hold_pct --total",
                          "locks --classic", "rt --all --by cpu,freq_khz --wide --format excel-eu",
                          "rt --worst 20 --format table", "freq --by cpu,state --values mean_khz,transitions -I 7ms",
                          "wakeups --all --histogram latency --format table", "io --by size_bytes --format json",
                          "spans --from +100ms --to -100ms --unit us -j 3"]:
            for architecture in ("arm64", "armhf", "s390x"):
                with self.subTest(arguments=arguments, recorded_on=architecture):
                    self.assertTrue(self.same(*arguments.split(), f"{architecture}/mixed.dat")
                                    or architecture == "s390x")
        self.assertTrue(self.same("compare", "arm64/mixed.dat", "--vs", "armhf/mixed.dat"))

    def test_interrupts_timers_fields_and_explanations(self):
        for arguments in ["states --by comm,state,by_comm", "irq", "periodic -I 1ms", "explain",
                          "explain --of periodic --worst 5 --format json",
                          "counts --event hrtimer_start --by function.sym --values expires_max",
                          "levels --level hrtimer_expire_entry,now"]:
            with self.subTest(arguments=arguments):
                self.assertTrue(self.same(*arguments.split(), "realtime/planted.dat"))

    def test_encodings_need_no_modules_of_the_c_library(self):
        text = (" a-7 [000] 1.000001: tracing_mark_write: B|7|tr\u00e4ce \u20ac \U0001f600\n"
                " a-7 [000] 1.000002: tracing_mark_write: E|7\n")
        for encoding in "utf-16-le", "utf-16-be":
            trace = self.write("trace.txt", ("\ufeff" + text).encode(encoding))
            self.assertIn("tr\u00e4ce \u20ac \U0001f600", self.foreign("spans", trace)[1].decode())
        limits = self.write("limits.txt", "rt.runtime[gr\u00f6\u00dfe] <= 1\u00a0ms/s\n".encode("cp1252"))
        _, out, err = self.foreign("check", "gate/base/1.csv", "--limits", limits)
        self.assertIn("rt.runtime[gr\u00f6\u00dfe]", (out + err).decode())

    def test_data_beyond_4_gb(self):
        near = FIXTURES / "armhf" / "mixed.dat"
        content = near.read_bytes()
        # The BUFFER option is at the end, and lists each CPU's number, offset and size.
        places = re.findall(rb"^ +\d+ (\d+)\t(\d+)\t\[id", run("trace-cmd", "dump", "--options", "-i", near)[1], re.M)
        self.assertEqual(len(places), 4)
        moved = bytearray(content)

        def move(at):
            moved[at:at + 8] = word(int.from_bytes(content[at:at + 8], "little") + FAR)
        listed = [content.rindex(word(int(offset)) + word(int(size))) for offset, size in places]
        # The option starts with its section's offset, before the instance's name and clock.
        section = int.from_bytes(content[:content.rindex(b"\0local\0")][-8:], "little")
        following = section + 16 + int.from_bytes(content[section + 8:section + 16], "little")
        # A hole before the last CPU's data moves that, the section's end and the options after it.
        for at in listed[-1], section + 8, content.index(word(following)):
            move(at)
        hole = int(places[-1][0])
        with open(self.write("far.dat", moved[:hole]), "r+b") as sparse:
            sparse.seek(FAR + hole)
            sparse.write(moved[hole:])
        self.assertEqual(self.foreign("locks", self.tmp / "far.dat")[:2], (0, self.ftally("locks", near).stdout))

    def test_the_recorder_writes_in_its_own_byte_order(self):
        tracefs = MockTracefs(self.tmp / "tracefs", busy_trace(), **self.kernel)
        status, out, err = tracefs.run(self.emulator, self.folder / "ftally-record", "-o", "-", "--for", "rt", "-d",
                                       "10ms")
        self.assertEqual(status, 0, err)
        self.assertEqual(self.ftally("rt", self.write("run.dat", out)).out,
                         self.ftally("rt", busy_trace().save(self.tmp / "generated.dat", order=sys.byteorder)).out)
        self.assertEqual(run("trace-cmd", "report", "-i", self.tmp / "run.dat")[1].count(b"sched_switch"), 6000)


class Armhf(Cross, Case):
    architecture, emulator, kernel = "armhf", "qemu-arm", dict(order="little", long_size=4)


class S390x(Cross, Case):
    architecture, emulator, kernel = "s390x", "qemu-s390x", dict(order="big", long_size=8)
