import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from models.bundles.bundle import SHIPPED, load_bundle
from models.hardware import FULL_PRECISION_CPU, best_hardware
from models.networks.classifier import ClassifierNetwork
from models.networks.inputs import as_batch
from models.running import graphs
from models.running.runner import Runner


def noise(count, *shape):
    return list(np.random.default_rng(0).normal(0, 0.3, (count, *shape)).astype(np.float32))


def assert_runs_as_written(network, images):
    with torch.no_grad():
        plain = network.eval()(as_batch(images).contiguous())
    fast = Runner(network, FULL_PRECISION_CPU)(images)
    torch.testing.assert_close(fast, plain, atol=1e-3 * float(plain.abs().max()), rtol=1e-3)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "hairline"


@pytest.fixture
def tiny():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Conv2d(1, 64, 3), torch.nn.BatchNorm2d(64))


@pytest.mark.parametrize("folder", sorted(SHIPPED.iterdir()), ids=lambda folder: folder.name)
def test_each_shipped_network_computes_what_it_does_in_torch(folder):
    for images in (noise(2, 128, 192), noise(7, 320, 256)):
        assert_runs_as_written(load_bundle(folder).network, images)


@pytest.mark.parametrize("trunk", ["resnet50", "densenet121", "inception-v3"])
def test_so_does_each_published_trunk(cache, trunk):
    torch.manual_seed(0)
    assert_runs_as_written(ClassifierNetwork(trunk, 3, 2), noise(2, 150, 111, 3))


def test_a_network_is_converted_once(cache, tiny, monkeypatch):
    assert_runs_as_written(tiny, noise(1, 8, 8))
    monkeypatch.setattr(graphs, "_convert", lambda _: pytest.fail("converted again"))
    assert_runs_as_written(tiny, noise(1, 8, 8))


def test_other_weights_never_get_a_cached_graph(cache, tiny, monkeypatch):
    monkeypatch.setattr(graphs, "MOST_KEPT", 2)
    for _ in range(3):
        tiny[1].running_mean += 1
        assert_runs_as_written(tiny, noise(1, 8, 8))
    assert len(list(cache.iterdir())) == 2


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda kept: kept[:-900], lambda kept: kept[:-900] + bytes(400) + kept[-500:]],
    ids=["empty", "cut off", "weights zeroed"],
)
def test_a_damaged_graph_is_made_again(cache, tiny, damage):
    assert_runs_as_written(tiny, noise(1, 8, 8))
    (path,) = cache.iterdir()
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert_runs_as_written(tiny, noise(1, 8, 8))
    assert path.read_bytes() != damaged


def test_it_runs_where_no_cache_can_be_written(cache, tiny):
    cache.write_text("a file in the folder's place")
    assert_runs_as_written(tiny, noise(1, 8, 8))


def test_openvino_has_no_telemetry_to_send_with(tmp_path):
    code = (
        "import models.running.vino, openvino.tools.ovc.telemetry_utils as used;"
        "print(used.tm.__name__)"
    )
    environment = os.environ | {"HOME": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == "openvino.tools.ovc.telemetry_stub"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("capability", "native", "dtype"),
    [
        ("AVX512", True, torch.bfloat16),
        ("AVX512", False, torch.float32),
        ("AVX2", True, torch.float32),
    ],
)
def test_bfloat16_is_used_only_where_it_is_native(monkeypatch, capability, native, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert best_hardware().dtype == dtype


def test_threads_that_share_a_network_each_get_their_own_answer(cache, tiny):
    runner, batches = Runner(tiny, FULL_PRECISION_CPU), [[each] for each in noise(300, 8, 8)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(runner, batches))
    assert all(map(torch.equal, together, map(runner, batches)))
    assert not torch.equal(together[0], together[1])
