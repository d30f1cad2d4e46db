"""Decodes a film's frames.

A frame depends on those before it, back to a keyframe. So each thread keeps its film open, and goes on from the frame
that it read last. It seeks only to go back, or to skip to a later keyframe.
"""

import contextlib
import heapq
import math
import os
import threading
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, cast

from scenefit import SceneError
from scenefit.scene import check_size
from scenefit.tables import Labels
from scenefit_builtins.sources.formats.film_display import Display
from scenefit_builtins.sources.formats.film_index import has_no_display_times, open_film, read_index, timestamp
from scenefit_builtins.sources.formats.raster import Raster, import_extra

B_FRAME = 3
"""FFmpeg's number for a frame that also depends on a frame shown after it."""

MOST_B_FRAMES = 16
"""H.264 allows no more in a row."""

_this_thread = threading.local()


def read(path: Path, address: Labels) -> Raster:
    """The frame at an address from `film_index.list_frames`."""
    if "breaks_off" in address:
        raise SceneError(f"it is damaged or cut short at {address['breaks_off']:.3f} s, and the rest is lost")
    if "timestamp" not in address:
        read_index(path)  # If the film could not be listed, this raises the cause.
        raise SceneError("it is a film where one picture is expected; save the frame as a picture")
    decoder = _decoder_of(path)
    try:
        return decoder.picture(cast(int, address["timestamp"]), cast(int, address["keyframe"]))
    finally:
        if address["last"]:
            _close()


class Decoder:
    """An open film, and the frame that it has reached."""

    def __init__(self, path: Path) -> None:
        self._av = import_extra("av", "films")
        self._path = path
        self._display: Display | None = None
        self._open()

    def picture(self, wanted: int, keyframe: int) -> Raster:
        """The frame with the timestamp `wanted`, which depends on none before `keyframe`."""
        if wanted <= self._passed or keyframe > self._read_until:
            self._go_to(keyframe)
        while self._reached < wanted:
            self._step()
        is_damaged = any(keyframe <= stamp <= self._depends_until for stamp in self._damage)
        if self._reached != wanted or is_damaged:
            raise SceneError("it is damaged at this frame, or at one that this frame depends on")
        if self._display is None or not self._display.suits(self._frame):
            self._display = Display(self._stream, self._frame)
        return self._display.show(self._frame)

    def close(self) -> None:
        self._frames.close()
        self._container.close()

    def _open(self) -> None:
        self._container, self._stream = open_film(self._path)
        codec = self._stream.codec_context
        check_size(codec.height, codec.width)
        codec.thread_count = 1  # Scenes are the unit of parallel work, and threads would hide damage.
        self._start_decoding()
        self._first = self._reached

    def _start_decoding(self) -> None:
        self._damage: list[float] = []
        """The timestamps at which decoding failed."""
        self._sent: list[int] = []
        """The timestamps of the packets that the codec has been given, in that order."""
        self._read_until = -math.inf
        """The latest of those."""
        self._frames = self._with_dependencies(self._decode())
        self._reached: float = -math.inf
        self._step()
        self._passed = min([self._reached, *self._sent[:1]]) - 1

    def _step(self) -> None:
        """Move to the next frame. Past the last, the timestamp that has been reached is infinite."""
        # Any frame between `_passed` and `_reached` is lost, and going back would not find it.
        self._passed = self._reached
        self._frame: Any
        self._frame, self._depends_until = next(self._frames, (None, math.inf))
        self._reached = math.inf if self._frame is None else self._frame.pts

    def _go_to(self, keyframe: int) -> None:
        """Start again at or before a keyframe. If the file's index misleads, start from its beginning."""
        if keyframe > self._first:
            self._frames.close()
            with contextlib.suppress(self._av.FFmpegError):
                self._container.seek(keyframe, stream=self._stream)
                self._start_decoding()
                if self._reached <= keyframe or self._damage:
                    return
        self.close()
        self._open()

    def _decode(self) -> Iterator[Any]:
        """Frames in the order of display, each with its timestamp as `pts`."""
        must_assign_times = has_no_display_times(self._container, self._stream)
        unassigned: list[int] = []
        for packet in self._packets():
            if packet is not None and (stamp := timestamp(packet)) is not None:
                packet.pts = stamp
                self._sent.append(stamp)
                self._read_until = max(self._read_until, stamp)
                if must_assign_times:
                    heapq.heappush(unassigned, stamp)
            for frame in self._frames_from(packet):
                if unassigned:  # The frames come out in order, so each takes the earliest time that is left.
                    frame.pts = heapq.heappop(unassigned)
                if frame.pts is None:
                    continue
                if frame.is_corrupt or getattr(frame, "decode_error_flags", 0):  # The codec has patched it up.
                    self._damage.append(frame.pts)
                yield frame

    def _frames_from(self, packet: Any) -> list[Any]:
        """What the codec gives for a packet. Damage is noted, so that decoding can go on."""
        try:
            return list(self._stream.codec_context.decode(packet))
        except self._av.FFmpegError:
            # A frame shown before the keyframe where decoding began lacks what it depends on. That is no damage.
            if self._sent and self._sent[-1] >= self._sent[0]:
                # Bad bytes are noticed where they hit a packet's header, so they may begin in the packet before.
                self._damage.extend(self._sent[-2:])
            return []

    def _packets(self) -> Iterator[Any]:
        """The packets that can be read, and then None, which makes the codec give up the frames that it holds."""
        with contextlib.suppress(self._av.FFmpegError):
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        yield None

    @staticmethod
    def _with_dependencies(frames: Iterator[Any]) -> Generator[tuple[Any, float], None, None]:
        """Each frame, with the latest timestamp that it may depend on.

        A B-frame depends on the next frame that is not one. Decoding stays one such run ahead, so that any damage
        that bears on a frame is known before that frame is given out.
        """
        ready: list[tuple[Any, float]] = []
        run = []
        for frame in frames:
            run.append(frame)
            if frame.pict_type != B_FRAME or len(run) > MOST_B_FRAMES:
                yield from ready
                ready, run = [(each, frame.pts) for each in run], []
        yield from ready
        yield from ((each, math.inf) for each in run)


def _decoder_of(path: Path) -> Decoder:
    """This thread's decoder, unless the file has changed since, or a forked process has inherited it."""
    status = path.stat()
    key = (path, status.st_mtime_ns, status.st_size, os.getpid())
    if getattr(_this_thread, "key", None) != key:
        _close()
        _this_thread.decoder = Decoder(path)
        _this_thread.key = key
    return cast(Decoder, _this_thread.decoder)


def _close() -> None:
    if getattr(_this_thread, "key", None) is not None:
        _this_thread.decoder.close()
        _this_thread.decoder = _this_thread.key = None
