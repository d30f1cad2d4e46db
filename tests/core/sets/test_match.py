import itertools

import numpy as np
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
