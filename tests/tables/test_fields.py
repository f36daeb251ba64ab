"""counts --event: an event's fields as keys and as values."""
import json
import re

from tablecase import MOTOR, TableCase
from tracegen import ENCODINGS, MS

TOP = 2**64 - 1


class Fields(TableCase):
    command = "counts"

    def setUp(self):
        super().setUp()
        self.trace.define("board/reading", "s64 n; u64 u; int small; int cpu; u8 addr[4]; char label[8]; u32 wait_ns")

    def add(self, field, values):
        for index, value in enumerate(values):
            self.trace.event(MS + index, "reading", MOTOR, **{field: value})

    def of(self, keys, values="count", *args):
        return self.total(keys, values, "--event", "reading", *args)

    def whole(self, values):
        return self.table("--event", "reading", "--total", "--by", "none", "--values", values)[0][3:]

    def test_an_empty_key_that_hides_a_field_gets_a_note(self):
        self.trace.define("board/blocked", "u64 caller; int cpu")
        self.trace.event(MS, "blocked", MOTOR, caller=7, cpu=9)
        for args, is_noted in [(["--by", "caller"], True), (["--where", "caller=7"], True), (["--by", "cpu"], False),
                               (["--by", "symbol"], False), (["--by", "field.caller"], False)]:
            err = self.ftally("--event", "blocked", *args).err
            self.assertEqual(re.findall(r"write field\.\w+", err), ["write field.caller"] * is_noted, args)

    def test_keys_show_as_stored_in_every_encoding(self):
        signed, unsigned = [-2**63, -2**58, -2, 0, 2**63 - 1], [0, 2**63, 2**63 + 5, 9 << 60, TOP]
        for n, u in zip(signed, unsigned):
            self.trace.event(MS, "reading", MOTOR, n=n, u=u, small=-7, cpu=9, addr=bytes([10, 0, 0, 1]), label="a,b")
        for self.encoding in ENCODINGS:
            self.assertEqual(self.of("n,u,small,cpu,field.cpu,addr,label"),
                             {(n, u, -7, 0, 9, "{10,0,0,1}", "a,b"): 1 for n, u in zip(signed, unsigned)})
        self.assertEqual([row[3] for row in self.table("--event", "reading", "--by", "n")], signed)
        self.assertEqual([row[3] for row in self.table("--event", "reading", "--by", "u")], unsigned)
        self.assertIn(str(TOP), json.dumps(json.loads(self.ftally("--event", "reading", "--by", "u", "--format",
                                                                  "json").out)))
        self.assertTrue(self.header("--event", "reading", "--wide", "--by", "small").endswith(",'-7"))

    def test_modifiers(self):
        self.add("n", [-11, -10, 0, 1, 2, 3, 4, 5, 19, 255])
        self.assertEqual(self.of("n.log2"), {None: 2, 0: 2, 1: 1, 2: 2, 3: 1, 5: 1, 8: 1})
        self.assertEqual(self.of("n.buckets=10"), {-20: 1, -10: 1, 0: 6, 10: 1, 250: 1})
        self.assertEqual(self.of("n.hex", "count", "--where", "n>5"), {"0x13": 1, "0xff": 1})
        self.assertEqual(self.of("n", "count", "--where", "n.buckets=10=10"), {19: 1})
        self.assertEqual(self.of("n", "count", "--where", "n.buckets=10<-10"), {-11: 1})
        self.assertEqual(self.of("n", "count", "--where", "n=-11--10,0xff"), {-11: 1, -10: 1, 255: 1})

    def test_symbols(self):
        self.add("u", [self.trace.symbol("motor_step") + 8, 0x1234])
        self.trace.symbol("next")
        self.assertEqual(self.of("u.sym"), {"motor_step": 1, "0x1234": 1})
        self.assert_warns("u.sym stays an address", "--event", "reading", "--by", "u.sym")

    def test_symbols_in_text(self):
        printed = ("step+0x8/0x40 [motor]", "step/0x0", "step", "0xffff000000001008", "ffff000000001010",
                   "ffff000000000010", "add")
        text = self.write("t", "".join(f" a-1 [000] ..... 1.0: e: f={each} next=1\n" for each in printed))
        symbols = self.write("kallsyms", "ffff000000001000 T step\nffff000000002000 T next\n")
        self.assertEqual(self.total("f.sym", "count", "--event", "e", "--kallsyms", symbols, text),
                         {"step": 5, "0xffff000000000010": 1, "add": 1})

    def test_names_of_flags(self):
        for flags in 0, 1, 33, 0x41, 0x80:
            self.trace.contend(MS, None, MOTOR, 0x1000, flags)
        self.assertEqual(self.total("flags.name", "count", "--event", "contention_begin"),
                         {0: 1, "SPIN": 1, "SPIN|MUTEX": 1, "SPIN|0x40": 1, 128: 1})
        self.refused("--event", "contention_begin", "--by", "lock_addr.name", saying="no names")

    def test_values_of_any_sign(self):
        self.add("n", [-9, -4, -4, 0, 6])
        self.assertEqual(self.whole("n_sum,n_min,n_max,n_mean,n_p20,n_p50,n_p80,n_p99_9"),
                         (-11, -9, 6, -2, -9, -4, 0, 6))

    def test_values_of_all_64_bits(self):
        self.add("u", [TOP, TOP - 2, 1])
        self.assertEqual(self.whole("u_min,u_max,u_mean,u_p50"), (1, TOP, (2 * TOP - 1 + 1) // 3, TOP - 2))
        self.refused("--event", "reading", "--values", "u_sum", saying="does not fit in 64 bits")

    def test_percentiles_of_many_are_close(self):
        self.add("n", range(-300_000, 100_000, 100))
        for got, exact in zip(self.whole("n_p1,n_p50,n_p90"), (-296_100, -100_100, 59_900)):
            self.assertAlmostEqual(got, exact, delta=abs(exact) / 100)

    def test_a_zero_is_a_value_and_a_bucket_without_samples_has_none(self):
        self.trace.event(10 * MS, "reading", MOTOR, wait_ns=0)
        self.trace.event(250 * MS, "reading", MOTOR, wait_ns=7)
        self.trace.event(300 * MS, "reading", MOTOR, wait_ns=9)
        query = "--event", "reading", "--by", "none", "--values", "wait_ns_max,wait_ns_sum", "--unit", "ns"
        self.assertEqual([row[3:] for row in self.table(*query)], [(0, 0), (9, 16)])
        self.assertEqual([row[3:] for row in self.table(*query, "--wide")], [(0, 0), (None, 0), (9, 16)])

    def test_histogram_and_worst(self):
        self.add("n", [-3, -1, 0, 5, 7, 4])
        self.assertEqual(self.table("--event", "reading", "--histogram", "n"),
                         [(-4, -2, 1), (-1, 0, 1), (0, 1, 1), (4, 8, 3)])
        for value, expected in ("n_max", [(MS + 4, 7), (MS + 3, 5)]), ("n_min", [(MS, -3), (MS + 1, -1)]):
            self.assertEqual(self.table("--event", "reading", "--worst", 2, "--by", "none", "--values", value),
                             expected)

    def test_a_field_with_the_name_of_another_column(self):
        self.trace.define("board/sent", "int count; u64 start_ns")
        for count in 5, 5, 9:
            self.trace.event(MS, "sent", MOTOR, count=count, start_ns=7)
        self.assertEqual(json.loads(self.ftally("--event", "sent", "--by", "count,start_ns", "--where", "count<9",
                                                "--total", "--format", "json").out),
                         [{"start_ns": MS, "length_ns": 0, "lost_ns": 0, "field.count": 5, "field.start_ns": 7,
                           "count": 2}])
        self.assertEqual(self.header("--event", "sent", "--by", "count", "--values", "count_sum"),
                         "start_ns,length_ns,lost_ns,count,count_sum")
        self.assertEqual(self.table("--event", "sent", "--histogram", "count"), [(4, 8, 2), (8, 16, 1)])

    def test_traces_may_differ_in_a_fields_type(self):
        self.add("small", [5, -1])
        text = self.write("t", "".join(f" a-1 [000] ..... 1.0: reading: small={n}\n" for n in ("5", "off")))
        rows = self.rows("--event", "reading", "--by", "small", "--wide", "--total", "trace.dat", text)
        self.assertEqual([[row[name] for name in ("'-1", "5", "off")] for row in rows], [[1, 1, 0], [0, 1, 1]])

    def test_text_is_a_number_only_if_all_of_it_is(self):
        printed = {"12 foo": "12 foo", "deadbeef": "deadbeef", "0x1f": 31, "007": 7, "-5": -5, "9 [ns]": 9,
                   '"a next=b"': "a next=b", "ffff000000000010": 0xffff000000000010, "f(x)": "f(x)", "": None}
        text = self.write("t", "".join(f" a-1 [000] ..... 1.0: e: v={each} next=1\n" for each in printed))
        self.assertEqual(self.total("v,next", "count", "--event", "e", text),
                         {(value, 1): 1 for value in printed.values()})

    def printing(self, *values):
        return self.write("t", "".join(f" a-1 [000] ..... 1.0: e: v={each} next=10\n" for each in values))

    def test_a_field_of_text_is_hex_if_any_of_its_values_shows_it(self):
        for printed, numbers in ((["10", "1f", "a"], [16, 31, 10]), (["20", "1B", "FF"], [32, 27, 255]),
                                 (["00000010", "12345678"], [16, 0x12345678]), (["c0de0000"], [0xc0de0000]),
                                 (["1000000000000000", "ffff000000000010"], [1 << 60, 0xffff000000000010]),
                                 (["10(A)", "1f(B)"], [16, 31]), (["10", "(null)", "0f"], [16, "(null)", 15]),
                                 (["10", "99"], [10, 99]), (["64B", "128B"], [64, 128]), (["001", "007"], [1, 7]),
                                 (["ad9361", "da9063"], ["ad9361", "da9063"]), (["45C", "10dB"], ["45C", "10dB"]),
                                 (["bus", "0"], ["bus", 0])):
            with self.subTest(printed):
                query = "--event", "e", self.printing(*printed)
                self.assertEqual(self.total("v,next", "count", *query), {(number, 10): 1 for number in numbers})
                self.assertEqual(self.ftally("--by", "v", *query).err, "")

    def test_the_last_line_can_show_that_a_field_is_hex(self):
        query = "--event", "e", self.printing(*["10"] * 100_000, "1f")
        self.assertEqual(self.total("v.hex", "v_sum", *query), {"0x10": 1_600_000, "0x1f": 31})
        self.assertEqual(self.total("v", "count", "--where", "v>16", *query), {31: 1})

    def test_info_calls_a_hex_field_a_number(self):
        self.command = "info"
        self.assertRegex(self.ftally("--event", "e", self.printing("1f", "10")).out, r"\nv +number +31, 16\n")

    def test_both_sides_of_a_pair_are_read_in_the_same_base(self):
        self.command = "spans"
        for begun, ended in (["10", "1f"], ["10"]), (["10"], ["10", "1f"]), (["10", "a"], ["a"]):
            text = self.write("t", "".join(f" a-1 [000] ..... 1.0: get: id={each}\n" for each in begun) +
                              "".join(f" a-1 [000] ..... 1.5: put: tag={each}\n" for each in ended))
            self.assertEqual(self.total("id", "span", "--pair", "get,put,id=tag", text), {int(ended[0], 16): 500 * MS})

    def test_a_base_that_is_in_doubt_gets_a_warning(self):
        for printed, saying in (["0010", "0644"], "leading zeros"), (["10", "1f", "off"], "only some of its values"):
            query = "--event", "e", self.printing(*printed)
            self.assertIn(10, self.total("v", "count", *query))
            self.assert_warns(saying, "--by", "v", *query)

    def test_text_refuses_names_that_it_does_not_print(self):
        for printed in ["1", "2"], ["0x10"], ["10", "1f"], ["-5"], ["64B"], ["ffff000000000010"]:
            self.refused("--event", "e", "--by", "v.name", self.printing(*printed), saying="has no names for that")
        for printed, shown in ((["5(FS)", "256(-)"], ["FS", 256]), (["256(-)"], [256]), (["0x8", "IO"], [8, "IO"]),
                               (["1f(ALL)", "10"], ["ALL", 16]), (["ADD"], ["ADD"]), (["-2(ENOENT)"], ["ENOENT"])):
            self.assertEqual(self.total("v.name", "count", "--event", "e", self.printing(*printed)),
                             dict.fromkeys(shown, 1))

    def test_a_cut_line_is_a_lost_event(self):
        text = self.write("t", " a-1 [000] ..... 1.0: e: a=1 b\n a-1 [000] ..... 2.0: e: a=1 b=2\n")
        self.assertEqual(self.total("b", "count", "--event", "e", text), {2: 1})
        self.ftally("--event", "e", "--by", "b", "--strict", text, status=3)

    def test_a_metric_of_the_users(self):
        self.trace.event(0, "reading", small=-1, n=-30)
        self.trace.event(2000 * MS, "reading", small=-1, n=10)
        self.command = None
        shown = self.ftally("metrics", "--metric", "n=counts --event reading --by small --values n_sum", "trace.dat")
        self.assertRegex(shown.out, r"\nuser\.n,'-1,-10(\.0*)?,")

    def test_mistakes(self):
        self.add("label", ["abc"])
        self.refused("--event", "raeding", saying=["did you mean reading?", "-e raeding"])
        self.refused("--by", "u", saying="with --event, an event's fields are keys too")
        self.refused("--event", "other:reading", saying="not of the system other")
        for options, saying in [(["--by", "lable"], "did you mean label?"), (["--by", "n.oct"], ".buckets=N"),
                                (["--values", "smal_sum"], "did you mean small?"), (["--values", "n"], "F_sum"),
                                (["--values", "label_sum"], "no number"), (["--where", "label<3"], "no number"),
                                (["--where", "u.sym>3"], "is text"), (["--by", "end.n"], "only a span"),
                                (["--worst", "3"], "FIELD_max"), (["--by", "n.buckets=0"], "n.buckets=0")]:
            with self.subTest(options):
                self.refused("--event", "reading", *options, saying=saying)
        self.refused("--by", "label", saying="has no key 'label'")

    def test_a_name_that_two_systems_have_needs_its_system(self):
        self.trace.define("other/readinG", "int n")
        self.trace.event(MS, "reading", MOTOR, n=1)
        self.trace.event(MS, "readinG", MOTOR, n=2)
        self.trace.save(self.tmp / "two", version=6)
        two = self.write("two", (self.tmp / "two").read_bytes().replace(b"readinG", b"reading"))
        self.refused("--event", "reading", two, saying=["board:reading", "other:reading"])
        self.assertEqual(self.total("n", "count", "--event", "other:reading", two), {2: 1})

    def test_a_key_with_too_many_values_is_refused(self):
        text = self.write("t", "".join(f" a-1 [000] 1.000000: e: v={n}\n" for n in range(1_000_001)))
        self.refused("--event", "e", "--by", "v", "--total", text, saying="limit of 1000000 different values")
