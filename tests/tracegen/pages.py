"""Writes one CPU's records as ring-buffer pages."""
from typing import Literal

ByteOrder = Literal["little", "big"]

PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
DELTA_BITS = 27
EVENTS_LOST, COUNT_STORED = 1 << 31, 1 << 30


class Pages:
    def __init__(self, page_size: int, long_size: int, order: ByteOrder) -> None:
        self.page_size, self.long_size, self.order = page_size, long_size, order
        self.done: list[bytes] = []
        self.data, self.is_open = bytearray(), False
        self.start = self.now = 0
        self.loss: int | None = None  # flags the open page, or the next: a count, or 0 for no count

    def word(self, number: int) -> bytes:
        return number.to_bytes(4, self.order)

    def header(self, kind: int, delta: int) -> bytes:
        return self.word(delta << 5 | kind if self.order == "little" else kind << DELTA_BITS | delta)

    def long_time(self, kind: int, time: int) -> bytes:
        return self.header(kind, time % (1 << DELTA_BITS)) + self.word(time >> DELTA_BITS & 0xFFFFFFFF)

    def open(self, time: int) -> None:
        self.data, self.is_open, self.start, self.now = bytearray(), True, time, time

    def close(self) -> None:
        if not self.is_open:
            return
        commit, count = len(self.data), b""
        if self.loss is not None:
            # The kernel sets these from an int, so they extend over a 64-bit commit's upper half.
            commit = (commit | -EVENTS_LOST | (COUNT_STORED if self.loss else 0)) % (1 << 8 * self.long_size)
            count = self.loss.to_bytes(self.long_size, self.order)
        page = self.start.to_bytes(8, self.order) + commit.to_bytes(self.long_size, self.order) + self.data + count
        self.done.append(page.ljust(self.page_size, b"\0"))
        self.is_open, self.loss = False, None

    def room(self) -> int:
        return self.page_size - 8 - self.long_size * (1 if self.loss is None else 2) - len(self.data)

    def put(self, time: int, kind: int, body: bytes, absolute: bool = False) -> None:
        """One entry, after a time record where its delta would not fit."""
        if not self.is_open or self.room() < 12 + len(body) or time - self.now >> 59:
            self.close()
            self.open(time)
        assert self.room() >= 4 + len(body) + 8 * absolute, "the record is larger than a page"
        delta = time - self.now
        if absolute or delta >> DELTA_BITS:
            self.data += self.long_time(TIME_STAMP, time) if absolute else self.long_time(TIME_EXTEND, delta)
            delta = 0
        self.data += self.header(kind, delta) + body
        self.now = time

    def record(self, time: int, payload: bytes, absolute: bool = False, long_form: bool = False) -> None:
        payload += bytes(-len(payload) % 4)
        if long_form or len(payload) > 28 * 4:
            self.put(time, 0, self.word(len(payload) + 4) + payload, absolute)
        else:
            self.put(time, len(payload) // 4, payload, absolute)

    def discarded(self, time: int) -> None:
        """What an event filter leaves behind. Its delta is never 0, which would end the page."""
        if self.is_open and 0 < time - self.now < 1 << DELTA_BITS and self.room() >= 28:
            self.put(time, PADDING, self.word(12) + b"\xff" * 8)

    def lose(self, count: int) -> None:
        self.close()
        self.loss = count

    def finish(self) -> list[bytes]:
        self.close()
        if self.loss is not None:
            self.open(self.now)
            self.close()
        return self.done
