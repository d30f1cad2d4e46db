"""Which scenes are independent of each other. Views of one thing, or frames of one film, count as one cluster."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scenefit.errors import SceneError
from scenefit.tables import Array, Labels

FEWEST_CLUSTERS = 5
"""With fewer, their spread is too uncertain for an interval of any use."""
MOST_KEPT_APART = 64
"""Student's t on 63 degrees of freedom is within 2% of the normal, so keeping more apart would gain nothing."""
FILM = "film"
"""The column that names the film which a scene is a frame of."""
EACH_SCENE = "none"
"""The setting that takes every scene as independent."""


@dataclass(frozen=True)
class Clusters:
    """The independent units among some scenes.

    Parameters
    ----------
    numbers : ndarray of int
        Each scene's cluster, counted from zero in order of appearance.
    unit : str
        What a cluster is: "scene", "folder", "film", or the name of the user's column.
    """

    numbers: Array
    unit: str

    @property
    def count(self) -> int:
        """The number of clusters."""
        return int(self.numbers.max(initial=-1)) + 1


def assign(
    groups: Sequence[str],
    films: Sequence[Any] | None = None,
    labels: Sequence[Any] | None = None,
    unit: str = "cluster",
) -> Clusters:
    """Find the independent units among scenes that are pooled.

    The user's `labels` decide, if there are any. Otherwise each folder is one unit, provided that there are five or
    more. With fewer, each film is one, and so is each still picture.

    Parameters
    ----------
    groups : sequence of str
        Each scene's folder, or its group in a manifest.
    films : sequence, optional
        The film that each scene is a frame of. Empty for a still picture.
    labels : sequence, optional
        Scenes that share a label are one unit. A scene with an empty label is a unit of its own.
    unit : str
        What to call such a unit.

    Returns
    -------
    Clusters

    Examples
    --------
    >>> assign(["cork", "cork", "wool"]).numbers
    array([0, 1, 2])
    >>> assign(["cork", "cork", "wool", "sand", "foil", "bread"]).numbers
    array([0, 0, 1, 2, 3, 4])
    """
    if labels is not None:
        return Clusters(_numbered(labels), unit)
    if len(set(groups)) >= FEWEST_CLUSTERS:
        return Clusters(
            _numbered(f"{group}/" for group in folders(groups)), "folder"
        )  # The top folder's name is empty.
    if films is not None and not all(map(_is_empty, films)):
        return Clusters(_numbered(films), "film")
    return Clusters(np.arange(len(groups)), "scene")


def folders(groups: Sequence[str]) -> list[str]:
    """Find each scene's folder at the topmost level that has five or more. So wood/day and wood/night stay together.

    Parameters
    ----------
    groups : sequence of str
        Each scene's group, with slashes between the folders of a path.

    Returns
    -------
    list of str
        The groups themselves, if no level above has so many.

    Examples
    --------
    >>> folders(["wood/day", "wood/night", "cork/day", "wool/day", "sand/day", "foil/day"])
    ['wood', 'wood', 'cork', 'wool', 'sand', 'foil']
    """
    paths = {group: group.split("/") for group in set(groups)}
    for depth in range(1, max(map(len, paths.values()), default=0)):
        above = {group: "/".join(path[:depth]) for group, path in paths.items()}
        if len(set(above.values())) >= FEWEST_CLUSTERS:
            return [above[group] for group in groups]
    return list(groups)


def by_setting(cluster: str | None, scenes: Mapping[str, Any]) -> Clusters:
    """Find the independent units as a user's `cluster` setting asks.

    Parameters
    ----------
    cluster : str or None
        The name of a column, "none" for each scene, or None for the rule of `assign`.
    scenes : mapping of str to sequence
        Columns of ``scenes``: ``group``, ``film`` if there are films, and the one that `cluster` names.

    Returns
    -------
    Clusters

    Examples
    --------
    >>> by_setting("site", {"group": ["", "", ""], "site": ["yard", "hall", "yard"]}).numbers
    array([0, 1, 0])
    """
    groups = list(scenes["group"])
    if cluster == EACH_SCENE:
        return Clusters(np.arange(len(groups)), "scene")
    if cluster == "group":
        return assign(groups, labels=[f"{group}/" for group in groups], unit="group")
    if cluster is not None:
        return assign(groups, labels=list(scenes[cluster]), unit=cluster)
    return assign(groups, list(scenes[FILM]) if FILM in scenes else None)


def require_label(cluster: str | None, columns: Labels) -> None:
    """Fail a scene whose `columns` lack the one to cluster by, so that this cannot stop a run at its end.

    Parameters
    ----------
    cluster : str or None
        An analysis's `cluster` setting.
    columns : mapping
        The scene's own columns.

    Examples
    --------
    >>> require_label("person", {"session": 1})
    Traceback (most recent call last):
    scenefit.errors.SceneError: it has no 'person' to cluster by; use `group`, or fill a manifest's column
    """
    if cluster not in (None, EACH_SCENE, "group") and _is_empty(columns.get(str(cluster))):
        raise SceneError(f"it has no {cluster!r} to cluster by; use `group`, or fill a manifest's column")


@dataclass
class ClusterSums:
    """Adds up one array a scene, and keeps the clusters apart so that their spread can be seen.

    Memory stays flat: more than 64 clusters are assigned in turn to 64 sums, which are as independent of each other as
    the clusters are.

    Parameters
    ----------
    merge : callable
        Adds two arrays. Give another where they are not added element by element.

    Examples
    --------
    >>> sums = ClusterSums()
    >>> for cluster, counts in [(7, [1, 2]), (7, [1, 0]), (9, [5, 5])]:
    ...     sums.add(cluster, np.array(counts))
    >>> np.array(sums.parts)
    array([[2, 2],
           [5, 5]])
    """

    merge: Callable[[Array, Array], Array] = np.add
    parts: list[Array] = field(default_factory=list, init=False)
    """One sum for each cluster that gave anything."""
    scenes: int = field(default=0, init=False)
    """How many arrays were added."""
    _places: dict[int, int] = field(default_factory=dict, init=False)

    def add(self, cluster: int, array: Array) -> None:
        """Add a scene's `array` to the sum of its `cluster`."""
        place = self._places.setdefault(cluster, len(self._places) % MOST_KEPT_APART)
        if place < len(self.parts):
            self.parts[place] = self.merge(self.parts[place], array)
        else:
            self.parts.append(array)
        self.scenes += 1


def _is_empty(cell: Any) -> bool:
    return cell is None or cell != cell or cell == ""


def _numbered(labels: Iterable[Any]) -> Array:
    numbers: dict[Hashable, int] = {}
    keys = (position if _is_empty(label) else str(label) for position, label in enumerate(labels))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
