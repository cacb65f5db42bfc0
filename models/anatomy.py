"""The words that labels, networks and results share."""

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
