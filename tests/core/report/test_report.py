import html
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import scenefit
from scenefit import Plot, plotting
from scenefit.report import page, sheet, write_report
from scenefit.report.content import Content

GREY = [scenefit.Scene(np.ones((2, 2)), name="grey")]


def read(folder):
    return (folder / "report.html").read_text("utf-8")


def words(folder):
    return html.unescape(re.sub(r"<[^>]*>", "", read(folder)))


def empty_plot(name):
    return Plot(name, f"The figure {name}.", plotting.Figure(figsize=(1, 1)))


def test_the_page_has_its_parts_in_order(study):
    assert re.findall(r"<h2>(.*?)</h2>", read(study.folder)) == ["Findings", "Figures", "Scenes", "Failures", "Methods"]
    assert f"We analysed 6 scenes with scenefit {study.versions['scenefit']}" in words(study.folder)
    assert "leaving out 1 more that could not be read or measured. We took each scene's <mean>." in words(study.folder)


def test_methods_say_once_what_neighbours_share(level):
    class Wordy(level):
        size: int

        def methods(self):
            return f"We took {self.name}, i.e. a mean. Its size was {self.size}. It was easy."

    analyses = [Wordy(name=name, size=size) for name, size in zip("abcd", [1, 1, 2, 1], strict=True)]
    assert Content(scenefit.run({"analyses": analyses}, GREY)).methods() == [
        "We took a, i.e. a mean. We took b, i.e. a mean. Its size was 1. It was easy.",
        "We took c, i.e. a mean. Its size was 2. It was easy.",
        "We took d, i.e. a mean. Its size was 1. It was easy.",
    ]


def test_figures_are_saved_for_print(study):
    with Image.open(study.folder / "figures/level-names.png") as picture:
        assert picture.size == (1000, 600)
        assert picture.info["dpi"] == pytest.approx((200, 200), abs=0.01)
    pdf = (study.folder / "figures/level-names.pdf").read_bytes()
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf


def test_drawing_again_gives_the_same_files(study, tmp_path):
    write_report(study, tmp_path)
    for name in ("report.html", "figures/level-names.png", "figures/level-names.pdf"):
        assert (tmp_path / name).read_bytes() == (study.folder / name).read_bytes()


def test_names_stay_text_in_figures(study, names):
    figure = study.figures()["level-names"]
    assert figure._repr_png_().startswith(b"\x89PNG")
    [axes] = figure.axes
    for texts in (axes.get_yticklabels(), axes.get_legend().get_texts()):
        assert set(names) <= {text.get_text() for text in texts}
        assert not any(text.get_parse_math() for text in texts)


def test_a_notebook_shows_the_findings_as_text(study, names):
    shown = study._repr_html_()
    assert f"The first scene is {min(names)}." in html.unescape(shown)
    assert "<u>" not in shown
    assert "<img" not in shown


def test_a_notebook_shows_results_whose_plugin_is_gone(study):
    shown = scenefit.load(study.folder)._repr_html_()
    assert "6 scenes measured, 1 failed" in shown
    assert "There are no findings" in shown


def test_one_broken_part_loses_nothing_else(level, tmp_path):
    class Broken(level):
        def findings(self, results):
            yield "A sound finding."
            raise SystemExit("no more")

        def figures(self, results):
            undrawable = empty_plot("undrawable")
            undrawable.figure.suptitle("$x_{$", parse_math=True)
            yield undrawable
            yield empty_plot("sound")
            raise KeyError("gone")

        def methods(self):
            return 1 / 0

    with pytest.warns(UserWarning, match="lacks"):
        results = scenefit.run({"analyses": [Broken(name="broken"), level()]}, GREY, out=tmp_path)
    assert sorted(file.name for file in tmp_path.glob("figures/*")) == [
        f"{name}.{kind}" for name in ("broken-sound", "level-names") for kind in ("pdf", "png")
    ]
    for expected in (
        "A sound finding.",
        "The first scene is grey.",
        "We took each scene's <mean>.",
        "lacks findings of broken: SystemExit: no more",
        "lacks the figure broken-undrawable: ValueError",
        "lacks figures of broken: KeyError: 'gone'",
        "lacks the methods of broken: ZeroDivisionError",
    ):
        assert expected in words(tmp_path)
    with pytest.warns(UserWarning, match="lacks figures of broken"):
        assert "level-names" in results.figures()


def test_figure_names_cannot_collide_or_leave_the_folder(level, tmp_path):
    class Careless(level):
        def figures(self, results):
            return map(empty_plot, ["a", "A", "a", "/../../b c", "é" * 300])

    scenefit.run({"analyses": [Careless()]}, GREY, out=tmp_path / "out")
    saved = {file.relative_to(tmp_path / "out/figures").stem for file in tmp_path.rglob("*.png")}
    assert saved == {"level-a", "level-A-2", "level-a-3", "level--..-..-b-c", "level-" + "é" * 97}


def test_a_plain_matplotlib_figure_will_do(level, tmp_path):
    class Plain(level):
        def figures(self, results):
            (figure := Figure()).subplots().semilogy([1, 1e9])
            yield Plot("plain", "", figure)

    figure = scenefit.run({"analyses": [Plain()]}, GREY, out=tmp_path).figures()["level-plain"]
    assert "10⁶" in [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert (tmp_path / "figures/level-plain.pdf").exists()


def test_a_run_with_no_measured_scene_still_says_why(level, tmp_path):
    with pytest.raises(scenefit.SceneError), warnings.catch_warnings(action="error"):
        scenefit.run({"analyses": [level()]}, np.full((2, 2), np.nan), out=tmp_path)
    assert "No scene could be measured." in words(tmp_path)
    assert "<b>nothing</b> is valid" in words(tmp_path)
    assert "lacks" not in words(tmp_path)


def test_figures_past_the_budget_are_linked(study, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "FIGURES_BUDGET", 1000)
    write_report(study, tmp_path)
    assert "data:image" not in read(tmp_path)
    assert 'href="figures/level-names.png"' in read(tmp_path)
    assert (tmp_path / "figures/level-names.png").exists()


def test_columns_past_the_budget_are_named():
    noise = np.random.default_rng(0).random(5000)
    table = pd.DataFrame({"a": noise, "b": noise, "empty": np.nan, "blank": "", "c": 1})
    packed = sheet.pack(table, budget=25_000)
    assert (packed.rows, [column.name for column in packed.columns], packed.left_out) == (5000, ["a", "c"], ["b"])


def test_rows_give_way_before_their_names_do(level, tmp_path, monkeypatch):
    results, rng = scenefit.run({"analyses": [level()]}, GREY), np.random.default_rng(0)
    results.scenes = pd.DataFrame({"scene": [rng.bytes(10).hex() for _ in range(4000)]})
    monkeypatch.setattr(page, "FIGURES_BUDGET", 0)
    monkeypatch.setattr(page, "BUDGET", 50_000)
    write_report(results, tmp_path)
    assert "Only the first 2,000 scenes fit" in words(tmp_path)


@pytest.mark.parametrize(
    ("cell", "text"),
    [(0.123456, "0.1235"), (1536.0, "1536"), (1234567.0, "1234567"), (3e-12, "3e-12"), (7, "7"), ("007", "007")],
)
def test_cells_are_short_but_counts_are_whole(cell, text):
    assert sheet.text(cell) == text
