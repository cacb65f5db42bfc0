"""A warm Celery worker. It runs in a process of its own, under `supervisor`."""

import logging
import os
import threading
from functools import partial
from typing import Any

from celery import signals

from models.memory import starting_up
from node.analyser_start import dedicated_analyser
from node.configuration.settings import Settings
from node.reporting.warming import warm_up_reporting
from node.scheduling.broker import BELL, celery_app
from node.scheduling.pulse import Pulse
from node.storage.queues import due_images, due_studies
from node.storage.store import Store
from node.storage.tables import Study
from node.working.analysing import analyse_image
from node.working.lanes import Lanes, Queue
from node.working.presence import announce_for_ever
from node.working.publishing import publish_study

log = logging.getLogger(__name__)


def run_worker(settings: Settings, pulse: Pulse, gpu: int) -> None:
    store = Store.attach(settings)
    analyser = dedicated_analyser(settings.analysis, gpu)
    with starting_up():
        analyser.warm_up()
        warm_up_reporting()

    def publish(study: Study) -> None:
        publish_study(store, study)
        pulse.tell_of_results()

    pipeline = partial(analyser.analyse, draw=True, will_retry=True)
    analyse = partial(analyse_image, store, analyse=pipeline)
    # Reports go first, so that a backlog of images delays none.
    queues = [Queue(due_studies(), publish), Queue(due_images(), analyse)]
    lanes = Lanes(store.database, pulse, queues, analyser.hardware.lanes)

    def ready(**_: Any) -> None:
        log.info("Worker ready on %s", analyser.hardware)
        presence = (store.database, str(analyser.hardware), gpu)
        threading.Thread(target=announce_for_ever, args=presence, daemon=True).start()
        pulse.start(analyser.hardware.gpus)

    def shutting_down(**_: Any) -> None:
        lanes.is_stopping = True

    signals.worker_ready.connect(ready)
    signals.worker_shutting_down.connect(shutting_down)
    try:
        _consume(settings, lanes)
    finally:
        lanes.stop()


def _consume(settings: Settings, lanes: Lanes) -> None:
    app = celery_app(settings)

    def answer() -> None:
        lanes.answer_bell()

    app.task(name=BELL, shared=False, lazy=False)(answer)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Celery refuses root for fear of pickle, and this worker accepts only JSON.
    os.environ["C_FORCE_ROOT"] = "1"
    # The lanes share one set of networks, and nothing forks after those have started threads.
    app.Worker(
        pool="solo",
        concurrency=1,
        queues=[BELL],
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
