"""`manifest.json`: everything about a bundle but its weights."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from models.anatomy import Region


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
    preprocessing: Literal["local-contrast"] = "local-contrast"
    long_side: int = Field(ge=64, le=2048)
    training_data: tuple[str, ...] = Field(min_length=1)
    recipes: tuple[dict[str, Any], ...] = ()
    accuracy: dict[str, float] = Field(default_factory=dict)
    sha256: str = ""


class DetectorManifest(BaseManifest):
    task: Literal["detector"] = "detector"
    crop_side: int = Field(ge=64, le=1024, multiple_of=16)
    calibration: Calibration
    thresholds: Thresholds


class RoiManifest(BaseManifest):
    task: Literal["roi"] = "roi"


class ViewManifest(BaseManifest):
    task: Literal["views"] = "views"
    most_strangeness: float
    """A picture further than this from the training pictures is not analysed."""
    usual_strangeness: float
    """Only a picture nearer than this may overrule its header."""


Manifest = DetectorManifest | RoiManifest | ViewManifest
MANIFESTS: TypeAdapter[Manifest] = TypeAdapter(Annotated[Manifest, Field(discriminator="task")])
