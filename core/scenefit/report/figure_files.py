"""Turns the report's figures into PDF, PNG and CSV files, drawing each only once.

All are drawn as pages of one PDF, since embedding the font takes longer than drawing a figure. The pages are then
split into files of their own, and rendered as pictures, which takes a tenth of the time of drawing them again.
"""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pikepdf
import pypdfium2
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages

from scenefit import plotting
from scenefit.interfaces.presenting import Plot
from scenefit.plotting.drawn_data import drawn_data
from scenefit.report.content import Content
from scenefit.storage.export import write_csv
from scenefit.tables import Table, length

FOLDER = "figures"
DPI = plotting.STYLE["savefig.dpi"]
POINTS_AN_INCH = 72
ALWAYS_LOSSLESS = 250_000
"""In bytes. A larger PNG may be shown on the page as a JPEG."""


@dataclass(frozen=True)
class SavedFigure:
    """One figure, as the page needs it."""

    analysis: str
    name: str
    """The name that its analysis gave it."""
    file_name: str
    caption: str
    inches: float
    files: dict[str, bytes]
    """By extension. The page shows the ``jpeg`` if there is one, and otherwise the ``png``."""


def save_figures(content: Content, folder: Path) -> list[SavedFigure]:
    """Write each figure of a report, and its data, into ``figures/`` below `folder`."""
    document = io.BytesIO()
    by_page: dict[int, SavedFigure] = {}
    with plotting.style(), PdfPages(document, metadata={"CreationDate": None}) as pages:
        for each in content.plots():
            with content.attempt(f"the figure {each.file_name}"):
                _draw(each.plot.figure, pages)
                (folder / FOLDER).mkdir(exist_ok=True)
                files = _write_table(each.plot, folder / FOLDER / f"{each.file_name}.csv")
                inches = each.plot.figure.get_figwidth()
                # A figure that fails halfway leaves a page behind, so pages are not simply counted off.
                by_page[pages.get_pagecount() - 1] = SavedFigure(
                    each.analysis.name, each.plot.name, each.file_name, each.plot.caption, inches, files
                )
    if not by_page:
        return []

    with pikepdf.open(document) as whole:
        for page, figure in by_page.items():
            figure.files["pdf"] = _page_alone(whole.pages[page])
            figure.files.update(_pictures(figure.files["pdf"]))
            for extension in ("pdf", "png"):
                (folder / FOLDER / f"{figure.file_name}.{extension}").write_bytes(figure.files[extension])
    return list(by_page.values())


def _draw(figure: Any, pages: PdfPages) -> None:
    # Left to itself, `savefig` goes through the whole drawing twice: once to lay it out, and once to keep it.
    if layout := figure.get_layout_engine():
        figure.set_dpi(DPI)
        FigureCanvasAgg(figure)  # It measures the text.
        layout.execute(figure)
        figure.set_layout_engine(None)
    pages.savefig(figure)


def _write_table(plot: Plot, path: Path) -> dict[str, bytes]:
    """Write the numbers behind a figure, if there are any. Those of a plot without a table are read off its axes."""
    table: Table
    if plot.table is None:
        table = drawn_data(plot.figure)
    else:
        frame = plot.table.reset_index(drop=not any(plot.table.index.names), allow_duplicates=True)
        cells = frame.astype(object).where(frame.notna(), None)
        table = {str(name): column.tolist() for name, column in cells.items()}
    if not length(table):
        return {}
    write_csv(path, list(table), [table])
    return {"csv": path.read_bytes()}


def _page_alone(page: pikepdf.Page) -> bytes:
    file = io.BytesIO()
    with pikepdf.new() as alone:
        alone.pages.append(page)
        alone.remove_unreferenced_resources()  # Or it would carry the photographs of every other figure.
        alone.save(file, deterministic_id=True)
    return file.getvalue()


def _pictures(pdf: bytes) -> dict[str, bytes]:
    with pypdfium2.PdfDocument(pdf) as document:
        # The size in pixels is rounded up, which must not turn 1000.0000001 into 1001.
        scale = DPI / POINTS_AN_INCH * (1 - 1e-6)
        pixels = document[0].render(scale=scale).to_pil()
    png, jpeg = io.BytesIO(), io.BytesIO()
    pixels.save(png, "png", dpi=(DPI, DPI), compress_level=3)
    if png.tell() > ALWAYS_LOSSLESS:
        pixels.save(jpeg, "jpeg", quality=80)
        if jpeg.tell() < png.tell() / 2:  # It holds photographs. Of lines and text, a JPEG saves little.
            return {"png": png.getvalue(), "jpeg": jpeg.getvalue()}
    return {"png": png.getvalue()}
