"""Small pictures of example scenes, by class."""

import io
from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image

from scenefit import Array, Plot, Scene
from scenefit.text import shortened
from scenefit.thumbnails import jpeg_thumbnail
from scenefit_builtins.analyses.fragmentation.report.reading import Setting
from scenefit_builtins.display_names import worded

WIDTH, HEIGHT = 240, 180
GAP, CAPTION = 12, 34
"""All in pixels of the sheet."""
PICTURE_INCHES, MARGIN_INCHES = 1.48, 1.0
LONGEST_NAME = 22


def preview(scene: Scene) -> dict[str, Array]:
    """Make the picture that is stored of an example."""
    return {"jpeg": np.frombuffer(jpeg_thumbnail(scene, WIDTH), np.uint8)}


def draw(own: Setting) -> Iterator[Plot]:
    """Draw a row for each class, if pictures were kept. They share one pair of axes, which is much quicker."""
    import pandas as pd

    from scenefit.plotting import subplots

    previews, class_of = own.results.previews(own.subject.name), own.scenes.set_index("scene")["class"]
    examples: dict[str, list[str]] = {}
    for scene in previews:
        examples.setdefault(class_of[scene], []).append(scene)
    if not examples:
        return

    across, down, columns = WIDTH + GAP, HEIGHT + CAPTION, max(map(len, examples.values()))
    sheet = Image.new("RGB", (columns * across, len(examples) * down), "white")
    size = MARGIN_INCHES + PICTURE_INCHES * columns, 0.1 + PICTURE_INCHES * down / across * len(examples)
    figure, [ax] = subplots(panel=size)
    for row, scenes in enumerate(examples.values()):
        for column, scene in enumerate(scenes):
            picture, middle, bottom = _picture(previews[scene]), column * across + across // 2, row * down + HEIGHT
            sheet.paste(picture, (middle - picture.width // 2, bottom - picture.height))
            ax.text(middle, bottom + 4, shortened(scene, LONGEST_NAME), ha="center", va="top", fontsize=7)
    ax.imshow(np.asarray(sheet), interpolation="none")
    ax.set_yticks(np.arange(len(examples)) * down + HEIGHT / 2, map(worded, examples))
    ax.set(xticks=[], frame_on=False)
    ax.tick_params(length=0)
    table = pd.DataFrame({"class": class_of[list(previews)].to_numpy(), "scene": list(previews)})
    yield Plot("gallery", f"Scenes drawn at random from each class, at {own.words}.", figure, table)


def _picture(stored: Mapping[str, Array]) -> Image.Image:
    """A folder of format 1 holds the pixels themselves."""
    picture = (
        Image.open(io.BytesIO(stored["jpeg"].tobytes())) if "jpeg" in stored else Image.fromarray(stored["picture"])
    )
    picture.thumbnail((WIDTH, HEIGHT))
    return picture
