"""A stand-in PACS on loopback: it sends radiographs, and keeps what comes back."""

import socket
import ssl
from collections.abc import Sequence
from typing import Self

from pydicom import Dataset
from pynetdicom import AllStoragePresentationContexts, evt
from pynetdicom.events import Event
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from node.configuration.destinations import Peer
from node.delivering.sending import associate, send
from node.networking import application_entity, tune_socket

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


class StandInPacs:
    def __init__(self, ae_title: str = "PACS") -> None:
        self.peer = Peer(ae_title=ae_title, host=LOOPBACK, port=free_port())
        self.received: list[Dataset] = []
        self.tls: ssl.SSLContext | None = None
        self._entity = application_entity(ae_title)
        self._entity.supported_contexts = AllStoragePresentationContexts
        self._entity.add_supported_context(Verification)

    def __enter__(self) -> Self:
        handlers: list[evt.EventHandlerType] = [
            (evt.EVT_CONN_OPEN, tune_socket),
            (evt.EVT_C_STORE, self.store),
        ]
        self._entity.start_server(
            (LOOPBACK, self.peer.port), block=False, ssl_context=self.tls, evt_handlers=handlers
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._entity.shutdown()

    def send(self, node: Peer, images: Sequence[Dataset]) -> None:
        """Over one association, each in the transfer syntax that it has."""
        offers = {(image.SOPClassUID, (image.file_meta.TransferSyntaxUID,)) for image in images}
        with associate(self.peer.ae_title, node, offers) as association:
            for image in images:
                send(association, image)

    def store(self, event: Event) -> int:
        dataset = event.dataset
        dataset.file_meta = event.file_meta
        self.received.append(dataset)
        return 0
