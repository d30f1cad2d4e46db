"""Format 1 stored absolute paths. This reads them as the current format has them, and scrubs them from a store.

Its meta key ``paths`` gave, for each absolute path in the spec, the way to it from the result folder.
"""

import os
from pathlib import Path
from typing import Any

from scenefit.privacy import without_folders
from scenefit.spec.paths import MARK, Ways, map_text
from scenefit.storage.origins import Origin
from scenefit.storage.store import Store


def marked_spec(store: Store, ways: Ways) -> dict[str, Any]:
    """The spec, with the marked way to each of its paths."""
    places = _places(store, ways)
    return dict(map_text(store.get("spec"), lambda text: MARK + ways.to(places[text]) if text in places else text))


def origins(store: Store, ways: Ways) -> dict[str, Origin]:
    """By scene, its origin."""
    moved = next(((old, new) for old, new in _places(store, ways).items() if Path(old) != new), None)
    found = {}
    for name, stamp, _ in store.stamps():
        file = Path(stamp.origin)
        if not file.is_absolute():
            found[name] = Origin.parse(stamp.origin)
            continue
        if moved:  # The whole project went along, so the file lies as it did in relation to that path.
            old, new = moved
            file = Path(os.path.normpath(new / os.path.relpath(file, old)))
        found[name] = Origin.of_file(file, ways)
    return found


def upgrade(store: Store, ways: Ways) -> None:
    """Bring a store to the current format. Its measurements stay as they are, and its exports are left to rewrite."""
    known = list(map(Path, store.get("paths", {})))
    files = {name: Path(stamp.origin) for name, stamp, ok in store.stamps() if not ok}
    messages = {
        name: without_folders(cells["core"]["message"], [files[name], *known])
        for name, _, cells in store.scenes(ok=False)
    }
    texts = {name: str(origin) for name, origin in origins(store, ways).items()}
    spec = store.get("spec") and marked_spec(store, ways)
    store.amend(texts, messages, spec=spec, paths={}, exported=None, to_scrub=True)
    store.raise_format()


def _places(store: Store, ways: Ways) -> dict[str, Path]:
    """Where each of the spec's paths is now: at the end of its way if it was moved along, and else where it was."""
    places = {}
    for path, way in store.get("paths", {}).items():
        along = ways.back(way)
        is_there = along.parent.exists() if "*" in along.name else along.exists()
        places[path] = along if is_there and along.resolve() != Path(path).resolve() else Path(path)
    return places
