"""The study's TID 1500 Structured Report.

For viewers, only findings are measurement groups: OHIF draws no box if any group lacks a region.
IHE AI Results wants every verdict as a group.
"""

from collections.abc import Iterable

from highdicom import sr
from highdicom.coding_schemes import CodingSchemeIdentificationItem
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from node.configuration.destinations import Layout, ResultKind
from node.reporting import concepts
from node.reporting.air import verdict_groups
from node.reporting.edition import Edition
from node.reporting.evaluations import evaluations, image_item
from node.reporting.findings import finding_group
from node.reporting.identity import device_uid, reference, stamp
from node.reporting.sop_classes import REPORT_CLASSES
from pipelines.reading.header import MANUFACTURER

REQUEST_ATTRIBUTES = (
    "ReferencedStudySequence",
    "AccessionNumber",
    "PlacerOrderNumberImagingServiceRequest",
    "FillerOrderNumberImagingServiceRequest",
    "RequestedProcedureID",
    "RequestedProcedureDescription",
    "RequestedProcedureCodeSequence",
)


def build_report(edition: Edition, layout: Layout = Layout.VIEWER) -> Dataset:
    kind = sr.ComprehensiveSR if layout is Layout.VIEWER else sr.Comprehensive3DSR
    content = _content(edition, layout)
    report = kind(
        evidence=[reference(view.header) for view in edition.views],
        # highdicom would copy and parse the whole tree again, only to find which images it names.
        content=_root(content.name, [_image_library(edition)]),
        **edition.series(ResultKind.REPORT),
        sop_instance_uid=generate_uid(None),
        instance_number=1,
        manufacturer=MANUFACTURER,
        is_complete=True,
        coding_schemes=[CodingSchemeIdentificationItem(concepts.OWN_SCHEME, "Hairline's classes")],
        requested_procedures=_requests(edition.newest_header) or None,
        previous_versions=_previous_versions(edition, layout),
    )
    report.ContentSequence = content.ContentSequence
    stamp(report, edition)
    return report


def _content(edition: Edition, layout: Layout) -> sr.ContentItem:
    groups = [
        finding_group(edition, view, finding, number)
        for view in edition.views
        for number, finding in enumerate(view.result.reported_findings, start=1)
    ]
    for_viewers = layout is Layout.VIEWER
    groups += [] if for_viewers else verdict_groups(edition)
    verdicts = [_container(concepts.QUALITATIVE_EVALUATIONS, evaluations(edition))] * for_viewers
    device = sr.DeviceObserverIdentifyingAttributes(device_uid(edition.ae_title), name=MANUFACTURER)
    # Under the usual title, OHIF shows a report that has no box as an empty page.
    title = codes.DCM.ImagingMeasurementReport if groups else concepts.TEXT_REPORT
    return _root(
        title,
        [
            *sr.LanguageOfContentItemAndDescendants(sr.templates.DEFAULT_LANGUAGE),
            *sr.ObserverContext(codes.DCM.Device, device),
            sr.CodeContentItem(
                codes.DCM.ProcedureReported, concepts.RADIOGRAPHY, "HAS CONCEPT MOD"
            ),
            _image_library(edition),
            *([_container(codes.DCM.ImagingMeasurements, groups)] if groups else []),
            *verdicts,
        ],
    )


def _image_library(edition: Edition) -> sr.ContentItem:
    images = [image_item(view, "CONTAINS") for view in edition.views]
    return _container(codes.DCM.ImageLibrary, [_container(codes.DCM.ImageLibraryGroup, images)])


def _root(title: Code | sr.CodedConcept, items: Iterable[sr.ContentItem]) -> sr.ContentItem:
    root = sr.ContainerContentItem(title, is_content_continuous=False, template_id="1500")
    root.ContentSequence = sr.ContentSequence(list(items))
    return root


def _container(name: Code, items: Iterable[sr.ContentItem]) -> sr.ContentItem:
    container = sr.ContainerContentItem(
        name, is_content_continuous=False, relationship_type="CONTAINS"
    )
    container.ContentSequence = sr.ContentSequence(list(items))
    return container


def _requests(source: Dataset) -> list[Dataset]:
    requests = []
    for attributes in source.get("RequestAttributesSequence") or ():
        request = Dataset()
        request.StudyInstanceUID = source.StudyInstanceUID
        for keyword in REQUEST_ATTRIBUTES:
            setattr(request, keyword, attributes.get(keyword) or source.get(keyword))
        requests.append(request)
    return requests


def _previous_versions(edition: Edition, layout: Layout) -> list[Dataset] | None:
    if edition.predecessor is None or edition.predecessor.sop_uid is None:
        return None
    previous = reference(edition.newest_header)
    previous.SOPClassUID = REPORT_CLASSES[layout]
    previous.SeriesInstanceUID = edition.predecessor.series_uid
    previous.SOPInstanceUID = edition.predecessor.sop_uid
    return [previous]
