"""How whole commands scale: with jobs, with the number of images, on resuming, and with an image's size.

    python benchmarks/scaling.py [PART ...] [--large 200] [--small 5000] [--megapixels 100] [--spec fragmentation]
    python benchmarks/scaling.py photos [--photos FOLDER] [--copies 4000]

The parts are jobs, count (with resuming), photos, size, start and stop; by default, all. The pictures are made from
scikit-image's photographs in a temporary folder, or copied from the JPEG files in --photos.
Memory is the peak of the largest process. POSIX only.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

DISTINCT = 50
"""Further files are copies of these. Links would not do, since a file that is reached twice counts once."""


def picture(width, height, seed=0):
    """A mosaic of a photograph, shifted by the seed."""
    tile = np.roll(data.astronaut(), (37 * seed, 91 * seed), (0, 1))
    return Image.fromarray(np.tile(tile, (height // 512 + 1, width // 512 + 1, 1))[:height, :width])


def collection(folder, count, width, height):
    """A new folder of JPEG files."""
    folder.mkdir()
    for index in range(count):
        file = folder / f"{index:06}.jpg"
        if index < DISTINCT:
            picture(width, height, index).save(file, quality=92)
        else:
            shutil.copy(folder / f"{index % DISTINCT:06}.jpg", file)
    return folder


def start(spec, inputs, out, *options, **environment):
    """Start the command in a process group of its own, as a shell would."""
    command = [sys.executable, "-m", "scenefit", "run", spec, inputs, "--out", out, *options]
    quiet = {"stdout": subprocess.DEVNULL, "start_new_session": True}
    return subprocess.Popen(list(map(str, command)), env=os.environ | environment, **quiet)


def measure(*processes):
    """The seconds until all have ended, and the peak megabytes of any of them or their workers."""
    began, peak = time.perf_counter(), 0
    for process in processes:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, process.args
        peak = max(peak, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return time.perf_counter() - began, peak


def jobs(options, folder):
    """Two jobs against two independent runs of one job, each on half of the images."""
    count = options.large
    images = collection(folder / "images", count, 1536, 1024)
    together, _ = measure(start(options.spec, images, folder / "together", "--jobs", 2))
    halves = [collection(folder / f"half-{name}", count // 2, 1536, 1024) for name in "ab"]
    split, _ = measure(*(start(options.spec, half, f"{half}-out", "--jobs", 1) for half in halves))
    print(f"{count} images of 1536×1024: two jobs {together:.1f} s, two runs {split:.1f} s ({split / together:.0%})")


def count(options, folder):
    """Small images, ten times as many, and resuming the first run."""
    found = []
    for number in (options.small, 10 * options.small):
        images, out = collection(folder / f"images-{number}", number, 64, 64), folder / f"out-{number}"
        seconds, peak = measure(start(options.spec, images, out))
        resumed, _ = measure(start(options.spec, images, out))
        found.append((seconds / number, peak))
        print(
            f"{number} images of 64×64: {seconds:.1f} s, {1000 * seconds / number:.2f} ms each, {peak:.0f} MB; "
            f"resuming {resumed:.1f} s ({resumed / seconds:.1%}); report {(out / 'report.html').stat().st_size:,} bytes"
        )
    print("  ten times as many: {:.2f}x the time each, {:.2f}x the memory".format(*np.divide(found[1], found[0])))


def photos(options, folder):
    """The whole command on thousands of small photographs with two jobs, and what it writes."""
    images, out = folder / "images", folder / "out"
    if options.photos:
        images.mkdir()
        originals = sorted(options.photos.glob("*.jpg"))
        for index in range(options.copies):
            shutil.copy(originals[index % len(originals)], images / f"{index:06}.jpg")
    else:
        collection(images, options.copies, 481, 321)
    seconds, peak = measure(start(options.spec, images, out, "--jobs", 2))
    megabytes = {file.name: file.stat().st_size / 1e6 for file in out.rglob("*") if file.is_file()}
    largest = ", ".join(f"{name} {size:.0f}" for name, size in megabytes.items() if size > 5)
    print(
        f"{options.copies} photographs, two jobs: {seconds:.1f} s, {peak:.0f} MB of memory; "
        f"{sum(megabytes.values()):.0f} MB written ({largest})"
    )


def size(options, folder):
    """One large colour image."""
    side = round((options.megapixels * 1e6) ** 0.5)
    # In a process of its own, since a child starts with its parent's peak memory.
    code = f"import scaling; scaling.picture({side}, {side}).save({str(folder / 'large.jpg')!r}, quality=92)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
    seconds, peak = measure(start(options.spec, folder / "large.jpg", folder / "out"))
    print(f"One colour image of {options.megapixels} megapixels: {seconds:.1f} s, {peak:.0f} MB")


def first_and_later(options, folder):
    """The whole command on one image, with nothing compiled and then with the kernels cached."""
    images = collection(folder / "images", 1, 1536, 1024)
    cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    (first, _), *later = (measure(start(options.spec, images, folder / f"out-{i}", **cache)) for i in range(4))
    seconds, peak = min(later)
    print(f"One image of 1536×1024 with its report: first {first:.1f} s, later {seconds:.1f} s, {peak:.0f} MB")
    asking = [sys.executable, "-m", "scenefit", "--help"]
    print(f"--help: {min(measure(subprocess.Popen(asking, stdout=subprocess.DEVNULL))[0] for _ in range(3)):.2f} s")


def stop(options, folder):
    """How long Ctrl-C takes, at several moments of a run."""
    images, delays = collection(folder / "images", 1000, 1536, 1024), []
    for moment in (0.5, 1, 2, 4):
        process = start(options.spec, images, folder / "out")
        time.sleep(moment)
        began = time.perf_counter()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() in (130, -signal.SIGINT)  # A shell shows both as 130.
        delays.append(time.perf_counter() - began)
    print(f"Ctrl-C: at most {max(delays):.2f} s")


PARTS = {"jobs": jobs, "count": count, "photos": photos, "size": size, "start": first_and_later, "stop": stop}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(PARTS))
    parser.add_argument("--spec", default="fragmentation")
    parser.add_argument("--large", type=int, default=200, help="the number of large images")
    parser.add_argument("--small", type=int, default=5000, help="the lesser number of small images")
    parser.add_argument("--photos", type=Path, help="a folder of JPEG files")
    parser.add_argument("--copies", type=int, default=4000, help="the number of photographs")
    parser.add_argument("--megapixels", type=float, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:  # Compile the kernels first.
        measure(start(options.spec, collection(Path(scratch, "images"), 2, 512, 512), Path(scratch, "out"), "-j", 1))
    for part in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](options, Path(scratch))
