from pydicom import Dataset
from pydicom.uid import ComputedRadiographyImageStorage, generate_uid

from node.reporting.edition import Edition, View
from node.reporting.report import build_report
from pipelines.results import ImageResult, Status


def warm_up_reporting() -> None:
    """highdicom loads its tables of the standard on first use; no study should wait for that."""
    header = Dataset()
    header.SOPClassUID = ComputedRadiographyImageStorage
    header.StudyInstanceUID = header.SeriesInstanceUID = header.SOPInstanceUID = generate_uid(None)
    build_report(Edition((View(header, ImageResult(Status.SKIPPED, "no image")),)))
