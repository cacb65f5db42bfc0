"""What `hairline check` tries. Each says what it found, or raises with the cause."""

from models.errors import InputError
from node.configuration.settings import Peer, Settings
from node.delivering.sending import echo
from node.storage.store import Store


def storage(settings: Settings) -> str:
    database = Store.open(settings).database
    database.close()
    return f"{settings.data_dir}, with {database.engine.name}"


def broker(settings: Settings) -> str:
    from kombu.exceptions import OperationalError

    from node.scheduling.broker import celery_app

    if not settings.broker_url:
        return "built in"
    try:
        with celery_app(settings) as app, app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except (OperationalError, ValueError) as error:
        raise InputError(f"broker_url: Redis cannot be reached: {error}") from error
    return "Redis"


def bundles(settings: Settings) -> str:
    from pipelines.analyser import Analyser

    analyser = Analyser.load(**dict(settings.analysis))
    analyser.warm_up()
    thresholds = ", ".join(f"{name} from {value}" for name, value in analyser.thresholds)
    return f"{', '.join(analyser.bundle_names)} on {analyser.hardware}; {thresholds}"


def any_peers(settings: Settings) -> str:
    if not settings.peers:
        raise InputError("none is listed, so nobody may send. Add a [[peers]] table.")
    return f"{len(settings.peers)} listed"


def peer(listed: Peer, settings: Settings) -> str:
    if refused := listed.results - echo(settings.listener.ae_title, listed):
        raise InputError(
            f"it answers C-ECHO, but does not take '{min(refused)}'. "
            "Allow that there, or set this peer's results."
        )
    return f"answers C-ECHO at {listed.host}:{listed.port}"
