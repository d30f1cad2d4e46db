"""Writes the files that users open: the spec, the tables, the report and scenes' pages."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from scenefit.errors import describe
from scenefit.results import Results
from scenefit.spec.paths import unmarked
from scenefit.storage.assembly import Tables
from scenefit.storage.export import write_csv
from scenefit.storage.folder import SPEC, Folder, Notify, claim, is_disk_trouble
from scenefit.storage.store import Store

LONG_TABLE = 100_000
"""Rows. Beyond this, digits far below any standard error would take up tens of megabytes."""
DIGITS_IN_LONG_TABLE = 5


def write_spec(folder: Folder) -> None:
    """Write the stored spec, with its paths relative to the folder, unless it is there already."""
    text = json.dumps(unmarked(folder.store.get("spec")), indent=2, ensure_ascii=False) + "\n"
    content = text.encode(errors="backslashreplace")
    if SPEC in folder.spared or (folder.is_intact(SPEC) and (folder.path / SPEC).read_bytes() == content):
        return
    with folder.staging() as staging:
        (staging / SPEC).write_bytes(content)


def write_tables(folder: Path, staging: Path) -> None:
    """Write each table that has rows as CSV. It opens the store itself, so that a worker can do this."""
    with contextlib.closing(Store(folder)) as store:
        tables = Tables(store)
        for name, rows in tables.lengths.items():
            if rows:
                digits = DIGITS_IN_LONG_TABLE if rows > LONG_TABLE else None
                write_csv(staging / f"{name}.csv", tables.columns(name), tables.pieces(name), digits)


def draw(results: Results, staging: Path) -> tuple[list[str], str]:
    """Write the report. Returns its leading findings, and what is missing from it, if anything."""
    try:
        from scenefit.report import write_report

        report = write_report(results, staging)
    except Exception as error:
        if is_disk_trouble(error):
            raise
        return [], f"the tables are written, but the report could not be drawn: {describe(error)}"
    problem = "\n  ".join(["the report is incomplete:", *report.problems]) if report.problems else ""
    return [str(finding) for finding in report.findings], problem


def redraw(path: Path, notify: Notify) -> str:
    """Draw a result folder's report again, and say what is missing from it, if anything."""
    with _reopened(path, notify) as (folder, results):
        return _redraw(folder, results)


def write_scene_page(path: Path, scene: str, notify: Notify) -> Path:
    """Write one scene's page into a result folder, and return where."""
    from scenefit import report

    scene = Results.open(path).scene_name(scene)
    # The digest tells apart names that differ only in case, in punctuation or in the part that is cut off.
    readable = re.sub(r"\W+", "-", scene)[-50:].strip("-")
    page = Path("inspect", f"{readable}-{hashlib.sha256(scene.encode()).hexdigest()[:6]}.html")
    with _reopened(path, notify) as (folder, results):
        if folder.store.get("to_scrub"):
            _redraw(folder, results)
        with folder.staging() as staging:
            (staging / page).parent.mkdir()
            report.write_scene_page(results, scene, staging / page)
    return path / page


@contextlib.contextmanager
def _reopened(path: Path, notify: Notify) -> Iterator[tuple[Folder, Results]]:
    """A finished folder, locked and in the current format."""
    experiment = Results.open(path).experiment  # A wrong folder or a missing plugin is refused before any writing.
    with claim(path.expanduser().absolute(), notify=notify) as folder:
        folder.upgrade()
        yield folder, Results(folder.store, folder.path, experiment)


def _redraw(folder: Folder, results: Results) -> str:
    if folder.store.get("to_scrub"):
        write_spec(folder)
        with folder.staging() as staging:
            write_tables(folder.path, staging)
    with folder.staging() as staging:
        findings, problem = draw(results, staging)
    folder.store.set(findings=findings, to_scrub=False)
    return problem
