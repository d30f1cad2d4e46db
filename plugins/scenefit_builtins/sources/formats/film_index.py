"""Lists a film's frames from its packets, without decoding any."""

import bisect
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from scenefit import SceneError, SpecError
from scenefit.tables import Labels
from scenefit_builtins.sources.formats.raster import import_extra, unsupported

CONTAINERS = "mov,matroska,avi"
"""FFmpeg's readers of MP4 and MOV, MKV and WebM, and AVI. Its others include playlists, which open further files."""

MAX_FRAMES = 10_000_000

AVI_CHUNK_HEADER = 8
"""Bytes. An AVI file's own index points at a packet's header, and the packet at its data."""

TOLERANCE = Fraction(1, 1000)
"""Seconds. Matroska rounds times to milliseconds, so a frame may seem to come this much after its moment."""


@dataclass
class Index:
    """When a film's frames are shown, as timestamps: whole numbers of `tick` seconds."""

    tick: Fraction
    frames: list[int] = field(default_factory=list)
    keyframes: list[int] = field(default_factory=list)
    """The frames at which decoding can start."""
    end: int = 0
    """When the last frame ends."""
    breaks_off: bool = False
    """Whether the file is damaged after these frames."""


def open_film(path: Path) -> tuple[Any, Any]:
    """PyAV's container, which the caller closes, and its main video stream."""
    av = import_extra("av", "films")
    container = av.open(path.absolute(), container_options={"format_whitelist": CONTAINERS})
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        container.close()
        if stream is None:
            raise SceneError("it holds no video")
        raise unsupported("its video has an unknown codec", "convert it to H.264")
    return container, stream


def has_no_display_times(container: Any, stream: Any) -> bool:
    """AVI stamps packets in the order of decoding. For these codecs, that does not give the order of display."""
    codec = stream.codec_context
    return bool(container.format.name == "avi" and codec.name in ("h264", "hevc") and codec.has_b_frames)


def timestamp(packet: Any) -> int | None:
    """When a packet's frame is shown. None if it holds no frame, or one that an edit list cuts away."""
    if not packet.size or packet.is_discard:
        return None
    return packet.dts if packet.pts is None else packet.pts


def list_frames(path: Path, frame_rate: float | None) -> list[tuple[Labels, float]]:
    """Each frame's address and time, in order.

    With a `frame_rate`, the frames are those on display at evenly spaced times. If the film breaks off, one more
    frame stands for the rest of it, and fails when it is read.
    """
    index = read_index(path)
    start = index.frames[0]
    if frame_rate is None:
        chosen = [(number, float((stamp - start) * index.tick)) for number, stamp in enumerate(index.frames)]
    else:
        chosen = _evenly_spaced(index, frame_rate)
    frames: list[tuple[Labels, float]] = []
    for number, time in chosen:
        stamp = index.frames[number]
        keyframe = index.keyframes[bisect.bisect_right(index.keyframes, stamp) - 1]
        address = {"timestamp": stamp, "keyframe": keyframe, "number": number + 1, "last": number == chosen[-1][0]}
        frames.append((address, time))
    if index.breaks_off:
        time = float((index.end - start) * index.tick)
        frames.append(({"breaks_off": time}, time))
    return frames


def read_index(path: Path) -> Index:
    """The frames up to the film's end, or up to the first damage that can be seen without decoding."""
    av = import_extra("av", "films")
    container, stream = open_film(path)
    with container, _logged_errors(av) as errors:
        index = Index(Fraction(stream.time_base))
        durations: dict[int, int] = {}
        last_decoded = -math.inf
        try:
            for packet in _intact_packets(path, container, stream, errors):
                if packet.dts is not None:
                    last_decoded = packet.dts
                if (stamp := timestamp(packet)) is not None:
                    durations[stamp] = packet.duration or 0
                    if packet.is_keyframe:
                        index.keyframes.append(stamp)
        except (av.FFmpegError, EOFError):
            index.breaks_off = True
        must_start_at_beginning = has_no_display_times(container, stream)
    index.frames = sorted(durations)
    if index.breaks_off:
        # Frames are stored out of order. Only up to the last time of decoding is it certain that none is missing.
        index.frames = index.frames[: bisect.bisect_right(index.frames, last_decoded)]
    if not index.frames:
        raise SceneError("it is damaged or cut short before its first frame")
    first, last = index.frames[0], index.frames[-1]
    index.keyframes = [first] if must_start_at_beginning else sorted({first, *index.keyframes})
    usual_duration = (last - first) // max(1, len(index.frames) - 1)
    index.end = last + (durations[last] or usual_duration or 1)
    return index


def _intact_packets(path: Path, container: Any, stream: Any, errors: list[tuple[int, str, str]]) -> Iterator[Any]:
    """A stream's packets in the order of decoding. Raises `EOFError` where some are lost.

    FFmpeg skips over damage and stops quietly where a file is cut. Its reader of Matroska logs that. For the other
    containers, it shows against the file's own index.
    """
    is_avi = container.format.name == "avi"
    places = {entry.timestamp: entry.pos for entry in stream.index_entries} if is_avi else {}
    count = 0
    held: list[Any] = []
    for packet in container.demux(stream):
        if packet.is_corrupt:
            break
        if not packet.size:
            continue
        is_misplaced = packet.dts in places and abs(packet.pos - places[packet.dts]) > AVI_CHUNK_HEADER
        if is_misplaced or _complaints(container, errors):
            raise EOFError  # Bad bytes are noticed at a header, so they may begin in the packet that is held.
        yield from held
        count, held = count + 1, [packet]
    complaints = _complaints(container, errors)
    if all("ended prematurely" in complaint for complaint in complaints):
        yield from held
    is_cut_avi = is_avi and container.size < _stated_avi_size(path) and count < stream.frames
    if complaints or is_cut_avi or count < len(stream.index_entries) or packet.is_corrupt:
        raise EOFError


def _complaints(container: Any, errors: list[tuple[int, str, str]]) -> list[str]:
    """What the reader of Matroska has logged. The other readers also log oddities that do no harm."""
    name = container.format.name
    return [text for _, origin, text in errors if origin == name] if "matroska" in name else []


def _stated_avi_size(path: Path) -> int:
    """The size of the file by its RIFF chunks, of which a long film has several."""
    end = 0
    with path.open("rb") as file:
        while (head := file.read(8)).startswith(b"RIFF"):
            end = file.seek(end + 8 + int.from_bytes(head[4:], "little"))
    return end


def _evenly_spaced(index: Index, frame_rate: float) -> list[tuple[int, float]]:
    """The number of the frame on display at each multiple of 1/`frame_rate`, with that time."""
    starts = [float((stamp - index.frames[0]) * index.tick - TOLERANCE) for stamp in index.frames]
    length = (index.end - index.frames[0]) * index.tick - TOLERANCE
    count = max(1, math.ceil(length * frame_rate))
    if count > MAX_FRAMES:
        raise SpecError(f"frame_rate {frame_rate:g} gives {count:,} frames of a film, past the limit of {MAX_FRAMES:,}")
    times = (step / frame_rate for step in range(count))
    return [(bisect.bisect_right(starts, time) - 1, time) for time in times]


@contextmanager
def _logged_errors(av: Any) -> Iterator[list[tuple[int, str, str]]]:
    """FFmpeg's errors as they arise, each with its level, origin and text. The settings are the process's own."""
    level, skip_repeated = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as errors:
            yield errors
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skip_repeated)
