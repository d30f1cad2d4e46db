"""The sets of scenes that get curves of their own: all of them, and each group."""

from collections.abc import Iterator

from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Measured
from scenefit.stats.clusters import FILM, by_setting
from scenefit.tables import Table

MOST_GROUPS = 20
"""With more, only the top folders get curves, and none do if those are too many as well."""


class Groups:
    """Learns the scenes' groups in one pass over the measurements, to place each scene in the next.

    Parameters
    ----------
    cluster : str or None
        The analysis's setting. As in every summary, each group has its clusters found among its own scenes.
    """

    def __init__(self, cluster: str | None) -> None:
        self._setting = cluster
        self._scenes: dict[str, list[object]] = {name: [] for name in ("group", FILM, cluster) if name}

    def add(self, scene: Measured) -> None:
        """Take note of the next scene."""
        for name, cells in self._scenes.items():
            cells.append(scene.group if name == "group" else scene.columns.get(name))

    def clusters(self) -> dict[str | None, dict[int, int]]:
        """By group, give the cluster of each of its scenes, under the scene's position. None stands for all scenes."""
        members = summaries.members([str(group) for group in self._scenes["group"]])
        groups = [group for group in members if group is not None]
        if len(groups) > MOST_GROUPS:
            groups = [group for group in groups if "/" not in group]
        found = {}
        for group in [None, *groups] if len(groups) <= MOST_GROUPS else [None]:
            positions = members[group].tolist()
            own: Table = {name: [cells[at] for at in positions] for name, cells in self._scenes.items()}
            found[group] = dict(zip(positions, by_setting(self._setting, own).numbers.tolist(), strict=True))
        return found

    def places(self) -> Iterator[dict[str | None, int]]:
        """Yield for each scene in turn its cluster in each of its groups."""
        by_group = self.clusters()
        for position in by_group[None]:
            yield {group: clusters[position] for group, clusters in by_group.items() if position in clusters}
