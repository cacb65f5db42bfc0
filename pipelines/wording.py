"""The sentences of the results, so that report, capture and terminal say the same."""

from pipelines.conclusion import Conclusion, Part
from pipelines.results import Finding, ImageResult, Side, Vancouver, Verdict

DISCLAIMER = "Research software, not a cleared medical device."
NOT_LOOKED_FOR = "Not looked for: dislocations, ribs, spine, skull, bone lesions."
INVERTED = "The image came with black and white swapped, and was analysed the right way round."
VERDICTS = {
    Verdict.POSITIVE: "Fracture",
    Verdict.DOUBTFUL: "Possible fracture",
    Verdict.NEGATIVE: "No fracture found",
}
CONCLUSIONS = {Conclusion(verdict): words for verdict, words in VERDICTS.items()} | {
    Conclusion.INCOMPLETE: "Incomplete",
    Conclusion.NOT_ANALYSED: "Not analysed",
}
VANCOUVER_DETAILS = {
    Vancouver.AG: "greater trochanter",
    Vancouver.AL: "lesser trochanter",
    Vancouver.B: "stability undetermined",
    Vancouver.B_OR_C: "stability undetermined",
}


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return f"{min(99, max(1, round(probability * 100)))}%"


def place(region: str | None, side: Side | None) -> str:
    if side in (Side.IMAGE_LEFT, Side.IMAGE_RIGHT):
        return f"{region} ({side})"
    return " ".join(filter(None, (side, region)))


def describe_view(result: ImageResult) -> str:
    flags = {
        "cast": result.cast,
        "hip stem": result.hip_stem,
        "hardware": result.hardware and not result.hip_stem,
    }
    present = [name for name, flag in flags.items() if flag]
    return ", ".join(
        filter(None, (place(result.region, result.laterality), result.projection, *present))
    )


def describe_finding(finding: Finding, result: ImageResult) -> str:
    side = f", {finding.side}" if finding.side != result.laterality else ""
    verdict = f"{VERDICTS[finding.verdict]} {percent(finding.probability)}{side}"
    return ": ".join(filter(None, (verdict, describe_class(finding))))


def label(finding: Finding) -> str:
    """What fits beside a box."""
    vancouver = finding.vancouver and f"Vancouver {finding.vancouver}"
    return " ".join(filter(None, (percent(finding.probability), vancouver or finding.ao)))


def overlay_label(finding: Finding) -> str:
    """An overlay has no legend, so the verdict leads."""
    return f"{VERDICTS[finding.verdict]} {label(finding)}"


def describe_class(finding: Finding) -> str:
    named = f"{finding.ao_words} ({finding.ao})" if finding.ao else None
    return ", ".join(filter(None, (named, describe_vancouver(finding))))


def describe_vancouver(finding: Finding) -> str | None:
    """A radiograph cannot prove that a stem is fixed, so a B is never called B1."""
    if finding.vancouver is None:
        return None
    detail = VANCOUVER_DETAILS.get(finding.vancouver)
    loose = "signs of loosening (B2 or B3)" if finding.loosening else None
    return ", ".join(filter(None, (f"Vancouver {finding.vancouver}", detail, loose)))


def notes_of(result: ImageResult) -> list[str]:
    own = (note for finding in result.reported_findings for note in finding.notes)
    return list(dict.fromkeys((*own, *result.notes)))


def describe_image(result: ImageResult) -> str:
    if result.verdict is None:
        return f"Not analysed: {result.reason}."
    findings = [describe_finding(finding, result) for finding in result.reported_findings]
    return "; ".join(findings or [VERDICTS[result.verdict]]) + "."


def describe_part(part: Part) -> str:
    views = "1 view" if part.views == 1 else f"{part.views} views"
    name = place(" and ".join(part.regions), part.side).capitalize() or "Radiographs"
    return f"{name}: {VERDICTS[part.verdict].lower()} ({views})."
