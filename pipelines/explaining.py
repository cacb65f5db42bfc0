"""Smooth Grad-CAM++ (Omeiza et al., 2019), with the mean of g² as alpha's numerator."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from models.geometry import Box, Geometry, Pixels, Size
from models.networks.detector import DetectorNetwork
from models.networks.runner import Runner
from models.picture import Picture
from pipelines.detecting.detector import Candidate, Look

COPIES = 16
SIGMA = 0.1
SEED = 0
RIM = 2


def noisy_copies(pixels: Pixels) -> Pixels:
    """Seeded, so that a rerun gives the same picture."""
    noise = np.random.default_rng(SEED).standard_normal((COPIES, *pixels.shape), np.float32)
    return pixels + np.float32(SIGMA) * noise


def smooth_grad_cam(runner: Runner[DetectorNetwork], look: Look) -> Pixels:
    """The map for the look's peak, over the whole crop. Nothing masks it to the box."""
    # One batch through the trunk; only the two layers after it need gradients.
    with torch.no_grad():
        evidence = runner.network.to_evidence(
            runner.batch([look.pixels, *noisy_copies(look.pixels)])
        )
    noisy = evidence[1:].requires_grad_()
    with torch.enable_grad():
        scores = runner.network.from_evidence(noisy)[:, 0, look.peak[0], look.peak[1]]
        (gradients,) = torch.autograd.grad(scores.sum(), noisy)
    return _weighted_sum(evidence[0].float(), gradients.float()).cpu().numpy()


def _weighted_sum(maps: Tensor, gradients: Tensor) -> Tensor:
    first, second, third = (gradients.pow(power).mean(dim=0) for power in (1, 2, 3))
    denominator = 2 * second + third * maps.sum((1, 2), keepdim=True)
    alpha = torch.where(denominator == 0, 0, second / denominator)
    weights = (alpha * first.relu()).sum((1, 2), keepdim=True)
    return (weights * maps).sum(dim=0).relu()


def heat_map(
    runner: Runner[DetectorNetwork], picture: Picture, candidates: Sequence[Candidate]
) -> Pixels:
    """On the picture's grid. Each finding's map spans 0 to 1."""
    heat = np.zeros_like(picture.pixels)
    whole = Box.covering(Size.of(heat))
    for candidate in candidates:
        look = max(candidate.looks, key=lambda each: each.logit)
        cam = smooth_grad_cam(runner, look)
        # The crop's usual level, and its rim, where padding leaks in, would show as a square.
        cam = np.pad(np.maximum(cam - np.median(cam), 0)[RIM:-RIM, RIM:-RIM], RIM)
        crop = Box.covering(look.geometry.size)
        seen = look.geometry.box_back(crop).within(whole).whole_pixels()
        if cam.max() > 0 and seen.area:
            from_cam = look.geometry.then(Geometry.resizing(crop, Size.of(cam))).inverted(
                Size.of(heat)
            )
            part = heat[seen.slices]
            placed = from_cam.then(Geometry.resizing(seen, Size.of(part))).warp(
                cam / cam.max(), cv2.BORDER_CONSTANT
            )
            np.maximum(part, placed, out=part)
    return heat / max(1.0, float(heat.max()))
