"""The job of analysing one received image."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from node.logs import cause
from node.storage.jobs import finish, postpone
from node.storage.store import Store
from node.storage.tables import Image
from pipelines.analysis import Analysis
from pipelines.results import ImageResult, Status

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 4


def analyse_image(store: Store, image: Image, analyse: Callable[[Path], Analysis]) -> None:
    started = time.monotonic()
    if image.attempts > MOST_ATTEMPTS:
        reason = f"the analysis crashed or hung {MOST_ATTEMPTS} times"
        analysis = Analysis(ImageResult(Status.FAILED, reason))
    else:
        try:
            analysis = analyse(store.spool.path(image.file))
        except Exception as error:  # noqa: BLE001 - whatever it was, it counts as one attempt
            log.error(
                "Study %d: analysis of image %d failed: %s", image.study_id, image.id, cause(error)
            )
            with store.database.writing() as session:
                postpone(session, image)
            return
    drawing, file = analysis.drawing, None
    try:
        if analysis.result.status is Status.FAILED:
            with suppress(FileNotFoundError):  # Raises where the disk failed, and not the image.
                store.spool.path(image.file).read_bytes()
        if drawing is not None:
            file = store.spool.keep(".npy", lambda target: np.save(target, drawing))
    except OSError:
        # A full or failing disk is not the image's fault, so the attempt is given back.
        with store.database.writing() as session:
            postpone(session, image, attempts=image.attempts - 1)
        raise
    with store.database.writing() as session:
        kept = finish(session, image, result=analysis.result.to_json(), drawing_file=file)
    if kept:
        result, seconds = analysis.result, time.monotonic() - started
        level = logging.WARNING if result.status is Status.FAILED else logging.INFO
        outcome = f"{result.status}: {result.reason}" if result.reason else result.status
        log.log(level, "Study %d: image %d %s (%.2f s)", image.study_id, image.id, outcome, seconds)
    elif file:
        store.spool.discard(file)
