"""Everything that one round of result objects is built from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydicom import Dataset
from pydicom.uid import generate_uid

from node.configuration.destinations import ResultKind
from pipelines import wording
from pipelines.conclusion import Conclusion, StudyResult, combine
from pipelines.reading.dicom_file import text
from pipelines.results import ImageResult, Status

SERIES = {
    ResultKind.CAPTURE: ("images", 9001),
    ResultKind.REPORT: ("report", 9002),
    ResultKind.PRESENTATION_STATE: ("boxes", 9501),
    ResultKind.SEGMENTATION: ("outlines", 9502),
}


@dataclass(frozen=True, eq=False)
class View:
    header: Dataset
    result: ImageResult

    @property
    def uids(self) -> tuple[str, str]:
        """Of its SOP class and instance."""
        return text(self.header, "SOPClassUID"), text(self.header, "SOPInstanceUID")


@dataclass(frozen=True)
class Predecessor:
    version: int
    series_uid: str | None = None
    sop_uid: str | None = None
    """Of the report, where the destination got one."""


@dataclass(frozen=True)
class Edition:
    views: tuple[View, ...]
    """In order of arrival, so that an image keeps its number from one version to the next."""
    version: int = 1
    predecessor: Predecessor | None = None
    ae_title: str = "HAIRLINE"
    _series_uids: dict[ResultKind, str] = field(default_factory=dict)

    @cached_property
    def study(self) -> StudyResult:
        return combine([view.result for view in self.views])

    @property
    def newest_header(self) -> Dataset:
        return self.views[-1].header

    def number(self, view: View) -> int:
        return self._numbers[view]

    def name(self, view: View) -> str:
        """Names the image the way a viewer lists it."""
        numbers = {
            "series": text(view.header, "SeriesNumber"),
            "instance": text(view.header, "InstanceNumber"),
        }
        known = [
            f"{kind} {number}"
            for kind, number in numbers.items()
            if number.isascii() and number.isdigit()
        ]
        return f"Image {self.number(view)}" + (f" ({', '.join(known)})" if known else "")

    @property
    def remarks(self) -> list[str]:
        is_open = self.study.conclusion in (Conclusion.INCOMPLETE, Conclusion.NOT_ANALYSED)
        replaces = (
            [f"This replaces version {self.predecessor.version}."] if self.predecessor else []
        )
        return ["This is not a negative result."] * is_open + replaces

    @property
    def sentences(self) -> str:
        missed = sum(view.result.status is not Status.ANALYSED for view in self.views)
        return " ".join(
            [
                f"{wording.CONCLUSIONS[self.study.conclusion]}.",
                *self.remarks,
                *map(wording.describe_part, self.study.parts),
                *[f"Images not analysed: {missed} of {len(self.views)}."] * bool(missed),
            ]
        )

    def series(self, kind: ResultKind) -> dict[str, Any]:
        """highdicom's arguments for the series. The verdict leads, as lists cut the rest off."""
        name, first_number = SERIES[kind]
        replaces = f", replaces v{self.predecessor.version}" if self.predecessor else ""
        conclusion = wording.CONCLUSIONS[self.study.conclusion]
        return {
            "series_instance_uid": self._series_uids.setdefault(kind, generate_uid(None)),
            "series_number": first_number + 2 * (self.version - 1),
            "series_description": f"{conclusion}: Hairline {name} v{self.version}{replaces}",
        }

    @cached_property
    def _numbers(self) -> dict[View, int]:
        return {view: number for number, view in enumerate(self.views, start=1)}
