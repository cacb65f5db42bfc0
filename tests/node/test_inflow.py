"""Objects on their way from the wire to the disk."""

import errno
import fcntl
import random
import tempfile
from contextlib import closing
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid
from pynetdicom import build_context
from pynetdicom.dimse_messages import C_STORE_RQ, DIMSEMessage
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.pdu import P_DATA_TF

from node.configuration.settings import Settings
from node.receiving.inflow import Inflow
from node.storage.direct import CHUNK_BYTES, DirectWriter, read_direct
from node.storage.store import Store
from pipelines.reading.problems import UnreadableError

CONTEXT = build_context(uid.ComputedRadiographyImageStorage, uid.ExplicitVRLittleEndian)
CONTEXT.context_id = 1
ASSOCIATION = SimpleNamespace(accepted_contexts=[CONTEXT])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store.open(
        Settings(data_dir=tmp_path_factory.mktemp("data"), storage={"least_free_gib": 0})
    )
    with closing(store.database):
        yield store


def pdus(content, size, together=1):
    """A C-STORE request, with that many fragments in each PDU."""
    request = C_STORE()
    request.MessageID, request.Priority, request.DataSet = 1, 0, BytesIO(content)
    request.AffectedSOPClassUID, request.AffectedSOPInstanceUID = CONTEXT.abstract_syntax, "1.2"
    message = C_STORE_RQ()
    message.primitive_to_message(request)
    items = [
        P_DATA_TF(each).presentation_data_value_items[0] for each in message.encode_msg(1, size)
    ]
    for start in range(0, len(items), together):
        pdu = P_DATA_TF()
        pdu.presentation_data_value_items = items[start : start + together]
        yield pdu


def ticket_after(inflow, sent):
    """What pynetdicom makes of the PDUs once they have passed the inflow."""
    message = DIMSEMessage()
    for pdu in sent:
        inflow.divert(ASSOCIATION, pdu)
        message.decode_msg(pdu.to_primitive())
    return message.data_set.getvalue()


@given(
    st.lists(st.binary(min_size=1), min_size=1, max_size=3), st.integers(8, 300), st.integers(1, 5)
)
def test_each_ticket_gives_its_own_bytes_however_they_were_cut(store, contents, size, together):
    with closing(Inflow(store)) as inflow:
        tickets = [ticket_after(inflow, pdus(content, size, together)) for content in contents]
        for ticket, content in reversed([*zip(tickets, contents, strict=True)]):
            file = inflow.redeem(ticket).file
            assert store.spool.path(file).read_bytes().endswith(content)
            store.spool.discard(file)


def test_what_was_broken_off_or_never_answered_leaves_no_file(store):
    with closing(Inflow(store)) as inflow:
        ticket_after(inflow, pdus(bytes(1000), 200))
        for _ in range(2):
            ticket_after(inflow, [*pdus(bytes(1000), 200)][:-1])
        assert len([*store.spool.names()]) == 2
    assert [*store.spool.names()] == []


def test_a_fault_inside_an_object_is_raised_for_it_and_no_other(store, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with closing(Inflow(store)) as inflow:
        with monkeypatch.context() as patched:
            patched.setattr(DirectWriter, "_write", full)
            failed = ticket_after(inflow, pdus(bytes(2 * CHUNK_BYTES), 2**17))
        sound = ticket_after(inflow, pdus(b"sound", 200))
        with pytest.raises(OSError, match="No space"):
            inflow.redeem(failed)
        file = inflow.redeem(sound).file
        assert [*store.spool.names()] == [file]
        with pytest.raises(UnreadableError):
            inflow.redeem(sound)
    store.spool.discard(file)


@pytest.mark.parametrize("is_offered", [True, False])
@pytest.mark.parametrize("size", [0, 4097, CHUNK_BYTES - 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 5])
def test_a_file_comes_back_whole_with_or_without_direct_access(monkeypatch, size, is_offered):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    if not is_offered:
        monkeypatch.setattr(fcntl, "fcntl", refuse)
    content, seen = random.Random(size).randbytes(size), bytearray()
    with tempfile.NamedTemporaryFile() as file:
        writer = DirectWriter(file, seen.extend)
        for start in range(0, size, 100_003):
            writer.write(memoryview(content)[start : start + 100_003])
        writer.flush()
        assert Path(file.name).read_bytes() == read_direct(Path(file.name)) == seen == content
