"""The words that labels, networks and results share."""

import math
from enum import StrEnum


class Region(StrEnum):
    SHOULDER = "shoulder"
    HUMERUS = "humerus"
    ELBOW = "elbow"
    FOREARM = "forearm"
    WRIST = "wrist"
    HAND = "hand"
    FINGER = "finger"
    PELVIS = "pelvis"
    HIP = "hip"
    FEMUR = "femur"
    KNEE = "knee"
    LOWER_LEG = "lower leg"
    ANKLE = "ankle"
    FOOT = "foot"


class Projection(StrEnum):
    FRONTAL = "frontal"
    LATERAL = "lateral"
    OBLIQUE = "oblique"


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


def steps_apart(one: Region, other: Region) -> float:
    """How many regions lie along the limb from one to the other; infinite for different limbs."""
    limb = ARM if one in ARM else LEG
    return abs(limb.index(one) - limb.index(other)) if other in limb else math.inf
