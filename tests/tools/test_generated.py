"""What `make generate` writes is up to date."""
import re
import subprocess
import sys

from support import BUILD, FTALLY, ROOT, Case, tables


class Generated(Case):
    def test_capture_sh_has_the_events_that_the_tables_declare(self):
        done = subprocess.run([BUILD / "tools/generate/capture_events"], capture_output=True, text=True, check=True)
        self.assertIn("sched:sched_switch", done.stdout)
        self.assertTrue(done.stdout in (ROOT / "tools/capture.sh").read_text(), "run 'make generate'")

    def refreshed(self, pages):
        """What the generator makes of these texts, by their file names."""
        paths = [self.write(name, text) for name, text in pages.items()]
        subprocess.run([sys.executable, ROOT / "tools/generate/manual.py", FTALLY, *paths], check=True)
        return {path.name: path.read_text() for path in paths}

    def test_the_manual_has_the_keys_values_and_metrics_that_the_tables_declare(self):
        pages = {page.name: page.read_text() for page in (ROOT / "docs/reference").glob("*.md")}
        parts = re.findall(r"^<!-- generated: (.*) -->$", "".join(pages.values()), re.M)
        self.assertCountEqual(parts, [*tables(), "metrics"])
        for name, text in self.refreshed(pages).items():
            self.assertEqual(pages[name], text, f"run 'make generate' for docs/reference/{name}")

    def test_a_stale_part_is_replaced_and_the_prose_is_kept(self):
        stale = "Before.\n<!-- generated: irq -->\n| `gone` |\n<!-- end -->\nBetween.\n"
        text = self.refreshed({"page.md": stale + "<!-- generated: metrics -->\n<!-- end -->\n"})["page.md"]
        self.assertNotIn("gone", text)
        self.assertRegex(text, r"(?s)^Before.\n.*The keys are `cpu`, `kind`, .*--by cpu,kind,name .*\nBetween.\n")
        self.assertIn("| `handler_ns` | time in a handler, less the handlers nested in it and its time off the CPU |",
                      text)
        self.assertRegex(text, r"\| `rt.runtime` \|.*\| ms/s \| 1.000 ms/s \|")
        self.assertRegex(text, r"The others are .*`locks.wait_max`")
        self.assertNotIn("| `locks.wait_max` |", text)
