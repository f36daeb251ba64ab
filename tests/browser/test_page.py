"""The pages in a real browser: `make test-page`."""
import report_scenes
from browser.chromium import Chromium
from report_scenes import HOSTILE_NAMES, SHOWN_NAMES
from support import FIXTURES, Case
from tracegen import MS, S, Task, Trace

SHIFT = 8
PLOT = ".overlay"


class Pages(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def open(self, path):
        self.browser.resize(1300, 900)
        self.browser.open(path)
        self.addCleanup(self.check_quiet, path)

    def check_quiet(self, path):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(self.browser.requests(), [path.as_uri()])

    def report(self, trace, *options):
        path = trace.save(self.tmp / "trace.dat") if isinstance(trace, Trace) else trace
        self.ftally("report", path, "-o", self.tmp / "out", *options)
        self.open(self.tmp / "out/report.html")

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

    def pixels(self, across):
        """The colours in one column of pixels of the first chart."""
        return self.browser.evaluate(f"""(canvas => {{
            const x = Math.round(64 + (canvas.width - 64) * {across});
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const data = copy.getImageData(x, 0, 1, canvas.height).data;
            return [...new Set(new Uint32Array(data.buffer))].map(pixel => (pixel & 0xffffff).toString(16));
        }})(document.querySelector(".graph canvas"))""")

    def test_all_charts_zoom_pan_and_return_together(self):
        self.report(report_scenes.stall())
        self.assertEqual(len(self.browser.texts(".lane")), 7)
        self.assert_view(10000, 11000)
        self.drag(0.2, 0.6)
        self.assert_view(10200, 10600)
        self.drag(0.75, 0.5, modifiers=SHIFT)
        self.assert_view(10300, 10700)
        self.browser.click(self.browser.point("[title='Zoom in']"))
        self.assert_view(10400, 10600)
        self.browser.click(self.browser.point(PLOT), times=2)
        self.assert_view(10000, 11000)

    def test_the_options_that_it_offers_are_taken(self):
        reaching_back = report_scenes.stall()
        reaching_back.lock(10 * S + 1, Task(9, "early"), block=8192, wait=S)
        for trace in FIXTURES / "arm64/mixed.dat", reaching_back.save(self.tmp / "early.dat"):
            self.report(trace)
            self.ftally("rt", trace, *self.browser.texts(".range")[0].split())

    def test_hover_reads_out_every_chart(self):
        self.report(report_scenes.stall())
        self.assertEqual(self.browser.texts(".figure")[:5], ["70 ms", "104 ms", "60 ms", "30 ms", "1155 MHz"])
        self.browser.hover(self.browser.point(PLOT, 0.35))
        self.assertEqual(self.browser.texts(".figure")[:7],
                         ["50 ms", "54 ms", "40 ms", "30 ms", "750 MHz", "75.0%", "25.0%"])
        self.assertEqual(self.browser.texts(".readout"), ["Figures: 10.3 to 10.4 s"])
        self.assertEqual(len(self.browser.texts(".cursor:not([hidden])")), 7)

    def test_bars_and_lost_time_are_painted_where_they_belong(self):
        trace = report_scenes.stall()
        trace.tick(10600 * MS)
        trace.lose(10610 * MS)
        trace.tick(10700 * MS)
        self.report(trace)
        blue, vermilion = "b27200", "5ed5"  # as blue, green, red
        found = [(blue in colours, vermilion in colours) for colours in map(self.pixels, (0.15, 0.35, 0.65))]
        self.assertEqual(found, [(False, False), (True, False), (False, True)])
        self.browser.hover(self.browser.point(PLOT, 0.65))
        self.assertIn("100 ms lost", self.browser.texts(".readout")[0])

    def test_a_click_goes_to_a_stretch_even_in_an_hour(self):
        self.report(report_scenes.hour())
        self.browser.click(self.browser.point("tr[data-chart='wakeups-0']"))
        start, end = self.view()
        self.assertTrue(1990_000 < start < 2000_005 and 2000_085 < end < 2010_000, (start, end))
        self.assertEqual(len(self.browser.texts(".mark:not([hidden])")), 3)

    def test_a_clock_that_tells_the_date(self):
        self.report(report_scenes.stall(date_us=1_700_000_123 * 10**6))
        self.browser.hover(self.browser.point(PLOT, 0.35))
        self.assertEqual(self.browser.texts(".readout"), ["Figures: 1700000133.3 to 1700000133.4 s"])

    def test_a_window_of_no_length(self):
        trace = Trace()
        trace.frequency(S, 0, 600000)
        self.report(trace)
        self.assertEqual(self.browser.texts(".name"), ["cpu_frequency"])

    def test_a_name_like_a_script_tag_stays_text(self):
        self.report(report_scenes.tasks(HOSTILE_NAMES))
        self.drag(0.2, 0.9)
        self.browser.click(self.browser.point(".entry"))
        self.assertEqual(self.browser.texts(".name")[:8], SHOWN_NAMES[::-1])
        self.assertEqual(self.browser.texts(".entry.off .name"), SHOWN_NAMES[-2::-1])
        self.assertLessEqual(set(SHOWN_NAMES), set(self.browser.texts("td")))
        self.assertEqual(len(self.browser.texts("script, img")), 3)

    def test_a_lossy_recording_fits_a_narrow_window(self):
        self.report(FIXTURES / "odd/lossy.dat", "-I", "10ms")
        whole = self.view()
        self.drag(0.5, 0.75)
        zoomed = self.view()
        self.assertAlmostEqual((zoomed[1] - zoomed[0]) / (whole[1] - whole[0]), 0.25, delta=0.01)
        self.browser.resize(420, 800)
        self.browser.complaints()
        self.assertEqual(self.view(), zoomed)
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 420)

    def test_a_comparison_draws_slower_runs_to_the_right(self):
        base = report_scenes.runs(self.tmp / "base", HOSTILE_NAMES[0], [100, 104, 108, 112, 116])
        new = report_scenes.runs(self.tmp / "new", HOSTILE_NAMES[0], [144, 148, 152, 156, 160])
        self.ftally("compare", base, "--vs", new, "--format", "html", "-o", self.tmp / "comparison.html", status=1)
        self.open(self.tmp / "comparison.html")
        self.assertEqual(self.browser.texts(".subject")[0], HOSTILE_NAMES[0])
        places = self.browser.evaluate("[...document.querySelector('.dots').querySelectorAll('.dot')]"
                                       ".map(dot => dot.getBoundingClientRect().x)")
        self.assertEqual((len(places), places), (10, sorted(set(places))))

    def test_an_error_and_a_request_would_be_noticed(self):
        page = self.write("noisy.html", "<img src='missing.png'><script>missing()</script>")
        self.browser.open(page)
        self.assertIn("missing is not defined", str(self.browser.complaints()))
        self.assertEqual(self.browser.requests(), [page.as_uri(), (self.tmp / "missing.png").as_uri()])
