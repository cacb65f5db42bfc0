"""Who gets what of a study's next results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from node.configuration.destinations import Archive, Destination, Layout, Peer, ResultKind, Worklist
from node.storage.directory import Directory
from node.storage.queues import FRESH_HOURS, is_fresh
from node.storage.tables import UPLOADS, Delivery, Image, Study
from pipelines.conclusion import Conclusion


@dataclass(frozen=True)
class Order:
    destination: str
    earlier: tuple[Delivery, ...]
    """What it has, or is about to get."""
    kinds: frozenset[ResultKind] = frozenset()
    layout: Layout = Layout.VIEWER
    worklist: Worklist | None = None
    withheld: str | None = None
    """Why it gets nothing."""


def orders(
    directory: Directory,
    study: Study,
    images: Sequence[Image],
    conclusion: Conclusion,
    standing: Sequence[Delivery],
) -> Iterator[Order]:
    if study.peer == UPLOADS:
        return
    # The results for a peer that was removed wait in the outbox for its return.
    sender = directory.peer(study.peer) or Peer(ae_title=study.peer, host="unlisted", port=1)
    for name in dict.fromkeys(sender.send_to or (sender.name,)):
        destination = directory.destination(name) or sender
        earlier = tuple(delivery for delivery in standing if delivery.peer == name)
        if why := _reason_to_withhold(sender, destination, study, images, conclusion, earlier):
            yield Order(name, earlier, withheld=why)
        elif isinstance(destination, Worklist):
            yield Order(name, earlier, worklist=destination)
        else:
            kinds = _chooser("results", destination, sender).results
            yield Order(
                name, earlier, kinds, _chooser("report_layout", destination, sender).report_layout
            )


def _chooser(key: str, destination: Peer | Archive, sender: Peer) -> Peer | Archive:
    return destination if key in destination.model_fields_set else sender


def _reason_to_withhold(
    sender: Peer,
    destination: Destination,
    study: Study,
    images: Sequence[Image],
    conclusion: Conclusion,
    earlier: Sequence[Delivery],
) -> str | None:
    """What was said before is always put right, even where it would not have been sent first."""
    is_negative = conclusion is Conclusion.NEGATIVE
    reasons = {
        "its sender is in silent mode": sender.silent,
        "no image is left for it": not earlier and all(image.is_ruled_out for image in images),
        "negative results are not sent": not earlier and is_negative and not sender.send_negatives,
    }
    if isinstance(destination, Worklist):
        reasons |= {
            "it has no accession number": not study.accession,
            f"it is older than {FRESH_HOURS} hours": not is_fresh(study),
            "its conclusion has not changed": bool(earlier)
            and earlier[-1].conclusion == conclusion,
        }
    elif not images:
        return "no image is left for it"
    return next((reason for reason, applies in reasons.items() if applies), None)
