"""The C-ECHO and C-STORE provider."""

import logging
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial

from pydicom import Dataset
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.events import Event
from pynetdicom.pdu import P_DATA_TF

from models.errors import InputError
from node.logs import cause
from node.networking import application_entity, cut_off, tune_socket
from node.receiving.acceptor import Acceptor
from node.receiving.arrival import Arrival
from node.receiving.contexts import supported_among
from node.receiving.gate import refusal, remember_refusal
from node.receiving.incoming import Spooled
from node.receiving.inflow import Inflow
from node.receiving.intake import Intake, TooManyImagesError
from node.receiving.porch import Porch
from node.receiving.visits import Visits
from node.storage.database import OUTAGES
from node.storage.store import Store
from node.tls import tls_context
from pipelines.reading.problems import UnreadableError

log = logging.getLogger(__name__)

SUCCESS, OUT_OF_RESOURCES, CANNOT_UNDERSTAND, TOO_MANY_IMAGES = 0x0000, 0xA700, 0xC000, 0xC001
# Result, source and reason of an A-ASSOCIATE-RJ.
BUSY, FOR_GOOD = (0x02, 0x03, 0x02), (0x01, 0x01)
GOODBYE_BYTES = 1024
RETRY_SECONDS = 30
DRAIN_SECONDS = 5


class Listener:
    def __init__(self, store: Store, on_change: Callable[[], None]) -> None:
        self._store = store
        self._intake = Intake(store)
        self._on_change = on_change
        self._visits = Visits(store.settings.limits.associations)
        self._inflating = threading.Lock()
        self._porches: list[Porch] = []
        own = store.settings.listener
        self._name = f"{socket.gethostname()} {own.host} {own.port} "
        self._entity = application_entity(own.ae_title)
        # Its own count would include strangers, and connections that have not yet asked.
        self._entity.maximum_associations = 2**16

    def start(self) -> None:
        settings = self._store.settings
        self._open(settings.listener.port, None)
        if settings.listener.tls_port:
            self._open(settings.listener.tls_port, tls_context(settings.tls, listening=True))
        with suppress(*OUTAGES):  # Those that a killed run left open also lapse by themselves.
            self._intake.end_transfers(self._name, settings.studies.quiet_seconds)

    def stop(self) -> None:
        """Give open associations a moment to end by themselves."""
        for porch in self._porches:  # First, or a sender that is cut off would only connect again.
            porch.close()
        deadline = time.monotonic() + DRAIN_SECONDS
        while self._visits and time.monotonic() < deadline:
            time.sleep(0.05)
        for association in self._entity.active_associations:
            cut_off(association)

    def _open(self, port: int, tls: ssl.SSLContext | None) -> None:
        host = self._store.settings.listener.host
        try:
            porch = self._entity.make_server(
                (host, port),
                contexts=supported_among(()),
                request_handler=partial(Acceptor, partial(self._handling, tls is not None)),
                server_class=Porch,
            )
        except OSError as error:
            raise InputError(
                f"listener: cannot listen on {host}:{port}: {cause(error)}."
            ) from error
        assert isinstance(porch, Porch)
        porch.tls = tls
        porch.open()
        self._porches.append(porch)

    @contextmanager
    def _handling(self, is_encrypted: bool) -> Iterator[list[evt.EventHandlerType]]:
        with closing(Inflow(self._store)) as inflow:
            yield [
                (evt.EVT_CONN_OPEN, tune_socket),
                (evt.EVT_REQUESTED, self._check_caller, [is_encrypted]),
                (evt.EVT_ACCEPTED, _log_unknown_classes),
                (evt.EVT_DATA_RECV, self._count_bytes),
                (evt.EVT_PDU_RECV, self._divert, [inflow]),
                (evt.EVT_C_STORE, self._keep, [inflow]),
                *((end, self._end_visit) for end in (evt.EVT_RELEASED, evt.EVT_ABORTED)),
            ]

    def _check_caller(self, event: Event, is_encrypted: bool) -> None:
        # pynetdicom would accept the caller if this raised.
        rejection: tuple[int, ...] | None = BUSY
        try:
            rejection = self._rejection(event.assoc, is_encrypted)
        except Exception as error:  # noqa: BLE001
            log.error("A caller could not be checked: %s", cause(error))
        if rejection:
            event.assoc.acse.send_reject(*rejection)
            event.assoc.kill()

    def _rejection(self, association: Association, is_encrypted: bool) -> tuple[int, ...] | None:
        address, request = association.requestor.address, association.requestor.primitive
        assert request is not None
        calling, called = request.calling_ae_title.strip(), request.called_ae_title.strip()
        if refused := refusal(self._store, calling, called, address, is_encrypted):
            code, why = refused.value
            log.warning("Refused %r at %s, calling %r: %s", calling, address, called, why)
            remember_refusal(self._store, calling, called, address, why)
            return (*FOR_GOOD, code)
        association.acceptor.supported_contexts = supported_among(
            request.presentation_context_definition_list
        )
        if not self._visits.admit(association):
            log.warning("%s must call again: limits.associations is reached", calling)
            return BUSY
        return None

    def _count_bytes(self, event: Event) -> None:
        if problem := self._visits.count_bytes(event.assoc, len(event.data)):
            log.warning("Cut off %s: %s", event.assoc.requestor.ae_title, problem)
            if link := event.assoc.dul.socket:
                link.close()

    def _divert(self, event: Event, inflow: Inflow) -> None:
        if isinstance(event.pdu, P_DATA_TF) and event.assoc in self._visits:
            inflow.divert(event.assoc, event.pdu)

    def _keep(self, event: Event, inflow: Inflow) -> int | Dataset:
        visit, peer = self._visits[event.assoc], event.assoc.requestor.ae_title.strip()
        visit.is_storing = visit.has_stored = True
        try:
            spooled = inflow.redeem(event.encoded_dataset(include_meta=False))
            arrival = self._arrival(spooled, peer, event.context.transfer_syntax.is_deflated)
            if self._intake.admit(arrival, spooled, self._name + visit.name):
                self._on_change()
        except UnreadableError as error:
            return _failure(CANNOT_UNDERSTAND, str(error), peer)
        except TooManyImagesError as error:
            return _failure(TOO_MANY_IMAGES, str(error), peer)
        except Exception as error:  # noqa: BLE001 - only this status makes a sender try again
            visit.was_turned_away = True
            return _failure(OUT_OF_RESOURCES, f"cannot store: {cause(error)}", peer)
        finally:
            visit.bytes_in_flight, visit.is_storing, visit.heard_at = 0, False, time.monotonic()
        return SUCCESS

    def _arrival(self, spooled: Spooled, peer: str, is_deflated: bool) -> Arrival:
        spool = self._store.spool
        # A small deflated object may swell to the limit, so those take turns.
        turn = self._inflating if is_deflated else nullcontext()
        try:
            with turn, spool.path(spooled.file).open("rb") as file:
                return Arrival.of(file, peer)
        except Exception:
            spool.discard(spooled.file)
            raise

    def _end_visit(self, event: Event) -> None:
        visit = self._visits.get(event.assoc)
        try:
            if visit and visit.has_stored:
                # After half an image, or one that could not be stored, the sender will try again.
                unfinished = visit.was_turned_away or visit.bytes_in_flight > GOODBYE_BYTES
                self._intake.end_transfers(self._name + visit.name, RETRY_SECONDS * unfinished)
                self._on_change()
        finally:
            self._visits.pop(event.assoc, None)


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
