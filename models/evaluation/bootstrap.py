"""Intervals from resampling whole groups, as one patient's views are not independent.

A statistic takes weights as (resample, image) and gives one value for each resample.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Weights = NDArray[np.float64]
Values = NDArray[np.float64]
Flags = NDArray[np.bool_]
Statistic = Callable[[Weights], Values]

RESAMPLES = 1000
AT_ONCE = 100


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


class Bootstrap:
    def __init__(self, groups: Sequence[str]) -> None:
        names, self._group_of = np.unique(groups, return_inverse=True)
        shares = np.full(len(names), 1 / len(names))
        self._draws = (
            np.random.default_rng(0).multinomial(len(names), shares, RESAMPLES).astype(np.uint8)
        )

    def estimate(self, statistic: Statistic, rests_on: Flags | None = None) -> Estimate | None:
        """With its 95% interval. None where the images hold nothing to measure it on."""
        value = statistic(np.ones((1, len(self._group_of))))[0]
        if np.isnan(value):
            return None
        chunks = np.split(self._draws, RESAMPLES // AT_ONCE)
        values = np.concatenate(
            [statistic(draws[:, self._group_of].astype(np.float64)) for draws in chunks]
        )
        low, high = np.nanpercentile(values, [2.5, 97.5])
        if low == high:
            # Resampling a perfect score shows no doubt. The exact binomial bound over groups does.
            groups = self._group_of if rests_on is None else self._group_of[rests_on]
            bound = 0.025 ** (1 / len(np.unique(groups)))
            low, high = value * bound, 1 - (1 - value) * bound
        return Estimate(*(round(float(each), 4) for each in (value, low, high)))

    def share(self, counted: ArrayLike, among: ArrayLike) -> Estimate | None:
        counted, among = np.asarray(counted, np.float64), np.asarray(among, np.float64)
        return self.estimate(
            lambda weights: ratio(weights @ np.minimum(counted, among), weights @ among), among > 0
        )


def ratio(numerator: Values, denominator: Values) -> Values:
    shape = np.broadcast_shapes(numerator.shape, denominator.shape)
    quotient: Values = np.divide(
        numerator, denominator, out=np.full(shape, np.nan), where=denominator > 0
    )
    return quotient
