"""The report's plain sentences: the study's conclusion, then a verdict for each image."""

from collections.abc import Iterator

from highdicom import sr
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from node.reporting import concepts
from node.reporting.edition import Edition, View
from pipelines import wording
from pipelines.results import Status, Verdict

OUTCOMES = {
    Status.ANALYSED: codes.DCM.Succeeded,
    Status.SKIPPED: codes.DCM.NotAttempted,
    Status.FAILED: codes.DCM.Failed,
}


def evaluations(edition: Edition) -> Iterator[sr.ContentItem]:
    yield sentence(codes.DCM.Conclusion, edition.sentences)
    for view in edition.views:
        yield image_sentence(edition, view)
        coded = coded_verdict(view)
        coded.ContentSequence = sr.ContentSequence([image_item(view, "INFERRED FROM")])
        yield coded
    yield from caveats()


def caveats() -> list[sr.ContentItem]:
    return [
        sentence(codes.DCM.Comment, each) for each in (wording.NOT_LOOKED_FOR, wording.DISCLAIMER)
    ]


def image_sentence(edition: Edition, view: View) -> sr.ContentItem:
    result = view.result
    name = ", ".join(filter(None, (edition.name(view), wording.describe_view(result))))
    words = [f"{name}: {wording.describe_image(result)}", *wording.notes_of(result)]
    return sentence(codes.DCM.Comment, " ".join(words))


def coded_verdict(view: View) -> sr.ContentItem:
    if view.result.verdict is Verdict.NEGATIVE:
        return sr.CodeContentItem(concepts.FINDING_ABSENT, concepts.FRACTURE, "CONTAINS")
    return sr.CodeContentItem(
        codes.DCM.SummaryOfDetections, OUTCOMES[view.result.status], "CONTAINS"
    )


def image_item(view: View, relationship: str) -> sr.ContentItem:
    return sr.ImageContentItem(codes.SCT.Source, *view.uids, relationship_type=relationship)


def sentence(name: Code, words: str) -> sr.ContentItem:
    return sr.TextContentItem(name, words.encode("ascii", "replace").decode(), "CONTAINS")
