"""Makes a report, and reads its page or its workbook back."""
from pathlib import Path
from typing import Any

from report_files import Page, Workbook
from support import Case
from tracegen import Trace


class ContentCase(Case):
    def report(self, trace: Trace | Path, *options: object) -> None:
        path = trace.save(self.tmp / "trace.dat") if isinstance(trace, Trace) else trace
        self.said = self.ftally("report", path, "-o", self.tmp / "out", *options).err

    def workbook(self, *args: Any) -> Workbook:
        self.report(*args)
        if "has no libxlsxwriter" in self.said:
            self.assertFalse((self.tmp / "out/report.xlsx").exists())
            self.skipTest("built without libxlsxwriter")
        return Workbook(self.tmp / "out/report.xlsx")

    def page(self, *args: Any, charts: bool = True) -> Page:
        self.report(*args)
        page = Page((self.tmp / "out/report.html").read_text())
        if charts and "has no dygraphs" in self.said:
            self.assertIn("This page has no charts", page.text)
            self.skipTest("built without dygraphs")
        return page
