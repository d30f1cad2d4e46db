"""Times the whole command on one scene, report included, for the larger studies against `fragmentation`.

    python benchmarks/report.py FOLDER

FOLDER is one Middlebury scene, with its im0.png. Run it on an idle machine.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 5


def seconds(arguments: list[str]) -> float:
    """Wall time, since start-up and drawing overlap with the worker."""
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        command = [sys.executable, "-m", "scenefit", "run", *arguments, "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began


def main(scan: Path) -> None:
    studies = [
        ["fragmentation", str(scan / "im0.png")],
        ["fragmentation-full", str(scan / "im0.png")],
        ["range-edges", str(scan), "--source", "middlebury"],
    ]
    # The studies take turns, so that a busy spell slows all alike. The first round compiles.
    rounds = [[seconds(study) for study in studies] for _ in range(REPEATS + 1)][1:]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for (name, *_), taken in zip(studies, best, strict=True):
        print(f"{name:20} {taken:5.2f} s  {taken / best[0]:.2f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
