"""Outgoing associations."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydicom import Dataset, dcmread, uid
from pydicom.filereader import read_file_meta_info
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.events import Event
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from node.configuration.destinations import Peer, ResultKind
from node.configuration.settings import Tls
from node.delivering.problems import PeerError, RefusedError
from node.logs import cause
from node.networking import application_entity, bounded, tune_socket
from node.reporting.sop_classes import REPORT_CLASSES, RESULT_CLASSES
from node.tls import tls_context

# Success, the warnings, and "duplicate SOP instance", which answers a resend after a lost answer.
STORED = (0x0000, 0x0001, 0x0107, 0x0116, 0xB000, 0xB006, 0xB007, 0x0111)
UNCOMPRESSED = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
RESULT_OFFERS = [
    (each, UNCOMPRESSED) for each in (*RESULT_CLASSES.values(), *REPORT_CLASSES.values())
]

Offer = tuple[str, Iterable[str]]
"""A SOP class, and the transfer syntaxes in which it can be sent."""


@contextmanager
def associate(
    own_title: str, peer: Peer, offers: Iterable[Offer], tls: Tls | None = None
) -> Iterator[Association]:
    entity = application_entity(own_title)
    for sop_class, syntaxes in offers:
        entity.add_requested_context(sop_class, list(syntaxes))
    handlers: list[evt.EventHandlerType] = [
        (evt.EVT_CONN_OPEN, each) for each in (tune_socket, _bound_answers)
    ]
    tls_args = (tls_context(tls, listening=False), peer.tls_name or peer.host) if peer.tls else None
    try:
        association = entity.associate(
            peer.host, peer.port, ae_title=peer.ae_title, evt_handlers=handlers, tls_args=tls_args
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
        hint = ", or a certificate was not trusted" * peer.tls
        raise PeerError(f"no DICOM answer from {peer.host}:{peer.port}{hint}")
    try:
        yield association
    finally:
        association.release()


def _bound_answers(event: Event) -> None:
    if link := event.assoc.dul.socket:
        read = link.recv
        link.recv = lambda nr_bytes: read(bounded(nr_bytes))  # type: ignore[method-assign]


def send_file(association: Association, file: Path) -> None:
    """Byte for byte where the peer takes its transfer syntax: encoding it again is slow."""
    meta = read_file_meta_info(file)
    sop_class = meta.MediaStorageSOPClassUID
    taken = {(c.abstract_syntax, c.transfer_syntax[0]) for c in association.accepted_contexts}
    is_taken = (sop_class, meta.TransferSyntaxUID) in taken
    _store(association, file if is_taken else dcmread(file), sop_class)


def send(association: Association, dataset: Dataset) -> None:
    _store(association, dataset, dataset.SOPClassUID)


def _store(association: Association, source: Dataset | Path, sop_class: uid.UID) -> None:
    try:
        status = association.send_c_store(source).get("Status")
    except ValueError as error:
        raise RefusedError(f"it does not accept {sop_class.name}") from error
    except RuntimeError as error:
        raise PeerError("it closed the association") from error
    if status is None:
        raise PeerError("it aborted, or did not answer in time")
    if status not in STORED:
        raise RefusedError(f"it answered with status 0x{status:04X}")


def echo(own_title: str, peer: Peer, tls: Tls | None = None) -> set[ResultKind]:
    """Return the kinds of result that the peer would take."""
    classes = RESULT_CLASSES | {ResultKind.REPORT: REPORT_CLASSES[peer.report_layout]}
    with associate(
        own_title, peer, [(Verification, UNCOMPRESSED), *RESULT_OFFERS], tls
    ) as association:
        accepted = {context.abstract_syntax for context in association.accepted_contexts}
        if Verification not in accepted or association.send_c_echo().get("Status") != 0:
            raise PeerError("it did not answer the C-ECHO with Success")
        return {kind for kind, sop_class in classes.items() if sop_class in accepted}
