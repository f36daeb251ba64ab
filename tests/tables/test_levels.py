"""levels: things that hold a value until their next event."""
from tablecase import MOTOR, TableCase
from tracegen import MS, perfetto


class Levels(TableCase):
    command = "levels"

    def count(self, ms, value, cpu=0):
        self.trace.marker(ms * MS, MOTOR, f"C|7|queue|{value}", cpu)

    def test_the_mean_is_weighted_by_the_time_that_is_known(self):
        self.window(0, 100 * MS)
        for ms, value in (20, 10), (30, 10), (40, -20), (100, 50):
            self.count(ms, value)
        self.assertEqual(self.total("name,instance", "mean,min,max,residency,changes"),
                         {("queue", 7): (-13, -20, 50, 80 * MS, 2)})
        self.assertEqual(self.total("level", "residency"), {10: 20 * MS, -20: 60 * MS})
        self.assertEqual(self.table("--worst", 1), [(40 * MS, 60 * MS, "queue", 7, -20)])

    def test_a_level_holds_through_buckets_with_no_event(self):
        self.window(0, 450 * MS)
        self.count(150, 0)
        self.count(350, 8)
        self.assertEqual([row[3:] for row in self.table("--wide", "--values", "mean,min,max")],
                         [(None, None, None), (0, 0, 0), (0, 0, 0), (4, 0, 8), (8, 8, 8)])
        self.assertEqual(self.total("name", "mean,max", "--from", "+200ms", "--to", "+300ms"), {"queue": (0, 0)})

    def test_after_a_gap_it_is_unknown_until_its_next_event(self):
        self.count(0, 4)
        self.gap(10 * MS, 30 * MS)
        self.count(20, 100, cpu=1)
        self.count(50, 8)
        self.trace.tick(60 * MS)
        self.assertEqual(self.total("name", "mean,residency,changes"), {"queue": (6, 20 * MS, 0)})

    def test_forms_of_a_counter(self):
        for text in "C|7|a|b|3", "C|7|c|2.6|category", "C|7|d|many", "C|7|e|-9223372036854775808":
            self.trace.marker(MS, MOTOR, text)
        self.assertEqual(self.total("name", "max"), {"a|b": 3, "c": 3, "e": -2**63})

    def test_a_counter_as_printf_writes_it(self):
        values = {"1.5e+06": 1_500_000, "-2.5E0": -3, "4e-07": 0, "+3": 3, "   7": 7}
        for text in *values, "1e99", "1e", "0x10":
            self.trace.marker(MS, MOTOR, f"C|7|is {text}.|{text}")
        self.assertEqual(self.total("name", "max"), {f"is {text}.": value for text, value in values.items()})

    def test_a_suspend_is_in_no_value(self):
        self.count(0, 100)
        self.trace.suspend_step(10 * MS, "machine_suspend", begins=True)
        self.trace.suspend_step(5000 * MS, "machine_suspend", begins=False)
        self.count(5010, 40)
        self.trace.suspend_step(5030 * MS, "machine_suspend", begins=True)
        self.count(5040, 10)
        self.trace.suspend_step(9000 * MS, "machine_suspend", begins=False)
        self.trace.tick(9020 * MS)
        self.assertEqual(self.total("level", "residency"), {100: 20 * MS, 40: 20 * MS, 10: 20 * MS})
        self.assertEqual(self.total("name", "mean"), {"queue": 50})

    def test_an_instance_is_written_as_a_key_is(self):
        self.trace.define("board/tank", "int level; int name")
        for level, name in (3, 16), (5, 255):
            self.trace.event(MS, "tank", level=level, name=name)
        self.assertEqual(self.total("name,instance", "max", "--level", "tank,field.level,field.name.hex"),
                         {("tank.level", "0x10"): 3, ("tank.level", "0xff"): 5})

    def test_the_kernels_levels_in_binary_and_in_text(self):
        events = [
            ("thermal/thermal_temperature", "__data_loc char[] thermal_zone; int id; int temp_prev; int temp",
             dict(thermal_zone="soc", id=0, temp_prev=1, temp=-5000), None),
            ("thermal/thermal_temperature", None, dict(thermal_zone="soc", id=1, temp_prev=1, temp=41000), None),
            ("thermal/cdev_update", "__data_loc char[] type; unsigned long target", dict(type="fan", target=2), None),
            ("devfreq/devfreq_frequency", "__data_loc char[] dev_name; unsigned long freq",
             dict(dev_name="dmc", freq=9), "dev_name=dmc           freq=9    prev_freq=8    load=0"),
            ("clk/clk_set_rate", "__data_loc char[] name; unsigned long rate", dict(name="pll", rate=24), "pll 24"),
            ("power/clock_set_rate", "__data_loc char[] name; u64 state", dict(name="bus", state=5 * 10**9),
             "bus state=5000000000 cpu_id=0"),
            ("power/gpu_frequency", "u32 state; u32 gpu_id", dict(state=600, gpu_id=0), None),
            ("i915/intel_gpu_freq_change", "u32 freq", dict(freq=300), "new_freq=300"),
            ("kgsl/kgsl_pwrlevel", "__data_loc char[] device_name; u32 pwrlevel; u32 freq",
             dict(device_name="kgsl-3d0", pwrlevel=1, freq=7), "d_name=kgsl-3d0 pwrlevel=1 freq=7 prev_freq=9"),
        ]
        text = ""
        for path, declaration, fields, printed in events:
            if declaration:
                self.trace.define(path, declaration)
            self.trace.event(MS, path.split("/")[1], **fields)
            printed = printed or " ".join(f"{name}={value}" for name, value in fields.items())
            text += f" a-1 [000] ..... 1.0: {path.split('/')[1]}: {printed}\n"
        for trace in "trace.dat", self.write("t", text):
            self.assertEqual(self.total("name,instance", "max", trace), {
                ("temperature", "soc"): -5000, ("temperature", "soc#1"): 41000, ("cooling_state", "fan"): 2,
                ("device_hz", "dmc"): 9, ("clock_hz", "pll"): 24, ("clock_hz", "bus"): 5 * 10**9, ("gpu_khz", 0): 600,
                ("gpu_khz", None): 300_000, ("device_hz", "kgsl-3d0"): 7})

    def test_qualcomms_gpu_clocks_in_every_format(self):
        self.trace.define("kgsl/gpu_frequency", "u32 gpu_freq; u32 gpu_id")
        self.trace.define("drm_msm_gpu/msm_gpu_freq_change", "u32 freq")
        self.trace.event(MS, "gpu_frequency", gpu_freq=587000, gpu_id=1)
        self.trace.event(MS, "msm_gpu_freq_change", freq=430)
        text = (" a-1 [000] ..... 1.0: gpu_frequency: gpu_freq=587000Khz gpu_id=1\n"
                " a-1 [000] ..... 1.0: msm_gpu_freq_change: new_freq=430\n")
        generic = perfetto.packets(self.trace, generic=["gpu_frequency"])
        numbered = perfetto.packets(self.trace, generic=["gpu_frequency"])
        dict(numbered[1])[perfetto.FTRACE_EVENTS][1][1][2] = 509, [(1, 587000), (2, 1)]
        for trace in ("trace.dat", self.write("t", text), self.write("generic", perfetto.encode(generic)),
                      self.write("numbered", perfetto.encode(numbered))):
            self.assertEqual(self.total("name,instance", "min", trace),
                             {("gpu_khz", 1): 587_000, ("gpu_khz", None): 430_000})

    def test_any_field_is_a_level(self):
        self.trace.define("board/tank", "u64 fill; char which[8]")
        for ms, fill, which in (0, 2**64 - 1, "left"), (0, 6, "right"), (10, 2**64 - 3, "left"), (20, 0, "right"):
            self.trace.event(ms * MS, "tank", fill=fill, which=which)
        self.assertEqual(self.total("name,instance", "mean", "--level", "tank,fill,which"),
                         {("tank.fill", "left"): 2**64 - 2, ("tank.fill", "right"): 6})
        self.refused("--level", "tank,fil", saying="did you mean fill?")
        self.refused("--level", "tank,which", saying="no number")
        self.refused("--level", "tamk,fill", saying="did you mean tank?")
        self.refused("--level", "tank", saying="EVENT,FIELD")

    def test_metrics(self):
        self.count(0, -30)
        self.count(1500, 10)
        self.trace.tick(2000 * MS)
        self.command = None
        metrics = self.ftally("metrics", "trace.dat").out
        self.assertRegex(metrics, r"levels\.mean,queue,-20,")
        self.assertRegex(metrics, r"levels\.max,queue,10,")

    def test_the_report_has_them(self):
        self.count(0, -30)
        self.trace.tick(200 * MS)
        self.command = None
        self.ftally("report", "-o", "out")
        self.assertIn("queue,7,-30,-30,-30", (self.tmp / "out/levels.csv").read_text())
