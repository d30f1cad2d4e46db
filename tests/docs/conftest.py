import contextlib
import copy
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scenefit
from scenefit.interfaces import registry
from scenefit.running import runner
from scenefit.running.workers import InProcess


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Four photographs in each of `photos/a` and `photos/b`, and four Middlebury folders in `scans`."""
    folder = tmp_path_factory.mktemp("scenes")
    leaves = {"type": "dead_leaves", "count": 12, "width": 192, "height": 160, "noise": 0.02, "coupling": 0.3}
    for index, scene in enumerate(scenefit.read(leaves)):
        grey = np.clip(scene.luminance, 0, 1)[..., None]
        picture = Image.fromarray((255 * grey ** np.array([0.9, 1, 1.2])).astype(np.uint8))
        path = folder / (f"photos/{'ab'[index // 4]}/{index}.png" if index < 8 else f"scans/room-{index}/im0.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path)
        if index >= 8:
            disparity = (0.2 * 1200 / scene.range)[::-1].astype("<f4")
            path.with_name("disp0GT.pfm").write_bytes(b"Pf\n192 160\n-1\n" + disparity.tobytes())
            path.with_name("calib.txt").write_text("cam0=[1200 0 96; 0 1200 80; 0 0 1]\ndoffs=0\nbaseline=200\n")
    return folder


@pytest.fixture
def scratch(scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(scenes, tmp_path / "work"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(registry, "_installed", copy.deepcopy(registry.installed()))
    choose_workers = runner.choose_workers

    def in_process_by_default(experiment, scenes, jobs, client, **options):
        """Starting workers would take longer than these scenes do."""
        if jobs is None and client is None:
            return contextlib.nullcontext(InProcess(experiment))
        return choose_workers(experiment, scenes, jobs, client, **options)

    monkeypatch.setattr(runner, "choose_workers", in_process_by_default)
    return tmp_path
