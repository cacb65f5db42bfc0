"""Combines the views of a study into one conclusion."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from models.anatomy import Region, steps_apart
from pipelines.results import ImageResult, Side, Status, Verdict


class Conclusion(StrEnum):
    POSITIVE = "positive"
    DOUBTFUL = "doubtful"
    INCOMPLETE = "incomplete"
    NEGATIVE = "negative"
    NOT_ANALYSED = "not analysed"


@dataclass(frozen=True)
class Part:
    """One region on one side, over all its views.

    Neighbouring regions count as one: two views of a wrist may be taken for wrist and hand.
    """

    regions: tuple[Region, ...]
    side: Side | None
    verdict: Verdict
    views: int


@dataclass(frozen=True)
class StudyResult:
    conclusion: Conclusion
    parts: tuple[Part, ...]


def combine(results: Sequence[ImageResult]) -> StudyResult:
    parts = _parts([result for result in results if result.status is Status.ANALYSED])
    verdict = _gravest(part.verdict for part in parts)
    if verdict is not Verdict.NEGATIVE:
        return StudyResult(Conclusion(verdict), parts)
    if any(result.in_scope and result.status is not Status.ANALYSED for result in results):
        return StudyResult(Conclusion.INCOMPLETE, parts)
    return StudyResult(Conclusion.NEGATIVE if parts else Conclusion.NOT_ANALYSED, parts)


def _parts(analysed: list[ImageResult]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for view in sorted(_single_views(analysed), key=_along_the_body):
        if parts and _adjoins(last := parts[-1], view):
            regions = tuple(dict.fromkeys(last.regions + view.regions))
            parts[-1] = Part(
                regions, last.side, _gravest([last.verdict, view.verdict]), last.views + 1
            )
        else:
            parts.append(view)
    return tuple(sorted(parts, key=lambda part: list(Verdict).index(part.verdict)))


def _single_views(analysed: list[ImageResult]) -> Iterator[Part]:
    for result in analysed:
        findings, regions = result.reported_findings, (result.region,) if result.region else ()
        for side in dict.fromkeys(finding.side for finding in findings) or [result.laterality]:
            yield Part(regions, side, _gravest(f.verdict for f in findings if f.side == side), 1)


def _along_the_body(part: Part) -> tuple[str, list[int]]:
    return part.side or "", [list(Region).index(region) for region in part.regions]


def _adjoins(part: Part, view: Part) -> bool:
    ends = zip(part.regions[-1:], view.regions, strict=False)
    return part.side == view.side and all(steps_apart(*pair) <= 1 for pair in ends)


def _gravest(verdicts: Iterable[Verdict]) -> Verdict:
    """Many fractures show on one view only, so a clear view never outweighs one with a finding."""
    return min(verdicts, key=list(Verdict).index, default=Verdict.NEGATIVE)
