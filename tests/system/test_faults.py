"""Real processes, broken on purpose."""

import re
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks import chaos
from node.demo.pacs import LOOPBACK, StandInPacs
from tests.support.images import radiograph
from tests.support.reports import of_modality, words
from tests.support.running import NodeProcess, hairline
from tests.support.servers import wait_for


@pytest.mark.parametrize(
    ("servers", "faults"), [(False, 3), (True, 6)], ids=["embedded", "servers"]
)
def test_a_short_chaos_run_loses_duplicates_and_mixes_up_nothing(
    request, tmp_path, servers, faults
):
    with ExitStack() as running:
        site = chaos.Site(
            tmp_path, running, 3, request.getfixturevalue("postgresql") if servers else None
        )
        counts, injected = chaos.run(site, studies=24, faults=faults, seed=1, pause=(0.2, 3))
    assert counts == {"lost": 0, "duplicated": 0, "misattributed": 0}
    assert len(injected) == faults

    # The count must be able to fail.
    batches = [[radiograph()]]
    source = batches[0][0]
    for pacs in site.pacses:
        pacs.received.clear()
    for number in range(2):
        wrong = radiograph(
            like=source, PatientID="OTHER", Modality="OT", SOPInstanceUID=f"1.{number}"
        )
        wrong.SourceImageSequence = [radiograph(ReferencedSOPInstanceUID=source.SOPInstanceUID)]
        site.pacses[0].received.append(wrong)
    assert chaos.count_wrongs(site, batches) == {"lost": 1, "duplicated": 1, "misattributed": 2}


def test_images_that_crash_and_hang_a_worker_are_reported_and_hold_up_no_other(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "poison"))
    first = radiograph(ImageComments="CRASHES")
    others = [radiograph(like=first, ImageComments="HANGS"), radiograph(PatientID="HARMLESS")]
    with (
        StandInPacs() as pacs,
        NodeProcess(tmp_path, pacs.peer, more="[limits]\njob_seconds = 3") as node,
    ):
        pacs.send(node.address, [first, *others])
        wait_for(lambda: len(of_modality(pacs.received, "SR")) == 2, seconds=240)
    reports = {report.PatientID: words(report) for report in of_modality(pacs.received, "SR")}
    assert "too small" in reports["HARMLESS"]
    assert reports[first.PatientID].count("Not analysed: the analysis crashed or hung") == 2
    assert "it hung for longer than limits.job_seconds" in node.log


def test_a_frozen_worker_is_replaced_and_a_second_node_is_refused(tmp_path):
    with (
        StandInPacs() as pacs,
        NodeProcess(tmp_path, pacs.peer, more="[limits]\njob_seconds = 3") as node,
    ):
        second = hairline("serve", "--config", node.config)
        assert second.returncode == 2
        assert "another 'hairline serve' is using" in second.stderr

        node.wait_until_ready()
        pacs.send(node.address, [radiograph()])
        wait_for(lambda: len(pacs.received) == 2)
        node.signal_worker(signal.SIGSTOP)
        pacs.send(node.address, [radiograph()])
        wait_for(lambda: len(pacs.received) == 4)
        open_to_others = [
            p
            for p in (tmp_path / "data").rglob("*")
            if p.suffix != ".msg" and p.stat().st_mode & 0o077
        ]
        assert open_to_others == []


def test_a_database_that_is_down_while_the_worker_starts_ends_nothing(tmp_path, postgresql):
    with (
        StandInPacs() as pacs,
        NodeProcess(tmp_path, pacs.peer, database_url=postgresql.new_database_url()) as node,
    ):
        postgresql.__exit__()
        try:
            wait_for(lambda: "Worker ready" in node.log or node.process.poll() is not None)
        finally:
            postgresql.__enter__()
        pacs.send(node.address, [radiograph()])
        wait_for(lambda: len(pacs.received) == 2)


def test_one_dead_peer_delays_no_other(tmp_path):
    with StandInPacs() as pacs, socket.create_server((LOOPBACK, 0)) as mute:
        dead = f'[[peers]]\nae_title = "DEAD"\nhost = "{LOOPBACK}"\nport = {mute.getsockname()[1]}'
        with NodeProcess(tmp_path, pacs.peer, more=f'send_to = ["DEAD", "PACS"]\n{dead}') as node:
            pacs.send(node.address, [radiograph() for _ in range(20)])
            # One after the other, the mute peer's 40 tries would take 400 s.
            wait_for(lambda: len(pacs.received) == 40)


def test_each_gpu_gets_a_worker_and_a_broken_one_ends_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "poison"))
    monkeypatch.setenv("PRETENDED_GPUS", "4")
    monkeypatch.setenv("BROKEN_GPU", "2")
    with StandInPacs() as pacs, NodeProcess(tmp_path, pacs.peer) as node:
        node.wait_until_ready(workers=3)
        wait_for(lambda: "starting another" in node.log)
        pacs.send(node.address, [radiograph() for _ in range(9)])
        wait_for(lambda: len(of_modality(pacs.received, "SR")) == 9)
    assert sorted(re.findall(r"Worker ready.*gpu=(\d)", node.log)) == ["0", "1", "3"]
