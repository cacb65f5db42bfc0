"""Why a file gets no analysis. Each message is a reason that the user sees."""

# The largest detectors give about 20 million pixels, and a stitched whole leg about 60 million.
MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 512 * 2**20
TOO_MANY_BYTES = f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"


class UnreadableError(Exception):
    """The file holds no picture that can be read."""


class DiskError(UnreadableError):
    """The fault is not the file's own, and may pass."""


class OutOfScopeError(Exception):
    """The picture shows nothing that the models look at."""


class UnusableError(Exception):
    """The picture may show a limb, but not in a form that the models can judge."""


def require_bounded(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableError(
            f"the image has {width} x {height} pixels; the limit is {MAX_PIXELS:,} in all"
        )
