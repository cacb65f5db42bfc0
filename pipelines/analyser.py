"""Radiograph in, findings out. The node, `analyze` and `evaluate` all run this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from models.anatomy import Region
from models.bundles.bundle import DetectorBundle, RoiBundle, ViewBundle
from models.bundles.manifest import Thresholds
from models.bundles.selection import Selection
from models.errors import InputError
from models.geometry import Box, Size
from models.hardware import Hardware, best_hardware
from models.picture import Picture, for_display
from pipelines.analysis import Analysis
from pipelines.detecting.detector import Candidate, Detector
from pipelines.detecting.findings import side_on_pelvis, to_finding, verdict_of
from pipelines.drawing import draw as draw_result
from pipelines.explaining import heat_map
from pipelines.filtering.gatekeeper import Admitted, admit
from pipelines.filtering.quality import require_visible_bone
from pipelines.filtering.view import View, ViewClassifier
from pipelines.reading.header import Header
from pipelines.reading.problems import OutOfScopeError, UnreadableError, UnusableError
from pipelines.reading.reader import read
from pipelines.results import ImageResult, Status, Verdict
from pipelines.segmenting import Roi, Segmentation, Segmenter, region_of_interest, working_scale

ON_A_STEM = "Hip stem present: not validated for periprosthetic fractures."


@dataclass(frozen=True, eq=False)
class Search:
    segmentation: Segmentation
    roi: Roi
    candidates: list[Candidate]


class Analyser:
    def __init__(
        self,
        views: ViewBundle,
        roi: RoiBundle,
        detector: DetectorBundle,
        thresholds: Thresholds | None = None,
        hardware: Hardware | None = None,
    ) -> None:
        self.hardware = hardware or best_hardware()
        # These two place the detector's crops, so their rounding noise would move its scores.
        self.classifier = ViewClassifier(views, self.hardware.in_full_precision())
        self.segmenter = Segmenter(roi, self.hardware.in_full_precision())
        self.detector = Detector(detector, self.hardware)
        self.thresholds = thresholds or detector.manifest.thresholds
        self.bundle_names = (views.name, roi.name, detector.name)

    @classmethod
    def load(
        cls,
        bundles: Path | None = None,
        doubtful: float | None = None,
        positive: float | None = None,
    ) -> Self:
        selection = Selection(bundles)
        detector = selection.load("detector")
        own = detector.manifest.thresholds
        doubtful, positive = doubtful or own.doubtful, positive or own.positive
        if doubtful > positive:
            raise InputError(
                f"The doubtful threshold ({doubtful}) "
                f"must not be above the positive one ({positive})."
            )
        return cls(
            selection.load("views"),
            selection.load("roi"),
            detector,
            Thresholds(doubtful=doubtful, positive=positive),
        )

    def warm_up(self) -> None:
        """Have torch prepare its kernels now, so that the first patient does not wait for that."""
        size = Size(400, 500)
        picture = for_display(np.random.default_rng(0).random(size[::-1], np.float32), size)
        search = self.search(picture, self.classifier.classify(picture))
        heat_map(self.detector.runner, picture, search.candidates[:1])

    def analyse(self, path: Path, *, draw: bool = False, min_probability: float = 1) -> Analysis:
        """`min_probability` also lists weaker candidates, with the verdict negative."""
        try:
            radiograph = read(path)
            admitted = admit(radiograph, self.classifier)
            picture = admitted.picture
            search = self.search(picture, admitted.view)
            result = self._result(admitted, radiograph.header, search, min_probability)
            if result.verdict is Verdict.NEGATIVE:
                require_visible_bone(picture, search.segmentation)
        except UnreadableError as error:
            return Analysis(ImageResult(Status.FAILED, str(error)))
        except (OutOfScopeError, UnusableError) as error:
            return Analysis(
                ImageResult(Status.SKIPPED, str(error), in_scope=isinstance(error, UnusableError))
            )
        if not draw:
            return Analysis(result)
        reported = search.candidates[: len(result.reported_findings)]
        heat = heat_map(self.detector.runner, picture, reported) if reported else None
        return Analysis(result, draw_result(picture, heat, result))

    def search(self, picture: Picture, view: View) -> Search:
        segmentation = self.segmenter.segment(picture, view.zoom)
        roi = region_of_interest(picture, segmentation)
        crops = roi.halves() if view.region is Region.PELVIS else [roi.box]
        scale = working_scale(picture, self.detector.bundle.manifest.long_side, view.zoom)
        return Search(segmentation, roi, self.detector.detect(picture, roi, crops, scale))

    def _result(
        self, admitted: Admitted, header: Header, search: Search, min_probability: float
    ) -> ImageResult:
        picture, view = admitted.picture, admitted.view
        calibration = self.detector.bundle.manifest.calibration
        probabilities = [round(calibration.probability(c.logit), 4) for c in search.candidates]
        on_pelvis = view.region is Region.PELVIS
        findings = [
            to_finding(
                candidate,
                probability,
                self.thresholds,
                picture,
                side_on_pelvis(candidate.box, search.roi.box, header)
                if on_pelvis
                else header.laterality,
            )
            for candidate, probability in zip(search.candidates, probabilities, strict=True)
            if probability >= min(min_probability, self.thresholds.doubtful)
        ]
        return ImageResult(
            Status.ANALYSED,
            region=view.region,
            projection=view.projection,
            laterality=None if on_pelvis else header.laterality,
            hardware=view.hardware,
            hip_stem=view.hip_stem,
            cast=view.cast,
            probability=probabilities[0],
            verdict=verdict_of(probabilities[0], self.thresholds),
            findings=tuple(findings),
            notes=(*admitted.notes, *([ON_A_STEM] if view.hip_stem else [])),
            size=picture.source_size,
            roi=Box(*map(round, picture.from_source.box_back(search.roi.box))),
            bundles=self.bundle_names,
        )
