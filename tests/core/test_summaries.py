"""What an analysis gets by defining `measure` alone."""

from typing import Literal

import numpy as np
import pytest

import scenefit
from scenefit.interfaces.presenting import Column
from scenefit.report import standard
from scenefit.running import summarising
from scenefit.storage import descriptions


class Brightness(scenefit.Analysis):
    """The mean luminance."""

    type: Literal["brightness"] = "brightness"

    def measure(self, scene):
        return scenefit.Measurement(columns={"brightness": scene.luminance.mean()})


class Verdicts(scenefit.Analysis):
    type: Literal["verdicts"] = "verdicts"

    def measure(self, scene):
        level = scene.luminance.mean()
        columns = {"bright": None if level == 5 else bool(level > 5), "tone": "dark" if level < 7 else "light"}
        return scenefit.Measurement(columns=columns | ({"late": level} if level > 7 else {}) | {"error": 0.1})

    def describe(self):
        return {"error": Column("standard error", kind="detail")}


def run(analysis, levels, groups=None, **options):
    scenes = [
        scenefit.Scene(np.full((4, 4), float(level)), name=f"{at:04}", group=groups[at] if groups else "")
        for at, level in enumerate(levels)
    ]
    return scenefit.run({"analyses": [analysis]}, scenes, jobs=1, **options)


def test_one_number_a_scene_is_summarised_explained_and_drawn_by_group():
    results = run(Brightness(), [*range(7), *range(10, 17)], 7 * ["cats"] + 7 * ["dogs"])
    rows = results.summary.set_index("group")
    assert rows.loc["cats", ["statistic", "estimate", "low", "high", "n"]].tolist() == ["median brightness", 3, 0, 6, 7]
    assert descriptions.describe(results, "brightness") == {"brightness": Column("brightness", "The mean luminance.")}
    [finding], [plot] = standard.findings(results, "brightness"), standard.by_group(results, "brightness")
    assert finding.sentence == (
        "Brightness is higher in dogs than in cats: median 13.0 (95% interval 10.0 to 16.0) against 3.00."
    )
    assert finding.figure == plot.name and plot.table.estimate.dropna().tolist() == [3, 13]


def test_groups_whose_intervals_overlap_only_seem_to_differ():
    groups = 7 * ["cats"] + 7 * ["dogs"] + 7 * ["owls"]
    levels = [*range(7), *range(2, 9), *range(1, 8)]
    [median] = standard.findings(run(Brightness(), levels, groups), "brightness")
    assert median.sentence.startswith("Brightness seems highest in dogs and lowest in cats: median 5.00 (95% interval")
    share = next(standard.findings(run(Verdicts(), levels, groups), "verdicts")).sentence
    assert share.startswith("Scenes with “bright” seem commonest in dogs and rarest in cats: ") and "of 7" in share


def test_five_folders_count_as_five_units_unless_told_otherwise():
    levels, groups = np.repeat(range(5), 20), [f"bark/{level}" for level in np.repeat(range(5), 20)]
    by_folder, by_scene = (run(Brightness(cluster=each), levels, groups).summary.iloc[0] for each in (None, "none"))
    assert (by_folder.units, by_folder.low, by_folder.high) == (5, 0, 4) and "each folder" in by_folder.note
    assert (by_scene.units, by_scene.low, by_scene.high) == (100, 1, 3)


@pytest.mark.parametrize("at_once", [3, 1000])
def test_flags_categories_and_gaps_give_their_denominators(at_once, monkeypatch):
    monkeypatch.setattr(summarising, "SCENES_AT_ONCE", at_once)
    results = run(Verdicts(), range(10))
    rows = results.summary.set_index("statistic")
    assert list(rows.index) == ["share bright", "share tone dark", "share tone light", "median late"]
    assert rows.loc["share bright", ["count", "n", "note"]].tolist() == [4, 10, "1 undecided"]
    assert rows.loc["median late", "estimate"] == 8.5 and "8 without a value" in rows.loc["median late", "note"]
    assert "whose tone is dark is 70% (7 of 10 scenes;" in list(standard.findings(results, "verdicts"))[1].sentence
    assert len(list(standard.by_group(results, "verdicts"))) == 1


def test_common_slips_name_their_cure():
    with pytest.raises(scenefit.SceneError, match="columns="):
        scenefit.Measurement({"brightness": 0.5})
    with pytest.raises(scenefit.SpecError, match="did you mean 'number'"):
        Column("brightness", kind="numeric")


def test_one_scene_gets_no_interval_and_no_figure():
    results = run(Brightness(), [2])
    assert [str(each) for each in standard.findings(results, "brightness")] == ["The scene's brightness is 2.00."]
    assert not list(standard.by_group(results, "brightness"))
