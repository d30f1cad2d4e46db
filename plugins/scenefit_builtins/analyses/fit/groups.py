"""The groups among the scenes that stream past `combine`, and the independent clusters within each."""

from collections.abc import Iterator
from typing import Any

from scenefit import Array
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.summaries import members
from scenefit.stats import clusters


class Groups:
    """Notes each scene's group, and what else decides its cluster under an analysis's `cluster` setting."""

    def __init__(self, cluster: str | None) -> None:
        self._cluster = cluster
        self._columns: dict[str, list[Any]] = {name: [] for name in ("group", clusters.FILM, cluster) if name}

    @property
    def names(self) -> list[str]:
        """Each scene's group."""
        return self._columns["group"]

    def add(self, scene: Measured) -> None:
        """Note the next scene."""
        for name, column in self._columns.items():
            column.append(scene.group if name == "group" else scene.columns.get(name))

    def __iter__(self) -> Iterator[tuple[str | None, Array, Array]]:
        """Yield each group, with the positions of its scenes and their clusters. All scenes come first, as None.

        Clusters are found anew for each, since five folders can be clusters among all scenes but not within one.
        """
        for group, positions in members(self.names).items():
            own = {name: [column[position] for position in positions] for name, column in self._columns.items()}
            yield group, positions, clusters.by_setting(self._cluster, own).numbers
