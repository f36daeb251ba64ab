"""Turns stretches and points into the rows of a table."""
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .recording import Gap

Keys = dict[str, Any]
Cells = tuple[Any, ...]


class Fact(NamedTuple):
    """A stretch may stay out of the counts and extremes, or out of the sums."""
    measure: str
    keys: Keys
    start: int
    end: int
    amount: int | None = None  # only a point has one
    counted: bool = True
    summed: bool = True


def point(measure: str, keys: Keys, time: int, amount: int = 1) -> Fact:
    return Fact(measure, keys, time, time, amount)


def shown(key: object) -> object:
    """As a CSV cell reads back."""
    if not isinstance(key, str):
        return key
    text = key.encode(errors="surrogateescape").replace(b"\\", b"\\x5c").decode(errors="backslashreplace")
    return "'" + text if text[0] in "=+-@'" else text


class Buckets:
    """INTERVAL is None for a total."""

    def __init__(self, start: int, end: int, interval: int | None) -> None:
        self.start, self.end, self.interval = start, end, interval

    def of(self, time: int) -> int:
        return self.start if self.interval is None else min(time, self.end - 1) // self.interval * self.interval

    def split(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        start, end = max(start, self.start), min(end, self.end)
        while start < end:
            stop = end if self.interval is None else min(end, self.of(start) + self.interval)
            yield self.of(start), stop - start
            start = stop


def union(stretches: Iterable[Fact | Gap]) -> Iterator[tuple[int, int]]:
    reached = -1
    for start, end in sorted((each.start, each.end) for each in stretches):
        if end > reached:
            yield max(start, reached), end
            reached = end


def value(name: str, sums: Counter[str], lengths: Mapping[str, list[int]], counts: Mapping[str, str]) -> int | None:
    """COUNTS maps a value such as `runs` to the measure that it counts."""
    if name in counts:
        return len(lengths[counts[name]])
    measure, _, statistic = name.removesuffix("_ns").rpartition("_")
    if statistic not in ("max", "min", "mean"):
        return sums[name.removesuffix("_ns")]
    ended = lengths[measure]
    if not ended:
        return None
    if statistic == "mean":
        return (2 * sum(ended) + len(ended)) // (2 * len(ended))
    return max(ended) if statistic == "max" else min(ended)


def rows(facts: Iterable[Fact], gaps: Iterable[Gap], buckets: Buckets, keys: Sequence[str], values: Sequence[str],
         counts: Mapping[str, str]) -> dict[Cells, Cells]:
    """{(start_ns, length_ns, lost_ns, *keys): values}"""
    cells: dict[tuple[int, Cells], tuple[Counter[str], dict[str, list[int]]]]
    cells = defaultdict(lambda: (Counter(), defaultdict(list)))
    for fact in facts:
        key = tuple(map(fact.keys.get, keys))
        if fact.amount is None and fact.summed:
            for bucket, part in buckets.split(fact.start, fact.end):
                cells[bucket, key][0][fact.measure] += part
        if fact.counted and buckets.start <= fact.end <= buckets.end:
            sums, lengths = cells[buckets.of(fact.end), key]
            if fact.amount is not None:
                sums[fact.measure] += fact.amount
            else:
                lengths[fact.measure].append(fact.end - fact.start)
    length = dict(buckets.split(buckets.start, buckets.end))
    lost: Counter[int] = Counter()
    for gap in union(gaps):
        lost.update(dict(buckets.split(*gap)))
    table: dict[Cells, Cells] = {}
    for (bucket, key), cell in cells.items():
        row = tuple(value(name, *cell, counts) for name in values)
        if any(row):
            table[(bucket, length[bucket], lost[bucket], *map(shown, key))] = row
    for bucket in set(lost) - {row[0] for row in table}:
        table[(bucket, length[bucket], lost[bucket], *[None] * len(keys))] = (None,) * len(values)
    return table
