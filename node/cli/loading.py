from pathlib import Path
from typing import TYPE_CHECKING

from node.cli.terminal import messages

if TYPE_CHECKING:
    from pipelines.analyser import Analyser


def load_analyser(config: Path | None, bundles: Path | None) -> "Analyser":
    from node.analyser_start import dedicated_analyser
    from node.configuration.loading import load_settings
    from node.configuration.settings import Analysis

    settings = load_settings(config).analysis if config else Analysis()
    with messages.status("Loading the models"):
        return dedicated_analyser(
            settings.model_copy(update={"bundles": bundles or settings.bundles})
        )
