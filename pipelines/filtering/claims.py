"""Reads a header's free-text body part, to compare it with what the pixels show."""

import re

from models.anatomy import Projection, Region, steps_apart
from pipelines.filtering.view import View
from pipelines.reading.header import Header

OUT_OF_SCOPE = {
    "the chest": r"CHEST|THORAX|\bRIBS?\b|LUNG|STERNUM|BREAST",
    "the spine": r"SPINE|VERTEBRA|LUMBAR|CERVICAL|SACRUM|COCCYX|^NECK$",
    "the skull": r"SKULL|^HEAD$|CRANI|FACIAL|^FACE$|SINUS|ORBIT|NASAL|^NOSE$",
    "teeth": r"TEETH|TOOTH|DENTAL|JAW|MANDIBLE|MAXILLA|MOUTH",
    "the abdomen": r"ABDOMEN",
}
# Neighbours overlap on a radiograph, so only regions further apart along a limb disagree.
MOST_STEPS_APART = 2
SYNONYMS = {
    "CLAVICLE": Region.SHOULDER,
    "SCAPULA": Region.SHOULDER,
    "THUMB": Region.FINGER,
    "TOE": Region.FOOT,
}
OTHER_LIMB_WORDS = r"EXTREM|LIMB|LEG\b|ARM\b|THIGH|TIB|FIB|PATELLA|CALCAN|HEEL|RADIUS|ULNA|SCAPHOID"
PROJECTIONS = dict.fromkeys(("AP", "PA"), Projection.FRONTAL) | dict.fromkeys(
    ("LL", "RL", "LAT", "LATERAL"), Projection.LATERAL
)


def named_region(header: Header) -> Region | None:
    names = {region.upper(): region for region in Region} | SYNONYMS
    return next((region for name, region in names.items() if name in _words(header)), None)


def names_limb(header: Header) -> bool:
    return bool(named_region(header) or re.search(OTHER_LIMB_WORDS, _words(header)))


def named_out_of_scope(header: Header) -> str | None:
    if names_limb(header):
        return None
    return next(
        (name for name, words in OUT_OF_SCOPE.items() if re.search(words, _words(header))), None
    )


def disagreements(header: Header, view: View) -> list[str]:
    found = []
    claimed = named_region(header)
    if named := named_out_of_scope(header) or (
        claimed and steps_apart(claimed, view.region) > MOST_STEPS_APART and f"the {claimed}"
    ):
        found.append(f"The header names {named}, but the pixels show the {view.region}.")
    projection = PROJECTIONS.get(header.view_position)
    if projection and view.projection not in (projection, Projection.OBLIQUE):
        found.append(f"The header says {projection}, but the view looks {view.projection}.")
    return found


def _words(header: Header) -> str:
    return header.body_part.upper().replace("_", " ")
