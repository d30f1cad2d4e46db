"""The report in headless Chromium, opened as a user opens it: from a file."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import scenefit
from scenefit import plotting
from scenefit.interfaces import registry
from scenefit.report import write_report, write_scene_page
from scenefit.storage.featured import featured_scenes

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if the page logs anything, throws, opens a dialog or asks for any other file."""
    trouble = []

    def visit(path, **options):
        address = (path / "report.html" if path.is_dir() else path).as_uri()
        page = browser.new_page(offline=True, **options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))
        page.goto(address)
        if options.get("java_script_enabled", True):
            expect(page.locator("body.ready")).to_be_attached()
        return page

    expect.set_options(timeout=20_000)
    yield visit
    for context in browser.contexts:
        context.close()
    assert not trouble


def headings(page):
    return page.locator("#scene-table thead th").all_text_contents()


def cells(page, column):
    return page.locator(f"#scene-table tbody tr > :nth-child({headings(page).index(column) + 1})")


def sort_by(page, column, direction):
    heading = page.get_by_role("button", name=column, exact=True)
    heading.click()
    expect(page.locator("th", has=heading)).to_have_attribute("aria-sort", direction)


def expect_listed(page, count):
    expect(page.locator("output")).to_have_text(re.compile(f" of {count:,}$"))


def colours_in(canvas):
    """The pixels that a canvas holds, as an array of RGB."""
    canvas.scroll_into_view_if_needed()
    return np.asarray(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB")).astype(int)


def point_of(page, scene):
    """Where the ring stands when the pointer is on a scene's row."""
    page.locator("#scene-table").get_by_role("button", name=scene).hover()
    marker = page.locator(".marker")
    return {
        side: float(marker.evaluate(f"ring => ring.style.{edge}")[:-2]) for side, edge in (("x", "left"), ("y", "top"))
    }


def test_numbers_sort_as_numbers_with_gaps_last(study, visit):
    page = visit(study.folder)
    rising = ["-2", "1e-07", "0.5", "9", "10", "100"]
    sort_by(page, "level", "ascending")
    assert cells(page, "level").all_text_contents() == rising
    sort_by(page, "log level", "ascending")
    assert cells(page, "log level").all_text_contents() == ["-7", "-0.301", "0.9542", "1", "2", ""]
    sort_by(page, "log level", "descending")
    assert cells(page, "log level").all_text_contents() == ["2", "1", "0.9542", "-0.301", "-7", ""]


def test_names_show_as_text(study, names, visit):
    page = visit(study.folder)
    assert (
        set(cells(page, "scene").all_text_contents()) == set(cells(page, "<i>site</i>").all_text_contents()) == {*names}
    )
    assert page.title() == page.locator("h1").text_content() == "<script>alert(3)</script>"
    expect(page.locator(".finding")).to_have_text(f"The first scene is {min(names)}.")
    expect(page.locator(".failures")).to_contain_text("<u>empty</u>: <b>nothing</b> is valid")
    cells(page, "scene").first.click()
    for name in sorted(names):
        expect(page.locator("#details h3")).to_have_text(name)
        expect(page.locator(".reason")).to_have_text(f"This is {name}.")
        page.get_by_role("button", name="Next scene").click(force=True)
    assert not page.locator("u, [onerror], #scenes i").count()


def test_the_page_reads_without_scripts(study, names, visit):
    page = visit(study.folder, java_script_enabled=False, viewport=PHONE)
    assert set(names) == set(cells(page, "scene").all_text_contents())
    assert page.evaluate("document.querySelector('#figures img').naturalWidth") == 1000
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_figures_download_from_a_page_that_is_sent_alone(study, visit, tmp_path):
    shutil.copy(study.folder / "report.html", tmp_path)
    page = visit(tmp_path)
    for kind in ("pdf", "png", "csv"):
        with page.expect_download() as started:
            page.locator("#figure-1").get_by_role("link", name=kind.upper()).click()
        assert started.value.suggested_filename == f"level-names.{kind}"
        assert started.value.path().read_bytes() == (study.folder / f"figures/level-names.{kind}").read_bytes()


def test_main_results_come_first_and_reasons_last(survey, visit):
    page = visit(survey.folder)
    assert headings(page)[:4] == ["scene", "group", "tone", "mean"]
    assert headings(page)[-1] == "why"
    page.get_by_label("Main columns only").check()
    assert headings(page) == ["scene", "group", "tone", "mean"]


def test_search_and_filters_go_by_column(survey, visit):
    page = visit(survey.folder)
    for words, count in {"dark": 24, "dark town": 8, "café": 20, "fore\u0302t": 20, "FORET not_dark": 12}.items():
        page.get_by_label("Find scenes").fill(words)
        expect_listed(page, count)
    page.get_by_role("button", name="Clear filters").click()
    for bounds, count in {">0.5": 30, "<= 0.1": 6, "0.1..0.2": 6, "-1 to 1e-1": 6, "nonsense": 60}.items():
        page.get_by_label("Filter by mean").fill(bounds)
        expect_listed(page, count)
    expect(page.get_by_label("Filter by mean")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Filter by tone").select_option("dark")
    expect_listed(page, 24)


def test_back_and_reloading_restore_the_view(survey, visit):
    page = visit(survey.folder)
    page.get_by_label("Find scenes").press_sequentially("town")
    sort_by(page, "mean", "ascending")
    page.get_by_role("button", name="town/05").click()
    expect(page.locator("#details h3")).to_have_text("town/05")
    page.reload()
    expect(page.locator("#details h3")).to_have_text("town/05")
    page.go_back()
    expect(page.locator("#drawer")).to_be_hidden()
    page.locator(".finding").get_by_role("link", name="Figure 1").click()
    expect(page.locator("#figure-1")).to_be_in_viewport()
    expect_listed(page, 20)
    for _ in ("the figure", "the order"):
        page.go_back()
    expect(page.locator("[aria-sort]")).to_have_count(0)
    expect(page.get_by_label("Find scenes")).to_have_value("town")
    page.go_back()
    expect_listed(page, 60)


def test_a_chosen_scene_shows_its_picture_chart_and_numbers(survey, visit):
    page = visit(survey.folder)
    page.get_by_role("button", name="forêt/01").click()
    details = page.locator("#details")
    expect(details).to_contain_text("256 pixels of forêt/01 were counted.")
    expect(details.get_by_role("row", name="tone").first).to_have_text("tonedark")
    assert details.locator("img").evaluate("picture => picture.naturalWidth") == 16
    # The flat line is at 6 on an axis from 0 to 256, so it lies along the foot of the chart.
    pixels = colours_in(details.locator("canvas"))
    rows, columns = np.nonzero((pixels[..., 0] > 240) & (pixels[..., 1] < 80))
    assert np.ptp(columns) > 0.6 * pixels.shape[1]
    assert rows.mean() == pytest.approx(8 + (pixels.shape[0] - 50) * (1 - (6 / 256 + 0.05) / 1.1), abs=2)


def test_the_scatter_plot_is_linked_to_the_table(survey, visit):
    page = visit(survey.folder)
    page.locator("#x").select_option("top")
    canvas = page.locator("#scatter canvas")
    low, high = point_of(page, "forêt/01"), point_of(page, "forêt/10")
    assert low["x"] < high["x"]
    assert low["y"] > high["y"]

    shown = colours_in(canvas)[round(high["y"]), round(high["x"])]
    of_group = np.array(list(bytes.fromhex(plotting.group_colours(survey.scenes.group)["forêt"][1:])))
    assert np.abs(shown - (0.75 * of_group + 0.25 * 255)).max() < 8

    canvas.hover(position=high)
    expect(page.get_by_role("tooltip")).to_contain_text("forêt/10")
    expect(page.get_by_role("tooltip").locator("img")).to_be_visible()
    step = {side: (high[side] - low[side]) / 9 for side in "xy"}
    canvas.click(position={side: high[side] + 49 * step[side] for side in "xy"})
    expect(page.locator("#details h3")).to_have_text("town/59")
    expect(page.locator("tr[aria-current]")).to_contain_text("town/59")
    page.keyboard.press("Escape")

    corners = [{side: end[side] + by * step[side] for side in "xy"} for end, by in ((low, -0.5), (high, 0.5))]
    canvas.drag_to(canvas, source_position=corners[0], target_position=corners[1])
    expect_listed(page, 10)
    page.locator("#scatter .legend").get_by_role("button", name="forêt").click()
    expect_listed(page, 4)


def test_the_keyboard_reaches_a_scene_and_returns(survey, visit):
    page = visit(survey.folder)
    page.get_by_label("Find scenes").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#details h3")).to_have_text("cafe\u0301/03")
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#details h3")).to_have_text("cafe\u0301/06")
    page.keyboard.press("Escape")
    expect(page.locator("#drawer")).to_be_hidden()
    expect(page.locator(":focus")).to_have_text("cafe\u0301/03")


def test_a_phone_keeps_the_name_in_view(survey, visit):
    page = visit(survey.folder, viewport=PHONE, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    cells(page, "why").first.scroll_into_view_if_needed()
    name = cells(page, "scene").first
    expect(name).to_be_in_viewport(ratio=0.99)
    assert name.bounding_box()["width"] < 390 / 2
    name.tap()
    expect(page.locator("#details img")).to_be_in_viewport()


def test_the_table_prints_whole(survey, visit):
    with pypdfium2.PdfDocument(visit(survey.folder).pdf(format="A4")) as printed:
        words = "\n".join(sheet.get_textpage().get_text_bounded() for sheet in printed)
    assert len(set(re.findall(r"cell-\d+-\d+", words))) == 20 * 60
    assert "Came with the scenes" in words


def test_one_scene_is_shown_at_once(tone, survey, visit, tmp_path):
    scenefit.run({"analyses": [tone()]}, scenefit.Scene(np.eye(8), name="alone"), out=tmp_path)
    write_scene_page(survey, "town/59", tmp_path / "scene.html")
    for path, words in ((tmp_path, "64 pixels of alone"), (tmp_path / "scene.html", "256 pixels of town/59")):
        page = visit(path)
        expect(page.locator("#details")).to_contain_text(words)
        expect(page.locator("#details img")).to_be_visible()
        expect(page.locator("#details canvas")).to_be_visible()


def enlarged(results, monkeypatch, scenes):
    """Gives the results of one scene another table, in which all share its arrays, and have a picture of noise."""
    noise = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    Image.fromarray(noise).save(jpeg := io.BytesIO(), "jpeg", quality=40)
    arrays = results.arrays("tone", results.scenes.scene[0])
    results.scenes = results.scenes.iloc[[0] * len(scenes)].reset_index(drop=True).assign(**scenes)
    monkeypatch.setattr(results, "arrays", lambda analysis, scene: arrays)
    monkeypatch.setattr(results, "thumbnail", lambda scene: jpeg.getvalue())
    return results


def test_two_thousand_scenes_all_have_their_details(tone, visit, tmp_path, monkeypatch):
    scenes = pd.DataFrame({"scene": [f"picture {index:04}" for index in range(2000)]})
    write_report(enlarged(scenefit.run({"analyses": [tone()]}, np.eye(8)), monkeypatch, scenes), tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 15_000_000
    page = visit(tmp_path)
    page.get_by_label("Find scenes").fill("1999")
    cells(page, "scene").click()
    expect(page.locator(".reason")).to_contain_text("picture 1999")
    assert page.locator("#details img").evaluate("picture => picture.naturalWidth") >= 80
    assert len(set(page.locator("#packed-pictures").text_content().split(" ")) - {""}) == 1


def test_fifty_thousand_scenes_stay_small_and_usable(tone, visit, tmp_path, monkeypatch):
    rng, count = np.random.default_rng(0), 50_000
    names = [f"survey/{rng.bytes(16).hex()}/frame-{index}.png" for index in range(count)]
    noise = {f"x{column}": rng.lognormal(0, 9, count) for column in range(32)}
    scenes = pd.DataFrame({"scene": names, "mean": rng.lognormal(0, 3, count), **noise})
    results = enlarged(scenefit.run({"analyses": [tone()]}, np.eye(8)), monkeypatch, scenes)
    write_report(results, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 15_000_000

    page = visit(tmp_path)
    expect(page.get_by_text("no room for")).to_contain_text("x31")
    sort_by(page, "mean", "ascending")
    sort_by(page, "mean", "descending")
    cells(page, "scene").first.click()
    expect(page.locator(".reason")).to_contain_text(names[scenes["mean"].argmax()])
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page.locator("output")).to_have_text("26–50 of 50,000")
    assert float(cells(page, "mean").first.text_content()) == pytest.approx(np.sort(scenes["mean"])[-26], rel=1e-3)
    plain = min(set(names) - set(featured_scenes(results)))
    page.get_by_label("Find scenes").fill(plain.upper())
    cells(page, "scene").click()
    expect(page.locator("#details")).to_contain_text("scenefit inspect")


@pytest.mark.parametrize("study", registry.installed().demos)
def test_the_bundled_studies_show_every_part(study, names, visit, tmp_path):
    scenes = [scenefit.testing.sample_scene(seed) for seed in range(3)]
    for scene, name in zip(scenes, names, strict=False):
        scene.name = scene.group = name
    scenefit.run(study, scenes, out=tmp_path, jobs=1)
    page = visit(tmp_path)
    assert 1 <= page.locator(".finding").count() <= 5
    assert not page.locator(".problem").all_text_contents()
    widths = page.locator("#figures img").evaluate_all("pictures => pictures.map(picture => picture.naturalWidth)")
    assert len(widths) == len(list(tmp_path.glob("figures/*.pdf"))) >= 1
    assert all(widths)
    cells(page, "scene").first.click()
    expect(page.locator("#details h3")).to_have_text(min(names[:3]))
