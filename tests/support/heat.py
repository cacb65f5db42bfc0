"""Smooth Grad-CAM++ as it is written down."""

import numpy as np
import torch

from models.networks.inputs import local_contrast
from pipelines.explaining import noisy_copies


def by_the_formula(network, look, copies):
    """One whole pass for each copy, and one feature map at a time."""

    def maps_and_gradients(pixels):
        kept = []
        with network.decoder.blocks[0].register_forward_hook(lambda *call: kept.append(call[2])):
            score = network(torch.from_numpy(pixels)[None, None])[0, 0, *look.peak]
        return kept[0][0].detach().double().numpy(), torch.autograd.grad(score, kept[0])[0][
            0
        ].double().numpy()

    pixels = local_contrast(look.crop)
    maps, _ = maps_and_gradients(pixels)
    gradients = np.array([maps_and_gradients(copy)[1] for copy in noisy_copies(pixels, copies)])
    cam = np.zeros(maps.shape[1:])
    for k, feature_map in enumerate(maps):
        d1, d2, d3 = (np.mean(gradients[:, k] ** power, axis=0) for power in (1, 2, 3))
        weight = sum(
            d2[ij] / (2 * d2[ij] + d3[ij] * feature_map.sum()) * max(d1[ij], 0)
            for ij in zip(*np.nonzero(d2), strict=True)
        )
        cam += weight * feature_map
    return np.maximum(cam, 0)
