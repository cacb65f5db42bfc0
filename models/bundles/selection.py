"""Chooses the bundle for each task: a site's own where it has one, else the shipped one."""

from pathlib import Path
from typing import Literal, overload

from models.bundles.bundle import (
    MANIFEST,
    SHIPPED,
    AnyBundle,
    DetectorBundle,
    RoiBundle,
    ViewBundle,
    load_bundle,
)
from models.errors import InputError


class Selection:
    def __init__(self, folder: Path | None = None) -> None:
        """`folder` is one bundle, or holds one folder for each."""
        self._own: dict[str, AnyBundle] = {}
        if folder is None:
            return
        manifests = [*folder.glob(MANIFEST), *folder.glob(f"*/{MANIFEST}")]
        if not manifests:
            raise InputError(
                f"{folder} holds no bundle: there is no {MANIFEST} in it or its folders."
            )
        for bundle in (load_bundle(manifest.parent) for manifest in manifests):
            if self._own.setdefault(bundle.manifest.task, bundle) is not bundle:
                raise InputError(
                    f"{folder} holds two bundles for '{bundle.manifest.task}'. Keep one."
                )

    @overload
    def load(self, task: Literal["detector"]) -> DetectorBundle: ...
    @overload
    def load(self, task: Literal["roi"]) -> RoiBundle: ...
    @overload
    def load(self, task: Literal["views"]) -> ViewBundle: ...
    def load(self, task: str) -> AnyBundle:
        return self._own.get(task) or load_bundle(SHIPPED / task)
