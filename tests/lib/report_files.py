"""Reads a report's workbook and page back, with no spreadsheet and no browser."""
import json
import re
import xml.etree.ElementTree as xml
import zipfile
from html.parser import HTMLParser
from pathlib import Path
from typing import Any


def text_of(item: xml.Element) -> str:
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda escape: chr(int(escape[1], 16)), "".join(item.itertext()))


class Workbook:
    """`sheets` maps a name to its rows, in which a number is a float and text is a str."""

    def __init__(self, path: Path) -> None:
        with zipfile.ZipFile(path) as file:
            self.parts = {name: xml.fromstring(file.read(name)) for name in file.namelist()}
        self.strings = [text_of(item) for item in self.parts.get("xl/sharedStrings.xml", [])]
        names = [sheet.attrib["name"] for sheet in self.parts["xl/workbook.xml"].iterfind(".//{*}sheet")]
        self.roots = {name: self.parts[f"xl/worksheets/sheet{index}.xml"] for index, name in enumerate(names, 1)}
        self.sheets = {name: [self.cells(row) for row in root.iterfind(".//{*}row")]
                       for name, root in self.roots.items()}
        self.charts = [root for name, root in self.parts.items() if name.startswith("xl/charts/")]

    def cells(self, row: xml.Element) -> dict[str, Any]:
        return {cell.attrib["r"].rstrip("0123456789"): self.value(cell) for cell in row if len(cell)}

    def value(self, cell: xml.Element) -> str | float:
        if cell.get("t") == "inlineStr":
            return text_of(cell)
        value = cell.findtext("{*}v", "")
        return self.strings[int(value)] if cell.get("t") == "s" else float(value)

    def columns(self, sheet: str) -> dict[str | None, dict[str, list[Any]]]:
        """{title: {heading: values}}; the columns of time have the title None."""
        titles, headings, *rows = self.sheets[sheet]
        found: dict[str | None, dict[str, list[Any]]] = {}
        title = None
        for letter, heading in headings.items():
            title = titles.get(letter, title)
            found.setdefault(title, {})[heading] = [row.get(letter) for row in rows if "B" in row]
        return found

    def notes(self, sheet: str) -> str:
        return "\n".join(row["A"] for row in self.sheets[sheet] if "A" in row)


class Page(HTMLParser):
    """`tags` holds (name, attributes), `text` what a reader sees, and `rows` each table row's cells."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.rows: list[list[str]] = []
        self.data: Any = None  # the charts' JSON
        self.inside: str | None = None
        self.text, self.in_cell = "", False
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.inside = tag
        self.tags.append((tag, dict(attrs)))
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag: str) -> None:
        self.inside = None
        self.in_cell &= tag not in ("td", "th")

    def handle_data(self, data: str) -> None:
        if self.inside == "script" and self.tags[-1][1].get("id") == "data":
            self.data = json.loads(data)
        elif self.inside not in ("script", "style"):
            self.text += data + "\n"
        if self.in_cell and self.inside in ("td", "th", "span"):
            self.rows[-1][-1] += data

    def section(self, name: str) -> Any:
        return next(section for section in self.data["sections"] if section["name"] == name)

    def series(self, section: str, chart: int = 0) -> dict[str, list[float | None]]:
        return {series["name"]: series["values"] for series in self.section(section)["charts"][chart]["series"]}
