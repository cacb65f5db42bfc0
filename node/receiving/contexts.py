"""The SOP classes and transfer syntaxes that the listener takes."""

from collections.abc import Iterable

from pydicom import uid
from pynetdicom import AllStoragePresentationContexts, build_context
from pynetdicom.presentation import PresentationContext
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from pipelines.reading import codecs

# In order of preference, so that a sender that offers a choice never compresses with loss for us.
TRANSFER_SYNTAXES = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    *codecs.LOSSLESS,
    *codecs.LOSSY,
]
# Refusing a class would block the sender's queue, so every standard one is taken.
SUPPORTED = {
    sop_class: build_context(str(sop_class), list(TRANSFER_SYNTAXES))
    for sop_class in (Verification, *(c.abstract_syntax for c in AllStoragePresentationContexts))
}


def supported_among(requested: Iterable[PresentationContext]) -> list[PresentationContext]:
    """Given all of them, pynetdicom would copy them for each association, which takes 50 ms."""
    wanted = {Verification, *(context.abstract_syntax for context in requested)}
    return [SUPPORTED[sop_class] for sop_class in wanted if sop_class in SUPPORTED]
