"""Segments a picture, and has the right bundles look for fractures in it."""

from dataclasses import dataclass

from models.bundles.bundle import DetectorBundle
from models.bundles.selection import Selection
from models.hardware import Hardware
from models.picture import Picture
from pipelines.detecting.candidates import Candidate
from pipelines.detecting.detector import Detector
from pipelines.detecting.specialists import Routes
from pipelines.filtering.view import View
from pipelines.roi import Roi, parts_of, region_of_interest
from pipelines.segmenting import Segmentation, Segmenter, working_scale


@dataclass(frozen=True, eq=False)
class Search:
    segmentation: Segmentation
    roi: Roi
    candidates: list[Candidate]
    """Strongest first, and never empty."""
    detector: Detector
    """The one whose looks the candidates hold."""
    bundle_names: tuple[str, ...]


class Searcher:
    def __init__(self, selection: Selection, hardware: Hardware, general: DetectorBundle) -> None:
        self.segmenter = Segmenter(selection.load("roi"), hardware)
        self.detector = Detector(general, hardware)
        self.routes = Routes(selection, self.detector, hardware)

    def search(self, picture: Picture, view: View, routed: bool = True) -> Search:
        segmentation = self.segmenter.segment(picture, view.zoom)
        roi = region_of_interest(picture, segmentation)
        finder, for_parts = self.routes.for_view(view) if routed else (self.detector, [])
        if isinstance(finder, Detector):
            crops = parts_of(roi.box, view.region)
            scale = working_scale(picture, finder.bundle.manifest.long_side, view.zoom)
            candidates = finder.detect(picture, roi, crops, scale)
        else:
            candidates = [finder.judge(picture, c) for c in finder.cropper.crops(picture, view)]
        for specialist in for_parts:
            for crop in specialist.cropper.crops(picture, view):
                candidates = [c for c in candidates if not crop.judged.contains(*c.box.centre)]
                candidates.append(specialist.judge(picture, crop))
        return Search(
            segmentation,
            roi,
            sorted(candidates, key=lambda candidate: -candidate.probability),
            finder if isinstance(finder, Detector) else self.detector,
            tuple(part.bundle.name for part in (self.segmenter, finder, *for_parts)),
        )
