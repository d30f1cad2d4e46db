"""How an answer is shown in a terminal or a notebook, and saved."""

import html
import os
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scenefit.errors import ScenefitError, SpecError
from scenefit.storage.export import write_csv
from scenefit.storage.folder import CURE, note_written

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

WIDTH = 100


class Answer(ABC):
    """A sentence, a table with a row a statistic, remarks and figures."""

    remarks: list[str]

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer in a sentence or two."""

    @abstractmethod
    def methods(self) -> str:
        """Words for a paper's Methods section."""

    @abstractmethod
    def figures(self) -> dict[str, "Figure"]:
        """By name."""

    @abstractmethod
    def _shown(self) -> dict[str, list[str]]:
        """The table as it is displayed: text by heading."""

    @abstractmethod
    def _tables(self) -> dict[str, "pd.DataFrame"]:
        """The tables to save, by name."""

    def _footnotes(self) -> list[str]:
        return []

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the tables as CSV, the figures as PNG and PDF, and the text. No file is replaced unless told to."""
        path, tables, figures = Path(folder).expanduser(), self._tables(), self.figures()
        pictures = {f"{name}.{kind}": figure for name, figure in figures.items() for kind in ("png", "pdf")}
        text = f"{type(self).__name__.lower()}.txt"
        names = [*(f"{name}.csv" for name in tables), *pictures, text]
        if not overwrite and (taken := [name for name in names if os.path.lexists(path / name)]):
            raise SpecError(f"{folder} already holds {', '.join(taken)}; {CURE}")
        try:
            path.mkdir(parents=True, exist_ok=True)
            note_written(path, names)
            for name, table in tables.items():
                cells = table.astype(object).where(table.notna(), None).to_dict("list")
                write_csv(path / f"{name}.csv", list(table), [cells])
            for name, figure in pictures.items():
                figure.savefig(path / name)
                figure.set_layout_engine(None)  # Laying out costs more than drawing, so it is done once.
            (path / text).write_text(f"{self}\n\n{textwrap.fill(self.methods(), WIDTH)}\n", "utf-8", "backslashreplace")
        except OSError as error:
            raise ScenefitError(f"cannot write to {folder}: {error.strerror}") from None

    def __repr__(self) -> str:
        below = [textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in (*self._footnotes(), *self.remarks)]
        parts = ["\n".join(self._lines()), "\n".join(below), textwrap.fill(self.headline, WIDTH)]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        import pandas as pd

        table = pd.DataFrame(self._shown()).to_html(index=False, border=0)
        below = "".join(f"<p>{html.escape(line)}</p>" for line in (*self._footnotes(), *self.remarks))
        # The classes keep a notebook from reading a $ in a name as mathematics.
        top = f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.headline)}</b></p>'
        return f"{top}{table}{below}</div>"

    def _lines(self) -> Iterator[str]:
        """The first and last columns are words, and the others numbers."""
        columns = [[heading, *cells] for heading, cells in self._shown().items()]
        widths = [max(map(len, column)) for column in columns]
        for first, *numbers, last in zip(*columns, strict=True):
            yield "  ".join([first.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), last]).rstrip()


def number(value: float, form: str = ".3g") -> str:
    return format(value, form) if value == value else ""
