"""Reads a header's free-text body part, to compare it with what the pixels show."""

import re

from models.anatomy import Projection, Region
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
ARM = (
    Region.SHOULDER,
    Region.HUMERUS,
    Region.ELBOW,
    Region.FOREARM,
    Region.WRIST,
    Region.HAND,
    Region.FINGER,
)
LEG = (
    Region.PELVIS,
    Region.HIP,
    Region.FEMUR,
    Region.KNEE,
    Region.LOWER_LEG,
    Region.ANKLE,
    Region.FOOT,
)
MOST_STEPS_APART = 2
SYNONYMS = {
    "CLAVICLE": Region.SHOULDER,
    "SCAPULA": Region.SHOULDER,
    "THUMB": Region.FINGER,
    "TOE": Region.FOOT,
}
PROJECTIONS = dict.fromkeys(("AP", "PA"), Projection.FRONTAL) | dict.fromkeys(
    ("LL", "RL", "LAT", "LATERAL"), Projection.LATERAL
)


def named_region(header: Header) -> Region | None:
    names = {region.upper(): region for region in Region} | SYNONYMS
    return next((region for name, region in names.items() if name in _words(header)), None)


def named_out_of_scope(header: Header) -> str | None:
    if named_region(header):
        return None
    return next(
        (name for name, words in OUT_OF_SCOPE.items() if re.search(words, _words(header))), None
    )


def disagreements(header: Header, view: View) -> list[str]:
    found = []
    claimed = named_region(header)
    if named := named_out_of_scope(header) or (
        claimed and _far_apart(claimed, view.region) and f"the {claimed}"
    ):
        found.append(f"The header names {named}, but the pixels show the {view.region}.")
    projection = PROJECTIONS.get(header.view_position)
    if projection and view.projection not in (projection, Projection.OBLIQUE):
        found.append(f"The header says {projection}, but the view looks {view.projection}.")
    return found


def _words(header: Header) -> str:
    return header.body_part.upper().replace("_", " ")


def _far_apart(one: Region, other: Region) -> bool:
    return not any(
        one in limb
        and other in limb
        and abs(limb.index(one) - limb.index(other)) <= MOST_STEPS_APART
        for limb in (ARM, LEG)
    )
