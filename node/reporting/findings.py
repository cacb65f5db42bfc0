"""A finding as a TID 1410 measurement group."""

from collections.abc import Iterator
from typing import cast

from highdicom import sr
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from models.ao import parse_code
from node.reporting import concepts
from node.reporting.edition import Edition, View
from node.reporting.identity import VERSION
from pipelines import wording
from pipelines.reading.header import MANUFACTURER
from pipelines.results import Finding


def finding_group(edition: Edition, view: View, finding: Finding, number: int) -> sr.ContentItem:
    source = sr.SourceImageForRegion(*view.uids)
    certainty = sr.Measurement(
        codes.DCM.CertaintyOfFinding,
        int(wording.percent(finding.probability).removesuffix("%")),
        concepts.PERCENT,
    )
    label = f"{wording.VERDICTS[finding.verdict]} {edition.number(view)}.{number}"
    group = sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        tracking_identifier=sr.TrackingIdentifier(generate_uid(None), label),
        referenced_region=sr.ImageRegion("POLYLINE", finding.box.ring, source),
        finding_type=concepts.FRACTURE,
        finding_sites=_sites(view, finding),
        geometric_purpose=concepts.BOUNDED_BY,
        algorithm_id=algorithm_of(view),
        measurements=[certainty],
        qualitative_evaluations=[sr.QualitativeEvaluation(*pair) for pair in _classes(finding)],
    )[0]
    group.ObservationUID = generate_uid(None)
    return cast(sr.ContentItem, group)


def algorithm_of(view: View | None) -> sr.AlgorithmIdentification:
    bundles = list(view.result.bundles) if view else []
    return sr.AlgorithmIdentification(MANUFACTURER, VERSION, parameters=bundles or None)


def _sites(view: View, finding: Finding) -> list[sr.FindingSite] | None:
    if view.result.region is None:
        return None
    side = concepts.SIDES.get(finding.side) if finding.side else None
    return [
        sr.FindingSite(concepts.BONES.get(finding.bone) or concepts.SITES[view.result.region], side)
    ]


def _classes(finding: Finding) -> Iterator[tuple[Code, Code]]:
    """A code has one meaning, so a meaning holds only what its code does."""
    if finding.ao:
        meaning = str(parse_code(finding.ao).words)
        yield concepts.AO_CLASS, Code(finding.ao, concepts.OWN_SCHEME, meaning)
    if pattern := finding.pattern:
        yield concepts.PATTERN, Code(pattern.upper()[:16].strip(), concepts.OWN_SCHEME, pattern)
    if vancouver := finding.vancouver:
        meaning = f"Vancouver {vancouver}"
        yield concepts.VANCOUVER_CLASS, Code(f"V-{vancouver.upper()}", concepts.OWN_SCHEME, meaning)
    if finding.loosening:
        yield concepts.LOOSENING, codes.SCT.Present
