"""What a run gives back, and what `load` reads from a result folder."""

import os
from typing import TYPE_CHECKING

from scenefit.storage.reader import StoredResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(StoredResults):
    """The tables, arrays and figures of a run. Each is loaded on first use.

    `scenefit.run` and `scenefit.load` return one. Wherever an `analysis` is asked for, give its name or the analysis
    itself.

    Attributes
    ----------
    folder : pathlib.Path or None
        The result folder, or None if the results are only in memory.
    spec : dict
        The spec with every default filled in, as plain JSON data. Its paths are absolute.
    versions : dict of str to str
        Of scenefit and each plugin, by package.
    skipped : dict of str to int
        How many files were passed over, by kind.
    passed_over : dict of str to str
        By name, why each of them was.
    """

    def figures(self) -> dict[str, "Figure"]:
        """Draw the report's figures.

        Returns
        -------
        dict of str to matplotlib.figure.Figure
            By name.
        """
        from scenefit import report

        return report.figures(self)

    def plot(self, scene: str) -> "Figure":
        """Draw one scene's picture, histogram and fits.

        The picture is read again if its file can be reached. Otherwise the stored thumbnail stands in, if there is one.

        Parameters
        ----------
        scene : str
            Its name in `scenes`.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from scenefit import report

        return report.scene_figure(self, self.scene_name(scene))

    def _repr_html_(self) -> str:
        from scenefit import report

        return report.results_html(self)


def load(folder: str | os.PathLike[str]) -> Results:
    """Open a result folder. Its tables load without the images, and without the plugins that made them.

    Parameters
    ----------
    folder : str or path
        What a run was given as `out`.

    Returns
    -------
    Results

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> import scenefit
    >>> noise = np.random.default_rng(0).random((64, 64))
    >>> with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    ...     _ = scenefit.run("contrast", noise, out=folder)
    ...     scenefit.load(folder).scenes.status.tolist()
    ['ok']
    """
    return Results.open(folder)
