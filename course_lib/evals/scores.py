"""Scores, and how far they can be trusted. Intervals are 95%, and assume independent cases."""

from dataclasses import dataclass
from math import comb, sqrt

Z = 1.959964


def wilson(right: int, total: int) -> tuple[float, float]:
    """Wilson's interval: the true rates that could well have given this count. It holds up at 0% and 100%."""
    if not 0 <= right <= total:
        raise ValueError(f"{right} right out of {total} is impossible. Give the number right, and then the total.")
    if total == 0:
        return 0.0, 1.0
    centre = (right + Z**2 / 2) / (total + Z**2)
    half_width = Z * sqrt(right * (total - right) / total + Z**2 / 4) / (total + Z**2)
    return (centre - half_width if right else 0.0), (centre + half_width if right < total else 1.0)


@dataclass(frozen=True)
class Score:
    """So many `right` out of a `total`, with its `rate` and the 95% `interval` of that rate."""

    right: int
    total: int

    @property
    def rate(self) -> float:
        return self.right / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.right, self.total)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.right}/{self.total} = {self.rate:.0%} ({low:.0%} to {high:.0%})" if self.total else "no cases"


@dataclass(frozen=True)
class Comparison:
    """Two runs of the same cases, counted by which of them was right."""

    both: int
    only_first: int
    only_second: int
    neither: int

    @property
    def total(self) -> int:
        return self.both + self.only_first + self.only_second + self.neither

    @property
    def gain(self) -> float:
        """The second run's rate, less the first's."""
        return (self.only_second - self.only_first) / self.total if self.total else 0.0

    @property
    def p_value(self) -> float:
        """How often a fair coin would split the disagreements at least this unevenly (McNemar's exact test)."""
        differ, fewer = self.only_first + self.only_second, min(self.only_first, self.only_second)
        return min(1.0, 2 * sum(comb(differ, heads) for heads in range(fewer + 1)) / (1 << differ))

    @property
    def interval(self) -> tuple[float, float]:
        """The interval of the gain: Newcombe's method, which joins two Wilson intervals and allows for the pairing."""
        one, two = Score(self.both + self.only_first, self.total), Score(self.both + self.only_second, self.total)
        agreement: float = self.both * self.neither - self.only_first * self.only_second
        if agreement > 0:
            agreement = max(agreement - self.total / 2, 0)
        margins = one.right * (self.total - one.right) * two.right * (self.total - two.right)
        phi = agreement / sqrt(margins) if margins else 0.0

        def joined(a: float, b: float) -> float:
            return sqrt(max(a * a + b * b - 2 * phi * a * b, 0))

        down = joined(two.rate - two.interval[0], one.interval[1] - one.rate)
        up = joined(two.interval[1] - two.rate, one.rate - one.interval[0])
        return self.gain - down, self.gain + up
