"""A persistent buffer that holds the boot before, when the kernel lay two symbols higher."""
from containers import tracefs_files
from support import Case
from tracegen import MS, Task, Trace

FLUSHER = Task(77, "flusher")
MOVED = 2 * 4096
FORMS = "c0002000\t[kernel]\nc0800000\tbfq\n", f"text delta:\t{-MOVED}\ndata delta:\t{-MOVED}\n"


def two_boots(first_symbol="_text"):
    """The same address is sync_filesystem in the earlier boot, and tcp_sendmsg in the present one."""
    trace = Trace(cpus=1)
    trace.define("ftrace/kernel_stack", "int size; unsigned long caller[2]")
    trace.define("timer/hrtimer_expire_entry", "void * hrtimer; s64 now; void * function")
    at = {name: trace.symbol(name) for name in (first_symbol, "sync_filesystem", "do_exit", "tcp_sendmsg", "kfree",
                                                "_etext", "bfq_insert\t[bfq]", "bfq_exit\t[bfq]")}
    earlier = trace.instance("boot_map")
    earlier.call(10 * MS, 11 * MS, FLUSHER, at["sync_filesystem"] + MOVED + 8)
    earlier.call(12 * MS, 13 * MS, FLUSHER, at["bfq_insert\t[bfq]"] + MOVED)
    earlier.event(14 * MS, "hrtimer_expire_entry", FLUSHER, function=at["do_exit"] + MOVED)
    frames = b"".join((at[name] + MOVED).to_bytes(8, "little") for name in ("do_exit", "sync_filesystem"))
    earlier.event(14 * MS + 1, "kernel_stack", FLUSHER, size=2, caller=frames)
    for time, text in (15 * MS, "B|77|flush"), (16 * MS, "E"):
        earlier.event(time, "bputs", FLUSHER, str=trace.constant(text) + MOVED)
    trace.call(20 * MS, 25 * MS, FLUSHER, at["tcp_sendmsg"] + 8)
    return trace


class EarlierBoot(Case):
    def recordings(self, info, **options):
        trace = two_boots(**options)
        for name, content in {**tracefs_files(trace), "instances/boot_map/last_boot_info": info}.items():
            self.write(f"copy/{name}", content)
        trace.options.append((24, f"boot_map:{info}\0".encode()))
        return self.tmp / "copy", trace.save(self.tmp / "7.dat"), trace.save(self.tmp / "6.dat", version=6)

    def spans(self, path, *options):
        return {row["name"] for row in self.rows("spans", path, "--total", "--by", "name", *options)}

    def test_each_instance_gets_the_names_of_its_own_boot(self):
        for info in FORMS:
            for path in self.recordings(info):
                with self.subTest(info=info, path=path.name):
                    self.assertEqual(self.spans(path), {"sync_filesystem", "0xc0008000", "flush", "tcp_sendmsg"})
                    [row] = self.rows("counts", path, "--total", "--event", "hrtimer_expire_entry", "--by",
                                      "function.sym,stack")
                    self.assertEqual((row["function.sym"], row["stack"]), ("do_exit", "sync_filesystem;do_exit"))

    def test_without_the_kernels_start_there_are_no_names(self):
        for path in self.recordings(FORMS[0], first_symbol="_stext"):
            self.assertEqual(self.spans(path), {"0xc0003008", "0xc0008000", "tcp_sendmsg"})

    def test_given_symbols_may_be_of_any_boot(self):
        symbols = self.write("kallsyms", "a0000000 T _text\na0001000 T sync_filesystem\na0002000 T do_exit\n")
        path = self.recordings(FORMS[0], first_symbol="_stext")[1]
        self.assertEqual(self.spans(path, "--kallsyms", symbols), {"sync_filesystem", "0xc0008000", "tcp_sendmsg"})

    def test_a_buffer_of_this_boot_is_not_moved(self):
        for path in self.recordings("# Current\n"):
            self.assertNotIn("sync_filesystem", self.spans(path))
            self.assertIn("tcp_sendmsg", self.spans(path))
