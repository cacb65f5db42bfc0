"""The classifying stage: gives each reported finding its classes."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from models.anatomy import Region
from models.ao import Bone
from models.bundles.selection import Selection
from models.hardware import Hardware
from models.picture import Picture
from pipelines.classifying.ao import AoClassifier, Classed
from pipelines.classifying.periprosthetic import Periprosthetic
from pipelines.classifying.vancouver import holding_stem
from pipelines.filtering.view import View
from pipelines.reading.header import Header
from pipelines.results import Finding, Vancouver

ADULT_YEARS = 18
UNDER_AGE = "No AO/OTA type is given: the patient is under 18, and the types are for adults."
GROWING = "No AO/OTA type is given: a growth plate looks open, and the types are for adults."
STEM_UNPLACED = "No Vancouver class is given: the stem's head and trochanters were not found."
BELOW_THE_FEMUR = (Bone.PATELLA, Bone.TIBIA, Bone.FIBULA)


class FindingClassifier:
    def __init__(self, selection: Selection, hardware: Hardware, loosening: bool) -> None:
        self.ao = AoClassifier(selection.load("ao"), hardware)
        self.periprosthetic = Periprosthetic(selection, hardware, loosening)

    def classify(
        self, findings: Sequence[Finding], picture: Picture, view: View, header: Header
    ) -> list[Finding]:
        if not findings:
            return []
        boxes = [picture.from_source.box_forward(finding.box) for finding in findings]
        evidence = [self.ao.logits(picture, box, view.zoom) for box in boxes]
        withheld = None
        if header.age_years is not None and header.age_years < ADULT_YEARS:
            withheld = UNDER_AGE
        elif self.ao.sees_growth_plate(evidence) and not view.hip_stem:
            withheld = GROWING
        stems = self.periprosthetic.stems(picture, view.zoom) if view.hip_stem else []

        classified = []
        for finding, box, logits in zip(findings, boxes, evidence, strict=True):
            classed = self.ao.classify(logits, view.region, finding.bone)
            past_the_knee = classed.known.bone in BELOW_THE_FEMUR and view.region is Region.FEMUR
            if not past_the_knee and (stem := holding_stem(box, stems)):
                vancouver, notes = self.periprosthetic.classify(picture, box, stem)
                may_be_b = vancouver in (Vancouver.B, Vancouver.B_OR_C)
                loose = self.periprosthetic.looks_loose(picture, stem) if may_be_b else None
                finding = replace(finding, vancouver=vancouver, loosening=loose, notes=(*notes,))
                # Beside a stem, Vancouver takes the place of the type.
                classed = self.ao.classify(logits, Region.FEMUR, Bone.FEMUR).down_to("segment")
            elif why := STEM_UNPLACED if view.hip_stem and not stems else withheld:
                if why == STEM_UNPLACED or classed.known.options("type"):
                    finding = replace(finding, notes=(why,))
                classed = classed.down_to("segment")
            classified.append(_with_class(finding, classed))
        return classified


def _with_class(finding: Finding, classed: Classed) -> Finding:
    known = classed.known
    return replace(
        finding, **asdict(known), ao=known.code, ao_words=known.words, confidence=classed.confidence
    )
