"""Makes profiles: a perf.data whose samples have addresses, and the packets of Perfetto's sampler."""
from collections.abc import Callable, Iterable, Mapping, Sequence

from perfgen import CALLCHAIN, SOFTWARE, USUAL, Perf
from tracegen import MS
from tracegen.perfetto import Message

KERNEL, USER = -128, -512
EXEC = 1 << 13


class Profile(Perf):
    """Each record comes a millisecond after the one before. Addresses are given innermost first."""

    def __init__(self, chains: bool = True, name: str = "cpu-clock", config: int = 0) -> None:
        super().__init__()
        self.clock = self.event(name, SOFTWARE, config, USUAL | CALLCHAIN * chains)
        self.now = 0
        self.build_ids: list[tuple[str, bytes]] = []

    def note(self, type: int, tid: int, body: Callable[[], bytes], misc: int = 0, cpu: int = 0) -> None:
        self.now += MS
        time = self.now
        self.add(type, lambda: body() + self.trailer(time, tid, cpu), misc)

    def mmap(self, pid: int, start: int, length: int, offset: int, path: str, build_id: bytes | None = None,
             old: bool = False, cpu: int = 0) -> None:
        """An OLD record is an MMAP, and the others are MMAP2."""
        identity = bytes([len(build_id), 0, 0, 0]) + build_id if build_id else b""
        self.note(1 if old else 10, pid, lambda: self.numbers(4, pid, pid) + self.numbers(8, start, length, offset) +
                  (b"" if old else identity.ljust(32, b"\0")) + self.string(path)[4:], 2 | bool(build_id) << 14, cpu)

    def start(self, parent: int, pid: int, tid: int | None = None) -> None:
        self.note(7, parent, lambda: self.numbers(4, pid, parent, tid or pid, parent) + bytes(8))

    def exit(self, pid: int, tid: int | None = None) -> None:
        self.note(4, pid, lambda: self.numbers(4, pid, 1, tid or pid, 1) + bytes(8))

    def name(self, pid: int, comm: str, misc: int = 0) -> None:
        self.note(3, pid, lambda: self.numbers(4, pid, pid) + comm.encode().ljust(16, b"\0"), misc)

    def hit(self, pid: int, user: Sequence[int] = (), kernel: Sequence[int] = (), tid: int | None = None,
            address: int | None = None, mode: int | None = None) -> None:
        self.now += MS
        time, chain = self.now, [*[KERNEL] * bool(kernel), *kernel, *[USER] * bool(user), *user]
        self.add(9, lambda: self.numbers(8, self.clock.first_id, address or chain[1]) +
                 self.numbers(4, pid, tid or pid) + self.numbers(8, time, 0, 1) +
                 self.numbers(8, len(chain), *chain) * bool(self.clock.fields & CALLCHAIN),
                 mode or (1 if kernel else 2))

    def features(self) -> dict[int, bytes]:
        listed = b"".join(self.frame(0, self.numbers(4, -1) + id.ljust(24, b"\0") + self.string(path)[4:], 2)
                          for path, id in self.build_ids)
        return dict(sorted({**super().features(), 2: listed}.items()))


class Sampler:
    """A frame is (path, function, rel_pc), and stacks are given outermost first."""

    def __init__(self, clock: int = 6, timebase: Iterable[tuple[int, int]] = ((2, 100), (4, 1)), writer: int = 9,
                 build_ids: Mapping[str, bytes] | None = None, load_bias: int = 0) -> None:
        self.clock, self.timebase, self.writer = clock, list(timebase), writer
        self.build_ids, self.load_bias = build_ids or {}, load_bias
        self.packets: list[Message] = []
        self.clear()

    def clear(self) -> None:
        self.numbers: dict[int, list[Message]] = {}
        self.packets.append([(13, 1), (59, [(58, self.clock), (12, [(1, self.timebase)])]), (10, self.writer)])

    def sample(self, time: int, tid: int, frames: Sequence[tuple[str, str, int]] = (), cpu: int = 0,
               pid: int | None = None) -> None:
        interned: Message = []

        def intern(kind: int, fields: Message) -> int:
            known = self.numbers.setdefault(kind, [])
            if fields not in known:
                known.append(fields)
                interned.insert(0, (kind, [(1, len(known)), *fields]))
            return known.index(fields) + 1

        def frame(path: str, function: str, pc: int) -> int:
            mapping = [(2, intern(16, [(2, self.build_ids.get(path, b""))])), (6, self.load_bias * bool(path)),
                       *((7, intern(17, [(2, part)])) for part in path.split("/") if part)]
            return intern(6, [(2, intern(5, [(2, function)])), (3, intern(19, mapping)), (4, pc)])

        stack = [(4, intern(7, [(2, frame(*each)) for each in frames]))] if frames else [(18, 2)]
        self.packets.append([(13, 2), (8, time), (12, interned), (66, [(1, cpu), (2, pid or tid), (3, tid), *stack]),
                             (10, self.writer)])
