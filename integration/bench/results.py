"""Named measurements, each run only as often as is still needed."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from statistics import median

from measure import Sample, remembered, say


class Runs:
    """The samples of one measurement."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = [with_rates(sample) for sample in samples]

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, figure: str) -> float:
        return median(sample[figure] for sample in self.samples)

    def median(self, figure: str, form: str) -> str:
        return f"{self[figure]:{form}}" if figure in self.samples[0] else ""

    def spread(self, figure: str, form: str) -> str:
        """Formats the median, followed by the least and the greatest."""
        if figure not in self.samples[0]:
            return ""
        values = [sample[figure] for sample in self.samples]
        extremes = f" ({min(values):{form}}–{max(values):{form}})" if len(values) > 1 else ""
        return f"{self[figure]:{form}}{extremes}"


def with_rates(sample: Sample) -> Sample:
    return sample | {
        "per_second": sample["events"] / sample["seconds"],
        "cpu_micros": 1e6 * sample["cpu"] / sample["events"],
        "peak_mib": sample["peak"] / (1 << 20),
    }


class Results:
    """Keeps peers' samples for good, and Shoal's for as long as its binary stays the same."""

    def __init__(self, folder: Path, build_id: str, patterns: Sequence[str], runs: int) -> None:
        self.folder, self.build_id, self.patterns, self.runs = folder, build_id, patterns, runs
        self.unmatched = set(patterns)

    def peer(self, name: str, measure: Callable[[], Sample], most: int | None = None) -> Runs:
        return self._gather(self.folder / "peers", name, measure, most)

    def shoal(self, name: str, measure: Callable[[], Sample], most: int | None = None) -> Runs:
        return self._gather(self.folder / self.build_id, name, measure, most)

    def _gather(self, folder: Path, name: str, measure: Callable[[], Sample], most: int | None) -> Runs:
        def announced() -> Sample:
            say(f"measuring {name}")
            return measure()

        selected = {pattern for pattern in self.patterns if fnmatch(name, pattern) or fnmatch(name, pattern + "/*")}
        self.unmatched -= selected
        kept = len(list((folder / name).glob("[0-9]*.json")))
        count = max(kept, min(self.runs, most or self.runs) if selected else 0)
        return Runs([remembered(folder / name / f"{i}.json", announced) for i in range(count)])
