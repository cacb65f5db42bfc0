"""Runs the node's pipeline on a labelled image, and sets the answer beside the label."""

from models.anatomy import Region
from models.datasets.dataset import LabelledImage
from models.evaluation.case import Case
from models.geometry import Box
from pipelines.analyser import Analyser
from pipelines.results import ImageResult

LARGE_SIDE = 1000
UNKNOWN = "unknown"


def run_case(analyser: Analyser, image: LabelledImage) -> Case:
    return case_of(image, analyser.analyse(image.path, min_probability=0).result)


def case_of(image: LabelledImage, result: ImageResult) -> Case:
    labelled_and_found = {
        "region": (image.region, result.region),
        "projection": (image.projection, result.projection),
        "hardware": (image.flags.get("hardware"), result.hardware),
        "cast": (image.flags.get("cast"), result.cast),
    }
    strata = {
        name: _word(found if label is None else label)
        for name, (label, found) in labelled_and_found.items()
    }
    if image.flags.get("multiscan"):
        strata["projection"] = "several"
    size = result.size
    strata["image size"] = (
        f"{'from' if max(size) >= LARGE_SIDE else 'under'} {LARGE_SIDE} px" if size else UNKNOWN
    )
    agreements = {
        name: label == found
        for name, (label, found) in labelled_and_found.items()
        if label is not None
    }
    if image.region not in list(Region):  # A site's own word for a region cannot be compared.
        agreements.pop("region", None)
    return Case(
        image.path,
        image.group,
        image.fractured,
        tuple(image.boxes),
        result.probability,
        result.reason,
        detections=tuple((finding.box, finding.probability) for finding in result.findings),
        roi=result.roi,
        roi_share=result.roi.area / Box.covering(size).area if result.roi and size else None,
        strata=strata,
        agreements=agreements,
    )


def _word(value: str | bool | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value or UNKNOWN)
