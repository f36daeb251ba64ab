"""Makes profiles: a perf.data whose samples have addresses, and the packets of Perfetto's sampler."""
from perfgen import CALLCHAIN, SOFTWARE, USUAL, Perf
from tracegen import MS

KERNEL, USER = -128, -512
EXEC = 1 << 13


class Profile(Perf):
    """Each record comes a millisecond after the one before. Addresses are given innermost first."""

    def __init__(self, chains=True, name="cpu-clock", config=0):
        super().__init__()
        self.clock = self.event(name, SOFTWARE, config, USUAL | CALLCHAIN * chains)
        self.now, self.build_ids = 0, []

    def note(self, type, tid, body, misc=0, cpu=0):
        self.now += MS
        time = self.now
        self.add(type, lambda: body() + self.trailer(time, tid, cpu), misc)

    def mmap(self, pid, start, length, offset, path, build_id=None, old=False, cpu=0):
        """An OLD record is an MMAP, and the others are MMAP2."""
        identity = bytes([len(build_id), 0, 0, 0]) + build_id if build_id else b""
        self.note(1 if old else 10, pid, lambda: self.numbers(4, pid, pid) + self.numbers(8, start, length, offset) +
                  (b"" if old else identity.ljust(32, b"\0")) + self.string(path)[4:], 2 | bool(build_id) << 14, cpu)

    def start(self, parent, pid, tid=None):
        self.note(7, parent, lambda: self.numbers(4, pid, parent, tid or pid, parent) + bytes(8))

    def exit(self, pid, tid=None):
        self.note(4, pid, lambda: self.numbers(4, pid, 1, tid or pid, 1) + bytes(8))

    def name(self, pid, comm, misc=0):
        self.note(3, pid, lambda: self.numbers(4, pid, pid) + comm.encode().ljust(16, b"\0"), misc)

    def hit(self, pid, user=(), kernel=(), tid=None, address=None, mode=None):
        self.now += MS
        time, chain = self.now, [*[KERNEL] * bool(kernel), *kernel, *[USER] * bool(user), *user]
        self.add(9, lambda: self.numbers(8, self.clock.first_id, address or chain[1]) +
                 self.numbers(4, pid, tid or pid) + self.numbers(8, time, 0, 1) +
                 self.numbers(8, len(chain), *chain) * bool(self.clock.fields & CALLCHAIN),
                 mode or (1 if kernel else 2))

    def features(self):
        listed = b"".join(self.frame(0, self.numbers(4, -1) + id.ljust(24, b"\0") + self.string(path)[4:], 2)
                          for path, id in self.build_ids)
        return dict(sorted({**super().features(), 2: listed}.items()))


class Sampler:
    """A frame is (path, function, rel_pc), and stacks are given outermost first."""

    def __init__(self, clock=6, timebase=((2, 100), (4, 1)), writer=9, build_ids=None, load_bias=0):
        self.clock, self.timebase, self.writer = clock, list(timebase), writer
        self.build_ids, self.load_bias, self.packets = build_ids or {}, load_bias, []
        self.clear()

    def clear(self):
        self.numbers = {}
        self.packets.append([(13, 1), (59, [(58, self.clock), (12, [(1, self.timebase)])]), (10, self.writer)])

    def sample(self, time, tid, frames=(), cpu=0, pid=None):
        interned = []

        def intern(kind, fields):
            known = self.numbers.setdefault(kind, [])
            if fields not in known:
                known.append(fields)
                interned.insert(0, (kind, [(1, len(known)), *fields]))
            return known.index(fields) + 1

        def frame(path, function, pc):
            mapping = [(2, intern(16, [(2, self.build_ids.get(path, b""))])), (6, self.load_bias * bool(path)),
                       *((7, intern(17, [(2, part)])) for part in path.split("/") if part)]
            return intern(6, [(2, intern(5, [(2, function)])), (3, intern(19, mapping)), (4, pc)])

        stack = [(4, intern(7, [(2, frame(*each)) for each in frames]))] if frames else [(18, 2)]
        self.packets.append([(13, 2), (8, time), (12, interned), (66, [(1, cpu), (2, pid or tid), (3, tid), *stack]),
                             (10, self.writer)])
