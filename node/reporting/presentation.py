"""A Grayscale Softcopy Presentation State: boxes and labels on the untouched original."""

from copy import deepcopy

from highdicom import pr
from highdicom.color import CIELabColor
from pydicom import Dataset
from pydicom.uid import generate_uid

from node.configuration.destinations import ResultKind
from node.reporting.edition import Edition, View
from node.reporting.identity import image_reference, stamp
from pipelines import wording
from pipelines.reading.dicom_file import text
from pipelines.reading.grey_levels import is_negative
from pipelines.reading.header import MANUFACTURER
from pipelines.results import Finding, Verdict

COLOURS = {Verdict.POSITIVE: CIELabColor(92, -12, 81), Verdict.DOUBTFUL: CIELabColor(81, -21, -29)}
WINDOW = ("WindowCenter", "WindowWidth")


def can_present(header: Dataset) -> bool:
    return text(header, "PhotometricInterpretation").startswith("MONOCHROME")


def build_presentation_state(edition: Edition, view: View) -> Dataset:
    source, findings = image_reference(view), view.result.reported_findings
    layers = {
        verdict: pr.GraphicLayer(verdict.upper(), order, wording.VERDICTS[verdict], colour)
        for order, (verdict, colour) in enumerate(COLOURS.items(), start=1)
        if any(finding.verdict is verdict for finding in findings)
    }
    state = pr.GrayscaleSoftcopyPresentationState(
        referenced_images=[source],
        **edition.series(ResultKind.PRESENTATION_STATE),
        sop_instance_uid=generate_uid(None),
        instance_number=edition.number(view),
        manufacturer=MANUFACTURER,
        manufacturer_model_name=MANUFACTURER,
        software_versions="",
        device_serial_number=edition.ae_title,
        content_label="HAIRLINE",
        content_description=wording.DISCLAIMER,
        graphic_layers=list(layers.values()),
        graphic_annotations=[_annotation(source, layers[f.verdict], f) for f in findings],
    )
    stamp(state, edition)
    state.Laterality = None  # It belongs to the series, which may hold both sides.
    _copy_grey_levels(state, view.header)
    return state


def _annotation(source: Dataset, layer: pr.GraphicLayer, finding: Finding) -> pr.GraphicAnnotation:
    box, label = finding.box, wording.overlay_label(finding)
    return pr.GraphicAnnotation(
        [source],
        layer,
        graphic_objects=[pr.GraphicObject("POLYLINE", box.ring, "PIXEL")],
        text_objects=[
            pr.TextObject(label, "PIXEL", anchor_point=(box.x1, box.y0), anchor_point_visible=False)
        ],
    )


def _copy_grey_levels(state: Dataset, header: Dataset) -> None:
    """A viewer ignores the image's own, so the state must repeat them, and its polarity too."""
    state.PresentationLUTShape = "INVERSE" if is_negative(header) else "IDENTITY"
    if header.get("ModalityLUTSequence"):
        state.ModalityLUTSequence = deepcopy(header.ModalityLUTSequence)
    elif header.get("RescaleSlope"):
        state.RescaleSlope = header.RescaleSlope
        state.RescaleIntercept = header.get("RescaleIntercept") or 0
        state.RescaleType = text(header, "RescaleType") or "US"
    levels = Dataset()
    if tables := header.get("VOILUTSequence"):
        levels.VOILUTSequence = [deepcopy(tables[0])]
    elif all(text(header, keyword) for keyword in WINDOW):
        for keyword in (*WINDOW, "VOILUTFunction"):
            if first := text(header, keyword).split("\\")[0]:
                setattr(levels, keyword, first)
    if levels:
        state.SoftcopyVOILUTSequence = [levels]
