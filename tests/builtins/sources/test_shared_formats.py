"""Every file of the public test suites, against a decoder that the product does not use for that format."""

import cv2
import h5py
import numpy as np
import OpenEXR
import png
import pytest
from PIL import Image, ImageOps

from scenefit import Scene, SceneError
from scenefit_builtins.sources.images import Images

NOTICES = {"LICENSE", "LICENSE.txt", "COPYRIGHT", "README.txt", "PngSuite.README"}


def by_pypng(path):
    reader = png.Reader(bytes=path.read_bytes())
    width, height, rows, info = reader.read()
    values = np.array(list(rows)).reshape(height, width, -1)
    if reader.colormap:
        return [np.array(info["palette"])[values[..., 0]] / 255]
    scaled = values / (2 ** info["bitdepth"] - 1)
    return [np.dstack([scaled, (values != info["transparent"]).any(axis=2)]) if "transparent" in info else scaled]


def by_pillow(path):
    with Image.open(path) as picture:
        return [np.asarray(ImageOps.exif_transpose(picture))]


def by_opencv(path):
    pages = cv2.imreadmulti(str(path), flags=cv2.IMREAD_UNCHANGED)[1]
    return [page[..., ::-1] if page.ndim == 3 else page for page in pages]


def by_openexr(path):
    """The only EXR decoder at hand, but through its interface that groups the channels itself."""
    with OpenEXR.File(str(path)) as file:
        (channel,) = file.channels().values()
        return [np.where(np.isfinite(channel.pixels), channel.pixels, np.nan)]


@pytest.mark.parametrize(
    ("folder", "decode"),
    [("pngsuite", by_pypng), ("exif", by_pillow), ("pnm", by_opencv), ("tiff", by_opencv), ("exr", by_openexr)],
)
def test_every_file_loads_as_another_decoder_reads_it(data, read, folder, decode):
    paths = [path for path in (data / "formats" / folder).iterdir() if path.name not in NOTICES]
    assert len(paths) >= 5
    for path in paths:
        # OpenCV cuts a TIFF's 16-bit palette to 8 bits.
        tolerance = 1 / 255 if path.name == "palette-1c-8b.tiff" else 1e-12
        for scene, pixels in zip(read("images", path), decode(path), strict=True):
            for weights in ((1, 0, 0), (0.2, 0.3, 0.5)):
                ours, theirs = scene.mix(weights), Scene(pixels).mix(weights)
                assert ours.shape == theirs.shape, path
                assert np.allclose(ours, theirs, rtol=0, atol=tolerance, equal_nan=True), path


def test_matlab_files_load_or_say_why_not(data, read):
    folder = data / "formats" / "mat"
    for path in folder.glob("*/*.mat"):
        if path.stem == "logical":
            # As written by MAT.jl's script.
            assert read("images", path)[0].luminance.tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
            continue
        reason = "name the one to read" if path.stem in ("array", "partial") else "no array of numbers with rows"
        with pytest.raises(SceneError, match=reason):
            read("images", path)
    for version in ("v6", "v7"):
        assert read("images", folder / version / "array.mat", variable="a2x2")[0].image.tolist() == [[1, 3], [4, 2]]
    with h5py.File(folder / "v7.3" / "partial.mat") as file:
        stored = file["var2"][()].T
    for version in ("v7", "v7.3"):
        assert np.array_equal(read("images", folder / version / "partial.mat", variable="var2")[0].image, stored)


def test_only_notices_are_passed_over(data):
    notices = [path for path in (data / "formats").rglob("*") if path.name in NOTICES]
    assert Images(paths=[data / "formats"]).scan().skipped.total() == len(notices)


def test_van_hateren_loses_its_padding(data, read):
    path = min((data / "vanhateren").iterdir())
    stored = np.frombuffer(path.read_bytes(), ">u2").reshape(1024, 1536)
    assert np.array_equal(read("images", path)[0].luminance, stored[:, 2:-2] / 65535)
