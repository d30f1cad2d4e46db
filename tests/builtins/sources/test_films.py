import random
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

import scenefit
from scenefit import SceneError
from scenefit.testing import check_source
from scenefit_builtins.sources.formats import film_frames
from scenefit_builtins.sources.images import Images

TEXTURE = np.random.default_rng(0).integers(0, 256, (12, 80, 3), dtype=np.uint8).repeat(4, 0).repeat(4, 1)
FILMS = {
    "a.mp4": ("libx264", {}),
    "open-gop.mp4": ("libx264", {"x264-params": "open-gop=1"}),
    "hevc.mp4": ("libx265", {"x265-params": "log-level=none:pools=none:frame-threads=1"}),
    "a.mov": ("mjpeg", {}),
    "a.mkv": ("libx264", {}),
    "a.webm": ("libvpx-vp9", {}),
    "a.avi": ("mpeg4", {"bf": "2"}),
    "h264.avi": ("libx264", {}),
}


def pan(count):
    return [TEXTURE[:, 2 * step : 2 * step + 64] for step in range(count)]


def write(path, pictures, milliseconds=None, prepare=None, pixels=None, **conversion):
    codec, options = FILMS.get(path.name, ("libx264", {"crf": "0"}))
    muxing = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path), "w", options=muxing) as film:
        stream = film.add_stream(codec, 25, options={"g": "10", "threads": "1", **options})
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt = pixels or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        if milliseconds:
            encoder.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame = frame.reformat(format=encoder.pix_fmt, **conversion)
            if milliseconds:
                frame.pts, frame.time_base = milliseconds[index], encoder.time_base
            film.mux(stream.encode(frame))
        film.mux(stream.encode())
    return path


def plainly(path):
    with av.open(str(path)) as film:
        return [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]


def attempts(source, entries):
    """Each entry's pixels by its name, or None where it fails."""
    found = {}
    for entry in entries:
        try:
            found[entry.name] = source.load(entry).image
        except SceneError as error:
            assert "damaged" in str(error)
            found[entry.name] = None
    return found


@pytest.mark.parametrize("name", FILMS)
def test_frames_are_those_of_a_plain_loop_in_any_order(tmp_path, name):
    expected = plainly(write(tmp_path / name, pan(35)))
    source = Images(paths=[tmp_path])
    entries = source.scan().entries
    assert [entry.name for entry in entries] == [f"{name}#{number:06}" for number in range(1, 36)]
    assert [entry.columns for entry in entries] == [{"film": name, "time": step / 25} for step in range(35)]
    for step in [*range(35), *random.Random(0).sample(range(35), 35)]:
        assert np.array_equal(source.load(entries[step]).image, expected[step]), step
    check_source(source)


def test_each_packet_is_decoded_once_and_a_late_start_seeks(tmp_path, monkeypatch):
    source = Images(paths=[write(tmp_path / "a.mp4", pan(100))])
    entries, decoded = source.scan().entries, []
    monkeypatch.setattr(film_frames, "timestamp", lambda packet: decoded.append(packet.pts) or packet.pts)
    attempts(source, entries)
    assert len(decoded) == 100
    decoded.clear()
    attempts(source, entries[95:])
    assert len(decoded) < 20


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm"])
def test_a_variable_frame_rate(tmp_path, read, name):
    expected = plainly(write(tmp_path / name, pan(5), [0, 40, 80, 500, 730]))
    assert [scene.columns["time"] for scene in read("images", tmp_path)] == [0, 0.04, 0.08, 0.5, 0.73]
    even = read("images", tmp_path, frame_rate=10)
    assert [scene.columns["time"] for scene in even] == [step / 10 for step in range(8)]
    assert np.array_equal([scene.image for scene in even], [expected[step] for step in (0, 2, 2, 2, 2, 3, 3, 3)])


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p", "yuv420p10le"])
@pytest.mark.parametrize("degrees", [0, 90])
@pytest.mark.parametrize("colour_range", [1, 2])
@pytest.mark.parametrize(("matrix", "code"), [("ITU601", 6), ("ITU709", 1)])
def test_colour_range_and_matrix(tmp_path, read, pixels, degrees, colour_range, matrix, code):
    def tag(stream):
        stream.codec_context.color_range, stream.codec_context.colorspace = colour_range, code
        stream.set_display_rotation(degrees)

    colours = np.array([(20, 20, 20), (235, 235, 235), (200, 40, 60), (30, 190, 90)], np.uint8)
    pictures = [np.tile(colour, (32, 32, 1)) for colour in colours]
    write(tmp_path / "colours.mp4", pictures, None, tag, pixels, dst_colorspace=matrix, dst_color_range=colour_range)
    found = [255 * (scene.image[9, 9] / scene.full_scale) for scene in read("images", tmp_path)]
    np.testing.assert_allclose(found, colours, atol=3)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation(tmp_path, read, turns, mirrored):
    path = write(tmp_path / "a.mp4", pan(2), prepare=lambda stream: stream.set_display_rotation(90 * turns, mirrored))
    shown = np.rot90(plainly(path), turns, axes=(1, 2))
    assert np.array_equal([scene.image for scene in read("images", path)], shown[:, :, ::-1] if mirrored else shown)


def test_pixels_are_made_square(tmp_path, read):
    def stretch(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert read("images", write(tmp_path / "a.mp4", pan(1), prepare=stretch))[0].shape == (48, 96)


@pytest.mark.parametrize("name", FILMS)
@pytest.mark.parametrize("damage", ["cut", "cut between packets", "zeros"])
def test_a_damaged_film_fails_from_there_and_gives_no_wrong_frame(tmp_path, name, damage):
    path = write(tmp_path / name, pan(60))
    source = Images(paths=[path])
    whole = attempts(source, source.scan().entries)
    with av.open(str(path)) as film:
        start, size = [(packet.pos, packet.size) for packet in film.demux(video=0)][30]
    data, middle = path.read_bytes(), start + size // 2
    rest = bytes(size) + data[middle + size :] if damage == "zeros" else b""
    path.write_bytes(data[: start if damage == "cut between packets" else middle] + rest)
    entries = source.scan().entries
    found = attempts(source, entries)
    good = [scene for scene, pixels in found.items() if pixels is not None]
    assert good[:25] == list(whole)[:25]
    assert len(good) < len(found)
    assert [scene for scene in good if not np.array_equal(found[scene], whole[scene])] == []
    backwards = attempts(source, entries[::-1])
    assert sorted(scene for scene, pixels in backwards.items() if pixels is not None) == good


def test_a_film_that_cannot_be_opened_is_one_failed_scene(tmp_path, read, monkeypatch):
    (tmp_path / "a.mp4").write_bytes(bytes(1000))
    with pytest.raises(SceneError, match=r"cannot read a\.mp4: it is damaged"):
        read("images", tmp_path)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(SceneError, match=r"scenefit\[films\]"):
        read("images", tmp_path)


def test_films_can_be_passed_over(tmp_path, picture):
    write(tmp_path / "a.mp4", pan(2))
    np.save(tmp_path / "a.npy", picture)
    assert Images(paths=[tmp_path], films=False).scan().skipped == {".mp4": 1}


def test_a_manifest_takes_whole_films_and_single_frames(tmp_path, read):
    expected = plainly(write(tmp_path / "a.mp4", pan(3)))
    cells = Images(paths=[tmp_path]).manifest_row(Images(paths=[tmp_path]).scan().entries[1])
    assert cells == {"image": tmp_path / "a.mp4", "image_number": 2}
    (tmp_path / "list.csv").write_text("scene,image,image_number,genre\nall,a.mp4,,comedy\none,a.mp4,2,drama\n")
    scenes = read("manifest", tmp_path / "list.csv")
    assert [scene.name for scene in scenes] == ["all#000001", "all#000002", "all#000003", "one"]
    assert scenes[3].columns == {"genre": "drama", "film": "a.mp4", "time": 0.04}
    assert np.array_equal([scene.image for scene in scenes], [*expected, expected[1]])
    (tmp_path / "list.csv").write_text("image,image_number\na.mp4,4\n")
    with pytest.raises(SceneError, match="no page or frame 4"):
        read("manifest", tmp_path / "list.csv")


def test_a_run_gives_a_row_for_each_frame(tmp_path):
    spec = {"analyses": [{"type": "fit", "feature": "luminance", "distributions": ["normal"]}]}
    scenes = scenefit.run(spec, [write(tmp_path / "a.mp4", pan(5))], source="images", jobs=1).scenes
    assert scenes.time.tolist() == [step / 25 for step in range(5)]
    assert set(scenes.film) == {"a.mp4"}
