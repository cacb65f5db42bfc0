"""The C-ECHO and C-STORE provider."""

import logging
import socket
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from pydicom import Dataset, uid
from pynetdicom import AllStoragePresentationContexts, evt
from pynetdicom.association import Association
from pynetdicom.events import Event
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import ThreadedAssociationServer
from sqlalchemy.exc import SQLAlchemyError

from models.errors import InputError
from node.logs import cause
from node.networking import application_entity, tune_socket
from node.receiving.arrival import Arrival
from node.receiving.gate import refusal
from node.receiving.intake import Intake
from node.storage.store import Store
from pipelines.reading import codecs
from pipelines.reading.dicom_file import HEADER_DAMAGE
from pipelines.reading.problems import MAX_FILE_BYTES, TOO_MANY_BYTES, UnreadableError

log = logging.getLogger(__name__)

SUCCESS, OUT_OF_RESOURCES, CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000
MOST_ASSOCIATIONS = 64
GOODBYE_BYTES = 1024
RETRY_SECONDS = 30
# In order of preference, so that a sender that offers a choice never compresses with loss for us.
TRANSFER_SYNTAXES = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    *codecs.LOSSLESS,
    *codecs.LOSSY,
]


@dataclass
class Visit:
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    bytes_since_store: int = 0
    has_stored: bool = False
    was_turned_away: bool = False


class Listener:
    def __init__(self, store: Store, on_change: Callable[[], None]) -> None:
        self._settings = store.settings
        self._intake = Intake(store)
        self._on_change = on_change
        self._visits: WeakKeyDictionary[Association, Visit] = WeakKeyDictionary()
        self._server: ThreadedAssociationServer | None = None
        own = self._settings.listener
        self._name = f"{socket.gethostname()} {own.host} {own.port} "
        self._entity = application_entity(own.ae_title)
        self._entity.maximum_associations = MOST_ASSOCIATIONS
        self._entity.add_supported_context(Verification)
        # Refusing a class would block the sender's queue, so every standard one is taken.
        for context in AllStoragePresentationContexts:
            self._entity.add_supported_context(
                str(context.abstract_syntax), list(TRANSFER_SYNTAXES)
            )

    def start(self) -> None:
        own = self._settings.listener
        handlers: list[evt.EventHandlerType] = [
            (evt.EVT_CONN_OPEN, tune_socket),
            (evt.EVT_REQUESTED, self._check_caller),
            (evt.EVT_ACCEPTED, _log_unknown_classes),
            (evt.EVT_DATA_RECV, self._count_bytes),
            (evt.EVT_C_STORE, self._store),
            (evt.EVT_RELEASED, self._end_visit),
            (evt.EVT_ABORTED, self._end_visit),
        ]
        try:
            server = self._entity.start_server(
                (own.host, own.port), block=False, evt_handlers=handlers
            )
        except OSError as error:
            raise InputError(
                f"listener: cannot listen on {own.host}:{own.port}: {cause(error)}."
            ) from error
        if server and server.socket:
            server.socket.listen(MOST_ASSOCIATIONS)
            self._server = server
        self._intake.end_transfers(self._name, self._settings.studies.quiet_seconds)

    def stop(self) -> None:
        if self._server:  # First, or a sender that is cut off would only connect again.
            self._server.shutdown()
        self._entity.shutdown()

    def _check_caller(self, event: Event) -> None:
        caller, request = event.assoc.requestor, event.assoc.requestor.primitive
        assert request is not None
        calling, called = request.calling_ae_title.strip(), request.called_ae_title.strip()
        if refused := refusal(self._settings, calling, called, caller.address):
            code, why = refused.value
            log.warning("Refused %r at %s, calling %r: %s", calling, caller.address, called, why)
            event.assoc.acse.send_reject(0x01, 0x01, code)
            event.assoc.kill()
        else:
            self._visits[event.assoc] = Visit()

    def _count_bytes(self, event: Event) -> None:
        if visit := self._visits.get(event.assoc):
            visit.bytes_since_store += len(event.data)
            if visit.bytes_since_store > MAX_FILE_BYTES and event.assoc.dul.socket:
                log.warning("Cut off %s: %s", event.assoc.requestor.ae_title, TOO_MANY_BYTES)
                event.assoc.dul.socket.close()

    def _store(self, event: Event) -> int | Dataset:
        visit, peer = self._visits[event.assoc], event.assoc.requestor.ae_title.strip()
        visit.bytes_since_store, visit.has_stored = 0, True
        encoded = event.encoded_dataset()
        try:
            arrival = Arrival.of(encoded, peer)
        except UnreadableError as error:
            return _failure(CANNOT_UNDERSTAND, str(error), peer)
        except HEADER_DAMAGE:
            return _failure(CANNOT_UNDERSTAND, "the header is damaged", peer)
        try:
            if self._intake.admit(arrival, encoded, self._name + visit.name):
                self._on_change()
        except (OSError, SQLAlchemyError) as error:
            visit.was_turned_away = True
            return _failure(OUT_OF_RESOURCES, f"cannot store: {cause(error)}", peer)
        return SUCCESS

    def _end_visit(self, event: Event) -> None:
        visit = self._visits.pop(event.assoc, None)
        if visit and visit.has_stored:
            # After half an image, or one that could not be stored, the sender will try again.
            unfinished = visit.was_turned_away or visit.bytes_since_store > GOODBYE_BYTES
            self._intake.end_transfers(self._name + visit.name, RETRY_SECONDS if unfinished else 0)
            self._on_change()


def _log_unknown_classes(event: Event) -> None:
    accepted = {context.abstract_syntax for context in event.assoc.accepted_contexts}
    offered = {context.abstract_syntax for context in event.assoc.rejected_contexts}
    if unknown := sorted(str(sop_class) for sop_class in offered - accepted):
        log.warning(
            "%s offered SOP classes that are not taken: %r",
            event.assoc.requestor.ae_title,
            unknown[:5],
        )


def _failure(code: int, comment: str, peer: str) -> Dataset:
    log.error("Refused an object from %s: %s", peer, comment)
    status = Dataset()
    status.Status, status.ErrorComment = code, comment[:64]
    return status
