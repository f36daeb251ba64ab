"""The pages in Chromium, which also tells of each request that they make."""
from browser.chromium import Chromium
from browser.page_checks import PageChecks
from support import Case


class InChromium(PageChecks, Case):
    driver = Chromium
    narrowest = 390

    def check_quiet(self, path):
        super().check_quiet(path)
        self.assertEqual(self.browser.requests(), [path.as_uri()])

    def test_a_request_would_be_noticed(self):
        page = self.write("noisy.html", "<img src='missing.png'>")
        self.browser.open(page.as_uri())
        self.assertEqual(self.browser.requests(), [page.as_uri(), (self.tmp / "missing.png").as_uri()])
