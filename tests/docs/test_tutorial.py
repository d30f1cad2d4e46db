"""The tutorial's one-number analysis gets all that the tutorial promises."""

import re
from pathlib import Path

import numpy as np
import pytest

import scenefit

TUTORIAL = Path(__file__).parents[2] / "docs" / "plugins.md"


def test_one_number_a_scene_is_summarised_drawn_explained_compared_and_matched(tmp_path):
    module = re.search(r'scenefit_steps\.py"\n(.*?)^```', TUTORIAL.read_text("utf-8"), re.S | re.M)[1]
    exec(module, tutorial := {"__name__": "__main__"})
    # Uniform noise has an interquartile range of half its width.
    rng = np.random.default_rng(0)
    widths = {"dull": np.linspace(0.2, 0.6, 21), "vivid": np.linspace(0.4, 0.8, 21)}
    scenes = [
        scenefit.Scene(rng.uniform(0, width, (64, 64)), name=f"{group}-{number}", group=group)
        for group in widths
        for number, width in enumerate(widths[group])
    ]
    results = scenefit.run({"analyses": [tutorial["Spread"]()]}, scenes, out=tmp_path)

    medians = results.summary.set_index("group").loc[["dull", "vivid"]]
    assert medians.estimate.tolist() == pytest.approx([0.2, 0.3], abs=0.01)
    assert ((medians.low < medians.estimate) & (medians.estimate < medians.high)).all()

    [drawn] = tmp_path.glob("figures/*.csv")
    assert all(group in drawn.read_text("utf-8") for group in widths)
    assert "The interquartile range of luminance." in (tmp_path / "report.html").read_text("utf-8")

    [contrast] = scenefit.compare(results).contrasts.itertuples()
    assert contrast.statistic == "iqr" and abs(contrast.difference) == pytest.approx(0.1, abs=0.01)
    iqr = results.scenes.set_index("scene").iqr
    chosen = scenefit.match(results, n=8).sets
    assert iqr[list(chosen["dull"])].mean() == pytest.approx(iqr[list(chosen["vivid"])].mean(), abs=0.01)
