"""The report in headless Chromium, opened as a user opens it: from a file."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import scenefit
from scenefit.interfaces import registry
from scenefit.report import write_report

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs anything, throws, opens a dialog or asks for any other file."""
    trouble = []

    def visit(folder, **options):
        address = (folder / "report.html").as_uri()
        page = browser.new_page(offline=True, **options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.goto(address)
        return page

    expect.set_options(timeout=20_000)
    yield visit
    for context in browser.contexts:
        context.close()
    assert not trouble


def cells(page, column):
    index = page.locator("th").all_text_contents().index(column)
    return page.locator(f"td:nth-child({index + 1})")


def sort_by(page, column, direction):
    heading = page.get_by_role("button", name=column, exact=True)
    heading.click()
    expect(page.locator("th", has=heading)).to_have_attribute("aria-sort", direction)


def test_numbers_sort_as_numbers_with_gaps_last(study, visit):
    page = visit(study.folder)
    rising = ["-2", "1e-07", "0.5", "9", "10", "100"]
    sort_by(page, "level", "ascending")
    assert cells(page, "level").all_text_contents() == [*rising, ""]
    sort_by(page, "level", "descending")
    assert cells(page, "level").all_text_contents() == [*rising[::-1], ""]
    assert cells(page, "log level").all_text_contents() == ["2", "1", "0.9542", "-0.301", "-7", "", ""]
    sort_by(page, "status", "ascending")
    assert cells(page, "status").all_text_contents() == ["failed"] + ["ok"] * 6


def test_names_show_as_text(study, names, visit):
    page = visit(study.folder)
    for _ in ("as written", "as the script draws it"):
        assert set(cells(page, "scene").all_text_contents()) == {*names, "<u>empty</u>"}
        assert set(cells(page, "<i>site</i>").all_text_contents()) == {*names, ""}
        sort_by(page, "scene", "descending" if page.locator("[aria-sort]").count() else "ascending")
    assert page.title() == page.locator("h1").text_content() == "<script>alert(3)</script>"
    assert page.locator(".finding").text_content() == f"The first scene is {min(names)}."
    assert page.locator("dt").text_content() == "<u>empty</u>"
    assert "<b>nothing</b> is valid" in page.locator("dd").text_content()
    assert page.locator("script").count() == page.locator("img").count() == 1
    assert page.locator("img").evaluate("picture => picture.naturalWidth") == 1000


def test_the_page_works_alone_and_without_scripts(study, names, visit, tmp_path):
    shutil.copy(study.folder / "report.html", tmp_path)
    page = visit(tmp_path, java_script_enabled=False, viewport={"width": 390, "height": 800})
    assert set(names) < set(cells(page, "scene").all_text_contents())
    assert page.evaluate("document.querySelector('img').naturalWidth") == 1000
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_fifty_thousand_scenes_stay_small_and_usable(level, visit, tmp_path):
    rng, count = np.random.default_rng(0), 50_000
    results = scenefit.run({"analyses": [level()]}, np.ones((2, 2)))
    names = [f"survey/{rng.bytes(16).hex()}/frame-{index}.png" for index in range(count)]
    numbers = {f"x{column}": rng.lognormal(0, 3, count) for column in range(60)}
    results.scenes = pd.DataFrame({"scene": names, "status": "ok", **numbers})
    write_report(results, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 15_000_000

    page = visit(tmp_path)
    expect(page.get_by_text("no room for")).to_contain_text("x59")
    sort_by(page, "x40", "ascending")
    sort_by(page, "x40", "descending")
    assert cells(page, "scene").first.text_content() == names[numbers["x40"].argmax()]
    page.get_by_role("button", name="Next").click()
    expect(page.locator("output")).to_have_text("51–100 of 50,000")
    assert float(cells(page, "x40").first.text_content()) == pytest.approx(np.sort(numbers["x40"])[-51], rel=1e-3)
    page.get_by_label("Find scenes").fill("FRAME-49999")
    expect(cells(page, "scene")).to_have_text(names[-1:])


def test_the_demos_reports_show_every_figure(names, visit, tmp_path):
    """The bundled studies themselves, on scenes with awkward names."""
    scenes = [scenefit.testing.sample_scene(seed) for seed in range(3)]
    for scene, name in zip(scenes, names, strict=False):
        scene.name = scene.group = name
    for study in registry.installed().demos:
        scenefit.run(study, scenes, out=tmp_path / study, jobs=1)
        page = visit(tmp_path / study)
        assert page.locator(".finding").count()
        assert not page.locator(".problem").count()
        widths = page.locator("img").evaluate_all("pictures => pictures.map(picture => picture.naturalWidth)")
        assert len(widths) == len(list((tmp_path / study).glob("figures/*.pdf"))) >= 4
        assert all(widths)
        assert cells(page, "scene").all_text_contents() == sorted(names[:3])
