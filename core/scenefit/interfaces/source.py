"""Where scenes come from."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from scenefit.interfaces.component import Component
from scenefit.scene import Scene
from scenefit.tables import Cell, Labels


@dataclass(frozen=True, slots=True)
class Entry:
    """A scene that has not been loaded yet.

    A stored measurement is tied to the entry: name in `files` every file that `load` reads, and put in `detail`
    whatever else tells it what to load, such as a page number or a manifest's row.

    Parameters
    ----------
    name, group : str
        The scene's name, which no other scene has, and its group.
    files : tuple of Path
        The files that `load` reads, with the image first.
    detail : mapping
        Anything else that `load` needs.
    columns : mapping
        The user's own cells, which pass through to the `scenes` table.
    """

    name: str
    group: str = ""
    files: tuple[Path, ...] = ()
    detail: Labels = field(default_factory=dict)
    columns: Labels = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A file or folder among the inputs that gives no scene.

    Parameters
    ----------
    name : str
        What the report calls it. As with a scene's name, it is no absolute path.
    reason : str
        In plain words that suit one file or many, such as "hidden".
    path : str
        Where it lies.
    """

    name: str
    reason: str
    path: str


@dataclass(frozen=True)
class Listing:
    """What a source found.

    Parameters
    ----------
    entries : list of Entry
        The scenes, in any order.
    skipped : collections.Counter
        How many files were passed over, by extension.
    passed_over : list of PassedOver
        Which those are, so that the report can name them.
    """

    entries: list[Entry]
    skipped: Counter[str] = field(default_factory=Counter)
    passed_over: list[PassedOver] = field(default_factory=list)


class Source(Component):
    """Lists scenes cheaply, and loads one.

    A source that reads files has a field `paths: tuple[SpecPath, ...]`, which a run's inputs replace.
    """

    @abstractmethod
    def scan(self) -> Listing:
        """All scenes, under distinct names. Raises `SpecError` if the source as a whole is wrong."""

    @abstractmethod
    def load(self, entry: Entry) -> Scene:
        """The scene, with the entry's name, group and columns. Raises `SceneError` if it cannot be read."""

    def adopt(self, scene: Scene) -> Scene:
        """A scene that was passed from Python, with this source's settings applied as they would be to a file."""
        return scene

    def manifest_row(self, entry: Entry) -> dict[str, Path | Cell]:
        """The cells of a manifest's row that gives this scene's pixels again. Empty if no file holds them."""
        return {"image": entry.files[0]} if entry.files else {}
