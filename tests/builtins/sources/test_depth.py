import numpy as np
import OpenEXR
import pytest
import scipy.io
import tifffile
from PIL import Image

from scenefit import Scene, SceneError
from scenefit_builtins.features.gradient import Gradient
from scenefit_builtins.sources.manifest import Manifest
from scenefit_builtins.sources.middlebury import Middlebury

CAMERA = {"fx": 50, "fy": 60, "cx": 17.5, "cy": 9, "baseline_mm": 100, "doffs": 0.25}
CALIB = (
    "cam0=[50 0 17.5; 0 60 9; 0 0 1]\ncam1=[50 0 17.75; 0 60 9; 0 0 1]\ndoffs=0.25\nbaseline=100\nwidth=40\nheight=24\n"
)
Y, X = np.indices((24, 40))
RAYS = np.sqrt(1 + ((X - 17.5) / 50) ** 2 + ((Y - 9) / 60) ** 2)
MILLIMETRES = np.where((Y == 3) & (X > 30), 0, 2000 + 100 * Y + 7 * X).astype(np.uint16)
AXIAL = np.where(MILLIMETRES, MILLIMETRES / 1000, np.nan)
DISPARITY = np.nan_to_num(50 * 0.1 / AXIAL - 0.25, nan=np.inf)
IN_METRES = {"holds": "axial_depth", "unit": "m"}
IN_MILLIMETRES = {"holds": "axial_depth", "unit": "mm"}


def write_pfm(path, values):
    path.write_bytes(b"Pf\n%d %d\n-0.003922\n" % values.shape[::-1] + values[::-1].astype("<f4").tobytes())


def write_png(path, values):
    Image.fromarray(values).save(path)


def write_exr(path, values):
    OpenEXR.File({}, {"RGB": np.ones((*values.shape, 3), "f4"), "Z": values.astype("f4")}).write(str(path))


WRITERS = {
    "pfm": write_pfm,
    "png": write_png,
    "exr": write_exr,
    "tif": tifffile.imwrite,
    "npy": np.save,
    "npz": lambda path, values: np.savez(path, other=np.ones((5, 5)), z=values),
    "mat": lambda path, values: scipy.io.savemat(path, {"other": np.ones((5, 5)), "z": values}),
}


@pytest.fixture
def load(tmp_path, read, picture):
    """The scene of a manifest with one row."""

    def load(values, depth, extension="npy", source="manifest", **settings):
        write_png(tmp_path / "yard.png", picture)
        WRITERS[extension](tmp_path / f"depth.{extension}", values)
        (tmp_path / "list.csv").write_text(f"image,depth\nyard.png,depth.{extension}\n")
        stated = {"calibration": CAMERA} | ({"depth": depth} if depth else {}) | settings
        return read(source, tmp_path / "list.csv", **stated)[0]

    return load


@pytest.fixture
def scan(tmp_path, picture):
    folder = tmp_path / "scans" / "yard"
    folder.mkdir(parents=True)
    write_png(folder / "im0.png", picture)
    write_pfm(folder / "disp0GT.pfm", DISPARITY)
    (folder / "calib.txt").write_text(CALIB)
    return folder


@pytest.mark.parametrize(
    ("extension", "values", "depth"),
    [
        ("pfm", DISPARITY, {"holds": "disparity"}),
        ("npy", AXIAL[None, ..., None], IN_METRES),
        ("npy", np.dstack([AXIAL] * 3), IN_METRES),
        ("npy", np.nan_to_num(AXIAL * RAYS, nan=-1), {"holds": "range", "unit": "m"}),
        ("png", MILLIMETRES, IN_MILLIMETRES),
        ("png", MILLIMETRES * 5, IN_METRES | {"divisor": 5000}),
        ("png", np.where(MILLIMETRES, MILLIMETRES, 65535), IN_MILLIMETRES | {"invalid": 65535}),
        ("tif", 100 * AXIAL * RAYS, {"holds": "range", "unit": "cm"}),
        ("tif", np.nan_to_num(AXIAL, nan=999.9).astype("f4"), IN_METRES | {"invalid": 999.9}),
        ("exr", AXIAL, IN_METRES),
        ("mat", 1 / AXIAL, {"holds": "inverse_depth", "unit": "m", "variable": "z"}),
        ("npz", 0.001 / AXIAL, {"holds": "inverse_depth", "unit": "mm", "variable": "z"}),
    ],
)
def test_every_encoding_gives_the_same_range(load, extension, values, depth):
    np.testing.assert_allclose(load(values, depth, extension).range, AXIAL * RAYS, rtol=2e-7)


def test_a_wall_has_the_gradient_that_geometry_predicts(load):
    scene = load(np.full((24, 40), 3.0), IN_METRES, calibration={"fx": 200})
    (gradient,) = Gradient(of="range").maps(scene)
    # r = z·√(1 + u²) with u = ρ/f, so dr/dρ = z·u/(f·√(1 + u²)), taken at the middle of each 2×2 block.
    u = np.hypot(X + 0.5 - 19.5, Y + 0.5 - 11.5)[:-1, :-1] / 200
    np.testing.assert_allclose(gradient.values[:-1, :-1], 3 * u / (200 * np.hypot(1, u)), rtol=1e-4, atol=1e-12)
    assert scene.degrees_per_pixel == pytest.approx(np.degrees(1 / 200))


def test_limits_keep_what_lies_exactly_on_them(load):
    assert np.array_equal(np.isfinite(load(MILLIMETRES, IN_MILLIMETRES, max_depth=3.007).range), AXIAL <= 3.007)
    assert np.array_equal(np.isfinite(load(MILLIMETRES, IN_MILLIMETRES, max_range=3).range), AXIAL * RAYS <= 3)


def test_a_smaller_disparity_map_is_scaled_with_its_width(load):
    scene = load(np.full((12, 20), 1.0), {"holds": "disparity", "resize_to_image": True})
    np.testing.assert_allclose(scene.range, 50 * 0.1 / (2 + 0.25) * RAYS)


@pytest.mark.parametrize(
    ("values", "depth", "settings", "cure"),
    [
        (AXIAL[:-1], IN_METRES, {}, "40×24 but its depth map is 40×23; crop or resize"),
        (AXIAL, {"unit": "m"}, {}, "depth.holds is not stated; set it to range"),
        (AXIAL, {"holds": "range"}, {}, "depth.unit is not stated; set it to m, cm or mm"),
        (AXIAL, IN_METRES, {"calibration": {}}, "set calibration.fx"),
        (AXIAL, {"holds": "disparity"}, {"calibration": {"fx": 5}}, "calibration.baseline_mm"),
        (np.dstack([X, Y, X]), IN_METRES, {}, "in colour.*save the depths themselves"),
        (AXIAL, None, {"source": "kitti"}, "holds float64, not uint16; state its encoding"),
        (0 * X, IN_METRES, {}, "no valid pixel: it holds only zeros"),
        (-AXIAL, IN_METRES, {}, "no valid pixel: all its values are negative"),
        (MILLIMETRES, IN_METRES, {"max_depth": 80}, "no valid pixel: the nearest is 2.*check the depth's unit"),
        (AXIAL.T, IN_METRES | {"resize_to_image": True}, {}, "one is landscape and the other portrait"),
        (AXIAL, IN_METRES, {"calibration": {"fx": 5, "width": 640}}, "calibration is for 640×24"),
    ],
)
def test_errors_name_the_scene_and_the_cure(load, values, depth, settings, cure):
    with pytest.raises(SceneError, match=f"scene 'yard.png': .*{cure}"):
        load(values, depth, **settings)


def test_middlebury_folders(scan, read):
    write_pfm(scan / "disp0.pfm", np.ones((24, 40)))
    (scene,) = read("middlebury", scan.parent)
    np.testing.assert_allclose(scene.range, AXIAL * RAYS, rtol=2e-7)
    assert scene.name == read("middlebury", scan)[0].name == "yard"
    assert Middlebury(paths=[scan]).scan().skipped == {".pfm": 1}
    (scan / "disp0GT.pfm").unlink()
    np.testing.assert_allclose(read("middlebury", scan)[0].range, 4 * RAYS)


@pytest.mark.parametrize("named", ["yard/im0.png", "yard/calib.txt", "*/im0.png"])
def test_a_middlebury_scene_may_be_named_by_one_of_its_files(scan, read, named):
    (scene,) = read("middlebury", scan.parent / named)
    assert scene.name == "yard"
    np.testing.assert_allclose(scene.range, AXIAL * RAYS, rtol=2e-7)


def test_an_incomplete_middlebury_scene_fails(scan, read):
    (scan / "calib.txt").unlink()
    with pytest.raises(SceneError, match=r"scene 'yard': its folder lacks calib\.txt"):
        read("middlebury", scan.parent)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CALIB.replace("\n", "\r\n"),
        CALIB.upper().replace("=", " = "),
        "# my camera\n\n" + CALIB.replace("baseline=100", "baseline=1e2  # mm"),
        CALIB.replace("[50 0 17.5; 0 60 9; 0 0 1]", "[50, 0, 17.5;\n 0, 60, 9;\n 0, 0, 1]"),
    ],
)
def test_calibration_as_people_type_it(scan, read, text):
    (scan / "calib.txt").write_bytes(text.encode())
    np.testing.assert_allclose(read("middlebury", scan)[0].range, AXIAL * RAYS, rtol=2e-7)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("doffs=0.25", "", "lacks doffs"),
        ("17.5", "17,5", "decimal point"),
        ("width=40", "width=160", "calibration is for 160×24"),
        ("width=40", "baseline=7", "two values for baseline"),
    ],
)
def test_wrong_calibration_names_its_cause(scan, read, old, new, cause):
    (scan / "calib.txt").write_text(CALIB.replace(old, new))
    with pytest.raises(SceneError, match=cause):
        read("middlebury", scan)


def test_methods_state_the_settings():
    words = Manifest(depth=IN_METRES, calibration={"fx": 721.5}, align="median", max_depth=80).methods()
    assert all(part in words for part in ("axial depth", "721.5", "ratio of medians", "80 m"))


def test_real_disparities_are_read_upright_and_unscaled(data, read):
    folder = data / "middlebury/Adirondack"
    (scene,) = read("middlebury", folder)
    stated = dict(line.split("=") for line in (folder / "calib.txt").read_text().split("\n") if line)
    camera, (y, x) = scene.camera, np.indices(scene.shape)
    axial = scene.range / np.sqrt(1 + ((x - camera.cx) ** 2 + (y - camera.cy) ** 2) / camera.fx**2)
    disparity = float(stated["baseline"]) * camera.fx / (1000 * axial) - float(stated["doffs"])
    assert (np.nanmin(disparity), np.nanmax(disparity)) == pytest.approx((9.46, 63.04), abs=0.01)
    with Image.open(folder / "disp0GT.pfm") as stored:
        np.testing.assert_allclose(np.nan_to_num(disparity, nan=np.inf), stored, rtol=1e-9)


@pytest.mark.parametrize(
    ("source", "settings", "per_metre", "centre"),
    [("kitti", {"calibration": {"fx": 720, "cx": 600, "cy": 300}}, 256, (300, 600)), ("nyu", {}, 1000, (254, 326))],
)
def test_presets_on_real_frames(data, tmp_path, read, source, settings, per_metre, centre):
    image, depth = (min((data / source / kind).iterdir()) for kind in ("rgb", "depth"))
    (tmp_path / "list.csv").write_text(f"image,depth\n{image},{depth}\n")
    (scene,) = read(source, tmp_path / "list.csv", **settings)
    with Image.open(depth) as file:
        axial = np.asarray(file) / per_metre
    y, x = np.indices(axial.shape)
    rays = np.hypot(1, np.hypot(y - centre[0], x - centre[1]) / (720 if source == "kitti" else 519))
    np.testing.assert_allclose(scene.range, np.where(axial > 0, axial * rays, np.nan), rtol=1e-3)


@pytest.mark.parametrize(
    ("values", "tags"),
    [
        (MILLIMETRES, {"photometric": "miniswhite"}),
        (MILLIMETRES, {"photometric": "palette", "colormap": np.tile(np.arange(2**16, dtype="u2")[::-1], (3, 1))}),
        (np.where(MILLIMETRES, MILLIMETRES, 65535), {"extratags": [(42113, "s", 0, "65535")]}),
    ],
)
def test_a_tiffs_tags_do_not_bend_depth(load, monkeypatch, values, tags):
    monkeypatch.setitem(WRITERS, "tif", lambda path, values: tifffile.imwrite(path, values, **tags))
    np.testing.assert_allclose(load(values, IN_MILLIMETRES, "tif").range, AXIAL * RAYS)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_depth_and_masks_turn_with_their_picture(tmp_path, read, picture, orientation):
    exif, stored = Image.Exif(), picture[..., 0] | 1
    exif[274] = orientation
    Image.fromarray(stored).save(tmp_path / "a.png", exif=exif)
    (shown,) = (scene.image for scene in read("images", tmp_path))
    (tmp_path / "list.csv").write_text("image,depth,mask\na.png,z.npy,mask.npy\n")
    for way_up, values in {"stored": stored, "upright": shown}.items():
        np.save(tmp_path / "z.npy", values)
        np.save(tmp_path / "mask.npy", values > 100)
        settings = {"depth": {"holds": "range", "unit": "m"}}
        if orientation < 5:
            with pytest.raises(SceneError, match="set mask_orientation"):
                read("manifest", tmp_path / "list.csv", **settings)
            settings["mask_orientation"] = way_up
            with pytest.raises(SceneError, match=r"set depth\.orientation"):
                read("manifest", tmp_path / "list.csv", **settings)
            settings["depth"]["orientation"] = way_up
        (scene,) = read("manifest", tmp_path / "list.csv", **settings)
        np.testing.assert_array_equal(scene.range, np.where(shown > 100, shown, np.nan))


def test_ties_are_counted_in_the_stored_values(load):
    steps = 1000 + X // 3
    for stored in (steps.astype("u2"), steps.astype("f2"), steps.astype("f4")):
        assert load(stored, IN_MILLIMETRES, resize={"scale": 0.5}).depth_ties == pytest.approx(2 / 3)
    assert load(steps / 999, IN_METRES).depth_ties == 0


def test_limits_and_calibration_reach_scenes_from_python(picture):
    scene = Manifest(calibration=CAMERA, max_depth=3.007).adopt(Scene(picture, range=AXIAL * RAYS))
    assert np.array_equal(np.isfinite(scene.range), AXIAL <= 3.007)
    assert scene.degrees_per_pixel == pytest.approx(np.degrees(1 / np.sqrt(50 * 60)))


@pytest.mark.parametrize("name", ["disp_occ_0/a.png", "000007_10.png", "renamed.png"])
def test_kitti_refuses_the_stereo_benchmarks_disparity(tmp_path, read, name):
    disparity = np.tile(np.linspace(5, 70, 375)[:, None], 1242)
    (tmp_path / "disp_occ_0").mkdir()
    write_png(tmp_path / name, (256 * disparity).astype(np.uint16))
    (tmp_path / "list.csv").write_text(f"image,depth\n{name},{name}\n")
    calibration = {"fx": 720, "baseline_mm": 540, "cx": 0, "cy": 0}
    with pytest.raises(SceneError, match=r"seems to hold disparity.*baseline_mm"):
        read("kitti", tmp_path / "list.csv", calibration=calibration)
    cure = {"holds": "disparity", "divisor": 256}
    (scene,) = read("kitti", tmp_path / "list.csv", calibration=calibration, depth=cure)
    assert scene.range[0, 0] == pytest.approx(720 * 0.54 / 5)


@pytest.mark.parametrize("name", ["d-1315403270.612296-3850931981.pgm", "renamed.pgm"])
def test_nyu_refuses_raw_frames(tmp_path, read, name):
    codes = np.random.default_rng(0).integers(400, 1050, (480, 640))
    (tmp_path / name).write_bytes(b"P5 640 480 65535\n" + codes.astype("<u2").tobytes())
    (tmp_path / "list.csv").write_text(f"image,depth\n{name},{name}\n")
    with pytest.raises(SceneError, match=r"raw Kinect frame.*toolbox"):
        read("nyu", tmp_path / "list.csv")
