"""The check of sources."""

from pathlib import Path

from scenefit.interfaces.source import Source
from scenefit.scene import Scene
from scenefit.tables import Array
from scenefit.testing.common import check_component, pickled, require, same, survives


def check_source(source: Source) -> None:
    """Check that a source lists distinct scenes, the same each time, and loads each alike in any order and process.

    Parameters
    ----------
    source : Source
        With something to read. Its first two scenes and its last are loaded.

    Raises
    ------
    AssertionError
        With the rule that the source breaks.

    Examples
    --------
    >>> from scenefit.spec.experiment import resolve_source
    >>> check_source(resolve_source({"type": "dead_leaves", "count": 2, "width": 16, "height": 16}, []))
    """
    check_component(source)
    entries = source.scan().entries
    names = {entry.name for entry in entries}
    require(entries, "scan() found no scene; give the source something to read")
    require(len(names - {""}) == len(entries), "each entry needs a name of its own")
    require(source.scan().entries == entries, "scan() must list the same entries each time")
    chosen = entries if len(entries) <= 3 else [*entries[:2], entries[-1]]
    survives(chosen, "pickling, which takes entries to the workers", pickled)
    scenes = [source.load(entry) for entry in chosen]
    for entry, scene in reversed(list(zip(chosen, scenes, strict=True))):
        require(isinstance(scene, Scene), "load() must return a Scene")
        require(
            (scene.name, scene.group) == (entry.name, entry.group) and entry.columns.keys() <= scene.columns.keys(),
            "load() must give the scene its entry's name, group and columns",
        )
        require(all(Path(file).exists() for file in entry.files), "an entry names a file that is not there")
        again = pickled(source).load(entry)
        require(same(_pixels(scene), _pixels(again)), "load() must give the same scene each time; seed by the entry")


def _pixels(scene: Scene) -> list[Array | None]:
    return [scene.image, scene.range, scene.mask]
