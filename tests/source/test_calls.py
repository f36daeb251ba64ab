"""No files use each other in a circle. Includes cannot show that where the files share one header."""
import graphlib
import subprocess

from support import BUILD, ROOT, Case


def read_uses(objects):
    """Maps each of OBJECTS to the others whose functions or variables it uses."""
    listing = subprocess.run(["nm", "--print-file-name", "--portability", "--extern-only", *objects],
                             capture_output=True, text=True, check=True).stdout
    owners, needs = {}, {str(path): [] for path in objects}
    for line in listing.splitlines():
        path, entry = line.rsplit(": ", 1)
        symbol, kind = entry.split()[:2]
        if kind in ("U", "w", "v"):
            needs[path].append(symbol)
        else:
            owners.setdefault(symbol, set()).add(path)
    return {path: {owner for symbol in symbols for owner in owners.get(symbol, ())} for path, symbols in needs.items()}


def find_circle(uses):
    """The objects of one circle, if there is any. Each uses the next."""
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1][:0:-1]
    return []


def objects_of(*folders):
    # The build folder also keeps the objects of sources that are gone, so the sources give the list.
    return [BUILD / source.relative_to(ROOT).with_suffix(".o")
            for folder in folders for source in sorted((ROOT / folder).rglob("*.c"))]


class TheBuild(Case):
    def test_no_objects_of_ftally_use_each_other_in_a_circle(self):
        uses = read_uses(objects_of("util", "formats", "analyzer"))
        self.assertIn(str(BUILD / "formats/output/json.o"), uses[str(BUILD / "formats/output/writer.o")])
        self.assertEqual(find_circle(uses), [])

    def test_no_objects_of_the_recorder_use_each_other_in_a_circle(self):
        if not (BUILD / "ftally-record").exists():
            self.skipTest("built without libtracefs")
        self.assertEqual(find_circle(read_uses(objects_of("tools/record"))), [])


class TheCheckItself(Case):
    def circle(self, **sources):
        for name, source in sources.items():
            subprocess.run(["gcc", "-c", self.write(f"{name}.c", source)], cwd=self.tmp, check=True)
        return {path.removeprefix(f"{self.tmp}/") for path in find_circle(read_uses(sorted(self.tmp.glob("*.o"))))}

    def test_it_finds_a_circle_through_calls_and_a_table(self):
        self.assertEqual(self.circle(a="void b(void); void a(void) { b(); }",
                                     b="extern void (*table)(void); void b(void) { table(); }",
                                     c="static void a(void) {} void (*table)(void) = a;"), set())
        self.assertEqual(self.circle(c="void a(void); void (*table)(void) = a;"), {"a.o", "b.o", "c.o"})
