"""io: block requests, with requeues, partial completions and flushes."""
from tablecase import READER, WRITER, TableCase
from tracegen import MS


class Io(TableCase):
    command = "io"

    def request(self, issued, done, sector=1000, sectors=8, rwbs="W", task=WRITER, **device):
        self.trace.block(issued, "issue", sector, sectors, rwbs, task, **device)
        self.trace.block(done, "complete", sector, sectors, rwbs, cpu=1, **device)

    def by_operation(self):
        return self.total("op", "requests,bytes,service")

    def test_requests_count_at_their_issue_and_service_is_split(self):
        self.request(90 * MS, 130 * MS)
        self.assertEqual(self.ftally().out,
                         "start_ns,length_ns,lost_ns,dev,op,requests,bytes,service_ns,service_max_ns\n"
                         "0,10000000,0,dev8-0,write,1,4096,10000000,\n"
                         "100000000,30000000,0,dev8-0,write,0,0,30000000,40000000\n")

    def test_operations(self):
        names = {"R": "read", "RA": "read", "RSM": "read", "WS": "write", "FWS": "write", "WFSM": "write",
                 "D": "discard",
                 "DE": "discard", "FF": "flush", "F": "flush"}
        for number, rwbs in enumerate(names):
            self.trace.block(100 + number, "issue", 0, 8, rwbs, dev=(259, number))
        self.assertEqual(self.total("dev,op", "requests"),
                         {(f"dev259-{number}", op): 1 for number, op in enumerate(names.values())})

    def test_device_sector_and_operation_keep_requests_apart(self):
        self.request(100, 901)
        self.request(110, 812, dev=(8, 16))
        self.request(120, 723, sector=2000, task=READER)
        self.request(130, 634, rwbs="R")
        self.assertEqual(self.total("dev,op,pid,comm", "service"), {
            ("dev8-0", "write", 401, "writer"): 801, ("dev8-16", "write", 401, "writer"): 702,
            ("dev8-0", "write", 402, "reader"): 603, ("dev8-0", "read", 401, "writer"): 504})

    def test_duplicates_complete_in_order(self):
        self.request(100, 300, rwbs="R")
        self.request(150, 900, rwbs="R", task=READER)
        self.assertEqual(self.total("comm", "service"), {"writer": 200, "reader": 750})

    def test_the_size_tells_requests_for_one_sector_apart(self):
        self.request(100, 900, sectors=256, rwbs="R")
        self.request(150, 200, sectors=8, rwbs="R", task=READER)
        self.request(300, 320, sectors=16, rwbs="R", task=READER)
        self.request(5000, 5001, sector=1008, sectors=248, rwbs="R")
        self.assertEqual(self.total("size_bytes", "service"), {131072: 800, 4096: 50, 8192: 20, 65536: 1})

    def test_a_second_issue_lost_in_a_gap_does_not_swallow_a_later_request(self):
        self.trace.block(100, "issue", 1000, 8)
        self.trace.block(120, "requeue", 1000, 8)
        self.gap(200, 300)
        self.request(500, 505)
        self.assertEqual(self.by_operation(), {"write": (2, 8192, 5)})

    def test_a_requeued_request_counts_once(self):
        self.trace.block(100, "issue", 1000, 8)
        self.trace.block(120, "requeue", 1000, 8)
        self.request(200, 260)
        self.request(300, 301)
        self.assertEqual(self.total("op", "requests,bytes"), {"write": (2, 8192)})

    def test_a_requeue_with_no_issue_before_it(self):
        self.trace.block(120, "requeue", 1000, 8)
        self.request(200, 260)
        self.assertEqual(self.by_operation(), {"write": (1, 4096, 60)})

    def test_partial_completions_end_with_the_last(self):
        self.trace.block(100, "issue", 1000, 24)
        for part in range(3):
            self.trace.block(200 + 100 * part, "complete", 1000 + 8 * part, 8)
        self.assertEqual(self.total("op", "requests,bytes,service,service_min"), {"write": (1, 12288, 300, 300)})

    def test_the_rest_of_a_request_is_issued_again(self):
        self.trace.block(100, "issue", 1000, 24)
        self.trace.block(200, "complete", 1000, 8)
        self.trace.block(210, "requeue", 1008, 16)
        self.request(300, 400, 1008, 16)
        self.assertEqual(self.total("op", "requests,bytes"), {"write": (1, 12288)})

    def test_a_flush_sequence(self):
        self.request(100, 150, rwbs="WS")
        self.trace.block(160, "issue", 0, 0, "FF")
        self.trace.block(190, "complete", -1, 0, "FF")
        self.trace.block(191, "issue", 1000, 8, "WS")
        self.trace.block(192, "complete", 1000, 0, "WS")
        self.trace.block(193, "complete", 0, 0, "WS")
        self.trace.block(291, "complete", 1000, 8, "WS")
        self.assertEqual(self.by_operation(), {"write": (2, 8192, 150), "flush": (1, 0, 30)})

    def test_old_kernels_log_no_bytes_except_for_passthrough(self):
        self.encoding = dict(kernel="3.10")
        self.trace.block(100, "issue", 1000, 16, "R", bytes=0)
        self.trace.block(200, "issue", 0, 0, "R", bytes=36)
        self.assertEqual(self.total("none", "bytes"), {(): 8192 + 36})

    def test_without_completions_the_service_values_are_empty(self):
        self.trace.block(100, "issue", 1000, 8)
        self.trace.tick(200)
        self.assertEqual(self.by_operation(), {"write": (1, 4096, None)})

    def test_a_passthrough_command_completes_with_its_bytes_as_sectors(self):
        for number, (sector, sectors) in enumerate([(-1, 8), (2**32 - 1, 8), (0, 8), (0, 0)], 1):
            self.trace.block(1000 * number, "issue", 0, 0, "N", bytes=4096)
            self.trace.block(1000 * number + 90, "complete", sector, sectors, "N")
        self.assertEqual(self.by_operation(), {"other": (4, 4 * 4096, 360)})

    def test_commands_in_flight_together_are_told_apart_by_their_size(self):
        self.trace.block(100, "issue", 0, 0, "N", bytes=4096)
        self.trace.block(200, "issue", 0, 0, "N", bytes=96)
        self.trace.block(210, "complete", -1, 0, "N")
        self.trace.block(900, "complete", -1, 8, "N")
        self.assertEqual(self.total("size_bytes", "service"), {4096: 800, 64: 10})

    def test_a_gap_drops_the_service_time_and_not_the_request(self):
        self.request(100, 400)
        self.gap(200, 300, cpu=2)
        self.request(500, 505)
        self.assertEqual(self.by_operation(), {"write": (2, 8192, 5)})
        self.assert_warns(r"left out 1 ")

    def test_a_completion_lost_in_a_gap_does_not_shift_later_requests(self):
        self.trace.block(100, "issue", 1000, 8)
        self.gap(200, 300, cpu=1)
        self.request(500, 505)
        self.request(900, 907)
        self.assertEqual(self.by_operation(), {"write": (3, 12288, 12)})

    def test_sizes(self):
        for number, (sectors, task) in enumerate([(8, WRITER), (15, WRITER), (16, WRITER), (8, READER)]):
            self.request(100 + number, 200, 1000 * number, sectors, task=task)
        self.assertEqual(self.total("size_bytes", "requests"), {4096: 3, 8192: 1})
        self.assertEqual(self.ftally("--histogram", "bytes").out, "from,below,count\n4096,8192,3\n8192,16384,1\n")
        self.assertEqual(self.table("--histogram", "bytes", "--by", "comm"),
                         [("reader", 4096, 8192, 1), ("writer", 4096, 8192, 2), ("writer", 8192, 16384, 1)])
