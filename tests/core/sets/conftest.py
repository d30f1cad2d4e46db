from typing import Literal

import numpy as np
import pytest

import scenefit
from scenefit.interfaces.presenting import Column


class Stated(scenefit.Analysis):
    """Takes a scene's first row of pixels for its statistics."""

    type: Literal["stated"] = "stated"
    names: tuple[str, ...]
    factor: float = 1

    def measure(self, scene):
        return scenefit.Measurement(columns=dict(zip(self.names, scene.image[0].tolist(), strict=True)))

    def describe(self):
        return {
            "extra": Column("something extra", main=False),
            "energy": Column("contrast energy", unit="J", kind="positive"),
        }


@pytest.fixture
def measured():
    """Makes results whose scenes have the given statistics."""

    def run(names=None, groups=None, columns=None, height=1, factor=1, **statistics):
        rows = np.column_stack(list(statistics.values())).astype(float)
        scenes = [
            scenefit.Scene(
                np.tile(row, (height, 1)),
                name=names[i] if names else f"{i:04}.png",
                group=groups[i] if groups else "",
                white_level=1,
                columns={name: cells[i] for name, cells in (columns or {}).items()},
            )
            for i, row in enumerate(rows)
        ]
        return scenefit.run({"analyses": [Stated(names=tuple(statistics), factor=factor)]}, scenes, jobs=1)

    return run
