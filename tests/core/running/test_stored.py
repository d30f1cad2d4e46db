"""Each format of the store has a sample in stored/, with the spec that made it. Once released, a sample never changes.

A sample is a result folder less its report: `scenefit run format-N.json --out format-N`, then delete `report.html`,
`figures/` and the lock file.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import scenefit
from scenefit.spec.experiment import resolve
from scenefit.storage.store import FORMAT


@pytest.fixture(params=range(1, FORMAT + 1))
def sample(request, tmp_path):
    stored = shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored")
    return stored / f"format-{request.param}"


def test_its_tables_load_as_they_were_exported(sample):
    results = scenefit.load(sample)
    for name in ("scenes", "fits", "curves"):
        numbers = pd.read_csv(sample / f"{name}.csv").select_dtypes("number").dropna(axis=1, how="all")
        assert not numbers.empty
        pd.testing.assert_frame_equal(results.table(name)[numbers.columns], numbers, check_dtype=False, atol=0)


def test_its_report_is_drawn(sample, command, real_report):
    assert command("report", sample).status == 0 and any(sample.glob("figures/*.png"))


def test_its_spec_means_the_same_and_the_folder_resumes(sample):
    spec = sample.with_suffix(".json")
    assert resolve(spec) == resolve(sample / "experiment.json")
    assert scenefit.run(spec, out=sample, jobs=1).scenes.status.tolist() == ["ok", "ok"]
