"""Logging that holds no patient data: studies and images appear by row number only."""

import logging
import traceback
from pathlib import Path

# These quote header values in their messages.
SILENCED = ("pydicom", "pynetdicom", "highdicom", "py.warnings", "celery", "kombu")


def start_logging(level: int = logging.INFO) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("node").setLevel(level)
    logging.captureWarnings(True)
    for name in SILENCED:
        logging.getLogger(name).handlers = [logging.NullHandler()]
        logging.getLogger(name).propagate = False


def cause(error: BaseException) -> str:
    """Name an error and where it arose. Its message may quote a header or a row, so is left out."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}"
