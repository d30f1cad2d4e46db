"""Files of bare arrays: NumPy, MATLAB, OpenEXR and van Hateren's."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import IO

import numpy as np

from scenefit import Array, SceneError
from scenefit.scene import check_size
from scenefit_builtins.sources.formats.raster import Raster, native

Shape = tuple[int, ...]

VAN_HATEREN = (1024, 1536)
MATLAB_TYPES = {"double": "float64", "single": "float32", "logical": "bool"} | {
    name: name for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")
}


def read_van_hateren(path: Path) -> Raster:
    size, expected = path.stat().st_size, 2 * VAN_HATEREN[0] * VAN_HATEREN[1]
    if size != expected:
        raise SceneError(f"it has {size:,} bytes, but a van Hateren image has {expected:,}")
    # The two outer columns on each side are padding.
    return Raster(native(np.fromfile(path, ">u2").reshape(VAN_HATEREN)[:, 2:-2]))


def read_npy(path: Path) -> Raster:
    with path.open("rb") as file:
        _check_npy(file)
    return _raster(np.load(path))


def read_npz(path: Path, variable: str | None) -> Raster:
    with np.load(path) as archive:
        name = _choose({name: _npy_header(archive.zip.open(f"{name}.npy"))[0] for name in archive}, variable)
        _check_npy(archive.zip.open(f"{name}.npy"))
        return _raster(archive[name])


def read_mat(path: Path, variable: str | None) -> Raster:
    import scipy.io

    if scipy.io.matlab.matfile_version(str(path))[0] == 2:
        return _read_hdf5_mat(path, variable)
    found = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(str(path)) if kind in MATLAB_TYPES}
    name = _choose({name: shape for name, (shape, _) in found.items()}, variable)
    return _raster(scipy.io.loadmat(str(path), variable_names=[name])[name], MATLAB_TYPES[found[name][1]])


def read_exr(path: Path, variable: str | None, preferred: tuple[str, ...]) -> Raster:
    """The channel or layer `variable`; or else `preferred` channels, RGB, Y or the only channel."""
    exr = _extra("OpenEXR", "exr")
    with exr.File(str(path), header_only=True) as file:
        first, last = file.header()["dataWindow"]
        check_size(int(last[1]) - int(first[1]) + 1, int(last[0]) - int(first[0]) + 1)
        names = [channel.name for channel in file.header()["channels"]]
    if variable is None:
        choices = [preferred, *map(tuple, ("RGBA", "RGB", "YA", "Y")), tuple(names) if len(names) == 1 else ()]
    else:
        choices = [(variable,), *(tuple(f"{variable}.{name}" for name in layer) for layer in ("RGBA", "RGB"))]
    chosen = next((choice for choice in choices if choice and set(choice) <= set(names)), None)
    if chosen is None:
        raise SceneError(f"its channels are {', '.join(names)}; name the one to read in `variable`")
    with exr.File(str(path), separate_channels=True) as file:
        values = np.dstack([file.channels()[name].pixels for name in chosen])
    if values.dtype.kind == "f":  # A signalling NaN would draw a warning from every later step.
        values[np.isnan(values)] = np.nan
    return _raster(values)


def _read_hdf5_mat(path: Path, variable: str | None) -> Raster:
    h5py = _extra("h5py", "mat")
    with h5py.File(path, "r") as file:
        kinds = {
            name: np.bytes_(item.attrs.get("MATLAB_class", b"")).decode()
            for name, item in file.items()
            if isinstance(item, h5py.Dataset)
        }
        # MATLAB stores columns first, so HDF5 sees the axes reversed.
        name = _choose({name: file[name].shape[::-1] for name in kinds if kinds[name] in MATLAB_TYPES}, variable)
        return _raster(file[name][()].T, MATLAB_TYPES[kinds[name]])


def _npy_header(file: IO[bytes]) -> tuple[Shape, bool, np.dtype]:
    npy = np.lib.format
    return (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)


def _check_npy(file: IO[bytes]) -> None:
    shape, _, dtype = _npy_header(file)
    _check_type(dtype)
    _check_shape(shape)


def _choose(shapes: Mapping[str, Shape], variable: str | None) -> str:
    """The name of the array to read, whose size is then known to be within the limit."""
    pictures = [name for name, shape in shapes.items() if sum(side > 1 for side in shape) >= 2]
    listed = ", ".join(f"{name} ({'×'.join(map(str, shapes[name]))})" for name in pictures)
    if not pictures:
        raise SceneError("it holds no array of numbers with rows and columns (structs and cells are not searched)")
    if variable is None and len(pictures) > 1:
        raise SceneError(f"it holds {listed}; name the one to read in `variable`")
    if variable is not None and variable not in pictures:
        raise SceneError(f"it holds no picture named {variable!r}, only {listed}")
    name = variable or pictures[0]
    _check_shape(shapes[name])
    return name


def _check_shape(shape: Shape) -> Shape:
    """Drops axes of length 1."""
    kept = shape if len(shape) == 2 else tuple(side for side in shape if side != 1)
    if len(kept) not in (2, 3) or kept[2:] > (4,) or 0 in kept:
        raise SceneError(f"its shape is {shape}; save one picture a file, as rows × columns with up to 4 channels last")
    check_size(*kept[:2])
    return kept


def _check_type(dtype: np.dtype) -> None:
    if dtype.kind not in "biuf":
        raise SceneError(f"it holds {dtype} values, not real numbers")


def _raster(values: Array, dtype: str | None = None) -> Raster:
    """MATLAB stores whole doubles in the smallest type that holds them; `dtype` is the one they had."""
    _check_type(values.dtype)
    values = values.astype(dtype or ("float32" if values.dtype.str[1:] == "f2" else values.dtype), copy=False)
    return Raster(native(values.reshape(_check_shape(values.shape))))


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SceneError(f"this format needs {module}; run: pip install 'scenefit[{extra}]'") from None
