"""What the node's incoming and outgoing associations have in common."""

import errno
import socket
from contextlib import suppress

from pynetdicom import AE, _config
from pynetdicom.association import Association
from pynetdicom.events import Event

CONNECT_SECONDS = 10
ANSWER_SECONDS = 60
PDU_BYTES = 2**20
# Some peers overshoot the size that was agreed.
MOST_PDU_BYTES = 16 * PDU_BYTES

# Both would format every message, patient data included, for a log that is switched off.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = False
# A file is sent without being parsed.
_config.STORE_SEND_CHUNKED_DATASET = True


def application_entity(ae_title: str) -> AE:
    entity = AE(ae_title)
    entity.connection_timeout = entity.acse_timeout = CONNECT_SECONDS
    entity.dimse_timeout = entity.network_timeout = ANSWER_SECONDS
    entity.maximum_pdu_size = PDU_BYTES
    return entity


def listening_socket(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family)


def tune_socket(event: Event) -> None:
    """Nagle's algorithm adds 40 ms to a message, and pynetdicom would wait for ever on half one."""
    if (link := event.assoc.dul.socket) and (connection := link.socket):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(ANSWER_SECONDS)


def cut_off(association: Association) -> None:
    """Unlike an abort, this also works while the other side has stalled inside a PDU."""
    if (link := association.dul.socket) and (connection := link.socket):
        with suppress(OSError):
            socket.socket.shutdown(connection, socket.SHUT_RDWR)


def bounded(pdu_bytes: int) -> int:
    """pynetdicom would read whatever length a PDU claims, up to 4 GiB."""
    if pdu_bytes > MOST_PDU_BYTES:
        raise OSError(errno.EMSGSIZE, "the PDU is too long")
    return pdu_bytes
