"""Verdicts as TID 1501 groups, which is how IHE AI Results wants them."""

from collections.abc import Iterator
from typing import cast

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid

from node.reporting.edition import Edition, View
from node.reporting.evaluations import caveats, coded_verdict, image_sentence, sentence
from node.reporting.findings import algorithm_of


def verdict_groups(edition: Edition) -> Iterator[sr.ContentItem]:
    yield _group("Study", None, [sentence(codes.DCM.Conclusion, edition.sentences), *caveats()])
    for view in edition.views:
        items = [coded_verdict(view), image_sentence(edition, view)]
        yield _group(f"Image {edition.number(view)}", view, items)


def _group(label: str, view: View | None, items: list[sr.ContentItem]) -> sr.ContentItem:
    group: Dataset = sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(generate_uid(None), label),
        algorithm_id=algorithm_of(view),
        source_images=[sr.SourceImageForMeasurementGroup(*view.uids)] if view else None,
    )[0]
    group.ContentSequence.extend(items)
    group.ObservationUID = generate_uid(None)
    return cast(sr.ContentItem, group)
