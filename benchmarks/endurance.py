"""Shows whether a node stays flat: over many studies in a row, and with a large database.

Usage: python -m benchmarks.endurance soak [--studies 5000]
       python -m benchmarks.endurance large [--studies 100000] [--servers]
"""

import re
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import typer

from benchmarks.speed.table import seconds_of
from node.administering.studies import find_studies
from node.configuration.settings import Settings
from node.demo.pacs import StandInPacs
from node.scheduling.sweep import Sweep
from node.storage.store import Store
from tests.support.filling import fill
from tests.support.images import leg_pixels, radiograph
from tests.support.running import NodeProcess
from tests.support.servers import postgresql, wait_for

app = typer.Typer()
BATCH, ANALYSED_EVERY, ROWS = 25, 25, 5


def usage(pid):
    """Resident megabytes, open files and CPU seconds."""
    process = Path(f"/proc/{pid}")
    megabytes = int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1]) >> 10
    ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return megabytes, len(list((process / "fd").iterdir())), sum(map(int, ticks)) / 100


@app.command()
def soak(studies: int = 5000):
    """One in 25 is a real leg; the others are too small to analyse, and get a report of that."""
    leg = cv2.resize(leg_pixels(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    with (
        tempfile.TemporaryDirectory() as folder,
        StandInPacs() as pacs,
        NodeProcess(Path(folder), pacs.peer, quiet_seconds=0, more='results = ["sr"]') as node,
    ):
        node.wait_until_ready()
        pids, per_row = (node.process.pid, node.worker_pid()), studies // ROWS
        for row in range(1, ROWS + 1):
            started, cpu_before = time.monotonic(), sum(usage(pid)[2] for pid in pids)
            for _ in range(per_row // BATCH):
                pacs.received.clear()
                for number in range(BATCH):
                    pacs.send(node.address, [radiograph(None if number % ANALYSED_EVERY else leg)])
                wait_for(lambda: len(pacs.received) == BATCH)
            serving, worker = map(usage, pids)
            print(
                f"after {row * per_row}: "
                f"{1000 * (time.monotonic() - started) / per_row:.0f} ms a study, "
                f"{1000 * (serving[2] + worker[2] - cpu_before) / per_row:.0f} ms of CPU; "
                f"{serving[0]} and {worker[0]} MB; {serving[1]} and {worker[1]} open files",
                flush=True,
            )


@app.command()
def large(studies: int = 100_000, servers: bool = False):
    """A tenth of the studies wait for analysis, and a tenth for a PACS that is down."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        url = running.enter_context(postgresql()).new_database_url() if servers else None
        store = Store.open(Settings(data_dir=folder, database_url=url, peers=[StandInPacs().peer]))
        running.enter_context(closing(store.database))
        fill(store, studies, waiting_share=0.1)
        for name, work in {
            "sweep": Sweep(store, on_delivery_due=lambda _: None).sweep_once,
            "look-up by accession": lambda: find_studies(store, f"A{studies // 2}")[0],
        }.items():
            times = [1000 * seconds_of(work) for _ in range(20)]
            print(f"{name}: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")


if __name__ == "__main__":
    app()
