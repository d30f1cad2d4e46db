"""Saves a figure as PNG and PDF, and gives the page its own copy."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from PIL import Image

from scenefit.interfaces.presenting import Plot
from scenefit.plotting import STYLE

FOLDER = "figures"
DPI = STYLE["savefig.dpi"]
LARGEST_LOSSLESS = 250_000
"""In bytes. A larger figure holds photographs, and goes into the page as a JPEG."""


@dataclass(frozen=True)
class Picture:
    path: str
    """Of its files below the result folder, without the extension."""
    caption: str
    inches: float
    address: str
    """The picture itself, as a data URL."""


def save(plot: Plot, folder: Path) -> Picture:
    figure, path = plot.figure, f"{FOLDER}/{plot.name}"
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    figure.set_layout_engine(None)  # Laying out costs more than drawing, so the PDF reuses this one.
    with PdfPages(pdf := io.BytesIO(), metadata={"CreationDate": None}) as pages:
        pages.savefig(figure)
    shown, kind = io.BytesIO(), "png"
    pixels.save(shown, kind, dpi=(DPI, DPI), compress_level=3)
    (folder / FOLDER).mkdir(exist_ok=True)
    (folder / f"{path}.pdf").write_bytes(pdf.getvalue())
    (folder / f"{path}.png").write_bytes(shown.getvalue())
    if shown.tell() > LARGEST_LOSSLESS:
        shown, kind = io.BytesIO(), "jpeg"
        pixels.save(shown, kind, quality=80)
    address = f"data:image/{kind};base64,{base64.b64encode(shown.getvalue()).decode()}"
    return Picture(path, plot.caption, figure.get_figwidth(), address)
