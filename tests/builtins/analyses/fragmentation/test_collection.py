import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import scenefit
from scenefit import Scene
from scenefit.plotting import PAGE_WIDTH, colours
from scenefit.text import number
from scenefit_builtins.analyses.fragmentation.classes import CLASSES


def picture(kind, seed):
    noise = np.random.default_rng(seed).normal(size=(200, 220))
    return {"noise": noise, "sparse": noise**7, "halves": noise * np.repeat([1, 10], 110), "tiny": noise[:9]}[kind]


@pytest.fixture(scope="module")
def scenes():
    groups = {"a": ["noise"] * 4, "b": ["sparse", "halves", "halves"], "": ["noise", "tiny", "noise", "halves"]}
    kinds = [(group, kind) for group, members in groups.items() for kind in members]
    return [Scene(picture(kind, i), name=f"{7 * i % 10}-{kind}", group=group) for i, (group, kind) in enumerate(kinds)]


def run(scenes, **settings):
    analysis = {"type": "fragmentation", "feature": {"type": "steered", "directions": 8}, **settings}
    return scenefit.run({"version": 1, "analyses": [analysis]}, scenes, jobs=1)


@pytest.fixture(scope="module")
def results(scenes):
    return run(scenes)


def row(results, statistic, group=None):
    rows = results.summary[results.summary.statistic == statistic]
    [found] = rows[rows.group.isna() if group is None else rows.group == group].to_dict("records")
    return found


@pytest.mark.parametrize(("group", "members"), [(None, ["a", "b", ""]), ("b", ["b"]), ("(no group)", [""])])
def test_shares_and_their_intervals_match_scipy(results, group, members):
    scenes = results.scenes[results.scenes.group.isin(members)]
    weibull, power_law = (scenes[f"{model}_accepted"].fillna(False).astype(bool) for model in ("weibull", "power_law"))
    flags = {f"class {name}": scenes["class"] == name for name in ("normal", "composition", "undecided", "regular")}
    flags |= {"weibull": weibull, "power_law only": power_law & ~weibull, "weibull or power_law": power_law | weibull}
    for name, flag in flags.items():
        flag = flag if name.startswith("class") else flag[~scenes.scene.str.endswith("tiny")]
        found = row(results, f"share {name}", group)
        wilson = stats.binomtest(int(flag.sum()), flag.size).proportion_ci(method="wilson")
        assert (found["estimate"], found["low"], found["high"]) == pytest.approx((flag.mean(), *wilson), abs=1e-12)
    assert row(results, "median gamma", group)["estimate"] == pytest.approx(scenes.gamma.median())


def test_groups_are_counted_as_the_paper_counts_materials(results):
    fitted = results.scenes[~results.scenes.scene.str.endswith("tiny")]
    shares = fitted.weibull_accepted.fillna(False).groupby(fitted.group).mean()
    mostly, always = (row(results, f"share of groups {how} weibull") for how in ("mostly", "always"))
    assert (mostly["count"], always["count"], always["n"]) == ((shares > 0.5).sum(), (shares == 1).sum(), 3)
    assert 0 < always["count"] < mostly["count"]


def test_a_missing_p_value_spoils_no_other(results):
    p, adjusted = results.scenes.normal_p_value, results.scenes.normal_p_adjusted
    assert 0 < p.isna().sum() < 5
    assert list(adjusted.isna()) == list(p.isna())
    assert list(adjusted.dropna()) == pytest.approx(stats.false_discovery_control(p.dropna()))


@pytest.mark.parametrize("size", [100, 10_000])
def test_the_sweep_gives_what_another_run_would(results, scenes, size):
    other, swept = run(scenes, reference_n=size), results.summary.query("reference_n == @size").set_index("statistic")
    assert len(swept) == 5
    for statistic, estimate in swept.estimate.items():
        assert estimate == row(other, statistic.removeprefix("swept "))["estimate"]


def test_directions_are_averaged_over_the_scenes_that_have_a_fit(results):
    fits = results.fits.query("distribution == 'symmetric_weibull' and direction == 45").set_index("scene")
    ratios = (fits.beta / results.scenes.set_index("scene").beta).dropna()
    [found] = results.summary.query("statistic == 'mean relative beta' and direction == 45").to_dict("records")
    expected = ratios.mean(), *stats.ttest_1samp(ratios, 1).confidence_interval(), 10
    assert [found[name] for name in ("estimate", "low", "high", "n")] == pytest.approx(expected)


def test_findings_go_by_group_and_each_has_its_figure(results):
    analysis = results.experiment.analyses[0]
    found = list(analysis.findings(results))
    assert [each.question for each in found] == ["class", "shape", "tails", "anisotropy", "accepted"]
    assert "commonest class is normal, whose share seems highest in a and lowest in b:" in found[0].sentence
    assert "100% (4 of 4 scenes; 95% interval 51% to 100%) against 0 of 3" in found[0].sentence
    plots = {plot.name: plot for plot in analysis.figures(results)}
    assert {each.figure for each in found} <= set(plots)
    assert all(len(plot.table) and plot.figure.get_figwidth() <= PAGE_WIDTH for plot in plots.values())
    assert plots["classes"].table["count"].sum() == len(results.scenes)
    assert set(plots["gallery"].table["class"]) == set(results.scenes["class"])


def test_a_private_run_has_no_gallery(scenes):
    spec = {"version": 1, "pictures": False, "analyses": [{"type": "fragmentation"}]}
    results = scenefit.run(spec, scenes[:2], jobs=1)
    assert "gallery" not in {plot.name for plot in results.experiment.analyses[0].figures(results)}


def test_a_scene_is_explained_by_the_figures_that_decided_its_class(results):
    scene = results.scenes.query("`class` == 'composition'").iloc[0]
    explained = results.experiment.analyses[0].explain(results, scene.scene)
    assert scene.reason in explained.text
    assert f"{number(scene.mixture_scale_ratio)} times as wide" in explained.text
    assert f"scaled A² {number(1000 * scene.weibull_misfit)}, limit 0.757" in explained.text
    colour_of = {trace.name: trace.colour for trace in explained.charts[0].traces}
    assert colour_of["Weibull mixture"] == colours(CLASSES)["composition"]
    assert colour_of["symmetric Weibull"] == colours(CLASSES)["weibull"]


def test_scenes_without_any_fit_still_get_a_report():
    results = run([Scene(picture("tiny", i), name=str(i)) for i in range(2)], reference_n=None)
    assert findings(results) == "None of the 2 scenes could be given a class."
    assert "class of 2 of 2 scenes is undecided" in notes(results)
    assert "fragmentation-classes" in results.figures()


def test_the_full_study_sets_its_scales_side_by_side(scenes):
    results = scenefit.run("fragmentation-full", scenes[3:6], jobs=1)
    assert set(results.fits.analysis) == {"sigma-1.5", "sigma-3", "sigma-6", "invariant", "magnitude", "regions"}
    change = (results.scenes["sigma-6_gamma"] - results.scenes["sigma-1.5_gamma"]).median()
    assert f"From σ = 1.5 to 6 pixels, the median change in γ is {number(change)}" in findings(results)
    [gamma] = [plot for plot in results.experiment.analyses[0].figures(results) if plot.name == "gamma"]
    drawn = gamma.table.groupby("setting", sort=False).scenes.sum()
    assert drawn.tolist() == results.scenes.filter(regex="^(sigma|invariant)[^_]*_gamma$").count().tolist()
    assert drawn.index[1] == "σ = 3 pixels for the derivative over intensity"


def test_one_scene_gets_few_figures_and_no_claim_about_its_kind(scenes):
    results = scenefit.run("fragmentation-full", scenes[5:6], jobs=1)
    assert sum(len(figure.axes) for figure in results.figures().values()) <= 6
    sentences = [str(each) for analysis in results.experiment.analyses for each in analysis.findings(results)]
    assert all("this scene" in sentence for sentence in sentences)


def test_one_scene_needs_no_statsmodels():
    script = """
import json, sys, numpy, scenefit
results = scenefit.run("fragmentation", [scenefit.Scene(numpy.random.default_rng(0).random((200, 200)))], jobs=1)
print(json.dumps([results.scenes["class"][0], "statsmodels" in sys.modules]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == ["normal", False]


def findings(results):
    return " ".join(map(str, results.experiment.analyses[0].findings(results)))


def notes(results):
    return " ".join(results.experiment.analyses[0].notes(results))


def test_scenes_with_nothing_to_fit_change_no_share_of_acceptance(scenes):
    nothing = [np.ones((1, 1)), np.zeros((60, 60, 4), np.uint8), np.full((60, 60), 7, np.uint8)]
    alone, among = run(scenes[:2]), run([*scenes[:2], *(Scene(image, group="a") for image in nothing)])
    for results in (alone, among):
        shares = results.summary[results.summary.statistic.str.fullmatch("(swept )?share weibull")]
        assert set(shares.n) == {2} and shares.estimate.iloc[0] == 1
    assert row(among, "share class undecided")["count"] == 3
    assert "leave out the 3 with nothing to fit" in notes(among)


def test_undecided_fits_are_counted_in_the_notes():
    results = run([Scene(picture("halves", i)[:100, 60:160], name=str(i)) for i in range(3)])
    undecided = results.scenes.weibull_accepted.isna().sum()
    assert undecided and f"The Weibull is undecided in {undecided} of 3 scenes" in notes(results)
