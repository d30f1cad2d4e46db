"""Tags that change what the stored values mean, and files that are valid but unusual."""

import struct

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import png
import pytest
import scipy.io
import tifffile
from PIL import Image

from scenefit import SceneError
from scenefit_builtins.sources.formats import read_mask

Y, X = np.indices((24, 40))
GREY = (5 * X + Y).astype(np.uint8)
TWELVE_BITS = (100 * X + Y).astype(np.uint16)
ALPHA = np.where(X, 60 + 5 * X, 0).astype(np.uint8)


@pytest.fixture
def only(tmp_path, read):
    def only(name="", **settings):
        (scene,) = read("images", tmp_path / name, **settings)
        return scene

    return only


@pytest.mark.parametrize(
    ("dtype", "stored", "tag"),
    [("f4", -9999, "-9999"), ("f4", np.finfo("f4").min, "-3.40282e+38"), ("i2", -32768, "-32768"), ("u1", 255, "255")],
)
def test_no_data_pixels_are_invalid(tmp_path, only, dtype, stored, tag):
    values = np.where(X < 3, stored, GREY.astype(dtype)).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(42113, "s", 0, tag), (274, "H", 1, 3)])
    assert np.array_equal(np.isnan(only().luminance), X > 36)


def test_a_tiffs_transparency_mask_counts(tmp_path, only):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(GREY)
        file.write(X > 3, subfiletype=tifffile.FILETYPE.MASK, photometric="mask")
    assert np.array_equal(only().mask, X > 3)


@pytest.mark.parametrize("name", ["a.tif", "lzw.tif", "grey.tif", "float.tif", "a.exr"])
def test_premultiplied_alpha_is_undone(tmp_path, only, name):
    stored = np.dstack([0.8 * ALPHA] * (1 if name == "grey.tif" else 3) + [ALPHA])
    stored = (stored / 255).astype("f4") if name in ("float.tif", "a.exr") else stored.round().astype("u1")
    if name == "a.exr":
        OpenEXR.File({}, {"RGBA": stored}).write(str(tmp_path / name))
    else:
        options = {"grey.tif": {"photometric": "minisblack"}, "lzw.tif": {"compression": "lzw"}}.get(name, {})
        tifffile.imwrite(tmp_path / name, stored, **{"photometric": "rgb", **options}, extrasamples=["assocalpha"])
    np.testing.assert_allclose(only().luminance, np.where(X, 0.8, np.nan), atol=0.005)


@pytest.mark.parametrize("name", ["a.tif", "a.dng"])
@pytest.mark.parametrize("flag", [0, 1])
def test_the_picture_is_read_and_not_its_thumbnail(tmp_path, only, name, flag):
    with tifffile.TiffWriter(tmp_path / name) as file:
        file.write(GREY[::4, ::4], subfiletype=flag, subifds=1, metadata=None, extratags=[(274, "H", 1, 3)])
        file.write(GREY, metadata=None, compression="lzw")
    assert np.array_equal(only(name).image, GREY[::-1, ::-1])


@pytest.mark.parametrize("options", [{"imagej": True, "byteorder": ">"}, {"photometric": "minisblack"}])
def test_a_stack_behind_one_directory_gives_every_plane(tmp_path, read, options):
    stack = np.stack([TWELVE_BITS + plane for plane in range(5)])
    tifffile.imwrite(tmp_path / "a.tif", stack, truncate=True, **options)
    assert np.array_equal([scene.image for scene in read("images", tmp_path)], stack)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-100])
    with pytest.raises(SceneError, match=r"#5.*cut short"):
        read("images", tmp_path)


@pytest.mark.parametrize("tag", ["Compression", "PhotometricInterpretation"])
@pytest.mark.parametrize("values", [GREY, np.dstack([GREY, GREY // 2, GREY // 3])])
def test_a_tiff_may_lack_a_tag(tmp_path, only, tag, values):
    tifffile.imwrite(tmp_path / "a.tif", values, byteorder="<")
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        offset = file.pages[0].tags[tag].offset
    with (tmp_path / "a.tif").open("r+b") as file:
        file.seek(offset)
        file.write(struct.pack("<H", 65000))
    assert np.array_equal(only().image, values)


def write_png(path, values, significant_bits):
    Image.fromarray(values).save(path)
    chunks = list(png.Reader(bytes=path.read_bytes()).chunks())
    with path.open("wb") as file:
        png.write_chunks(file, [chunks[0], (b"sBIT", bytes([significant_bits])), *chunks[1:]])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.tif", lambda path: tifffile.imwrite(path, TWELVE_BITS, extratags=[(281, "H", 1, 4095)])),
        ("a.tif", lambda path: tifffile.imwrite(path, TWELVE_BITS, bitspersample=12)),
        ("a.tif", lambda path: tifffile.imwrite(path, TWELVE_BITS, ome=True, metadata={"SignificantBits": 12})),
        ("a.png", lambda path: write_png(path, TWELVE_BITS, 12)),
        ("a.pgm", lambda path: path.write_bytes(b"P5 40 24 4095\n" + TWELVE_BITS.astype(">u2").tobytes())),
    ],
)
def test_a_file_that_states_its_white_is_believed(tmp_path, only, name, write):
    write(tmp_path / name)
    scene = only(white_level=16383)
    np.testing.assert_allclose(scene.luminance, TWELVE_BITS / 4095)
    assert np.isnan(scene.suspected_white_level)


def test_tags_that_state_no_scale_change_nothing(tmp_path, read):
    dark = TWELVE_BITS // 16 * 16
    write_png(tmp_path / "stretched.png", dark, 12)
    tifffile.imwrite(tmp_path / "own-maximum.tif", dark, extratags=[(281, "H", 1, int(dark.max()))])
    for scene in read("images", tmp_path):
        np.testing.assert_allclose(scene.luminance, dark / 65535)


def test_the_parts_of_an_exr_file(tmp_path, only, read):
    def part(name, channel, level):
        shape = (24, 40, 3) if channel.endswith("RGB") else (24, 40)
        return OpenEXR.Part({}, {channel: np.full(shape, level, "f4")}, name)

    OpenEXR.File([part("depth", "Z", 7), part("left", "RGB", 0.25)]).write(str(tmp_path / "a.exr"))
    (tmp_path / "list.csv").write_text("image,depth\na.exr,a.exr\n")
    (scene,) = read("manifest", tmp_path / "list.csv", depth={"holds": "range", "unit": "m"})
    assert (scene.luminance[0, 0], scene.range[0, 0]) == (0.25, 7)
    OpenEXR.File([part("left", "RGB", 0.25), part("right", "RGB", 0.5)]).write(str(tmp_path / "a.exr"))
    with pytest.raises(SceneError, match=r"its parts are left .* right .*`variable`"):
        only()
    assert only(variable="right").luminance[0, 0] == 0.5


def test_an_exr_picture_is_its_display_window(tmp_path, only):
    windows = {"dataWindow": ((-2, 1), (37, 24)), "displayWindow": ((0, 0), (39, 23))}
    header = {name: tuple(np.array(corner, "i4") for corner in window) for name, window in windows.items()}
    OpenEXR.File(header, {"Y": GREY.astype("f4")}).write(str(tmp_path / "a.exr"))
    expected = np.full((24, 40), np.nan)
    expected[1:, :38] = GREY[:-1, 2:]
    np.testing.assert_array_equal(only().luminance, expected)


def test_a_mat_file_may_also_hold_strings_and_objects(tmp_path, only):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data.ljust(-(-len(data) // 8) * 8, b"\0")

    def matrix(matlab_class, *parts):
        return element(14, element(6, struct.pack("<II", matlab_class, 0)) + b"".join(parts))

    # MATLAB's `string` is of the opaque class, 17, which has no dimensions.
    handle = matrix(13, element(5, struct.pack("<ii", 1, 1)), element(1, b""), element(6, bytes(4)))
    string = matrix(17, element(1, b"title"), element(1, b"MCOS"), element(1, b"string"), handle)
    scipy.io.savemat(tmp_path / "a.mat", {"names": np.array(["ab", "cd"]), "image": GREY, "cells": [[{}, 1], [2, 3]]})
    with (tmp_path / "a.mat").open("ab") as file:
        file.write(string)
    assert np.array_equal(only().image, GREY)


def save(picture, path, **options):
    (pillow_heif.from_pillow(picture) if path.suffix == ".heic" else picture).save(path, **options)


@pytest.mark.parametrize("name", ["a.avif", "a.heic"])
def test_avif_and_heic_are_read_upright(tmp_path, read, name):
    exif = Image.Exif()
    exif[274] = 6
    save(Image.fromarray(GREY).convert("RGB"), tmp_path / name, exif=exif.tobytes(), quality=95)
    np.save(tmp_path / "mask.npy", X > 3)
    (tmp_path / "list.csv").write_text(f"image,mask\n{name},mask.npy\n")
    (scene,) = read("manifest", tmp_path / "list.csv")
    np.testing.assert_allclose(scene.luminance, np.rot90(np.where(X > 3, GREY / 255, np.nan), -1), atol=0.02)
    assert scene.file_format == name[2:].upper()


@pytest.mark.parametrize("mode", ["RGB;16", "I;16"])
def test_a_deep_heic_keeps_its_scale(tmp_path, only, mode):
    values = np.dstack([GREY.astype("u2") * 257] * (3 if mode == "RGB;16" else 1))
    pillow_heif.from_bytes(mode, (40, 24), values.tobytes()).save(tmp_path / "a.heic", quality=95)
    np.testing.assert_allclose(only().luminance, GREY / 255, atol=0.02)


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.avif", "a.heic", "a.tif"])
def test_lossy_masks_are_thresholded(tmp_path, name):
    disc = np.hypot(X - 20, Y - 12) < 9
    options = {"compression": "jpeg"} if name == "a.tif" else {}
    save(Image.fromarray(disc).convert("RGB"), tmp_path / name, quality=70, **options)
    assert np.array_equal(read_mask(tmp_path / name), disc)


def test_a_lossless_mask_keeps_its_faint_labels(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.webp", lossless=True)
    assert np.array_equal(read_mask(tmp_path / "a.webp"), GREY > 0)


def write_odd_compression(path):
    tifffile.imwrite(path, GREY)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["Compression"].overwrite(32809)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("lab.tif", lambda path: tifffile.imwrite(path, np.dstack([GREY] * 3), photometric="cielab")),
        ("raw.dng", lambda path: tifffile.imwrite(path, TWELVE_BITS, photometric="cfa")),
        ("complex.tif", lambda path: tifffile.imwrite(path, GREY.astype("c8"))),
        ("thunderscan.tif", write_odd_compression),
        ("12-bit.jpg", lambda path: path.write_bytes(imagecodecs.jpeg8_encode(TWELVE_BITS, bitspersample=12))),
        ("jpeg-2000.jpg", lambda path: Image.fromarray(GREY).save(path, "JPEG2000")),
    ],
)
def test_a_valid_file_of_another_kind_is_not_called_damaged(tmp_path, only, name, write):
    write(tmp_path / name)
    with pytest.raises(SceneError, match="not supported") as caught:
        only(name)
    assert "damaged" not in str(caught.value)
    assert str(tmp_path) not in str(caught.value)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("bits", [10, 12, 14, 24])
def test_packed_integers_are_read_right_or_refused(tmp_path, only, byteorder, bits):
    values = np.random.default_rng(0).integers(2**bits, size=(24, 40))
    packed = np.packbits((values[..., None] >> np.arange(bits)[::-1] & 1).reshape(24, -1), axis=1)
    tifffile.imwrite(tmp_path / "a.tif", packed, byteorder=byteorder, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as file:
        file.pages[0].tags["ImageWidth"].overwrite(40)
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
    if (byteorder, bits) == (">", 24):
        with pytest.raises(SceneError, match="not supported"):
            only()
    else:
        np.testing.assert_allclose(only().luminance, values / (2**bits - 1))
