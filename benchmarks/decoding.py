"""Time to load one photograph in each format, over that of OpenCV's `imread`, on one core.

python benchmarks/decoding.py [PHOTOGRAPH]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import skimage.data
from PIL import Image
from timing import best_times

from scenefit_builtins.sources.images import Images

TURNED = Image.Exif()
TURNED[0x0112] = 6
FORMATS = {
    "baseline.jpg": {"quality": 92},
    "progressive.jpg": {"quality": 92, "progressive": True},
    "turned.jpg": {"quality": 92, "exif": TURNED},
    "rgb.png": {},
    "lossy.webp": {},
    "rgb.bmp": {},
    "rgb.ppm": {},
    "plain.tif": {},
    "lzw.tif": {"compression": "tiff_lzw"},
    "deflate.tif": {"compression": "tiff_adobe_deflate"},
}


def milliseconds(call):
    return 1000 * best_times([call], 15)[0]


def main():
    cv2.setNumThreads(1)
    photo = Image.open(sys.argv[1]) if sys.argv[1:] else Image.fromarray(skimage.data.retina())
    print(f"{photo.width}×{photo.height}       scenefit   OpenCV  ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name, options in FORMATS.items():
            path = Path(folder, name)
            photo.convert("RGB").save(path, **options)
            source = Images(paths=[path])
            ours = milliseconds(partial(source.load, source.scan().entries[0]))
            theirs = milliseconds(partial(cv2.imread, str(path)))
            print(f"{name:16}{ours:5.1f} ms {theirs:5.1f} ms  {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
