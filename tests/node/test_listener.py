import errno
import gc
import os
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
from pydicom import dcmread, uid
from sqlalchemy import select

from node.configuration.destinations import Peer
from node.configuration.settings import Settings
from node.delivering.problems import PeerError, RefusedError
from node.delivering.sending import UNCOMPRESSED, associate, echo, send
from node.receiving import inflow, visits
from node.receiving import listener as listening
from node.storage.directory import Directory
from node.storage.queues import due_studies, release_report
from node.storage.tables import Image, Transfer
from pipelines.reading import dicom_file
from tests.support.images import LEG, radiograph
from tests.support.listening import running
from tests.support.servers import wait_for


@pytest.fixture
def node(settings):
    return settings.listener.as_peer()


@pytest.fixture
def store(settings):
    with running(settings) as store:
        yield store


def images(store):
    with store.database.reading() as session:
        return list(session.scalars(select(Image).order_by(Image.id)))


def test_only_listed_peers_that_call_our_title_get_in(store, node):
    echo("PACS", node)
    for calling, called in (("STRANGER", "HAIRLINE"), ("PACS", "OTHER")):
        with pytest.raises(PeerError, match="rejected"):
            echo(calling, node.model_copy(update={"ae_title": called}))


@pytest.mark.parametrize(
    "peers", [(), (Peer(ae_title="PACS", host="127.0.0.2", port=1),)], ids=["none", "elsewhere"]
)
def test_nobody_gets_in_without_a_peer_at_that_address(settings, node, peers):
    with (
        running(Settings(**dict(settings) | {"peers": peers})),
        pytest.raises(PeerError, match="rejected"),
    ):
        echo("PACS", node)


def test_a_peer_may_send_from_a_further_address(settings, node, pacs):
    peer = Peer(ae_title="PACS", host="127.0.0.2", port=1, also_sends_from=["localhost"])
    with running(Settings(**dict(settings) | {"peers": (peer,)})) as store:
        pacs.send(node, [radiograph()])
        assert len(images(store)) == 1


def test_success_follows_the_synced_private_file_and_its_row(store, node, pacs, monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda file: (synced.append(os.fstat(file).st_ino), fsync(file))
    )
    sent = dcmread(LEG)
    pacs.send(node, [sent])
    path = store.spool.path(images(store)[0].file)
    assert synced[-2:] == [path.stat().st_ino, path.parent.stat().st_ino]
    assert dcmread(path).PixelData == sent.PixelData
    assert path.stat().st_mode & 0o077 == 0


def test_a_full_disk_is_never_success(store, node, pacs, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RefusedError, match="0xA700"):
        pacs.send(node, [radiograph()])
    assert images(store) == list(store.settings.data_dir.rglob("*.dcm")) == []


def test_an_object_without_a_study_is_refused(store, node, pacs):
    with pytest.raises(RefusedError, match="0xC000"):
        pacs.send(node, [radiograph(StudyInstanceUID=None)])


def test_an_object_past_the_limit_is_cut_off(store, node, pacs, monkeypatch):
    monkeypatch.setattr(visits, "MAX_FILE_BYTES", 2_000_000)
    with pytest.raises(PeerError):
        pacs.send(node, [radiograph(np.zeros((3000, 3000), np.uint8))])
    pacs.send(node, [radiograph(np.zeros((1200, 1200), np.uint8)) for _ in range(2)])
    assert len(images(store)) == 2


def test_a_sender_that_offers_a_choice_is_never_asked_for_loss(store, node):
    offer = (
        uid.DigitalXRayImageStorageForPresentation,
        [uid.JPEGBaseline8Bit, uid.JPEG2000, uid.JPEGLosslessSV1],
    )
    with associate("PACS", node, [offer]) as association:
        assert association.accepted_contexts[0].transfer_syntax == [uid.JPEGLosslessSV1]


def test_an_open_association_holds_back_the_report(store, node):
    def is_due():
        with store.database.writing() as session:
            session.get_one(Image, 1).due_at = None
            release_report(session, 1)
            return session.scalar(due_studies())

    image = radiograph()
    with associate("PACS", node, [(image.SOPClassUID, UNCOMPRESSED)]) as association:
        send(association, image)
        assert not is_due()
    wait_for(is_due, seconds=10)


def test_a_study_that_breaks_off_inside_an_image_waits_for_the_retry(
    store, node, pacs, monkeypatch
):
    monkeypatch.setattr(visits, "MAX_FILE_BYTES", 2_000_000)
    first = radiograph()
    with pytest.raises(PeerError):
        pacs.send(node, [first, radiograph(np.zeros((3000, 3000), np.uint8), like=first)])

    def seconds_held():
        with store.database.reading() as session:
            return session.scalars(select(Transfer.expires_at)).one() - time.time()

    wait_for(lambda: seconds_held() <= listening.RETRY_SECONDS, seconds=10)
    assert seconds_held() > 0


def test_silent_and_stalled_connections_block_nobody(store, node, pacs):
    with ExitStack() as held:
        for number in range(300):
            connection = held.enter_context(socket.create_connection((node.host, node.port)))
            if number % 100 == 0:
                connection.sendall(b"\x01\0\0\0\1\0half a request")
        pacs.send(node, [radiograph()])
    assert len(images(store)) == 1


def test_a_pdu_past_the_limit_is_refused_before_it_is_read(store, node):
    with socket.create_connection((node.host, node.port), timeout=5) as connection:
        connection.sendall(b"\x01\0\xff\xff\xff\xff")
        assert connection.recv(1) == b""


def test_past_the_limit_a_caller_waits_unless_an_association_is_idle(settings, node, monkeypatch):
    offer = [(uid.ComputedRadiographyImageStorage, UNCOMPRESSED)]
    limited = Settings(**dict(settings) | {"limits": {"associations": 1}})
    with running(limited), associate("PACS", node, offer) as idle:
        with pytest.raises(PeerError, match="rejected"):
            echo("PACS", node)
        monkeypatch.setattr(visits, "IDLE_SECONDS", 0)
        echo("PACS", node)
        wait_for(lambda: idle.is_aborted, seconds=10)


def test_32_senders_at_once_are_all_served(store, node):
    everyone_is_in = threading.Barrier(32, timeout=60)

    def send_one(image):
        with associate("PACS", node, [(image.SOPClassUID, UNCOMPRESSED)]) as association:
            everyone_is_in.wait()
            send(association, image)

    with ThreadPoolExecutor(32) as senders:
        list(senders.map(send_one, [radiograph() for _ in range(32)]))
    assert len(images(store)) == 32


def test_below_the_watermark_the_answer_is_out_of_resources(settings, node, pacs):
    with running(Settings(**dict(settings) | {"storage": {"least_free_gib": 1e9}})) as store:
        with pytest.raises(RefusedError, match="0xA700"):
            pacs.send(node, [radiograph()])
        assert images(store) == []


def test_images_past_the_limit_of_a_study_are_refused_for_good(settings, node, pacs):
    first = radiograph()
    with running(Settings(**dict(settings) | {"limits": {"images_per_study": 2}})) as store:
        with pytest.raises(RefusedError, match="0xC001"):
            pacs.send(node, [first, radiograph(like=first), radiograph(like=first)])
        pacs.send(node, [first, radiograph()])
        assert len(images(store)) == len(list(store.spool.names())) == 3


@pytest.mark.parametrize("odd", ["../../etc/passwd", "1.2/3", "..", "CON", "1.2.3\n4"])
def test_a_uid_never_becomes_a_path(store, node, pacs, tmp_path, odd):
    pacs.send(node, [radiograph(SOPInstanceUID=odd, StudyInstanceUID=odd, SeriesInstanceUID=odd)])
    (image,) = images(store)
    assert image.sop_uid == odd
    assert list(tmp_path.rglob("*.dcm")) == [store.spool.path(image.file)]
    assert re.fullmatch(r"[\d-]+/[0-9a-f]{32}\.dcm", image.file)


def test_nobody_gets_in_while_the_list_of_peers_cannot_be_read(store, node, monkeypatch):
    monkeypatch.setattr(Directory, "all", lambda _: 1 / 0)
    with pytest.raises(PeerError, match="rejected"):
        echo("STRANGER", node)


def test_the_serving_process_never_imports_torch():
    code = "import sys, node.cli.app, node.serving; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_large_objects_together_are_capped_but_a_usual_one_is_never_cut_off():
    inside, (first, second, third) = visits.Visits(limit=9), (object() for _ in range(3))
    inside.update({each: visits.Visit() for each in (first, second, third)})
    assert [inside.count_bytes(each, 2**29) for each in (first, second)] == [None, None]
    assert inside.count_bytes(third, 2**25) is None
    assert inside.count_bytes(third, 1) == "too many large objects at once"


def test_senders_that_share_a_commit_each_get_their_own_row_and_bytes(store, node, pacs):
    chance, first = np.random.default_rng(0), radiograph()
    sent = [
        radiograph(chance.integers(0, 255, (side, side), np.uint8), like=first)
        for side in (2100, 1500, 300, 64) * 4
    ]
    with ThreadPoolExecutor(8) as senders:
        list(senders.map(lambda image: pacs.send(node, [image, image]), sent))
    kept = {row.sop_uid: dcmread(store.spool.path(row.file)).PixelData for row in images(store)}
    assert kept == {image.SOPInstanceUID: image.PixelData for image in sent}
    assert len(images(store)) == len(list(store.spool.names())) == len(sent)


def test_a_resend_is_known_after_an_upgrade_of_pynetdicom(store, node, pacs, monkeypatch):
    pacs.send(node, [image := radiograph()])
    upgraded = partial(inflow.create_file_meta, implementation_version="LATER")
    monkeypatch.setattr(inflow, "create_file_meta", upgraded)
    pacs.send(node, [image])
    assert len(images(store)) == 1


def test_a_disk_that_cannot_be_read_back_asks_for_a_retry(store, node, pacs, monkeypatch):
    def broken(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(dicom_file, "dcmread", broken)
    with pytest.raises(RefusedError, match="0xA700"):
        pacs.send(node, [radiograph()])


def test_a_destinations_pdu_past_the_limit_is_not_read(node):
    def answer():
        connection, _ = server.accept()
        with connection, pytest.raises(ConnectionError):
            connection.sendall(b"\x02\0\x7f\xff\xff\xff" + bytes(2**25))

    with socket.create_server((node.host, node.port)) as server, ThreadPoolExecutor() as thread:
        answered = thread.submit(answer)
        with pytest.raises(PeerError):
            echo("PACS", node)
        gc.collect()  # pynetdicom leaves the socket to it.
        answered.result(30)
