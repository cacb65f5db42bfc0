"""Draws labelled pictures for the view filter."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from models.anatomy import Projection, Region
from models.datasets.shapes import Shapes
from models.geometry import Box, Pixels, Points, Size
from models.networks.views import Subject
from models.picture import Picture, for_display
from models.simulation.implants import with_stem
from models.simulation.strangers import stranger
from models.training.examples import Example
from models.training.views.framing import close_up_frame, framed, restyled, whole_frame

INVERTED_SHARE = 0.07
STEM_FLAGS = {"cast": False, "hardware": True, "hip_stem": True}


@dataclass(frozen=True, eq=False)
class Sample:
    """What is not known is left out, and is not trained on."""

    pixels: Pixels
    subject: Subject
    region: Region | None = None
    projection: Projection | None = None
    flags: dict[str, bool] = field(default_factory=dict)
    log_zoom: float | None = None

    @property
    def picture(self) -> Picture:
        return for_display(self.pixels, Size.of(self.pixels))


@dataclass(frozen=True)
class ViewData:
    limbs: list[Example]
    landmarks: dict[str, Shapes]
    stems: list[Example]
    stem_silhouettes: list[Pixels]
    chests: list[Example]


class SampleSource:
    def __init__(self, data: ViewData) -> None:
        self._data = data
        self._limbs = [example for example in data.limbs if example.label.region in list(Region)]
        counts = Counter(example.label.region for example in self._limbs)
        weights = np.array([_weight(example, counts) for example in self._limbs])
        self._limb_chances = weights / weights.sum()
        self._points: dict[str, list[tuple[Example, Points]]] = defaultdict(list)
        for example in data.limbs:
            for name, points in data.landmarks.get(example.label.path.name, {}).items():
                self._points[name] += [(example, example.from_shares(point[0])) for point in points]
        self._joints = [name for name in self._points if name in list(Region)]
        self._axial = [name for name in self._points if name in list(Subject)]

    def draw(self, rng: Generator) -> Sample:
        data = self._data
        sample = self._choose(
            rng,
            (self.limb, 0.83),
            (self._chest, 0.06 * bool(data.chests)),
            (self._axial_close_up, 0.05 * bool(self._axial)),
            (lambda rng: Sample(restyled(stranger(rng), rng), Subject.NO_RADIOGRAPH), 0.06),
        )
        if sample.subject is Subject.NO_RADIOGRAPH:
            return replace(sample, pixels=-sample.pixels) if rng.random() < 0.3 else sample
        if rng.random() < INVERTED_SHARE:
            return Sample(-sample.pixels, sample.subject, flags={"inverted": True})
        return replace(sample, flags=sample.flags | {"inverted": False})

    def limb(self, rng: Generator) -> Sample:
        can_implant = bool(self._data.stem_silhouettes and self._points.get("hip"))
        return self._choose(
            rng,
            (self._whole, 0.66),
            (self._joint_close_up, 0.27 * bool(self._joints)),
            (self._stem, 0.045 * bool(self._data.stems)),
            (self._simulated_stem, 0.025 * can_implant),
        )

    @staticmethod
    def _choose(rng: Generator, *makers: tuple[Callable[[Generator], Sample], float]) -> Sample:
        shares = np.array([share for _, share in makers])
        return makers[rng.choice(len(makers), p=shares / shares.sum())][0](rng)

    def _whole(self, rng: Generator) -> Sample:
        example = self._limbs[rng.choice(len(self._limbs), p=self._limb_chances)]
        return _limb_sample(example, whole_frame(example, rng), rng)

    def _joint_close_up(self, rng: Generator) -> Sample:
        name, example, frame = self._close_up(self._joints, rng)
        sample = _limb_sample(example, frame, rng)
        # A cast or plate may lie outside the frame, so only their absence is known.
        absent = {flag: False for flag, present in sample.flags.items() if not present}
        return replace(sample, region=Region(name), flags=absent)

    def _axial_close_up(self, rng: Generator) -> Sample:
        name, example, frame = self._close_up(self._axial, rng)
        return Sample(framed(example, frame, rng), Subject(name))

    def _close_up(self, names: list[str], rng: Generator) -> tuple[str, Example, Box]:
        chances = np.sqrt([len(self._points[name]) for name in names])
        name = names[rng.choice(len(names), p=chances / chances.sum())]
        example, point = self._points[name][rng.integers(len(self._points[name]))]
        return name, example, close_up_frame(example, name, point, rng)

    def _stem(self, rng: Generator) -> Sample:
        example = self._data.stems[rng.integers(len(self._data.stems))]
        sample = _limb_sample(example, whole_frame(example, rng), rng)
        return replace(sample, region=Region.HIP, flags=STEM_FLAGS)

    def _simulated_stem(self, rng: Generator) -> Sample:
        pelvis, hip = self._points["hip"][rng.integers(len(self._points["hip"]))]
        silhouettes = self._data.stem_silhouettes
        example = with_stem(pelvis, hip, silhouettes[rng.integers(len(silhouettes))], rng)
        return replace(_limb_sample(example, example.whole, rng), flags=STEM_FLAGS)

    def _chest(self, rng: Generator) -> Sample:
        example = self._data.chests[rng.integers(len(self._data.chests))]
        if rng.random() < 0.25:
            spine = Box.centred(
                *example.whole.centre,
                rng.uniform(0.25, 0.4) * example.whole.width,
                example.whole.height,
            )
            return Sample(framed(example, spine, rng), Subject.SPINE)
        return Sample(
            framed(example, example.whole.grown(-rng.uniform(0, 0.06) * example.whole.width), rng),
            Subject.CHEST,
        )


def _limb_sample(example: Example, frame: Box, rng: Generator) -> Sample:
    label = example.label
    region = Region(label.region) if label.region in list(Region) else None
    flags = {name: label.flags[name] for name in STEM_FLAGS if name in label.flags}
    log_zoom = math.log(example.zoom * example.whole.long_side / frame.long_side)
    return Sample(
        framed(example, frame, rng), Subject.LIMB, region, label.projection, flags, log_zoom
    )


def _weight(example: Example, region_counts: Counter[str | None]) -> float:
    rare_flag = example.label.flags.get("hardware") or example.label.flags.get("cast")
    return (2.5 if rare_flag else 1.0) / math.pow(region_counts[example.label.region], 0.35)
