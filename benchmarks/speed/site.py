"""A real `hairline serve` with its worker warm, and DCMTK's storescu to send to it."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from node.demo.pacs import StandInPacs
from tests.support.running import NodeProcess
from tests.support.servers import program, wait_for

# Without it, the sender itself would stall for 40 ms on each object.
NO_DELAY = {"TCP_NODELAY": "1"}


class CountingPacs(StandInPacs):
    """Keeps no pixels."""

    reports = 0

    def store(self, event):
        self.last_received_at = time.perf_counter()
        self.reports += "SR" in event.request.AffectedSOPClassUID.name
        return 0

    def wait_for_reports(self, count):
        """When the last one came. A report follows its pictures."""
        wait_for(lambda: self.reports >= count, seconds=3600)
        return self.last_received_at


@contextmanager
def warm_node(folder, more=""):
    """With no quiet time, so that no work can hide inside it."""
    with (
        tempfile.TemporaryDirectory(dir=folder) as own,
        CountingPacs() as pacs,
        NodeProcess(Path(own), pacs.peer, quiet_seconds=0, more=more) as node,
    ):
        node.wait_until_ready()
        yield node, pacs


def send(receiver, *batches):
    """Each batch of files from a sender of its own, all at once."""
    command = [program("storescu"), "-R", "-aet", "PACS", "-aec", receiver.ae_title]
    address = [receiver.host, str(receiver.port)]
    senders = [subprocess.Popen([*command, *address, *paths], env=NO_DELAY) for paths in batches]
    assert [sender.wait() for sender in senders] == [0] * len(senders)
