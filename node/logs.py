"""Logging that holds no patient data: studies and images appear by row number only."""

import logging
import threading
import traceback
from pathlib import Path


def start_logging(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    # Libraries quote header values and rows in their messages, so only the node's own pass.
    handler.addFilter(logging.Filter("node"))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    logging.getLogger("node").setLevel(level)
    logging.captureWarnings(True)
    threading.excepthook = _log_thread_end


def _log_thread_end(ending: threading.ExceptHookArgs) -> None:
    if ending.exc_value:
        logging.getLogger(__name__).warning(
            "A connection or thread ended with %s", cause(ending.exc_value)
        )


def cause(error: BaseException) -> str:
    """Name an error and where it arose. Its message may quote a header or a row, so is left out."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}"
