"""From a film's decoded frames to the pixels that a player shows: upright, square, and RGB of full range."""

from fractions import Fraction
from typing import Any

import numpy as np

from scenefit.pixels import SIDEWAYS
from scenefit.scene import check_size
from scenefit_builtins.sources.formats.raster import Raster, import_extra

FULL_RANGE = 2
"""FFmpeg's number for values that run from 0 to 255, where a film's usually run from 16 to 235."""

TURNS: dict[tuple[int, ...], tuple[int, list[tuple[str, ...]]]] = {
    (-1, 0, 0, 1): (2, [("hflip",)]),
    (-1, 0, 0, -1): (3, [("hflip",), ("vflip",)]),
    (1, 0, 0, -1): (4, [("vflip",)]),
    (0, 1, 1, 0): (5, [("transpose", "cclock_flip")]),
    (0, 1, -1, 0): (6, [("transpose", "clock")]),
    (0, -1, -1, 0): (7, [("transpose", "clock_flip")]),
    (0, -1, 1, 0): (8, [("transpose", "cclock")]),
}
"""By the upper left 2×2 block of a display matrix: EXIF's number for that turn, and FFmpeg's filters that make it."""


class Display:
    """Converts frames of one size and pixel format.

    Parameters
    ----------
    stream : av.VideoStream
        The film.
    frame : av.VideoFrame
        A frame like those to come.
    """

    def __init__(self, stream: Any, frame: Any) -> None:
        av = import_extra("av", "films")
        self._kind = _kind(frame)
        self._codec = stream.codec_context.codec.canonical_name.upper()
        self._converter = av.video.reformatter.VideoReformatter()

        components = frame.format.components
        has_alpha = any(component.is_alpha for component in components)
        if components[0].bits > 8:
            self._layout, self._white = "rgba64le" if has_alpha else "rgb48le", 65535
        else:
            self._layout, self._white = "rgba" if has_alpha else "rgb24", 255

        self._orientation, filters = TURNS.get(_display_matrix(frame), (1, []))
        self._turn = _filter_graph(av, frame, filters) if filters else None
        square_width = round(frame.width * (stream.sample_aspect_ratio or 1))
        check_size(frame.height, square_width)
        self._size = (frame.height, square_width) if self._orientation in SIDEWAYS else (square_width, frame.height)

    def suits(self, frame: Any) -> bool:
        """A film may change its size on the way, as recorded video calls do."""
        return _kind(frame) == self._kind

    def show(self, frame: Any) -> Raster:
        if self._turn is not None:  # Turning YUV planes is several times faster than turning RGB.
            self._turn.push(frame)
            frame = self._turn.pull()
        # The matrix from YUV comes with the frame, but its range must be passed on.
        converted = self._converter.reformat(
            frame, *self._size, self._layout, src_color_range=frame.color_range, dst_color_range=FULL_RANGE
        )
        return Raster(converted.to_ndarray(), self._codec, self._white, orientation=self._orientation)


def _kind(frame: Any) -> tuple[int, int, str]:
    return frame.width, frame.height, frame.format.name


def _display_matrix(frame: Any) -> tuple[int, ...]:
    """Phones store a film as the sensor saw it, with a matrix that turns it. This is rounded to quarter turns."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return ()
    block = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].ravel()
    return tuple(round(value) for value in block / max(1, abs(block).max()))


def _filter_graph(av: Any, frame: Any, filters: list[Any]) -> Any:
    graph = av.filter.Graph()
    # No filter here looks at times, so any time base will do.
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1))
    graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("buffersink")).configure()
    return graph
