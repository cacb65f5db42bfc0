"""How well scores separate fractured images from healthy ones.

Library metrics take one weighting at a time, which is too slow for a bootstrap of every subgroup.
"""

import numpy as np

from models.evaluation.bootstrap import Flags, Values, Weights, ratio


class Ranking:
    def __init__(self, scores: Values, fractured: Flags) -> None:
        self._order = np.argsort(-scores, kind="stable")
        self._fractured = fractured[self._order]
        self._last_of_ties = np.flatnonzero(np.diff(scores[self._order], append=-np.inf))

    def curve(self, weights: Weights) -> tuple[Values, Values]:
        """False and true positive rates, from the highest threshold down."""
        ranked = weights[:, self._order]
        counts = [
            np.cumsum(ranked * kind, axis=1)[:, self._last_of_ties]
            for kind in (~self._fractured, self._fractured)
        ]
        false, true = (np.pad(ratio(count, count[:, -1:]), ((0, 0), (1, 0))) for count in counts)
        return false, true

    def auc(self, weights: Weights) -> Values:
        false, true = self.curve(weights)
        return np.asarray(np.trapezoid(true, false, axis=1))

    def sensitivity_at(self, specificity: float, weights: Weights) -> Values:
        false, true = self.curve(weights)
        best = np.where(false <= 1 - specificity + 1e-9, true, 0).max(axis=1)
        return np.where(np.isnan(false[:, -1] + true[:, -1]), np.nan, best)
