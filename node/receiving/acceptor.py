"""Runs the association on a new connection."""

import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.transport import RequestHandler

from node.receiving.waiting import WaitingProvider, WaitingSocket

Handling = Callable[[], AbstractContextManager[list[evt.EventHandlerType]]]
"""Gives the handlers for one association, and lasts as long as it does."""


class Acceptor(RequestHandler):
    def __init__(self, handling: Handling, *connection: object) -> None:
        self._handling = handling
        super().__init__(*connection)  # type: ignore[arg-type]

    def handle(self) -> None:
        association = Association(self.ae, "acceptor")
        association.set_socket(WaitingSocket(association, client_socket=self.request))
        association.dimse = WaitingProvider(association)
        own = association.acceptor
        own.ae_title, own.maximum_length = self.server.ae_title, self.ae.maximum_pdu_size
        own.implementation_class_uid = self.ae.implementation_class_uid
        own.implementation_version_name = self.ae.implementation_version_name
        own.address_info, association.requestor.address_info = self.local, self.remote
        with self._handling() as handlers:
            for handler in handlers:
                association.bind(*handler)
            evt.trigger(association, evt.EVT_CONN_OPEN, {"address": self.client_address})
            association.start()
            association.join()
        with suppress(OSError), self.request:
            self.request.shutdown(socket.SHUT_WR)
