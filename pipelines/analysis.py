from dataclasses import dataclass

from pipelines.drawing import Colours
from pipelines.results import ImageResult


@dataclass(frozen=True, eq=False)
class Analysis:
    result: ImageResult
    drawing: Colours | None = None
