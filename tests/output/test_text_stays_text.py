"""Names that mean something to a spreadsheet, a browser or a terminal, through every command and format."""
import csv
import io
import json
import os
import re
import xml.etree.ElementTree as xml

from report_files import Page, Workbook, text_of
from support import WITHOUT, Case

# As the trace has it, and as it is shown.
NAMES = {b"=SUM(A1:A9)": "=SUM(A1:A9)", b" =1+1": " =1+1", b"temp\xe9rature": r"temp\xe9rature",
         b"\x1b[31mqueue": r"\x1b[31mqueue", b"<r><t>&</t></r>": "<r><t>&</t></r>", b"_x0041_": "_x0041_",
         b"</script><u>": "</script><u>", b"]]>\xef\xbf\xbe\x01z": r"]]>\xef\xbf\xbe\x01z", b"`[a](b)`": "`[a](b)`"}


def recording(name, work):
    """NAME is a real-time task, its span, its counter and an interrupt. It works for WORK ms in every 100."""
    lines = [b"# tracer: nop"]
    for start in range(10_000, 11_000, 100):
        for ms, task, event in [
                (0, b"<idle>-0", b"irq_handler_entry: irq=9 name=NAME"),
                (1, b"<idle>-0", b"sched_waking: comm=NAME pid=100 prio=19 target_cpu=000"),
                (2, b"<idle>-0", b"irq_handler_exit: irq=9 ret=handled"),
                (3, b"<idle>-0", b"sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 prev_state=R ==> "
                                 b"next_comm=NAME next_pid=100 next_prio=19"),
                (4, b"NAME-100", b"tracing_mark_write: B|100|NAME"),
                (5, b"NAME-100", b"tracing_mark_write: C|100|NAME|%d" % (start % 7)),
                (5 + work, b"NAME-100", b"tracing_mark_write: E|100"),
                (6 + work, b"NAME-100", b"sched_switch: prev_comm=NAME prev_pid=100 prev_prio=19 prev_state=S ==> "
                                        b"next_comm=swapper next_pid=0 next_prio=120")]:
            flags = b"d.h1." if ms < 3 else b"....."
            lines.append(b"  %s [000] %s %.6f: %s" % (task, flags, (start + ms) / 1000, event))
    return b"\n".join(lines).replace(b"NAME", name) + b"\n"


class TextStaysText(Case):
    def each_name(self):
        """Also names the files after it, as far as a file's name can be."""
        for name, shown in NAMES.items():
            stem = os.fsdecode(name.replace(b"/", b""))
            yield shown, [self.write(f"{stem}{work}.txt", recording(name, work)).name for work in (10, 50, 51)]

    def run_it(self, *args):
        """Case.ftally() has decoded both streams as UTF-8."""
        done = self.ftally(*args, cwd=self.tmp, status=(0, 1, 3))
        self.assertNotRegex(done.out + done.err, "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe]", args)
        return done.out

    def gate_commands(self, runs):
        rule = "--limit", "spans.span_mean <= 20ms"
        return [["compare", runs[0], "--vs", runs[1], *rule], ["check", runs[1], *rule],
                ["history", *runs, *rule, "--unchanged"]]

    def test_the_terminal(self):
        for shown, runs in self.each_name():
            self.run_it("info", runs[0])
            for command in [["explain", runs[1], "--of", "spans"], ["levels", *runs, "--format", "table"],
                            *self.gate_commands(runs)]:
                self.assertIn(shown.strip(), self.run_it(*command), command)

    def test_csv(self):
        for shown, runs in self.each_name():
            for command in [["rt", *runs], ["rt", runs[0], "--wide", "--by", "comm"], ["levels", runs[0]],
                            ["metrics", runs[0]],
                            ["explain", runs[1], "--of", "spans", "--format", "csv"],
                            *([*gate, "--format", "csv"] for gate in self.gate_commands(runs))]:
                cells = [cell for row in csv.reader(io.StringIO(self.run_it(*command))) for cell in row]
                self.assertTrue([cell for cell in cells if shown.strip() in cell], command)
                self.assertEqual([cell for cell in cells if re.match(r" *[=@]", cell)], [], command)

    def test_xml_json_and_markdown(self):
        for shown, runs in self.each_name():
            for command in self.gate_commands(runs):
                cases = xml.fromstring(self.run_it(*command, "--format", "junit")).iter("testcase")
                self.assertIn(shown.strip(), " ".join(case.get("name") for case in cases), command)
                json.loads(self.run_it(*command, "--format", "json"))
                outside_code = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", self.run_it(*command, "--format", "markdown"))
                self.assertNotIn(shown.strip("` "), outside_code, command)

    def check_page(self, path, shown):
        page = Page(path.read_text())
        self.assertIn(shown.strip(), page.text)
        self.assertFalse({tag for tag, _ in page.tags} & {"u", "r", "t"})

    def test_pages(self):
        for shown, runs in self.each_name():
            self.run_it("report", runs[0], "-o", "report")
            self.check_page(self.tmp / "report/report.html", shown)
            for command in self.gate_commands(runs):
                self.run_it(*command, "--format", "html", "-o", "gate.html")
                self.check_page(self.tmp / "gate.html", shown)

    def check_workbook(self, path, shown):
        """Returns the charts' titles."""
        book = Workbook(path)
        self.assertIn(shown.strip(), "\n".join(book.strings))
        self.assertEqual([formula for root in book.roots.values() for formula in root.iterfind(".//{*}f")], [])
        for chart in book.charts:
            for reference in chart.iterfind(".//{*}f"):
                self.assertRegex(reference.text, r"^('[\w ]+'|\w+)![$A-Z\d:]+$")
        return [text_of(chart.find("{*}chart/{*}title")).strip() for chart in book.charts]

    def test_workbooks(self):
        if "xlsxwriter" in WITHOUT:
            self.skipTest("built without libxlsxwriter")
        for shown, runs in self.each_name():
            self.run_it("report", runs[0], "-o", "report")
            titles = self.check_workbook(self.tmp / "report/report.xlsx", shown)
            self.assertTrue([title for title in titles if title.startswith(shown.strip())], titles)
            for command in self.gate_commands(runs):
                self.run_it(*command, "--format", "xlsx", "-o", "gate.xlsx")
                self.check_workbook(self.tmp / "gate.xlsx", shown)
