"""Metrics files with chosen values, and a second implementation of the gate's test."""
import csv
import io
import itertools
import json
import math
import statistics
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from support import FIXTURES, Case
from tracegen import Trace

GATE = FIXTURES / "gate"
UNITS = {"rt.runtime": "ms/s", "locks.wait": "ms/s", "locks.hold": "ms/s", "locks.acquires": "1/s",
         "spans.calls": "1/s", "states.running": "ms/s",
         "io.bytes": "B/s", "io.requests": "1/s", "freq.mean": "kHz", "freq.residency": "%"}

Key = tuple[str, str]  # a metric and a subject
Values = Mapping[Key, object]
Series = dict[Key, Sequence[object]]
Result = dict[str, Any]  # as JSON has it
Estimate = tuple[float, float]  # a mean and its variance


def table_of(metric: str) -> str:
    return next((part for part in ("locks.hold", "io.service") if metric.startswith(part)), metric.partition(".")[0])


def metrics_text(values: Values, run: int = 0, tables: Iterable[str] | None = None, lost: float = 0, known: float = 100,
                 interval: int = 10**8, extra: Iterable[Sequence[object]] = ()) -> str:
    """VALUES maps (metric, subject) to a value in the file's unit; None leaves the row out."""
    rows: list[Sequence[object]]
    rows = [["metric", "subject", "value", "unit"], ["meta.version", "", 1, ""], ["meta.interval", "", interval, "ns"],
            ["meta.window", "", 10**10, "ns"], ["meta.lost", "", lost, "%"], ["meta.run", "", run, ""], *extra]
    rows += [["meta.known", table, known, "%"]
             for table in tables or sorted({table_of(metric) for metric, _ in values})]
    rows += [[*key, value, UNITS.get(key[0], "ns")] for key, value in values.items() if value is not None]
    return to_csv(rows + [["meta.checksum", "subjects", "", ""], ["meta.checksum", "values", "", ""]])


def to_csv(rows: Iterable[Iterable[object]], **dialect: Any) -> str:
    text = io.StringIO()
    dialect.setdefault("lineterminator", "\n")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def from_csv(text: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline="")))


def stored_rows(text: str) -> list[list[str]]:
    """The rows of a metrics file that no upgrade may change."""
    return [row for row in from_csv(text) if row[0] not in ("meta.version", "meta.metrics")]


def result_rows(text: str) -> list[list[str]]:
    """The rows of a result as CSV, without the header and the notes."""
    return [row for row in from_csv(text)[1:] if not row[0].startswith("note.")]


def indexed(text: str) -> Result:
    result: Result = json.loads(text)
    result["by"] = {(row["metric"], row["subject"]): row for row in result["rows"]}
    result["why"] = "\n".join(result["reasons"])
    return result


class GateCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.serial = itertools.count()

    def run_file(self, values: Values, **options: Any) -> Path:
        run = next(self.serial)
        return self.write(f"{run:04}.csv", metrics_text(values, run, **options))

    def runs(self, series: Series, **options: Any) -> list[Path]:
        """SERIES maps (metric, subject) to a list with a value for each run."""
        return [self.run_file(dict(zip(series, values)), **options) for values in zip(*series.values())]

    def save(self, trace: Trace, name: str | None = None, **encoding: Any) -> Path:
        return trace.save(self.tmp / (name or f"{next(self.serial):04}.dat"), **encoding)

    def check(self, run: Path, *rules: str, more: Iterable[object] = (), status: int = 0) -> Result:
        """The JSON result of `check`, as for compare()."""
        limits = [word for rule in rules for word in ("--limit", rule)]
        return indexed(self.ftally("check", run, *limits, *more, "--format", "json", status=status).out)

    def compare(self, base: Series | list[Path], new: Series | list[Path], *args: object, status: int = 0) -> Result:
        """The JSON result, with `by` for its rows by (metric, subject) and `why` for its reasons."""
        before, after = (self.runs(side) if isinstance(side, dict) else side for side in (base, new))
        return indexed(self.ftally("compare", *before, "--vs", *after, "--format", "json", *args, status=status).out)


def clarity(first: list[float], second: list[float]) -> float:
    """Half of Yuen's t, plus Welch's t of the values within Tukey's upper fence."""
    def trimmed(values: list[float]) -> Estimate:
        values, cut = sorted(values), len(values) // 5
        kept = values[cut:len(values) - cut]
        winsorized = [min(max(value, kept[0]), kept[-1]) for value in values]
        return statistics.fmean(kept), variance(winsorized) * (len(values) - 1) / (len(kept) * (len(kept) - 1))

    def fenced(values: list[float]) -> Estimate:
        kept = [value for value in values if value <= q3 + 1.5 * (q3 - q1)]
        kept = kept if len(kept) >= 2 else values
        return statistics.fmean(kept), variance(kept) / len(kept)

    def variance(values: list[float]) -> float:
        mean = statistics.fmean(values)
        return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)

    def t(estimate: Callable[[list[float]], Estimate]) -> float:
        (mean1, variance1), (mean2, variance2) = estimate(first), estimate(second)
        return (mean2 - mean1) / math.sqrt(variance1 + variance2)
    q1, _, q3 = statistics.quantiles(first + second, method="inclusive")
    return t(trimmed) / 2 + t(fenced)


def chances(series: Sequence[Sequence[float | None]], bases: int, floor: float) -> list[float | None]:
    """For each list of values, whose first BASES are the base's: its chance in percent, or None."""
    def t_of(values: Sequence[float | None], chosen: Collection[int]) -> float:
        first = [value for run, value in enumerate(values) if run in chosen and value is not None]
        second = [value for run, value in enumerate(values) if run not in chosen and value is not None]
        if min(len(first), len(second)) < 2 or math.comb(len(first) + len(second), len(first)) <= 20:
            return -math.inf
        rise = statistics.median(second) - statistics.median(first)
        return clarity(first, second) if rise > floor and rise > statistics.median(first) / 10 else -math.inf
    splits = list(itertools.combinations(range(len(series[0])), bases))
    scores = [[t_of(values, chosen) for values in series] for chosen in splits]
    observed = scores[0]

    def among_the_weaker(t: float) -> float:
        weaker = [index for index, other in enumerate(observed) if other <= t]
        return 100 * sum(max(split[index] for index in weaker) >= t for split in scores) / len(splits)
    # Westfall and Young's step-down: no row is surer than one with a higher score.
    return [max(among_the_weaker(other) for other in observed if other >= t) if t > -math.inf else None
            for t in observed]
