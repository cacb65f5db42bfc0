"""Durable C-STOREs into a new node and a new Orthanc, after as many to warm each.

The node analyses meanwhile. Orthanc runs as it is installed, and tuned with TCP_NODELAY=1.
"""

import os
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed.inputs import large_images, resized, saved_study
from benchmarks.speed.memory import imported_megabytes, peak_megabytes
from benchmarks.speed.site import NO_DELAY, send, warm_node
from benchmarks.speed.table import compared, in_turns, row, seconds_of, spread
from node.configuration.destinations import Peer
from node.demo.pacs import LOOPBACK
from tests.support.servers import Orthanc

TURNS = 3
# The side of a 16-bit image, and how many two-view studies are timed.
SIZES = {"10 MB": (2236, 32), "200 kB": (316, 100)}


def rows(data, folder):
    (source,) = large_images(data, False, 1)
    libraries = imported_megabytes("node.serving", "node.console.server")
    for name, (side, studies) in SIZES.items():
        views, peaks = [resized(source, side, side)] * 2, []
        warming, timed = (
            [path for _ in range(studies) for path in saved_study(views, folder)] for _ in range(2)
        )
        receivers = [partial(_hairline, peaks), partial(_orthanc, {}), partial(_orthanc, NO_DELAY)]
        for senders in (1, 8):
            rate = partial(_images_a_second, folder, warming, timed, senders)
            ours, *theirs = in_turns([partial(rate, each) for each in receivers], range(TURNS))
            work = f"Receiving {name} images from {senders} sender{'s' * (senders > 1)}"
            for peer, figures in zip(("Orthanc", "Tuned Orthanc"), theirs, strict=True):
                yield compared(work, "images/s", ours, peer, figures)
        above = spread([max(peaks) - libraries], "MB")
        yield row("The listener's peak memory meanwhile, above its imports", above)


def _images_a_second(folder, warming, timed, senders, receiver, _):
    share = len(timed) // senders
    batches = [timed[start : start + share] for start in range(0, len(timed), share)]
    with receiver(folder) as address:
        os.sync()  # Or it would wait for what the last turn left unwritten.
        send(address, *(warming[start::8] for start in range(8)))
        return len(timed) / seconds_of(send, address, *batches)


@contextmanager
def _hairline(peaks, folder):
    with warm_node(folder) as (node, _):
        yield node.address
        peaks.append(peak_megabytes(node.process.pid))


@contextmanager
def _orthanc(environment, folder):
    sender = Peer(ae_title="PACS", host=LOOPBACK, port=1)
    with ExitStack() as running:
        own = Path(running.enter_context(tempfile.TemporaryDirectory(dir=folder)))
        with patch.dict(os.environ, environment):
            orthanc = running.enter_context(Orthanc(own, sender=sender))
        yield Peer(ae_title="ORTHANC", host=LOOPBACK, port=orthanc.dicom_port)
