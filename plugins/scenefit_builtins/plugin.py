"""The module that the `scenefit` entry point names."""

from pathlib import Path

from scenefit import Component, hookimpl
from scenefit_builtins import analyses, detectors, distributions, features, sources


@hookimpl
def scenefit_components() -> list[type[Component]]:
    kinds = (sources, features, detectors, distributions, analyses)
    return [component for kind in kinds for component in kind.COMPONENTS]


@hookimpl
def scenefit_experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("experiments").glob("*.json"))}


@hookimpl
def scenefit_demos() -> dict[str, dict[str, str]]:
    return {
        "fragmentation": {"type": "samples", "set": "photos"},
        "range-edges": {"type": "samples", "set": "motorcycle"},
    }
