"""Outgoing associations."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydicom import Dataset, uid
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from node.configuration.settings import Peer, ResultKind
from node.logs import cause
from node.networking import application_entity, tune_socket

# Success, the warnings, and "duplicate SOP instance", which answers a resend after a lost answer.
STORED = (0x0000, 0x0001, 0x0107, 0x0116, 0xB000, 0xB006, 0xB007, 0x0111)
UNCOMPRESSED = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
RESULT_CLASSES = {
    ResultKind.CAPTURE: uid.SecondaryCaptureImageStorage,
    ResultKind.REPORT: uid.ComprehensiveSRStorage,
}
RESULT_OFFERS = [(sop_class, UNCOMPRESSED) for sop_class in RESULT_CLASSES.values()]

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


def echo(own_title: str, peer: Peer) -> set[ResultKind]:
    """Return the kinds of result that the peer would take."""
    with associate(own_title, peer, [(Verification, UNCOMPRESSED), *RESULT_OFFERS]) as association:
        accepted = {context.abstract_syntax for context in association.accepted_contexts}
        if Verification not in accepted or association.send_c_echo().get("Status") != 0:
            raise PeerError("it did not answer the C-ECHO with Success")
        return {kind for kind, sop_class in RESULT_CLASSES.items() if sop_class in accepted}
