"""How the answer of `compare` or `match` is shown in a terminal or a notebook, and saved."""

import html
import math
import os
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from scenefit.errors import ScenefitError, SpecError
from scenefit.interfaces.presenting import Plot
from scenefit.sets.selection import Selection
from scenefit.storage.export import write_csv
from scenefit.storage.folder import CURE, note_written, set_aside, written_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 100
"""Of printed paragraphs, in characters."""


class Answer(ABC):
    """A headline, a table with a row a statistic, remarks and figures."""

    remarks: list[str]
    _selection: Selection

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer in a sentence or two."""

    @abstractmethod
    def methods(self) -> str:
        """Give words for a paper's Methods section."""

    @abstractmethod
    def plots(self) -> list[Plot]:
        """Draw the figures, each with its caption and the table that it was drawn from."""

    @abstractmethod
    def _shown(self) -> dict[str, list[str]]:
        """The table as it is displayed: text by heading."""

    @abstractmethod
    def _footnotes(self) -> list[str]:
        """What explains the displayed table."""

    def figures(self) -> dict[str, "Figure"]:
        """Draw the figures, and give them by name."""
        return {plot.name: plot.figure for plot in self.plots()}

    def __repr__(self) -> str:
        below = [textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in (*self._footnotes(), *self.remarks)]
        parts = ["\n".join(self._table_lines()), "\n".join(below), textwrap.fill(self.headline, WIDTH)]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        table = pd.DataFrame(self._shown()).to_html(index=False, border=0)
        below = "".join(f"<p>{html.escape(line)}</p>" for line in (*self._footnotes(), *self.remarks))
        # The classes keep a notebook from reading a $ in a name as mathematics.
        top = f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.headline)}</b></p>'
        return f"{top}{table}{below}</div>"

    def _table_lines(self) -> Iterator[str]:
        """The first and last columns are words, set to the left. The others are set to the right."""
        columns = [[heading, *cells] for heading, cells in self._shown().items()]
        widths = [max(map(len, column)) for column in columns]
        for first, *middle, last in zip(*columns, strict=True):
            yield "  ".join([first.ljust(widths[0]), *map(str.rjust, middle, widths[1:]), last]).rstrip()

    def _write(self, folder: Path, tables: dict[str, pd.DataFrame], overwrite: bool) -> None:
        """Write `tables` and the figures' tables as CSV, the figures as PNG and PDF, and the text."""
        plots = self.plots()
        tables = {plot.name: plot.table for plot in plots if plot.table is not None} | tables
        csv_files = {f"{name}.csv": table for name, table in tables.items()}
        pictures = {f"{plot.name}.{kind}": plot.figure for plot in plots for kind in ("png", "pdf")}
        text_file = f"{type(self).__name__.lower()}.txt"
        paragraphs = [self.methods(), *(f"{plot.name}.png: {plot.caption}" for plot in plots)]
        text = "\n\n".join([str(self), *(textwrap.fill(paragraph, WIDTH) for paragraph in paragraphs)])
        try:
            self._make_room(folder, [*csv_files, *pictures, text_file], overwrite)
            for name, table in csv_files.items():
                cells = table.astype(object).where(table.notna(), None).to_dict("list")
                write_csv(folder / name, list(table), [cells])
            for name, figure in pictures.items():
                figure.savefig(folder / name)
                figure.set_layout_engine(None)  # Laying out costs more than drawing, so it is done once.
            (folder / text_file).write_text(f"{text}\n", "utf-8", "backslashreplace")
        except OSError as error:
            raise ScenefitError(f"cannot write to {folder}: {error.strerror}") from None

    def _make_room(self, folder: Path, names: list[str], overwrite: bool) -> None:
        """Refuse to replace anything unasked, or an input at all. A file that is not ours gets another name."""
        taken = [name for name in names if os.path.lexists(folder / name)]
        inputs = {each.input.path.resolve() for each in self._selection.sets if each.input.path}
        if read := [name for name in taken if (folder / name).resolve() in inputs]:
            raise SpecError(f"{folder / read[0]} is an input, and would be replaced; choose another folder")
        if taken and not overwrite:
            raise SpecError(f"{folder} already holds {', '.join(taken)}; {CURE}")
        folder.mkdir(parents=True, exist_ok=True)
        ours = written_files(folder)
        for name in taken:
            if folder / name in ours:
                (folder / name).unlink()  # If it is a link, what it points to must stay as it is.
            else:
                set_aside(folder / name)
        note_written(folder, names)


def cell(value: float, form: str = ".3g") -> str:
    """A number for the displayed table, which is blank if there is none."""
    if math.isnan(value):
        return ""
    if 999.5 <= abs(value) < 1e6:  # Three digits would need an exponent.
        return format(value, "+.0f" if form.startswith("+") else ".0f")
    return format(value, form)
