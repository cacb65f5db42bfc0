"""How well boxes land on fractures."""

from collections.abc import Sequence

import numpy as np

from models.evaluation.bootstrap import Values, Weights, ratio
from models.evaluation.case import Case

RECALLS = np.linspace(0, 1, 101)


class Matches:
    """Every detection, strongest first, each a hit or not. A fracture can be hit only once."""

    def __init__(self, cases: Sequence[Case], least_iou: float) -> None:
        rows = []
        for index, case in enumerate(cases):
            unfound = list(case.true_boxes)
            for box, probability in case.detections:
                nearest = max(unfound, key=box.iou, default=None)
                if hit := nearest is not None and box.iou(nearest) >= least_iou:
                    unfound = [other for other in unfound if other is not nearest]
                rows.append((probability, index, hit))
        rows.sort(key=lambda row: -row[0])
        self._image = np.array([row[1] for row in rows], int)
        self._hit = np.array([row[2] for row in rows], bool)
        self._fractures = np.array([len(case.true_boxes) for case in cases], np.float64)
        # On a fractured image that has no boxes, nobody can say which findings are false.
        self._judged = np.array([bool(case.true_boxes) or not case.fractured for case in cases])

    def average_precision(self, weights: Weights) -> Values:
        """COCO's 101-point form, on the images that have boxes."""
        recall, hits, misses = self._counts(weights * (self._fractures > 0))
        precision = np.nan_to_num(ratio(hits, hits + misses))
        best_beyond = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        best_beyond = np.pad(best_beyond, ((0, 0), (0, 1)))
        means = [
            best[np.searchsorted(reached, RECALLS - 1e-9)].mean()
            for reached, best in zip(recall, best_beyond, strict=True)
        ]
        return np.where(np.isnan(recall[:, 0]), np.nan, means)

    def froc(self, weights: Weights) -> tuple[Values, Values]:
        """False findings for each image, and the share of fractures found."""
        weights = weights * self._judged
        recall, _, misses = self._counts(weights)
        return ratio(misses, weights.sum(axis=1, keepdims=True)), recall

    def found_at(self, false_per_image: float, weights: Weights) -> Values:
        false, recall = self.froc(weights)
        return np.asarray((recall * (false <= false_per_image)).max(axis=1))

    def _counts(self, weights: Weights) -> tuple[Values, Values, Values]:
        each = weights[:, self._image]
        hits, misses = (
            np.pad(np.cumsum(each * kind, axis=1), ((0, 0), (1, 0)))
            for kind in (self._hit, ~self._hit)
        )
        return ratio(hits, (weights @ self._fractures)[:, np.newaxis]), hits, misses
