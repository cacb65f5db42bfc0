"""The Celery application. A message carries no data: it only says that there is work."""

from celery import Celery

from node.configuration.settings import Settings

BELL = "hairline"
"""Names the task and its queue."""
POLL_SECONDS = 0.01
TIMEOUT_SECONDS = 5


def celery_app(settings: Settings) -> Celery:
    app = Celery("hairline", set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    if settings.broker_url:
        app.conf.broker_url = settings.broker_url.get_secret_value()
        app.conf.broker_transport_options = {
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "max_retries": 0,
        }
        return app
    folder = settings.data_dir / "broker"
    folder.mkdir(mode=0o700, exist_ok=True)
    app.conf.broker_url = "filesystem://"
    app.conf.broker_transport = "node.scheduling.folder_broker:Transport"
    app.conf.broker_transport_options = {
        "data_folder_in": str(folder),
        "data_folder_out": str(folder),
        "control_folder": str(folder / "control"),
        "polling_interval": POLL_SECONDS,
    }
    return app


def ring(app: Celery) -> None:
    """Leave one message, unless one is waiting."""
    with app.producer_or_acquire() as producer:
        if not producer.channel.queue_declare(BELL).message_count:
            app.send_task(BELL, queue=BELL, producer=producer)
