"""Combines the views of a study into one conclusion."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from models.anatomy import Region
from pipelines.results import ImageResult, Side, Status, Verdict


class Conclusion(StrEnum):
    POSITIVE = "positive"
    DOUBTFUL = "doubtful"
    INCOMPLETE = "incomplete"
    NEGATIVE = "negative"
    NOT_ANALYSED = "not analysed"


@dataclass(frozen=True)
class Part:
    """One region on one side, over all its views."""

    region: Region | None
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
    views: dict[tuple[Region | None, Side | None], list[Verdict]] = defaultdict(list)
    for result in analysed:
        findings = result.reported_findings
        for side in dict.fromkeys(finding.side for finding in findings) or [result.laterality]:
            views[result.region, side].append(
                _gravest(f.verdict for f in findings if f.side == side)
            )
    parts = [Part(*place, _gravest(verdicts), len(verdicts)) for place, verdicts in views.items()]
    return tuple(sorted(parts, key=lambda part: list(Verdict).index(part.verdict)))


def _gravest(verdicts: Iterable[Verdict]) -> Verdict:
    """Many fractures show on one view only, so a clear view never outweighs one with a finding."""
    return min(verdicts, key=list(Verdict).index, default=Verdict.NEGATIVE)
