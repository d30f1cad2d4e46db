"""The check of analyses."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from scenefit.interfaces.analysis import Analysis
from scenefit.report import write_report
from scenefit.running.inputs import fresh
from scenefit.running.runner import run
from scenefit.scene import Scene
from scenefit.testing.common import check_component, require, same
from scenefit.testing.scenes import sample_scene, undisturbing


def check_analysis(analysis: Analysis, scenes: Sequence[Scene] | None = None) -> None:
    """Check that an analysis measures and combines alike each time, and that its part of the report can be drawn.

    Parameters
    ----------
    analysis : Analysis
        An instance.
    scenes : sequence of Scene, optional
        Some that suit it. By default, three from `sample_scene`.

    Raises
    ------
    AssertionError
        With the rule that it breaks.

    Examples
    --------
    >>> from scenefit import Measurement
    >>> class Height(Analysis):
    ...     type: str = "height"
    ...
    ...     def measure(self, scene):
    ...         return Measurement(columns={"rows": scene.shape[0]})
    >>> check_analysis(Height())
    """
    check_component(analysis)
    scenes = scenes or [sample_scene(seed) for seed in range(3)]
    first = undisturbing(analysis.measure, scenes[0])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ of \d+ scenes failed")
        results, again = (run({"analyses": [analysis]}, scenes, jobs=1) for _ in range(2))
    require(not results.failures, f"some scenes failed: {results.failures}")
    require(
        same(first, analysis.measure(fresh(scenes[0]))),
        "measure() must give the same result each time; keep no state, and draw from scene.rng()",
    )
    require(
        all(results.table(name).equals(again.table(name)) for name in results.tables),
        "combine() must give the same tables each time; keep no state, and seed what is random",
    )
    with tempfile.TemporaryDirectory() as folder:
        report = write_report(results, Path(folder))
    require(not report.problems, "\n".join(report.problems))
