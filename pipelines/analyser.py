"""Radiograph in, findings out. The node, `analyze` and `evaluate` all run this."""

import threading
from pathlib import Path

import cv2
import numpy as np
import torch

from models.anatomy import Region
from models.bundles.manifest import Thresholds
from models.bundles.selection import Selection
from models.errors import InputError
from models.geometry import Box, Size
from models.hardware import best_hardware
from models.picture import for_display
from pipelines.analysis import Analysis
from pipelines.classifying.classifier import FindingClassifier
from pipelines.detecting.detector import Detector
from pipelines.detecting.findings import side_on_pelvis, to_finding
from pipelines.drawing import draw as draw_result
from pipelines.explaining import heat_map
from pipelines.filtering.gatekeeper import Admitted, admit
from pipelines.filtering.quality import require_visible_bone
from pipelines.filtering.view import ViewClassifier
from pipelines.reading.header import Header
from pipelines.reading.problems import DiskError, OutOfScopeError, UnreadableError, UnusableError
from pipelines.reading.radiograph import Radiograph
from pipelines.reading.reader import read
from pipelines.results import ImageResult, Status, Verdict
from pipelines.searching import Search, Searcher

ON_A_STEM = "Hip stem present: not validated for periprosthetic fractures."


class Analyser:
    def __init__(
        self,
        bundles: Path | None = None,
        doubtful: float | None = None,
        positive: float | None = None,
        loosening: bool = False,
        gpu: int = 0,
    ) -> None:
        selection, self.hardware = Selection(bundles), best_hardware(gpu)
        detector = selection.load("detector")
        self.thresholds = _thresholds(detector.manifest.thresholds, doubtful, positive)
        self.views = ViewClassifier(selection.load("views"), self.hardware)
        self.searcher = Searcher(selection, self.hardware, detector)
        self.classifier = FindingClassifier(selection, self.hardware, loosening)
        # Reading is brief, but the only step whose memory grows with the image.
        self._reading = threading.Lock()

    @property
    def bundle_names(self) -> tuple[str, ...]:
        parts = (self.views, self.searcher.segmenter, *self.searcher.routes.finders[::-1])
        names = [part.bundle.name for part in (*parts, self.classifier.ao)]
        return (*names, *self.classifier.periprosthetic.bundle_names)

    def leave_cores_to_networks(self) -> None:
        """For a process that only analyses. The idle threads of other pools would spin on them."""
        cv2.setNumThreads(1)
        # A classifier's heat map is the one large job that is left to torch.
        if all(isinstance(finder, Detector) for finder in self.searcher.routes.finders):
            torch.set_num_threads(1)

    def warm_up(self) -> None:
        """Compile the networks that most images need, so that the first patient does not wait."""
        size = Size(400, 500)
        picture = for_display(np.random.default_rng(0).random(size[::-1], np.float32), size)
        search = self.searcher.search(picture, self.views.classify(picture))
        heat_map(search.detector.runner, picture, search.candidates[:1])
        self.classifier.ao.logits(picture, search.candidates[0].box, zoom=1)

    def analyse(
        self,
        source: Path | bytes,
        *,
        draw: bool = False,
        min_probability: float = 1,
        will_retry: bool = False,
    ) -> Analysis:
        """`min_probability` also lists weaker candidates, with the verdict negative.

        For a caller that `will_retry`, a `DiskError` is raised instead of failing the image.
        """
        try:
            with self._reading:
                radiograph = read(source)
            return self.analyse_radiograph(radiograph, draw, min_probability)
        except UnreadableError as error:
            if will_retry and isinstance(error, DiskError):
                raise
            return Analysis(ImageResult(Status.FAILED, str(error)))
        except (OutOfScopeError, UnusableError) as error:
            return Analysis(
                ImageResult(Status.SKIPPED, str(error), in_scope=isinstance(error, UnusableError))
            )

    def analyse_radiograph(
        self, radiograph: Radiograph, draw: bool = False, min_probability: float = 1
    ) -> Analysis:
        """Raises where the image is not analysed."""
        admitted = admit(radiograph, self.views)
        picture = admitted.picture
        search = self.searcher.search(picture, admitted.view)
        result = self._result(admitted, radiograph.header, search, min_probability)
        if result.verdict is Verdict.NEGATIVE:
            require_visible_bone(picture, search.segmentation)
        if not draw:
            return Analysis(result)
        reported = search.candidates[: len(result.reported_findings)]
        heat = heat_map(search.detector.runner, picture, reported) if reported else None
        return Analysis(result, draw_result(picture, heat, result))

    def _result(
        self, admitted: Admitted, header: Header, search: Search, min_probability: float
    ) -> ImageResult:
        picture, view = admitted.picture, admitted.view
        on_pelvis = view.region is Region.PELVIS
        found = [
            to_finding(
                candidate,
                self.thresholds,
                picture,
                side_on_pelvis(candidate.box, search.roi.box, header)
                if on_pelvis
                else header.laterality,
            )
            for candidate in search.candidates
        ]
        reported = [finding for finding in found if finding.verdict is not Verdict.NEGATIVE]
        weaker = [each for each in found[len(reported) :] if each.probability >= min_probability]
        names = [self.views.bundle.name, *search.bundle_names]
        if reported:
            names.append(self.classifier.ao.bundle.name)
            names += self.classifier.periprosthetic.bundle_names * view.hip_stem
        return ImageResult(
            Status.ANALYSED,
            region=view.region,
            projection=view.projection,
            laterality=None if on_pelvis else header.laterality,
            hardware=view.hardware,
            hip_stem=view.hip_stem,
            cast=view.cast,
            probability=found[0].probability,
            verdict=found[0].verdict,
            findings=(*self.classifier.classify(reported, picture, view, header), *weaker),
            notes=(*admitted.notes, *([ON_A_STEM] if view.hip_stem else [])),
            size=picture.source_size,
            roi=Box(*map(round, picture.from_source.box_back(search.roi.box))),
            bundles=tuple(names),
        )


def _thresholds(own: Thresholds, doubtful: float | None, positive: float | None) -> Thresholds:
    doubtful, positive = doubtful or own.doubtful, positive or own.positive
    if doubtful > positive:
        raise InputError(
            f"The doubtful threshold ({doubtful}) must not be above the positive one ({positive})."
        )
    return Thresholds(doubtful=doubtful, positive=positive)
