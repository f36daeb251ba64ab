"""Includes run one way: a folder includes only the layers below it, and no files include each other in a circle."""
import graphlib
import os
import re
from pathlib import PurePosixPath

from support import ROOT, Case


def stack(*layers, on=()):
    """Maps each folder to those that it may include: all of ON, and all in the layers before its own.

    A layer is a string of folders, which do not include each other.
    """
    allowed, below = {}, set(on)
    for layer in layers:
        allowed |= {folder: set(below) for folder in layer.split()}
        below |= set(layer.split())
    return allowed


def inside(parent, names):
    return " ".join(f"{parent}/{name}" for name in names.split())


BASE = stack("util", "formats/events")
INPUT = stack("formats/input/io", "formats/input/binary", inside("formats/input", "ring wrapper programs"),
              inside("formats/input", "dat perf text tracefs perfetto ctf"), "formats/input", on=BASE)
SHEET = stack("formats/sheet", on=["util"])
POWER = stack("formats/power", on=[*BASE, *SHEET])
OUTPUT = stack("formats/output", inside("formats/output", "page workbook"), on=["util"])
DAT_OUTPUT = stack("formats/output/dat", on=BASE)
EXPORT = stack("formats/export", on=[*BASE, *INPUT, *DAT_OUTPUT])
# The analyses know events, but no file format that events come from.
ANALYSES = stack(*inside("analyzer", "declare tally fields machine").split(), inside("analyzer", "spans locks cycles"),
                 inside("analyzer", "tables timeline"), on=[*BASE, *POWER, "formats/output"])
PROGRAM = stack(*inside("analyzer", "engine explain gate diff report cli").split(), "tools",
                on=[*BASE, *INPUT, *SHEET, *POWER, *OUTPUT, *DAT_OUTPUT, *EXPORT, *ANALYSES])
MAY_INCLUDE = BASE | INPUT | SHEET | POWER | OUTPUT | DAT_OUTPUT | EXPORT | ANALYSES | PROGRAM


def read_includes(root):
    """Maps each C file of the product to the files of ours that it includes, all relative to ROOT."""
    def resolve(path, name):
        found = next((place for place in (path.parent / name, root / name) if place.exists()), root / name)
        return os.path.relpath(found, root)

    includes = {}
    for path in sorted(root.glob("*/**/*.[ch]")):
        if path.relative_to(root).parts[0] not in ("tests", "build"):
            named = re.findall(r'^\s*#\s*include\s*([<"])(.+?)[">]', path.read_text(), re.M)
            includes[str(path.relative_to(root))] = [resolve(path, name) for mark, name in named
                                                     if mark == '"' or (root / name).exists()]
    return includes


def folder_of(file):
    return "tools" if file.startswith("tools/") else str(PurePosixPath(file).parent)


def layer_faults(includes):
    faults = []
    for file, targets in includes.items():
        folder = folder_of(file)
        if folder not in MAY_INCLUDE:
            faults.append(f"{folder} has no layer")
        else:
            faults += [f"{file} includes {target}" for target in targets
                       if folder_of(target) not in {folder, *MAY_INCLUDE[folder]}]
    return faults


def find_circle(includes):
    """The units of one circle, if there is any. A unit is x.c together with x.h."""
    graph = graphlib.TopologicalSorter()
    for file, targets in includes.items():
        graph.add(file[:-2], *{target[:-2] for target in targets} - {file[:-2]})
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        return set(error.args[1])
    return set()


class TheTree(Case):
    def setUp(self):
        self.includes = read_includes(ROOT)
        self.assertIn("formats/input/reader.h", self.includes["formats/input/reader.c"])

    def test_includes_follow_the_layers(self):
        self.assertEqual(layer_faults(self.includes), [])

    def test_no_files_include_each_other_in_a_circle(self):
        self.assertEqual(find_circle(self.includes), set())


class TheCheckItself(Case):
    def includes(self, files):
        for file, target in files.items():
            self.write(file, f"#include {target}\n")
        return read_includes(self.tmp)

    def test_it_finds_each_kind_of_wrong_include(self):
        wrong = {"util/up.c": "formats/events/event.h", "analyzer/tables/format.c": "formats/input/io/source.h",
                 "formats/input/perf/sideways.c": "formats/input/dat/file.h",
                 "formats/output/event.c": "formats/events/event.h", "analyzer/declare/up.h": "analyzer/tally/feed.h"}
        files = {file: f'"{target}"' for file, target in wrong.items()}
        files |= {"analyzer/tables/fine.c": '"formats/events/event.h"', "analyzer/new/x.c": "<stdio.h>"}
        self.assertCountEqual(layer_faults(self.includes(files)),
                              ["analyzer/new has no layer", *(f"{file} includes {to}" for file, to in wrong.items())])

    def test_it_sees_through_other_spellings(self):
        files = {"analyzer/cli/x.h": "<stdio.h>", "util/a.c": '"../analyzer/cli/x.h"', "util/b.c": "<analyzer/cli/x.h>"}
        self.assertEqual(layer_faults(self.includes(files)),
                         ["util/a.c includes analyzer/cli/x.h", "util/b.c includes analyzer/cli/x.h"])

    def test_it_finds_a_circle_through_c_files(self):
        chain = {"util/a.c": '"util/b.h"', "util/b.h": '"util/c.h"', "util/b.c": '"util/b.h"'}
        self.assertEqual(find_circle(self.includes(chain)), set())
        self.assertEqual(find_circle(self.includes({"util/c.c": '"util/a.h"'})), {"util/a", "util/b", "util/c"})
