import itertools

import numpy as np
import pandas as pd
import pytest

import scenefit
from scenefit.sets.matching import UnbalancedWarning


def chosen(results, names, columns):
    return results.scenes.set_index("scene").loc[names, columns].to_numpy()


def test_balances_overlapping_sets(measured):
    rng = np.random.default_rng(0)
    a, b = (
        measured(beta=0.01 + 0.002 * rng.normal(shift, size=500), gamma=1 + 0.2 * rng.normal(shift, size=500))
        for shift in (0, 0.8)
    )
    found = scenefit.match(a, b, n=100)
    assert found.balanced
    assert len(set(found.a)) == len(set(found.b)) == 100
    x, y = chosen(a, found.a, ["beta", "gamma"]), chosen(b, found.b, ["beta", "gamma"])
    assert (np.abs(y.mean(axis=0) - x.mean(axis=0)) / x.std(axis=0) < 0.02).all()
    assert y.std(axis=0) / x.std(axis=0) == pytest.approx([1, 1], abs=0.05)
    assert found.balance.effect_before.tolist() == pytest.approx([0.8, 0.8], abs=0.15)
    assert found.balance.mean_b_after.tolist() == pytest.approx(y.mean(axis=0))
    assert not any(name.startswith("p_") for name in found.balance)
    assert scenefit.match(a, b, n=100).a == found.a != scenefit.match(a, b, n=100, seed=1).a


@pytest.mark.parametrize("seed", range(8))
def test_small_sets_are_balanced_if_any_choice_is(measured, seed):
    a, b = np.random.default_rng(seed).normal(size=(2, 9, 2)) + np.array([0, 0.5])[:, None, None]
    subsets = np.array(list(itertools.combinations(range(9), 4)))
    spread = np.minimum(
        a[subsets].var(1, ddof=1)[:, None] + b[subsets].var(1, ddof=1), a.var(0, ddof=1) + b.var(0, ddof=1)
    )
    best = (np.abs(a[subsets].mean(1)[:, None] - b[subsets].mean(1)) / np.sqrt(spread / 2)).max(axis=2).min()
    sets = [measured(x=values[:, 0], y=values[:, 1]) for values in (a, b)]
    assert scenefit.match(*sets, n=4, tolerance=max(0.1, 1.5 * best)).balanced


def test_says_when_it_cannot_balance(measured):
    noise = np.random.default_rng(0).normal(size=(2, 50))
    with pytest.warns(UnbalancedWarning, match="within 0.1 sd in apart"):
        found = scenefit.match(
            measured(apart=noise[0], same=[2] * 50), measured(apart=noise[1] + 8, same=[2] * 50), n=20
        )
    assert found.balance.balanced.tolist() == [False, True]


def test_an_outlier_does_not_flatter_the_balance(measured):
    with pytest.warns(UnbalancedWarning):
        scenefit.match(measured(x=[1, 2, 3, -1e4]), measured(x=[11, 12, 13, 1e4]), n=3)


def test_constant_statistics_are_balanced_only_if_equal(measured):
    assert scenefit.match(measured(x=[0] * 4), measured(x=[0] * 4), n=2).balanced
    with pytest.warns(UnbalancedWarning):
        scenefit.match(measured(x=[0] * 4), measured(x=[1] * 4), n=2)


def test_scenes_without_a_value_are_not_chosen(measured):
    a, b = measured(x=[1, np.nan, 2, 3], colour=[np.nan] * 4), measured(x=[1, 2, 3, 9], colour=range(4))
    found = scenefit.match(a, b, n=3)
    assert (found.a, found.b) == (["0000.png", "0002.png", "0003.png"], ["0000.png", "0001.png", "0002.png"])
    assert "one set has no values: colour" in found.remarks[0]
    assert "lack x" in found.remarks[1]
    with pytest.raises(scenefit.SpecError, match="A has only 3 scenes with every statistic"):
        scenefit.match(a, b, n=4)
    with pytest.raises(scenefit.SpecError, match="whole number"):
        scenefit.match(a, b, n=2.5)


def test_n_may_be_given_by_position_but_not_left_out(measured):
    results = measured(x=[1, 2, 3, 4])
    assert scenefit.match(results, results, 4).a == results.scenes.scene.tolist()
    with pytest.raises(scenefit.SpecError, match="n must be"):
        scenefit.match(results, results)


def three_sets(seed, shifts=(0, 0.25, 0.5)):
    values = np.random.default_rng(seed).normal(size=(3, 200, 8)) + np.array(shifts)[:, None, None]
    return pd.DataFrame(values.reshape(600, 8), columns=list("stuvwxyz")).assign(group=np.repeat(list("abc"), 200))


@pytest.mark.parametrize("seed", range(5))
def test_forty_from_each_of_three_sets_are_within_a_twentieth_of_an_sd(seed):
    table = three_sets(seed)
    found = scenefit.match(table, groups=["a", "b", "c"], n=40)
    assert [len(set(names)) for names in found.sets.values()] == [40] * 3
    picked = table.loc[[name for names in found.sets.values() for name in names]].groupby("group")
    assert picked.size().tolist() == [40] * 3
    sd = np.sqrt(np.minimum(picked.var().mean(), table.groupby("group").var().mean()))
    for column, by_set in (("effect_after", picked.mean()), ("median_effect_after", picked.median())):
        assert found.balance[column].tolist() == pytest.approx(((by_set.max() - by_set.min()) / sd).tolist())
    assert found.balance.sd_ratio_after.tolist() == pytest.approx((picked.std().max() / picked.std().min()).tolist())
    assert found.balance.effect_after.max() < 0.05 and found.balance.sd_ratio_after.max() < 1.2


def test_says_about_how_many_would_balance():
    table = three_sets(0)
    with pytest.warns(UnbalancedWarning, match=r"About \d+ scenes from each set would balance"):
        n = scenefit.match(table, n=190).suggested_n
    assert scenefit.match(table, n=n).balanced
    with pytest.raises(scenefit.SpecError, match=r"only 200 scenes.*about 1\d\d from each set would balance"):
        scenefit.match(table, n=300)
    with pytest.warns(UnbalancedWarning):
        scenefit.match(table, n=int(1.15 * n))
    with pytest.warns(UnbalancedWarning, match="No other number"):
        assert scenefit.match(three_sets(0, (0, 0, 9)), n=40).suggested_n is None


def test_too_few_scenes_for_many_statistics_get_a_larger_number():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(180, 12))).assign(group=list("abc") * 60)
    with pytest.warns(UnbalancedWarning):
        n = scenefit.match(table, n=6).suggested_n
    assert n > 6 and scenefit.match(table, n=n).balanced
