import gc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import scenefit
from scenefit.sets.comparing import judge

NOISE = np.random.default_rng(0).normal(size=(4, 400))


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """statsmodels collects garbage in every Holm adjustment, which is quick only if old objects are passed over."""
    row([1, 2, 4], [1, 2, 3])
    gc.freeze()
    yield
    gc.unfreeze()


def row(a, b, paired=False):
    return judge(np.array(a, float)[:, None], np.array(b, float)[:, None], paired, 0.3, 0.05).iloc[0]


def test_unpaired_agrees_with_scipy():
    a, b = NOISE[0, :40], 3 * NOISE[1, :25] + 1
    found, welch = row(a, b), stats.ttest_ind(b, a, equal_var=False)
    sd = np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2)
    tost = max(
        stats.ttest_ind(b + 0.3 * sd, a, equal_var=False, alternative="greater").pvalue,
        *(stats.ttest_ind(b - 0.3 * sd, a, equal_var=same, alternative="less").pvalue for same in (False, True)),
    )
    assert (found.p_value, found.p_equivalent) == pytest.approx((welch.pvalue, tost))
    assert (found.low, found.high) == pytest.approx(tuple(welch.confidence_interval()))
    assert found.effect == pytest.approx((b.mean() - a.mean()) / sd)


def test_paired_agrees_with_scipy():
    a = NOISE[0, :30]
    b = a + 0.1 * NOISE[1, :30] + 0.1
    found, expected = row(a, b, paired=True), stats.ttest_rel(b, a)
    assert (found.p_value, found.low, found.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert (found.verdict, found.note) == ("different", "the difference is real, but within the margin")


def test_three_verdicts_and_holm(measured):
    few = np.where(np.arange(400) < 8, NOISE[2], np.nan)
    a = measured(moved=NOISE[0], same=NOISE[1], few=few, extra=NOISE[3])
    b = measured(moved=NOISE[1] + 0.5, same=NOISE[0], few=-few, extra=NOISE[3] + 9)
    found = scenefit.compare(a, b)
    assert found.table.verdict.tolist() == ["different", "equivalent", "undecided"]
    assert found.table.p_adjusted[0] == pytest.approx(3 * found.table.p_value[0])
    assert found.table.n_a.tolist() == [400, 400, 8]
    assert (found.different, found.equivalent) == (["moved"], False)
    assert "left out" in found.table.note[2]
    assert scenefit.compare(a, b, statistics=["ex*", "same"]).table.statistic.tolist() == ["extra", "same"]
    assert scenefit.compare(a, b, statistics="same", margin=0.01).table.verdict[0] == "undecided"


@pytest.mark.parametrize("size", [50, 5])
def test_splits_of_one_skewed_set_seldom_differ(size):
    rng = np.random.default_rng(1)
    values = np.exp(0.6 * rng.normal(size=(100, 4)))
    tables = [judge(*np.split(rng.permutation(values), [size]), False, 0.3, 0.05) for _ in range(150)]
    assert np.mean([(table.verdict == "different").any() for table in tables]) <= 0.08


def test_a_difference_at_the_margin_is_seldom_called_equivalent():
    a, b = np.random.default_rng(2).normal(size=(2, 200, 400))
    assert (judge(a, b + 0.3, False, 0.3, 0.05).p_equivalent < 0.05).mean() < 0.08


@pytest.mark.parametrize(
    ("a", "b", "paired", "verdict"),
    [
        ([0, 0, 0], [0, 0, 0], False, "equivalent"),
        ([0.3] * 50, [0.1 + 0.2] * 50, False, "equivalent"),
        ([0, 0, 0], [1, 1, 1], False, "undecided"),  # One shuffle in ten splits them so.
        ([0] * 6, [1] * 6, False, "different"),
        ([0] * 6, [5, 6, 7, 5, 6, 7], False, "different"),
        ([1, 2], [101, 102], False, "undecided"),
        ([1, 2, 3], [np.nan, np.inf, np.nan], False, "undecided"),
        ([1, 2, 3], [1, 2, 3], True, "equivalent"),
        ([1, 2, 3], [2, 3, 4], True, "undecided"),
        (np.arange(9), np.arange(9) + 5, True, "different"),
        (NOISE[0] + 9, (NOISE[0] + 9) * (1 + 2e-5), True, "equivalent"),
        (NOISE[0] + 9, (NOISE[0] + 9) * 1.01, True, "different"),
        ([1, 2, np.nan, 4], [1, np.nan, 3, 4], True, "undecided"),
    ],
)
def test_degenerate_statistics(a, b, paired, verdict):
    assert row(a, b, paired).verdict == verdict


@given(st.integers(0, 99), st.sampled_from([1e-200, 1e-9, 1e200]), st.booleans())
def test_swapping_the_sets_and_changing_the_unit_only_turn_the_sign(seed, unit, paired):
    a, b = np.random.default_rng(seed).normal(size=(2, 12))
    there, back = row(a, b, paired), row(b * unit, a * unit, paired)
    assert (back.effect, back.effect_low) == pytest.approx((-there.effect, -there.effect_high))
    assert (back.p_value, back.p_equivalent) == pytest.approx((there.p_value, there.p_equivalent))


def test_groups_pair_by_name_without_folder_or_extension(measured):
    names = [f"sharp/deep/{i}.jpg" for i in range(9)] + ["sharp/c0.5"] + [f"soft/deep/{i}.png" for i in range(8)]
    names += ["soft/c0.5", "softer/0.png"]
    x = np.r_[NOISE[0, :10], NOISE[0, :8] + 0.1, NOISE[0, 9] + 0.1, 99]
    results = measured(names, [name.rpartition("/")[0] for name in names], x=x)
    found = scenefit.compare(results, groups=("sharp", "soft/"), paired=True)
    assert (found.table.n_a[0], found.table.difference[0]) == (9, pytest.approx(0.1))
    assert found.remarks == ["Scenes left out, since they have no partner: 1 of sharp."]
    assert "--paired" in scenefit.compare(results, groups=("sharp", "soft")).remarks[0]


def test_pairs_by_a_column_and_compares_the_users_numbers(measured):
    a = measured(columns={"pair": list("abcd"), "id": list("wxyz"), "age": ["1", "2", "3", ""]}, x=[1, 2, 3, 4])
    b = measured(columns={"pair": list("dcba"), "id": list("wwyz"), "age": ["", "4", "3", "2.0"]}, x=[4, 3, 2, 1])
    table = scenefit.compare(a, b, statistics=["x", "age"]).table
    assert (table.difference.tolist(), table.note[0]) == ([0, 1], "the pairs are identical")
    assert not scenefit.compare(a, b, paired=False).paired
    with pytest.raises(scenefit.SpecError, match="have the same id"):
        scenefit.compare(a, b, paired="id")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "this one's groups: cats, dogs"),
        ({"groups": ("cats", "dog")}, "did you mean 'dogs'"),
        ({"groups": ("cats", "cats")}, "share scenes"),
        ({"groups": "ab"}, "two names"),
        ({"groups": ("cats", "dogs"), "statistics": "gama"}, "did you mean 'gamma'"),
        ({"groups": ("cats", "dogs"), "statistics": "group"}, "holds text"),
        ({"groups": ("cats", "dogs"), "paired": True}, "no pairs"),
        ({"groups": ("cats", "dogs"), "paired": "nothing"}, "no column 'nothing'"),
        ({"groups": ("cats", "dogs"), "margin": float("nan")}, "margin"),
    ],
)
def test_wrong_calls_name_the_cure(measured, options, message):
    with pytest.raises(scenefit.SpecError, match=message):
        scenefit.compare(measured(groups=["cats", "dogs"] * 3, gamma=range(6)), **options)


def test_a_pattern_passes_over_empty_columns(measured):
    grey = measured(gamma_grey=range(3), gamma_red=[np.nan] * 3)
    assert scenefit.compare(grey, grey, statistics="gamma*").table.statistic.tolist() == ["gamma_grey"]


def test_unlike_specs_are_refused_with_what_differs(measured):
    with pytest.raises(scenefit.SpecError, match=r"analyses\.stated\.factor: 1(\.0)? against 2\.0"):
        scenefit.compare(measured(x=range(3)), measured(x=range(3), factor=2))


def test_says_when_picture_sizes_differ(measured):
    a, names = measured(x=range(3)), list("abc")
    assert "(A: 1×1; B: 1×4)" in scenefit.compare(a, measured(names, height=4, x=range(3))).remarks[0]
    assert scenefit.compare(a, measured(names, x=range(3))).remarks == []


def test_names_stay_text_and_no_file_is_replaced(measured, tmp_path):
    groups = ["=1+1"] * 4 + ["<b>$_{$"] * 4
    results = measured(groups=groups, **{"=x": range(8), "none": [np.nan] * 4 + [1] * 4})
    found = scenefit.compare(results, groups=groups[3:5])
    assert "<b>$" not in found._repr_html_()
    (tmp_path / "effects.png").write_text("mine")
    with pytest.raises(scenefit.SpecError, match=r"already holds effects\.png"):
        found.save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    found.save(tmp_path, overwrite=True)
    saved = pd.read_csv(tmp_path / "comparison.csv")
    assert (saved.statistic[0], saved.a[0], saved.difference[0]) == ("'=x", "'=1+1", 4)
    assert (tmp_path / "effects.png").read_bytes().startswith(b"\x89PNG")
