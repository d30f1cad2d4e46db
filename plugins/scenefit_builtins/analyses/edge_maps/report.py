"""Lays out an example scene's small pictures as one sheet."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Array, Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WHITE, UNDEFINED = 254, 255
"""A picture's values run from 0 for black to `WHITE`."""
TAN = (240, 217, 168)
PALETTE = np.array([*(3 * [round(255 * grey / WHITE)] for grey in range(WHITE + 1)), TAN], np.uint8)

TITLE_POINTS = 7
LETTER, LINE, GAP = 11, 24, 12
"""In pixels of the sheet: the width of a title's letter, the height of its line, and the space between panels."""
TALLEST = 1.5
"""The greatest ratio of a panel's height to its column's width."""


def figures(previews: Mapping[str, Mapping[str, Array]]) -> Iterator[Plot]:
    """Draw a sheet for each scene, from its pictures under their row, column and title as JSON."""
    import pandas as pd

    for number, (scene, pictures) in enumerate(previews.items(), 1):
        if pictures:
            places = [json.loads(key) for key in pictures]
            caption = f"Maps (dark is low) and edges (black) of the scene {scene}. Tan marks what is undefined."
            table = pd.DataFrame(places, columns=["row", "column", "panel"]).assign(scene=scene)
            yield Plot(f"scene-{number}", caption, _sheet(places, list(pictures.values())), table)


def _sheet(places: list[tuple[int, int, str]], pictures: list[Array]) -> "Figure":
    """All panels in one picture at the saved resolution. Matplotlib would take seconds to lay out and resample them."""
    from PIL import Image

    from scenefit import plotting

    dpi = plotting.STYLE["savefig.dpi"]
    rows, columns = 1 + max(row for row, _, _ in places), 1 + max(column for _, column, _ in places)
    cell_width = int(dpi * min(plotting.COLUMN_WIDTH, plotting.PAGE_WIDTH / columns))
    titles = [textwrap.wrap(title, cell_width // LETTER) for _, _, title in places]
    title_height = GAP + LINE * max(map(len, titles))

    stored_height, stored_width = pictures[0].shape
    zoom = (cell_width - GAP) / max(stored_width, stored_height / TALLEST)
    width, height = max(1, round(zoom * stored_width)), max(1, round(zoom * stored_height))
    cell_height = title_height + height

    sheet = Image.new("RGB", (columns * cell_width, rows * cell_height + GAP), "white")
    figure, [ax] = plotting.subplots(panel=(sheet.width / dpi, sheet.height / dpi))
    for (row, column, _), lines, picture in zip(places, titles, pictures, strict=True):
        middle, top = column * cell_width + cell_width // 2, row * cell_height + title_height
        panel = Image.fromarray(PALETTE.take(picture, axis=0)).resize((width, height), Image.Resampling.HAMMING)
        sheet.paste(panel, (middle - width // 2, top))
        ax.text(middle, top - GAP, "\n".join(lines), horizontalalignment="center", fontsize=TITLE_POINTS)
    ax.imshow(np.asarray(sheet), interpolation="none")
    ax.set_axis_off()
    ax.set_position((0, 0, 1, 1))
    figure.set_layout_engine("none")
    return figure
