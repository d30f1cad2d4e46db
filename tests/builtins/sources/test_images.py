import os
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import tifffile
from PIL import Image

from scenefit import Scene, SceneError, SpecError
from scenefit_builtins.sources.images import Images
from scenefit_builtins.sources.listing import Names


@pytest.fixture
def save(tmp_path, picture):
    def save(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(tmp_path / name, "PNG")

    return save


def test_names_groups_and_files_passed_over(tmp_path, save):
    save("a/x.png", "b/x.png", "b/été [1]/my photo.JPG", "top.png")
    save("a/Thumbs.db", "a/._x.png", "notes.txt", "b/more.TXT", "README", ".git/y.png", "__MACOSX/x.png")
    listing = Images(paths=[tmp_path]).scan()
    assert [(entry.name, entry.group) for entry in listing.entries] == [
        ("a/x.png", "a"),
        ("b/x.png", "b"),
        ("b/été [1]/my photo.JPG", "b/été [1]"),
        ("top.png", ""),
    ]
    assert listing.skipped == {".db": 1, ".txt": 2, "hidden .png": 1, "no extension": 1, "hidden folder": 2}
    reasons = {each.name: each.reason for each in listing.passed_over}
    assert len(reasons) == 7 and reasons["a/._x.png"] == "hidden" and "not a kind of picture" in reasons["b/more.TXT"]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["/home/ann/study/faces", "/media/usb/houses"], ["faces/x.png", "houses/x.png"]),
        (["/home/ann/study/photos", "/media/usb/photos"], ["study/photos/x.png", "usb/photos/x.png"]),
        (["/home/ann/set/a", "/home/ann/set/b", "/scans"], ["set/a/x.png", "set/b/x.png", "scans/x.png"]),
        (["/home/ann/set/a", "/home/ann/set/b"], ["a/x.png", "b/x.png"]),
    ],
)
def test_inputs_on_two_drives_are_not_named_by_their_absolute_paths(folders, expected):
    names = Names(map(Path, folders))
    assert [names.of(str(Path(folder, "x.png"))) for folder in folders] == expected


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        (["a/x.png"], ["x.png"]),
        (["a", "b[1]"], ["a/deep/z.png", "a/x.png", "b[1]/x.png"]),
        (["a", "a/x.png", "a/deep"], ["deep/z.png", "x.png"]),
        (["*/x.png"], ["a/x.png", "b[1]/x.png"]),
        (["b[1]/*.png"], ["x.png"]),
        (["a/**/*.png"], ["deep/z.png", "x.png"]),
    ],
)
def test_files_folders_and_patterns(tmp_path, save, read, inputs, names):
    save("a/x.png", "a/deep/z.png", "b[1]/x.png")
    assert [scene.name for scene in read("images", *(tmp_path / path for path in inputs))] == names


@pytest.mark.parametrize(
    ("path", "reason"), [("absent", "does not exist"), ("*.jpg", "nothing matches"), (".", r"no images.*1 \.cr3")]
)
def test_inputs_without_images_say_why(tmp_path, save, read, path, reason):
    save("a.cr3")
    with pytest.raises(SpecError, match=reason):
        read("images", tmp_path / path)


def test_links_are_followed_but_not_in_circles(tmp_path, save, read):
    save("set/x.png", "elsewhere/y.png")
    (tmp_path / "set/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/loop").symlink_to(tmp_path / "set")
    assert [scene.name for scene in read("images", tmp_path / "set")] == ["more/y.png", "x.png"]


def test_each_page_of_a_tiff_is_a_scene(tmp_path, read):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for page in range(10):
            file.write(np.full((6, 8), page, np.uint8), compression="lzw")
            file.write(np.zeros((3, 4), np.uint8), subfiletype=tifffile.FILETYPE.REDUCEDIMAGE)
    found = [(scene.name, scene.image[0, 0]) for scene in read("images", tmp_path)]
    assert found == [(f"a.tif#{page + 1:02}", page) for page in range(10)]


def test_pages_lost_from_a_tiff_are_a_failure(tmp_path, read):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for _ in range(3):
            file.write(np.ones((6, 8), np.uint8))
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        end = file.pages[2].offset
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:end])
    with pytest.raises(SceneError, match=r"a\.tif#3.*cut short"):
        read("images", tmp_path)


def test_linear_light(tmp_path, read):
    Image.fromarray(np.array([[[128, 128, 128], [255, 0, 0], [0, 10, 0]]], np.uint8)).save(tmp_path / "a.png")
    linear = read("images", tmp_path, linearize=True)[0].luminance
    np.testing.assert_allclose(linear, [[0.2158605, 0.2126, 0.7152 * 10 / 255 / 12.92]], rtol=1e-6)


def test_size_in_degrees_follows_a_resize(tmp_path, save, read):
    save("a.png")
    assert read("images", tmp_path)[0].degrees_per_pixel is None
    assert read("images", tmp_path, width_degrees=20)[0].degrees_per_pixel == 0.5
    assert read("images", tmp_path, width_degrees=20, resize={"width": 10})[0].degrees_per_pixel == 2
    assert read("images", tmp_path, degrees_per_pixel=0.1, resize={"scale": 2})[0].degrees_per_pixel == 0.05
    with pytest.raises(SpecError, match="not both"):
        read("images", tmp_path, width_degrees=20, degrees_per_pixel=0.1)


def test_methods_state_the_settings():
    words = Images(linearize=True, width_degrees=19, resize={"longest_side": 512}).methods()
    assert all(part in words for part in ("linear light", "19°", "longest side of 512"))


def test_samples(read):
    assert [scene.group for scene in read("samples")] == ["photographs"] * 6 + ["textures"] * 3


def test_the_motorcycles_range_leads_to_its_right_view(read):
    (scene,) = read("samples", set="motorcycle")
    camera, (y, x) = scene.camera, np.nonzero(np.isfinite(scene.range))
    axial = scene.range[y, x] / np.hypot(1, np.hypot(x - camera.cx, y - camera.cy) / camera.fx)
    disparity = 0.193001 * camera.fx / axial - 31.086
    right = skimage.data.stereo_motorcycle()[1].astype(float)
    errors = {
        offset: np.median(abs(scene.image[y, x] - right[y, np.rint(x - disparity + offset).astype(int).clip(0, 740)]))
        for offset in (-1, 0, 1)
    }
    assert errors[0] < min(errors[-1], errors[1])


def test_a_csv_file_points_to_the_manifest_source(tmp_path, save, read):
    save("a.png")
    (tmp_path / "list.csv").write_text("image\na.png\n")
    with pytest.raises(SpecError, match=r"no images in .*list\.csv.*--source manifest"):
        read("images", tmp_path / "list.csv")


def test_a_file_reached_twice_counts_once_under_its_own_name(tmp_path, save, read):
    save("m/x.png", "m/y.png")
    (tmp_path / "a").symlink_to("m")
    (tmp_path / "b.png").symlink_to("m/x.png")
    os.link(tmp_path / "m/y.png", tmp_path / "z.png")
    assert [scene.name for scene in read("images", tmp_path)] == ["m/x.png", "m/y.png"]
    assert [scene.name for scene in read("images", tmp_path / "a", tmp_path / "m")] == ["m/x.png", "m/y.png"]


@pytest.mark.parametrize("pattern", [".", "**/*.png", "**"])
def test_link_loops_are_passed_over(tmp_path, save, read, pattern):
    save("set/x.png")
    for link, target in {"self": "self", "p.png": "q.png", "q.png": "p.png", "here": ".", "up": ".."}.items():
        (tmp_path / "set" / link).symlink_to(target)
    assert [scene.name for scene in read("images", tmp_path / "set" / pattern)] == ["x.png"]


def test_the_visual_angle_may_come_from_the_screen(tmp_path, save, read):
    save("a.png")
    (scene,) = read("images", tmp_path, viewing_distance_cm=100, pixel_pitch_mm=0.35)
    assert scene.degrees_per_pixel == pytest.approx(0.020054, abs=1e-6)
    with pytest.raises(SpecError, match="together"):
        read("images", tmp_path, viewing_distance_cm=100)


def test_settings_do_to_an_array_what_they_do_to_its_file(tmp_path, picture):
    twelve_bits = picture.astype(np.uint16) * 16
    np.save(tmp_path / "a.npy", twelve_bits)
    source = Images(paths=[tmp_path], resize={"width": 20}, linearize=True, width_degrees=10, white_level=4095)
    loaded, adopted = source.load(source.scan().entries[0]), source.adopt(Scene(twelve_bits, name="mine"))
    assert np.array_equal(adopted.luminance, loaded.luminance)
    assert (adopted.name, adopted.degrees_per_pixel) == ("mine", 0.5)
    assert source.adopt(Scene(picture, degrees_per_pixel=1)).degrees_per_pixel == 2


def test_the_white_level_settles_a_doubtful_scale(tmp_path, read, picture):
    Image.fromarray(picture).save(tmp_path / "a.png")
    np.save(tmp_path / "b.npy", picture * 1.0)
    for settings in ({}, {"resize": {"width": 20}}):
        doubts = [scene.suspected_white_level for scene in read("images", tmp_path, **settings)]
        np.testing.assert_array_equal(doubts, [np.nan, 255])
        eight_bits, floats = read("images", tmp_path, white_level=255, **settings)
        np.testing.assert_allclose(floats.luminance, eight_bits.luminance, atol=1e-5)
        assert np.isnan(floats.suspected_white_level)
