"""Reads a report's workbook and page back, with no spreadsheet and no browser."""
import json
import re
import xml.etree.ElementTree as xml
import zipfile
from html.parser import HTMLParser


def text_of(item):
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda escape: chr(int(escape[1], 16)), "".join(item.itertext()))


class Workbook:
    """`sheets` maps a name to its rows, in which a number is a float and text is a str."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as file:
            self.parts = {name: xml.fromstring(file.read(name)) for name in file.namelist()}
        self.strings = [text_of(item) for item in self.parts.get("xl/sharedStrings.xml", [])]
        names = [sheet.get("name") for sheet in self.parts["xl/workbook.xml"].iterfind(".//{*}sheet")]
        self.roots = {name: self.parts[f"xl/worksheets/sheet{index}.xml"] for index, name in enumerate(names, 1)}
        self.sheets = {name: [self.cells(row) for row in root.iterfind(".//{*}row")]
                       for name, root in self.roots.items()}
        self.charts = [root for name, root in self.parts.items() if name.startswith("xl/charts/")]

    def cells(self, row):
        return {cell.get("r").rstrip("0123456789"): self.value(cell) for cell in row if len(cell)}

    def value(self, cell):
        if cell.get("t") == "inlineStr":
            return text_of(cell)
        value = cell.findtext("{*}v")
        return self.strings[int(value)] if cell.get("t") == "s" else float(value)

    def columns(self, sheet):
        """{title: {heading: values}}; the columns of time have the title None."""
        titles, headings, *rows = self.sheets[sheet]
        found, title = {}, None
        for letter, heading in headings.items():
            title = titles.get(letter, title)
            found.setdefault(title, {})[heading] = [row.get(letter) for row in rows if "B" in row]
        return found

    def notes(self, sheet):
        return "\n".join(row["A"] for row in self.sheets[sheet] if "A" in row)


class Page(HTMLParser):
    """`tags` holds (name, attributes), `text` what a reader sees, and `rows` each table row's cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.rows, self.data, self.inside = [], "", [], None, None
        self.in_cell = False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.inside = tag
        self.tags.append((tag, dict(attrs)))
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.inside = None
        self.in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self.inside == "script" and self.tags[-1][1].get("id") == "data":
            self.data = json.loads(data)
        elif self.inside not in ("script", "style"):
            self.text += data + "\n"
        if self.in_cell and self.inside in ("td", "th", "span"):
            self.rows[-1][-1] += data

    def section(self, name):
        return next(section for section in self.data["sections"] if section["name"] == name)

    def series(self, section, chart=0):
        return {series["name"]: series["values"] for series in self.section(section)["charts"][chart]["series"]}
