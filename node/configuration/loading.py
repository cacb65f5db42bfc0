from pathlib import Path

from models.toml_files import read_toml, validated
from node.configuration.settings import Settings


def load_settings(path: Path) -> Settings:
    """Folders are relative to the file, so every process finds the same ones."""
    settings = validated(Settings, read_toml(path), path)

    def anchored(folder: Path) -> Path:
        return path.absolute().parent / folder.expanduser()

    bundles = settings.analysis.bundles
    analysis = settings.analysis.model_copy(update={"bundles": bundles and anchored(bundles)})
    return settings.model_copy(
        update={"data_dir": anchored(settings.data_dir), "analysis": analysis}
    )
