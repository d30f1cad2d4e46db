"""Views of one thing are not independent scenes."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import scenefit
from scenefit.sets import permutation


def views(folders=5, shift=0.0, seed=0):
    """Two sets of materials, which differ from each other far more than their 12 views do."""
    rng = np.random.default_rng(seed)
    rows = [
        {"scene": f"{name}/m{material}/{view}.png", "group": f"{name}/m{material}", "x": level + 0.2 * rng.normal()}
        for name, centre in (("a", 0), ("b", shift))
        for material, level in enumerate(rng.normal(centre, size=folders))
        for view in range(12)
    ]
    return pd.DataFrame(rows)


def test_five_subfolders_a_set_are_the_units():
    table = views(seed=3)
    found, means = scenefit.compare(table), table.groupby("group").x.mean()
    assert found.table.p_value[0] == pytest.approx(stats.ttest_ind(means[:5], means[5:], equal_var=False).pvalue)
    assert "Each folder counts as one independent unit: 5 in a and 5 in b." in str(found)
    assert scenefit.compare(table, cluster="none").table.units_a[0] == 60
    assert scenefit.compare(views(shift=5)).different == ["x"]
    nested = table.assign(group=table.group + np.tile(["/day", "/night"], 60))
    assert scenefit.compare(nested).p_overall == found.p_overall
    # A table may give each set one group, and keep the subfolders in its names.
    assert scenefit.compare(table.assign(group=table.group.str[0])).p_overall == found.p_overall


def test_with_fewer_subfolders_the_conclusion_is_about_them_alone():
    table = views()
    found = scenefit.compare(table[table.group != "b/m0"])
    assert (found.unit, found.table.units_a[0]) == ("scene", 60)
    assert "holds for these folders only" in found.remarks[0]


def test_pairs_stay_pairs_within_their_folders():
    table = views(folders=7)
    changes = np.repeat(np.random.default_rng(1).normal(0.05, 0.02, 7), 12)
    table.loc[84:, "x"] = table.x[:84].to_numpy() + changes
    found = scenefit.compare(table, paired=True)
    assert (found.table.n_a[0], found.table.units_a[0], found.different) == (84, 7, ["x"])
    assert found.table.p_value[0] == pytest.approx(stats.ttest_1samp(changes[::12], 0).pvalue)


def test_a_named_column_gives_the_units_and_pairs_those_that_every_set_has():
    table = views(folders=6).assign(Person=np.tile(np.repeat(np.arange(6) ** 2, 12), 2))
    means = table.groupby("group").x.mean().to_numpy()
    found = scenefit.compare(table, cluster="person")
    assert (found.unit, found.paired, found.table.statistic.tolist()) == ("Person", True, ["x"])
    assert found.table.p_value[0] == pytest.approx(stats.ttest_rel(means[:6], means[6:]).pvalue)
    assert not scenefit.compare(table, cluster="Person", paired=False).paired
    assert "separate unit in each" in scenefit.compare(table[12:], cluster="Person").remarks[0]


def test_a_film_is_one_unit():
    table = views(folders=3, shift=3).rename(columns={"group": "film"})
    table = table.assign(group=table.film.str[0], time=np.arange(72) % 12).drop(columns="scene")
    found = scenefit.compare(table)
    assert (found.unit, found.table.units_a.tolist()) == ("film", [3])
    one_each = scenefit.compare(table.assign(film=table.group))
    assert not one_each.different and np.isnan(one_each.p_overall)
    assert "--cluster none" in one_each.remarks[0]


def test_five_real_materials_against_five_seldom_differ(data, monkeypatch):
    monkeypatch.setattr(permutation, "SHUFFLES", 499)
    scenes = scenefit.read("images", sorted((data / "textures").glob("*/*.png"))[::3])
    rows = [(each.group, each.luminance.std(), np.abs(np.diff(each.luminance)).mean()) for each in scenes]
    table = pd.DataFrame(rows, columns=["group", "contrast", "detail"])
    first, *others = table.group.unique()
    differ = []
    for four in itertools.combinations(others, 4):
        side = np.where(table.group.isin([first, *four]), "a/", "b/")
        found = scenefit.compare(table.assign(group=side + table.group))
        differ.append(found.p_overall < 0.05 or bool(found.different))
    assert np.mean(differ) < 0.065
