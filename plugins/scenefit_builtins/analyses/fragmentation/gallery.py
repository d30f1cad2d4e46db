"""Small pictures of example scenes, by class."""

import math
from collections.abc import Mapping

import numpy as np
from PIL import Image

from scenefit import Array, Plot, Scene
from scenefit_builtins.phrases import worded

WIDTH, HEIGHT = 240, 180
GAP, CAPTION = 12, 34
LONGEST_NAME = 30


def thumbnail(scene: Scene) -> Array:
    """Grey bytes, stretched and brightened, since pictures that are linear in light look black as they are."""
    step = math.ceil(max(scene.shape) / (4 * WIDTH))
    grey = scene.mix(rows=slice(None, None, step))[:, ::step]
    known = grey[np.isfinite(grey)]
    low, middle, high = np.quantile(known if known.size else [0], [0.005, 0.5, 0.995])
    span = high - low
    shown = np.clip((grey - low) / span, 0, 1) if span else 0 * grey + 0.5
    if middle - low < span / 4:
        shown = np.sqrt(shown)
    picture = Image.fromarray(np.nan_to_num(255 * shown, nan=255).astype(np.uint8))
    picture.thumbnail((WIDTH, HEIGHT))
    return np.asarray(picture)


def draw(examples: Mapping[str, Mapping[str, Array]], setting: str) -> Plot:
    """A row for each class, from its scenes' thumbnails by name. They share one axes, which is much quicker."""
    from scenefit.plotting import subplots

    across, down, columns = WIDTH + GAP, HEIGHT + CAPTION, max(map(len, examples.values()))
    sheet = np.full((len(examples) * down, columns * across), 255, np.uint8)
    figure, [axes] = subplots(panel=(1.1 + 1.7 * columns, 0.1 + 1.7 * down / across * len(examples)))
    for row, pictures in enumerate(examples.values()):
        for column, (name, picture) in enumerate(pictures.items()):
            (height, width), middle, bottom = picture.shape, column * across + across // 2, row * down + HEIGHT
            sheet[bottom - height : bottom, middle - width // 2 : middle - width // 2 + width] = picture
            axes.text(middle, bottom + 4, shortened(name), ha="center", va="top", fontsize=6.5)
    axes.imshow(sheet, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.set_yticks(np.arange(len(examples)) * down + HEIGHT / 2, map(worded, examples))
    axes.set(xticks=[], frame_on=False)
    axes.tick_params(length=0)
    caption = f"Scenes drawn at random from each class, at {setting}. Their contrast is stretched for display."
    return Plot("gallery", caption, figure)


def shortened(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
