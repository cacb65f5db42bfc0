from pathlib import Path
from typing import TYPE_CHECKING

from models.memory import reuse_memory, starting_up
from node.cli.terminal import messages

if TYPE_CHECKING:
    from pipelines.analyser import Analyser


def load_analyser(config: Path | None, bundles: Path | None) -> "Analyser":
    from node.configuration.loading import load_settings
    from node.configuration.settings import Analysis

    settings = load_settings(config).analysis if config else Analysis()
    reuse_memory(megabytes=128)
    with messages.status("Loading the models"), starting_up():
        from pipelines.analyser import Analyser

        Analyser.leave_cores_to_networks()
        return Analyser(
            **dict(settings.model_copy(update={"bundles": bundles or settings.bundles}))
        )
