import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import scenefit

NOISE = np.random.default_rng(0).normal(size=(4, 400))
LUMINANCE = {"source": "images", "analyses": [{"type": "fit", "feature": "luminance", "distributions": ["normal"]}]}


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


def test_groups_pair_by_name_without_folder_or_extension(measured):
    names = [f"sharp/deep/{i}.jpg" for i in range(9)] + ["sharp/c0.5"] + [f"soft/deep/{i}.png" for i in range(8)]
    names += ["soft/c0.5", "softer/0.png"]
    x = np.r_[NOISE[0, :10], NOISE[0, :8] + 0.1, NOISE[0, 9] + 0.1, 99]
    results = measured(names, [name.rpartition("/")[0] for name in names], x=x)
    found = scenefit.compare(results, groups=("sharp", "soft/"), paired=True)
    assert (found.table.n_a[0], found.table.difference[0]) == (9, pytest.approx(0.1))
    assert "Scenes left out, since they have no partner: 1 of sharp." in found.remarks
    assert "--paired" in scenefit.compare(results, groups=("sharp", "soft")).remarks[-1]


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
        ({"by": "status"}, "two sets or more, but the column 'status' names ok"),
        ({"by": "grop"}, "did you mean 'group'"),
        ({"cluster": "site"}, "no column 'site' to cluster by"),
        ({"cluster": "message"}, "has no message to cluster by"),
        ({"groups": ["cats"]}, "two names or more"),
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
    assert (tmp_path / "effects.edited.png").read_text() == "mine"
    assert (tmp_path / "effects.png").read_bytes().startswith(b"\x89PNG")


def test_any_number_of_groups_or_of_inputs(measured):
    moved = NOISE[0, :90] + np.repeat([0, 0, 1.5], 30)
    results = measured(groups=["top/a"] * 30 + ["top/b"] * 30 + ["top/c/x", "top/c/y"] * 15, x=moved, y=NOISE[1, :90])
    found = scenefit.compare(results)
    assert (found.sets, found.different) == (["top/a", "top/b", "top/c"], ["x"])
    assert found.p_overall < 0.001
    assert found.contrasts.verdict[:3].tolist() == ["undecided", "different", "different"]
    assert found.table.effect[0] == found.contrasts.effect[:3].max()
    assert found.summary["median"][:3].tolist() == pytest.approx(np.median(moved.reshape(3, 30), axis=1))

    apart = scenefit.compare(*(measured(x=moved[at : at + 30], y=NOISE[1, at : at + 30]) for at in (0, 30, 60)))
    assert (apart.sets, apart.p_overall) == (["A", "B", "C"], found.p_overall)
    assert apart.table.p_value.tolist() == found.table.p_value.tolist()


def test_a_set_that_lacks_a_statistic_leaves_the_others_to_be_tested():
    colour = np.r_[[np.nan] * 20, NOISE[1, :20], NOISE[2, :20] + 3]
    found = scenefit.compare(pd.DataFrame({"group": np.repeat(list("abc"), 20), "x": NOISE[0, :60], "colour": colour}))
    assert found.different == ["colour"]
    assert np.isnan(found.table.p_equivalent[1]) and "too few values" in found.table.note[1]


def test_only_a_declared_positive_statistic_is_tested_in_logs(measured):
    x, y = np.exp(NOISE[0, :40]), 2 * np.exp(NOISE[1, :40])
    a, b = measured(energy=x, other=x), measured(energy=y, other=y)
    table = scenefit.compare(a, b).table
    assert table.in_logs.tolist() == [True, False]
    assert table.p_value[0] == pytest.approx(stats.ttest_ind(np.log(x), np.log(y), equal_var=False).pvalue)
    assert table.p_value[1] == pytest.approx(stats.ttest_ind(x, y, equal_var=False).pvalue)
    assert table.ratio[0] == pytest.approx(stats.gmean(y) / stats.gmean(x))
    assert table.difference.tolist() == pytest.approx([y.mean() - x.mean()] * 2)
    assert scenefit.compare(a, b, logs=False).table.p_value[0] == table.p_value[1]
    assert "zero or less" in scenefit.compare(a, measured(energy=np.r_[0, y[1:]], other=y)).table.note[0]


def test_sets_in_different_file_formats_get_a_remark(tmp_path):
    rng = np.random.default_rng(0)
    for group, extension in (("a", "png"), ("b", "jpg"), ("c", "png")):
        (tmp_path / group).mkdir()
        for i in range(3):
            Image.fromarray(rng.integers(256, size=(8, 8), dtype=np.uint8)).save(
                tmp_path / group / f"{group}{i}.{extension}"
            )
    results = scenefit.run(LUMINANCE, [tmp_path], jobs=1)
    for given in (results, results.scenes[["scene", "group", "mu"]]):
        assert "file format (a: PNG; b: JPEG)" in scenefit.compare(given, groups=["a", "b"]).remarks[0]
        assert scenefit.compare(given, groups=["a", "c"]).remarks == []


@pytest.mark.parametrize("stored", [lambda x: x.astype(np.uint16) * 16, lambda x: x.astype(float)], ids=["12", "float"])
def test_an_ambiguous_full_scale_is_no_difference(stored):
    pictures = np.random.default_rng(0).integers(256, size=(8, 16, 16), dtype=np.uint8)
    plain, odd, dimmer = (
        scenefit.run(LUMINANCE, list(each), jobs=1) for each in (pictures, stored(pictures), stored(pictures // 3 * 2))
    )
    found = scenefit.compare(plain, odd)
    assert set(found.table.verdict) == {"undecided"} and np.isnan(found.p_overall)
    assert "source.white_level" in " ".join(found.remarks)
    assert "mu" in scenefit.compare(odd, dimmer).different


def test_figures_fit_a_page_and_name_statistics_in_words(measured):
    many = {f"s{k}": NOISE[0, k : k + 24] for k in range(70)}
    found = scenefit.compare(
        measured(groups=list("abcd") * 6, energy=np.exp(np.arange(24) % 4 + NOISE[1, :24]), **many)
    )
    effects, distributions = found.plots()
    assert effects.figure.axes[0].get_yticklabels()[0].get_text() == "contrast energy"
    assert distributions.figure.axes[0].get_xlabel() == "contrast energy (J)"
    for plot in (effects, distributions):
        assert (plot.figure.get_size_inches() <= (7.01, 9)).all()
        assert "of 71 statistics" in plot.caption and "energy" in plot.table.statistic.tolist()
