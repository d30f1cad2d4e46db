"""CPU time to list and load every frame of a film, over that of a plain PyAV loop.

python benchmarks/films.py [FILM]
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import skimage.data

from scenefit_builtins.sources.images import Images

FRAMES = 200


def write_pan(path, height, width, degrees):
    """A camera that pans across a photograph."""
    photo = np.tile(skimage.data.astronaut(), (3, 5, 1))
    with av.open(str(path), "w") as film:
        stream = film.add_stream("libx264", 25, options={"preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = height, width
        stream.set_display_rotation(degrees)
        for step in range(FRAMES):
            picture = np.ascontiguousarray(photo[step : step + height, 3 * step : 3 * step + width])
            film.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        film.mux(stream.encode())


def plain_loop(path):
    with av.open(str(path)) as film:
        for frame in film.decode(video=0):
            frame.to_ndarray(format="rgb24")


def with_scenefit(path):
    source = Images(paths=[path])
    for entry in source.scan().entries:
        source.load(entry)


def seconds(call, path):
    began = time.process_time()
    call(path)
    return time.process_time() - began


def compare(label, path):
    ours, theirs = (min(seconds(call, path) for _ in range(3)) for call in (with_scenefit, plain_loop))
    print(f"{label:24}{ours:6.2f} s {theirs:6.2f} s  {ours / theirs:.2f}")


def main():
    print(f"{'':24}scenefit     PyAV  ratio")
    if sys.argv[1:]:
        compare(Path(sys.argv[1]).name, Path(sys.argv[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        for height, width, degrees in ((240, 320, 0), (360, 640, 0), (720, 1280, 0), (720, 1280, 90)):
            path = Path(folder, "pan.mp4")
            write_pan(path, height, width, degrees)
            compare(f"{width}×{height}, turned {degrees}°", path)


if __name__ == "__main__":
    main()
