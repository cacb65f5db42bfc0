"""`manifest.json`: everything about a bundle but its weights."""

import math
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from models.anatomy import Projection, Region
from models.networks.trunk_names import ClassifierTrunk, DetectorTrunk, SegmenterTrunk

Preprocessing = Literal["local-contrast", "plain", "three-channel"]
CHANNELS = {"local-contrast": 1, "plain": 1, "three-channel": 3}
CropKind = Literal["picture", "bones", "scaphoid", "stem"]
Question = Literal["fractured", "loose", "vancouver"]
CLASSES = {"fractured": ("no", "yes"), "loose": ("no", "yes"), "vancouver": ("none", "A", "B", "C")}


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Thresholds(Record):
    doubtful: float = Field(gt=0, lt=1)
    positive: float = Field(gt=0, lt=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.doubtful > self.positive:
            raise ValueError("doubtful must not be above positive")
        return self


class Calibration(Record):
    """Platt scaling, from the network's logit to a probability."""

    slope: float = Field(gt=0)
    intercept: float

    def probability(self, logit: float) -> float:
        return 0.5 + math.tanh((self.slope * logit + self.intercept) / 2) / 2


class BaseManifest(Record):
    format: Literal[1] = 1
    regions: tuple[Region, ...] = tuple(Region)
    projections: tuple[Projection, ...] = tuple(Projection)
    preprocessing: Preprocessing = "local-contrast"
    long_side: int = Field(ge=64, le=2048)
    training_data: tuple[str, ...] = Field(min_length=1)
    recipes: tuple[dict[str, Any], ...] = ()
    accuracy: dict[str, float] = Field(default_factory=dict)
    sha256: str = ""

    def covers(self, region: Region, projection: Projection) -> bool:
        return region in self.regions and projection in self.projections

    @property
    def views(self) -> set[tuple[Region, Projection]]:
        return set(product(self.regions, self.projections))

    @property
    def is_general(self) -> bool:
        return len(self.views) == len(Region) * len(Projection)

    @model_validator(mode="after")
    def _usual_preprocessing(self) -> Self:
        if self.preprocessing != "local-contrast" and not isinstance(self, ClassifierManifest):
            raise ValueError("only a classifier takes another preprocessing than local-contrast")
        return self


class DetectorManifest(BaseManifest):
    task: Literal["detector"] = "detector"
    trunk: DetectorTrunk = "efficientnetv2-s-short"
    crop_side: int = Field(ge=64, le=1024, multiple_of=16)
    calibration: Calibration
    thresholds: Thresholds


class SegmenterManifest(BaseManifest):
    task: Literal["roi", "scaphoid", "stems"]
    trunk: SegmenterTrunk = "efficientnetv2-b0-short"


class ClassifierManifest(BaseManifest):
    task: Literal["classifier"] = "classifier"
    trunk: ClassifierTrunk
    label: Question
    crop: CropKind
    short_side: int = Field(ge=64, le=2048)
    calibration: Calibration
    """For more than two classes, only its slope counts."""
    thresholds: Thresholds

    @property
    def classes(self) -> tuple[str, ...]:
        return CLASSES[self.label]

    @property
    def channels(self) -> int:
        return CHANNELS[self.preprocessing]


class AoLevel(Record):
    temperature: float = Field(default=1, gt=0)
    threshold: float = Field(ge=0, le=1)


class AoManifest(BaseManifest):
    task: Literal["ao"] = "ao"
    crop_side: int = Field(ge=64, le=1024, multiple_of=32)
    bone: AoLevel
    ray: AoLevel
    phalanx: AoLevel
    segment: AoLevel
    type: AoLevel
    pattern: AoLevel
    growth_plate_threshold: float = Field(gt=0, lt=1)
    cases: dict[str, dict[str, int]]
    """For each level at each site, how many training cases had each answer."""


class ViewManifest(BaseManifest):
    task: Literal["views"] = "views"
    most_strangeness: float
    """A picture further than this from the training pictures is not analysed."""
    usual_strangeness: float
    """Only a picture nearer than this may overrule its header."""


Manifest = AoManifest | ClassifierManifest | DetectorManifest | SegmenterManifest | ViewManifest
MANIFESTS: TypeAdapter[Manifest] = TypeAdapter(Annotated[Manifest, Field(discriminator="task")])
