"""Decides who may open an association."""

import socket
from enum import Enum
from ipaddress import IPv4Address, IPv6Address, ip_address

from node.configuration.settings import Settings

CALLING_TITLE_UNKNOWN, CALLED_TITLE_UNKNOWN = 0x03, 0x07


class Refusal(Enum):
    """The A-ASSOCIATE-RJ reason, and what the admin should know."""

    NOT_FOR_US = CALLED_TITLE_UNKNOWN, "that is not listener.ae_title; letter case counts"
    NOT_LISTED = CALLING_TITLE_UNKNOWN, "no peer has this ae_title"
    WRONG_ADDRESS = (
        CALLING_TITLE_UNKNOWN,
        "the address is not this peer's host or in its also_sends_from",
    )


def refusal(settings: Settings, calling: str, called: str, address: str) -> Refusal | None:
    if called != settings.listener.ae_title:
        return Refusal.NOT_FOR_US
    if (peer := settings.peer(calling)) is None:
        return Refusal.NOT_LISTED
    if not any(_plain(address) in _addresses(host) for host in (peer.host, *peer.also_sends_from)):
        return Refusal.WRONG_ADDRESS
    return None


def _addresses(host: str) -> set[IPv4Address | IPv6Address]:
    try:
        return {_plain(str(found[4][0])) for found in socket.getaddrinfo(host, None)}
    except OSError:
        return set()


def _plain(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address)
    return parsed.ipv4_mapped or parsed if isinstance(parsed, IPv6Address) else parsed
