"""Fields of real recordings, against the kernel's own histograms and across formats."""
import collections
import re
import subprocess

from support import FIXTURES, WITHOUT, Case

FOLDER = FIXTURES / "fields"
ARM64 = FOLDER / "arm64"
# Each histogram's event, keys, summed fields and filter, in our words.
HISTOGRAMS = {
    "kmalloc": ("kmalloc", "call_site.hex,call_site.sym", ["bytes_req", "bytes_alloc"], []),
    "errors": ("sys_exit", "id,ret", [], ["--where", "ret<0"]),
    "write": ("sys_enter_write", "common_pid,fd", ["count"], []),
    "softirq": ("softirq_entry", "common_cpu,vec", [], []),
    "space": ("btrfs_space_reservation", "type,reserve", ["bytes"], []),
    "open": ("ftally:open", "path,flags", [], []),
}


def kernel_histogram(path):
    rows = {}
    for keys, values in re.findall(r"^\{ (.*) \} (hitcount.*)", path.read_text(), re.M):
        if site := re.match(r"call_site: \[(\w+)\] (\S+)", keys):
            key = hex(int(site[1], 16)), site[2]
        else:
            cells = [re.sub(r".*\[ *(\d+)\]", r"\1", part.split(":", 1)[1]).strip() for part in keys.split(", ")]
            key = tuple(int(cell) if re.fullmatch(r"-?\d+", cell) else cell or None for cell in cells)
        rows[key] = tuple(map(int, re.findall(r": +(\d+)", values)))
    return rows


def report(trace):
    return subprocess.run(["trace-cmd", "report", "-t", "-N", trace], capture_output=True, check=True,
                          errors="replace").stdout


class RealRecordings(Case):
    def tally(self, trace, event, keys, sums=(), more=()):
        values = ",".join(["count", *(f"{field}_sum" for field in sums)])
        rows = [tuple(row.values())[3:] for row in
                self.rows("counts", "--event", event, "--by", keys, "--values", values, "--total", *more, trace)]
        self.assertTrue(rows)
        return {row[:-1 - len(sums)]: row[-1 - len(sums):] for row in rows}

    def test_every_row_of_the_kernels_histograms(self):
        for machine in "arm64", "armhf":
            for name, query in HISTOGRAMS.items():
                with self.subTest(machine=machine, histogram=name):
                    self.assertEqual(self.tally(FOLDER / machine / "events.dat", *query),
                                     kernel_histogram(FOLDER / machine / f"hist-{name}.txt"))

    def test_the_kernels_text_agrees_with_its_buffer(self):
        for query in [("kmalloc", "call_site.sym,gfp_flags.name,node", ["bytes_req", "bytes_alloc"]),
                      HISTOGRAMS["write"], HISTOGRAMS["softirq"], ("open", "path,flags,dfd,how"),
                      ("softirq_entry", "vec.name"), ("rss_stat", "mm_id", ["size"]),
                      ("sched_switch", "prev_comm,prev_state.name,next_pid,next_prio"),
                      ("btrfs_reserve_extent", "flags,flags.name", ["len"])]:
            with self.subTest(query):
                self.assertEqual(self.tally(ARM64 / "events.txt.gz", *query), self.tally(ARM64 / "events.dat", *query))

    def test_perf_data_agrees_with_perfs_text(self):
        symbols = ["--kallsyms", ARM64 / "perf.kallsyms"]
        for query in [("kmem:kmalloc", "call_site.sym,ptr", ["bytes_alloc"]), ("softirq_entry", "cpu,vec.name"),
                      ("sys_enter_write", "pid,fd", ["count"]), ("open", "flags,dfd", [])]:
            with self.subTest(query):
                self.assertEqual(self.tally(ARM64 / "perf.data.gz", *query, more=symbols),
                                 self.tally(ARM64 / "perf.script.txt.gz", *query))

    def test_a_field_that_text_does_not_name_is_refused(self):
        self.refused("counts", "--event", "sys_exit", "--by", "ret", ARM64 / "events.txt.gz",
                     saying=["no field 'ret' in this text", "binary format"])

    def test_system_calls_are_named_for_the_recordings_architecture(self):
        for machine, number in ("arm64", 56), ("armhf", 322):
            trace = FOLDER / machine / "events.dat"
            named = self.tally(trace, "sys_enter", "id,id.syscall", more=["--where", f"id={number}"])
            self.assertEqual(list(named), [(number, number if "seccomp" in WITHOUT else "openat")])

    def test_text_names_no_architecture(self):
        trace = self.write("t", " a-1 [000] ..... 1.000000: call: id=56\n")
        done = self.ftally("counts", "--event", "call", "--by", "id.syscall", trace)
        self.assertIn(".syscall shows numbers", done.err)
        self.assertTrue(done.out.endswith(",56,1\n"))

    def test_no_interrupt_is_lost_when_several_cpus_handle_it_at_once(self):
        began, lengths, overlaps = {}, collections.defaultdict(list), 0
        for cpu, seconds, fraction, side, irq in re.findall(
                r"\[(\d+)\].* (\d+)\.(\d{9}): irq_handler_(entry|exit): +irq=(\d+)", report(FOLDER / "timerlat.dat")):
            time = int(seconds + fraction)
            if side == "entry":
                overlaps += any(other == irq for _, other in began)
                began[cpu, irq] = time
            elif (cpu, irq) in began:
                lengths[int(irq)].append(time - began.pop((cpu, irq)))
        self.assertGreater(overlaps, 10)
        for fields in "irq", "irq+common_cpu", "common_cpu":
            rows = self.rows("spans", "--pair", f"irq_handler_entry,irq_handler_exit,{fields}", "--by", "irq",
                             "--total", FOLDER / "timerlat.dat")
            self.assertEqual({row["irq"]: (row["calls"], row["span_ns"], row["span_max_ns"]) for row in rows},
                             {irq: (len(each), sum(each), max(each)) for irq, each in lengths.items()})

    def test_info_lists_fields_with_their_types(self):
        listed = self.ftally("info", "--event", "open", ARM64 / "events.dat").out
        self.assertRegex(listed, r"\ndfd +s32 +-100\b")
        self.assertRegex(listed, r"\npath +char\[\] +/etc/ld.so.cache, ")
        self.assertRegex(listed, r"\nhow +u64\[\] +\{655360,0,0\}")
        self.assertRegex(self.ftally("info", "--event", "open", ARM64 / "events.txt.gz").out, r"\ndfd +number +-100")
        self.refused("info", "--event", "kmaloc", ARM64 / "events.dat", saying="did you mean kmalloc?")
