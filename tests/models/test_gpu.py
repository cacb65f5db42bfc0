"""The GPU's code. Without a GPU, it runs on torch's CPU device."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from models.bundles.selection import Selection
from models.geometry import Geometry, Size
from models.hardware import FULL_PRECISION_CPU, Hardware
from models.networks.inputs import as_batch, local_contrast
from models.running.frozen import WithEvidence
from models.running.gpu import OnGpu
from models.running.runner import Runner
from pipelines.reading.reader import read
from tests.support.images import LEG
from tests.support.servers import wait_for

HALF = Hardware(torch.device("cuda" if torch.cuda.is_available() else "cpu"), torch.float16)


class Doubling(torch.nn.Module):
    """`on_batch` is a function, so that copies share it."""

    def __init__(self, on_batch):
        super().__init__()
        self.on_batch = on_batch

    def forward(self, images):
        self.on_batch(images)
        return (2 * images,)


def numbered(*numbers, side=2):
    return torch.tensor(numbers, dtype=torch.float32).view(-1, 1, 1, 1).expand(-1, 1, side, side)


@pytest.mark.parametrize("role", ["detector", "ao"])
def test_half_precision_with_contrast_on_the_device_gives_the_cpus_answer(role):
    picture, network = read(LEG).picture(), Selection().load(role).network
    crops = [Geometry.looking_at(picture.field.centre, 0.6, Size(96, 128)).warp(picture.pixels)]
    expected = Runner(network, FULL_PRECISION_CPU).on_crops(crops)
    found, *_ = OnGpu(WithEvidence(network), HALF)(as_batch(crops), local_contrast)
    torch.testing.assert_close(found, expected, atol=0.05, rtol=0.01)


def test_threads_share_a_batch_and_each_gets_its_own_answer():
    sizes, go_on = [], threading.Event()
    engine = OnGpu(Doubling(lambda images: (sizes.append(len(images)), go_on.wait(60))), HALF)
    asked = [numbered(1), numbered(2, 3), numbered(4), numbered(5, side=3), numbered(6, 7, 8)]
    with ThreadPoolExecutor(len(asked)) as threads:
        first = threads.submit(engine, asked[0])
        wait_for(lambda: sizes)
        others = [threads.submit(engine, batch) for batch in asked[1:]]
        wait_for(lambda: len(engine._batcher._waiting) == len(others))
        go_on.set()
    assert sorted(sizes) == [1, 1, 6]
    for batch, future in zip(asked, [first, *others], strict=True):
        assert torch.equal(future.result()[0], 2 * batch)


@pytest.mark.parametrize(("room", "on_device", "on_cpu"), [(2, [2, 1, 2], []), (0, [], [1] * 5)])
def test_what_does_not_fit_is_halved_and_at_last_left_to_the_cpu(room, on_device, on_cpu):
    ran = {torch.float16: [], torch.float32: []}

    def fit(images):
        if images.dtype == torch.float16 and len(images) > room:
            raise torch.OutOfMemoryError
        ran[images.dtype].append(len(images))

    batch = numbered(1, 2, 3, 4, 5)
    assert torch.equal(OnGpu(Doubling(fit), HALF)(batch)[0], 2 * batch)
    assert list(ran.values()) == [on_device, on_cpu]


def test_a_failed_batch_raises_and_the_next_one_runs():
    engine = OnGpu(Doubling(lambda images: 1 / (len(images) - 1)), HALF)
    with pytest.raises(ZeroDivisionError):
        engine(numbered(1))
    assert torch.equal(engine(numbered(1, 2))[0], numbered(2, 4))
