import numpy as np
import pytest
from PIL import Image

from scenefit import SceneError, SpecError
from scenefit_builtins.sources.manifest import Manifest

CLEAN = "image,depth,group,fx,rating\nrgb/a.png,z.npy,park,518.8,1.5\nrgb/é b.png,,city,720.25,2\n"
SEMICOLONS = CLEAN.replace(",", ";").replace("8.8", "8,8").replace(".25", ",25").replace("1.5", "1,5")
RANGE = {"holds": "range", "unit": "m"}


@pytest.fixture
def manifest(tmp_path, picture):
    (tmp_path / "rgb").mkdir()
    for name in ("a.png", "é b.png"):
        Image.fromarray(picture).save(tmp_path / "rgb" / name)
    np.save(tmp_path / "z.npy", np.full(picture.shape[:2], 4.0))

    def write(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return tmp_path / "list.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        CLEAN.replace("\n", "\r"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("image,depth,group,fx", "Image,DEPTH,Group,Fx"),
        "Scans of 2024,,,,\n\n" + CLEAN,
        "Image\n" + CLEAN,
        CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace("rgb/a.png", '"./rgb/a.png"').replace("518.8", '"518,8"'),
    ],
)
def test_manifests_as_people_save_them(manifest, read, text):
    scenes = read("manifest", manifest(text), depth=RANGE)
    assert [(scene.name, scene.group, scene.camera.fx, scene.columns) for scene in scenes] == [
        ("rgb/a.png", "park", 518.8, {"rating": 1.5}),
        ("rgb/é b.png", "city", 720.25, {"rating": 2}),
    ]
    assert (scenes[0].range == 4).all()
    assert scenes[1].range is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,depth\na.png,z.npy", "no column called 'image'"),
        ("image,depth\n", "no rows"),
        ("image,Image\na.png,b.png", "more than one column called image"),
        ("image,fx\na.png,518,8", "line 2: more cells than the header"),
        ('image,note\na.png,"open\nb.png,x\n', "line 2: a quotation mark is never closed"),
        ("image;fx\na.png;1.234", "line 2: fx 1.234 may have a decimal mark or a thousands separator"),
        ("image,fx\na.png,-5\nb.png,wide", "(?s)line 2: fx is '-5'.*line 3: fx is 'wide'"),
        ("image,depth_unit\na.png,feet", "depth_unit is 'feet'.*'mm'"),
        ("image,depth\n,z.npy", "line 2: it names no image"),
        ("image\na.png\na.png", "line 3: scene 'a.png' is also at .*line 2"),
        ("image,reference\na.png,z.npy", "a reference but no depth"),
        ("image,Depth path\na.png,z.npy", "call that column 'depth'"),
        ("image,masks\na.png,m.png", "call that column 'mask'"),
    ],
)
def test_faults_name_their_place_and_cause(manifest, read, text, cause):
    with pytest.raises(SpecError, match=cause):
        read("manifest", manifest(text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_manifests_in_excels_encodings(manifest, read, encoding):
    scenes = read("manifest", manifest(SEMICOLONS.replace("park", "Straße €"), encoding), depth=RANGE)
    assert [(scene.name, scene.group) for scene in scenes] == [("rgb/a.png", "Straße €"), ("rgb/é b.png", "city")]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-20", ""], [1, -20, None]),
        (["−1.5", "2", "n/a"], [-1.5, 2, None]),
        (["0.50", "1e-05", "NA"], [0.5, 1e-5, None]),
        (["001", "2", "3"], None),
        (["1.1", "1.10", "2"], None),
        (["NA", "EU", "=1+1"], None),
        (["12345678901234567890", "1", "2"], None),
    ],
)
def test_own_columns_are_numbers_only_where_nothing_is_lost(manifest, cells, values):
    path = manifest("image,Own\n" + "\n".join(f"{index}.png,{cell}" for index, cell in enumerate(cells)))
    assert [entry.columns["Own"] for entry in Manifest(paths=[path]).scan().entries] == (values or cells)


def test_a_row_overrides_the_source(manifest, read):
    text = "scene,image,depth,depth_unit,width_degrees\none,rgb/a.png,z.npy,CM,20\ntwo,rgb/a.png,z.npy,,"
    scenes = read("manifest", manifest(text), depth=RANGE, degrees_per_pixel=0.1)
    found = [(scene.name, scene.group, scene.range[0, 0], scene.degrees_per_pixel) for scene in scenes]
    assert found == [("one", "rgb", 0.04, 0.5), ("two", "rgb", 4, 0.1)]


def test_a_mask_hides_image_and_range(manifest, read, tmp_path, picture):
    keep = picture[..., 0] > 100
    path = manifest("image,depth,mask\nrgb/a.png,z.npy,mask.png")
    Image.fromarray(keep).save(tmp_path / "mask.png")
    (scene,) = read("manifest", path, depth=RANGE)
    assert np.array_equal(np.isfinite(scene.luminance), keep)
    assert np.array_equal(np.isfinite(scene.range), keep)
    assert set(Manifest(paths=[path]).scan().entries[0].files) >= {tmp_path / "mask.png", tmp_path / "z.npy"}
    Image.fromarray(keep[1:]).save(tmp_path / "mask.png")
    with pytest.raises(SceneError, match="its mask is 40×23"):
        read("manifest", path, depth=RANGE)


def test_a_missing_file_fails_only_its_scene(manifest):
    source = Manifest(paths=[manifest("image\nrgb/a.png\nrgb/gone.png")])
    present, gone = source.scan().entries
    assert source.load(present).shape == (24, 40)
    with pytest.raises(SceneError, match=r"rgb/gone\.png.*no such file"):
        source.load(gone)
