"""What `make generate` writes is up to date."""
import subprocess

from support import BUILD, ROOT, Case


class Generated(Case):
    def test_capture_sh_has_the_events_that_the_tables_declare(self):
        done = subprocess.run([BUILD / "tools/generate/capture_events"], capture_output=True, text=True, check=True)
        self.assertIn("sched:sched_switch", done.stdout)
        self.assertTrue(done.stdout in (ROOT / "tools/capture.sh").read_text(), "run 'make generate'")
