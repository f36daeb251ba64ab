"""Turns stretches and points into the rows of a table."""
from collections import Counter, defaultdict, namedtuple

# A point has no start. A stretch may stay out of the counts and extremes, or out of the sums.
Fact = namedtuple("Fact", "measure keys start end amount counted summed", defaults=[1, True, True])


def point(measure, keys, time, amount=1):
    return Fact(measure, keys, None, time, amount)


def shown(key):
    """As a CSV cell reads back."""
    if not isinstance(key, str):
        return key
    text = key.encode(errors="surrogateescape").replace(b"\\", b"\\x5c").decode(errors="backslashreplace")
    return "'" + text if text[0] in "=+-@'" else text


class Buckets:
    """INTERVAL is None for a total."""

    def __init__(self, start, end, interval):
        self.start, self.end, self.interval = start, end, interval

    def of(self, time):
        return self.start if self.interval is None else min(time, self.end - 1) // self.interval * self.interval

    def split(self, start, end):
        start, end = max(start, self.start), min(end, self.end)
        while start < end:
            stop = end if self.interval is None else min(end, self.of(start) + self.interval)
            yield self.of(start), stop - start
            start = stop


def union(stretches):
    reached = -1
    for start, end in sorted((each.start, each.end) for each in stretches):
        if end > reached:
            yield max(start, reached), end
            reached = end


def value(name, sums, lengths, counts):
    """COUNTS maps a value such as `runs` to the measure that it counts."""
    if name in counts:
        return len(lengths[counts[name]])
    measure, _, statistic = name.removesuffix("_ns").rpartition("_")
    if statistic not in ("max", "min", "mean"):
        return sums[name.removesuffix("_ns")]
    ended = lengths[measure]
    if not ended:
        return None
    return (2 * sum(ended) + len(ended)) // (2 * len(ended)) if statistic == "mean" else {"max": max,
                                                                                          "min": min}[statistic](ended)


def rows(facts, gaps, buckets, keys, values, counts):
    """{(start_ns, length_ns, lost_ns, *keys): values}"""
    cells = defaultdict(lambda: (Counter(), defaultdict(list)))
    for fact in facts:
        key = tuple(map(fact.keys.get, keys))
        if fact.start is not None and fact.summed:
            for bucket, part in buckets.split(fact.start, fact.end):
                cells[bucket, key][0][fact.measure] += part
        if fact.counted and buckets.start <= fact.end <= buckets.end:
            sums, lengths = cells[buckets.of(fact.end), key]
            if fact.start is None:
                sums[fact.measure] += fact.amount
            else:
                lengths[fact.measure].append(fact.end - fact.start)
    length, lost = dict(buckets.split(buckets.start, buckets.end)), Counter()
    for gap in union(gaps):
        lost.update(dict(buckets.split(*gap)))
    table = {}
    for (bucket, key), cell in cells.items():
        row = tuple(value(name, *cell, counts) for name in values)
        if any(row):
            table[bucket, length[bucket], lost[bucket], *map(shown, key)] = row
    for bucket in set(lost) - {row[0] for row in table}:
        table[bucket, length[bucket], lost[bucket], *[None] * len(keys)] = (None,) * len(values)
    return table
