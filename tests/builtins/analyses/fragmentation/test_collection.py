import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import scenefit
from scenefit import Scene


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


def test_findings_and_figures(results):
    text = " ".join(results.experiment.analyses[0].findings(results))
    normal = row(results, "share class normal")
    assert f"normal {normal['estimate']:.0%} (95% interval {normal['low']:.0%} to {normal['high']:.0%})" in text
    figures = {name.removeprefix("fragmentation-"): figure for name, figure in results.figures().items()}
    assert set(figures) == {
        "classes",
        "gamma",
        "reference-n",
        "directions",
        "groups",
        "histograms",
        "gallery",
        "by-group",
    }
    assert sum(bar.get_height() for bar in figures["classes"].axes[0].patches) == pytest.approx(100)
    shown = {label.get_text().lower().replace(" ", "_") for label in figures["gallery"].axes[0].get_yticklabels()}
    assert shown == set(results.scenes["class"])


def test_scenes_without_any_fit_still_get_a_report():
    results = run([Scene(picture("tiny", i), name=str(i)) for i in range(2)], reference_n=None)
    assert "undecided 100%" in next(results.experiment.analyses[0].findings(results))
    assert "fragmentation-classes" in results.figures()


def test_the_full_study_draws_its_scales_together(scenes):
    results = scenefit.run("fragmentation-full", scenes[3:6], jobs=1)
    assert set(results.fits.analysis) == {"sigma-1.5", "sigma-3", "sigma-6", "invariant", "magnitude", "regions"}
    [legend] = [figure.legends[0] for name, figure in results.figures().items() if name.endswith("-gamma")]
    assert [text.get_text() for text in legend.get_texts()] == [
        *(f"σ = {sigma} pixels" for sigma in (1.5, 3, 6)),
        "σ = 3 pixels (invariant)",
    ]


def test_one_scene_needs_no_statsmodels():
    script = """
import json, sys, numpy, scenefit
results = scenefit.run("fragmentation", [scenefit.Scene(numpy.random.default_rng(0).random((200, 200)))], jobs=1)
print(json.dumps([results.scenes["class"][0], "statsmodels" in sys.modules]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == ["normal", False]


def findings(results):
    return " ".join(results.experiment.analyses[0].findings(results))


def test_scenes_with_nothing_to_fit_change_no_share_of_acceptance(scenes):
    nothing = [np.ones((1, 1)), np.zeros((60, 60, 4), np.uint8), np.full((60, 60), 7, np.uint8)]
    alone, among = run(scenes[:2]), run([*scenes[:2], *(Scene(image, group="a") for image in nothing)])
    for results in (alone, among):
        shares = results.summary[results.summary.statistic.str.fullmatch("(swept )?share weibull")]
        assert set(shares.n) == {2} and shares.estimate.iloc[0] == 1
    assert row(among, "share class undecided")["count"] == 3
    assert "nothing to fit in 3 of them" in findings(among)


def test_undecided_fits_are_counted_in_the_findings():
    small = [Scene(picture("halves", i)[:100, 60:160], name=str(i)) for i in range(3)]
    results = run(small)
    undecided = results.scenes.weibull_accepted.isna().sum()
    assert undecided and f"The Weibull is undecided for {undecided} of them" in findings(results)
    for scene in small:
        results = run([scene])
        accepted = results.fits.query("distribution == 'symmetric_weibull' and direction >= 0").accepted
        count = accepted.isna().sum()
        assert count and f"undecided in {'all ' * bool(count == accepted.size)}{count}" in findings(results)
