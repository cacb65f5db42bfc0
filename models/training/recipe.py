"""A recipe is a TOML file that says how to train one bundle. `docs/training.md` lists the keys."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from models.errors import InputError
from models.toml_files import read_toml, validated

SHIPPED_RECIPES = Path(__file__).parents[1] / "recipes"


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    credits: tuple[str, ...] = Field(min_length=1)
    steps: int = Field(gt=0)
    batch_size: int = Field(default=24, gt=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    frozen_stages: int = Field(default=0, ge=0, le=5)
    skip_chance: float = Field(default=0.1, ge=0, lt=1)
    seed: int = Field(default=0, ge=0)
    hip_stems: Path | None = None

    def settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"credits"})


class DetectorRecipe(Recipe):
    task: Literal["detector"] = "detector"
    long_side: int = Field(default=608, ge=128, le=2048)
    crop_side: int = Field(default=192, ge=64, le=1024, multiple_of=16)
    fracture_share: float = Field(default=0.4, gt=0, lt=1)
    false_alarm_share: float = Field(default=0.25, ge=0, lt=1)
    hip_stem_share: float = Field(default=0.1, ge=0, lt=1)
    box_weight: float = Field(default=2, gt=0)
    branches: int = Field(default=1, ge=1, le=10)


class RoiRecipe(Recipe):
    task: Literal["roi"] = "roi"
    long_side: int = Field(default=384, ge=128, le=2048)
    crop_side: int = Field(default=192, ge=64, le=1024, multiple_of=16)
    masks: Path
    hip_stem_masks: Path | None = None


class ViewRecipe(Recipe):
    task: Literal["views"] = "views"
    long_side: int = Field(default=224, ge=64, le=1024, multiple_of=32)
    labels: Path | None = None
    landmarks: Path | None = None
    hip_stem_masks: Path | None = None
    chests: Path | None = None


AnyRecipe = DetectorRecipe | RoiRecipe | ViewRecipe
RECIPES: dict[str, type[AnyRecipe]] = {
    "detector": DetectorRecipe,
    "roi": RoiRecipe,
    "views": ViewRecipe,
}


def find_recipe(name: str) -> Path:
    shipped = {path.stem: path for path in sorted(SHIPPED_RECIPES.glob("*.toml"))}
    if name not in shipped and not Path(name).is_file():
        raise InputError(f"{name} is neither a file nor a shipped recipe ({', '.join(shipped)}).")
    return shipped.get(name, Path(name))


def load_recipe(path: Path) -> AnyRecipe:
    values = read_toml(path)
    if str(values.get("task")) not in RECIPES:
        raise InputError(f"{path}: task accepts {', '.join(RECIPES)}.")
    recipe: AnyRecipe = validated(RECIPES[values["task"]], values, path)
    return recipe
