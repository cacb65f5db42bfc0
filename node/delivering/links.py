"""One way of sending for each kind of destination."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from node.configuration.destinations import Archive, Destination, Worklist
from node.configuration.settings import Settings
from node.delivering.dicomweb import archive_client, probe, stow
from node.delivering.mllp import connect, send_message
from node.delivering.problems import PeerError
from node.delivering.sending import RESULT_OFFERS, associate, echo, send_file
from node.networking import cut_off

Link = Callable[[Path], None]


def open_link(
    settings: Settings,
    destination: Destination,
    opened: ExitStack,
    stoppers: list[Callable[[], None]],
) -> Link:
    """Another thread may call the `stoppers`, to end a send that hangs."""
    if isinstance(destination, Worklist):
        return lambda file: send_message(destination, file.read_bytes())
    if isinstance(destination, Archive):
        client = opened.enter_context(archive_client(destination, settings.tls))
        return lambda file: stow(client, file.read_bytes())
    association = opened.enter_context(
        associate(settings.listener.ae_title, destination, RESULT_OFFERS, settings.tls)
    )
    stoppers[:] = [lambda: cut_off(association)]
    return lambda file: send_file(association, file)


def try_destination(settings: Settings, destination: Destination) -> str:
    """Says what it found, or raises with the cause. Nothing about a patient is sent."""
    if isinstance(destination, Worklist):
        connect(destination).close()
        return f"takes connections at {destination.host}:{destination.port}"
    if isinstance(destination, Archive):
        with archive_client(destination, settings.tls) as client:
            probe(client)
        return f"answers at {destination.url}"
    if refused := destination.results - echo(settings.listener.ae_title, destination, settings.tls):
        raise PeerError(
            f"it answers C-ECHO, but does not take '{min(refused)}'. "
            "Allow that there, or set this peer's results."
        )
    return f"answers C-ECHO at {destination.host}:{destination.port}"
