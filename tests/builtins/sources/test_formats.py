import io
import struct
import sys
import zlib

import h5py
import numpy as np
import OpenEXR
import png
import pytest
import scipy.io
import tifffile
from PIL import Image, ImageFile, ImageOps

from scenefit import SceneError


def write_png16(path, rgb):
    with path.open("wb") as file:
        png.Writer(*rgb.shape[1::-1], greyscale=False, bitdepth=16).write(file, rgb.reshape(len(rgb), -1))


def write_mat73(path, rgb):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("image", data=rgb.T).attrs["MATLAB_class"] = np.bytes_(rgb.dtype.name)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_exr(path, rgb):
    OpenEXR.File({}, {"RGB": (rgb / 255).astype("f4")}).write(str(path))


def netpbm(magic, last, body):
    return lambda path, rgb: path.write_bytes(
        f"{magic}\n# note\n{rgb.shape[1]} {len(rgb)}\n{last}\n".encode() + body(rgb)
    )


def pillow(**options):
    return lambda path, rgb: Image.fromarray(rgb).save(path, **options)


def deep(rgb):
    return rgb.astype(np.uint16) * 257


LOSSLESS = {
    "a.png": pillow(),
    "a.PNG": pillow(),
    "png-named.jpg": pillow(format="PNG"),
    "16.png": lambda path, rgb: write_png16(path, deep(rgb)),
    "a.bmp": pillow(),
    "a.webp": pillow(lossless=True),
    "a.ppm": pillow(),
    "16.ppm": netpbm("P6", 65535, lambda rgb: deep(rgb).astype(">u2").tobytes()),
    "odd.ppm": netpbm("P6", 1020, lambda rgb: (rgb.astype(int) * 4).astype(">u2").tobytes()),
    "little.pfm": netpbm("PF", -0.5, lambda rgb: (rgb[::-1] / 255).astype("<f4").tobytes()),
    "big.pfm": netpbm("PF", 1, lambda rgb: (rgb[::-1] / 255).astype(">f4").tobytes()),
    "a.Tif": tifffile.imwrite,
    "lzw.tif": lambda path, rgb: tifffile.imwrite(path, deep(rgb), compression="lzw", predictor=True, byteorder=">"),
    "float.tiff": lambda path, rgb: tifffile.imwrite(path, (rgb / 255).astype("f4"), photometric="rgb"),
    "planes.tif": lambda path, rgb: tifffile.imwrite(path, np.moveaxis(rgb, 2, 0), photometric="rgb", planarconfig=2),
    "cmyk.tif": lambda path, rgb: Image.fromarray(rgb).convert("CMYK").save(path),
    "a.npy": lambda path, rgb: np.save(path, np.asfortranarray(rgb)[None]),
    "a.mat": lambda path, rgb: scipy.io.savemat(path, {"image": rgb, "exposure": 3.0}, do_compression=True),
    "73.mat": write_mat73,
    "a.exr": write_exr,
}
LOSSY = {
    "a.jpg": pillow(),
    "progressive.jpeg": pillow(progressive=True),
    "phone.jpg": pillow(format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))]),
    "restarts.jpg": pillow(restart_marker_blocks=1),
    "cmyk.jpg": lambda path, rgb: Image.fromarray(rgb).convert("CMYK").save(path),
    "grey.jpg": lambda path, rgb: Image.fromarray(rgb).convert("L").save(path),
    "lossy.webp": pillow(),
    "a.avif": pillow(),
    "a.gif": pillow(),
    "palette.png": lambda path, rgb: Image.fromarray(rgb).quantize(16).save(path),
    "palette.bmp": lambda path, rgb: Image.fromarray(rgb).quantize(16).save(path),
    "bits.png": lambda path, rgb: Image.fromarray(rgb).convert("1").save(path),
    "bits.pbm": lambda path, rgb: Image.fromarray(rgb).convert("1").save(path),
    "bits.tif": lambda path, rgb: Image.fromarray(rgb).convert("1").save(path, compression="group4"),
    "jpeg.tif": pillow(compression="jpeg"),
}


def colours(scene):
    return np.dstack([scene.mix(tuple(weights)) for weights in np.eye(3)])


@pytest.mark.parametrize("name", LOSSLESS)
def test_one_picture_is_the_same_in_every_format(tmp_path, read, picture, name):
    LOSSLESS[name](tmp_path / name, picture)
    (scene,) = read("images", tmp_path)
    np.testing.assert_allclose(colours(scene), picture / 255, atol=1e-7)


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_formats_agree_with_pillow(tmp_path, read, picture, name):
    LOSSY[name](tmp_path / name, picture)
    with Image.open(tmp_path / name) as expected:
        np.testing.assert_allclose(colours(read("images", tmp_path)[0]) * 255, expected.convert("RGB"), atol=1e-9)


def test_sixteen_bit_colour_keeps_its_low_byte(tmp_path, read):
    rgb = np.arange(60, dtype=np.uint16).reshape(4, 5, 3) + 1000
    write_png16(tmp_path / "a.png", rgb)
    assert np.array_equal(read("images", tmp_path)[0].image, rgb)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif"])
def test_only_fully_transparent_pixels_are_invalid(tmp_path, read, picture, name):
    alpha = picture[..., 0] // 64
    Image.fromarray(np.dstack([picture, alpha])).save(tmp_path / name, lossless=True)
    (scene,) = read("images", tmp_path)
    assert np.array_equal(np.isnan(scene.luminance), alpha == 0)
    assert np.array_equal(scene.image[alpha > 0], picture[alpha > 0])


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif"])
def test_orientation_is_applied(tmp_path, read, extension):
    stored = Image.fromarray(np.random.default_rng(0).integers(0, 256, (260, 270, 3), dtype=np.uint8))
    path = tmp_path / f"a.{extension}"
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored.save(path, exif=exif, lossless=True, method=0, compression="tiff_lzw")
        with Image.open(path) as expected:
            assert np.array_equal(read("images", path)[0].image, ImageOps.exif_transpose(expected)), orientation


@pytest.mark.parametrize("name", LOSSLESS | LOSSY)
def test_a_truncated_file_fails(tmp_path, read, picture, monkeypatch, name):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    path = tmp_path / name
    (LOSSLESS | LOSSY)[name](path, np.tile(picture, (2, 2, 1)))
    whole = path.read_bytes()
    for share in (0, 0.01, 0.3, 0.6, 0.8):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(SceneError, match=f"scene '{name}.*cannot read"):
            read("images", path)


@pytest.fixture
def jpeg(picture):
    file = io.BytesIO()
    Image.fromarray(np.tile(picture, (4, 4, 1))).save(file, "JPEG")
    return file.getvalue()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:4000] + b"\xff\xd9",
        lambda data: data[:3000] + data[6000:],
        lambda data: data[:4000].ljust(len(data), b"\0"),
        lambda data: data[:20] + b"\0\0" + data[20:4000] + b"\xff\xd9",
    ],
    ids=["patched end", "gap", "zeros", "odd header and patched end"],
)
def test_a_jpeg_is_never_filled_in_with_grey(tmp_path, read, jpeg, damage):
    (tmp_path / "a.jpg").write_bytes(damage(jpeg))
    with pytest.raises(SceneError, match="cut short"):
        read("images", tmp_path)


def test_harmless_oddities_of_a_jpeg_change_nothing(tmp_path, read, jpeg):
    odd = [jpeg, jpeg + b"a video", jpeg[:-2] + bytes(30) + jpeg[-2:], jpeg[:20] + b"\0\0" + jpeg[20:]]
    for index, data in enumerate(odd):
        (tmp_path / f"{index}.jpg").write_bytes(data)
    first, *others = read("images", tmp_path)
    assert [np.array_equal(first.image, other.image) for other in others] == [True] * 3


def test_pillows_own_limit_neither_applies_nor_changes(tmp_path, read, picture, monkeypatch):
    pillow()(tmp_path / "a.jpg", picture)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert read("images", tmp_path)[0].shape == (24, 40)
    assert Image.MAX_IMAGE_PIXELS == 10


def test_size_is_refused_from_the_header(tmp_path, read, picture, jpeg):
    """These files hold next to no pixels, so only a check of the header can give this message."""
    side = 16_000
    pillow()(tmp_path / "a.png", picture)
    data = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "a.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    frame = jpeg.index(b"\xff\xc0") + 5
    (tmp_path / "a.jpg").write_bytes(jpeg[:frame] + struct.pack(">HH", side, side) + jpeg[frame + 4 :])
    (tmp_path / "a.pgm").write_bytes(b"P5 %d %d 255\n" % (side, side))
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (side, side)})
    tifffile.imwrite(tmp_path / "a.tif", picture)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(side)
    for path in tmp_path.iterdir():
        with pytest.raises(SceneError, match="past the limit of 250 megapixels"):
            read("images", path)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.zeros((3, 20, 30)), "channels last"),
        (np.zeros(30), "rows × columns"),
        (np.zeros((5, 5), complex), "not real numbers"),
        (np.full((5, 5), None), "not real numbers"),
    ],
)
def test_arrays_that_are_no_picture_say_why(tmp_path, read, values, reason):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(SceneError, match=reason):
        read("images", tmp_path)


def test_a_missing_extra_is_named(tmp_path, read, picture, monkeypatch):
    write_exr(tmp_path / "a.exr", picture)
    monkeypatch.setitem(sys.modules, "OpenEXR", None)
    with pytest.raises(SceneError, match=r"scenefit\[exr\]"):
        read("images", tmp_path)


def test_van_hateren_files_have_one_size(tmp_path, read):
    stored = np.arange(1024 * 1536).reshape(1024, 1536).astype(">u2")
    stored.tofile(tmp_path / "a.IMC")
    assert np.array_equal(read("images", tmp_path)[0].image, stored[:, 2:-2])
    stored[:500].tofile(tmp_path / "a.IMC")
    with pytest.raises(SceneError, match="3,145,728"):
        read("images", tmp_path)
