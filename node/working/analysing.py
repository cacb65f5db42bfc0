"""The job of analysing one received image."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from node.logs import cause
from node.routing.rules import ruled_out
from node.storage.audit import Happened, flag, record
from node.storage.direct import read_direct
from node.storage.jobs import finish, postpone
from node.storage.queues import release_report
from node.storage.store import Store
from node.storage.tables import Image, Study
from pipelines.analysis import Analysis
from pipelines.reading.dicom_file import read_header
from pipelines.reading.problems import DiskError
from pipelines.reading.reader import opened
from pipelines.results import ImageResult, Status

log = logging.getLogger(__name__)

Pipeline = Callable[[Path | bytes], Analysis]

# A larger file is left on the disk, and only the pipeline holds its pixels.
MOST_READ_AHEAD_BYTES = 2**25
MOST_ATTEMPTS = 4
POISON = f"the analysis crashed or hung {MOST_ATTEMPTS} times"


def analyse_image(store: Store, image: Image, analyse: Pipeline) -> None:
    started = time.monotonic()
    try:
        if outcome := _outcome(store, image, analyse):
            _keep(store, image, *outcome, seconds=time.monotonic() - started)
    except Exception as error:
        # A failing disk or database is not the image's fault, so the attempt is given back.
        with store.database.writing() as session:
            postpone(session, image, attempts=image.attempts - 1, wait_seconds=5)
            flag(session, image.study_id, f"its analysis waits for the storage: {cause(error)}")
        raise


def _outcome(store: Store, image: Image, analyse: Pipeline) -> tuple[Analysis, bool] | None:
    """The analysis, and whether a rule took its place. None where it must be tried again."""
    if image.attempts > MOST_ATTEMPTS:
        return Analysis(ImageResult(Status.FAILED, POISON)), False
    path = store.spool.path(image.file)
    source = read_direct(path) if path.stat().st_size <= MOST_READ_AHEAD_BYTES else path
    with store.database.reading() as session:
        peer = store.directory.peer(session.get_one(Study, image.study_id).peer)
    try:
        if peer and peer.rules:
            with opened(source) as (file, _):
                header = read_header(file)
            if skipped := ruled_out(peer.rules, header):
                return Analysis(skipped), True
        return analyse(source), False
    except DiskError:
        raise
    except Exception as error:  # noqa: BLE001 - whatever it was, it counts as one attempt
        log.error(
            "Study %d: analysis of image %d failed: %s", image.study_id, image.id, cause(error)
        )
        with store.database.writing() as session:
            postpone(session, image)
        return None


def _keep(
    store: Store, image: Image, analysis: Analysis, is_ruled_out: bool, seconds: float
) -> None:
    result, drawing = analysis.result, analysis.drawing
    file = None if drawing is None else store.spool.keep(".npy", lambda to: np.save(to, drawing))
    columns = {"result": result.to_json(), "drawing_file": file, "is_ruled_out": is_ruled_out}
    with store.database.writing() as session:
        if kept := finish(session, image, **columns):
            release_report(session, image.study_id)
            how = f": {result.reason}" if result.reason else f" with {', '.join(result.bundles)}"
            detail = f"image {image.id} {result.status}{how} ({seconds:.2f} s)"
            record(session, Happened.ANALYSED, detail, image.study_id)
            if result.reason == POISON:
                flag(session, image.study_id, POISON)
    if unwanted := image.drawing_file if kept else file:
        store.spool.discard(unwanted)
