from typing import Literal

import numpy as np
import pytest

import scenefit
from scenefit import Measurement, Plot, plotting

NAMES = [
    "<img src=x onerror=alert(1)>.png",
    "a$b_{.png",
    "$a_{$.png",
    '</script><!--" onclick="alert(2).png',
    "{{ 7 * 7 }} &amp; \\frac.png",
    "森の写真 غابة जंगल 🌲.png",
]


class Level(scenefit.Analysis):
    """Puts scene names wherever an analysis can."""

    type: Literal["level"] = "level"

    def measure(self, scene):
        if not scene.area:
            raise scene.error("<b>nothing</b> is valid")
        level = float(np.nanmean(scene.luminance))
        return Measurement(columns={"level": level, "log level": np.log10(level) if level > 0 else np.nan})

    def findings(self, results):
        yield f"The first scene is {results.scenes.scene[0]}."

    def figures(self, results):
        figure, (axes,) = plotting.subplots(panel=(5, 3))
        for row in results.scenes.head(8).itertuples():
            axes.plot([1, 1e6], [row.Index + 1] * 2, label=row.scene)
        axes.set(xscale="log", title=results.scenes.scene[0], yticks=range(8), ylabel="row")
        axes.set_yticklabels((list(results.scenes.scene) * 8)[:8])
        axes.legend(loc="upper right")
        yield Plot("names", f"From {results.scenes.scene[0]}.", figure)

    def methods(self):
        return "We took each scene's <mean>"


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def level():
    return Level


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Scenes with awkward names, at levels whose order as text is not their order as numbers. One fails."""
    scenes = [
        scenefit.Scene(np.full((2, 2), level), name=name, group=name, columns={"<i>site</i>": name})
        for name, level in zip(NAMES, [10.0, 9.0, 1e-7, -2.0, 100.0, 0.5], strict=True)
    ]
    scenes.append(scenefit.Scene(np.full((2, 2), np.nan), name="<u>empty</u>"))
    spec = {"description": "<script>alert(3)</script>", "analyses": [Level()]}
    with pytest.warns(UserWarning, match="1 of 7 scenes failed"):
        return scenefit.run(spec, scenes, out=tmp_path_factory.mktemp("study"), jobs=1)
