"""What counts as one independent unit in a comparison. Views of one thing, or frames of one film, do not."""

import itertools
import posixpath
from dataclasses import dataclass

import numpy as np

from scenefit.errors import SpecError
from scenefit.sets.scene_set import SceneSet, column_named
from scenefit.stats import clusters
from scenefit.stats.clusters import EACH_SCENE, FEWEST_CLUSTERS, FILM, Clusters
from scenefit.tables import Array


@dataclass(frozen=True)
class Units:
    """The independent units of each set.

    Parameters
    ----------
    numbers : list of ndarray of int
        For each set, the unit of each scene.
    noun : str
        What a unit is: "scene", "folder", "film", or the name of the user's column.
    paired : bool
        Whether a number stands for the same unit in every set.
    remarks : list of str
        What the user should know of them.
    """

    numbers: list[Array]
    noun: str
    paired: bool
    remarks: list[str]

    @property
    def counts(self) -> list[int]:
        """How many each set has."""
        return [np.unique(each).size for each in self.numbers]

    @property
    def are_scenes(self) -> bool:
        """Whether every unit is a single scene."""
        return self.counts == [each.size for each in self.numbers]


def find_units(sets: list[SceneSet], cluster: str | None, scenes_paired: bool, may_pair: bool) -> Units:
    """Find the units by the rule of `scenefit.stats.clusters`, applied to all sets alike.

    Parameters
    ----------
    sets : list of SceneSet
    cluster : str or None
        A column, "none" for each scene, or None for subfolders where every set has enough of them.
    scenes_paired : bool
        Whether row i of every set shows the same thing. Such scenes stay in one unit.
    may_pair : bool
        Whether units that occur in every set are paired, even though their scenes are not.
    """
    folders = [_folders(each) for each in sets]
    by_folder = cluster is None and all(len(set(each)) >= FEWEST_CLUSTERS for each in folders)
    if by_folder:
        labels = [[f"{folder}/" for folder in each] for each in folders]  # The top folder's name is empty.
        noun = "folder"
    elif cluster is None:
        labels = [each.labels(FILM) for each in sets]
        noun = "film" if any(map(any, labels)) else "scene"
    elif cluster != EACH_SCENE:
        noun = column_named(cluster, [each.input for each in sets], "cluster by")
        labels = _full_labels(sets, noun)
    else:
        labels, noun = [[""] * len(each) for each in sets], "scene"
    own = [clusters.assign(each, labels=each) for each in labels]

    remarks = []
    if cluster is None and not by_folder and any(len(set(each)) > 1 for each in folders):
        remarks.append(
            f"Folders are not the units, since a set has fewer than {FEWEST_CLUSTERS}. So the conclusion holds for "
            "these folders only, and not for others of their kind."
        )
    if scenes_paired:
        return Units([_coarsest(own).numbers] * len(sets), noun, True, remarks)

    # A label names the same thing in two sets if the user chose its column, or if both sets are from one input.
    is_shared = cluster is not None or len({each.input for each in sets}) == 1
    distinct = [set(each) for each in labels]
    if is_shared and may_pair and "" not in distinct[0] and all(each == distinct[0] for each in distinct):
        return Units([np.unique(each, return_inverse=True)[1] for each in labels], noun, True, remarks)
    if is_shared and any((first & second) - {""} for first, second in itertools.combinations(distinct, 2)):
        remarks.append(f"A {noun} that occurs in several sets counts as a separate unit in each, which is cautious.")
    return Units([each.numbers for each in own], noun, False, remarks)


def _folders(scene_set: SceneSet) -> list[str]:
    """Each scene's folder, at the topmost level that has enough of them. So wood/day and wood/night stay together."""
    folders = scene_set.labels("group")
    if len(set(folders)) == 1:  # A manifest or table may give a whole set one group. Then the names tell the folders.
        folders = [posixpath.dirname(name) for name in scene_set.labels("scene")]
    return clusters.folders(folders)


def _full_labels(sets: list[SceneSet], column: str) -> list[list[str]]:
    """A column's labels in each set. An empty one could hide scenes that belong together, so it is refused."""
    labels = [each.labels(column) for each in sets]
    if column == "group":
        return [[f"{group}/" for group in each] for each in labels]
    for scene_set, own in zip(sets, labels, strict=True):
        if "" in own:
            scene = scene_set.labels("scene")[own.index("")]
            raise SpecError(f"{scene!r} of {scene_set.name} has no {column} to cluster by; fill the column")
    return labels


def _coarsest(by_set: list[Clusters]) -> Clusters:
    """Pairs are grouped as the set with the fewest units groups them."""
    return min(by_set, key=lambda each: each.count)
