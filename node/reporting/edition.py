"""Everything that one round of result objects is built from."""

from dataclasses import dataclass, field
from functools import cached_property

from pydicom import Dataset
from pydicom.uid import generate_uid

from pipelines import wording
from pipelines.conclusion import StudyResult, combine
from pipelines.reading.dicom_file import text
from pipelines.results import ImageResult


@dataclass(frozen=True, eq=False)
class View:
    header: Dataset
    result: ImageResult


@dataclass(frozen=True)
class Predecessor:
    version: int
    series_uid: str
    sop_uid: str


@dataclass(frozen=True)
class Edition:
    views: tuple[View, ...]
    """In order of arrival, so that an image keeps its number from one version to the next."""
    version: int = 1
    predecessor: Predecessor | None = None
    ae_title: str = "HAIRLINE"
    capture_series_uid: str = field(default_factory=lambda: generate_uid(None))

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
    def report_description(self) -> str:
        replaces = f", replaces v{self.predecessor.version}" if self.predecessor else ""
        conclusion = wording.CONCLUSIONS[self.study.conclusion]
        return f"Hairline report v{self.version}: {conclusion}{replaces}"

    @property
    def captures_description(self) -> str:
        """Earlier captures stay valid, so a later series holds only what is new."""
        about = wording.CONCLUSIONS[self.study.conclusion]
        if self.predecessor:
            about = f"new images; report replaces v{self.predecessor.version}"
        return f"Hairline heat maps v{self.version}: {about}"

    @cached_property
    def _numbers(self) -> dict[View, int]:
        return {view: number for number, view in enumerate(self.views, start=1)}
