"""Converts a network to OpenVINO's graph, once: the user's cache folder keeps the result."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import monai
import torch
from torch import nn
from xxhash import xxh3_128

from models.running.frozen import frozen
from models.running.vino import openvino

CORE = openvino.Core()
MOST_KEPT = 32
PARTS = ("graph.xml", "graph.bin")
SOURCES = sorted(
    path
    for name in ("networks", "running")
    for path in Path(__file__).parents[1].glob(f"{name}/*.py")
)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hairline")


def graph_of(network: nn.Module) -> openvino.Model:
    name = f"{_fingerprint(network)}.zip"
    # A zip file's checksums keep a damaged graph from ever reporting on a patient.
    with suppress(Exception), ZipFile(path := cache_folder() / name) as kept:
        graph = CORE.read_model(*map(kept.read, PARTS))
        with suppress(OSError):
            path.touch()  # Those unused for longest are removed.
        return graph
    graph = _convert(frozen(network))
    with suppress(OSError, RuntimeError):  # Without a cache, each start takes a second longer.
        _keep(graph, cache_folder() / name)
    return graph


def _fingerprint(network: nn.Module) -> str:
    """Of everything that the graph is made from."""
    versions = torch.__version__, monai.__version__, openvino.__version__
    digest = xxh3_128(f"{versions} {network}".encode())
    for path in SOURCES:
        digest.update(path.read_bytes())
    for tensor in network.state_dict().values():
        digest.update(tensor.cpu().contiguous().numpy())
    return digest.hexdigest()


def _convert(network: nn.Module) -> openvino.Model:
    channels = next(each for each in network.modules() if isinstance(each, nn.Conv2d)).in_channels
    example = torch.zeros(1, channels, 96, 96)
    # Tracing is marked as deprecated, but takes a tenth of the time of `torch.export`.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(network, example, check_trace=False)  # type: ignore[no-untyped-call]
        any_size = openvino.PartialShape([-1, channels, -1, -1])
        return openvino.convert_model(traced, example_input=example, input=[any_size])


def _keep(graph: openvino.Model, path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        openvino.save_model(graph, Path(folder, PARTS[0]), compress_to_fp16=False)
        with ZipFile(unfinished := Path(folder, path.name), "w") as kept:
            for part in PARTS:
                kept.write(Path(folder, part), part)
        unfinished.replace(path)
    for old in sorted(path.parent.glob("*.zip"), key=os.path.getmtime)[:-MOST_KEPT]:
        old.unlink()
