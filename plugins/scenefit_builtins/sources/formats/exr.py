"""OpenEXR. A file has one or more parts, and a part has named channels, such as `R` or `diffuse.R`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scenefit import Array, SceneError
from scenefit.scene import check_size
from scenefit_builtins.sources.formats.raster import Raster, import_extra, unpremultiplied, unsupported

SIGNATURE = b"v/1\x01"
Channels = tuple[str, ...]

PICTURES: tuple[Channels, ...] = (("R", "G", "B", "A"), ("R", "G", "B"), ("Y", "A"), ("Y",))
"""The channels that make a picture, in order of preference."""


def read(path: Path, variable: str | None, as_map: bool) -> Raster:
    """The part, layer or channel `variable`. Without one: Z for a map, then RGB, Y, or the only channel."""
    exr = import_extra("OpenEXR", "exr")
    with exr.File(str(path), header_only=True) as file:
        names = {part.name(): [channel.name for channel in part.header["channels"]] for part in file.parts}
        index, chosen = _choose(names, variable, as_map)
        header = file.parts[index].header
        if header.get("type") in (exr.deepscanline, exr.deeptile):
            raise unsupported("it holds deep samples", "flatten it")
        data, display = _window(header, "dataWindow"), _window(header, "displayWindow")
    for rows, columns in (data, display):
        check_size(len(rows), len(columns))
    with exr.File(str(path), separate_channels=True) as file:
        if len(file.parts) < len(names):  # The library drops a part that it cannot decode.
            raise SceneError("it is damaged or cut short")
        values = np.dstack([file.parts[index].channels[name].pixels for name in chosen])
    if values.dtype.kind == "f":  # A signalling NaN would draw a warning from every later step.
        values[np.isnan(values)] = np.nan
    if len(chosen) in (2, 4):  # The format's alpha is always premultiplied.
        colour, alpha = values[..., :-1], values[..., -1:]
        values = np.dstack([unpremultiplied(colour, alpha, 1), alpha]) if (alpha != 1).any() else colour
    values, valid = _in_display_window(values, data, display)
    return Raster(values, "EXR", valid=valid)


def _choose(parts: Mapping[str, list[str]], variable: str | None, as_map: bool) -> tuple[int, Channels]:
    """The index of the one part that holds what is wanted, and its channels that do."""
    offers = {
        index: offer
        for index, (part, names) in enumerate(parts.items())
        if (offer := _offer(part, names, variable, as_map))
    }
    best = min((rank for rank, _ in offers.values()), default=None)
    winners = [(index, channels) for index, (rank, channels) in offers.items() if rank == best]
    if len(winners) == 1:
        return winners[0]
    if len(parts) > 1:
        listed = ", ".join(f"{part} ({', '.join(names)})" for part, names in parts.items())
        raise SceneError(f"its parts are {listed}; name the one to read in `variable`")
    (names,) = parts.values()
    raise SceneError(f"its channels are {', '.join(names)}; name the one to read in `variable`")


def _offer(part: str, names: list[str], variable: str | None, as_map: bool) -> tuple[int, Channels] | None:
    """A part's best channels for the purpose, with a rank that is lower for a better match."""
    depth: list[Channels]
    if variable is None or variable == part:
        layers = ["", f"{part}."]  # Renderers repeat a part's name in its channels' names.
        depth = [(f"{layer}Z",) for layer in layers] if as_map else []
        only = [tuple(names)] if len(names) == 1 else []
    else:
        within_part = variable.removeprefix(f"{part}.")
        layers = [f"{variable}.", f"{within_part}."]
        depth = [(variable,), (within_part,), *([(f"{variable}.Z",)] if as_map else [])]
        only = []
    pictures = [tuple(layer + name for name in picture) for layer in layers for picture in PICTURES]
    for rank, choices in enumerate((depth, pictures, only)):
        for channels in choices:
            if set(channels) <= set(names):
                return rank, channels
    return None


def _window(header: Mapping[str, Any], name: str) -> tuple[range, range]:
    """A window's rows and columns."""
    (left, top), (right, bottom) = header[name]
    return range(int(top), int(bottom) + 1), range(int(left), int(right) + 1)


def _in_display_window(
    values: Array, data: tuple[range, range], display: tuple[range, range]
) -> tuple[Array, Array | None]:
    """The picture is the display window. Renderers store only a part of it, or a margin beyond it."""
    if data == display:
        return values, None
    inside_data = np.ix_(*(np.isin(stored, shown) for stored, shown in zip(data, display, strict=True)))
    inside_display = np.ix_(*(np.isin(shown, stored) for stored, shown in zip(data, display, strict=True)))
    valid = np.zeros((len(display[0]), len(display[1])), bool)
    picture = np.zeros((*valid.shape, values.shape[2]), values.dtype)
    picture[inside_display], valid[inside_display] = values[inside_data], True
    return picture, valid
