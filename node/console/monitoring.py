"""For probes and Prometheus. These need no login, and hold no patient data."""

from collections import Counter

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from sqlalchemy import func, select

from node.administering.vitals import vitals
from node.console.guard import TheStore
from node.storage.database import OUTAGES
from node.storage.tables import UPLOADS, Study
from pipelines.conclusion import Conclusion

router = APIRouter()


@router.get("/healthz")
def health(store: TheStore) -> Response:
    try:
        now = vitals(store)
    except OUTAGES:
        return JSONResponse({"status": "the database or disk cannot be reached"}, 503)
    if now.free_gib < store.settings.storage.least_free_gib:
        return JSONResponse({"status": "the disk is below storage.least_free_gib"}, 503)
    return JSONResponse(
        {"status": "ok", "workers": len(now.workers), "images_waiting": now.images_waiting}
    )


@router.get("/metrics")
def metrics(store: TheStore) -> Response:
    now, registry = vitals(store), CollectorRegistry()
    counted = select(Study.conclusion, func.count()).where(Study.peer != UPLOADS)
    with store.database.reading() as session:
        studies = Counter(dict(session.execute(counted.group_by(Study.conclusion)).all()))
    for name, meaning, value in (
        ("images_waiting", "Images that wait for analysis", now.images_waiting),
        (
            "oldest_image_seconds",
            "How long the oldest of them has waited",
            now.oldest_image_seconds,
        ),
        ("studies_waiting", "Analysed studies that wait for their report", now.studies_waiting),
        ("studies_flagged", "Studies that an admin should look at", now.flagged),
        ("workers", "Workers that are alive", len(now.workers)),
        ("disk_free_bytes", "Free space in data_dir", now.free_gib * 2**30),
    ):
        Gauge(f"hairline_{name}", meaning, registry=registry).set(value)
    turnarounds = {q: seconds for q in (0.5, 0.95) if (seconds := now.turnaround(q)) is not None}
    for name, meaning, label, values in (
        ("studies", "Studies by conclusion", "conclusion", {c: studies[c] for c in Conclusion}),
        (
            "results_waiting",
            "The outbox",
            "destination",
            {n: o.waiting for n, o in now.outboxes.items()},
        ),
        (
            "turnaround_seconds",
            "Last image to last result, of recent studies",
            "share",
            turnarounds,
        ),
    ):
        gauge = Gauge(f"hairline_{name}", meaning, [label], registry=registry)
        for key, each in values.items():
            gauge.labels(str(key)).set(each)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
