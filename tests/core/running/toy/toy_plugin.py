"""A plugin with no numerics, for testing how specs are run. A scene's file is text: a number, or a way to go wrong."""

import os
import signal
import sys
import time
from collections import Counter
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

import scenefit
from scenefit.interfaces.component import SpecPath


class Numbers(scenefit.Source):
    """Text files that each hold a number."""

    type: Literal["numbers"] = "numbers"
    paths: tuple[SpecPath, ...] = ()
    seconds: float = 0

    def scan(self):
        files = {file: root for root in self.paths for file in root.rglob("*") if file.is_file()}
        entries = [
            scenefit.Entry(file.relative_to(root).as_posix().removesuffix(".txt"), file.parent.name, (file,))
            for file, root in files.items()
            if file.suffix == ".txt"
        ]
        return scenefit.Listing(entries, Counter(file.suffix for file in files if file.suffix not in (".txt", ".log")))

    def load(self, entry):
        with (self.paths[0] / "loaded.log").open("a", encoding="utf-8") as log:
            print(entry.name, file=log)
        time.sleep(self.seconds)
        match text := entry.files[0].read_text():
            case "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            case "exit":
                sys.exit(3)
            case "hang":
                time.sleep(60)
        return scenefit.Scene(np.full((4, 6), float(text)), name=entry.name, group=entry.group)


class Window(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    size: int = 1


class Times(scenefit.Feature):
    """Luminance times a factor."""

    type: Literal["times"] = "times"
    factor: float = Field(1, gt=0, le=100)
    edge: Literal["wrap", "reflect"] = "wrap"
    window: Window | None = None
    limit: float | Literal["auto"] = "auto"

    def maps(self, scene):
        yield scenefit.Map(scene.luminance * self.factor)


class Mean(scenefit.Analysis):
    """The mean of a feature, and something for every field of a Measurement and a Combined."""

    type: Literal["mean"] = "mean"
    feature: scenefit.Feature = Times()
    offset_file: SpecPath | None = None
    rows: int = 2
    examples: int = 0

    def measure(self, scene):
        mean = next(self.feature.maps(scene)).values.mean()
        mean += float(self.offset_file.read_text()) if self.offset_file else 0
        fits = {
            "draw": np.arange(self.rows),
            "noise": scene.rng().random(self.rows),
            "accepted": [np.True_] + [None] * (self.rows - 1),
        }
        return scenefit.Measurement({"fits": fits}, {"mean": mean}, {"corner": scene.luminance[:2, :2]})

    def combine(self, measured):
        means = np.array([one.measurement.columns["mean"] for one in measured])
        names = [one.scene for one in measured]
        return scenefit.Combined(
            tables={"summary": {"estimate": [means.mean()]}, "fits": {"noise": [0.5]}},
            columns={"scenes": {"excess": means - means.mean()}, "fits": {"row": np.arange(self.rows * len(names))}},
            arrays={"means": means},
            files=[(f"extra/{self.name}.txt", str(means.mean()).encode())],
            examples=names[::-1][: self.examples],
        )

    def preview(self, scene):
        return {"thumbnail": scene.luminance[::2, ::2].astype(np.float32)}


@scenefit.hookimpl
def scenefit_components():
    return [Numbers, Times, Mean]
