"""Durable C-STOREs into an empty node and an empty Orthanc. The node analyses meanwhile."""

import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import large_images, resized, saved_study
from benchmarks.speed.memory import imported_megabytes, peak_megabytes
from benchmarks.speed.site import send, warm_node
from benchmarks.speed.table import compared, in_turns, row, seconds_of, spread
from node.configuration.destinations import Peer
from node.demo.pacs import LOOPBACK
from tests.support.servers import Orthanc

TURNS = 5
# The side of a 16-bit image, and how many two-view studies are sent.
SIZES = {"10 MB": (2236, 32), "200 kB": (316, 200)}


def rows(data, folder):
    (source,) = large_images(data, False, 1)
    for name, (side, studies) in SIZES.items():
        view = resized(source, side, side)
        paths = [path for _ in range(studies) for path in saved_study([view] * 2, folder)]
        for senders in (1, 8):
            share, peaks = len(paths) // senders, []
            batches = [paths[start : start + share] for start in range(0, len(paths), share)]
            receivers = [partial(_hairline, folder, peaks), partial(_orthanc, folder)]
            ours, theirs = (
                [len(paths) / seconds for seconds in each]
                for each in in_turns(receivers, [batches] * TURNS)
            )
            work = f"Receiving {name} images from {senders} sender{'s' * (senders > 1)}"
            yield compared(work, "images/s", ours, "Orthanc", theirs)
        libraries = imported_megabytes("node.serving", "node.console.server")
        above = [peak - libraries for peak in peaks]
        yield row("The listener's peak memory meanwhile, above its imports", spread(above, "MB"))


def _hairline(folder, peaks, batches):
    with warm_node(folder) as (node, _):
        seconds = _sending(node.address, batches)
        peaks.append(peak_megabytes(node.process.pid))
    return seconds


def _orthanc(folder, batches):
    sender = Peer(ae_title="PACS", host=LOOPBACK, port=1)
    with tempfile.TemporaryDirectory(dir=folder) as own, Orthanc(Path(own), sender=sender) as peer:
        seconds = _sending(Peer(ae_title="ORTHANC", host=LOOPBACK, port=peer.dicom_port), batches)
        assert len(peer.instances()) == sum(map(len, batches))
    return seconds


def _sending(receiver, batches):
    os.sync()  # Or the receiver would wait for what the last turn left unwritten.
    return seconds_of(send, receiver, *batches)
