"""What the pages have to do in any browser: `make test-page`."""
import itertools
import re
import subprocess
import time

import report_scenes
from browser.browser import PATIENCE
from realtime import RealTimeTrace
from report_scenes import HOSTILE_NAMES, SHOWN_NAMES
from support import FIXTURES
from tracegen import MS, S, Task, Trace

PLOT = ".chart .overlay"
NARROW = 500  # Firefox makes no narrower window.


class PageChecks:
    """Each suite mixes this into a Case, and names its `driver`."""
    narrowest = NARROW

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.driver()
        cls.addClassCleanup(cls.browser.close)

    def open(self, path, fragment="", width=1300):
        self.browser.resize(width, 900)
        self.browser.open(path.as_uri() + fragment)
        self.addCleanup(self.check_quiet, path)

    def check_quiet(self, path):
        self.assertEqual(self.browser.complaints(), [])

    def report(self, trace, *options, fragment=""):
        path = trace.save(self.tmp / "trace.dat") if isinstance(trace, Trace) else trace
        self.ftally("report", path, "-o", self.tmp / "out", *options)
        self.open(self.tmp / "out/report.html", fragment)

    def address(self):
        """Its fragment, which may lag behind a drag."""
        deadline = time.monotonic() + PATIENCE
        while self.browser.evaluate("timeline.toolbar.timer") and time.monotonic() < deadline:
            self.browser.settle()
        return self.browser.evaluate("location.hash")

    def reload(self):
        self.open(self.tmp / "out/report.html", self.address())

    def type_range(self, start, end):
        for name, text in ("to", end), ("from", start):
            self.click(f"[name={name}]")
            self.browser.evaluate("document.activeElement.select()")
            self.browser.press(*text, "Enter")

    def view(self):
        """What every chart shows, in ms: they must agree."""
        views = self.browser.evaluate("timeline.lanes.map(lane => lane.graph.xAxisRange())")
        self.assertEqual(views, [views[0]] * len(views))
        return [time / MS for time in views[0]]

    def assert_view(self, start, end):
        for found, expected in zip(self.view(), (start, end)):
            self.assertAlmostEqual(found, expected, delta=3)

    def drag(self, start, end, **options):
        self.browser.drag(self.browser.point(PLOT, start), self.browser.point(PLOT, end), **options)

    def click(self, selector, **options):
        self.browser.click(self.browser.point(selector), **options)

    def unfold(self, chart):
        if not self.browser.each(chart, "each.open")[0]:
            self.click(f"{chart} summary")
            self.browser.settle()

    def legend(self, chart):
        return dict(zip(self.browser.texts(f"{chart} .entry:not([hidden]) .name"),
                        self.browser.texts(f"{chart} .entry:not([hidden]) .figure")))

    def rows(self, table):
        return self.browser.each(f"{table} tr", "[...each.cells].map(cell => cell.textContent)")

    def focus(self):
        """The class or the tag of what has the focus, if the focus can be seen."""
        return self.browser.evaluate("""(each => {
            const {top, bottom} = each.getBoundingClientRect(), bar = document.querySelector(".toolbar");
            const covered = !bar.contains(each) && bar.getBoundingClientRect().top <= 0 && top < bar.offsetHeight;
            const seen = getComputedStyle(each).outlineStyle !== "none" && bottom > 0 && top < innerHeight && !covered;
            return seen ? each.classList[0] ?? each.localName : null;
        })(document.activeElement)""")

    def pixels(self, across, chart=".chart"):
        """The colours in one column of pixels of a chart."""
        return self.browser.evaluate(f"""(canvas => {{
            const x = Math.round(64 + (canvas.width - 64) * {across});
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const data = copy.getImageData(x, 0, 1, canvas.height).data;
            return [...new Set(new Uint32Array(data.buffer))].map(pixel => (pixel & 0xffffff).toString(16));
        }})(document.querySelector("{chart} canvas"))""")

    def printed_words(self):
        """(page, text, left, right as a share of the page's width) for each word on paper."""
        (self.tmp / "page.pdf").write_bytes(self.browser.pdf())
        boxes = subprocess.run(["pdftotext", "-bbox", self.tmp / "page.pdf", "-"], capture_output=True, text=True,
                               check=True).stdout
        return [(number, text, float(left) / width, float(right) / width)
                for number, page in enumerate(boxes.split("<page ")[1:]) for width in [float(page.split('"')[1])]
                for left, right, text in re.findall(r'xMin="([-\d.]+)".*?xMax="([-\d.]+)".*?>(.*?)</word>', page)]

    def test_all_charts_zoom_pan_and_return_together(self):
        self.report(report_scenes.stall())
        self.assertGreater(len(self.browser.texts(".graph canvas")), 4)
        self.assert_view(10000, 11000)
        self.drag(0.2, 0.6)
        self.assert_view(10200, 10600)
        self.drag(0.75, 0.5, shift=True)
        self.assert_view(10300, 10700)
        self.click("[title='Zoom in']")
        self.assert_view(10400, 10600)
        self.click(PLOT, times=2)
        self.assert_view(10000, 11000)

    def test_zooming_stops_at_one_step_and_an_empty_view_says_so(self):
        self.report(report_scenes.stall(), fragment="#from=10.6&to=11")
        for _ in range(4):
            self.click("[title='Zoom in']")
        start, end = self.view()
        self.assertEqual((end - start, start % 100), (100, 0))
        self.assertEqual(self.browser.texts("#locks-0 .nothing:not([hidden])"), ["Nothing on record in this range"])
        self.assertEqual(self.browser.texts("#locks-0 .dygraph-axis-label-y"), [])
        self.click("[title='Earlier']")
        self.assertEqual(self.view(), [start - 100, start])

    def test_a_zoom_gives_the_figures_of_its_range_and_an_address(self):
        self.report(report_scenes.stall())
        self.assertEqual(self.legend("#rt-0"), {"motor": "60 ms"})
        self.drag(0.31, 0.49)
        self.browser.hover(self.browser.point(".toolbar h2"))
        self.assertEqual([self.legend(chart) for chart in ("#rt-0", "#wakeups-0", "#freq-0")],
                         [{"motor": "50 ms"}, {"motor": "30 ms"}, {"CPU 0": "975 MHz"}])
        self.assertEqual(self.rows("#locks-in-view")[1], ["EXTENT_TREE", "50 ms", "54 ms"])
        fragment = self.address()
        self.assertEqual(fragment, "#from=10.3000&to=10.5000")
        self.open(self.tmp / "out/report.html", fragment)
        self.assertEqual(self.view(), [10300, 10500])

    def test_a_range_can_be_typed_even_on_a_clock_that_tells_the_date(self):
        self.report(report_scenes.stall(date_us=1_700_000_123 * 10**6))
        for name, text, is_valid in ("from", "1700000133.3", True), ("to", "soon", False), ("to", "1700000133,5", True):
            self.click(f"[name={name}]")
            self.browser.evaluate("document.activeElement.select()")
            self.browser.press(*text, "Enter")
            self.assertEqual(self.browser.each(f"[name={name}]", "each.validity.valid"), [is_valid])
        self.assertEqual(self.browser.texts(".readout"), ["Figures: 1700000133.3 to 1700000133.5 s"])

    def test_the_options_that_it_offers_are_taken(self):
        reaching_back = report_scenes.stall()
        reaching_back.lock(10 * S + 1, Task(9, "early"), block=8192, wait=S)
        self.report(reaching_back)
        self.ftally("rt", self.tmp / "trace.dat", *self.browser.texts(".range")[0].split())

    def test_hover_reads_out_every_chart(self):
        self.report(report_scenes.stall())
        self.browser.hover(self.browser.point(PLOT, 0.35))
        self.assertEqual([self.legend(chart) for chart in ("#locks-0", "#rt-0", "#freq-0")],
                         [{"EXTENT_TREE": "50 ms"}, {"motor": "40 ms"}, {"CPU 0": "750 MHz"}])
        self.assertEqual(self.browser.texts(".readout"), ["Figures: 10.3 to 10.4 s"])

    def test_every_frequency_of_every_cpu_is_in_a_table(self):
        trace = Trace()
        for cpu in range(8):
            for start, mhz in (0, 300), (400, 600), (700, 900), (990 - cpu, 2800):
                trace.frequency(S + start * MS, cpu, mhz * 1000)
        trace.tick(2 * S)
        self.report(trace)
        self.unfold("#freq-1")
        rows = self.rows("#freq-1 .residency")
        self.assertEqual(rows[0], ["", *(f"CPU {cpu}" for cpu in range(8))])
        self.assertEqual(rows[4], ["2800 MHz", *(f"{10 + cpu} ms 1.{cpu}%" for cpu in range(8))])

    def test_a_series_can_be_hidden_and_all_brings_it_back(self):
        self.report(report_scenes.tasks(["one", "two", "three"]))
        hidden = "#rt-0 [aria-pressed=false] .name"
        top = self.browser.evaluate("timeline.lanes[0].graph.yAxisRange()[1]")
        self.click("#rt-0 .entry")
        self.assertEqual(self.browser.texts(hidden), ["three"])
        self.assertAlmostEqual(self.browser.evaluate("timeline.lanes[0].graph.yAxisRange()[1]") / top, 2 / 3)
        self.click("#rt-0 .entry", shift=True)
        self.assertEqual(self.browser.texts(hidden), ["two", "one"])
        self.click("[title^='Show the whole']")
        self.assertEqual(self.browser.texts(hidden), [])
        self.assertEqual(self.browser.evaluate("timeline.lanes[0].graph.yAxisRange()[1]"), top)

    def test_lost_time_is_painted_and_its_figures_are_lower_bounds(self):
        trace = report_scenes.stall()
        trace.tick(10600 * MS)
        trace.lose(10610 * MS)
        trace.tick(10700 * MS)
        self.report(trace)
        colour = self.browser.evaluate("timeline.lanes[0].chart.series[0].colour")
        # A pixel has its channels as blue, green, red.
        bar, vermilion = (colour[5:] + colour[3:5] + colour[1:3]).lstrip("0"), "5ed5"
        found = [(bar in colours, vermilion in colours) for colours in map(self.pixels, (0.15, 0.35, 0.65))]
        self.assertEqual(found, [(False, False), (True, False), (False, True)])
        self.assertEqual(self.legend("#locks-0"), {"EXTENT_TREE": "≥ 70 ms"})
        self.assertIn("at least 60.00 ms", "".join(self.browser.texts(".card")))
        self.browser.hover(self.browser.point(PLOT, 0.35))
        self.assertEqual(self.legend("#locks-0"), {"EXTENT_TREE": "50 ms"})
        self.browser.hover(self.browser.point(PLOT, 0.65))
        self.assertIn("100 ms lost", self.browser.texts(".readout")[0])

    def test_a_finding_shows_its_waiter_cause_cpu_and_chain(self):
        self.report(report_scenes.inversion())
        self.click(".finding")
        self.assertEqual(self.view(), [1100 - 50 / 8, 1150 + 50 / 8])
        self.assertEqual(self.browser.texts(".callout"),
                         ["50 ms servo (11)80% preempted by encoder (13)"])
        self.assertAlmostEqual(self.browser.boxes(".callout")[0]["left"],
                               self.browser.boxes(".chosen .mark")[0]["left"], delta=2)
        self.browser.hover(self.browser.point(".chosen .overlay"))
        self.assertEqual(self.browser.texts(".thread"),
                         ["servo (11) blocked for 49 ms", "config (12) preempted for 40 ms"])

    def test_the_middle_of_a_finding_reads_as_that_response_and_its_miss(self):
        self.report(report_scenes.late_loop(), "--deadline", "5ms")
        self.click(".finding")
        own = [{"servo": "15 ms"}, {"servo": "1"}, {"CPU 0": "600 MHz"}]
        for place in ".toolbar h2", ".chosen .overlay":
            self.browser.hover(self.browser.point(place))
            self.assertEqual([self.legend(chart) for chart in ("#periodic-0", "#periodic-1", "#freq-0")], own)
            self.assertEqual(self.browser.texts("#freq-0 .only:not([hidden])"), ["in this stall alone"])
        # Beside it, the figures are those of the step again.
        self.browser.hover(self.browser.point(".chosen .overlay", 0.05))
        self.assertEqual([self.legend("#periodic-1"), self.legend("#freq-0")], [{"servo": "0"}, {"CPU 0": "1140 MHz"}])
        self.assertEqual(self.browser.texts(".only:not([hidden])"), [])

    def test_stalls_at_one_time_each_show_their_own_thread(self):
        self.report(report_scenes.twins())
        self.browser.each(".tables", "each.open = true")
        for waiter, other in ("a (10)", "b (11)"), ("d (13)", "c (12)"):
            for link in ".finding", "tr[data-chart='wakeups-0']":
                self.click(f"{link}[data-caption='{waiter}']")
                self.assertEqual(self.browser.texts(".callout"), [f"40 ms {waiter}100% preempted by {other}"])
                self.assertEqual(self.browser.texts(".thread span:first-child"), [waiter])
                self.assertTrue(self.browser.texts(".chosen .sentence")[0].startswith(waiter))

    def test_a_reload_keeps_the_stall_or_the_whole_window(self):
        self.report(report_scenes.inversion())
        for keys, view in ([], [1100 - 50 / 8, 1150 + 50 / 8]), (["Home"], [1000, 1400]), (["-"] * 5, [1000, 1400]):
            self.click(".finding")
            self.browser.press(*keys)
            self.assertEqual(self.browser.evaluate("document.activeElement.className"), "plot")
            self.reload()
            self.assertEqual(self.view(), view)

    def test_a_link_opens_on_its_range_with_the_hidden_series(self):
        self.report(FIXTURES / "realtime/planted.dat")
        self.type_range("29.5", "30.5")
        self.click("#rt-0 .entry")
        self.unfold("#freq-1")
        self.click("#freq-1 .residency .entry")
        hidden = self.browser.texts("[aria-pressed=false] .name")
        self.assertEqual(hidden[0], "servo")
        self.reload()
        self.assertEqual((self.view(), self.browser.texts("[aria-pressed=false] .name")), ([29500, 30500], hidden))
        plot = self.browser.boxes("#rt-0 .plot")[0]
        self.assertTrue(0 < plot["top"] < plot["bottom"] < self.browser.evaluate("innerHeight"), plot)

    def test_a_link_that_reaches_out_of_the_window_shows_what_lies_in_it(self):
        for fragment, view in ("#from=2&to=10.4", [10000, 10400]), ("#from=1&to=1.2", [10000, 11000]):
            self.report(report_scenes.stall(), fragment=fragment)
            self.assertEqual(self.view(), view)

    def test_a_far_range_has_no_callout(self):
        self.report(report_scenes.inversion())
        self.click(".finding")
        self.type_range("1.3", "1.4")
        self.assertEqual((self.view(), self.browser.texts(".callout")), ([1300, 1400], []))
        self.assertNotIn("stretch", self.address())

    def test_a_frequency_can_be_hidden_for_all_cpus(self):
        trace = Trace()
        for cpu in 0, 1:
            trace.frequency(S, cpu, 600000)
            trace.frequency(1500 * MS, cpu, 900000)
        trace.tick(2 * S)
        self.report(trace)
        self.unfold("#freq-1")
        colour = self.browser.evaluate("timeline.report.sections[0].charts[1].series[0].colour")
        low = (colour[5:] + colour[3:5] + colour[1:3]).lstrip("0")
        self.assertIn(low, self.pixels(0.25, "#freq-1"))
        self.click("#freq-1 .key .entry")
        self.assertNotIn(low, self.pixels(0.25, "#freq-1"))
        self.assertEqual(self.browser.texts("#freq-1 [aria-pressed=false] .name"), ["600 MHz"] * 4)
        self.assertEqual(self.legend("#freq-1"), {"600 MHz": "50.0%", "900 MHz": "50.0%"})

    def test_what_is_missing_has_its_reason_on_the_page(self):
        self.report(report_scenes.pinned())
        self.assertIn("--initial-freq 2-3=1800000", self.browser.texts(".warnings")[0])
        self.report(report_scenes.sleepers(300, 100))
        self.assertRegex(self.browser.texts(".warnings")[0], "states.csv is left out.*ftally states .* -o states.csv")
        self.assertLess(sum(path.stat().st_size for path in (self.tmp / "out").iterdir()), 1_000_000)

    def test_every_card_has_a_role(self):
        self.report(report_scenes.stall())
        self.assertEqual({tuple(each) for each in self.browser.each(
            ".card", "[each.getAttribute('role'), 'start' in each.dataset]")}, {("link", True), ("group", False)})

    def test_paper_has_the_cause_of_every_listed_stall(self):
        held = {2 * number: (Task(20 + number, f"hog{number}", 9), 6 + number) for number in range(1, 9)}
        self.report(report_scenes.loop(RealTimeTrace(), Task(11, "servo", 19), 20, held), "--deadline", "5ms")
        paper = " ".join(text for _, text, _, _ in self.printed_words())
        self.assertEqual({*re.findall(r"\d+% preempted by (hog\d)", paper)}, {f"hog{number}" for number in range(1, 9)})

    def test_a_history_can_be_read_when_narrow(self):
        builds = report_scenes.builds(self.tmp, [300] * 20 + [600] * 2 + [300] * 3 + [450] * 15)
        self.ftally("history", *builds, "--since", builds[19], "--format", "html", "-o", self.tmp / "history.html",
                    status=1)
        for width in 1300, self.narrowest:
            self.open(self.tmp / "history.html", width=width)
            labels = [box for box in self.browser.each(
                "section:first-of-type .trend :is(text, .flag, span)",
                "(range => (range.selectNodeContents(each), range.getBoundingClientRect().toJSON()))(new Range())")
                if box["width"]]
            self.assertGreater(len(labels), 9)
            self.assertGreater(min(box["height"] for box in labels), 11)
            self.assertTrue(all(0 <= box["left"] < box["right"] <= width for box in labels))
            self.assertEqual([(a, b) for a, b in itertools.combinations(labels, 2) if a["left"] < b["right"] and
                              b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]], [])

    def test_a_click_goes_to_a_stretch_even_in_an_hour(self):
        self.report(report_scenes.hour())
        self.click("tr[data-chart='wakeups-0']")
        start, end = self.view()
        self.assertTrue(1990_000 < start < 2000_005 and 2000_085 < end < 2010_000, (start, end))

    def test_the_keyboard_steps_zooms_and_keeps_its_focus(self):
        self.report(report_scenes.stall())
        self.browser.press("Tab", "Enter")
        self.assertEqual(self.focus(), "plot")
        self.browser.press("Escape")
        self.assertEqual(self.focus(), "card")
        self.open(self.tmp / "out/report.html")
        seen = []
        while "plot" not in seen and len(seen) < 40:
            self.browser.press("Tab")
            seen.append(self.focus())
        self.assertEqual(set(seen), {"card", "button", "input", "summary", "plot"})
        self.browser.press(*["ArrowRight"] * 5, "ArrowLeft")
        self.assertEqual(self.browser.texts(".readout"), ["Figures: 10.3 to 10.4 s"])
        self.browser.press("+", "+", "+", "+")
        self.assertEqual(self.view(), [10300, 10400])
        self.browser.press("ArrowRight")
        self.assertEqual((self.view(), self.legend("#rt-0")), ([10400, 10500], {"motor": "10 ms"}))
        self.browser.press("Home")
        self.assertEqual((self.view(), self.focus()), ([10000, 11000], "plot"))

    def test_a_dark_theme_gives_a_dark_page(self):
        self.addCleanup(self.browser.set_dark, False)
        self.report(report_scenes.stall())
        for dark in True, False:
            self.browser.set_dark(dark)
            self.open(self.tmp / "out/report.html")
            ground, ink = (sum(map(int, re.findall(r"\d+", colour))) / 3 for colour in self.browser.evaluate(
                "(style => [style.backgroundColor, style.color])(getComputedStyle(document.body))"))
            self.assertEqual((ground < 60, ink > 200), (dark, dark))

    def test_printed_charts_are_whole_and_clear_of_their_legends(self):
        self.report(report_scenes.stall())
        width = self.browser.boxes(".graph canvas")[0]["width"]
        words = self.printed_words()
        # Each axis reaches 10.8 s, and that is to the left of the legends.
        ends = [right for _, text, _, right in words if text == "10.8"]
        self.assertEqual(len(ends), len(self.browser.texts(".chart[open]")))
        self.assertLess(max(ends), max(left for _, text, left, _ in words if text == "motor"))
        self.assertLess(max(ends), 0.7)
        paper = subprocess.run(["pdftoppm", "-r", "48", self.tmp / "page.pdf"], capture_output=True, check=True).stdout
        colour = bytes.fromhex(self.browser.evaluate("timeline.report.states[0].colour")[1:])
        # A swatch is 5 pixels wide at this size, and a bar of the state "running" over 20.
        self.assertIn(colour * 15, paper)
        self.assertIn("latency", [text for _, text, _, _ in words])
        self.browser.settle()
        self.assertEqual(self.browser.boxes(".graph canvas")[0]["width"], width)

    def test_a_window_of_no_length(self):
        trace = Trace()
        trace.frequency(S, 0, 600000)
        self.report(trace)
        self.assertEqual(self.browser.texts(".name"), ["cpu_frequency"])

    def test_a_name_like_a_script_tag_stays_text(self):
        self.report(report_scenes.tasks(HOSTILE_NAMES))
        self.drag(0.2, 0.9)
        self.click(".card")
        self.assertEqual(self.browser.texts(".name")[:8], SHOWN_NAMES[::-1])
        self.assertLessEqual(set(SHOWN_NAMES), set(self.browser.texts("#rt-in-view td")))
        self.assertEqual(len(self.browser.texts("body script, img")), 3)

    def test_a_long_name_is_shown_whole(self):
        trace, name = Trace(), "Choreographer#doFrame " + "resynced_to_vsync_" * 6
        trace.marker(S, Task(7, "app"), f"B|7|{name}")
        trace.marker(2 * S, Task(7, "app"), "E|7")
        self.report(trace)
        cut = self.browser.each(".name, td.long", "[each.textContent, each.scrollWidth > each.clientWidth]")
        self.assertEqual([is_cut for text, is_cut in cut if text == name], [False] * 3)

    def test_a_lossy_recording_fits_a_narrow_window(self):
        self.report(FIXTURES / "odd/lossy.dat", "-I", "10ms")
        self.assertNotRegex(self.browser.texts(".warnings")[0], "lost_ns| 0 ns")
        self.drag(0.5, 0.75)
        zoomed = self.view()
        self.browser.resize(NARROW, 800)
        self.browser.settle()
        self.assertEqual(self.view(), zoomed)
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), NARROW)

    def test_a_comparison_shows_every_dot_when_narrow_and_on_paper(self):
        base = report_scenes.runs(self.tmp / "base", HOSTILE_NAMES[0], [100, 104, 108, 112, 116])
        new = report_scenes.runs(self.tmp / "new", HOSTILE_NAMES[0], [144, 148, 152, 156, 160])
        self.ftally("compare", base, "--vs", new, "--format", "html", "-o", self.tmp / "comparison.html", status=1)
        for width in 1300, NARROW, 800:
            self.open(self.tmp / "comparison.html", width=width)
            places = [box["right"] for box in self.browser.boxes(".dot")[:10]]
            self.assertEqual((len(places), places), (10, sorted(set(places))))
            self.assertLess(places[-1], self.browser.boxes(".listing")[0]["right"])
            self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), width)
        self.assertEqual(self.browser.texts(".subject")[0], HOSTILE_NAMES[0])
        # The axis's last label stands to the right of every dot.
        self.assertLess(next(right for _, text, _, right in self.printed_words() if text == "160.0"), 1)

    def test_an_error_would_be_noticed(self):
        self.browser.open(self.write("noisy.html", "<script>missing()</script>").as_uri())
        self.assertIn("missing is not defined", str(self.browser.complaints()))
