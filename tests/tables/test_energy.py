"""Energy: power models in each of their forms, and what rt, freq and the gate charge by them."""
from support import FIXTURES
from tablecase import AUDIO, MOTOR, WRITER, TableCase
from text_support import TextCase, frequency, line, switch
from tracegen import IDLE, IDLE_EXIT, MS

SLOW, FAST = 408000, 1416000
# A millisecond at one milliwatt is a microjoule.
CSV = f"cpus,freq_khz,power_mw\n0-1,{SLOW},30\n0-1,{FAST},200.5\n2,{FAST},1000\n"
WITH_IDLE = (f"cpus,freq_khz,power_mw,idle_state\n0,{SLOW},30,\n0,{FAST},200,\n"
             f"0,,5,0\n0,{FAST},8,0\n")


def kernel_files(scale=1000, folder="ps:{}", domain="cpu0", **files):
    """The kernel's folder for CPUs 0 and 1, with the same powers as CSV has but for the half milliwatt."""
    states = {f"{domain}/{folder.format(khz)}/{name}": value for khz, power in ((SLOW, 30), (FAST, 200))
              for name, value in dict(frequency=khz, power=power * scale, cost=999).items()}
    return {**states, f"{domain}/cpus": "0-1", "fde60000.gpu/ps:200000/power": 5,
            **{f"{domain}/{name}": value for name, value in files.items()}}


def listing(files, prefix="/sys/kernel/debug/energy_model/"):
    return "".join(f"{prefix}{path}:{value}\n" for path, value in files.items())


class Energy(TableCase):
    def charged(self, keys, *options, model=CSV, values="energy_uj"):
        path = self.write("model.csv", model) if isinstance(model, (str, bytes)) else model
        return self.total(keys, values, "--power-model", path, *options)

    def runs(self, start, end, task, cpu=0):
        self.trace.switch(start * MS, IDLE, task, cpu)
        self.trace.switch(end * MS, task, IDLE, cpu)

    def scene(self):
        """MOTOR runs for 10 ms at each frequency, and WRITER for 4 ms at the higher one."""
        self.trace.frequency(100 * MS, 0, SLOW)
        self.trace.frequency(130 * MS, 0, FAST)
        self.runs(120, 140, MOTOR)
        self.runs(196, 200, WRITER)

    def warnings(self, *options, model=CSV):
        return self.ftally("--values", "energy_uj", "--power-model", self.write("model.csv", model), *options).err


class Rt(Energy):
    command = "rt"

    def test_each_run_is_charged_at_its_cpus_frequency(self):
        self.scene()
        self.assertEqual(self.charged("comm"), {"motor": 300 + 2005})
        self.assertEqual(self.charged("comm", "--all", values="energy_uj,power_mw"),
                         {"motor": (2305, "23.0500"), "writer": (802, "8.0200")})
        self.assertEqual(self.charged("freq_khz", "--all"), {SLOW: 300, FAST: 2807})
        self.assertEqual(self.charged("comm", "--all", "--longer-than", "15ms"), {"motor": 2305})
        self.assertIn("estimates from the given power model", self.warnings())

    def test_it_is_split_over_buckets_and_changes_no_other_value(self):
        self.scene()
        model = self.write("model.csv", CSV)
        self.assertEqual(self.table("-I", "25ms", "--by", "none", "--values", "energy_uj,power_mw,runs,runtime,undated",
                                    "--power-model", model),
                         [(100 * MS, 25 * MS, 0, 150, "6.0000", 0, 5 * MS, 0),
                          (125 * MS, 25 * MS, 0, 2155, "86.2000", 1, 15 * MS, 0)])

    def test_time_that_cannot_be_charged_is_counted(self):
        self.scene()
        self.runs(100, 115, AUDIO, cpu=1)
        self.runs(150, 155, AUDIO, cpu=3)
        self.assertEqual(self.charged("cpu", values="energy_uj,uncharged"),
                         {0: (2305, 0), 1: (0, 15 * MS), 3: (0, 5 * MS)})
        self.assertRegex(self.warnings(), r"(?s)\(37\.5% .*frequency is unknown.*\(12\.5% .*lacks the CPU")
        self.assertEqual(self.charged("cpu", "--initial-freq", f"1={SLOW}"), {0: 2305, 1: 450})

    def test_with_no_frequency_at_all_the_energy_is_unknown(self):
        self.runs(100, 110, MOTOR)
        self.assertEqual(self.charged("comm", values="energy_uj,runtime"), {"motor": (None, 10 * MS)})

    def test_a_frequency_that_the_model_lacks_takes_the_next_higher(self):
        for khz, energy in (300000, 300), (SLOW + 1, 2005), (2 * FAST, 2005):
            self.trace.records.clear()
            self.trace.frequency(100 * MS, 0, khz)
            self.runs(100, 110, MOTOR)
            self.assertEqual(self.charged("none"), {(): energy})
            self.assertIn("lacks the frequency", self.warnings())

    def test_it_needs_a_model(self):
        self.scene()
        self.refused("--values", "power_mw", saying="--power-model")


class Freq(Energy):
    command = "freq"

    def dozes(self, *changes):
        for time, state in changes:
            self.trace.idle(time * MS, 0, state)

    def test_without_cpu_idle_the_switches_tell_what_is_active(self):
        self.scene()
        self.assertEqual(self.charged("cpu,freq_khz", values="energy_uj,residency"),
                         {(0, SLOW): (300, 30 * MS), (0, FAST): (2807, 70 * MS)})

    def test_cpu_idle_counts_from_its_first_event(self):
        self.scene()
        self.dozes((150, 0), (190, IDLE_EXIT))
        self.assertEqual(self.charged("state"), {None: 2305, "active": 2005})

    def test_idle_time_is_charged_where_the_model_has_a_power_for_it(self):
        self.scene()
        self.dozes((100, 0), (120, IDLE_EXIT), (140, 0), (150, 1), (196, IDLE_EXIT))
        self.assertEqual(self.charged("state,freq_khz", model=WITH_IDLE),
                         {("idle", SLOW): 100, ("idle", FAST): 80, ("active", SLOW): 300, ("active", FAST): 2800})
        self.assertEqual(self.charged("none", model=WITH_IDLE, values="power_mw,residency_max"),
                         {(): ("32.8000", 70 * MS)})

    def test_a_gap_and_a_suspend_are_charged_nothing(self):
        self.scene()
        self.dozes((100, IDLE_EXIT))
        self.trace.suspend_step(105 * MS, "machine_suspend", begins=True)
        self.trace.suspend_step(115 * MS, "machine_suspend", begins=False)
        self.gap(150 * MS, 160 * MS)
        # After the gap, only the switches tell, and WRITER's frequency is unknown.
        self.assertEqual(self.charged("none", values="energy_uj,uncharged"), {(): (600 + 4010, 14 * MS)})

    def test_frequencies_alone_cannot_tell(self):
        self.trace.frequency(100 * MS, 0, SLOW)
        self.trace.frequency(130 * MS, 0, FAST)
        self.assertEqual(self.charged("none", values="energy_uj,uncharged"), {(): (None, 30 * MS)})
        self.assertIn("neither cpu_idle nor sched_switch", self.warnings())

    def test_cpu_idle_alone_gives_what_needs_no_frequency(self):
        self.dozes((100, 0), (120, IDLE_EXIT), (125, 1))
        self.assertEqual(self.total("state,idle_state", "residency"), {("idle", 0): 20 * MS, ("active", None): 5 * MS})
        self.assertEqual(self.ftally("--by", "state").err, "")
        for options in ([], ["--by", "state", "--values", "mean_khz"], ["--by", "cpu", "--values", "transitions"],
                        ["--by", "state", "--where", f"freq_khz={SLOW}"]):
            self.refused(*options, saying="cpu_frequency")


class Metrics(Energy):
    command = "metrics"

    def readings(self, *options):
        return {(row["metric"], row["subject"]): (float(row["value"]), row["unit"])
                for row in self.rows(*options, "trace.dat")
                if row["metric"] in ("freq.power", "freq.idle", "user.mine")}

    def test_power_needs_a_model_and_idle_needs_cpu_idle(self):
        self.scene()
        self.assertEqual(self.readings(), {})
        model = "--power-model", self.write("model.csv", CSV)
        self.assertEqual(self.readings(*model), {("freq.power", "all"): (31.07, "mW")})
        for value in "energy_uj", "power_mw":
            mine = self.readings(*model, "--metric", f"mine=rt --by comm --values {value}")
            self.assertEqual(mine["user.mine", "motor"], (23.05, "mW"))
        self.trace.idle(120 * MS, 0, IDLE_EXIT)
        self.trace.idle(140 * MS, 0, 0)
        self.assertEqual(self.readings(), {("freq.idle", "cpu0"): (75, "%")})

    def test_unknown_time_does_not_make_the_power_look_lower(self):
        self.trace.switch(100 * MS, IDLE, MOTOR)
        self.trace.frequency(150 * MS, 0, SLOW)
        self.trace.switch(200 * MS, MOTOR, IDLE)
        self.assertEqual(self.readings("--power-model", self.write("model.csv", CSV)),
                         {("freq.power", "all"): (30, "mW")})


class Models(Energy):
    command = "rt"

    def setUp(self):
        super().setUp()
        self.scene()

    def test_the_listing_of_each_kernel(self):
        for files in (kernel_files(1, "cs:{}", "pd0"), kernel_files(1, units="milliWatts"),
                      kernel_files(1, flags="0x3"), kernel_files(units="microWatts"), kernel_files(flags="0x1")):
            for prefix in "/sys/kernel/debug/energy_model/", "./", "":
                self.assertEqual(self.charged("none", model=listing(files, prefix)), {(): 2300})

    def test_a_listing_as_a_terminal_saves_it(self):
        text = f"root@board:~# grep -r . /sys/kernel/debug/energy_model\n{listing(kernel_files())}root@board:~# "
        self.assertEqual(self.charged("none", model=text.replace("\n", "\r\n").encode("utf-16")), {(): 2300})

    def test_a_copied_folder(self):
        for name, folder in ("plain", "ps:{}"), ("from-windows", "ps_{}"):
            for path, value in kernel_files(folder=folder, flags="0x1").items():
                self.write(f"{name}/energy_model/{path}", f"{value}\n")
            for top in name, f"{name}/energy_model":
                self.assertEqual(self.charged("none", model=self.tmp / top), {(): 2300})

    def test_csv_as_spreadsheets_save_it(self):
        for text in ('\ufeffMy board\r\n\r\nPower_mW;CPUs;freq_khz;note\r\n'
                     '30,0;0,1;408.000;\r\n;;;\r\n200,5;0 1;1.416.000;x\r\n',
                     'cpus\tfreq_khz\tpower_mw\n# measured\n0\t408,000\t30\n0\t1.416E+06\t200.50\n',
                     'cpus, freq_khz, power_mw\n"0,1", 408000, 30.000\n"0,1", 1416000, 200.500\n'):
            self.assertEqual(self.charged("none", model=text), {(): 2305})

    def test_a_bad_model_is_refused_with_its_cause(self):
        head = "cpus,freq_khz,power_mw\n"
        for model, cause in (("", "neither"), (head, "no CPU's power"), (head + "0,1,408000,30\n", "needs quotes"),
                             (head + "Jan-03,408000,30\n", "line 2: cpus"), (head + "0,408,30\n", "line 2: freq_khz"),
                             (head + "0,408000,-3\n", "power_mw"), (head + "0,408000,\n", "power_mw"),
                             (head + "0,408000,3\n0-1,408000,4\n", "two powers"), (head + "0-9999,408000,3\n", "limit"),
                             ("cpus;freq_khz;power_mw\n0;408000;1.234\n", "thousands separator"),
                             (listing(kernel_files(flags="0")), "abstract scale"),
                             (listing(kernel_files(flags="0x5")), "abstract scale"),
                             (listing(kernel_files(units="bogoWatts")), "abstract scale"),
                             ("cpu0/ps:408000/power:27769\n", "cpu0/cpus is missing")):
            self.refused("--power-model", self.write("bad.txt", model), saying=["bad.txt", cause])
        self.refused("--power-model", "missing.csv", saying="No such file")
        self.refused("--power-model", FIXTURES / "odd", saying="no copy of")


class Stored(TextCase):
    def trace(self, **files):
        idle, motor = ("swapper/0", 0, 120), ("motor", 301, 19)
        return ("# tracer: nop\n" + listing(kernel_files(**files), "# /sys/kernel/debug/energy_model/") +
                line(10**6, frequency(SLOW)) + line(10**6, switch(idle, motor)) + line(1010000, switch(motor, idle)))

    def test_the_recordings_own_model_needs_no_option(self):
        self.assertEqual(self.total("rt", self.trace(flags="0x1"), "comm", "energy_uj"), {"motor": 300})
        mine = self.write("mine.csv", f"cpus,freq_khz,power_mw\n0,{SLOW},7\n")
        self.assertEqual(self.total("rt", self.trace(flags="0x1"), "comm", "energy_uj", "--power-model", mine),
                         {"motor": 70})

    def test_one_that_is_not_in_watts_costs_only_the_energy(self):
        self.assertEqual(self.total("rt", self.trace(flags="0"), "comm", "runs"), {"motor": 1})
        self.assertIn("abstract scale", self.run_on("rt", self.trace(flags="0"), "--values", "energy_uj", status=2).err)


class Recorded(TextCase):
    def test_two_governors(self):
        """The fixtures' README has the joules, to three decimals."""
        for governor, joules in ("schedutil", 0.095), ("performance", 0.844):
            options = ("--power-model", FIXTURES / "energy/energy_model.txt", "--from", "marker:truth begin",
                       "--to", "marker:truth end", FIXTURES / f"energy/{governor}.dat")
            by_runs, by_idle = (self.rows(*table, "--total", "--by", "none", "--values", "energy_uj", *options)[0]
                                for table in (["rt", "--all"], ["freq"]))
            self.assertAlmostEqual(by_runs["energy_uj"] / 1e6, joules, places=3)
            # Going into idle and out of it is active time too.
            self.assertTrue(1.13 < by_idle["energy_uj"] / by_runs["energy_uj"] < 1.32)
