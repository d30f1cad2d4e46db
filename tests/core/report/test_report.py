import html
import io
import re
import warnings

import numpy as np
import pandas as pd
import pikepdf
import pytest
from matplotlib.figure import Figure
from PIL import Image

import scenefit
from scenefit import plotting
from scenefit.interfaces.analysis import Combined, Measurement
from scenefit.interfaces.presenting import Chart, Explanation, Finding, Plot, Trace
from scenefit.report import page, scene_figure, write_report, write_scene_page
from scenefit.report.content import Content
from scenefit.report.methods import compose_methods
from scenefit.report.scene_details import scene_details
from scenefit.report.scene_table import cell_text, pack_table, rows_that_fit, table_columns
from scenefit.report.summary_table import summaries

GREY = [scenefit.Scene(np.ones((2, 2)), name="grey")]


def read(folder):
    return (folder / "report.html").read_text("utf-8")


def words(folder):
    text = re.sub(r"<(script|style).*?</\1>|<[^>]*>", "", read(folder), flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def empty_plot(name):
    return Plot(name, f"The figure {name}.", plotting.Figure(figsize=(1, 1)))


class Mean(scenefit.Analysis):
    """The mean luminance."""

    type: str = "mean"

    def measure(self, scene):
        return Measurement(columns={"mean": float(scene.luminance.mean())})


def test_the_page_has_its_parts_in_order(study):
    parts = ["Findings", "Summary", "Figures", "Scenes", "Left out", "Terms and columns", "Methods"]
    assert re.findall(r"<h2>(.*?)</h2>", read(study.folder)) == parts
    assert f"We analysed 6 scenes with scenefit {study.versions['scenefit']}" in words(study.folder)
    assert "leaving out 1 more that could not be read or measured. We took each scene's <mean>." in words(study.folder)
    assert "level How <i>light</i> it is, as level says." in words(study.folder)
    assert "Empty for 1 of 6 scenes." in words(study.folder)


def test_the_page_names_its_data_and_what_was_left_out_once(tmp_path):
    (pictures := tmp_path / "holiday").mkdir()
    Image.fromarray(np.eye(8, dtype=np.uint8)).save(pictures / "good.png")
    for name in ("broken.png", "notes.txt"):
        (pictures / name).write_text("no picture")
    with pytest.warns(UserWarning, match="failed"):
        results = scenefit.run({"source": "images", "analyses": [Mean()]}, pictures, out=tmp_path / "out", jobs=1)
    text = words(results.folder)
    assert "Data holiday Measured 1 scene Left out 1 failed, 1 file passed over" in text
    assert f"Made {results.finished.day} {results.finished:%B %Y}" in text
    assert text.count("broken.png") == text.count("notes.txt") == 1
    assert re.search("notes.txt ?: not a kind of picture", text)
    assert str(tmp_path) not in read(results.folder)


def test_an_analysis_that_only_measures_gets_findings_and_a_figure_by_group(tmp_path):
    scenes = [scenefit.Scene(np.full((2, 2), n / 10), name=str(n), group="ab"[n // 7]) for n in range(14)]
    scenefit.run({"analyses": [Mean()]}, scenes, out=tmp_path, jobs=1)
    assert re.search(r"Mean is higher in b than in a: median 1\.00 .* against 0\.300\. Figure 1", words(tmp_path))
    assert pd.read_csv(tmp_path / "figures/mean-by-group.csv").estimate.dropna().tolist() == pytest.approx([0.3, 1])
    assert "median mean 0.650 n = 14" in words(tmp_path)


def test_five_findings_lead_with_one_answer_to_each_question(level, tmp_path):
    class Talkative(level):
        def findings(self, results):
            return (Finding(f"{self.name} {priority}.", "names", priority) for priority in (1, 4, 2, 3))

        def notes(self, results):
            yield "Mind this."

    results = scenefit.run({"analyses": [Talkative(name="a"), Talkative(name="b")]}, GREY)
    assert write_report(results, tmp_path).findings == ["a 4.", "a 3.", "a 2.", "a 1.", "b 4."]
    assert "b 4. Figure 2 Bear in mind (1) Mind this. Further results (3)" in words(tmp_path)


def test_only_findings_that_the_terminal_has_room_for_lead(level, tmp_path):
    class Verbose(level):
        def findings(self, results):
            return (Finding(f"{number}{' word' * 29}.") for number in range(5))

    assert len(write_report(scenefit.run({"analyses": [Verbose()]}, GREY), tmp_path).findings) == 2
    assert "Further results (3)" in words(tmp_path)


def test_methods_say_each_thing_once_and_of_whom(level):
    class Wordy(level):
        size: int

        def methods_used(self, results):
            return f"We took {self.name}, after A. Author et al. Its size was {self.size}. It was easy."

    Wordy.references = ("Zed, A. (1999).", "Abel, B. (2001).")
    analyses = [Wordy(name=name, size=size) for name, size in zip("abc", [1, 2, 1], strict=True)]
    methods = compose_methods(Content(scenefit.run({"analyses": analyses}, GREY)))
    assert [("".join(paragraph.analyses), paragraph.text) for paragraph in methods.paragraphs] == [
        ("a", "We took a, after A. Author et al. Its size was 1."),
        ("b", "We took b, after A. Author et al. Its size was 2."),
        ("c", "We took c, after A. Author et al. Its size was 1."),
        ("abc", "It was easy."),
    ]
    assert methods.references == ["Abel, B. (2001).", "Zed, A. (1999)."]


def test_films_get_time_courses():
    frames = [
        scenefit.Scene(np.full((2, 2), time * gain), name=f"{film}@{time}", columns={"film": film, "time": time})
        for film, gain in (("slow", 1), ("fast", 2))
        for time in (0.0, 2.0, 10.0)
    ]
    [axes] = scenefit.run({"analyses": [Mean()]}, frames, jobs=1).figures()["mean-time-courses"].axes
    assert {line.get_label(): line.get_xydata().tolist() for line in axes.lines} == {
        "fast": [[0, 0], [2, 4], [10, 20]],
        "slow": [[0, 0], [2, 2], [10, 10]],
    }


def test_figures_are_saved_for_print(study):
    with Image.open(study.folder / "figures/level-names.png") as picture:
        assert picture.size == (1000, 600)
        assert picture.info["dpi"] == pytest.approx((200, 200), abs=0.01)
    pdf = (study.folder / "figures/level-names.pdf").read_bytes()
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf


def test_a_figures_pdf_holds_no_other_figures_picture(level, tmp_path):
    class Pictured(level):
        def figures(self, results):
            (photo := empty_plot("photo")).figure.subplots().imshow(np.eye(5))
            return [photo, empty_plot("plain")]

    def images(name):
        with pikepdf.open(tmp_path / f"figures/level-{name}.pdf") as pdf:
            return sum(isinstance(each, pikepdf.Stream) and each.get("/Subtype") == "/Image" for each in pdf.objects)

    scenefit.run({"analyses": [Pictured()]}, GREY, out=tmp_path)
    assert images("photo") > 0 == images("plain")


def test_a_plots_data_are_saved_with_text_kept_as_text(study, level, tmp_path):
    read_off = pd.read_csv(study.folder / "figures/level-names.csv")
    assert read_off[read_off.series == "'=a$b_{.png"].x.tolist() == [1, 1e6]

    class Tabled(level):
        def figures(self, results):
            table = pd.DataFrame({"@x": [0.5, None], "ok": [True, None]}, index=pd.Index(["=1+1", "b"], name="key"))
            yield Plot("tabled", "", plotting.Figure(figsize=(1, 1)), table)

    scenefit.run({"analyses": [Tabled()]}, GREY, out=tmp_path)
    assert (tmp_path / "figures/level-tabled.csv").read_text() == "key,'@x,ok\n'=1+1,0.5,True\nb,,\n"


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


def test_one_scene_is_drawn_with_its_picture_chart_and_numbers(survey):
    figure = scene_figure(survey, "town/59")
    figure.savefig(io.BytesIO())
    picture, chart, numbers, _ = figure.axes
    assert picture.images[0].get_size() == (16, 16)
    assert chart.patches[0].get_data().values.sum() == 256
    assert chart.lines[0].get_color() == "#ff0000"
    assert "tone: not_dark" in numbers.texts[0].get_text()


def test_a_failed_or_unknown_scene_says_so(study, tmp_path):
    with pytest.raises(scenefit.SceneError, match="nothing</b> is valid"):
        write_scene_page(study, "<u>empty</u>", tmp_path / "scene.html")
    with pytest.raises(scenefit.SpecError, match="no scene"):
        scene_figure(study, "missing")


def test_a_private_collection_leaves_no_picture_on_the_page(tone, tmp_path):
    scenes = [scenefit.Scene(np.eye(8), name=name) for name in "ab"]
    scenefit.run({"analyses": [tone()], "pictures": False}, scenes, out=tmp_path, jobs=1)
    assert "image/jpeg" not in read(tmp_path)
    assert "This page holds no pictures" in words(tmp_path)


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
            yield Plot("sound", "", plotting.Figure(figsize=(2, 1)))
            raise KeyError("gone")

        def explain(self, results, scene):
            return Explanation("", [Chart("", "", "", [Trace("", ["a"], ["b"])])])

        def methods(self):
            return 1 / 0

    with pytest.warns(UserWarning, match="lacks"):
        results = scenefit.run({"analyses": [Broken(name="broken"), level()]}, GREY, out=tmp_path)
    assert sorted(file.stem for file in tmp_path.glob("figures/*.pdf")) == ["broken-sound", "level-names"]
    with Image.open(tmp_path / "figures/broken-sound.png") as sound:
        assert sound.size == (400, 200)
    for expected in (
        "A sound finding.",
        "The first scene is grey.",
        "We took each scene's <mean>.",
        "lacks findings of broken: SystemExit: no more",
        "lacks the figure broken-undrawable: ValueError",
        "lacks figures of broken: KeyError: 'gone'",
        "lacks details of some scenes from broken: ValueError",
        "lacks the methods of broken: ZeroDivisionError",
    ):
        assert expected in words(tmp_path)
    with pytest.warns(UserWarning, match="lacks"):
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
    assert {"10⁶", "10⁷"} & {label.get_text() for label in figure.axes[0].get_yticklabels()}  # Every second power.
    assert (tmp_path / "figures/level-plain.pdf").exists()


def test_a_run_with_no_measured_scene_still_says_why(level, tmp_path):
    with pytest.raises(scenefit.SceneError), warnings.catch_warnings(action="error"):
        scenefit.run({"analyses": [level()]}, np.full((2, 2), np.nan), out=tmp_path)
    assert "No scene could be measured." in words(tmp_path)
    assert "<b>nothing</b> is valid" in words(tmp_path)
    assert "lacks" not in words(tmp_path)


def test_figures_past_the_budget_are_linked(study, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "FIGURES_CLAIM", 0)
    monkeypatch.setattr(page, "BUDGET", 30_000)
    write_report(study, tmp_path)
    assert "data:image/png" not in read(tmp_path)
    assert 'href="figures/level-names.png"' in read(tmp_path)
    assert (tmp_path / "figures/level-names.png").exists()


def test_long_text_takes_its_room_from_the_figures(level, tmp_path, monkeypatch):
    class Wordy(level):
        def methods(self):
            return "We went on and on " * 5000

    results = scenefit.run({"analyses": [Wordy()]}, GREY)
    write_report(results, tmp_path)
    size = len(read(tmp_path).encode())
    monkeypatch.setattr(page, "LARGEST_PAGE", size - 1)
    monkeypatch.setattr(page, "BUDGET", size - 20_000)
    write_report(results, tmp_path)
    assert len(read(tmp_path).encode()) < size


def test_columns_past_the_budget_are_named(survey):
    content = Content(survey)
    columns = list(table_columns(content, content.measured))
    table = pack_table(columns, budget=15_000)
    assert [column.name for column in table.columns] == ["scene", "group", "tone", "mean"]
    assert table.size <= 15_000
    assert {"top", "why"} < set(table.left_out)


def test_rows_give_way_before_their_names_do():
    rng = np.random.default_rng(0)
    scenes = pd.DataFrame({"scene": [rng.bytes(10).hex() for _ in range(4000)]})
    kept = rows_that_fit(scenes, featured=[scenes.scene[3999]], budget=100_000)
    assert kept.index.tolist() == [*range(2000), 3999]


def test_charts_give_way_when_there_is_no_room(survey):
    pictures = dict.fromkeys(survey.scenes.scene)
    roomy = scene_details(Content(survey), pictures, budget=10**6)
    tight = scene_details(Content(survey), pictures, budget=roomy.size)
    assert (roomy.charts_kept, tight.charts_kept) == (None, 0)
    assert tight.size < roomy.size


@pytest.mark.parametrize(
    ("cell", "text"),
    [(0.123456, "0.1235"), (1536.0, "1536"), (1234567.0, "1234567"), (3e-12, "3e-12"), (True, "yes"), ("007", "007")],
)
def test_cells_are_short_but_counts_are_whole(cell, text):
    assert cell_text(cell) == text


def test_an_analysis_own_statistics_line_up_by_group():
    class Own(Mean):
        def combine(self, measured):
            groups, rising = [None, None, "a", "a"], [9, 8, 4, 3]
            cells = {"statistic": ["slope"] * 4, "group": groups, "estimate": [1.0, 2, 3, 4], "band": [1, 2, 1, 2]}
            return Combined({"summary": cells | {"rising": rising}})

    scenes = [scenefit.Scene(np.eye(2), name=group, group=group) for group in "ab"]
    [summary] = summaries(Content(scenefit.run({"analyses": [Own()]}, scenes, jobs=1)))
    assert [(row.title, row.labels) for row in summary.rows[1:]] == [("slope", "band: 1"), ("slope", "band: 2")]
    entries = summary.rows[2].entries
    assert (entries[""].estimate, entries["a"].estimate, entries["a"].further) == ("2.00", "4.00", "rising: 3")


def test_methods_name_the_units_that_intervals_rest_on():
    def methods(folders):
        scenes = [scenefit.Scene(np.eye(2) * n, name=str(n), group=str(n % folders)) for n in range(12)]
        return compose_methods(Content(scenefit.run({"analyses": [Mean()]}, scenes, jobs=1)))

    assert "each folder counted as one independent unit, which gave 6." in methods(6).paragraphs[-1].text
    assert [reference[:8] for reference in methods(6).references] == ["Woodruff"]
    assert not methods(2).references
