"""Which scenes are independent of each other: each one, or each of the user's clusters of them."""

from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import Field

from scenefit import Scene
from scenefit.interfaces.analysis import Measured

Cluster = Annotated[
    str | None,
    Field(
        max_length=200,
        description="`group` or one of your own columns. Scenes that share a value count as one for intervals.",
    ),
]


def check(scene: Scene, cluster: Cluster) -> None:
    """A scene without a cluster fails when it is measured, so that it cannot stop the run at its end."""
    if cluster is None or cluster == "group":
        return
    value = scene.columns.get(cluster)
    if value in (None, "") or value != value:
        raise scene.error(f"it has no {cluster!r} to cluster by; use `group`, or fill a manifest's column")


def numbered(measured: Iterable[Measured], cluster: Cluster) -> Iterator[tuple[int, Measured]]:
    """Each scene with the number of its independent unit."""
    numbers: dict[str, int] = {}
    for number, scene in enumerate(measured):
        if cluster:
            value = scene.group if cluster == "group" else scene.columns.get(cluster)
            number = numbers.setdefault(str(value), len(numbers))
        yield number, scene


def unit_name(cluster: Cluster) -> str:
    return f"cluster of scenes (by {cluster})" if cluster else "scene"
