"""Writes the files that users open: tables, the report and scenes' pages."""

import hashlib
import re
from pathlib import Path

from scenefit.results import Results
from scenefit.storage.folder import Notify, claim


def write_inspection(results: Results, scene: str, notify: Notify) -> Path:
    """Write one scene's page into the result folder, and return its path."""
    from scenefit.report import write_scene_page

    assert results.folder is not None
    scene = results.scene_name(scene)
    # The digest tells apart names that differ only in case, in punctuation or in the part that is cut off.
    readable = re.sub(r"\W+", "-", scene)[-50:].strip("-")
    page = Path("inspect", f"{readable}-{hashlib.sha256(scene.encode()).hexdigest()[:6]}.html")
    with claim(results.folder, notify=notify) as folder, folder.staging() as staging:
        (staging / page).parent.mkdir()
        write_scene_page(results, scene, staging / page)
    return results.folder / page
