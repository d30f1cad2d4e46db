"""Brings a store's thumbnails and previews in line with the scenes that are to have them."""

from collections.abc import Collection, Mapping

from scenefit.running import tasks
from scenefit.running.workers import Workers
from scenefit.storage.folder import Notify
from scenefit.storage.store import Store


def store_pictures(
    store: Store,
    workers: Workers,
    items: Mapping[str, tasks.Item],
    thumbnails: Collection[str],
    previews: Mapping[str, Collection[str]],
    notify: Notify,
) -> None:
    """Load scenes again for the pictures that the store lacks.

    Parameters
    ----------
    store : Store
    workers : Workers
    items : mapping
        By name, the scenes that can be loaded. Any other goes without.
    thumbnails : collection of str
        The scenes that are to have a thumbnail.
    previews : mapping
        By analysis, the scenes that are to have its preview.
    notify : callable
        Hears of each picture that could not be made.
    """
    lack_thumbnail = set(thumbnails).difference(store.pictured("thumbnail"))
    lack_preview = {name: set(scenes).difference(store.pictured("preview", name)) for name, scenes in previews.items()}
    requests = []
    for scene in sorted(lack_thumbnail.union(*lack_preview.values()) & items.keys()):
        analyses = [name for name, scenes in lack_preview.items() if scene in scenes]
        requests.append(tasks.PictureRequest(items[scene], scene in lack_thumbnail, analyses))
    for batch in workers.map(tasks.pictures, requests, on_death=lambda request, cause: cause):
        store.add(part for made in batch if not isinstance(made, str) for part in made)
        for problem in {made for made in batch if isinstance(made, str)}:
            notify(f"a scene has no picture: {problem}")


def drop_other_pictures(store: Store, thumbnails: Collection[str], previews: Mapping[str, Collection[str]]) -> None:
    """Delete all pictures but these. `previews` names every analysis."""
    store.keep_pictures(thumbnails, "thumbnail")
    for analysis, scenes in previews.items():
        store.keep_pictures(scenes, "preview", analysis)
