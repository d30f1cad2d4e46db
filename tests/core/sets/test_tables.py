"""Users' own tables as inputs."""

import numpy as np
import pandas as pd
import pytest

import scenefit


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "scene": [f"{i:03}" for i in range(60)],
            "group": ["café", "b", "c"] * 20,
            "size": (rng.normal(size=60) + np.tile([0, 0, 2], 20)).round(4),
            "rating": np.repeat(rng.normal(size=20).round(1), 3),
            "comment": "none",
        }
    )


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("plain.csv", lambda table, path: table.to_csv(path, index=False)),
        ("indexed.csv", lambda table, path: table.to_csv(path)),
        ("german.csv", lambda table, path: table.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252")),
        ("titles.csv", lambda table, path: table.rename(columns={"group": "Group", "scene": "SCENE"}).to_csv(path)),
        ("book.xlsx", lambda table, path: table.to_excel(path, index=False)),
    ],
)
def test_a_saved_table_gives_what_its_dataframe_does(table, tmp_path, name, write):
    table.loc[4, "rating"] = np.nan
    write(table, tmp_path / name)
    found, expected = scenefit.compare(tmp_path / name), scenefit.compare(table)
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert (found.different, found.p_overall) == (["size"], expected.p_overall)
    assert scenefit.match(tmp_path / name, n=5, tolerance=1).sets == scenefit.match(table, n=5, tolerance=1).sets


def test_the_order_of_the_rows_changes_nothing(table):
    options = {"groups": ["café", "b"]}
    assert scenefit.compare(table, **options).p_overall == scenefit.compare(table[::-1], **options).p_overall


def test_rows_are_named_by_the_index_and_split_by_any_column(table):
    table = table.drop(columns=["scene", "group"]).assign(level=[1.0, 10.0, np.nan] * 20).set_axis(range(100, 160))
    before = table.copy()
    chosen = scenefit.match(table, by="level", n=8)
    assert list(chosen.sets) == ["1", "10"] and chosen.balance.statistic.tolist() == ["size", "rating"]
    assert (table.loc[chosen.sets["10"], "level"] == 10).all()
    assert chosen.remarks[0] == "Left out, since they have no level: 20 scenes."
    assert scenefit.compare(table, by="level", groups=[10, 1]).sets == ["10", "1"]
    pd.testing.assert_frame_equal(table, before)


def test_columns_that_are_left_out_are_named(table):
    table = table.assign(trial=range(1, 61), rating=[*map(str, table.rating[1:]), "3 stars"])
    found = scenefit.compare(table)
    assert found.table.statistic.tolist() == ["size"]
    assert "'3 stars'" in found.remarks[0] and "trial" in found.remarks[1]


def test_numbers_with_units_and_mistyped_groups_are_not_passed_over_in_silence(table):
    assert "'12%'" in scenefit.compare(table.assign(share="12%")).remarks[0]
    table.loc[0, "group"], table.loc[1, "group"] = "cafe\u0301 ", "B"
    found = scenefit.compare(table, groups=["café", "b"])
    assert (found.table.n_a[0], found.table.n_b[0]) == (20, 19)
    assert "'B' and 'b' count as different values" in found.remarks[0]


def test_a_large_offset_hides_no_difference(table):
    assert scenefit.compare(table.assign(size=table["size"] + 1e9)).different == ["size"]


def test_a_copy_of_scenes_gives_only_its_statistics_and_measured_rows(measured):
    scenes = measured(groups=["a", "b"] * 5, x=np.arange(10.0) ** 2).scenes.copy()
    scenes.loc[0, "status"] = "failed"
    found = scenefit.compare(scenes)
    assert (found.table.statistic.tolist(), found.table.n_a[0]) == (["x"], 4)


def test_an_input_is_never_replaced(table, tmp_path):
    table.to_csv(tmp_path / "comparison.csv")
    with pytest.raises(scenefit.SpecError, match="is an input"):
        scenefit.compare(tmp_path / "comparison.csv").save(tmp_path, overwrite=True)


def test_wrong_tables_name_the_cure(table):
    for call, message in [
        (lambda: scenefit.compare(table.drop(columns="group")), "--by"),
        (lambda: scenefit.compare(table[:0], table), "no scene"),
        (lambda: scenefit.compare(table[["group", "comment"]]), "no statistic with a number"),
        (lambda: scenefit.compare(table, table, groups=["b", "b", "c"]), "one group for each"),
        (lambda: scenefit.compare(pd.DataFrame({"group": range(500), "x": 1.0})), "limit of 100"),
        (lambda: scenefit.compare("absent.csv"), "no result folder or table"),
        (lambda: scenefit.compare(table.to_numpy()), "not ndarray"),
        (lambda: scenefit.match(table.assign(scene="x"), n=3), "its own name"),
    ]:
        with pytest.raises(scenefit.SpecError, match=message):
            call()
