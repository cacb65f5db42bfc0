"""A broker that needs no server: kombu's file transport, made safe for several processes."""

import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):  # type: ignore[misc]
    def _put(self, queue: str, payload: Any, **_: Any) -> None:
        """The stock channel shows a file before it is written."""
        unfinished = Path(self.data_folder_out, f"{uuid.uuid4().hex}.partial")
        unfinished.write_text(dumps(payload))
        unfinished.rename(unfinished.with_suffix(f".{queue}.msg"))

    def _get(self, queue: str) -> Any:
        """The stock channel moves messages through the system's temporary folder."""
        for path in Path(self.data_folder_in).glob(f"*.{queue}.msg"):
            try:
                message = path.read_text()
                path.unlink()
                return loads(message)
            except (FileNotFoundError, ValueError):  # Another worker's, or lost to a power cut.
                path.unlink(missing_ok=True)
        raise Empty


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
