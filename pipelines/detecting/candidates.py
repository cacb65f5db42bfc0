"""A possible fracture, before thresholds are applied. Boxes are in the picture's pixels."""

from dataclasses import dataclass

from models.geometry import Box, Geometry, Pixels, Size


@dataclass(frozen=True, eq=False)
class Look:
    geometry: Geometry
    crop: Pixels
    peak: tuple[int, int]
    """The output cell, as (row, column), whose logit is this look's score."""
    logit: float
    box: Box
    inside: Pixels
    """For each output cell, the probability that it lies inside a fracture's outline."""


@dataclass(frozen=True, eq=False)
class Heat:
    cam: Pixels
    to_crop: Geometry
    """From the picture to the crop that `cam` covers."""

    @property
    def from_picture(self) -> Geometry:
        crop = Box.covering(self.to_crop.size)
        return self.to_crop.then(Geometry.resizing(crop, Size.of(self.cam)))


@dataclass(frozen=True, eq=False)
class Candidate:
    box: Box
    logit: float
    looks: tuple[Look, ...] = ()
    probability: float = 0
    heat: Heat | None = None
    """A classifier's, which needed it for the box."""
    bone: str | None = None

    @property
    def strongest_look(self) -> Look:
        return max(self.looks, key=lambda look: look.logit)
