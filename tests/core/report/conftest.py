from typing import ClassVar, Literal

import numpy as np
import pytest

import scenefit
from scenefit import plotting
from scenefit.interfaces.analysis import Measurement
from scenefit.interfaces.presenting import Chart, Column, Explanation, Finding, Plot, Trace

NAMES = [
    "<img src=x onerror=alert(1)>.png",
    "=a$b_{.png",
    "$a_{$.png",
    '</script><!--" onclick="alert(2).png',
    "{{ 7 * 7 }} &amp; \\frac.png",
    "森の写真 غابة जंगल 🌲.png",
]


class Level(scenefit.Analysis):
    """Puts scene names wherever an analysis can. Its findings are plain text, and its plot has no table."""

    terms: ClassVar = {"level": "How <i>light</i> it is, as `level` says."}

    type: Literal["level"] = "level"

    def measure(self, scene):
        if not scene.area:
            raise scenefit.SceneError("<b>nothing</b> is valid")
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

    def explain(self, results, scene):
        trace = Trace(scene, np.array([0.0, 1]), np.array([0.0, 1]))
        return Explanation(f"This is {scene}.", [Chart(scene, scene, scene, [trace])])

    def methods(self):
        return "We took each scene's <mean>"


class Tone(scenefit.Analysis):
    """Has a class whose name is part of another's, and a reason that names both."""

    type: Literal["tone"] = "tone"

    def measure(self, scene):
        mean = float(scene.luminance.mean())
        tone = "dark" if mean < 0.4 else "not_dark"
        columns = {"why": f"{mean:.2f} tells dark from light", "mean": mean, "top": float(scene.luminance.max())}
        counts, _ = np.histogram(scene.luminance, 40, (0, 1))
        return Measurement(columns=columns | {"tone": tone}, arrays={"counts": counts})

    def describe(self):
        return {
            "why": Column("why", "The reason for the tone.", kind="detail"),
            "top": Column("top", "The brightest pixel.", main=False),
            "tone": Column("tone", "Dark below 0.4.", kind="category", levels=("black", "dark", "not_dark")),
            "mean": Column("mean", "The mean luminance."),
        }

    def findings(self, results):
        yield Finding("Some scenes are dark.", "by-group")

    def explain(self, results, scene):
        counts, bounds = results.arrays(self, scene)["counts"], np.linspace(0, 1, 41)
        traces = [Trace("observed", bounds, counts, "steps"), Trace("flat", bounds, np.full(41, 6.0), colour="#ff0000")]
        return Explanation(
            f"{counts.sum()} pixels of {scene} were counted.", [Chart("Histogram", "grey", "pixels", traces)]
        )


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def level():
    return Level


@pytest.fixture(scope="session")
def tone():
    return Tone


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


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """60 scenes that grow lighter with their number. The first 24 are dark. One group's accent is decomposed."""
    rng = np.random.default_rng(0)
    scenes = []
    for number in range(60):
        group = ["cafe\u0301", "forêt", "town"][number % 3]
        ripple = rng.uniform(0, 0.004, (16, 16))
        columns = {f"extra {column}": f"cell-{column}-{number}" for column in range(20)}
        scenes.append(scenefit.Scene(number / 60 + ripple, name=f"{group}/{number:02}", group=group, columns=columns))
    return scenefit.run({"analyses": [Tone()]}, scenes, out=tmp_path_factory.mktemp("survey"), jobs=1)
