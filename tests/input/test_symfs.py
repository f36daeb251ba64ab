"""--symfs: the functions of ELF files, their build ids, and what may be opened."""
import os
import re
import subprocess

from elfgen import ARM, BIAS, LOCAL, NOTYPE, OBJECT, WEAK, Elf, Symbol
from foreign_formats import FormatCase
from profilegen import Profile, Sampler
from support import FIXTURES, WITHOUT
from tracegen import perfetto

BASE = 0x7f0000000000
OURS, OTHER = bytes(range(1, 21)), bytes(range(2, 22))
APP = Elf({"main": (0x200, 0x10), "work": (0x210, 0x10)}, OURS)


class SymfsCase(FormatCase):
    def look_up(self, *offsets, path="/bin/app", build_id=None, listed=()):
        """The symbol at each offset of the file. The warnings are left in self.warnings."""
        perf = Profile()
        perf.build_ids = [(path, each) for each in listed]
        perf.mmap(10, BASE, 1 << 20, 0, path, build_id)
        for index, offset in enumerate(offsets):
            perf.hit(10, user=[BASE + offset], tid=10 + index)
        (self.tmp / "root").mkdir(exist_ok=True)
        args = self.write("trace", perf.encode()), "--symfs", self.tmp / "root"
        self.warnings = self.ftally("counts", "--by", "symbol", *args).err
        return [symbol for _, symbol in sorted(self.total("counts", "pid,symbol", "count", *args))]


class AnyBuild(SymfsCase):
    def test_the_folder_has_to_exist(self):
        for command in ["counts"], ["explain"], ["report", "-o", self.tmp / "report"]:
            self.refused(*command, "--symfs", self.tmp / "none", FIXTURES / "arm64/mixed.dat",
                         saying=["--symfs", "No such file"])

    def test_a_build_without_libelf_says_so(self):
        self.write("root/bin/app", APP.encode())
        self.assertEqual(self.look_up(0x200), ["app+0x200" if "elf" in WITHOUT else "main"])
        self.assertEqual("built without libelf" in self.warnings, "elf" in WITHOUT)


class WithLibelf(SymfsCase):
    def setUp(self):
        if "elf" in WITHOUT:
            self.skipTest("built without libelf")
        super().setUp()


class Functions(WithLibelf):
    def test_any_class_and_byte_order(self):
        for bits, order in (32, "little"), (32, "big"), (64, "little"), (64, "big"):
            self.write("root/bin/app", APP.encode(bits, order))
            self.assertEqual(self.look_up(0x1ff, 0x200, 0x20f, 0x210, 0x220, build_id=OURS),
                             ["app+0x1ff", "main", "main", "work", "app+0x220"])
            self.assertEqual(self.warnings, "")

    def test_a_return_address_belongs_to_the_call_before_it(self):
        self.write("root/bin/app", APP.encode())
        perf = Profile()
        perf.mmap(10, BASE, 0x1000, 0, "/bin/app")
        perf.hit(10, user=[BASE + 0x211, BASE + 0x210, BASE + 0x220])
        self.assertEqual(self.total("counts", "callchain", "count", self.write("trace", perf.encode()), "--symfs",
                                    self.tmp / "root"), {"work;main;work": 1})

    def test_aliases_labels_and_data(self):
        symbols = {"weak": Symbol(0x200, 8, binding=WEAK), "local": Symbol(0x200, 8, binding=LOCAL),
                   "__read": (0x200, 8), "read": (0x200, 8), "inside": (0x204, 0, NOTYPE), "table": (0x208, 8, OBJECT),
                   "$x": (0x210, 0, NOTYPE), "assembly": (0x220, 0, NOTYPE), "last": (0x300, 4)}
        self.write("root/bin/app", Elf(symbols).encode())
        self.assertEqual(self.look_up(0x205, 0x208, 0x210, 0x2ff, 0x304),
                         ["read", "app+0x208", "app+0x210", "assembly", "app+0x304"])
        self.write("root/bin/app", Elf(symbols, stripped=True).encode())
        self.assertEqual(self.look_up(0x205, 0x2ff), ["read", "app+0x2ff"])

    def test_thumb_functions(self):
        self.write("root/bin/app", Elf({"one": (0x201, 4), "two": (0x205, 4)}, machine=ARM).encode(32))
        self.assertEqual(self.look_up(0x200, 0x204, 0x208), ["one", "two", "app+0x208"])

    def test_demangling(self):
        # Each template here holds the one before it twice, so the last is gigabytes long.
        bomb = "_Z1fI1AIiiE" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRS") + "Evv"
        names = {"_ZN4work3BoxIiEclEi": "work::Box<int>::operator()", "_RNvCs1234_7mycrate4fill": "mycrate::fill",
                 "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write", "_Znot": "_Znot"}
        symbols = {name: (0x200 + index, 1) for index, name in enumerate([*names, bomb])}
        self.write("root/bin/app", Elf(symbols).encode())
        *found, cut = self.look_up(*range(0x200, 0x205))
        self.assertEqual(found, list(names if "iberty" in WITHOUT else names.values()))
        if "iberty" not in WITHOUT:
            self.assertEqual((cut[:31], len(cut)), ("f<A<int, int>, A<A<int, int>, A", 512))

    def test_what_the_compiler_makes_is_named_as_objdump_names_it(self):
        source = self.write("app.c", "#include <stdio.h>\nstatic int twice(int n) { return 2 * n; }\n"
                                     "int main(int n, char **words) { return puts(*words) + twice(n) + getchar(); }\n")
        program = self.write("root/bin/app", "")
        for flags in ["-pie", "-fpie"], ["-no-pie"]:
            subprocess.run(["gcc", *flags, source, "-o", program], check=True)
            listing = subprocess.run(["objdump", "-dF", program], capture_output=True, text=True, check=True,
                                     env={**os.environ, "LC_ALL": "C"}).stdout
            offsets = dict(re.findall(r"^\w+ <(\S+)> \(File Offset: (\w+)\):", listing, re.M))
            names = ["main", "twice", *["puts@plt", "getchar@plt"] * (os.uname().machine in ("x86_64", "aarch64"))]
            self.assertEqual(self.look_up(*(int(offsets[name], 16) + 4 for name in names)), names)

    def test_text_and_perfetto_get_the_names_that_they_lack(self):
        self.write("root/bin/app", APP.encode())
        sampler = Sampler(build_ids={"/bin/app": OURS}, load_bias=BIAS)
        sampler.sample(1000, 10, [("/bin/app", "", BIAS + 0x204), ("/bin/app", "", BIAS + 0x210)])
        text = "app 10 [001] 5.000000: 1 cpu-clock: \n\t210 [unknown] (/bin/app)\n\t204 [unknown] (/bin/app)\n\n"
        for content in text, perfetto.encode(sampler.packets):
            self.assertEqual(self.total("counts", "callchain", "count", self.write("trace", content), "--symfs",
                                        self.tmp / "root"), {"main;work": 1})


class BuildIds(WithLibelf):
    def test_another_build_is_not_used(self):
        self.write("root/bin/app", APP.encode())
        for recorded in dict(build_id=OTHER), dict(listed=[OTHER]), dict(listed=[OURS, OTHER]):
            self.assertEqual(self.look_up(0x200, **recorded), ["app+0x200"])
            self.assertIn("frames in /bin/app have no symbol: the build id", self.warnings)
        self.assertEqual(self.look_up(0x200, build_id=OURS, listed=[OTHER]), ["main"])
        self.write("root/bin/app", Elf(APP.symbols).encode())
        self.assertEqual(self.look_up(0x200, listed=[OURS]), ["app+0x200"])

    def test_a_short_id_matches(self):
        self.write("root/bin/app", Elf(APP.symbols, OURS[:8]).encode())
        for recorded in dict(build_id=OURS[:8]), dict(listed=[OURS[:8]]):
            self.assertEqual((self.look_up(0x200, **recorded), self.warnings), (["main"], ""))

    def test_a_file_that_cannot_be_checked_gets_a_warning(self):
        self.write("root/bin/app", APP.encode())
        self.assertEqual(self.look_up(0x200), ["main"])
        self.assertIn("no build id for /bin/app", self.warnings)

    def test_a_stripped_file_takes_the_symbols_of_its_own_debug_file(self):
        for id, places in (OURS, ["usr/lib/debug/bin/app.debug", "bin/.debug/app"]), (OURS, []), (OURS[:16], []):
            self.write("root/bin/app", Elf({}, id, stripped=True).encode())
            for place in places or [f"usr/lib/debug/.build-id/{id.hex()[:2]}/{id.hex()[2:]}.debug"]:
                self.write(f"root/{place}", Elf(APP.symbols, OTHER).encode())
                self.assertEqual(self.look_up(0x200), ["app+0x200"])
                debug = self.write(f"root/{place}", Elf(APP.symbols, id).encode())
                self.assertEqual(self.look_up(0x200), ["main"], place)
                debug.unlink()


class UntrustedFiles(WithLibelf):
    def test_nothing_outside_the_folder_is_read(self):
        outside = self.write("app", APP.encode())
        self.write("root/bin/keep", "")
        for name, target in ("absolute", outside), ("relative", "../../app"), ("up", "../.."), ("loop", "loop"):
            (self.tmp / "root/bin" / name).symlink_to(target)
        for path in "/../app", "/bin/../../app", "/bin/absolute", "/bin/relative", "/bin/up/app", "/bin/loop", outside:
            self.assertEqual(self.look_up(0x200, path=str(path)), [os.path.basename(path) + "+0x200"])
            self.assertIn("no such file", self.warnings)

    def test_links_are_followed_as_on_the_board(self):
        self.write("root/usr/lib/app.1", APP.encode())
        (self.tmp / "root/lib").symlink_to("/usr/lib")
        (self.tmp / "root/usr/lib/app").symlink_to("../../../../lib/./app.1")
        self.assertEqual(self.look_up(0x200, path="/lib/app"), ["main"])

    def test_a_fifo_or_a_folder_is_not_opened(self):
        self.write("root/folder/keep", "")
        os.mkfifo(self.tmp / "root/fifo")
        for name in "fifo", "folder":
            self.assertEqual(self.look_up(0x200, path=f"/{name}"), [f"{name}+0x200"])
            self.assertIn("no such file", self.warnings)

    def test_a_huge_file_is_read_only_as_far_as_needed(self):
        os.truncate(self.write("root/bin/app", APP.encode()), 1 << 36)
        self.assertEqual(self.look_up(0x200), ["main"])
        os.truncate(self.write("root/bin/app", APP.encode(names_size=1 << 35)), 1 << 36)
        self.assertEqual(self.look_up(0x200), ["app+0x200"])
        self.assertIn("too large", self.warnings)

    def test_a_cut_file_gives_no_name(self):
        whole = APP.encode()
        for size in 0, 3, 60, 100, 0x420, len(whole) - 1:
            self.write("root/bin/app", whole[:size])
            self.assertEqual(self.look_up(0x200), ["app+0x200"], size)
