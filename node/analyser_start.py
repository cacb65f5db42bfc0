"""Loads the analyser into a process that does little else."""

from typing import TYPE_CHECKING

from models.memory import reuse_memory, starting_up
from node.configuration.settings import Analysis

if TYPE_CHECKING:
    from pipelines.analyser import Analyser


def dedicated_analyser(settings: Analysis, gpu: int = 0) -> "Analyser":
    reuse_memory(megabytes=48)
    with starting_up():
        from pipelines.analyser import Analyser

        analyser = Analyser(**dict(settings), gpu=gpu)
    analyser.leave_cores_to_networks()
    return analyser
