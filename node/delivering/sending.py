"""Outgoing associations."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydicom import Dataset, uid
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from node.configuration.settings import Peer
from node.logs import cause
from node.networking import application_entity, tune_socket

STORED = (0x0000, 0xB000, 0xB006, 0xB007)
UNCOMPRESSED = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)

Offer = tuple[str, Iterable[str]]
"""A SOP class, and the transfer syntaxes in which it can be sent."""


class PeerError(Exception):
    """The peer cannot be reached or talked to."""


class RefusedError(PeerError):
    """The peer answers, but does not take this object."""


@contextmanager
def associate(own_title: str, peer: Peer, offers: Iterable[Offer]) -> Iterator[Association]:
    entity = application_entity(own_title)
    for sop_class, syntaxes in offers:
        entity.add_requested_context(sop_class, list(syntaxes))
    handlers: list[evt.EventHandlerType] = [(evt.EVT_CONN_OPEN, tune_socket)]
    try:
        association = entity.associate(
            peer.host, peer.port, ae_title=peer.ae_title, evt_handlers=handlers
        )
    except OSError as error:
        raise PeerError(f"{peer.host} cannot be reached: {cause(error)}") from error
    if association.is_rejected:
        raise PeerError(
            f"it rejected {own_title} calling {peer.ae_title}; check both AE titles there"
        )
    if not association.is_established:
        if association.rejected_contexts:
            raise PeerError("it accepts none of the SOP classes offered")
        raise PeerError(f"no DICOM answer from {peer.host}:{peer.port}")
    try:
        yield association
    finally:
        association.release()


def send(association: Association, dataset: Dataset) -> None:
    try:
        status = association.send_c_store(dataset).get("Status")
    except ValueError as error:
        raise RefusedError(f"it does not accept {dataset.SOPClassUID.name}") from error
    except RuntimeError as error:
        raise PeerError("it closed the association") from error
    if status is None:
        raise PeerError("it aborted, or did not answer in time")
    if status not in STORED:
        raise RefusedError(f"it answered with status 0x{status:04X}")


def echo(own_title: str, peer: Peer) -> None:
    with associate(own_title, peer, [(Verification, UNCOMPRESSED)]) as association:
        if association.send_c_echo().get("Status") != 0:
            raise PeerError("it did not answer the C-ECHO with Success")
